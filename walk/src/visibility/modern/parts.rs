//! The parts of a room or of a block's outdoors.
//!
//! Their bounding spheres are tested in bulk: against the views, and against the occlusion buffer. Only those
//! that are left have their rows of the tables read, by [`test_part`], which is a ladder of reasons to leave one out.

use super::Inputs;
use super::levels::{select_level, select_shell_level, sort_distance};
use super::particles::{may_show_in, pokes_through_wall};
use crate::ids::set_bits;
use crate::tables::{LANES, PartFlags, PartList, TILES};
use crate::visibility::lod::SelectedLod;
use crate::visibility::{
    Cones, PartOutcome, PlacedBlock, Rect, Scene, Seen, SeenCell, SeenPart, SphereMasks,
};
use crate::{Aabb, CellId, CellIndex, PartId, Sphere};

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

impl Candidate {
    /// Those of eight parts of a list that have their bit in `bits`.
    #[inline(always)]
    pub fn of_chunk(
        placed: &PlacedBlock<'_>,
        list: &PartList,
        chunk: usize,
        SphereMasks { inside, .. }: SphereMasks,
        bits: u8,
    ) -> impl Iterator<Item = Self> {
        set_bits(bits.into()).map(move |lane| {
            let Sphere { center, radius } = list.bounds()[chunk].get(lane);
            let bound = Sphere { center: center + placed.offset, radius };
            Self { part: list.parts()[chunk * LANES + lane], bound, is_inside: inside >> lane & 1 != 0 }
        })
    }
}

