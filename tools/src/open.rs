//! From a command's arguments to a world and its poses.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::ValueEnum;
use framewalk::files::{self, NamedCamera};
use framewalk::{ForkPolicy, Frame, Invalid, Names, Settings, World};
use framewalk_fixtures::scenes::{self, Scene};

use crate::framing::framing_pose;
use crate::report::warn;

/// The options that every command takes. None of them changes a frame.
#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command")]
pub struct WalkOptions {
    /// Threads that may share a frame's culling [default: one a core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    threads: Option<u16>,
    /// When they share it
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    fork: Fork,
    /// Cull without vector instructions
    #[arg(long, global = true)]
    scalar: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Fork {
    /// Only when the frame has enough work to repay waking them
    Auto,
    /// In every frame
    Always,
}

impl WalkOptions {
    fn applied_to(&self, mut settings: Settings) -> Settings {
        settings.threads = self.threads.map_or(0, usize::from);
        settings.scalar = self.scalar;
        settings.fork = match self.fork {
            Fork::Auto => ForkPolicy::Auto,
            Fork::Always => ForkPolicy::Always,
        };
        settings
    }
}

/// The argument that names a world.
#[derive(clap::Args)]
pub struct WorldArg {
    /// A built-in world (arwic, arwic-x10, arwic-x100, catacombs) or a NAME.world.json file
    #[arg(value_name = "WORLD")]
    pub name: PathBuf,
}

/// The option that names a poses file.
#[derive(clap::Args)]
pub struct PosesArg {
    /// A poses file [default: a built-in world's tour, else one pose that frames the world]
    #[arg(long = "poses", value_name = "FILE")]
    pub file: Option<PathBuf>,
}

/// A world with all its blocks present.
#[derive(Default)]
pub struct Opened {
    pub world: World,
    /// What goes with a built-in world.
    pub scene: Option<Scene>,
    /// What a glTF level's author calls its parts.
    pub names: Names,
    /// The authoring faults that reading has mended or left out. `check` lists them.
    pub faults: Vec<Invalid>,
}

impl WorldArg {
    /// Opens the world, and prints its warnings.
    pub fn open(&self, options: &WalkOptions) -> Result<Opened> {
        let settings = options.applied_to(Settings::default());
        if let Some((world, scene)) = self.name.to_str().and_then(|name| scenes::open(name, settings.clone()))
        {
            return Ok(Opened { world, scene: Some(scene), ..Opened::default() });
        }
        ensure!(
            self.name.exists() && !self.name.is_dir(),
            "{}: is no file and no built-in world; name a NAME.world.json, or one of {}",
            self.name.display(),
            scenes::NAMES.join(", ")
        );
        let file = files::read_world(&self.name)?;
        file.warnings.iter().for_each(warn);
        let mut world = World::new(settings);
        file.blocks.into_iter().for_each(|block| world.insert_block(block));
        Ok(Opened { world, ..Opened::default() })
    }
}

impl Opened {
    /// The poses that a command is to visit.
    pub fn poses(&self, arg: &PosesArg) -> Result<Vec<NamedCamera>> {
        match (&arg.file, &self.scene) {
            (Some(path), _) => self.read_poses(path),
            (None, Some(scene)) => Ok(scene.tour.clone()),
            (None, None) => Ok(vec![framing_pose(&self.world)]),
        }
    }

    fn read_poses(&self, path: &Path) -> Result<Vec<NamedCamera>> {
        let file = files::read_poses(path)?;
        file.warnings.iter().for_each(warn);
        for NamedCamera { name, camera, .. } in &file.poses {
            let interior = camera.eye.cell().filter(|cell| cell.is_interior());
            if let Some(cell) = interior.filter(|&cell| self.world.cell_bit(cell).is_none()) {
                bail!(
                    "{}: pose {name:?}, cell: the world has no cell {cell}; name one that it has, or write {} alone to have it found",
                    path.display(),
                    cell.block()
                );
            }
        }
        Ok(file.poses)
    }
}

/// Walks from a pose, and warns if the frame is not the plain one that the rules give.
pub fn walk_pose(world: &World, pose: &NamedCamera, frame: &mut Frame) -> Result<()> {
    let name = &pose.name;
    world.walk(&pose.camera, frame).with_context(|| format!("pose {name:?}"))?;
    if frame.is_unrooted() {
        warn(format_args!("pose {name:?}: the eye is in no cell, so every cell in the frustum is drawn"));
    }
    if frame.reached_view_limit() {
        warn(format_args!("pose {name:?}: a flood reached its limit of views"));
    }
    Ok(())
}
