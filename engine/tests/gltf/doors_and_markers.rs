//! `-door` objects, named empties and custom properties.

use std::f32::consts::FRAC_PI_2;

use framewalk::glam::{Quat, Vec3};
use serde_json::json;

use crate::builder::{Gltf, y_up};
use crate::shapes::*;
use crate::{Level, assert_near, at};

const IN_HALL: [f32; 3] = [1.0, 2.0, 1.0];

/// A leaf in the cottage's inner doorway, which runs north from its hinge when it is shut.
fn add_leaf(file: &mut Gltf, name: &str, [x, y]: [f32; 2], width: f32, angle: f32) -> usize {
    let leaf = file.add(name, &cuboid([-0.02, width.min(0.0), 0.0], [0.02, width.max(0.0), 2.0]), None);
    file.json["nodes"][leaf]["translation"] = json!(y_up([x, y, 0.0]));
    file.json["nodes"][leaf]["rotation"] = json!(Quat::from_rotation_y(angle).to_array());
    leaf
}

fn sees_table(level: &Level) -> bool {
    level.shows("table", IN_HALL, Vec3::X)
}

#[test]
fn a_door_swings_about_its_origin_and_shuts_its_portal() {
    // In the middle of the wall, in each of its faces, and hung against it.
    for x in [4.0, 3.85, 4.15, 4.19] {
        let mut file = cottage();
        add_leaf(&mut file, "inner-door", [x, 1.5], 1.0, 0.0);
        let mut level = file.level();
        level.assert_clean();
        let leaf = level.object("inner-door");
        assert!(!sees_table(&level), "at {x}");
        assert!(level.shows("inner-door", IN_HALL, Vec3::X), "at {x}");
        assert!(level.shows("inner-door", [7.5, 2.0, 1.5], Vec3::NEG_X), "at {x}");

        level.world.set_door_angle(leaf, -FRAC_PI_2).unwrap();
        assert!(sees_table(&level), "at {x}");
        let hit = level.world.pick(at([x + 0.9, 3.0, 1.0]), Vec3::NEG_Y, 9.0).unwrap();
        assert!((hit.distance - 1.48).abs() < 0.001, "at {x}: {hit:?}");
        level.world.set_door_open(leaf, false).unwrap();
        assert!(!sees_table(&level), "at {x}");
    }
}

#[test]
fn a_door_that_is_modelled_open_starts_open() {
    for angle in [0.3, -1.2, FRAC_PI_2, 2.0] {
        let mut file = cottage();
        add_leaf(&mut file, "inner-door", [4.0, 1.5], 1.0, angle);
        let mut level = file.level();
        let door = level.world.door(level.object("inner-door")).unwrap();
        assert!((door.angle - angle).abs() < 0.001, "{door:?}");
        assert_near(door.middle.point() - at([0.0; 3]).point(), [4.0, 2.0, 1.0]);
        assert!(sees_table(&level));
        level.world.set_door_open(door.leaf, false).unwrap();
        assert!(!sees_table(&level));
    }
}

#[test]
fn a_portal_with_two_leaves_is_shut_when_both_are() {
    let mut file = cottage();
    add_leaf(&mut file, "south-door", [4.0, 1.5], 0.5, 0.0);
    add_leaf(&mut file, "north-door", [4.0, 2.5], -0.5, 1.0);
    let mut level = file.level();
    assert!(sees_table(&level));
    level.world.set_door_open(level.object("north-door"), false).unwrap();
    assert!(!sees_table(&level));
}

#[test]
fn a_door_that_one_sees_through_or_past_hides_nothing() {
    for (width, material) in [(1.0, json!({"alphaMode": "BLEND"})), (0.6, json!({}))] {
        let mut file = cottage();
        let leaf = add_leaf(&mut file, "inner-door", [4.0, 1.5], width, 0.0);
        file.paint(leaf, material);
        let level = file.level();
        assert!(level.world.door(level.object("inner-door")).is_some());
        assert!(sees_table(&level));
    }
}

