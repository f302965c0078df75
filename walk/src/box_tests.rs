//! Rays and moving ellipsoids against boxes. These tests may take a near miss for a hit, and never the reverse.

use glam::{Vec3, Vec3A};

use crate::Aabb;
use crate::rays::Ray;

/// How much boxes grow when a ray is tested, in metres, so that rounding loses no hit on a flat one.
const RAY_SLACK: f32 = 0.002;
/// The same as a share of the distance along the ray, where that is more.
const RAY_ROUNDING: f32 = 4.0 * f32::EPSILON;

/// A ray made ready for tests against boxes.
pub struct SlabTest {
    from: Vec3A,
    per_along: Vec3A,
    reach: Vec3A,
}

impl SlabTest {
    /// A test of `ray` against boxes that are grown by `reach`.
    #[inline]
    pub fn new(ray: &Ray, reach: Vec3) -> Self {
        // Finite even along an axis, so that no slab gives 0 times infinity.
        let per_along = Vec3A::from(ray.along).recip().clamp(Vec3A::splat(-1e20), Vec3A::splat(1e20));
        Self { from: ray.from.into(), per_along, reach: Vec3A::from(reach) + RAY_SLACK }
    }

    /// Where the ray enters a box, if it does between its start and its end.
    #[inline]
    pub fn entry(&self, bounds: Aabb, ray: &Ray) -> Option<f32> {
        let low = (Vec3A::from(bounds.min) - self.from - self.reach) * self.per_along;
        let high = (Vec3A::from(bounds.max) - self.from + self.reach) * self.per_along;
        let (enters, leaves) = (low.min(high).max_element(), low.max(high).min_element());
        let enters = (enters - enters.abs() * RAY_ROUNDING).max(ray.start);
        (enters <= leaves.min(ray.end)).then_some(enters)
    }
}

/// An ellipsoid on a finite ray, made ready for tests against boxes.
///
/// The slab test alone takes the ellipsoid for a box, whose corners cover very many triangles of a fine mesh.
pub struct SweepTest {
    slabs: SlabTest,
    from: Vec3A,
    /// What takes the ellipsoid to a sphere of radius 1. The next two are in that space.
    per_radius: Vec3A,
    /// Of unit length, or zero.
    direction: Vec3A,
    /// How far a step of 1 in `t` goes.
    speed: f32,
}

impl SweepTest {
    /// A test of an ellipsoid with these positive radii.
    #[inline]
    pub fn new(ray: &Ray, radii: Vec3) -> Self {
        let per_radius = Vec3A::from(radii).recip();
        let along = Vec3A::from(ray.along) * per_radius;
        let (direction, speed) = (along.normalize_or_zero(), along.length());
        Self { slabs: SlabTest::new(ray, radii), from: ray.from.into(), per_radius, direction, speed }
    }

    /// A point of the ray that is not after the ellipsoid's first contact with a box, unless it surely has none.
    #[inline]
    pub fn entry(&self, bounds: Aabb, ray: &Ray) -> Option<f32> {
        let enters = self.slabs.entry(bounds, ray)?;
        let [min, max] =
            [bounds.min, bounds.max].map(|corner| (Vec3A::from(corner) - self.from) * self.per_radius);

        // The box round the path must be within the radius. That is exact for a step along a level floor.
        let [first, last] = [ray.start, ray.end].map(|t| self.direction * (self.speed * t));
        if (min - first.max(last)).max(first.min(last) - max).max(Vec3A::ZERO).length_squared() > 1.0 {
            return None;
        }
        let (center, half) = ((min + max) * 0.5, (max - min) * 0.5);
        // For a box that is larger than the sphere, the rest would tell little more than the slabs did.
        if self.speed == 0.0 || half.max_element() >= 1.0 {
            return Some(enters);
        }

        // So must the path's line. The nearer that is, the further ahead of its centre the sphere can touch the box.
        let ahead = center.dot(self.direction);
        let aside = center - self.direction * ahead;
        let gap = (aside.length() - aside.normalize_or_zero().abs().dot(half)).max(0.0);
        if gap > 1.0 {
            return None;
        }
        let reach = self.direction.abs().dot(half) + (1.0 - gap * gap).sqrt();
        let enters = enters.max((ahead - reach) / self.speed);
        (enters <= ray.end && (ahead + reach) / self.speed >= ray.start).then_some(enters)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sweep_enters_a_box_no_later_than_it_touches_it() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut point = |size: f32| (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * size;
        let (mut touched, mut refused) = (0, 0);
        for _ in 0..5000 {
            let (center, radii) = (point(3.0), point(2.0).abs() + 0.2);
            let bounds = Aabb::around([center + point(0.6), center + point(0.6)]);
            let ray = Ray { from: point(4.0), along: point(4.0), start: 0.0, end: 1.0 };
            let touches = |&t: &f32| {
                let at = ray.from + ray.along * t;
                ((at - at.clamp(bounds.min, bounds.max)) / radii).length() < 0.999
            };
            let entry = SweepTest::new(&ray, radii).entry(bounds, &ray);
            if let Some(t) = (0..=100).map(|step| step as f32 / 100.0).find(touches) {
                assert!(entry.is_some_and(|entry| entry <= t), "{entry:?} and {t}");
                touched += 1;
            }
            refused += usize::from(entry.is_none());
        }
        assert!(touched > 200 && touched + refused > 4800, "{touched} and {refused}");
    }
}
