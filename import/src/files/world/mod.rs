//! World files: materials, meshes and blocks.

mod assets;
mod blocks;
mod entries;
mod lights;
mod materials;
mod words;
mod write;

use std::collections::HashSet;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use framewalk_walk::{Atmosphere, BuiltBlock, Invalid, Names, Settings, require};

use self::assets::Assets;
use self::entries::{Header, WorldEntry};
pub use self::write::{WorldContents, write_world};
use super::{FileError, Warning, Warnings, json};

const FORMAT: json::Format = json::Format { name: "world", opener: '{', max_mib: 512 };
const VERSION: i64 = 1;

/// What a world file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorldFile {
    /// Its blocks, in order, ready for `World::insert_block`.
    pub blocks: Vec<BuiltBlock>,
    /// What was passed over.
    pub warnings: Vec<Warning>,
    /// What it calls its parts.
    pub names: Names,
    /// Its sun, ambient light and fog, for `World::set_atmosphere`. If it gives none, the default.
    pub atmosphere: Atmosphere,
    landscape_radius: u8,
    detail_radius: u8,
}

impl WorldFile {
    /// `settings`, with each radius raised to what the file asks for, if it does.
    #[must_use]
    pub fn widen(&self, mut settings: Settings) -> Settings {
        settings.landscape_radius = settings.landscape_radius.max(self.landscape_radius);
        settings.detail_radius = settings.detail_radius.max(self.detail_radius);
        settings
    }
}

/// Reads a `NAME.world.json` and the textures that it names, and builds its blocks.
///
/// # Errors
/// If a file cannot be read, or at the first item that is malformed, refers to nothing or is past a limit.
pub fn read_world(path: impl AsRef<Path>) -> Result<WorldFile, FileError> {
    let path = path.as_ref();
    let mut warnings = Warnings::default();
    let entry = parse(path, &mut warnings)?;
    let folder = path.parent().unwrap_or(path);
    let mut names = Names::default();
    let blocks =
        build(&entry, folder, &mut names, &mut warnings).map_err(|fault| FileError::new(path, fault))?;
    let [landscape_radius, detail_radius] =
        [entry.landscape_radius, entry.detail_radius].map(|radius| radius.unwrap_or_default().0 as u8);
    let atmosphere = entry.atmosphere.as_ref().map(|air| air.atmosphere()).transpose();
    let atmosphere = atmosphere.map_err(|fault| FileError::new(path, fault))?.unwrap_or_default();
    Ok(WorldFile {
        blocks,
        atmosphere,
        warnings: warnings.into_list(path),
        names,
        landscape_radius,
        detail_radius,
    })
}

/// The textures that a world file names, whether they exist or not, for a host that watches them. There are none if it
/// cannot be parsed.
pub fn side_files(path: impl AsRef<Path>) -> Vec<PathBuf> {
    let path = path.as_ref();
    let materials = parse(path, &mut Warnings::default()).map(|entry| entry.materials).unwrap_or_default();
    let names = materials.iter().flat_map(|material| material.images()).map(|(name, _)| name);
    names.map(|name| path.parent().unwrap_or(path).join(name.replace('\\', "/"))).collect()
}

fn parse(path: &Path, warnings: &mut Warnings) -> Result<WorldEntry, FileError> {
    let text = json::read_text(path, FORMAT)?;
    // The version is read alone first, since another version's fields may mean anything.
    let version = json::parse::<Header>(path, &text, &mut Warnings::default())?.version.0;
    if version != VERSION {
        let fault = format_args!("version: is {version}; export the world as version {VERSION}");
        return Err(FileError::new(path, fault));
    }
    json::parse(path, &text, warnings)
}

fn build(
    entry: &WorldEntry,
    folder: &Path,
    names: &mut Names,
    warnings: &mut Warnings,
) -> Result<Vec<BuiltBlock>, Invalid> {
    let mut ids = HashSet::new();
    for block in &entry.blocks {
        let item = format_args!("block {}", block.id.0);
        require!(ids.insert(block.id.0), item, "is described twice; merge the two, or give one another id");
    }
    let assets = Assets::load(&entry.materials, &entry.meshes, folder)?;
    let blocks = entry.blocks.iter().map(|entry| {
        let block = blocks::describe(entry, &assets, warnings)?;
        blocks::take_names(entry, &block, names);
        block.build()
    });
    blocks.collect()
}

/// Converts each entry, naming one that fails by `kind` and its index.
fn each<'a, T: 'a, U>(
    kind: impl Display,
    entries: impl IntoIterator<Item = &'a T>,
    mut convert: impl FnMut(&T) -> Result<U, Invalid>,
) -> Result<Vec<U>, Invalid> {
    let numbered = entries.into_iter().enumerate();
    numbered
        .map(|(number, entry)| convert(entry).map_err(|fault| fault.within(format_args!("{kind} {number}"))))
        .collect()
}
