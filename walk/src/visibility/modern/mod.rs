//! Modern tests of what is seen. They work for any camera, and never drop what a ray can reach.
//!
//! A view is a rectangle on the screen. Each cell has one, which holds all the ways in which the cell is seen, so a
//! flood takes time in proportion to the cells that it reaches. Each part's fate is decided in `parts`.

mod flood;
mod merge;
mod outdoors;
mod particles;
mod parts;
mod start;

use framewalk_jobs::zone;

pub(crate) use self::merge::{Merged, MergedPart};
pub(crate) use self::start::RootViews;
use super::{Cones, PlacedBlock, Scene, Seen, Start, Work};
use crate::tables::Block;
use crate::{CellIndex, Zone};

/// The scratch of one job.
#[derive(Default)]
pub(super) struct Culler {
    /// For looking into buildings.
    flood: flood::Flood,
    parts: parts::PartCuller,
    /// The views of the room or the block that is being culled.
    cones: Cones,
}

impl Culler {
    /// Culls one job's blocks, and then its rooms.
    pub fn run(&mut self, scene: &Scene<'_>, start: &Start, root: &RootViews, work: Work, seen: &mut Seen) {
        if !work.blocks.is_empty() {
            zone!("job: blocks");
            for &block in &root.blocks[work.blocks.range()] {
                self.cull_block(scene, start, root, block, seen);
            }
        }
        if !work.rooms.is_empty() {
            zone!("job: rooms");
            for row in work.rooms.range() {
                let (room, view) = (start.rooms[row], root.room_views[row]);
                let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[room.block]);
                let cell = self.parts.cull_room(
                    scene,
                    &root.frustum,
                    &placed,
                    (room.cell, view),
                    &mut self.cones,
                    seen,
                );
                seen.cells.push(cell);
            }
        }
    }
}

/// A cell's zone, by a number that no other block uses.
pub(crate) fn zone_of(block: &Block, cell: CellIndex) -> Zone {
    block.built.cells.zone[cell.index()].map_or(Zone::OUTDOORS, |first| Zone(1 + block.first_cell + first.0))
}
