//! Damaged DAT files through the reader and the builder, and then a walk.
//!
//! An input is the cell file's length in four bytes, the cell file, and the portal file.

#![no_main]

use framewalk::dat::DatFolder;
use framewalk::{Frame, Settings, World};
use framewalk_fixtures::random;

const BLOCKS: usize = 4;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    read_and_walk(input);
});

fn read_and_walk(input: &[u8]) -> Option<()> {
    let (&length, files) = input.split_first_chunk()?;
    let (cell, portal) = files.split_at_checked(u32::from_le_bytes(length) as usize)?;
    let folder = DatFolder::in_memory(cell.to_vec(), portal.to_vec()).ok()?;
    folder.audit(|_, _| ()).ok()?;

    let mut settings = Settings::default();
    settings.threads = 1;
    let (mut world, mut frame) = (World::new(settings), Frame::new());
    let blocks = folder.blocks().ok()?.into_iter().take(BLOCKS);
    blocks
        .filter_map(|(id, _)| folder.block(id).ok()??.build().ok())
        .for_each(|block| world.insert_block(block));
    world.blocks().next()?;
    random::cameras(&world, 0, 4).iter().try_for_each(|camera| world.walk(camera, &mut frame).ok())
}
