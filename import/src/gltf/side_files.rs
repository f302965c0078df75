//! The other files that a glTF file is made of.

use std::path::{Path, PathBuf};

use super::document::{path_of, read_json};

/// The buffers and images that a `.gltf` or a `.glb` names, whether they exist or not, for a host that watches them.
/// There are none if its JSON cannot be read.
pub fn side_files(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = path.as_ref();
    let Ok((json, _)) = read_json(path) else { return Vec::new() };
    let items = ["buffers", "images"].into_iter().filter_map(|list| json[list].as_array()).flatten();
    let uris = items.filter_map(|item| item["uri"].as_str()).filter(|uri| !uri.starts_with("data:"));
    uris.map(|uri| path_of(path.parent().unwrap_or(path), uri)).collect()
}
