//! Containers, scenes and cameras.

use std::f32::consts::FRAC_1_SQRT_2;

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use framewalk::Projection;
use framewalk::gltf::{self, ORIGIN};
use serde_json::{Value, json};

use crate::builder::{Gltf, y_up};
use crate::shapes::*;
use crate::{Level, assert_near, assert_says};

fn lens() -> Value {
    json!({"type": "perspective", "perspective": {"yfov": 0.75, "aspectRatio": 2, "znear": 0.1}})
}

#[test]
fn a_gltf_with_its_buffer_beside_it_or_in_it_is_the_same_as_a_glb() {
    let mut file = Gltf::triangle();
    let wanted = file.level().triangles();
    file.write("my data.bin", &file.bytes);
    for uri in [
        "my%20data.bin".into(),
        format!("data:application/octet-stream;base64,{}", BASE64.encode(&file.bytes)),
    ] {
        file.json["buffers"][0]["uri"] = uri.into();
        let plain = format!("{:#}", file.json);
        let resaved =
            format!("\u{FEFF}{}", plain.replace('\n', "\r\n").replace("\"count\": 3", "\"count\": 3.0"));
        for text in [plain, resaved] {
            assert_eq!(Level::new(gltf::read(file.write("test.gltf", text)).unwrap()).triangles(), wanted);
        }
    }
}

#[test]
fn the_default_scene_is_read_or_else_the_first_or_else_every_node() {
    let mut file = Gltf::triangle();
    file.add("other", &trinket(0.0, 0.0), None);
    file.json["scenes"] = json!([{"nodes": [0]}, {"nodes": [1]}]);
    assert_eq!(file.level().triangles().len(), 1);
    file.json["scene"] = 1.into();
    assert_eq!(file.level().triangles().len(), 2);
    file.json.as_object_mut().unwrap().retain(|key, _| !key.starts_with("scene"));
    assert_eq!(file.level().triangles().len(), 3);
}

#[test]
fn an_empty_scene_is_a_warning() {
    let level = Gltf::new().level();
    assert!(level.file.blocks.is_empty());
    assert_says(&level.warnings(), &["nothing to draw"]);
}

#[test]
fn an_unknown_extension_is_refused_by_name_only_if_it_is_required() {
    let mut file = Gltf::triangle();
    file.json["extensionsUsed"] = json!(["KHR_draco_mesh_compression"]);
    assert_eq!(file.level().triangles().len(), 1);
    file.json["extensionsRequired"] = json!(["KHR_materials_unlit", "KHR_draco_mesh_compression"]);
    assert_says(
        &file.read().unwrap_err().to_string(),
        &["test.glb", "KHR_draco_mesh_compression", "not supported"],
    );
}

#[test]
fn a_camera_is_a_pose_in_the_room_that_holds_it() {
    let mut file = two_rooms(&[door()]);
    let (camera, to_the_west) = (file.push("cameras", lens()), [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2]);
    let node = json!({"name": "stove", "camera": camera, "translation": y_up([7.0, 2.0, 1.5]), "rotation": to_the_west});
    file.node(node, Some(HALL));
    let level = file.level();
    let [pose] = &level.file.poses[..] else { panic!("{:?}", level.file.poses) };
    assert_eq!((&*pose.name, pose.camera.fov_y, pose.camera.viewport), ("stove", 0.75, [1280, 640]));
    assert_eq!(level.file.names.cell(pose.camera.eye.cell().unwrap()), "kitchen");
    assert_near(pose.camera.eye.point_in(ORIGIN.block()) - ORIGIN.point(), [7.0, 2.0, 1.5]);
    assert_near(pose.camera.forward, [-1.0, 0.0, 0.0]);
    assert_near(pose.camera.up, [0.0, 0.0, 1.0]);
}

#[test]
fn poses_get_names_that_differ_and_are_no_paths() {
    let mut file = Gltf::triangle();
    let camera = file.push("cameras", lens());
    for name in ["view", "VIEW", "../up", "C:\\down", ""] {
        file.node(json!({"name": name, "camera": camera}), None);
    }
    let mut names: Vec<_> = file.level().file.poses.iter().map(|pose| pose.name.to_lowercase()).collect();
    assert!(names.iter().all(|name| !name.is_empty() && !name.contains(['/', '\\', ':'])), "{names:?}");
    names.sort();
    names.dedup();
    assert_eq!(names.len(), 5);
}

#[test]
fn a_camera_keeps_its_kind_and_its_planes() {
    let mut file = Gltf::triangle();
    for camera in [
        json!({"type": "orthographic", "orthographic": {"xmag": 2, "ymag": 4, "znear": 0, "zfar": 9}}),
        json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0.01, "zfar": 50}}),
        json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 2}}),
    ] {
        let camera = file.push("cameras", camera);
        file.node(json!({"camera": camera}), None);
    }
    let level = file.level();
    level.assert_clean();
    let cameras = level.file.poses.iter().map(|pose| pose.camera);
    let found: Vec<_> = cameras.map(|camera| (camera.projection, camera.near, camera.far)).collect();
    let (plan, perspective) = (Projection::Orthographic { height: 8.0 }, Projection::Perspective);
    assert_eq!(found, [(plan, 0.0, 9.0), (perspective, 0.01, 50.0), (perspective, 2.0, f32::INFINITY)]);
    assert_eq!(level.file.poses[0].camera.viewport, [640, 1280]);
}

#[test]
fn a_camera_with_wrong_planes_gets_the_default_ones_and_a_warning() {
    let mut file = Gltf::triangle();
    let camera = file.push("cameras", json!({"type": "perspective", "perspective": {"yfov": 1, "znear": 0}}));
    file.node(json!({"name": "macro", "camera": camera}), None);
    let level = file.level();
    assert_eq!((level.file.poses[0].camera.near, level.file.poses[0].camera.far), (0.1, 4000.0));
    assert_says(&level.warnings(), &["camera \"macro\"", "default planes"]);
}
