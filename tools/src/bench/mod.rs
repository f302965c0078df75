//! `framewalk bench`: the walk and the renderer, side by side with their baselines.

mod figures;
mod heap;
mod hidden_lamps;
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
use framewalk::{Command, Counters, Frame, Lighting, Op, Rules, World};

use self::figures::Figures;
pub use self::heap::Heap;
use self::sampler::Sampler;
use crate::open::{PosesArg, WalkOptions, WorldArg, rules_name, walk_pose};

const MAX_SECONDS: f64 = 3600.0;
/// The figures that the table shows for each pose. The JSON has them all.
const POSE_COLUMNS: [&str; 14] = [
    "commands",
    "triangles",
    "walk_us",
    "serial_us",
    "reference_us",
    "other_walk_us",
    "sun_commands",
    "sun_walk_us",
    "gpu_calls",
    "submit_us",
    "sun_submit_us",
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
    /// Also time the same world with N more lamps, in rooms whose light no pose sees
    #[arg(long, value_name = "N", conflicts_with = "against", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    hidden_lamps: Option<u32>,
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
    let (mut world, poses) = opened?;
    ensure!(!poses.is_empty(), "there is no pose to time; add one, or leave out --poses");
    if args.hidden_lamps.is_some() {
        // Both sides have their blocks replaced, so that only the lamps differ.
        hidden_lamps::add(&mut world, &poses, 0).context("--hidden-lamps")?;
    }
    let (world, poses) = (&world, &poses);
    let counts = count(world, poses)?;
    let other = match (&args.against, args.hidden_lamps) {
        (Some(other), _) => Some(other.open(&args.world, poses).context("--against")?),
        (None, Some(count)) => {
            let mut same = Other { world: None, options: *options }.open(&args.world, poses)?;
            hidden_lamps::add(&mut same, poses, count).context("--hidden-lamps")?;
            Some(same)
        }
        (None, None) => None,
    };
    let devices = args.gpu.then(submission::Devices::open).transpose()?;

    let mut figures = Figures::default();
    figures.add("rules", rules_name(world.settings().rules));
    figures.add("threads", world.workers().threads());
    figures.add("forked_poses", counts.iter().filter(|counts| counts.counters.forked).count());
    figures.add_medians("commands", counts.iter().map(|counts| counts.counters.commands));
    figures.add_medians("triangles", counts.iter().map(|counts| counts.triangles));
    figures.add_medians("cells", counts.iter().map(|counts| counts.counters.cells));
    figures.add_medians("views", counts.iter().map(|counts| counts.counters.views));
    figures.add_medians("lamps", counts.iter().map(|counts| counts.lamps));
    if world.settings().shadows && world.settings().rules == Rules::Modern {
        figures.add_medians("sun_commands", counts.iter().map(|counts| counts.sun_commands));
        figures.add_medians("sun_triangles", counts.iter().map(|counts| counts.sun_triangles));
    }
    if let Some(other) = &other {
        let counts = count(other, poses).context("--against")?;
        figures.add_medians("other_commands", counts.iter().map(|counts| counts.counters.commands));
        figures.add_medians("other_triangles", counts.iter().map(|counts| counts.triangles));
        figures.add_medians("other_lamps", counts.iter().map(|counts| counts.lamps));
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

/// What the frame of one pose holds.
struct Counts {
    counters: Counters,
    triangles: usize,
    lamps: usize,
    /// In all the sun's views together.
    sun_commands: usize,
    sun_triangles: usize,
}

fn count(world: &World, poses: &[NamedCamera]) -> Result<Vec<Counts>> {
    let (mut frame, mut lighting) = (Frame::new(), Lighting::default());
    let count_pose = |pose| {
        walk_pose(world, pose, &mut frame)?;
        world.lighting(&frame, &mut lighting);
        Ok(Counts {
            counters: frame.counters(),
            triangles: triangles_drawn(world, &frame, frame.commands()),
            lamps: lighting.lights.len(),
            sun_commands: frame.sun_views().map(|view| view.commands().len()).sum(),
            sun_triangles: frame
                .sun_views()
                .map(|view| triangles_drawn(world, &frame, view.commands()))
                .sum(),
        })
    };
    poses.iter().map(count_pose).collect()
}

/// The triangles of the subsets that some of a frame's commands draw. Panels and the host's own draws are not counted.
fn triangles_drawn(world: &World, frame: &Frame, commands: &[Command]) -> usize {
    let indices = commands.iter().filter_map(|command| match command.op() {
        Op::Draw(draw) => match frame.index_ranges(draw) {
            Some(ranges) => Some(ranges.iter().map(ExactSizeIterator::len).sum()),
            None => Some(world.mesh(draw.mesh)?.subsets().get(usize::from(draw.subset))?.indices.len()),
        },
        _ => None,
    });
    indices.sum::<usize>() / 3
}
