//! Poses files: lists of named cameras.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use framewalk_walk::{BlockId, Camera, CellId, Invalid, Location, Viewpoint, require};
use serde::Deserialize;

use super::values::{Id, Numbers, Real, Whole};
use super::{FileError, Warning, Warnings, json};

const FORMAT: json::Format = json::Format { name: "poses", opener: '[', max_mib: 64 };
/// The longest side of a picture, in pixels: what every wgpu device allows by default.
const MAX_SIDE: i64 = 8192;
/// With a suffix, a name of this many bytes still fits every common file system's 255.
const MAX_NAME_BYTES: usize = 200;
const DEFAULT_SIZE: [u32; 2] = [1280, 720];

/// A camera, with the name of its picture and of its section in a trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NamedCamera {
    /// In a poses file it is one line, unique whatever its letter case, and fit to name a file.
    pub name: String,
    /// The camera.
    pub camera: Camera,
}

impl NamedCamera {
    /// `camera`, under `name`.
    pub fn new(name: impl Into<String>, camera: Camera) -> Self {
        Self { name: name.into(), camera }
    }
}

/// What a poses file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PosesFile {
    /// Its cameras, in order.
    pub poses: Vec<NamedCamera>,
    /// What was passed over.
    pub warnings: Vec<Warning>,
}

#[derive(Deserialize)]
#[serde(expecting = "a pose: an object with name, cell, eye and forward")]
struct PoseEntry {
    name: String,
    cell: Id,
    eye: Numbers<3>,
    forward: Numbers<3>,
    up: Option<Numbers<3>>,
    fov_y: Option<Real>,
    size: Option<Numbers<2, Whole<1, MAX_SIDE>>>,
}

impl From<PoseEntry> for NamedCamera {
    fn from(entry: PoseEntry) -> Self {
        let eye = match entry.cell {
            Id::Short(block) => Location::in_block(BlockId::from_bits(block), entry.eye.into()),
            Id::Full(cell) => Location::in_cell(cell, entry.eye.into()),
        };
        let size = entry.size.map_or(DEFAULT_SIZE, |size| size.0.map(|pixels| pixels.0 as u32));
        let mut camera = Camera::new(eye, entry.forward.into(), size);
        camera.up = entry.up.map_or(camera.up, Into::into);
        camera.fov_y = entry.fov_y.map_or(camera.fov_y, |degrees| degrees.0.to_radians());
        Self::new(entry.name.trim(), camera)
    }
}

/// Reads a `NAME.poses.json`.
///
/// # Errors
/// If it cannot be read, is malformed or past a limit, or has a camera or a name that cannot be used.
pub fn read_poses(path: impl AsRef<Path>) -> Result<PosesFile, FileError> {
    let path = path.as_ref();
    let text = json::read_text(path, FORMAT)?;
    let mut warnings = Warnings::default();
    let entries: Vec<PoseEntry> = json::parse(path, &text, &mut warnings)?;
    let poses: Vec<_> = entries.into_iter().map(NamedCamera::from).collect();
    check_poses(&poses).map_err(|fault| FileError::new(path, fault))?;
    if poses.is_empty() {
        warnings.add("the list", "has no poses");
    }
    Ok(PosesFile { poses, warnings: warnings.into_list(path) })
}

/// Writes a poses file, in place of any that is there. The format has no near or far plane, and keeps the
/// field of view to a ten-thousandth of a degree.
///
/// # Errors
/// If it cannot be written, or if [`read_poses`] would refuse a pose; then nothing is written.
pub fn write_poses(path: impl AsRef<Path>, poses: &[NamedCamera]) -> Result<(), FileError> {
    let path = path.as_ref();
    check_poses(poses).map_err(|fault| FileError::new(path, fault))?;
    let lines: Vec<_> = poses.iter().map(NamedCamera::to_string).collect();
    std::fs::write(path, format!("[\n{}\n]\n", lines.join(",\n")))
        .map_err(|error| FileError::new(path, format_args!("cannot be written: {error}")))
}

/// Its entry in a poses file, on one line.
impl fmt::Display for NamedCamera {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, camera } = self;
        let name = serde_json::Value::from(name.as_str());
        let cell = camera.eye.cell().map_or_else(|| camera.eye.block().to_string(), |cell| cell.to_string());
        let (eye, Camera { forward, up, viewport, .. }) = (camera.eye.point(), camera);
        let fov_y = (f64::from(camera.fov_y).to_degrees() * 1e4).round() / 1e4;
        write!(
            f,
            r#"{{"name": {name}, "cell": "{cell}", "eye": {eye}, "forward": {forward}, "up": {up}, "fov_y": {fov_y}, "size": {viewport:?}}}"#
        )
    }
}

fn check_poses(poses: &[NamedCamera]) -> Result<(), Invalid> {
    let mut numbers = HashMap::new();
    for (number, NamedCamera { name, camera }) in poses.iter().enumerate() {
        check_name(name).map_err(|fault| fault.within(format_args!("pose {number}")))?;
        let item = format_args!("pose {name:?}");
        // Windows and macOS would write both pictures to one file.
        if let Some(first) = numbers.insert(name.to_lowercase(), number) {
            let fault =
                format_args!("poses {first} and {number} have this name, letter case aside; rename one");
            return Err(Invalid::new(item, fault));
        }
        check_camera(camera).map_err(|fault| fault.within(item))?;
    }
    Ok(())
}

fn leaves_its_line_or_folder(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}' | '\u{2029}' | '/' | '\\' | ':')
}

/// The nearest that a pose's name can come to `name`, with room for a number after it.
#[cfg(feature = "gltf")]
pub fn fit_pose_name(name: &str) -> String {
    let name =
        name[..name.floor_char_boundary(MAX_NAME_BYTES / 2)].trim().replace(leaves_its_line_or_folder, "_");
    if name.is_empty() { "camera".into() } else { name }
}

fn check_name(name: &str) -> Result<(), Invalid> {
    require!(!name.trim().is_empty(), "name", "is empty; give the pose one");
    require!(name.len() <= MAX_NAME_BYTES, "name", "has {} bytes; keep it to {MAX_NAME_BYTES}", name.len());
    match name.chars().find(|&letter| leaves_its_line_or_folder(letter)) {
        Some(letter) => Err(Invalid::new(
            "name",
            format_args!("{name:?} cannot name a picture or a trace section; take out the {letter:?}"),
        )),
        None => Ok(()),
    }
}

fn check_camera(camera: &Camera) -> Result<(), Invalid> {
    let block = camera.eye.block();
    require!(
        BlockId::at(block.xy()).is_some(),
        "cell",
        "block {block} is off the map; x and y run from 00 to FE"
    );
    if let Some(cell) = camera.eye.cell() {
        require!(
            (1..=64).contains(&cell.number()) || CellId::INTERIOR_NUMBERS.contains(&cell.number()),
            "cell",
            "{cell} is neither a landcell (0001 to 0040) nor an interior cell (0100 to FFFD); write {block} alone to have it found"
        );
    }
    require!(
        camera.viewport.iter().all(|&pixels| (1..=MAX_SIDE).contains(&pixels.into())),
        "size",
        "is {:?}; use 1 to {MAX_SIDE} pixels a side",
        camera.viewport
    );
    Viewpoint::new(camera).map(drop)
}
