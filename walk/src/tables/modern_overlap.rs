//! The search for the cells that list an object under modern rules: every cell from which it could be seen.
//!
//! It starts in the object's home cell, and adds until nothing is new:
//! - what lies beyond an opening that a part reaches through;
//! - the rooms that a part pokes into through a wall, if they are in the zone of a room that was found, or are covered
//!   and the outdoors was found;
//! - the outdoors, if a part pokes out of a building or the land, or is in no room at all.

use std::cell::Cell;

use glam::{IVec2, Vec3, ivec2};
use smallvec::SmallVec;

use super::boxes::{Boxes, MovedPart};
use super::listing::{Overlap, blocks_in};
use super::oriented_box::OrientedBox;
use super::{Block, ListId, Object, Placement, Role, Tables};
use crate::block::{MAX_REACH, Target};
use crate::geometry::{STANDING_MARGIN, fan};
use crate::rays::Ray;
use crate::{Aabb, BlockId, BlockSlot, CellId, CellIndex, Landcell, Location, Mesh, PortalIndex, Transform};

/// A box that is this near an opening or a room is in it, and one that goes no deeper through a wall only rests on it.
/// In metres. It is well above the rounding of a point in a block.
const MARGIN: f32 = STANDING_MARGIN;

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
    let boxes: PartBoxes = object.parts.range().map(|row| tables.parts.oriented_box(row)).collect();
    let mut search = Search::of_boxes(tables, home.block(), &boxes, &mut found);
    search.anchor = anchor_of(tables, object);
    let hull = if boxes.is_empty() { Aabb::around([home.point()]) } else { search.hull };
    let is_outdoors = search.run_from(tables.room_of(home));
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
    let moved = MovedPart {
        before: tables.parts.oriented_box_at(row, before),
        after: tables.parts.oriented_box(row),
        row,
        rows: object.parts.range(),
        box_of: &|row| tables.parts.oriented_box(row),
        matters: Cell::new(false),
    };
    moved.check_landcells(home.block(), OrientedBox::hull);
    let is_room = |list: &&ListId| list.cell().is_some();
    let mut found = Overlap::default();
    found.lists.extend(object.lists().iter().filter(is_room).copied());
    let search = Search {
        boxes: Boxes::Moved(&moved),
        hull: moved.before.hull().union(moved.after.hull()),
        anchor: anchor_of(tables, object),
        is_outdoors: found.lists.len() < object.lists().len(),
        ..Search::of_boxes(tables, home.block(), &[], &mut found)
    };
    search.run(tables.parts.home[row].is_some());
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
        if search.run_from(self.room_of(home)) {
            visit(None);
        }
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
}

/// An interior cell.
#[derive(Clone, Copy)]
struct Room<'a> {
    holder: &'a Block,
    cell: CellIndex,
    /// What takes a point from the space of the search into that of `holder`.
    offset: Vec3,
}

impl Room<'_> {
    fn list(self) -> ListId {
        ListId::of_room(self.holder.id(), self.cell)
    }

    /// Its zone, which is `None` for that of the outdoors.
    fn zone(self) -> Option<(BlockSlot, CellIndex)> {
        Some((self.holder.slot, self.holder.built.cells.zone[self.cell.index()]?))
    }

    /// Whether a box may reach into it.
    fn may_hold(self, part: &OrientedBox) -> bool {
        let (cells, row, part) = (&self.holder.built.cells, self.cell.index(), part.shifted(self.offset));
        cells.bounds[row].meets(part.hull(), MARGIN) && {
            let part = part.in_space(cells.transform[row]);
            cells.volume[row].planes.iter().all(|&plane| part.reach(plane) >= -MARGIN)
        }
    }

    /// Whether some of a box is surely in it: its centre is, or it goes through the room's shell or a portal.
    fn holds(self, part: &OrientedBox) -> bool {
        let (built, part) = (&self.holder.built, part.shifted(self.offset));
        let (shell, frame) =
            (&built.cells.shell[self.cell.index()], built.cells.transform[self.cell.index()]);
        let mut openings =
            built.cells.portals_of(self.cell).map(|portal| built.portals.placed_polygon(portal));
        built.cells.contains(self.cell, &built.portals, part.center())
            || shell.as_ref().is_some_and(|shell| pierces(&part.in_space(frame), shell))
            || openings.any(|polygon| part.touches(polygon, MARGIN))
    }
}

/// Whether a box in a mesh's space goes through it.
fn pierces(part: &OrientedBox, mesh: &Mesh) -> bool {
    mesh.triangles_meeting(part.hull()).any(|(triangle, _)| part.pierces(triangle, MARGIN))
}

fn grown(bounds: Aabb, margin: f32) -> Aabb {
    Aabb { min: bounds.min - margin, max: bounds.max + margin }
}

