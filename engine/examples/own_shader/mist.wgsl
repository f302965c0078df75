// Mist that thins with height. `offset` runs from the eye to the surface whose depth the pixel holds, in metres.
fn effect(offset: vec3f) -> vec4f {
    let rise = max(0.25 * offset.z, 1e-3);
    let thickness = 0.028 * length(offset) * (1.0 - exp(-rise)) / rise;
    return vec4(0.75, 0.8, 0.85, 1.0 - exp(-thickness * thickness));
}