/// The scratch for culling one list after another.
#[derive(Default)]
pub(super) struct PartCuller {
    masks: Vec<SphereMasks>,
    /// For each eight parts of a list, those that are in view and not hidden.
    unhidden: Vec<u8>,
    candidates: Vec<Candidate>,
    /// The parts that wait for the test of their `boxes`.
    waiting: Vec<SelectedLod>,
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
            self.find_candidates(inputs, placed, list, cones, id, seen);
            self.add_candidates(inputs, cones, id, seen);
        }
        if scene.tracing {
            seen.note_view(id, &view.corners());
        }
        let room = SeenCell::new(block, cell, view, seen.parts_since(first));
        match is_hidden && seen.parts.len() == first {
            true => seen.hidden_cells.push(room),
            false => seen.cells.push(room),
        }
    }

    /// Adds the parts of the tiles of some of a block's landcells, which are given as a bit each.
    pub fn cull_outdoors(
        &mut self,
        inputs: &Inputs<'_>,
        placed: &PlacedBlock<'_>,
        landcells: u64,
        cones: &Cones,
        seen: &mut Seen,
    ) {
        let (tiles, mut are_seen) = (placed.block.tiles(landcells), [true; TILES]);
        // An explanation needs each part's own reason, so it takes no shortcut past a hidden tile.
        if let Some(occlusion) = inputs.occlusion.filter(|_| !inputs.scene.explaining) {
            self.boxes.clear();
            self.boxes.extend(tiles.clone().map(|tile| tile.bounds.moved(placed.offset)));
            are_seen[..self.boxes.len()].copy_from_slice(occlusion.sees_each(&self.boxes, &mut self.answers));
        }
        for (tile, _) in tiles.zip(are_seen).filter(|&(_, is_seen)| is_seen) {
            self.find_candidates(inputs, placed, &tile.list, cones, None, seen);
        }
        self.add_candidates(inputs, cones, None, seen);
    }

    /// Takes as candidates the parts of a list whose spheres are in view, large enough and not hidden. `cell` is the
    /// interior cell that has the list, or `None` outdoors.
    #[inline]
    fn find_candidates(
        &mut self,
        inputs: &Inputs<'_>,
        placed: &PlacedBlock<'_>,
        list: &PartList,
        cones: &Cones,
        cell: Option<CellId>,
        seen: &mut Seen,
    ) {
        let (scene, masks) =
            (inputs.scene, cones.test_list(inputs.scene, placed.offset, list, &mut self.masks));
        self.unhidden.clear();
        self.unhidden.extend(masks.iter().map(|mask| mask.touching));
        if let Some(occlusion) = inputs.occlusion {
            occlusion.drop_hidden_spheres(list.bounds(), placed.offset, &mut self.unhidden);
        }
        for (chunk, (&mask, &unhidden)) in masks.iter().zip(&self.unhidden).enumerate() {
            let large = inputs.root.frustum.large_spheres(
                scene.tables.settings.min_pixels,
                &list.bounds()[chunk],
                placed.offset,
            );
            let parts = |bits| Candidate::of_chunk(placed, list, chunk, mask, bits);
            parts(unhidden & large).for_each(|candidate| self.candidates.push(candidate));
            if scene.explaining {
                for (bits, outcome) in
                    [(!large, PartOutcome::TooSmall), (large & !unhidden, PartOutcome::Occluded)]
                {
                    parts(mask.touching & bits)
                        .for_each(|Candidate { part, .. }| seen.note_part(scene, part, cell, outcome));
                }
            }
        }
    }

    /// Adds those of the candidates that pass every test, and forgets them all.
    #[inline]
    fn add_candidates(&mut self, inputs: &Inputs<'_>, cones: &Cones, cell: Option<CellId>, seen: &mut Seen) {
        let scene = inputs.scene;
        let mut settle = |part: PartId, outcome: Result<SelectedLod, PartOutcome>| {
            if let Ok(selected) = outcome {
                let entry = selected.to_seen(scene, seen);
                seen.parts.push(entry);
            }
            seen.note_part(scene, part, cell, outcome.err().unwrap_or(PartOutcome::Seen));
        };
        scene.tables.parts.prefetch(self.candidates.iter().map(|candidate| candidate.part));
        self.boxes.clear();
        for candidate in self.candidates.drain(..) {
            let outcome = test_part(inputs, cones, candidate, cell);
            if let Ok(selected) = outcome
                && let Some(bounds) = box_to_test(inputs, selected, candidate.bound)
            {
                self.waiting.push(selected);
                self.boxes.push(bounds);
            } else {
                settle(candidate.part, outcome);
            }
        }
        if let Some(occlusion) = inputs.occlusion.filter(|_| !self.waiting.is_empty()) {
            for (selected, &is_seen) in
                self.waiting.drain(..).zip(occlusion.sees_each(&self.boxes, &mut self.answers))
            {
                settle(selected.part, if is_seen { Ok(selected) } else { Err(PartOutcome::Occluded) });
            }
        }
    }
}

/// A part's box in the frame's space, if that is worth a test for occlusion after its sphere's.
#[inline(always)]
fn box_to_test(inputs: &Inputs<'_>, selected: SelectedLod, bound: Sphere) -> Option<Aabb> {
    let scene = inputs.scene;
    if inputs.occlusion.is_none()
        || inputs.root.frustum.is_smaller_than(scene.screen.height * BOX_TEST_SHARE, bound)
    {
        return None;
    }
    Some(scene.tables.assets.mesh(selected.mesh)?.bounds().transformed(selected.to_frame(scene)))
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

    // A sphere is a loose fit for what is long or flat, so the part's box decides at the edge of a view.
    if !is_inside
        && let Some(mesh) = assets.mesh(selected.mesh)
        && !cones.admit_oriented_box(mesh.bounds(), selected.to_frame(scene))
    {
        return Err(PartOutcome::OutOfView);
    }
    if is_hidden_occluder(inputs, part) {
        return Err(PartOutcome::Occluded);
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
        .and_then(|occlusion| occlusion.result_of(part))
        .is_some_and(|result| result.kept.is_empty())
}

/// Whether a room is a building's, whose degrade level has no mesh.
fn is_building_gone(scene: &Scene<'_>, room: CellId) -> bool {
    scene.tables.interior(room).is_some_and(|(block, cell)| {
        let building = block.built.cells.building[cell.index()];
        building.is_some_and(|building| select_shell_level(scene, block.building_part(building)).is_none())
    })
}
