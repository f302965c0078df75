//! `framewalk why`.

use crate::house::{EXAMPLE, HOUSE, House};
use crate::{assert_says, exits, framewalk};

#[test]
fn the_root_of_a_pose_is_drawn_there_and_hidden_elsewhere() {
    let trace = exits(0, &mut framewalk("trace arwic")).out;
    let cellar = trace.split("POSE cellar\nDI ").nth(1).unwrap().lines().next().unwrap();
    for rules in ["modern", "retail"] {
        let told =
            exits(0, &mut framewalk(&format!("why arwic {} --rules {rules}", cellar.to_lowercase()))).out;
        let verdict = |pose: &str| told.lines().find(|line| line.starts_with(pose)).unwrap();
        assert_says(verdict("cellar: "), &[cellar, "is drawn"]);
        assert_says(verdict("gallery: "), &[cellar, "is hidden: "]);
    }
}

#[test]
fn an_unknown_subject_is_named() {
    assert_says(
        &exits(1, &mut framewalk("why vault.world.json larder")).err,
        &["vault.world.json", "larder"],
    );
    assert_says(
        &exits(1, &mut framewalk("why vault.world.json 01010100")).err,
        &["01010100", "not in the world"],
    );
}

#[test]
fn a_name_that_several_objects_share_gets_one_answer_a_pose() {
    let mut house = House::gltf();
    let mut twin = house.node("ground").clone();
    twin["translation"] = serde_json::json!([0, 0, 100]);
    house.add_node(twin);
    let told = exits(0, framewalk("why").arg(house.saved()).arg("ground")).out;
    let garden: Vec<_> = told.lines().filter(|line| line.starts_with("garden: ")).collect();
    assert_eq!(garden, ["garden: ground is drawn"]);
}

/// The first line of the answer for one of the house's poses.
fn verdict(world: impl AsRef<std::path::Path>, name: &str, pose: &str) -> String {
    let told = exits(0, framewalk("why").arg(world.as_ref()).args(name.split(' '))).out;
    let verdicts: Vec<_> =
        told.lines().filter_map(|line| line.strip_prefix(pose)?.strip_prefix(": ")).collect();
    assert_eq!(verdicts.len(), 1, "{told}");
    verdicts[0].into()
}

#[test]
fn an_opening_gets_one_answer_for_its_two_sides() {
    for name in ["front-door-portal", "Front-Door", "portal \"front-door-portal\""] {
        assert_says(&verdict(HOUSE, name, "doorstep"), &["of house (front-door-portal) is seen through"]);
    }
    assert_says(&verdict(HOUSE, "bedroom-window", "doorstep"), &["(bedroom-window-portal) is hidden: "]);
    assert_says(
        &verdict(HOUSE, "kitchen-door", "by-the-sofa"),
        &["of hall (kitchen-door-portal) is seen through"],
    );
}

#[test]
fn a_closed_portal_says_so() {
    let mut house = House::converted();
    house.portal("hall", "kitchen-door-portal")["closed"] = true.into();
    let mut why = framewalk("why --poses");
    let told = exits(
        0,
        why.arg(house.folder.path().join("house.poses.json")).arg(house.saved()).arg("kitchen-door"),
    )
    .out;
    let line = told.lines().find(|line| line.starts_with("by-the-sofa: ")).unwrap();
    assert_says(line, &["is hidden: ", "of hall (kitchen-door-portal) is closed"]);
}

#[test]
fn buildings_and_the_land_are_asked_about_by_name_or_id() {
    assert_eq!(verdict(HOUSE, "house", "garden"), "house is drawn");
    assert_eq!(verdict(HOUSE, "building 7F7F:0", "garden"), "house is drawn");
    for name in ["the terrain of block 966C", "building 966C:0", "cell 966C0100", "portal 0 of cell 966C0100"]
    {
        assert_says(&verdict("cottage.world.json", name, "overview"), &[&format!("{name} is ")]);
    }
    assert_says(&verdict("cottage.world.json", "the terrain", "overview"), &["the terrain of block"]);
}

#[test]
fn a_lamp_is_asked_about_by_the_name_that_its_level_gives_it() {
    assert_eq!(verdict(HOUSE, "kitchen-lamp", "by-the-sofa"), "kitchen-lamp lights the picture");
    let mut house = House::converted();
    house.portal("hall", "kitchen-door-portal")["closed"] = true.into();
    let mut why = framewalk("why --poses");
    why.arg(house.folder.path().join("house.poses.json")).arg(house.saved()).arg("kitchen-lamp");
    let lines = [
        "by-the-sofa: kitchen-lamp lights nothing in the picture: ",
        "the lamp is in kitchen, and shines through portals into the outdoors\n",
        "of kitchen (kitchen-door-portal) is in its range, and is closed",
    ];
    assert_says(&exits(0, &mut why).out, &lines);
}

#[test]
fn a_shut_door_that_faces_away_is_not_blamed() {
    // A way leads out of the parlour's window, round the house, and in by the back door, which is shut.
    let told = verdict(EXAMPLE, "table", "by-the-sofa");
    assert!(told.starts_with("table is hidden: ") && !told.contains("is closed"), "{told}");
}
