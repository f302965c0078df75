//! The first surface along a ray.

use framewalk_walk::geometry::EPSILON;
use framewalk_walk::invalid::{MAX_COORDINATE, check_point};
use framewalk_walk::rays::intersect_triangle;
use framewalk_walk::{Location, ROOT_SLACK};
use glam::Vec3;

use super::path::{CrossingRules, Path, Segment, Segments};
use super::search::{Probe, search_triangles};
use super::space::Space;
use super::triangle::Triangle;
use super::{Hit, Surface};
use crate::World;

impl World {
    /// The first front face within `max_distance` metres of `from` along `direction`, which may have any
    /// length. [`Camera::ray_through`](crate::Camera::ray_through) gives the direction under a pixel.
    ///
    /// The ray changes cell only through open portals. It meets terrain, shells, closed portals and objects,
    /// passable ones too, each at its nearest degrade level and whatever its texture's alpha. A host-drawn part
    /// is the [triangles that it was given](crate::Mesh::host_drawn_with_triangles), or else its box.
    /// Hidden parts, markers and particles are not met. No ray goes further than 65,536 m, so
    /// `max_distance` may be infinite.
    ///
    /// `None` if nothing is met, if `from` is not finite or is in a room that is not present, or if
    /// `direction` is zero or not finite.
    pub fn pick(&self, from: Location, direction: Vec3, max_distance: f32) -> Option<Hit> {
        check_point(from.point(), "from").ok()?;
        if max_distance.is_nan() || max_distance < 0.0 {
            return None;
        }
        let length = max_distance.min(MAX_COORDINATE);
        let ray =
            Path { block: from.block(), from: from.point(), direction: direction.try_normalize()?, length };
        Segments::new(&self.tables, Space::of(&self.tables, from)?, ray, CrossingRules::OPEN)
            .find_map(|segment| self.pick_in(segment, ray))
    }

    fn pick_in(&self, segment: Segment, ray: Path) -> Option<Hit> {
        // A door's leaf may hang a little behind the portal that it closes.
        let leaf_end =
            if segment.blocked_by.is_some() { ray.length.min(segment.end + ROOT_SLACK) } else { segment.end };
        let (from, direction) = (ray.from.as_dvec3(), ray.direction.as_dvec3());
        let mut first: Option<(f32, Vec3, Surface)> = None;
        let visit = |corners, surface| {
            let end = if matches!(surface, Surface::Object { .. }) { leaf_end } else { segment.end };
            let distance = intersect_triangle(from, direction, corners).filter(|hit| hit.is_front)?.t as f32;
            if !(segment.start - EPSILON..=end).contains(&distance)
                || first.is_some_and(|(nearest, ..)| nearest <= distance)
            {
                return None;
            }
            first = Some((distance.max(0.0), Triangle::new(corners)?.normal.as_vec3(), surface));
            Some(distance - segment.start)
        };
        let path = ray.stretch(segment.start, leaf_end);
        search_triangles(&self.tables, segment.space, path, Probe::Ray { eye: ray.from }, visit);
        let blocked_by = segment
            .blocked_by
            .map(|(portal, distance)| (distance, portal.normal(), Surface::Portal(portal.id())));
        let (distance, normal, surface) = first.or(blocked_by)?;
        Some(Hit { distance, location: segment.space.locate(ray.block, ray.at(distance)), normal, surface })
    }
}
