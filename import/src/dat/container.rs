//! One DAT file: its header, its sector chains and its directory.

use std::fmt::Display;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use framewalk_walk::{Invalid, require};

use super::records::Record;
use crate::files::FileError;

const MAGIC: u32 = 0x5442;
const OLD_HEADER: usize = 0x12C;
const HEADER: usize = 0x140;
const HEADER_END: usize = 0x190;
const SECTOR_SIZES: RangeInclusive<u32> = 64..=1 << 20;

const NODE_BYTES: u32 = 1716;
const NODE_CHILDREN: usize = 62;
const ENTRY_WORDS: usize = 6;
/// What stands in a leaf's first child: retail writes the first and DatReaderWriter the second.
const LEAF_MARKS: [u32; 2] = [0, 0xCDCD_CDCD];

/// Retail's directories have 4 levels.
const MAX_LEVELS: usize = 16;
/// Retail's cell file has 805,348.
const MAX_RECORDS: usize = 1 << 23;
/// Stored or inflated. It holds the largest image that is read.
const MAX_RECORD_BYTES: u32 = 80 << 20;

pub trait Bytes: Read + Seek + Send {}

impl<T: Read + Seek + Send> Bytes for T {}

/// What a file's header says that it holds.
#[derive(Clone, Copy)]
pub enum Kind {
    /// The high-resolution file too.
    Portal = 1,
    Cell = 2,
}

/// Where a record is.
#[derive(Clone, Copy)]
pub struct Entry {
    pub id: u32,
    stored_bytes: u32,
    offset: u32,
    compressed: bool,
}

pub struct Container {
    path: PathBuf,
    reader: Mutex<BufReader<Box<dyn Bytes>>>,
    length: u64,
    sector_bytes: u32,
    root: u32,
}

impl Container {
    /// Reads the header and the directory's root.
    pub fn open(path: PathBuf, bytes: impl Bytes + 'static, kind: Kind) -> Result<Self, FileError> {
        let reader = Mutex::new(BufReader::with_capacity(2048, Box::new(bytes) as Box<dyn Bytes>));
        let mut file = Self { path, reader, length: 0, sector_bytes: 0, root: 0 };
        file.read_header(kind).map_err(|fault| file.error(fault))?;
        file.entries(0..=0)?;
        Ok(file)
    }

    fn read_header(&mut self, kind: Kind) -> Result<(), Invalid> {
        let reader = self.reader.get_mut().unwrap_or_else(PoisonError::into_inner);
        let unreadable = |error: io::Error| Invalid::new("header", format_args!("cannot be read: {error}"));
        self.length = reader.seek(SeekFrom::End(0)).map_err(unreadable)?;
        let length = self.length;
        require!(length >= HEADER_END as u64, "header", "the file ends after {length} bytes; copy it again");
        let mut header = [0; HEADER_END];
        reader.rewind().and_then(|()| reader.read_exact(&mut header)).map_err(unreadable)?;
        let words = words_of(&header);
        let [magic, sector_bytes, file_bytes, found_kind, _, _, _, _, root] =
            std::array::from_fn(|field| words[HEADER / 4 + field]);
        require!(
            magic == MAGIC || words[OLD_HEADER / 4] != MAGIC,
            "header",
            "is of the format from before 2005; use the files of a later client"
        );
        require!(magic == MAGIC, "header", "is not a DAT file's; copy the file from the client again");
        require!(
            found_kind == kind as u32,
            "header",
            "is of kind {found_kind}, and a file of this name has {}; give each file its own name",
            kind as u32
        );
        require!(
            SECTOR_SIZES.contains(&sector_bytes),
            "header",
            "gives sectors of {sector_bytes} bytes, outside {SECTOR_SIZES:?}; copy the file again"
        );
        require!(
            u64::from(file_bytes) <= length,
            "header",
            "gives {file_bytes} bytes, and the file is cut short at {length}; copy it again"
        );
        (self.sector_bytes, self.root) = (sector_bytes, root);
        Ok(())
    }

    /// A fault of this file.
    pub fn error(&self, fault: impl Display) -> FileError {
        FileError::new(&self.path, fault)
    }

    /// A fault of one of its records.
    pub fn fault<R: Record>(&self, id: u32, fault: impl Display) -> FileError {
        self.error(format_args!("{} {id:#010X}: {fault}", R::NAME))
    }

    /// The entry of one record, if the file has it.
    pub fn entry(&self, id: u32) -> Result<Option<Entry>, Invalid> {
        Ok(self.listed(id..=id)?.pop())
    }

    pub fn has(&self, id: u32) -> bool {
        matches!(self.entry(id), Ok(Some(_)))
    }

    /// The entries of the records with these ids, ascending. It reads only the nodes that can hold them.
    pub fn entries(&self, ids: RangeInclusive<u32>) -> Result<Vec<Entry>, FileError> {
        self.listed(ids).map_err(|fault| self.error(format_args!("{fault}; copy the file again")))
    }

