// The table that `light/table.rs` writes: cells, the portals that tell a pixel's cell, lamps and their beams.
// Points and planes are measured from the eye.

const NONE = 0xFFFFFFFFu;

const LINEAR = 0u;
const INVERSE_SQUARE = 1u;
// `PointLight::RADIUS`.
const LAMP_RADIUS = 0.1;
// How wide the soft edge of a lamp's beam is, for each metre from the lamp.
const PENUMBRA = 0.02;

fn light_row(row: u32) -> vec4u {
    return slot_rows[frame.light_table + row];
}

fn light_floats(row: u32) -> vec4f {
    return bitcast<vec4f>(light_row(row));
}

// Bins, as `light/bins.rs` explains them. `bins` is the table's first word, and how many words a slice has.
const SLICES = 64u;

// The first word of each of three slices.
fn slice_words(bins: vec2u, slices: vec3f) -> vec3u {
    return bins.x + (vec3u(clamp(slices, vec3(0.0), vec3(f32(SLICES - 1u)))) + vec3(0u, SLICES, 2u * SLICES)) * bins.y;
}

fn slices_at(bins: vec2u, point: vec3f) -> vec3u {
    return slice_words(bins, f32(SLICES / 2u) + sign(point) * 3.5 * log2(1.0 + abs(point) / 2.0));
}

fn light_word(word: u32) -> u32 {
    return slot_rows[frame.light_table + word / 4u][word % 4u];
}

// The first item from `start` that is in all three slices, or `end`.
fn next_binned(slices: vec3u, start: u32, end: u32) -> u32 {
    var item = start;
    while item < end {
        let words = slices + item / 32u;
        let bits = (light_word(words.x) & light_word(words.y) & light_word(words.z)) >> (item % 32u);
        item = select((item | 31u) + 1u, item + firstTrailingBit(bits), bits != 0u);
        if bits != 0u {
            break;
        }
    }
    return min(item, end);
}

struct Cell {
    ambient: vec3f,
    // Its lamps, and the rows of its sunbeams.
    lamps: vec2u,
    sunbeams: vec2u,
}

const ROWS_A_CELL = 4u;

// The cell that a surface is seen in. `known` is that of its whole part, or `NONE`.
fn cell_of(known: u32, point: vec3f) -> Cell {
    // How far a pixel's samples may lie from its centre there.
    let slack = PIXEL_SLACK * (length(dpdx(unit(point))) + length(dpdy(unit(point)))) * length(point);
    var number = known;
    if known == NONE {
        number = cell_along_ray(point, slack);
    }
    let rows = light_row(ROWS_A_CELL * number + 1u);
    return Cell(light_floats(ROWS_A_CELL * number).xyz, rows.xy, rows.zw);
}

// The cell that the ray to a point last entered through a portal, or else the one that it started in.
fn cell_along_ray(point: vec3f, slack: f32) -> u32 {
    let to_near_plane = frame.forward * (dot(point, frame.forward) - frame.near);
    let origin = select(vec3(0.0), point - to_near_plane, frame.orthographic != 0u);
    let clip = frame.clip_from_offset * vec4(point, 1.0);
    let on_screen = vec3((vec2(clip.x, -clip.y) / clip.w + 1.0) * f32(SLICES / 2u), 0.0);
    let slices = slice_words(frame.portal_bins, on_screen);
    var found = NONE;
    var farthest = -1.0;
    let count = frame.portal_count;
    for (var portal = next_binned(slices, 0u, count); portal < count; portal = next_binned(slices, portal + 1u, count)) {
        let plane = light_floats(frame.first_portal + 2u * portal);
        let before = max(dot(plane, vec4(origin, 1.0)), 0.0);
        let after = dot(plane, vec4(point, 1.0));
        // A surface in the portal's plane, such as a shut door, is lit from the side that it is seen from.
        if after < -plane_slack(point) {
            let share = before / (before - after);
            let rest = light_row(frame.first_portal + 2u * portal + 1u);
            // A ray that just misses the portal has come through the crack round it.
            let is_through = depth_within(mix(origin, point, share), rest.x, rest.y) > -0.02 - share * slack;
            if is_through && share > farthest {
                farthest = share;
                found = rest.z;
            }
        }
    }
    found = select(found, frame.root_cell, found == NONE);
    return select(found, cell_round(point, select(0u, frame.cell_count, found == NONE)), found == NONE);
}

