//! `framewalk trace`: the walk's decisions, or its command buffer, as text.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use anyhow::Result;
use framewalk::{Draw, Frame, Op};

use crate::open::{PosesArg, WalkOptions, WorldArg, walk_pose};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    #[command(flatten)]
    poses: PosesArg,
    /// Print the command buffer instead, one line a command
    #[arg(long)]
    commands: bool,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let opened = args.world.open(options)?;
    let mut frame = Frame::new();
    frame.set_tracing(!args.commands);
    let mut out = BufWriter::new(io::stdout().lock());
    for pose in opened.poses(&args.poses)? {
        walk_pose(&opened.world, &pose, &mut frame)?;
        writeln!(out, "POSE {}", pose.name)?;
        if args.commands {
            frame.commands().iter().try_for_each(|command| write_command(&mut out, command.op(), &frame))?;
        } else {
            frame.trace().iter().try_for_each(|event| writeln!(out, "{event}"))?;
        }
    }
    Ok(out.flush()?)
}

/// Numbers get the fewest digits that tell them from all others, so equal lines mean equal bits.
fn write_command(out: &mut impl Write, op: Op, frame: &Frame) -> io::Result<()> {
    match op {
        Op::Stage(stage) => write!(out, "STAGE {stage:?}"),
        Op::Draw(draw) => write_draw(out, "DRAW", draw, frame),
        Op::HostTurn(draw) => write_draw(out, "HOST", draw, frame),
        Op::Punch(vertices) => write_panel(out, "PUNCH", vertices, frame),
        Op::Seal(vertices) => write_panel(out, "SEAL", vertices, frame),
        Op::ClearDepth => write!(out, "CLEAR"),
        other => write!(out, "{other:?}"),
    }?;
    writeln!(out)
}

fn write_draw(out: &mut impl Write, word: &str, draw: Draw, frame: &Frame) -> io::Result<()> {
    let Draw { mesh, subset, state, part, .. } = draw;
    write!(out, "{word} part={} mesh={} subset={subset} state={state:?}", part.index(), mesh.index())?;
    let Some(index) = draw.pose else { return Ok(()) };
    let pose = frame.recording().poses[index as usize];
    write!(out, " pose={index} opacity={} rows={:?}", pose.opacity(), pose.rows())
}

fn write_panel(out: &mut impl Write, word: &str, vertices: Range<u32>, frame: &Frame) -> io::Result<()> {
    write!(out, "{word} vertices={vertices:?}")?;
    let corners = &frame.recording().panel_vertices[vertices.start as usize..vertices.end as usize];
    corners.iter().try_for_each(|corner| write!(out, " {}", corner.pixel.extend(corner.nearness)))
}
