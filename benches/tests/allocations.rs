//! A steady frame takes nothing from the heap, from the root to the ring write.
//!
//! Every thread's allocations count, so this binary has one test.

use std::alloc::System;
use std::backtrace::{Backtrace, BacktraceStatus};
use std::process::Command;

use framewalk::wgpu::InstanceFlags;
use framewalk::{Camera, ForkPolicy, Frame, Renderer, RendererDesc, Rules, Settings};
use framewalk_fixtures::scenes;
use framewalk_gpu::offscreen::Headless;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

/// How often a lap passes each pose of the tour, with the movers somewhere else.
const MOMENTS: u8 = 8;

#[test]
fn a_steady_frame_allocates_only_a_task_for_each_worker() {
    // Where backtraces are on, a debug build of wgpu takes one at each of its locks.
    if Backtrace::capture().status() == BacktraceStatus::Captured {
        let again = Command::new(std::env::current_exe().unwrap()).env("RUST_LIB_BACKTRACE", "0").status();
        return assert!(again.unwrap().success());
    }
    let gpu = Headless::open_with(InstanceFlags::empty()).unwrap();
    for (name, rules) in
        ["arwic", "catacombs"].into_iter().flat_map(|name| [(name, Rules::Modern), (name, Rules::Retail)])
    {
        let mut settings = Settings::new(rules);
        settings.threads = 1;
        let (mut world, scene) = scenes::open(name, settings).unwrap();
        let mut renderer = Renderer::new(&gpu.device, RendererDesc::default()).unwrap();
        let mut frame = Frame::new();
        let cameras: Vec<Camera> = scene.tour.iter().map(|pose| pose.camera).collect();
        // The fires are lit, so that there are particles to sort.
        for camera in cameras.iter().flat_map(|camera| [camera; 4]) {
            world.walk(camera, &mut frame).unwrap();
            world.update(None, 0.1, &[&frame]).unwrap();
        }
        let mut walk_tour = || {
            let region = Region::new(ALLOCATOR);
            cameras.iter().for_each(|camera| world.walk(camera, &mut frame).unwrap());
            region.change().allocations + region.change().reallocations
        };
        assert_eq!([walk_tour(), walk_tour()][1], 0, "{name}, {rules:?}, with the sun's views");

        // wgpu allocates to record the passes of shadows, as it does for the host's own.
        let mut settings = world.settings().clone();
        settings.shadows = false;
        world.set_settings(settings);
        world.walk(&cameras[0], &mut frame).unwrap();
        if !renderer.prepare(&gpu.device, &gpu.queue, &world, &frame).unwrap().is_mapped() {
            return eprintln!(
                "not tested: this back end has no mapped ring, and wgpu allocates to stage a write"
            );
        }

        for threads in [1, 2, 4] {
            let mut settings = world.settings().clone();
            (settings.threads, settings.fork) = (threads, ForkPolicy::Always);
            world.set_settings(settings);
            let mut frame = Frame::new();
            let mut lap = |lead_in: usize| -> Vec<usize> {
                (0..lead_in).for_each(|_| world.walk(&cameras[0], &mut frame).unwrap());
                let count = |(moment, camera): (u8, &Camera)| {
                    scene.set_time(&mut world, f32::from(moment) * 3.0);
                    let region = Region::new(ALLOCATOR);
                    world.walk(camera, &mut frame).unwrap();
                    renderer.prepare(&gpu.device, &gpu.queue, &world, &frame).unwrap();
                    let change = region.change();
                    assert_eq!(frame.counters().forked, threads > 1);
                    change.allocations + change.reallocations
                };
                (0..MOMENTS)
                    .flat_map(|moment| cameras.iter().map(move |camera| (moment, camera)))
                    .map(count)
                    .collect()
            };
            let first = lap(0);
            assert!(first.iter().any(|&count| count > 0), "the scratch has to grow, and is not counted");
            let mut steady = lap(0);
            if threads > 1 {
                // The pool's queue takes a block for every 31 tasks, and its threads allocate when they get
                // to start. With other frames before each lap, neither falls on the same frame of them all.
                for lead_in in 1..=4 {
                    steady.iter_mut().zip(lap(lead_in)).for_each(|(least, count)| *least = count.min(*least));
                }
            }
            assert!(
                steady.iter().all(|&count| count < threads),
                "{name}, {rules:?}, on {threads} threads: {steady:?}"
            );
        }
    }
}
