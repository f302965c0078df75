//! A town of 10,000 meshes, in three apps that take turns frame by frame: without the plugin, with occluders alone, and
//! with portals too. It prints how many meshes each keeps, and what the plugin costs beside Bevy's visibility check.

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/headless/game.rs"]
mod game;
#[path = "../tests/headless/town.rs"]
mod town;

use std::time::{Duration, Instant};

use bevy_camera::visibility::check_visibility_cpu_culling;
use bevy_camera::{PerspectiveProjection, Projection};
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3, vec3};
use bevy_tasks::ComputeTaskPool;
use bevy_transform::components::Transform;
use fastrand::Rng;
use framewalk_bevy::Portal;

use crate::game::Game;
use crate::town::{PITCH, Part, spawn_town};

const MESHES: usize = 10_000;
/// Houses along each side.
const SIDE: u32 = 10;
const POSES: usize = 200;
/// Each pose is timed so often, and the quickest frame counts.
const FRAMES_A_POSE: usize = 5;
/// How many props move in each frame.
const MOVING: usize = 100;

/// One of the three apps.
struct Town {
    game: Game,
    camera: Entity,
    moving: Vec<Entity>,
}

impl Town {
    fn new(mut game: Game, has_portals: bool) -> Self {
        let world = game.app.world_mut();
        spawn_town(world, &game.cube, SIDE, MESHES, &mut Rng::with_seed(1));
        let portals: Vec<_> = world.query_filtered::<Entity, With<Portal>>().iter(world).collect();
        portals.into_iter().filter(|_| !has_portals).for_each(|portal| _ = world.despawn(portal));
        let mut parts = world.query::<(Entity, &Part)>();
        let props = parts.iter(world).filter(|&(_, &part)| part == Part::Prop).map(|(entity, _)| entity);
        let (moving, camera) = (props.take(MOVING).collect(), game.camera(Vec3::Y, Vec3::X));
        let lens = PerspectiveProjection {
            fov: 60_f32.to_radians(),
            aspect_ratio: 16.0 / 9.0,
            ..Default::default()
        };
        game.entity(camera).insert(Projection::Perspective(lens));
        Self { game, camera, moving }
    }

    /// The time of one whole frame.
    fn frame(&mut self, pose: Transform) -> Duration {
        *self.game.edit::<Transform>(self.camera) = pose;
        for &prop in &self.moving {
            self.game.edit::<Transform>(prop).rotate_y(0.01);
        }
        timed(|| self.game.app.update())
    }

    fn kept(&self) -> usize {
        self.game.visible(self.camera).len()
    }
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

fn median<T: Ord + Copy>(values: impl Iterator<Item = T>) -> T {
    let mut values: Vec<_> = values.collect();
    values.sort();
    values[values.len() / 2]
}

/// A pose at an offset from the middle of any house, turned any way.
fn pose(rng: &mut Rng, offset: Vec3, pitch: f32) -> Transform {
    let house = vec3(rng.u32(..SIDE) as f32, 0.0, rng.u32(..SIDE) as f32) * PITCH;
    let turn = Quat::from_rotation_y(rng.f32() * std::f32::consts::TAU) * Quat::from_rotation_x(pitch);
    Transform::from_translation(house + offset).with_rotation(turn)
}

fn main() {
    let mut towns = [
        Town::new(Game::without_plugin(), true),
        Town::new(Game::new(), false),
        Town::new(Game::new(), true),
    ];
    let (start, mut frames) = (Instant::now(), Vec::new());
    while !towns[2].game.rooms().are_current() {
        frames.push(towns[2].frame(Transform::from_xyz(-9.0, 1.7, 80.0)));
        std::thread::sleep(Duration::from_millis(10));
    }
    println!(
        "{MESHES} meshes, {} compute threads. {} rooms were found in {:.2?}. Frames meanwhile: the first {:.1?}, the \
         median {:.1?}, the slowest of the rest {:.1?}.\n",
        ComputeTaskPool::get().thread_num(),
        towns[2].game.rooms().count(),
        start.elapsed(),
        frames[0],
        median(frames.iter().copied()),
        frames[1..].iter().max().expect("rooms wait for their walls to rest"),
    );
    for town in &mut towns {
        (0..100).for_each(|_| _ = town.frame(Transform::IDENTITY));
    }

    println!(
        "| Camera | Bevy keeps | With occluders | And portals | Bevy's check, µs | Occluders add | With portals |"
    );
    println!("|---|---|---|---|---|---|---|");
    let rng = &mut Rng::with_seed(2);
    for (name, offset, pitch) in [
        ("In a street", vec3(PITCH / 2.0, 1.7, 2.0), 0.0),
        ("In a room", vec3(2.5, 1.7, 2.5), 0.0),
        ("Over the roofs", vec3(0.0, 25.0, 0.0), -0.5),
    ] {
        let (mut kept, mut samples) = ([0; 3], Vec::new());
        for _ in 0..POSES {
            let (pose, mut quickest, mut check) =
                (pose(rng, offset, pitch), [Duration::MAX; 3], Duration::MAX);
            for _ in 0..FRAMES_A_POSE {
                for (town, quickest) in towns.iter_mut().zip(&mut quickest) {
                    *quickest = town.frame(pose).min(*quickest);
                }
                let world = towns[0].game.app.world_mut();
                check = check.min(timed(|| world.run_system_cached(check_visibility_cpu_culling).unwrap()));
            }
            kept.iter_mut().zip(&towns).for_each(|(kept, town)| *kept += town.kept());
            samples.push([
                check,
                quickest[1].saturating_sub(quickest[0]),
                quickest[2].saturating_sub(quickest[0]),
            ]);
        }
        let [bevy, occluders, portals] = kept.map(|kept| kept / POSES);
        let [check, some, all] =
            [0, 1, 2].map(|column| median(samples.iter().map(|row| row[column])).as_micros());
        let [some, all] = [some, all].map(|cost| format!("{cost} ({:.1}×)", cost as f64 / check as f64));
        println!("| {name} | {bevy} | {occluders} | {portals} | {check} | {some} | {all} |");
    }
}
