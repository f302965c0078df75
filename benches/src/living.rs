//! The calls that a game makes between frames, each at two sizes. The throughput should be about the same at both.
//!
//! A bench is named `living/RULES/CALL/SIZE`. They need no graphics adapter and no built-in world.

use std::time::{Duration, Instant};

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion, SamplingMode, Throughput};
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{
    BlockDesc, BlockId, BuildingDesc, Camera, Destination, EmitterDesc, Frame, Location, Model, MoverId,
    Part, Place, PortalDesc, PortalId, Rules, Settings, StreamSettings, Transform, World,
};
use framewalk_fixtures::boxes::{cube, flat_block, mesh, outside, rectangle, room, span};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

const BLOCK: BlockId = BlockId::new(100, 100);
const CROWDS: [usize; 2] = [1000, 10_000];
/// Two points in neighbouring landcells, one on the line between them, one in the house and one in its doorway.
const WEST: Vec3 = vec3(12.0, 12.0, 2.0);
const EAST: Vec3 = vec3(36.0, 12.0, 2.0);
const ON_THE_LINE: Vec3 = vec3(24.0, 12.0, 2.0);
const INDOORS: Vec3 = vec3(105.0, 105.0, 2.0);
const IN_THE_DOORWAY: Vec3 = vec3(105.0, 100.2, 1.0);
const VALID: &str = "a bench's calls are valid";

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(100))
        .measurement_time(Duration::from_millis(500))
        .sample_size(10)
        .nresamples(10_000)
        .without_plots()
        .configure_from_args();
    for (label, rules) in [("modern", Rules::Modern), ("retail", Rules::Retail)] {
        let mut group = criterion.benchmark_group(format!("living/{label}"));
        group.sampling_mode(SamplingMode::Flat);
        crowds(&mut group, rules);
        poses(&mut group, rules);
        rain(&mut group, rules);
        // These do not depend on the rules.
        if rules == Rules::Modern {
            doors(&mut group);
            streaming(&mut group);
        }
        group.finish();
    }
    criterion.final_summary();
}

/// Benches `call` on `size` things. `prepare` makes what all samples share, and `call` gives the time that counts.
fn bench<T>(
    group: &mut Group,
    (name, size): (&str, usize),
    prepare: impl Fn() -> T,
    call: impl Fn(&mut T) -> Duration,
) {
    let mut state = None;
    group.throughput(Throughput::Elements(size as u64)).bench_function(
        BenchmarkId::new(name, size),
        |bencher| {
            let state = state.get_or_insert_with(&prepare);
            bencher.iter_custom(|count| (0..count).map(|_| call(state)).sum());
        },
    );
}

fn timed(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// Level ground with a house of one room, 10 m square.
fn homestead(rules: Rules) -> World {
    let (body, door) =
        (span([100.0, 100.0, 0.0], [110.0, 110.0, 4.0]), span([104.0, 100.0, 0.0], [106.0, 100.0, 2.0]));
    let entrance = PortalDesc::new(rectangle(door, Vec3::ZERO), Destination::Cell(0x100));
    let mut block = flat_block(BLOCK, 0.0);
    block.cells.push(room(0x100, body, &[(door, Destination::Outside)]));
    block.buildings.push(BuildingDesc::new(
        Transform::IDENTITY,
        mesh(&outside(body, &[door])),
        vec![entrance],
    ));
    let mut world = World::new(Settings::new(rules));
    world.insert_block(block.build().expect(VALID));
    world
}

fn at(point: Vec3) -> Place {
    Location::in_block(BLOCK, point).into()
}

/// Spawns `size` movers at one point, and gives them in random order.
fn crowd(world: &mut World, size: usize) -> Vec<MoverId> {
    let mesh = cube(0.1);
    let mut movers: Vec<_> = (0..size).map(|_| world.spawn(mesh.clone(), at(WEST)).expect(VALID)).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut movers);
    movers
}

