// What all the files share, the vertex stage of meshes, and panels.
// Work that varies by surface is in loops that end early: lavapipe runs both sides of every branch.

const UNLIT = 0u;
const SKY = 1u;
const SUN = 2u;
const LAMPS = 3u;
// Those two are retail's.
const MODERN = 4u;
override SHADING: u32;

const MATERIALS = 0u;
const RUNS = 1u;
const DEPTH = 2u;
override COLORING: u32;

override TEXTURED: bool;
override MASKED: bool;
override CLIP_PLANE: bool;
override ZONED: bool;
override BLENDED: bool;
override FOGGED: bool;
override LINEAR_TARGET: bool;
override FAR_DEPTH: f32;

// The features of a `Variant`, and whether it has a host's `surface` function.
override CUTOUT: bool;
override FILTERED: bool;
override EMISSIVE: bool;
override MAPPED: bool;
override TRANSMISSIVE: bool;
override HOSTED: bool;
// Whether this is the first of the two draws of tinted glass.
override MULTIPLIES: bool;

const BLOCK_SIZE = 192.0;
const POSED = 0x80000000u;

struct Cascade {
    sphere: vec4f,
    corner: vec3f,
    texel: f32,
    per_depth: f32,
}

struct Frame {
    clip_from_offset: mat4x4f,
    sky_clip_from_offset: mat4x4f,
    eye: vec4f,
    forward: vec3f,
    orthographic: u32,
    clip_plane: vec4f,
    // 1 if a surface that lies in the clip plane is cut away, and -1 if it is kept.
    clip_side: f32,
    // The row of the slot where the zone table starts, and the root's row in that table.
    zone_table: u32,
    root_zone: u32,
    @align(16) block: vec2f,
    depth_terms: vec2f,
    sun: vec3f,
    sun_color: vec3f,
    ambient: vec3f,
    terrain_ambient: vec3f,
    fog_color: vec4f,
    // Where it starts, and one over its length.
    fog: vec2f,
    sky_fog: vec2f,
    // Linear.
    sunlight: vec3f,
    near: f32,
    // From (x, y, 1) on the screen to the direction of its ray.
    ray_from_clip: mat3x3f,
    // As in `light/table.rs`.
    lamp_bins: vec2u,
    portal_bins: vec2u,
    cell_bins: vec2u,
    first_lamp: u32,
    first_portal: u32,
    portal_count: u32,
    cell_count: u32,
    root_cell: u32,
    light_table: u32,
    // As in `shadows.rs`.
    sun_axes: mat3x3f,
    cascades: array<Cascade, 4>,
    cascade_count: u32,
    parameters: array<vec4f, 4>,
}

// Three rows of an affine transform, then a pose's opacity or a static part's block and terrain flag.
struct Place {
    m: array<f32, 12>,
    last: u32,
}

struct MaterialRow {
    // Colour; clip threshold, luminosity, wrap modes with filters, and atlas layer; the texture's place; its size.
    image: vec4u,
    first_detail: u32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> poses: array<Place>;
@group(1) @binding(0) var<storage> parts: array<Place>;
@group(1) @binding(1) var<storage> materials: array<MaterialRow>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) weights: vec4f,
    // The instance: its place, its cut, and two words for its light.
    @location(5) instance: vec4u,
    @location(6) layers: vec4u,
}

struct Fragment {
    @builtin(position) @invariant clip: vec4f,
    @location(0) color: vec4f,
    // From the eye.
    @location(1) offset: vec3f,
    @location(2) light: vec3f,
    @location(3) normal: vec3f,
    // The first and second texture coordinates.
    @location(4) uvs: vec4f,
    @location(5) weights: vec4f,
    @location(6) @interpolate(flat) lights: vec2u,
    @location(7) @interpolate(flat) layer0: vec4u,
    @location(8) @interpolate(flat) layer1: vec4u,
    @location(9) @interpolate(flat) layer2: vec4u,
    @location(10) @interpolate(flat) layer3: vec4u,
    // Its material's first row of details, its cut, and the bits of its opacity.
    @location(11) @interpolate(flat) instance: vec3u,
    // If the mesh has none, it is zero but for a `w` that is negative on the back of a two-sided triangle.
    @location(12) tangent: vec4f,
}

// Gives each weight to the first layer with its material, so that no material is sampled twice.
fn fold(layers: vec4u, weights: vec4f) -> vec4f {
    let first = vec4(true, layers.y != layers.x, all(layers.zz != layers.xy), all(layers.www != layers.xyz));
    let sums = vec4(
        dot(weights, vec4f(layers == layers.xxxx)),
        dot(weights, vec4f(layers == layers.yyyy)),
        dot(weights, vec4f(layers == layers.zzzz)),
        weights.w,
    );
    return select(vec4(0.0), sums, first);
}

