//! `framewalk trace`.

use crate::{assert_says, exits, file_of, framewalk, worlds};

fn trace(world: &str, flags: &str) -> String {
    let printed =
        exits(0, &mut framewalk(&format!("trace {world}.world.json --poses {world}.poses.json {flags}")));
    assert_eq!(printed.err, "");
    printed.out
}

#[test]
fn traces_are_the_expected_ones() {
    for world in ["cottage", "vault"] {
        let expected = std::fs::read_to_string(worlds().join(format!("{world}.trace"))).unwrap();
        let (expected, printed) = (expected.replace('\r', ""), trace(world, ""));
        // The file leaves out the poses whose trace hangs on rounding.
        let sections: Vec<_> = printed.split("POSE ").collect();
        for section in expected.split("POSE ") {
            assert!(sections.contains(&section), "{world} {:?}", section.lines().next());
        }
    }
}

#[test]
fn commands_are_the_same_at_any_thread_count_and_vector_width() {
    let commands = |flags: &str| {
        let arwic = exits(0, &mut framewalk(&format!("trace arwic --commands {flags}"))).out;
        ["cottage", "vault"].map(|world| trace(world, &format!("--commands {flags}"))).concat() + &arwic
    };
    let serial = commands("--threads 1");
    for word in ["STAGE Interior", "DRAW part=", "PUNCH vertices=", "SEAL vertices=", "CLEAR"] {
        assert!(serial.contains(word), "{word}");
    }
    for flags in ["--threads 1", "--threads 2", "--threads 8", "--threads 8 --scalar"] {
        assert!(commands(&format!("--fork always {flags}")) == serial, "{flags}");
    }
}

#[test]
fn a_world_file_without_poses_gets_one_that_shows_its_building() {
    let trace = exits(0, &mut framewalk("trace cottage.world.json")).out;
    assert_eq!(trace.lines().filter(|line| line.starts_with("POSE")).collect::<Vec<_>>(), ["POSE overview"]);
    assert_says(&trace, &["\nBLD "]);
}

#[test]
fn a_pose_in_a_cell_that_the_world_lacks_is_an_error_before_any_output() {
    let poses = file_of(
        r#"[{"name": "fine", "cell": "7070", "eye": [9, 9, 99], "forward": [0, 1, 0]},
            {"name": "lost", "cell": "70700999", "eye": [0, 0, 0], "forward": [0, 1, 0]}]"#,
    );
    let printed = exits(1, framewalk("trace vault.world.json --poses").arg(&poses));
    assert_says(&printed.err, &[poses.to_str().unwrap(), "\"lost\"", "70700999"]);
    assert_eq!(printed.out, "");
}

#[test]
fn warnings_and_an_unrooted_frame_are_told_on_standard_error() {
    let world = file_of(
        r#"{"version": 1, "author": "x", "materials": [], "meshes": [],
            "blocks": [{"id": "0101", "cells": [{"id": "0100", "portals": []}]}]}"#,
    );
    let poses = file_of(r#"[{"name": "void", "cell": "0101", "eye": [9, 9, 9], "forward": [0, 1, 0]}]"#);
    let printed = exits(0, framewalk("trace --poses").arg(&poses).arg(&world));
    assert_says(&printed.err, &["warning: ", "\"author\"", "in no cell"]);
    assert!(printed.out.starts_with("POSE void\n") && !printed.out.contains("warning"));
}

#[test]
fn a_place_outside_the_world_or_its_block_is_named() {
    let poses = file_of(r#"[{"name": "slip", "cell": "0100", "eye": [0, 0, 0], "forward": [0, 1, 0]}]"#);
    let printed = exits(0, framewalk("trace cottage.world.json --poses").arg(&poses));
    assert_says(&printed.err, &["\"slip\"", "no block 0100"]);
    let printed = exits(2, framewalk("trace arwic --at").arg("0xC6A90019 [5000 7 94]"));
    assert_says(&printed.err, &["outside block C6A9"]);
}

#[test]
fn the_detail_radius_is_how_many_rings_of_blocks_have_objects() {
    let world = file_of(crate::ONE_QUAD.replace("[-1, 0, 2]", "[-1, 0, 50]"));
    let poses = file_of(r#"[{"name": "afar", "cell": "0301", "eye": [96, 90, 1], "forward": [-1, 0, 0]}]"#);
    for rules in ["retail", "modern"] {
        for (radius, is_drawn) in [(1, false), (2, true)] {
            let mut command =
                framewalk(&format!("trace --commands --rules {rules} --detail-radius {radius} --poses"));
            let commands = exits(0, command.arg(&poses).arg(&world)).out;
            assert_eq!(commands.contains("DRAW"), is_drawn, "{rules} {radius}");
        }
    }
}

#[test]
fn an_orthographic_pose_is_skipped_under_retail_rules() {
    let plan =
        r#"{"name": "plan", "cell": "7070", "eye": [9, 9, 99], "forward": [0, 0, -1], "ortho_height": 50}"#;
    let mixed =
        file_of(format!("[{plan}, {}]", plan.replace("plan", "air").replace("ortho_height", "fov_y")));
    let printed = exits(0, framewalk("trace vault.world.json --poses").arg(&mixed));
    assert_says(&printed.err, &["\"plan\": is skipped", "--rules modern"]);
    assert!(printed.out.starts_with("POSE air\n"));
    let printed = exits(0, framewalk("trace vault.world.json --rules modern --poses").arg(&mixed));
    assert!(printed.out.starts_with("POSE plan\n"));
    let printed = exits(1, framewalk("trace vault.world.json --poses").arg(&*file_of(format!("[{plan}]"))));
    assert_says(&printed.err, &["no perspective pose", "--rules modern"]);
}
