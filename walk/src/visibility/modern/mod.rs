//! Modern tests of what is seen. They work for any camera, and never drop what a ray can reach.
//!
//! A view is a rectangle on the screen. Each cell has one, which holds all the ways in which the cell is seen, so a
//! flood takes time in proportion to the cells that it reaches. The root draws the largest things in view into an
//! occlusion buffer, and the jobs test all else against it. Each part's fate is decided in `parts`.

mod flood;
mod levels;
mod merge;
mod occluders;
mod occlusion;
mod outdoors;
mod particles;
mod parts;
mod start;

use framewalk_jobs::zone;

pub(crate) use self::levels::select_shell_level;
pub(crate) use self::merge::{Merged, MergedPart, SeenIn};
pub(crate) use self::occlusion::Occlusion;
pub(crate) use self::start::{RootViews, has_rays_from_eye};
use super::{Cones, PlacedBlock, Scene, Seen, Start, Work};
use crate::tables::Block;
use crate::{CellIndex, Zone};

/// All that the root has found, which every job reads.
#[derive(Clone, Copy)]
pub(super) struct Inputs<'a> {
    pub scene: &'a Scene<'a>,
    pub start: &'a Start,
    pub root: &'a RootViews,
    /// `None` if the frame has no occlusion buffer, or while that is being filled.
    pub occlusion: Option<&'a Occlusion>,
}

impl Inputs<'_> {
    /// Whether the occlusion buffer hides all of a box of the block at `offset`.
    #[inline]
    fn hides(&self, bounds: crate::Aabb, offset: glam::Vec3) -> bool {
        self.occlusion.is_some_and(|occlusion| !occlusion.sees(bounds.moved(offset)))
    }
}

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
    pub fn run(&mut self, inputs: &Inputs<'_>, work: Work, seen: &mut Seen) {
        let Inputs { scene, start, root, .. } = *inputs;
        if !work.blocks.is_empty() {
            zone!("job: blocks");
            root.blocks[work.blocks.range()].iter().for_each(|&block| self.cull_block(inputs, block, seen));
        }
        if !work.rooms.is_empty() {
            zone!("job: rooms");
            for row in work.rooms.range() {
                let (room, view) = (start.rooms[row], root.room_views[row]);
                let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[room.block]);
                self.parts.cull_room(inputs, &placed, (room.cell, view), &mut self.cones, seen);
            }
        }
    }
}

/// A cell's zone, by a number that no other block uses.
fn zone_of(block: &Block, cell: CellIndex) -> Zone {
    block.built.cells.zone[cell.index()].map_or(Zone::OUTDOORS, |first| Zone(1 + block.first_cell + first.0))
}
