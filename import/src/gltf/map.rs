//! The blocks that a level is laid out on.

use std::collections::BTreeMap;

use framewalk_walk::{BlockDesc, BlockId, CellDesc, CellId, Landcell, Names, PortalId};
use glam::Vec3;

use super::ORIGIN;

#[derive(Default)]
pub struct Map {
    pub blocks: BTreeMap<BlockId, BlockDesc>,
    pub names: Names,
    /// By room.
    pub cells: Vec<CellId>,
    /// By portal of the level that has an area: a cell's side of each opening that it fills.
    pub portals: Vec<Vec<PortalId>>,
}

impl Map {
    pub fn block(&mut self, id: BlockId) -> &mut BlockDesc {
        self.blocks.entry(id).or_insert_with(|| BlockDesc::new(id))
    }

    /// One of `cells`. Those of a block are numbered in order.
    pub fn cell(&self, id: CellId) -> &CellDesc {
        &self.blocks[&id.block()].cells[usize::from(id.number() - CellId::INTERIOR_NUMBERS.start())]
    }

    pub fn cell_mut(&mut self, id: CellId) -> &mut CellDesc {
        &mut self.block(id.block()).cells[usize::from(id.number() - CellId::INTERIOR_NUMBERS.start())]
    }

    /// The block of a room, or else the one under a point of the level.
    pub fn home(&self, room: Option<usize>, point: Vec3) -> BlockId {
        room.map_or_else(|| block_under(point), |room| self.cells[room].block())
    }
}

/// The block under a point of the level. A level that is within its limit of distance is all on the map.
pub fn block_under(point: Vec3) -> BlockId {
    BlockId::at(Landcell::under(ORIGIN.block(), ORIGIN.point() + point).block_xy()).unwrap_or(ORIGIN.block())
}

/// A point of the level in a block's space.
pub fn in_block(point: Vec3, block: BlockId) -> Vec3 {
    ORIGIN.point_in(block) + point
}
