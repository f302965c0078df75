//! The pieces of big subsets that a frame sees.

use std::ops::Range;

use super::Draw;
use crate::Span;

/// The index ranges of the draws that need only some of their subset.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IndexRanges {
    /// By [`Draw::ranges`]: its rows of `ranges`.
    draws: Vec<Span>,
    ranges: Vec<Range<u32>>,
}

impl IndexRanges {
    /// No draw has any.
    pub const EMPTY: &Self = &Self { draws: Vec::new(), ranges: Vec::new() };

    /// The ranges of a draw, in ascending order and counted from its subset's first index. `None` if it needs them all.
    #[inline]
    pub fn of(&self, draw: Draw) -> Option<&[Range<u32>]> {
        Some(&self.ranges[self.draws.get(draw.ranges? as usize)?.range()])
    }

    /// Adds the ranges of one draw, joining those that follow on, and gives the value for [`Draw::ranges`].
    pub fn push(&mut self, ranges: impl Iterator<Item = Range<u32>>) -> u32 {
        let first = self.ranges.len();
        for range in ranges {
            match self.ranges[first..].last_mut() {
                Some(last) if last.end == range.start => last.end = range.end,
                _ => self.ranges.push(range),
            }
        }
        self.draws.push(Span::new(first, self.ranges.len()));
        self.draws.len() as u32 - 1
    }

    pub(crate) fn clear(&mut self) {
        self.draws.clear();
        self.ranges.clear();
    }
}
