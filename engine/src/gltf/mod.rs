//! Levels and models from `.gltf` and `.glb` files. `docs/levels.md` says how to make one, and gives the limits.

use crate::files::{NamedCamera, Warning};
use crate::{BlockDesc, Invalid, Names, Settings};

/// What a glTF file holds. `read(path)` gives one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GltfFile {
    /// Its blocks, each to be [built](BlockDesc::build) and inserted in this order.
    pub blocks: Vec<BlockDesc>,
    /// How many blocks each way must be drawn in full for all of it to show from anywhere over or beside it.
    pub radius: u8,
    /// Its cameras.
    pub poses: Vec<NamedCamera>,
    /// What its author calls its parts.
    pub names: Names,
    /// Authoring faults that `blocks` no longer show, each naming the node and the fix. A misshapen portal
    /// has been replaced by its flat convex outline, and one that joins nothing left out.
    pub faults: Vec<Invalid>,
    /// What was passed over.
    pub warnings: Vec<Warning>,
}

impl GltfFile {
    /// `settings`, with both radii raised to [`radius`](Self::radius).
    #[must_use]
    pub fn widen(&self, mut settings: Settings) -> Settings {
        settings.detail_radius = settings.detail_radius.max(self.radius);
        settings.landscape_radius = settings.landscape_radius.max(self.radius);
        settings
    }
}
