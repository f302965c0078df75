//! Blocks coming and going under the host's doors and movers.
//!
//! An edit to a level can change the numbers of all its rooms. So when a block comes back, a portal or a room is looked
//! for in the place where it was. Only one that is not there any more is taken to have moved and kept its number.

use std::collections::HashMap;

use framewalk_walk::{Aabb, BlockId, BuiltBlock, CellId, Location, ROOT_SLACK, Span, Tables, Transform};
use glam::{IVec3, Vec3};

use crate::{PortalId, World};

/// How far the corners of a room's or a portal's box may move while it is still in the same place, in metres.
const TOLERANCE: f32 = ROOT_SLACK;

/// The plans of the absent blocks that door settings or movers refer to.
pub(crate) type FloorPlans = HashMap<BlockId, FloorPlan>;

impl World {
    /// Puts a block in the tables, with its doors as the host last set them and the movers that wait for it.
    pub(crate) fn publish(&mut self, block: BuiltBlock) {
        framewalk_jobs::zone!("publish");
        let id = block.id();
        self.keep_floor_plan(id);
        let renumbering = self.floor_plans.remove(&id).and_then(|old| Renumbering::new(old, &block));
        self.tables.insert_block(block);
        let renumber =
            |portal| renumbering.as_ref().map_or(Some(portal), |plans| plans.portals.successor(portal));
        self.door_angles.restore(&mut self.tables, id);
        self.doors.restore(&mut self.tables, id, renumber);
        self.settle_movers(id, renumbering.as_ref());
    }

    /// Takes a block out of the tables.
    pub(crate) fn unpublish(&mut self, id: BlockId) -> Option<BuiltBlock> {
        self.keep_floor_plan(id);
        self.tables.remove_block(id)
    }

    /// Remembers where the rooms and portals of a block are before it goes, if anything refers to them.
    fn keep_floor_plan(&mut self, id: BlockId) {
        if let Some(block) = self.tables.blocks.get(id)
            && (self.doors.has_settings(id) || self.has_movers_in_rooms(id))
        {
            self.floor_plans.insert(id, FloorPlan::of(&block.built));
        }
    }
}

/// Where a room or a portal is, in its block's space.
#[derive(Clone, Copy, PartialEq)]
struct Position {
    bounds: Aabb,
    /// The side that one looks through a portal from. Zero for a room.
    facing: Vec3,
}

impl Position {
    /// How far its corners are from another's, if the two are in the same place.
    fn distance(self, other: Self) -> Option<f32> {
        let gaps = (self.bounds.min - other.bounds.min).abs().max((self.bounds.max - other.bounds.max).abs());
        (gaps.max_element() <= TOLERANCE && self.facing.dot(other.facing) >= 0.0).then(|| gaps.max_element())
    }
}

/// The rooms and portals of a block, each in order of id.
#[derive(PartialEq)]
pub(crate) struct FloorPlan {
    rooms: Vec<(CellId, Position)>,
    portals: Vec<(PortalId, Position)>,
}

impl FloorPlan {
    fn of(built: &BuiltBlock) -> Self {
        let (block, cells) = (built.id(), &built.cells);
        let positions = |rows: Span, owner: Transform| {
            rows.rows().map(framewalk_walk::PortalIndex).map(move |portal| Position {
                bounds: Aabb::around(built.portals.placed_polygon(portal).iter().copied()),
                facing: owner.rotation * built.portals.facing_plane(portal).normal,
            })
        };
        let mut plan = Self { rooms: Vec::new(), portals: Vec::new() };
        for (row, &number) in cells.number.iter().enumerate() {
            let cell = block.cell(number);
            plan.rooms.push((cell, Position { bounds: cells.bounds[row], facing: Vec3::ZERO }));
            let ids = (0..).map(|index| PortalId::Cell { cell, index });
            plan.portals.extend(ids.zip(positions(cells.portals[row], cells.transform[row])));
        }
        for (building, owner) in (0..).zip(&built.buildings) {
            let ids = (0..).map(|index| PortalId::Building { block, building, index });
            plan.portals.extend(ids.zip(positions(owner.portals, owner.transform)));
        }
        plan
    }
}

