//! A glTF file's JSON and the bytes that it names.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use framewalk_walk::{Invalid, require};
use gltf::json::validation::{Checked, USize64};
use gltf::json::{Index, Root, buffer};
use serde_json::Value;

use crate::files::{FileError, Warnings, json};

/// The most that a file holds, and the most that its buffers hold together.
const MAX_MIB: u64 = 1024;
const JSON: json::Format = json::Format { name: "glTF", opener: '{', max_mib: 256 };
const GLB_HEADER_BYTES: u32 = 12;
const EXTENSIONS: [&str; 5] = [
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub struct Document {
    pub root: Root,
    buffers: Vec<Vec<u8>>,
    folder: PathBuf,
}

impl Document {
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let bytes = json::read_bytes(path, MAX_MIB)?;
        let named = |fault: Invalid| FileError::new(path, fault);
        let (text, chunk) = split_glb(&bytes).map_err(named)?;
        let value = json::parse(path, &json::text_of(path, &text, JSON)?, &mut Warnings::default())?;
        let folder = path.parent().unwrap_or(path).into();
        let mut document = Self { root: typed(value).map_err(named)?, buffers: Vec::new(), folder };
        document.load_buffers(chunk).map_err(named)?;
        Ok(document)
    }

    fn load_buffers(&mut self, mut chunk: Option<Vec<u8>>) -> Result<(), Invalid> {
        let mut total = 0;
        for (number, buffer) in self.root.buffers.iter().enumerate() {
            let item = format_args!("buffer {number}");
            let bytes = match &buffer.uri {
                Some(uri) => self.bytes_at(uri),
                None => chunk.take().ok_or_else(|| "has no data; export the file again".into()),
            };
            let bytes = bytes.map_err(|fault| Invalid::new(item, fault))?;
            let (length, wanted) = (bytes.len() as u64, buffer.byte_length.0);
            require!(length >= wanted, item, "has {length} bytes of {wanted}; copy or export it again");
            total += length;
            require!(total <= MAX_MIB << 20, item, "takes the buffers past {MAX_MIB} MiB; split the level");
            self.buffers.push(bytes);
        }
        Ok(())
    }

    /// The content of a data URI, or of a file.
    pub fn bytes_at(&self, uri: &str) -> Result<Vec<u8>, String> {
        if let Some((_, encoded)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            return BASE64
                .decode(encoded)
                .map_err(|error| format!("is not base64 ({error}); export it again"));
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let path = self.folder.join(name.replace('\\', "/"));
        if !path.is_file() {
            return Err(format!("there is no file {path:?}; put it there, or export as .glb"));
        }
        json::read_bytes(&path, MAX_MIB).map_err(|error| error.to_string())
    }

    /// A buffer view's bytes, and its stride if it has one.
    pub fn view(&self, index: Index<buffer::View>) -> Result<(&[u8], Option<usize>), Invalid> {
        let view = look_up("buffer view", &self.root.buffer_views, index.value())?;
        let buffer = look_up("buffer", &self.buffers, view.buffer.value())?;
        let bytes = buffer.get(size(view.byte_offset.unwrap_or_default())..);
        let bytes = bytes.and_then(|bytes| bytes.get(..size(view.byte_length))).ok_or_else(|| {
            Invalid::new(format_args!("buffer view {index}"), "ends past its buffer; export the file again")
        })?;
        Ok((bytes, view.byte_stride.map(|stride| stride.0)))
    }
}

/// A count or an offset. One that no memory could hold stays out of range.
pub fn size(number: USize64) -> usize {
    number.0.try_into().unwrap_or(usize::MAX)
}

pub fn look_up<'a, T>(kind: &str, list: &'a [T], index: usize) -> Result<&'a T, Invalid> {
    list.get(index).ok_or_else(|| {
        let fault = format_args!("does not exist, as the file has {}; export it again", list.len());
        Invalid::new(format_args!("{kind} {index}"), fault)
    })
}

/// The value of a field that has a fixed set of them.
pub fn known<T: Copy>(field: &str, value: &Checked<T>) -> Result<T, Invalid> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(Invalid::new(field, "is none that glTF 2.0 has; export the file again")),
    }
}

type Chunks<'a> = (Cow<'a, [u8]>, Option<Vec<u8>>);

/// The JSON, and the binary chunk of a `.glb`.
fn split_glb(bytes: &[u8]) -> Result<Chunks<'_>, Invalid> {
    if !bytes.starts_with(b"glTF") {
        return Ok((bytes.into(), None));
    }
    // `Glb::from_slice` subtracts the header from this length unchecked.
    let length = bytes.get(8..).and_then(<[u8]>::first_chunk).map_or(0, |&field| u32::from_le_bytes(field));
    require!(length >= GLB_HEADER_BYTES, "header", "is cut short; copy or export the file again");
    let glb = gltf::Glb::from_slice(bytes)
        .map_err(|error| Invalid::new("container", format_args!("{error}; copy or export the file again")))?;
    Ok((glb.json, glb.bin.map(Cow::into_owned)))
}

fn typed(mut value: Value) -> Result<Root, Invalid> {
    let version = &value["asset"]["version"];
    require!(
        version.as_str().is_some_and(|version| version.starts_with("2.")),
        "asset.version",
        "is {version}; export the file as glTF 2.0"
    );
    for name in value["extensionsRequired"].as_array().into_iter().flatten() {
        require!(
            name.as_str().is_some_and(|name| EXTENSIONS.contains(&name)),
            format_args!("extension {name}"),
            "is required by the file and is not supported; export without it"
        );
    }
    // glTF allows an empty scene and `4.0` for `4`, and the `gltf` crate neither.
    let scenes = value.get_mut("scenes").and_then(Value::as_array_mut);
    for scene in scenes.into_iter().flatten().filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    make_whole(&mut value);
    serde_path_to_error::deserialize(value)
        .map_err(|error| Invalid::new(error.path(), format_args!("{}; export the file again", error.inner())))
}

/// The parser bounds the depth.
fn make_whole(value: &mut Value) {
    match value {
        Value::Array(list) => list.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        _ => {
            if let Some(number) = value.as_f64().filter(|&number| f64::from(number as u32) == number) {
                *value = (number as u32).into();
            }
        }
    }
}
