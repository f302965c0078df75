enable wgpu_binding_array;

@group(2) @binding(0) var textures: binding_array<texture_2d<f32>>;
@group(2) @binding(1) var samplers: binding_array<sampler>;

fn sample_anisotropic(image: vec4u, uv: vec2f, across: vec2f, down: vec2f) -> vec4f {
    return textureSampleGrad(textures[image.z], samplers[(image.y >> 16u) & 15u], uv, across, down);
}

// By the second nine samplers, which are not anisotropic: some drivers let that blur a given level too.
fn sample_bilinear(image: vec4u, uv: vec2f, level: u32) -> vec4f {
    return textureSampleLevel(textures[image.z], samplers[9u + ((image.y >> 16u) & 15u)], uv, f32(level));
}
