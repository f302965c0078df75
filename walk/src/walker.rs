//! One frame, from the root to the command buffer.

use framewalk_jobs::Workers;

use crate::{Camera, Invalid, Recording, Tables, Viewpoint};

/// The scratch of one camera's walks.
#[derive(Default)]
pub struct Walker {
    /// Whether walks record their [trace](Recording::trace).
    pub tracing: bool,
}

impl Walker {
    /// Walks `tables` from `camera` into `out`.
    pub fn walk(
        &mut self,
        tables: &Tables,
        _workers: &Workers,
        camera: &Camera,
        out: &mut Recording,
    ) -> Result<(), Invalid> {
        out.begin(tables, Viewpoint::new(camera)?);
        Ok(())
    }
}
