//! The retail chase camera.

mod boom;
mod camera;
mod pose;
mod settings;
mod viewer;

pub use boom::{Adjustment, ChaseMode, Control};
pub use camera::ChaseCamera;
pub use settings::{ChaseSettings, Player};
