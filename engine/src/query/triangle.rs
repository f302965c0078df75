//! A moving sphere against one triangle. This works in 64 bits, so that a graze a block away is
//! decided as finely as one nearby.

use framewalk_walk::geometry::edges;
use glam::DVec3;

/// A triangle with some area.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [DVec3; 3],
    /// The unit vector out of its front, from which the corners run counter-clockwise.
    pub normal: DVec3,
}

impl Triangle {
    pub fn new(corners: [DVec3; 3]) -> Option<Self> {
        let [a, b, c] = corners;
        Some(Self { corners, normal: (b - a).cross(c - a).try_normalize()? })
    }

    /// How far a point is in front of its plane.
    pub fn height(&self, point: DVec3) -> f64 {
        self.normal.dot(point - self.corners[0])
    }

    /// Its point that is nearest to `point`.
    pub fn nearest(&self, point: DVec3) -> DVec3 {
        if self.covers(point) {
            return point - self.normal * self.height(point);
        }
        let on_edge = |(a, b): (DVec3, DVec3)| {
            a.lerp(b, ((point - a).dot(b - a) / a.distance_squared(b)).clamp(0.0, 1.0))
        };
        let nearer =
            |p: DVec3, q: DVec3| if q.distance_squared(point) < p.distance_squared(point) { q } else { p };
        edges(&self.corners).map(on_edge).fold(self.corners[0], nearer)
    }

    /// Whether a point is straight before or behind it.
    pub fn covers(&self, point: DVec3) -> bool {
        edges(&self.corners).all(|(a, b)| self.normal.dot((b - a).cross(point - a)) >= 0.0)
    }

    /// How far a sphere that is clear of it goes along the unit `direction` until it touches either side.
    pub fn meets_sphere(&self, from: DVec3, direction: DVec3, radius: f64) -> Option<f64> {
        let height = self.height(from);
        if height.abs() > radius {
            let approach = -self.normal.dot(direction) * height.signum();
            if approach <= 0.0 {
                return None;
            }
            let along = (height.abs() - radius) / approach;
            if self.covers(from + direction * along) {
                return Some(along);
            }
        }
        let at_edge = |(a, b): (DVec3, DVec3)| {
            let axis = b - a;
            let along = closes_to(radius, (from - a).reject_from(axis), direction.reject_from(axis))?;
            (0.0..=axis.length_squared()).contains(&(from + direction * along - a).dot(axis)).then_some(along)
        };
        let at_corners =
            self.corners.iter().filter_map(|&corner| closes_to(radius, from - corner, direction));
        edges(&self.corners).filter_map(at_edge).chain(at_corners).reduce(f64::min)
    }
}

/// The least `t` from 0 up at which `offset + t * velocity` has shrunk to the length `radius`.
fn closes_to(radius: f64, offset: DVec3, velocity: DVec3) -> Option<f64> {
    let (closing, clear) = (-offset.dot(velocity), offset.length_squared() - radius * radius);
    let discriminant = closing * closing - velocity.length_squared() * clear;
    (closing > 0.0 && clear >= 0.0 && discriminant >= 0.0).then(|| clear / (closing + discriminant.sqrt()))
}
