//! `framewalk why`.

use crate::{assert_says, exits, framewalk};

#[test]
fn the_root_of_a_pose_is_drawn_there_and_hidden_elsewhere() {
    let trace = exits(0, &mut framewalk("trace arwic")).out;
    let cellar = trace.split("POSE cellar\nDI ").nth(1).unwrap().lines().next().unwrap();
    let told = exits(0, &mut framewalk(&format!("why arwic {}", cellar.to_lowercase()))).out;
    let verdict = |pose: &str| told.lines().find(|line| line.starts_with(pose)).unwrap();
    assert_says(verdict("cellar: "), &[cellar, "is drawn"]);
    assert_says(verdict("overlook: "), &[cellar, "is hidden: "]);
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
