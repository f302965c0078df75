//! Ten thousand frames of travel and teleports over a slow, unordered and unreliable source.
//!
//! It counts the heap, so it has a binary to itself. With `--nocapture` it prints its timings.

#[allow(dead_code)]
#[path = "living/village.rs"]
mod village;

use std::alloc::System;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use fastrand::Rng;
use framewalk::glam::{Quat, Vec2, Vec3, vec3};
use framewalk::*;
use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use village::{Countryside, cube};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const FRAMES: usize = 10_000;
const FRAMES_A_TRIP: usize = 400;
const FRAMES_A_SAMPLE: usize = 23;
const DT: f32 = 1.0 / 60.0;

/// A command with no row number in it.
#[derive(Debug, PartialEq)]
enum Stable {
    Draw {
        positions: Vec<Vec3>,
        subset: u16,
        state: DrawState,
        pose: Pose,
        /// What it is cut to. Zones are numbered in the order in which the draws first name them.
        zones: Option<[usize; 2]>,
        owner: Option<(Result<ObjectId, usize>, usize)>,
    },
    Panel(bool, Vec<PanelVertex>),
    Other(Op),
}

/// The frame's commands without those of emitters. A mover is named by its place in `movers`.
fn stable_commands(world: &World, frame: &Frame, movers: &[MoverId]) -> Vec<(Stage, Stable)> {
    let (mut stage, mut commands) = (Stage::Sky, Vec::new());
    let mut zones: Option<[Zone; 2]> = None;
    let mut numbers = HashMap::from([(Zone::OUTDOORS, 0)]);
    let mut number_of = |zone: Zone| {
        let next = numbers.len();
        *numbers.entry(zone).or_insert(next)
    };
    let corners =
        |rows: std::ops::Range<u32>| frame.panel_vertices()[rows.start as usize..rows.end as usize].to_vec();
    for command in frame.commands() {
        let stable = match command.op() {
            Op::Stage(next) => {
                stage = next;
                continue;
            }
            Op::Draw(draw) => {
                let owner = match world.owner_of(draw.part) {
                    Some((ObjectId::Mover(mover), part)) => {
                        match movers.iter().position(|&known| known == mover) {
                            Some(number) => Some((Err(number), part)),
                            None => continue,
                        }
                    }
                    other => other.map(|(object, part)| (Ok(object), part)),
                };
                let positions = world
                    .mesh(draw.mesh)
                    .unwrap()
                    .vertices()
                    .iter()
                    .take(24)
                    .map(|vertex| vertex.position)
                    .collect();
                Stable::Draw {
                    positions,
                    subset: draw.subset,
                    state: draw.state,
                    zones: zones.map(|zones| zones.map(&mut number_of)),
                    pose: world.pose_of(frame, draw).unwrap(),
                    owner,
                }
            }
            Op::Punch(rows) => Stable::Panel(true, corners(rows)),
            Op::Seal(rows) => Stable::Panel(false, corners(rows)),
            Op::CutToZones(next) => {
                zones = next;
                continue;
            }
            other => Stable::Other(other),
        };
        commands.push((stage, stable));
    }
    commands
}

fn settings() -> Settings {
    let mut settings = Settings::default();
    settings.landscape_radius = 3;
    settings
}

/// The commands of a world built at once from the blocks and movers that `world` has now.
fn built_at_once(
    world: &World,
    land: &Countryside,
    cart: &Mesh,
    movers: &[MoverId],
    camera: &Camera,
) -> Vec<(Stage, Stable)> {
    let mut fresh = World::new(settings());
    let mut blocks: Vec<_> = world.blocks().collect();
    blocks.sort();
    blocks.into_iter().for_each(|id| fresh.insert_block(land.block(id).unwrap().build().unwrap()));
    let twins: Vec<_> =
        movers.iter().map(|&mover| fresh.spawn(cart.clone(), world.place(mover).unwrap()).unwrap()).collect();
    let mut frame = Frame::new();
    fresh.walk(camera, &mut frame).unwrap();
    stable_commands(&fresh, &frame, &twins)
}

fn unreliable(land: Arc<Countryside>) -> impl BlockSource {
    let luck = Mutex::new(Rng::with_seed(1));
    move |id| {
        let roll = luck.lock().unwrap().u64(..2000);
        std::thread::sleep(Duration::from_micros(roll));
        if roll.is_multiple_of(20) { Err("a bad sector".into()) } else { Ok(land.block(id)) }
    }
}

