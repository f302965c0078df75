//! Drawing a cell list: seals, then shells, then objects, each from the list's end.

use glam::Vec2;

use super::parts::{Setting, Sorter};
use super::{Culler, PartPick, Pick, Picks, Scene};
use crate::block::{Stab, Target};
use crate::flood::{Flood, PlacedBlock};
use crate::tables::Block;
use crate::view::Cones;
use crate::{BlockSlot, CellIndex, TraceEvent};

/// An entry of the frame's own cell list.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    pub block: BlockSlot,
    pub cell: CellIndex,
}

impl Picks {
    /// Notes the flood that has just ended.
    pub fn note_flood(&mut self, scene: &Scene<'_>, block: &Block, flood: &Flood, door: Option<&Stab>) {
        self.counts.views += 1 + flood.appended;
        self.counts.limit_reached |= flood.limit_reached;
        if scene.tracing {
            let outside_views = if door.is_none() { flood.outside_views().len() } else { 0 };
            self.trace.push(TraceEvent::Flood {
                outside_views,
                cells: flood.list.iter().map(|&cell| block.cell_id(cell)).collect(),
            });
            flood
                .list
                .iter()
                .for_each(|&cell| self.outline(Some(block.cell_id(cell)), flood.views(door, cell)));
        }
    }

    /// A listed cell's shell is drawn whole, with no cone test.
    // RenderDeviceD3D::DrawEnvCell
    #[inline]
    pub fn shell(&mut self, scene: &Scene<'_>, block: &Block, cell: CellIndex) {
        self.cells.push(block.first_cell + cell.0);
        let part = block.shell_part(cell);
        let lod = &scene.tables.parts.lod[part.index()];
        if let Some(mesh_ref) = lod.mesh_ref {
            self.steps.push(Pick::Part(PartPick {
                part,
                mesh: mesh_ref.mesh,
                object: None,
                pose: None,
                flags: lod.flags,
                fading: false,
            }));
        }
    }
}

impl Culler {
    /// Draws the cell list of the look-in that has just been flooded through the portal with `stab`.
    // PView::DrawCells
    pub(super) fn looked_in(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, stab: &Stab) {
        self.picks.counts.look_ins += 1;
        self.picks.note_flood(scene, placed.block, &self.flood, Some(stab));
        for &cell in self.flood.list.iter().rev() {
            self.picks.shell(scene, placed.block, cell);
        }
        for &cell in self.flood.list.iter().rev() {
            let views = self.flood.views(Some(stab), cell);
            objects(scene, placed, cell, views, &mut self.room_cones, &mut self.sorter, &mut self.picks);
        }
    }

    /// The objects of a run of the frame's own cell list, in the order given. Without a root flood every
    /// cell has the full view.
    pub fn room_turns(&mut self, scene: &Scene<'_>, root: Option<&Flood>, rooms: &[Room]) {
        let full = scene.screen.full_view();
        for &Room { block, cell } in rooms {
            let block = &scene.tables.blocks[block];
            if block.interior_list(cell).is_empty() {
                continue;
            }
            let placed = PlacedBlock::new(scene.screen, block);
            let (cones, sorter, picks) = (&mut self.room_cones, &mut self.sorter, &mut self.picks);
            match root {
                Some(flood) => objects(scene, &placed, cell, flood.views(None, cell), cones, sorter, picks),
                None => objects(scene, &placed, cell, [&full[..]].into_iter(), cones, sorter, picks),
            }
        }
    }

    /// The depth clear, if any exit counts, and each exit of `rooms` sealed within each of its cell's views.
    // PView::DrawCells
    pub fn seals(&mut self, placed: &PlacedBlock<'_>, root: &Flood, rooms: &[Room]) {
        let mut cleared = false;
        for cell in
            rooms.iter().map(|room| room.cell).filter(|cell| placed.cells.shell[cell.index()].is_some())
        {
            for view in root.views(None, cell) {
                for portal in placed.cells.portals_of(cell) {
                    let link = placed.portals.link[portal.index()];
                    if link.to != Target::Outside || link.boundary || link.closed {
                        continue;
                    }
                    self.picks
                        .steps
                        .extend((!std::mem::replace(&mut cleared, true)).then_some(Pick::ClearDepth));
                    self.projected.clear();
                    let opening =
                        placed.opening(portal, &placed.cells.transform[cell.index()], &mut self.projected);
                    let corners = self.clipper.panel(
                        placed.screen,
                        opening,
                        &self.projected,
                        link.side,
                        view,
                        &mut self.picks.panel_vertices,
                    );
                    self.picks.steps.extend((!corners.is_empty()).then_some(Pick::Seal(corners)));
                }
            }
        }
    }
}

// RenderDeviceD3D::DrawObjCellForDummies
#[inline]
fn objects<'a>(
    scene: &Scene<'_>,
    placed: &PlacedBlock<'_>,
    cell: CellIndex,
    views: impl Iterator<Item = &'a [Vec2]>,
    cones: &mut Cones,
    sorter: &mut Sorter,
    picks: &mut Picks,
) {
    let list = placed.block.interior_list(cell);
    if list.is_empty() {
        return;
    }
    cones.set(scene.screen, views);
    if sorter.test_bounds(scene, placed.offset, list, cones) {
        sorter.pick(scene, placed, list, cones, Setting::Interior, picks);
    }
}
