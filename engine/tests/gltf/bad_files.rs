//! Files that are refused, with an error that names the file and the item.

use framewalk::gltf;
use serde_json::{Value, json};

use crate::assert_says;
use crate::builder::*;
use crate::shapes::*;

#[track_caller]
fn assert_refused(file: &Gltf, words: &[&str]) {
    let error = file.read().expect_err("it is read").to_string();
    assert_says(&error, &["test.glb"]);
    assert_says(&error, words);
}

/// Sets the field at a path such as `nodes/0/mesh`.
fn set(json: &mut Value, path: &str, value: Value) {
    *path.split('/').fold(json, |json, step| match step.parse::<usize>() {
        Ok(index) => &mut json[index],
        Err(_) => &mut json[step],
    }) = value;
}

#[track_caller]
fn assert_each_refused<const N: usize>(cases: [(&str, Value, &str); N]) {
    for (path, value, words) in cases {
        let mut file = Gltf::triangle();
        set(&mut file.json, path, value);
        assert_refused(&file, &[words]);
    }
}

#[test]
fn a_file_that_is_cut_short_anywhere() {
    let mut file = Gltf::triangle();
    let glb = file.glb();
    file.json["buffers"][0]["uri"] = "test.bin".into();
    file.write("test.bin", &file.bytes);
    for (name, bytes) in [("test.glb", glb), ("test.gltf", file.json.to_string().into_bytes())] {
        assert!(gltf::read(file.write(name, &bytes)).is_ok());
        for length in 0..bytes.len() {
            let error = gltf::read(file.write(name, &bytes[..length])).expect_err("it is read");
            assert_says(&error.to_string(), &[name]);
        }
    }
    file.write("test.bin", &file.bytes[..20]);
    assert_refused(&file, &["buffer 0", "20 bytes of 36"]);
}

#[test]
fn a_header_with_an_impossible_length() {
    let file = Gltf::triangle();
    for (field, length) in [(8, 0), (8, 11), (8, u32::MAX), (12, 0), (12, u32::MAX)] {
        let mut bytes = file.glb();
        bytes[field..field + 4].copy_from_slice(&length.to_le_bytes());
        let error = gltf::read(file.write("test.glb", bytes)).expect_err("it is read");
        assert_says(&error.to_string(), &["test.glb"]);
    }
}

#[test]
fn a_file_of_another_kind() {
    assert_each_refused([
        ("asset/version", json!("1.0"), "glTF 2.0"),
        ("asset", json!(7), "asset.version"),
        ("nodes/0/mesh", json!("first"), "nodes[0].mesh"),
        ("buffers/0/uri", json!("data:;base64,@@@"), "buffer 0"),
        ("buffers/0/uri", json!("absent.bin"), "absent.bin"),
    ]);
}

#[test]
fn nodes_in_a_cycle_or_with_two_parents() {
    let mut file = Gltf::triangle();
    let child = file.node(json!({"name": "child"}), Some(0));
    file.json["nodes"][child]["children"] = json!([0]);
    assert_refused(&file, &["node \"thing\"", "beneath itself"]);
    file.json["scenes"] = json!([]);
    assert_refused(&file, &["beneath itself"]);
    assert_each_refused([
        ("nodes/0/children", json!([0]), "beneath itself"),
        ("scenes/0/nodes", json!([0, 0]), "two parents"),
    ]);
}

#[test]
fn an_index_out_of_range() {
    assert_each_refused([
        ("scene", json!(7), "scene 7"),
        ("scenes/0/nodes", json!([7]), "node 7"),
        ("nodes/0/children", json!([7]), "node 7"),
        ("nodes/0/mesh", json!(7), "mesh 7"),
        ("nodes/0/mesh", json!(-1), "nodes[0].mesh"),
        ("nodes/0/camera", json!(7), "camera 7"),
        ("nodes/0/extensions/KHR_lights_punctual/light", json!(7), "light 7"),
        ("nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/SCALE", json!(7), "accessor 7"),
        ("meshes/0/primitives/0/attributes/POSITION", json!(7), "accessor 7"),
        ("meshes/0/primitives/0/indices", json!(7), "accessor 7"),
        ("meshes/0/primitives/0/material", json!(7), "material 7"),
        ("meshes/0/primitives/0/mode", json!(7), "mode"),
        ("accessors/0/bufferView", json!(7), "buffer view 7"),
        ("accessors/0/componentType", json!(7), "componentType"),
        ("accessors/0/type", json!("MAT4"), "accessor 0"),
        ("bufferViews/0/buffer", json!(7), "buffer 7"),
    ]);
}

