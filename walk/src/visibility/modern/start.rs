//! The root step: where the camera's rays start, the flood from there, and the blocks in the views of the outdoors.

use glam::{Vec2, Vec3, ivec2};

use super::flood::Flood;
use super::zone_of;
use crate::block::terrain::Detail;
use crate::visibility::plan::BlockToCull;
use crate::visibility::{Cones, Frustum, Outdoors, PlacedBlock, Rect, Room, Root, Scene, Start};
use crate::{Aabb, BLOCK_SIZE, BlockId, CellIndex, Plane, ROOT_SLACK, Viewpoint, Zone};

/// What the root finds for the jobs.
#[derive(Default)]
pub(crate) struct RootViews {
    pub(crate) frustum: Frustum,
    /// The view of each of the [rooms](Start::rooms).
    pub(super) room_views: Vec<Rect>,
    /// The cones of the views of the outdoors.
    pub(crate) outdoor_cones: Cones,
    pub(crate) blocks: Vec<BlockToCull>,
    /// Whether every room in the frustum has been listed, so that no portal needs a test.
    pub(crate) has_all_rooms: bool,
    flood: Flood,
    whole_view: Cones,
}

impl RootViews {
    pub(in crate::visibility) fn find(&mut self, scene: &Scene<'_>, start: &mut Start) {
        let view: &Viewpoint = scene.screen;
        self.frustum = Frustum::new(view);
        self.room_views.clear();
        self.blocks.clear();
        self.whole_view.clear();
        self.whole_view.push(self.frustum.planes(Rect::viewport(view)));

        if scene.is_sun {
            self.has_all_rooms = false;
            start.outdoor_views.push(Rect::viewport(view));
            return self.find_outdoors(scene, start);
        }

        // Without an outdoors, a ray that starts outside every room can meet any of them.
        let is_void_outside = !scene.tables.blocks.have_outdoors();
        self.has_all_rooms = view.ignore_portals
            || has_rays_from_eye(view) && (start.root == Root::Nowhere || scene.tables.starts_in_wall(view))
            || view.orthographic
                && (is_void_outside && !starts_in_one_room(scene) || scene.tables.starts_in_wall(view));
        if !self.has_all_rooms {
            self.flood_from_ray_starts(scene, start);
            match (start.root, start.rooms.first()) {
                (Root::Nowhere, None) => self.has_all_rooms = true,
                (Root::Nowhere, Some(&room)) => start.root = Root::Indoors(room),
                _ => {}
            }
        }
        if self.has_all_rooms {
            self.list_rooms_in_frustum(scene, start);
        }
        if !start.outdoor_views.is_empty() {
            self.find_outdoors(scene, start);
        }
    }

    /// The zone that the eye's rays start in.
    pub(super) fn root_zone(&self, scene: &Scene<'_>, start: &Start) -> Zone {
        match start.root {
            Root::Indoors(room) => zone_of(&scene.tables.blocks[room.block], room.cell),
            Root::Outdoors | Root::Nowhere => Zone::OUTDOORS,
        }
    }

