//! World files that must be refused, by name.

use framewalk::files;
use serde_json::{Value, json};

use crate::{Folder, assert_says, hut, read_hut, with};

#[test]
fn a_bad_value_is_named_with_its_item() {
    let level = json!([{"mesh": 9, "min": 0, "ideal": 0, "max": 0}]);
    let cases: [(&str, Value, &[&str]); _] = [
        ("/version", json!(2), &["version: is 2"]),
        ("/materials/0/color", json!("red"), &["materials[0].color", "#rrggbb"]),
        ("/materials/0/color", json!("#+10203"), &["materials[0].color", "#rrggbb"]),
        ("/materials/0/blend", json!("glass"), &["materials[0].blend", "additive"]),
        ("/materials/0/texture", json!("gone.png"), &["material 0, texture \"gone.png\"", "no file"]),
        ("/materials/0/texture", json!("."), &["material 0, texture", "no file"]),
        ("/materials/0/texture", json!("test.world.json"), &["material 0, texture", "PNG"]),
        ("/meshes/0/positions/1", json!([1, 2, 3, 4]), &["meshes[0].positions[1]", "3 numbers"]),
        ("/meshes/0/positions/1/0", json!(1e39), &["meshes[0].positions[1][0]"]),
        ("/meshes/0/positions/1/0", json!(1e9), &["mesh 0, position 1", "out of range"]),
        ("/meshes/0/subsets/0/indices/2", json!(3), &["mesh 0, subset 0", "position 3"]),
        ("/meshes/0/subsets/0/indices/2", json!(1.5), &["indices[2]", "whole number"]),
        ("/meshes/0/subsets/0/indices/2", json!(1u64 << 32), &["indices[2]", "whole number"]),
        ("/meshes/0/subsets/0/material", json!(1), &["mesh 0, subset 0, material", "number 1"]),
        ("/meshes/0/levels", level, &["mesh 0, level 0, mesh", "number 9"]),
        ("/meshes/0/uvs", json!([[0, 0]]), &["mesh 0, uvs"]),
        ("/blocks/-", json!({"id": "0xa9b4"}), &["block A9B4", "twice"]),
        ("/blocks/-", json!({}), &["blocks[1]", "missing field `id`"]),
        ("/blocks/0/id", json!("FFFF"), &["block FFFF", "off the map"]),
        ("/blocks/0/id", json!(7070), &["blocks[0].id", "string"]),
        ("/blocks/0/heights", json!(vec![0; 80]), &["blocks[0].heights", "81 numbers"]),
        ("/blocks/0/terrain_material", json!(4), &["block A9B4, terrain, material"]),
        ("/blocks/0/cells/1/id", json!("010A"), &["block A9B4, cell 010A", "twice"]),
        ("/blocks/0/cells/1/id", json!("0001"), &["cell 0001", "0100"]),
        ("/blocks/0/cells/1/mesh", json!(-1), &["cells[1].mesh", "whole number"]),
        ("/blocks/0/cells/1/rotation", json!([0, 0, 0, 0]), &["cell 010B, rotation"]),
        ("/blocks/0/cells/1/portals/0/to", json!("hall"), &["portals[0].to", "outside"]),
        ("/blocks/0/cells/1/portals/0/to", json!("1111010A"), &["cell 010B, portal 0", "another block"]),
        ("/blocks/0/cells/1/portals/0/side", json!(2), &["portals[0].side", "0 to 1"]),
        ("/blocks/0/cells/1/portals/0/polygon", json!([]), &["cell 010B, portal 0, polygon"]),
        ("/blocks/0/buildings/0/mesh", json!(1), &["building 0, mesh", "number 1"]),
        (
            "/blocks/0/buildings/0/bsp",
            json!({"plane": [1, 0, 0, 0], "portals": [1]}),
            &["building 0", "portal 1"],
        ),
        ("/blocks/0/objects/0/cell", json!("0200"), &["object 0", "no cell 0200"]),
        ("/blocks/0/objects/0/scale", json!(1e300), &["object 0", "scale"]),
        ("/blocks/0/objects/0/scale", json!([1, 2]), &["objects[0].scale", "3 numbers"]),
    ];
    for (pointer, value, words) in cases {
        let error = read_hut(&[(pointer, value)]).expect_err(pointer);
        assert_says(&error, &["test.world.json: "]);
        assert_says(error, words);
    }
}

