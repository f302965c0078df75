//! Bytes whose length is known before they are read, so that limits can be checked first.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::FileError;

/// A stretch of a file, or bytes that are already in memory.
pub enum Source {
    File { path: PathBuf, range: Range<u64> },
    Memory(Vec<u8>),
}

impl Source {
    /// A whole file of at most `max_mib`. Only a pipe, which does not tell its length, is read at once.
    pub fn open(path: &Path, max_mib: u64) -> Result<Self, FileError> {
        let limit = max_mib << 20;
        let open = || {
            let file = File::open(path)?;
            let metadata = file.metadata()?;
            if metadata.is_file() {
                return Ok(Self::File { path: path.into(), range: 0..metadata.len() });
            }
            let mut bytes = Vec::new();
            file.take(limit + 1).read_to_end(&mut bytes).map(|_| Self::Memory(bytes))
        };
        let source = open().map_err(|error| unreadable(path, &error))?;
        if source.len() > limit {
            return Err(FileError::new(path, format_args!("is over {max_mib} MiB; split it")));
        }
        Ok(source)
    }

    pub fn len(&self) -> u64 {
        match self {
            Self::File { range, .. } => range.end - range.start,
            Self::Memory(bytes) => bytes.len() as u64,
        }
    }

    /// The `length` bytes from `start` on, or as many of them as there are.
    pub fn slice(&self, start: u64, length: u64) -> Self {
        let [start, end] = [start, start.saturating_add(length)].map(|at| at.min(self.len()));
        match self {
            Self::File { path, range } => {
                Self::File { path: path.clone(), range: range.start + start..range.start + end }
            }
            Self::Memory(bytes) => Self::Memory(bytes[start as usize..end as usize].to_vec()),
        }
    }

    pub fn read(self) -> Result<Vec<u8>, FileError> {
        let (path, range) = match self {
            Self::File { path, range } => (path, range),
            Self::Memory(bytes) => return Ok(bytes),
        };
        let read = || {
            let (mut file, mut bytes) = (File::open(&path)?, vec![0; (range.end - range.start) as usize]);
            file.seek(SeekFrom::Start(range.start))?;
            file.read_exact(&mut bytes).map(|()| bytes)
        };
        read().map_err(|error| unreadable(&path, &error))
    }
}

fn unreadable(path: &Path, error: &io::Error) -> FileError {
    FileError::new(path, format_args!("cannot be read: {error}"))
}
