//! Reading a level again whenever its files change.
//!
//! It polls, which works on every file system and however an exporter writes: in place, or by renaming.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use anyhow::Result;

use crate::open::{Opened, WalkOptions, WorldArg};

/// The time between two looks at the files.
const POLL: Duration = Duration::from_millis(100);
/// An export is taken to be over when its files have not changed for this long. If it only paused, the level is read
/// in vain, and again when it goes on.
const QUIET: Duration = Duration::from_millis(300);

/// What tells one version of a file from the next.
#[derive(PartialEq)]
struct Version {
    length: u64,
    modified: Option<SystemTime>,
    /// The inode and the time of its last change, which differ even where a copy keeps the other two.
    #[cfg(unix)]
    inode: (u64, i64, i64),
}

impl Version {
    /// `None` for a file that is missing.
    fn of(path: &Path) -> Option<Self> {
        #[cfg(unix)]
        use std::os::unix::fs::MetadataExt;
        let metadata = path.metadata().ok()?;
        Some(Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode: (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()),
        })
    }
}

/// A level's file and those that it names, as they were at one time.
struct Files(Vec<(PathBuf, Option<Version>)>);

impl Files {
    fn of(level: &WorldArg) -> Self {
        // The level's own version is taken first, so that a change while it is read for the others is noticed.
        let own = (level.name.clone(), Version::of(&level.name));
        Self([own].into_iter().chain(level.side_files().into_iter().map(with_version)).collect())
    }

    fn now(&self) -> Self {
        Self(self.0.iter().map(|(path, _)| with_version(path.clone())).collect())
    }

    fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, version)| Version::of(path) != *version)
    }
}

fn with_version(path: PathBuf) -> (PathBuf, Option<Version>) {
    let version = Version::of(&path);
    (path, version)
}

/// A thread that reads each new export of a level. It ends when this is dropped.
pub struct Watch {
    exports: Receiver<Result<Opened>>,
    _wanted: Arc<()>,
}

impl Watch {
    /// Call it before the level is first read, so that no export is missed. `None` for a world that is not a file.
    pub fn start(level: &WorldArg, options: &WalkOptions) -> Option<Self> {
        level.is_file().then(|| {
            let (files, level, options) = (Files::of(level), level.clone(), *options);
            let ((sender, exports), wanted) = (sync_channel(0), Arc::new(()));
            let is_wanted = Arc::downgrade(&wanted);
            std::thread::spawn(move || watch(files, &level, &options, &sender, &is_wanted));
            Self { exports, _wanted: wanted }
        })
    }

    /// The next export, or why it cannot be read, if there has been one.
    pub fn take(&self) -> Option<Result<Opened>> {
        self.exports.try_recv().ok()
    }
}

fn watch(
    mut files: Files,
    level: &WorldArg,
    options: &WalkOptions,
    exports: &SyncSender<Result<Opened>>,
    is_wanted: &Weak<()>,
) {
    while is_wanted.strong_count() > 0 {
        if !files.have_changed() {
            std::thread::sleep(POLL);
            continue;
        }
        while files.have_changed() {
            files = files.now();
            std::thread::sleep(QUIET);
        }
        files = Files::of(level);
        let export = level.open(options);
        // What changed while it was read may be half old and half new.
        if !files.have_changed() {
            exports.send(export).ok();
        }
    }
}
