//! `--occlusion`, and the views of its workings.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_says, exits, file_of, framewalk};

/// A red wall 10 m a side, and a green square 2 m a side that stands 6 m behind it.
const WALL_AND_SQUARE: &str = r##"{"version": 1, "materials": [{"color": "#ff0000"}, {"color": "#00ff00"}],
    "meshes": [{"positions": [[-5, 0, 0], [5, 0, 0], [5, 0, 10], [-5, 0, 10]],
                "subsets": [{"material": 0, "indices": [0, 1, 2, 0, 2, 3]}]},
               {"positions": [[-1, 0, 0], [1, 0, 0], [1, 0, 2], [-1, 0, 2]],
                "subsets": [{"material": 1, "indices": [0, 1, 2, 0, 2, 3]}]}],
    "blocks": [{"id": "0101", "objects": [{"mesh": 0, "position": [96, 96, 0]}, {"mesh": 1, "position": [96, 102, 4]}]}]}"##;
const BEFORE_THE_WALL: &str =
    r#"[{"name": "wall", "cell": "0101", "eye": [96, 84, 5], "forward": [0, 1, 0], "size": [160, 90]}]"#;

/// Renders the wall with `flags`, and gives the folder and what was printed.
fn render(flags: &str, seen_from: Option<&Path>) -> (TempDir, String) {
    let (out, world, poses) = (TempDir::new().unwrap(), file_of(WALL_AND_SQUARE), file_of(BEFORE_THE_WALL));
    let mut command = framewalk(&format!("render --flat {flags} --poses"));
    command.arg(&poses).arg(&world).arg("--out").arg(out.path());
    if let Some(path) = seen_from {
        command.arg("--seen-from").arg(path);
    }
    let printed = exits(0, &mut command).out;
    (out, printed)
}

fn picture(flags: &str, seen_from: Option<&Path>) -> image::RgbImage {
    image::open(render(flags, seen_from).0.path().join("wall.png")).unwrap().into_rgb8()
}

#[test]
fn it_is_on_under_modern_rules_and_changes_the_draws_but_no_byte() {
    let read =
        |out: &TempDir| ["wall.png", "wall.pfm"].map(|name| std::fs::read(out.path().join(name)).unwrap());
    let (whole, printed) = render("--depth --occlusion off", None);
    assert_says(&printed, &["objects=2"]);
    for flags in ["--depth", "--depth --occlusion on"] {
        let (culled, printed) = render(flags, None);
        assert_says(&printed, &["objects=1"]);
        assert!(read(&culled) == read(&whole), "{flags}");
    }
    assert_says(&render("--rules retail --occlusion on", None).1, &["objects=2"]);
    assert_says(&exits(2, &mut framewalk("info arwic --occlusion maybe")).err, &["--occlusion", "on, off"]);
}

#[test]
fn another_camera_sees_what_was_left_out() {
    let aside = file_of(
        r#"[{"name": "aside", "cell": "0101", "eye": [112, 92, 5], "forward": [-16, 10, 0], "size": [200, 100]}]"#,
    );
    let [on, off] = ["on", "off"].map(|switch| picture(&format!("--occlusion {switch}"), Some(&aside)));
    let shows = |picture: &image::RgbImage, color| picture.pixels().any(|pixel| pixel.0 == color);
    assert_eq!(on.dimensions(), (200, 100));
    assert!(shows(&on, [255, 0, 0]) && !shows(&on, [0, 255, 0]) && shows(&off, [0, 255, 0]));

    let none = file_of("[]");
    let printed = exits(1, framewalk("render cottage.world.json --seen-from").arg(&none));
    assert_says(&printed.err, &[none.to_str().unwrap(), "no pose"]);
}

#[test]
fn the_debug_views_show_the_wall_and_nothing_while_occlusion_is_off() {
    let (plain, middle, corner) = (picture("", None), (70, 45), (2, 2));
    let buffer = picture("--debug occlusion-buffer", None);
    assert!(buffer[middle] != plain[middle] && buffer[corner] == plain[corner]);
    let outlined = picture("--debug occluders", None);
    // The wall's left edge is 5 m aside and 12 m ahead, which is 32.5 pixels from the middle.
    assert_eq!(outlined[(47, 45)].0, [30, 110, 255]);
    assert!(picture("--debug occluders,occlusion-buffer --occlusion off", None) == plain);
}

#[test]
fn bench_times_it_against_other_options() {
    let (world, poses) = (file_of(WALL_AND_SQUARE), file_of(BEFORE_THE_WALL));
    let bench = |against: &str| {
        let mut command = framewalk("bench --json --gpu --seconds 0 --poses");
        command.arg(&poses).arg(&world).args(["--against", against]);
        command
    };
    let figures: Value = serde_json::from_str(&exits(0, &mut bench("--occlusion off")).out).unwrap();
    assert_eq!([&figures["triangles"], &figures["other_triangles"]], [&json!(2), &json!(4)]);
    for key in ["other_commands", "other_walk_us", "other_submit_us"] {
        assert!(figures[key].as_f64().unwrap() > 0.0, "{key}");
    }
    assert_says(&exits(2, &mut bench("--flat")).err, &["--against", "--flat", "options of every command"]);
    assert_says(&exits(1, &mut bench("nowhere")).err, &["--against", "nowhere"]);
}
