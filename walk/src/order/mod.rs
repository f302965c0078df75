//! In what order to draw what is seen. Each set of rules has one module, which reads a [`Visibility`] on one thread
//! and writes the commands. So do the sun's views.

mod casters;
mod grouping;
mod modern;
mod retail;
mod writer;
mod zones;

use framewalk_jobs::zone;

use crate::visibility::{Scene, SeenPart, Visibility};
use crate::{Command, Draw, DrawState, Recording, Rules};

/// The scratch of every order.
#[derive(Default)]
pub(crate) struct Order {
    modern: modern::Scratch,
    retail: retail::Scratch,
    masked_casters: Vec<Command>,
}

impl Order {
    pub fn write(&mut self, scene: &Scene<'_>, visibility: &Visibility, out: &mut Recording) {
        zone!("serial walk");
        match scene.tables.settings.rules {
            _ if scene.is_sun => casters::write(scene, visibility, &mut self.masked_casters, out),
            Rules::Modern => modern::write(scene, visibility, &mut self.modern, out),
            Rules::Retail => retail::write(scene, visibility, &mut self.retail, out),
        }
    }
}

/// The draws of a block's terrain under modern rules, which take all its landcells at once.
#[inline]
fn terrain_draws(scene: &Scene<'_>, part: SeenPart) -> impl Iterator<Item = Draw> {
    let block = scene.tables.blocks.get(scene.tables.parts.lod[part.part.index()].block);
    let terrain = block.and_then(|block| block.built.terrain.as_ref());
    let subsets = terrain.into_iter().flat_map(|land| land.whole.clone());
    subsets.map(move |subset| Draw::new(part.mesh, subset, DrawState::OPAQUE, part.part, None))
}
