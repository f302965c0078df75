//! Where something is in the world.

use glam::Vec3;

use crate::{BlockId, CellId, Landcell};

/// A point in the world: a block, metres from its south-west corner, and perhaps the cell that holds it.
///
/// Rooms may overlap each other and the land, so a known cell says more than the point alone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Location {
    block: BlockId,
    cell_number: Option<u16>,
    point: Vec3,
}

impl Location {
    /// A point in `block`'s space, whose cell is looked up when it is needed.
    pub const fn in_block(block: BlockId, point: Vec3) -> Self {
        Self { block, cell_number: None, point }
    }

    /// A point in the space of `cell`'s block that is known to be in `cell`. Any landcell means "outdoors".
    pub const fn in_cell(cell: CellId, point: Vec3) -> Self {
        Self { block: cell.block(), cell_number: Some(cell.number()), point }
    }

    /// The landcell over or under a point in `block`'s space, with the point taken into that landcell's
    /// block. Off the map it stays in `block`.
    pub fn outdoors(block: BlockId, point: Vec3) -> Self {
        let cell = Landcell::under(block, point).id().unwrap_or(block.cell(1));
        Self::in_cell(cell, point + block.offset_from(cell.block()))
    }

    /// The block whose space [`point`](Self::point) is in.
    pub const fn block(self) -> BlockId {
        self.block
    }

    /// The cell, if it is known.
    pub fn cell(self) -> Option<CellId> {
        self.cell_number.map(|number| self.block.cell(number))
    }

    /// Metres from the south-west corner of [`block`](Self::block).
    pub const fn point(self) -> Vec3 {
        self.point
    }

    /// The point in the space of another block.
    pub fn point_in(self, block: BlockId) -> Vec3 {
        self.point + self.block.offset_from(block)
    }
}