fn crowds(group: &mut Group, rules: Rules) {
    let empty = || homestead(rules);
    let crowded = |size| {
        let mut world = homestead(rules);
        let movers = crowd(&mut world, size);
        (world, movers)
    };
    let family = |size| {
        let (mut world, children) = crowded(size);
        let parent = world.spawn(cube(0.1), at(WEST)).expect(VALID);
        children
            .iter()
            .for_each(|&child| world.attach(child, parent, None, Transform::IDENTITY).expect(VALID));
        (world, parent, children)
    };
    for size in CROWDS {
        bench(group, ("despawn", size), empty, |world| {
            let movers = crowd(world, size);
            timed(|| movers.into_iter().for_each(|mover| world.despawn(mover).expect(VALID)))
        });
        // The free rows are then scattered, and nearly all too short for the newcomers.
        bench(group, ("spawn_among_gaps", size), empty, |world| {
            let (mut movers, model) = (crowd(world, 2 * size), Model::new(vec![Part::new(cube(0.1)); 4]));
            movers.drain(size..).for_each(|mover| world.despawn(mover).expect(VALID));
            let time = timed(|| {
                movers.extend((0..size).map(|_| world.spawn(model.clone(), at(WEST)).expect(VALID)))
            });
            movers.into_iter().for_each(|mover| world.despawn(mover).expect(VALID));
            time
        });
        bench(
            group,
            ("crowd_crosses_and_returns", size),
            || crowded(size),
            |(world, movers)| {
                let moves =
                    [EAST, WEST].into_iter().flat_map(|to| movers.iter().map(move |&mover| (mover, to)));
                timed(|| moves.for_each(|(mover, to)| world.set_place(mover, at(to)).expect(VALID)))
            },
        );
        bench(
            group,
            ("parent_crosses_and_returns", size),
            || family(size),
            |(world, parent, _)| {
                timed(|| {
                    [EAST, WEST].into_iter().for_each(|to| world.set_place(*parent, at(to)).expect(VALID))
                })
            },
        );
        bench(
            group,
            ("attach_again", size),
            || family(size),
            |(world, parent, children)| {
                let attach = |&child: &MoverId| {
                    world.attach(child, *parent, Some(0), Transform::IDENTITY).expect(VALID)
                };
                timed(|| children.iter().for_each(attach))
            },
        );
        bench(group, ("bursts_end", size), empty, |world| {
            let mut burst = EmitterDesc::new(cube(0.1));
            (burst.total, burst.rate, burst.capacity) = (Some(8), 1000.0, 8);
            for _ in 0..size {
                world.spawn_emitter(burst.clone(), at(WEST)).expect(VALID);
            }
            timed(|| world.update(None, 10.0, &[]).expect(VALID))
        });
    }
}

/// A hundred movers whose parts circle their origins. The size counts the parts of all.
fn poses(group: &mut Group, rules: Rules) {
    for (place, point) in [
        ("outdoors", WEST),
        ("on_a_line", ON_THE_LINE),
        ("indoors", INDOORS),
        ("in_a_doorway", IN_THE_DOORWAY),
    ] {
        for parts in [100, 1000] {
            let troop = || {
                let (mut world, model) = (homestead(rules), Model::new(vec![Part::new(cube(0.1)); parts]));
                let movers: Vec<_> =
                    (0..100).map(|_| world.spawn(model.clone(), at(point)).expect(VALID)).collect();
                (world, movers, 0.0)
            };
            let next_poses = |angle: &mut f32| -> Vec<_> {
                *angle += 0.1;
                let turned = |part: usize| Quat::from_rotation_z(*angle + 6.0 * part as f32 / parts as f32);
                (0..parts)
                    .map(|part| {
                        (part, Transform { position: turned(part) * Vec3::X, rotation: turned(part) })
                    })
                    .collect()
            };
            bench(group, (&format!("pose_parts/{place}"), 100 * parts), troop, |(world, movers, angle)| {
                let poses = next_poses(angle);
                timed(|| movers.iter().for_each(|&mover| world.pose_parts(mover, &poses).expect(VALID)))
            });
            bench(group, (&format!("pose_part/{place}"), 100 * parts), troop, |(world, movers, angle)| {
                let poses = next_poses(angle);
                let calls = movers.iter().flat_map(|&mover| poses.iter().map(move |&pose| (mover, pose)));
                timed(|| {
                    calls.for_each(|(mover, (part, pose))| world.pose_part(mover, part, pose).expect(VALID))
                })
            });
        }
    }
}

