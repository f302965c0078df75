//! `framewalk render`: a PNG of each pose, and perhaps its depths.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::ValueEnum;
use framewalk::files::NamedCamera;
use framewalk::glam::{FloatExt, Vec2, vec2};
use framewalk::{Counters, Frame, Renderer, RendererDesc, Submission, World};
use framewalk_gpu::offscreen::{Headless, Target};
use image::{Rgb, RgbImage};

use crate::debug::{DebugName, DebugViews, Line, TILE_OPACITY, Tile};
use crate::open::{PosesArg, WalkOptions, WorldArg, walk_pose};
use crate::report::{is_closed_pipe, progress_bar};

/// Half the width of a debug line, in pixels.
const LINE_RADIUS: f32 = 1.0;

#[derive(clap::Parser)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    #[command(flatten)]
    poses: PosesArg,
    /// The folder that gets a NAME.png for each pose
    #[arg(long, value_name = "DIR", default_value = "out")]
    out: PathBuf,
    /// Draw material colour times texture, with no light, fog or sky, on black
    #[arg(long)]
    flat: bool,
    /// How commands become GPU calls
    #[arg(long, value_name = "HOW", default_value = "merged")]
    submit: Submit,
    /// Samples a pixel
    #[arg(long, value_name = "N", default_value = "1")]
    msaa: Samples,
    /// Also write NAME.pfm: the depth buffer, in metres ahead of the eye, and infinity where nothing is
    #[arg(long)]
    depth: bool,
    /// Let the depth buffer run from 1 at the near plane to 0 at the far plane (default)
    #[arg(long, overrides_with = "standard_depth")]
    reversed_depth: bool,
    /// Let it run from 0 at the near plane to 1 at the far plane, which is less precise far away
    #[arg(long)]
    standard_depth: bool,
    /// Show the frame's workings; several can be given, with commas
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    debug: Vec<DebugName>,
    /// Cull from each pose, but draw from the first pose of this poses file, to show what was left out
    #[arg(long, value_name = "FILE", conflicts_with = "depth")]
    seen_from: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Submit {
    /// Neighbours of one state and stage share a multi-draw
    Merged,
    /// One call a command
    Direct,
}

/// The counts that every wgpu device has.
#[derive(Clone, Copy, ValueEnum)]
enum Samples {
    #[value(name = "1")]
    One = 1,
    #[value(name = "4")]
    Four = 4,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let mut opened = args.world.open(&if args.flat { options.without_shadows() } else { *options })?;
    let poses = opened.poses(&args.poses)?;
    let onlooker = match &args.seen_from {
        Some(path) => {
            let first = opened.poses(&PosesArg { file: Some(path.clone()), at: None })?.into_iter().next();
            Some(
                first
                    .with_context(|| format!("{}: has no pose to draw from; add one", path.display()))?
                    .camera,
            )
        }
        None => None,
    };
    let mut offscreen = Offscreen::new(args)?;
    offscreen.debug.drawn.camera = onlooker;
    std::fs::create_dir_all(&args.out)
        .with_context(|| format!("{}: cannot be made a folder; give another --out", args.out.display()))?;
    let progress = progress_bar(poses.len())?;
    for pose in &poses {
        progress.set_message(pose.name.clone());
        progress.suspend(|| opened.approach(pose))?;
        progress.suspend(|| walk_pose(&opened.world, pose, &mut offscreen.frame))?;
        let (picture, target, gpu_calls) =
            offscreen.draw(&opened.world, pose).with_context(|| format!("pose {:?}", pose.name))?;
        let path = args.out.join(format!("{}.png", pose.name));
        picture.save(&path).with_context(|| format!("{}: cannot be written", path.display()))?;
        if args.depth {
            let pfm = offscreen
                .depth_map(&opened.world, &target)
                .with_context(|| format!("pose {:?}", pose.name))?;
            let path = path.with_extension("pfm");
            std::fs::write(&path, pfm).with_context(|| format!("{}: cannot be written", path.display()))?;
        }
        progress.suspend(|| print_counters(&path, offscreen.frame.counters(), gpu_calls))?;
        progress.inc(1);
    }
    Ok(())
}

/// The pictures are still wanted when nobody reads these lines.
fn print_counters(path: &Path, counters: Counters, gpu_calls: usize) -> io::Result<()> {
    let Counters { commands, cells, objects, views, .. } = counters;
    let line =
        format!("commands={commands} gpu_calls={gpu_calls} cells={cells} objects={objects} views={views}");
    writeln!(io::stdout(), "{}: {line}", path.display())
        .or_else(|error| if is_closed_pipe(&error) { Ok(()) } else { Err(error) })
}

/// What is kept from one picture to the next.
struct Offscreen {
    gpu: Headless,
    renderer: Renderer,
    /// A multisampled depth buffer cannot be read back, so for `--depth` this draws the frame again.
    single_sampled: Option<Renderer>,
    debug: DebugViews,
    frame: Frame,
}

