//! Geometric queries and the block builder, each at two or three sizes. `docs/camera.md` has the figures.
//!
//! A bench is named `WORLD/CALL/SIZE`. One iteration of a query is 100 calls, at different places.

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, BenchmarkId, Criterion};
use framewalk::glam::{Vec3, vec3};
use framewalk::{
    BlockDesc, BlockId, BuildingDesc, Destination, Location, Material, ObjectDesc, PortalDesc, Transform,
    World,
};
use framewalk_fixtures::boxes::{cube, flat_block, mesh, outside, rectangle, room, span, world_of};
use framewalk_fixtures::scenes;
use framewalk_fixtures::tiled::{ell_mesh, ell_room, floor_point};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const BLOCK: BlockId = BlockId::new(0x40, 0x40);
const CALLS: usize = 100;
const RADIUS: f32 = 0.4;
/// A frame's step at a run, in metres.
const STEP: f32 = 0.1;

fn main() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(800))
        .sample_size(20)
        .nresamples(10_000)
        .without_plots()
        .configure_from_args();
    let mut rng = fastrand::Rng::with_seed(1);

    let mut group = criterion.benchmark_group("triangles");
    for triangles in [1000, 10_000, 100_000] {
        let feet: Vec<_> = (0..CALLS).map(|_| floor_point(&mut rng)).collect();
        queries(&mut group, triangles, world_of([with_cells(vec![ell_room(triangles)])]), &feet);
        group.bench_function(BenchmarkId::new("build", triangles), |bencher| {
            bencher.iter(|| with_cells(vec![ell_room(triangles)]).build());
        });
    }
    group.finish();

    let mut group = criterion.benchmark_group("rooms");
    for side in [10, 22] {
        let corner = |row: u16| {
            vec3((row % side).into(), (row / side % side).into(), (row / side / side).into()) * 4.0
        };
        let (count, cell) = (side.pow(3), room(0x100, span([0.0; 3], [4.0; 3]), &[]));
        let placed = |row: u16| {
            let mut cell = cell.clone();
            (cell.number, cell.transform) = (0x100 + row, Transform::at(corner(row)));
            cell
        };
        let feet: Vec<_> = (0..CALLS).map(|_| corner(rng.u16(..count)) + vec3(2.0, 2.0, 0.0)).collect();
        queries(&mut group, count.into(), world_of([with_cells((0..count).map(placed).collect())]), &feet);
    }
    group.finish();

    let mut group = criterion.benchmark_group("objects");
    for count in [100, 1000] {
        let (mut block, shape) = (with_cells(vec![ell_room(1)]), cube(0.05));
        let place = |_| Transform::at(floor_point(&mut rng) + Vec3::Z * (1.0 + rng.f32() * 8.0));
        block.objects =
            (0..count).map(place).map(|at| ObjectDesc::new(shape.clone(), at, Some(0x100))).collect();
        let feet: Vec<_> = (0..CALLS).map(|_| floor_point(&mut rng)).collect();
        queries(&mut group, count, world_of([block]), &feet);
    }
    group.finish();

    let mut group = criterion.benchmark_group("ground");
    for triangles in [10_000, 100_000] {
        let mut block = BlockDesc::new(BLOCK);
        block.objects.push(ObjectDesc::new(
            ell_mesh(triangles, &Material::default()),
            Transform::IDENTITY,
            None,
        ));
        let feet: Vec<_> = (0..CALLS).map(|_| floor_point(&mut rng)).collect();
        queries(&mut group, triangles, world_of([block]), &feet);
    }
    group.finish();

    let mut group = criterion.benchmark_group("buildings");
    for side in [10, 32] {
        let (count, block) = (usize::from(side * side), huts(side));
        let street =
            |_| vec3(rng.u16(..side).into(), rng.u16(..side).into(), 0.0) * 6.0 + vec3(1.5, 4.5, 0.0);
        queries(&mut group, count, world_of([block.clone()]), &(0..CALLS).map(street).collect::<Vec<_>>());
        group.bench_function(BenchmarkId::new("build", count), |bencher| {
            bencher.iter(|| block.clone().build())
        });
    }
    group.finish();

    for name in ["arwic", "catacombs"] {
        let blocks = scenes::blocks(name).expect("the world is built in");
        criterion.bench_function(&format!("{name}/build"), |bencher| {
            bencher.iter(|| blocks.iter().map(|block| block.clone().build()).collect::<Vec<_>>());
        });
    }
    criterion.final_summary();
}

