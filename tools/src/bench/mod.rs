//! `framewalk bench`: the walk and the renderer, side by side with their baselines.

mod figures;
mod heap;
mod regroup;
mod sampler;
mod submission;
mod walks;

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use framewalk::files::NamedCamera;
use framewalk::{Counters, Frame, Op, World};

use self::figures::Figures;
pub use self::heap::Heap;
use self::sampler::Sampler;
use crate::open::{PosesArg, WalkOptions, WorldArg, rules_name, walk_pose};

const MAX_SECONDS: f64 = 3600.0;
/// The figures that the table shows for each pose. The JSON has them all.
const POSE_COLUMNS: [&str; 11] = [
    "commands",
    "triangles",
    "walk_us",
    "serial_us",
    "reference_us",
    "other_walk_us",
    "gpu_calls",
    "submit_us",
    "direct_submit_us",
    "frame_us",
    "regrouped_frame_us",
];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    #[command(flatten)]
    poses: PosesArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Time submission and whole frames too
    #[arg(long)]
    gpu: bool,
    /// Sleep 16 ms before each frame that is timed
    #[arg(long)]
    cold: bool,
    /// How long to sample the walks; with --gpu, submission and whole frames each take as long again
    #[arg(long, value_name = "N", default_value = "2", value_parser = seconds)]
    seconds: Duration,
    /// Also time the same poses with other options or in another world, as in --against '--occlusion off'
    #[arg(long, value_name = "[WORLD] OPTIONS", allow_hyphen_values = true, value_parser = other)]
    against: Option<Other>,
}

/// The words of `--against`. It inherits none of the run's own options.
#[derive(Parser, Clone)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Other {
    world: Option<PathBuf>,
    #[command(flatten)]
    options: WalkOptions,
}

fn other(text: &str) -> Result<Other, String> {
    Other::try_parse_from(text.split_whitespace()).map_err(|error| {
        let message = error.to_string();
        let fault = message.lines().next().unwrap_or_default().trim_start_matches("error: ");
        format!("{fault}; give a world, options of every command, or both")
    })
}

impl Other {
    fn open(&self, own: &WorldArg, poses: &[NamedCamera]) -> Result<World> {
        let name = self.world.as_ref().unwrap_or(&own.name).clone();
        let mut opened = WorldArg { name }.open(&self.options)?;
        opened.keep_all_blocks();
        poses.iter().try_for_each(|pose| opened.approach(pose))?;
        Ok(opened.world)
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
    seconds.map(Duration::from_secs_f64).ok_or_else(|| format!("give a number from 0 to {MAX_SECONDS}"))
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let (opened, heap) = heap::counted(|| {
        let mut opened = args.world.open(options)?;
        opened.keep_all_blocks();
        let poses = opened.poses(&args.poses)?;
        poses.iter().try_for_each(|pose| opened.approach(pose))?;
        anyhow::Ok((opened.world, poses))
    });
    let (world, poses) = &opened?;
    ensure!(!poses.is_empty(), "there is no pose to time; add one, or leave out --poses");
    let (counters, triangles) = count(world, poses)?;
    let other =
        args.against.as_ref().map(|other| other.open(&args.world, poses)).transpose().context("--against")?;
    let devices = args.gpu.then(submission::Devices::open).transpose()?;

    let mut figures = Figures::default();
    figures.add("rules", rules_name(world.settings().rules));
    figures.add("threads", world.workers().threads());
    figures.add("forked_poses", counters.iter().filter(|counters| counters.forked).count());
    figures.add_medians("commands", counters.iter().map(|counters| counters.commands));
    figures.add_medians("triangles", triangles);
    figures.add_medians("cells", counters.iter().map(|counters| counters.cells));
    figures.add_medians("views", counters.iter().map(|counters| counters.views));
    if let Some(other) = &other {
        let (counters, triangles) = count(other, poses).context("--against")?;
        figures.add_medians("other_commands", counters.iter().map(|counters| counters.commands));
        figures.add_medians("other_triangles", triangles);
    }
    let census = world.census();
    let objects = census.objects + census.movers + census.emitters;
    figures.add("world_bytes", heap.bytes);
    figures.add("bytes_per_object", heap.bytes.checked_div(objects.cast_signed()));

    let cameras: Vec<_> = poses.iter().map(|pose| pose.camera).collect();
    let sampler = Sampler { cameras: &cameras, duration: args.seconds, cold: args.cold, lead_in: true };
    walks::measure(world, other.as_ref(), sampler, &mut figures)?;
    if let Some(devices) = &devices {
        submission::measure(devices, world, other.as_ref(), sampler, &mut figures)?;
    }

    let out = &mut io::stdout().lock();
    match args.json {
        true => Ok(figures.write_json(out, poses)?),
        false => Ok(figures.write_table(out, poses, &POSE_COLUMNS)?),
    }
}

/// The counters and the triangles of each pose's frame.
fn count(world: &World, poses: &[NamedCamera]) -> Result<(Vec<Counters>, Vec<usize>)> {
    let mut frame = Frame::new();
    let count_pose = |pose| {
        walk_pose(world, pose, &mut frame)?;
        Ok((frame.counters(), triangles_drawn(world, &frame)))
    };
    poses.iter().map(count_pose).collect()
}

/// The triangles of the subsets that a frame draws. Panels and the host's own draws are not counted.
fn triangles_drawn(world: &World, frame: &Frame) -> usize {
    let indices = frame.commands().iter().filter_map(|command| match command.op() {
        Op::Draw(draw) => match frame.index_ranges(draw) {
            Some(ranges) => Some(ranges.iter().map(ExactSizeIterator::len).sum()),
            None => Some(world.mesh(draw.mesh)?.subsets().get(usize::from(draw.subset))?.indices.len()),
        },
        _ => None,
    });
    indices.sum::<usize>() / 3
}
