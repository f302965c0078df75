//! `framewalk check`, on a marked house and on copies of it that each have a fault.

use std::path::Path;

use serde_json::{Value, json};

use crate::house::{EXAMPLE, HOUSE, House};
use crate::{assert_says, exits, file_of, framewalk};

#[track_caller]
pub fn assert_passes_under(rules: &str, world: &Path) -> String {
    let output = framewalk("check --rules").arg(rules).arg(world).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && err.is_empty(), "{out}{err}");
    assert_says(&out, &["no faults", rules]);
    out
}

#[track_caller]
pub fn assert_passes(world: impl AsRef<Path>) -> String {
    assert_passes_under("retail", world.as_ref());
    assert_passes_under("modern", world.as_ref())
}

#[test]
fn the_house_passes_and_so_do_its_copies() {
    assert_says(&assert_passes(HOUSE), &["4 rooms and 16 portals"]);
    assert_passes(House::gltf().saved());
    assert_passes(House::converted().saved());
}

#[test]
fn the_example_house_passes() {
    assert_passes_under("modern", Path::new(EXAMPLE));
}

#[test]
fn arwic_passes() {
    assert_passes("arwic");
}

#[test]
fn the_catacombs_pass() {
    assert_passes("catacombs");
}

#[test]
fn the_house_converts_to_a_world_file_with_the_same_trace() {
    let house = House::converted();
    let poses = house.folder.path().join("house.poses.json");
    let trace = exits(0, framewalk("trace").arg(HOUSE)).out;
    assert_says(&trace, &["POSE garden", "DC ov=1", "DI 7F7F01"]);
    assert_eq!(exits(0, framewalk("trace").arg(&house.path).arg("--poses").arg(poses)).out, trace);
}

#[test]
fn a_concave_portal() {
    let mut house = House::gltf();
    let notched = [[0.0, 0.0], [-0.8, 0.6], [-0.8, -0.6], [0.8, -0.6], [0.8, 0.6]];
    house.reshape("kitchen-window-portal", &notched.map(|[x, y]| [x, y, 0.0]));
    house.assert_fault(&["house.gltf", "kitchen-window-portal", "is concave", "split it"]);
}

#[test]
fn a_bent_portal() {
    let mut house = House::gltf();
    let bent = [[-0.8, -0.6, 0.0], [0.8, -0.6, 0.0], [0.8, 0.6, 0.2], [-0.8, 0.6, 0.0]];
    house.reshape("kitchen-window-portal", &bent);
    house.assert_fault(&["kitchen-window-portal", "is bent", "flatten it"]);
}

#[test]
fn a_reversed_portal() {
    let mut house = House::converted();
    house.portal("kitchen", "kitchen-door-portal")["polygon"].as_array_mut().unwrap().reverse();
    house.assert_fault(&["of kitchen (kitchen-door-portal)", "is reversed", "reverse its polygon"]);

    let mut house = House::converted();
    house.building_portal("front-door-portal")["side"] = 1.into();
    house.assert_fault(&["of house (front-door-portal)", "is reversed"]);
}

#[test]
fn a_twin_of_another_outline() {
    let mut house = House::gltf();
    let mut twin = house.node("kitchen-door-portal").clone();
    (twin["name"], twin["scale"]) = ("hatch-portal".into(), json!([1, 0.6, 0.6]));
    house.add_node(twin);
    house.assert_fault(&["kitchen-door-portal", "is unmatched", "hatch-portal", "delete one"]);
}

#[test]
fn a_portal_with_no_way_back() {
    let mut house = House::converted();
    house.portal("hall", "kitchen-door-portal")["to_portal"] = (-1).into();
    house.assert_fault(&["of hall (kitchen-door-portal)", "is unmatched", "no portal of kitchen"]);

    let mut house = House::converted();
    let building = house.json["blocks"][0]["buildings"][0].as_object_mut().unwrap();
    building.remove("bsp");
    building["portals"].as_array_mut().unwrap().retain(|portal| portal["name"] != "back-door-portal");
    house.assert_fault(&["of hall (back-door-portal)", "is unmatched", "not seen from outdoors"]);
}

#[test]
fn a_portal_that_leads_nowhere() {
    for (place, reason) in
        [([15.0, 1.2, 15.0], "no room is on either side"), ([0.0, 1.3, 0.0], "on both sides")]
    {
        let mut house = House::gltf();
        let mesh = house.node("back-door-portal")["mesh"].clone();
        house.add_node(json!({"name": "stray-portal", "mesh": mesh, "translation": place}));
        house.assert_fault(&["stray-portal", "leads nowhere", reason, "move it"]);
    }

    let mut house = House::converted();
    house.portal("hall", "kitchen-door-portal")["to"] = "0177".into();
    house.assert_fault(&["of hall (kitchen-door-portal)", "leads nowhere", "0177"]);
}

#[test]
fn an_opening_with_no_portal() {
    let mut house = House::gltf();
    house.delete("kitchen-window-portal");
    let line = house.assert_fault(&["kitchen: has an opening with no portal", "put a portal in it"]);
    let place = line.split_once("near (").unwrap().1.split_once(')').unwrap().0;
    let place: Vec<f32> = place.split(", ").map(|number| number.parse().unwrap()).collect();
    assert!((2.2..=3.8).contains(&place[0]) && place[1] == -4.0 && (1.1..=2.3).contains(&place[2]), "{line}");
}

