//! Meshopt compression.

use optimesh::vertexfilter::{self as filters, ExpMode};
use optimesh::{indexcodec, vertexcodec};
use serde_json::{Value, json};

use crate::builder::*;
use crate::clips::{SHOULDER, arm, turn};
use crate::geometry::assert_draws;
use crate::shapes::TRIANGLE;
use crate::{assert_near, assert_says};

const KHR: &str = "KHR_meshopt_compression";

fn encoded(encode: impl FnOnce(&mut [u8]) -> usize) -> Vec<u8> {
    let mut bytes = vec![0; 1 << 16];
    let length = encode(&mut bytes);
    bytes[..length].to_vec()
}

impl Gltf {
    /// An accessor of a compressed view, whose fallback buffer has no data. `how` has the extension's own fields.
    fn compressed(&mut self, name: &str, bytes: &[u8], mut how: Value, mut accessor: Value) -> usize {
        let view = self.view(bytes);
        let (stride, count) = (how["byteStride"].as_u64().unwrap(), how["count"].as_u64().unwrap());
        for field in ["buffer", "byteOffset", "byteLength"] {
            how[field] = self.json["bufferViews"][view][field].clone();
        }
        let fallback = self
            .push("buffers", json!({"byteLength": stride * count, "extensions": {name: {"fallback": true}}}));
        let stride_field = (how["mode"] == "ATTRIBUTES").then_some(stride);
        self.json["bufferViews"][view] = json!({"buffer": fallback, "byteLength": stride * count, "byteStride": stride_field, "extensions": {name: how}});
        self.json["extensionsRequired"] = json!([name]);
        (accessor["bufferView"], accessor["count"]) = (view.into(), count.into());
        self.push("accessors", accessor)
    }

    fn attribute(&mut self, bytes: &[u8], count: usize, filter: &str, component: u32, kind: &str) -> usize {
        let stride = bytes.len() / count;
        let bytes = encoded(|into| vertexcodec::encode_vertex_buffer_level(into, bytes, count, stride, 2, 1));
        let how = json!({"mode": "ATTRIBUTES", "filter": filter, "byteStride": stride, "count": count});
        self.compressed(
            KHR,
            &bytes,
            how,
            json!({"componentType": component, "type": kind, "normalized": component != FLOAT}),
        )
    }
}

fn positions() -> Vec<u8> {
    bytes_of(TRIANGLE.map(y_up).as_flattened())
}

#[test]
fn both_extensions_and_every_mode_are_read() {
    for (name, version) in [("EXT_meshopt_compression", 0), (KHR, 1)] {
        for (mode, component, stride) in
            [("TRIANGLES", UNSIGNED_SHORT, 2), ("TRIANGLES", UNSIGNED_INT, 4), ("INDICES", UNSIGNED_SHORT, 2)]
        {
            let mut file = Gltf::new();
            let bytes = encoded(|into| {
                vertexcodec::encode_vertex_buffer_level(into, &positions(), 3, 12, 2, version)
            });
            let how = json!({"mode": "ATTRIBUTES", "byteStride": 12, "count": 3});
            let points = file.compressed(name, &bytes, how, json!({"componentType": FLOAT, "type": "VEC3"}));
            let encode = if mode == "TRIANGLES" {
                indexcodec::encode_index_buffer
            } else {
                indexcodec::encode_index_sequence
            };
            let how = json!({"mode": mode, "byteStride": stride, "count": 3});
            let bytes = encoded(|into| encode(into, &[0, 1, 2]));
            let indices =
                file.compressed(name, &bytes, how, json!({"componentType": component, "type": "SCALAR"}));
            file.push(
                "meshes",
                json!({"primitives": [{"attributes": {"POSITION": points}, "indices": indices}]}),
            );
            file.node(json!({"mesh": 0}), None);
            assert_draws(&file, &[TRIANGLE]);

            // A fallback is not read, even if it names a file.
            file.json["buffers"][1]["uri"] = "absent.fallback.bin".into();
            assert_draws(&file, &[TRIANGLE]);
        }
    }
}

