//! What the jobs would decide for one part, for those who ask about a frame afterwards.

use super::land::shared_view_vector_in;
use super::parts::{SelectedLod, ViewVector};
use super::{Kernels, Scene};
use crate::tables::PartFlags;
use crate::view::ScreenProjection;
use crate::{CellId, PartId, Sphere, Tables};

/// The degrade level of a part at the turn of `cell`, and its drawing sphere in the frame's space. `None` if
/// that level has no mesh.
pub fn level_in(
    tables: &Tables,
    screen: &ScreenProjection,
    cell: CellId,
    part: PartId,
) -> Option<(usize, Sphere)> {
    let scene = Scene { tables, screen, kernels: Kernels::new(true), tracing: false };
    let lod = &tables.parts.lod[part.index()];
    let offset = lod.block.offset_from(screen.block);
    let view_vector = match lod.flags.has(PartFlags::SHELL) {
        true => ViewVector::along(lod.sort_center - (screen.eye - offset)),
        false => shared_view_vector_in(screen, cell).unwrap_or_else(|| {
            ViewVector::of_part(lod, screen.eye - offset, tables.settings.degrade_multiplier)
        }),
    };
    SelectedLod::new(&scene, part, lod, view_vector, offset)
        .map(|selected| (selected.level, selected.sphere(&scene)))
}
