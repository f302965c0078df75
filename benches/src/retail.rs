//! The real Arwic, from the user's own DAT files.

use std::f32::consts::FRAC_PI_4;
use std::path::Path;
use std::time::Duration;

use framewalk::dat::DatFolder;
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{BlockId, Camera, Location, Rules, Settings, StreamSettings, World};

use crate::subject::Subject;

const ARWIC: BlockId = BlockId::new(0xC6, 0xA9);
const VIEWPORT: [u32; 2] = [1280, 720];
const EYE_HEIGHT: f32 = 1.7;
const ROOMS: usize = 4;

/// The blocks round Arwic. The tour looks eight ways from the middle of the town, and ahead in a few of its rooms.
pub fn open(folder: &Path, rules: Rules) -> Result<Subject, Box<dyn std::error::Error>> {
    let mut world = World::new(Settings::new(rules));
    world.stream_from(DatFolder::open(folder)?, StreamSettings::default());
    let above = Location::outdoors(ARWIC, vec3(96.0, 96.0, 2000.0));
    world.await_blocks(above, Duration::MAX)?;
    let ground = world.pick(above, Vec3::NEG_Z, f32::INFINITY).ok_or("it has no ground in block C6A9")?;

    let eye = Location::in_block(ARWIC, ground.location.point() + Vec3::Z * EYE_HEIGHT);
    let outdoors = (0..8_u8).map(|turn| (eye, Quat::from_rotation_z(f32::from(turn) * FRAC_PI_4) * Vec3::Y));
    let rooms = world.cells(ARWIC).step_by(world.cells(ARWIC).count().div_ceil(ROOMS).max(1));
    let indoors =
        rooms.map(|room| (Location::in_cell(room.id, room.transform.apply(room.bounds.center())), Vec3::Y));
    let cameras = outdoors.chain(indoors).map(|(eye, forward)| Camera::new(eye, forward, VIEWPORT)).collect();
    Ok(Subject::new(world, None, cameras))
}
