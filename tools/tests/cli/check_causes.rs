//! `framewalk check` gives each fault its own cause, and passes what only looks like it.

use serde_json::{Value, json};

use crate::check::assert_passes_under;
use crate::house::{House, assert_why_takes_the_items};
use crate::{assert_says, exits, file_of, framewalk, worlds};

/// A low pyramid, 5 m across, with its top at this point.
fn mound([x, y, z]: [f32; 3]) -> Vec<[f32; 3]> {
    let rim = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0)];
    [[x, y, z]].into_iter().chain(rim.map(|(east, north)| [x + 2.5 * east, y + 2.5 * north, -0.1])).collect()
}

fn world_file(name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(worlds().join(name)).unwrap()).unwrap()
}

/// The vault's house and its cellar, which stand exactly on the land, moved up by `metres`.
fn raised_vault(metres: f64) -> tempfile::TempPath {
    let mut world = world_file("vault.world.json");
    for block in world["blocks"].as_array_mut().unwrap() {
        for list in ["cells", "buildings"] {
            for item in block.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten() {
                item["position"][2] = (item["position"][2].as_f64().unwrap() + metres).into();
            }
        }
    }
    file_of(world.to_string())
}

#[test]
fn a_bank_of_earth_rises_through_the_corner_of_a_room() {
    let mut house = House::gltf();
    house.add_fan("bank", &mound([5.5, -4.0, 1.2]));
    let line = house.assert_fault(&["bank: rises through the floor of kitchen", "at (4.", "lower it there"]);
    house.assert_fault_under("retail", &[&line[..line.find(", to ").unwrap()]]);
}

#[test]
fn a_bank_rises_through_a_room_that_was_found_from_its_portals() {
    let mut house = House::unmarked();
    assert_passes_under("modern", house.saved());
    house.add_fan("bank", &mound([5.5, -4.0, 1.2]));
    house.assert_fault(&["bank: rises through the floor of kitchen"]);
}

#[test]
fn a_leak_has_its_hole_and_its_path() {
    let mut house = House::unmarked();
    house.delete("kitchen-window-portal");
    let line =
        house.assert_fault(&["\"kitchen\": leaks to the outdoors near (", "The viewer draws the path: ("]);
    let hole = line.split_once("near (").unwrap().1.split_once(')').unwrap().0;
    let hole: Vec<f32> = hole.split(", ").map(|number| number.parse().unwrap()).collect();
    assert!(
        (hole[0] - 3.0).abs() < 1.0 && (hole[1] + 4.0).abs() < 0.6 && (hole[2] - 1.7).abs() < 0.8,
        "{line}"
    );
}

#[test]
fn a_level_ground_stands_above_the_floors() {
    let mut house = House::gltf();
    house.node("ground")["translation"] = json!([0, 0.4, 0]);
    for room in ["hall", "parlour", "kitchen", "bedroom"] {
        house.assert_fault(&[&format!("ground: rises through the floor of {room}, to 0.25 m")]);
    }
}

#[test]
fn a_bank_that_stops_at_the_wall_and_a_shelf_that_pokes_through_it_pass() {
    let mut house = House::gltf();
    house.add_fan("bank", &mound([7.0, -2.0, 1.2]));
    house.add_fan("shelf", &[[3.5, 1.0, 0.9], [6.5, 1.0, 0.9], [6.5, 2.0, 0.9], [3.5, 2.0, 0.9]]);
    assert_passes_under("modern", house.saved());
}

#[test]
fn a_doorway_is_sunk_in_the_land() {
    let world = raised_vault(-0.3);
    let warned = exits(0, framewalk("check").arg(&world)).err;
    assert_says(&warned, &["warning: ", "is 0.30 m under the land at", "raise the building"]);
    assert_why_takes_the_items("modern", &world, &warned);
}

#[test]
fn a_cellar_shows_under_a_building_that_floats() {
    let world = raised_vault(0.6);
    let out = exits(1, framewalk("check").arg(&world)).out;
    assert_says(&out, &["sticks 0.60 m out of the land under building 7070:0", "reach the ground"]);
    assert!(!out.contains("is in sight"), "{out}");
    assert_why_takes_the_items("modern", &world, &out);
}

#[test]
fn a_slit_with_the_land_behind_it_is_only_a_warning() {
    let printed = exits(0, &mut framewalk("check cottage.world.json"));
    assert_says(&printed.err, &["warning: ", "cell 966C0102: sticks 0.10 m out of the land"]);
}

#[test]
fn an_opening_names_the_room_that_it_leads_into_and_explains_what_is_seen_through_it() {
    let mut house = House::converted();
    // It is the hall's last portal, so no other gets a new index.
    house.cell("hall")["portals"]
        .as_array_mut()
        .unwrap()
        .retain(|portal| portal["name"] != "kitchen-door-portal");
    house.portal("kitchen", "kitchen-door-portal")["to_portal"] = (-1).into();
    house.assert_fault(&["hall: has an opening with no portal", "into kitchen; put a portal in it"]);
    let out = exits(1, framewalk("check").arg(&house.path)).out;
    assert!(!out.contains("is in sight"), "{out}");
}

#[test]
fn a_room_is_bare_where_its_shell_is_too_small() {
    let mut house = House::converted();
    let shell = house.json["blocks"][0]["buildings"][0]["mesh"].as_u64().unwrap() as usize;
    for position in house.json["meshes"][shell]["positions"].as_array_mut().unwrap() {
        position[2] = (position[2].as_f64().unwrap() + 1.5).into();
    }
    house.assert_fault(&[
        "is in sight",
        "because the shell of house does not cover",
        "close the shell there",
    ]);
}

#[test]
fn a_room_with_a_view_is_not_seen_outside() {
    let mut house = House::converted();
    house.cell("kitchen")["seen_outside"] = false.into();
    house.assert_fault_under(
        "retail",
        &["is in sight", "because kitchen is not seen_outside; set that to true"],
    );
}

#[test]
fn a_long_list_is_cut_by_kind_and_says_how_many_more_it_has() {
    let mut house = House::converted();
    house.portal("hall", "kitchen-door-portal")["to_portal"] = (-1).into();
    let closets = (0..25).map(|number| json!({"id": format!("{:04X}", 0x200 + number), "portals": []}));
    house.json["blocks"][0]["cells"].as_array_mut().unwrap().extend(closets);
    let (cut, whole) = (
        exits(1, framewalk("check").arg(house.saved())),
        exits(1, framewalk("check --all").arg(&house.path)),
    );
    assert_says(&cut.out, &["is unmatched", "and 5 more unreachable rooms; --all lists them"]);
    assert_eq!([&cut, &whole].map(|printed| printed.out.matches("is unreachable").count()), [20, 25]);
    assert_eq!(cut.err, whole.err);
}
