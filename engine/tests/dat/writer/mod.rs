//! A writer of DAT files, which shares no code with the reader.

/// The little-endian bytes of some fields. A bare integer takes four bytes, and so does a bare fraction.
macro_rules! bytes {
    ($($field:expr),* $(,)?) => {
        [$($crate::writer::Field::bytes(&$field)),*].concat()
    };
}

mod container;
mod land;
mod looks;
mod models;

use std::collections::BTreeMap;

use framewalk::dat::DatFolder;
use framewalk::glam::Vec3;
use framewalk::{BlockId, Transform};

pub use self::container::*;
pub use self::land::*;
pub use self::looks::*;
pub use self::models::*;

pub trait Field {
    fn bytes(&self) -> Vec<u8>;
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl Field for $number {
            fn bytes(&self) -> Vec<u8> {
                self.to_le_bytes().into()
            }
        }
    )*};
}

numbers!(u8 u16 i16 u32 i32 f32);

impl<T: Field> Field for [T] {
    fn bytes(&self) -> Vec<u8> {
        self.iter().flat_map(T::bytes).collect()
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    fn bytes(&self) -> Vec<u8> {
        self[..].bytes()
    }
}

impl<T: Field> Field for Vec<T> {
    fn bytes(&self) -> Vec<u8> {
        self[..].bytes()
    }
}

impl<T: Field> Field for Option<T> {
    fn bytes(&self) -> Vec<u8> {
        self.as_slice().bytes()
    }
}

impl Field for Vec3 {
    fn bytes(&self) -> Vec<u8> {
        self.to_array().bytes()
    }
}

impl Field for Transform {
    fn bytes(&self) -> Vec<u8> {
        bytes![self.position, self.rotation.w, self.rotation.xyz()]
    }
}

/// What DatReaderWriter and retail leave in bytes that mean nothing.
pub const FILLER: u8 = 0xCD;

pub fn filler(count: usize) -> Vec<u8> {
    vec![FILLER; count]
}

pub fn list<T: Field>(items: &[T]) -> Vec<u8> {
    bytes![items.len() as u32, *items]
}

fn aligned(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize(bytes.len().next_multiple_of(4), FILLER);
    bytes
}

/// Payloads by id.
pub type Payloads = BTreeMap<u32, Vec<u8>>;

/// The records of a folder.
#[derive(Clone, Default)]
pub struct Records {
    pub cell: Payloads,
    pub portal: Payloads,
}

impl Records {
    /// Adds a record to the cell file. `body` is what follows its id.
    pub fn land(&mut self, block: BlockId, number: u16, body: impl Field) -> &mut Self {
        let id = block.cell(number).to_bits();
        self.cell.insert(id, bytes![id, body]);
        self
    }

    /// Adds a record to the portal file. `body` is what follows its id, or all of a Surface.
    pub fn asset(&mut self, id: u32, body: impl Field) -> &mut Self {
        self.portal.insert(id, bytes![(id >> 24 != 8).then_some(id), body]);
        self
    }

    /// The cell file and the portal file.
    pub fn files(&self, layout: Layout) -> [Vec<u8>; 2] {
        [layout.file(CELL_KIND, &self.cell), layout.file(PORTAL_KIND, &self.portal)]
    }

    pub fn open(&self) -> DatFolder {
        let [cell, portal] = self.files(Layout::RETAIL);
        DatFolder::in_memory(cell, portal).unwrap()
    }
}
