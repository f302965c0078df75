//! The block builder.

use std::fmt;

use super::land_cut::Land;
use super::zones::{assign_zones, portals_between_zones};
use super::{
    BlockDesc, Building, Cells, Door, Doorway, MarkerDesc, ObjectDesc, Portals, Terrain, checked_model,
};
use crate::bvh::Tree;
use crate::invalid::checked_transform;
use crate::{Aabb, BlockId, CellIndex, Invalid, Landcell, Mesh, PointLight, PortalIndex, Span, require};

/// The most parts, shells included, that one block has.
const MAX_PARTS: usize = 1 << 22;

/// A validated block with its tables made, ready to enter a world. Building is the slow step and can be
/// done on any thread.
// The hidden fields and methods are the tables, which the engine's other crates read. They are not stable API.
#[derive(Clone)]
pub struct BuiltBlock {
    pub(crate) id: BlockId,
    #[doc(hidden)]
    pub terrain: Option<Terrain>,
    #[doc(hidden)]
    pub cells: Cells,
    #[doc(hidden)]
    pub portals: Portals,
    /// In the order described.
    #[doc(hidden)]
    pub buildings: Vec<Building>,
    /// The portals from one zone to another that can be seen from outdoors.
    pub(crate) zone_portals: Vec<PortalIndex>,
    /// The box of all its buildings.
    pub(crate) buildings_bounds: Aabb,
    /// The buildings' indices, by landcell and then in order.
    pub(crate) building_order: Vec<u32>,
    /// By landcell: its rows of `building_order`.
    pub(crate) landcell_buildings: Box<[Span; 64]>,
    /// In order of landcell.
    pub(crate) doorways: Vec<Doorway>,
    /// The buildings' indices, each in the box that it reaches.
    #[doc(hidden)]
    pub building_tree: Tree<u32>,
    #[doc(hidden)]
    pub objects: Vec<ObjectDesc>,
    /// In order of object.
    #[doc(hidden)]
    pub doors: Vec<Door>,
    #[doc(hidden)]
    pub markers: Vec<MarkerDesc>,
    /// In the order described.
    #[doc(hidden)]
    pub lights: Vec<PointLight>,
    /// The same from west to east, for retail's search.
    pub(crate) lights_from_west: Vec<PointLight>,
}

impl BlockDesc {
    /// Validates the block and makes its tables.
    ///
    /// # Errors
    /// At the first item that is malformed, refers to nothing, or is past a limit.
    pub fn build(self) -> Result<BuiltBlock, Invalid> {
        let item = format!("block {}", self.id);
        require!(BlockId::at(self.id.xy()).is_some(), item, "is off the map; x and y run from 00 to FE");
        let parts = self.cells.len()
            + self.buildings.len()
            + self.objects.iter().map(|object| object.model.parts.len().max(1)).sum::<usize>();
        require!(
            parts <= MAX_PARTS,
            item,
            "has {parts} parts; spread them over blocks of at most {MAX_PARTS}"
        );
        self.build_tables().map_err(|fault| fault.within(item))
    }

    fn build_tables(self) -> Result<BuiltBlock, Invalid> {
        let id = self.id;
        self.terrain.iter().try_for_each(Terrain::check)?;
        let mut portals = Portals::default();
        let mut cells = Cells::build(self.cells, &mut portals)?;
        cells.set_partition(self.partition)?;
        let markers = each("marker", self.markers, |marker| {
            Ok(MarkerDesc { transform: checked_transform(marker.transform)?, ..marker })
        })?;
        let buildings =
            each("building", self.buildings, |building| Building::build(building, id, &cells, &mut portals))?;
        portals.join_counterparts();
        portals.build_bvh(
            cells.portals.iter().copied().chain(buildings.iter().map(|building| building.portals)),
        );
        let objects = each("object", self.objects, |object| checked_object(object, &cells))?;
        let lights = each("light", self.lights, |light| check_cell(light.cell, &cells).and(light.checked()))?;
        let mut lights_from_west = lights.clone();
        lights_from_west.sort_by(|a, b| a.position.x.total_cmp(&b.position.x));

        cells.finish_bounds(&objects);
        let building_tree = Tree::new(buildings.iter().map(|building| building.bounds).zip(0..).collect());
        let land = self.terrain.as_ref().map(|terrain| Land { heights: &terrain.heights, block: id });
        let cut = assign_zones(&mut cells, &portals, &buildings, &building_tree, land);
        let terrain = self.terrain.map(|terrain| Terrain::build(terrain, id, &cut));

        let mut building_order: Vec<u32> = (0..buildings.len() as u32).collect();
        let landcell_of = |&building: &u32| usize::from(buildings[building as usize].landcell);
        building_order.sort_by_key(landcell_of);
        let before = |landcell| building_order.partition_point(|building| landcell_of(building) < landcell);
        let landcell_buildings =
            Box::new(std::array::from_fn(|landcell| Span::new(before(landcell), before(landcell + 1))));
        let mut doorways = Vec::new();
        for (number, building) in (0..).zip(&buildings) {
            building.list_doorways(number, id, &portals, &mut doorways);
        }
        doorways.sort_by_key(|doorway| doorway.landcell.0.to_array());
        Ok(BuiltBlock {
            id,
            building_tree,
            zone_portals: portals_between_zones(&cells, &portals, &buildings),
            buildings_bounds: buildings
                .iter()
                .map(|building| building.bounds)
                .fold(Aabb::NOWHERE, Aabb::union),
            terrain,
            cells,
            portals,
            buildings,
            building_order,
            landcell_buildings,
            doorways,
            doors: Door::all(&objects),
            markers,
            objects,
            lights,
            lights_from_west,
        })
    }
}

