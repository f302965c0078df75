//! The parts of a room or of a block's outdoors.
//!
//! Their bounding spheres are tested in bulk: against the views, for size, and against the occlusion buffer. Only those
//! that are left have their rows of the tables read, by [`test_part`], which is a ladder of reasons to leave one out.

use fixedbitset::FixedBitSet;

use super::Inputs;
use super::levels::{select_level, select_shell_level, sort_distance};
use super::particles::{may_show_in, pokes_through_wall};
use crate::frame::reset;
use crate::tables::{LANES, PartFlags, PartList};
use crate::visibility::lod::SelectedLod;
use crate::visibility::{
    Cones, PartOutcome, PlacedBlock, Rect, Scene, Seen, SeenCell, SeenPart, SphereMasks,
};
use crate::{Aabb, CellId, CellIndex, PartId, Span, Sphere};

/// A part whose sphere is at least this share of the picture high has its own box tested for occlusion too.
const BOX_TEST_SHARE: f32 = 1.0 / 24.0;

/// A part whose bounding sphere touches a view of the cell that lists it.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub part: PartId,
    /// In the frame's space.
    pub bound: Sphere,
    /// Whether the sphere is wholly inside a view.
    is_inside: bool,
}

/// The scratch for culling one list after another.
#[derive(Default)]
pub(super) struct PartCuller {
    masks: Vec<SphereMasks>,
    candidates: Vec<Candidate>,
    /// The rows of `candidates` that each landcell gave.
    landcells: Vec<Span>,
    /// Which of the block's own parts are candidates already, since several landcells may list one.
    taken: FixedBitSet,
    /// What is asked of the occlusion buffer, and its answers.
    boxes: Vec<Aabb>,
    answers: Vec<bool>,
}

impl PartCuller {
    /// Adds a room that has a view, with its shell and its parts, unless all of it is hidden. `cones` is scratch.
    pub fn cull_room(
        &mut self,
        inputs: &Inputs<'_>,
        placed: &PlacedBlock<'_>,
        (cell, view): (CellIndex, Rect),
        cones: &mut Cones,
        seen: &mut Seen,
    ) {
        let (scene, block, first) = (inputs.scene, placed.block, seen.parts.len());
        let (id, list) = (Some(block.cell_id(cell)), block.interior_list(cell));
        let distance = sort_distance(scene, placed.cells.sphere[cell.index()].center + placed.offset);
        let shell = SeenPart::fixed(scene.tables, block.shell_part(cell), distance);
        // Without a shell, nothing says how far a room reaches.
        let is_hidden = shell.is_some() && inputs.hides(placed.cells.bounds[cell.index()], placed.offset);
        seen.parts.extend(shell.filter(|shell| !is_hidden && !is_hidden_occluder(inputs, shell.part)));
        if !list.is_empty() {
            cones.clear();
            cones.push(inputs.root.frustum.planes(view));
            self.candidates.clear();
            for_each_candidate(scene, placed, list, cones, &mut self.masks, |candidate| {
                if passes_size_test(inputs, candidate, id, seen) {
                    self.candidates.push(candidate);
                }
            });
            self.add_candidates(inputs, cones, id, seen);
        }
        if scene.tracing {
            seen.note_view(id, &view.corners());
        }
        if !is_hidden || seen.parts.len() > first {
            seen.cells.push(SeenCell::new(block, cell, view, seen.parts_since(first)));
        }
    }

    /// Adds the parts that some of a block's landcells list, given as a bit each.
    pub fn cull_outdoors(
        &mut self,
        inputs: &Inputs<'_>,
        placed: &PlacedBlock<'_>,
        landcells: u64,
        cones: &Cones,
        seen: &mut Seen,
    ) {
        let own = placed.block.parts;
        reset(&mut self.taken, own.len());
        self.candidates.clear();
        self.landcells.clear();
        for list in placed.block.landcell_lists(landcells) {
            let first = self.candidates.len();
            for_each_candidate(inputs.scene, placed, list, cones, &mut self.masks, |candidate| {
                let PartId(row) = candidate.part;
                let is_taken = own.rows().contains(&row) && self.taken.put((row - own.start) as usize);
                if !is_taken && passes_size_test(inputs, candidate, None, seen) {
                    self.candidates.push(candidate);
                }
            });
            if self.candidates.len() > first {
                self.landcells.push(Span::new(first, self.candidates.len()));
            }
        }
        self.drop_hidden_landcells(inputs, seen);
        self.add_candidates(inputs, cones, None, seen);
    }

    /// Tests the box of each landcell's candidates, and drops them together if it is hidden.
    fn drop_hidden_landcells(&mut self, inputs: &Inputs<'_>, seen: &mut Seen) {
        let Some(occlusion) = inputs.occlusion else { return };
        let box_of = |rows: &Span| {
            self.candidates[rows.range()]
                .iter()
                .map(|part| part.bound.bounds())
                .fold(Aabb::NOWHERE, Aabb::union)
        };
        self.boxes.clear();
        self.boxes.extend(self.landcells.iter().map(box_of));
        let mut kept = 0;
        for (rows, &is_seen) in self.landcells.iter().zip(occlusion.sees_each(&self.boxes, &mut self.answers))
        {
            if is_seen {
                self.candidates.copy_within(rows.range(), kept);
                kept += rows.len();
            } else if inputs.scene.explaining {
                for hidden in &self.candidates[rows.range()] {
                    seen.note_part(inputs.scene, hidden.part, None, PartOutcome::Occluded);
                }
            }
        }
        self.candidates.truncate(kept);
    }

