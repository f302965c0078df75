//! Copies of a house of marked rooms, to put faults in.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{exits, framewalk};

pub const HOUSE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds/marked-house/house.glb");

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house/house.glb");

/// The house as a `.gltf` or as a world file, in a folder that goes away with the test.
pub struct House {
    pub json: Value,
    pub path: PathBuf,
    pub folder: TempDir,
}

fn append(list: &mut Value, item: Value) -> usize {
    let list = list.as_array_mut().unwrap();
    list.push(item);
    list.len() - 1
}

fn named<'a>(list: &'a mut Value, name: &str) -> &'a mut Value {
    list.as_array_mut().unwrap().iter_mut().find(|item| item["name"] == name).expect(name)
}

impl House {
    pub fn gltf() -> Self {
        let (glb, folder) = (fs::read(HOUSE).unwrap(), TempDir::new().unwrap());
        let (text, chunk) = glb[20..].split_at(u32::from_le_bytes(glb[12..16].try_into().unwrap()) as usize);
        let mut json: Value = serde_json::from_slice(text).unwrap();
        json["buffers"][0]["uri"] = "house.bin".into();
        fs::write(folder.path().join("house.bin"), &chunk[8..]).unwrap();
        Self { json, path: folder.path().join("house.gltf"), folder }
    }

    /// The same with portals alone, so that its rooms are found.
    pub fn unmarked() -> Self {
        let mut house = Self::gltf();
        for node in house.json["nodes"].as_array_mut().unwrap() {
            node["name"] =
                node["name"].as_str().unwrap().replace("-room", "").replace("-building", "").into();
        }
        house.add_node(json!({"name": "kitchen-room", "translation": [3, 2, 2]}));
        house
    }

    pub fn converted() -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("house.world.json");
        exits(0, framewalk("convert").arg(HOUSE).arg(&path));
        Self { json: serde_json::from_slice(&fs::read(&path).unwrap()).unwrap(), path, folder }
    }

    pub fn node(&mut self, name: &str) -> &mut Value {
        named(&mut self.json["nodes"], name)
    }

    pub fn add_node(&mut self, node: Value) {
        let index = append(&mut self.json["nodes"], node);
        append(&mut self.json["scenes"][0]["nodes"], index.into());
    }

    /// Leaves an empty node in its place.
    pub fn delete(&mut self, name: &str) {
        *self.node(name) = json!({});
    }

    /// Gives a node a fan of triangles as its mesh.
    pub fn reshape(&mut self, name: &str, fan: &[[f32; 3]]) {
        let bytes: Vec<_> = fan.as_flattened().iter().flat_map(|number| number.to_le_bytes()).collect();
        let file = format!("{name}.bin");
        fs::write(self.folder.path().join(&file), &bytes).unwrap();
        let mut push = |list: &str, item| append(&mut self.json[list], item);
        let buffer = push("buffers", json!({"uri": file, "byteLength": bytes.len()}));
        let view = push("bufferViews", json!({"buffer": buffer, "byteLength": bytes.len()}));
        let points = push(
            "accessors",
            json!({"bufferView": view, "componentType": 5126, "type": "VEC3", "count": fan.len()}),
        );
        let mesh = push("meshes", json!({"primitives": [{"mode": 6, "attributes": {"POSITION": points}}]}));
        self.node(name)["mesh"] = mesh.into();
    }

    pub fn cell(&mut self, name: &str) -> &mut Value {
        named(&mut self.json["blocks"][0]["cells"], name)
    }

    pub fn portal(&mut self, cell: &str, name: &str) -> &mut Value {
        named(&mut self.cell(cell)["portals"], name)
    }

    pub fn building_portal(&mut self, name: &str) -> &mut Value {
        named(&mut self.json["blocks"][0]["buildings"][0]["portals"], name)
    }

    pub fn saved(&self) -> &Path {
        fs::write(&self.path, self.json.to_string()).unwrap();
        &self.path
    }

    /// Adds an outdoor object that is a fan of triangles, in Blender's coordinates.
    pub fn add_fan(&mut self, name: &str, fan: &[[f32; 3]]) {
        self.add_node(json!({"name": name}));
        self.reshape(name, &fan.iter().map(|&[x, y, z]| [x, z, -y]).collect::<Vec<_>>());
    }

    /// `check` must fail, with a line that has all these words, and `why` must take each name that a line begins with.
    /// Gives that line.
    #[track_caller]
    pub fn assert_fault(&self, words: &[&str]) -> String {
        self.assert_fault_under("modern", words)
    }

    #[track_caller]
    pub fn assert_fault_under(&self, rules: &str, words: &[&str]) -> String {
        let out = exits(1, framewalk("check --rules").arg(rules).arg(self.saved())).out;
        assert_why_takes_the_items(rules, &self.path, &out);
        let line = out.lines().find(|line| words.iter().all(|word| line.contains(word)));
        line.unwrap_or_else(|| panic!("no line has {words:?}:\n{out}")).into()
    }
}

/// `printed` is what `check` printed for `world`.
#[track_caller]
pub fn assert_why_takes_the_items(rules: &str, world: &Path, printed: &str) {
    let prefix = format!("{}: ", world.display());
    let items = printed.lines().filter_map(|line| Some(line.split_once(&prefix)?.1.split_once(": ")?.0));
    let items: BTreeSet<_> = items.collect();
    assert!(!items.is_empty(), "{printed}");
    for item in items {
        let told = exits(0, framewalk("why --rules").arg(rules).arg(world).arg(item)).out;
        assert!(told.contains(item.split('"').nth(1).unwrap_or(item)), "{item}: {told}");
    }
}
