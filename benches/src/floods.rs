//! Floods and a host's boxes at more than one size, to show how their cost grows. All are under modern rules.

use criterion::{BenchmarkId, Criterion};
use framewalk::glam::{Vec3, vec3};
use framewalk::{
    BlockDesc, BlockId, BuildingDesc, Camera, Destination, Frame, Location, PortalDesc, Rules, Settings,
    Transform, World,
};
use framewalk_fixtures::boxes::{flat_block, mesh, open_grid, outside, rectangle, room, span};

use crate::subject::{elements, walk, walked};

const BLOCK: BlockId = BlockId::new(1, 1);

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("scaling");
    let mut bench = |name: &str, size: usize, world: World, eye: Vec3, forward: Vec3| {
        let camera = Camera::new(Location::in_block(BLOCK, eye), forward, [1280, 720]);
        let (counters, mut frame) = (walked(&world, &camera).counters(), Frame::new());
        group.throughput(elements(if name == "open_grid" { counters.cells } else { size }));
        group.bench_function(BenchmarkId::new(name, size), |bencher| {
            bencher.iter(|| walk(&world, &camera, &mut frame))
        });
    };
    for side in [5, 10, 22] {
        bench(
            "open_grid",
            usize::from(side).pow(3),
            world_of(open_grid(BLOCK, side)),
            vec3(1.0, 1.3, 1.7),
            Vec3::ONE,
        );
    }
    for rows in [4, 40] {
        bench(
            "windows",
            25 * usize::from(rows),
            world_of(hall_with_windows(rows)),
            vec3(96.0, 10.0, 20.0),
            Vec3::Y,
        );
    }
    for count in [1000, 10_000] {
        let (mut world, mut rng) = (world_of(hall_with_windows(4)), fastrand::Rng::with_seed(3));
        for id in 0..count {
            let location = Location::in_block(BLOCK, vec3(rng.f32(), rng.f32(), 0.005) * 192.0);
            world.set_bounds(id as u64, location, span([-0.5; 3], [0.5; 3])).expect("the box is valid");
        }
        bench("host_bounds", count, world, vec3(96.0, 10.0, 20.0), Vec3::Y);
    }
    group.finish();
}

fn world_of(block: BlockDesc) -> World {
    let mut settings = Settings::new(Rules::Modern);
    settings.threads = 1;
    let mut world = World::new(settings);
    world.insert_block(block.build().expect("the block is valid"));
    world
}

/// A building of one room, whose south wall has rows of 25 windows.
fn hall_with_windows(rows: u8) -> BlockDesc {
    let body = span([70.0, 100.0, 0.0], [122.0, 120.0, 42.0]);
    let window = |column: u8, row: u8| {
        let (west, sill) = (71.0 + 2.0 * f32::from(column), 1.0 + f32::from(row));
        span([west, 100.0, sill], [west + 1.0, 100.0, sill + 0.5])
    };
    let windows: Vec<_> = (0..25).flat_map(|column| (0..rows).map(move |row| window(column, row))).collect();
    let exits: Vec<_> = windows.iter().map(|&window| (window, Destination::Outside)).collect();
    let entrances = windows
        .iter()
        .map(|&window| PortalDesc::new(rectangle(window, Vec3::ZERO), Destination::Cell(0x100)));
    let mut block = flat_block(BLOCK, 0.0);
    block.cells.push(room(0x100, body, &exits));
    block.buildings.push(BuildingDesc::new(
        Transform::IDENTITY,
        mesh(&outside(body, &windows)),
        entrances.collect(),
    ));
    block
}
