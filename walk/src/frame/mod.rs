//! What goes into a walk and what comes out of it.

mod camera;
mod command;
mod recording;
mod trace;

pub use camera::{Camera, Viewpoint};
pub use command::{Command, Draw, DrawState, Factors, Op, PUNCH_DEPTH, PanelVertex, Pose, Stage};
pub use recording::Recording;
pub(crate) use recording::reset;
pub use trace::TraceEvent;