fn shifted(bounds: Aabb, offset: Vec3) -> Aabb {
    Aabb { min: bounds.min + offset, max: bounds.max + offset }
}

struct Search<'a> {
    tables: &'a Tables,
    /// The block whose space the boxes are in.
    block: BlockId,
    boxes: Boxes<'a, OrientedBox>,
    /// Holds the boxes.
    hull: Aabb,
    /// A point of the home cell. A part that it sees through an opening is beyond that, even if no part is in the
    /// opening, as with a lantern held out through a door.
    anchor: Option<Vec3>,
    /// Whether the boxes are seen where they poke through walls. Particles are not.
    passes_walls: bool,
    /// The rooms that have been found.
    found: &'a mut Overlap,
    is_outdoors: bool,
}

impl<'a> Search<'a> {
    fn of_boxes(
        tables: &'a Tables,
        block: BlockId,
        boxes: &'a [OrientedBox],
        found: &'a mut Overlap,
    ) -> Self {
        let hull = boxes.iter().map(OrientedBox::hull).fold(Aabb::NOWHERE, Aabb::union);
        let boxes = Boxes::All(boxes);
        Self { tables, block, boxes, hull, anchor: None, passes_walls: true, found, is_outdoors: false }
    }

    /// Searches from a room, or from outdoors. Gives whether the outdoors was found.
    fn run_from(mut self, home: Option<CellId>) -> bool {
        self.is_outdoors = home.is_none();
        if let Some((holder, cell)) = home.and_then(|room| self.tables.interior(room)) {
            self.found.add(ListId::of_room(holder.id(), cell));
        }
        self.run(home.is_some())
    }

    /// Lets each room that has been found, new ones included, add more.
    fn run(mut self, starts_indoors: bool) -> bool {
        let mut zones: SmallVec<[_; 4]> = SmallVec::new();
        let mut next = 0;
        let mut spread = |search: &mut Self| {
            while let Some(room) = search.found.lists.get(next).and_then(|&list| search.room(list)) {
                next += 1;
                search.cross_openings(room);
                if search.passes_walls && !zones.contains(&room.zone()) {
                    zones.push(room.zone());
                    search.add_rooms(|search, other| other.zone() == room.zone() && search.pokes_into(other));
                }
            }
        };
        spread(&mut self);
        if starts_indoors && self.passes_walls && (!self.is_outdoors || self.is_checking()) {
            self.is_outdoors |= self.pokes_outdoors();
        }
        if self.is_outdoors {
            self.add_rooms(Self::enters_from_outdoors);
            spread(&mut self);
        }
        self.is_outdoors
    }

    fn cross_openings(&mut self, room: Room<'a>) {
        let built = &room.holder.built;
        for portal in built.cells.portals_of(room.cell) {
            match built.portals.link[portal.index()].to {
                Target::Cell(cell) => {
                    let next = Room { cell, ..room };
                    if self.may_add(next) && self.reaches_through(room, portal, Some(next), true) {
                        self.found.add(next.list());
                    }
                }
                Target::Outside => self.is_outdoors |= self.reaches_through(room, portal, None, true),
                Target::Missing(_) => {}
            }
        }
    }

    fn enters_from_outdoors(&self, room: Room<'a>) -> bool {
        let built = &room.holder.built;
        let is_covered = built.cells.is_covered[room.cell.index()] && room.zone().is_none();
        let is_exit = |portal: &PortalIndex| built.portals.link[portal.index()].to == Target::Outside;
        let mut exits = built.cells.portals_of(room.cell).filter(is_exit);
        (self.passes_walls && is_covered && self.pokes_into(room))
            || exits.any(|exit| self.reaches_through(room, exit, Some(room), false))
    }

    fn pokes_into(&self, room: Room<'a>) -> bool {
        self.boxes.any(|part| room.may_hold(part))
    }

    /// Whether a part is in one of `room`'s portals, or lies in `beyond` and is seen through the portal from the anchor.
    /// `leaves` says whether that is out of the room or into it. Closed portals count, since opening one relists nothing.
    fn reaches_through(
        &self,
        room: Room<'a>,
        portal: PortalIndex,
        beyond: Option<Room<'a>>,
        leaves: bool,
    ) -> bool {
        let portals = &room.holder.built.portals;
        let (polygon, margin) = (portals.placed_polygon(portal), MARGIN + portals.gap[portal.index()]);
        let with_anchor = self.anchor.map_or(self.hull, |at| self.hull.union(Aabb { min: at, max: at }));
        // A turned box that is grown along its own axes grows by up to √3 as much along the block's.
        if !Aabb::around(polygon.iter().copied()).meets(shifted(with_anchor, room.offset), 2.0 * margin) {
            return false;
        }
        let from_front = leaves == (portals.link[portal.index()].side == crate::Side::Front);
        let is_seen_through = |part: &OrientedBox, anchor: Vec3| {
            let line = Ray { end: 1.0, ..Ray::new(anchor + room.offset, part.center() - anchor) };
            fan(polygon)
                .any(|triangle| line.crosses(triangle).is_some_and(|(_, is_front)| is_front == from_front))
                && beyond.is_none_or(|beyond| beyond.may_hold(part))
        };
        self.boxes.any(|part| {
            part.shifted(room.offset).touches(polygon, margin)
                || self.anchor.is_some_and(|anchor| is_seen_through(part, anchor))
        })
    }

