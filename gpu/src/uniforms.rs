//! What all the draws of a frame share: its camera, light and fog.

use bytemuck::{Pod, Zeroable};
use framewalk_walk::{Lighting, Viewpoint};
use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::light::Layout;
use crate::shadows::ShadowUniforms;

// GameSky::Draw
const SKY_FAR_FACTOR: f32 = 4.0;

/// `Frame` in the shader, padded to where a storage binding may start on any device.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Uniforms {
    pub clip_from_offset: Mat4,
    pub sky_clip_from_offset: Mat4,
    eye: Vec4,
    forward: Vec3,
    orthographic: u32,
    /// Measured from the eye.
    clip_plane: Vec4,
    /// 1 if a surface that lies in the clip plane is cut away, and -1 if it is kept.
    clip_side: f32,
    /// The row of the slot's storage where the zone table starts.
    pub zone_table: u32,
    /// The root's row in that table.
    pub root_zone: u32,
    unused: u32,
    /// The camera's block on the map, then its two depth terms.
    block_and_depth_terms: Vec4,
    sun: Vec4,
    sun_color: Vec4,
    ambient: Vec4,
    terrain_ambient: Vec4,
    fog_color: Vec4,
    /// Where it starts, one over its length, and the same again for the sky.
    fog: Vec4,
    /// The sun's linear light, and the distance to the near plane.
    sunlight_and_near: Vec4,
    ray_from_clip: [Vec4; 3],
    pub light_table: Layout,
    pub shadows: ShadowUniforms,
    /// The host's, for its shaders.
    pub parameters: [Vec4; 4],
    padding: [Vec4; 2],
}

const _: () = assert!(size_of::<Uniforms>().is_multiple_of(256));

impl Uniforms {
    pub fn new(viewpoint: &Viewpoint, reversed_depth: bool, lighting: &Lighting) -> Self {
        let air = &lighting.atmosphere;
        let fog = air.fog.map_or(Vec4::ZERO, |fog| {
            let density = (fog.end - fog.start).max(f32::EPSILON).recip();
            Vec4::new(fog.start, density, fog.start, if fog.overrides_sky { density } else { 0.0 })
        });
        // An orthographic camera sees one point of the sky.
        let spread = if viewpoint.orthographic { 0.0 } else { 1.0 };
        let ray_from_clip = [
            viewpoint.right * (spread / viewpoint.sx),
            viewpoint.up * (spread / viewpoint.sy),
            viewpoint.ray(Vec2::ZERO).1,
        ];
        let clip_plane =
            viewpoint.clip_plane.map_or(Vec4::W, |plane| plane.normal.extend(plane.distance(viewpoint.eye)));
        // Seen from behind, as by a mirror's camera, a surface in the plane would hide all that the plane keeps.
        let is_seen_from_behind = match viewpoint.orthographic {
            true => clip_plane.truncate().dot(viewpoint.forward) > 0.0,
            false => clip_plane.w < 0.0,
        };
        let [a, b] = viewpoint.depth_terms(reversed_depth);
        Self {
            clip_from_offset: viewpoint.clip_from_offset(reversed_depth),
            sky_clip_from_offset: sky_viewpoint(viewpoint).clip_from_offset(reversed_depth),
            eye: viewpoint.eye.extend(0.0),
            forward: viewpoint.forward,
            orthographic: viewpoint.orthographic.into(),
            clip_plane,
            clip_side: if is_seen_from_behind { 1.0 } else { -1.0 },
            zone_table: 0,
            root_zone: 0,
            unused: 0,
            block_and_depth_terms: viewpoint.block.xy().as_vec2().extend(a).extend(b),
            sun: air.sun.extend(0.0),
            sun_color: air.sun_color.extend(0.0),
            ambient: lighting.ambient.extend(0.0),
            terrain_ambient: lighting.terrain_ambient.extend(0.0),
            fog_color: air.fog.map_or(Vec3::ZERO, |fog| fog.color).extend(0.0),
            fog,
            sunlight_and_near: air.sunlight().extend(viewpoint.near),
            ray_from_clip: ray_from_clip.map(|column| column.extend(0.0)),
            light_table: Layout::default(),
            shadows: ShadowUniforms::default(),
            parameters: [Vec4::ZERO; 4],
            padding: [Vec4::ZERO; 2],
        }
    }
}

/// The sky is drawn four times as far as the rest, and never from behind the eye.
fn sky_viewpoint(viewpoint: &Viewpoint) -> Viewpoint {
    let Viewpoint { near, far, .. } = *viewpoint;
    if !viewpoint.orthographic {
        return Viewpoint { far: far * SKY_FAR_FACTOR, ..*viewpoint };
    }
    // An orthographic camera may have both of its planes behind the eye.
    let start = near.max(0.0);
    Viewpoint { near: start, far: (start + (far - near) * SKY_FAR_FACTOR).min(f32::MAX), ..*viewpoint }
}