fn with_cells(cells: Vec<framewalk::CellDesc>) -> BlockDesc {
    let mut block = BlockDesc::new(BLOCK);
    block.cells = cells;
    block
}

/// Huts in rows 6 m apart, each with a door and a sunken floor.
fn huts(side: u16) -> BlockDesc {
    let (body, door) = (span([0.5, 0.5, -0.3], [3.5, 3.5, 3.0]), span([1.0, 0.5, 0.0], [2.0, 0.5, 2.0]));
    let (inside, shell) = (room(0x100, body, &[(door, Destination::Outside)]), mesh(&outside(body, &[door])));
    let mut block = flat_block(BLOCK, 0.0);
    for row in 0..side * side {
        let mut cell = inside.clone();
        cell.number += row;
        cell.transform = Transform::at(vec3((row % side).into(), (row / side).into(), 0.0) * 6.0);
        let entrance = PortalDesc::new(rectangle(door, Vec3::NEG_Y), Destination::Cell(cell.number));
        block.buildings.push(BuildingDesc::new(cell.transform, shell.clone(), vec![entrance]));
        block.cells.push(cell);
    }
    block
}

/// Times each query for characters that stand at `feet`.
fn queries(group: &mut BenchmarkGroup<'_, WallTime>, size: usize, mut world: World, feet: &[Vec3]) {
    let mut rng = fastrand::Rng::with_seed(2);
    let bodies: Vec<(Location, Vec3)> = (feet.iter())
        .map(|&foot| {
            let center = foot + Vec3::Z * RADIUS;
            let cell = world.cell_at(Location::in_block(BLOCK, center)).expect("the block is on the map");
            (Location::in_cell(cell, center), (vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize())
        })
        .collect();
    let mut each = |name: &str, call: &dyn Fn(Location, Vec3)| {
        group.bench_function(BenchmarkId::new(name, size), |bencher| {
            bencher.iter(|| bodies.iter().for_each(|&(from, way)| call(from, way)));
        });
    };
    let step = |way: Vec3| way.with_z(0.0).normalize() * STEP;
    each("pick", &|from, way| _ = black_box(world.pick(from, way.with_z(way.z.abs()), f32::INFINITY)));
    each("slide", &|from, way| _ = black_box(world.move_sphere(from, from.point() + step(way), RADIUS)));
    each("throw", &|from, way| {
        _ = black_box(world.move_sphere(from, from.point() + way.with_z(way.z.abs()) * 30.0, RADIUS));
    });
    each("cell_at", &|from, _| {
        _ = black_box(world.cell_at(Location::in_block(BLOCK, from.point() - Vec3::Z * RADIUS)))
    });

    let shape = cube(0.3);
    let spawn =
        |&(at, _): &(Location, Vec3)| world.spawn(shape.clone(), at.into()).expect("the place is valid");
    let movers: Vec<_> = bodies.iter().map(spawn).collect();
    let mut swing = 1.0;
    group.bench_function(BenchmarkId::new("set_place", size), |bencher| {
        bencher.iter(|| {
            swing = 1.0 - swing;
            for (&mover, &(at, way)) in movers.iter().zip(&bodies) {
                let foot = at.point() - Vec3::Z * RADIUS + step(way) * swing;
                world.set_place(mover, Location::in_block(BLOCK, foot).into()).expect("the place is valid");
            }
        });
    });
}