#[test]
fn another_version_is_refused_as_such_whatever_its_fields() {
    assert_says(Folder::new().read_world(r#"{"blocks": 3, "version": 2}"#).unwrap_err(), &["version: is 2"]);
}

#[test]
fn every_truncation_is_refused() {
    let (folder, text) = (Folder::new(), hut().to_string());
    for length in 1..text.len() {
        assert_says(folder.read_world(&text[..length]).unwrap_err(), &["cut short"]);
    }
}

#[test]
fn what_is_no_world_file_is_refused() {
    let folder = Folder::new();
    assert_says(folder.read_world("").unwrap_err(), &["is empty"]);
    assert_says(folder.read_world("[]").unwrap_err(), &["begins with '['", "world file"]);
    assert_says(folder.read_world(b"{\"caf\xE9\": 1}").unwrap_err(), &["UTF-8"]);
    assert_says(folder.read_world(format!("{} {{}}", hut())).unwrap_err(), &["trailing characters"]);
    assert_says(folder.read_world(r#"{"version": NaN}"#).unwrap_err(), &["version", "finite"]);
    assert_says(files::read_world(folder.path("gone")).unwrap_err(), &["gone: cannot be read"]);
}

#[test]
fn endless_nesting_is_refused() {
    let depth = 100_000;
    let bsp = r#"{"plane": [1, 0, 0, 0], "pos": "#.repeat(depth) + "null" + &"}".repeat(depth);
    let text =
        with(hut(), &[("/blocks/0/buildings/0/bsp", json!("BSP"))]).to_string().replace("\"BSP\"", &bsp);
    assert_says(Folder::new().read_world(text).unwrap_err(), &["buildings[0].bsp", "127 deep"]);
}

#[test]
fn a_huge_file_is_refused_by_its_length() {
    let folder = Folder::new();
    std::fs::File::create(folder.path("huge")).unwrap().set_len((512 << 20) + 1).unwrap();
    assert_says(files::read_world(folder.path("huge")).unwrap_err(), &["over 512 MiB"]);
}

#[test]
fn a_huge_texture_is_refused_by_its_header() {
    let folder = Folder::new();
    image::GrayImage::new(8193, 1).save(folder.path("wide.png")).unwrap();
    let error = folder.read_world(with(hut(), &[("/materials/0/texture", json!("wide.png"))]).to_string());
    assert_says(error.unwrap_err(), &["texture \"wide.png\"", "8193 by 1", "8192"]);
}

#[test]
fn textures_past_the_limit_are_refused_before_any_is_decoded() {
    let folder = Folder::new();
    image::GrayImage::new(8192, 8192).save(folder.path("large.png")).unwrap();
    let materials = (0..9).map(|number| {
        let name = format!("{number}.png");
        std::fs::copy(folder.path("large.png"), folder.path(&name)).unwrap();
        json!({"color": "#ffffff", "texture": name})
    });
    let text = with(hut(), &[("/materials", materials.collect())]).to_string();
    let heap = allocation_counter::measure(|| {
        assert_says(
            folder.read_world(text).unwrap_err(),
            &["material 8, texture \"8.png\"", "536870912 texels"],
        );
    });
    assert!(heap.bytes_max < 16 << 20, "{} bytes", heap.bytes_max);
}

#[test]
fn millions_of_empty_objects_are_refused_unparsed() {
    let text = format!(r#"{{"version": 1, "blocks": [{}"#, "{},".repeat(1 << 22));
    assert_says(
        crate::Folder::new().read_world(text).unwrap_err(),
        &["test.world.json", "over 4194304 JSON objects"],
    );
}
