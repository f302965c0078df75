//! `framewalk bench`. No time is held against a limit here.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::{assert_says, exits, file_of, framewalk};

/// In the cottage and before it.
fn two_poses() -> tempfile::TempPath {
    let all = std::fs::read(crate::worlds().join("cottage.poses.json")).unwrap();
    let mut poses: Vec<Value> = serde_json::from_slice(&all).unwrap();
    poses.truncate(2);
    poses.iter_mut().for_each(|pose| pose["size"] = json!([64, 36]));
    file_of(Value::from(poses).to_string())
}

fn figures(options: &str) -> Value {
    let line = format!("bench cottage.world.json --json --seconds 0 {options} --poses");
    let printed = exits(0, framewalk(&line).arg(&*two_poses()).env("RUST_LIB_BACKTRACE", "0"));
    assert!(!printed.err.contains("warning"), "{}", printed.err);
    serde_json::from_str(&printed.out).unwrap()
}

#[track_caller]
fn assert_positive(figures: &Value, keys: &[&str]) {
    for key in keys {
        assert!(figures[key].as_f64().is_some_and(|figure| figure > 0.0), "{key} in {figures}");
    }
}

#[test]
fn the_figures_are_medians_of_the_poses_that_trace_prints() {
    let line = "bench vault.world.json --poses vault.poses.json --json --seconds 0 --rules retail";
    let figures: Value = serde_json::from_str(&exits(0, &mut framewalk(line)).out).unwrap();
    let rows = figures["poses"].as_array().unwrap();
    let trace = exits(0, &mut framewalk("trace vault.world.json --poses vault.poses.json --commands")).out;
    let traced =
        trace.split("POSE ").skip(1).map(|pose| json!([pose.lines().next(), pose.lines().count() - 1]));
    assert!(traced.eq(rows.iter().map(|row| json!([row["name"], row["commands"]]))));
    for key in
        ["walk_us", "serial_us", "reference_us", "front_half_us", "ns_per_command", "commands", "triangles"]
    {
        let mut by_pose: Vec<_> = rows.iter().map(|row| row[key].as_f64().unwrap()).collect();
        by_pose.sort_by(f64::total_cmp);
        assert_eq!(figures[key].as_f64(), Some(by_pose[by_pose.len() / 2]), "{key}");
        assert_positive(&figures, &[key]);
    }
    assert_positive(&figures, &["world_bytes"]);
    assert!(figures.get("adapter").is_none());
}

#[test]
fn the_hash_follows_the_commands_and_nothing_else() {
    let hash = &figures("--threads 1")["hash"];
    assert_eq!(&figures("--threads 3 --fork always --scalar")["hash"], hash);
    let overview = exits(0, &mut framewalk("bench cottage.world.json --json --seconds 0")).out;
    assert_ne!(&serde_json::from_str::<Value>(&overview).unwrap()["hash"], hash);
}

#[test]
fn the_reference_walk_is_timed_under_retail_rules_alone() {
    let modern = figures("--gpu");
    assert_eq!((&modern["rules"], modern.get("reference_us")), (&json!("modern"), None));
    assert_positive(&modern, &["walk_us", "serial_us", "triangles", "frame_us"]);
    assert_positive(&figures("--rules retail"), &["reference_us"]);
}

#[test]
fn a_dat_folder_has_retail_rules_and_the_same_hash_in_every_run() {
    let run = || {
        let figures: Value =
            serde_json::from_str(&exits(0, &mut framewalk("bench cottage-dat --json --seconds 0")).out)
                .unwrap();
        assert_eq!(figures["rules"], "retail");
        figures["hash"].clone()
    };
    let first = run();
    (0..3).for_each(|_| assert_eq!(run(), first));
}

#[test]
fn triangles_are_those_of_the_subsets_that_are_drawn() {
    let world = file_of(crate::ONE_QUAD);
    let poses = file_of(
        r#"[{"name": "toward", "cell": "0101", "eye": [96, 90, 1], "forward": [0, 1, 0]},
            {"name": "away", "cell": "0101", "eye": [96, 60, 1], "forward": [0, -1, 0]}]"#,
    );
    for rules in ["modern", "retail"] {
        let mut command = framewalk(&format!("bench --json --seconds 0 --rules {rules} --poses"));
        let figures: Value = serde_json::from_str(&exits(0, command.arg(&poses).arg(&world)).out).unwrap();
        assert_eq!([0, 1].map(|pose| &figures["poses"][pose]["triangles"]), [2, 0], "{rules}");
    }
}

#[test]
fn only_a_fork_allocates() {
    let alone = figures("--threads 1 --fork always");
    assert_eq!(["threads", "forked_poses", "allocations"].map(|key| &alone[key]), [1, 0, 0]);
    let forked = figures("--threads 2 --fork always");
    assert_eq!(["threads", "forked_poses", "serial_allocations"].map(|key| &forked[key]), [2, 2, 0]);
    assert!(forked["allocations"].as_u64().unwrap() <= 1, "{forked}");
}

#[test]
fn a_cold_run_sleeps_before_each_sample() {
    let start = Instant::now();
    assert_positive(&figures("--cold --rules retail"), &["walk_us", "serial_us", "reference_us"]);
    let (poses, walks, rounds) = (2, 3, 3);
    assert!(start.elapsed() >= Duration::from_millis(16) * poses * walks * rounds);
}

#[test]
fn gpu_adds_submission_and_whole_frames() {
    let figures = figures("--gpu --threads 1 --rules retail");
    let times = ["submit_us", "direct_submit_us", "validated_submit_us", "frame_us", "regrouped_frame_us"];
    assert_positive(&figures, &times);
    assert!(!figures["adapter"].as_str().unwrap().is_empty());
    let counts = ["regrouped_gpu_calls", "gpu_calls", "commands"].map(|key| figures[key].as_u64().unwrap());
    assert!(0 < counts[0] && counts[0] < counts[1] && counts[1] < counts[2], "{counts:?}");
}

#[test]
fn the_table_has_a_row_for_each_pose_and_each_figure() {
    let table = exits(0, framewalk("bench cottage.world.json --seconds 0 --poses").arg(&*two_poses())).out;
    let names: Vec<_> = table.lines().filter_map(|row| row.split_whitespace().next()).collect();
    assert_eq!(names[..3], ["pose", "p000", "p001"]);
    let (json, mut keys) = (figures(""), [&names[3..], &["poses"]].concat());
    keys.sort_unstable();
    assert!(json.as_object().unwrap().keys().eq(keys), "{table}");
    assert_says(&table, &[json["hash"].as_str().unwrap()]);
}

#[test]
fn no_poses_and_a_bad_duration_are_refused() {
    let printed = exits(1, framewalk("bench cottage.world.json --poses").arg(&*file_of("[]")));
    assert_says(&printed.err, &["no pose"]);
    for seconds in ["-1", "nan", "inf", "1e30", "soon"] {
        let printed = exits(2, &mut framewalk(&format!("bench arwic --seconds={seconds}")));
        assert_says(&printed.err, &["--seconds", "0 to 3600"]);
    }
}
