//! The edit loop: the level's files are replaced while the viewer is open.

use std::fs;
use std::io::Write;
use std::path::Path;

use framewalk::glam::{Quat, vec3};
use framewalk::gltf::ORIGIN;
use image::RgbImage;
use serde_json::{Value, json};

use crate::house::House;
use crate::session::{Session, eventually};
use crate::{assert_says, file_of, framewalk, share_unlike};

/// In the hall, looking through the kitchen's door.
const AT_THE_KITCHEN_DOOR: &str =
    r#"[{"name": "door", "cell": "7F7F0101", "eye": [108.4, 106.2, 1.5], "forward": [1, 0, -0.2]}]"#;

/// Flying, with the overlay hidden.
fn view(level: &Path) -> Session {
    let poses = file_of(AT_THE_KITCHEN_DOOR);
    let mut session = Session::start(framewalk("view").arg(level).arg("--poses").arg(&poses), "house");
    session.send("key h");
    session.resize([480, 270]);
    session
}

/// Runs `export`, and waits until the viewer has said `words` once more.
fn await_words(session: &Session, words: &str, export: impl FnOnce()) {
    let before = session.said().matches(words).count();
    export();
    eventually(words, || (session.said().matches(words).count() > before).then_some(()));
}

fn paint(house: &mut House, color: [f32; 3]) {
    for material in house.json["materials"].as_array_mut().unwrap() {
        material["pbrMetallicRoughness"]["baseColorFactor"] = json!([color[0], color[1], color[2], 1]);
    }
}

fn without_top(picture: &RgbImage) -> RgbImage {
    image::imageops::crop_imm(picture, 0, 200, 480, 70).to_image()
}

#[test]
fn each_export_is_shown_from_the_same_camera_and_a_broken_one_is_not() {
    let mut house = House::gltf();
    let mut session = view(house.saved());
    let camera = session.camera_when("any pose", |_| true);
    let mut shown = session.shows_the_picture_of(&house.path, "");
    let mut shows_anew = |session: &Session, level: &Path| {
        let picture = session.shows_the_picture_of(level, "");
        assert!(share_unlike(&picture, &shown) > 0.2);
        shown = picture.clone();
        picture
    };

    // By renaming another file over it.
    paint(&mut house, [1.0, 0.0, 0.0]);
    let temporary = house.path.with_extension("tmp");
    fs::write(&temporary, house.json.to_string()).unwrap();
    fs::rename(&temporary, &house.path).unwrap();
    let red = shows_anew(&session, &house.path);

    // In place, with so long a pause that half a file is read.
    paint(&mut house, [0.0, 1.0, 0.0]);
    let (text, mut file) = (house.json.to_string(), fs::File::create(&house.path).unwrap());
    let (first, second) = text.as_bytes().split_at(text.len() / 2);
    await_words(&session, "cut short", || file.write_all(first).unwrap());
    let with_error = eventually("the error over the picture", || {
        Some(session.screenshot(red.dimensions())).filter(|shot| share_unlike(shot, &red) > 0.05)
    });
    assert!(share_unlike(&without_top(&with_error), &without_top(&red)) < 0.02);
    file.write_all(second).unwrap();
    shows_anew(&session, &house.path);

    // With a side file that comes only later.
    let (folder, buffer) = (house.folder.path().to_owned(), house.folder.path().join("house.bin"));
    paint(&mut house, [0.0, 0.0, 1.0]);
    house.json["buffers"][0]["uri"] = "late%20one.bin".into();
    await_words(&session, "there is no file", || _ = house.saved());
    fs::copy(&buffer, folder.join("late one.bin")).unwrap();
    shows_anew(&session, &house.path);

    // A side file alone.
    let texture =
        |color: [u8; 3]| RgbImage::from_pixel(2, 2, color.into()).save(folder.join("tiles.png")).unwrap();
    paint(&mut house, [1.0; 3]);
    house.json["images"][0] = json!({"uri": "tiles.png"});
    texture([255, 255, 255]);
    let white = shows_anew(&session, house.saved());
    texture([0, 0, 0]);
    assert!(share_unlike(&session.shows_the_picture_of(&house.path, ""), &white) > 0.05);

    assert_eq!(session.camera_when("any pose", |_| true), camera);
    assert_says(&session.said(), &["Reloaded."]);
    session.quit();
}

