//! What a host gives streaming, and what it hears back.

use framewalk_walk::{BlockDesc, BlockId};

/// Why a source could not give a block.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// Where streamed blocks come from. A closure of the same signature is one.
pub trait BlockSource: Send + Sync + 'static {
    /// Describes a block, or gives `None` if the world has nothing there. It is called on background
    /// threads, several at once, and may block. Blocks share whatever meshes and textures it clones.
    ///
    /// # Errors
    /// Whatever went wrong. The host gets it as [`StreamEvent::Failed`].
    fn load(&self, block: BlockId) -> Result<Option<BlockDesc>, SourceError>;
}

impl<F: Fn(BlockId) -> Result<Option<BlockDesc>, SourceError> + Send + Sync + 'static> BlockSource for F {
    fn load(&self, block: BlockId) -> Result<Option<BlockDesc>, SourceError> {
        self(block)
    }
}

/// How blocks are streamed. How far is [`Settings::landscape_radius`](crate::Settings::landscape_radius).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StreamSettings {
    /// The bytes of new meshes, textures and table rows that one update may publish, and the bytes of rows
    /// that it may release. A block is never split, so the first always goes. Default 512 KiB.
    pub bytes_an_update: usize,
    /// How many blocks beyond the landscape radius a block stays, so that pacing over a border loads
    /// nothing. Default 1.
    pub hysteresis: u8,
    /// Threads that load and build blocks, at least 1. They are apart from those that cull. Default 2.
    pub threads: u8,
}

impl Default for StreamSettings {
    fn default() -> Self {
        Self { bytes_an_update: 512 << 10, hysteresis: 1, threads: 2 }
    }
}

/// Something that streaming did.
#[derive(Debug)]
#[non_exhaustive]
pub enum StreamEvent {
    /// The block is now present, whole.
    Published(BlockId),
    /// The block is gone.
    Released(BlockId),
    /// The source gave an error or an invalid block, or panicked. The rest of the world is intact. The block
    /// is asked for again by [`World::reload_block`](crate::World::reload_block), or when the focus has left
    /// it behind and comes back.
    Failed {
        /// The block.
        block: BlockId,
        /// The source's error, or an [`Invalid`](crate::Invalid).
        error: SourceError,
    },
}
