//! The planes of a list of views, made only when something is tested against them.

use glam::{Vec2, Vec3, Vec3A};

use super::ScreenProjection;
use crate::geometry::EPSILON;
use crate::{Aabb, Plane, Span, Sphere};

/// For each view of a list, the near plane and then the inward plane of each edge, in the frame's space.
#[derive(Default)]
pub struct Cones {
    planes: Vec<Plane>,
    views: Vec<Span>,
}

impl Cones {
    /// Replaces the list.
    // Render::copy_view
    pub fn set<'a>(&mut self, screen: &ScreenProjection, views: impl Iterator<Item = &'a [Vec2]>) {
        self.planes.clear();
        self.views.clear();
        for view in views {
            let start = self.planes.len();
            self.planes.push(screen.near_plane());
            let first = screen.ray(view[0]);
            let mut ray = first;
            for next in view[1..].iter().map(|&pixel| screen.ray(pixel)).chain([first]) {
                let across = next.cross(ray);
                let is_short = across.abs().cmplt(Vec3A::splat(EPSILON)).all();
                let normal = Vec3::from(if is_short { across } else { across * across.length().recip() });
                self.planes.push(Plane { normal, d: -normal.dot(screen.eye) });
                ray = next;
            }
            self.views.push(Span::new(start, self.planes.len()));
        }
    }

    /// Takes those views and planes of `all` that can decide anything about a sphere within `hull`.
    pub(crate) fn narrow(&mut self, all: &Self, hull: Aabb) {
        self.planes.clear();
        self.views.clear();
        // A very short edge has no unit normal, and so measures no metres.
        let excludes = |&plane: &Plane| hull.reach(plane) < 0.0 && plane.normal.length_squared() > 0.5;
        let holds = |&&Plane { normal, d }: &&Plane| hull.reach(Plane { normal: -normal, d: -d }) < 0.0;
        for planes in all.iter().filter(|planes| !planes.iter().any(excludes)) {
            // With no plane at all, even the empty lanes of a list would pass.
            let start = self.planes.len();
            self.planes.extend(planes.iter().filter(|plane| !holds(plane)));
            self.planes.extend((self.planes.len() == start).then_some(planes[0]));
            self.views.push(Span::new(start, self.planes.len()));
        }
    }

    /// Each view's planes.
    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[Plane]> {
        self.views.iter().map(|rows| &self.planes[rows.range()])
    }

    /// For each view in order, whether a sphere passes its cone test.
    // Render::viewconeCheck
    #[inline]
    pub fn passes(&self, sphere: Sphere) -> impl Iterator<Item = bool> {
        self.iter()
            .map(move |planes| planes.iter().all(|plane| plane.distance(sphere.center) >= -sphere.radius))
    }

    /// Whether a box in the block at `offset` is outside no plane of some view.
    #[inline]
    pub fn admit_box(&self, hull: Aabb, offset: Vec3) -> bool {
        let hull = Aabb { min: hull.min + offset, max: hull.max + offset };
        self.iter().any(|planes| planes.iter().all(|&plane| hull.reach(plane) >= 0.0))
    }

    /// Whether a sphere passes the cone test of any view.
    #[inline]
    pub fn admit(&self, sphere: Sphere) -> bool {
        self.passes(sphere).any(|passes| passes)
    }
}
