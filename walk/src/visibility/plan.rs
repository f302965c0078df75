//! Cutting the front half into jobs, and deciding whether threads would repay their waking.

use super::Room;
use crate::block::terrain::Detail;
use crate::tables::{Block, TILES, Tile};
use crate::{BlockSlot, ForkPolicy, Span, Tables};

/// Work is counted in parts listed by a cell; the rest is weighed against that.
const BARE_BLOCK: usize = 4;
const BLOCK_WITH_OBJECTS: usize = 64;
const BUILDING: usize = 64;
const ROOM: usize = 8;
/// The least work for which a fork is faster even when the workers have gone to sleep.
const FORK_FROM: usize = 16_000;
/// A block with this much work is culled a tile at a time.
const SPLIT_FROM: usize = FORK_FROM / 4;
/// Enough jobs that the last one to end keeps no thread waiting long.
const JOBS_A_THREAD: usize = 8;

/// A block of the landscape that may have something in view.
#[derive(Clone, Copy)]
pub(crate) struct BlockToCull {
    pub slot: BlockSlot,
    /// How finely its terrain is drawn.
    pub detail: Detail,
    /// Whether it is near enough to have buildings and objects.
    pub has_objects: bool,
    /// Whether its land is in view. If not, something that sticks out of it may be.
    pub is_land_in_view: bool,
    /// A bit for each landcell to cull. Under modern rules a crowded block comes in pieces, for several jobs.
    pub landcells: u64,
}

impl BlockToCull {
    /// The landcells of each piece that a block is culled in. That does not depend on the threads.
    pub fn pieces(block: &Block) -> impl Iterator<Item = u64> + use<> {
        let is_whole = weight_of(block) < SPLIT_FROM;
        (0..if is_whole { 1 } else { TILES })
            .map(move |tile| if is_whole { u64::MAX } else { Tile::landcells(tile) })
    }
}

fn weight_of(block: &Block) -> usize {
    BLOCK_WITH_OBJECTS + block.outdoor_entries + BUILDING * block.built.buildings.len()
}

/// One job's share of the front half.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Work {
    /// Its rows of the blocks to cull.
    pub blocks: Span,
    /// Its rows of the rooms that the root's flood reached.
    pub rooms: Span,
    /// Whether its block's look-ins go on from the root's flood, which it then has to itself.
    pub takes_root_flood: bool,
}

/// The jobs of a frame, in the order of their blocks and of their rooms.
#[derive(Default)]
pub(crate) struct Plan {
    pub work: Vec<Work>,
    pub fork: bool,
}

impl Plan {
    pub fn clear(&mut self) {
        self.work.clear();
        self.fork = false;
    }

    /// `root_block` is the row of a block whose look-ins can add views to the root's flood. The rooms are culled by
    /// those views, so one job gets that block and all the rooms.
    pub fn cut(
        &mut self,
        tables: &Tables,
        threads: usize,
        blocks: &[BlockToCull],
        rooms: &[Room],
        root_block: Option<usize>,
    ) {
        let of_block = |row: usize| match blocks[row].has_objects {
            true => {
                let block = &tables.blocks[blocks[row].slot];
                weight_of(block) * blocks[row].landcells.count_ones() as usize / 64
            }
            false => BARE_BLOCK,
        };
        let of_room =
            |row: usize| ROOM + tables.blocks[rooms[row].block].interior_list(rooms[row].cell).len();
        let total = match threads {
            ..=1 => 0,
            _ => (0..blocks.len()).map(of_block).chain((0..rooms.len()).map(of_room)).sum(),
        };
        self.fork = threads > 1 && (tables.settings.fork == ForkPolicy::Always || total >= FORK_FROM);
        let share = self.fork.then(|| total / (threads * JOBS_A_THREAD));

        let (all_rooms, none) = (Span::new(0, rooms.len()), Work::default());
        let with_blocks = |blocks| Work { blocks, ..none };
        self.push_runs(Span::new(0, root_block.unwrap_or(blocks.len())), share, of_block, with_blocks);
        match root_block {
            Some(row) => {
                let own = Span::new(row, row + 1);
                self.work.push(Work { blocks: own, rooms: all_rooms, takes_root_flood: true });
                self.push_runs(Span::new(row + 1, blocks.len()), share, of_block, with_blocks);
            }
            None => self.push_runs(all_rooms, share, of_room, |rooms| Work { rooms, ..none }),
        }
    }

    /// Adds a job for each run of rows that weighs `share`, or one for them all.
    fn push_runs(
        &mut self,
        rows: Span,
        share: Option<usize>,
        weight: impl Fn(usize) -> usize,
        job: impl Fn(Span) -> Work,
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
        if start < rows.end as usize {
            self.work.push(job(Span::new(start, rows.end as usize)));
        }
    }
}
