//! The viewer's real window, on a virtual display of its own. `tools/test` installs Xvfb and xdotool.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use framewalk::Camera;
use image::RgbImage;
use tempfile::TempDir;

use crate::{assert_says, exits, framewalk, share_unlike, worlds};

/// Only a test that is going to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

/// A process that ends with the test.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}

/// `framewalk` in a window, with a folder of its own.
struct Session {
    viewer: Running,
    _server: Running,
    display: String,
    window: String,
    folder: TempDir,
    poses_saved: usize,
}

#[track_caller]
fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn without_display(command: &mut Command) -> &mut Command {
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET")
}

impl Session {
    fn start(command: &mut Command, title: &str) -> Self {
        let folder = TempDir::new().unwrap();
        let mut server = Command::new("Xvfb");
        server
            .args("-displayfd 1 -screen 0 1280x720x24 -nolisten tcp -noreset -fbdir".split(' '))
            .arg(folder.path());
        server.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut server = Running(server.spawn().expect("Xvfb; tools/test installs it"));
        let number = BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let display = format!(":{number}");
        let viewer =
            without_display(command).env("DISPLAY", &display).current_dir(&folder).stdout(Stdio::null());
        let viewer = Running(viewer.spawn().unwrap());
        let mut session =
            Self { viewer, _server: server, display, window: String::new(), folder, poses_saved: 0 };
        session.window = eventually("the window", || {
            session.assert_alive();
            let found =
                session.xdotool().args(["search", "--onlyvisible", "--name", title]).output().unwrap();
            found.status.success().then(|| String::from_utf8(found.stdout).unwrap().trim().into())
        });
        session.send("windowfocus --sync WINDOW");
        session
    }

    fn xdotool(&self) -> Command {
        let mut command = Command::new("xdotool");
        command.env("DISPLAY", &self.display);
        command
    }

    fn send(&self, line: &str) {
        exits(0, self.xdotool().args(line.replace("WINDOW", &self.window).split(' ')));
    }

    #[track_caller]
    fn assert_alive(&mut self) {
        assert_eq!(self.viewer.0.try_wait().unwrap(), None);
    }

    fn last_poses_file(&self) -> std::path::PathBuf {
        self.folder.path().join(format!("pose-{}.poses.json", self.poses_saved))
    }

    /// Presses the key that saves the pose, until the pose is as `wanted`.
    fn camera_when(&mut self, what: &str, wanted: impl Fn(&Camera) -> bool) -> Camera {
        eventually(what, || {
            self.send("key p");
            self.poses_saved += 1;
            let file = eventually("the saved pose", || {
                self.assert_alive();
                framewalk::files::read_poses(self.last_poses_file()).ok()
            });
            Some(file.poses[0].camera).filter(&wanted)
        })
    }

    fn resize(&mut self, [width, height]: [u32; 2]) -> Camera {
        self.send(&format!("windowsize WINDOW {width} {height}"));
        self.camera_when("the new size", |camera| camera.viewport == [width, height])
    }

    /// The top left of the screen, which Xvfb keeps in a file in X's window dump format.
    fn screenshot(&self, (width, height): (u32, u32)) -> RgbImage {
        let dump = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]);
        let (header_bytes, row_bytes, palette_bytes) = (field(0), field(12), 12 * field(19));
        RgbImage::from_fn(width, height, |x, y| {
            let pixel = &dump[(header_bytes + palette_bytes + y * row_bytes + 4 * x) as usize..];
            [pixel[2], pixel[1], pixel[0]].into()
        })
    }

    /// Waits until the window shows what `render` draws of the cottage at the last pose saved.
    fn shows_the_picture_of(&self, flags: &str) -> RgbImage {
        let mut render = framewalk(&format!("render cottage.world.json {flags} --poses"));
        exits(0, render.arg(self.last_poses_file()).arg("--out").arg(self.folder.path()));
        let path = self.folder.path().join(format!("pose-{}.png", self.poses_saved));
        let picture = image::open(path).unwrap().into_rgb8();
        // A GPU smooths the window's edges, which the picture's are not.
        eventually("the picture", || {
            (share_unlike(&self.screenshot(picture.dimensions()), &picture) < 0.02).then_some(())
        });
        picture
    }

    fn quit(mut self) {
        self.send("key Escape");
        assert!(eventually("the exit", || self.viewer.0.try_wait().unwrap()).success());
    }
}

#[test]
fn the_window_is_walked_shrunk_to_nothing_and_restored_and_then_shows_its_pose() {
    let mut session = Session::start(framewalk("view").arg(worlds().join("cottage.world.json")), "cottage");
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
    let plain = session.shows_the_picture_of("");
    session.send("key 5");
    assert!(share_unlike(&session.shows_the_picture_of("--debug depth"), &plain) > 0.3);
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
    let mut session = Session::start(framewalk("view").arg(worlds().join("cottage.world.json")), "cottage");
    session.send("key f h");
    session.resize([320, 180]);
    let plain = session.shows_the_picture_of("");
    for (key, flags) in [("5", "--debug depth"), ("5", ""), ("r", "--rules retail")] {
        session.send(&format!("key F9 {key}"));
        let picture = session.shows_the_picture_of(flags);
        assert_eq!(share_unlike(&picture, &plain) > 0.3, flags.contains("depth"));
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
