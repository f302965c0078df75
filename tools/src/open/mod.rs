//! From a command's arguments to a world and its poses.

mod at;
mod coordinates;
mod folder;
mod framing;
mod options;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use framewalk::files::{self, NamedCamera, Warning};
use framewalk::{
    Atmosphere, BuiltBlock, Camera, CellId, Frame, Invalid, Names, Place, Projection, Rules, Settings, World,
    gltf,
};
use framewalk_fixtures::scenes::{self, Scene};

pub use self::at::At;
pub use self::coordinates::Coordinates;
pub use self::folder::Folder;
use self::framing::framing_pose;
pub use self::options::{WalkOptions, rules_name};
use crate::report::warn;

const NEEDS_MODERN_RULES: &str = "an orthographic camera needs --rules modern";

/// The argument that names a world.
#[derive(clap::Args, Clone)]
pub struct WorldArg {
    /// A built-in world (arwic, arwic-dusk, arwic-x10, arwic-x100, catacombs), a NAME.world.json, a .gltf or .glb, or a
    /// folder of DAT files
    #[arg(value_name = "WORLD")]
    pub name: PathBuf,
}

/// The options that say where a command looks from.
#[derive(clap::Args, Clone, Default)]
pub struct PosesArg {
    /// A poses file [default: the world's own tour or cameras, else one pose that frames it]
    #[arg(long = "poses", value_name = "FILE")]
    pub file: Option<PathBuf>,
    /// One place instead: a block id, a cell id, or the game's /loc text in quotes
    #[arg(long, value_name = "PLACE", conflicts_with = "file")]
    pub at: Option<At>,
}

/// A world, with what its source says about it.
#[derive(Default)]
pub struct Opened {
    pub world: World,
    /// What goes with a built-in world.
    pub scene: Option<Scene>,
    /// What a streamed world comes from. Any other has all its blocks present.
    pub folder: Option<Folder>,
    /// What a level's author calls its parts.
    pub names: Names,
    /// The space that its author works in.
    pub coordinates: Coordinates,
    /// The authoring faults that reading has found: the leaks, and what it has mended or left out.
    pub faults: Vec<Invalid>,
    pub leaks: Vec<gltf::Leak>,
    /// Its tour, or its cameras.
    pub own_poses: Vec<NamedCamera>,
    /// Where a character starts, if the world or `--at` says.
    pub start: Option<Place>,
}

impl WorldArg {
    /// Opens the world, and prints its warnings and what reading has mended.
    pub fn open(&self, options: &WalkOptions) -> Result<Opened> {
        let opened = self.open_for_checking(options)?;
        opened.faults.iter().for_each(|fault| warn(format_args!("{}: {fault}", self.name.display())));
        Ok(opened)
    }

    /// Whether it is a file on a disk, and no folder, pipe or built-in world.
    pub fn is_file(&self) -> bool {
        self.name.is_file() && !self.name.to_str().is_some_and(|name| scenes::NAMES.contains(&name))
    }

    /// The buffers and images that its file names, whether they exist or not.
    pub fn side_files(&self) -> Vec<PathBuf> {
        if self.is_gltf() { gltf::side_files(&self.name) } else { files::side_files(&self.name) }
    }

    fn is_gltf(&self) -> bool {
        self.ends_in("gltf") || self.ends_in("glb")
    }

    fn ends_in(&self, extension: &str) -> bool {
        self.name.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    /// Leaves [`Opened::faults`] to the caller.
    pub fn open_for_checking(&self, options: &WalkOptions) -> Result<Opened> {
        let mut opened = self.read(options)?;
        options.override_radii(&mut opened.world);
        Ok(opened)
    }

    fn read(&self, options: &WalkOptions) -> Result<Opened> {
        let (path, settings) = (&self.name, options.settings());
        if let Some((world, scene)) = path.to_str().and_then(|name| scenes::open(name, settings.clone())) {
            let (own_poses, start) =
                (scene.tour.clone(), Some(Place::new(scene.start, scene.start_rotation)));
            return Ok(Opened { world, scene: Some(scene), own_poses, start, ..Opened::default() });
        }
        ensure!(
            path.exists(),
            "{}: is no file, no folder and no built-in world; name a NAME.world.json, a .gltf or .glb, a folder \
             of DAT files, or one of {}",
            path.display(),
            scenes::NAMES.join(", ")
        );
        if path.is_dir() {
            let (folder, mut world) =
                (Folder::open(path)?, World::new(options.retail_by_default().settings()));
            folder.feed(&mut world);
            Ok(Opened { world, folder: Some(folder), ..Opened::default() })
        } else if self.ends_in("dat") {
            bail!("{}: is one DAT file; name the folder that holds them all", path.display())
        } else if self.ends_in("blend") {
            bail!("{}: is Blender's own file; export it with File > Export > glTF 2.0", path.display())
        } else if self.is_gltf() {
            let file = gltf::read(path)?;
            let world = world_of(file.widen(settings), file.atmosphere, file.blocks, &file.warnings)?;
            Ok(Opened {
                world,
                names: file.names,
                coordinates: Coordinates::Blender,
                faults: file.leaks.iter().map(leak_fault).chain(file.faults).collect(),
                leaks: file.leaks,
                own_poses: file.poses,
                ..Opened::default()
            })
        } else {
            let file = files::read_world(path)?;
            let world = world_of(file.widen(settings), file.atmosphere, file.blocks, &file.warnings)?;
            Ok(Opened { world, names: file.names, ..Opened::default() })
        }
    }
}

fn leak_fault(leak: &gltf::Leak) -> Invalid {
    let mut path: Vec<_> = leak.path.iter().map(|&point| Coordinates::Blender.spell(point)).collect();
    path.dedup();
    let fault = format_args!(
        "leaks {} near {}, and is one with it; close the hole, or put a portal in it. The viewer draws the path: {}",
        leak.into.as_ref().map_or_else(|| "to the outdoors".into(), |room| format!("into room {room:?}")),
        Coordinates::Blender.spell(leak.hole),
        path.join(" to ")
    );
    Invalid::new(format_args!("room {:?}", leak.room), fault)
}

fn world_of(
    settings: Settings,
    air: Atmosphere,
    blocks: Vec<BuiltBlock>,
    warnings: &[Warning],
) -> Result<World> {
    warnings.iter().for_each(warn);
    let mut world = World::new(settings);
    world.set_atmosphere(air)?;
    blocks.into_iter().for_each(|block| world.insert_block(block));
    Ok(world)
}

impl Opened {
    /// The poses that a command is to visit. It must [approach](Self::approach) each before it walks from there.
    pub fn poses(&mut self, arg: &PosesArg) -> Result<Vec<NamedCamera>> {
        match (&arg.file, arg.at, &self.folder) {
            (Some(path), ..) => self.read_poses(path),
            (None, Some(at), _) => self.go_to(at).context("--at"),
            (None, None, Some(folder)) => self.go_to(At::Block(folder.first_block()?)),
            (None, None, None) => {
                let poses = self.walkable(self.own_poses.clone());
                Ok(if poses.is_empty() { vec![framing_pose(&self.world, None)] } else { poses })
            }
        }
    }

