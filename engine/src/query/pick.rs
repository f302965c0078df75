//! The first surface along a ray.

use framewalk_walk::geometry::EPSILON;
use framewalk_walk::invalid::{MAX_COORDINATE, check_point};
use framewalk_walk::{Location, ROOT_SLACK};
use glam::Vec3;

use super::path::{Leg, Legs, Passage, Path};
use super::scenery::{Probe, Scenery};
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
    /// is its box. Hidden parts, markers and particles are not met. No ray goes further than 65,536 m, so
    /// `max_distance` may be infinite.
    ///
    /// `None` if nothing is met, if `from` is not finite or is in a room that is not present, or if
    /// `direction` is zero or not finite.
    pub fn pick(&self, from: Location, direction: Vec3, max_distance: f32) -> Option<Hit> {
        check_point(from.point(), "from").ok()?;
        let length = (max_distance >= 0.0).then_some(max_distance.min(MAX_COORDINATE))?;
        let ray =
            Path { block: from.block(), from: from.point(), direction: direction.try_normalize()?, length };
        Legs::new(&self.tables, Space::of(&self.tables, from)?, ray, Passage::OPEN)
            .find_map(|leg| self.pick_in(leg, ray))
    }

    fn pick_in(&self, leg: Leg, ray: Path) -> Option<Hit> {
        // A door's leaf may hang a little behind the portal that it closes.
        let leaf_end = if leg.barrier.is_some() { ray.length.min(leg.end + ROOT_SLACK) } else { leg.end };
        let (from, direction) = (ray.from.as_dvec3(), ray.direction.as_dvec3());
        let mut first: Option<(f32, Vec3, Surface)> = None;
        let visit = |corners, surface| {
            let end = if matches!(surface, Surface::Object { .. }) { leaf_end } else { leg.end };
            if let Some(triangle) = Triangle::new(corners)
                && let Some(distance) = triangle.meets_line(from, direction).map(|along| along as f32)
                && (leg.start - EPSILON..=end).contains(&distance)
                && first.is_none_or(|(nearest, ..)| distance < nearest)
            {
                first = Some((distance.max(0.0), triangle.normal.as_vec3(), surface));
            }
        };
        let path = ray.stretch(leg.start, leaf_end);
        Scenery { tables: &self.tables, path, probe: Probe::Ray { eye: ray.from }, visit }.search(leg.space);
        let barrier =
            leg.barrier.map(|(gate, distance)| (distance, gate.normal(), Surface::Portal(gate.id())));
        let (distance, normal, surface) = first.or(barrier)?;
        Some(Hit { distance, location: leg.space.locate(ray.block, ray.at(distance)), normal, surface })
    }
}
