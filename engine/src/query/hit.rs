//! What rays and spheres meet.

use framewalk_walk::{BlockId, CellId, Location};
use glam::Vec3;

use crate::{ObjectId, PortalId};

/// Where a ray or a moving sphere first meets a surface.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// How far the ray or the sphere's centre went, in metres.
    pub distance: f32,
    /// The point on the surface, with its cell. Outdoors it is in the space of the block under it.
    pub location: Location,
    /// The unit vector out of the surface. For a sphere it points at the centre, at edges and corners too.
    pub normal: Vec3,
    /// What the surface belongs to.
    pub surface: Surface,
}

/// What a [`Hit`] is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Surface {
    /// The ground.
    Terrain,
    /// The shell of an interior cell.
    Cell(CellId),
    /// The outside of a building.
    Building {
        /// The building's block.
        block: BlockId,
        /// Its index in [`BlockDesc::buildings`](crate::BlockDesc::buildings).
        index: u32,
    },
    /// A part of an object.
    Object {
        /// The object.
        object: ObjectId,
        /// The part's index in [`Model::parts`](crate::Model::parts).
        part: usize,
    },
    /// A portal that is closed, or that leads to a cell that its block lacks.
    Portal(PortalId),
}

/// How far a moving sphere got.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Sweep {
    /// Its centre, with its cell. Outdoors it is in the space of the block under it.
    pub end: Location,
    /// What stopped it, if it did not get all the way.
    pub hit: Option<Hit>,
}
