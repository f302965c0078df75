//! The free camera, which passes through walls.

use framewalk::glam::{Quat, Vec2, Vec3};
use framewalk::{BlockId, Camera, Location, World};

use super::keys::Steering;
use crate::start::heading_of;

/// Metres a second: at ease, and hurried.
const SPEED: [f32; 2] = [6.0, 40.0];
const METRES_A_NOTCH: f32 = 1.0;
/// Short of straight up and down, where there is no heading.
const MAX_PITCH: f32 = 89_f32.to_radians();
/// Metres from a block's corner, within the engine's range.
const MAX_COORDINATE: f32 = 60_000.0;

pub struct Flight {
    /// Until it is steered, it is the one that the flight began with, bit for bit.
    pub camera: Camera,
    /// The block of the room that it was last in. A dungeon may reach far beyond its block's square.
    home: BlockId,
}

impl Flight {
    pub fn new(camera: Camera) -> Self {
        Self { camera, home: camera.eye.block() }
    }

    pub fn advance(&mut self, world: &World, steering: Steering, seconds: f32) {
        let camera = &mut self.camera;
        let heading = Quat::from_rotation_z(heading_of(camera.forward) + steering.turn.x);
        if steering.turn != Vec2::ZERO {
            let pitch = camera.forward.z.atan2(camera.forward.truncate().length()) + steering.turn.y;
            camera.forward = heading * Quat::from_rotation_x(pitch.clamp(-MAX_PITCH, MAX_PITCH)) * Vec3::Y;
            camera.up = Vec3::Z;
        }
        let (forward, push) = (camera.forward.normalize(), steering.push);
        let direction = (heading * push.with_y(0.0) + forward * push.y).normalize_or_zero();
        let step = direction * SPEED[usize::from(steering.is_hurried)] * seconds
            + forward * steering.zoom * METRES_A_NOTCH;
        if step != Vec3::ZERO {
            let to = (camera.eye.point() + step).clamp_length_max(MAX_COORDINATE);
            self.camera.eye = self.located(world, world.move_point(self.camera.eye, to));
        }
    }

    /// An eye that has followed portals, with its cell put right if it has gone through a wall.
    fn located(&mut self, world: &World, eye: Location) -> Location {
        let at_home = Location::in_block(self.home, eye.point_in(self.home));
        match [eye, at_home].into_iter().filter_map(|at| world.cell_at(at)).find(|cell| cell.is_interior()) {
            Some(room) => {
                self.home = room.block();
                Location::in_cell(room, eye.point_in(room.block()))
            }
            None => Location::outdoors(eye.block(), eye.point()),
        }
    }
}
