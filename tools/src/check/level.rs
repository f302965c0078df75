//! The level as the checks see it: made ready for rays, and with its author's names and coordinates.

use framewalk::glam::Vec3;
use framewalk::{
    BlockId, BuiltBlock, CellId, LANDCELL_SIZE, Location, Names, PartId, Plane, PortalId, Subject, World,
};
use framewalk_walk::ray_check::RayCheck;
use framewalk_walk::rays::Ray;
use framewalk_walk::{CellIndex, PortalIndex};

use super::room::Room;
use crate::open::{Coordinates, Opened};
use crate::start::SKY;

pub struct Level<'a> {
    pub world: &'a World,
    pub names: &'a Names,
    pub rays: RayCheck<'a>,
    coordinates: Coordinates,
}

impl<'a> Level<'a> {
    pub fn new(Opened { world, names, coordinates, .. }: &'a Opened) -> Self {
        let busiest = world.blocks().max_by_key(|&block| (world.cells(block).count(), block));
        Self {
            world,
            names,
            rays: RayCheck::new(world.tables(), busiest.unwrap_or_default()),
            coordinates: *coordinates,
        }
    }

    /// As `why` takes it.
    pub fn name(&self, subject: Subject) -> String {
        self.names.subject(subject)
    }

    /// A point of a block, as its author would write it.
    pub fn spell(&self, block: BlockId, point: Vec3) -> String {
        self.coordinates.spell(Location::in_block(block, point))
    }

    /// The object, room, building or land that a part is of.
    pub fn owner(&self, part: PartId) -> Option<Subject> {
        if let Some((object, _)) = self.world.owner_of(part) {
            return Some(Subject::Object(object));
        }
        let tables = self.world.tables();
        let block = tables.blocks.get(tables.parts.lod[part.index()].block)?;
        // A block's rooms have their shells in a row, and so have its buildings.
        let index_from =
            |first: PartId, count: usize| part.0.checked_sub(first.0).filter(|&at| (at as usize) < count);
        let cell = index_from(block.shell_part(CellIndex(0)), block.built.cells.number.len());
        let building = index_from(block.building_part(0), block.built.buildings.len());
        (cell.map(|cell| Subject::Cell(block.cell_id(CellIndex(cell)))))
            .or(building.map(|index| Subject::Building { block: block.id(), index }))
            .or((part == block.terrain_part()).then_some(Subject::Terrain(block.id())))
    }

    /// The height of the land over or under a point, before any room is cut out of it.
    pub fn land_height(&self, at: Location) -> Option<f32> {
        let at = Location::outdoors(at.block(), at.point());
        let terrain = self.world.tables().blocks.get(at.block())?.built.terrain.as_ref()?;
        let square = (at.point().truncate() / LANDCELL_SIZE).as_ivec2().clamp([0; 2].into(), [7; 2].into());
        let (triangles, down) =
            (terrain.triangles(at.block(), square), Ray::new(at.point().with_z(SKY), Vec3::NEG_Z));
        let plane =
            Plane::of_polygon(&triangles.into_iter().find(|&corners| down.crosses(corners).is_some())?)?;
        Some(at.point().z - plane.distance(at.point()) / plane.normal.z)
    }
}

/// One block of it.
pub struct BlockGeometry<'a> {
    pub level: &'a Level<'a>,
    pub built: &'a BuiltBlock,
    /// By [`CellIndex`].
    pub rooms: Vec<Room>,
}

impl<'a> BlockGeometry<'a> {
    pub fn new(level: &'a Level<'a>, built: &'a BuiltBlock) -> Self {
        Self {
            level,
            built,
            rooms: built.cells.indices().map(|cell| Room::new(level, built, cell)).collect(),
        }
    }

    pub fn cell_id(&self, cell: CellIndex) -> CellId {
        self.built.id().cell(self.built.cells.number[cell.index()])
    }

    pub fn cell_name(&self, cell: CellIndex) -> String {
        self.level.name(Subject::Cell(self.cell_id(cell)))
    }

    pub fn portal_name(&self, portal: PortalId) -> String {
        self.level.name(Subject::Portal(portal))
    }

    /// A point of the block, as its author would write it.
    pub fn spelled(&self, point: Vec3) -> String {
        self.level.spell(self.built.id(), point)
    }

    pub fn portals_of_cell(&self, cell: CellIndex) -> impl Iterator<Item = (PortalId, PortalIndex)> + use<> {
        let id = self.cell_id(cell);
        (0..)
            .zip(self.built.cells.portals_of(cell))
            .map(move |(index, row)| (PortalId::Cell { cell: id, index }, row))
    }

    pub fn portals_of_buildings(&self) -> impl Iterator<Item = (PortalId, PortalIndex)> {
        let block = self.built.id();
        (0..).zip(&self.built.buildings).flat_map(move |(building, own)| {
            let ids = (0..).map(move |index| PortalId::Building { block, building, index });
            ids.zip(own.portals.rows().map(PortalIndex))
        })
    }

    pub fn middle(&self, portal: PortalIndex) -> Vec3 {
        let polygon = self.built.portals.placed_polygon(portal);
        polygon.iter().sum::<Vec3>() / polygon.len() as f32
    }

    /// The unit direction to the side that a portal is looked through from.
    pub fn front(&self, portal: PortalIndex) -> Vec3 {
        let plane = Plane::of_polygon(self.built.portals.placed_polygon(portal)).unwrap_or_default();
        self.built.portals.link[portal.index()].side.of(plane).normal
    }
}
