//! A folder of DAT files, of which a world holds only the blocks round a place.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use framewalk::dat::DatFolder;
use framewalk::{BlockDesc, BlockId, CellId, Location, StreamEvent, StreamSettings, World};

use crate::report::warn;

/// The real Arwic, which retail's files are opened at.
const ARWIC: BlockId = BlockId::new(0xC6, 0xA9);
/// Retail has 65,025.
const MAX_BLOCKS_AT_ONCE: usize = 1024;

pub struct Folder {
    pub dat: DatFolder,
}

impl Folder {
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { dat: DatFolder::open(path)? })
    }

    /// Makes it the source of `world`, which lets go of the blocks that are left behind.
    pub fn feed(&self, world: &mut World) {
        world.stream_from(self.dat.clone(), StreamSettings::default());
    }

    /// Makes it the source of `world`, which keeps every block. One thread loads them, so that they come in the same
    /// order in every run, and their parts and meshes get the same ids.
    pub fn feed_for_good(&self, world: &mut World) {
        let mut settings = StreamSettings::default();
        (settings.hysteresis, settings.threads) = (u8::MAX, 1);
        world.stream_from(self.dat.clone(), settings);
    }

    /// The block to show when none is named: Arwic if it has buildings, else the one with the most cells.
    pub fn first_block(&self) -> Result<BlockId> {
        if self.dat.block(ARWIC)?.is_some_and(|block| !block.buildings.is_empty()) {
            return Ok(ARWIC);
        }
        let busiest = self.dat.blocks()?.into_iter().max_by_key(|&(block, cells)| (cells, block));
        Ok(busiest.context("the cell file has no blocks; copy it again")?.0)
    }

    /// Whether it describes this interior cell.
    pub fn has_room(&self, cell: CellId) -> bool {
        let block = self.dat.block(cell.block()).ok().flatten();
        block.is_some_and(|block| block.cells.iter().any(|room| room.number == cell.number()))
    }

    /// Waits for every block that a frame from `place` may draw.
    pub fn load_round(&self, world: &mut World, place: Location) -> Result<()> {
        world.await_blocks(place, Duration::MAX)?;
        self.report(world);
        // Without a focus, each frame is centred on its own eye.
        Ok(world.update(None, 0.0, &[])?)
    }

    /// Loads those of `blocks` that it has. One that cannot be built is left out, with a warning.
    pub fn load(&self, world: &mut World, blocks: impl IntoIterator<Item = BlockId>) -> Result<()> {
        for id in blocks {
            match self.dat.block(id)?.map(BlockDesc::build).transpose() {
                Ok(block) => block.into_iter().for_each(|block| world.insert_block(block)),
                Err(fault) => warn(format_args!("block {id} is left out: {fault}")),
            }
            self.report(world);
        }
        Ok(())
    }

    /// Loads every block, unless there are too many. Gives whether it did.
    pub fn load_all(&self, world: &mut World) -> Result<bool> {
        let blocks = self.dat.blocks()?;
        let fit = blocks.len() <= MAX_BLOCKS_AT_ONCE;
        self.load(world, blocks.into_iter().filter(|_| fit).map(|(block, _)| block))?;
        Ok(fit)
    }

    /// Prints what has gone wrong since the last update.
    pub fn report(&self, world: &World) {
        self.dat.take_warnings().iter().for_each(warn);
        for event in world.stream_events() {
            if let StreamEvent::Failed { block, error } = event {
                warn(format_args!("block {block} is left out: {error}"));
            }
        }
    }
}
