//! What the rules in force expect of a part: whether it must be drawn where it is in sight, and as which mesh.
//!
//! The rules of size and of detail are the walk's own. They choose what is worth drawing, which no ray can judge.

use glam::{Affine3A, vec2};

use crate::tables::{PartFlags, SHARED_BEYOND};
use crate::visibility::{
    Frustum, Kernels, Scene, ScreenProjection, SelectedLod, ViewVector, select_shell_level,
};
use crate::{
    BLOCK_SIZE, CellId, Draw, LANDCELL_SIZE, Landcell, MeshId, PartId, Recording, Rules, Sphere, Tables,
};

/// What is expected of one frame.
pub(super) struct Expected<'a> {
    tables: &'a Tables,
    frame: &'a Recording,
    screen: ScreenProjection,
    frustum: Frustum,
}

/// Whether a part's degrade level has no mesh, at its distance in `frame`.
pub fn has_faded_out(tables: &Tables, frame: &Recording, part: PartId) -> bool {
    Expected::new(tables, frame).mesh_at_distance(part).is_none()
}

impl<'a> Expected<'a> {
    pub fn new(tables: &'a Tables, frame: &'a Recording) -> Self {
        Self {
            tables,
            frame,
            screen: ScreenProjection::new(frame.viewpoint),
            frustum: Frustum::new(&frame.viewpoint),
        }
    }

    /// A part's mesh and its transform in the frame's space: those of its `draw`, or else those that it would be drawn
    /// with. `None` if the rules leave it out even when it is in sight.
    pub fn mesh(&self, part: PartId, draw: Option<Draw>) -> Option<(MeshId, Affine3A)> {
        let parts = &self.tables.parts;
        match draw {
            // Beyond its detail ring retail draws coarser ground, which rays do not judge.
            Some(_)
                if parts.lod[part.index()].flags.has(PartFlags::TERRAIN) && !self.is_within_reach(part) =>
            {
                None
            }
            Some(draw) => Some((draw.mesh, self.tables.pose_of(self.frame, draw).affine())),
            None if self.is_in_absent_building(part) => None,
            None => self.undrawn_mesh(part, parts.bound(part, self.screen.block)),
        }
    }

    /// `bound` is the sphere that the part's size is judged by, in the frame's space.
    fn undrawn_mesh(&self, part: PartId, bound: Sphere) -> Option<(MeshId, Affine3A)> {
        let is_too_small = self.frame.rules == Rules::Modern
            && self.frustum.is_smaller_than(self.tables.settings.min_pixels, bound);
        (self.is_within_reach(part) && !is_too_small).then(|| self.mesh_at_distance(part))?
    }

    fn mesh_at_distance(&self, part: PartId) -> Option<(MeshId, Affine3A)> {
        let Self { tables, frame, screen, .. } = self;
        let scene = Scene {
            tables,
            screen,
            kernels: Kernels::new(true),
            tracing: false,
            explaining: false,
            is_sun: false,
        };
        let level = match frame.rules {
            Rules::Modern => select_shell_level(&scene, part),
            Rules::Retail => {
                let lod = &tables.parts.lod[part.index()];
                let offset = lod.block.offset_from(screen.block);
                let toward = ViewVector::along(lod.origin + offset - screen.eye);
                SelectedLod::at_distance(&scene, part, lod, toward, offset, || {
                    retail_lod_distance(tables, frame, part)
                })
            }
        };
        level.map(|level| (level.mesh, level.to_frame(&scene)))
    }

    /// Whether the part's block is in a ring that has objects or, for modern terrain, in the landscape at all.
    fn is_within_reach(&self, part: PartId) -> bool {
        let Self { tables, frame, screen, .. } = self;
        let lod = &tables.parts.lod[part.index()];
        let center = frame
            .focus
            .map_or(Landcell::under(screen.block, screen.eye).block_xy(), |focus| focus.block().xy());
        let rings = match frame.rules {
            Rules::Modern if lod.flags.has(PartFlags::TERRAIN) => tables.settings.landscape_radius,
            _ => tables.settings.object_rings(),
        };
        (lod.block.xy() - center).abs().max_element() <= rings.into()
    }

    /// Whether the part is in a room of a building that is rightly not drawn, and which the eye is not in.
    fn is_in_absent_building(&self, part: PartId) -> bool {
        let building_round = |room: Option<CellId>| {
            let (block, cell) = self.tables.interior(room?)?;
            let index = block.built.cells.building[cell.index()]?;
            let bounds = block.built.buildings[index as usize].bounds;
            Some((block.building_part(index), bounds.moved(block.id().offset_from(self.screen.block))))
        };
        building_round(self.tables.parts.home[part.index()]).is_some_and(|(shell, bounds)| {
            building_round(self.frame.root).is_none_or(|(own, _)| own != shell)
                && self.undrawn_mesh(shell, Sphere::around_box(bounds)).is_none()
        })
    }
}

/// The greatest distance that retail can give a part at the turn of any of its cells, over the part's scale.
fn retail_lod_distance(tables: &Tables, frame: &Recording, part: PartId) -> f32 {
    let (lod, view) = (&tables.parts.lod[part.index()], &frame.viewpoint);
    let own = view.eye.distance(lod.origin + lod.block.offset_from(view.block));
    let cells = tables.parts.object[part.index()].into_iter().flat_map(|object| tables.cells_of(object));
    let distances = cells.map(|cell| {
        let square = vec2(((cell.number() - 1) / 8).into(), ((cell.number() - 1) % 8).into());
        let center =
            (cell.block().xy() - view.block.xy()).as_vec2() * BLOCK_SIZE + (square + 0.5) * LANDCELL_SIZE;
        // A far landcell gives the distance of its centre to all its objects.
        let shared = center.distance(view.eye.truncate());
        if !cell.is_interior() && shared > SHARED_BEYOND { shared } else { own }
    });
    distances.reduce(f32::max).unwrap_or(own) / lod.scale_z
}
