//! The world as the walk reads it: columns by dense index, changed only between frames.

mod blocks;
mod boxes;
mod draw_distance;
mod feed;
mod lamps;
mod listing;
mod lists;
mod modern_overlap;
mod mover_meshes;
mod objects;
mod oriented_box;
mod overlap;
mod partition_search;
mod parts;
mod publish;
mod retired;
mod rows;
mod sky;
mod space_search;
mod tiles;

pub use blocks::{Block, Blocks, ListId};
pub(crate) use draw_distance::SHARED_BEYOND;
pub use feed::{Change, Feed};
pub use lamps::Lamps;
pub(crate) use lamps::Reach;
pub use lists::{LANES, PartList, SphereLanes};
pub use objects::{Identity, Object, Objects, Role};
pub(crate) use parts::BOUND_SLACK;
pub use parts::{PartFlags, PartLod, Parts, Placement};
pub use retired::Hold;
pub use sky::{SkyAnchor, SkyObject, SkyRow};
pub(crate) use tiles::{TILES, Tile};

use std::collections::BTreeMap;

use glam::{Affine3A, Vec3};

use crate::assets::{Assets, next_serial};
use crate::{Atmosphere, BlockId, CellId, CellIndex, Draw, Landcell, Location, Pose, Recording, Settings};

/// A mesh of the host's that hides things and is not drawn.
pub struct HostOccluder {
    /// Its opaque front faces hide things.
    pub mesh: crate::Mesh,
    /// The block whose space it is placed in.
    pub block: BlockId,
    /// From the mesh's space to the block's.
    pub transform: Affine3A,
}

/// Everything that a frame depends on besides its camera.
pub struct Tables {
    /// How far and how finely to draw. Change the rules by [`set_settings`](Self::set_settings).
    pub settings: Settings,
    /// The player, with its cell. Detail rings, weather and light follow it; without one, each eye.
    pub focus: Option<Location>,
    /// Sun, ambient light and fog.
    pub atmosphere: Atmosphere,
    /// The blocks' lamps and the movers'.
    pub lamps: Lamps,
    /// Meshes, materials and textures.
    pub assets: Assets,
    /// The blocks that are present.
    pub blocks: Blocks,
    /// Static and moving objects.
    pub objects: Objects,
    /// All that is drawn.
    pub parts: Parts,
    /// The host's own occluders, by its ids.
    pub occluders: BTreeMap<u64, HostOccluder>,
    /// Sky and weather objects, in order.
    pub sky: Vec<SkyRow>,
    /// What has left, and is kept for the frames that name it.
    retired: retired::Retired,
    /// Tells these tables from all others.
    pub serial: u64,
}

impl Tables {
    /// Empty tables.
    pub fn new(settings: Settings) -> Self {
        Self {
            parts: Parts::new(settings.rules),
            settings,
            focus: None,
            atmosphere: Atmosphere::default(),
            lamps: Lamps::default(),
            assets: Assets::default(),
            blocks: Blocks::default(),
            objects: Objects::default(),
            occluders: BTreeMap::new(),
            sky: Vec::new(),
            retired: Default::default(),
            serial: next_serial(),
        }
    }

    /// The block and row of an interior cell, if it is present.
    pub fn interior(&self, cell: CellId) -> Option<(&Block, CellIndex)> {
        let block = self.blocks.get(cell.block())?;
        Some((block, block.built.cells.index_of(cell.number())?))
    }

    /// Whether the landscape is kept while the eye or the focus is in this cell.
    pub fn is_seen_outside(&self, cell: CellId) -> bool {
        !cell.is_interior()
            || self.interior(cell).is_some_and(|(block, cell)| block.built.cells.seen_outside[cell.index()])
    }

    /// The lowest-numbered interior cell that contains a point in `block`'s space. The block's own cells
    /// come first, then those of buildings in the blocks round the point.
    pub fn interior_at(&self, block: BlockId, point: Vec3) -> Option<CellId> {
        let has_entrances =
            |town: &Block| !town.built.buildings.is_empty() || !town.built.cells.partition.is_empty();
        let towns = self.blocks.around(Landcell::under(block, point).block_xy());
        let towns = towns.filter(|town| town.id() != block && has_entrances(town));
        let mut searched = self.blocks.get(block).into_iter().chain(towns);
        searched
            .find_map(|holder| Some(holder.cell_id(holder.cell_at(point + block.offset_from(holder.id()))?)))
    }

    /// The same point with its cell: the interior one that it names, else the one that contains it if it
    /// names none, else its landcell.
    pub fn resolve(&self, location: Location) -> Location {
        match location.cell().or_else(|| self.interior_at(location.block(), location.point())) {
            Some(cell) if cell.is_interior() => Location::in_cell(cell, location.point_in(cell.block())),
            _ => Location::outdoors(location.block(), location.point()),
        }
    }

    /// Where a draw of `frame` is, whether it has a pose of its own or not.
    pub fn pose_of(&self, frame: &Recording, draw: Draw) -> Pose {
        let Some(pose) = draw.pose else {
            let placement = self.parts.placement[draw.part.index()];
            return placement.pose(
                placement.transform.rotation,
                self.parts.lod[draw.part.index()].block.offset_from(frame.viewpoint.block),
            );
        };
        frame.poses[pose as usize]
    }
}
