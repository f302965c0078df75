//! `framewalk render`.

use std::path::Path;

use image::RgbImage;
use tempfile::TempDir;

use crate::{assert_says, exits, file_of, framewalk};

/// From the street, through a window of the cottage and on through a door.
const LOOK_IN: &str = r#"[{"name": "café window", "cell": "966C002E", "eye": [143.69, 132.94, 42.82], "forward": [-0.9, -0.42, -0.13], "size": [320, 180]}]"#;

fn draw(flags: &str) -> RgbImage {
    let (out, poses) = (TempDir::new().unwrap(), file_of(LOOK_IN));
    let folder = out.path().join("new folder");
    let mut command = framewalk(&format!("render cottage.world.json {flags} --poses"));
    let printed = exits(0, command.arg(&poses).arg("--out").arg(&folder));
    let path = folder.join("café window.png");
    assert_says(&printed.out, &[path.to_str().unwrap(), "commands=", "gpu_calls="]);
    image::open(path).unwrap().into_rgb8()
}

fn files_in(folder: &Path) -> usize {
    std::fs::read_dir(folder).unwrap().count()
}

#[test]
fn a_flat_picture_has_the_files_colours_on_black_however_it_is_submitted() {
    let flat = draw("--flat");
    assert_eq!(flat.dimensions(), (320, 180));
    let world = std::fs::read_to_string(crate::worlds().join("cottage.world.json")).unwrap();
    let mut colors: Vec<_> = flat.pixels().map(|pixel| pixel.0).collect();
    colors.sort_unstable();
    colors.dedup();
    assert!(colors.len() > 3, "{colors:?}");
    for [r, g, b] in colors.into_iter().filter(|&color| color != [0; 3]) {
        assert!(world.contains(&format!("#{r:02x}{g:02x}{b:02x}")), "{r} {g} {b}");
    }
    assert!(draw("--flat --submit direct") == flat);
    let smooth = crate::share_unlike(&draw("--flat --msaa 4 --reversed-depth"), &flat);
    assert!(smooth > 0.0 && smooth < 0.05, "only edges differ, but {smooth} of the picture does");
}

#[test]
fn each_debug_view_makes_a_picture_of_its_own() {
    let mut pictures = vec![draw("--rules retail")];
    for name in ["portals", "views", "panels", "runs", "depth", "portals,panels"] {
        let picture = draw(&format!("--rules retail --debug {name}"));
        assert!(!pictures.contains(&picture), "{name}");
        pictures.push(picture);
    }
}

#[test]
fn the_depth_map_has_metres_ahead_from_the_bottom_row_up_and_infinity_where_nothing_is() {
    let (out, world) = (TempDir::new().unwrap(), file_of(crate::ONE_QUAD));
    let pose =
        r#"[{"name": "v1.2", "cell": "0101", "eye": [96, 92, 1], "forward": [0, 1, 0], "size": [24, 16]}]"#;
    let poses = file_of(pose);
    for flags in ["", "--rules retail", "--standard-depth", "--msaa 4 --reversed-depth"] {
        let mut command = framewalk(&format!("render --depth {flags} --poses"));
        exits(0, command.arg(&poses).arg(&world).arg("--out").arg(out.path()));
        let pfm = std::fs::read(out.path().join("v1.2.pfm")).unwrap();
        let floats = pfm.strip_prefix(b"Pf\n24 16\n-1.0\n").unwrap().as_chunks().0;
        assert_eq!(floats.len(), 24 * 16);
        // The square stands on the eye's level, so it is in the upper half alone.
        let [below, above] = [4, 12].map(|row| f32::from_le_bytes(floats[row * 24 + 10]));
        assert!(below == f32::INFINITY && (above - 4.0).abs() < 1e-3, "{flags}: {below} and {above}");
    }
}

#[test]
fn a_bad_pose_writes_nothing_anywhere() {
    let out = TempDir::new().unwrap();
    let poses = file_of(LOOK_IN.replace("café window", "../escaped"));
    let mut command = framewalk("render cottage.world.json --poses");
    assert_says(&exits(1, command.arg(&poses).arg("--out").arg(out.path().join("in"))).err, &["../escaped"]);
    assert_eq!(files_in(out.path()), 0);
}

#[test]
fn a_closed_pipe_loses_no_picture() {
    let (out, (reader, writer)) = (TempDir::new().unwrap(), std::io::pipe().unwrap());
    drop(reader);
    let pose = LOOK_IN.trim_matches(['[', ']']);
    let poses = file_of(format!("[{pose}, {}]", pose.replace("café", "second")));
    exits(
        0,
        framewalk("render cottage.world.json --poses")
            .arg(&poses)
            .arg("--out")
            .arg(out.path())
            .stdout(writer),
    );
    assert_eq!(files_in(out.path()), 2);
}
