//! Asheron's Call's DAT files as a source of blocks. `docs/dat.md` says what is read.
//!
//! ```no_run
//! use std::time::Duration;
//!
//! use framewalk::dat::DatFolder;
//! use framewalk::{BlockId, Location, StreamSettings, World, glam::vec3};
//!
//! let (folder, mut world) = (DatFolder::open("Asheron's Call")?, World::default());
//! world.stream_from(folder.clone(), StreamSettings::default());
//! let arwic = Location::outdoors(BlockId::new(0xC6, 0xA9), vec3(96.0, 96.0, 44.0));
//! world.await_blocks(arwic, Duration::from_secs(60))?;
//! folder.take_warnings().iter().for_each(|warning| eprintln!("{warning}"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use framewalk_import::dat::{Audit, DatFolder};

use crate::{BlockDesc, BlockId, BlockSource, SourceError};

impl BlockSource for DatFolder {
    fn load(&self, block: BlockId) -> Result<Option<BlockDesc>, SourceError> {
        Ok(self.block(block)?)
    }
}
