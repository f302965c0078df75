//! The world that a game holds.

use framewalk_jobs::Workers;
use framewalk_walk::{BlockId, BuiltBlock, Camera, Invalid, Settings, Tables};

use crate::Frame;

/// The world.
pub struct World {
    pub(crate) tables: Tables,
    workers: Workers,
}

impl World {
    /// An empty world.
    pub fn new(settings: Settings) -> Self {
        let threads = if settings.threads == 0 { 2 } else { settings.threads };
        Self { tables: Tables::new(settings), workers: Workers::new(threads) }
    }

    /// Adds a block.
    pub fn insert_block(&mut self, block: BuiltBlock) {
        self.tables.insert_block(block);
    }

    /// Removes a block.
    pub fn remove_block(&mut self, id: BlockId) -> Option<BuiltBlock> {
        self.tables.remove_block(id)
    }

    /// Walks.
    pub fn walk(&self, camera: &Camera, frame: &mut Frame) -> Result<(), Invalid> {
        frame.walker.walk(&self.tables, &self.workers, camera, &mut frame.recording)
    }

    #[doc(hidden)]
    pub fn tables(&self) -> &Tables {
        &self.tables
    }
}
