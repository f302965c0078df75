//! Exit codes, and what goes to which stream.

use crate::{assert_says, exits, file_of, framewalk};

#[test]
fn bad_usage_exits_2() {
    for line in [
        "paint arwic",
        "trace",
        "trace arwic --threads 0",
        "info arwic --fork sometimes",
        "info arwic --rules new",
    ] {
        assert_eq!(exits(2, &mut framewalk(line)).out, "");
    }
}

#[test]
fn bad_input_exits_1_and_is_named() {
    let printed = exits(1, &mut framewalk("info arwick"));
    assert_says(&printed.err, &["error: arwick", "catacombs"]);
    let world = file_of(r#"{"version": 1, "materials": [{"col"#);
    assert_says(&exits(1, framewalk("trace").arg(&world)).err, &[world.to_str().unwrap(), "cut short"]);
}

#[test]
fn global_options_go_before_or_after_the_command() {
    let before = exits(0, &mut framewalk("--threads 2 --fork always --scalar info vault.world.json"));
    let after = exits(0, &mut framewalk("info vault.world.json --threads 2 --fork always --scalar"));
    assert_eq!(before.out, after.out);
}

#[test]
fn a_closed_pipe_ends_a_command_quietly() {
    for line in ["trace cottage.world.json --poses cottage.poses.json", "info cottage.world.json"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(exits(0, framewalk(line).stdout(writer)).err, "");
    }
}
