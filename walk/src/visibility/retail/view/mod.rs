//! Views: convex screen polygons that portals narrow, and the cones that join them to the eye.

mod append;
mod clip;
mod planes;
mod projection;
#[cfg(test)]
mod tests;

pub(crate) use append::append_view;
pub(crate) use clip::{Clipper, ProjectedPortal};
pub(crate) use projection::ScreenPoint;
pub use projection::ScreenProjection;
