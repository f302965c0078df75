//! The front half of a frame: pure jobs that cull and order, each into its own list of picks.
//!
//! A job knows nothing of the frame stamp or the alpha lists, so it may pick a part that an earlier turn has
//! drawn. However the work is cut into jobs, their picks joined in order are the same.

mod building;
mod inquiry;
mod interior;
mod kernels;
mod land;
mod parts;
mod picks;
mod rings;
mod sky;
mod window;

pub use inquiry::level_in;
pub(crate) use interior::Room;
pub use kernels::{Kernels, SphereMasks, SquareLanes};
pub use land::distance_in_cell;
pub use picks::{FloodCounts, ViewOutline};
pub(crate) use picks::{PartPick, Pick, Picks};
pub(crate) use window::Window;

use glam::{Vec2, Vec3A};

use crate::flood::Flood;
use crate::view::{Clipper, Cones, ScreenProjection};
use crate::{Span, Tables};

/// What every job of a frame reads.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub tables: &'a Tables,
    pub screen: &'a ScreenProjection,
    pub kernels: Kernels,
    pub tracing: bool,
}

/// The views that cull the landscape: the whole viewport outdoors, the outside views indoors.
#[derive(Default)]
pub(crate) struct LandViews {
    vertices: Vec<Vec2>,
    polygons: Vec<Span>,
    pub cones: Cones,
    /// Whether the frame roots outdoors.
    pub outdoors: bool,
}

impl LandViews {
    pub fn set<'a>(&mut self, screen: &ScreenProjection, views: impl Iterator<Item = &'a [Vec2]>) {
        self.vertices.clear();
        self.polygons.clear();
        self.polygons.extend(views.map(|view| Span::append(&mut self.vertices, view.iter().copied())));
        self.cones.set(screen, self.polygons.iter().map(|view| &self.vertices[view.range()]));
    }

    pub fn polygons(&self) -> impl ExactSizeIterator<Item = &[Vec2]> {
        self.polygons.iter().map(|view| &self.vertices[view.range()])
    }
}

/// The output and scratch of one job.
#[derive(Default)]
pub(crate) struct Culler {
    pub picks: Picks,
    /// For look-ins. The job of the root's block is lent the root's, whose slots they share.
    pub flood: Flood,
    sorter: parts::Sorter,
    /// The views of the interior cell whose turn it is.
    room_cones: Cones,
    /// What of the landscape's views matters to the parts of the block whose turn it is.
    block_cones: Cones,
    doors: building::Doors,
    clipper: Clipper,
    projected: Vec<Vec3A>,
}
