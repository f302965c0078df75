//! Transforms, primitives, accessors and instances.

use std::f32::consts::FRAC_1_SQRT_2;

use framewalk::glam::Vec3;
use serde_json::json;

use crate::builder::*;
use crate::shapes::TRIANGLE;
use crate::{area, assert_near, assert_says};

#[track_caller]
pub fn assert_draws(file: &Gltf, wanted: &[[[f32; 3]; 3]]) {
    let level = file.level();
    level.assert_clean();
    let found = level.triangles();
    assert_eq!(found.len(), wanted.len());
    found
        .as_flattened()
        .iter()
        .zip(wanted.as_flattened())
        .for_each(|(&found, &wanted)| assert_near(found, wanted));
}

#[test]
fn y_up_is_turned_to_z_up() {
    let mut file = Gltf::triangle();
    let positions = file.vectors(&[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0], [7.0, 8.0, 0.0]]);
    let normals = file.vectors(&[[0.0, 1.0, 0.0]; 3]);
    file.primitive()["attributes"] = json!({"POSITION": positions, "NORMAL": normals});
    assert_draws(&file, &[[[1.0, -3.0, 2.0], [4.0, -6.0, 5.0], [7.0, 0.0, 8.0]]]);
    assert_near(
        file.level().objects().next().unwrap().model.parts[0].mesh.vertices()[0].normal,
        [0.0, 0.0, 1.0],
    );
}

#[test]
fn a_node_is_scaled_turned_and_moved_within_its_parent() {
    let mut file = Gltf::new();
    let mesh = file.mesh(&[TRIANGLE.to_vec()]);
    let parent = file.node(json!({"matrix": [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 5, 0, 1]}), None);
    let quarter_turn = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let node = json!({"mesh": mesh, "scale": [2, 2, 2], "rotation": quarter_turn, "translation": [10, 0, 0]});
    let node = file.node(node, Some(parent));
    assert_draws(&file, &[[[10.0, 0.0, 5.0], [10.0, 4.0, 5.0], [8.0, 0.0, 5.0]]]);

    // Uneven scales above and below a rotation.
    file.json["nodes"][node]["scale"] = json!([3, 1, 1]);
    file.json["nodes"][parent]["matrix"][0] = 2.into();
    assert_draws(&file, &[[[20.0, 0.0, 5.0], [20.0, 6.0, 5.0], [18.0, 0.0, 5.0]]]);
}

#[test]
fn a_mirrored_node_keeps_its_fronts() {
    for (scale, front) in [([-1, 1, 1], 1.0), ([1, -1, 1], -1.0), ([-1, 1, -1], 1.0), ([-1, -1, -1], -1.0)] {
        let mut file = Gltf::triangle();
        file.json["nodes"][0]["scale"] = json!(scale);
        assert_near(area(file.level().triangles()[0]), [0.0, 0.0, front]);
    }
}

#[test]
fn strips_and_fans_become_triangles_with_one_front() {
    let strip = [[0.0, 1.0], [0.0, 0.0], [1.0, 1.0], [1.0, 0.0], [2.0, 1.0]];
    let fan = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0], [-1.0, 0.0]];
    for (mode, points) in [(5, strip), (6, fan)] {
        let mut file = Gltf::triangle();
        let positions = file.points(&points.map(|[x, y]| [x, y, 0.0]));
        *file.primitive() = json!({"mode": mode, "attributes": {"POSITION": positions}});
        let areas: Vec<_> = file.level().triangles().into_iter().map(area).collect();
        assert_eq!(areas, [Vec3::Z / 2.0; 3]);
    }
}

#[test]
fn points_and_lines_are_skipped_with_a_warning() {
    for mode in 0..4 {
        let mut file = Gltf::triangle();
        let faces = file.primitive().clone();
        file.json["meshes"][0]["primitives"] = json!([faces, {"mode": mode, "attributes": {"POSITION": 0}}]);
        let level = file.level();
        assert_eq!(level.triangles().len(), 1);
        assert_says(&level.warnings(), &["test.glb", "mesh 0, primitive 1", "points and lines"]);
    }
}

#[test]
fn indices_may_be_of_any_width() {
    for (component, width) in [(UNSIGNED_BYTE, 1), (UNSIGNED_SHORT, 2), (UNSIGNED_INT, 4)] {
        let mut file = Gltf::triangle();
        let bytes = [1u32, 2, 0].map(|index| index.to_le_bytes()[..width].to_vec()).concat();
        file.primitive()["indices"] = file.accessor(&bytes, component, "SCALAR", 3).into();
        assert_draws(&file, &[[TRIANGLE[1], TRIANGLE[2], TRIANGLE[0]]]);
    }
}