fn heap_in_use() -> usize {
    let stats = HEAP.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}

#[test]
fn a_streamed_world_equals_one_built_at_once_and_its_memory_levels_off() {
    let (land, cart, mut rng) = (Arc::new(Countryside::new()), cube(6.0), Rng::with_seed(2));
    let (mut world, mut stream) = (World::new(settings()), StreamSettings::default());
    (stream.threads, stream.bytes_an_update) = (4, 100_000);
    world.stream_from(unreliable(Arc::clone(&land)), stream);
    let mut focus = Location::default();
    let movers: Vec<_> = (0..12).map(|_| world.spawn(cart.clone(), focus.into()).unwrap()).collect();
    let smoke = world.spawn_emitter(EmitterDesc::new(cube(1.0)), focus.into()).unwrap();
    world.attach(smoke, movers[0], None, Transform::IDENTITY).unwrap();

    let (mut frame, mut heading, mut teleported) = (Frame::new(), 0.0, None);
    let (mut longest_update, mut recoveries, mut heap) = (Duration::ZERO, Vec::new(), Vec::new());
    let (mut failures, mut incomplete_samples, mut draws_of_movers) = (0, 0, 0);
    for number in 0..FRAMES {
        if number % FRAMES_A_TRIP == 0 {
            focus =
                Location::outdoors(BlockId::new(rng.u8(20..230), rng.u8(20..230)), vec3(96.0, 96.0, 12.0));
            teleported = Some(Instant::now());
        }
        heading += (rng.f32() - 0.5) * 0.2;
        let forward = Vec2::from_angle(heading).extend(0.0);
        focus = Location::outdoors(focus.block(), focus.point() + forward * 3.0);
        for (rank, &mover) in movers.iter().enumerate().filter(|(rank, _)| (number + rank) % 12 == 0) {
            let ahead = focus.point() + forward * 25.0 * (rank + 2) as f32;
            world
                .set_place(mover, Place::new(Location::in_block(focus.block(), ahead), Quat::IDENTITY))
                .unwrap();
        }

        let start = Instant::now();
        world.update(focus, DT, &[&frame]).unwrap();
        longest_update = longest_update.max(start.elapsed());
        failures +=
            world.stream_events().iter().filter(|event| matches!(event, StreamEvent::Failed { .. })).count();
        // Whatever the machine's speed, each trip has a stretch with all its blocks.
        if number % FRAMES_A_TRIP == FRAMES_A_TRIP / 2 {
            assert_eq!(world.await_blocks(focus, Duration::from_secs(60)), Ok(true));
            heap.push(heap_in_use());
        }
        let camera = Camera::new(focus, forward, [640, 360]);
        world.walk(&camera, &mut frame).unwrap();
        recoveries.extend(teleported.take_if(|_| world.pending_blocks() == 0).map(|since| since.elapsed()));

        if number % FRAMES_A_SAMPLE == 0 {
            let commands = stable_commands(&world, &frame, &movers);
            let expected = built_at_once(&world, &land, &cart, &movers, &camera);
            let first_difference = commands.iter().zip(&expected).find(|(a, b)| a != b);
            assert!(commands == expected, "frame {number}: {first_difference:?}");
            incomplete_samples += usize::from(world.pending_blocks() > 0);
            draws_of_movers += commands
                .iter()
                .filter(|(_, command)| matches!(command, Stable::Draw { owner: Some((Err(_), _)), .. }))
                .count();
        }
    }

    recoveries.sort();
    let (early, late) = heap.split_at(heap.len() / 2);
    let (early, late) = (early.iter().max().unwrap(), late.iter().max().unwrap());
    println!(
        "longest update {longest_update:?}; teleport to a complete frame {:?} (median)",
        recoveries[recoveries.len() / 2]
    );
    println!("heap {early} bytes at most in the first half, {late} in the second");
    assert!(
        failures > 20 && incomplete_samples > 0 && draws_of_movers > 500,
        "{failures}, {incomplete_samples}, {draws_of_movers}"
    );
    assert!(*late < early + early / 4, "{heap:?}");
}
