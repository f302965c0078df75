//! The names of objects and portals, which outlast any row of the tables.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Index, IndexMut};

use slotmap::{DefaultKey, Key, SlotMap};

use crate::assets::next_serial;
use crate::tables::Identity;
use crate::{BlockId, CellId, LampId};

/// A generational index, with the [`HandleMap`] that gave it out. The default names nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RawHandle {
    map: u64,
    key: DefaultKey,
}

/// A public name for a [`RawHandle`].
pub trait Handle: Copy {
    /// The handle that wraps `raw`.
    fn from_raw(raw: RawHandle) -> Self;
    /// What it wraps.
    fn raw(self) -> RawHandle;
}

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(RawHandle);

        impl Handle for $name {
            fn from_raw(raw: RawHandle) -> Self {
                Self(raw)
            }

            fn raw(self) -> RawHandle {
                self.0
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({:?})", stringify!($name), self.0.key.data())
            }
        }
    )*};
}

handles! {
    /// A moving object or an emitter. Once that is despawned, the handle is stale for good. It is stale in any other
    /// world too.
    MoverId;
    /// A mesh, material or texture that the host keeps in one world.
    AssetId;
}

/// A slot map that knows its own handles from those of any other.
pub struct HandleMap<H, T> {
    serial: u64,
    slots: SlotMap<DefaultKey, T>,
    handle: PhantomData<H>,
}

impl<H, T> Default for HandleMap<H, T> {
    fn default() -> Self {
        Self { serial: next_serial(), slots: SlotMap::new(), handle: PhantomData }
    }
}

impl<H: Handle, T> HandleMap<H, T> {
    /// Adds a value.
    pub fn insert(&mut self, value: T) -> H {
        self.insert_with_handle(|_| value)
    }

    /// Adds a value that is made from its own handle.
    pub fn insert_with_handle(&mut self, make: impl FnOnce(H) -> T) -> H {
        let map = self.serial;
        let handle = |key| H::from_raw(RawHandle { map, key });
        handle(self.slots.insert_with_key(|key| make(handle(key))))
    }

    /// Takes out a value, unless its handle is stale.
    pub fn remove(&mut self, handle: H) -> Option<T> {
        self.slots.remove(self.key_of(handle)?)
    }

    /// A value, unless its handle is stale.
    pub fn get(&self, handle: H) -> Option<&T> {
        self.slots.get(self.key_of(handle)?)
    }

    /// A value, unless its handle is stale.
    pub fn get_mut(&mut self, handle: H) -> Option<&mut T> {
        self.slots.get_mut(self.key_of(handle)?)
    }

    /// Every value.
    pub fn values(&self) -> impl ExactSizeIterator<Item = &T> {
        self.slots.values()
    }

    fn key_of(&self, handle: H) -> Option<DefaultKey> {
        let RawHandle { map, key } = handle.raw();
        (map == self.serial).then_some(key)
    }
}

impl<H: Handle, T> Index<H> for HandleMap<H, T> {
    type Output = T;

    fn index(&self, handle: H) -> &T {
        self.get(handle).expect("the handle is not stale")
    }
}

impl<H: Handle, T> IndexMut<H> for HandleMap<H, T> {
    fn index_mut(&mut self, handle: H) -> &mut T {
        self.get_mut(handle).expect("the handle is not stale")
    }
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
            Identity::Moving(mover) => Self::Mover(mover),
        }
    }
}

impl From<MoverId> for ObjectId {
    fn from(mover: MoverId) -> Self {
        Self::Mover(mover)
    }
}

/// Something in the world to ask about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Subject {
    /// An interior cell or a landcell.
    Cell(CellId),
    /// A static object, a mover or an emitter.
    Object(ObjectId),
    /// One side of an opening.
    Portal(PortalId),
    /// The outer shell of a building.
    Building {
        /// Its block.
        block: BlockId,
        /// Its index in [`BlockDesc::buildings`](crate::BlockDesc::buildings).
        index: u32,
    },
    /// The land of a block.
    Terrain(BlockId),
    /// A lamp, which counts as drawn if the frame is lit by it.
    Lamp(LampId),
    /// The box that the host has registered under this id, which counts as drawn if the frame sees it.
    Bounds(u64),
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
