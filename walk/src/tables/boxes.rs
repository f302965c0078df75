//! The boxes that a search for an object's cells asks about.
//!
//! Under either rules, a search depends on the parts only through the landcells under them, and through questions
//! of the form "does any part pass this test?". So after one part has moved, the search can be run again over the cells
//! that it found, with that part alone. If no answer has changed, the cells have not.

use std::cell::Cell;
use std::ops::Range;

use glam::IVec4;

use crate::{Aabb, BlockId, Landcell};

pub(super) enum Boxes<'a, B> {
    /// Those of all parts.
    All(&'a [B]),
    /// One that has moved. Every answer is no, so that the search adds nothing.
    Moved(&'a MovedPart<'a, B>),
}

impl<B> Boxes<'_, B> {
    pub fn any(&self, test: impl Fn(&B) -> bool) -> bool {
        match self {
            Self::All(boxes) => boxes.iter().any(test),
            Self::Moved(moved) => {
                moved.check(|part| test(part) && (moved.is_searched)(part));
                false
            }
        }
    }
}

/// A part that has moved while the rest of its object has not.
pub(super) struct MovedPart<'a, B> {
    pub before: B,
    pub after: B,
    /// Its row of the part table, among its object's `rows`.
    pub row: usize,
    pub rows: Range<usize>,
    /// The box of the part in a row.
    pub box_of: &'a dyn Fn(usize) -> B,
    /// Whether the search was given a box. Those that it was not still count toward the landcells.
    pub is_searched: &'a dyn Fn(&B) -> bool,
    /// Whether the move has changed an answer.
    pub matters: Cell<bool>,
}

impl<B> MovedPart<'_, B> {
    /// Checks whether the rectangle of landcells under the object has changed. `footprint` is in `block`'s space.
    pub fn check_landcells(&self, block: BlockId, footprint: impl Fn(&B) -> Aabb) {
        // How far a box reaches to the west, south, east and north.
        let sides = |part: &B| {
            let Aabb { min, max } = footprint(part);
            let (min, max) = (Landcell::under(block, min).0, Landcell::under(block, max).0);
            IVec4::new(-min.x, -min.y, max.x, max.y)
        };
        let (before, after) = (sides(&self.before), sides(&self.after));
        for side in (0..4).filter(|&side| before[side] != after[side]) {
            self.check(|part| sides(part)[side] >= before[side].max(after[side]));
        }
    }

    fn check(&self, test: impl Fn(&B) -> bool) {
        if self.matters.get() || test(&self.before) == test(&self.after) {
            return;
        }
        // Neighbours in the model tend to be neighbours in space and to be posed in turn, so they are asked first.
        let nearest_first =
            (1..self.rows.len()).flat_map(|step| [self.row.wrapping_sub(step), self.row + step]);
        let mut others = nearest_first.filter(|row| self.rows.contains(row));
        self.matters.set(!others.any(|row| test(&(self.box_of)(row))));
    }
}
