// What a material gives a pixel: its colour, and the emission, transmission, maps and parameters among its details.

// The rows that `materials.rs` writes, counted from a material's first.
@group(1) @binding(2) var<storage> details: array<vec4u>;

// Emission and transmission.
const LIGHT_ROW = 0u;
// Metallic, roughness, normal scale and occlusion strength.
const FACTOR_ROW = 1u;
// How many textures and parameters its shader has, and whether its own texture is a mask.
const COUNT_ROW = 2u;
// Each map has an image, and two rows of transform. The shader's textures follow, and then its parameters.
const FIRST_MAP_ROW = 3u;
const ROWS_A_MAP = 3u;

const EMISSION_MAP = 0u;
const TRANSMISSION_MAP = 1u;
const METALLIC_ROUGHNESS_MAP = 2u;
const NORMAL_MAP = 3u;
const OCCLUSION_MAP = 4u;
const MAP_COUNT = 5u;

// In the `x` of a map's image.
const HAS_MAP = 1u;
const AT_SECOND_UVS = 2u;

// What a host's function is given. Directions are of unit length, with +Z up.
struct Surface {
    // In metres, in the space of the camera's block.
    position: vec3f,
    // Where that block is on the map, in metres.
    block_corner: vec3f,
    to_eye: vec3f,
    normal: vec3f,
    // As in glTF.
    tangent: vec4f,
    uv: vec2f,
    second_uv: vec2f,
    // Material times vertex times texture: linear, with straight alpha.
    color: vec4f,
    // The rest is the engine's.
    offset: vec3f,
    ambient: vec3f,
    lights: vec2u,
    cell: Cell,
    lamp_count: u32,
    sun_share: f32,
    first_row: u32,
}