impl Offscreen {
    fn new(args: &Args) -> Result<Self> {
        let mut desc = RendererDesc::default();
        (desc.flat, desc.reversed_depth, desc.sample_count) =
            (args.flat, args.reversed_depth || !args.standard_depth, args.msaa as u32);
        desc.submission = match args.submit {
            Submit::Merged => Submission::Merged,
            Submit::Direct => Submission::Direct,
        };
        let (mut debug, mut frame) = (DebugViews::default(), Frame::new());
        args.debug.iter().for_each(|&name| debug.set(name, true));
        frame.set_tracing(debug.is_on(DebugName::Views));
        let gpu = Headless::open()?;
        let renderer = Renderer::new(&gpu.device, desc)?;
        let draws_again = args.depth && desc.sample_count > 1;
        desc.sample_count = 1;
        let single_sampled = if draws_again { Some(Renderer::new(&gpu.device, desc)?) } else { None };
        Ok(Self { gpu, renderer, single_sampled, debug, frame })
    }

    /// The picture of the frame that was walked from `pose`, the target that holds it, and the GPU calls that it took.
    fn draw(&mut self, world: &World, pose: &NamedCamera) -> Result<(RgbImage, Target, usize)> {
        let Self { gpu, renderer, debug, frame, .. } = self;
        let target = Target::new(gpu, debug.drawn.camera.unwrap_or(pose.camera).viewport, renderer.desc())?;
        let prepared = renderer.prepare_debug(&gpu.device, &gpu.queue, world, frame, &debug.drawn)?;
        target.render(prepared.clear_color(), |pass| renderer.draw(&prepared, pass, |_, _| {}));
        let rgb = target.read_rgba()?.as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
        let [width, height] = target.size();
        let mut picture = RgbImage::from_raw(width, height, rgb).context("the device gave too few pixels")?;
        debug.tiles(&pose.camera, frame).iter().for_each(|tile| fill(&mut picture, tile));
        let mut onlooker = Frame::new();
        debug.drawn.camera.iter().try_for_each(|camera| world.walk(camera, &mut onlooker))?;
        let onlooker = if debug.drawn.camera.is_some() { &onlooker } else { &*frame };
        debug.lines(world, &pose.camera, frame, onlooker).iter().for_each(|line| stroke(&mut picture, line));
        Ok((picture, target, prepared.gpu_calls()))
    }

    /// A grey PFM of the metres ahead of the eye, from the depth buffer of the frame that was drawn into `target`.
    fn depth_map(&mut self, world: &World, target: &Target) -> Result<Vec<u8>> {
        let Self { gpu, renderer, single_sampled, frame, .. } = self;
        let depths = match single_sampled {
            None => target.read_depth()?,
            Some(renderer) => {
                let target = Target::new(gpu, target.size(), renderer.desc())?;
                let prepared = renderer.prepare(&gpu.device, &gpu.queue, world, frame)?;
                target.render(prepared.clear_color(), |pass| renderer.draw(&prepared, pass, |_, _| {}));
                target.read_depth()?
            }
        };
        let (desc, [width, height]) = (renderer.desc(), target.size());
        // A negative scale means little-endian floats. Rows go from the bottom up.
        let mut pfm = format!("Pf\n{width} {height}\n-1.0\n").into_bytes();
        for &depth in depths.chunks(width as usize).rev().flatten() {
            let is_empty = depth == desc.clear_depth();
            let metres =
                if is_empty { f32::INFINITY } else { frame.distance_ahead(depth, desc.reversed_depth) };
            pfm.extend(metres.to_le_bytes());
        }
        Ok(pfm)
    }
}

/// Paints a line with round ends and soft edges.
fn stroke(picture: &mut RgbImage, &Line { ends: [from, to], color }: &Line) {
    let size = vec2(picture.width() as f32, picture.height() as f32);
    let [min, max] = [from.min(to) - 2.0 * LINE_RADIUS, from.max(to) + 2.0 * LINE_RADIUS]
        .map(|corner| corner.clamp(Vec2::ZERO, size).as_uvec2());
    let (direction, length) = (to - from).normalize_and_length();
    for (x, y) in (min.y..max.y).flat_map(|y| (min.x..max.x).map(move |x| (x, y))) {
        let offset = vec2(x as f32, y as f32) + 0.5 - from;
        let distance = offset.distance(direction * offset.dot(direction).clamp(0.0, length));
        let cover = (LINE_RADIUS + 0.5 - distance).min(1.0);
        if cover > 0.0 {
            blend(&mut picture[(x, y)], color, cover);
        }
    }
}

/// Paints the pixels whose centres are in a tile.
fn fill(picture: &mut RgbImage, &Tile { corners, color }: &Tile) {
    let [min, max] = corners.map(|corner| corner.round().as_uvec2().min(picture.dimensions().into()));
    for (x, y) in (min.y..max.y).flat_map(|y| (min.x..max.x).map(move |x| (x, y))) {
        blend(&mut picture[(x, y)], color, TILE_OPACITY);
    }
}

fn blend(pixel: &mut Rgb<u8>, color: [u8; 3], cover: f32) {
    for (channel, ink) in pixel.0.iter_mut().zip(color) {
        *channel = f32::from(*channel).lerp(ink.into(), cover).round() as u8;
    }
}
