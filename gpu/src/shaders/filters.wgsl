// Filters other than the default, and the alpha of masks, out of bilinear samples of single mip levels.
// `image` is a row that `materials.rs` writes: its `y` holds the filters, and its `w` the size.

const MAGNIFY_NEAREST = 0x100000u;
const MINIFY_NEAREST = 0x200000u;
const MIP_NEAREST = 0x400000u;
const NO_MIPS = 0x800000u;
const FILTER_BITS = 0xF00000u;

// The most samples that are taken along a pixel's footprint. `textures/mod.rs` has the same.
const ANISOTROPY = 8.0;

fn image_size(image: vec4u) -> vec2u {
    return vec2(image.w & 0xFFFFu, image.w >> 16u);
}

fn last_level(size: vec2u) -> f32 {
    return floor(log2(f32(max(size.x, size.y)) + 0.5));
}

// The sides of a pixel's footprint, in texels.
fn footprint_sides(size: vec2u, across: vec2f, down: vec2f) -> vec2f {
    return vec2(length(across * vec2f(size)), length(down * vec2f(size)));
}

fn sample_texels(image: vec4u, uv: vec2f, level: u32, is_nearest: bool) -> vec4f {
    let size = vec2f(max(image_size(image) >> vec2(level), vec2(1u)));
    return sample_bilinear(image, select(uv, (floor(uv * size) + 0.5) / size, is_nearest), level);
}

fn sample_image(image: vec4u, uv: vec2f, across: vec2f, down: vec2f) -> vec4f {
    if FILTERED {
        let sides = footprint_sides(image_size(image), across, down);
        let detail = log2(max(max(sides.x, sides.y), 1.0));
        // Each filter has its say only on its own side of one texel a pixel.
        let filters = image.y & select(MAGNIFY_NEAREST, FILTER_BITS - MAGNIFY_NEAREST, detail > 0.0);
        if filters != 0u {
            var level = select(min(detail, last_level(image_size(image))), 0.0, (filters & NO_MIPS) != 0u);
            level = select(level, round(level), (filters & MIP_NEAREST) != 0u);
            let is_nearest = (filters & (MAGNIFY_NEAREST | MINIFY_NEAREST)) != 0u;
            let fine = sample_texels(image, uv, u32(level), is_nearest);
            return mix(fine, sample_texels(image, uv, u32(ceil(level)), is_nearest), fract(level));
        }
    }
    return sample_anisotropic(image, uv, across, down);
}

// Two numbers from 0 to 1 that follow from a square of a grid, in no pattern.
fn scattered(square: vec2f) -> vec2f {
    let whole = bitcast<vec2u>(vec2i(square));
    var bits = whole.x * 0x9E3779B9u + whole.y * 0x632BE5ABu;
    bits = (bits ^ (bits >> 15u)) * 0x85EBCA6Bu;
    bits = (bits ^ (bits >> 13u)) * 0xC2B2AE35u;
    return vec2f(vec2(bits >> 24u, bits >> 16u) & vec2(255u)) / 256.0;
}

// The alpha of a texture that was made as a mask. Its smaller levels are dithered, and a mix of texels would lose the
// cover again, so one is read. A level of under 64 texels is too coarse to hold a share, and is not used.
fn mask_alpha(image: vec4u, uv: vec2f, across: vec2f, down: vec2f) -> f32 {
    let size = image_size(image);
    let sides = footprint_sides(size, across, down);
    let long = max(sides.x, sides.y);
    let detail = select(log2(max(max(min(sides.x, sides.y), long / ANISOTROPY), 1.0)), 0.0, (image.y & NO_MIPS) != 0u);
    let level = u32(min(detail, max(0.5 * log2(f32(size.x * size.y) / 63.5), 0.0)));
    // Past that level a pixel covers a square of its texels, and reads one by chance. Pixels that fell in step with the
    // texture's repeats would otherwise all read the same.
    let squares = vec2f(size) * exp2(-floor(detail));
    let square = floor(uv * squares);
    let at = select(uv, (square + scattered(square)) / squares, u32(detail) > level);
    let asks_nearest = (image.y & select(MAGNIFY_NEAREST, MINIFY_NEAREST, long > 1.0)) != 0u;
    return sample_texels(image, at, level, detail > 0.0 || asks_nearest).a;
}
