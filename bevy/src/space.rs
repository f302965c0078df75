//! From Bevy's Y-up world and its glam to the engine's Z-up block and its glam. Nothing here rounds but `world_box`.

use bevy_camera::primitives::Aabb as LocalBox;
use bevy_transform::components::GlobalTransform;
use framewalk::glam::{Affine3A, Vec3};
use framewalk::{Aabb, BlockId, y_up};

/// The block whose corner is Bevy's origin. It is in the middle of the engine's map.
pub(crate) const ORIGIN: BlockId = BlockId::new(0x7F, 0x7F);

/// A point or a direction of Bevy's world, in the engine's.
pub(crate) fn to_engine(vector: impl Into<[f32; 3]>) -> Vec3 {
    y_up::to_engine(Vec3::from_array(vector.into()))
}

/// From an entity's own space, which keeps its axes, to the engine's.
pub(crate) fn placement(transform: &GlobalTransform) -> Affine3A {
    let [x, y, z, origin] = transform.affine().to_cols_array_2d().map(|column| to_engine(column).into());
    Affine3A::from_cols(x, y, z, origin)
}

/// The box along the engine's axes that holds an entity's.
pub(crate) fn world_box(bounds: &LocalBox, transform: &GlobalTransform) -> Aabb {
    let affine = transform.affine();
    let center = to_engine(affine.transform_point3a(bounds.center));
    let half = to_engine(affine.matrix3.abs() * bounds.half_extents).abs();
    Aabb { min: center - half, max: center + half }
}
