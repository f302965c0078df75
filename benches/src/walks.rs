//! The walk, whole and step by step, and under retail rules the reference walk.

use std::time::Duration;

use criterion::{Bencher, BenchmarkId, Criterion};
use framewalk::glam::{Vec3, vec3};
use framewalk::{BlockId, Camera, CellId, Frame, Location, Rules, Settings, Timings, World};
use framewalk_fixtures::{boxes, reference};
use framewalk_walk::Recording;

use crate::Group;
use crate::subject::{Subject, elements, walk};

pub fn bench(group: &mut Group, subject: &mut Subject) {
    group.throughput(subject.commands());
    subject.at_each_thread_count(|Subject { world, cameras, .. }, threads| {
        let mut frame = Frame::new();
        group.bench_function(BenchmarkId::new("walk", threads), |bencher| {
            bencher.iter(|| cameras.iter().for_each(|camera| walk(world, camera, &mut frame)));
        });
        group.bench_function(
            BenchmarkId::new("front_half", threads),
            step(world, cameras, |all| all.front_half),
        );
    });

    let Subject { world, cameras, frames, .. } = subject;
    group.bench_function("serial_walk", step(world, cameras, |all| all.serial));
    if world.settings().rules == Rules::Retail {
        let (mut reference, mut recording) = (reference::Walk::default(), Recording::default());
        group.bench_function("reference_walk", |bencher| {
            bencher.iter(|| {
                for camera in &*cameras {
                    reference
                        .walk(world.tables(), camera, false, &mut recording)
                        .expect("the camera is valid");
                }
            });
        });
    }

    let is_indoors = |(_, frame): &(&Camera, &Frame)| frame.root().is_some_and(CellId::is_interior);
    let indoors: Vec<_> =
        cameras.iter().zip(&*frames).filter(is_indoors).map(|(&camera, _)| camera).collect();
    group.throughput(elements(indoors.len())).bench_function("flood", step(world, &indoors, |all| all.root));
}

/// The worst case of the flood, which runs into its limit of views.
pub fn doubled_doors(criterion: &mut Criterion, label: &str, rules: Rules) {
    let block = BlockId::new(1, 1);
    let (mut world, mut frame) = (boxes::world_of([boxes::doubled_doors(block, 30)]), Frame::new());
    world.set_settings(Settings::new(rules));
    let camera = Camera::new(Location::in_cell(block.cell(0x100), vec3(0.0, 1.0, 1.0)), Vec3::Y, [1280, 720]);
    criterion.bench_function(&format!("{label}/doubled-doors/walk"), |bencher| {
        bencher.iter(|| walk(&world, &camera, &mut frame))
    });
}

/// Times one step of each walk of a lap. The others run too, and leave the caches as a frame does.
pub fn step(world: &World, cameras: &[Camera], pick: fn(Timings) -> Duration) -> impl FnMut(&mut Bencher) {
    let mut frame = Frame::new();
    frame.set_timing(true);
    move |bencher| {
        bencher.iter_custom(|laps| {
            let time = |camera| {
                walk(world, camera, &mut frame);
                pick(frame.timings())
            };
            (0..laps).flat_map(|_| cameras).map(time).sum()
        });
    }
}
