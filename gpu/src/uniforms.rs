//! What all the draws of a frame share: its camera, light and fog.

use bytemuck::{Pod, Zeroable};
use framewalk_walk::light::{MAX_DYNAMIC_LIGHTS, MAX_LIGHTS_A_PART, MAX_STATIC_LIGHTS};
use framewalk_walk::tables::PartFlags;
use framewalk_walk::{Draw, Lighting, PointLight, Recording, Tables, Viewpoint};
use glam::{Mat4, Vec3, Vec4};

const MAX_LIGHTS: usize = MAX_DYNAMIC_LIGHTS + MAX_STATIC_LIGHTS;
// GameSky::Draw
const SKY_FAR_FACTOR: f32 = 4.0;

/// `Frame` in the shader, padded to where a storage binding may start on any device.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniforms {
    pub clip_from_offset: Mat4,
    pub sky_clip_from_offset: Mat4,
    eye: Vec4,
    /// The camera's block on the map, then its two depth terms.
    block_and_depth_terms: Vec4,
    sun: Vec4,
    sun_color: Vec4,
    ambient: Vec4,
    terrain_ambient: Vec4,
    fog_color: Vec4,
    /// Where it starts, one over its length, and the same again for the sky.
    fog: Vec4,
    /// The offset from the eye with one over the range, then the colour times the intensity.
    lights: [[Vec4; 2]; 48],
}

const _: () = assert!(size_of::<Uniforms>().is_multiple_of(256) && MAX_LIGHTS <= 48);

impl Uniforms {
    pub fn new(viewpoint: &Viewpoint, reversed_depth: bool, lighting: &Lighting) -> Self {
        let air = &lighting.atmosphere;
        let fog = air.fog.map_or(Vec4::ZERO, |fog| {
            let density = (fog.end - fog.start).max(f32::EPSILON).recip();
            Vec4::new(fog.start, density, fog.start, if fog.overrides_sky { density } else { 0.0 })
        });
        let mut lights = [[Vec4::ZERO; 2]; 48];
        for (row, light) in lights.iter_mut().zip(&lighting.lights) {
            let offset = light.position - viewpoint.eye;
            *row = [offset.extend(light.range.recip()), (light.color * light.intensity).extend(0.0)];
        }
        let sky = Viewpoint { far: viewpoint.far * SKY_FAR_FACTOR, ..*viewpoint };
        let [a, b] = viewpoint.depth_terms(reversed_depth);
        Self {
            clip_from_offset: viewpoint.clip_from_offset(reversed_depth),
            sky_clip_from_offset: sky.clip_from_offset(reversed_depth),
            eye: viewpoint.eye.extend(0.0),
            block_and_depth_terms: viewpoint.block.xy().as_vec2().extend(a).extend(b),
            sun: air.sun.extend(0.0),
            sun_color: air.sun_color.extend(0.0),
            ambient: lighting.ambient.extend(0.0),
            terrain_ambient: lighting.terrain_ambient.extend(0.0),
            fog_color: air.fog.map_or(Vec3::ZERO, |fog| fog.color).extend(0.0),
            fog,
            lights,
        }
    }
}

/// A bit for each of `lights` that a draw takes. A shell takes all, so it gets all that reach it.
// minimize_object_lighting
pub(crate) fn lights_of(tables: &Tables, frame: &Recording, draw: Draw, lights: &[PointLight]) -> [u32; 2] {
    let part = draw.part.index();
    let sphere = tables.assets.spheres[draw.mesh.index()];
    let center = tables.pose_of(frame, draw).affine().transform_point3(sphere.center);
    let radius = sphere.radius * tables.parts.placement[part].scale.max_element();
    let limit =
        if tables.parts.ranging[part].flags.has(PartFlags::SHELL) { MAX_LIGHTS } else { MAX_LIGHTS_A_PART };
    let reaches =
        |light: &PointLight| light.position.distance_squared(center) < (light.range + radius).powi(2);
    let taken = lights.iter().enumerate().filter(|(_, light)| reaches(light)).take(limit);
    let bits = taken.fold(0_u64, |bits, (index, _)| bits | 1 << index);
    [bits as u32, (bits >> 32) as u32]
}
