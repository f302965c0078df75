//! World files and poses files, as tools write them and as people mangle them.

mod bad_worlds;
mod poses;
mod worlds;
mod written;

use std::path::PathBuf;

use framewalk::files::{self, FileError, WorldFile};
use serde_json::{Value, json};
use tempfile::TempDir;

/// A folder that goes away with the test.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    fn read_world(&self, content: impl AsRef<[u8]>) -> Result<WorldFile, FileError> {
        files::read_world(self.write("test.world.json", content))
    }
}

/// A hut of two rooms with a crate in one, with no optional field that it can do without.
fn hut() -> Value {
    let opening = |y: f32| json!([[0, y, 0], [1, y, 0], [1, y, 2], [0, y, 2]]);
    json!({
        "version": 1,
        "materials": [{"color": "#102030"}],
        "meshes": [{"positions": [[0, 0, 0], [1, 0, 0], [0, 1, 0]], "subsets": [{"material": 0, "indices": [0, 1, 2]}]}],
        "blocks": [{
            "id": "A9B4",
            "cells": [
                {"id": "010A", "portals": [{"polygon": opening(0.0), "to": "outside"}, {"polygon": opening(3.0), "to": "010B"}]},
                {"id": "010B", "portals": [{"polygon": opening(3.0), "to": "010A"}]},
            ],
            "buildings": [{"mesh": 0, "portals": [{"polygon": opening(0.0), "to": "010A"}]}],
            "objects": [{"mesh": 0}],
        }],
    })
}

/// `document` with the field or element at each JSON pointer set, whether it was there or not.
fn with(mut document: Value, edits: &[(&str, Value)]) -> Value {
    for (pointer, value) in edits {
        let (parent, key) = pointer.rsplit_once('/').unwrap();
        match document.pointer_mut(parent).unwrap() {
            Value::Array(list) if key == "-" => list.push(value.clone()),
            Value::Array(list) => list[key.parse::<usize>().unwrap()] = value.clone(),
            object => object[key] = value.clone(),
        }
    }
    document
}

fn read_hut(edits: &[(&str, Value)]) -> Result<WorldFile, FileError> {
    Folder::new().read_world(with(hut(), edits).to_string())
}

/// The text as Windows tools save it: with a byte-order mark and CRLF, in UTF-8 and in UTF-16.
fn saved_on_windows(text: &str) -> [Vec<u8>; 3] {
    let text = format!("\u{FEFF}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    [utf16(u16::to_le_bytes), utf16(u16::to_be_bytes), text.into_bytes()]
}

#[track_caller]
fn assert_says(message: impl ToString, words: &[&str]) {
    let message = message.to_string();
    for word in words {
        assert!(message.contains(word), "{message:?} lacks {word:?}");
    }
}
