//! What all the draws of a frame share: its camera, light and fog.

use bytemuck::{Pod, Zeroable};
use framewalk_walk::{Lighting, Viewpoint};
use glam::{Mat4, Vec3, Vec4};

use crate::lamps::LAMP_SLOTS;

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
    lights: [[Vec4; 2]; LAMP_SLOTS],
}

const _: () = assert!(size_of::<Uniforms>().is_multiple_of(256));

impl Uniforms {
    pub fn new(viewpoint: &Viewpoint, reversed_depth: bool, lighting: &Lighting) -> Self {
        let air = &lighting.atmosphere;
        let fog = air.fog.map_or(Vec4::ZERO, |fog| {
            let density = (fog.end - fog.start).max(f32::EPSILON).recip();
            Vec4::new(fog.start, density, fog.start, if fog.overrides_sky { density } else { 0.0 })
        });
        let mut lights = [[Vec4::ZERO; 2]; LAMP_SLOTS];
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
