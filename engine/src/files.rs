//! World files and poses files. `docs/formats.md` describes both, with their limits.
//!
//! ```no_run
//! use framewalk::{Frame, Settings, World, files};
//!
//! let mut world = World::new(Settings::default());
//! for block in files::read_world("cottage.world.json")?.blocks {
//!     world.insert_block(block);
//! }
//! let mut frame = Frame::new();
//! for pose in files::read_poses("cottage.poses.json")?.poses {
//!     world.walk(&pose.camera, &mut frame)?;
//!     println!("{}: {} commands", pose.name, frame.commands().len());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::path::Path;

use framewalk_import::files::WorldContents;
pub use framewalk_import::files::{
    FileError, NamedCamera, PosesFile, Warning, WorldFile, read_poses, read_world, side_files, write_poses,
};

use crate::{Names, World};

/// Writes the blocks that are present as a `NAME.world.json` that gives the same traces, with their textures as
/// PNGs in a folder `NAME.textures` beside it. Gives a warning for each kind of thing that the format cannot hold.
///
/// # Errors
/// If a file cannot be written, or the world file would be over 512 MiB. Then an earlier file at `path` stays whole.
pub fn write_world(path: impl AsRef<Path>, world: &World, names: &Names) -> Result<Vec<Warning>, FileError> {
    let census = world.census();
    let contents = WorldContents {
        blocks: world.tables.blocks.iter().map(|block| &block.built).collect(),
        names,
        settings: world.settings(),
        movers: census.movers,
        emitters: census.emitters,
        sky_objects: world.tables.sky.len(),
        atmosphere: world.atmosphere(),
    };
    framewalk_import::files::write_world(path.as_ref(), contents)
}