    /// Those of `poses` that the rules in force can walk from, with a warning for each other one.
    pub fn walkable(&self, mut poses: Vec<NamedCamera>) -> Vec<NamedCamera> {
        for pose in poses.extract_if(.., |pose| !can_walk(self.world.settings().rules, &pose.camera)) {
            warn(format_args!("pose {:?}: is skipped; {NEEDS_MODERN_RULES}", pose.name));
        }
        poses
    }

    /// Loads what a streamed world needs for a frame from `pose`.
    pub fn approach(&mut self, pose: &NamedCamera) -> Result<()> {
        self.folder.iter().try_for_each(|folder| folder.load_round(&mut self.world, pose.camera.eye))?;
        self.check_cell(pose)
    }

    /// Makes a streamed world keep every block that it loads from now on.
    pub fn keep_all_blocks(&mut self) {
        self.folder.iter().for_each(|folder| folder.feed_for_good(&mut self.world));
    }

    /// Loads all of a streamed world, unless it is too large. Gives whether every block is present.
    pub fn load_all(&mut self) -> Result<bool> {
        self.folder.as_ref().map_or(Ok(true), |folder| folder.load_all(&mut self.world))
    }

    fn go_to(&mut self, at: At) -> Result<Vec<NamedCamera>> {
        self.folder.iter().try_for_each(|folder| folder.load_round(&mut self.world, at.near()))?;
        let (pose, start) = at.resolve(&self.world)?;
        self.start = start;
        Ok(vec![pose])
    }

    fn read_poses(&self, path: &Path) -> Result<Vec<NamedCamera>> {
        let file = files::read_poses(path)?;
        file.warnings.iter().for_each(warn);
        let checked = file.poses.iter().try_for_each(|pose| self.check_cell(pose));
        checked.with_context(|| path.display().to_string())?;
        let rules = self.world.settings().rules;
        ensure!(
            file.poses.is_empty() || file.poses.iter().any(|pose| can_walk(rules, &pose.camera)),
            "{}: has no perspective pose; {NEEDS_MODERN_RULES}",
            path.display()
        );
        Ok(self.walkable(file.poses))
    }

    fn check_cell(&self, NamedCamera { name, camera, .. }: &NamedCamera) -> Result<()> {
        let will_load = |cell| self.folder.as_ref().is_some_and(|folder| folder.has_room(cell));
        let is_missing =
            |&cell: &CellId| cell.is_interior() && self.world.cell_bit(cell).is_none() && !will_load(cell);
        match camera.eye.cell().filter(is_missing) {
            Some(cell) => bail!(
                "pose {name:?}, cell: the world has no cell {cell}; name one that it has, or write {} alone to have it found",
                cell.block()
            ),
            None => Ok(()),
        }
    }
}

/// Whether `rules` take the camera of a pose. Retail has only perspective cameras.
pub fn can_walk(rules: Rules, camera: &Camera) -> bool {
    rules != Rules::Retail || camera.projection == Projection::Perspective
}

/// Walks from a pose, and warns if the frame is not the plain one that the rules give.
pub fn walk_pose(world: &World, pose: &NamedCamera, frame: &mut Frame) -> Result<()> {
    let name = &pose.name;
    world.walk(&pose.camera, frame).with_context(|| format!("pose {name:?}"))?;
    if frame.is_unrooted() {
        warn(format_args!("pose {name:?}: the eye is in no cell, so every cell in the frustum is drawn"));
    }
    let block = pose.camera.eye.block();
    if frame.commands().is_empty() && !world.has_block(block) {
        warn(format_args!(
            "pose {name:?}: nothing is drawn, and the world has no block {block}; a cell has 8 digits, its block's first"
        ));
    }
    if frame.reached_view_limit() {
        warn(format_args!("pose {name:?}: a flood reached its limit of views"));
    }
    Ok(())
}