    /// `cell` is the interior cell that lists the candidates, or `None` outdoors.
    #[inline]
    fn add_candidates(&mut self, inputs: &Inputs<'_>, cones: &Cones, cell: Option<CellId>, seen: &mut Seen) {
        if let Some(occlusion) = inputs.occlusion {
            self.boxes.clear();
            self.boxes.extend(self.candidates.iter().map(|candidate| candidate.bound.bounds()));
            let mut answers = occlusion.sees_each(&self.boxes, &mut self.answers).iter();
            self.candidates.retain(|candidate| {
                let is_seen = answers.next() == Some(&true);
                if !is_seen {
                    seen.note_part(inputs.scene, candidate.part, cell, PartOutcome::Occluded);
                }
                is_seen
            });
        }
        inputs.scene.tables.parts.prefetch(self.candidates.iter().map(|candidate| candidate.part));
        for &candidate in &self.candidates {
            let outcome = test_part(inputs, cones, candidate, cell).map(|selected| {
                let entry = selected.to_seen(inputs.scene, seen);
                seen.parts.push(entry);
            });
            seen.note_part(inputs.scene, candidate.part, cell, outcome.err().unwrap_or(PartOutcome::Seen));
        }
    }
}

/// Visits each part of a list whose bounding sphere touches one of the views.
#[inline(always)]
pub(super) fn for_each_candidate(
    scene: &Scene<'_>,
    placed: &PlacedBlock<'_>,
    list: &PartList,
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
            });
        }
    }
}

#[inline(always)]
fn passes_size_test(
    inputs: &Inputs<'_>,
    candidate: Candidate,
    cell: Option<CellId>,
    seen: &mut Seen,
) -> bool {
    let is_too_small = is_too_small(inputs, candidate.bound);
    if is_too_small {
        seen.note_part(inputs.scene, candidate.part, cell, PartOutcome::TooSmall);
    }
    !is_too_small
}

/// A part of `cell`'s list at its level of detail, or the first reason why it is not seen.
#[inline(always)]
pub(super) fn test_part(
    inputs: &Inputs<'_>,
    cones: &Cones,
    candidate: Candidate,
    cell: Option<CellId>,
) -> Result<SelectedLod, PartOutcome> {
    let (scene, Candidate { part, bound, is_inside }) = (inputs.scene, candidate);
    let (parts, assets) = (&scene.tables.parts, &scene.tables.assets);
    let selected = select_level(scene, part, bound).ok_or(PartOutcome::Degraded)?;

    // A sphere is a loose fit for what is long or flat, so the part's box decides where that matters.
    let is_large = inputs.occlusion.is_some()
        && !inputs.root.frustum.is_smaller_than(scene.screen.height * BOX_TEST_SHARE, bound);
    if (!is_inside || is_large)
        && let Some(mesh) = assets.mesh(selected.mesh)
    {
        let to_frame = selected.to_frame(scene);
        if !is_inside && !cones.admit_oriented_box(mesh.bounds(), to_frame) {
            return Err(PartOutcome::OutOfView);
        }
        if is_large
            && (is_hidden_occluder(inputs, part)
                || inputs.hides(mesh.bounds().transformed(to_frame), glam::Vec3::ZERO))
        {
            return Err(PartOutcome::Occluded);
        }
    }

    let (flags, home) = (parts.lod[part.index()].flags, parts.home[part.index()]);
    if flags.has(PartFlags::PARTICLE) {
        // An emitter is listed wherever any of its particles is.
        if home != cell && !may_show_in(scene, cell, home, bound) {
            return Err(PartOutcome::OutOfView);
        }
        if pokes_through_wall(inputs, home, bound) {
            return Err(PartOutcome::BehindWall);
        }
    }
    // What sticks out of a room leaves with the room's building.
    if cell.is_none()
        && !flags.has(PartFlags::MOVING)
        && home.is_some_and(|room| is_building_gone(scene, room))
    {
        return Err(PartOutcome::BuildingGone);
    }
    Ok(selected)
}

#[inline]
pub(super) fn is_too_small(inputs: &Inputs<'_>, bound: Sphere) -> bool {
    inputs.root.frustum.is_smaller_than(inputs.scene.tables.settings.min_pixels, bound)
}

/// Whether the root has tested a part polygon by polygon, and found none that shows.
#[inline]
pub(super) fn is_hidden_occluder(inputs: &Inputs<'_>, part: PartId) -> bool {
    inputs
        .occlusion
        .and_then(|occlusion| occlusion.result_of(inputs.scene, part))
        .is_some_and(|result| result.kept.is_empty())
}

/// Whether a room is a building's, whose degrade level has no mesh.
fn is_building_gone(scene: &Scene<'_>, room: CellId) -> bool {
    scene.tables.interior(room).is_some_and(|(block, cell)| {
        let building = block.built.cells.building[cell.index()];
        building.is_some_and(|building| select_shell_level(scene, block.building_part(building)).is_none())
    })
}
