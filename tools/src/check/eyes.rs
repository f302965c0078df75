//! The cameras that rays are cast from.

use std::f32::consts::TAU;

use fastrand::Rng;
use framewalk::glam::{Vec2, Vec3};
use framewalk::{Aabb, Camera, Census, Location};
use framewalk_walk::block::{Building, Target};

use super::BlockGeometry;
use super::room::is_in_open_air;
use crate::start::SKY;

/// About how many poses are sampled, whatever the size of the world.
const POSES: usize = 1200;
const POSES_A_PLACE: usize = 24;
pub const VIEWPORT: [u32; 2] = [1280, 720];
/// How far before a building's portal an eye is, in metres.
const STAND_BACK: [f32; 2] = [0.5, 8.0];

/// Cameras in rooms and round buildings.
pub struct SampleCameras {
    pub cameras: Vec<Camera>,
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

    pub fn gather(&mut self, block: &BlockGeometry<'_>) {
        let world = block.level.world;
        for (cell, room) in block.built.cells.indices().zip(&block.rooms) {
            let portals: Vec<_> = block.built.cells.portals_of(cell).collect();
            for &eye in room.eyes.iter().cycle().take(self.due()) {
                let aim = self.rng.choice(&portals).map_or(eye, |&portal| block.middle(portal));
                self.add(Location::in_cell(block.cell_id(cell), eye), aim - eye);
            }
        }
        block.built.buildings.iter().for_each(|building| self.surround(block, building));
        for (_, portal) in block.portals_of_buildings() {
            for _ in 0..self.due() {
                let (middle, away) =
                    (block.middle(portal), block.front(portal) + self.jitter() * Vec3::new(1.2, 1.2, 0.2));
                let distance = STAND_BACK[0] + self.rng.f32() * (STAND_BACK[1] - STAND_BACK[0]);
                // It stops short of walls and the ground, and takes the cell of whatever it passes into.
                let start =
                    Location::in_block(block.built.id(), middle + block.front(portal) * STAND_BACK[0]);
                let sweep = world.move_sphere(start, start.point() + away * distance, STAND_BACK[0] / 2.0);
                if let Some(eye) =
                    sweep.ok().map(|sweep| sweep.end).filter(|&eye| is_in_open_air(block.level, eye))
                {
                    self.add(eye, middle - eye.point_in(block.built.id()));
                }
            }
        }
    }

    /// Eyes on every side of a building, where a shell that is not whole shows.
    fn surround(&mut self, block: &BlockGeometry<'_>, building: &Building) {
        let world = block.level.world;
        let rooms =
            building.portals.rows().filter_map(|row| match block.built.portals.link[row as usize].to {
                Target::Cell(cell) => Some(block.built.cells.bounds[cell.index()]),
                _ => None,
            });
        let Some(hull) = rooms.reduce(Aabb::union) else { return };
        for _ in 0..self.due() {
            let away = Vec2::from_angle(self.rng.f32() * TAU) * hull.min.distance(hull.max);
            // Coming down from the sky, it stays in the open air.
            let (middle, id) = (hull.center(), block.built.id());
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
