//! What the traversal decided about each portal and part. It writes these down only when it is asked to explain.

use crate::{BlockId, CellId, PartId, PortalIndex};

/// One decision. A portal or part that was tested in several views has one for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// Some of the camera's rays start in this interior cell, or outdoors.
    Start(Option<CellId>),
    /// About a portal of this block.
    Portal(BlockId, PortalIndex, PortalOutcome),
    /// About a part, in this interior cell or outdoors. A part whose bounding sphere is outside every view has none.
    Part(PartId, Option<CellId>, PartOutcome),
}

/// Whether a view passed through a portal, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PortalOutcome {
    /// It did.
    Passed,
    /// The portal is shut.
    Closed,
    /// The eye is behind it.
    FacesAway,
    /// It is outside the view.
    OutOfView,
    /// The stab list lacks the cell behind it. The list is this building portal's, or else the root's.
    NotListed(Option<PortalIndex>),
    /// Its building's degrade level has no such opening.
    BuildingDegraded,
    /// It, or its building, is behind occluders.
    Occluded,
    /// Its building is too small to see.
    BuildingTooSmall,
}

/// Whether a part is seen, or why not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PartOutcome {
    /// It is.
    Seen,
    /// Its box is outside every view.
    OutOfView,
    /// Its degrade level has no mesh.
    Degraded,
    /// It is behind occluders.
    Occluded,
    /// It covers too few pixels.
    TooSmall,
    /// It is a room's, and the room's building is not drawn.
    BuildingGone,
    /// It is a particle that would show through the wall of a room.
    BehindWall,
}