#[test]
fn accessors_may_be_interleaved() {
    let mut file = Gltf::triangle();
    let rows = TRIANGLE.map(|corner| bytes_of(&[&[0.25, 0.75], &y_up(corner)[..]].concat()));
    let uvs = file.accessor(&rows.concat(), FLOAT, "VEC2", 3);
    file.json["bufferViews"][1]["byteStride"] = 20.into();
    file.json["accessors"][0]["bufferView"] = 1.into();
    file.json["accessors"][0]["byteOffset"] = 8.into();
    file.primitive()["attributes"]["TEXCOORD_0"] = uvs.into();
    assert_draws(&file, &[TRIANGLE]);
    let level = file.level();
    let mesh = &level.objects().next().unwrap().model.parts[0].mesh;
    assert_eq!(
        mesh.vertices().iter().map(|vertex| vertex.uv.to_array()).collect::<Vec<_>>(),
        [[0.25, 0.75]; 3]
    );
}

#[test]
fn a_sparse_accessor_replaces_stored_elements_or_zeros() {
    let mut file = Gltf::triangle();
    let moved = [[5.0, 0.0, 0.0], [0.0, 6.0, 0.0]];
    let (places, values) = (file.view(&[1, 2]), file.view(&bytes_of(moved.map(y_up).as_flattened())));
    file.json["accessors"][0]["sparse"] = json!({
        "count": 1,
        "indices": {"bufferView": places, "componentType": UNSIGNED_BYTE},
        "values": {"bufferView": values},
    });
    assert_draws(&file, &[[TRIANGLE[0], moved[0], TRIANGLE[2]]]);

    file.json["accessors"][0].as_object_mut().unwrap().remove("bufferView");
    file.json["accessors"][0]["sparse"]["count"] = 2.into();
    assert_draws(&file, &[[[0.0; 3], moved[0], moved[1]]]);
}

#[test]
fn positions_may_be_quantized() {
    let mut file = Gltf::triangle();
    file.json["extensionsRequired"] = json!(["KHR_mesh_quantization"]);
    let shorts = [0i16, 0, 0, 2, 0, 0, 0, 0, -1].map(i16::to_le_bytes).concat();
    file.primitive()["attributes"]["POSITION"] = file.accessor(&shorts, SHORT, "VEC3", 3).into();
    assert_draws(&file, &[TRIANGLE]);

    let bytes = file.accessor(&[0, 0, 0, 127, 0, 0, 0, 0, -128i8].map(i8::cast_unsigned), BYTE, "VEC3", 3);
    file.json["accessors"][bytes]["normalized"] = true.into();
    file.primitive()["attributes"]["POSITION"] = bytes.into();
    assert_draws(&file, &[[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]]);
}

#[test]
fn the_copies_of_a_quantized_mesh_share_it() {
    let mut file = Gltf::triangle();
    let shorts = [0u16, 0, 0, 60_000, 0, 0, 0, 30_000, 0].map(u16::to_le_bytes).concat();
    file.primitive()["attributes"]["POSITION"] = file.accessor(&shorts, UNSIGNED_SHORT, "VEC3", 3).into();
    file.json["nodes"][0]["scale"] = json!([1e-4, 1e-4, 1e-4]);
    file.node(json!({"mesh": 0, "scale": [2e-4, 2e-4, 2e-4]}), None);
    assert_draws(&file, &[6.0, 12.0].map(|side| [[0.0; 3], [side, 0.0, 0.0], [0.0, 0.0, side / 2.0]]));
    let meshes: Vec<_> = file.level().objects().map(|object| object.model.parts[0].mesh.identity()).collect();
    assert_eq!(meshes, [meshes[0]; 2]);
}

#[test]
fn nodes_and_gpu_instances_of_one_mesh_share_it() {
    let mut file = Gltf::triangle();
    let (places, scales) =
        (file.points(&[[0.0, 5.0, 0.0], [0.0, 9.0, 0.0]]), file.vectors(&[[1.0; 3], [2.0; 3]]));
    let instancing =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places, "SCALE": scales}}});
    file.node(json!({"mesh": 0, "translation": [1, 0, 0], "extensions": instancing}), None);
    let copies = [
        [[1.0, 5.0, 0.0], [3.0, 5.0, 0.0], [1.0, 6.0, 0.0]],
        [[1.0, 9.0, 0.0], [5.0, 9.0, 0.0], [1.0, 11.0, 0.0]],
    ];
    assert_draws(&file, &[TRIANGLE, copies[0], copies[1]]);
    let meshes: Vec<_> = file.level().objects().map(|object| object.model.parts[0].mesh.identity()).collect();
    assert_eq!(meshes, [meshes[0]; 3]);
}

