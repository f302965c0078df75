//! Cutting the front half into jobs, and deciding whether threads would repay their waking.

use crate::block::terrain::Detail;
use crate::cull::{Room, Window};
use crate::{BlockSlot, ForkPolicy, Span, Tables};

/// Work is counted in parts listed by a cell; the rest is weighed against that.
const REDUCED_BLOCK: usize = 4;
const FULL_BLOCK: usize = 64;
const BUILDING: usize = 64;
const ROOM: usize = 8;
/// The least work for which a fork is faster even when the workers have gone to sleep.
const FORK_FROM: usize = 16_000;
/// Enough jobs that the last one to end keeps no thread waiting long.
const JOBS_A_THREAD: usize = 8;

/// One job's share of the front half.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) enum Work {
    #[default]
    None,
    /// These of the window's turns.
    Blocks(Span),
    /// This one of the window's turns, which is the root's block. Its look-ins can add views to the root's
    /// slots, which later jobs read, so it runs before the others.
    RootBlock(Span),
    /// The objects of these of the frame's own rooms.
    Rooms(Span),
}

/// The jobs of a frame, in the order that the walk joins them.
#[derive(Default)]
pub(crate) struct Plan {
    pub work: Vec<Work>,
    pub fork: bool,
}

impl Plan {
    /// `root_block` is the block whose flood gave the landscape its views, if one did.
    pub fn cut(
        &mut self,
        tables: &Tables,
        threads: usize,
        window: &Window,
        root_block: Option<BlockSlot>,
        rooms: &[Room],
    ) {
        let turns = &window.turns;
        let of_block =
            |row: usize| match Detail::of_slot(turns[row].from_center, tables.settings.detail_radius) {
                Detail::Full => {
                    let block = &tables.blocks[turns[row].slot];
                    FULL_BLOCK + block.outdoor_entries + BUILDING * block.built.buildings.len()
                }
                _ => REDUCED_BLOCK,
            };
        let of_room =
            |row: usize| ROOM + tables.blocks[rooms[row].block].interior_list(rooms[row].cell).len();
        let always = tables.settings.fork == ForkPolicy::Always;
        let total = if threads > 1 {
            (0..turns.len()).map(of_block).chain((0..rooms.len()).map(of_room)).sum()
        } else {
            0
        };
        self.fork = threads > 1 && (always || total >= FORK_FROM);
        let share = self.fork.then(|| total / (threads * JOBS_A_THREAD));

        self.work.clear();
        let has_look_ins = |&slot: &BlockSlot| !tables.blocks[slot].built.buildings.is_empty();
        let root =
            root_block.filter(has_look_ins).and_then(|root| turns.iter().position(|turn| turn.slot == root));
        self.push_runs(Span::new(0, root.unwrap_or(turns.len())), share, of_block, Work::Blocks);
        if let Some(root) = root {
            self.work.push(Work::RootBlock(Span::new(root, root + 1)));
            self.push_runs(Span::new(root + 1, turns.len()), share, of_block, Work::Blocks);
        }
        self.push_runs(Span::new(0, rooms.len()), share, of_room, Work::Rooms);
    }

    /// Adds a job for each run of rows that weighs `share`, or one for them all.
    fn push_runs(
        &mut self,
        rows: Span,
        share: Option<usize>,
        weight: impl Fn(usize) -> usize,
        job: fn(Span) -> Work,
    ) {
        let (mut start, mut load) = (rows.start as usize, 0);
        if let Some(share) = share {
            for row in rows.range() {
                load += weight(row);
                if load >= share {
                    self.work.push(job(Span::new(start, row + 1)));
                    (start, load) = (row + 1, 0);
                }
            }
        }
        self.work.extend((start < rows.end as usize).then(|| job(Span::new(start, rows.end as usize))));
    }
}
