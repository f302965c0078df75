//! A glTF file's JSON and the bytes that it names.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use framewalk_walk::{Invalid, require};
use gltf_json::validation::{Checked, USize64};
use gltf_json::{Image, Index, Root, buffer};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::extensions;
use super::material_entry::MaterialEntry;
use super::meshopt::Compressed;
use super::primitives::MorphTarget;
use crate::files::source::Source;
use crate::files::{FileError, Warnings, json};

/// The most that a file holds, and the most that its buffers hold together.
const MAX_MIB: u64 = 1024;
const JSON: json::Format = json::Format { name: "glTF", opener: '{', max_mib: 256 };
const GLB_HEADER_BYTES: u64 = 12;
const CHUNK_HEADER_BYTES: u64 = 8;

pub struct Document {
    pub root: Root,
    /// In place of those of `root`, which lacks most of their extensions.
    pub materials: Vec<MaterialEntry>,
    /// The file's animations, unparsed. A level plays none, so nothing in them can refuse it.
    pub animations: Vec<Value>,
    /// By mesh and primitive. `gltf_json` would drop those of colours and texture coordinates.
    morph_targets: Vec<Vec<Vec<MorphTarget>>>,
    /// Where each buffer is, until they are loaded.
    unread: Vec<Source>,
    buffers: Vec<Vec<u8>>,
    /// The views that are compressed, by index, each with its content once the buffers are loaded.
    compressed: BTreeMap<usize, (Compressed, Vec<u8>)>,
    folder: PathBuf,
}

impl Document {
    /// Reads the JSON and checks the buffers' lengths. Their bytes wait for [`load_buffers`](Self::load_buffers).
    pub fn open(path: &Path) -> Result<Self, FileError> {
        let named = |fault: Invalid| FileError::new(path, fault);
        let (value, chunk) = read_json(path)?;
        let mut document = Self::of_json(value, path.parent().unwrap_or(path)).map_err(named)?;
        document.find_buffers(chunk).map_err(named)?;
        Ok(document)
    }

    fn of_json(mut value: Value, folder: &Path) -> Result<Self, Invalid> {
        let version = &value["asset"]["version"];
        require!(
            version.as_str().is_some_and(|version| version.starts_with("2.")),
            "asset.version",
            "is {version}; export the file as glTF 2.0"
        );
        extensions::check_required(&value)?;
        // glTF allows an empty scene and `4.0` for `4`, and `gltf_json` allows neither.
        for scene in items(&mut value, "scenes").filter_map(Value::as_object_mut) {
            scene.entry("nodes").or_insert(Value::Array(Vec::new()));
        }
        make_whole(&mut value);
        let animations = items(&mut value, "animations").map(Value::take).collect();
        value["animations"] = Value::Array(Vec::new());
        let targets_of = |(number, mesh)| {
            let take =
                |primitive: &mut Value| primitive.get_mut("targets").map(Value::take).unwrap_or_default();
            let targets = items(mesh, "primitives").map(|primitive| typed::<Option<_>>(take(primitive)));
            let targets: Result<_, _> =
                targets.map(|targets| targets.map(Option::unwrap_or_default)).collect();
            targets.map_err(|fault: Invalid| fault.within(format_args!("mesh {number}, morph targets")))
        };
        let morph_targets =
            items(&mut value, "meshes").enumerate().map(targets_of).collect::<Result<_, _>>()?;
        let material = |(number, entry): (_, &mut Value)| {
            typed(entry.take()).map_err(|fault| fault.within(format_args!("material {number}")))
        };
        let materials = items(&mut value, "materials").enumerate().map(material).collect::<Result<_, _>>()?;
        value["materials"] = Value::Array(Vec::new());
        let mut root: Root = typed(value)?;
        extensions::strip_hidden_nodes(&mut root.nodes);
        let (unread, buffers, compressed) = Default::default();
        Ok(Self {
            root,
            materials,
            animations,
            morph_targets,
            unread,
            buffers,
            compressed,
            folder: folder.into(),
        })
    }

