//! The parts that a cell lists, with their bounds laid out for the cone test.

use std::ops::Range;

use glam::Vec3;

use crate::{PartId, Span, Sphere};

/// How many spheres or squares a kernel tests at once.
pub const LANES: usize = 8;

/// Eight spheres, a coordinate at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C, align(32))]
pub struct SphereLanes {
    /// The centres' x.
    pub x: [f32; LANES],
    /// The centres' y.
    pub y: [f32; LANES],
    /// The centres' z.
    pub z: [f32; LANES],
    /// The radii.
    pub radius: [f32; LANES],
}

impl SphereLanes {
    /// A sphere that is outside every view.
    pub const NOWHERE: Sphere = Sphere { center: Vec3::ZERO, radius: f32::NEG_INFINITY };
    /// Eight of those.
    pub const EMPTY: Self =
        Self { x: [0.0; LANES], y: [0.0; LANES], z: [0.0; LANES], radius: [f32::NEG_INFINITY; LANES] };

    /// One of the spheres.
    #[inline]
    pub fn get(&self, lane: usize) -> Sphere {
        Sphere { center: Vec3::new(self.x[lane], self.y[lane], self.z[lane]), radius: self.radius[lane] }
    }

    /// Replaces one of the spheres.
    #[inline]
    pub fn set(&mut self, lane: usize, Sphere { center, radius }: Sphere) {
        (self.x[lane], self.y[lane], self.z[lane], self.radius[lane]) =
            (center.x, center.y, center.z, radius);
    }
}

/// The most entries that are shifted to make or close a gap. A list that is no longer than this has no holes.
const MAX_SHIFT: usize = 64;

/// What an entry of a list is sorted by. A hole comes after the part whose rank it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    rank: u64,
    is_hole: bool,
}

/// A cell's parts in order of [rank](super::Parts::rank), so that a stable sort by distance settles ties.
///
/// A long list is a packed-memory array (Itai, Konheim and Rodeh): it has holes, so that adding or removing a part
/// moves few others. A hole has the bound [`SphereLanes::NOWHERE`], and its id is that of an arbitrary row.
#[derive(Clone, Debug, Default)]
pub struct PartList {
    parts: Vec<PartId>,
    /// For each part, a sphere in the space of the cell's block that holds it at every level and heading.
    bounds: Vec<SphereLanes>,
    /// Ascending. The last is no hole.
    keys: Vec<Key>,
    holes: usize,
    /// The row after the last that was put. Parts tend to be moved in order, so it is tried before a search.
    cursor: usize,
}

impl PartList {
    /// The parts, with hidden ones and holes. Use only those whose [bounds](Self::bounds) pass a test.
    #[inline]
    pub fn parts(&self) -> &[PartId] {
        &self.parts
    }

    /// Their bounds. The lanes of hidden parts, of holes and past the end are [`SphereLanes::NOWHERE`].
    #[inline]
    pub fn bounds(&self) -> &[SphereLanes] {
        &self.bounds
    }

    /// The parts, with hidden ones and without holes.
    pub fn iter(&self) -> impl Iterator<Item = PartId> {
        self.parts.iter().zip(&self.keys).filter(|(_, key)| !key.is_hole).map(|(&part, _)| part)
    }

