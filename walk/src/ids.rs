//! Ids that name things in the world, and the dense indices that the tables resolve them to.

use std::fmt;
use std::str::FromStr;

use bytemuck::{Pod, Zeroable};
use glam::{IVec2, Vec3, Vec3A};

use crate::geometry::EPSILON;

/// The side of a block, in metres.
pub const BLOCK_SIZE: f32 = 192.0;
/// The side of a landcell, in metres. A block holds 8 by 8 of them.
pub const LANDCELL_SIZE: f32 = 24.0;

/// A 192 m square of the map, written `XXYY` in hexadecimal. Positions are relative to the south-west
/// corner of a block: X east, Y north, Z up, in metres.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId {
    x: u8,
    y: u8,
}

impl BlockId {
    /// The block `x` to the east and `y` to the north. The map runs from 0 to 254 each way.
    pub const fn new(x: u8, y: u8) -> Self {
        Self { x, y }
    }

    /// The block at these map coordinates, if they are on the map.
    pub fn at(xy: IVec2) -> Option<Self> {
        (xy.min_element() >= 0 && xy.max_element() < 255).then_some(Self::new(xy.x as u8, xy.y as u8))
    }

    /// Its map coordinates, in blocks.
    pub fn xy(self) -> IVec2 {
        IVec2::new(self.x.into(), self.y.into())
    }

    /// The number `0xXXYY`.
    pub const fn to_bits(self) -> u16 {
        u16::from_be_bytes([self.x, self.y])
    }

    /// The block numbered `0xXXYY`.
    pub const fn from_bits(bits: u16) -> Self {
        Self::new((bits >> 8) as u8, bits as u8)
    }

    /// Its cell `number`: 1 to 64 are its landcells, `0x100` and up its interior cells.
    pub const fn cell(self, number: u16) -> CellId {
        CellId { block: self, number }
    }

    /// Its corner in the space of `origin`, in metres. Add it to take a point into that space.
    #[inline]
    pub fn offset_from(self, origin: Self) -> Vec3 {
        ((self.xy() - origin.xy()).as_vec2() * BLOCK_SIZE).extend(0.0)
    }
}

/// A landcell or an interior cell, written `XXYYCCCC` in hexadecimal: its block, then its number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellId {
    block: BlockId,
    number: u16,
}

impl CellId {
    /// The numbers that interior cells can have.
    pub const INTERIOR_NUMBERS: std::ops::RangeInclusive<u16> = 0x0100..=0xFFFD;

    /// The block it belongs to.
    pub const fn block(self) -> BlockId {
        self.block
    }

    /// Its number in the block. Landcell (x, y) has `8x + y + 1`.
    pub const fn number(self) -> u16 {
        self.number
    }

    /// Whether it is an interior cell and not a landcell.
    pub const fn is_interior(self) -> bool {
        self.number >= 0x100
    }

    /// The number `0xXXYYCCCC`.
    pub const fn to_bits(self) -> u32 {
        (self.block.to_bits() as u32) << 16 | self.number as u32
    }

    /// The cell numbered `0xXXYYCCCC`.
    pub const fn from_bits(bits: u32) -> Self {
        BlockId::from_bits((bits >> 16) as u16).cell(bits as u16)
    }
}

/// Text that is not a block or cell id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not an id; write {digits} hexadecimal digits, with or without 0x")]
pub struct ParseIdError {
    text: String,
    digits: usize,
}

fn parse_hex(text: &str, digits: usize) -> Result<u32, ParseIdError> {
    let bare = text.trim();
    let bare = bare.strip_prefix("0x").or(bare.strip_prefix("0X")).unwrap_or(bare);
    let bits = u32::from_str_radix(bare, 16).ok().filter(|_| bare.len() == digits && !bare.starts_with('+'));
    bits.ok_or_else(|| ParseIdError { text: text.into(), digits })
}

impl FromStr for BlockId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        parse_hex(text, 4).map(|bits| Self::from_bits(bits as u16))
    }
}

impl FromStr for CellId {
    type Err = ParseIdError;

    fn from_str(text: &str) -> Result<Self, ParseIdError> {
        parse_hex(text, 8).map(Self::from_bits)
    }
}

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:04X}", self.to_bits())
    }
}

impl fmt::Display for CellId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:08X}", self.to_bits())
    }
}

impl fmt::Debug for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for CellId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A landcell by its global coordinates, 8 to a block. It may lie off the map.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Landcell(pub IVec2);

impl Landcell {
    /// The outside cell of a point in `block`'s space.
    // Position::get_outside_cell_id
    #[inline]
    pub fn under(block: BlockId, point: Vec3) -> Self {
        const FAR_OFF_THE_MAP: IVec2 = IVec2::splat(1_000_000);
        // A vector's floor is inline, where a scalar's is a call.
        let metres = Vec3A::from(point);
        let squares =
            Vec3A::select(metres.abs().cmplt(Vec3A::splat(EPSILON)), Vec3A::ZERO, metres / LANDCELL_SIZE);
        Self(block.xy() * 8 + squares.floor().truncate().as_ivec2().clamp(-FAR_OFF_THE_MAP, FAR_OFF_THE_MAP))
    }

    /// The map coordinates of its block.
    pub fn block_xy(self) -> IVec2 {
        self.0 >> 3
    }

    /// Its coordinates in its block, each 0 to 7.
    pub fn square(self) -> IVec2 {
        self.0 & 7
    }

    /// Its index in its block, `8x + y`.
    pub fn index(self) -> usize {
        (self.square().x * 8 + self.square().y) as usize
    }

    /// Its id, if it is on the map.
    pub fn id(self) -> Option<CellId> {
        Some(BlockId::at(self.block_xy())?.cell(self.index() as u16 + 1))
    }
}

// The field is hidden because only the engine's own crates may make an index.
macro_rules! dense_index {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub struct $name(#[doc(hidden)] pub u32);

        impl $name {
            /// The row's number. Rows are dense, so it suits a `Vec`; a freed one is given out again.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

dense_index! {
    /// A mesh that a world holds.
    MeshId;
    /// A material that a world holds.
    MaterialId;
    /// A texture that a world holds.
    TextureId;
    /// A degrade ladder that a world holds.
    LadderId;
    /// Anything drawn with a transform of its own: an object's part, a shell, a block's terrain.
    PartId;
    /// A row of the object table.
    ObjectIndex;
    /// A row of the block table.
    BlockSlot;
    /// A row of one block's cell table.
    CellIndex;
    /// A row of one block's portal table.
    PortalIndex;
}

/// The places of the set bits, lowest first.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        place
    })
}
