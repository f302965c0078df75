//! The triangles of a space that lie near a path.

use framewalk_walk::geometry::EPSILON;
use framewalk_walk::tables::{Block, LANES, PartFlags, PartList};
use framewalk_walk::{Aabb, Billboard, BlockId, Landcell, Mesh, MeshId, PartId, Tables, Transform};
use glam::{DVec3, Vec3, ivec2};

use super::Surface;
use super::path::Path;
use super::space::{Space, landcells_under};
use crate::ObjectId;

/// How much every bound is grown against rounding, in metres.
const BOUND_MARGIN: f32 = 0.01;

/// The twelve outward triangles of a box, as indices into [`Aabb::corners`].
#[rustfmt::skip]
const BOX_TRIANGLES: [[usize; 3]; 12] = [
    [0, 4, 6], [0, 6, 2], [1, 3, 7], [1, 7, 5], [0, 1, 5], [0, 5, 4],
    [2, 6, 7], [2, 7, 3], [0, 2, 3], [0, 3, 1], [4, 5, 7], [4, 7, 6],
];

/// What travels along a path.
#[derive(Clone, Copy)]
pub(super) enum Probe {
    /// It meets all that is drawn but particles.
    Ray {
        /// Where billboards are seen from, in the space of the path's block.
        eye: Vec3,
    },
    /// It meets what is solid.
    Sphere { radius: f32 },
}

/// A search for the triangles that a probe may meet. `visit` gets each in the space of the path's block,
/// counter-clockwise from the front.
pub(super) struct Scenery<'a, F> {
    pub tables: &'a Tables,
    pub path: Path,
    pub probe: Probe,
    pub visit: F,
}

