//! What is made of each extension that a file names.

use framewalk_walk::names::without_ending;
use framewalk_walk::{Invalid, require};
use gltf_json::{Node, Root};
use serde_json::Value;

use super::nodes::descend;
use crate::files::Warnings;

const READ: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_meshopt_compression",
    "EXT_texture_webp",
    "KHR_lights_punctual",
    "KHR_materials_emissive_strength",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_mesh_quantization",
    "KHR_meshopt_compression",
    "KHR_node_visibility",
    "KHR_texture_transform",
];

/// These change nothing in a scene that stands still: they animate it, or give it sound, physics, choices or notes.
const UNSEEN: &[&str] = &[
    "AGI_articulations",
    "EXT_instance_features",
    "EXT_mesh_features",
    "EXT_mesh_manifold",
    "EXT_property_animation",
    "EXT_structural_metadata",
    "KHR_animation_pointer",
    "KHR_audio",
    "KHR_audio_emitter",
    "KHR_collision_shapes",
    "KHR_implicit_shapes",
    "KHR_interactivity",
    "KHR_materials_variants",
    "KHR_node_hoverability",
    "KHR_node_selectability",
    "KHR_physics_rigid_bodies",
    "KHR_xmp",
    "KHR_xmp_json_ld",
    "MSFT_audio_emitter",
    "MSFT_lod",
    "OMI_physics_body",
    "OMI_physics_joint",
    "OMI_physics_shape",
];

/// These store data in another form. A file that does not require one has the plain form too.
const ENCODINGS: &[&str] =
    &["EXT_texture_avif", "KHR_draco_mesh_compression", "KHR_texture_basisu", "MSFT_texture_dds"];

/// Refuses a file that cannot be drawn without an extension that is not read.
pub fn check_required(file: &Value) -> Result<(), Invalid> {
    for name in file["extensionsRequired"].as_array().into_iter().flatten() {
        require!(
            name.as_str().is_some_and(|name| READ.contains(&name) || UNSEEN.contains(&name)),
            format_args!("extension {name}"),
            "is required by the file and is not supported; export without it"
        );
    }
    Ok(())
}

/// Names the extensions that may show, and are not read.
pub fn warn_of_unread(root: &Root, warnings: &mut Warnings) {
    for name in &root.extensions_used {
        if ![READ, UNSEEN, ENCODINGS].iter().any(|list| list.contains(&name.as_str())) {
            warnings.dropped("an extension", name.escape_debug());
        }
    }
}

/// Takes the meshes and lamps from the nodes that `KHR_node_visibility` hides, and from those beneath them. Portals
/// and bounds are never drawn, so they keep theirs.
pub fn strip_hidden_nodes(nodes: &mut [Node]) {
    let is_hidden = |node: &Node| {
        let visibility = node.extensions.as_ref().and_then(|all| all.others.get("KHR_node_visibility"));
        visibility.is_some_and(|visibility| visibility["visible"] == false)
    };
    let mut is_kept = vec![false; nodes.len()];
    for (index, parent) in descend(nodes, (0..nodes.len()).filter(|&index| is_hidden(&nodes[index]))) {
        let node = &mut nodes[index];
        is_kept[index] = match &node.name {
            Some(name) => ["-portal", "-bound"].iter().any(|ending| without_ending(name, ending).is_some()),
            None => parent.is_some_and(|parent| is_kept[parent]),
        };
        node.mesh.take_if(|_| !is_kept[index]);
        node.extensions.iter_mut().for_each(|all| all.khr_lights_punctual = None);
    }
}