    fn listed(&self, ids: RangeInclusive<u32>) -> Result<Vec<Entry>, Invalid> {
        let mut found = Vec::new();
        self.search(self.root, [-1, 1 << 32], 1, &ids, &mut found).map(|()| found)
    }

    /// A node's ids lie strictly between `above` and `below`, so no node with an entry is entered twice.
    fn search(
        &self,
        offset: u32,
        [mut above, below]: [i64; 2],
        level: usize,
        ids: &RangeInclusive<u32>,
        found: &mut Vec<Entry>,
    ) -> Result<(), Invalid> {
        let item = format_args!("directory node at {offset:#X}");
        require!(level <= MAX_LEVELS, item, "is over {MAX_LEVELS} levels deep, or its own child");
        let node = words_of(&self.chain(offset, NODE_BYTES).map_err(|fault| Invalid::new(item, fault))?);
        let (children, count) = (&node[..NODE_CHILDREN], node[NODE_CHILDREN] as usize);
        require!(count < NODE_CHILDREN, item, "has {count} entries, and room for {}", NODE_CHILDREN - 1);
        let entries = node[NODE_CHILDREN + 1..].as_chunks::<ENTRY_WORDS>().0[..count].iter().map(
            |&[flags, id, offset, stored_bytes, ..]| Entry {
                id,
                stored_bytes,
                offset,
                compressed: flags & 1 != 0,
            },
        );
        let bounds = entries.clone().map(|entry| entry.id.into());
        require!(
            [above].into_iter().chain(bounds).chain([below]).is_sorted_by(|a, b| a < b),
            item,
            "has ids out of order, or is its own child"
        );
        let is_leaf = LEAF_MARKS.contains(&children[0]);
        for (&child, entry) in children.iter().zip(entries.map(Some).chain([None])) {
            let next = entry.map_or(below, |entry| entry.id.into());
            if !is_leaf && above < i64::from(*ids.end()) && next > i64::from(*ids.start()) {
                self.search(child, [above, next], level + 1, ids, found)?;
            }
            found.extend(entry.filter(|entry| ids.contains(&entry.id)));
            above = next;
        }
        require!(found.len() <= MAX_RECORDS, "directory", "lists over {MAX_RECORDS} records");
        Ok(())
    }

    /// A record's payload, inflated if need be.
    pub fn read(&self, entry: Entry) -> Result<Vec<u8>, String> {
        let stored = self.chain(entry.offset, entry.stored_bytes)?;
        if !entry.compressed {
            return Ok(stored);
        }
        let (size, stream) = stored.split_first_chunk().ok_or("is compressed, and has no size")?;
        let size = within_limit(u32::from_le_bytes(*size))?;
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(stream, size)
            .ok()
            .filter(|plain| plain.len() == size)
            .ok_or_else(|| format!("does not inflate to its {size} bytes"))
    }

    fn chain(&self, mut sector: u32, size: u32) -> Result<Vec<u8>, String> {
        if u64::from(size) > self.length {
            return Err(format!("has {size} bytes, which is more than the file"));
        }
        let mut payload = vec![0; within_limit(size)?];
        let mut sectors = Vec::new();
        let mut reader = self.reader.lock().unwrap_or_else(PoisonError::into_inner);
        let mut position = None;
        for share in payload.chunks_mut(self.sector_bytes as usize - 4) {
            let (start, mut link) = (u64::from(sector), [0; 4]);
            let end = start + 4 + share.len() as u64;
            match sector {
                0 => return Err(format!("has too few sectors for its {size} bytes")),
                0x8000_0000.. => return Err("runs into the free sectors".into()),
                _ if start < HEADER_END as u64 || end > self.length => {
                    return Err(format!("has a sector at {sector:#X}, outside the file's data"));
                }
                _ => sectors.push(sector),
            }
            // A seek would drop the buffer, which holds the next sector of most chains.
            let sought =
                if position == Some(start) { Ok(start) } else { reader.seek(SeekFrom::Start(start)) };
            sought
                .and_then(|_| reader.read_exact(&mut link))
                .and_then(|()| reader.read_exact(share))
                .map_err(|error| format!("cannot be read: {error}"))?;
            (sector, position) = (u32::from_le_bytes(link), Some(end));
        }
        sectors.sort_unstable();
        match sectors.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(format!("has sectors that run in a circle through {:#X}", pair[0])),
            None => Ok(payload),
        }
    }
}

fn within_limit(size: u32) -> Result<usize, String> {
    (size <= MAX_RECORD_BYTES)
        .then_some(size as usize)
        .ok_or_else(|| format!("has {size} bytes, past the limit of {MAX_RECORD_BYTES}"))
}

fn words_of(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
