//! What blocks share: the files, all that has been decoded from them, and the warnings.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use framewalk_walk::BlockId;

use super::cache::{Cache, Caches, Loaded, locked};
use super::files::Files;
use super::records::Record;
use crate::files::{FileError, Warning};

/// How many blocks are described between two sweeps of what none of them holds any more.
const BLOCKS_A_SWEEP: usize = 256;
/// Later warnings are dropped.
const MAX_WARNINGS: usize = 10_000;
/// The most memory that describing one block may take.
const MAX_BLOCK_BYTES: usize = 1 << 30;

#[derive(Default)]
struct Warned {
    ever: HashSet<Warning>,
    untaken: Vec<Warning>,
}

pub struct Library {
    pub files: Files,
    caches: Caches,
    warned: Mutex<Warned>,
    blocks: AtomicUsize,
}

impl Library {
    pub fn new(files: Files) -> Self {
        Self { files, caches: Caches::default(), warned: Mutex::default(), blocks: AtomicUsize::new(0) }
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        std::mem::take(&mut locked(&self.warned).untaken)
    }

    /// Begins the description of a block.
    pub fn loader(&self, block: BlockId) -> BlockLoader<'_> {
        if self.blocks.fetch_add(1, Ordering::Relaxed) % BLOCKS_A_SWEEP == BLOCKS_A_SWEEP - 1 {
            self.caches.sweep();
        }
        BlockLoader { library: self, caches: &self.caches, block, bytes: 0.into() }
    }
}

/// Describes one block from the library, and counts the memory that this takes.
pub struct BlockLoader<'a> {
    pub library: &'a Library,
    pub caches: &'a Caches,
    pub block: BlockId,
    bytes: std::cell::Cell<usize>,
}

impl BlockLoader<'_> {
    /// Counts memory against the block's limit.
    pub fn spend(&self, bytes: usize) -> Result<(), FileError> {
        self.bytes.update(|spent| spent.saturating_add(bytes));
        if self.bytes.get() <= MAX_BLOCK_BYTES {
            return Ok(());
        }
        let fault =
            format_args!("block {}: takes over {MAX_BLOCK_BYTES} bytes; copy the files again", self.block);
        Err(self.library.files.cell.error(fault))
    }

    pub fn record<R: Record>(&self, id: u32) -> Loaded<R> {
        let payload = self.or_warn::<R, _>(id, self.library.files.payload::<R>(id));
        let Some(payload) = payload else { return Ok(None) };
        self.spend(payload.len())?;
        Ok(self.or_warn::<R, _>(id, R::parse(id, &payload)))
    }

    pub fn cached_record<R: Record>(&self, cache: &Cache<u32, Arc<R>>, id: u32) -> Loaded<Arc<R>> {
        cache.get(id, || Ok(self.record(id)?.map(Arc::new)))
    }

    /// The value in `made`. If that is an error, it warns of the record `id` and gives `None`.
    pub fn or_warn<R: Record, T>(&self, id: u32, made: Result<T, impl Display>) -> Option<T> {
        made.map_err(|fault| self.warn::<R>(id, fault)).ok()
    }

    pub fn warn<R: Record>(&self, id: u32, fault: impl Display) {
        let fault = format_args!("{fault}; what depends on it is left out");
        let warning = Warning::from(self.library.files.home::<R>(id).fault::<R>(id, fault));
        let mut warned = locked(&self.library.warned);
        if warned.ever.len() < MAX_WARNINGS && warned.ever.insert(warning.clone()) {
            warned.untaken.push(warning);
        }
    }
}
