//! Buffer views under `KHR_meshopt_compression`, or `EXT_meshopt_compression`, of which it is a superset.

use framewalk_walk::{Invalid, require};
use gltf_json::buffer::View;
use optimesh::indexcodec::{decode_index_buffer, decode_index_sequence};
use optimesh::vertexcodec::decode_vertex_buffer;
use optimesh::vertexfilter as filters;
use serde::Deserialize;

const NAMES: [&str; 2] = ["KHR_meshopt_compression", "EXT_meshopt_compression"];

/// Where a view's compressed bytes are, and how they were made.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compressed {
    pub buffer: usize,
    #[serde(default)]
    pub byte_offset: usize,
    pub byte_length: usize,
    byte_stride: usize,
    count: usize,
    mode: Mode,
    #[serde(default)]
    filter: Filter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Mode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Filter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

impl Compressed {
    /// `None` for a view that is stored as it is.
    pub fn of(view: &View) -> Result<Option<Self>, Invalid> {
        let extension = |name| Some((name, view.extensions.as_ref()?.others.get(name)?));
        let Some((name, fields)) = NAMES.into_iter().find_map(extension) else { return Ok(None) };
        let own = Self::deserialize(fields)
            .map_err(|error| Invalid::new(name, format_args!("{error}; compress the file again")))?;
        let (stride, count) = (own.byte_stride, own.count);
        let suits = match (own.mode, own.filter) {
            (Mode::Attributes, Filter::None | Filter::Exponential) => {
                (4..=256).contains(&stride) && stride % 4 == 0
            }
            (Mode::Attributes, Filter::Octahedral | Filter::Color) => matches!(stride, 4 | 8),
            (Mode::Attributes, Filter::Quaternion) => stride == 8,
            (Mode::Triangles, Filter::None) => matches!(stride, 2 | 4) && count % 3 == 0,
            (Mode::Indices, Filter::None) => matches!(stride, 2 | 4),
            (Mode::Triangles | Mode::Indices, _) => false,
        };
        require!(
            suits,
            name,
            "has {count} elements of {stride} bytes, which do not suit its mode and filter; compress the file again"
        );
        Ok(Some(own))
    }

    /// How many bytes it decodes to.
    pub fn decoded_length(&self) -> u64 {
        (self.count as u64).saturating_mul(self.byte_stride as u64)
    }

    /// The view's content, from its compressed bytes.
    pub fn decode(&self, encoded: &[u8]) -> Result<Vec<u8>, Invalid> {
        let (stride, count) = (self.byte_stride, self.count);
        let damaged = || Invalid::new("compressed data", "is damaged; copy or compress the file again");
        let decode_indices = match self.mode {
            Mode::Triangles => decode_index_buffer::<u32>,
            Mode::Indices => decode_index_sequence::<u32>,
            Mode::Attributes => {
                let mut bytes = vec![0; count * stride];
                decode_vertex_buffer(&mut bytes, count, stride, encoded).map_err(|_| damaged())?;
                self.unfilter(&mut bytes);
                return Ok(bytes);
            }
        };
        let mut indices = vec![0; count];
        decode_indices(&mut indices, encoded).map_err(|_| damaged())?;
        Ok(indices.into_iter().flat_map(|index| index.to_le_bytes().into_iter().take(stride)).collect())
    }

    fn unfilter(&self, bytes: &mut [u8]) {
        match (self.filter, self.byte_stride) {
            (Filter::None, _) => {}
            (Filter::Octahedral, 4) => {
                as_words(bytes, i8::from_le_bytes, i8::to_le_bytes, filters::decode_filter_oct8)
            }
            (Filter::Octahedral, _) => {
                as_words(bytes, i16::from_le_bytes, i16::to_le_bytes, filters::decode_filter_oct16)
            }
            (Filter::Quaternion, _) => {
                as_words(bytes, i16::from_le_bytes, i16::to_le_bytes, filters::decode_filter_quat)
            }
            (Filter::Exponential, _) => {
                as_words(bytes, u32::from_le_bytes, u32::to_le_bytes, filters::decode_filter_exp)
            }
            (Filter::Color, 4) => filters::decode_filter_color8(bytes),
            (Filter::Color, _) => {
                as_words(bytes, u16::from_le_bytes, u16::to_le_bytes, filters::decode_filter_color16)
            }
        }
    }
}

/// Runs a filter over bytes, which need not be aligned, as little-endian words.
fn as_words<T, const N: usize>(
    bytes: &mut [u8],
    read: fn([u8; N]) -> T,
    write: fn(T) -> [u8; N],
    filter: fn(&mut [T]),
) {
    let stored = bytes.as_chunks_mut().0;
    let mut words: Vec<T> = stored.iter().copied().map(read).collect();
    filter(&mut words);
    stored.iter_mut().zip(words).for_each(|(stored, word)| *stored = write(word));
}
