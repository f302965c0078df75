//! The window of blocks round the focus, and which of them are in view.

use glam::{IVec2, vec3};

use super::rings::for_each_inward;
use super::{Scene, SquareLanes};
use crate::tables::LANES;
use crate::view::Cones;
use crate::{BLOCK_SIZE, BlockId, BlockSlot, Landcell};

/// A block of the window.
#[derive(Clone, Copy)]
pub(crate) struct BlockTurn {
    pub slot: BlockSlot,
    /// In blocks, from the window's centre.
    pub from_center: IVec2,
    /// Whether its land is in view. If not, it has a turn for what sticks out of it.
    pub in_view: bool,
}

#[derive(Default)]
pub(crate) struct Window {
    /// The blocks in view, in draw order.
    pub turns: Vec<BlockTurn>,
    /// The map coordinates of the focus's block.
    pub center: IVec2,
    /// The global coordinates of the landcell under the eye.
    viewer: IVec2,
    squares: Vec<SquareLanes>,
    in_view: Vec<u8>,
}

impl Window {
    /// The landcell under the eye.
    pub fn viewer(&self) -> Landcell {
        Landcell(self.viewer)
    }

    /// Lists the blocks that are in view. Gives whether the eye is in the window; if not, only the sky draws.
    // LScape::update_viewpoint, LScape::draw_check_blocks
    pub fn survey(&mut self, scene: &Scene<'_>, cones: &Cones) -> bool {
        framewalk_jobs::zone!("blocks in view");
        let (blocks, screen) = (&scene.tables.blocks, scene.screen);
        let viewer = Landcell::under(screen.block, screen.eye);
        self.viewer = viewer.0;
        self.center = scene
            .tables
            .focus
            .map_or(viewer, |focus| Landcell::under(focus.block(), focus.point()))
            .block_xy();
        self.turns.clear();
        self.squares.clear();
        let radius = i32::from(scene.tables.settings.landscape_radius);
        if (viewer.block_xy() - self.center).abs().max_element() > radius {
            return false;
        }

        let corner = self.center - radius;
        for_each_inward(2 * radius + 1, viewer.block_xy() - corner, |square| {
            let Some((id, slot)) =
                BlockId::at(corner + square).and_then(|id| Some((id, blocks.slot_of(id)?)))
            else {
                return;
            };
            let (chunk, lane) = (self.turns.len() / LANES, self.turns.len() % LANES);
            if lane == 0 {
                self.squares.push(SquareLanes::default());
            }
            let (lanes, offset) = (&mut self.squares[chunk], id.offset_from(screen.block));
            [lanes.x[lane], lanes.y[lane]] = [offset.x, offset.y];
            [lanes.floor[lane], lanes.ceiling[lane]] = blocks.z_range[slot.index()];
            self.turns.push(BlockTurn { slot, from_center: square - radius, in_view: false });
        });

        self.in_view.clear();
        self.in_view.resize(self.squares.len(), 0);
        for planes in cones.iter() {
            scene.kernels.squares(&self.squares, BLOCK_SIZE, planes, &mut self.in_view);
        }
        let mut kept = 0;
        for row in 0..self.turns.len() {
            let turn =
                BlockTurn { in_view: self.in_view[row / LANES] >> (row % LANES) & 1 != 0, ..self.turns[row] };
            let sticks_into_view = || {
                let lanes = &self.squares[row / LANES];
                let offset = vec3(lanes.x[row % LANES], lanes.y[row % LANES], 0.0);
                turn.from_center.abs().max_element() <= scene.tables.settings.detail_radius.into()
                    && cones.admit_box(blocks.reach[turn.slot.index()], offset)
            };
            let has_outdoors = || {
                let block = &blocks[turn.slot];
                block.busy_landcells != 0 || block.built.terrain.is_some()
            };
            self.turns[kept] = turn;
            kept += usize::from((turn.in_view || sticks_into_view()) && has_outdoors());
        }
        self.turns.truncate(kept);
        true
    }
}
