// Meshes and panels. As in retail, colours are multiplied, lit and fogged as sRGB values.
// Work that varies by surface is in loops that end early: lavapipe runs both sides of every branch.

const UNLIT = 0u;
const SKY = 1u;
const SUN = 2u;
const LAMPS = 3u;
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

const BLOCK_SIZE = 192.0;
const POSED = 0x80000000u;

struct Light {
    // From the eye.
    offset: vec3f,
    per_range: f32,
    color: vec3f,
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
    lights: array<Light, 48>,
}

// Three rows of an affine transform, then a pose's opacity or a static part's block and terrain flag.
struct Place {
    m: array<f32, 12>,
    last: u32,
}

@group(0) @binding(0) var<uniform> frame: Frame;
@group(0) @binding(1) var<storage> poses: array<Place>;
@group(1) @binding(0) var<storage> parts: array<Place>;
// Colour; clip threshold, luminosity, wrap modes and atlas layer; two words for `sample_material`.
@group(1) @binding(1) var<storage> materials: array<vec4u>;

struct Vertex {
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) color: vec4f,
    @location(4) weights: vec4f,
    // The instance: its place, its cut, and two words of light bits.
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
    @location(4) uv: vec2f,
    @location(5) weights: vec4f,
    @location(6) @interpolate(flat) lights: vec2u,
    @location(7) @interpolate(flat) layer0: vec4u,
    @location(8) @interpolate(flat) layer1: vec4u,
    @location(9) @interpolate(flat) layer2: vec4u,
    @location(10) @interpolate(flat) layer3: vec4u,
    @location(11) @interpolate(flat) cut: u32,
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

    out.layer0 = materials[in.layers.x];
    out.weights = vec4(1.0, 0.0, 0.0, 0.0);
    if any(in.layers != in.layers.xxxx) {
        out.layer1 = materials[in.layers.y];
        out.layer2 = materials[in.layers.z];
        out.layer3 = materials[in.layers.w];
        out.weights = fold(in.layers, in.weights);
    }
    out.uv = in.uv;
    out.color = in.color * vec4(1.0, 1.0, 1.0, opacity);
    if !TEXTURED {
        out.color *= mat4x4(
            unpack4x8unorm(out.layer0.x),
            unpack4x8unorm(out.layer1.x),
            unpack4x8unorm(out.layer2.x),
            unpack4x8unorm(out.layer3.x),
        ) * out.weights;
    }

    out.cut = in.instance.y;
    out.lights = in.instance.zw;
    if SHADING == SUN || SHADING == LAMPS {
        // The cofactors keep a normal upright under uneven scale.
        let cofactors = mat3x3(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
        out.normal = unit(cofactors * in.normal);
        let settings = vec4(out.layer0.y, out.layer1.y, out.layer2.y, out.layer3.y);
        out.light = ambient + dot(vec4f((settings >> vec4(8u)) & vec4(255u)), out.weights) / 255.0;
    }
    if SHADING == SUN {
        // CLandBlockStruct::calc_lighting
        out.light = min(out.light + frame.sun_color * max(dot(out.normal, frame.sun), 0.0), vec3(1.0));
    }
    return out;
}

// The layers' colours times their textures, mixed by weight.
fn surface(in: Fragment) -> vec4f {
    let across = dpdx(in.uv);
    let down = dpdy(in.uv);
    // A multisampled pixel's centre can lie outside the triangle, where a weight is negative.
    var left = max(in.weights, vec4(0.0));
    let total = dot(left, vec4(1.0));
    var sum = vec4(0.0);
    loop {
        let has = left > vec4(0.0);
        let layer = select(select(select(in.layer3, in.layer2, has.z), in.layer1, has.y), in.layer0, has.x);
        let taken = vec4(has.x, !has.x & has.y, !any(has.xy) & has.z, !any(has.xyz));
        let weight = dot(left, vec4f(taken));
        sum += weight * unpack4x8unorm(layer.x) * sample_material(layer, in.uv, across, down);
        continuing {
            left = select(left, vec4(0.0), taken);
            break if !any(left > vec4(0.0));
        }
    }
    return sum / total;
}

// By pixel, because a room's shell has few vertices.
fn lamplight(in: Fragment) -> vec3f {
    let normal = unit(in.normal);
    var light = in.light;
    var left = in.lights;
    while any(left != vec2(0u)) {
        let low = left.x != 0u;
        let lamp = frame.lights[firstTrailingBit(select(left.y, left.x, low)) + select(32u, 0u, low)];
        left &= left - vec2(u32(low), u32(!low));
        let towards = lamp.offset - in.offset;
        let distance = max(length(towards), 1e-6);
        light += lamp.color * max(dot(normal, towards) / distance, 0.0) * max(1.0 - distance * lamp.per_range, 0.0);
    }
    return min(light, vec3(1.0));
}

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

fn for_target(color: vec3f, alpha: f32) -> vec4f {
    if LINEAR_TARGET {
        let curve = pow((max(color, vec3(0.0)) + 0.055) / 1.055, vec3(2.4));
        return vec4(select(curve, color / 12.92, color <= vec3(0.04045)), alpha);
    }
    return vec4(color, alpha);
}

fn base_color(in: Fragment) -> vec4f {
    if TEXTURED {
        return in.color * surface(in);
    }
    return in.color;
}

fn shade(in: Fragment, base: vec4f) -> vec4f {
    var color = base.rgb;
    if SHADING == SUN {
        color *= in.light;
    } else if SHADING == LAMPS {
        color *= lamplight(in);
    }
    if FOGGED {
        let fog = select(frame.fog, frame.sky_fog, SHADING == SKY);
        let distance = select(length(in.offset), dot(in.offset, frame.forward), frame.orthographic != 0u);
        color = mix(color, frame.fog_color.rgb, saturate((distance - fog.x) * fog.y));
    }
    if COLORING == RUNS {
        color = run_shade(in.lights.x, in.offset);
    } else if COLORING == DEPTH {
        return for_target(depth_shade(in.clip.z), 1.0);
    }
    return for_target(color, select(1.0, base.a, BLENDED));
}

@fragment
fn mesh_fragment(in: Fragment) -> @location(0) vec4f {
    return shade(in, base_color(in));
}

// An entry point of its own, so that no other holds a `discard`, which costs the early depth test.
@fragment
fn discarding_fragment(in: Fragment) -> @location(0) vec4f {
    var is_unclipped = true;
    if CLIP_PLANE {
        is_unclipped = !is_clipped(in.offset, clip_height(in.offset));
    }
    return shade_or_discard(in, is_unclipped);
}

struct Samples {
    @location(0) color: vec4f,
    @builtin(sample_mask) mask: u32,
}

// For a multisampled frame that has a clip plane.
@fragment
fn sample_clipping_fragment(in: Fragment) -> Samples {
    let mask = unclipped_samples(in.offset, in.clip.w);
    return Samples(shade_or_discard(in, true), mask);
}

fn shade_or_discard(in: Fragment, is_unclipped: bool) -> vec4f {
    let base = base_color(in);
    let color = shade(in, base);
    var is_kept = is_unclipped;
    if ZONED {
        is_kept &= is_in_zones(footprint(in.offset), in.cut);
    }
    if MASKED {
        is_kept &= round(base.a * 255.0) >= f32(in.layer0.y & 255u);
    }
    if !is_kept {
        discard;
    }
    return color;
}

@fragment
fn occluder_fragment() -> @location(0) vec4f {
    return vec4(0.0);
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
        return for_target(depth_shade(in.clip.z), 1.0);
    }
    return for_target(in.tint.rgb, in.tint.a);
}