    /// How many parts, without holes.
    #[inline]
    pub fn len(&self) -> usize {
        self.parts.len() - self.holes
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Lists consecutive parts whose ranks count up from `rank`, or updates their bounds if they are listed.
    pub(super) fn put(&mut self, parts: Span, rank: u64, bounds: impl Iterator<Item = Sphere>) {
        let key = Key { rank, is_hole: false };
        let mut row = if self.keys.get(self.cursor) == Some(&key) { self.cursor } else { self.row_of(rank) };
        if self.keys.get(row) != Some(&key) {
            row = self.insert(row, parts, rank);
        }
        for bound in bounds {
            row = self.skip_holes(row);
            self.set_bound(row, bound);
            row += 1;
        }
        self.cursor = row;
    }

    /// Takes out the `count` parts that were [put](Self::put) with `rank`. Gives whether the list is now short or has
    /// been rewritten, so that the caller can afford to read all of it.
    pub(super) fn remove(&mut self, rank: u64, count: usize) -> bool {
        let start = self.row_of(rank);
        debug_assert_eq!(self.keys.get(start), Some(&Key { rank, is_hole: false }));
        let mut row = start;
        for _ in 0..count {
            row = self.skip_holes(row);
            self.make_hole(row, self.keys[row].rank);
        }
        self.holes += count;
        let kept = self.keys.iter().rposition(|key| !key.is_hole).map_or(0, |last| last + 1);
        self.holes -= self.keys.len() - kept;
        self.resize(kept);
        let is_packed = kept <= MAX_SHIFT || self.holes > 2 * self.len();
        if is_packed && self.holes > 0 {
            let end = self.pack(0..kept);
            self.resize(end);
            self.holes = 0;
        }
        is_packed
    }

    /// Adds entries for `parts` before the row `at`, without bounds. Gives the row of the first.
    fn insert(&mut self, at: usize, parts: Span, rank: u64) -> usize {
        let (old_len, count) = (self.parts.len(), parts.len());
        if old_len - at > MAX_SHIFT {
            return self.insert_among_holes(at, parts, rank);
        }
        self.resize(old_len + count);
        (at..old_len).rev().for_each(|row| self.copy_entry(row, row + count));
        (0..count).for_each(|step| self.set_part(at + step, parts, rank, step));
        self.raise_holes(at + count);
        at
    }

    /// The same, by spreading the parts of a window round `at` evenly over it.
    fn insert_among_holes(&mut self, at: usize, parts: Span, rank: u64) -> usize {
        let count = parts.len();
        let window = self.window_with_room(at, count).unwrap_or_else(|| {
            let len = (2 * (self.len() + count)).max(self.parts.len());
            self.holes += len - self.parts.len();
            self.resize(len);
            0..len
        });
        let Range { start, end } = window;
        let packed = self.pack(window);
        let before = self.keys[start..packed].partition_point(|key| key.rank < rank);
        let total = packed - start + count;
        let row_of = |number: usize| start + (number as u64 * (end - start) as u64 / total as u64) as usize;
        // From the last to the first, so that no entry is overwritten before it has moved.
        for number in (0..total).rev() {
            let row = row_of(number);
            match number.checked_sub(before) {
                None => self.copy_entry(start + number, row),
                Some(step) if step < count => self.set_part(row, parts, rank, step),
                Some(_) => self.copy_entry(start + number - count, row),
            }
            (row + 1..row_of(number + 1)).for_each(|hole| self.make_hole(hole, self.keys[row].rank));
        }
        self.holes -= count;
        self.raise_holes(end);
        if end == self.parts.len() {
            let kept = row_of(total - 1) + 1;
            self.holes -= end - kept;
            self.resize(kept);
        }
        row_of(before)
    }

    /// The smallest aligned window round `at` that `count` more parts leave sparse enough. The smallest may be filled,
    /// and the whole list to three quarters, which makes spreading a window cheap on average.
    fn window_with_room(&self, at: usize, count: usize) -> Option<Range<usize>> {
        const SMALLEST: usize = 16;
        let len = self.parts.len();
        let levels = len.div_ceil(SMALLEST).next_power_of_two().ilog2() as usize;
        (0..=levels).find_map(|level| {
            let start = at - at % (SMALLEST << level);
            let window = start..len.min(start + (SMALLEST << level));
            let taken = count + self.keys[window.clone()].iter().filter(|key| !key.is_hole).count();
            (taken * 4 * levels <= window.len() * (4 * levels - level)).then_some(window)
        })
    }

    /// Moves the parts of a window to its start, and gives where they end. What follows is left as it was.
    fn pack(&mut self, window: Range<usize>) -> usize {
        let mut end = window.start;
        for row in window {
            if !self.keys[row].is_hole {
                self.copy_entry(row, end);
                end += 1;
            }
        }
        end
    }

    /// Keeps the keys in order where the holes from `row` on were left by parts that are now listed before them.
    fn raise_holes(&mut self, row: usize) {
        let least = self.keys[row - 1].rank;
        self.keys[row..].iter_mut().take_while(|key| key.rank < least).for_each(|key| key.rank = least);
    }

    fn resize(&mut self, len: usize) {
        let chunks = len.div_ceil(LANES);
        for row in len..self.parts.len().min(chunks * LANES) {
            self.set_bound(row, SphereLanes::NOWHERE);
        }
        // Most cells hold one chunk, and the usual growth would start them at four.
        if self.bounds.is_empty() {
            self.bounds.reserve_exact(chunks);
        }
        self.bounds.resize(chunks, SphereLanes::EMPTY);
        self.parts.resize(len, PartId(0));
        self.keys.resize(len, Key { rank: u64::MAX, is_hole: true });
    }

    /// The row of the part with this rank, or where it belongs.
    fn row_of(&self, rank: u64) -> usize {
        self.keys.partition_point(|key| key.rank < rank)
    }

    fn skip_holes(&self, row: usize) -> usize {
        row + self.keys[row..].iter().take_while(|key| key.is_hole).count()
    }

    fn set_part(&mut self, row: usize, parts: Span, rank: u64, step: usize) {
        self.parts[row] = PartId(parts.start + step as u32);
        self.keys[row] = Key { rank: rank + step as u64, is_hole: false };
    }

    fn make_hole(&mut self, row: usize, rank: u64) {
        self.keys[row] = Key { rank, is_hole: true };
        self.set_bound(row, SphereLanes::NOWHERE);
    }

    fn copy_entry(&mut self, from: usize, to: usize) {
        (self.parts[to], self.keys[to]) = (self.parts[from], self.keys[from]);
        self.set_bound(to, self.bounds[from / LANES].get(from % LANES));
    }

    fn set_bound(&mut self, row: usize, bound: Sphere) {
        self.bounds[row / LANES].set(row % LANES, bound);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_holds_what_was_put_in_order_however_it_fills_and_empties() {
        let mut rng = fastrand::Rng::with_seed(1);
        let sizes: Vec<u32> =
            (0..400).map(|_| if rng.f32() < 0.02 { rng.u32(50..200) } else { rng.u32(1..4) }).collect();
        let span =
            |object: usize| Span { start: object as u32 * 256, end: object as u32 * 256 + sizes[object] };
        let (mut list, mut radii, mut most_holes) = (PartList::default(), vec![None; sizes.len()], 0);
        for step in 0..12_000 {
            let object = match step / 2000 % 3 {
                0 => rng.usize(..sizes.len()),
                1 => step % sizes.len(),
                _ => sizes.len() - 1 - step % sizes.len(),
            };
            let (parts, share_put) = (span(object), [0.95, 0.5, 0.02, 0.7, 0.0][step / 400 % 5]);
            if rng.f32() < share_put {
                radii[object] = Some(step as f32);
                let bound = |part: u32| Sphere { center: Vec3::splat(part as f32), radius: step as f32 };
                list.put(parts, parts.start.into(), parts.rows().map(bound));
            } else if radii[object].take().is_some() {
                list.remove(parts.start.into(), parts.len());
            }

            let expected: Vec<_> = (0..sizes.len())
                .filter_map(|object| Some((span(object), radii[object]?)))
                .flat_map(|(parts, radius)| parts.rows().map(move |part| (part, part as f32, radius)))
                .collect();
            let bounded = (0..list.bounds.len() * LANES).filter_map(|row| {
                let Sphere { center, radius } = list.bounds[row / LANES].get(row % LANES);
                (radius >= 0.0).then(|| (list.parts[row].0, center.x, radius))
            });
            assert_eq!(bounded.collect::<Vec<_>>(), expected, "step {step}");
            assert!(list.iter().map(|part| part.0).eq(expected.iter().map(|entry| entry.0)));
            assert_eq!((list.len(), list.is_empty()), (expected.len(), expected.is_empty()));
            assert!(list.keys.is_sorted() && list.parts.len() <= 3 * list.len());
            most_holes = most_holes.max(list.holes);
        }
        assert!(most_holes > 500);
    }
}
