//! `framewalk info`: what a world holds.

use std::io::{self, Write};

use anyhow::Result;

use crate::open::{WalkOptions, WorldArg};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let census = args.world.open(options)?.world.census();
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
