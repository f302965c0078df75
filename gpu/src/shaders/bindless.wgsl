enable wgpu_binding_array;

@group(2) @binding(0) var textures: binding_array<texture_2d<f32>>;
@group(2) @binding(1) var samplers: binding_array<sampler>;

fn sample_material(material: vec4u, uv: vec2f, across: vec2f, down: vec2f) -> vec4f {
    return textureSampleGrad(textures[material.z], samplers[(material.y >> 16u) & 255u], uv, across, down);
}
