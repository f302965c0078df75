//! Why a change to the world was refused.

use framewalk_walk::Invalid;

/// A change to the world that was refused. The world is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The handle's mover has been despawned, or its asset removed, or the handle is of another world.
    #[error("the handle is stale: what it named has been despawned or removed, or is in another world")]
    StaleHandle,
    /// An argument is out of range or refers to nothing.
    #[error(transparent)]
    Invalid(#[from] Invalid),
}
