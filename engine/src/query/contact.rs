//! Which of the triangles round a moving sphere stops it first.

use framewalk_walk::geometry::EPSILON;
use glam::DVec3;

use super::Surface;
use super::path::Path;
use super::triangle::Triangle;

/// A sphere that would get no deeper than this into a surface, in metres, only grazes it.
const GRAZE: f64 = EPSILON as f64;
/// The steepest slope into a surface that counts as rounding in a move along it.
const ROUNDING_SLOPE: f64 = 0.01;

/// A triangle in the sphere's way.
pub(super) struct Obstacle {
    pub triangle: Triangle,
    pub surface: Surface,
    /// From where to where along the path the sphere reaches into the space that it is in, in metres.
    pub reached: [f32; 2],
}

/// A sphere touching a surface.
#[derive(Clone, Copy)]
pub(super) struct Contact {
    /// How far along the path, in metres.
    pub along: f64,
    pub point: DVec3,
    /// The unit vector from `point` to the centre.
    pub normal: DVec3,
    /// From `point` to the centre, in metres: the radius, or less if the sphere started inside.
    pub clearance: f64,
    pub surface: Surface,
}

impl Contact {
    /// Whether it comes first along the path. Of two at the same place, the deeper does.
    pub fn precedes(&self, other: &Self) -> bool {
        (self.along, self.clearance) < (other.along, other.clearance)
    }
}

/// A sphere on a straight path.
#[derive(Clone, Copy)]
pub(super) struct Motion {
    from: DVec3,
    direction: DVec3,
    length: f64,
    radius: f64,
}

impl Motion {
    pub fn new(path: Path, radius: f32) -> Self {
        let direction = path.direction.as_dvec3().normalize_or_zero();
        Self { from: path.from.as_dvec3(), direction, length: path.length.into(), radius: radius.into() }
    }

    /// How far it goes until it overlaps a triangle, from either side.
    pub fn reaches(self, triangle: &Triangle) -> Option<f64> {
        if triangle.nearest(self.from).distance(self.from) <= self.radius {
            return Some(0.0);
        }
        triangle.meets_sphere(self.from, self.direction, self.radius).filter(|&along| along <= self.length)
    }

    /// The contact with an obstacle that it starts on and does not move into.
    pub fn support(self, obstacle: &Obstacle) -> Option<Contact> {
        self.contact(obstacle, 0.0)
            .filter(|contact| contact.clearance <= self.radius + GRAZE && self.keeps_off(contact))
    }

    /// The contact at which an obstacle stops it, if it does more than graze that.
    pub fn stop(self, obstacle: &Obstacle, supports: &[Contact]) -> Option<Contact> {
        // The sphere gets no nearer to what is behind a plane that it keeps off. Without this it would catch
        // on the seams of the floor that it slides on.
        let is_behind = |support: &Contact| {
            obstacle
                .triangle
                .corners
                .iter()
                .all(|&corner| support.normal.dot(corner - support.point) <= GRAZE)
        };
        if supports.iter().any(is_behind) {
            return None;
        }
        Self { radius: self.radius - GRAZE, ..self }.reaches(&obstacle.triangle)?;
        self.contact(obstacle, self.reaches(&obstacle.triangle)?)
    }

    /// Its contact with an obstacle once it has gone `along` metres. `None` if the obstacle cannot stop it there.
    fn contact(self, obstacle: &Obstacle, along: f64) -> Option<Contact> {
        let Obstacle { ref triangle, surface, reached: [first, last] } = *obstacle;
        let center = self.from + self.direction * along;
        // Back faces stop nothing. A room's edges do from all sides, or a sphere in a doorway could slip in
        // between the walls of two rooms.
        let faces_it = triangle.height(center) >= -GRAZE
            || matches!(surface, Surface::Cell(_)) && !triangle.covers(center);
        if !faces_it || !(first..=last).contains(&(along as f32)) {
            return None;
        }
        let point = triangle.nearest(center);
        let clearance = center.distance(point);
        let normal = if clearance > GRAZE { (center - point) / clearance } else { triangle.normal };
        Some(Contact { along, point, normal, clearance, surface })
    }

    /// Whether it moves away from or along a surface that it starts on.
    fn keeps_off(self, contact: &Contact) -> bool {
        let sinks = -self.direction.dot(contact.normal) * self.length;
        let left = contact.clearance - sinks;
        // Rounding is forgiven only down to half the radius, so that it cannot add up to a way through.
        let is_rounding = sinks <= GRAZE.min(self.length * ROUNDING_SLOPE) && left >= self.radius / 2.0;
        sinks <= 0.0 || left >= self.radius - GRAZE || is_rounding
    }
}
