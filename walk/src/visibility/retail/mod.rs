//! Retail's tests of what is seen: views that are exact polygons, stab lists, landcells and rings of blocks.
//! `docs/rules/` describes each.

mod building;
mod flood;
mod interior;
mod land;
mod parts;
mod rings;
mod start;
pub(crate) mod view;
mod window;

use framewalk_jobs::zone;

pub(crate) use self::flood::Flood;
pub use self::flood::MAX_VIEWS;
pub use self::land::distance_in_cell;
pub(crate) use self::start::RootViews;
pub use self::view::ScreenProjection;
use super::{Cones, PlacedBlock, Root, Scene, Seen, Start, Work};

/// The scratch of one job.
#[derive(Default)]
pub(super) struct Culler {
    /// For look-ins. The job of the root's block has the root's here, whose slots they share.
    pub flood: Flood,
    parts: parts::PartCuller,
    /// The views of the interior cell that is being culled.
    room_cones: Cones,
    /// What of the landscape's views matters to the parts of the block that is being culled.
    block_cones: Cones,
    doors: building::Doors,
}

impl Culler {
    /// Culls one job's blocks, and then its rooms.
    pub fn run(&mut self, scene: &Scene<'_>, start: &Start, root: &RootViews, work: Work, seen: &mut Seen) {
        let blocks = &root.window.blocks[work.blocks.range()];
        if !blocks.is_empty() {
            zone!("job: blocks");
            blocks.iter().for_each(|&block| self.cull_block(scene, start, root, block, seen));
        }
        if work.takes_root_flood {
            self.flood.end_look_in(&PlacedBlock::new(scene.screen, &scene.tables.blocks[blocks[0].slot]));
        }
        if !work.rooms.is_empty() {
            zone!("job: rooms");
            let flood = if work.takes_root_flood { &self.flood } else { &root.flood };
            let flood = (start.root != Root::Nowhere).then_some(flood);
            let rooms = &start.rooms[work.rooms.range()];
            interior::cull_rooms(scene, flood, rooms, &mut self.room_cones, &mut self.parts, seen);
        }
    }
}
