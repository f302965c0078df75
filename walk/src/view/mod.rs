//! Views: convex screen polygons that portals narrow, and the cones that join them to the eye.

mod append;
mod clip;
mod cones;
mod projection;
#[cfg(test)]
mod tests;
mod through;

pub(crate) use append::append_view;
pub(crate) use clip::{Clipper, ProjectedPortal};
pub use cones::Cones;
pub use projection::ScreenProjection;