/// One update of an emitter with `size` particles.
fn rain(group: &mut Group, rules: Rules) {
    for (name, under) in [("rain_in_the_open", WEST), ("rain_on_a_house", INDOORS)] {
        for size in CROWDS {
            let shower = || {
                let (mut world, mut desc, mut frame) =
                    (homestead(rules), EmitterDesc::new(cube(0.1)), Frame::new());
                (desc.capacity, desc.rate, desc.lifetime) = (size as u16, size as f32 / 2.0, [2.0; 2]);
                (desc.radius, desc.velocity, desc.warm_up) = (10.0, Vec3::NEG_Z * 8.0, 2.0);
                world.spawn_emitter(desc, at(under.with_z(15.0))).expect(VALID);
                let camera = Camera::new(at(under - Vec3::Y * 10.0).location, Vec3::Y, [1280, 720]);
                world.walk(&camera, &mut frame).expect(VALID);
                (world, frame)
            };
            bench(group, (name, size), shower, |(world, frame)| {
                timed(|| world.update(None, 1.0 / 60.0, &[frame]).expect(VALID))
            });
        }
    }
}

/// Rows of a hundred rooms, each with a door to the next. Their numbers start at `first`.
fn corridors(rooms: usize, first: u16) -> BlockDesc {
    let mut block = BlockDesc::new(BLOCK);
    for index in 0..rooms as u16 {
        let (x, y, number) = (f32::from(index / 100) * 4.0, f32::from(index % 100) * 4.0, first + index);
        let door = |y, to| (span([x + 1.0, y, 0.0], [x + 2.0, y, 2.0]), Destination::Cell(to));
        let mut doors = vec![door(y + 4.0, number + 1), door(y, number - 1)];
        match index % 100 {
            0 => doors.truncate(1),
            99 => doors = doors.split_off(1),
            _ => {}
        }
        block.cells.push(room(number, span([x, y, 0.0], [x + 3.0, y + 4.0, 3.0]), &doors));
    }
    block
}

fn doors(group: &mut Group) {
    for size in [4000, 40_000] {
        let shut_all = |world: &mut World| {
            let doors =
                (0..size as u16).map(|index| PortalId::Cell { cell: BLOCK.cell(0x100 + index), index: 0 });
            doors.for_each(|door| world.set_portal_open(door, false).expect(VALID));
        };
        let dungeon = || {
            let mut world = World::new(Settings::new(Rules::Modern));
            world.insert_block(corridors(size, 0x100).build().expect(VALID));
            shut_all(&mut world);
            world
        };
        bench(group, ("set_portal_open", size), dungeon, |world| timed(|| shut_all(world)));
        bench(group, ("reload_with_doors", size), dungeon, |world| {
            let block = world.remove_block(BLOCK).expect(VALID);
            timed(|| world.insert_block(block))
        });
        let with_other_numbers = || (dungeon(), corridors(size, 0x101).build().ok());
        bench(group, ("reload_renumbered", size), with_other_numbers, |(world, other)| {
            let block = std::mem::replace(other, world.remove_block(BLOCK)).expect(VALID);
            timed(|| world.insert_block(block))
        });
    }
}

/// Waiting for a landscape of empty blocks, and then leaving it all behind.
fn streaming(group: &mut Group) {
    for radius in [15_u8, 49] {
        bench(
            group,
            ("await_blocks", (2 * usize::from(radius) + 1).pow(2)),
            || (),
            |()| {
                let mut settings = Settings::new(Rules::Modern);
                settings.landscape_radius = radius;
                let mut world = World::new(settings);
                world.stream_from(|id| Ok(Some(BlockDesc::new(id))), StreamSettings::default());
                timed(|| {
                    for x in [60, 180] {
                        let focus = Location::outdoors(BlockId::new(x, 100), WEST);
                        assert_eq!(world.await_blocks(focus, Duration::MAX), Ok(true));
                    }
                })
            },
        );
    }
}
