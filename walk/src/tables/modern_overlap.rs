//! The cells that list an object under modern rules: every cell from which it could be seen.

use std::cell::Cell;

use glam::{IVec2, Vec3, ivec2};
use smallvec::SmallVec;

use super::boxes::{Boxes, MovedPart};
use super::listing::{Overlap, blocks_in};
use super::oriented_box::OrientedBox;
use super::partition_search::Touched;
use super::space_search::{Room, Search};
use super::tiles::TileId;
use super::{ListId, Object, Placement, Role, Tables};
use crate::block::MAX_REACH;
use crate::{Aabb, BlockSlot, CellId, CellIndex, Landcell, Location, Transform};

type PartBoxes = SmallVec<[OrientedBox; 16]>;

pub(super) fn find_overlap(tables: &Tables, object: &Object) -> Overlap {
    let Some(home) = object.home else { return Overlap::default() };
    let mut found = Overlap::watching(home.block());
    if tables.blocks.get(home.block()).is_none() {
        return found;
    }
    if object.role == Role::Emitter {
        add_particle_cells(tables, object, home, &mut found);
        return found;
    }
    let mut boxes: PartBoxes = object.parts.range().map(|row| tables.parts.oriented_box(row)).collect();
    let hull =
        boxes.iter().map(OrientedBox::hull).reduce(Aabb::union).unwrap_or(Aabb::around([home.point()]));
    let cell = tables.room_of(home);
    if let Some(room) = cell.and_then(|cell| Room::of_cell(tables, cell, home.block())) {
        boxes.retain(|part| !room.confines(part));
    }
    let mut search = Search::of_boxes(tables, home.block(), &boxes, &mut found);
    search.anchor = anchor_of(tables, object);
    let mut is_outdoors = search.run_from(cell);
    let touched = Touched::by_object(tables, object, home);
    touched.rooms.iter().for_each(|&room| found.add(room));
    is_outdoors |= touched.is_outdoors;
    let [min, max] = landcells_under(home, hull);
    found.watch(min >> 3);
    found.watch(max >> 3);
    if is_outdoors {
        add_landcells(tables, home, [min, max], &mut found);
    }
    found
}

/// Whether an object's cells may have changed now that the part in `row` has left `before`.
pub(super) fn is_changed_by(tables: &Tables, object: &Object, row: usize, before: Placement) -> bool {
    let Some(home) = object.home else { return false };
    let room = tables.parts.home[row].and_then(|cell| Room::of_cell(tables, cell, home.block()));
    let is_searched = |part: &OrientedBox| !room.is_some_and(|room| room.confines(part));
    let moved = MovedPart {
        before: tables.parts.oriented_box_at(row, before),
        after: tables.parts.oriented_box(row),
        row,
        rows: object.parts.range(),
        box_of: &|row| tables.parts.oriented_box(row),
        is_searched: &is_searched,
        matters: Cell::new(false),
    };
    moved.check_landcells(home.block(), OrientedBox::hull);
    let [before, after] = [&moved.before, &moved.after].map(|part| {
        let mut touched = Touched::default();
        touched.add_part(tables, (home.block(), tables.parts.home[row]), part, None);
        touched
    });
    if before != after {
        return true;
    }
    if !is_searched(&moved.before) && !is_searched(&moved.after) {
        return moved.matters.get();
    }
    let is_room = |list: &&ListId| list.cell().is_some();
    let mut found = Overlap::default();
    found.has_exit = object.overlap.has_exit;
    found.lists.extend(object.lists().iter().filter(is_room).copied());
    let search = Search {
        boxes: Boxes::Moved(&moved),
        hull: moved.before.hull().union(moved.after.hull()),
        anchor: anchor_of(tables, object),
        starts_indoors: tables.parts.home[row].is_some(),
        is_outdoors: found.lists.len() < object.lists().len(),
        ..Search::of_boxes(tables, home.block(), &[], &mut found)
    };
    search.run();
    moved.matters.get()
}

