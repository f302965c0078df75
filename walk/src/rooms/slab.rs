//! The shape of a door's leaf, and how it differs from a wall with a doorway.

use glam::Vec3;

use crate::rays::Ray;

/// The broad faces of a door's leaf, or of a piece that may be one.
#[derive(Clone, Copy, Debug)]
pub struct Slab {
    /// Of unit length, to either side.
    pub normal: Vec3,
    /// The centroid of those faces.
    pub middle: Vec3,
    /// In metres.
    pub thickness: f32,
    /// The side of a square of its area, in metres.
    pub width: f32,
    /// From its middle to its farthest corner, in metres.
    pub radius: f32,
    is_hollow: bool,
}

impl Slab {
    /// `None` if the triangles have no area.
    pub fn of(triangles: &[[Vec3; 3]]) -> Option<Self> {
        let faces = || triangles.iter().map(|&corners @ [a, b, c]| (corners, (b - a).cross(c - a) / 2.0));
        let along =
            |axis: Vec3| faces().filter(move |(_, area)| area.normalize_or_zero().dot(axis).abs() > 0.9);
        let sum = |axis: Vec3| along(axis).map(|(_, area)| area * area.dot(axis).signum()).sum::<Vec3>();
        // The largest triangle of a leaf of planks may be an edge.
        let largest = faces()
            .map(|(_, area)| area)
            .max_by(|a, b| a.length().total_cmp(&b.length()))?
            .try_normalize()?;
        let second = faces()
            .map(|(_, area)| area.reject_from(largest))
            .max_by(|a, b| a.length().total_cmp(&b.length()))?;
        let second = second.normalize_or_zero();
        let sums = [largest, second, largest.cross(second)].map(sum);
        let (normal, total) =
            sums.into_iter().max_by(|a, b| a.length().total_cmp(&b.length()))?.normalize_and_length();

        let weighted =
            || along(normal).map(|(corners, area)| (corners.into_iter().sum::<Vec3>() / 3.0, area.length()));
        let weight: f32 = weighted().map(|(_, area)| area).sum();
        let first = triangles[0][0];
        let middle = first + weighted().map(|(at, area)| (at - first) * area).sum::<Vec3>() / weight;
        let depth = weighted().map(|(at, area)| normal.dot(at - middle).abs() * area).sum::<f32>() / weight;
        let line = Ray { start: f32::NEG_INFINITY, ..Ray::new(middle, normal) };
        let corners = triangles.iter().flatten();
        middle.is_finite().then(|| Self {
            normal,
            middle,
            thickness: 2.0 * depth,
            width: (total / 2.0).sqrt(),
            is_hollow: faces().all(|(corners, _)| line.crosses(corners).is_none()),
            radius: corners.map(|corner| corner.distance(middle)).fold(0.0, f32::max),
        })
    }

    /// Whether it has nothing at its middle, as a frame or a wall with a doorway has not.
    pub fn is_hollow(&self) -> bool {
        self.is_hollow
    }

    /// Whether it is hollow and reaches past all the corners of a portal. It is then that portal's frame, and no leaf.
    pub fn frames(&self, portal: impl IntoIterator<Item = Vec3>) -> bool {
        self.is_hollow && portal.into_iter().all(|corner| corner.distance(self.middle) < self.radius)
    }
}
