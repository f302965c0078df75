// Wrapping, trilinear and anisotropic filtering, out of bilinear samples of the atlas.

@group(2) @binding(0) var atlas: texture_2d_array<f32>;
@group(2) @binding(1) var bilinear: sampler;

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

fn level_of(image: vec4u, size: vec2u, wrap: vec2u, level: u32) -> Level {
    let texel = 1.0 / vec2f(textureDimensions(atlas));
    let corner = vec2(image.z & 0xFFFFu, image.z >> 16u) + level_corner(size, level) + 1u;
    let extent = max(size >> vec2(level), vec2(1u));
    return Level(vec2f(corner) * texel, vec2f(extent) * texel, select(0.5 * texel, vec2(0.0), wrap == REPEAT));
}

fn sample_level(level: Level, layer: u32, uv: vec2f) -> vec4f {
    let within = min(max(uv * level.extent, level.inset), level.extent - level.inset);
    return textureSampleLevel(atlas, bilinear, level.origin + within, layer, 0.0);
}

fn wrap_modes(image: vec4u) -> vec2u {
    let modes = (image.y >> 16u) & 15u;
    let wrap_v = u32(modes >= 3u) + u32(modes >= 6u);
    return vec2(modes - 3u * wrap_v, wrap_v);
}

fn wrapped(uv: vec2f, wrap: vec2u) -> vec2f {
    let mirrored = 1.0 - abs(1.0 - 2.0 * fract(uv * 0.5));
    return select(select(uv, mirrored, wrap == MIRROR), fract(uv), wrap == REPEAT);
}

fn sample_bilinear(image: vec4u, uv: vec2f, level: u32) -> vec4f {
    let wrap = wrap_modes(image);
    return sample_level(level_of(image, image_size(image), wrap, level), image.y >> 24u, wrapped(uv, wrap));
}

fn sample_anisotropic(image: vec4u, uv: vec2f, across: vec2f, down: vec2f) -> vec4f {
    let size = image_size(image);
    let wrap = wrap_modes(image);

    // The short side of the pixel's footprint picks the level, and taps cover the long one.
    let lengths = footprint_sides(size, across, down);
    let long = max(lengths.x, lengths.y);
    let last = last_level(size);
    let stretch = clamp(long / max(min(lengths.x, lengths.y), 1.0), 1.0, ANISOTROPY);
    let detail = clamp(log2(max(long / stretch, 1.0)), 0.0, last);
    let taps = select(ceil(stretch - 0.25), 1.0, detail == last);
    let span = select(down, across, lengths.x > lengths.y) * (1.0 - 1.0 / stretch);
    let step = span / max(taps - 1.0, 1.0);

    let fine = level_of(image, size, wrap, u32(detail));
    let coarse = level_of(image, size, wrap, u32(ceil(detail)));
    let layer = image.y >> 24u;
    var at = uv - step * (taps - 1.0) * 0.5;
    var sum = vec4(0.0);
    var left = taps;
    loop {
        let within = wrapped(at, wrap);
        sum += mix(sample_level(fine, layer, within), sample_level(coarse, layer, within), fract(detail));
        continuing {
            at += step;
            left -= 1.0;
            break if !(left > 0.0);
        }
    }
    return sum / taps;
}