fn to_linear(srgb: vec3f) -> vec3f {
    let curve = pow((max(srgb, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
    return select(curve, srgb / 12.92, srgb <= vec3(0.04045));
}

fn to_srgb(color: vec3f) -> vec3f {
    let curve = 1.055 * pow(max(color, vec3(0.0031308)), vec3(1.0 / 2.4)) - 0.055;
    return select(curve, color * 12.92, color <= vec3(0.0031308));
}

// The layers' colours times their textures, mixed by weight.
fn layered_color(in: Fragment) -> vec4f {
    let across = dpdx(in.uvs.xy);
    let down = dpdy(in.uvs.xy);
    // A multisampled pixel's centre can lie outside the triangle, where a weight is negative.
    var left = max(in.weights, vec4(0.0));
    let total = dot(left, vec4(1.0));
    var sum = vec4(0.0);
    loop {
        let has = left > vec4(0.0);
        let layer = select(select(select(in.layer3, in.layer2, has.z), in.layer1, has.y), in.layer0, has.x);
        let taken = vec4(has.x, !has.x & has.y, !any(has.xy) & has.z, !any(has.xyz));
        let weight = dot(left, vec4f(taken));
        sum += weight * unpack4x8unorm(layer.x) * sample_image(layer, in.uvs.xy, across, down);
        continuing {
            left = select(left, vec4(0.0), taken);
            break if !any(left > vec4(0.0));
        }
    }
    return sum / total;
}

// In sRGB values, and without the part's opacity.
fn base_color(in: Fragment) -> vec4f {
    if !TEXTURED {
        return in.color;
    }
    var color = layered_color(in);
    if CUTOUT {
        let alpha = unpack4x8unorm(in.layer0.x).a * mask_alpha(in.layer0, in.uvs.xy, dpdx(in.uvs.xy), dpdy(in.uvs.xy));
        color.a = select(color.a, alpha, details[in.instance.x + COUNT_ROW].z != 0u);
    }
    return in.color * color;
}

fn passes_alpha_test(in: Fragment, alpha: f32) -> bool {
    return round(alpha * 255.0) >= f32(in.layer0.y & 255u);
}

fn detail_row(row: u32) -> vec4f {
    return bitcast<vec4f>(details[row]);
}

fn map_row(first_row: u32, map: u32) -> u32 {
    return first_row + FIRST_MAP_ROW + ROWS_A_MAP * map;
}

// A map's coordinates, and their changes across and down the picture. The changes are taken before the transform: on
// lavapipe 22, the neighbours of a pixel at a triangle's edge read zeros from buffers.
fn map_coordinates(row: u32, uvs: vec4f) -> mat3x2f {
    let axes = detail_row(row + 1u);
    let second = (details[row].x & AT_SECOND_UVS) != 0u;
    let across = dpdx(uvs);
    let down = dpdy(uvs);
    let own = mat3x2(select(uvs.xy, uvs.zw, second), select(across.xy, across.zw, second), select(down.xy, down.zw, second));
    return mat2x2(axes.xy, axes.zw) * own + mat3x2(detail_row(row + 2u).xy, vec2(0.0), vec2(0.0));
}

// White, if the material has no such map.
fn sample_map(first_row: u32, map: u32, uvs: vec4f) -> vec4f {
    if MAPPED {
        let row = map_row(first_row, map);
        let at = map_coordinates(row, uvs);
        if (details[row].x & HAS_MAP) != 0u {
            return sample_image(details[row], at[0], at[1], at[2]);
        }
    }
    return vec4(1.0);
}

// Linear.
fn emitted(in: Fragment) -> vec3f {
    if !EMISSIVE {
        return vec3(0.0);
    }
    return detail_row(in.instance.x + LIGHT_ROW).rgb * to_linear(sample_map(in.instance.x, EMISSION_MAP, in.uvs).rgb);
}

// The share of the surface that passes light.
fn transmitted(in: Fragment) -> f32 {
    let row = in.instance.x;
    let metal = detail_row(row + FACTOR_ROW).x * sample_map(row, METALLIC_ROUGHNESS_MAP, in.uvs).b;
    return detail_row(row + LIGHT_ROW).w * sample_map(row, TRANSMISSION_MAP, in.uvs).r * (1.0 - metal);
}

// The tangent of a mesh that has none, from how its position and coordinates change across the picture. Of its `w`, only the
// sign counts.
fn derived_tangent(offset: vec3f, normal: vec3f, across: vec2f, down: vec2f) -> vec4f {
    let steps = mat2x3(dpdx(offset), dpdy(offset));
    let turn = sign(across.x * down.y - across.y * down.x);
    let along_u = unit(steps * vec2(down.y, -across.y));
    let along_v = unit(steps * vec2(-down.x, across.x));
    // Where the coordinates do not change, any direction will do.
    let any_way = cross(normal, select(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), abs(normal.x) > 0.5));
    return vec4(select(along_u * turn, any_way, turn == 0.0), dot(cross(along_u, normal), along_v));
}

fn surface_of(in: Fragment, base: vec4f) -> Surface {
    var out: Surface;
    out.position = in.offset + frame.eye.xyz;
    out.block_corner = vec3(frame.block * BLOCK_SIZE, 0.0);
    out.to_eye = select(unit(-in.offset), -frame.forward, frame.orthographic != 0u);
    out.normal = unit(in.normal);
    let at = map_coordinates(map_row(in.instance.x, NORMAL_MAP), in.uvs);
    let derived = derived_tangent(in.offset, out.normal, at[1], at[2]);
    // A bump on the front is a dent in the back.
    let turned = vec4(derived.xyz * sign(in.tangent.w), derived.w);
    let tangent = select(in.tangent, turned, dot(in.tangent.xyz, in.tangent.xyz) == 0.0);
    out.tangent = vec4(unit(tangent.xyz - out.normal * dot(out.normal, tangent.xyz)), select(1.0, -1.0, tangent.w < 0.0));
    out.uv = in.uvs.xy;
    out.second_uv = in.uvs.zw;
    out.color = vec4(to_linear(base.rgb), base.a);
    out.offset = in.offset;
    out.ambient = in.light;
    out.lights = in.lights;
    out.sun_share = f32(SHADING == SUN);
    if SHADING == MODERN {
        out.cell = cell_of(in.lights.x, in.offset);
        out.sun_share = sun_share(out.cell, in.offset, face_normal(in.offset));
    }
    out.lamp_count = count_lamps(out);
    out.first_row = in.instance.x;
    return out;
}

fn sample_own_map(in: Surface, map: u32) -> vec4f {
    return sample_map(in.first_row, map, vec4(in.uv, in.second_uv));
}

// The normal, bent by the material's normal map if it has one.
fn mapped_normal(in: Surface) -> vec3f {
    let scale = detail_row(in.first_row + FACTOR_ROW).z;
    let bent = (sample_own_map(in, NORMAL_MAP).xyz * 2.0 - 1.0) * vec3(scale, scale, 1.0);
    let axes = mat3x3(in.tangent.xyz, cross(in.normal, in.tangent.xyz) * in.tangent.w, in.normal);
    return select(in.normal, unit(axes * bent), (details[map_row(in.first_row, NORMAL_MAP)].x & HAS_MAP) != 0u);
}

fn metallic_roughness(in: Surface) -> vec2f {
    return detail_row(in.first_row + FACTOR_ROW).xy * sample_own_map(in, METALLIC_ROUGHNESS_MAP).bg;
}

// The share of ambient light that arrives.
fn ambient_occlusion(in: Surface) -> f32 {
    return mix(1.0, sample_own_map(in, OCCLUSION_MAP).r, detail_row(in.first_row + FACTOR_ROW).w);
}

// The stored values of one of the shader's textures, or white past the last.
fn sample_texture(in: Surface, index: u32, uv: vec2f) -> vec4f {
    let is_given = index < details[in.first_row + COUNT_ROW].x;
    let texel = sample_map(in.first_row, select(0u, MAP_COUNT + index, is_given), vec4(uv, uv));
    return select(vec4(1.0), texel, is_given);
}

// Zero past the last.
fn parameter(in: Surface, index: u32) -> vec4f {
    let counts = details[in.first_row + COUNT_ROW];
    let is_given = index < counts.y;
    return select(vec4(0.0), detail_row(select(0u, map_row(in.first_row, MAP_COUNT + counts.x) + index, is_given)), is_given);
}

fn frame_parameter(index: u32) -> vec4f {
    return select(vec4(0.0), frame.parameters[min(index, 3u)], index < 4u);
}
