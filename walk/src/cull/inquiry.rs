//! What the jobs would decide for one part, for those who ask about a frame afterwards.

use super::land::shared_bearing_in;
use super::parts::{Bearing, Chosen};
use super::{Kernels, Scene};
use crate::tables::PartFlags;
use crate::view::Lens;
use crate::{CellId, PartId, Sphere, Tables};

/// The degrade level of a part at the turn of `cell`, and its drawing sphere in the frame's space. `None` if
/// that level has no mesh.
pub fn level_in(tables: &Tables, lens: &Lens, cell: CellId, part: PartId) -> Option<(usize, Sphere)> {
    let scene = Scene { tables, lens, kernels: Kernels::new(true), tracing: false };
    let ranging = &tables.parts.ranging[part.index()];
    let offset = ranging.block.offset_from(lens.block);
    let bearing = match ranging.flags.has(PartFlags::SHELL) {
        true => Bearing::along(ranging.sort_center - (lens.eye - offset)),
        false => shared_bearing_in(lens, cell).unwrap_or_else(|| {
            Bearing::of_part(ranging, lens.eye - offset, tables.settings.degrade_multiplier)
        }),
    };
    Chosen::new(&scene, part, ranging, bearing, offset).map(|chosen| (chosen.level, chosen.sphere(&scene)))
}
