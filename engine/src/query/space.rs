//! The spaces that a query passes through, and the gates between them.

use framewalk_walk::block::Target;
use framewalk_walk::geometry::edges;
use framewalk_walk::tables::Block;
use framewalk_walk::{Aabb, BlockId, CellIndex, Landcell, Location, PortalIndex, Tables, Transform};
use glam::{Vec3, ivec2};

use crate::PortalId;

/// The outdoors as a whole, or one interior cell.
#[derive(Clone, Copy)]
pub(super) enum Space<'a> {
    Outdoors,
    Room(&'a Block, CellIndex),
}

impl PartialEq for Space<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Self::Room(a, in_a), Self::Room(b, in_b)) => a.slot == b.slot && in_a == in_b,
            (a, b) => matches!((a, b), (Self::Outdoors, Self::Outdoors)),
        }
    }
}

impl<'a> Space<'a> {
    /// The space that a location names or lies in. `None` if it names a room that is not present.
    pub fn of(tables: &'a Tables, location: Location) -> Option<Self> {
        match location.cell().or_else(|| tables.interior_at(location.block(), location.point())) {
            Some(cell) if cell.is_interior() => {
                tables.interior(cell).map(|(holder, cell)| Self::Room(holder, cell))
            }
            _ => Some(Self::Outdoors),
        }
    }

    /// A point in `block`'s space as a location in this space.
    pub fn locate(self, block: BlockId, point: Vec3) -> Location {
        match self {
            Self::Outdoors => Location::outdoors(block, point),
            Self::Room(holder, cell) => {
                Location::in_cell(holder.cell_id(cell), point + block.offset_from(holder.id()))
            }
        }
    }

    /// Whether it is a room that contains a point in `block`'s space.
    pub fn encloses(self, block: BlockId, point: Vec3) -> bool {
        let Self::Room(holder, cell) = self else { return false };
        holder.built.cells.contains(cell, &holder.built.portals, point + block.offset_from(holder.id()))
    }

    /// Visits its gates: outdoors, those that may meet a box in `block`'s space, some more than once.
    pub fn for_each_gate(
        self,
        tables: &'a Tables,
        block: BlockId,
        near: Aabb,
        mut visit: impl FnMut(Gate<'a>),
    ) {
        match self {
            Self::Room(holder, cell) => {
                for portal in holder.built.cells.portals_of(cell) {
                    visit(Gate { holder, owner: Owner::Cell(cell), portal });
                }
            }
            Self::Outdoors => {
                for landcell in landcells_under(block, near) {
                    for (holder, doorway) in tables.blocks.doorways_at(landcell) {
                        visit(Gate {
                            holder,
                            owner: Owner::Building(doorway.building),
                            portal: doorway.portal,
                        });
                    }
                }
            }
        }
    }
}

/// The landcells under a box in `block`'s space.
pub(super) fn landcells_under(block: BlockId, hull: Aabb) -> impl Iterator<Item = Landcell> {
    let [min, max] = [hull.min, hull.max].map(|corner| Landcell::under(block, corner).0);
    (min.x..=max.x).flat_map(move |x| (min.y..=max.y).map(move |y| Landcell(ivec2(x, y))))
}

#[derive(Clone, Copy)]
enum Owner {
    Cell(CellIndex),
    Building(u32),
}

/// A portal that leads out of a space. Points given to it are in the space of the `block` given with them.
#[derive(Clone, Copy)]
pub(super) struct Gate<'a> {
    holder: &'a Block,
    owner: Owner,
    portal: PortalIndex,
}

impl PartialEq for Gate<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.holder.slot == other.holder.slot && self.portal == other.portal
    }
}

impl<'a> Gate<'a> {
    /// Where it leads, unless that is a cell that the block lacks.
    pub fn beyond(self) -> Option<Space<'a>> {
        match self.holder.built.portals.link[self.portal.index()].to {
            Target::Cell(cell) => Some(Space::Room(self.holder, cell)),
            Target::Outside => Some(Space::Outdoors),
            Target::Missing(_) => None,
        }
    }

    /// Where it lets a ray or a sphere through to.
    pub fn open_to(self) -> Option<Space<'a>> {
        self.beyond().filter(|_| !self.holder.built.portals.link[self.portal.index()].closed)
    }

    pub fn id(self) -> PortalId {
        let built = &self.holder.built;
        match self.owner {
            Owner::Cell(cell) => PortalId::Cell {
                cell: self.holder.cell_id(cell),
                index: (self.portal.0 - built.cells.portals[cell.index()].start) as u16,
            },
            Owner::Building(building) => PortalId::Building {
                block: self.holder.id(),
                building,
                index: (self.portal.0 - built.buildings[building as usize].portals.start) as u16,
            },
        }
    }

    /// The unit normal that points back into the space that it leads out of.
    pub fn normal(self) -> Vec3 {
        self.frame().rotation * self.holder.built.portals.facing_plane(self.portal).normal
    }

    /// How far a point is before its plane, in metres.
    pub fn distance(self, block: BlockId, point: Vec3) -> f32 {
        self.holder.built.portals.facing_plane(self.portal).distance(self.to_local(block, point))
    }

    /// How far a point is outside its edges, in metres along its plane; 0 at the opening.
    pub fn miss(self, block: BlockId, point: Vec3) -> f32 {
        let (portals, point) = (&self.holder.built.portals, self.to_local(block, point));
        let normal = portals.plane[self.portal.index()].normal;
        edges(portals.local_polygon(self.portal))
            .map(|(from, to)| normal.cross(to - from).normalize_or_zero().dot(from - point))
            .fold(0.0, f32::max)
    }

    /// Its polygon in `block`'s space, as triangles that face the way of [`normal`](Self::normal).
    pub fn triangles(self, block: BlockId) -> impl Iterator<Item = [Vec3; 3]> + use<'a> {
        let portals = &self.holder.built.portals;
        let (polygon, offset) = (portals.placed_polygon(self.portal), self.holder.id().offset_from(block));
        let turn = usize::from(portals.link[self.portal.index()].side == crate::Side::Back);
        polygon[1..]
            .windows(2)
            .map(move |edge| [polygon[0], edge[turn], edge[1 - turn]].map(|corner| corner + offset))
    }

    fn frame(self) -> Transform {
        match self.owner {
            Owner::Cell(cell) => self.holder.built.cells.transform[cell.index()],
            Owner::Building(building) => self.holder.built.buildings[building as usize].transform,
        }
    }

    fn to_local(self, block: BlockId, point: Vec3) -> Vec3 {
        self.frame().to_local(point + block.offset_from(self.holder.id()))
    }
}
