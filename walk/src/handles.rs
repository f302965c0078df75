//! The names of objects and portals, which outlast any row of the tables.

use slotmap::{Key, KeyData};

use crate::tables::Identity;
use crate::{BlockId, CellId};

slotmap::new_key_type! {
    /// A moving object or an emitter. Once that is despawned, the handle is stale for good.
    pub struct MoverId;
    /// A mesh, material or texture that the host keeps in the world.
    pub struct AssetId;
}

/// An object that a frame can show or a ray can hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ObjectId {
    /// One of a block's own objects.
    Static {
        /// The block.
        block: BlockId,
        /// Its index in [`BlockDesc::objects`](crate::BlockDesc::objects).
        index: u32,
    },
    /// A mover or an emitter.
    Mover(MoverId),
}

impl ObjectId {
    // Hidden because only the engine reads the tables.
    #[doc(hidden)]
    pub fn of(identity: Identity) -> Self {
        match identity {
            Identity::Static(block, index) => Self::Static { block, index },
            Identity::Moving(key) => Self::Mover(KeyData::from_ffi(key).into()),
        }
    }
}

impl From<MoverId> for ObjectId {
    fn from(mover: MoverId) -> Self {
        Self::Mover(mover)
    }
}

impl MoverId {
    // Hidden because only the engine writes the tables.
    #[doc(hidden)]
    pub fn key(self) -> u64 {
        self.data().as_ffi()
    }
}

/// A cell or an object, as something to ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    /// An interior cell or a landcell.
    Cell(CellId),
    /// A static object, a mover or an emitter.
    Object(ObjectId),
}

/// A portal, by its owner and its index in the owner's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum PortalId {
    /// One of an interior cell's.
    Cell {
        /// The cell.
        cell: CellId,
        /// Its index in [`CellDesc::portals`](crate::CellDesc::portals).
        index: u16,
    },
    /// One of a building's.
    Building {
        /// The building's block.
        block: BlockId,
        /// The building's index in [`BlockDesc::buildings`](crate::BlockDesc::buildings).
        building: u32,
        /// Its index in [`BuildingDesc::portals`](crate::BuildingDesc::portals).
        index: u16,
    },
}

impl PortalId {
    /// The block that holds it.
    pub fn block(self) -> BlockId {
        match self {
            Self::Cell { cell, .. } => cell.block(),
            Self::Building { block, .. } => block,
        }
    }
}
