//! The parts of a room or of a block's outdoors. [`test_part`] is the ladder of reasons for leaving one out.

use fixedbitset::FixedBitSet;
use glam::Vec3;

use super::particles::may_show_in;
use crate::frame::reset;
use crate::tables::{LANES, PartFlags, PartList};
use crate::visibility::lod::{SelectedLod, ViewVector};
use crate::visibility::{
    Cones, Frustum, PartOutcome, PlacedBlock, Rect, Scene, Seen, SeenCell, SeenPart, SphereMasks,
};
use crate::{CellId, CellIndex, LANDCELL_SIZE, PartId, Sphere, Transform};

/// The scratch for culling one list after another.
#[derive(Default)]
pub(super) struct PartCuller {
    masks: Vec<SphereMasks>,
    /// Which of the block's own parts have been tested outdoors, where several landcells may list one.
    tested: FixedBitSet,
}

/// A part whose bounding sphere touches a view of the cell that lists it.
#[derive(Clone, Copy)]
struct Candidate {
    part: PartId,
    /// In the frame's space.
    bound: Sphere,
    /// Whether the sphere is wholly inside a view.
    is_inside: bool,
    /// The interior cell that lists it, or `None` outdoors.
    cell: Option<CellId>,
}

impl PartCuller {
    /// Adds the shell and the parts of a room that has a view. `cones` is scratch.
    pub fn cull_room(
        &mut self,
        scene: &Scene<'_>,
        frustum: &Frustum,
        placed: &PlacedBlock<'_>,
        (cell, view): (CellIndex, Rect),
        cones: &mut Cones,
        seen: &mut Seen,
    ) -> SeenCell {
        let (block, first) = (placed.block, seen.parts.len());
        let (id, list) = (Some(block.cell_id(cell)), block.interior_list(cell));
        let distance = distance_to(scene, placed.cells.sphere[cell.index()].center + placed.offset);
        seen.parts.extend(SeenPart::fixed(scene.tables, block.shell_part(cell), distance));
        if !list.is_empty() {
            cones.clear();
            cones.push(frustum.planes(view));
            for_each_candidate(scene, placed, list, id, cones, &mut self.masks, |candidate| {
                add_part(scene, frustum, cones, candidate, seen);
            });
        }
        if scene.tracing {
            seen.note_view(id, &view.corners());
        }
        SeenCell::new(block, cell, view, seen.parts_since(first))
    }

    /// Adds the parts that a block's landcells list.
    pub fn cull_outdoors(
        &mut self,
        scene: &Scene<'_>,
        frustum: &Frustum,
        placed: &PlacedBlock<'_>,
        cones: &Cones,
        seen: &mut Seen,
    ) {
        let own = placed.block.parts;
        reset(&mut self.tested, own.len());
        let mut landcells = placed.block.busy_landcells;
        while landcells != 0 {
            let list = &placed.block.lists[landcells.trailing_zeros() as usize];
            landcells &= landcells - 1;
            for_each_candidate(scene, placed, list, None, cones, &mut self.masks, |candidate| {
                let PartId(row) = candidate.part;
                if !(own.rows().contains(&row) && self.tested.put((row - own.start) as usize)) {
                    add_part(scene, frustum, cones, candidate, seen);
                }
            });
        }
    }
}

#[inline(always)]
fn for_each_candidate(
    scene: &Scene<'_>,
    placed: &PlacedBlock<'_>,
    list: &PartList,
    cell: Option<CellId>,
    cones: &Cones,
    masks: &mut Vec<SphereMasks>,
    mut visit: impl FnMut(Candidate),
) {
    for (chunk, mask) in cones.test_list(scene, placed.offset, list, masks).iter().enumerate() {
        let SphereMasks { mut touching, inside } = *mask;
        while touching != 0 {
            let lane = touching.trailing_zeros() as usize;
            touching &= touching - 1;
            let Sphere { center, radius } = list.bounds()[chunk].get(lane);
            let bound = Sphere { center: center + placed.offset, radius };
            visit(Candidate {
                part: list.parts()[chunk * LANES + lane],
                bound,
                is_inside: inside >> lane & 1 != 0,
                cell,
            });
        }
    }
}

