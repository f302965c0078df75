//! What a frame shows, by the names that a game knows.

use framewalk_walk::tables::Block;
use framewalk_walk::{CellId, ObjectIndex};

use crate::{Frame, ObjectId, World};

/// The cells and objects of one frame, by id. Unlike the frame's bitsets, it stays true when the world
/// changes, so two of them tell what entered and left view.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct VisibleSet {
    cells: Vec<CellId>,
    objects: Vec<ObjectId>,
}

impl VisibleSet {
    /// The interior cells that were drawn and the landcells in view, in ascending order. A block that is in
    /// view at reduced detail has all of its landcells here.
    pub fn cells(&self) -> &[CellId] {
        &self.cells
    }

    /// The objects of which a part was drawn, in ascending order.
    pub fn objects(&self) -> &[ObjectId] {
        &self.objects
    }

    /// What is in view here and was not in `earlier`.
    #[must_use]
    pub fn entered_since(&self, earlier: &Self) -> Self {
        fn without<T: Copy + Ord>(all: &[T], unwanted: &[T]) -> Vec<T> {
            all.iter().copied().filter(|id| unwanted.binary_search(id).is_err()).collect()
        }
        Self {
            cells: without(&self.cells, &earlier.cells),
            objects: without(&self.objects, &earlier.objects),
        }
    }

    /// What was in view in `earlier` and is not here, whatever has been removed since included.
    #[must_use]
    pub fn left_since(&self, earlier: &Self) -> Self {
        earlier.entered_since(self)
    }
}

impl World {
    /// Whether `frame` drew an interior cell, or has a landcell in view.
    pub fn is_cell_visible(&self, frame: &Frame, cell: CellId) -> bool {
        let Some(block) = self.tables.blocks.get(cell.block()).filter(|block| was_walked(block, frame))
        else {
            return false;
        };
        match cell.number() {
            number @ 1..=64 => landcells_in_view(block, frame) >> (number - 1) & 1 != 0,
            _ => self.cell_bit(cell).is_some_and(|bit| frame.visible_cells().contains(bit)),
        }
    }

    /// Whether `frame` drew a part of an object. One that is gone, or came after the walk, was not drawn.
    pub fn is_object_visible(&self, frame: &Frame, object: impl Into<ObjectId>) -> bool {
        self.object_bit(object).is_some_and(|bit| {
            frame.visible_objects().contains(bit) && self.walked_object(frame, bit).is_some()
        })
    }

    /// All that `frame` shows of what is still in the world.
    pub fn visible(&self, frame: &Frame) -> VisibleSet {
        let mut cells = Vec::new();
        for block in self.tables.blocks.iter().filter(|block| was_walked(block, frame)) {
            let landcells = landcells_in_view(block, frame);
            cells.extend(
                (0..64).filter(|index| landcells >> index & 1 != 0).map(|index| block.id().cell(index + 1)),
            );
            let drawn = block
                .built
                .cells
                .indices()
                .filter(|cell| frame.visible_cells().contains((block.first_cell + cell.0) as usize));
            cells.extend(drawn.map(|cell| block.cell_id(cell)));
        }
        let mut objects: Vec<_> =
            frame.visible_objects().ones().filter_map(|bit| self.walked_object(frame, bit)).collect();
        cells.sort_unstable();
        objects.sort_unstable();
        VisibleSet { cells, objects }
    }

    /// An interior cell's bit in [`Frame::visible_cells`], for as long as its block stays.
    pub fn cell_bit(&self, cell: CellId) -> Option<usize> {
        self.tables.interior(cell).map(|(block, cell)| (block.first_cell + cell.0) as usize)
    }

    /// An object's bit in [`Frame::visible_objects`], for as long as it exists.
    pub fn object_bit(&self, object: impl Into<ObjectId>) -> Option<usize> {
        match object.into() {
            ObjectId::Static { block, index } => {
                self.tables.blocks.get(block)?.objects.get(index as usize).copied()
            }
            ObjectId::Mover(mover) => self.movers.object_of(mover),
            _ => None,
        }
        .map(ObjectIndex::index)
    }

    /// The cells that an object overlaps, and so is drawn in: its home cell and those that it reaches
    /// through portals. None, if it or its block is absent.
    pub fn cells_of(&self, object: impl Into<ObjectId>) -> impl Iterator<Item = CellId> {
        self.object_bit(object).into_iter().flat_map(|row| self.tables.cells_of(ObjectIndex(row as u32)))
    }

    /// The object that has this bit, if it had it when `frame` was walked.
    fn walked_object(&self, frame: &Frame, bit: usize) -> Option<ObjectId> {
        let object = self.tables.objects.get(ObjectIndex(bit as u32))?;
        (object.serial <= frame.recording.latest_object).then(|| ObjectId::of(object.identity))
    }
}

fn was_walked(block: &Block, frame: &Frame) -> bool {
    block.serial <= frame.recording.latest_block
}

fn landcells_in_view(block: &Block, frame: &Frame) -> u64 {
    frame.recording.visible_landcells.get(block.slot.index()).copied().unwrap_or(0)
}
