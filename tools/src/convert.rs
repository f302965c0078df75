//! `framewalk convert`: any world as a world file.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use framewalk::glam::ivec2;
use framewalk::{BlockId, files};

use crate::open::{Opened, WalkOptions, WorldArg};
use crate::report::warn;

const ENDING: &str = ".world.json";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    /// The file to write. Its textures go to a folder beside it, and its cameras to a NAME.poses.json
    #[arg(value_name = "NAME.world.json")]
    out: PathBuf,
    /// Write only this block and those round it
    #[arg(long, value_name = "XXYY")]
    block: Option<BlockId>,
    /// How many blocks each way; the default holds all that is seen from within the block
    #[arg(long, value_name = "N", default_value = "6", requires = "block")]
    radius: u8,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    // This also keeps a slip in the order of the arguments from overwriting the level.
    let file_name = args.out.file_name().unwrap_or_default().to_string_lossy();
    ensure!(
        file_name.ends_with(".json") && !file_name.to_lowercase().ends_with(".poses.json"),
        "{}: is no name for a world file; end it in {ENDING}",
        args.out.display()
    );
    let mut opened = args.world.open(options)?;
    match args.block {
        Some(block) => keep_round(&mut opened, block, args.radius.into())?,
        None => ensure!(
            opened.load_all()?,
            "{}: is too large for one file; pick a part with --block",
            args.world.name.display()
        ),
    }
    files::write_world(&args.out, &opened.world, &opened.names)?.iter().for_each(warn);
    writeln!(io::stdout(), "{}", args.out.display())?;

    let name = file_name.trim_end_matches(".json").trim_end_matches(".world");
    let poses_file = args.out.with_file_name(format!("{name}.poses.json"));
    let Opened { world, mut own_poses, .. } = opened;
    own_poses.retain(|pose| args.block.is_none() || world.has_block(pose.camera.eye.block()));
    if own_poses.is_empty() {
        return Ok(());
    }
    if poses_file.exists() {
        warn(format_args!(
            "{}: is there already, and is kept; delete it to have the cameras written",
            poses_file.display()
        ));
        return Ok(());
    }
    files::write_poses(&poses_file, &own_poses)?;
    Ok(writeln!(io::stdout(), "{}", poses_file.display())?)
}

/// Leaves the world with the blocks that are at most `radius` from `center`.
fn keep_round(Opened { world, folder, .. }: &mut Opened, center: BlockId, radius: i32) -> Result<()> {
    let steps = (-radius..=radius).flat_map(|x| (-radius..=radius).map(move |y| ivec2(x, y)));
    let window: Vec<_> = steps.filter_map(|step| BlockId::at(center.xy() + step)).collect();
    folder.iter().try_for_each(|folder| folder.load(world, window.iter().copied()))?;
    ensure!(world.has_block(center), "--block: the world has no block {center}; name one that it has");
    for block in world.blocks().filter(|block| window.binary_search(block).is_err()).collect::<Vec<_>>() {
        world.remove_block(block);
    }
    Ok(())
}
