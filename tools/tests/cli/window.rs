//! The viewer's window.

use std::path::PathBuf;

use framewalk::Camera;
use image::RgbImage;
use tempfile::TempDir;

use crate::session::{Session, eventually, without_display};
use crate::{assert_says, exits, framewalk, share_unlike, worlds};

fn cottage() -> PathBuf {
    worlds().join("cottage.world.json")
}

#[test]
fn the_window_is_walked_shrunk_to_nothing_and_restored_and_then_shows_its_pose() {
    let mut session = Session::start(framewalk("view").arg(cottage()), "cottage");
    let start = session.resize([640, 360]);
    session.send("keydown s");
    let backward =
        |camera: &Camera| (start.eye.point() - camera.eye.point_in(start.eye.block())).dot(start.forward);
    session.camera_when("a walk backward", |camera| backward(camera) > 1.0);
    session.send("keyup s key f");

    // X has no window of 0 by 0: the least is one pixel, and a minimised one is unmapped.
    session.resize([1, 1]);
    session.send("windowunmap --sync WINDOW");
    session.send("windowmap --sync WINDOW");
    session.send("windowfocus --sync WINDOW");
    session.resize([640, 360]);

    session.send("key h");
    let plain = session.shows_the_picture_of(&cottage(), "");
    session.send("key 5");
    assert!(share_unlike(&session.shows_the_picture_of(&cottage(), "--debug depth"), &plain) > 0.3);
    session.send("key 5 h");
    let overlaid =
        |shot: RgbImage| shot[(320, 250)] == plain[(320, 250)] && share_unlike(&shot, &plain) > 0.2;
    eventually("the overlay", || overlaid(session.screenshot((640, 360))).then_some(()));

    // Every debug view at once, with the culling left behind at this pose.
    let frozen = session.camera_when("any pose", |_| true);
    session.send("key 1 2 3 4 8 9 6 7 comma t");
    assert_eq!(session.camera_when("any pose", |_| true), frozen);
    session.send("key 6");
    assert_ne!(session.camera_when("any pose", |_| true).eye, frozen.eye);
    session.quit();
}

#[test]
fn the_window_goes_on_with_a_new_device_when_its_own_is_lost() {
    let mut session = Session::start(framewalk("view").arg(cottage()), "cottage");
    session.send("key f h");
    session.resize([320, 180]);
    let plain = session.shows_the_picture_of(&cottage(), "");
    for (key, flags) in [("5", "--debug depth"), ("5", ""), ("r", "--rules retail")] {
        session.send(&format!("key F9 {key}"));
        let picture = session.shows_the_picture_of(&cottage(), flags);
        assert_eq!(share_unlike(&picture, &plain) > 0.3, !flags.is_empty());
    }
    session.quit();
}

#[test]
fn with_no_arguments_arwic_opens_in_a_window() {
    Session::start(&mut framewalk(""), "framewalk: arwic").quit();
}

#[test]
fn with_no_arguments_and_no_display_the_tour_is_drawn_to_pictures() {
    let folder = TempDir::new().unwrap();
    let printed = exits(0, without_display(&mut framewalk("")).current_dir(&folder));
    let tour = exits(0, &mut framewalk("trace arwic")).out;
    let names: Vec<_> = tour.lines().filter_map(|line| line.strip_prefix("POSE ")).collect();
    assert!(names.contains(&"street"));
    for path in names.iter().map(|name| format!("out/{name}.png")) {
        assert_says(&printed.out, &[&path]);
        assert!(image::open(folder.path().join(path)).is_ok());
    }
}

#[test]
fn view_without_a_display_says_what_to_use_instead() {
    assert_says(
        &exits(1, without_display(&mut framewalk("view vault.world.json"))).err,
        &["no display", "render"],
    );
}
