// All light: the built-in shading, and the functions that hosts' shaders call.
// As in retail, the frame's lights multiply sRGB values. A host's shader is given them as linear light.

struct Light {
    // Toward the light, of unit length.
    direction: vec3f,
    // Linear: what a white matte surface that faces it shows. Zero where it is blocked.
    color: vec3f,
}

// What reaches a vertex from no lamp: `ambient`, and the sun.
fn vertex_light(ambient: vec3f, normal: vec3f) -> vec3f {
    if SHADING == SUN && !HOSTED {
        // CLandBlockStruct::calc_lighting
        return min(ambient + frame.sun_color * max(dot(normal, frame.sun), 0.0), vec3(1.0));
    }
    return ambient;
}

// The lamp of the lowest of an instance's light bits.
fn first_lamp(bits: vec2u) -> Lamp {
    let low = bits.x != 0u;
    return frame.lamps[firstTrailingBit(select(bits.y, bits.x, low)) + select(32u, 0u, low)];
}

fn without_first_lamp(bits: vec2u) -> vec2u {
    let low = bits.x != 0u;
    return bits & (bits - vec2(u32(low), u32(!low)));
}

// By pixel, because a room's shell has few vertices.
fn lamplight(in: Fragment) -> vec3f {
    let normal = unit(in.normal);
    var sum = in.light;
    var left = in.lights;
    while any(left != vec2(0u)) {
        let lamp = first_lamp(left);
        left = without_first_lamp(left);
        let towards = lamp.offset - in.offset;
        let distance = max(length(towards), 1e-6);
        sum += lamp.color * max(dot(normal, towards) / distance, 0.0) * max(1.0 - distance * lamp.per_range, 0.0);
    }
    return min(sum, vec3(1.0));
}

// The built-in shading, from and to sRGB values.
fn matte(in: Fragment, color: vec3f) -> vec3f {
    if SHADING == SUN {
        return color * in.light;
    } else if SHADING == LAMPS {
        return color * lamplight(in);
    }
    return color;
}

// From linear light of any strength to what a screen can show.
fn roll_off(color: vec3f) -> vec3f {
    return saturate(color);
}

fn light_count(in: Surface) -> u32 {
    let counts = countOneBits(in.lights);
    return select(0u, counts.x + counts.y, SHADING == LAMPS);
}

fn light(in: Surface, index: u32) -> Light {
    if index >= light_count(in) {
        return Light(in.normal, vec3(0.0));
    }
    var left = in.lights;
    for (var skipped = 0u; skipped < index; skipped++) {
        left = without_first_lamp(left);
    }
    let lamp = first_lamp(left);
    let towards = lamp.offset - in.offset;
    return Light(unit(towards), to_linear(lamp.color * max(1.0 - length(towards) * lamp.per_range, 0.0)));
}

// The share of the sun that arrives.
fn sun_shadow(in: Surface) -> f32 {
    return f32(SHADING == SUN);
}

fn sunlight(in: Surface) -> Light {
    return Light(unit(frame.sun), to_linear(frame.sun_color * length(frame.sun)) * sun_shadow(in));
}

fn ambient_light(in: Surface, normal: vec3f) -> vec3f {
    return select(vec3(1.0), to_linear(in.ambient), SHADING == SUN || SHADING == LAMPS);
}
