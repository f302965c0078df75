//! Poses files, read and written.

use framewalk::files::{self, FileError, NamedCamera, PosesFile};
use framewalk::glam::Vec3;
use framewalk::{BlockId, Camera, Location, Projection};
use serde_json::{Value, json};

use crate::{Folder, assert_says, saved_on_windows, with};

const BLOCK: BlockId = BlockId::new(0xA9, 0xB4);

fn two_poses() -> Value {
    json!([
        {"name": "café d'Arwic", "cell": "A9B40170", "eye": [1, 2, 3], "forward": [0, 1, 0]},
        {"name": "roof", "cell": "A9B4", "eye": [4, 5, 6], "forward": [0, 0, -1], "up": [1, 0, 0], "fov_y": 90, "size": [64, 36]},
    ])
}

fn two_cameras() -> [NamedCamera; 2] {
    let cafe =
        Camera::new(Location::in_cell(BLOCK.cell(0x170), Vec3::new(1.0, 2.0, 3.0)), Vec3::Y, [1280, 720]);
    let mut roof = Camera::new(Location::in_block(BLOCK, Vec3::new(4.0, 5.0, 6.0)), Vec3::NEG_Z, [64, 36]);
    (roof.up, roof.fov_y) = (Vec3::X, 90_f32.to_radians());
    [NamedCamera::new("café d'Arwic", cafe), NamedCamera::new("roof", roof)]
}

fn read(content: impl AsRef<[u8]>) -> Result<PosesFile, FileError> {
    files::read_poses(Folder::new().write("test.poses.json", content))
}

#[test]
fn poses_are_read_with_their_defaults_however_they_were_saved() {
    let clean = format!("{:#}", two_poses());
    let respelled =
        clean.replace("A9B4", "0xa9b4").replace("90", "90.0").replace("64", "64.0").replace("roof", " roof ");
    for content in saved_on_windows(&clean).into_iter().chain([clean.into(), respelled.into()]) {
        let file = read(content).unwrap();
        assert_eq!((file.poses, file.warnings), (two_cameras().into(), vec![]));
    }
}

#[test]
fn written_poses_are_read_back_bit_for_bit() {
    let mut poses = two_cameras();
    poses[0].name = "the \"best\" view".into();
    poses[0].camera.eye = Location::in_cell(BLOCK.cell(3), Vec3::new(1.0 / 3.0, 191.999_98, -1e-7));
    let folder = Folder::new();
    files::write_poses(folder.path("out"), &poses).unwrap();
    assert_eq!(files::read_poses(folder.path("out")).unwrap().poses, poses);
}

#[test]
fn a_pose_keeps_its_kind_and_its_planes() {
    let edits = [("/0/near", json!(0.01)), ("/0/far", json!("infinite")), ("/1/fov_y", Value::Null)];
    let plan = [("/1/ortho_height", json!(12)), ("/1/near", json!(-2)), ("/1/far", json!(30))];
    let poses = read(with(with(two_poses(), &edits), &plan).to_string()).unwrap().poses;
    let found =
        [0, 1].map(|pose| poses[pose].camera).map(|camera| (camera.projection, camera.near, camera.far));
    let plan = Projection::Orthographic { height: 12.0 };
    assert_eq!(found, [(Projection::Perspective, 0.01, f32::INFINITY), (plan, -2.0, 30.0)]);
    let folder = Folder::new();
    files::write_poses(folder.path("out"), &poses).unwrap();
    assert_eq!(files::read_poses(folder.path("out")).unwrap().poses, poses);
}

#[test]
fn a_camera_that_the_format_cannot_hold_is_not_written() {
    let mut poses = two_cameras();
    poses[1].camera.ignore_portals = true;
    let error = files::write_poses(Folder::new().path("out"), &poses).unwrap_err();
    assert_says(error, &["pose \"roof\", ignore_portals"]);
}

#[test]
fn a_pose_that_cannot_be_read_back_is_not_written() {
    let mut poses = two_cameras();
    poses[1].camera.forward = Vec3::NAN;
    let path = Folder::new();
    let path = path.write("out", "earlier");
    assert_says(files::write_poses(&path, &poses).unwrap_err(), &["pose \"roof\", forward"]);
    assert_eq!(std::fs::read_to_string(path).unwrap(), "earlier");
}

#[test]
fn a_name_stays_on_its_line_and_in_its_folder() {
    let long = "é".repeat(101);
    for name in ["../up", "/etc/x", "a\\b", "C:x", "a\nPOSE b", "a\rb", "a\u{2028}b", "a\0", "", " ", &long] {
        let error = read(with(two_poses(), &[("/1/name", json!(name))]).to_string()).unwrap_err();
        assert_says(error, &["test.poses.json: pose 1, name"]);
    }
}

#[test]
fn a_bad_value_is_named_with_its_pose() {
    let cases: [(&str, Value, &[&str]); _] = [
        ("/0/name", json!("Roof"), &["poses 0 and 1", "rename"]),
        ("/1/cell", json!("A9B"), &["[1].cell", "hexadecimal"]),
        ("/1/cell", json!("A9B40041"), &["pose \"roof\", cell", "A9B40041"]),
        ("/1/cell", json!("FF00"), &["pose \"roof\", cell", "off the map"]),
        ("/1/eye", json!([1, 2]), &["[1].eye", "3 numbers"]),
        ("/1/eye", json!([1, 2, 1e30]), &["pose \"roof\", eye"]),
        ("/1/forward", json!([0, 0, 0]), &["pose \"roof\", forward"]),
        ("/1/fov_y", json!(180), &["pose \"roof\", fov_y"]),
        ("/1/ortho_height", json!(0), &["pose \"roof\", orthographic height"]),
        ("/1/near", json!(0), &["pose \"roof\", near and far"]),
        ("/1/far", json!("never"), &["[1].far", "\"infinite\""]),
        ("/1/size", json!([100_000, 100_000]), &["[1].size[0]", "1 to 8192"]),
        ("/1/size", json!([64, 0]), &["[1].size[1]", "1 to 8192"]),
    ];
    for (pointer, value, words) in cases {
        assert_says(read(with(two_poses(), &[(pointer, value)]).to_string()).expect_err(pointer), words);
    }
    assert_says(read("{}").unwrap_err(), &["begins with '{'", "poses file"]);
}

#[test]
fn an_unknown_field_and_an_empty_list_are_warned_of() {
    let file = read(with(two_poses(), &[("/0/fov", json!(45))]).to_string()).unwrap();
    assert_eq!(file.poses, two_cameras());
    assert_says(&file.warnings[0], &["test.poses.json: [0].fov", "unknown field"]);
    assert_says(&read("[]").unwrap().warnings[0], &["no poses"]);
}
