//! The records that say what the land is made of, and what grows on it.

use super::{Parsed, Placed, Reader, Record};

pub const REGION_ID: u32 = 0x1300_0000;

pub struct Region {
    pub number: u32,
    pub name: Vec<u8>,
    /// In metres, by height index.
    pub heights: Vec<f32>,
    /// By scene type: its Scenes.
    pub scene_types: Vec<Vec<u32>>,
    /// By terrain type and scenery slot: the scene type.
    pub terrain_types: Vec<Vec<u32>>,
    pub textures: Vec<GroundTexture>,
    pub tail: Vec<u32>,
}

pub struct GroundTexture {
    pub terrain_type: u32,
    pub surface_texture: u32,
    /// How often it repeats across a landcell.
    pub tiling: u32,
}

impl Record for Region {
    const NAME: &str = "Region";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let (number, _version, name) = (reader.u32()?, reader.u32()?, reader.string()?.to_vec());
        reader.skip(32)?;
        let heights = reader.several(256_u16, Reader::f32)?;
        skip_calendar(reader)?;
        let mask = reader.u32()?;
        reader.optional(mask & 0x10 != 0, skip_sky)?;
        reader.optional(mask & 1 != 0, |reader| {
            reader.list(|sound| sound.skip(4).and_then(|()| sound.skip_list(20)))
        })?;
        let ids_after_a_word = |reader: &mut Reader| reader.skip(4).and_then(|()| reader.list(Reader::u32));
        let scene_types =
            reader.optional(mask & 2 != 0, |reader| reader.list(ids_after_a_word))?.unwrap_or_default();
        let terrain_types = reader.list(|reader| reader.string().and_then(|_| ids_after_a_word(reader)))?;
        let textures = land_surface(reader)?;
        let tail = reader.several(if mask & 0x200 != 0 { 6_u8 } else { 0 }, Reader::u32)?;
        Ok(Self { number, name, heights, scene_types, terrain_types, textures, tail })
    }
}

fn skip_calendar(reader: &mut Reader) -> Parsed<()> {
    let named = |reader: &mut Reader, bytes| reader.skip(bytes).and_then(|()| reader.string().map(drop));
    named(reader, 20)?;
    [8, 0, 4].into_iter().try_for_each(|bytes| reader.list(|reader| named(reader, bytes)).map(drop))
}

fn skip_sky(reader: &mut Reader) -> Parsed<()> {
    reader.skip(16)?;
    let day_group = |reader: &mut Reader| {
        reader.skip(4)?;
        reader.string()?;
        reader.skip_list(36)?;
        reader.list(|time| time.skip(44).and_then(|()| time.skip_list(24)))
    };
    reader.list(day_group).map(drop)
}

fn land_surface(reader: &mut Reader) -> Parsed<Vec<GroundTexture>> {
    let (kind, _size) = (reader.u32()?, reader.u32()?);
    if kind != 0 {
        return Err(format!("has a land surface of kind {kind}, and only kind 0 is known"));
    }
    (0..3).try_for_each(|_masks| reader.skip_list(8))?;
    reader.list(|reader| {
        let texture = GroundTexture {
            terrain_type: reader.u32()?,
            surface_texture: reader.u32()?,
            tiling: reader.u32()?,
        };
        reader.skip(32).map(|()| texture)
    })
}

/// What may grow round a terrain vertex.
pub struct Scene(pub Vec<SceneObject>);

pub struct SceneObject {
    pub base: Placed,
    pub frequency: f32,
    pub displacement: [f32; 2],
    /// Least and greatest.
    pub scale: [f32; 2],
    pub max_degrees: f32,
    /// The least and greatest z of the ground's normal.
    pub slope: [f32; 2],
    pub faces_uphill: bool,
    pub is_server_owned: bool,
}

impl Record for Scene {
    const NAME: &str = "Scene";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let object = |reader: &mut Reader| {
            Ok(SceneObject {
                base: Placed::read(reader)?,
                frequency: reader.f32()?,
                displacement: [reader.f32()?, reader.f32()?],
                scale: [reader.f32()?, reader.f32()?],
                max_degrees: reader.f32()?,
                slope: [reader.f32()?, reader.f32()?],
                faces_uphill: reader.u32()? != 0,
                is_server_owned: reader.skip(4).and_then(|()| reader.u32())? != 0,
            })
        };
        reader.list(object).map(Self)
    }
}
