//! Finding the triangles of a space that lie near a path.

use framewalk_walk::block::Terrain;
use framewalk_walk::block::terrain::SINK;
use framewalk_walk::geometry::EPSILON;
use framewalk_walk::rays::Ray;
use framewalk_walk::tables::{Block, LANES, PartFlags, PartList};
use framewalk_walk::{Billboard, Landcell, Mesh, MeshId, PartId, Tables, Transform};
use glam::{DVec3, IVec2, Vec3, Vec4, ivec2};
use smallvec::SmallVec;

use super::Surface;
use super::path::Path;
use super::space::{Space, blocks_round};
use crate::ObjectId;

/// How much every bound is grown against rounding: this many metres, and this share of the coordinates.
const MARGIN: f32 = 0.001;
const RELATIVE_MARGIN: f32 = 1e-6;

/// The twelve outward triangles of a box, as indices into `Aabb::corners`.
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

/// Visits the triangles of a space that a probe on a path may meet.
///
/// `visit` gets each in the space of the path's block, counter-clockwise from the front. It may return a distance
/// along the path, and what lies beyond that is then left out.
pub(super) fn search_triangles(
    tables: &Tables,
    space: Space,
    path: Path,
    probe: Probe,
    visit: impl FnMut([DVec3; 3], Surface) -> Option<f32>,
) {
    let radius = if let Probe::Sphere { radius } = probe { radius } else { 0.0 };
    let reach = radius + MARGIN + RELATIVE_MARGIN * path.from.abs().max_element();
    let mut search = Search { tables, path, probe, reach, visit };
    match space {
        Space::Outdoors => search.outdoors(),
        Space::Room(block, cell) => {
            search.part(block.shell_part(cell), Surface::Cell(block.cell_id(cell)));
            let mut parts = Parts::new();
            search.gather_parts(block, block.interior_list(cell), &mut parts);
            parts.into_iter().for_each(|part| search.object_part(part));
        }
    }
}

type Parts = SmallVec<[PartId; 32]>;

struct Search<'a, F> {
    tables: &'a Tables,
    /// It gets shorter as hits are found.
    path: Path,
    probe: Probe,
    /// How near the path a triangle must be, in metres.
    reach: f32,
    visit: F,
}

