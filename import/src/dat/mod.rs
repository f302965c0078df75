//! Asheron's Call's DAT files as a source of blocks. `docs/dat.md` says what is read.

mod audit;
mod block;
mod building;
mod cache;
mod container;
mod files;
mod known;
mod land;
mod library;
mod materials;
mod models;
mod pixels;
mod portal;
mod records;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use framewalk_walk::{BlockDesc, BlockId, CellId};

pub use self::audit::Audit;
use self::files::Files;
use self::library::Library;
use crate::files::{FileError, Warning};

/// A folder of DAT files, open for reading. Clones share the files, what has been decoded and the warnings.
#[derive(Clone)]
pub struct DatFolder(Arc<Library>);

impl DatFolder {
    /// Opens `client_cell_1.dat`, `client_portal.dat` and, if it is there, `client_highres.dat`, in any letter
    /// case. Only their headers are read.
    ///
    /// # Errors
    /// If one of the first two is missing, or any is cut short or is no DAT file.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self, FileError> {
        Files::open(folder.as_ref()).map(Self::of)
    }

    /// A folder whose cell and portal files have these bytes.
    pub fn in_memory(cell: Vec<u8>, portal: Vec<u8>) -> Result<Self, FileError> {
        Files::in_memory(cell, portal).map(Self::of)
    }

    fn of(files: Files) -> Self {
        Self(Arc::new(Library::new(files)))
    }

    /// Every block that has a record, ascending, with its count of interior cells. This reads the cell file's
    /// whole directory.
    ///
    /// # Errors
    /// If that directory is damaged.
    pub fn blocks(&self) -> Result<Vec<(BlockId, usize)>, FileError> {
        let ids: Vec<_> = self
            .0
            .files
            .cell
            .entries(0..=u32::MAX)?
            .iter()
            .map(|entry| CellId::from_bits(entry.id))
            .collect();
        let is_cell = |id: &&CellId| CellId::INTERIOR_NUMBERS.contains(&id.number());
        let by_block = ids.chunk_by(|one, next| one.block() == next.block());
        Ok(by_block
            .filter_map(|ids| Some((BlockId::at(ids[0].block().xy())?, ids.iter().filter(is_cell).count())))
            .collect())
    }

    /// Describes a block, or gives `None` if it has no record. A record that is missing or damaged costs only
    /// what depends on it, with a [warning](Self::take_warnings).
    ///
    /// # Errors
    /// If the cell file's directory is damaged there, or the block is past a limit.
    pub fn block(&self, id: BlockId) -> Result<Option<BlockDesc>, FileError> {
        BlockId::at(id.xy()).map_or(Ok(None), |id| self.0.loader(id).describe())
    }

    /// The warnings that have come since the last call. None is given twice.
    pub fn take_warnings(&self) -> Vec<Warning> {
        self.0.take_warnings()
    }

    /// Parses every record of a known kind to its last byte and, if the files are retail's, compares the values
    /// that are known of those. `progress` gets the count of records done, and of all.
    ///
    /// # Errors
    /// If a directory is damaged.
    pub fn audit(&self, progress: impl FnMut(usize, usize)) -> Result<Audit, FileError> {
        audit::audit(&self.0.files, progress)
    }
}

impl fmt::Debug for DatFolder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DatFolder").finish_non_exhaustive()
    }
}
