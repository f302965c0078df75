//! Levels and models from `.gltf` and `.glb` files. `docs/levels.md` says how to make one.

mod accessors;
mod adoption;
mod backing;
mod cameras;
mod clips;
mod connections;
mod document;
mod doors;
mod extensions;
mod found;
mod geometry;
mod interiors;
mod intrusion;
mod lamps;
mod level;
mod map;
mod markers;
mod material_entry;
mod materials;
mod meshes;
mod meshopt;
mod model;
mod nodes;
mod objects;
mod portal_shape;
mod primitives;
mod ray_probe;
mod rooms;
mod seams;
mod sharing;
mod side_files;
mod skins;
mod tangents;
mod textures;

pub use model::{ModelFile, read_model, read_model_with_materials};

use std::cell::RefCell;
use std::path::Path;

use framewalk_walk::{
    Atmosphere, BlockDesc, BlockId, BuiltBlock, Invalid, Location, MaterialDesc, Names, Settings,
};
use glam::{IVec2, Vec3};

use self::document::Document;
use self::level::Level;
use self::map::Map;
use self::materials::{Materials, Restyle};
use self::meshes::Meshes;
use self::objects::ObjectMaker;
pub use self::side_files::side_files;
use crate::files::{FileError, NamedCamera, Warning, Warnings};

/// Where a file's origin is put: in the middle of the map, and of a landcell. The file's (x, y, z) is
/// (x, −z, y) from there, which are the coordinates that Blender shows.
pub const ORIGIN: Location = Location::in_block(BlockId::new(0x7F, 0x7F), Vec3::new(108.0, 108.0, 0.0));

/// What a glTF file holds.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GltfFile {
    /// Its blocks, ready for `World::insert_block`.
    pub blocks: Vec<BuiltBlock>,
    /// Its cameras.
    pub poses: Vec<NamedCamera>,
    /// Its sun, with ambient light to match, for `World::set_atmosphere`. If it has no sun, the default.
    pub atmosphere: Atmosphere,
    /// What its author calls its parts.
    pub names: Names,
    /// Authoring faults that `blocks` no longer show, each naming the node and the fix. A misshapen portal
    /// has been replaced by its flat convex outline, and one that joins nothing left out.
    pub faults: Vec<Invalid>,
    /// The rooms that portals were meant to close off and do not. Each is one with the space that it leaks into.
    pub leaks: Vec<Leak>,
    /// What was passed over.
    pub warnings: Vec<Warning>,
}

/// A way out of a room that no portal closes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leak {
    /// The name of the room: its `-room` empty's, or else `behind PORTAL`.
    pub room: String,
    /// The room that it leaks into, or `None` for the outdoors.
    pub into: Option<String>,
    /// A line from inside the room, through the hole and out. Its points are in the space of [`ORIGIN`]'s block.
    pub path: Vec<Location>,
    /// The point of that line that is most likely the hole.
    pub hole: Location,
}

impl GltfFile {
    /// `settings`, with both radii raised so that the whole level shows from anywhere near it.
    #[must_use]
    pub fn widen(&self, mut settings: Settings) -> Settings {
        let eyes = self.poses.iter().map(|pose| pose.camera.eye.block());
        let squares = || self.blocks.iter().map(BuiltBlock::id).chain(eyes.clone()).map(BlockId::xy);
        let spread = squares().reduce(IVec2::max).unwrap_or_default()
            - squares().reduce(IVec2::min).unwrap_or_default();
        // An object reaches up to two blocks beyond its own, and an eye stands back to see it all.
        let radius = u8::try_from(2 * (spread.max_element() + 4)).unwrap_or(u8::MAX);
        settings.detail_radius = settings.detail_radius.max(radius);
        settings.landscape_radius = settings.landscape_radius.max(radius);
        settings
    }
}

/// Reads a `.gltf` or a `.glb`, with the buffers and images that it names, and builds its blocks.
///
/// # Errors
/// If a file cannot be read, at the first item that is malformed or past a limit, and if it requires an
/// extension that is not supported.
pub fn read(path: impl AsRef<Path>) -> Result<GltfFile, FileError> {
    read_with_materials(path, |_| ())
}

/// Like [`read`], and `restyle` may change each material before it is made: give it a shader, maps or a tag, by its name.
/// It is called once for each material that is used.
///
/// # Errors
/// As for `read`.
pub fn read_with_materials(
    path: impl AsRef<Path>,
    restyle: impl FnMut(&mut MaterialDesc),
) -> Result<GltfFile, FileError> {
    let (file, warnings) = read_as(path.as_ref(), restyle, import)?;
    Ok(GltfFile { warnings, ..file })
}

/// Opens a file, and gives what `import` makes of it, with its warnings. Those and its fault name the file.
fn read_as<T>(
    path: &Path,
    restyle: impl FnMut(&mut MaterialDesc),
    import: impl FnOnce(Document, Restyle<'_>, &mut Warnings) -> Result<T, Invalid>,
) -> Result<(T, Vec<Warning>), FileError> {
    let (restyle, mut warnings) = (RefCell::new(restyle), Warnings::default());
    let made = import(Document::open(path)?, &|desc| restyle.borrow_mut()(desc), &mut warnings);
    Ok((made.map_err(|fault| FileError::new(path, fault))?, warnings.into_list(path)))
}

fn import(
    mut document: Document,
    restyle: Restyle<'_>,
    warnings: &mut Warnings,
) -> Result<GltfFile, Invalid> {
    let materials = Materials::new(&document, nodes::placed_meshes(&document)?, restyle)?;
    document.load_buffers()?;
    let document = &document;
    extensions::warn_of_unread(&document.root, warnings);
    (0..document.animations.len())
        .for_each(|number| warnings.dropped(format_args!("animation {number}"), "motion"));
    let (mut meshes, mut map) = (Meshes::new(document, materials), Map::default());
    let mut level = Level::read(document, &mut meshes, warnings)?;
    let rooms::Outcome { doors, found, faults, leaks } =
        rooms::lay_out(&mut level, &mut meshes, &mut map, warnings)?;
    let mut maker = ObjectMaker::new(&mut meshes);
    maker.lay_out(&level.objects, &mut map)?;
    doors::lay_out(&doors, found.as_ref(), &mut maker, &mut map)?;
    if map.blocks.is_empty() {
        warnings.add("the scene", "has nothing to draw");
    }
    let atmosphere =
        lamps::add_lamps(document, &level.cameras_and_lamps, &mut map, warnings)?.unwrap_or_default();
    markers::lay_out(level.markers, &mut map, warnings);
    let blocks = map.blocks.into_values().map(BlockDesc::build).collect::<Result<Vec<_>, _>>()?;
    let poses = cameras::poses(document, &level.cameras_and_lamps, &blocks, warnings)?;
    Ok(GltfFile { blocks, poses, atmosphere, names: map.names, faults, leaks, warnings: Vec::new() })
}
