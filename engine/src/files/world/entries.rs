//! A world file as it is written. An optional field may be absent or `null`.

use std::fmt;

use glam::Vec3;
use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserializer, SeqAccess, Visitor};

use crate::BlockId;
use crate::files::values::{Id, Index, Numbers, Real, Whole};

#[derive(Deserialize)]
pub struct Header {
    pub version: Index,
}

#[derive(Deserialize)]
pub struct WorldEntry {
    #[serde(rename = "version")]
    _version: Index,
    pub materials: Vec<MaterialEntry>,
    pub meshes: Vec<MeshEntry>,
    pub blocks: Vec<BlockEntry>,
}

#[derive(Deserialize)]
#[serde(expecting = "a material: an object with a color")]
pub struct MaterialEntry {
    pub color: Color,
    pub texture: Option<String>,
    pub blend: Option<BlendName>,
    pub two_sided: Option<bool>,
}

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum BlendName {
    Opaque,
    Clip,
    Alpha,
    Additive,
}

#[derive(Deserialize)]
#[serde(expecting = "a mesh: an object with positions and subsets")]
pub struct MeshEntry {
    pub positions: Vec<Numbers<3>>,
    pub normals: Option<Vec<Numbers<3>>>,
    pub uvs: Option<Vec<Numbers<2>>>,
    pub subsets: Vec<SubsetEntry>,
    pub levels: Option<Vec<LevelEntry>>,
    pub sort_center: Option<Numbers<3>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a subset: an object with material and indices")]
pub struct SubsetEntry {
    pub material: Index,
    pub indices: Vec<Index>,
}

#[derive(Deserialize)]
#[serde(expecting = "a level: an object with mesh, min, ideal and max")]
pub struct LevelEntry {
    pub mesh: Option<Index>,
    pub min: Real,
    pub ideal: Real,
    pub max: Real,
}

#[derive(Deserialize)]
#[serde(expecting = "a block: an object with an id")]
pub struct BlockEntry {
    pub id: BlockName,
    pub heights: Option<Box<Numbers<81>>>,
    pub terrain_material: Option<Index>,
    pub cells: Option<Vec<CellEntry>>,
    pub buildings: Option<Vec<BuildingEntry>>,
    pub objects: Option<Vec<ObjectEntry>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a cell: an object with id and portals")]
pub struct CellEntry {
    pub id: Id,
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Option<Index>,
    pub portals: Vec<PortalEntry>,
    pub visible: Option<Vec<Id>>,
    pub seen_outside: Option<bool>,
}

#[derive(Deserialize)]
#[serde(expecting = "a portal: an object with polygon and to")]
pub struct PortalEntry {
    pub polygon: Vec<Numbers<3>>,
    pub to: Target,
    pub side: Option<Whole<0, 1>>,
    pub to_portal: Option<Whole<-1, { u16::MAX as i64 }>>,
    pub exact: Option<bool>,
    pub visible: Option<Vec<Id>>,
}

#[derive(Deserialize)]
#[serde(expecting = "a building: an object with mesh and portals")]
pub struct BuildingEntry {
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Index,
    pub portals: Vec<PortalEntry>,
    pub bsp: Option<NodeEntry>,
}

#[derive(Deserialize)]
#[serde(expecting = "a node: an object with a plane")]
pub struct NodeEntry {
    pub plane: Numbers<4>,
    pub portals: Option<Vec<Whole<0, { u16::MAX as i64 }>>>,
    pub pos: Option<Box<NodeEntry>>,
    pub neg: Option<Box<NodeEntry>>,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with a mesh")]
pub struct ObjectEntry {
    pub position: Option<Numbers<3>>,
    pub rotation: Option<Numbers<4>>,
    pub mesh: Index,
    pub scale: Option<Scale>,
    pub cell: Option<Id>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct BlockName(pub BlockId);

impl TryFrom<String> for BlockName {
    type Error = crate::ParseIdError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// A cell, or `None` for outside.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Target(pub Option<Id>);

impl TryFrom<String> for Target {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.trim().eq_ignore_ascii_case("outside") {
            return Ok(Self(None));
        }
        Id::try_from(text).map(|id| Self(Some(id))).map_err(|fault| fault + ", or \"outside\"")
    }
}

/// sRGB with alpha.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub struct Color(pub [u8; 4]);

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.trim().strip_prefix('#').filter(|digits| !digits.starts_with('+')).unwrap_or("");
        match (digits.len(), u32::from_str_radix(digits, 16)) {
            (6, Ok(rgb)) => Ok(Self((rgb << 8 | 0xFF).to_be_bytes())),
            (8, Ok(rgba)) => Ok(Self(rgba.to_be_bytes())),
            _ => Err(format!("{text:?} is not a colour; write #rrggbb or #rrggbbaa")),
        }
    }
}

/// One number or three.
#[derive(Clone, Copy)]
pub struct Scale(pub Vec3);

impl<'de> Deserialize<'de> for Scale {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(ScaleVisitor).map(Self)
    }
}

struct ScaleVisitor;

impl<'de> Visitor<'de> for ScaleVisitor {
    type Value = Vec3;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, or a list of 3")
    }

    fn visit_f64<E: de::Error>(self, factor: f64) -> Result<Vec3, E> {
        Ok(Vec3::splat(factor as f32))
    }

    fn visit_i64<E: de::Error>(self, factor: i64) -> Result<Vec3, E> {
        self.visit_f64(factor as f64)
    }

    fn visit_u64<E: de::Error>(self, factor: u64) -> Result<Vec3, E> {
        self.visit_f64(factor as f64)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Vec3, A::Error> {
        Numbers::<3>::deserialize(SeqAccessDeserializer::new(list)).map(Vec3::from)
    }
}
