//! Keeping what has left the world for as long as a frame that was walked before may name it.
//!
//! Time is cut into epochs, in which no part comes or goes, and a frame holds the epoch that it was walked in. Rows of
//! the part table that leave are *retired* if an epoch that they were present in is still held. They keep their
//! placement and their meshes, and so their materials and textures, and no id of these is given out again. A frame
//! that is never walked again therefore keeps one state of the world, and nothing that came later.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use super::{Block, Identity, Tables};
use crate::assets::MeshRef;
use crate::{BlockId, CellId, PartId, PointLight, Recording, Span};

/// A hold on the state of a world. While it or a clone lives, the ids of that state keep their meaning.
#[derive(Clone, Default)]
pub struct Hold {
    /// The serial of the tables, or 0 if it holds nothing.
    tables: u64,
    epoch: u64,
    _count: Option<Arc<()>>,
}

impl fmt::Debug for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Hold({})", self.epoch)
    }
}

/// Epochs are left out, so that frames which hold the same commands of one world are equal.
impl PartialEq for Hold {
    fn eq(&self, other: &Self) -> bool {
        self.tables == other.tables
    }
}

#[derive(Default)]
struct Epoch {
    number: u64,
    /// It has a clone for each hold.
    count: Arc<()>,
    /// The retired rows of which this is the latest epoch that is held.
    retired: Vec<Span>,
}

impl Epoch {
    fn is_held(&self) -> bool {
        Arc::strong_count(&self.count) > 1
    }
}

/// What a frame still needs of a block that has left.
pub(super) struct RetiredBlock {
    id: BlockId,
    pub serial: u64,
    pub parts: Span,
    /// The epochs that it was present in.
    epochs: Range<u64>,
    lights: Vec<PointLight>,
    /// The numbers of its cells that are seen from outside.
    seen_outside: Vec<u16>,
}

/// What is taken out of a retired row, so that it reads as a free one to whatever scans the part table.
#[derive(Clone, Copy, Default)]
struct RetiredPart {
    mesh_ref: Option<MeshRef>,
    /// The object that it belonged to, and its index there.
    owner: Option<(Identity, u32)>,
}

#[derive(Default)]
pub(super) struct Retired {
    current: Epoch,
    /// The past epochs that were held when they were last looked at, oldest first.
    past: Vec<Epoch>,
    /// Epochs that are over, kept for their memory.
    spare: Vec<Epoch>,
    /// By the first of a run of part rows: the epoch that it came in.
    came: Vec<u64>,
    /// By part row.
    parts: Vec<RetiredPart>,
    pub blocks: Vec<RetiredBlock>,
}

impl Tables {
    /// A hold on the present state. It allocates nothing.
    pub fn hold(&self) -> Hold {
        let Epoch { number, count, .. } = &self.retired.current;
        Hold { tables: self.serial, epoch: *number, _count: Some(Arc::clone(count)) }
    }

    /// Whether a frame was walked in these tables.
    pub fn has_walked(&self, frame: &Recording) -> bool {
        frame.hold.tables == self.serial
    }

    /// The object that a part belongs to, or did before it was retired, and its index there.
    pub fn owner_of(&self, part: PartId) -> Option<(Identity, usize)> {
        match *self.parts.object.get(part.index())? {
            Some(object) => {
                let object = &self.objects[object];
                Some((object.identity, (part.0 - object.parts.start) as usize))
            }
            None => {
                self.retired.parts[part.index()].owner.map(|(identity, index)| (identity, index as usize))
            }
        }
    }

    /// Frees the retired rows that no hold needs any more.
    pub fn free_retired(&mut self) {
        for place in (0..self.retired.past.len()).rev() {
            if self.retired.past[place].is_held() {
                continue;
            }
            let mut epoch = self.retired.past.remove(place);
            for rows in epoch.retired.drain(..) {
                let Retired { past, came, parts, .. } = &mut self.retired;
                match past[..place].last_mut().filter(|earlier| came[rows.start as usize] <= earlier.number) {
                    Some(earlier) => earlier.retired.push(rows),
                    None => {
                        for row in rows.range() {
                            self.parts.lod[row].mesh_ref = std::mem::take(&mut parts[row]).mesh_ref;
                        }
                        self.parts.give_back(rows, &mut self.assets);
                    }
                }
            }
            let Retired { past, spare, blocks, .. } = &mut self.retired;
            blocks.retain(|block| past.iter().any(|epoch| block.epochs.contains(&epoch.number)));
            spare.push(epoch);
        }
    }

