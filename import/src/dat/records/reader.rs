//! A cursor over one record's payload.

use framewalk_walk::{Plane, Sphere, Transform};
use glam::{Quat, Vec3};

/// The most items in one list. The format's own indices have 16 bits.
const MAX_ITEMS: usize = 1 << 16;

/// Why a record cannot be used, worded to follow its name.
pub type Damage = String;
pub type Parsed<T> = Result<T, Damage>;

pub struct Reader<'a> {
    payload: &'a [u8],
    position: usize,
}

macro_rules! numbers {
    ($($name:ident)*) => {$(
        pub fn $name(&mut self) -> Parsed<$name> {
            self.array().map($name::from_le_bytes)
        }
    )*};
}

impl<'a> Reader<'a> {
    pub fn new(payload: &'a [u8]) -> Self {
        Self { payload, position: 0 }
    }

    pub fn finish(self) -> Parsed<()> {
        match self.payload.len() - self.position {
            0 => Ok(()),
            left => Err(format!("has {left} bytes after its last field")),
        }
    }

    pub fn bytes(&mut self, count: usize) -> Parsed<&'a [u8]> {
        let bytes = self.payload[self.position..].get(..count);
        let bytes = bytes.ok_or_else(|| format!("ends in a field at byte {}", self.position))?;
        self.position += count;
        Ok(bytes)
    }

    pub fn skip(&mut self, count: usize) -> Parsed<()> {
        self.bytes(count).map(drop)
    }

    pub fn align(&mut self) -> Parsed<()> {
        self.skip(self.position.next_multiple_of(4) - self.position)
    }

    pub fn array<const N: usize>(&mut self) -> Parsed<[u8; N]> {
        self.bytes(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    numbers!(u8 u16 i16 u32 f32);

    /// A count of 1, 2 or 4 bytes.
    pub fn packed_count(&mut self) -> Parsed<u32> {
        let first = u32::from(self.u8()?);
        Ok(match first {
            ..0x80 => first,
            0x80..0xC0 => (first & 0x7F) << 8 | u32::from(self.u8()?),
            _ => (first & 0x3F) << 24 | u32::from(self.u8()?) << 16 | u32::from(self.u16()?),
        })
    }

    pub fn vec3(&mut self) -> Parsed<Vec3> {
        Ok(Vec3::new(self.f32()?, self.f32()?, self.f32()?))
    }

    pub fn frame(&mut self) -> Parsed<Transform> {
        let (position, w, axis) = (self.vec3()?, self.f32()?, self.vec3()?);
        Ok(Transform { position, rotation: Quat::from_vec4(axis.extend(w)) })
    }

    pub fn plane(&mut self) -> Parsed<Plane> {
        Ok(Plane { normal: self.vec3()?, d: self.f32()? })
    }

    pub fn sphere(&mut self) -> Parsed<Sphere> {
        Ok(Sphere { center: self.vec3()?, radius: self.f32()? })
    }

    /// Red, green, blue and alpha.
    pub fn argb(&mut self) -> Parsed<[u8; 4]> {
        self.array().map(|[blue, green, red, alpha]| [red, green, blue, alpha])
    }

    pub fn string(&mut self) -> Parsed<&'a [u8]> {
        let length = match self.u16()? {
            0xFFFF => self.u32()?,
            short => short.into(),
        };
        let letters = self.bytes(length as usize)?;
        self.align().map(|()| letters)
    }

    pub fn several<T>(
        &mut self,
        count: impl Into<u64>,
        mut item: impl FnMut(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        match count.into() {
            count if count > MAX_ITEMS as u64 => {
                Err(format!("has a list of {count} at byte {}, past the limit of {MAX_ITEMS}", self.position))
            }
            count => (0..count).map(|_| item(self)).collect(),
        }
    }

    /// Items after their count.
    pub fn list<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let count = self.u32()?;
        self.several(count, item)
    }

    pub fn skip_list(&mut self, item_bytes: usize) -> Parsed<()> {
        self.list(|reader| reader.skip(item_bytes)).map(drop)
    }

    /// A field that is there only if `present`.
    pub fn optional<T>(
        &mut self,
        present: bool,
        item: impl FnOnce(&mut Self) -> Parsed<T>,
    ) -> Parsed<Option<T>> {
        present.then(|| item(self)).transpose()
    }
}
