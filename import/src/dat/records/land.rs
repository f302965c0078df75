//! The records of the cell file.

use framewalk_walk::{Side, Transform};

use super::{Parsed, Reader, Record};

/// A block's terrain. Vertex (x, y) is at `9x + y`.
pub struct Ground {
    pub has_info: bool,
    pub vertices: Vec<GroundVertex>,
    /// Indices into the region's height table.
    pub heights: [u8; 81],
}

#[derive(Clone, Copy)]
pub struct GroundVertex {
    pub is_road: bool,
    pub terrain_type: u8,
    pub scenery_slot: u8,
}

impl Record for Ground {
    const NAME: &str = "terrain";
    const IS_LAND: bool = true;

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let vertex = |word: u16| GroundVertex {
            is_road: word & 3 != 0,
            terrain_type: (word >> 2 & 31) as u8,
            scenery_slot: (word >> 11) as u8,
        };
        let ground = Self {
            has_info: reader.u32()? != 0,
            vertices: reader.several(81_u8, |reader| reader.u16().map(vertex))?,
            heights: reader.array()?,
        };
        reader.align().map(|()| ground)
    }
}

/// A GfxObj or a Setup, in its block's space.
#[derive(Clone, Copy)]
pub struct Placed {
    pub model: u32,
    pub frame: Transform,
}

impl Placed {
    pub(super) fn read(reader: &mut Reader) -> Parsed<Self> {
        Ok(Self { model: reader.u32()?, frame: reader.frame()? })
    }
}

#[derive(Clone, Copy)]
pub struct PortalFlags(pub u16);

impl PortalFlags {
    pub fn is_exact(self) -> bool {
        self.0 & 1 != 0
    }

    /// The owner's side of the polygon.
    // CCellPortal::UnPack
    pub fn side(self) -> Side {
        if self.0 & 2 != 0 { Side::Front } else { Side::Back }
    }

    pub fn leads_outside(self) -> bool {
        self.0 & 4 != 0
    }
}

#[derive(Default)]
pub struct BlockInfo {
    pub cell_count: u32,
    pub statics: Vec<Placed>,
    pub buildings: Vec<Building>,
    pub housing_count: u16,
}

pub struct Building {
    pub shell: Placed,
    pub leaf_count: u32,
    pub portals: Vec<BuildingPortal>,
}

/// Its polygons are in the shell's drawing tree.
pub struct BuildingPortal {
    pub flags: PortalFlags,
    pub cell: u16,
    pub back: u16,
    pub stab_list: Vec<u16>,
}

impl Record for BlockInfo {
    const NAME: &str = "landblock info";
    const IS_LAND: bool = true;

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let (cell_count, statics) = (reader.u32()?, reader.list(Placed::read)?);
        let (building_count, flags) = (reader.u16()?, reader.u16()?);
        let buildings = reader.several(building_count, |reader| {
            let (shell, leaf_count) = (Placed::read(reader)?, reader.u32()?);
            Ok(Building { shell, leaf_count, portals: reader.list(building_portal)? })
        })?;
        let housing = reader.optional(flags & 1 != 0, |reader| {
            let count = reader.u16()?;
            reader.skip(2 + 8 * usize::from(count)).map(|()| count)
        })?;
        Ok(Self { cell_count, statics, buildings, housing_count: housing.unwrap_or(0) })
    }
}

fn building_portal(reader: &mut Reader) -> Parsed<BuildingPortal> {
    let (flags, cell, back, count) =
        (PortalFlags(reader.u16()?), reader.u16()?, reader.u16()?, reader.u16()?);
    let stab_list = reader.several(count, Reader::u16)?;
    reader.align().map(|()| BuildingPortal { flags, cell, back, stab_list })
}

pub struct EnvCell {
    pub flags: u32,
    pub surfaces: Vec<u32>,
    pub environment: u32,
    /// The key of its CellStruct in the environment.
    pub key: u16,
    pub frame: Transform,
    pub portals: Vec<CellPortal>,
    pub stab_list: Vec<u16>,
    pub statics: Vec<Placed>,
}

pub struct CellPortal {
    pub flags: PortalFlags,
    pub polygon: u16,
    pub cell: u16,
    pub back: u16,
}

impl EnvCell {
    pub fn is_seen_outside(&self) -> bool {
        self.flags & 1 != 0
    }
}

impl Record for EnvCell {
    const NAME: &str = "EnvCell";
    const IS_LAND: bool = true;

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let (flags, _id) = (reader.u32()?, reader.u32()?);
        let (surfaces, portals, visible) = (reader.u8()?, reader.u8()?, reader.u16()?);
        let cell = Self {
            flags,
            surfaces: reader.several(surfaces, |reader| Ok(0x0800_0000 | u32::from(reader.u16()?)))?,
            environment: 0x0D00_0000 | u32::from(reader.u16()?),
            key: reader.u16()?,
            frame: reader.frame()?,
            portals: reader.several(portals, |reader| {
                let (flags, polygon) = (PortalFlags(reader.u16()?), reader.u16()?);
                Ok(CellPortal { flags, polygon, cell: reader.u16()?, back: reader.u16()? })
            })?,
            stab_list: reader.several(visible, Reader::u16)?,
            statics: reader.optional(flags & 2 != 0, |reader| reader.list(Placed::read))?.unwrap_or_default(),
        };
        reader.optional(flags & 8 != 0, Reader::u32).map(|_restriction| cell)
    }
}