#[test]
fn a_shut_door_and_the_eye_outlast_an_export_that_renumbers_the_rooms() {
    let (mut house, mut shut) = (House::converted(), House::converted());
    shut.portal("hall", "kitchen-door-portal")["closed"] = true.into();
    let mut session = view(&house.path);
    let open = session.shows_the_picture_of(&house.path, "");
    session.send("key e");
    assert!(share_unlike(&session.shows_the_picture_of(shut.saved(), ""), &open) > 0.2);

    let before = session.camera_when("any pose", |_| true);
    for house in [&mut house, &mut shut] {
        house.json =
            serde_json::from_str::<Value>(&house.json.to_string().replace("\"010", "\"030")).unwrap();
    }
    await_words(&session, "Reloaded", || _ = house.saved());
    let after = session.camera_when("any pose", |_| true);
    assert_eq!((after.eye.point(), after.forward), (before.eye.point(), before.forward));
    assert_eq!(after.eye.cell().unwrap().number(), before.eye.cell().unwrap().number() + 0x200);
    session.shows_the_picture_of(shut.saved(), "");
    session.quit();
}

/// The house with a leaf in the kitchen's doorway, turned so many degrees, and a spawn before it.
fn house_with_a_door(degrees: f32) -> House {
    let turn = |degrees: f32| Quat::from_rotation_y(degrees.to_radians()).to_array();
    let mut house = House::gltf();
    house.add_fan("kitchen-door", &[[0.0, 0.0, 0.0], [0.0, 0.0, 2.15], [0.0, 1.0, 2.15], [0.0, 1.0, 0.0]]);
    house.node("kitchen-door")["translation"] = json!([1.31, 0.15, 2.3]);
    house.node("kitchen-door")["rotation"] = json!(turn(degrees));
    house.add_node(json!({"name": "spawn", "translation": [-0.2, 0.15, 1.8], "rotation": turn(-90.0)}));
    house
}

#[test]
fn the_user_starts_at_the_spawn_and_the_door_that_they_open_stays_open_under_a_new_sun() {
    let (mut house, mut open) = (house_with_a_door(0.0), house_with_a_door(-90.0));
    let mut session = Session::start(framewalk("view").arg(house.saved()), "house");
    session.send("key h v");
    session.resize([480, 270]);
    let spawn = ORIGIN.point() + vec3(-0.2, -1.8, 0.0);
    let camera = session
        .camera_when("the character's eye", |camera| (camera.eye.point() - spawn).truncate().length() < 0.3);
    assert!(camera.forward.x > 0.9, "{camera:?}");
    session.send("key f");
    session.camera_when("any pose", |_| true);
    let shut = session.shows_the_picture_of(&house.path, "");
    session.send("key e");
    let by_lamps = session.shows_the_picture_of(open.saved(), "");
    assert!(share_unlike(&shut, &by_lamps) > 0.1);

    for house in [&mut house, &mut open] {
        house.json["extensions"]["KHR_lights_punctual"]["lights"][0] =
            json!({"type": "directional", "intensity": 100});
        house.saved();
    }
    assert!(share_unlike(&session.shows_the_picture_of(&open.path, ""), &by_lamps) > 0.1);
    session.quit();
}

#[test]
fn a_leak_is_drawn_until_an_export_mends_it() {
    let (mut house, mended) = (House::unmarked(), House::unmarked());
    house.delete("kitchen-window-portal");
    let poses =
        file_of(r#"[{"name": "yard", "cell": "7F7F", "eye": [108, 98, 3], "forward": [0.4, 1, -0.2]}]"#);
    let session = Session::start(framewalk("view").arg(house.saved()).arg("--poses").arg(&poses), "house");
    let shows_line = |wanted: bool| {
        let pixels =
            || session.screenshot((1280, 720)).pixels().filter(|pixel| pixel.0 == [255, 90, 40]).count();
        eventually("the leak's line to come or go", || ((pixels() > 20) == wanted).then_some(()));
    };
    shows_line(true);
    for wanted in [false, true] {
        session.send("key l");
        shows_line(wanted);
    }
    fs::write(&house.path, mended.json.to_string()).unwrap();
    shows_line(false);
    session.quit();
}
