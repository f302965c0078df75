//! A world file as it is written. An optional field may be absent or `null`.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

pub use super::lights::{AtmosphereEntry, LightEntry};
pub use super::materials::MaterialEntry;
pub use super::words::*;
use crate::files::values::{Id, Index, Numbers, Real, Whole};

pub type Byte = Whole<0, 255>;
type Short = Whole<0, { u16::MAX as i64 }>;

#[derive(Deserialize)]
pub struct Header {
    pub version: Index,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
pub struct WorldEntry {
    pub version: Index,
    pub landscape_radius: Option<Byte>,
    pub detail_radius: Option<Byte>,
    pub atmosphere: Option<AtmosphereEntry>,
    pub materials: Vec<MaterialEntry>,
    pub meshes: Vec<MeshEntry>,
    pub blocks: Vec<BlockEntry>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a mesh: an object with positions and subsets")]
pub struct MeshEntry {
    pub positions: Vec<Numbers<3>>,
    pub normals: Option<Vec<Numbers<3>>>,
    pub uvs: Option<Vec<Numbers<2>>>,
    pub second_uvs: Option<Vec<Numbers<2>>>,
    pub tangents: Option<Vec<Numbers<4>>>,
    pub colors: Option<Vec<Color>>,
    pub subsets: Vec<SubsetEntry>,
    pub levels: Option<Vec<LevelEntry>>,
    pub sort_center: Option<Numbers<3>>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a subset: an object with material and indices")]
pub struct SubsetEntry {
    pub material: Index,
    pub indices: Vec<Index>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a level: an object with mesh, min, ideal and max")]
pub struct LevelEntry {
    #[serialize_always]
    pub mesh: Option<Index>,
    pub min: Real,
    pub ideal: Real,
    pub max: Real,
    pub billboard: Option<BillboardName>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a block: an object with an id")]
pub struct BlockEntry {
    pub id: BlockName,
    pub heights: Option<Box<Numbers<81>>>,
    pub terrain_material: Option<Index>,
    pub vertex_materials: Option<Box<Numbers<81, Index>>>,
    pub texture_repeats: Option<Short>,
    pub cells: Option<Vec<CellEntry>>,
    pub buildings: Option<Vec<BuildingEntry>>,
    pub objects: Option<Vec<ObjectEntry>>,
    pub lights: Option<Vec<LightEntry>>,
    pub markers: Option<Vec<MarkerEntry>>,
    pub partition: Option<Vec<PartitionEntry>>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a marker: an object with a name")]
pub struct MarkerEntry {
    pub name: String,
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub extras: Option<serde_json::Value>,
}

/// A plane, and what lies on its positive and its negative side. It is a list, since a level has very many.
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a node: a list of a plane and its two sides")]
pub struct PartitionEntry(pub Numbers<4>, pub BranchEntry, pub BranchEntry);

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a door: an object")]
pub struct DoorEntry {
    pub axis: Option<Numbers<3>>,
    pub angle: Option<Real>,
    pub open_angle: Option<Real>,
    pub portals: Option<Vec<(Id, Short)>>,
    pub see_through: Option<bool>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a cell: an object with id and portals")]
pub struct CellEntry {
    pub id: Id,
    pub name: Option<String>,
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Option<Index>,
    pub visible: Option<Vec<Id>>,
    pub seen_outside: Option<bool>,
    pub volume: Option<Vec<Numbers<4>>>,
    pub portals: Vec<PortalEntry>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a portal: an object with polygon and to")]
pub struct PortalEntry {
    pub name: Option<String>,
    pub polygon: Vec<Numbers<3>>,
    pub to: Target,
    pub side: Option<Whole<0, 1>>,
    pub to_portal: Option<Whole<-1, { u16::MAX as i64 }>>,
    pub exact: Option<bool>,
    pub boundary: Option<bool>,
    pub closed: Option<bool>,
    pub visible: Option<Vec<Id>>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a building: an object with mesh and portals")]
pub struct BuildingEntry {
    pub name: Option<String>,
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Index,
    pub portals: Vec<PortalEntry>,
    pub bsp: Option<NodeEntry>,
    pub trees: Option<Vec<Vec<ListedNodeEntry>>>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a node: an object with a plane")]
pub struct NodeEntry {
    pub plane: Numbers<4>,
    pub portals: Option<Vec<Short>>,
    pub pos: Option<Box<NodeEntry>>,
    pub neg: Option<Box<NodeEntry>>,
}

/// A node that names its children by their places in its tree's list.
#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a node: an object with a plane")]
pub struct ListedNodeEntry {
    pub plane: Numbers<4>,
    pub portals: Option<Vec<Short>>,
    pub pos: Option<Index>,
    pub neg: Option<Index>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "an object with a mesh")]
pub struct ObjectEntry {
    pub name: Option<String>,
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Option<Index>,
    pub scale: Option<Scale>,
    pub cell: Option<Id>,
    pub spheres: Option<Vec<Numbers<4>>>,
    pub passable: Option<bool>,
    pub parts: Option<Vec<PartEntry>>,
    pub door: Option<DoorEntry>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a part: an object with a mesh")]
pub struct PartEntry {
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Index,
    pub scale: Option<Scale>,
}