impl<F: FnMut([DVec3; 3], Surface)> Scenery<'_, F> {
    pub fn search(&mut self, space: Space) {
        match space {
            Space::Outdoors => self.search_outdoors(),
            Space::Room(holder, cell) => {
                self.visit_part(holder.shell_part(cell), Surface::Cell(holder.cell_id(cell)));
                for part in self.parts_near(holder, holder.interior_list(cell)) {
                    self.visit_object_part(part);
                }
            }
        }
    }

    fn reach(&self) -> f32 {
        BOUND_MARGIN + if let Probe::Sphere { radius } = self.probe { radius } else { 0.0 }
    }

    fn search_outdoors(&mut self) {
        let (tables, hull) = (self.tables, self.path.hull(self.reach()));
        let mut parts = Vec::new();
        for landcell in landcells_under(self.path.block, hull) {
            if let Some(holder) = BlockId::at(landcell.block_xy()).and_then(|id| tables.blocks.get(id)) {
                self.visit_ground(holder, landcell);
                parts.extend(self.parts_near(holder, &holder.lists[landcell.index()]));
            }
        }
        // A building is listed under its origin alone, and may overhang the blocks beside its own.
        let [min, max] =
            [hull.min, hull.max].map(|corner| Landcell::under(self.path.block, corner).block_xy());
        let towns = (min.x - 1..=max.x + 1).flat_map(|x| (min.y - 1..=max.y + 1).map(move |y| ivec2(x, y)));
        towns
            .filter_map(|xy| tables.blocks.get(BlockId::at(xy)?))
            .for_each(|town| self.visit_buildings(town));
        parts.sort_unstable();
        parts.dedup();
        parts.into_iter().for_each(|part| self.visit_object_part(part));
    }

    fn visit_ground(&mut self, holder: &Block, landcell: Landcell) {
        let offset = holder.id().offset_from(self.path.block).as_dvec3();
        for triangle in
            holder.built.terrain.iter().flat_map(|land| land.triangles(holder.id(), landcell.square()))
        {
            (self.visit)(triangle.map(|corner| corner.as_dvec3() + offset), Surface::Terrain);
        }
    }

    fn visit_buildings(&mut self, town: &Block) {
        let offset = town.id().offset_from(self.path.block);
        for (index, building) in (0..).zip(&town.built.buildings) {
            let bound = building.shell.nearest().sphere();
            if self.path.passes(building.transform.apply(bound.center) + offset, bound.radius + self.reach())
            {
                self.visit_part(town.building_part(index), Surface::Building { block: town.id(), index });
            }
        }
    }

    /// The parts of a list whose bounds the probe meets. A hidden part has no bound.
    fn parts_near<'l>(
        &self,
        holder: &Block,
        list: &'l PartList,
    ) -> impl Iterator<Item = PartId> + use<'l, F> {
        let path = Path { from: self.path.from + self.path.block.offset_from(holder.id()), ..self.path };
        let reach = self.reach();
        list.parts().iter().enumerate().filter_map(move |(row, &part)| {
            let bound = list.bounds()[row / LANES].get(row % LANES);
            path.passes(bound.center, bound.radius + reach).then_some(part)
        })
    }

    fn visit_object_part(&mut self, part: PartId) {
        let Some(object) = self.tables.parts.object[part.index()] else { return };
        let object = &self.tables.objects[object];
        let ignored = self.tables.parts.lod[part.index()].flags.has(PartFlags::PARTICLE)
            || object.passable && matches!(self.probe, Probe::Sphere { .. });
        if !ignored {
            let index = (part.0 - object.parts.start) as usize;
            self.visit_part(part, Surface::Object { object: ObjectId::of(object.identity), part: index });
        }
    }

    fn visit_part(&mut self, part: PartId, surface: Surface) {
        let Some((mesh, billboard)) = drawn_up_close(self.tables, part) else { return };
        let Some(mesh) = self.tables.assets.mesh(mesh) else { return };
        let (lod, placement) =
            (self.tables.parts.lod[part.index()], self.tables.parts.placement[part.index()]);
        let (Transform { position, rotation }, offset) =
            (placement.transform, lod.block.offset_from(self.path.block));
        let rotation = match self.probe {
            Probe::Ray { eye } => {
                let heading = lod.sort_center + offset - eye;
                billboard
                    .turn(rotation, if heading.length() > EPSILON { heading.normalize() } else { Vec3::Z })
            }
            // A billboard has no shape but for an eye.
            Probe::Sphere { .. } if billboard != Billboard::None => return,
            Probe::Sphere { .. } => rotation,
        };
        self.visit_mesh(mesh, Transform { position: position + offset, rotation }, placement.scale, surface);
    }

    fn visit_mesh(&mut self, mesh: &Mesh, transform: Transform, scale: Vec3, surface: Surface) {
        let ends = Aabb::around([0.0, self.path.length].map(|along| transform.to_local(self.path.at(along))));
        let near = Aabb { min: (ends.min - self.reach()) / scale, max: (ends.max + self.reach()) / scale };
        if !mesh.bounds().meets(near, 0.0) {
            return;
        }
        let (axes, origin) = (transform.to_affine(scale).matrix3.as_dmat3(), transform.position.as_dvec3());
        let mut offer = |[a, b, c]: [Vec3; 3]| {
            if near.meets(Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }, 0.0) {
                (self.visit)([a, b, c].map(|corner| axes * corner.as_dvec3() + origin), surface);
            }
        };
        if mesh.host().is_some() {
            let corners = mesh.bounds().corners();
            BOX_TRIANGLES.iter().for_each(|triangle| offer(triangle.map(|corner| corners[corner])));
        }
        let vertices = mesh.vertices();
        for triangle in mesh.indices().as_chunks::<3>().0 {
            offer(triangle.map(|corner| vertices[corner as usize].position));
        }
    }
}

/// What a part shows from nearby. A marker shows nothing.
fn drawn_up_close(tables: &Tables, part: PartId) -> Option<(MeshId, Billboard)> {
    let mesh_ref = tables.parts.lod[part.index()].mesh_ref?;
    let Some(ladder) = mesh_ref.ladder else { return Some((mesh_ref.mesh, Billboard::None)) };
    let levels = &tables.assets.levels[ladder.index()];
    let level = levels.iter().find(|level| level.limits[1] > 0.0).or(levels.last())?;
    Some((level.mesh?, level.billboard))
}
