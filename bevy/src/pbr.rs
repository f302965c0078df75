//! The surface of Bevy's standard material.

use bevy_pbr::{Material, StandardMaterial};
use wgpu_types::Face;

use crate::Surface;

impl From<&StandardMaterial> for Surface {
    fn from(material: &StandardMaterial) -> Self {
        // The default alpha mode is opaque.
        let is_opaque =
            material.alpha_mode == Default::default() && !material.reads_view_transmission_texture();
        match material.cull_mode {
            _ if material.depth_bias > 0.0 => Self::Overlay,
            _ if material.depth_bias < 0.0 || !is_opaque => Self::SeeThrough,
            Some(Face::Back) => Self::Front,
            Some(Face::Front) => Self::Back,
            None => Self::TwoSided,
        }
    }
}
