//! The order of the cell list: nearest first, and each cell after those that it is seen through.

use super::slots::SlotId;
use super::{Run, State};
use crate::CellIndex;
use crate::block::Target;
use crate::geometry::EPSILON;

/// A cell that has been hoisted, and whose entered portals are being followed.
#[derive(Clone, Copy)]
pub(super) struct Hoist {
    cell: CellIndex,
    /// The next of its portals, counted from its first.
    next: usize,
}

impl Run<'_> {
    /// Takes the cell with the smallest key off the todo list; of those that tie, the first inserted.
    // PView::InsCellTodoList
    #[inline]
    pub(super) fn take_nearest(&mut self) -> Option<SlotId> {
        let todo = &mut self.flood.todo;
        let least = todo.iter().map(|&(key, _)| key).reduce(f32::min)?;
        let first = todo.iter().position(|&(key, _)| key <= least + EPSILON)?;
        Some(todo.remove(first).1)
    }

    /// Moves `cell` before `seen`, and then each cell that it was entered from before it.
    // PView::AdjustCellPlace
    pub(super) fn hoist(&mut self, cell: CellIndex, seen: CellIndex) {
        self.move_before(cell, seen);
        while let Some(Hoist { cell, next }) = self.flood.hoists.pop() {
            let Some(slot) = self.flood.slots.existing(self.door, cell) else { continue };
            let states = &self.flood.states[self.flood.slots[slot].states.range()];
            let Some(entered) = (next..states.len()).find(|&portal| matches!(states[portal], State::Entered))
            else {
                continue;
            };
            self.flood.hoists.push(Hoist { cell, next: entered + 1 });
            if let Target::Cell(from) =
                self.placed.portals.link[self.placed.cells.portals[cell.index()].start as usize + entered].to
            {
                self.move_before(from, cell);
            }
        }
    }

    // PView::AdjustDrawList
    fn move_before(&mut self, cell: CellIndex, seen: CellIndex) {
        let list = &mut self.flood.list;
        let Some(place) = list.iter().position(|&listed| listed == seen || listed == cell) else { return };
        if list[place] == cell || self.flood.hoists.iter().any(|enclosing| enclosing.cell == cell) {
            return;
        }
        match list[place..].iter().position(|&listed| listed == cell) {
            Some(later) => list[place..=place + later].rotate_right(1),
            None => list.insert(place, cell),
        }
        self.flood.hoists.push(Hoist { cell, next: 0 });
    }
}