#[test]
fn a_leaf_shuts_its_portal_only_if_it_leaves_no_more_than_cracks() {
    let panel = |[left, right, bottom, top]: [f32; 4]| cuboid([-0.02, left, bottom], [0.02, right, top]);
    let hatch =
        [[0.0, 0.45, 0.0, 2.0], [0.55, 1.0, 0.0, 2.0], [0.45, 0.55, 0.0, 1.5], [0.45, 0.55, 1.6, 2.0]];
    let sheet = vec![vec![[0.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 1.0, 2.0], [0.0, 0.0, 2.0]]];
    for (case, x, faces, is_two_sided, is_seen) in [
        ("cracks", 4.0, panel([0.01, 0.99, 0.02, 1.99]), false, false),
        ("two-sided sheet", 4.0, sheet.clone(), true, false),
        ("one-sided sheet", 4.0, sheet, false, true),
        ("hatch", 4.0, hatch.map(panel).concat(), false, true),
        ("short", 4.0, panel([0.0, 1.0, 0.0, 1.9]), false, true),
        ("narrow", 4.0, panel([0.0, 0.9, 0.0, 2.0]), false, true),
        ("clear of the wall", 4.3, panel([0.0, 1.0, 0.0, 2.0]), false, true),
    ] {
        let mut file = cottage();
        let leaf = file.add("inner-door", &faces, None);
        file.json["nodes"][leaf]["translation"] = json!(y_up([x, 1.5, 0.0]));
        file.paint(leaf, json!({"doubleSided": is_two_sided}));
        let level = file.level();
        assert!(level.world.door(level.object("inner-door")).is_some(), "{case}");
        assert_eq!(sees_table(&level), is_seen, "{case}");
    }
}

#[test]
fn a_door_of_marked_rooms_shuts_their_portal() {
    let mut file = two_rooms(&[door()]);
    file.add("table-prop", &trinket(6.0, 2.0), Some(KITCHEN));
    let leaf = file.add("wide-door", &cuboid([-0.02, 0.0, 0.0], [0.02, 4.0, HEIGHT]), None);
    file.json["nodes"][leaf]["translation"] = json!(y_up([4.0, 0.0, 0.0]));
    let mut level = file.level();
    assert!(!sees_table(&level));
    assert!(level.shows("wide-door", IN_HALL, Vec3::X));
    assert!(level.shows("wide-door", [7.0, 2.0, 1.0], Vec3::NEG_X));
    level.world.set_door_open(level.object("wide-door"), true).unwrap();
    assert!(sees_table(&level));
}

#[test]
fn a_wall_whose_name_ends_in_door_is_a_wall() {
    let mut file = cottage();
    file.json["nodes"][0]["name"] = "wall-door".into();
    let level = file.level();
    level.assert_clean();
    assert_eq!([level.world.census().cells, level.world.doors(at(IN_HALL).block()).count()], [2, 0]);
}

#[test]
fn named_empties_and_custom_properties_are_markers() {
    let mut file = cottage();
    let rotation = Quat::from_rotation_y(FRAC_PI_2).to_array();
    file.node(json!({"name": "Spawn", "translation": y_up([6.0, 3.0, 0.0]), "rotation": rotation}), None);
    let chest = file.add("chest", &trinket(1.0, 1.0), None);
    file.json["nodes"][chest]["extras"] = json!({"gold": 12});
    let level = file.level();
    let markers: Vec<_> =
        level.world.markers(at(IN_HALL).block()).map(|own| (own.name, own.extras)).collect();
    assert_eq!(markers, [("Spawn", None), ("chest", Some(r#"{"gold":12}"#))]);
    let spawn = level.world.marker("spawn").unwrap().place;
    assert_eq!(level.file.names.cell(spawn.location.cell().unwrap()), "kitchen");
    assert_near(spawn.rotation * Vec3::Y, [-1.0, 0.0, 0.0]);
}

#[test]
fn an_empty_with_no_mesh_beneath_it_is_a_marker_though_it_is_named_like_a_mesh() {
    let (mut file, names) = (cottage(), ["exit-door", "x-prop", "blue-portal"]);
    for name in names {
        file.node(json!({"name": name, "translation": y_up(IN_HALL)}), None);
    }
    let group = file.node(json!({"name": "shelf-prop"}), None);
    file.add("vase", &trinket(1.0, 1.0), Some(group));
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.world.markers(at(IN_HALL).block()).map(|own| own.name).collect::<Vec<_>>(), names);
}
