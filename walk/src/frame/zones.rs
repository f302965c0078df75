//! Zones: rooms that share their place with something else, and so must be cut to the portals that show them.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Plane;

/// A set of cells that can be drawn together with a depth test alone. The number holds for one frame.
///
/// Most worlds have one zone. Rooms that overlap others, or are larger than their building, have their own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
#[repr(transparent)]
pub struct Zone(pub u32);

impl Zone {
    /// The outdoors, and every room that fits in it.
    pub const OUTDOORS: Self = Self(0);
}

/// A portal in view that leads from one zone to another.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ZonePortal {
    /// The zone before it.
    pub from: Zone,
    /// The zone behind it.
    pub to: Zone,
    /// Its plane, facing the eye, which is never behind it.
    pub plane: Plane,
    /// Its rows of [`Zones::edges`].
    pub edges: Range<u32>,
}

/// What a renderer needs to tell which zone a pixel's ray is in. Planes are measured from the eye.
///
/// The ray starts in the zone `root`. It goes through the nearest portal that leads from its zone and that it meets
/// within all of that portal's edges, and so on until it reaches the surface.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Zones {
    /// The zone of the eye.
    pub root: Zone,
    /// The portals between zones. With none, no draw is cut.
    pub portals: Vec<ZonePortal>,
    /// For each edge of each portal, the inward plane through it that is square to the portal.
    pub edges: Vec<Plane>,
}

impl Zones {
    /// Empties it, keeping its memory.
    pub(crate) fn clear(&mut self) {
        self.root = Zone::OUTDOORS;
        self.portals.clear();
        self.edges.clear();
    }
}
