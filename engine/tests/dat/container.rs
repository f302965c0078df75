//! Headers, directories, sector chains and compression.

use framewalk::BlockId;
use framewalk::dat::DatFolder;

use crate::homestead::*;
use crate::writer::*;
use crate::{WHOLE, assert_says, contents, load, sound, warned};

/// Each directory node fits in one sector, so that a test can find its fields.
const ROOMY: Layout = Layout { sector_bytes: 2048, ..Layout::RETAIL };
/// Offsets from the start of such a sector.
const CHILDREN: usize = 4;
const COUNT: usize = CHILDREN + 248;
const ENTRIES: usize = COUNT + 4;

fn open([cell, portal]: [Vec<u8>; 2]) -> DatFolder {
    DatFolder::in_memory(cell, portal).unwrap()
}

fn root(file: &[u8]) -> usize {
    word(file, ROOT_AT) as usize
}

/// Where the root has a record's offset, which its size follows.
fn offset_field(file: &[u8], id: u32) -> usize {
    (0..61).map(|entry| root(file) + ENTRIES + 24 * entry + 4).find(|&at| word(file, at) == id).unwrap() + 4
}

#[test]
fn every_layout_gives_the_same_block() {
    let (records, retail) = (homestead(), Layout::RETAIL);
    let expected = sound(&records);
    assert_eq!(contents(&expected), WHOLE);
    for layout in [
        Layout { leaf_mark: 0xCDCD_CDCD, ..retail },
        Layout { sector_bytes: 1024, ..retail },
        Layout { node_entries: 2, ..retail },
        Layout { node_entries: 2, leaf_mark: 0xCDCD_CDCD, ..retail },
        Layout { backwards: true, ..retail },
        Layout { compressed: true, ..retail },
    ] {
        let (block, warnings) = load(&open(records.files(layout)));
        assert_eq!(warnings, [""; 0], "{layout:?}");
        assert_eq!(format!("{block:?}"), format!("{expected:?}"), "{layout:?}");
    }
}

#[test]
fn every_record_of_a_deep_directory_is_found() {
    let ids: Vec<_> = (0..40).flat_map(|x| (0..100).map(move |y| BlockId::new(x, 2 * y))).collect();
    let mut records = Records::default();
    for (count, &id) in (0..).zip(&ids) {
        records.land(id, GROUND, Ground { heights: [(count % 200) as u8; 81], ..Ground::BARE });
    }
    records.cell.insert(0xFFFF_0001, filler(12));
    // These give 3, 8 and 12 levels, and the last has empty leaves.
    for node_entries in [61, 2, 1] {
        let folder = open(records.files(Layout { node_entries, ..Layout::RETAIL }));
        assert_eq!(folder.blocks().unwrap(), ids.iter().map(|&id| (id, 0)).collect::<Vec<_>>());
        for (count, &id) in (0..).zip(&ids) {
            let terrain = folder.block(id).unwrap().unwrap().terrain.unwrap();
            assert_eq!(terrain.heights[0], (count % 200 * 2) as f32);
            assert!(folder.block(BlockId::from_bits(id.to_bits() + 1)).unwrap().is_none());
        }
    }
}

#[test]
fn a_bad_header_is_refused_with_the_files_name() {
    let [cell, portal] = homestead().files(ROOMY);
    let with = |words: &[(usize, u32)]| {
        let mut file = cell.clone();
        words.iter().for_each(|&(at, word)| set_word(&mut file, at, word));
        file
    };
    for (file, fault) in [
        (Vec::new(), "ends after 0 bytes"),
        (cell[..cell.len() - 1].to_vec(), "cut short"),
        (with(&[(MAGIC_AT, 0)]), "is not a DAT file's"),
        (with(&[(MAGIC_AT, 0), (0x12C, 0x5442)]), "before 2005"),
        (portal.clone(), "is of kind 1"),
        (with(&[(SECTOR_SIZE_AT, 4)]), "sectors of 4 bytes"),
        (with(&[(SECTOR_SIZE_AT, u32::MAX)]), "sectors of 4294967295 bytes"),
        (with(&[(ROOT_AT, 0x7000_0000)]), "outside the file"),
        (with(&[(root(&cell) + COUNT, 62)]), "has 62 entries"),
        (with(&[(root(&cell) + ENTRIES + 4, u32::MAX)]), "out of order"),
        (with(&[(root(&cell) + CHILDREN, root(&cell) as u32)]), "its own child"),
        (with(&[(root(&cell) + CHILDREN, root(&cell) as u32), (root(&cell) + COUNT, 0)]), "its own child"),
    ] {
        assert_says(DatFolder::in_memory(file, portal.clone()).unwrap_err(), &["client_cell_1.dat", fault]);
    }
}

#[test]
fn a_damaged_directory_node_costs_only_the_blocks_beneath_it() {
    let mut records = homestead();
    for y in 0..100 {
        records.land(BlockId::new(0xF0, y), GROUND, Ground::BARE);
    }
    let [mut cell, portal] = records.files(ROOMY);
    let root = root(&cell);
    set_word(&mut cell, root + CHILDREN + 4, root as u32);
    let folder = open([cell, portal]);
    assert_eq!(contents(&load(&folder).0), WHOLE);
    let words = ["client_cell_1.dat", "directory node", "its own child"];
    assert_says(folder.block(BlockId::new(0xF0, 99)).unwrap_err(), &words);
    assert_says(folder.blocks().unwrap_err(), &words);
    assert_says(folder.audit(|_, _| ()).unwrap_err(), &words);
}

#[test]
fn a_broken_chain_costs_only_its_record() {
    let mut records = homestead();
    records.asset(PLASTER_IMAGE, image([64, 64], 28, &[0; 4096], None));
    let [cell, portal] = records.files(ROOMY);
    let field = offset_field(&portal, PLASTER_IMAGE);
    let first = word(&portal, field);
    for (at, value, fault) in [
        (first as usize, 0, "too few sectors"),
        (first as usize, first, "run in a circle"),
        (first as usize, first | 1 << 31, "free sectors"),
        (first as usize, portal.len() as u32, "outside the file"),
        (field, 0x100, "outside the file"),
        (field + 4, u32::MAX, "more than the file"),
    ] {
        let mut portal = portal.clone();
        set_word(&mut portal, at, value);
        let block = warned(&open([cell.clone(), portal]), &["RenderSurface 0x06000001", fault]);
        assert_eq!(contents(&block), WHOLE);
    }
}

#[test]
fn a_compressed_record_must_inflate_to_its_size() {
    let records = homestead();
    let [cell, portal] = records.files(Layout { compressed: true, ..ROOMY });
    let (field, size) = (offset_field(&portal, PLASTER_IMAGE), records.portal[&PLASTER_IMAGE].len() as u32);
    let payload = word(&portal, field) as usize + 4;
    for (at, value, fault) in [
        (payload, size - 1, "does not inflate"),
        (payload, size + 1, "does not inflate"),
        (payload, u32::MAX, "past the limit"),
        (payload + 4, 0, "does not inflate"),
        (field + 4, 3, "has no size"),
    ] {
        let mut portal = portal.clone();
        set_word(&mut portal, at, value);
        warned(&open([cell.clone(), portal]), &["RenderSurface 0x06000001", fault]);
    }
}
