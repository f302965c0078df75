//! What rays through the geometry alone hit, and the walk leaves out.

use std::collections::HashSet;
use std::f32::consts::TAU;

use anyhow::Result;
use fastrand::Rng;
use framewalk::files::NamedCamera;
use framewalk::glam::{Vec2, Vec3, vec2};
use framewalk::{Aabb, Camera, Census, Frame, Invalid, Location, Names, PartId, World};
use framewalk_walk::block::{Building, Target};
use framewalk_walk::ray_check::RayCheck;

use super::BlockGeometry;
use crate::open::Opened;
use crate::report::progress_bar;
use crate::start::SKY;

/// About how many poses are sampled, whatever the size of the world.
const POSES: usize = 1200;
const POSES_A_PLACE: usize = 24;
const RAY_GRID: [u16; 2] = [32, 18];
const VIEWPORT: [u32; 2] = [1280, 720];
const MAX_REPORTS: usize = 20;
/// How far before a building's portal an eye is, in metres.
const STAND_BACK: [f32; 2] = [0.5, 8.0];

/// Cameras in rooms and round buildings.
pub struct SampleCameras {
    cameras: Vec<Camera>,
    /// The poses that each room or portal is due, and what is left over of that from the last.
    share: f32,
    owed: f32,
    rng: Rng,
}

impl SampleCameras {
    pub fn new(census: Census) -> Self {
        let share =
            (POSES as f32 / (census.cells + 3 * census.buildings).max(1) as f32).min(POSES_A_PLACE as f32);
        Self { cameras: Vec::new(), share, owed: 0.0, rng: Rng::with_seed(1) }
    }

    pub fn gather(&mut self, level: &BlockGeometry<'_>, world: &World) {
        for (cell, room) in level.block.cells.indices().zip(&level.rooms) {
            let portals: Vec<_> = level.block.cells.portals_of(cell).collect();
            for &eye in room.eyes.iter().cycle().take(self.due()) {
                let aim = self.rng.choice(&portals).map_or(eye, |&portal| level.middle(portal));
                self.add(Location::in_cell(level.cell_id(cell), eye), aim - eye);
            }
        }
        level.block.buildings.iter().for_each(|building| self.surround(level, world, building));
        for (_, portal) in level.portals_of_buildings() {
            for _ in 0..self.due() {
                let (middle, away) =
                    (level.middle(portal), level.front(portal) + self.jitter() * Vec3::new(1.2, 1.2, 0.2));
                let distance = STAND_BACK[0] + self.rng.f32() * (STAND_BACK[1] - STAND_BACK[0]);
                // It stops short of walls and the ground, and takes the cell of whatever it passes into.
                let start =
                    Location::in_block(level.block.id(), middle + level.front(portal) * STAND_BACK[0]);
                let sweep = world.move_sphere(start, start.point() + away * distance, STAND_BACK[0] / 2.0);
                if let Some(eye) = sweep.ok().map(|sweep| sweep.end) {
                    self.add(eye, middle - eye.point_in(level.block.id()));
                }
            }
        }
    }

    /// Eyes on every side of a building, where a shell that is not whole shows.
    fn surround(&mut self, level: &BlockGeometry<'_>, world: &World, building: &Building) {
        let rooms =
            building.portals.rows().filter_map(|row| match level.block.portals.link[row as usize].to {
                Target::Cell(cell) => Some(level.rooms[cell.index()].bounds),
                _ => None,
            });
        let Some(hull) = rooms.reduce(Aabb::union) else { return };
        for _ in 0..self.due() {
            let away = Vec2::from_angle(self.rng.f32() * TAU) * hull.min.distance(hull.max);
            // Coming down from the sky, it stays in the open air.
            let (middle, id) = (hull.center(), level.block.id());
            let to = middle + away.extend(0.0);
            if let Ok(sweep) = world.move_sphere(Location::in_block(id, to.with_z(SKY)), to, STAND_BACK[0]) {
                self.add(sweep.end, middle - sweep.end.point_in(id));
            }
        }
    }

    fn due(&mut self) -> usize {
        let owed = self.owed + self.share;
        self.owed = owed.fract();
        owed as usize
    }

    fn jitter(&mut self) -> Vec3 {
        Vec3::from_array(std::array::from_fn(|_| self.rng.f32() - 0.5))
    }

    fn add(&mut self, eye: Location, toward: Vec3) {
        let forward = toward.normalize_or_zero() + self.jitter();
        self.cameras.push(Camera::new(eye, forward.normalize_or(Vec3::Y), VIEWPORT));
    }
}

/// Gives how many poses there were.
pub fn check(opened: &Opened, eyes: SampleCameras, faults: &mut Vec<Invalid>) -> Result<usize> {
    let Opened { world, names, own_poses, .. } = opened;
    let SampleCameras { cameras, mut rng, .. } = eyes;
    let cameras: Vec<_> =
        opened.walkable(own_poses.clone()).into_iter().map(|pose| pose.camera).chain(cameras).collect();
    let Some(first) = cameras.first() else { return Ok(0) };
    let (rays, progress) = (RayCheck::new(world.tables(), first.eye.block()), progress_bar(cameras.len())?);
    let (mut frame, mut reported) = (Frame::new(), HashSet::new());
    for camera in &cameras {
        world.walk(camera, &mut frame)?;
        let (sight, shift) = (rays.sight(frame.recording()), vec2(rng.f32(), rng.f32()));
        let square =
            vec2(camera.viewport[0] as f32, camera.viewport[1] as f32) / Vec2::from(RAY_GRID.map(f32::from));
        let squares = (0..RAY_GRID[0]).flat_map(|x| (0..RAY_GRID[1]).map(move |y| vec2(x.into(), y.into())));
        for pixel in squares.map(|corner| (corner + shift) * square) {
            let Some(hit) = sight.omission(pixel).filter(|_| reported.len() < MAX_REPORTS) else { continue };
            if reported.insert(hit.part) {
                let pose = NamedCamera::new(format!("omission-{}", reported.len()), *camera);
                faults.push(fault(name_of(world, names, hit.part), pixel, &pose));
            }
        }
        progress.inc(1);
    }
    Ok(cameras.len())
}

fn name_of(world: &World, names: &Names, part: PartId) -> String {
    let of_object = world.owner_of(part).map(|(object, _)| names.object(object));
    let of_shell = || {
        let block = world.tables().blocks.iter().find(|block| block.parts.range().contains(&part.index()))?;
        let cell = block.built.cells.indices().find(|&cell| block.shell_part(cell) == part);
        let building =
            (0..block.built.buildings.len() as u32).find(|&index| block.building_part(index) == part);
        cell.map(|cell| names.cell(block.cell_id(cell)))
            .or(building.map(|index| names.building(block.id(), index)))
    };
    of_object.or_else(of_shell).unwrap_or_else(|| "the terrain".into())
}

fn fault(item: String, pixel: Vec2, pose: &NamedCamera) -> Invalid {
    let fault = format_args!(
        "is in sight at pixel ({:.0}, {:.0}) and is not drawn; keep it inside its own room, put a portal in each \
         opening on the way, and give a building an outer shell. To see it, save this as a poses file: [{pose}]",
        pixel.x, pixel.y
    );
    Invalid::new(item, fault)
}
