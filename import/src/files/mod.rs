//! World files and poses files. `docs/formats.md` describes both, with their limits.

pub(crate) mod images;
pub(crate) mod json;
mod poses;
pub(crate) mod source;
mod values;
mod world;

use std::fmt;
use std::path::{Path, PathBuf};

#[cfg(feature = "gltf")]
pub(crate) use poses::fit_pose_name;
pub use poses::{NamedCamera, PosesFile, read_poses, write_poses};
pub use world::{WorldContents, WorldFile, read_world, side_files, write_world};

/// A file that cannot be read or written. The message names the file, the item, the fault and the fix.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {fault}", path.display())]
pub struct FileError {
    path: PathBuf,
    fault: String,
}

impl FileError {
    pub(crate) fn new(path: &Path, fault: impl fmt::Display) -> Self {
        Self { path: path.into(), fault: fault.to_string() }
    }

    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }
}

/// Something in a file that was passed over, and that its author may not have meant. It displays as a
/// line that names the file and the item.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Warning(String);

impl From<FileError> for Warning {
    fn from(error: FileError) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Gathers a file's warnings, so that a slip which a tool repeats in every item takes one line.
#[derive(Default)]
pub(crate) struct Warnings {
    kinds: Vec<WarningKind>,
    /// How many were of kinds past [`Self::MAX_KINDS`].
    unlisted: usize,
    /// What would show, and is left out. All of it takes one line.
    dropped: Vec<WarningKind>,
}

struct WarningKind {
    fault: String,
    first_item: String,
    repeats: usize,
}

impl Warnings {
    const MAX_KINDS: usize = 50;

    pub(crate) fn add(&mut self, item: impl fmt::Display, fault: impl fmt::Display) {
        self.unlisted += usize::from(!Self::count(&mut self.kinds, item, fault));
    }

    /// Notes that `item` has something that would show and is left out. `what` is a noun, such as "points and lines".
    #[cfg(feature = "gltf")]
    pub(crate) fn dropped(&mut self, item: impl fmt::Display, what: impl fmt::Display) {
        self.unlisted += usize::from(!Self::count(&mut self.dropped, item, what));
    }

    /// Gives whether the list had room.
    fn count(kinds: &mut Vec<WarningKind>, item: impl fmt::Display, fault: impl fmt::Display) -> bool {
        let fault = fault.to_string();
        if let Some(kind) = kinds.iter_mut().find(|kind| kind.fault == fault) {
            kind.repeats += 1;
        } else if kinds.len() < Self::MAX_KINDS {
            kinds.push(WarningKind { fault, first_item: item.to_string(), repeats: 0 });
        } else {
            return false;
        }
        true
    }

    pub(crate) fn into_list(self, path: &Path) -> Vec<Warning> {
        let listed = self.kinds.into_iter().map(|WarningKind { fault, first_item, repeats }| match repeats {
            0 => format!("{first_item}: {fault}"),
            _ => format!("{first_item}: {fault} (and {repeats} more like it)"),
        });
        let dropped =
            self.dropped.into_iter().map(|WarningKind { fault, first_item, repeats }| match repeats {
                0 => format!("{fault} ({first_item})"),
                _ => format!("{fault} ({first_item}, and {repeats} more)"),
            });
        let dropped = dropped.reduce(|line, next| format!("{line}; {next}"));
        let listed = listed.chain(dropped.map(|line| format!("is drawn without: {line}")));
        let rest = (self.unlisted > 0).then(|| format!("{} more warnings are not listed", self.unlisted));
        listed.chain(rest).map(|line| Warning(format!("{}: {line}", path.display()))).collect()
    }
}
