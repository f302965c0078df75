// The sun: its shadow map, and the plain sky. Points are measured from the eye.

@group(3) @binding(0) var shadow_map: texture_depth_2d_array;
@group(3) @binding(1) var shadow_sampler: sampler_comparison;

// The outer share of a cascade's radius, over which it gives way to the next.
const CASCADE_BLEND = 0.12;
// How far from a point the centres of the texels that are filtered for it lie, along each axis.
const FILTER_REACH = 1.5;

// The normal of a pixel's triangle, which its vertices' normals may only approximate.
fn face_normal(point: vec3f) -> vec3f {
    return unit(cross(unit(dpdx(point)), unit(dpdy(point))));
}

// The share of the sun that reaches a point: through the portals to its cell, and past all casters.
fn sun_share(cell: Cell, point: vec3f, facing: vec3f) -> f32 {
    let through = in_beams(cell.sunbeams, point, 0.02);
    var sum = 0.0;
    // What the cascades so far have left undecided.
    var left = f32(through > 0.0);
    var number = 0u;
    for (var finer = 0u; finer < 4u; finer++) {
        number += u32(number == finer && !(cascade_weight(finer, point) > 0.0));
    }
    while number < frame.cascade_count && left > 0.0 {
        let weight = left * cascade_weight(number, point);
        sum += weight * cascade_share(number, point, facing);
        left -= weight;
        number++;
    }
    return through * (sum + left);
}

fn cascade_weight(number: u32, point: vec3f) -> f32 {
    let sphere = frame.cascades[number].sphere;
    return saturate((1.0 - distance(point, sphere.xyz) / sphere.w) / CASCADE_BLEND);
}

// Three by three texels of one cascade, weighted by a quadratic B-spline, from four bilinear comparisons.
fn cascade_share(number: u32, point: vec3f, facing: vec3f) -> f32 {
    let cascade = frame.cascades[number];
    let slant = facing * frame.sun_axes;
    // A texel holds the depth at its centre, where a slanted surface is nearer the sun than at the point. Lifted
    // off its plane by this much, the point clears all of that plane that is filtered, and the rounding of depth.
    let lift = cascade.texel * (FILTER_REACH * (abs(slant.x) + abs(slant.y)) + 0.1) + 1e-3;
    let lifted = point * frame.sun_axes + slant * select(lift, -lift, slant.z > 0.0) - cascade.corner;

    let texel = lifted.xy / cascade.texel;
    let middle = floor(texel);
    let across = texel - middle;
    let before = 0.5 * (1.0 - across) * (1.0 - across);
    let after = 0.5 * across * across;
    // Each comparison takes an outer texel and half of the middle one.
    let halved = 0.5 * (1.0 - before - after);
    let weights = mat2x2(before + halved, halved + after);
    let side = vec2f(textureDimensions(shadow_map));
    let taps = mat2x2((middle - 0.5 + halved / weights[0]) / side, (middle + 0.5 + after / weights[1]) / side);
    let depth = lifted.z * cascade.per_depth;
    let shares = vec4(
        textureSampleCompareLevel(shadow_map, shadow_sampler, taps[0], number, depth),
        textureSampleCompareLevel(shadow_map, shadow_sampler, vec2(taps[1].x, taps[0].y), number, depth),
        textureSampleCompareLevel(shadow_map, shadow_sampler, vec2(taps[0].x, taps[1].y), number, depth),
        textureSampleCompareLevel(shadow_map, shadow_sampler, taps[1], number, depth),
    );
    return dot(shares, vec4(weights[0].x, weights[1].x, weights[0].x, weights[1].x) * vec4(weights[0].yy, weights[1].yy));
}

struct SkyPixel {
    @builtin(position) clip: vec4f,
    @location(0) ray: vec3f,
}

// One triangle over the whole picture.
@vertex
fn sky_vertex(@builtin(vertex_index) index: u32) -> SkyPixel {
    let corner = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return SkyPixel(vec4(corner, 0.5, 1.0), frame.ray_from_clip * vec3(corner, 1.0));
}

// A gradient in the colour of the ambient light, which meets the fog at the horizon, and the sun's disc and halo.
@fragment
fn sky_fragment(in: SkyPixel) -> @location(0) vec4f {
    let ray = unit(in.ray);
    let ambient = light_floats(0u).rgb;
    let is_foggy = frame.fog.y > 0.0;
    let horizon = select(roll_off(ambient * vec3(2.0, 2.4, 2.9)), to_linear(frame.fog_color.rgb), is_foggy);
    let below = select(horizon * 0.6, horizon, is_foggy);
    let clear = mix(horizon, roll_off(ambient * vec3(0.36, 0.85, 2.2)), 1.0 - exp(-4.5 * max(ray.z, 0.0)));
    let off_sun = distance(ray, unit(frame.sun));
    let glare = 0.012 / (0.012 + off_sun * off_sun) * 0.5 + 8.0 * (1.0 - smoothstep(0.016, 0.02, off_sun));
    let above = with_emission(clear, frame.sunlight * glare * smoothstep(0.0, 0.02, ray.z));
    return vec4(for_target(to_srgb(mix(above, below, 1.0 - exp(8.0 * min(ray.z, 0.0))))), 1.0);
}
