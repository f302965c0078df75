//! The search for the spaces from which some boxes could be seen: rooms, and the outdoors.
//!
//! It starts in their home cell, and adds until nothing is new:
//! - what lies beyond an opening that a part reaches through;
//! - the rooms that a part pokes into through a wall, if they are in the zone of a room that was found, or are covered
//!   and the outdoors was found;
//! - the outdoors, if a part pokes out of a building or the land, or is in no room at all.
//!
//! The rooms of a partition are left to `partition_search`, except for particles.

use glam::Vec3;
use smallvec::SmallVec;

use super::boxes::Boxes;
use super::listing::{Overlap, blocks_in};
use super::oriented_box::OrientedBox;
use super::{Block, ListId, Tables};
use crate::block::Target;
use crate::geometry::{STANDING_MARGIN, fan};
use crate::rays::Ray;
use crate::{
    Aabb, BlockId, BlockSlot, CellId, CellIndex, Landcell, Mesh, PortalIndex, ROOT_SLACK, Side, Transform,
};

/// A box that is this near an opening or a room is in it, and one that goes no deeper through a wall only rests on it.
/// In metres. It is well above the rounding of a point in a block.
const MARGIN: f32 = STANDING_MARGIN;
/// How far from a portal the hull of a box can be that is in the gap behind it, in metres. A turned box that is grown
/// along its own axes grows by up to √3 as much along the block's.
pub(super) const PORTAL_REACH: f32 = 2.0 * ROOT_SLACK;
/// A face whose normal's z is below this is the underside of a building, which furniture may sink through.
const UNDERSIDE_Z: f32 = -0.5;

/// An interior cell.
#[derive(Clone, Copy)]
pub(super) struct Room<'a> {
    holder: &'a Block,
    cell: CellIndex,
    /// What takes a point from the space of the search into that of `holder`.
    offset: Vec3,
}

impl<'a> Room<'a> {
    /// A room, if it is present, for boxes in the space of `block`.
    pub fn of_cell(tables: &'a Tables, id: CellId, block: BlockId) -> Option<Self> {
        let (holder, cell) = tables.interior(id)?;
        Some(Self { holder, cell, offset: block.offset_from(id.block()) })
    }

    /// Whether a box is plainly in it alone: within its convex shell and away from its portals. Most parts are, and a
    /// search can leave them out.
    pub fn confines(self, part: &OrientedBox) -> bool {
        let (cells, row) = (&self.holder.built.cells, self.cell.index());
        let volume = &cells.volume[row];
        let Some(bounds) = volume.bounds.filter(|_| volume.convex) else { return false };
        let placed = part.shifted(self.offset);
        let local = placed.in_space(cells.transform[row]);
        let hull = local.hull();
        (bounds.min - hull.min).max(hull.max - bounds.max).max_element() <= MARGIN
            && volume.planes.iter().all(|plane| local.reach(plane.flipped()) <= MARGIN)
            && self.portals_near(placed.hull()).next().is_none()
    }

    /// Those of its portals that a box may be in, given the box's hull in `holder`'s space.
    fn portals_near(self, hull: Aabb) -> impl Iterator<Item = PortalIndex> + use<'a> {
        let (near, built) = (grown(hull, PORTAL_REACH), &self.holder.built);
        let is_near = move |&portal: &PortalIndex| {
            Aabb::around(built.portals.placed_polygon(portal).iter().copied()).meets(near, 0.0)
        };
        built.portals.meeting(built.cells.portals[self.cell.index()], near).filter(is_near)
    }

    fn is_partitioned(self) -> bool {
        self.holder.built.cells.is_partitioned[self.cell.index()]
    }

    fn list(self) -> ListId {
        ListId::of_room(self.holder.id(), self.cell)
    }

    /// Its zone, which is `None` if it shares its objects with the outdoors, as every room that fits there does.
    fn zone(self) -> Option<(BlockSlot, CellIndex)> {
        let (cells, row) = (&self.holder.built.cells, self.cell.index());
        cells.zone[row].filter(|_| !cells.fits_outdoors[row]).map(|first| (self.holder.slot, first))
    }

    /// Whether a box may reach into it.
    fn may_hold(self, part: &OrientedBox) -> bool {
        let (cells, row, part) = (&self.holder.built.cells, self.cell.index(), part.shifted(self.offset));
        cells.bounds[row].meets(part.hull(), MARGIN) && {
            let part = part.in_space(cells.transform[row]);
            cells.volume[row].planes.iter().all(|&plane| part.reach(plane) >= -MARGIN)
        }
    }

    fn contains(self, point: Vec3) -> bool {
        self.holder.built.cells.contains(self.cell, &self.holder.built.portals, point + self.offset)
    }

    /// Whether some of a box is surely in it: its centre is, or it goes through the room's shell or a portal.
    fn holds(self, part: &OrientedBox) -> bool {
        if self.contains(part.center()) {
            return true;
        }
        let (cells, portals, row) = (&self.holder.built.cells, &self.holder.built.portals, self.cell.index());
        let placed = part.shifted(self.offset);
        let local = placed.in_space(cells.transform[row]);
        let mut walls = cells.shell[row].iter().flat_map(|shell| shell.triangles_meeting(local.hull()));
        let mut openings = self.portals_near(placed.hull());
        walls.any(|(triangle, _)| local.pierces(triangle, MARGIN))
            || openings.any(|portal| placed.touches(portals.placed_polygon(portal), MARGIN))
    }
}