fn unit(along: vec3f) -> vec3f {
    return along * inverseSqrt(max(dot(along, along), 1e-36));
}

@vertex
fn mesh_vertex(in: Vertex) -> Fragment {
    return transformed(in, vec4(0.0), vec2(0.0));
}

@vertex
fn mapped_vertex(in: Vertex, @location(7) tangent: vec4f, @location(8) second_uv: vec2f) -> Fragment {
    return transformed(in, tangent, second_uv);
}

fn transformed(in: Vertex, tangent: vec4f, second_uv: vec2f) -> Fragment {
    var place: Place;
    var opacity = 1.0;
    var block_offset = vec2(0.0);
    var ambient = frame.ambient;
    if in.instance.x >= POSED {
        place = poses[in.instance.x - POSED];
        opacity = bitcast<f32>(place.last);
    } else {
        place = parts[in.instance.x];
        block_offset = (vec2f(vec2(place.last >> 8u, place.last) & vec2(255u)) - frame.block) * BLOCK_SIZE;
        ambient = select(ambient, frame.terrain_ambient, place.last > 0xFFFFu);
    }
    let m = place.m;
    let axes = mat3x3(m[0], m[4], m[8], m[1], m[5], m[9], m[2], m[6], m[10]);

    var out: Fragment;
    // The eye comes off last: until then terrain is exact, so two blocks agree on their edge.
    out.offset = (axes * in.position + (vec3(m[3], m[7], m[11]) + vec3(block_offset, 0.0))) - frame.eye.xyz;
    if SHADING == SKY {
        out.clip = frame.sky_clip_from_offset * vec4(out.offset, 1.0);
    } else {
        out.clip = frame.clip_from_offset * vec4(out.offset, 1.0);
    }

    out.layer0 = materials[in.layers.x].image;
    out.weights = vec4(1.0, 0.0, 0.0, 0.0);
    if any(in.layers != in.layers.xxxx) {
        out.layer1 = materials[in.layers.y].image;
        out.layer2 = materials[in.layers.z].image;
        out.layer3 = materials[in.layers.w].image;
        out.weights = fold(in.layers, in.weights);
    }
    out.uvs = vec4(in.uv, second_uv);
    out.color = in.color;
    if !TEXTURED {
        out.color *= mat4x4(
            unpack4x8unorm(out.layer0.x),
            unpack4x8unorm(out.layer1.x),
            unpack4x8unorm(out.layer2.x),
            unpack4x8unorm(out.layer3.x),
        ) * out.weights;
    }

    out.instance = vec3(0u, in.instance.y, bitcast<u32>(opacity));
    if CUTOUT || EMISSIVE || TRANSMISSIVE {
        out.instance.x = materials[in.layers.x].first_detail;
    }
    out.lights = in.instance.zw;
    if SHADING >= SUN || HOSTED {
        // The cofactors keep a normal upright under uneven scale.
        let cofactors = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
        out.normal = unit(cofactors * in.normal);
        let settings = vec4(out.layer0.y, out.layer1.y, out.layer2.y, out.layer3.y);
        let luminosity = dot(vec4f((settings >> vec4(8u)) & vec4(255u)), out.weights) / 255.0;
        out.light = vertex_light(ambient + luminosity, out.normal);
        if SHADING == MODERN {
            out.light = to_linear(vec3(luminosity));
        }
    }
    if HOSTED {
        out.tangent = vec4(unit(axes * tangent.xyz), tangent.w * sign(determinant(axes)));
    }
    return out;
}

struct Panel {
    @builtin(position) clip: vec4f,
    @location(0) @interpolate(flat) tint: vec4f,
}

@vertex
fn panel_vertex(@location(0) position: vec3f, @location(1) tint: vec4f) -> Panel {
    return Panel(vec4(position, 1.0), tint);
}

@vertex
fn exit_vertex(@location(0) position: vec3f, @location(1) tint: vec4f) -> Panel {
    return Panel(vec4(position.xy, FAR_DEPTH, 1.0), tint);
}

// Only debug views let it write colour.
@fragment
fn panel_fragment(in: Panel) -> @location(0) vec4f {
    if COLORING == DEPTH {
        return vec4(for_target(depth_shade(in.clip.z)), 1.0);
    }
    return vec4(for_target(in.tint.rgb), in.tint.a);
}