    /// Takes `count` consecutive part rows, ranked from `first_rank` up.
    pub(super) fn take_parts(&mut self, count: usize, first_rank: u64) -> Span {
        self.leave_held_epoch();
        let rows = self.parts.take(count, first_rank);
        let Retired { current, came, parts, .. } = &mut self.retired;
        came.resize(self.parts.row_count(), 0);
        parts.resize(self.parts.row_count(), RetiredPart::default());
        if !rows.is_empty() {
            came[rows.start as usize] = current.number;
        }
        rows
    }

    /// Frees rows that were taken together, or retires them. Gives whether it retired them. `owners` has the rows of
    /// each object among them.
    pub(super) fn release_parts(
        &mut self,
        rows: Span,
        owners: impl IntoIterator<Item = (Span, Identity)>,
    ) -> bool {
        self.leave_held_epoch();
        let retired = &mut self.retired;
        let had_them =
            |epoch: &&mut Epoch| !rows.is_empty() && retired.came[rows.start as usize] <= epoch.number;
        let Some(latest) = retired.past.last_mut().filter(had_them) else {
            self.parts.give_back(rows, &mut self.assets);
            return false;
        };
        latest.retired.push(rows);
        for row in rows.range() {
            retired.parts[row].mesh_ref = self.parts.lod[row].mesh_ref.take();
            self.parts.object[row] = None;
        }
        for (rows, identity) in owners {
            for (index, part) in (0..).zip(&mut retired.parts[rows.range()]) {
                part.owner = Some((identity, index));
            }
        }
        true
    }

    /// Frees or retires the rows of a block that has been removed.
    pub(super) fn release_block(&mut self, block: &Block) {
        let Block { built, parts, serial, .. } = block;
        // Its objects have its last rows.
        let mut end = parts.end;
        let owners = built.objects.iter().enumerate().rev().map(|(number, object)| {
            let rows = Span { start: end - object.model.parts.len() as u32, end };
            end = rows.start;
            (rows, Identity::Static(built.id(), number as u32))
        });
        if self.release_parts(*parts, owners) {
            let cells = built.cells.number.iter().zip(&built.cells.seen_outside);
            self.retired.blocks.push(RetiredBlock {
                id: built.id(),
                serial: *serial,
                parts: *parts,
                epochs: self.retired.came[parts.start as usize]..self.retired.current.number,
                lights: built.lights_from_west.clone(),
                seen_outside: cells.filter(|(_, is_seen)| **is_seen).map(|(&number, _)| number).collect(),
            });
        }
    }

    /// The static lights that a block had when `frame` was walked.
    pub(crate) fn lights_at_walk(&self, frame: &Recording, id: BlockId) -> &[PointLight] {
        match self.retired_block(frame, id) {
            Some(block) => &block.lights,
            None => {
                let present = self.blocks.get(id).filter(|block| block.serial <= frame.latest_block);
                present.map_or(&[], |block| &block.built.lights_from_west)
            }
        }
    }

    /// What [`is_seen_outside`](Self::is_seen_outside) said when `frame` was walked.
    pub(crate) fn was_seen_outside(&self, frame: &Recording, cell: CellId) -> bool {
        match self.retired_block(frame, cell.block()) {
            _ if !cell.is_interior() => true,
            Some(block) => block.seen_outside.contains(&cell.number()),
            None => self.interior(cell).is_some_and(|(block, cell)| {
                block.serial <= frame.latest_block && block.built.cells.seen_outside[cell.index()]
            }),
        }
    }

    fn retired_block(&self, frame: &Recording, id: BlockId) -> Option<&RetiredBlock> {
        self.retired.blocks.iter().find(|block| block.id == id && block.epochs.contains(&frame.hold.epoch))
    }

    /// Starts a new epoch if the present one is held. Parts may then come and go.
    fn leave_held_epoch(&mut self) {
        self.free_retired();
        let Retired { current, past, spare, .. } = &mut self.retired;
        if current.is_held() {
            let next = Epoch { number: current.number + 1, ..spare.pop().unwrap_or_default() };
            past.push(std::mem::replace(current, next));
        }
    }
}
