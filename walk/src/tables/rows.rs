//! Runs of rows in a table that grows.

use std::collections::{BTreeMap, BTreeSet};

use crate::Span;

const FIRST_LEN: u32 = 64;

/// A best-fit allocator: a run comes from the shortest free run that holds it, the lowest of equals. Taking and giving
/// back cost the logarithm of the number of free runs.
pub(super) struct Rows {
    len: u32,
    /// The end of each free run, by its start. No two runs touch.
    ends: BTreeMap<u32, u32>,
    /// The length and the start of each free run.
    by_length: BTreeSet<(u32, u32)>,
}

impl Default for Rows {
    fn default() -> Self {
        Self { len: FIRST_LEN, ends: [(0, FIRST_LEN)].into(), by_length: [(FIRST_LEN, 0)].into() }
    }
}

impl Rows {
    /// How long the table's columns must be.
    pub fn len(&self) -> usize {
        self.len as usize
    }

    pub fn take(&mut self, count: usize) -> Span {
        let count = count as u32;
        if count == 0 {
            return Span::default();
        }
        loop {
            if let Some(&(length, start)) = self.by_length.range((count, 0)..).next() {
                self.remove_free(start, start + length);
                self.insert_free(start + count, start + length);
                return Span { start, end: start + count };
            }
            let start = self.len;
            self.len += count.max(self.len / 4);
            self.give_back(Span { start, end: self.len });
        }
    }

    pub fn give_back(&mut self, Span { mut start, mut end }: Span) {
        if start == end {
            return;
        }
        if let Some((&before, _)) = self.ends.range(..start).next_back().filter(|(_, end)| **end == start) {
            self.remove_free(before, start);
            start = before;
        }
        if let Some(&after) = self.ends.get(&end) {
            self.remove_free(end, after);
            end = after;
        }
        self.insert_free(start, end);
    }

    fn insert_free(&mut self, start: u32, end: u32) {
        if start < end {
            self.ends.insert(start, end);
            self.by_length.insert((end - start, start));
        }
    }

    fn remove_free(&mut self, start: u32, end: u32) {
        self.ends.remove(&start);
        self.by_length.remove(&(end - start, start));
    }
}

#[cfg(test)]
mod tests {
    use range_alloc::RangeAllocator;

    use super::*;

    /// Part ids are in the commands, so which rows are given out is part of a frame's bytes.
    #[test]
    fn rows_are_those_that_a_plain_best_fit_allocator_gives() {
        let (mut rows, mut plain) = (Rows::default(), RangeAllocator::new(0..FIRST_LEN));
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..20_000 {
            if !taken.is_empty() && rng.f32() < 0.45 {
                let span: Span = taken.swap_remove(rng.usize(..taken.len()));
                rows.give_back(span);
                plain.free_range(span.rows());
                continue;
            }
            let count = rng.u32(1..40);
            let expected = plain.allocate_range(count).unwrap_or_else(|_| {
                let len = plain.initial_range().end;
                plain.grow_to(len + count.max(len / 4));
                plain.allocate_range(count).unwrap()
            });
            taken.push(rows.take(count as usize));
            assert_eq!((taken[taken.len() - 1].rows(), rows.len), (expected, plain.initial_range().end));
        }
    }
}
