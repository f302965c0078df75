//! A block's turn: its landcells culled, and each one's terrain, buildings and parts in order.

use glam::{Vec2, Vec3};

use super::kernels::is_square_in_view;
use super::parts::{Setting, ViewVector};
use super::rings::cell_order;
use super::window::BlockTurn;
use super::{Culler, LandViews, Pick, Scene, SquareLanes, Window};
use crate::block::terrain::Detail;
use crate::flood::PlacedBlock;
use crate::tables::{BOUND_SLACK, SHARED_BEYOND};
use crate::view::Cones;
use crate::{
    Aabb, BLOCK_SIZE, CellId, Command, Draw, DrawState, LANDCELL_SIZE, Op, Span, TraceEvent, Viewpoint,
};

impl Culler {
    // RenderDeviceD3D::DrawBlock
    pub fn block_turn(&mut self, scene: &Scene<'_>, window: &Window, views: &LandViews, turn: BlockTurn) {
        let block = &scene.tables.blocks[turn.slot];
        let placed = PlacedBlock::new(scene.screen, block);
        let detail = Detail::of_slot(turn.from_center, scene.tables.settings.detail_radius);
        let order =
            cell_order(detail.side(), block.id().xy() - window.viewer().block_xy(), window.viewer().square());
        let (in_view, with_parts) = match detail {
            Detail::Full => (
                landcells_in_view(scene, &placed, &views.cones),
                self.landcells_with_parts(scene, &placed, &views.cones),
            ),
            _ => (u64::MAX, 0),
        };
        let built_on = if matches!(detail, Detail::Full) { block.built_on } else { 0 };
        let busy = with_parts | built_on;
        self.picks.landcells.push((turn.slot, in_view));

        let mut rest = order;
        while !rest.is_empty() {
            // Terrain is copied in runs, each up to a landcell that has more to draw.
            let stop = rest.iter().position(|&cell| busy >> cell & 1 != 0);
            let run;
            (run, rest) = rest.split_at(stop.map_or(rest.len(), |stop| stop + 1));
            self.terrain(scene, &placed, detail, run, in_view);
            let Some(landcell) = stop.map(|stop| usize::from(run[stop])) else { break };

            // Its buildings and parts have their turn whether it is in view or not.
            // RenderDeviceD3D::DrawSortCell
            let before = self.picks.steps.len();
            if built_on >> landcell & 1 != 0 {
                self.building_turns(scene, &placed, views, block.built.buildings_in(landcell), turn.in_view);
            }
            if with_parts >> landcell & 1 != 0 {
                self.landcell_parts(scene, &placed, window, landcell);
            }
            // The lists were short after the last valve, so only a turn that picked something can have filled one.
            if self.picks.steps.len() > before {
                self.picks.steps.push(Pick::Valve);
            }
        }
    }

    /// Narrows the views to a block's parts, and gives a bit for each landcell that may draw one.
    fn landcells_with_parts(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, cones: &Cones) -> u64 {
        let Aabb { min, max } = scene.tables.blocks.reach[placed.block.slot.index()];
        let slack = (placed.offset.abs() + scene.screen.eye.abs() + min.abs().max(max.abs())).element_sum()
            * BOUND_SLACK;
        self.block_cones
            .narrow(cones, Aabb { min: min + placed.offset - slack, max: max + placed.offset + slack });
        if self.block_cones.iter().len() == 0 {
            return 0;
        }
        self.sorter.begin_block(placed.block);
        let passed = placed.block.draw_distances.passed(-placed.eye.truncate(), &scene.tables.settings);
        let with_parts = placed.block.busy_landcells & !passed;
        fetch_parts(scene, placed, with_parts);
        with_parts
    }

