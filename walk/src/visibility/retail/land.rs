//! One block of the landscape: its landcells in view, and each one's buildings and parts, far to near.

use glam::{Vec2, Vec3};

use super::parts::CellKind;
use super::{Culler, RootViews};
use crate::tables::SHARED_BEYOND;
use crate::visibility::lod::ViewVector;
use crate::visibility::plan::BlockToCull;
use crate::visibility::{Cones, PlacedBlock, Scene, Seen, SeenBlock, SeenLandcell, Start};
use crate::{CellId, LANDCELL_SIZE, Span, Viewpoint};

impl Culler {
    // RenderDeviceD3D::DrawBlock
    pub(super) fn cull_block(
        &mut self,
        scene: &Scene<'_>,
        start: &Start,
        root: &RootViews,
        to_cull: BlockToCull,
        seen: &mut Seen,
    ) {
        let BlockToCull { slot, detail, has_objects, .. } = to_cull;
        let (first, mut landcells_in_view) = (seen.landcells.len(), u64::MAX);
        if has_objects {
            let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[slot]);
            landcells_in_view = root.land.cones.landcells_in_view(scene, &placed);
            self.cull_landcells(scene, start, root, &placed, to_cull, seen);
        }
        let landcells = Span::new(first, seen.landcells.len());
        seen.blocks.push(SeenBlock { slot, detail, landcells_in_view, landcells });
    }

    /// A landcell's buildings and parts are tested whether its land is in view or not.
    // RenderDeviceD3D::DrawSortCell
    fn cull_landcells(
        &mut self,
        scene: &Scene<'_>,
        start: &Start,
        root: &RootViews,
        placed: &PlacedBlock<'_>,
        to_cull: BlockToCull,
        seen: &mut Seen,
    ) {
        let block = placed.block;
        let with_parts = self.landcells_with_parts(scene, placed, &root.land.cones);
        let busy = with_parts | block.built_on;
        if busy == 0 {
            return;
        }
        let order = root.window.cell_order(block.id(), to_cull.detail);
        for (turn, &landcell) in (0..).zip(order).filter(|&(_, &landcell)| busy >> landcell & 1 != 0) {
            let (landcell, first_building) = (usize::from(landcell), seen.buildings.len());
            if block.built_on >> landcell & 1 != 0 {
                self.list_buildings(scene, placed, &root.land.cones, landcell, to_cull.is_land_in_view);
                self.cull_buildings(scene, start, placed, &root.land, seen);
            }
            let (list, first_part) = (&block.lists[landcell], seen.parts.len());
            if with_parts >> landcell & 1 != 0
                && self.parts.test_bounds(scene, placed.offset, list, &self.block_cones)
            {
                let shared = shared_view_vector(scene.screen.eye, placed.offset, landcell);
                let kind = CellKind::Landcell { shared, center: start.center };
                self.parts.cull(scene, placed, list, &self.block_cones, kind, seen);
            }
            let (buildings, parts) =
                (Span::new(first_building, seen.buildings.len()), seen.parts_since(first_part));
            if !buildings.is_empty() || !parts.is_empty() {
                seen.landcells.push(SeenLandcell { turn, buildings, parts });
            }
        }
    }

    /// Narrows the views to a block's parts, and gives a bit for each landcell that may show one.
    fn landcells_with_parts(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, cones: &Cones) -> u64 {
        if !self.block_cones.narrow_to_block(scene, cones, placed) {
            return 0;
        }
        self.parts.begin_block(placed.block);
        // An explanation needs each part's own reason, so it takes no shortcut past the far ones.
        let too_far = match scene.explaining {
            true => 0,
            false => placed.block.draw_distances.passed(-placed.eye.truncate(), &scene.tables.settings),
        };
        let with_parts = placed.block.busy_landcells & !too_far;
        prefetch_parts(scene, placed, with_parts);
        with_parts
    }
}

/// Reads a little of each part that these landcells list. Nothing here waits for a read, so in a world that outgrows
/// the cache the misses overlap, where culling would take them one by one.
fn prefetch_parts(scene: &Scene<'_>, placed: &PlacedBlock<'_>, mut landcells: u64) {
    let mut read = 0;
    while landcells != 0 {
        let list = &placed.block.lists[landcells.trailing_zeros() as usize];
        landcells &= landcells - 1;
        for part in list.parts() {
            let lod = &scene.tables.parts.lod[part.index()];
            read ^= u32::from(lod.mesh_ref.is_some()) ^ u32::from(lod.block.to_bits());
        }
    }
    std::hint::black_box(read);
}

/// The view vector that all parts of a landcell share, if it is far. Its block is at `offset`.
// RenderDeviceD3D::UpdateObjCell
#[inline]
fn shared_view_vector(eye: Vec3, offset: Vec3, landcell: usize) -> Option<ViewVector> {
    let center = (Vec2::new((landcell / 8) as f32, (landcell % 8) as f32) + 0.5) * LANDCELL_SIZE;
    Some(ViewVector::along(((offset.truncate() + center) - eye.truncate()).extend(0.0)))
        .filter(|view_vector| view_vector.distance > SHARED_BEYOND)
}

/// Retail's viewer distance of a point of the frame's space that is listed in `cell`, in metres.
pub fn distance_in_cell(viewpoint: &Viewpoint, cell: CellId, point: Vec3) -> f32 {
    let landcell = usize::from(cell.number()).checked_sub(1).filter(|_| !cell.is_interior());
    let offset = cell.block().offset_from(viewpoint.block);
    let shared = landcell.and_then(|landcell| shared_view_vector(viewpoint.eye, offset, landcell));
    shared.unwrap_or(ViewVector::along(point - viewpoint.eye)).distance
}
