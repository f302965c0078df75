//! The spaces that a query passes through, and the portals between them.

use framewalk_walk::block::Target;
use framewalk_walk::geometry::edges;
use framewalk_walk::tables::Block;
use framewalk_walk::{Aabb, BlockId, CellIndex, Landcell, Location, PortalIndex, Tables, Transform};
use glam::{Vec3, ivec2};

use super::path::Path;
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
                tables.interior(cell).map(|(block, cell)| Self::Room(block, cell))
            }
            _ => Some(Self::Outdoors),
        }
    }

    /// A point in `origin`'s space as a location in this space.
    pub fn locate(self, origin: BlockId, point: Vec3) -> Location {
        match self {
            Self::Outdoors => Location::outdoors(origin, point),
            Self::Room(block, cell) => {
                Location::in_cell(block.cell_id(cell), point + origin.offset_from(block.id()))
            }
        }
    }

    /// Whether it is a room that contains a point in `origin`'s space.
    pub fn contains(self, origin: BlockId, point: Vec3) -> bool {
        let Self::Room(block, cell) = self else { return false };
        block.built.cells.contains(cell, &block.built.portals, point + origin.offset_from(block.id()))
    }

    /// Visits those of its portals that may be within `reach` metres of a path.
    pub fn for_each_portal(
        self,
        tables: &'a Tables,
        path: Path,
        reach: f32,
        mut visit: impl FnMut(PortalRef<'a>),
    ) {
        match self {
            Self::Room(block, cell) => {
                let rows = block.built.cells.portals[cell.index()];
                for portal in block.built.portals.along(rows, path.ray_in(block.id()), reach) {
                    visit(PortalRef { block, owner: Owner::Cell(cell), portal });
                }
            }
            Self::Outdoors => {
                for block in blocks_round(tables, path.block, path.hull(reach)) {
                    let built = &block.built;
                    let mut ray = path.ray_in(block.id());
                    built.building_tree.search_within(&mut ray, Vec3::splat(reach), |&building, ray| {
                        for portal in
                            built.portals.along(built.buildings[building as usize].portals, *ray, reach)
                        {
                            visit(PortalRef { block, owner: Owner::Building(building), portal });
                        }
                    });
                }
            }
        }
    }
}

/// The blocks under a box in `origin`'s space, and those beside them, whose buildings may overhang it.
pub(super) fn blocks_round(tables: &Tables, origin: BlockId, hull: Aabb) -> impl Iterator<Item = &Block> {
    let [min, max] = [hull.min, hull.max].map(|corner| Landcell::under(origin, corner).block_xy());
    let squares =
        (min.x - 1..=max.x + 1).flat_map(move |x| (min.y - 1..=max.y + 1).map(move |y| ivec2(x, y)));
    squares.filter_map(|xy| tables.blocks.get(BlockId::at(xy)?))
}

#[derive(Clone, Copy)]
enum Owner {
    Cell(CellIndex),
    Building(u32),
}

/// A portal that leads out of a space. Points given to it are in the space of the `origin` given with them.
#[derive(Clone, Copy)]
pub(super) struct PortalRef<'a> {
    block: &'a Block,
    owner: Owner,
    portal: PortalIndex,
}

impl PartialEq for PortalRef<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.block.slot == other.block.slot && self.portal == other.portal
    }
}

impl<'a> PortalRef<'a> {
    /// Settles ties between portals, whatever the order in which a search finds them.
    pub fn rank(self) -> (BlockId, u32) {
        (self.block.id(), self.portal.0)
    }

    /// Where it leads, unless that is a cell that the block lacks.
    pub fn beyond(self) -> Option<Space<'a>> {
        match self.block.built.portals.link[self.portal.index()].to {
            Target::Cell(cell) => Some(Space::Room(self.block, cell)),
            Target::Outside => Some(Space::Outdoors),
            Target::Missing(_) => None,
        }
    }

    /// Where it lets a ray or a sphere through to.
    pub fn open_to(self) -> Option<Space<'a>> {
        self.beyond().filter(|_| !self.block.built.portals.link[self.portal.index()].closed)
    }

    /// Whether its block's rooms were found from its portals.
    pub fn is_of_found_rooms(self) -> bool {
        !self.block.built.cells.partition.is_empty()
    }

    pub fn id(self) -> PortalId {
        let built = &self.block.built;
        match self.owner {
            Owner::Cell(cell) => PortalId::Cell {
                cell: self.block.cell_id(cell),
                index: (self.portal.0 - built.cells.portals[cell.index()].start) as u16,
            },
            Owner::Building(building) => PortalId::Building {
                block: self.block.id(),
                building,
                index: (self.portal.0 - built.buildings[building as usize].portals.start) as u16,
            },
        }
    }

    /// The unit normal that points back into the space that it leads out of.
    pub fn normal(self) -> Vec3 {
        self.owner_transform().rotation * self.block.built.portals.facing_plane(self.portal).normal
    }

    /// How far a point is before its plane, in metres.
    pub fn distance(self, origin: BlockId, point: Vec3) -> f32 {
        self.block.built.portals.facing_plane(self.portal).distance(self.to_local(origin, point))
    }

    /// How far a point is outside its edges, in metres along its plane; 0 at the opening.
    pub fn miss(self, origin: BlockId, point: Vec3) -> f32 {
        let (portals, point) = (&self.block.built.portals, self.to_local(origin, point));
        let normal = portals.plane[self.portal.index()].normal;
        edges(portals.local_polygon(self.portal))
            .map(|(from, to)| normal.cross(to - from).normalize_or_zero().dot(from - point))
            .fold(0.0, f32::max)
    }

    /// Its polygon in `origin`'s space, as triangles that face the way of [`normal`](Self::normal).
    pub fn triangles(self, origin: BlockId) -> impl Iterator<Item = [Vec3; 3]> + use<'a> {
        let portals = &self.block.built.portals;
        let (polygon, offset) = (portals.placed_polygon(self.portal), self.block.id().offset_from(origin));
        let turn = usize::from(portals.link[self.portal.index()].side == crate::Side::Back);
        polygon[1..]
            .windows(2)
            .map(move |edge| [polygon[0], edge[turn], edge[1 - turn]].map(|corner| corner + offset))
    }

    fn owner_transform(self) -> Transform {
        match self.owner {
            Owner::Cell(cell) => self.block.built.cells.transform[cell.index()],
            Owner::Building(building) => self.block.built.buildings[building as usize].transform,
        }
    }

    fn to_local(self, origin: BlockId, point: Vec3) -> Vec3 {
        self.owner_transform().to_local(point + origin.offset_from(self.block.id()))
    }
}