    // RenderDeviceD3D::DrawLandCell
    #[inline]
    fn terrain(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        detail: Detail,
        cells: &[u8],
        in_view: u64,
    ) {
        let part = placed.block.terrain_part();
        let Some(mesh_ref) = scene.tables.parts.lod[part.index()].mesh_ref else { return };
        let first = detail.first_subset();
        let seen = || cells.iter().copied().filter(|cell| in_view >> cell & 1 != 0);
        let draw = |cell| {
            Command::from(Op::Draw(Draw::new(
                mesh_ref.mesh,
                first + u16::from(cell),
                DrawState::OPAQUE,
                part,
                None,
            )))
        };
        let rows = Span::append(&mut self.picks.terrain, seen().map(draw));
        match self.picks.steps.last_mut() {
            _ if rows.is_empty() => {}
            Some(Pick::Terrain(run)) => run.end = rows.end,
            _ => self.picks.steps.push(Pick::Terrain(rows)),
        }
        if scene.tracing {
            self.picks.trace.extend(seen().map(|index| TraceEvent::Terrain {
                block: placed.block.id(),
                side: detail.side(),
                index,
            }));
        }
    }

    #[inline]
    fn landcell_parts(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        window: &Window,
        landcell: usize,
    ) {
        let list = &placed.block.lists[landcell];
        if self.sorter.test_bounds(scene, placed.offset, list, &self.block_cones) {
            let setting = Setting::Landcell {
                shared: shared_view_vector(scene.screen.eye, placed.offset, landcell),
                window_center: window.center,
            };
            self.sorter.pick(scene, placed, list, &self.block_cones, setting, &mut self.picks);
        }
    }
}

/// Reads a little of each part that these landcells list. Nothing here waits for a read, so in a world that outgrows
/// the cache the misses overlap, where the turns would take them one by one.
fn fetch_parts(scene: &Scene<'_>, placed: &PlacedBlock<'_>, mut landcells: u64) {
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

/// The bearing that all parts of a landcell share, if it is far. Its block is at `offset`.
// RenderDeviceD3D::UpdateObjCell
#[inline]
fn shared_view_vector(eye: Vec3, offset: Vec3, landcell: usize) -> Option<ViewVector> {
    let center = (Vec2::new((landcell / 8) as f32, (landcell % 8) as f32) + 0.5) * LANDCELL_SIZE;
    Some(ViewVector::along(((offset.truncate() + center) - eye.truncate()).extend(0.0)))
        .filter(|view_vector| view_vector.distance > SHARED_BEYOND)
}

/// The viewer distance of a point of the frame's space that is listed in `cell`, in metres.
pub fn distance_in_cell(viewpoint: &Viewpoint, cell: CellId, point: Vec3) -> f32 {
    shared_view_vector_in(viewpoint, cell).unwrap_or(ViewVector::along(point - viewpoint.eye)).distance
}

pub(super) fn shared_view_vector_in(viewpoint: &Viewpoint, cell: CellId) -> Option<ViewVector> {
    let landcell = usize::from(cell.number()).checked_sub(1).filter(|_| !cell.is_interior())?;
    shared_view_vector(viewpoint.eye, cell.block().offset_from(viewpoint.block), landcell)
}

/// A bit for each landcell of a block that is not out of every view.
// LScape::landcell_check
fn landcells_in_view(scene: &Scene<'_>, placed: &PlacedBlock<'_>, cones: &Cones) -> u64 {
    let z_range @ [floor, ceiling] = scene.tables.blocks.z_range[placed.block.slot.index()];
    let Vec3 { x: west, y: south, .. } = placed.offset;
    let y = std::array::from_fn(|row| south + row as f32 * LANDCELL_SIZE);
    let columns: [_; 8] = std::array::from_fn(|column| SquareLanes {
        x: [west + column as f32 * LANDCELL_SIZE; 8],
        y,
        floor: [floor; 8],
        ceiling: [ceiling; 8],
    });
    let mut in_view = [0; 8];
    for planes in
        cones.iter().filter(|planes| is_square_in_view(placed.offset.truncate(), BLOCK_SIZE, z_range, planes))
    {
        scene.kernels.squares(&columns, LANDCELL_SIZE, planes, &mut in_view);
    }
    u64::from_le_bytes(in_view)
}
