//! Rays that belong to no frame, and meet both sides of every triangle.

use glam::Vec3;

use super::sight::is_translucent;
use super::{Item, RayCheck};
use crate::rays::Ray;
use crate::{Aabb, BlockId, Location, PartId};

/// A triangle that a ray goes through.
#[derive(Clone, Copy, Debug)]
pub struct Face {
    /// How far along the ray it is, in metres.
    pub distance: f32,
    /// The object's part, shell or terrain.
    pub part: PartId,
    /// Its unit normal, on the side that the ray comes from.
    pub normal: Vec3,
    /// Whether that side is drawn.
    pub is_drawn_side: bool,
}

impl RayCheck<'_> {
    /// Every triangle that is not translucent within `length` metres along a unit direction, at its fullest detail, from near to far.
    pub fn faces(&self, from: Location, direction: Vec3, length: f32) -> Vec<Face> {
        let mut faces = Vec::new();
        self.items.search(
            &mut Ray { end: length, ..Ray::new(from.point_in(self.origin), direction) },
            |item, _| {
                if let Item::Part(part) = *item {
                    self.add_faces(
                        part,
                        from,
                        Ray { end: length, ..Ray::new(Vec3::ZERO, direction) },
                        &mut faces,
                    );
                }
            },
        );
        faces.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        faces
    }

    /// The box of a part in the space of `block`. `None` if rays pass through it.
    pub fn bounds_of(&self, part: PartId, block: BlockId) -> Option<Aabb> {
        super::bounds(self.tables, part, block)
    }

    /// `ray` starts at `from`, whatever its own origin.
    fn add_faces(&self, part: PartId, from: Location, ray: Ray, faces: &mut Vec<Face>) {
        let (lod, placement) =
            (self.tables.parts.lod[part.index()], self.tables.parts.placement[part.index()]);
        let Some(mesh_ref) = lod.mesh_ref else { return };
        let nearest =
            mesh_ref.ladder.and_then(|ladder| self.tables.assets.levels[ladder.index()].first()?.mesh);
        let id = nearest.unwrap_or(mesh_ref.mesh);
        let Some(mesh) = self.tables.assets.mesh(id) else { return };
        let frame = placement.transform.to_affine(placement.scale);
        let inverse = frame.inverse();
        let (from, along) =
            (inverse.transform_point3(from.point_in(lod.block)), inverse.transform_vector3(ray.along));
        self.triangles(part, id, mesh).search(
            &mut Ray { from, along, ..ray },
            |&(subset, corners), local| {
                let corners = corners.map(|corner| mesh.vertices()[corner as usize].position);
                let Some((distance, is_front)) = local.crosses(corners) else { return };
                let material = &mesh.materials()[usize::from(mesh.subsets()[usize::from(subset)].layers[0])];
                if is_translucent(material) {
                    return;
                }
                let [a, b, c] = corners.map(|corner| frame.transform_vector3(corner));
                let normal = (b - a).cross(c - a).normalize_or_zero() * if is_front { 1.0 } else { -1.0 };
                faces.push(Face { distance, part, normal, is_drawn_side: is_front || material.two_sided });
            },
        );
    }
}