fn grown(bounds: Aabb, margin: f32) -> Aabb {
    Aabb { min: bounds.min - margin, max: bounds.max + margin }
}

fn shifted(bounds: Aabb, offset: Vec3) -> Aabb {
    Aabb { min: bounds.min + offset, max: bounds.max + offset }
}

pub(super) struct Search<'a> {
    pub tables: &'a Tables,
    /// The block whose space the boxes are in.
    pub block: BlockId,
    pub boxes: Boxes<'a, OrientedBox>,
    /// Holds the boxes.
    pub hull: Aabb,
    /// A point of the home cell. A part that it sees through an opening is beyond that, even if no part is in the
    /// opening, as with a lantern held out through a door.
    pub anchor: Option<Vec3>,
    /// Whether the boxes are seen where they poke through walls. Particles are not.
    pub passes_walls: bool,
    /// The rooms that have been found.
    pub found: &'a mut Overlap,
    pub starts_indoors: bool,
    pub is_outdoors: bool,
}

impl<'a> Search<'a> {
    pub fn of_boxes(
        tables: &'a Tables,
        block: BlockId,
        boxes: &'a [OrientedBox],
        found: &'a mut Overlap,
    ) -> Self {
        let hull = boxes.iter().map(OrientedBox::hull).fold(Aabb::NOWHERE, Aabb::union);
        let boxes = Boxes::All(boxes);
        Self {
            tables,
            block,
            boxes,
            hull,
            anchor: None,
            passes_walls: true,
            found,
            starts_indoors: false,
            is_outdoors: false,
        }
    }

    /// Searches from a room, or from outdoors. Gives whether the outdoors was found.
    pub fn run_from(mut self, home: Option<CellId>) -> bool {
        (self.starts_indoors, self.is_outdoors) = (home.is_some(), home.is_none());
        if let Some((holder, cell)) = home.and_then(|room| self.tables.interior(room)) {
            self.found.add(ListId::of_room(holder.id(), cell));
        }
        if matches!(self.boxes, Boxes::All([])) { self.is_outdoors } else { self.run() }
    }