impl<F: FnMut([DVec3; 3], Surface) -> Option<f32>> Search<'_, F> {
    fn offer(&mut self, corners: [DVec3; 3], surface: Surface) {
        if let Some(length) = (self.visit)(corners, surface) {
            self.path.length = self.path.length.min(length.max(0.0));
        }
    }

    fn outdoors(&mut self) {
        let hull = self.path.hull(self.reach);
        let [first, last] = [hull.min, hull.max].map(|corner| Landcell::under(self.path.block, corner).0);
        let (mut parts, mut with_buildings) = (Parts::new(), SmallVec::<[&Block; 9]>::new());
        for block in blocks_round(self.tables, self.path.block, hull) {
            if !block.built.buildings.is_empty() {
                with_buildings.push(block);
            }
            let origin = block.id().xy() * 8;
            let (min, max) = ((first - origin).max(IVec2::ZERO), (last - origin).min(IVec2::splat(7)));
            if min.cmpgt(max).any() {
                continue;
            }
            let squares = (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |y| ivec2(x, y)));
            if let Some(terrain) = &block.built.terrain {
                self.terrain(block, terrain, squares.clone());
            }
            for square in squares {
                self.gather_parts(block, &block.lists[Landcell(origin + square).index()], &mut parts);
            }
        }
        with_buildings.into_iter().for_each(|block| self.buildings(block));
        parts.sort_unstable();
        parts.dedup();
        parts.into_iter().for_each(|part| self.object_part(part));
    }

    /// The land is met at its true heights, which are [`SINK`] above where it is drawn.
    fn terrain(&mut self, block: &Block, terrain: &Terrain, squares: impl Iterator<Item = IVec2>) {
        let (offset, hull) = (block.id().offset_from(self.path.block), self.path.hull(self.reach));
        if hull.min.z > terrain.highest || hull.max.z < terrain.lowest {
            return;
        }
        if terrain.is_cut {
            let transform = Transform::at(offset + Vec3::Z * SINK);
            return self.mesh(&terrain.mesh, transform, Vec3::ONE, Surface::Terrain);
        }
        for corners in squares.flat_map(|square| terrain.triangles(block.id(), square)) {
            self.offer(corners.map(|corner| corner.as_dvec3() + offset.as_dvec3()), Surface::Terrain);
        }
    }

    fn buildings(&mut self, block: &Block) {
        let mut ray = self.path.ray_in(block.id());
        block.built.building_tree.search_within(&mut ray, Vec3::splat(self.reach), |&index, ray| {
            self.part(block.building_part(index), Surface::Building { block: block.id(), index });
            ray.end = self.path.length;
        });
    }

    /// Adds the parts of a list whose bounding spheres the probe meets. A hidden part has none.
    fn gather_parts(&self, block: &Block, list: &PartList, parts: &mut Parts) {
        let Ray { from, along, end, .. } = self.path.ray_in(block.id());
        for (chunk, spheres) in list.bounds().iter().enumerate() {
            let is_met = |first: usize| {
                let four = |lanes: &[f32; LANES]| Vec4::from_slice(&lanes[first..]);
                let (x, y, z) =
                    (four(&spheres.x) - from.x, four(&spheres.y) - from.y, four(&spheres.z) - from.z);
                let t = (x * along.x + y * along.y + z * along.z).max(Vec4::ZERO).min(Vec4::splat(end));
                let (x, y, z) = (x - t * along.x, y - t * along.y, z - t * along.z);
                let reach = four(&spheres.radius) + self.reach;
                ((x * x + y * y + z * z).cmple(reach * reach) & reach.cmpge(Vec4::ZERO)).bitmask() << first
            };
            let mut lanes = is_met(0) | is_met(4);
            while lanes != 0 {
                parts.push(list.parts()[chunk * LANES + lanes.trailing_zeros() as usize]);
                lanes &= lanes - 1;
            }
        }
    }

    fn object_part(&mut self, part: PartId) {
        let Some(object) = self.tables.parts.object[part.index()] else { return };
        let object = &self.tables.objects[object];
        let ignored = self.tables.parts.lod[part.index()].flags.has(PartFlags::PARTICLE)
            || object.passable && matches!(self.probe, Probe::Sphere { .. });
        if !ignored {
            let index = (part.0 - object.parts.start) as usize;
            self.part(part, Surface::Object { object: ObjectId::of(object.identity), part: index });
        }
    }

    fn part(&mut self, part: PartId, surface: Surface) {
        let Some((mesh, billboard)) = drawn_up_close(self.tables, part) else { return };
        let Some(mesh) = self.tables.assets.mesh(mesh) else { return };
        let (lod, placement) =
            (self.tables.parts.lod[part.index()], self.tables.parts.placement[part.index()]);
        let (Transform { position, rotation }, offset) =
            (placement.transform, lod.block.offset_from(self.path.block));
        let rotation = match self.probe {
            _ if billboard == Billboard::None => rotation,
            Probe::Ray { eye } => {
                let heading = lod.sort_center + offset - eye;
                billboard
                    .turn(rotation, if heading.length() > EPSILON { heading.normalize() } else { Vec3::Z })
            }
            // A billboard has a shape only as seen from somewhere.
            Probe::Sphere { .. } => return,
        };
        self.mesh(mesh, Transform { position: position + offset, rotation }, placement.scale, surface);
    }

    fn mesh(&mut self, mesh: &Mesh, transform: Transform, scale: Vec3, surface: Surface) {
        let (axes, origin) = (transform.to_affine(scale).matrix3.as_dmat3(), transform.position.as_dvec3());
        let placed = |corner: Vec3| axes * corner.as_dvec3() + origin;
        let mesh = mesh.host_triangles().unwrap_or(mesh);
        if mesh.host().is_some() {
            let corners = mesh.bounds().corners().map(placed);
            for triangle in BOX_TRIANGLES {
                self.offer(triangle.map(|corner| corners[corner]), surface);
            }
            return;
        }
        let from = transform.to_local(self.path.from);
        let along = transform.rotation.conjugate() * self.path.direction;
        let extent = mesh.bounds().max.max(-mesh.bounds().min) * scale;
        let reach = self.reach + RELATIVE_MARGIN * (from.abs() + extent).max_element();
        let mut ray = Ray { from: from / scale, along: along / scale, start: 0.0, end: self.path.length };
        mesh.triangles_along(&mut ray, reach / scale, |[a, b, c], material, ray| {
            let [a, b, c] = [placed(a), placed(b), placed(c)];
            self.offer([a, b, c], surface);
            if material.two_sided && surface != Surface::Terrain {
                self.offer([a, c, b], surface);
            }
            ray.end = self.path.length;
        });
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
