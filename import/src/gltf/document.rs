//! A glTF file's JSON and the bytes that it names.

use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use framewalk_walk::{Invalid, require};
use gltf_json::validation::{Checked, USize64};
use gltf_json::{Image, Index, Root, buffer};
use serde_json::Value;

use crate::files::source::Source;
use crate::files::{FileError, Warnings, json};

/// The most that a file holds, and the most that its buffers hold together.
const MAX_MIB: u64 = 1024;
const JSON: json::Format = json::Format { name: "glTF", opener: '{', max_mib: 256 };
const GLB_HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;
const EXTENSIONS: [&str; 5] = [
    "EXT_mesh_gpu_instancing",
    "KHR_lights_punctual",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

pub struct Document {
    pub root: Root,
    /// Where each buffer is, until they are loaded.
    unread: Vec<Source>,
    buffers: Vec<Vec<u8>>,
    folder: PathBuf,
}

impl Document {
    /// Reads the JSON and checks the buffers' lengths. Their bytes wait for [`load_buffers`](Self::load_buffers).
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let named = |fault: Invalid| FileError::new(path, fault);
        let (text, chunk) = split_glb(Source::open(path, MAX_MIB)?).map_err(named)?;
        let value = json::parse(path, &json::text_of(path, text, JSON)?, &mut Warnings::default())?;
        let (root, folder) = (typed(value).map_err(named)?, path.parent().unwrap_or(path).into());
        let mut document = Self { root, unread: Vec::new(), buffers: Vec::new(), folder };
        document.find_buffers(chunk).map_err(named)?;
        Ok(document)
    }

    fn find_buffers(&mut self, mut chunk: Option<Source>) -> Result<(), Invalid> {
        let mut total = 0;
        for (number, buffer) in self.root.buffers.iter().enumerate() {
            let item = format_args!("buffer {number}");
            let source = match &buffer.uri {
                Some(uri) => self.source_at(uri),
                None => chunk.take().ok_or_else(|| "has no data; export the file again".into()),
            };
            let source = source.map_err(|fault| Invalid::new(item, fault))?;
            let (length, wanted) = (source.len(), buffer.byte_length.0);
            require!(length >= wanted, item, "has {length} bytes of {wanted}; copy or export it again");
            total += length;
            require!(total <= MAX_MIB << 20, item, "takes the buffers past {MAX_MIB} MiB; split the level");
            self.unread.push(source);
        }
        Ok(())
    }

    pub fn load_buffers(&mut self) -> Result<(), Invalid> {
        for (number, source) in self.unread.drain(..).enumerate() {
            self.buffers
                .push(source.read().map_err(|error| Invalid::new(format_args!("buffer {number}"), error))?);
        }
        Ok(())
    }

    /// The content of a data URI, or of a file.
    pub fn source_at(&self, uri: &str) -> Result<Source, String> {
        if let Some((_, encoded)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            let bytes = BASE64.decode(encoded);
            return bytes
                .map(Source::Memory)
                .map_err(|error| format!("is not base64 ({error}); export it again"));
        }
        let name = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
        let path = self.folder.join(name.replace('\\', "/"));
        if !path.is_file() {
            return Err(format!("there is no file {path:?}; put it there, or export as .glb"));
        }
        Source::open(&path, MAX_MIB).map_err(|error| error.to_string())
    }

    /// The first `length` bytes of an image, before the buffers are loaded. `None` if it cannot be found.
    pub fn start_of_image(&self, image: &Image, length: u64) -> Option<Vec<u8>> {
        let source = match image.buffer_view {
            Some(view) => {
                let view = self.root.buffer_views.get(view.value())?;
                let start = view.byte_offset.unwrap_or_default().0;
                self.unread.get(view.buffer.value())?.slice(start, view.byte_length.0.min(length))
            }
            None => self.source_at(image.uri.as_deref()?).ok()?.slice(0, length),
        };
        source.read().ok()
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

/// The JSON, and the binary chunk of a `.glb`. Only the headers are read.
fn split_glb(file: Source) -> Result<(Source, Option<Source>), Invalid> {
    const FIX: &str = "copy or export the file again";
    let bytes_at =
        |start, length| file.slice(start, length).read().map_err(|error| Invalid::new("header", error));
    let number = |word: [u8; 4]| u64::from(u32::from_le_bytes(word));
    let header = bytes_at(0, GLB_HEADER_BYTES)?;
    if !header.starts_with(b"glTF") {
        return Ok((file, None));
    }
    let &[_, version, length] = header.as_chunks().0 else {
        return Err(Invalid::new("header", format_args!("is cut short; {FIX}")));
    };
    let (version, length, found) = (number(version), number(length), file.len());
    require!(version == 2, "header", "is of version {version}; export the file as glTF 2.0");
    require!(
        (GLB_HEADER_BYTES..=found).contains(&length),
        "header",
        "gives {length} bytes, and the file has {found}; {FIX}"
    );

    let chunk_at =
        |start: u64, kind: &[u8; 4], name: &str| match *bytes_at(start, CHUNK_HEADER_BYTES)?.as_chunks().0 {
            [length, own] if own == *kind && start + CHUNK_HEADER_BYTES + number(length) <= found => {
                Ok(file.slice(start + CHUNK_HEADER_BYTES, number(length)))
            }
            _ => Err(Invalid::new(name, format_args!("is missing or cut short; {FIX}"))),
        };
    let text = chunk_at(GLB_HEADER_BYTES, b"JSON", "JSON chunk")?;
    let next = GLB_HEADER_BYTES + CHUNK_HEADER_BYTES + text.len();
    let binary = if next < found { Some(chunk_at(next, b"BIN\0", "binary chunk")?) } else { None };
    Ok((text, binary))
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
    // glTF allows an empty scene and `4.0` for `4`, and `gltf_json` allows neither.
    let scenes = value.get_mut("scenes").and_then(Value::as_array_mut);
    for scene in scenes.into_iter().flatten().filter_map(Value::as_object_mut) {
        scene.entry("nodes").or_insert(Value::Array(Vec::new()));
    }
    make_whole(&mut value);
    serde_path_to_error::deserialize(value)
        .map_err(|error| Invalid::new(error.path(), format_args!("{}; export the file again", error.inner())))
}

/// Turns each `4.0` into `4`. The parser bounds the depth of the recursion.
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
