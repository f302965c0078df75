//! What goes into a walk and what comes out of it.

mod camera;
mod command;
mod ranges;
mod recording;
mod trace;
mod viewpoint;
mod zones;

pub use camera::{Camera, Projection};
pub use command::{Command, Draw, DrawState, Factors, Op, PUNCH_DEPTH, PanelVertex, Pose, Stage};
pub use ranges::IndexRanges;
pub use recording::Recording;
pub(crate) use recording::reset;
pub use trace::TraceEvent;
pub use viewpoint::Viewpoint;
pub use zones::{Zone, ZonePortal, Zones};