#[test]
fn data_out_of_range() {
    assert_each_refused([
        ("accessors/0/count", json!(4), "3 elements of 4"),
        ("accessors/0/byteOffset", json!(u64::MAX), "accessor 0"),
        ("bufferViews/0/byteOffset", json!(u64::MAX), "buffer view 0"),
        ("bufferViews/0/byteLength", json!(40), "buffer view 0"),
        ("bufferViews/0/byteStride", json!(u64::MAX), "buffer view 0"),
    ]);

    let mut file = Gltf::triangle();
    file.primitive()["indices"] = file.accessor(&[0, 1, 3], UNSIGNED_BYTE, "SCALAR", 3).into();
    assert_refused(&file, &["node \"thing\"", "vertex 3 of 3"]);

    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["NORMAL"] = file.vectors(&[[0.0, 1.0, 0.0]; 2]).into();
    assert_refused(&file, &["NORMAL", "2 elements for 3 vertices"]);

    let mut file = Gltf::triangle();
    let indices = json!({"bufferView": file.view(&[3]), "componentType": UNSIGNED_BYTE});
    file.json["accessors"][0]["sparse"] =
        json!({"count": 1, "indices": indices, "values": {"bufferView": 0}});
    assert_refused(&file, &["accessor 0", "element 3 of 3"]);
}

#[test]
fn a_number_that_is_not_finite() {
    for number in [f32::NAN, f32::INFINITY] {
        for name in ["thing", "hall-room", "door-portal"] {
            let mut file = Gltf::new();
            file.add(name, &[vec![TRIANGLE[0], TRIANGLE[1], [0.0, number, 0.0]]], None);
            assert_refused(&file, &[name, "POSITION", "not finite"]);
        }
        let mut file = Gltf::triangle();
        file.primitive()["attributes"]["TEXCOORD_0"] = file.vectors(&[[number, 0.0]; 3]).into();
        assert_refused(&file, &["node \"thing\""]);

        let mut file = Gltf::triangle();
        let places = file.vectors(&[[number, 0.0, 0.0]]);
        set(
            &mut file.json,
            "nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION",
            places.into(),
        );
        assert_refused(&file, &["node \"thing\""]);
    }
    assert_each_refused([
        ("nodes/0/translation", json!([1e39, 0, 0]), "not finite"),
        ("nodes/0/rotation", json!([0, 0, 0, 0]), "not finite"),
    ]);
}

#[test]
fn a_camera_that_cannot_see() {
    for (yfov, scale) in [(0.0, 1), (4.0, 1), (1.0, 0)] {
        let mut file = Gltf::triangle();
        file.push("cameras", json!({"type": "perspective", "perspective": {"yfov": yfov, "znear": 0.1}}));
        file.node(json!({"name": "blind", "camera": 0, "scale": ([scale; 3])}), None);
        assert_refused(&file, &["node \"blind\""]);
    }
}

#[test]
fn absurd_sizes_and_counts() {
    let zeros = |count: u64| json!({"componentType": FLOAT, "type": "VEC3", "count": count});
    assert_each_refused([
        ("nodes/0/translation", json!([1e9, 0, 0]), "12000 m"),
        ("nodes/0/scale", json!([1e30, 1e30, 1e30]), "12000 m"),
        ("buffers/0/byteLength", json!(u64::MAX), "buffer 0"),
        ("accessors/0", zeros(u64::MAX), "accessor 0"),
        ("accessors/0", zeros(3_000_000), "at most 2097152"),
        ("accessors/0/count", json!(50_000_000), "vertices and indices"),
    ]);

    let mut file = Gltf::triangle();
    let places = file.push("accessors", zeros(2_000_000));
    set(&mut file.json, "nodes/0/extensions/EXT_mesh_gpu_instancing/attributes/TRANSLATION", places.into());
    assert_refused(&file, &["node \"thing\"", "meshes"]);

    let mut file = two_rooms(&[door()]);
    for _ in 0..20 {
        file.add("door-portal", &[door()], None);
    }
    assert_refused(&file, &["door-portal", "shares its place"]);
}

#[test]
fn json_nested_absurdly_deep() {
    let text = format!("{{\"extras\": {}", "[".repeat(100_000));
    let error = gltf::read(Gltf::new().write("test.gltf", text)).expect_err("it is read");
    assert_says(&error.to_string(), &["test.gltf"]);
}