    /// Whether a part goes through the land or a building's shell from a room that shares the outdoors' zone, or lies
    /// in none of the rooms.
    fn pokes_outdoors(&self) -> bool {
        let rooms = || self.found.lists.iter().filter_map(|&list| self.room(list));
        let mut buildings: SmallVec<[(BlockId, Option<u32>); 4]> = SmallVec::new();
        for room in rooms().filter(|room| room.zone().is_none()) {
            let number = room.holder.built.cells.building[room.cell.index()];
            if buildings.contains(&(room.holder.id(), number)) {
                continue;
            }
            buildings.push((room.holder.id(), number));
            let Some(building) = number.map(|number| &room.holder.built.buildings[number as usize]) else {
                continue;
            };
            let frame =
                Transform { position: building.transform.position - room.offset, ..building.transform };
            if self.pierces(building.shell.nearest(), frame) {
                return true;
            }
        }
        let pierces_land = |block: &Block| {
            let frame = Transform::at(block.id().offset_from(self.block));
            block.built.terrain.as_ref().is_some_and(|terrain| self.pierces(&terrain.mesh, frame))
        };
        !buildings.is_empty()
            && (self.blocks_near(0).any(pierces_land)
                || self.boxes.any(|part| !rooms().any(|room| room.holds(part))))
    }

    /// Whether a part goes through a mesh that sits at `frame`.
    fn pierces(&self, mesh: &Mesh, frame: Transform) -> bool {
        // With no triangle across the hull, the parts need not be looked at one by one.
        let hull = OrientedBox::new(self.hull, Transform::IDENTITY).in_space(frame);
        let is_across = |(triangle, _): ([Vec3; 3], _)| hull.straddles(triangle, MARGIN);
        mesh.triangles_meeting(hull.hull()).any(is_across)
            && self.boxes.any(|part| pierces(&part.in_space(frame), mesh))
    }

    /// Adds the rooms near the boxes that pass a test.
    fn add_rooms(&mut self, test: impl Fn(&Self, Room<'a>) -> bool) {
        // The rooms of a block may overhang those beside it.
        for holder in self.blocks_near(1).filter(|holder| !holder.built.cells.number.is_empty()) {
            self.add_rooms_of(holder, &test);
        }
        // A dungeon may extend much farther.
        if let Some(first) = self.found.lists.first().and_then(|&list| self.room(list))
            && !self.blocks_near(1).any(|holder| holder.slot == first.holder.slot)
        {
            self.add_rooms_of(first.holder, &test);
        }
    }

    fn add_rooms_of(&mut self, holder: &'a Block, test: impl Fn(&Self, Room<'a>) -> bool) {
        let offset = self.block.offset_from(holder.id());
        // A box in the gap behind a portal is in that portal.
        for cell in holder.built.cells.meeting(grown(shifted(self.hull, offset), 2.0 * crate::ROOT_SLACK)) {
            let room = Room { holder, cell, offset };
            if self.may_add(room) && test(self, room) {
                self.found.add(room.list());
            }
        }
    }

    /// The present blocks that are at most `rings` from those under the boxes.
    fn blocks_near(&self, rings: i32) -> impl Iterator<Item = &'a Block> + use<'a> {
        let [min, max] = [self.hull.min, self.hull.max].map(|at| Landcell::under(self.block, at).block_xy());
        let blocks = &self.tables.blocks;
        blocks_in([min - rings, max + rings]).filter_map(|id| blocks.get(id))
    }

    fn room(&self, list: ListId) -> Option<Room<'a>> {
        let offset = self.block.offset_from(list.block);
        Some(Room { holder: self.tables.blocks.get(list.block)?, cell: list.cell()?, offset })
    }

    /// Whether it is worth asking if a room is reached. A check asks about those that were found too.
    fn may_add(&self, room: Room<'a>) -> bool {
        self.is_checking() || !self.found.has(room.list())
    }

    fn is_checking(&self) -> bool {
        matches!(self.boxes, Boxes::Moved(_))
    }
}
