//! From a world to a world file.

mod assets;
mod blocks;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use framewalk_walk::{Atmosphere, BuiltBlock, Names, Settings};
use serde::Serialize;

use self::assets::AssetWriter;
use self::blocks::BlockWriter;
use super::entries::{AtmosphereEntry, WorldEntry};
use super::{FORMAT, VERSION};
use crate::files::values::Whole;
use crate::files::{FileError, Warning, Warnings};

/// What is written to a world file, and what the world has that the format cannot hold.
pub struct WorldContents<'a> {
    /// The blocks, in any order.
    pub blocks: Vec<&'a BuiltBlock>,
    /// What their parts are called.
    pub names: &'a Names,
    /// The file keeps the radii that are wider than the defaults.
    pub settings: &'a Settings,
    /// How many movers are dropped.
    pub movers: usize,
    /// How many emitters are dropped.
    pub emitters: usize,
    /// How many sky objects are dropped.
    pub sky_objects: usize,
    /// The sunlight and fog.
    pub atmosphere: Atmosphere,
}

/// Writes a `NAME.world.json`, with its textures in a folder `NAME.textures`, and warns of what is dropped.
///
/// # Errors
/// If a file cannot be written, or the world file would be over 512 MiB. Then an earlier file at `path` stays whole.
pub fn write_world(path: &Path, mut world: WorldContents<'_>) -> Result<Vec<Warning>, FileError> {
    let mut warnings = Warnings::default();
    let file_name = path.file_name().unwrap_or_default().to_string_lossy().replace('\\', "_");
    let name = file_name.trim_end_matches(".json").trim_end_matches(".world");
    let mut assets = AssetWriter::new(format!("{name}.textures"));
    world.blocks.sort_by_key(|block| block.id());
    let mut writer = BlockWriter { assets: &mut assets, names: world.names };
    let blocks = world.blocks.iter().map(|block| writer.block(&block.describe())).collect();
    warn_of_what_is_dropped(&world, &assets, &mut warnings);

    let (settings, defaults) = (world.settings, Settings::default());
    let wider = |radius: u8, default: u8| (radius > default).then_some(Whole(radius.into()));
    let entry = WorldEntry {
        version: Whole(VERSION),
        landscape_radius: wider(settings.landscape_radius, defaults.landscape_radius),
        detail_radius: wider(settings.detail_radius, defaults.detail_radius),
        atmosphere: (world.atmosphere != Atmosphere::default())
            .then(|| AtmosphereEntry::of(world.atmosphere)),
        materials: std::mem::take(&mut assets.materials),
        meshes: std::mem::take(&mut assets.meshes),
        blocks,
    };
    let unwritten = |error| FileError::new(path, format_args!("cannot be written: {error}"));
    let partial = path.with_added_extension("partial");
    let written = write_json(&partial, &entry).map_err(unwritten).and_then(|bytes| {
        if bytes > FORMAT.max_mib << 20 {
            return Err(FileError::new(
                path,
                format_args!("would be over {} MiB; write fewer blocks", FORMAT.max_mib),
            ));
        }
        assets.save_textures(path)?;
        fs::rename(&partial, path).map_err(unwritten)
    });
    written.inspect_err(|_| drop(fs::remove_file(&partial))).map(|()| warnings.into_list(path))
}

fn warn_of_what_is_dropped(world: &WorldContents<'_>, assets: &AssetWriter, warnings: &mut Warnings) {
    let counts = [
        ("movers", world.movers),
        ("emitters", world.emitters),
        ("sky objects", world.sky_objects),
        ("host-drawn meshes", assets.host_meshes),
        ("shaders", assets.shaded_materials),
    ];
    for (kind, count) in counts.into_iter().filter(|&(_, count)| count > 0) {
        warnings.add(kind, format_args!("{count} dropped; the format has no {kind}"));
    }
}

/// Gives the file's size in bytes.
fn write_json(path: &Path, entry: &WorldEntry) -> io::Result<u64> {
    let mut out = BufWriter::new(File::create(path)?);
    entry.serialize(&mut serde_json::Serializer::with_formatter(&mut out, ObjectALine { is_first: true }))?;
    writeln!(out)?;
    Ok(out.into_inner()?.metadata()?.len())
}

/// Compact JSON in which each object begins a line, so that it can be searched and compared.
struct ObjectALine {
    is_first: bool,
}

impl serde_json::ser::Formatter for ObjectALine {
    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        out.write_all(if std::mem::take(&mut self.is_first) { b"{" } else { b"\n{" })
    }
}
