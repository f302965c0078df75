//! Finding the few triangles of a mesh that are near a box or a ray. Everything is in the mesh's own space.

use std::ops::Range;

use glam::Vec3;

use super::Geometry;
use crate::box_tests::SweepTest;
use crate::bvh::Bvh;
use crate::rays::Ray;
use crate::{Aabb, Material, Mesh};

impl Geometry {
    /// Makes the triangles in these rows of `indices` the ones that searches find.
    pub(crate) fn build_bvh(&mut self, rows: Vec<Range<u32>>) {
        let firsts: Vec<u32> = rows.into_iter().flat_map(|rows| rows.step_by(3)).collect();
        let boxes: Vec<Aabb> = firsts.iter().map(|&first| box_of(self.corners(first))).collect();
        self.bvh = Bvh::new(&boxes).renumbered(|triangle| firsts[triangle as usize]);
    }

    /// The triangle that starts at this row of `indices`.
    #[inline]
    fn corners(&self, first: u32) -> [Vec3; 3] {
        let position = |corner: usize| self.vertices[self.indices[first as usize + corner] as usize].position;
        [position(0), position(1), position(2)]
    }

    #[inline]
    fn material(&self, first: u32) -> &Material {
        let subset = self.subsets.partition_point(|subset| subset.indices.end <= first);
        &self.materials[usize::from(self.subsets[subset].layers[0])]
    }
}

#[inline]
fn box_of([a, b, c]: [Vec3; 3]) -> Aabb {
    Aabb { min: a.min(b).min(c), max: a.max(b).max(c) }
}

impl Mesh {
    /// Those of its [`triangles`](Self::triangles) whose boxes meet `bounds`, in a fixed order. The time is
    /// logarithmic in the size of the mesh.
    pub fn triangles_meeting(&self, bounds: Aabb) -> impl Iterator<Item = ([Vec3; 3], &Material)> {
        let geometry = &*self.geometry;
        geometry.bvh.meeting(bounds).filter_map(move |first| {
            let corners = geometry.corners(first);
            box_of(corners).meets(bounds, 0.0).then(|| (corners, geometry.material(first)))
        })
    }

    /// Visits the triangles that an ellipsoid with these positive `radii` may touch on its way along a finite ray,
    /// roughly near to far. `visit` may shorten the ray.
    // Hidden because `Ray` is not part of the stable API.
    #[doc(hidden)]
    pub fn triangles_along(
        &self,
        ray: &mut Ray,
        radii: Vec3,
        mut visit: impl FnMut([Vec3; 3], &Material, &mut Ray),
    ) {
        let geometry = &*self.geometry;
        let test = SweepTest::new(ray, radii);
        let entry = |bounds: Aabb, ray: &Ray| test.entry(bounds, ray);
        geometry.bvh.cast_by(ray, entry, |first, ray| {
            let corners = geometry.corners(first);
            if entry(box_of(corners), ray).is_some() {
                visit(corners, geometry.material(first), ray);
            }
        });
    }

    /// The least share of the way from one point of its space to another at which a triangle's front is met.
    pub fn first_front_between(&self, from: Vec3, to: Vec3) -> Option<f32> {
        let mut ray = Ray { end: 1.0, ..Ray::new(from, to - from) };
        self.cast(&mut ray, |t, is_front, _, ray| {
            if is_front {
                ray.end = t;
            }
        });
        (ray.end < 1.0).then_some(ray.end)
    }

    /// Visits each triangle that a ray goes through, with where it does and whether from the front.
    pub(crate) fn cast(&self, ray: &mut Ray, mut visit: impl FnMut(f32, bool, &Material, &mut Ray)) {
        let geometry = &*self.geometry;
        geometry.bvh.cast(ray, Vec3::ZERO, |first, ray| {
            if let Some((t, is_front)) = ray.crosses(geometry.corners(first)) {
                visit(t, is_front, geometry.material(first), ray);
            }
        });
    }
}
