//! In what order to draw what is seen. Each set of rules has one module, which reads a [`Visibility`] on one thread
//! and writes the commands.

mod modern;
mod retail;
mod writer;
mod zones;

use framewalk_jobs::zone;

use crate::visibility::{Scene, Visibility};
use crate::{Recording, Rules};

/// The scratch of both orders.
#[derive(Default)]
pub(crate) struct Order {
    modern: modern::Scratch,
    retail: retail::Scratch,
}

impl Order {
    pub fn write(&mut self, scene: &Scene<'_>, visibility: &Visibility, out: &mut Recording) {
        zone!("serial walk");
        match scene.tables.settings.rules {
            Rules::Modern => modern::write(scene, visibility, &mut self.modern, out),
            Rules::Retail => retail::write(scene, visibility, &mut self.retail, out),
        }
    }
}
