//! The parts of the interior cells that a flood has listed.

use glam::Vec2;

use super::parts::{CellKind, PartCuller};
use super::{Culler, Flood};
use crate::block::Stab;
use crate::visibility::{Cones, PlacedBlock, Rect, Room, Scene, Seen, SeenCell};
use crate::{CellIndex, Span};

impl Culler {
    /// Culls the cells of the look-in that has just been flooded through the portal with `stab`, far to near.
    /// Gives their rows of the look-in cells.
    pub(super) fn cull_look_in(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        stab: &Stab,
        seen: &mut Seen,
    ) -> Span {
        let first = seen.cells.len();
        for &cell in self.flood.list.iter().rev() {
            let views = self.flood.views(Some(stab), cell);
            let (view, first_part) =
                (views.clone().map(Rect::around).fold(Rect::EMPTY, Rect::union), seen.parts.len());
            cull_cell(scene, placed, cell, views, &mut self.room_cones, &mut self.parts, seen);
            seen.cells.push(SeenCell::new(placed.block, cell, view, seen.parts_since(first_part)));
        }
        Span::new(first, seen.cells.len())
    }
}

/// Culls a run of the root's cell list, in the order given. Without a root flood every cell has the full view.
pub(super) fn cull_rooms(
    scene: &Scene<'_>,
    flood: Option<&Flood>,
    rooms: &[Room],
    cones: &mut Cones,
    parts: &mut PartCuller,
    seen: &mut Seen,
) {
    let (full, first_part) = (scene.screen.full_view(), seen.parts.len());
    for &Room { block, cell } in rooms {
        let block = &scene.tables.blocks[block];
        if block.interior_list(cell).is_empty() {
            continue;
        }
        let placed = PlacedBlock::new(scene.screen, block);
        match flood {
            Some(flood) => cull_cell(scene, &placed, cell, flood.views(None, cell), cones, parts, seen),
            None => cull_cell(scene, &placed, cell, [&full[..]].into_iter(), cones, parts, seen),
        }
    }
    seen.room_parts = seen.parts_since(first_part);
}

// RenderDeviceD3D::DrawObjCellForDummies
#[inline]
fn cull_cell<'a>(
    scene: &Scene<'_>,
    placed: &PlacedBlock<'_>,
    cell: CellIndex,
    views: impl Iterator<Item = &'a [Vec2]>,
    cones: &mut Cones,
    parts: &mut PartCuller,
    seen: &mut Seen,
) {
    let list = placed.block.interior_list(cell);
    if !list.is_empty() {
        cones.set(scene.screen, views);
        if parts.test_bounds(scene, placed.offset, list, cones) {
            parts.cull(scene, placed, list, cones, CellKind::Interior(placed.block.cell_id(cell)), seen);
        }
    }
}