impl Tables {
    /// Visits each space from which a bare box could be seen, once: a room, or `None` for the outdoors, whether or not
    /// a block is there. `bounds` is in the space of `home`'s block. If `home` names an absent room there are none.
    pub fn spaces_of_box(
        &self,
        home: Location,
        bounds: Aabb,
        mut visit: impl FnMut(Option<(BlockSlot, CellIndex)>),
    ) {
        let (boxes, mut found) = ([OrientedBox::new(bounds, Transform::IDENTITY)], Overlap::default());
        let mut search = Search::of_boxes(self, home.block(), &boxes, &mut found);
        search.anchor = Some(home.point());
        let (room, mut touched) = (self.room_of(home), Touched::default());
        touched.add_part(self, (home.block(), room), &boxes[0], None);
        if search.run_from(room) || touched.is_outdoors && room.is_some_and(|room| self.is_partitioned(room))
        {
            visit(None);
        }
        touched.rooms.iter().for_each(|&room| found.add(room));
        for list in &found.lists {
            visit(self.blocks.slot_of(list.block).zip(list.cell()));
        }
    }
}

/// Lists an emitter in its own cell, in those of its particles, and beyond the openings that they reach through.
/// Outdoors one landcell is enough, since lists are tested by their bounds and queries pass particles by.
fn add_particle_cells(tables: &Tables, emitter: &Object, home: Location, found: &mut Overlap) {
    let parts = &tables.parts;
    let shown = emitter.parts.range().filter(|&row| parts.placement[row].translucency < 1.0);
    let mut rows: SmallVec<[(Option<CellId>, usize); 64]> = shown.map(|row| (parts.home[row], row)).collect();
    rows.sort_unstable();
    let mut is_outdoors = Search::of_boxes(tables, home.block(), &[], found).run_from(tables.room_of(home));
    for roommates in rows.chunk_by(|a, b| a.0 == b.0) {
        let boxes: PartBoxes = roommates.iter().map(|&(_, row)| parts.oriented_box(row)).collect();
        let mut reached = Overlap::default();
        let search = Search::of_boxes(tables, home.block(), &boxes, &mut reached);
        is_outdoors |= Search { passes_walls: false, ..search }.run_from(roommates[0].0);
        for list in reached.lists {
            found.add(list);
        }
    }
    // A reload finds the particles in a block's rooms by who watches that block.
    rows.iter().filter_map(|&(room, _)| room).for_each(|room| found.watch(room.block().xy()));
    if is_outdoors {
        let landcell = own_landcell(home);
        add_landcells(tables, home, [landcell; 2], found);
    }
}

/// The origin of the object that carries this one, or else its own. That point is in its home cell.
fn anchor_of(tables: &Tables, object: &Object) -> Option<Vec3> {
    let carriers = std::iter::successors(Some(object), |object| Some(&tables.objects[object.leader?]));
    Some(carriers.last()?.home?.point_in(object.home?.block()))
}

/// The corners of the rectangle of landcells under a box, as far from `home` as an object may extend.
fn landcells_under(home: Location, hull: Aabb) -> [IVec2; 2] {
    let within_reach = |corner: Vec3| corner.max(home.point() - MAX_REACH).min(home.point() + MAX_REACH);
    [hull.min, hull.max].map(|corner| Landcell::under(home.block(), within_reach(corner)).0)
}

/// The landcell of `home`'s block that is nearest to it.
fn own_landcell(home: Location) -> IVec2 {
    let first = home.block().xy() * 8;
    Landcell::under(home.block(), home.point()).0.clamp(first, first + 7)
}

/// Adds the landcells of a rectangle that are present. At least one landcell is of `home`'s block, so an object is
/// listed wherever its mesh lies, for as long as its own block is present.
fn add_landcells(tables: &Tables, home: Location, [min, max]: [IVec2; 2], found: &mut Overlap) {
    let list = |block, landcell| ListId { block, row: Landcell(landcell).index() as u32 };
    let known = found.lists.len();
    for block in blocks_in([min >> 3, max >> 3]).filter(|&block| tables.blocks.slot_of(block).is_some()) {
        let (min, max) = (min.max(block.xy() * 8), max.min(block.xy() * 8 + 7));
        for x in min.x..=max.x {
            found.lists.extend((min.y..=max.y).map(|y| list(block, ivec2(x, y))));
        }
    }
    if !found.lists[known..].iter().any(|list| list.block == home.block()) {
        found.lists.push(list(home.block(), own_landcell(home)));
    }
    let by_block = found.lists[known..].chunk_by(|a, b| a.block == b.block);
    found.tiles.extend(by_block.map(|lists| TileId::of(lists[0])));
}
