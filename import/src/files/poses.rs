//! Poses files: lists of named cameras.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use framewalk_walk::{BlockId, Camera, CellId, Invalid, Location, Projection, Viewpoint, require};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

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

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a pose: an object with name, cell, eye and forward")]
struct PoseEntry {
    name: String,
    cell: Id,
    eye: Numbers<3>,
    forward: Numbers<3>,
    up: Option<Numbers<3>>,
    fov_y: Option<Real>,
    ortho_height: Option<Real>,
    near: Option<Real>,
    far: Option<Far>,
    size: Option<Numbers<2, Whole<1, MAX_SIDE>>>,
}

/// The distance to a far plane. JSON has no number for an infinite one.
#[derive(Deserialize, Serialize)]
#[serde(untagged, expecting = "expected a number of metres, or \"infinite\"")]
enum Far {
    Metres(Real),
    Word(FarWord),
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum FarWord {
    Infinite,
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
        if let Some(Real(height)) = entry.ortho_height {
            camera.projection = Projection::Orthographic { height };
        }
        camera.near = entry.near.map_or(camera.near, |metres| metres.0);
        camera.far = match entry.far {
            Some(Far::Metres(metres)) => metres.0,
            Some(Far::Word(FarWord::Infinite)) => f32::INFINITY,
            None => camera.far,
        };
        Self::new(entry.name.trim(), camera)
    }
}

impl From<&NamedCamera> for PoseEntry {
    fn from(NamedCamera { name, camera }: &NamedCamera) -> Self {
        let usual = Camera::new(camera.eye, camera.forward, camera.viewport);
        let degrees = (f64::from(camera.fov_y).to_degrees() * 1e4).round() / 1e4;
        let (fov_y, ortho_height) = match camera.projection {
            Projection::Orthographic { height } => (None, Some(Real(height))),
            _ => (Some(Real(degrees as f32)), None),
        };
        let far = match camera.far {
            f32::INFINITY => Far::Word(FarWord::Infinite),
            metres => Far::Metres(Real(metres)),
        };
        Self {
            name: name.clone(),
            cell: camera.eye.cell().map_or(Id::Short(camera.eye.block().to_bits()), Id::Full),
            eye: camera.eye.point().into(),
            forward: camera.forward.into(),
            up: Some(camera.up.into()),
            fov_y,
            ortho_height,
            near: (camera.near != usual.near).then_some(Real(camera.near)),
            far: (camera.far != usual.far).then_some(far),
            size: Some(Numbers(camera.viewport.map(|pixels| Whole(pixels.into())))),
        }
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

/// Writes a poses file, in place of any that is there. The field of view is kept to a ten-thousandth of a degree.
///
/// # Errors
/// If it cannot be written, if [`read_poses`] would refuse a pose, or if a camera has what the format lacks: a
/// projection matrix, a clip plane, a level-of-detail point, or portals off. Then nothing is written.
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
        f.write_str(&serde_json::to_string(&PoseEntry::from(self)).map_err(|_| fmt::Error)?)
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
    let lacked = [
        ("projection matrix", matches!(camera.projection, Projection::Matrix(_))),
        ("clip_plane", camera.clip_plane.is_some()),
        ("lod_origin", camera.lod_origin.is_some()),
        ("ignore_portals", camera.ignore_portals),
    ];
    for (field, is_set) in lacked {
        require!(!is_set, field, "has no place in a poses file; write the camera without it");
    }
    Viewpoint::new(camera).map(drop)
}