#[test]
fn shape_keys_have_the_weights_of_the_node_or_else_of_the_mesh() {
    let mut file = Gltf::triangle();
    let (up, east) = (file.points(&[[0.0, 0.0, 4.0]; 3]), file.points(&[[1.0, 0.0, 0.0]; 3]));
    file.primitive()["targets"] = json!([{"POSITION": up}, {"POSITION": east}]);
    assert_draws(&file, &[TRIANGLE]);

    let moved = |east: f32, up: f32| TRIANGLE.map(|[x, y, z]| [x + east, y, z + up]);
    file.json["meshes"][0]["weights"] = json!([0.5, -1]);
    file.node(json!({"mesh": 0, "weights": [0.25, 3]}), None);
    assert_draws(&file, &[moved(-1.0, 2.0), moved(3.0, 1.0)]);
}

#[test]
fn shape_keys_move_normals_tangents_coordinates_and_colours() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"] = json!({
        "POSITION": 0,
        "NORMAL": file.points(&[[0.0, 0.0, 1.0]; 3]),
        "TANGENT": file.vectors(&[[1.0, 0.0, 0.0, -1.0]; 3]),
        "TEXCOORD_0": file.vectors(&[[0.25, 0.5]; 3]),
        "COLOR_0": file.vectors(&[[1.0, 0.0, 0.0, 0.2]; 3]),
    });
    file.primitive()["targets"] = json!([{
        "NORMAL": file.points(&[[1.5, 0.0, 0.0]; 3]),
        "TANGENT": file.points(&[[0.0, 0.0, -1.5]; 3]),
        "TEXCOORD_0": file.vectors(&[[1.0, -1.0]; 3]),
        "COLOR_0": file.vectors(&[[-2.0, 2.0, 0.0]; 3]),
    }]);
    file.json["meshes"][0]["weights"] = json!([0.5]);
    file.paint(0, json!({"alphaMode": "BLEND"}));
    let level = file.level();
    let mesh = &level.objects().next().unwrap().model.parts[0].mesh;
    let (vertex, tangent) = (mesh.vertices()[0], mesh.tangents()[0]);
    assert_near(vertex.normal, [0.6, 0.0, 0.8]);
    assert_near(tangent.truncate(), [0.8, 0.0, -0.6]);
    assert_eq!((tangent.w, vertex.uv.to_array(), vertex.color), (-1.0, [0.75, 0.0], [0, 255, 0, 51]));
}

#[test]
fn a_mirror_turns_a_tangent_and_keeps_the_bitangent_on_the_surface() {
    let mut file = Gltf::triangle();
    file.primitive()["attributes"]["TANGENT"] = file.vectors(&[[1.0, 0.0, 0.0, 1.0]; 3]).into();
    let mesh_of = |file: &Gltf| file.level().objects().next().unwrap().model.parts[0].mesh.clone();
    assert!(mesh_of(&file).tangents().is_empty(), "without normals, tangents are to be ignored");

    file.primitive()["attributes"]["NORMAL"] = file.points(&[[0.0, 0.0, 1.0]; 3]).into();
    for (scale, along) in [([1, 1, 1], 1.0), ([-1, 1, 1], -1.0)] {
        file.json["nodes"][0]["scale"] = json!(scale);
        let mesh = mesh_of(&file);
        let (normal, tangent) = (mesh.vertices()[0].normal, mesh.tangents()[0]);
        assert_near(tangent.truncate(), [along, 0.0, 0.0]);
        assert_near(normal.cross(tangent.truncate()) * tangent.w, [0.0, 1.0, 0.0]);
    }
}

#[test]
fn a_node_that_is_scaled_to_nothing_covers_nothing() {
    let mut file = Gltf::triangle();
    file.json["nodes"][0]["scale"] = json!([0, 0, 0]);
    assert_eq!(file.level().triangles().into_iter().map(area).sum::<Vec3>(), Vec3::ZERO);
}

#[test]
fn meshes_under_one_transform_keep_a_shared_corner_to_the_bit() {
    let mut file = Gltf::new();
    let turned =
        json!({"scale": [0.7, 0.7, 0.7], "rotation": [0.0, 0.6, 0.0, 0.8], "translation": [3.3, 0.1, 7.7]});
    let (parent, corner) = (file.node(turned, None), [0.1, 0.2, 0.3]);
    for far in [-400.3, 9.7, 333.1] {
        file.add("piece", &[vec![corner, [far, 0.9, 0.3], [far, 5.1, 2.9]]], Some(parent));
    }
    let blocks = file.read().unwrap().blocks;
    assert!(blocks.len() > 1);
    let mut corners = Vec::new();
    for (block, object) in
        blocks.iter().flat_map(|block| block.objects.iter().map(move |object| (block, object)))
    {
        let part = &object.model.parts[0];
        let placed = object.transform * part.transform;
        let origin = placed.position + block.id().offset_from(blocks[0].id());
        corners.push((origin, placed.rotation, part.scale, part.mesh.vertices()[0].position));
    }
    assert_eq!(corners, [corners[0]; 3]);
}