#[test]
fn nodes_nested_absurdly_deep_are_read_without_recursion() {
    let mut file = Gltf::triangle();
    let chain = (1..50_000).map(|child| json!({"children": [child]}));
    file.json["nodes"] = chain.chain([json!({"mesh": 0})]).collect();
    assert_eq!(file.level().triangles().len(), 1);
}

#[test]
fn a_texture_that_is_absent_or_no_image() {
    for (uri, words) in [
        ("absent.png", "absent.png"),
        ("maps", "there is no file"),
        ("", "there is no file"),
        ("a%00b.png", "there is no file"),
        ("maps/notes.png", "cannot be decoded"),
        ("maps/short.png", "cannot be decoded"),
        ("maps/wide.png", "8193 by 1"),
    ] {
        let mut file = Gltf::triangle();
        file.write("maps/notes.png", "paint it red");
        file.write("maps/short.png", &png(&[[9; 4]; 4])[..45]);
        file.write("maps/wide.png", png(&[[9; 4]; 8193]));
        file.texture(json!({"uri": uri}));
        assert_refused(&file, &["material 0", "image 0", words]);
    }
}

#[test]
fn a_portal_or_a_bound_of_too_many_triangles() {
    let strips = |count: u16| -> Vec<_> {
        let edge = |strip: u16| [4.0, 4.0 * f32::from(strip) / f32::from(count)];
        (0..count).map(|strip| wall(edge(strip), edge(strip + 1))).collect()
    };
    two_rooms(&strips(512)).level().assert_clean();
    assert_refused(&two_rooms(&strips(513)), &["portal \"door-portal\"", "1026 triangles", "at most 1024"]);
    let mut file = two_rooms(&[door()]);
    file.add("hall-bound", &strips(513), Some(HALL));
    assert_refused(&file, &["room \"hall\", bound", "1026 triangles", "at most 1024"]);
}

/// The error of a file that is refused without the heap ever holding 16 MiB.
#[track_caller]
fn refusal_from_headers(path: &std::path::Path) -> String {
    let mut error = String::new();
    let heap = allocation_counter::measure(|| error = gltf::read(path).expect_err("it is read").to_string());
    assert!(heap.bytes_max < 16 << 20, "{} bytes were taken before {error}", heap.bytes_max);
    error
}

/// Lengthens a file with zeros, which take no room on most disks.
fn pad(path: &std::path::Path, length: u64) {
    std::fs::File::options().write(true).open(path).unwrap().set_len(length).unwrap();
}

#[test]
fn buffers_past_the_limit_are_refused_by_their_lengths() {
    let mut file = Gltf::triangle();
    pad(&file.write("large.bin", ""), 600 << 20);
    for _ in 0..2 {
        file.push("buffers", json!({"uri": "large.bin", "byteLength": 600 << 20}));
    }
    assert_says(&refusal_from_headers(&file.write("test.glb", file.glb())), &["buffer 2", "past 1024 MiB"]);
}

#[test]
fn textures_past_the_limit_are_refused_by_their_headers_and_unused_ones_do_not_count() {
    let mut file = Gltf::triangle();
    let mut large = std::io::Cursor::new(Vec::new());
    image::GrayImage::new(8192, 8192).write_to(&mut large, image::ImageFormat::Png).unwrap();
    file.write("large.png", large.get_ref());
    pad(&file.write("large.bin", ""), 900 << 20);
    let view = file.view(large.get_ref());
    for number in 0..9 {
        let image = if number % 2 == 0 { json!({"bufferView": view}) } else { json!({"uri": "large.png"}) };
        let source = file.push("images", image);
        let index = file.push("textures", json!({"source": source}));
        let node = file.add("poster", &[TRIANGLE.to_vec()], None);
        file.paint(node, json!({"pbrMetallicRoughness": {"baseColorTexture": {"index": index}}}));
    }
    let posters = std::mem::replace(&mut file.json["scenes"][0]["nodes"], json!([0]));
    assert_eq!(file.level().triangles().len(), 1);

    file.json["scenes"][0]["nodes"] = posters;
    file.push("buffers", json!({"uri": "large.bin", "byteLength": 900 << 20}));
    let error = refusal_from_headers(&file.write("test.glb", file.glb()));
    assert_says(&error, &["material 8, image 8", "past 536870912 texels"]);
}
