//! What a flood knows of each cell that it has reached.
//!
//! Retail pushes a blank slot on every cell of a stab list. Here a slot is made when a portal first asks
//! for it, so a flood costs what it sees and not what it might. Look-ins do not nest, so a cell's stack is
//! at most two deep: the root's slot, and a look-in's over it.

use fixedbitset::FixedBitSet;

use super::Views;
use crate::block::Stab;
use crate::visibility::PlacedBlock;
use crate::{CellIndex, Span};

/// A row of [`Slots`].
pub(super) type SlotId = usize;

const NONE: u32 = u32::MAX;

// portal_view_type
#[derive(Default)]
pub(super) struct Slot {
    pub cell: CellIndex,
    pub views: Views,
    /// How many views it had when it was last visited (`update_count`).
    pub watermark: usize,
    /// Whether it has been taken off the todo list (`cell_view_done`).
    pub done: bool,
    /// Whether it is being expanded again, further up the flood's stack.
    pub expanding_again: bool,
    /// Its rows of the flood's portal states. Empty until it is initialised.
    pub states: Span,
}

#[derive(Clone, Copy)]
struct Stack {
    root: u32,
    look_in: u32,
}

const EMPTY_STACK: Stack = Stack { root: NONE, look_in: NONE };

#[derive(Default)]
pub(super) struct Slots {
    /// Those past `live` are kept for their memory.
    rows: Vec<Slot>,
    live: usize,
    /// By cell.
    stacks: Vec<Stack>,
    /// The cell that the frame roots in, if it is in this block.
    root: Option<CellIndex>,
    /// The first row that the running look-in can have made.
    look_in_start: usize,
    /// The root's default stab list, once a look-in has needed it spelled out.
    chained_to_root: FixedBitSet,
    knows_chained: bool,
    pending: Vec<CellIndex>,
}

impl Slots {
    /// Pops every slot, for floods in a block of `cells` cells.
    pub fn reset(&mut self, cells: usize, root: Option<CellIndex>) {
        for slot in &self.rows[..self.live] {
            self.stacks[slot.cell.index()] = EMPTY_STACK;
        }
        if self.stacks.len() < cells {
            self.stacks.resize(cells, EMPTY_STACK);
        }
        (self.live, self.look_in_start, self.root, self.knows_chained) = (0, 0, root, false);
    }

    pub fn has_root(&self) -> bool {
        self.root.is_some()
    }

    /// Pops the slots of the last look-in. The root's stay, with whatever it did to them.
    pub fn pop_look_in(&mut self) {
        for slot in &self.rows[self.look_in_start..self.live] {
            self.stacks[slot.cell.index()].look_in = NONE;
        }
        self.look_in_start = self.live;
    }

    /// The top slot of a cell that a chain of portals leads to from the flood's seed, or `None` if the cell
    /// is not reachable. `door` is the stab list of the running look-in.
    // PView::add_views
    #[inline]
    pub fn top(&mut self, placed: &PlacedBlock<'_>, door: Option<&Stab>, cell: CellIndex) -> Option<SlotId> {
        let stack = self.stacks[cell.index()];
        if stack.look_in != NONE {
            return Some(stack.look_in as usize);
        }
        if door.is_some_and(|stab| stab.admits(cell)) {
            self.stacks[cell.index()].look_in = self.live as u32;
            return Some(self.push(cell));
        }
        if stack.root != NONE {
            return Some(stack.root as usize);
        }
        self.root_admits(placed, door.is_some(), cell).then(|| {
            self.stacks[cell.index()].root = self.live as u32;
            self.push(cell)
        })
    }

    /// The top slot of any cell, unless it is blank for want of being asked for.
    #[inline]
    pub fn existing(&self, door: Option<&Stab>, cell: CellIndex) -> Option<SlotId> {
        let stack = self.stacks[cell.index()];
        let row = if stack.look_in != NONE || door.is_some_and(|stab| stab.admits(cell)) {
            stack.look_in
        } else {
            stack.root
        };
        (row != NONE).then_some(row as usize)
    }

    fn root_admits(&mut self, placed: &PlacedBlock<'_>, from_look_in: bool, cell: CellIndex) -> bool {
        let Some(root) = self.root else { return false };
        match &placed.cells.stab[root.index()] {
            Stab::Chained if from_look_in => {
                if !std::mem::replace(&mut self.knows_chained, true) {
                    placed.cells.mark_chained(
                        placed.portals,
                        root,
                        &mut self.chained_to_root,
                        &mut self.pending,
                    );
                }
                self.chained_to_root.contains(cell.index())
            }
            stab => cell == root || stab.admits(cell),
        }
    }

    #[inline]
    fn push(&mut self, cell: CellIndex) -> SlotId {
        if self.live == self.rows.len() {
            self.rows.push(Slot::default());
        }
        let slot = &mut self.rows[self.live];
        slot.views.clear();
        (slot.cell, slot.watermark, slot.done, slot.expanding_again, slot.states) =
            (cell, 0, false, false, Span::default());
        self.live += 1;
        self.live - 1
    }
}

impl std::ops::Index<SlotId> for Slots {
    type Output = Slot;

    #[inline]
    fn index(&self, slot: SlotId) -> &Slot {
        &self.rows[slot]
    }
}

impl std::ops::IndexMut<SlotId> for Slots {
    #[inline]
    fn index_mut(&mut self, slot: SlotId) -> &mut Slot {
        &mut self.rows[slot]
    }
}
