//! A glTF file, put together piece by piece.

use std::io::Cursor;
use std::path::PathBuf;

use framewalk::files::FileError;
use framewalk::gltf::{self, GltfFile};
use image::{ImageFormat, RgbaImage};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::Level;
use crate::shapes::{Face, TRIANGLE};

pub const BYTE: u32 = 5120;
pub const UNSIGNED_BYTE: u32 = 5121;
pub const SHORT: u32 = 5122;
pub const UNSIGNED_SHORT: u32 = 5123;
pub const UNSIGNED_INT: u32 = 5125;
pub const FLOAT: u32 = 5126;

pub struct Gltf {
    pub json: Value,
    pub bytes: Vec<u8>,
    /// It goes away with the test.
    folder: TempDir,
}

/// A point of Blender's as it exports it.
pub fn y_up([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, z, -y]
}

pub fn bytes_of(floats: &[f32]) -> Vec<u8> {
    floats.iter().flat_map(|float| float.to_le_bytes()).collect()
}

/// An image of one row.
pub fn png(texels: &[[u8; 4]]) -> Vec<u8> {
    let image = RgbaImage::from_raw(texels.len() as u32, 1, texels.concat()).unwrap();
    let mut bytes = Cursor::new(Vec::new());
    image.write_to(&mut bytes, ImageFormat::Png).unwrap();
    bytes.into_inner()
}

fn append(list: &mut Value, item: Value) -> usize {
    let mut items = if let Value::Array(items) = list.take() { items } else { Vec::new() };
    items.push(item);
    let index = items.len() - 1;
    *list = items.into();
    index
}

impl Gltf {
    pub fn new() -> Self {
        let json = json!({"asset": {"version": "2.0"}, "scenes": [{}], "buffers": [{"byteLength": 0}]});
        Self { json, bytes: Vec::new(), folder: TempDir::new().unwrap() }
    }

    /// One node, `thing`, whose mesh is [`TRIANGLE`]. Each has the index 0, as do its accessor and view.
    pub fn triangle() -> Self {
        let mut file = Self::new();
        file.add("thing", &[TRIANGLE.to_vec()], None);
        file
    }

    /// The first mesh's first primitive.
    pub fn primitive(&mut self) -> &mut Value {
        &mut self.json["meshes"][0]["primitives"][0]
    }

    /// Adds to one of the file's lists, and gives the index.
    pub fn push(&mut self, list: &str, item: Value) -> usize {
        append(&mut self.json[list], item)
    }

    pub fn view(&mut self, bytes: &[u8]) -> usize {
        let view = json!({"buffer": 0, "byteOffset": self.bytes.len(), "byteLength": bytes.len()});
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(4), 0);
        self.json["buffers"][0]["byteLength"] = self.bytes.len().into();
        self.push("bufferViews", view)
    }

    pub fn accessor(&mut self, bytes: &[u8], component: u32, kind: &str, count: usize) -> usize {
        let view = self.view(bytes);
        self.push(
            "accessors",
            json!({"bufferView": view, "componentType": component, "type": kind, "count": count}),
        )
    }

    pub fn vectors<const N: usize>(&mut self, vectors: &[[f32; N]]) -> usize {
        self.accessor(&bytes_of(vectors.as_flattened()), FLOAT, &format!("VEC{N}"), vectors.len())
    }

    pub fn points(&mut self, points: &[[f32; 3]]) -> usize {
        self.vectors(&points.iter().copied().map(y_up).collect::<Vec<_>>())
    }

    /// Each face becomes a fan of triangles.
    pub fn mesh(&mut self, faces: &[Face]) -> usize {
        let fans =
            faces.iter().flat_map(|face| face[1..].windows(2).flat_map(|edge| [face[0], edge[0], edge[1]]));
        let positions = self.points(&fans.collect::<Vec<_>>());
        self.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}))
    }

    pub fn node(&mut self, node: Value, parent: Option<usize>) -> usize {
        let index = self.push("nodes", node);
        let siblings = match parent {
            Some(parent) => &mut self.json["nodes"][parent]["children"],
            None => &mut self.json["scenes"][0]["nodes"],
        };
        append(siblings, index.into());
        index
    }

    /// A node with a mesh of its own.
    pub fn add(&mut self, name: &str, faces: &[Face], parent: Option<usize>) -> usize {
        let mesh = self.mesh(faces);
        self.node(json!({"name": name, "mesh": mesh}), parent)
    }

    /// Gives a node's mesh a new material.
    pub fn paint(&mut self, node: usize, material: Value) {
        let mesh = self.json["nodes"][node]["mesh"].as_u64().unwrap() as usize;
        self.json["meshes"][mesh]["primitives"][0]["material"] = self.push("materials", material).into();
    }

    /// Gives the first node the first material, with this image as its texture.
    pub fn texture(&mut self, image: Value) {
        let source = self.push("images", image);
        let index = self.push("textures", json!({"source": source}));
        self.paint(0, json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}}));
    }

    pub fn glb(&self) -> Vec<u8> {
        let mut text = self.json.to_string().into_bytes();
        text.resize(text.len().next_multiple_of(4), b' ');
        let length = |bytes: usize| (bytes as u32).to_le_bytes();
        let whole = length(28 + text.len() + self.bytes.len());
        let header = [*b"glTF", length(2), whole, length(text.len()), *b"JSON"].concat();
        [&header[..], &text, &length(self.bytes.len()), b"BIN\0", &self.bytes].concat()
    }

    /// Writes a file in the test's folder.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    pub fn read(&self) -> Result<GltfFile, FileError> {
        gltf::read(self.write("test.glb", self.glb()))
    }

    #[track_caller]
    pub fn level(&self) -> Level {
        Level::new(self.read().unwrap())
    }
}
