//! `framewalk why`.

use crate::house::House;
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
