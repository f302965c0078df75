//! Extensions that are passed over, and the one warning of what is left out.

use serde_json::json;

use crate::assert_says;
use crate::builder::Gltf;
use crate::shapes::*;

#[test]
fn an_extension_that_only_animates_never_refuses_a_file() {
    let mut file = Gltf::triangle();
    for list in ["extensionsUsed", "extensionsRequired"] {
        file.json[list] = json!(["KHR_animation_pointer", "KHR_interactivity"]);
    }
    let target =
        json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/cameras/0/yfov"}}});
    file.json["animations"] =
        json!([{"channels": [{"sampler": 0, "target": target}], "samplers": [{"input": 0, "output": 0}]}]);
    assert_eq!(file.level().triangles().len(), 1);
}

#[test]
fn all_that_would_show_and_is_left_out_is_one_warning() {
    let mut file = Gltf::triangle();
    let (faces, lines) = (file.primitive().clone(), json!({"mode": 1, "attributes": {"POSITION": 0}}));
    file.json["meshes"][0]["primitives"] = json!([faces, lines, lines]);
    file.json["extensionsUsed"] = json!(["KHR_materials_sheen", "KHR_xmp_json_ld", "KHR_texture_basisu"]);
    file.json["animations"] = json!([{"channels": [], "samplers": []}]);
    file.json["nodes"][0]["extensions"] = json!({"EXT_mesh_gpu_instancing": {"attributes": {"_COLOR_0": 0}}});
    let level = file.level();
    assert_eq!(level.file.warnings.len(), 1);
    assert_says(&level.warnings(), &["colours of instances"]);
    assert_says(
        &level.warnings(),
        &["KHR_materials_sheen", "motion (animation 0)", "points and lines", "1 more"],
    );
    assert!(!level.warnings().contains("xmp") && !level.warnings().contains("basisu"));
}

#[test]
fn a_hidden_node_hides_what_is_beneath_it_but_a_portal_still_joins() {
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let mut file = Gltf::triangle();
    let group = file.node(json!({"extensions": hidden}), None);
    let child = file.add("secret", &[TRIANGLE.to_vec()], Some(group));
    file.json["nodes"][child]["extensions"] = json!({"KHR_node_visibility": {"visible": true}});
    file.json["extensionsRequired"] = json!(["KHR_node_visibility"]);
    assert_eq!((file.level().triangles().len(), file.model_file().model.parts.len()), (1, 1));

    let mut file = two_rooms(&[]);
    let portal = file.add("way-portal", &[door()], None);
    file.json["nodes"].as_array_mut().unwrap().iter_mut().for_each(|node| {
        if node["name"].as_str().is_some_and(|name| name.ends_with("-portal")) {
            node["extensions"] = hidden.clone();
        }
    });
    assert!(file.json["nodes"][portal]["extensions"].is_object());
    assert_eq!(file.level().ways(), ["hall > kitchen", "kitchen > hall"]);
}

#[test]
fn a_chunk_of_an_unknown_kind_is_passed_over() {
    let mut file = Gltf::triangle();
    file.write("test.bin", &file.bytes);
    file.json["buffers"][0]["uri"] = "test.bin".into();
    let mut bytes = file.glb();
    let kind = bytes.len() - file.bytes.len() - 4;
    bytes[kind..kind + 4].copy_from_slice(b"NOTE");
    assert_eq!(framewalk::gltf::read(file.write("test.glb", bytes)).unwrap().blocks.len(), 1);
}