#[test]
fn an_unreachable_room() {
    let mut house = House::gltf();
    house.delete("bedroom-door-portal");
    house.delete("bedroom-window-portal");
    let line = house.assert_fault(&["bedroom: is unreachable", "add a portal"]);
    let place = line.split_once("it is at (").unwrap().1.split_once(')').unwrap().0;
    let place: Vec<f32> = place.split(", ").map(|number| number.parse().unwrap()).collect();
    assert!((1.3..=4.7).contains(&place[0]) && (0.0..=3.7).contains(&place[1]), "{line}");
}

#[test]
fn a_stab_list_that_omits_a_visible_cell() {
    let mut house = House::converted();
    let hall = house.cell("hall")["id"].clone();
    house.cell("parlour")["visible"] = json!([hall]);
    house.assert_fault_under("retail", &["parlour: its stab list lacks kitchen", "add that to visible"]);
    assert_passes_under("modern", house.saved());

    let mut house = House::converted();
    house.building_portal("front-door-portal")["visible"] = json!([hall]);
    house.assert_fault_under("retail", &["of house (front-door-portal)", "its stab list lacks parlour"]);
}

#[test]
fn the_pose_of_an_omission_reproduces_it() {
    let mut house = House::gltf();
    // The bedroom's bed now stands in the garden, where no portal of the bedroom shows it.
    house.node("bed-prop")["translation"] = json!([0.0, 0.1, 7.0]);
    let mut bare = House::gltf();
    bare.node("house-building").as_object_mut().unwrap().remove("mesh");
    for (rules, house, cause) in
        [("retail", house, "it reaches into the outdoors at ("), ("modern", bare, "house has no outer shell")]
    {
        let line = house.assert_fault_under(rules, &[": is in sight", "is not drawn", cause]);
        let item = line.split(": ").nth(1).unwrap();
        let poses = file_of(line.split_once("poses file: ").unwrap().1);
        let mut why = framewalk(&format!("why --rules {rules} --poses"));
        assert_says(
            &exits(0, why.arg(&poses).arg(&house.path).arg(item)).out,
            &[&format!(": {item} is hidden")],
        );
    }
}

#[test]
fn a_building_with_no_shell() {
    let mut house = House::gltf();
    house.node("house-building").as_object_mut().unwrap().remove("mesh");
    house.assert_fault(&["is in sight", "other things", "because house has no outer shell; model"]);
    let printed = exits(1, framewalk("check").arg(&house.path));
    assert_says(&printed.err, &["has 1 fault"]);
}

#[test]
fn a_building_without_a_shell_is_found_with_no_camera_to_help() {
    let mut house = House::gltf();
    house.node("house-building").as_object_mut().unwrap().remove("mesh");
    for node in house.json["nodes"].as_array_mut().unwrap() {
        node.as_object_mut().unwrap().remove("camera");
    }
    house.assert_fault(&["is in sight", "outer shell"]);
}

#[test]
fn a_dungeon_of_one_room_passes() {
    assert_passes(file_of(
        r#"{"version": 1, "materials": [], "meshes": [],
            "blocks": [{"id": "0101", "cells": [{"id": "0100", "portals": []}]}]}"#,
    ));
}

#[test]
fn a_narrow_portal_may_lead_back_through_a_wide_and_inexact_one() {
    let mut house = House::converted();
    let wide = house.portal("hall", "kitchen-door-portal");
    wide["exact"] = false.into();
    let polygon: Vec<[f32; 3]> = serde_json::from_value(wide["polygon"].take()).unwrap();
    wide["polygon"] = polygon
        .iter()
        .map(|&[x, y, z]| json!([x, y, if z > polygon[0][2].min(polygon[2][2]) { z + 5.0 } else { z }]))
        .collect();
    assert_passes(house.saved());
}

#[test]
fn an_exit_may_be_given_from_its_other_side() {
    let text = std::fs::read(crate::worlds().join("vault.world.json")).unwrap();
    let mut world: Value = serde_json::from_slice(&text).unwrap();
    let cells = world["blocks"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .filter_map(|block| block.get_mut("cells")?.as_array_mut());
    let portals = cells.flatten().flat_map(|cell| cell["portals"].as_array_mut().unwrap());
    let mut exits = 0;
    for exit in portals.filter(|portal| portal["to"] == "outside") {
        exit["polygon"].as_array_mut().unwrap().reverse();
        exit["side"] = (1 - exit["side"].as_i64().unwrap_or(0)).into();
        exits += 1;
    }
    assert!(exits > 0);
    assert_passes(file_of(world.to_string()));
}

#[test]
fn the_rooms_of_a_building_that_has_faded_out_are_not_missed() {
    let mut house = House::converted();
    let shell = house.json["blocks"][0]["buildings"][0]["mesh"].clone();
    house.json["meshes"][shell.as_u64().unwrap() as usize]["levels"] = json!([{"mesh": shell, "min": 0, "ideal": 1, "max": 2}, {"mesh": null, "min": 9, "ideal": 9, "max": 9}]);
    // A second house, 70 m off, has eyes round it from which the first is too far to be drawn.
    let block = &mut house.json["blocks"][0];
    let (mut twin, mut rooms) = (block["buildings"][0].clone(), block["cells"].clone());
    let moved =
        |item: &mut Value| item["position"][0] = (item["position"][0].as_f64().unwrap() + 70.0).into();
    moved(&mut twin);
    rooms.as_array_mut().unwrap().iter_mut().for_each(moved);
    let renumbered =
        |item: Value| serde_json::from_str::<Value>(&item.to_string().replace("\"010", "\"020")).unwrap();
    block["buildings"].as_array_mut().unwrap().push(renumbered(twin));
    block["cells"].as_array_mut().unwrap().append(renumbered(rooms).as_array_mut().unwrap());
    assert_passes(house.saved());
}
