//! Headers, sector chains and directories.

use super::{Payloads, filler};

pub const PORTAL_KIND: u32 = 1;
pub const CELL_KIND: u32 = 2;

/// Offsets in a file.
pub const MAGIC_AT: usize = 0x140;
pub const SECTOR_SIZE_AT: usize = 0x144;
pub const ROOT_AT: usize = 0x160;
const FIRST_SECTOR: usize = 0x400;

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub sector_bytes: usize,
    /// A leaf's first child.
    pub leaf_mark: u32,
    /// The most entries in a directory node.
    pub node_entries: usize,
    pub compressed: bool,
    /// Whether each chain runs towards the start of the file.
    pub backwards: bool,
}

impl Layout {
    pub const RETAIL: Self =
        Self { sector_bytes: 256, leaf_mark: 0, node_entries: 61, compressed: false, backwards: false };

    pub fn file(self, kind: u32, payloads: &Payloads) -> Vec<u8> {
        let mut file = vec![0; FIRST_SECTOR];
        let entry = |(&id, plain): (&u32, &Vec<u8>)| {
            let stored = match self.compressed {
                true => bytes![plain.len() as u32, miniz_oxide::deflate::compress_to_vec_zlib(plain, 6)],
                false => plain.clone(),
            };
            let flags = 0x2_0000 | u32::from(self.compressed);
            [flags, id, self.chain(&mut file, &stored), stored.len() as u32, 0, 1]
        };
        let entries: Vec<_> = payloads.iter().map(entry).collect();
        let root = self.node(&mut file, &entries);
        let header =
            bytes![0x5442, self.sector_bytes as u32, file.len() as u32, kind, [0; 4], root, filler(44)];
        file[MAGIC_AT..][..header.len()].copy_from_slice(&header);
        file
    }

    /// Appends a payload's sectors, and gives the offset of the first.
    fn chain(self, file: &mut Vec<u8>, payload: &[u8]) -> u32 {
        let shares = payload.chunks(self.sector_bytes - 4);
        let (start, count) = (file.len(), shares.len());
        let offset = |sector: usize| match sector {
            _ if sector == count => 0,
            _ if self.backwards => start + (count - 1 - sector) * self.sector_bytes,
            _ => start + sector * self.sector_bytes,
        };
        file.extend(filler(count * self.sector_bytes));
        for (sector, share) in shares.enumerate() {
            set_word(file, offset(sector), offset(sector + 1) as u32);
            file[offset(sector) + 4..][..share.len()].copy_from_slice(share);
        }
        offset(0) as u32
    }

    /// Appends the directory of some entries, and gives the offset of its root.
    fn node(self, file: &mut Vec<u8>, entries: &[[u32; 6]]) -> u32 {
        // The slots that are not in use hold stale offsets.
        let (mut children, mut own) = ([FIRST_SECTOR as u32; 62], Vec::<&[u32; 6]>::new());
        if entries.len() <= self.node_entries {
            children[0] = self.leaf_mark;
            own.extend(entries);
        } else {
            let (slots, fan) = (entries.len() + 1, self.node_entries + 1);
            let count = slots.div_ceil(fan.pow(entries.len().ilog(fan)));
            for (number, child) in children[..count].iter_mut().enumerate() {
                let (first, after) = (number * slots / count, (number + 1) * slots / count - 1);
                *child = self.node(file, &entries[first..after]);
                own.extend(entries.get(after));
            }
        }
        let words = children.into_iter().chain([own.len() as u32]).chain(own.into_iter().flatten().copied());
        let mut node: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
        node.extend(filler(1716 - node.len()));
        self.chain(file, &node)
    }
}

pub fn word(file: &[u8], offset: usize) -> u32 {
    u32::from_le_bytes(file[offset..][..4].try_into().unwrap())
}

pub fn set_word(file: &mut [u8], offset: usize, word: u32) {
    file[offset..][..4].copy_from_slice(&word.to_le_bytes());
}
