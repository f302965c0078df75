//! The distances that pick a part's level of detail and sort it.

use glam::Vec3;

use crate::visibility::Scene;
use crate::visibility::lod::{SelectedLod, ViewVector};
use crate::{LANDCELL_SIZE, PartId, Sphere};

/// A part at the level for its distance from the camera's level-of-detail origin. `None` if that has no mesh.
/// `bound` holds the part, in the frame's space.
#[inline(always)]
pub(super) fn select_level(scene: &Scene<'_>, part: PartId, bound: Sphere) -> Option<SelectedLod> {
    let (view, parts) = (scene.screen, &scene.tables.parts);
    let (lod, placement) = (&parts.lod[part.index()], &parts.placement[part.index()]);
    let offset = lod.block.offset_from(view.block);

    // A mesh with no sort centre of its own is sorted by its middle, wherever its origin is.
    let pivot = placement.transform.position;
    let sort_center = if lod.sort_center == pivot { bound.center } else { lod.sort_center + offset };
    let toward = if view.orthographic { view.forward } else { pivot + offset - view.eye };
    let view_vector = ViewVector { distance: sort_distance(scene, sort_center), toward };

    SelectedLod::at_distance(scene, part, lod, view_vector, offset, || {
        // The parts of an object change level together, by its origin. One that lies far from that goes by itself.
        let to_bound = view.lod_origin.distance(bound.center) - bound.radius;
        view.lod_origin.distance(lod.origin + offset).min(to_bound + LANDCELL_SIZE)
            / placement.scale.max_element()
    })
}

/// The same for a part that is in no list, such as a building's shell.
#[inline]
pub(crate) fn select_shell_level(scene: &Scene<'_>, part: PartId) -> Option<SelectedLod> {
    select_level(scene, part, scene.tables.parts.bound(part, scene.screen.block))
}

/// The distance that blended parts are sorted by, of a point in the frame's space.
#[inline]
pub(super) fn sort_distance(scene: &Scene<'_>, point: Vec3) -> f32 {
    let view = scene.screen;
    if view.orthographic { view.forward.dot(point - view.eye) } else { view.eye.distance(point) }
}