// Where rays start in many cells: the smallest of the first `count` whose box holds a point, or else the outdoors.
fn cell_round(point: vec3f, count: u32) -> u32 {
    let slices = slices_at(frame.cell_bins, point);
    var found = 0u;
    var least = 3e38;
    for (var cell = next_binned(slices, 1u, count); cell < count; cell = next_binned(slices, cell + 1u, count)) {
        let low = light_floats(ROWS_A_CELL * cell + 2u);
        let high = light_floats(ROWS_A_CELL * cell + 3u);
        if all(low.xyz <= point) && all(point <= high.xyz) && low.w < least {
            least = low.w;
            found = cell;
        }
    }
    return found;
}

// How far a point is inside all the planes of these rows.
fn depth_within(point: vec3f, start: u32, end: u32) -> f32 {
    var least = 3e38;
    for (var row = start; row < end; row++) {
        least = min(least, dot(light_floats(row), vec4(point, 1.0)));
    }
    return least;
}

// 1 in any of the beams of these rows, and fading to 0 over `softness` metres outside. So beams that meet have no seam.
fn in_beams(rows: vec2u, point: vec3f, softness: f32) -> f32 {
    var deepest = -softness;
    var row = rows.x;
    while row < rows.y && deepest < 0.0 {
        let end = light_row(row).x;
        deepest = max(deepest, depth_within(point, row + 1u, end));
        row = end;
    }
    return smoothstep(-1.0, 0.0, min(deepest, 0.0) / softness);
}

struct Lamp {
    offset: vec3f,
    per_range: f32,
    // Linear under modern rules, and sRGB under retail's.
    color: vec3f,
    intensity: f32,
    // As `Spot::terms` gives them.
    cone: vec4f,
    falloff: u32,
    // None if it fills the cell.
    beams: vec2u,
}

fn lamp_of(number: u32) -> Lamp {
    let row = frame.first_lamp + 4u * number;
    let place = light_floats(row);
    let color = light_floats(row + 1u);
    let rest = light_row(row + 3u);
    return Lamp(place.xyz, place.w, color.rgb, color.a, light_floats(row + 2u), rest.x, rest.yz);
}

// What a lamp's colour is multiplied by, at a surface that faces it by `cosine`. `PointLight::light_at` is the same.
fn lamp_share(lamp: Lamp, towards: vec3f, cosine: f32) -> f32 {
    let squared = dot(towards, towards);
    let gone = min(sqrt(squared) * lamp.per_range, 1.0);
    let facing = lamp.intensity * max(cosine, 0.0);
    var even = facing * (1.0 - gone);
    var real = facing * (1.0 - gone * gone * gone * gone) / max(squared, LAMP_RADIUS * LAMP_RADIUS);
    // calc_point_light
    let wrapped = min(lamp.intensity * max(cosine + 0.5, 0.0) / 1.5 * (1.0 - gone) / max(squared, 1.0), 1.0);
    // An sRGB value is about the root of a linear one.
    if SHADING == MODERN {
        even *= 1.0 - gone;
    } else {
        real = sqrt(saturate(real));
    }
    let cone = saturate(lamp.cone.w - dot(lamp.cone.xyz, unit(towards)));
    return select(select(wrapped, real, lamp.falloff == INVERSE_SQUARE), even, lamp.falloff == LINEAR) * cone * cone;
}

// The share of a lamp that comes through the portals between it and a point.
fn lamp_beams(lamp: Lamp, point: vec3f) -> f32 {
    let softness = PENUMBRA * distance(lamp.offset, point) + 1e-4;
    // The soft edge of a sharp corner is long. It ends at the box by which the lamp was culled.
    let box = max(lamp.beams.x, 2u) - 2u;
    let is_in_box = all(light_floats(box).xyz <= point) && all(point <= light_floats(box + 1u).xyz);
    return select(in_beams(lamp.beams, point, softness) * f32(is_in_box), 1.0, lamp.beams.x == lamp.beams.y);
}
