//! The planes that join a view to the eye.

use glam::{Vec2, Vec3, Vec3A};

use super::ScreenProjection;
use crate::Plane;
use crate::geometry::EPSILON;
use crate::visibility::Cones;

impl Cones {
    /// Replaces the list with the cones of these polygons: for each, the near plane and then a plane for each edge.
    // Render::copy_view
    pub fn set<'a>(&mut self, screen: &ScreenProjection, views: impl Iterator<Item = &'a [Vec2]>) {
        self.clear();
        for view in views {
            let first = screen.ray(view[0]);
            let mut ray = first;
            let edges = view[1..].iter().map(|&pixel| screen.ray(pixel)).chain([first]).map(|next| {
                let across = next.cross(std::mem::replace(&mut ray, next));
                let is_short = across.abs().cmplt(Vec3A::splat(EPSILON)).all();
                let normal = Vec3::from(if is_short { across } else { across * across.length().recip() });
                Plane { normal, d: -normal.dot(screen.eye) }
            });
            self.push(std::iter::once(screen.near_plane()).chain(edges));
        }
    }
}
