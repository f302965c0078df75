// Wrapping, trilinear and anisotropic filtering, out of bilinear samples of the atlas.

@group(2) @binding(0) var atlas: texture_2d_array<f32>;
@group(2) @binding(1) var bilinear: sampler;

const ANISOTROPY = 8.0;
const REPEAT = vec2(0u);
const MIRROR = vec2(2u);

fn level_corner(size: vec2u, level: u32) -> vec2u {
    let above = max(level, 1u) - 1u;
    return select(vec2(size.x + 2u, size.y - (size.y >> above) + 3u * above), vec2(0u), level == 0u);
}

// One level of one texture, in the atlas's own coordinates.
struct Level {
    origin: vec2f,
    extent: vec2f,
    // How far samples keep from its edges. Only a repeating one may reach into the border.
    inset: vec2f,
}

fn level_of(material: vec4u, size: vec2u, wrap: vec2u, level: u32) -> Level {
    let texel = 1.0 / vec2f(textureDimensions(atlas));
    let corner = vec2(material.z & 0xFFFFu, material.z >> 16u) + level_corner(size, level) + 1u;
    let extent = max(size >> vec2(level), vec2(1u));
    return Level(vec2f(corner) * texel, vec2f(extent) * texel, select(0.5 * texel, vec2(0.0), wrap == REPEAT));
}

fn sample_level(level: Level, layer: u32, uv: vec2f) -> vec4f {
    let within = min(max(uv * level.extent, level.inset), level.extent - level.inset);
    return textureSampleLevel(atlas, bilinear, level.origin + within, layer, 0.0);
}

fn sample_material(material: vec4u, uv: vec2f, across: vec2f, down: vec2f) -> vec4f {
    let size = vec2(material.w & 0xFFFFu, material.w >> 16u);
    let modes = (material.y >> 16u) & 255u;
    let wrap_v = u32(modes >= 3u) + u32(modes >= 6u);
    let wrap = vec2(modes - 3u * wrap_v, wrap_v);

    // The pixel's footprint, in texels: the short side picks the level, and taps cover the long one.
    let lengths = vec2(length(across * vec2f(size)), length(down * vec2f(size)));
    let long = max(lengths.x, lengths.y);
    let last_level = floor(log2(f32(max(size.x, size.y)) + 0.5));
    let stretch = clamp(long / max(min(lengths.x, lengths.y), 1.0), 1.0, ANISOTROPY);
    let detail = clamp(log2(max(long / stretch, 1.0)), 0.0, last_level);
    let taps = select(ceil(stretch - 0.25), 1.0, detail == last_level);
    let span = select(down, across, lengths.x > lengths.y) * (1.0 - 1.0 / stretch);
    let step = span / max(taps - 1.0, 1.0);

    let fine = level_of(material, size, wrap, u32(detail));
    let coarse = level_of(material, size, wrap, u32(ceil(detail)));
    let layer = material.y >> 24u;
    var at = uv - step * (taps - 1.0) * 0.5;
    var sum = vec4(0.0);
    var left = taps;
    loop {
        let mirrored = 1.0 - abs(1.0 - 2.0 * fract(at * 0.5));
        let wrapped = select(select(at, mirrored, wrap == MIRROR), fract(at), wrap == REPEAT);
        sum += mix(sample_level(fine, layer, wrapped), sample_level(coarse, layer, wrapped), fract(detail));
        continuing {
            at += step;
            left -= 1.0;
            break if !(left > 0.0);
        }
    }
    return sum / taps;
}
