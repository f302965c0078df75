//! The viewer in a real window, on a virtual display of its own. `tools/test` installs Xvfb and xdotool.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use framewalk::Camera;
use image::RgbImage;
use tempfile::TempDir;

use crate::{exits, framewalk, share_unlike};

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
pub struct Session {
    viewer: Running,
    _server: Running,
    display: String,
    window: String,
    folder: TempDir,
    poses_saved: usize,
}

#[track_caller]
pub fn eventually<T>(what: &str, mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(result) = attempt() {
            return result;
        }
        assert!(start.elapsed() < PATIENCE, "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn without_display(command: &mut Command) -> &mut Command {
    command.env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY").env_remove("WAYLAND_SOCKET")
}

impl Session {
    pub fn start(command: &mut Command, title: &str) -> Self {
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
        let log = std::fs::File::create(folder.path().join("stderr")).unwrap();
        let viewer = Running(viewer.stderr(log).spawn().unwrap());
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

    pub fn send(&self, line: &str) {
        exits(0, self.xdotool().args(line.replace("WINDOW", &self.window).split(' ')));
    }

    #[track_caller]
    fn assert_alive(&mut self) {
        assert_eq!(self.viewer.0.try_wait().unwrap(), None, "{}", self.said());
    }

    /// All that the viewer has written to standard error.
    pub fn said(&self) -> String {
        std::fs::read_to_string(self.folder.path().join("stderr")).unwrap()
    }

    fn last_poses_file(&self) -> PathBuf {
        self.folder.path().join(format!("pose-{}.poses.json", self.poses_saved))
    }

    /// Presses the key that saves the pose, until the pose is as `wanted`.
    pub fn camera_when(&mut self, what: &str, wanted: impl Fn(&Camera) -> bool) -> Camera {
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

    pub fn resize(&mut self, [width, height]: [u32; 2]) -> Camera {
        self.send(&format!("windowsize WINDOW {width} {height}"));
        self.camera_when("the new size", |camera| camera.viewport == [width, height])
    }

    /// The top left of the screen, which Xvfb keeps in a file in X's window dump format.
    pub fn screenshot(&self, (width, height): (u32, u32)) -> RgbImage {
        let dump = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        let field = |index: usize| u32::from_be_bytes(dump.as_chunks().0[index]);
        let (header_bytes, row_bytes, palette_bytes) = (field(0), field(12), 12 * field(19));
        RgbImage::from_fn(width, height, |x, y| {
            let pixel = &dump[(header_bytes + palette_bytes + y * row_bytes + 4 * x) as usize..];
            [pixel[2], pixel[1], pixel[0]].into()
        })
    }

    /// Waits until the window shows what `render` draws of a world at the last pose saved.
    pub fn shows_the_picture_of(&self, world: &Path, flags: &str) -> RgbImage {
        let mut render = framewalk(&format!("render {flags} --poses"));
        exits(0, render.arg(self.last_poses_file()).arg(world).arg("--out").arg(self.folder.path()));
        let path = self.folder.path().join(format!("pose-{}.png", self.poses_saved));
        let picture = image::open(path).unwrap().into_rgb8();
        // A GPU smooths the window's edges, which the picture's are not.
        eventually("the picture", || {
            (share_unlike(&self.screenshot(picture.dimensions()), &picture) < 0.02).then_some(())
        });
        picture
    }

    pub fn quit(mut self) {
        self.send("key Escape");
        assert!(eventually("the exit", || self.viewer.0.try_wait().unwrap()).success());
    }
}