    fn flood_from_ray_starts(&mut self, scene: &Scene<'_>, start: &mut Start) {
        let view: &Viewpoint = scene.screen;
        let eye_root = if has_rays_from_eye(view) { start.root } else { Root::Nowhere };
        let planes = start_planes(view);
        let has_planes = planes.iter().any(Option::is_some);
        // A ray from the eye changes its zone only at a portal, wherever the near plane is.
        let eye_zone = has_rays_from_eye(view).then(|| self.root_zone(scene, start));
        let may_start_in = |zone: Zone| eye_zone.is_none_or(|eye_zone| eye_zone == zone);
        if eye_root == Root::Outdoors
            || has_planes && may_start_in(Zone::OUTDOORS) && !starts_in_one_room(scene)
        {
            Rect::viewport(view).add_to(&mut start.outdoor_views);
            start.seen.counts.views += 1;
            start.seen.note_start(scene, None);
        }
        let eye_room = if let Root::Indoors(room) = eye_root { Some(room) } else { None };
        if !has_planes {
            if let Some(room) = eye_room {
                let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[room.block]);
                Self::flood_block(
                    &mut self.flood,
                    &self.frustum,
                    scene,
                    &placed,
                    [room.cell].into_iter(),
                    start,
                    &mut self.room_views,
                );
            }
            return;
        }
        for block in scene.tables.blocks.iter() {
            let placed = PlacedBlock::new(scene.screen, block);
            let seeds = placed.cells.indices().filter(|&cell| {
                // A ray that starts just behind a portal of a cell starts in that cell.
                let Aabb { min, max } = placed.cells.bounds[cell.index()];
                let bounds = Aabb { min: min - ROOT_SLACK, max: max + ROOT_SLACK };
                eye_room == Some(Room { block: block.slot, cell })
                    || planes.iter().flatten().any(|&plane| touches(bounds, placed.offset, plane))
                        && self.whole_view.admit_box(bounds, placed.offset)
                        && may_start_in(zone_of(block, cell))
            });
            Self::flood_block(
                &mut self.flood,
                &self.frustum,
                scene,
                &placed,
                seeds,
                start,
                &mut self.room_views,
            );
        }
    }

    /// Floods one block from cells that have the whole view.
    fn flood_block(
        flood: &mut Flood,
        frustum: &Frustum,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        seeds: impl Iterator<Item = CellIndex>,
        start: &mut Start,
        room_views: &mut Vec<Rect>,
    ) {
        framewalk_jobs::zone!("flood");
        flood.begin(placed);
        for cell in seeds {
            flood.enter(cell, Rect::viewport(scene.screen), &mut start.seen);
            start.seen.note_start(scene, Some(placed.block.cell_id(cell)));
        }
        flood.spread(scene, frustum, placed, &mut start.seen, |view| view.add_to(&mut start.outdoor_views));
        for (cell, view) in flood.reached() {
            start.rooms.push(Room { block: placed.block.slot, cell });
            room_views.push(view);
        }
    }

    fn list_rooms_in_frustum(&mut self, scene: &Scene<'_>, start: &mut Start) {
        let whole = Rect::viewport(scene.screen);
        for block in scene.tables.blocks.iter() {
            let (cells, offset) = (&block.built.cells, block.id().offset_from(scene.screen.block));
            for cell in
                cells.indices().filter(|cell| self.whole_view.admit_box(cells.bounds[cell.index()], offset))
            {
                start.rooms.push(Room { block: block.slot, cell });
                self.room_views.push(whole);
                start.seen.note_start(scene, Some(block.cell_id(cell)));
            }
        }
        whole.add_to(&mut start.outdoor_views);
        start.seen.note_start(scene, None);
    }

    /// Lists the sky, and the blocks of the landscape that may have something in view.
    fn find_outdoors(&mut self, scene: &Scene<'_>, start: &mut Start) {
        framewalk_jobs::zone!("blocks in view");
        start.reach_outdoors(scene, Outdoors::Seen);
        if !scene.is_sun {
            start.list_sky(scene, true, |_| true);
        }
        self.outdoor_cones.clear();
        for &view in &start.outdoor_views {
            self.outdoor_cones.push(self.frustum.planes(view));
            if scene.tracing {
                start.seen.note_view(None, &view.corners());
            }
        }
        let (blocks, settings) = (&scene.tables.blocks, &scene.tables.settings);
        let steps = -i32::from(settings.landscape_radius)..=settings.landscape_radius.into();
        for step in steps.clone().flat_map(|x| steps.clone().map(move |y| ivec2(x, y))) {
            let Some(block) = BlockId::at(start.center + step).and_then(|id| blocks.get(id)) else {
                continue;
            };
            let (row, offset) = (block.slot.index(), block.id().offset_from(scene.screen.block));
            // Without terrain the heights are infinite, which no test of a box can take.
            let [floor, ceiling] = blocks.z_range[row].map(|z| z.clamp(-f32::MAX / 4.0, f32::MAX / 4.0));
            let land = Aabb { min: Vec3::Z * (floor - 1.0), max: Vec2::splat(BLOCK_SIZE).extend(ceiling) };
            let is_land_in_view = self.outdoor_cones.admit_box(land, offset);
            let has_objects = step.abs().max_element() <= settings.object_rings().into();
            let sticks_into_view = || {
                has_objects
                    && self
                        .outdoor_cones
                        .admit_box(blocks.reach[row].union(block.built.buildings_bounds), offset)
            };
            let has_outdoors = block.busy_landcells != 0 || block.built.terrain.is_some();
            if has_outdoors && (is_land_in_view || sticks_into_view()) {
                let (slot, detail) = (block.slot, Detail::Full);
                let piece = |landcells| BlockToCull { slot, detail, has_objects, is_land_in_view, landcells };
                self.blocks.extend(BlockToCull::pieces(block).map(piece));
            }
        }
    }
}

/// Whether the rays of a view start at its eye: it is in perspective, and no clip plane cuts the eye away.
pub(crate) fn has_rays_from_eye(view: &Viewpoint) -> bool {
    !view.orthographic && view.clip_plane.is_none_or(|plane| plane.distance(view.eye) >= 0.0)
}

/// The near plane and the clip plane, each if it can lie in other cells than the eye and so start rays there.
fn start_planes(view: &Viewpoint) -> [Option<Plane>; 2] {
    let from_eye = has_rays_from_eye(view);
    [(!from_eye || view.near > ROOT_SLACK).then(|| view.near_plane()), view.clip_plane.filter(|_| !from_eye)]
}

/// Whether a plane of the frame's space touches a box of the block at `offset`.
fn touches(bounds: Aabb, offset: Vec3, plane: Plane) -> bool {
    let plane = Plane { d: plane.distance(offset), ..plane };
    bounds.reach(plane).min(bounds.reach(plane.flipped())) >= 0.0
}

/// Whether all the rays start in one convex room, as those of a frustum that is fitted to a mirror do.
fn starts_in_one_room(scene: &Scene<'_>) -> bool {
    let view: &Viewpoint = scene.screen;
    let corners = Rect::viewport(view).corners().map(|pixel| {
        let (origin, step) = view.ray(view.pixel_to_ndc(pixel));
        let on_near_plane = origin + step * view.near;
        match view.clip_plane.filter(|plane| plane.distance(on_near_plane) < 0.0) {
            None => Some((on_near_plane, false)),
            Some(plane) if plane.normal.dot(step) > 0.0 => {
                Some((on_near_plane - step * (plane.distance(on_near_plane) / plane.normal.dot(step)), true))
            }
            Some(_) => None,
        }
    });
    // If the corners start on one plane, all other rays start between them.
    let Some((first, on_clip_plane)) = corners[0] else { return false };
    let room = scene.tables.interior_at(view.block, first).and_then(|cell| scene.tables.interior(cell));
    room.is_some_and(|(block, cell)| {
        let (built, offset) = (&block.built, block.id().offset_from(view.block));
        let holds = |(point, plane)| {
            plane == on_clip_plane && built.cells.contains(cell, &built.portals, point - offset)
        };
        built.cells.volume[cell.index()].convex && corners.iter().all(|corner| corner.is_some_and(holds))
    })
}
