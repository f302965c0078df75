//! What the world holds: its counts, and the outlines of its cells and portals for maps and overlays.

use framewalk_walk::block::Target;
use framewalk_walk::tables::Block;
use framewalk_walk::{Aabb, BlockId, CellId, Destination, Mesh, PortalIndex, Transform};
use glam::Vec3;

use crate::{PortalId, World};

/// How much a world holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Blocks that are present.
    pub blocks: usize,
    /// Their buildings.
    pub buildings: usize,
    /// Their interior cells.
    pub cells: usize,
    /// The portals of those cells and buildings. An opening has one on each side.
    pub portals: usize,
    /// Their static objects.
    pub objects: usize,
    /// Movers, without emitters.
    pub movers: usize,
    /// Emitters.
    pub emitters: usize,
    /// The triangles of all terrain, shells, objects and movers at their fullest detail, as they were described.
    pub triangles: usize,
    /// The memory that meshes and textures take, in bytes.
    pub asset_bytes: usize,
}

/// An interior cell, in the space of its block.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct CellInfo {
    /// Its id.
    pub id: CellId,
    /// Where its own space sits in the block's.
    pub transform: Transform,
    /// The box of its shell and portals, in its own space.
    pub bounds: Aabb,
    /// Whether the landscape is kept while the eye is in it.
    pub seen_outside: bool,
}

/// A portal, in the space of its block.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PortalInfo<'a> {
    /// Its id.
    pub id: PortalId,
    /// Its corners, in metres.
    pub polygon: &'a [Vec3],
    /// Where it leads.
    pub to: Destination,
    /// Whether it is open.
    pub open: bool,
}

impl World {
    /// Counts what it holds. This reads every part.
    pub fn census(&self) -> Census {
        const TERRAIN_TRIANGLES: usize = 128;
        let triangles = |mesh: &Mesh| mesh.nearest().triangles().count();
        let emitters = self.movers.emitter_count();
        let mut census = Census {
            movers: self.movers.len() - emitters,
            emitters,
            triangles: self.movers.meshes().map(triangles).sum(),
            asset_bytes: self.tables.assets.bytes(),
            ..Census::default()
        };
        for Block { built, .. } in self.tables.blocks.iter() {
            let terrains = usize::from(built.terrain.is_some());
            census.blocks += 1;
            census.buildings += built.buildings.len();
            census.cells += built.cells.number.len();
            census.portals += built.portals.link.len();
            census.objects += built.objects.len();
            census.triangles +=
                terrains * TERRAIN_TRIANGLES + built.meshes().skip(terrains).map(triangles).sum::<usize>();
        }
        census
    }

    /// A block's interior cells, in ascending order; none if it is absent.
    pub fn cells(&self, block: BlockId) -> impl Iterator<Item = CellInfo> {
        self.tables.blocks.get(block).into_iter().flat_map(|block| {
            let (cells, portals) = (&block.built.cells, &block.built.portals);
            cells.indices().map(|cell| {
                let shell = cells.shell[cell.index()]
                    .iter()
                    .flat_map(|shell| [shell.bounds().min, shell.bounds().max]);
                let openings =
                    cells.portals_of(cell).flat_map(|portal| portals.local_polygon(portal).iter().copied());
                let (placed, frame) = (cells.bounds[cell.index()], cells.transform[cell.index()]);
                let hull = placed.corners().map(|corner| frame.to_local(corner));
                let hull = hull.into_iter().filter(|_| cells.is_partitioned[cell.index()]);
                CellInfo {
                    id: block.cell_id(cell),
                    transform: cells.transform[cell.index()],
                    bounds: Aabb::around(shell.chain(openings).chain(hull)),
                    seen_outside: cells.seen_outside[cell.index()],
                }
            })
        })
    }

    /// The portals of a block's cells and then of its buildings; none if it is absent.
    pub fn portals(&self, block: BlockId) -> impl Iterator<Item = PortalInfo<'_>> {
        self.tables.blocks.get(block).into_iter().flat_map(|block| {
            let built = &block.built;
            let of_cells = built.cells.indices().flat_map(move |cell| {
                (0..)
                    .zip(built.cells.portals_of(cell))
                    .map(move |(index, row)| (PortalId::Cell { cell: block.cell_id(cell), index }, row))
            });
            let of_buildings = (0..).zip(&built.buildings).flat_map(move |(building, owner)| {
                (0..).zip(owner.portals.rows()).map(move |(index, row)| {
                    (PortalId::Building { block: block.id(), building, index }, PortalIndex(row))
                })
            });
            of_cells.chain(of_buildings).map(|(id, row)| {
                let link = built.portals.link[row.index()];
                let to = match link.to {
                    Target::Cell(cell) => Destination::Cell(built.cells.number[cell.index()]),
                    Target::Missing(number) => Destination::Cell(number),
                    Target::Outside => Destination::Outside,
                };
                PortalInfo { id, polygon: built.portals.placed_polygon(row), to, open: !link.closed }
            })
        })
    }
}
