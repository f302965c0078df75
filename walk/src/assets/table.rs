//! The meshes, materials and textures that a world holds, by dense id.

use std::collections::HashSet;
use std::sync::Arc;

use glam::Vec4;
use smallvec::SmallVec;

use super::mesh::Ladder;
use super::store::{Shared, Store, put};
use super::variant::has_hue;
use super::{Billboard, Material, Mesh, Route, Shader, Subset, Texture, Variant};
use crate::{LadderId, MaterialId, MeshId, Sphere, TextureId};

/// A [`Mesh`] resolved to ids.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MeshRef {
    /// The [nearest](Mesh::nearest) mesh, which is what is drawn when there is no ladder.
    pub mesh: MeshId,
    /// The degrade ladder.
    pub ladder: Option<LadderId>,
}

/// A [`Level`](super::Level) resolved to ids.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LevelRow {
    /// What is drawn, or nothing.
    pub mesh: Option<MeshId>,
    /// How it turns to the eye.
    pub billboard: Billboard,
    /// Its `min`, `ideal` and `max`, in metres.
    pub limits: [f32; 3],
}

/// The assets in use. Each enters with its first user and leaves with its last.
/// The public columns keep stale values in free rows.
#[derive(Default)]
pub struct Assets {
    pub(crate) meshes: Store<Mesh>,
    pub(crate) materials: Store<Material>,
    pub(crate) textures: Store<Texture>,
    ladders: Store<Arc<Ladder>>,
    shaders: Store<Shader>,
    /// By [`TextureId`]: how many of its users are maps that the renderer does not read.
    undrawn_users: Vec<u32>,
    /// By [`MaterialId`].
    material_variants: Vec<Variant>,
    /// By [`MeshId`], then by subset. It is empty for a mesh that is all plain.
    variants: Vec<Box<[Variant]>>,
    /// How many meshes are not all plain.
    varied_meshes: usize,
    /// By [`MeshId`]: its drawing sphere.
    pub spheres: Vec<Sphere>,
    /// By [`MeshId`], then by subset: its route on a solid part and on a fading one.
    pub routes: Vec<SmallVec<[[Route; 2]; 4]>>,
    /// By [`MeshId`]: whether the host draws it.
    pub host_drawn: Vec<bool>,
    /// By [`MeshId`]: the ids of [`Mesh::materials`].
    pub mesh_materials: Vec<Box<[MaterialId]>>,
    /// By [`MaterialId`]: its texture.
    pub material_textures: Vec<Option<TextureId>>,
    /// By [`LadderId`]: its levels, at least one.
    pub levels: Vec<Box<[LevelRow]>>,
    /// By [`LadderId`]: the `min`, `ideal` and `max` of its first four levels, side by side.
    pub(crate) first_limits: Vec<[Vec4; 3]>,
}

impl Assets {
    /// The mesh with this id, without any ladder.
    pub fn mesh(&self, id: MeshId) -> Option<&Mesh> {
        self.meshes.get(id.index())
    }

    /// The material with this id.
    pub fn material(&self, id: MaterialId) -> Option<&Material> {
        self.materials.get(id.index())
    }

    /// The texture with this id.
    pub fn texture(&self, id: TextureId) -> Option<&Texture> {
        self.textures.get(id.index())
    }

    /// The id of a texture that is in use.
    pub fn texture_id(&self, texture: &Texture) -> Option<TextureId> {
        self.textures.row_of(texture).map(TextureId)
    }

    /// Whether a texture has another user than the maps that the renderer does not read.
    pub fn is_texture_drawn(&self, id: TextureId) -> bool {
        self.textures.users(id.index()) > self.undrawn_users[id.index()]
    }

    /// The shader code that a material needs.
    pub fn material_variant(&self, id: MaterialId) -> Variant {
        self.material_variants[id.index()]
    }

