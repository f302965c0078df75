//! `framewalk info`: what a world holds.

use std::io::{self, Write};

use anyhow::Result;

use crate::open::{At, PosesArg, WalkOptions, WorldArg};
use crate::report::say;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    /// In a DAT folder, count only what is round this place
    #[arg(long, value_name = "PLACE")]
    at: Option<At>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let mut opened = args.world.open(options)?;
    if args.at.is_some() || !opened.load_all()? {
        let near = opened.poses(&PosesArg { file: None, at: args.at })?[0].camera.eye.block();
        opened.folder.iter().for_each(|_| say(format_args!("These are the counts round block {near}.")));
    }
    let census = opened.world.census();
    let counts = [
        ("blocks", census.blocks),
        ("buildings", census.buildings),
        ("cells", census.cells),
        ("portals", census.portals),
        ("objects", census.objects),
        ("movers", census.movers),
        ("emitters", census.emitters),
        ("triangles", census.triangles),
    ];
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{{{}}}", counts.map(|(name, count)| format!("\"{name}\": {count}")).join(", "))?;
    } else {
        counts.iter().try_for_each(|(name, count)| writeln!(out, "{name:<10}{count:>10}"))?;
    }
    Ok(())
}
