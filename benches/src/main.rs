//! The frame and each of its stages, on every built-in world. `docs/profiling.md` lists them.
//!
//! A bench is named `RULES/WORLD/STAGE`, and then by its threads or its variant. Where a stage has a camera, one
//! iteration is a lap of the world's tour.

mod changes;
mod floods;
mod kernels;
mod locality;
mod occlusion;
mod rendering;
mod retail;
mod subject;
mod walks;

use std::time::Duration;

use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode};
use framewalk::Rules;
use framewalk::wgpu::InstanceFlags;
use framewalk_fixtures::scenes;
use framewalk_gpu::offscreen::Headless;

use crate::subject::Subject;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

type Group<'a> = BenchmarkGroup<'a, WallTime>;

fn main() {
    // Two seconds a bench keeps a whole run under twenty minutes, even with 64 cores.
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(400))
        .measurement_time(Duration::from_millis(1500))
        .sample_size(30)
        .nresamples(10_000)
        .without_plots()
        .configure_from_args();
    let gpu = Headless::open_with(InstanceFlags::empty())
        .inspect_err(|error| eprintln!("frame, merge and ring_write are left out: {error}"))
        .ok();
    for (label, rules) in [("modern", Rules::Modern), ("retail", Rules::Retail)] {
        let from_dats = std::env::var_os("FRAMEWALK_DAT").map(|folder| {
            retail::open(folder.as_ref(), rules).unwrap_or_else(|error| {
                eprintln!("error: FRAMEWALK_DAT: {error}");
                std::process::exit(1)
            })
        });
        // Dusk is the same town in another light.
        for name in scenes::NAMES.into_iter().filter(|&name| name != "arwic-dusk") {
            bench_world(&mut criterion, label, name, Subject::open(name, rules), gpu.as_ref());
        }
        if let Some(subject) = from_dats {
            bench_world(&mut criterion, label, "retail-arwic", subject, gpu.as_ref());
        }
        walks::doubled_doors(&mut criterion, label, rules);
    }
    occlusion::unmarked_town(&mut criterion);
    floods::bench(&mut criterion);
    criterion.final_summary();
}

fn bench_world(
    criterion: &mut Criterion,
    rules: &str,
    name: &str,
    mut subject: Subject,
    gpu: Option<&Headless>,
) {
    let mut group = criterion.benchmark_group(format!("{rules}/{name}"));
    group.sampling_mode(SamplingMode::Flat);
    walks::bench(&mut group, &mut subject);
    if subject.world.settings().rules == Rules::Modern {
        occlusion::bench(&mut group, &mut subject);
    }
    kernels::bench(&mut group, &subject);
    if let Some(gpu) = gpu {
        rendering::bench(&mut group, &mut subject, gpu);
        if name == "catacombs" {
            locality::bench(&mut group, &subject, rules, name, gpu);
        }
    }
    changes::bench(&mut group, &mut subject);
    group.finish();
}
