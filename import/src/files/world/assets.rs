//! The materials, textures and meshes of a world file.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use framewalk_walk::{Invalid, Level, Material, MaterialDesc, Mesh, MeshDesc, SubsetDesc, Texture, require};
use glam::Vec3;

use super::each;
use super::entries::{
    BILLBOARDS, BLENDS, BlendName, LevelEntry, MaterialEntry, MeshEntry, WRAPS, meaning_of,
};
use crate::files::images;
use crate::files::values::Index;

/// What blocks refer to by index.
pub struct Assets {
    materials: Vec<Material>,
    meshes: Vec<Mesh>,
}

impl Assets {
    /// Texture paths start from `folder`.
    pub fn load(materials: &[MaterialEntry], meshes: &[MeshEntry], folder: &Path) -> Result<Self, Invalid> {
        let mut textures = Textures { folder, decoded: HashMap::new(), texels: 0 };
        let materials = each("material", materials, |entry| material(entry, &mut textures))?;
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

fn material(entry: &MaterialEntry, textures: &mut Textures<'_>) -> Result<Material, Invalid> {
    let mut desc = MaterialDesc::default();
    desc.color = entry.color.0;
    desc.texture = entry.texture.as_deref().map(|name| textures.get(name)).transpose()?;
    desc.two_sided = entry.two_sided.unwrap_or(false);
    desc.blend = entry.blend.map(|name| meaning_of(&BLENDS, name)).unwrap_or_default();
    let default_clip = (entry.blend == Some(BlendName::Clip)).then_some(MaterialDesc::CLIP_THRESHOLD);
    desc.clip = entry.clip.map(|least| least.0 as u8).or(default_clip);
    desc.wrap = entry.wrap.map(|names| names.map(|name| meaning_of(&WRAPS, name))).unwrap_or_default();
    desc.translucent = entry.translucent.unwrap_or(false);
    desc.luminosity = entry.luminosity.unwrap_or_default().0 as u8;
    Ok(Material::new(desc))
}

/// Decodes each image once, however its path is spelled.
struct Textures<'a> {
    folder: &'a Path,
    decoded: HashMap<PathBuf, Texture>,
    texels: u64,
}

impl Textures<'_> {
    fn get(&mut self, name: &str) -> Result<Texture, Invalid> {
        // A file saved on Windows has backslashes.
        let path = self.folder.join(name.replace('\\', "/"));
        let item = format_args!("texture {name:?}");
        let Some(file) = path.canonicalize().ok().filter(|file| file.is_file()) else {
            let fault =
                format_args!("there is no file {}; give a path from the world file's folder", path.display());
            return Err(Invalid::new(item, fault));
        };
        if let Some(texture) = self.decoded.get(&file) {
            return Ok(texture.clone());
        }
        let texture =
            images::decode_file(&file, &mut self.texels).map_err(|fault| Invalid::new(item, fault))?;
        self.decoded.insert(file, texture.clone());
        Ok(texture)
    }
}
