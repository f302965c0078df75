//! Seeded damage: whatever the bytes, a folder is refused or gives a block that builds and can be walked.

use fastrand::Rng;
use framewalk::World;
use framewalk::dat::DatFolder;

use crate::homestead::{HOME, homestead};
use crate::seen_from_the_path;
use crate::writer::{Layout, MAGIC_AT, set_word};

const ROUNDS: u64 = 4000;

fn mutate(bytes: &mut [u8], rng: &mut Rng) {
    let numbers = [f32::NAN, f32::INFINITY, f32::MAX, -1.0, 1e-30, 60_000.0, 0.5].map(f32::to_bits);
    for _ in 0..rng.usize(1..=4) {
        let at = rng.usize(..=bytes.len() - 4);
        match rng.u8(..5) {
            0 => bytes[at] ^= 1 << rng.u8(..8),
            1 => bytes[at] = rng.u8(..),
            2 => set_word(bytes, at & !3, rng.choice(numbers).unwrap()),
            3 => set_word(bytes, at, rng.choice([0, 1, 0xFFFF, 1 << 31, u32::MAX]).unwrap()),
            _ => {
                let from = rng.usize(..=bytes.len() - 4);
                bytes.copy_within(from..from + 4, at);
            }
        }
    }
}

/// Audits a folder, loads its home block and walks it. Gives whether any of that met a fault.
fn is_faulty(folder: &DatFolder, world: &mut World, seed: u64) -> bool {
    let is_sound = folder.audit(|_, _| ()).is_ok_and(|audit| audit.faults.is_empty());
    let Ok(Some(block)) = folder.block(HOME) else { return true };
    world.insert_block(block.build().unwrap_or_else(|fault| panic!("seed {seed}: {fault}")));
    world.update(None, 0.0, &[]).unwrap();
    seen_from_the_path(world);
    !is_sound || !folder.take_warnings().is_empty()
}

/// The damage must be neither always harmless nor always plain.
#[track_caller]
fn assert_mixed(faulty: usize) {
    assert!((ROUNDS / 20..ROUNDS * 19 / 20).contains(&(faulty as u64)), "{faulty} of {ROUNDS} were faulty");
}

#[test]
fn mutated_records_give_a_block_that_builds() {
    let (whole, mut world) = (homestead(), World::default());
    let faulty = (0..ROUNDS).filter(|&seed| {
        let (mut records, mut rng) = (whole.clone(), Rng::with_seed(seed));
        let mut payloads: Vec<_> = records.cell.values_mut().chain(records.portal.values_mut()).collect();
        let chosen = rng.usize(..payloads.len());
        mutate(payloads[chosen], &mut rng);
        is_faulty(&records.open(), &mut world, seed)
    });
    assert_mixed(faulty.count());
}

#[test]
fn mutated_files_are_refused_or_give_a_block_that_builds() {
    let layouts = [false, true].map(|compressed| Layout { compressed, node_entries: 8, ..Layout::RETAIL });
    let (wholes, mut world) = (layouts.map(|layout| homestead().files(layout)), World::default());
    let faulty = (0..ROUNDS).filter(|&seed| {
        let mut rng = Rng::with_seed(seed);
        let mut files = wholes[rng.usize(..2)].clone();
        mutate(&mut files[rng.usize(..2)][MAGIC_AT..], &mut rng);
        let [cell, portal] = files;
        DatFolder::in_memory(cell, portal).ok().is_none_or(|folder| is_faulty(&folder, &mut world, seed))
    });
    assert_mixed(faulty.count());
}
