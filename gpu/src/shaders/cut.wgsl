// Which points of a surface a frame's clip plane and zones keep. Points and planes are measured from the eye.

// The table that `zones.rs` writes, among the other contents of the ring slot.
@group(0) @binding(2) var<storage> slot_rows: array<vec4u>;

// How far from a pixel's centre the surface is tested as well, in pixels.
override PIXEL_SLACK: f32;

// A surface within this many metres of a plane lies in it.
fn plane_slack(point: vec3f) -> f32 {
    return 1e-3 + 2e-5 * length(point);
}

fn is_clipped(point: vec3f) -> bool {
    return dot(frame.clip_plane, vec4(point, 1.0)) < frame.clip_side * plane_slack(point);
}

fn zone_row(row: u32) -> vec4u {
    return slot_rows[frame.zone_table + row];
}

// The slack covers the rounding of the planes, so that no ray slips between two portals that share an edge.
fn is_within_edges(point: vec3f, edges: vec2u) -> bool {
    let slack = 3e-5 + 1e-6 * length(point);
    var row = edges.x;
    while row < edges.y && dot(bitcast<vec4f>(zone_row(row)), vec4(point, 1.0)) >= -slack {
        row++;
    }
    return row == edges.y;
}

// Whether the ray from the eye to `point` ends in one of two zones. It goes farther at each turn, so it ends.
fn ends_in(point: vec3f, wanted: vec2u) -> bool {
    let slack = plane_slack(point);
    var zone = zone_row(frame.root_zone);
    // Where the ray last crossed a portal: 0 is the eye, and 1 the point.
    var crossed = -1.0;
    var found = false;
    loop {
        var next = 0u;
        var nearest = 3e38;
        var height = 0.0;
        for (var portal = zone.y; portal < zone.z; portal += 3u) {
            let plane = bitcast<vec4f>(zone_row(portal));
            let approach = -dot(plane.xyz, point);
            let share = max(plane.w, 0.0) / max(approach, 1e-30);
            let is_met = approach > 0.0 && plane.w - approach < slack && share > crossed && share < nearest;
            if is_met && is_within_edges(point * share, zone_row(portal + 1u).xy) {
                next = portal;
                nearest = share;
                height = plane.w - approach;
            }
        }
        // A point in the portal's plane is in the zones on both sides of it.
        found = (next == 0u || height > -slack) && any(wanted == zone.xx);
        if found || next == 0u {
            break;
        }
        zone = zone_row(next + 2u);
        crossed = nearest;
    }
    return found;
}

// Whether a cut keeps a pixel, given the steps along the surface to the pixels beside and below it. Points round the
// centre count too, so that no crack opens where the rasteriser and this test round an edge differently.
fn is_in_zones(point: vec3f, across: vec3f, down: vec3f, cut: u32) -> bool {
    let wanted = zone_row(cut).xy;
    var found = false;
    for (var probe = 0u; probe < 5u && !found; probe++) {
        let corner = vec2f(vec2(probe, probe >> 1u) & vec2(1u)) * 2.0 - 1.0;
        let step = corner * select(PIXEL_SLACK, 0.0, probe == 0u);
        found = ends_in(point + across * step.x + down * step.y, wanted);
    }
    return found;
}
