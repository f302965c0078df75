//! `framewalk trace`: the walk's decisions, or its command buffer, as text.

use std::io::{self, BufWriter, Write};
use std::ops::Range;

use anyhow::Result;
use framewalk::{Command, Draw, Frame, Op, World};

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
    let mut opened = args.world.open(&options.retail_by_default())?;
    let mut frame = Frame::new();
    frame.set_tracing(!args.commands);
    let mut out = BufWriter::new(io::stdout().lock());
    for pose in opened.poses(&args.poses)? {
        opened.approach(&pose)?;
        walk_pose(&opened.world, &pose, &mut frame)?;
        writeln!(out, "POSE {}", pose.name)?;
        if args.commands {
            for &command in frame.commands() {
                writeln!(out, "{}", spelled(command, &opened.world, &frame))?;
            }
        } else {
            frame.trace().iter().try_for_each(|event| writeln!(out, "{event}"))?;
        }
    }
    Ok(out.flush()?)
}

/// All of a command, on one line. Numbers get the fewest digits that tell them from all others, so equal
/// lines mean equal bits.
pub fn spelled(command: Command, world: &World, frame: &Frame) -> String {
    let of_draw = |word: &str, draw: Draw| {
        let (part, mesh, Draw { subset, state, .. }) = (draw.part.index(), draw.mesh.index(), draw);
        let line = format!("{word} part={part} mesh={mesh} subset={subset} state={state:?}");
        match draw.pose.and_then(|index| Some((index, world.pose_of(frame, draw)?))) {
            Some((index, pose)) => {
                format!("{line} pose={index} opacity={} rows={:?}", pose.opacity(), pose.rows())
            }
            None => line,
        }
    };
    let of_panel = |word: &str, vertices: Range<u32>| {
        let corners = frame.panel_vertices()[vertices.start as usize..vertices.end as usize].iter();
        let corners: String =
            corners.map(|corner| format!(" {}", corner.pixel.extend(corner.nearness))).collect();
        format!("{word} vertices={vertices:?}{corners}")
    };
    match command.op() {
        Op::Stage(stage) => format!("STAGE {stage:?}"),
        Op::Draw(draw) => of_draw("DRAW", draw),
        Op::HostTurn(draw) => of_draw("HOST", draw),
        Op::Punch(vertices) => of_panel("PUNCH", vertices),
        Op::Seal(vertices) => of_panel("SEAL", vertices),
        Op::ClearDepth => "CLEAR".into(),
        Op::CutToZones(Some([one, other])) => format!("CUT zones={},{}", one.0, other.0),
        Op::CutToZones(None) => "CUT off".into(),
        other => format!("{other:?}"),
    }
}
