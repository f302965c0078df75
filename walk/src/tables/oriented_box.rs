//! A box that is turned any way, and its tests against planes and triangles.

use glam::{Mat3A, Vec3, Vec3A};

use crate::geometry::fan;
use crate::{Aabb, Plane, Transform};

#[derive(Clone, Copy)]
pub(super) struct OrientedBox {
    center: Vec3A,
    /// Of unit length.
    axes: Mat3A,
    /// Half its size along each axis.
    half: Vec3A,
}

impl OrientedBox {
    /// The box `bounds` of a space that sits at `transform`.
    pub fn new(bounds: Aabb, transform: Transform) -> Self {
        let axes = Mat3A::from_quat(transform.rotation);
        let center = axes * Vec3A::from(bounds.center()) + Vec3A::from(transform.position);
        Self { center, axes, half: Vec3A::from(bounds.max - bounds.min) * 0.5 }
    }

    pub fn center(&self) -> Vec3 {
        self.center.into()
    }

    /// The smallest box along the axes that holds it.
    pub fn hull(&self) -> Aabb {
        let half = self.axes.abs() * self.half;
        Aabb { min: (self.center - half).into(), max: (self.center + half).into() }
    }

    /// The same box in a space that sits at `frame` in its own.
    pub fn in_space(&self, frame: Transform) -> Self {
        let inverse = Mat3A::from_quat(frame.rotation.conjugate());
        let center = inverse * (self.center - Vec3A::from(frame.position));
        Self { center, axes: inverse * self.axes, half: self.half }
    }

    /// The same box, moved by `offset`.
    pub fn shifted(&self, offset: Vec3) -> Self {
        Self { center: self.center + Vec3A::from(offset), ..*self }
    }

    /// How far its foremost corner is on the positive side of `plane`.
    pub fn reach(&self, plane: Plane) -> f32 {
        plane.distance(self.center())
            + self.half.dot(self.axes.transpose_mul_vec3a(plane.normal.into()).abs())
    }

    /// The middle of its corner, edge or face that lies farthest in a unit direction.
    pub fn end_toward(&self, direction: Vec3) -> Vec3 {
        // An axis that is within 15° of square to the direction has less of a say.
        let shares =
            (self.axes.transpose_mul_vec3a(direction.into()) * 4.0).clamp(Vec3A::NEG_ONE, Vec3A::ONE);
        (self.center + self.axes * (self.half * shares)).into()
    }

    pub fn contains(&self, point: Vec3) -> bool {
        self.axes.transpose_mul_vec3a(Vec3A::from(point) - self.center).abs().cmple(self.half).all()
    }

    /// Its six faces, each `inset` metres further in.
    pub fn faces(&self, inset: f32) -> [[Vec3; 4]; 6] {
        let half = (self.half - inset).max(Vec3A::ZERO);
        std::array::from_fn(|face| {
            let [out, across, up] =
                [0, 1, 2].map(|step| (face + step) % 3).map(|axis| self.axes.col(axis) * half[axis]);
            let middle = if face < 3 { self.center + out } else { self.center - out };
            [across + up, across - up, -across - up, up - across].map(|corner| (middle + corner).into())
        })
    }

    /// Whether it comes within `margin` of a convex polygon along each of its own axes.
    pub fn touches(&self, polygon: &[Vec3], margin: f32) -> bool {
        fan(polygon).any(|triangle| meets(self.half + margin, self.to_local(triangle)))
    }

    /// Whether it extends more than `depth` on both sides of a triangle's plane.
    pub fn straddles(&self, triangle: [Vec3; 3], depth: f32) -> bool {
        let [a, b, c] = self.to_local(triangle);
        let normal = (b - a).cross(c - a).normalize_or_zero();
        self.half.dot(normal.abs()) - normal.dot(a).abs() > depth
    }

    /// Whether it goes through a triangle by more than `depth`. A box that rests on the triangle or against its edge
    /// does not.
    pub fn pierces(&self, triangle: [Vec3; 3], depth: f32) -> bool {
        self.straddles(triangle, depth)
            && meets((self.half - depth).max(Vec3A::ZERO), self.to_local(triangle))
    }

    fn to_local(self, triangle: [Vec3; 3]) -> [Vec3A; 3] {
        triangle.map(|corner| self.axes.transpose_mul_vec3a(Vec3A::from(corner) - self.center))
    }
}

/// Whether a triangle meets the box from `-half` to `half`, by Akenine-Möller's thirteen separating axes.
fn meets(half: Vec3A, [a, b, c]: [Vec3A; 3]) -> bool {
    let overlaps_along = |axis: Vec3A| {
        let (along, radius) = (Vec3A::new(a.dot(axis), b.dot(axis), c.dot(axis)), half.dot(axis.abs()));
        along.min_element() <= radius && along.max_element() >= -radius
    };
    a.min(b).min(c).cmple(half).all()
        && a.max(b).max(c).cmpge(-half).all()
        && overlaps_along((b - a).cross(c - a))
        && [b - a, c - b, a - c]
            .iter()
            .all(|edge| Vec3A::AXES.iter().all(|&axis| overlaps_along(edge.cross(axis))))
}