/// [`TRIANGLE`] with a filter on each attribute: normals of (0.6, 0, 0.8), and a colour of (1, 0.5, 0).
fn filtered(is_wide: bool) -> Gltf {
    let (mut file, mut words) = (Gltf::triangle(), [0; 9]);
    filters::encode_filter_exp(&mut words, 12, 16, TRIANGLE.map(y_up).as_flattened(), ExpMode::SharedVector);
    let points = file.attribute(words.map(u32::to_le_bytes).as_flattened(), 3, "EXPONENTIAL", FLOAT, "VEC3");
    let (normals, colors) = ([0.6, 0.8, 0.0, 0.0].repeat(3), [1.0, 0.5, 0.0, 1.0].repeat(3));
    let (normals, colors) = if is_wide {
        let (mut signed, mut unsigned) = ([0; 12], [0; 12]);
        filters::encode_filter_oct16(&mut signed, 16, &normals);
        filters::encode_filter_color16(&mut unsigned, 16, &colors);
        (
            file.attribute(signed.map(i16::to_le_bytes).as_flattened(), 3, "OCTAHEDRAL", SHORT, "VEC3"),
            file.attribute(unsigned.map(u16::to_le_bytes).as_flattened(), 3, "COLOR", UNSIGNED_SHORT, "VEC4"),
        )
    } else {
        let (mut signed, mut unsigned) = ([0; 12], [0; 12]);
        filters::encode_filter_oct8(&mut signed, 8, &normals);
        filters::encode_filter_color8(&mut unsigned, 8, &colors);
        (
            file.attribute(&signed.map(i8::cast_unsigned), 3, "OCTAHEDRAL", BYTE, "VEC3"),
            file.attribute(&unsigned, 3, "COLOR", UNSIGNED_BYTE, "VEC4"),
        )
    };
    file.primitive()["attributes"] = json!({"POSITION": points, "NORMAL": normals, "COLOR_0": colors});
    file
}

#[test]
fn the_filters_of_vertices_are_undone() {
    for is_wide in [false, true] {
        let file = filtered(is_wide);
        assert_draws(&file, &[TRIANGLE]);
        let vertex = file.level().objects().next().unwrap().model.parts[0].mesh.vertices()[0];
        assert!(vertex.normal.abs_diff_eq([0.6, 0.0, 0.8].into(), 0.01), "{vertex:?}");
        // One step of 8 linear bits is 13 steps of sRGB near black.
        let within = [1, 1, 13, 0];
        assert!(
            (0..4).all(|at| vertex.color[at].abs_diff([255, 188, 0, 255][at]) <= within[at]),
            "{vertex:?}"
        );
    }
}

#[test]
fn the_filter_of_rotations_is_undone() {
    let (mut file, mut words) = (arm(), [0; 4]);
    file.animate(SHOULDER, "rotation", "STEP", &[0.0], &[turn(0.0)]);
    filters::encode_filter_quat(&mut words, 16, &turn(180.0));
    let output = file.attribute(words.map(i16::to_le_bytes).as_flattened(), 1, "QUATERNION", SHORT, "VEC4");
    file.json["animations"][0]["samplers"][0]["output"] = output.into();
    assert_near(file.spawned().play(0.0).point("elbow", [0.0; 3].into()), [-2.0, 0.0, 1.0]);
}

#[test]
fn a_view_that_is_malformed_is_refused() {
    for (field, value, words) in [
        ("byteStride", json!(0), "do not suit"),
        ("byteStride", json!(260), "do not suit"),
        ("mode", json!("INDICES"), "do not suit"),
        ("filter", json!("QUATERNION"), "do not suit"),
        ("filter", json!("SEPIA"), "SEPIA"),
        ("count", json!(u64::MAX), "past 1024 MiB"),
        ("count", json!(3000), "damaged"),
        ("byteLength", json!(5), "damaged"),
        ("byteOffset", json!(u64::MAX), "ends past its buffer"),
    ] {
        let mut file = filtered(false);
        file.json["bufferViews"][1]["extensions"][KHR][field] = value;
        assert_says(&file.read().unwrap_err().to_string(), &["test.glb", "buffer view 1", words]);
    }
}

#[test]
fn damaged_bytes_are_read_or_refused_and_never_panic() {
    let (mut rng, mut read) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..1000 {
        let mut file = filtered(round % 2 == 0);
        let bytes = encoded(|into| indexcodec::encode_index_buffer(into, &[0, 1, 2, 2, 1, 0]));
        let how = json!({"mode": "TRIANGLES", "byteStride": 4, "count": 6});
        file.primitive()["indices"] = file
            .compressed(KHR, &bytes, how, json!({"componentType": UNSIGNED_INT, "type": "SCALAR"}))
            .into();
        if round % 4 == 0 {
            file.json["bufferViews"][2]["extensions"][KHR]["filter"] = "QUATERNION".into();
        }
        for _ in 0..3 {
            let at = rng.usize(..file.bytes.len());
            file.bytes[at] = [0, 0x80, 0xFF, rng.u8(..)][rng.usize(..4)];
        }
        match file.read() {
            Ok(_) => read += 1,
            Err(error) => assert_says(&error.to_string(), &["test.glb"]),
        }
    }
    assert!((100..900).contains(&read), "{read} were read");
}
