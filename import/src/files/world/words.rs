//! The values that a world file spells in a way of its own.

use std::fmt;

use framewalk_walk::{Billboard, Blend, BlockId, Filter, Wrap};
use glam::Vec3;
use serde::de::value::SeqAccessDeserializer;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::files::values::{Id, Index, Numbers};

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum BlendName {
    Opaque,
    Clip,
    Alpha,
    Additive,
    InverseAlpha,
    AlphaAdditive,
    InverseAlphaAdditive,
}

pub const BLENDS: [(BlendName, Blend); 6] = [
    (BlendName::Opaque, Blend::Opaque),
    (BlendName::Alpha, Blend::Alpha),
    (BlendName::Additive, Blend::Additive),
    (BlendName::InverseAlpha, Blend::InverseAlpha),
    (BlendName::AlphaAdditive, Blend::AlphaAdditive),
    (BlendName::InverseAlphaAdditive, Blend::InverseAlphaAdditive),
];

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum WrapName {
    Repeat,
    Clamp,
    Mirror,
}

pub const WRAPS: [(WrapName, Wrap); 3] =
    [(WrapName::Repeat, Wrap::Repeat), (WrapName::Clamp, Wrap::Clamp), (WrapName::Mirror, Wrap::Mirror)];

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum FilterName {
    Linear,
    Nearest,
}

pub const FILTERS: [(FilterName, Filter); 2] =
    [(FilterName::Linear, Filter::Linear), (FilterName::Nearest, Filter::Nearest)];

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
pub enum BillboardName {
    None,
    Facing,
    AboutX,
    AboutY,
    AboutZ,
}

pub const BILLBOARDS: [(BillboardName, Billboard); 5] = [
    (BillboardName::None, Billboard::None),
    (BillboardName::Facing, Billboard::Facing),
    (BillboardName::AboutX, Billboard::AboutX),
    (BillboardName::AboutY, Billboard::AboutY),
    (BillboardName::AboutZ, Billboard::AboutZ),
];

/// What a name means by a table. One that it lacks means the default.
pub fn meaning_of<N: PartialEq, T: Copy + Default>(table: &[(N, T)], name: N) -> T {
    table.iter().find(|row| row.0 == name).map_or_else(T::default, |row| row.1)
}

pub fn name_of<N: Copy, T: PartialEq>(table: &[(N, T)], value: T) -> N {
    table.iter().find(|row| row.1 == value).expect("a table has every value").0
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct BlockName(pub BlockId);

impl From<BlockName> for String {
    fn from(name: BlockName) -> Self {
        name.0.to_string()
    }
}

impl TryFrom<String> for BlockName {
    type Error = framewalk_walk::ParseIdError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse().map(Self)
    }
}

/// A side of a partition's node: the index of another node, a space, or `solid` and a space.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(
    untagged,
    expecting = "a side is a node's index, a cell's id or \"outside\", or either after \"solid \""
)]
pub enum BranchEntry {
    Node(Index),
    Open(Target),
    Solid(SolidName),
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct SolidName(pub Target);

impl From<SolidName> for String {
    fn from(name: SolidName) -> Self {
        format!("solid {}", Self::from(name.0))
    }
}

impl TryFrom<String> for SolidName {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let space = text.strip_prefix("solid ").ok_or("does not start with \"solid \"")?;
        Target::try_from(space.to_owned()).map(Self)
    }
}

/// A cell, or `None` for outside.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Target(pub Option<Id>);

impl From<Target> for String {
    fn from(target: Target) -> Self {
        target.0.map_or_else(|| "outside".into(), Self::from)
    }
}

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
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub struct Color(pub [u8; 4]);

impl From<Color> for String {
    fn from(color: Color) -> Self {
        match u32::from_be_bytes(color.0) {
            rgba if color.0[3] == 255 => format!("#{:06x}", rgba >> 8),
            rgba => format!("#{rgba:08x}"),
        }
    }
}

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
#[derive(Clone, Copy, Serialize)]
#[serde(into = "[f32; 3]")]
pub struct Scale(pub Vec3);

impl From<Scale> for [f32; 3] {
    fn from(scale: Scale) -> Self {
        scale.0.into()
    }
}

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
