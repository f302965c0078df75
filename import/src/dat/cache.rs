//! What has been decoded from a folder and is kept for other blocks, and the keys that it is kept under.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use framewalk_walk::{Material, Mesh, Texture};

use super::records::{Environment, GfxObj, Region, Scene, Setup, Surface};
use crate::files::FileError;

/// `None` if its record is missing or damaged, which has been warned of. An error if the block is too large.
pub type Loaded<T> = Result<Option<T>, FileError>;

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Things of one kind, each decoded once. Failures are remembered too.
pub struct Cache<K, V>(Mutex<HashMap<K, Option<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    /// If two threads make the same thing at once, both get the first one's.
    pub fn get(&self, key: K, make: impl FnOnce() -> Loaded<V>) -> Loaded<V> {
        if let Some(known) = locked(&self.0).get(&key) {
            return Ok(known.clone());
        }
        let made = make()?;
        Ok(locked(&self.0).entry(key).or_insert(made).clone())
    }

    fn sweep(&self, is_held: impl Fn(&V) -> bool) {
        locked(&self.0).retain(|_, known| known.as_ref().is_none_or(&is_held));
    }
}

#[derive(Default)]
pub struct Caches {
    pub region: Cache<(), Arc<Region>>,
    pub scenes: Cache<u32, Arc<Scene>>,
    pub setups: Cache<u32, Arc<Setup>>,
    pub environments: Cache<u32, Arc<Environment>>,
    pub surfaces: Cache<u32, Arc<Surface>>,
    /// GfxObjs that have a degrade ladder, with it.
    pub ladders: Cache<(u32, Role), Arc<GfxMesh>>,
    pub gfx_meshes: Cache<(u32, Role), Arc<GfxMesh>>,
    pub shells: Cache<ShellKey, Mesh>,
    pub materials: Cache<MaterialKey, Material>,
    /// By SurfaceTexture, and whether it is cut out.
    pub textures: Cache<(u32, bool), DecodedTexture>,
}

impl Caches {
    /// Drops what no block uses any more. Meshes go before their materials, and those before their textures.
    pub fn sweep(&self) {
        let is_held = |gfx_mesh: &Arc<GfxMesh>| Arc::strong_count(gfx_mesh) > 1 || gfx_mesh.mesh.is_shared();
        self.scenes.sweep(|_| false);
        self.setups.sweep(|_| false);
        self.environments.sweep(|_| false);
        self.surfaces.sweep(|_| false);
        self.ladders.sweep(is_held);
        self.gfx_meshes.sweep(is_held);
        self.shells.sweep(Mesh::is_shared);
        self.materials.sweep(Material::is_shared);
        self.textures.sweep(|decoded| Texture::is_shared(&decoded.texture));
    }
}

/// What a material is made from.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MaterialKey {
    Surface {
        id: u32,
        repeats: bool,
    },
    /// A terrain type's SurfaceTexture.
    Ground(u32),
    Placeholder,
}

/// A texture, and whether its image had a palette.
#[derive(Clone)]
pub struct DecodedTexture {
    pub texture: Texture,
    pub is_indexed: bool,
}

/// What a mesh is drawn as.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    Object,
    /// A building's or a cell's. Only surfaces that have an image are drawn.
    // D3DPolyRender::DrawMesh
    Shell,
}

/// A GfxObj, ready to be placed.
pub struct GfxMesh {
    pub mesh: Mesh,
    /// The GfxObj of each degrade level; without a ladder, its own.
    pub levels: Vec<Option<Arc<GfxObj>>>,
    pub record: Arc<GfxObj>,
}

/// What a cell's shell is made from: a CellStruct, and the Surfaces that an EnvCell gives it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ShellKey {
    pub environment: u32,
    pub key: u16,
    pub surfaces: Vec<u32>,
}
