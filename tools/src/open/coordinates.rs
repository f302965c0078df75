//! Points as a level's author sees them.

use framewalk::glam::Vec3;
use framewalk::{BlockId, Location};

/// The space that an author works in.
#[derive(Clone, Copy, Default)]
pub enum Coordinates {
    /// Each block's own, as in a world file.
    #[default]
    OfBlock,
    /// Blender's, for a glTF file.
    Blender,
}

impl Coordinates {
    /// A point of `block`'s space, in this one.
    pub fn of(self, block: BlockId, point: Vec3) -> Vec3 {
        match self {
            Self::OfBlock => point,
            Self::Blender => point - framewalk::gltf::ORIGIN.point_in(block),
        }
    }

    /// Such as `(3.0, -4.5, 1.2)`.
    pub fn spell(self, location: Location) -> String {
        // Adding zero turns -0 into 0.
        let Vec3 { x, y, z } = (self.of(location.block(), location.point()) * 10.0).round() / 10.0 + 0.0;
        format!("({x:.1}, {y:.1}, {z:.1})")
    }
}