    /// The shader code that a subset needs.
    #[inline]
    pub fn variant(&self, mesh: MeshId, subset: u16) -> Variant {
        self.variants[mesh.index()].get(usize::from(subset)).copied().unwrap_or_default()
    }

    /// Whether every subset is [`Variant::PLAIN`].
    pub fn are_all_plain(&self) -> bool {
        self.varied_meshes == 0
    }

    /// The host's shader that a variant names.
    pub fn shader(&self, variant: Variant) -> Option<&Shader> {
        self.shaders.get(variant.shader_row()? as usize)
    }

    /// Whether a material in use names this shader.
    pub fn has_shader(&self, shader: &Shader) -> bool {
        self.shaders.row_of(shader).is_some()
    }

    /// Every [`TextureId`] is below this.
    pub fn texture_rows(&self) -> usize {
        self.textures.serials.len()
    }

    /// The memory that the meshes and textures take, in bytes.
    pub fn bytes(&self) -> usize {
        self.meshes.values().map(Mesh::bytes).sum::<usize>()
            + self.textures.values().map(Texture::bytes).sum::<usize>()
    }

    /// How much [`bytes`](Self::bytes) would grow if `meshes` were retained.
    pub fn bytes_lacking<'a>(&self, meshes: impl Iterator<Item = &'a Mesh>) -> usize {
        let mut seen = HashSet::new();
        let mut bytes = 0;
        let with_levels = |mesh: &'a Mesh| {
            mesh.levels().iter().filter_map(|level| level.mesh.as_ref()).chain([mesh.nearest()])
        };
        for mesh in meshes.flat_map(with_levels).filter(|mesh| self.meshes.row_of(mesh).is_none()) {
            if seen.insert(mesh.address()) {
                let textures = mesh.materials().iter().flat_map(|material| material.textures());
                let lacking = textures.filter(|texture| {
                    self.textures.row_of(texture).is_none() && seen.insert(texture.address())
                });
                bytes += mesh.bytes() + lacking.map(Texture::bytes).sum::<usize>();
            }
        }
        bytes
    }

    /// Counts a user of a mesh and its ladder.
    pub fn retain(&mut self, mesh: &Mesh) -> MeshRef {
        MeshRef {
            mesh: self.retain_geometry(mesh.nearest()),
            ladder: mesh.ladder.as_ref().map(|ladder| self.retain_ladder(ladder)),
        }
    }

    /// Undoes one [`retain`](Self::retain).
    pub fn release(&mut self, mesh_ref: MeshRef) {
        self.release_geometry(mesh_ref.mesh);
        if let Some(ladder) = mesh_ref.ladder.filter(|ladder| self.ladders.release(ladder.0)) {
            for mesh in std::mem::take(&mut self.levels[ladder.index()]).iter().filter_map(|level| level.mesh)
            {
                self.release_geometry(mesh);
            }
        }
    }

    fn retain_ladder(&mut self, ladder: &Arc<Ladder>) -> LadderId {
        let (row, new) = self.ladders.retain(ladder);
        if new {
            let limits = |at: usize| {
                ladder.levels.get(at).map_or([0.0; 3], |level| [level.min, level.ideal, level.max])
            };
            let side_by_side = |kind: usize| Vec4::from_array(std::array::from_fn(|at| limits(at)[kind]));
            put(&mut self.first_limits, row, std::array::from_fn(side_by_side));
            let levels = ladder.levels.iter().map(|level| LevelRow {
                mesh: level.mesh.as_ref().map(|mesh| self.retain_geometry(mesh)),
                billboard: level.billboard,
                limits: [level.min, level.ideal, level.max],
            });
            let levels = levels.collect();
            put(&mut self.levels, row, levels);
        }
        LadderId(row)
    }

    /// Counts a user of a mesh's own triangles, whatever its ladder.
    pub(crate) fn retain_geometry(&mut self, mesh: &Mesh) -> MeshId {
        let (row, new) = self.meshes.retain(&mesh.without_ladder());
        if new {
            let materials: Box<_> =
                mesh.materials().iter().map(|material| self.retain_material(material)).collect();
            let variants = mesh.subsets().iter().map(|subset| self.subset_variant(mesh, subset, &materials));
            let is_varied = variants.clone().any(|variant| variant != Variant::PLAIN);
            let variants = if is_varied { variants.collect() } else { Box::default() };
            put(&mut self.variants, row, variants);
            self.varied_meshes += usize::from(is_varied);
            let surfaces =
                mesh.subsets().iter().map(|subset| &mesh.materials()[usize::from(subset.layers[0])]);
            put(
                &mut self.routes,
                row,
                surfaces.map(|surface| [false, true].map(|fading| Route::of(surface, fading))).collect(),
            );
            put(&mut self.mesh_materials, row, materials);
            put(&mut self.spheres, row, mesh.sphere());
            put(&mut self.host_drawn, row, mesh.host().is_some());
        }
        MeshId(row)
    }

    /// Land mixes the colours of its layers, and takes all else from the first.
    fn subset_variant(&self, mesh: &Mesh, subset: &Subset, materials: &[MaterialId]) -> Variant {
        let [first, others @ ..] =
            subset.layers.map(|layer| self.material_variant(materials[usize::from(layer)]));
        let variant = others.into_iter().fold(first, |all, other| all | other.only(Variant::FILTERED));
        let indices = &mesh.indices()[subset.indices.start as usize..subset.indices.end as usize];
        let is_tinted = variant.has(Variant::TRANSMISSIVE)
            && indices.iter().any(|&index| has_hue(mesh.vertices()[index as usize].color));
        if is_tinted { variant | Variant::TINTED } else { variant }
    }

    fn release_geometry(&mut self, id: MeshId) {
        if self.meshes.release(id.0) {
            self.varied_meshes -= usize::from(!self.variants[id.index()].is_empty());
            for material in std::mem::take(&mut self.mesh_materials[id.index()]) {
                self.release_material(material);
            }
        }
    }

    /// Counts a user of a material.
    pub fn retain_material(&mut self, material: &Material) -> MaterialId {
        let (row, new) = self.materials.retain(material);
        if new {
            material.textures().for_each(|texture| _ = self.retain_texture(texture));
            for row in material.undrawn_textures().filter_map(|texture| self.textures.row_of(texture)) {
                self.undrawn_users[row as usize] += 1;
            }
            let texture = material.texture.as_ref().and_then(|texture| self.texture_id(texture));
            put(&mut self.material_textures, row, texture);
            let shader = material.shader.as_ref().map(|shader| self.shaders.retain(shader).0);
            put(&mut self.material_variants, row, Variant::of(material, shader));
        }
        MaterialId(row)
    }

    /// Undoes one [`retain_material`](Self::retain_material).
    pub fn release_material(&mut self, id: MaterialId) {
        let Some(material) = self.material(id).cloned().filter(|_| self.materials.release(id.0)) else {
            return;
        };
        for row in material.undrawn_textures().filter_map(|texture| self.textures.row_of(texture)) {
            self.undrawn_users[row as usize] -= 1;
        }
        for texture in material.textures() {
            if let Some(id) = self.texture_id(texture) {
                self.release_texture(id);
            }
        }
        if let Some(row) = self.material_variant(id).shader_row() {
            self.shaders.release(row);
        }
    }

    /// Counts a user of a texture.
    pub fn retain_texture(&mut self, texture: &Texture) -> TextureId {
        let (row, new) = self.textures.retain(texture);
        if new {
            put(&mut self.undrawn_users, row, 0);
        }
        TextureId(row)
    }

    /// Undoes one [`retain_texture`](Self::retain_texture).
    pub fn release_texture(&mut self, id: TextureId) {
        self.textures.release(id.0);
    }
}
