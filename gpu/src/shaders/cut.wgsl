// Which points of a surface a frame's clip plane and zones keep. Points and planes are measured from the eye.

// The table that `zones.rs` writes, among the other contents of the ring slot.
@group(0) @binding(2) var<storage> slot_rows: array<vec4u>;

// How far a pixel's samples may be from its centre, in pixels.
override PIXEL_SLACK: f32;
// How many samples a pixel has.
override SAMPLES: u32;

// A surface within this many metres of a plane lies in it.
fn plane_slack(point: vec3f) -> f32 {
    return 1e-3 + 2e-5 * length(point);
}

// How far in front of the clip plane a surface is cut. One that runs through the plane is cut exactly, so that a bank
// meets its reflection with no gap. Occlusion culling allows for at most `CLIP_SLACK` of `placement.rs`.
fn clip_height(point: vec3f) -> f32 {
    let lies_along = is_parallel(footprint(point), frame.clip_plane.xyz);
    return select(0.0, frame.clip_side * min(plane_slack(point), 0.02), lies_along);
}

fn is_clipped(point: vec3f, height: f32) -> bool {
    return dot(frame.clip_plane, vec4(point, 1.0)) < height;
}

// The samples of a pixel that `is_clipped` would keep. The pixel's centre cannot stand for them: it may be off the
// surface, or across the cut. `nearness` is one over the clip-space w.
fn unclipped_samples(point: vec3f, nearness: f32) -> u32 {
    // The standard positions of 2, 4, 8 and 16 samples, in sixteenths of a pixel from its centre.
    var xs = array(4, -4, -2, 6, -6, 2, 1, -1, 5, -3, -5, -7, 3, 7, 1, -1, -3, 4, -5, 2, 5, 3, -2, 0, -4, -6, -8, 7, 6, -7);
    var ys = array(4, -4, -6, -2, 2, 6, -3, 3, 1, -5, 5, -1, 7, -7, 1, -3, 2, -1, -2, 5, 3, -5, 6, -7, -6, 4, 0, -4, 7, -8);
    // Times the nearness, a point is linear across the picture.
    let centre = vec4(point, 1.0) * nearness;
    let steps = mat2x4(dpdx(centre), dpdy(centre));
    let height = clip_height(point);
    var mask = 0u;
    for (var index = 0u; index < SAMPLES; index++) {
        let row = SAMPLES - 2u + index;
        let at = centre + steps * vec2(f32(xs[row]), f32(ys[row])) / 16.0;
        mask |= u32(!is_clipped(at.xyz / at.w, height)) << index;
    }
    return mask;
}

fn zone_row(row: u32) -> vec4u {
    return slot_rows[frame.zone_table + row];
}

// A point of a surface, and the steps along the surface to the pixels beside and below it.
struct Footprint {
    point: vec3f,
    steps: mat2x3f,
}

fn footprint(point: vec3f) -> Footprint {
    return Footprint(point, mat2x3(dpdx(point), dpdy(point)));
}

fn is_parallel(surface: Footprint, normal: vec3f) -> bool {
    return abs(dot(unit(cross(unit(surface.steps[0]), unit(surface.steps[1]))), normal)) > 0.99;
}

// How much a distance along `normal` changes within the pixel slack.
fn spread(normal: vec3f, steps: mat2x3f) -> f32 {
    return PIXEL_SLACK * dot(abs(normal * steps), vec2(1.0));
}

// Within this many metres of a portal's plane, a surface is on both sides of it. One that runs through the plane gets
// only what rounding needs: a floor that ends there must leave no crack, and land that goes on must leave no line.
fn crossing_slack(surface: Footprint, normal: vec3f) -> f32 {
    let rounding = 5e-5 + 1e-6 * length(surface.point) + spread(normal, surface.steps);
    return select(rounding, plane_slack(surface.point), is_parallel(surface, normal));
}

const MISSED = 0u;
const GRAZED = 1u;
const ENTERED = 2u;

// Whether a ray meets a portal's plane within its edges. A ray that passes within the pixel slack of them grazes it,
// and goes through too. The wall round the portal covers the samples that are outside, so no crack opens, and nothing
// of the zone before the portal shows along its edge. `ray.steps` are square to the ray.
fn meet_edges(ray: Footprint, plane: vec4f, edges: vec2u) -> u32 {
    let approach = -dot(plane.xyz, ray.point);
    let share = max(plane.w, 0.0) / approach;
    let crossing = vec4(ray.point * share, 1.0);
    let rounding = 3e-5 + 1e-6 * length(crossing.xyz);
    // Without a limit, a portal that is seen edge-on would grow into a long line.
    let limit = 8.0 * PIXEL_SLACK * share * (length(ray.steps[0]) + length(ray.steps[1]));
    var met = ENTERED;
    for (var row = edges.x; row < edges.y && met != MISSED; row++) {
        let edge = bitcast<vec4f>(zone_row(row));
        // The normal of the plane through the eye and the edge, scaled to give distances at the crossing.
        let from_eye = share * edge.xyz - edge.w / approach * plane.xyz;
        let inside = dot(edge, crossing) + rounding;
        met = min(met, u32(inside >= 0.0) + u32(inside >= -min(spread(from_eye, ray.steps), limit)));
    }
    return met;
}

// Whether the ray from the eye to a surface ends in one of a cut's two zones. Each turn takes it farther, so it ends.
fn is_in_zones(surface: Footprint, cut: u32) -> bool {
    let point = surface.point;
    let along = point * surface.steps / dot(point, point);
    let ray = Footprint(point, surface.steps - mat2x3(point * along.x, point * along.y));
    let wanted = zone_row(cut).xy;
    var zone = zone_row(frame.root_zone);
    // Where the ray last crossed a portal: 0 is the eye, and 1 the point.
    var crossed = -1.0;
    var found = false;
    loop {
        var next = 0u;
        var least_rank = 3e38;
        var next_share = 0.0;
        var lies_in_next = false;
        for (var portal = zone.y; portal < zone.z; portal += 3u) {
            let plane = bitcast<vec4f>(zone_row(portal));
            let approach = -dot(plane.xyz, point);
            let share = max(plane.w, 0.0) / max(approach, 1e-30);
            let height = plane.w - approach;
            let slack = crossing_slack(surface, plane.xyz);
            if approach > 0.0 && height < slack && share > crossed {
                let met = meet_edges(ray, plane, zone_row(portal + 1u).xy);
                // Of two portals side by side in one plane, the one that is entered wins.
                let rank = share * select(1.0, 1.0001, met == GRAZED);
                if met != MISSED && rank < least_rank {
                    next = portal;
                    least_rank = rank;
                    next_share = share;
                    lies_in_next = height > -slack;
                }
            }
        }
        // A point in the portal's plane is in the zones on both sides of it.
        found = (next == 0u || lies_in_next) && any(wanted == zone.xx);
        if found || next == 0u {
            break;
        }
        zone = zone_row(next + 2u);
        crossed = next_share;
    }
    return found;
}
