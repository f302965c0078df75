//! The numbers and ids that the formats share.

use std::fmt;

use framewalk_walk::{BlockId, CellId};
use glam::Vec3;
use serde::de::{self, Deserialize, Deserializer, SeqAccess, Unexpected, Visitor};
use serde::{Serialize, Serializer};

/// A whole number from `MIN` to `MAX`, written as `60` or as `60.0`.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Whole<const MIN: i64, const MAX: i64>(pub i64);

/// A place in a list.
pub type Index = Whole<0, { u32::MAX as i64 }>;

impl<'de, const MIN: i64, const MAX: i64> Deserialize<'de> for Whole<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let expected = |f: &mut fmt::Formatter<'_>| write!(f, "a whole number from {MIN} to {MAX}");
        let whole = |number: f64| {
            (number.fract() == 0.0 && (MIN..=MAX).contains(&(number as i64))).then_some(Self(number as i64))
        };
        json.deserialize_f64(NumberVisitor { expected, convert: whole })
    }
}

/// A number that is finite in 32 bits.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Real(pub f32);

impl<'de> Deserialize<'de> for Real {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let expected = |f: &mut fmt::Formatter<'_>| write!(f, "a number within ±{:.1e}", f32::MAX);
        let finite = |number: f64| (number as f32).is_finite().then_some(Self(number as f32));
        json.deserialize_f64(NumberVisitor { expected, convert: finite })
    }
}

struct NumberVisitor<T> {
    expected: fn(&mut fmt::Formatter<'_>) -> fmt::Result,
    convert: fn(f64) -> Option<T>,
}

impl<T> Visitor<'_> for NumberVisitor<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (self.expected)(f)
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<T, E> {
        (self.convert)(number).ok_or_else(|| E::invalid_value(Unexpected::Float(number), &self))
    }

    fn visit_i64<E: de::Error>(self, number: i64) -> Result<T, E> {
        (self.convert)(number as f64).ok_or_else(|| E::invalid_value(Unexpected::Signed(number), &self))
    }

    fn visit_u64<E: de::Error>(self, number: u64) -> Result<T, E> {
        (self.convert)(number as f64).ok_or_else(|| E::invalid_value(Unexpected::Unsigned(number), &self))
    }
}

/// A list of exactly `N` numbers.
#[derive(Clone, Copy)]
pub struct Numbers<const N: usize, T = Real>(pub [T; N]);

impl<const N: usize> Numbers<N> {
    pub fn of(numbers: [f32; N]) -> Self {
        Self(numbers.map(Real))
    }

    pub fn to_array(self) -> [f32; N] {
        self.0.map(|real| real.0)
    }
}

impl From<Numbers<3>> for Vec3 {
    fn from(numbers: Numbers<3>) -> Self {
        numbers.to_array().into()
    }
}

impl From<Vec3> for Numbers<3> {
    fn from(point: Vec3) -> Self {
        Self::of(point.into())
    }
}

impl<const N: usize, T: Serialize> Serialize for Numbers<N, T> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        json.collect_seq(&self.0)
    }
}

impl<'de, const N: usize, T: Deserialize<'de> + Copy + Default> Deserialize<'de> for Numbers<N, T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_seq(Self([T::default(); N]))
    }
}

impl<'de, const N: usize, T: Deserialize<'de>> Visitor<'de> for Numbers<N, T> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a list of {N} numbers")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut list: A) -> Result<Self, A::Error> {
        let mut length = 0;
        while let Some(number) = list.next_element()? {
            if let Some(slot) = self.0.get_mut(length) {
                *slot = number;
            }
            length += 1;
        }
        if length == N { Ok(self) } else { Err(de::Error::invalid_length(length, &self)) }
    }
}

/// An id of four digits, which is a block or a cell's number in its block, or of eight, which is both.
#[derive(Clone, Copy, serde::Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum Id {
    Short(u16),
    Full(CellId),
}

impl From<Id> for String {
    fn from(id: Id) -> Self {
        match id {
            Id::Short(number) => format!("{number:04X}"),
            Id::Full(cell) => cell.to_string(),
        }
    }
}

impl TryFrom<String> for Id {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let short = text.parse().map(|block: BlockId| Self::Short(block.to_bits()));
        short.or_else(|_| text.parse().map(Self::Full)).map_err(|_| {
            format!("{text:?} is not an id; write 4 hexadecimal digits, or 8 for a block and a cell")
        })
    }
}
