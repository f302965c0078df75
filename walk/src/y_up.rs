//! Conversions for hosts whose +Y is up, such as Bevy, Godot and glTF.
//!
//! Both sets of axes are right-handed, so triangles keep their winding.
//!
//! | | Right, east | Forward, north | Up |
//! |---|---|---|---|
//! | Y-up | +X | -Z | +Y |
//! | the engine | +X | +Y | +Z |

use glam::{Quat, Vec3};

use crate::{BlockId, Camera, Location};

/// A Y-up point or direction along the engine's axes. No rounding takes place.
pub fn to_engine(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, -vector.z, vector.y)
}

/// One of the engine's points or directions along Y-up axes. No rounding takes place.
pub fn from_engine(vector: Vec3) -> Vec3 {
    Vec3::new(vector.x, vector.z, -vector.y)
}

/// A Y-up rotation as the same turn about the engine's axes.
pub fn rotation_to_engine(rotation: Quat) -> Quat {
    Quat::from_vec4(to_engine(rotation.xyz()).extend(rotation.w))
}

/// One of the engine's rotations as the same turn about Y-up axes.
pub fn rotation_from_engine(rotation: Quat) -> Quat {
    Quat::from_vec4(from_engine(rotation.xyz()).extend(rotation.w))
}

/// The camera at a Y-up `eye`, in metres from the south-west corner of `block`, that looks along the -Z of
/// the unit `rotation` with its +Y at the top. Its cell is looked up by each walk.
pub fn camera(block: BlockId, eye: Vec3, rotation: Quat, viewport: [u32; 2]) -> Camera {
    let mut camera =
        Camera::new(Location::in_block(block, to_engine(eye)), to_engine(rotation * Vec3::NEG_Z), viewport);
    camera.up = to_engine(rotation * Vec3::Y);
    camera
}
