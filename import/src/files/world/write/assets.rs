//! The materials, textures and meshes of a world file that is being written.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use framewalk_walk::{Billboard, Level, Material, MaterialDesc, Mesh, Texture};
use glam::Vec3;

use crate::files::FileError;
use crate::files::values::{Index, Numbers, Real, Whole};
use crate::files::world::entries::{
    BILLBOARDS, Color, LevelEntry, MaterialEntry, MeshEntry, SubsetEntry, name_of,
};

/// Gives each asset an index when it is first met. Assets are told apart by address, so all must outlive it.
#[derive(Default)]
pub struct AssetWriter {
    pub materials: Vec<MaterialEntry>,
    pub meshes: Vec<MeshEntry>,
    pub host_meshes: usize,
    /// How many materials have a host's shader.
    pub shaded_materials: usize,
    texture_folder: String,
    /// By path. A file is named after its content, so no other texture ever takes its place.
    textures: BTreeMap<String, Texture>,
    texture_paths: HashMap<usize, String>,
    material_indices: HashMap<usize, Index>,
    mesh_indices: HashMap<[usize; 2], Index>,
    /// An entry that has these triangles, with whatever ladder.
    geometry_indices: HashMap<usize, Index>,
}

impl AssetWriter {
    pub fn new(texture_folder: String) -> Self {
        Self { texture_folder, ..Self::default() }
    }

    pub fn material(&mut self, material: &Material) -> Index {
        let address = std::ptr::from_ref::<MaterialDesc>(material).addr();
        if let Some(&index) = self.material_indices.get(&address) {
            return index;
        }
        let entry = MaterialEntry::of(material, |texture| self.texture(texture));
        self.shaded_materials += usize::from(material.shader.is_some());
        let index = Whole(self.materials.len() as i64);
        self.materials.push(entry);
        self.material_indices.insert(address, index);
        index
    }

    pub fn mesh(&mut self, mesh: &Mesh) -> Index {
        if let Some(&index) = self.mesh_indices.get(&mesh.identity()) {
            return index;
        }
        let (desc, index) = (mesh.describe(), Whole(self.meshes.len() as i64));
        let subsets = desc.subsets.iter().map(|subset| SubsetEntry {
            material: self.material(&subset.material),
            indices: subset.indices.iter().map(|&index| Whole(index.into())).collect(),
        });
        let entry = MeshEntry {
            positions: desc.positions.iter().map(|&position| position.into()).collect(),
            normals: listed(desc.normals.iter().map(|&normal| normal.into())),
            uvs: listed(desc.uvs.iter().map(|uv| Numbers::of(uv.to_array()))),
            second_uvs: listed(desc.second_uvs.iter().map(|uv| Numbers::of(uv.to_array()))),
            tangents: listed(desc.tangents.iter().map(|tangent| Numbers::of(tangent.to_array()))),
            colors: listed(desc.colors.iter().map(|&color| Color(color))),
            subsets: subsets.collect(),
            levels: None,
            sort_center: (desc.sort_center != Vec3::ZERO).then(|| desc.sort_center.into()),
        };
        self.meshes.push(entry);
        self.host_meshes += usize::from(mesh.host().is_some());
        self.mesh_indices.insert(mesh.identity(), index);
        self.geometry_indices.insert(mesh.identity()[0], index);
        self.meshes[index.0 as usize].levels = listed(mesh.levels().iter().map(|level| self.level(level)));
        index
    }

    fn level(&mut self, level: &Level) -> LevelEntry {
        let mut index_of = |mesh: &Mesh| {
            self.geometry_indices.get(&mesh.identity()[0]).copied().unwrap_or_else(|| self.mesh(mesh))
        };
        LevelEntry {
            mesh: level.mesh.as_ref().map(&mut index_of),
            min: Real(level.min),
            ideal: Real(level.ideal),
            max: Real(level.max),
            billboard: (level.billboard != Billboard::None).then(|| name_of(&BILLBOARDS, level.billboard)),
        }
    }

    fn texture(&mut self, texture: &Texture) -> String {
        let path = self.texture_paths.entry(texture.levels().as_ptr().addr()).or_insert_with(|| {
            let (image, mut content) = (&texture.levels()[0], DefaultHasher::new());
            (image.width, &image.rgba).hash(&mut content);
            format!("{}/{:016x}.png", self.texture_folder, content.finish())
        });
        self.textures.insert(path.clone(), texture.clone());
        path.clone()
    }

    pub fn save_textures(&self, world_file: &Path) -> Result<(), FileError> {
        let folder = world_file.parent().unwrap_or(world_file);
        self.textures.iter().try_for_each(|(name, texture)| {
            let (path, image) = (folder.join(name), &texture.levels()[0]);
            std::fs::create_dir_all(folder.join(&self.texture_folder))
                .map_err(image::ImageError::from)
                .and_then(|()| {
                    image::save_buffer(&path, &image.rgba, image.width, image.height, image::ColorType::Rgba8)
                })
                .map_err(|error| FileError::new(&path, format_args!("cannot be written: {error}")))
        })
    }
}

/// A list, unless it is empty.
pub fn listed<T>(items: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(items.collect::<Vec<_>>()).filter(|list| !list.is_empty())
}
