//! The parts that a cell lists, with their bounds laid out for the cone test.

use glam::Vec3;

use crate::{PartId, Sphere};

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

/// A cell's parts in order of [rank](super::Parts::rank), so that a stable sort by distance settles ties.
#[derive(Clone, Debug, Default)]
pub struct PartList {
    parts: Vec<PartId>,
    /// For each part, a sphere in the space of the cell's block that holds it at every level and heading.
    bounds: Vec<SphereLanes>,
}

impl PartList {
    /// The parts, hidden ones too.
    #[inline]
    pub fn parts(&self) -> &[PartId] {
        &self.parts
    }

    /// Their bounds. The lanes of hidden parts and those past the end are [`SphereLanes::NOWHERE`].
    #[inline]
    pub fn bounds(&self) -> &[SphereLanes] {
        &self.bounds
    }

    /// How many parts.
    #[inline]
    pub fn len(&self) -> usize {
        self.parts.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.parts.is_empty()
    }

    /// Lists the consecutive parts of one object, from `first` on, or updates their bounds.
    pub(super) fn put(
        &mut self,
        ranks: &[u64],
        first: PartId,
        bounds: impl ExactSizeIterator<Item = Sphere>,
    ) {
        let (at, count) = (self.place_of(ranks, first), bounds.len());
        if self.parts.get(at) != Some(&first) {
            let old_len = self.len();
            self.parts.splice(at..at, (first.0..).map(PartId).take(count));
            let chunks = self.len().div_ceil(LANES);
            // Most cells hold one chunk, and the usual growth would start them at four.
            if self.bounds.is_empty() {
                self.bounds.reserve_exact(chunks);
            }
            self.bounds.resize(chunks, SphereLanes::EMPTY);
            (at..old_len).rev().for_each(|row| self.set_bound(row + count, self.bound(row)));
        }
        bounds.zip(at..).for_each(|(bound, row)| self.set_bound(row, bound));
    }

    /// Takes out what [`put`](Self::put) listed.
    pub(super) fn remove(&mut self, ranks: &[u64], first: PartId, count: usize) {
        let (at, old_len) = (self.place_of(ranks, first), self.len());
        debug_assert_eq!(self.parts.get(at), Some(&first));
        for row in at..old_len {
            self.set_bound(
                row,
                if row + count < old_len { self.bound(row + count) } else { SphereLanes::NOWHERE },
            );
        }
        self.parts.drain(at..at + count);
        self.bounds.truncate(self.len().div_ceil(LANES));
    }

    fn place_of(&self, ranks: &[u64], part: PartId) -> usize {
        self.parts.partition_point(|listed| ranks[listed.index()] < ranks[part.index()])
    }

    fn bound(&self, row: usize) -> Sphere {
        self.bounds[row / LANES].get(row % LANES)
    }

    fn set_bound(&mut self, row: usize, bound: Sphere) {
        self.bounds[row / LANES].set(row % LANES, bound);
    }
}