/// Rooms or portals, to be found by id or by position.
struct Index<Id> {
    /// In order of id.
    items: Vec<(Id, Position)>,
    /// The rows of `items`, by the cube that holds the least corner of each.
    grid: HashMap<IVec3, Vec<usize>>,
}

impl<Id: Copy + Ord> Index<Id> {
    fn new(items: Vec<(Id, Position)>) -> Self {
        let mut grid: HashMap<_, Vec<_>> = HashMap::new();
        for (row, (_, position)) in items.iter().enumerate() {
            grid.entry(cube_of(position.bounds.min)).or_default().push(row);
        }
        Self { items, grid }
    }

    fn position_of(&self, id: Id) -> Option<Position> {
        self.items.binary_search_by_key(&id, |&(id, _)| id).ok().map(|row| self.items[row].1)
    }

    /// The nearest of those in the same place as `position`. Of equals it is `preferred`, or else the first.
    fn at(&self, position: Position, preferred: Id) -> Option<Id> {
        let corner = position.bounds.min;
        let cubes = Aabb { min: corner - TOLERANCE, max: corner + TOLERANCE }.corners().map(cube_of);
        let near = cubes.iter().filter_map(|cube| self.grid.get(cube)).flatten().map(|&row| self.items[row]);
        // The bits of a distance are in the order of its value.
        near.filter_map(|(id, other)| Some((other.distance(position)?.to_bits(), id != preferred, id)))
            .min()
            .map(|(.., id)| id)
    }
}

/// Cubes are twice the tolerance wide, so all that is within it of a point lies in eight of them.
fn cube_of(point: Vec3) -> IVec3 {
    (point / (2.0 * TOLERANCE)).floor().as_ivec3()
}

/// The rooms or the portals of a block before a reload and after it.
struct BeforeAndAfter<Id> {
    before: Index<Id>,
    after: Index<Id>,
}

impl<Id: Copy + Ord> BeforeAndAfter<Id> {
    fn new(before: Vec<(Id, Position)>, after: Vec<(Id, Position)>) -> Self {
        Self { before: Index::new(before), after: Index::new(after) }
    }

    /// The id of what is now in the place where `id` was.
    fn in_place_of(&self, id: Id) -> Option<Id> {
        self.after.at(self.before.position_of(id)?, id)
    }

    /// Whether `id` has passed to something that was there before under another.
    fn is_taken_over(&self, id: Id) -> bool {
        self.before.position_of(id).is_some()
            && self.after.position_of(id).is_some_and(|position| self.before.at(position, id).is_some())
    }

    /// The id that something has now, or `None` if it is gone and its id names something else.
    fn successor(&self, id: Id) -> Option<Id> {
        self.in_place_of(id).or(if self.is_taken_over(id) { None } else { Some(id) })
    }
}

/// How the ids of a block's rooms and portals have changed in a reload.
pub(crate) struct Renumbering {
    block: BlockId,
    rooms: BeforeAndAfter<CellId>,
    portals: BeforeAndAfter<PortalId>,
}

impl Renumbering {
    /// `None` if everything is where it was.
    fn new(old: FloorPlan, built: &BuiltBlock) -> Option<Self> {
        let new = FloorPlan::of(built);
        (old != new).then(|| Self {
            block: built.id(),
            rooms: BeforeAndAfter::new(old.rooms, new.rooms),
            portals: BeforeAndAfter::new(old.portals, new.portals),
        })
    }

    /// A location from before the reload, with the cell that it is in now.
    pub fn location(&self, tables: &Tables, location: Location) -> Location {
        let is_its_room = |cell: &CellId| cell.is_interior() && cell.block() == self.block;
        let (Some(cell), point) = (location.cell().filter(is_its_room), location.point()) else {
            return location;
        };
        if let Some(room) = self.rooms.in_place_of(cell) {
            return Location::in_cell(room, point);
        }
        // The room has moved, changed its shape or gone.
        let still_holds = tables
            .interior(cell)
            .is_some_and(|(block, cell)| block.built.cells.contains(cell, &block.built.portals, point));
        let found = tables.resolve(Location::in_block(self.block, point));
        let is_in_a_room = found.cell().is_some_and(CellId::is_interior);
        if !still_holds && (is_in_a_room || self.rooms.is_taken_over(cell)) { found } else { location }
    }
}
