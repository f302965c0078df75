//! Runs of rows in a table that grows.

use range_alloc::RangeAllocator;

use crate::Span;

pub(super) struct Rows(RangeAllocator<u32>);

impl Default for Rows {
    fn default() -> Self {
        Self(RangeAllocator::new(0..64))
    }
}

impl Rows {
    /// How long the table's columns must be.
    pub fn len(&self) -> usize {
        self.0.initial_range().end as usize
    }

    pub fn take(&mut self, count: usize) -> Span {
        if count == 0 {
            return Span::default();
        }
        loop {
            match self.0.allocate_range(count as u32) {
                Ok(rows) => return Span { start: rows.start, end: rows.end },
                Err(_) => self.0.grow_to((self.len() + count.max(self.len() / 4)) as u32),
            }
        }
    }

    pub fn give_back(&mut self, rows: Span) {
        if !rows.is_empty() {
            self.0.free_range(rows.rows());
        }
    }
}
