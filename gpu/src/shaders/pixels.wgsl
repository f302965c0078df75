// The fragment stage of meshes: shading, emission, fog and glass, and which pixels are kept.

// White where the rays start and black 1 km on, by the logarithm of the distance that a depth stands for.
fn depth_shade(depth: f32) -> vec3f {
    let nearness = max((depth - frame.depth_terms.x) / frame.depth_terms.y, 1e-9);
    let past_near_plane = abs((depth - (1.0 - FAR_DEPTH)) / frame.depth_terms.y);
    let distance = select(1.0 / nearness, past_near_plane, frame.orthographic != 0u);
    return vec3(saturate(1.0 - log2(1.0 + distance) / 10.0));
}

// A hue a golden angle on from the last run's, shaded so that shapes can be made out.
fn run_shade(run: u32, offset: vec3f) -> vec3f {
    let hue = 0.55 + 0.45 * cos(f32(run) * 2.39996 + vec3(0.0, 2.094, 4.189));
    let facing = unit(cross(dpdy(offset), dpdx(offset)));
    return hue * (0.75 + 0.25 * dot(facing, vec3(0.3, 0.5, 0.8)));
}

fn for_target(srgb: vec3f) -> vec3f {
    if LINEAR_TARGET {
        return to_linear(srgb);
    }
    return srgb;
}

fn fog_share(in: Fragment) -> f32 {
    let fog = select(frame.fog, frame.sky_fog, SHADING == SKY);
    let distance = select(length(in.offset), dot(in.offset, frame.forward), frame.orthographic != 0u);
    return saturate((distance - fog.x) * fog.y);
}

fn fogged(in: Fragment, color: vec3f, fog_color: vec3f) -> vec3f {
    if FOGGED {
        return mix(color, fog_color, fog_share(in));
    }
    return color;
}

// The lit surface with its emission, in sRGB values, and its own alpha.
fn shade(in: Fragment, base: vec4f) -> vec4f {
    if HOSTED {
        let own = surface(surface_of(in, base));
        return vec4(to_srgb(with_emission(roll_off(max(own.rgb, vec3(0.0))), emitted(in))), saturate(own.a));
    }
    let color = matte(in, base.rgb);
    if EMISSIVE {
        return vec4(to_srgb(with_emission(to_linear(color), emitted(in))), base.a);
    }
    return vec4(color, base.a);
}

// A pixel of glass, with premultiplied alpha. `solid` is what it would be if it passed no light. One alpha cannot
// change the hue of what is behind it, so tinted glass is drawn twice: to multiply that, and then to add its own light.
fn glass(in: Fragment, tint: vec3f, solid: vec4f) -> vec4f {
    let share = transmitted(in);
    let passed = share * for_target(tint);
    if MULTIPLIES {
        return vec4(mix(vec3(1.0), passed, solid.a), 1.0);
    }
    // What is behind has its fog already. The tint takes some of that away, which is put back.
    let glow = for_target(fogged(in, to_srgb(with_emission(vec3(0.0), emitted(in))), vec3(0.0)));
    let haze = for_target(fogged(in, vec3(0.0), frame.fog_color.rgb)) * (1.0 - for_target(tint));
    return vec4(mix(solid.rgb, glow + haze, share), 1.0 - dot(passed, vec3(1.0 / 3.0))) * solid.a;
}

// What is written to the target.
fn finish(in: Fragment, base: vec4f, shaded: vec4f) -> vec4f {
    if COLORING == DEPTH {
        return vec4(for_target(depth_shade(in.clip.z)), 1.0);
    }
    var color = fogged(in, shaded.rgb, frame.fog_color.rgb);
    if COLORING == RUNS {
        color = run_shade(in.lights.x, in.offset);
    }
    var alpha = 1.0;
    if BLENDED {
        alpha = select(shaded.a, f32(passes_alpha_test(in, shaded.a)), CUTOUT) * bitcast<f32>(in.instance.z);
    }
    if TRANSMISSIVE {
        return glass(in, base.rgb, vec4(for_target(color), alpha));
    }
    return vec4(for_target(color), alpha);
}

fn is_unclipped(in: Fragment) -> bool {
    if CLIP_PLANE {
        return !is_clipped(in.offset, clip_height(in.offset));
    }
    return true;
}

fn finish_or_discard(in: Fragment, may_stay: bool) -> vec4f {
    let base = base_color(in);
    let shaded = shade(in, base);
    let color = finish(in, base, shaded);
    var is_kept = may_stay;
    if ZONED {
        is_kept &= is_in_zones(footprint(in.offset), in.instance.y);
    }
    if MASKED {
        is_kept &= passes_alpha_test(in, shaded.a);
    }
    if !is_kept {
        discard;
    }
    return color;
}

@fragment
fn mesh_fragment(in: Fragment) -> @location(0) vec4f {
    let base = base_color(in);
    return finish(in, base, shade(in, base));
}

// An entry point of its own, so that no other holds a `discard`, which costs the early depth test.
@fragment
fn discarding_fragment(in: Fragment) -> @location(0) vec4f {
    return finish_or_discard(in, is_unclipped(in));
}

struct Samples {
    @location(0) color: vec4f,
    @builtin(sample_mask) mask: u32,
}

// For a multisampled frame that has a clip plane.
@fragment
fn sample_clipping_fragment(in: Fragment) -> Samples {
    let mask = unclipped_samples(in.offset, in.clip.w);
    return Samples(finish_or_discard(in, true), mask);
}

// The same two for a pass with depth alone. The compiler drops the colour, and all that leads only to it.
@fragment
fn discarding_depth_fragment(in: Fragment) {
    _ = finish_or_discard(in, is_unclipped(in));
}

@fragment
fn sample_clipping_depth_fragment(in: Fragment) -> @builtin(sample_mask) u32 {
    let mask = unclipped_samples(in.offset, in.clip.w);
    _ = finish_or_discard(in, true);
    return mask;
}

@fragment
fn occluder_fragment() -> @location(0) vec4f {
    return vec4(0.0);
}
