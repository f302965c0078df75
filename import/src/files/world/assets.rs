//! The materials, textures and meshes of a world file.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use framewalk_walk::{Invalid, Level, Material, Mesh, MeshDesc, SubsetDesc, Texture, require};
use glam::Vec3;

use super::each;
use super::entries::{BILLBOARDS, LevelEntry, MaterialEntry, MeshEntry, meaning_of};
use crate::files::images::{self, TexelCount};
use crate::files::source::Source;
use crate::files::values::Index;

/// What blocks refer to by index.
pub struct Assets {
    materials: Vec<Material>,
    meshes: Vec<Mesh>,
}

impl Assets {
    /// Texture paths start from `folder`.
    pub fn load(materials: &[MaterialEntry], meshes: &[MeshEntry], folder: &Path) -> Result<Self, Invalid> {
        check_image_headers(materials, folder)?;
        let mut textures = Textures { folder, decoded: HashMap::new(), texels: TexelCount::default() };
        let materials = each("material", materials, |entry| {
            entry.material(|name, least_kept| textures.get(name, least_kept))
        })?;
        let mut assets = Self { materials, meshes: Vec::new() };
        // Ladders come second, as a level may name any mesh, its own included.
        assets.meshes = each("mesh", meshes, |entry| assets.bare_mesh(entry))?;
        let mut ladders = meshes.iter().map(|entry| entry.levels.as_deref().unwrap_or_default());
        assets.meshes = each("mesh", &assets.meshes, |mesh| {
            mesh.with_ladder(each("level", ladders.next().unwrap_or_default(), |entry| assets.level(entry))?)
        })?;
        Ok(assets)
    }

    pub fn material(&self, index: Index) -> Result<Material, Invalid> {
        look_up("material", &self.materials, index)
    }

    pub fn mesh(&self, index: Index) -> Result<Mesh, Invalid> {
        look_up("mesh", &self.meshes, index)
    }

    fn bare_mesh(&self, entry: &MeshEntry) -> Result<Mesh, Invalid> {
        let mut desc = MeshDesc::default();
        desc.positions = entry.positions.iter().map(|&position| position.into()).collect();
        desc.normals = entry.normals.iter().flatten().map(|&normal| normal.into()).collect();
        desc.uvs = entry.uvs.iter().flatten().map(|uv| uv.to_array().into()).collect();
        desc.second_uvs = entry.second_uvs.iter().flatten().map(|uv| uv.to_array().into()).collect();
        desc.tangents = entry.tangents.iter().flatten().map(|tangent| tangent.to_array().into()).collect();
        desc.colors = entry.colors.iter().flatten().map(|color| color.0).collect();
        desc.sort_center = entry.sort_center.map_or(Vec3::ZERO, Vec3::from);
        desc.subsets = each("subset", &entry.subsets, |subset| {
            let indices = subset.indices.iter().map(|index| index.0 as u32).collect();
            Ok(SubsetDesc::new(self.material(subset.material)?, indices))
        })?;
        Mesh::new(&desc)
    }

    fn level(&self, entry: &LevelEntry) -> Result<Level, Invalid> {
        let mesh = entry.mesh.map(|index| self.mesh(index)).transpose()?;
        let billboard = entry.billboard.map(|name| meaning_of(&BILLBOARDS, name)).unwrap_or_default();
        Ok(Level::new(mesh, [entry.min.0, entry.ideal.0, entry.max.0]).with_billboard(billboard))
    }
}

fn look_up<T: Clone>(kind: &str, list: &[T], index: Index) -> Result<T, Invalid> {
    let (index, count) = (index.0 as usize, list.len());
    require!(index < count, kind, "is number {index}, and the file has {count}; count them from 0");
    Ok(list[index].clone())
}

/// Decodes each image once, however its path is spelled.
struct Textures<'a> {
    folder: &'a Path,
    /// By file, and by the least alpha that it keeps as a mask, or 0.
    decoded: HashMap<(PathBuf, u8), Texture>,
    texels: TexelCount,
}

impl Textures<'_> {
    fn get(&mut self, name: &str, least_kept: u8) -> Result<Texture, Invalid> {
        let key = (find_image(self.folder, name)?, least_kept);
        if let Some(texture) = self.decoded.get(&key) {
            return Ok(texture.clone());
        }
        let decoded = read_image(&key.0, u64::MAX).and_then(|bytes| self.texels.decode(&bytes));
        let texture = decoded.and_then(|image| images::texture_of(image, least_kept));
        let texture = texture.map_err(|fault| image_fault(name, fault))?;
        self.decoded.insert(key, texture.clone());
        Ok(texture)
    }
}

/// Refuses textures that are past a limit, before any is decoded.
fn check_image_headers(materials: &[MaterialEntry], folder: &Path) -> Result<(), Invalid> {
    let (mut counted, mut texels) = (HashSet::new(), TexelCount::default());
    let mut check = |(name, least_kept): (&str, u8)| {
        let file = find_image(folder, name)?;
        if !counted.insert((file.clone(), least_kept)) {
            return Ok(());
        }
        let header = read_image(&file, images::HEADER_BYTES);
        header
            .and_then(|header| texels.add_header(&header))
            .map(drop)
            .map_err(|fault| image_fault(name, fault))
    };
    each("material", materials, |entry| entry.images().try_for_each(&mut check)).map(drop)
}

/// The one true path of the image that a material names.
fn find_image(folder: &Path, name: &str) -> Result<PathBuf, Invalid> {
    // A file saved on Windows has backslashes.
    let path = folder.join(name.replace('\\', "/"));
    path.canonicalize().ok().filter(|file| file.is_file()).ok_or_else(|| {
        let fault = format!("there is no file {}; give a path from the world file's folder", path.display());
        image_fault(name, fault)
    })
}

/// The first `length` bytes of an image file, or all of a shorter one.
fn read_image(file: &Path, length: u64) -> Result<Vec<u8>, String> {
    let bytes = Source::open(file, images::MAX_MIB).and_then(|source| source.slice(0, length).read());
    bytes.map_err(|error| error.to_string())
}

fn image_fault(name: &str, fault: String) -> Invalid {
    Invalid::new(format_args!("texture {name:?}"), fault)
}