#[inline(always)]
fn add_part(scene: &Scene<'_>, frustum: &Frustum, cones: &Cones, candidate: Candidate, seen: &mut Seen) {
    let outcome = test_part(scene, frustum, cones, candidate).map(|selected| {
        let entry = selected.to_seen(scene, seen);
        seen.parts.push(entry);
    });
    seen.note_part(scene, candidate.part, candidate.cell, outcome.err().unwrap_or(PartOutcome::Seen));
}

/// The part at its level of detail, or the first reason why it is not seen.
#[inline(always)]
fn test_part(
    scene: &Scene<'_>,
    frustum: &Frustum,
    cones: &Cones,
    candidate: Candidate,
) -> Result<SelectedLod, PartOutcome> {
    let (tables, Candidate { part, bound, is_inside, cell }) = (scene.tables, candidate);
    if is_too_small(scene, frustum, bound) {
        return Err(PartOutcome::TooSmall);
    }
    let selected = select_level(scene, part).ok_or(PartOutcome::Degraded)?;
    // A sphere is a loose fit for what is long or flat, so at the edge of a view the part's box decides.
    if !is_inside && let Some(mesh) = tables.assets.mesh(selected.mesh) {
        let Transform { position, rotation } = selected.transform(scene);
        let to_frame = Transform { position: position + selected.offset, rotation };
        if !cones
            .admit_oriented_box(mesh.bounds(), to_frame.to_affine(tables.parts.placement[part.index()].scale))
        {
            return Err(PartOutcome::OutOfView);
        }
    }
    let (flags, home) = (tables.parts.lod[part.index()].flags, tables.parts.home[part.index()]);
    if home != cell {
        // An emitter is listed wherever any of its particles is.
        if flags.has(PartFlags::PARTICLE) && !may_show_in(scene, cell, home, bound) {
            return Err(PartOutcome::OutOfView);
        }
        // What sticks out of a room leaves with the room's building.
        if cell.is_none()
            && !flags.has(PartFlags::MOVING)
            && home.is_some_and(|room| is_building_gone(scene, room))
        {
            return Err(PartOutcome::BuildingGone);
        }
    }
    Ok(selected)
}

#[inline]
pub(super) fn is_too_small(scene: &Scene<'_>, frustum: &Frustum, bound: Sphere) -> bool {
    frustum.is_smaller_than(scene.tables.settings.min_pixels, bound)
}

/// Whether a room is a building's, whose degrade level has no mesh.
fn is_building_gone(scene: &Scene<'_>, room: CellId) -> bool {
    scene.tables.interior(room).is_some_and(|(block, cell)| {
        let building = block.built.cells.building[cell.index()];
        building.is_some_and(|building| select_level(scene, block.building_part(building)).is_none())
    })
}

/// A part at the level for its distance from the camera's level-of-detail origin. `None` if that has no mesh.
#[inline(always)]
pub(super) fn select_level(scene: &Scene<'_>, part: PartId) -> Option<SelectedLod> {
    let (view, parts) = (scene.screen, &scene.tables.parts);
    let (lod, placement) = (&parts.lod[part.index()], &parts.placement[part.index()]);
    let offset = lod.block.offset_from(view.block);
    let sphere = scene.tables.assets.spheres[lod.mesh_ref?.mesh.index()];
    let center = placement.transform.apply(sphere.center * placement.scale) + offset;

    // A mesh with no sort centre of its own is sorted by its middle, wherever its origin is.
    let pivot = placement.transform.position + offset;
    let sort_center =
        if lod.sort_center == placement.transform.position { center } else { lod.sort_center + offset };
    let toward = if view.orthographic { view.forward } else { pivot - view.eye };
    let view_vector = ViewVector { distance: distance_to(scene, sort_center), toward };

    SelectedLod::at_distance(scene, part, lod, view_vector, offset, || {
        // The parts of an object change level together, by its origin. One that lies far from that goes by itself.
        let scale = placement.scale.max_element();
        let to_surface = view.lod_origin.distance(center) - sphere.radius * scale;
        view.lod_origin.distance(lod.origin + offset).min(to_surface + LANDCELL_SIZE) / scale
    })
}

/// The distance that blended parts are sorted by, of a point in the frame's space.
#[inline]
fn distance_to(scene: &Scene<'_>, point: Vec3) -> f32 {
    let view = scene.screen;
    if view.orthographic { view.forward.dot(point - view.eye) } else { view.eye.distance(point) }
}