    fn find_buffers(&mut self, mut chunk: Option<Source>) -> Result<(), Invalid> {
        let mut total = 0_u64;
        let mut count = |length, item: &dyn Display| {
            total = total.saturating_add(length);
            require!(total <= MAX_MIB << 20, item, "takes the buffers past {MAX_MIB} MiB; split the level");
            Ok::<_, Invalid>(())
        };
        // A buffer that only compressed views name is their fallback, which need not exist.
        let (mut named_by_compressed, mut read) = (HashSet::new(), HashSet::new());
        for (number, view) in self.root.buffer_views.iter().enumerate() {
            let item = format_args!("buffer view {number}");
            let compressed = Compressed::of(view).map_err(|fault| fault.within(item))?;
            read.insert(compressed.as_ref().map_or(view.buffer.value(), |compressed| compressed.buffer));
            if let Some(compressed) = compressed {
                count(compressed.decoded_length(), &item)?;
                named_by_compressed.insert(view.buffer.value());
                self.compressed.insert(number, (compressed, Vec::new()));
            }
        }
        for (number, buffer) in self.root.buffers.iter().enumerate() {
            if named_by_compressed.contains(&number) && !read.contains(&number) {
                self.unread.push(Source::Memory(Vec::new()));
                continue;
            }
            let item = format_args!("buffer {number}");
            let source = match &buffer.uri {
                Some(uri) => self.source_at(uri),
                None => chunk.take().ok_or_else(|| "has no data; export the file again".into()),
            };
            let source = source.map_err(|fault| Invalid::new(item, fault))?;
            let (length, wanted) = (source.len(), buffer.byte_length.0);
            require!(length >= wanted, item, "has {length} bytes of {wanted}; copy or export it again");
            count(length, &item)?;
            self.unread.push(source);
        }
        Ok(())
    }

    /// Reads the buffers, and decodes the views that are compressed.
    pub fn load_buffers(&mut self) -> Result<(), Invalid> {
        for (number, source) in self.unread.drain(..).enumerate() {
            self.buffers
                .push(source.read().map_err(|error| Invalid::new(format_args!("buffer {number}"), error))?);
        }
        for (&view, (compressed, content)) in &mut self.compressed {
            let buffer = look_up("buffer", &self.buffers, compressed.buffer)?;
            let encoded = stretch(buffer, compressed.byte_offset, compressed.byte_length, view)?;
            *content = compressed
                .decode(encoded)
                .map_err(|fault| fault.within(format_args!("buffer view {view}")))?;
        }
        Ok(())
    }

    /// The morph targets of a primitive.
    pub fn morph_targets(&self, mesh: usize, primitive: usize) -> &[MorphTarget] {
        self.morph_targets.get(mesh).and_then(|mesh| mesh.get(primitive)).map_or(&[], Vec::as_slice)
    }

    /// The content of a data URI, or of a file.
    pub fn source_at(&self, uri: &str) -> Result<Source, String> {
        if let Some((_, encoded)) = uri.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            let bytes = BASE64.decode(encoded);
            return bytes
                .map(Source::Memory)
                .map_err(|error| format!("is not base64 ({error}); export it again"));
        }
        let path = path_of(&self.folder, uri);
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
        let bytes = match self.compressed.get(&index.value()) {
            Some((_, content)) => content,
            None => {
                let buffer = look_up("buffer", &self.buffers, view.buffer.value())?;
                stretch(
                    buffer,
                    size(view.byte_offset.unwrap_or_default()),
                    size(view.byte_length),
                    index.value(),
                )?
            }
        };
        Ok((bytes, view.byte_stride.map(|stride| stride.0)))
    }
}

/// The bytes of a buffer that a view names.
fn stretch(buffer: &[u8], offset: usize, length: usize, view: usize) -> Result<&[u8], Invalid> {
    buffer.get(offset..).and_then(|bytes| bytes.get(..length)).ok_or_else(|| {
        Invalid::new(format_args!("buffer view {view}"), "ends past its buffer; export the file again")
    })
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

/// The file that a URI names.
pub fn path_of(folder: &Path, uri: &str) -> PathBuf {
    folder.join(percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/"))
}

/// A file's JSON, and the binary chunk of a `.glb`, which is not read yet.
pub fn read_json(path: &Path) -> Result<(Value, Option<Source>), FileError> {
    let (text, chunk) =
        split_glb(Source::open(path, MAX_MIB)?).map_err(|fault| FileError::new(path, fault))?;
    Ok((json::parse(path, &json::text_of(path, text, JSON)?, &mut Warnings::default())?, chunk))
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
    // A chunk of another kind is an extension's, and is passed over.
    let is_binary = next < length
        && bytes_at(next, CHUNK_HEADER_BYTES)?.get(4..).is_none_or(|kind| b"BIN\0".starts_with(kind));
    Ok((text, is_binary.then(|| chunk_at(next, b"BIN\0", "binary chunk")).transpose()?))
}

/// The items of an object's list, if it has one of that name.
fn items<'a>(object: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    object.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

/// JSON as a `T`, or an error that names the field.
pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T, Invalid> {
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
