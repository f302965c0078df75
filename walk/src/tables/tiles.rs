//! A block's outdoor parts for modern culling: a loose grid, which has each part once however far it extends.

use super::{LANES, ListId, PartList};
use crate::{Aabb, BlockId, Span, Sphere};

/// How many tiles a block has. Each is two landcells square.
pub(crate) const TILES: usize = 16;

/// A tile of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct TileId {
    pub block: BlockId,
    pub index: u8,
}

impl TileId {
    /// The tile that has a landcell.
    pub fn of(landcell: ListId) -> Self {
        let (x, y) = (landcell.row / 8, landcell.row % 8);
        Self { block: landcell.block, index: (x / 2 * 4 + y / 2) as u8 }
    }
}

/// The parts of the objects whose first landcell in a block is one of four.
#[derive(Clone)]
pub(crate) struct Tile {
    pub list: PartList,
    /// It holds the bounds of the list, in the block's space. It may be larger than they need.
    pub bounds: Aabb,
    /// None of those bounds has a greater radius.
    pub largest_radius: f32,
}

impl Default for Tile {
    fn default() -> Self {
        Self { list: PartList::default(), bounds: Aabb::NOWHERE, largest_radius: 0.0 }
    }
}

impl Tile {
    /// A bit for each landcell of the tile with this index.
    #[inline]
    pub fn landcells(index: usize) -> u64 {
        0x0303 << (index / 4 * 16 + index % 4 * 2)
    }

    /// As [`PartList::put`].
    pub(super) fn put(&mut self, parts: Span, rank: u64, bounds: impl Iterator<Item = Sphere>) {
        let Self { list, bounds: all, largest_radius } = self;
        list.put(parts, rank, bounds.inspect(|&bound| grow(all, largest_radius, bound)));
    }

    /// As [`PartList::remove`].
    pub(super) fn remove(&mut self, rank: u64, count: usize) {
        // A box that is too large costs only time, so that of a crowded tile can wait.
        if self.list.remove(rank, count) {
            (self.bounds, self.largest_radius) = (Aabb::NOWHERE, 0.0);
            for bound in self.list.bounds().iter().flat_map(|lanes| (0..LANES).map(|lane| lanes.get(lane))) {
                grow(&mut self.bounds, &mut self.largest_radius, bound);
            }
        }
    }
}

fn grow(bounds: &mut Aabb, largest_radius: &mut f32, bound: Sphere) {
    (*bounds, *largest_radius) = (bounds.union(bound.bounds()), largest_radius.max(bound.radius));
}
