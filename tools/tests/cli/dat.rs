//! Folders of DAT files: `--at`, `check` and `convert`. `cottage-dat` is the cottage, from DatReaderWriter.

use std::fs;
use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

use crate::{assert_says, exits, file_of, framewalk, worlds};

const POSES: &str = "--poses cottage.poses.json";

/// What a command prints, which must succeed without a warning.
#[track_caller]
fn quietly(command: &mut Command) -> String {
    let printed = exits(0, command);
    assert_eq!(printed.err, "");
    printed.out
}

fn trace_at(place: &str) -> Command {
    let mut command = framewalk("trace cottage-dat --at");
    command.arg(place);
    command
}

/// A copy of the folder, with a change to its portal file.
fn copy_with(change: impl FnOnce(&mut Vec<u8>)) -> TempDir {
    let (copy, folder) = (TempDir::new().unwrap(), worlds().join("cottage-dat"));
    let mut portal = fs::read(folder.join("client_portal.dat")).unwrap();
    change(&mut portal);
    fs::write(copy.path().join("client_portal.dat"), portal).unwrap();
    fs::copy(folder.join("client_cell_1.dat"), copy.path().join("client_cell_1.dat")).unwrap();
    copy
}

/// A copy whose Region opens with another id.
fn damaged_copy() -> TempDir {
    copy_with(|portal| {
        let opening = [0x1300_0000_u32, 1].map(u32::to_le_bytes).concat();
        let region = portal.windows(8).position(|bytes| bytes == opening).unwrap();
        portal[region] = 1;
    })
}

#[test]
fn a_folder_gives_the_traces_of_its_world_file() {
    let [folder, file] = ["cottage-dat", "cottage.world.json"]
        .map(|world| quietly(&mut framewalk(&format!("trace {world} {POSES}"))));
    assert!(folder == file);
}

#[test]
fn at_takes_a_block_and_defaults_to_the_busiest() {
    let over_the_cottage = quietly(&mut trace_at("966C"));
    assert_says(&over_the_cottage, &["LC 966C"]);
    assert_eq!(quietly(&mut trace_at("0x966c")), over_the_cottage);
    assert_eq!(quietly(&mut framewalk("trace cottage-dat")), over_the_cottage);
    assert_ne!(quietly(&mut trace_at("956B")), over_the_cottage);
}

#[test]
fn at_takes_a_cell_indoors_or_out() {
    assert_says(&quietly(&mut trace_at("966C0101")), &["POSE at\nDI 966C0101\n"]);
    let outdoors = quietly(&mut trace_at("966C0019"));
    assert_eq!(outdoors, quietly(&mut trace_at("966C0019 [84 12 40]")));
    assert!(outdoors.contains("LC 966C") && !outdoors.contains("DI "), "{outdoors}");
}

#[test]
fn at_takes_the_games_loc_text_as_the_place_of_the_feet() {
    let pose = |forward: &str| {
        let poses = file_of(format!(
            r#"[{{"name": "at", "cell": "966C0100", "eye": [130, 132, 41.95], "forward": {forward},
                  "fov_y": 60, "size": [1280, 720]}}]"#
        ));
        quietly(framewalk("trace cottage-dat --poses").arg(&poses))
    };
    let (north, east) = (pose("[0, 1, 0]"), pose("[1, 0, 0]"));
    assert_ne!(north, east);
    for (place, expected) in [
        ("966C0100 [130 132 40.25]", &north),
        ("966c0100 130, 132, 40.25", &north),
        ("0x966C0100 [130.000000 132.000000 40.250000] 1 0 0 0", &north),
        ("Your location is: 0x966C0100 [130.0 132.0 40.25] 0.707107 0.000000 0.000000 -0.707107", &east),
    ] {
        assert_eq!(&quietly(&mut trace_at(place)), expected, "{place}");
    }
}

#[test]
fn a_place_that_is_misspelt_is_bad_usage() {
    for (place, fault) in [
        ("", "give a block"),
        ("Arwic", "give a block"),
        ("966C0100 [1 2]", "give a block"),
        ("966C0100 [1 2 NaN]", "is not a number"),
        ("966C0100 [1 2 1e9]", "out of range"),
        ("966C0100 [1 2 3] 0 0 0 0", "no rotation"),
        ("FF00", "off the map"),
    ] {
        assert_says(&exits(2, &mut trace_at(place)).err, &["--at", fault]);
    }
    assert_says(&exits(2, trace_at("966C").args(POSES.split(' '))).err, &["--at", "--poses"]);
}

#[test]
fn a_place_that_the_folder_lacks_is_an_error() {
    for (place, fault) in [
        ("A9B4", "no block A9B4"),
        ("966C0177", "no cell 966C0177"),
        ("966C0177 [130 132 40]", "no cell 966C0177"),
        ("966C0041", "no cell 966C0041"),
    ] {
        let printed = exits(1, &mut trace_at(place));
        assert_says(&printed.err, &["--at", fault]);
        assert_eq!(printed.out, "");
    }
}

#[test]
fn what_is_no_dat_folder_is_refused_by_name() {
    assert_says(&exits(1, &mut framewalk("info .")).err, &["has no client_cell_1.dat"]);
    assert_says(&exits(1, &mut framewalk("info cottage-dat/client_portal.dat")).err, &["name the folder"]);
    let cut = copy_with(|portal| portal.truncate(5000));
    assert_says(&exits(1, framewalk("check").arg(cut.path())).err, &["client_portal.dat", "cut short"]);
}

#[test]
fn check_counts_the_records_and_names_a_damaged_one() {
    let words = ["Parsed 87 records", "passed over 2", "not the last retail files", "no faults"];
    assert_says(&quietly(&mut framewalk("check cottage-dat")), &words);
    let damaged = damaged_copy();
    let printed = exits(1, framewalk("check").arg(damaged.path()));
    assert_says(&printed.out, &["client_portal.dat", "Region 0x13000000", "Parsed 86 records"]);
    assert_says(&printed.err, &["has 1 fault"]);
}

#[test]
fn a_damaged_record_is_one_warning_and_the_rest_is_walked() {
    let damaged = damaged_copy();
    let printed = exits(0, framewalk("trace --at 966C0101").arg(damaged.path()));
    assert_eq!(printed.err.lines().count(), 1, "{}", printed.err);
    assert_says(&printed.err, &["warning", "Region 0x13000000"]);
    assert_says(&printed.out, &["DI 966C0101"]);
}

#[test]
fn a_converted_block_gives_the_same_trace() {
    let out = TempDir::new().unwrap();
    let file = out.path().join("part.world.json");
    let trace = |world: &Path| quietly(framewalk(&format!("trace {POSES}")).arg(world));
    let expected = trace(Path::new("cottage-dat"));
    for options in ["--block 966C", ""] {
        exits(0, framewalk(&format!("convert {options} cottage-dat")).arg(&file));
        assert!(trace(&file) == expected, "{options}");
    }
}

#[test]
fn convert_keeps_to_its_radius_and_needs_its_block() {
    let out = TempDir::new().unwrap();
    let file = out.path().join("part.world.json");
    let absent = exits(1, framewalk("convert --block A9B4 cottage-dat").arg(&file));
    assert_says(&absent.err, &["--block", "no block A9B4"]);
    assert!(!file.exists());
    exits(0, framewalk("convert --block 956B --radius 1 cottage-dat").arg(&file));
    assert_says(&quietly(framewalk("info --json").arg(&file)), &["\"blocks\": 4,", "\"cells\": 3,"]);
}
