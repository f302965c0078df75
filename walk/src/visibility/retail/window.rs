//! The window of blocks round the focus, and which of them are in view.

use glam::{IVec2, vec3};

use super::rings::{cell_order, for_each_inward};
use crate::block::terrain::Detail;
use crate::tables::LANES;
use crate::visibility::plan::BlockToCull;
use crate::visibility::{Cones, Scene, SquareLanes};
use crate::{BLOCK_SIZE, BlockId, BlockSlot, Landcell};

#[derive(Default)]
pub(crate) struct Window {
    /// The blocks in view, far to near.
    pub blocks: Vec<BlockToCull>,
    /// The global coordinates of the landcell under the eye.
    viewer: IVec2,
    /// Every block of the window that is present, with its steps from the centre.
    present: Vec<(BlockSlot, IVec2)>,
    squares: Vec<SquareLanes>,
    in_view: Vec<u8>,
}

impl Window {
    /// The indices of a block's terrain cells, far to near.
    #[inline]
    pub fn cell_order(&self, block: BlockId, detail: Detail) -> &'static [u8] {
        let viewer = Landcell(self.viewer);
        cell_order(detail.side(), block.xy() - viewer.block_xy(), viewer.square())
    }

    /// Lists the blocks round `center` that are in view. Gives whether the eye is in the window; if not, none is.
    // LScape::update_viewpoint, LScape::draw_check_blocks
    pub(super) fn find_blocks(&mut self, scene: &Scene<'_>, center: IVec2, cones: &Cones) -> bool {
        framewalk_jobs::zone!("blocks in view");
        let (blocks, screen, settings) = (&scene.tables.blocks, scene.screen, &scene.tables.settings);
        let (viewer, radius) =
            (Landcell::under(screen.block, screen.eye), i32::from(settings.landscape_radius));
        self.viewer = viewer.0;
        if (viewer.block_xy() - center).abs().max_element() > radius {
            return false;
        }

        self.present.clear();
        self.squares.clear();
        let corner = center - radius;
        for_each_inward(2 * radius + 1, viewer.block_xy() - corner, |square| {
            let Some(id) = BlockId::at(corner + square) else { return };
            let Some(slot) = blocks.slot_of(id) else { return };
            let (chunk, lane) = (self.present.len() / LANES, self.present.len() % LANES);
            if lane == 0 {
                self.squares.push(SquareLanes::default());
            }
            let (lanes, offset) = (&mut self.squares[chunk], id.offset_from(screen.block));
            [lanes.x[lane], lanes.y[lane]] = [offset.x, offset.y];
            [lanes.floor[lane], lanes.ceiling[lane]] = blocks.z_range[slot.index()];
            self.present.push((slot, square - radius));
        });

        self.in_view.clear();
        self.in_view.resize(self.squares.len(), 0);
        for planes in cones.iter() {
            scene.kernels.squares(&self.squares, BLOCK_SIZE, planes, &mut self.in_view);
        }
        for (row, &(slot, from_center)) in self.present.iter().enumerate() {
            let (chunk, lane) = (row / LANES, row % LANES);
            let is_land_in_view = self.in_view[chunk] >> lane & 1 != 0;
            let has_objects = from_center.abs().max_element() <= settings.detail_radius.into();
            let sticks_into_view = || {
                let offset = vec3(self.squares[chunk].x[lane], self.squares[chunk].y[lane], 0.0);
                has_objects && cones.admit_box(blocks.reach[slot.index()], offset)
            };
            let has_outdoors = || blocks[slot].busy_landcells != 0 || blocks[slot].built.terrain.is_some();
            if (is_land_in_view || sticks_into_view()) && has_outdoors() {
                let detail = Detail::of_slot(from_center, settings.detail_radius);
                self.blocks.push(BlockToCull {
                    slot,
                    detail,
                    has_objects,
                    is_land_in_view,
                    landcells: u64::MAX,
                });
            }
        }
        true
    }
}
