//! `framewalk info`: what a world holds.

use std::io::{self, Write};

use anyhow::Result;
use framewalk::{BuiltBlock, Mesh, World};

use crate::open::{WalkOptions, WorldArg};

/// Two in each of a block's 8 by 8 landcells.
const TERRAIN_TRIANGLES: usize = 128;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let counts = counts(&args.world.open(options)?.world);
    let mut out = io::stdout().lock();
    if args.json {
        writeln!(out, "{{{}}}", counts.map(|(name, count)| format!("\"{name}\": {count}")).join(", "))?;
    } else {
        counts.iter().try_for_each(|(name, count)| writeln!(out, "{name:<10}{count:>10}"))?;
    }
    Ok(())
}

fn counts(world: &World) -> [(&'static str, usize); 8] {
    let sum = |count: fn(&BuiltBlock) -> usize| world.tables().blocks.iter().map(|b| count(&b.built)).sum();
    [
        ("blocks", sum(|_| 1)),
        ("buildings", sum(|block| block.buildings.len())),
        ("cells", sum(|block| block.cells.number.len())),
        ("portals", sum(|block| block.portals.link.len())),
        ("objects", sum(|block| block.objects.len())),
        ("movers", 0),
        ("emitters", 0),
        ("triangles", sum(triangles)),
    ]
}

/// At full detail, with a mesh counted each time that it is placed.
fn triangles(block: &BuiltBlock) -> usize {
    let terrain = usize::from(block.terrain.is_some());
    let placed = block.meshes().skip(terrain).map(Mesh::nearest).map(|mesh| mesh.triangles().count());
    terrain * TERRAIN_TRIANGLES + placed.sum::<usize>()
}
