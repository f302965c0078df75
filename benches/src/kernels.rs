//! The cone test and landcell culling, with and without vector instructions.

use std::hint::black_box;

use criterion::BenchmarkId;
use framewalk::glam::Vec3;
use framewalk::{LANDCELL_SIZE, Sphere};
use framewalk_walk::tables::{LANES, SphereLanes};
use framewalk_walk::visibility::{Cones, Kernels, ScreenProjection, SphereMasks, SquareLanes};

use crate::Group;
use crate::subject::{Subject, elements};

pub fn bench(group: &mut Group, subject: &Subject) {
    let (spheres, squares) = (shuffled_spheres(subject), landcells(subject));
    let frustums: Vec<_> = subject
        .frames
        .iter()
        .map(|frame| frustum(ScreenProjection::new(frame.recording().viewpoint)))
        .collect();
    let (mut masks, mut in_view) = (vec![SphereMasks::default(); spheres.len()], vec![0; squares.len()]);
    for (name, kernels) in [("vector", Kernels::new(false)), ("scalar", Kernels::new(true))] {
        group.throughput(elements(spheres.len() * LANES * frustums.len()));
        group.bench_function(BenchmarkId::new("cones", name), |bencher| {
            bencher.iter(|| {
                for cones in &frustums {
                    kernels.spheres(black_box(&spheres), black_box(Vec3::ZERO), 0.0, cones, &mut masks);
                    black_box(&mut masks);
                }
            });
        });
        if squares.is_empty() {
            continue;
        }
        group.throughput(elements(squares.len() * LANES * frustums.len()));
        group.bench_function(BenchmarkId::new("landcells", name), |bencher| {
            bencher.iter(|| {
                for planes in frustums.iter().flat_map(Cones::iter) {
                    in_view.fill(0);
                    kernels.squares(black_box(&squares), LANDCELL_SIZE, planes, &mut in_view);
                    black_box(&mut in_view);
                }
            });
        });
    }
}

fn frustum(screen: ScreenProjection) -> Cones {
    let mut cones = Cones::default();
    cones.set(&screen, [&screen.full_view()[..]].into_iter());
    cones
}

/// The bounds of every listed part, in the tour's space and in an order that no branch predictor can learn.
fn shuffled_spheres(subject: &Subject) -> Vec<SphereLanes> {
    let mut spheres = Vec::new();
    for block in subject.world.tables().blocks.iter() {
        let offset = block.id().offset_from(subject.frames[0].origin());
        let lanes = block.lists.iter().flat_map(|list| list.bounds());
        let listed = lanes.flat_map(|lanes| (0..LANES).map(|lane| lanes.get(lane)));
        let shown = listed.filter(|&sphere| sphere != SphereLanes::NOWHERE);
        spheres.extend(shown.map(|sphere| Sphere { center: sphere.center + offset, ..sphere }));
    }
    fastrand::Rng::with_seed(5).shuffle(&mut spheres);
    let packed = |eight: &[Sphere]| {
        let mut lanes = SphereLanes::EMPTY;
        eight.iter().enumerate().for_each(|(lane, &sphere)| lanes.set(lane, sphere));
        lanes
    };
    spheres.chunks_exact(LANES).map(packed).collect()
}

/// Every landcell that has terrain, a column at a time, in the tour's space.
fn landcells(subject: &Subject) -> Vec<SquareLanes> {
    let blocks = &subject.world.tables().blocks;
    let with_terrain = blocks.iter().filter(|block| block.built.terrain.is_some());
    let columns = with_terrain.flat_map(|block| {
        let corner = block.id().offset_from(subject.frames[0].origin());
        let [floor, ceiling] = blocks.z_range[block.slot.index()].map(|z| [z; LANES]);
        let edges = |from: f32| std::array::from_fn(|step| from + step as f32 * LANDCELL_SIZE);
        edges(corner.x).map(|x| SquareLanes { x: [x; LANES], y: edges(corner.y), floor, ceiling })
    });
    columns.collect()
}
