//! The `framewalk` binary, run as a user runs it.

mod bench;
mod check;
mod check_causes;
mod convert;
mod dat;
mod house;
mod info;
mod occlusion;
#[cfg(target_os = "linux")]
mod reload;
mod render;
#[cfg(target_os = "linux")]
mod session;
mod trace;
mod usage;
mod why;
#[cfg(target_os = "linux")]
mod window;

use std::path::Path;
use std::process::Command;

/// A world of one upright square. It is 2 m a side, faces south, and its lower edge is centred on (96, 96, 1).
const ONE_QUAD: &str = r##"{"version": 1, "materials": [{"color": "#ff0000"}],
    "meshes": [{"positions": [[-1, 0, 0], [1, 0, 0], [1, 0, 2], [-1, 0, 2]],
                "subsets": [{"material": 0, "indices": [0, 1, 2, 0, 2, 3]}]}],
    "blocks": [{"id": "0101", "objects": [{"mesh": 0, "position": [96, 96, 1]}]}]}"##;

/// `framewalk` with the words of `line`, in the folder of the test worlds.
fn framewalk(line: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_framewalk"));
    command.args(line.split_whitespace()).current_dir(worlds());
    command
}

fn worlds() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds"))
}

struct Printed {
    out: String,
    err: String,
}

/// Runs a command, which must exit with `code`.
#[track_caller]
fn exits(code: i32, command: &mut Command) -> Printed {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert_eq!(output.status.code(), Some(code), "{command:?}: {err}");
    Printed { out, err }
}

/// A file with this content, which goes away with the test.
fn file_of(content: impl AsRef<[u8]>) -> tempfile::TempPath {
    let path = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    std::fs::write(&path, content).unwrap();
    path
}

#[track_caller]
fn assert_says(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "{text:?} lacks {word:?}");
    }
}

/// The share of the pixels in which two pictures of one size plainly differ.
fn share_unlike(a: &image::RgbImage, b: &image::RgbImage) -> f32 {
    assert_eq!(a.dimensions(), b.dimensions());
    let unlike = a.pixels().zip(b.pixels()).filter(|(a, b)| (0..3).any(|at| a[at].abs_diff(b[at]) > 2));
    unlike.count() as f32 / a.pixels().len() as f32
}