    /// Lets each room that has been found, new ones included, add more.
    pub fn run(mut self) -> bool {
        let mut zones: SmallVec<[_; 4]> = SmallVec::new();
        let mut next = 0;
        let mut spread = |search: &mut Self| {
            while let Some(room) = search.found.lists.get(next).and_then(|&list| search.room(list)) {
                next += 1;
                if search.passes_walls && room.is_partitioned() {
                    continue;
                }
                search.cross_openings(room);
                if search.passes_walls && !zones.contains(&room.zone()) {
                    zones.push(room.zone());
                    search.add_rooms(|search, other| other.zone() == room.zone() && search.pokes_into(other));
                }
            }
        };
        spread(&mut self);
        if !self.is_checking() {
            self.found.has_exit = self.is_outdoors;
        }
        let has_shell = self.rooms().next().is_none_or(|home| !home.is_partitioned());
        if self.starts_indoors && self.passes_walls && has_shell && !self.found.has_exit {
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
        for portal in self.portals_near(room) {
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
        // An object that has come out of one room must not show in another that overlaps it.
        let is_covered =
            built.cells.is_covered[room.cell.index()] && (room.zone().is_none() || !self.starts_indoors);
        let is_exit = |portal: &PortalIndex| built.portals.link[portal.index()].to == Target::Outside;
        let mut exits = self.portals_near(room).filter(is_exit);
        (self.passes_walls && is_covered && self.pokes_into(room))
            || exits.any(|exit| self.reaches_through(room, exit, Some(room), false))
    }

    /// Those of a room's portals that a part, or the line to it from the anchor, may meet.
    fn portals_near(&self, room: Room<'a>) -> impl Iterator<Item = PortalIndex> + use<'a> {
        let hull = self.anchor.map_or(self.hull, |at| self.hull.union(Aabb { min: at, max: at }));
        room.portals_near(shifted(hull, room.offset))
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
        let from_front = leaves == (portals.link[portal.index()].side == Side::Front);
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

    /// Whether a part goes out through the land or the shell of a room's building, or lies in none of the rooms.
    fn pokes_outdoors(&self) -> bool {
        let mut buildings: SmallVec<[(BlockId, u32); 4]> = SmallVec::new();
        let (mut has_outdoors, mut fit_outdoors) = (false, true);
        for room in self.rooms() {
            let (cells, row) = (&room.holder.built.cells, room.cell.index());
            has_outdoors |= cells.seen_outside[row] || cells.building[row].is_some();
            fit_outdoors &= room.zone().is_none();
            if let Some(building) =
                cells.building[row].filter(|&at| !buildings.contains(&(room.holder.id(), at)))
            {
                buildings.push((room.holder.id(), building));
            }
        }
        let leaves_building = |&(block, number): &(BlockId, u32)| {
            self.tables.blocks.get(block).is_some_and(|holder| {
                let building = &holder.built.buildings[number as usize];
                let frame = Transform::at(block.offset_from(self.block)) * building.transform;
                self.goes_out_through(building.shell.nearest(), frame, fit_outdoors)
            })
        };
        let leaves_land = |block: &Block| {
            let frame = Transform::at(block.id().offset_from(self.block));
            block
                .built
                .terrain
                .as_ref()
                .is_some_and(|land| self.goes_out_through(&land.mesh, frame, fit_outdoors))
        };
        has_outdoors
            && (buildings.iter().any(leaves_building)
                || self.blocks_near(0).any(leaves_land)
                || self.boxes.any(|part| !self.rooms().any(|room| room.holds(part))))
    }

    /// Whether a part goes through a mesh that sits at `frame`, to the outdoors in front of it. Unless the mesh
    /// `bounds_rooms`, it may run through them, and what lies in front of it is then still indoors.
    fn goes_out_through(&self, mesh: &Mesh, frame: Transform, bounds_rooms: bool) -> bool {
        // With no triangle across the hull, the parts need not be looked at one by one.
        let hull = OrientedBox::new(self.hull, Transform::IDENTITY).in_space(frame);
        if !mesh.triangles_meeting(hull.hull()).any(|(triangle, _)| hull.straddles(triangle, MARGIN)) {
            return false;
        }
        self.boxes.any(|part| {
            let ends_outdoors = |[a, b, c]: [Vec3; 3]| {
                let outward = frame.rotation * (b - a).cross(c - a).normalize_or_zero();
                outward.z > UNDERSIDE_Z && !self.rooms().any(|room| room.contains(part.end_toward(outward)))
            };
            let part = part.in_space(frame);
            mesh.triangles_meeting(part.hull()).any(|(triangle, _)| {
                part.pierces(triangle, MARGIN) && (bounds_rooms || ends_outdoors(triangle))
            })
        })
    }

    fn rooms(&self) -> impl Iterator<Item = Room<'a>> {
        self.found.lists.iter().filter_map(|&list| self.room(list))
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
        for cell in holder.built.cells.meeting(grown(shifted(self.hull, offset), PORTAL_REACH)) {
            let room = Room { holder, cell, offset };
            if !(self.passes_walls && room.is_partitioned()) && self.may_add(room) && test(self, room) {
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

    /// Whether it is worth asking if a room is reached. A check asks about those that were found too, but for the
    /// home room.
    fn may_add(&self, room: Room<'a>) -> bool {
        if self.is_checking() {
            !(self.starts_indoors && self.found.lists.first() == Some(&room.list()))
        } else {
            !self.found.has(room.list())
        }
    }

    fn is_checking(&self) -> bool {
        matches!(self.boxes, Boxes::Moved(_))
    }
}
