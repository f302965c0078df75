//! Keeping the seams tight between the meshes of one surface.
//!
//! Exporters cut a level into a mesh for each material, under one transform. A GPU draws their shared edges without a
//! crack only if it gets the same vertices and the same matrix, and occlusion culling counts on no other seam.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::{Aabb, BLOCK_SIZE, Transform};
use glam::{Quat, Vec3};

use super::level::Placed;

/// A mesh that extends further than this from a shared origin, in metres along an axis, keeps its own.
const MAX_OFFSET: f32 = 2.0 * BLOCK_SIZE;
/// Multiples of this many metres add up without rounding, as far as a mesh may extend.
const GRID: f32 = 1.0 / 4096.0;

/// For each object, the point of the level that its mesh shares as its origin with others, if it does. Those are the
/// meshes that are placed once, and with the same transform. The point is in whole metres.
pub fn shared_origins(objects: &[Placed]) -> Vec<Option<Vec3>> {
    let mut uses = HashMap::new();
    for object in objects {
        *uses.entry(Rc::as_ptr(&object.geometry)).or_insert(0) += 1;
    }
    let mut groups: HashMap<_, Vec<_>> = HashMap::new();
    for (number, Placed { geometry, affine, .. }) in objects.iter().enumerate() {
        if uses[&Rc::as_ptr(geometry)] == 1 {
            let key = affine.to_cols_array().map(|entry| (entry + 0.0).to_bits());
            groups.entry(key).or_default().push((number, geometry.bounds().transformed(*affine)));
        }
    }
    let mut origins = vec![None; objects.len()];
    for group in groups.values().filter(|group| group.len() > 1) {
        // The median, so that a backdrop far away does not draw the origin off the level.
        let origin = Vec3::from([0, 1, 2].map(|axis| {
            let mut middles: Vec<_> = group.iter().map(|(_, bounds)| bounds.center()[axis]).collect();
            middles.select_nth_unstable_by(group.len() / 2, f32::total_cmp).1.round()
        }));
        for &(number, Aabb { min, max }) in group {
            if (max - origin).max(origin - min).max_element() <= MAX_OFFSET {
                origins[number] = Some(origin);
            }
        }
    }
    origins
}

/// The transforms of an object at `middle` and of its part, which together put the part at exactly `origin`.
pub fn object_and_part(middle: Vec3, origin: Vec3, rotation: Quat) -> [Transform; 2] {
    let position = (middle / GRID).round() * GRID;
    [Transform::at(position), Transform { position: origin - position, rotation }]
}