/// Converts each item, naming one that fails by `kind` and its index.
fn each<T, U>(
    kind: &str,
    items: Vec<T>,
    mut convert: impl FnMut(T) -> Result<U, Invalid>,
) -> Result<Vec<U>, Invalid> {
    let numbered = items.into_iter().enumerate();
    numbered
        .map(|(number, item)| convert(item).map_err(|fault| fault.within(format_args!("{kind} {number}"))))
        .collect()
}

fn check_cell(cell: Option<u16>, cells: &Cells) -> Result<(), Invalid> {
    let Some(number) = cell else { return Ok(()) };
    require!(
        cells.index_of(number).is_some(),
        "cell",
        "the block has no cell {number:04X}; name one that it has, or none for outdoors"
    );
    Ok(())
}

fn checked_object(object: ObjectDesc, cells: &Cells) -> Result<ObjectDesc, Invalid> {
    check_cell(object.cell, cells)?;
    Ok(ObjectDesc {
        model: checked_model(object.model)?,
        transform: checked_transform(object.transform)?,
        cell: object.cell,
        door: object.door.map(|door| door.checked(cells).map(Box::new)).transpose()?,
    })
}

impl BuiltBlock {
    /// Its square of the map.
    #[inline]
    pub fn id(&self) -> BlockId {
        self.id
    }

    /// Whether it has terrain, buildings or outdoor objects.
    pub fn has_outdoors(&self) -> bool {
        self.terrain.is_some()
            || !self.buildings.is_empty()
            || self.objects.iter().any(|object| object.cell.is_none())
    }

    /// The mesh of each of its parts, shells and terrain.
    pub fn meshes(&self) -> impl Iterator<Item = &Mesh> {
        let shells =
            self.cells.shell.iter().flatten().chain(self.buildings.iter().map(|building| &building.shell));
        let parts = self.objects.iter().flat_map(|object| &object.model.parts).map(|part| &part.mesh);
        self.terrain.iter().map(|terrain| &terrain.mesh).chain(shells).chain(parts)
    }

    /// The indices of the buildings that are drawn at a landcell's turn, in order.
    #[doc(hidden)]
    #[inline]
    pub fn buildings_in(&self, landcell: usize) -> &[u32] {
        &self.building_order[self.landcell_buildings[landcell].range()]
    }

    /// The cells whose [`bounds`](Cells::bounds) meet a box in its space, in a fixed order.
    #[doc(hidden)]
    pub fn cells_meeting(&self, bounds: Aabb) -> impl Iterator<Item = CellIndex> {
        self.cells.meeting(bounds)
    }

    /// The portals of its buildings that can be reached from a landcell, of this block or a neighbour.
    pub(crate) fn doorways_at(&self, landcell: Landcell) -> impl Iterator<Item = &Doorway> {
        let first =
            self.doorways.partition_point(|doorway| doorway.landcell.0.to_array() < landcell.0.to_array());
        self.doorways[first..].iter().take_while(move |doorway| doorway.landcell == landcell)
    }
}

impl fmt::Debug for BuiltBlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "BuiltBlock({})", self.id)
    }
}
