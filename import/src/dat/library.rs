//! What blocks share: the files, all that has been decoded from them, and the warnings.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;
use std::hash::Hash;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use framewalk_walk::{BlockId, Material, Mesh, Texture};

use super::files::Files;
use super::looks::{Picture, Skin};
use super::models::{Figure, Role, Room};
use super::records::{Environment, Record, Region, Scene, Setup, Surface};
use crate::files::{FileError, Warning};

/// How many blocks are described between two sweeps of what none of them holds any more.
const BLOCKS_A_SWEEP: usize = 256;
/// Later warnings are dropped.
const MAX_WARNINGS: usize = 10_000;
/// The most memory that describing one block may take.
const MAX_BLOCK_BYTES: usize = 1 << 30;

/// `None` if its record is missing or damaged, which has been warned of. An error if the block is too large.
pub type Loaded<T> = Result<Option<T>, FileError>;

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Things of one kind, each decoded once. Failures are remembered too.
pub struct Shelf<K, V>(Mutex<HashMap<K, Option<V>>>);

impl<K, V> Default for Shelf<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Shelf<K, V> {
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
pub struct Shelves {
    pub region: Shelf<(), Arc<Region>>,
    pub scenes: Shelf<u32, Arc<Scene>>,
    pub setups: Shelf<u32, Arc<Setup>>,
    pub environments: Shelf<u32, Arc<Environment>>,
    pub surfaces: Shelf<u32, Arc<Surface>>,
    /// GfxObjs that have a degrade ladder, with it.
    pub ladders: Shelf<(u32, Role), Arc<Figure>>,
    pub figures: Shelf<(u32, Role), Arc<Figure>>,
    pub rooms: Shelf<Room, Mesh>,
    pub materials: Shelf<Skin, Material>,
    /// By SurfaceTexture, and whether it is cut out.
    pub pictures: Shelf<(u32, bool), Picture>,
}

impl Shelves {
    /// Each kind goes before those that it holds.
    fn sweep(&self) {
        let is_held = |figure: &Arc<Figure>| Arc::strong_count(figure) > 1 || figure.mesh.is_shared();
        self.scenes.sweep(|_| false);
        self.setups.sweep(|_| false);
        self.environments.sweep(|_| false);
        self.surfaces.sweep(|_| false);
        self.ladders.sweep(is_held);
        self.figures.sweep(is_held);
        self.rooms.sweep(Mesh::is_shared);
        self.materials.sweep(Material::is_shared);
        self.pictures.sweep(|picture| Texture::is_shared(&picture.texture));
    }
}

#[derive(Default)]
struct Warned {
    ever: HashSet<Warning>,
    untaken: Vec<Warning>,
}

pub struct Library {
    pub files: Files,
    shelves: Shelves,
    warned: Mutex<Warned>,
    blocks: AtomicUsize,
}

impl Library {
    pub fn new(files: Files) -> Self {
        Self { files, shelves: Shelves::default(), warned: Mutex::default(), blocks: AtomicUsize::new(0) }
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        std::mem::take(&mut locked(&self.warned).untaken)
    }

    /// Begins the description of a block.
    pub fn visit(&self, block: BlockId) -> Visit<'_> {
        if self.blocks.fetch_add(1, Ordering::Relaxed) % BLOCKS_A_SWEEP == BLOCKS_A_SWEEP - 1 {
            self.shelves.sweep();
        }
        Visit { library: self, shelves: &self.shelves, block, bytes: 0.into() }
    }
}

/// The library, as the description of one block uses it.
pub struct Visit<'a> {
    pub library: &'a Library,
    pub shelves: &'a Shelves,
    pub block: BlockId,
    bytes: std::cell::Cell<usize>,
}

impl Visit<'_> {
    /// Counts memory against the block's limit.
    pub fn spend(&self, bytes: usize) -> Result<(), FileError> {
        self.bytes.update(|spent| spent.saturating_add(bytes));
        if self.bytes.get() <= MAX_BLOCK_BYTES {
            return Ok(());
        }
        let fault =
            format_args!("block {}: takes over {MAX_BLOCK_BYTES} bytes; copy the files again", self.block);
        Err(self.library.files.cell.error(fault))
    }

    pub fn record<R: Record>(&self, id: u32) -> Loaded<R> {
        let payload = self.sound::<R, _>(id, self.library.files.payload::<R>(id));
        let Some(payload) = payload else { return Ok(None) };
        self.spend(payload.len())?;
        Ok(self.sound::<R, _>(id, R::parse(id, &payload)))
    }

    pub fn shelved<R: Record>(&self, shelf: &Shelf<u32, Arc<R>>, id: u32) -> Loaded<Arc<R>> {
        shelf.get(id, || Ok(self.record(id)?.map(Arc::new)))
    }

    /// What was made of a record, or else a warning that names it.
    pub fn sound<R: Record, T>(&self, id: u32, made: Result<T, impl Display>) -> Option<T> {
        made.map_err(|fault| self.warn::<R>(id, fault)).ok()
    }

    pub fn warn<R: Record>(&self, id: u32, fault: impl Display) {
        let fault = format_args!("{fault}; what depends on it is left out");
        let warning = Warning::from(self.library.files.home::<R>(id).fault::<R>(id, fault));
        let mut warned = locked(&self.library.warned);
        if warned.ever.len() < MAX_WARNINGS && warned.ever.insert(warning.clone()) {
            warned.untaken.push(warning);
        }
    }
}
