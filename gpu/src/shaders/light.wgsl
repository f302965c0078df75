// The built-in shading, and the functions that give hosts' shaders the same light.
// Modern rules sum linear light. Retail's multiply sRGB values, and a host's shader is given those as linear light.

struct Light {
    // Toward the light, of unit length.
    direction: vec3f,
    // Linear: what a white matte surface that faces it shows. Zero where it is blocked.
    color: vec3f,
}

// Ambient light is brightest from above, and differs a little between any two walls.
const AMBIENT_SLOPE = vec3(0.1, -0.24, 0.4);
// Up to this share of white, light is shown as it is.
const KNEE = 0.55;

// Under retail rules, what reaches a vertex from no lamp.
fn vertex_light(ambient: vec3f, normal: vec3f) -> vec3f {
    if SHADING == SUN && !HOSTED {
        // CLandBlockStruct::calc_lighting
        return min(ambient + frame.sun_color * max(dot(normal, frame.sun), 0.0), vec3(1.0));
    }
    return ambient;
}

// The lamp of the lowest of an instance's light bits.
fn lowest_bit(bits: vec2u) -> u32 {
    let low = bits.x != 0u;
    return firstTrailingBit(select(bits.y, bits.x, low)) + select(32u, 0u, low);
}

fn without_lowest_bit(bits: vec2u) -> vec2u {
    let low = bits.x != 0u;
    return bits & (bits - vec2(u32(low), u32(!low)));
}

// By pixel, because a room's shell has few vertices.
fn retail_lamplight(in: Fragment) -> vec3f {
    let normal = unit(in.normal);
    var sum = in.light;
    for (var left = in.lights; any(left != vec2(0u)); left = without_lowest_bit(left)) {
        let lamp = lamp_of(lowest_bit(left));
        let towards = lamp.offset - in.offset;
        sum += lamp.color * lamp_share(lamp, towards, dot(normal, unit(towards)));
    }
    return min(sum, vec3(1.0));
}

// All the linear light that a matte surface gets under modern rules.
fn modern_light(in: Fragment) -> vec3f {
    let normal = unit(in.normal);
    let facing = face_normal(in.offset);
    let cell = cell_of(in.lights.x, in.offset);
    var sum = cell.ambient * (1.0 + dot(normal, AMBIENT_SLOPE));

    let sun_cosine = dot(normal, unit(frame.sun));
    if sun_cosine > 0.0 {
        sum += frame.sunlight * sun_cosine * sun_share(cell, in.offset, facing);
    }
    let slices = slices_at(frame.lamp_bins, in.offset);
    for (var row = next_binned(slices, cell.lamps.x, cell.lamps.y); row < cell.lamps.y; row = next_binned(slices, row + 1u, cell.lamps.y)) {
        let lamp = lamp_of(row);
        let towards = lamp.offset - in.offset;
        let share = lamp_share(lamp, towards, dot(normal, unit(towards)));
        if share != 0.0 {
            sum += lamp.color * share * lamp_beams(lamp, in.offset);
        }
    }
    return max(sum, vec3(0.0));
}

// The built-in shading, from and to sRGB values.
fn matte(in: Fragment, color: vec3f) -> vec3f {
    if SHADING == SUN {
        return color * in.light;
    } else if SHADING == LAMPS {
        return color * retail_lamplight(in);
    } else if SHADING == MODERN {
        // Under these rules a vertex has only its luminosity.
        let albedo = to_linear(color);
        return to_srgb(mix(roll_off(albedo * modern_light(in)), albedo, in.light));
    }
    return color;
}

// From linear light of any strength to what a screen can show. Above the knee it nears white slowly.
// Each channel goes by itself, so that more light of one colour never dims another.
fn roll_off(color: vec3f) -> vec3f {
    if SHADING != MODERN {
        return saturate(color);
    }
    let excess = max(color - KNEE, vec3(0.0)) / (1.0 - KNEE);
    return min(color, 1.0 - (1.0 - KNEE) * inverseSqrt(1.0 + 2.0 * excess));
}

// Emission is shown as authored up to white. Past that it pales.
fn with_emission(lit: vec3f, emission: vec3f) -> vec3f {
    let sum = lit + emission;
    let peak = max(max(sum.r, sum.g), max(sum.b, 1.0));
    return mix(vec3(1.0), sum / peak, 1.0 / (1.0 + 0.1 * (peak - 1.0)));
}

// How many lamps may reach a surface.
fn count_lamps(in: Surface) -> u32 {
    var count = 0u;
    if SHADING == LAMPS {
        count = countOneBits(in.lights.x) + countOneBits(in.lights.y);
    } else if SHADING == MODERN {
        let slices = slices_at(frame.lamp_bins, in.offset);
        let end = in.cell.lamps.y;
        for (var row = next_binned(slices, in.cell.lamps.x, end); row < end; row = next_binned(slices, row + 1u, end)) {
            count++;
        }
    }
    return count;
}

// The index and the row of the lamp that was found last. The next search goes on from there, so a loop over all
// lamps reads each once.
var<private> last_lamp: vec2u;

// The row of a surface's lamp that has this index, or `NONE`.
fn find_lamp(in: Surface, index: u32) -> u32 {
    if SHADING == LAMPS {
        var left = in.lights;
        for (var count = 0u; any(left != vec2(0u)) && count < index; count++) {
            left = without_lowest_bit(left);
        }
        return select(NONE, lowest_bit(left), any(left != vec2(0u)));
    } else if SHADING == MODERN {
        let slices = slices_at(frame.lamp_bins, in.offset);
        let end = in.cell.lamps.y;
        let start = select(vec2(0u), last_lamp, last_lamp.x <= index);
        var row = next_binned(slices, max(start.y, in.cell.lamps.x), end);
        var count = start.x;
        for (; row < end && count < index; count++) {
            row = next_binned(slices, row + 1u, end);
        }
        last_lamp = vec2(count, row);
        return select(NONE, row, row < end);
    }
    return NONE;
}

fn light_count(in: Surface) -> u32 {
    return in.lamp_count;
}

fn light(in: Surface, index: u32) -> Light {
    let row = find_lamp(in, index);
    if row == NONE {
        return Light(in.normal, vec3(0.0));
    }
    let lamp = lamp_of(row);
    let towards = lamp.offset - in.offset;
    let color = lamp.color * lamp_share(lamp, towards, 1.0);
    if SHADING == MODERN {
        return Light(unit(towards), color * lamp_beams(lamp, in.offset));
    }
    return Light(unit(towards), to_linear(color));
}

// The share of the sun that arrives.
fn sun_shadow(in: Surface) -> f32 {
    return in.sun_share;
}

fn sunlight(in: Surface) -> Light {
    let color = select(to_linear(frame.sun_color * length(frame.sun)), frame.sunlight, SHADING == MODERN);
    return Light(unit(frame.sun), color * sun_shadow(in));
}

fn ambient_light(in: Surface, normal: vec3f) -> vec3f {
    if SHADING == MODERN {
        return in.cell.ambient * (1.0 + dot(normal, AMBIENT_SLOPE)) + in.ambient;
    }
    return select(vec3(1.0), to_linear(in.ambient), SHADING == SUN || SHADING == LAMPS);
}
