//! Planes and convex polygons in 64 bits, which a tree cuts again and again.

use glam::DVec3;
use smallvec::SmallVec;

use crate::Aabb;

/// A corner this near a plane is on it, in metres. It only has to be above rounding.
pub(super) const ROUNDING: f64 = 1e-9;

pub(super) type Polygon = SmallVec<[DVec3; 6]>;

#[derive(Clone, Copy, Debug)]
pub(super) struct Plane {
    pub normal: DVec3,
    pub d: f64,
}

impl Plane {
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        Self { normal, d: -normal.dot(point) }
    }

    /// Facing the side from which the polygon runs counter-clockwise. `None` if that has no area.
    pub fn of(polygon: &[DVec3]) -> Option<Self> {
        Some(Self::through(middle(polygon), area_vector(polygon).try_normalize()?))
    }

    #[inline]
    pub fn distance(self, point: DVec3) -> f64 {
        self.normal.dot(point) + self.d
    }

    pub fn flipped(self) -> Self {
        Self { normal: -self.normal, d: -self.d }
    }

    /// The least and the greatest distance of some points.
    #[inline]
    pub fn range(self, points: &[DVec3]) -> [f64; 2] {
        let widen = |[low, high]: [f64; 2], at: f64| {
            [if at < low { at } else { low }, if at > high { at } else { high }]
        };
        points.iter().map(|&point| self.distance(point)).fold([f64::INFINITY, f64::NEG_INFINITY], widen)
    }

    pub fn rounded(self) -> crate::Plane {
        crate::Plane { normal: self.normal.as_vec3(), d: self.d as f32 }
    }
}

/// The parts of a polygon before a plane and behind it. One that lies in the plane is before it.
#[inline]
pub(super) fn split(polygon: Polygon, plane: Plane) -> [Option<Polygon>; 2] {
    match plane.range(&polygon) {
        [low, _] if low >= -ROUNDING => [Some(polygon), None],
        [_, high] if high <= ROUNDING => [None, Some(polygon)],
        _ => cut(&polygon, plane).map(Some),
    }
}

fn cut(polygon: &[DVec3], plane: Plane) -> [Polygon; 2] {
    let (mut before, mut behind) = (Polygon::new(), Polygon::new());
    let mut from = polygon[polygon.len() - 1];
    let mut start = plane.distance(from);
    for &to in polygon {
        let end = plane.distance(to);
        if start > ROUNDING && end < -ROUNDING || start < -ROUNDING && end > ROUNDING {
            let crossing = from + (to - from) * (start / (start - end));
            before.push(crossing);
            behind.push(crossing);
        }
        if end >= -ROUNDING {
            before.push(to);
        }
        if end <= ROUNDING {
            behind.push(to);
        }
        (from, start) = (to, end);
    }
    [before, behind]
}

/// The part of a polygon that is before all the planes.
pub(super) fn clip(mut polygon: Polygon, planes: impl IntoIterator<Item = Plane>) -> Option<Polygon> {
    for plane in planes {
        let [before, _] = split(polygon, plane);
        polygon = before?;
    }
    Some(polygon)
}

pub(super) fn edges(polygon: &[DVec3]) -> impl Iterator<Item = (DVec3, DVec3)> + Clone {
    polygon.iter().copied().zip(polygon.iter().skip(1).chain(polygon.first()).copied())
}

/// The inward plane through each edge of a polygon that runs counter-clockwise from `normal`.
pub(super) fn edge_planes(polygon: &[DVec3], normal: DVec3) -> impl Iterator<Item = Plane> + Clone {
    // What is left of an edge that a cut has all but removed has no direction.
    let long = edges(polygon).filter(|(from, to)| from.distance_squared(*to) > 1e-14);
    long.map(move |(from, to)| Plane::through(from, normal.cross(to - from).normalize()))
}

/// Along its front, and as long as its area.
pub(super) fn area_vector(polygon: &[DVec3]) -> DVec3 {
    let fan =
        (2..polygon.len()).map(|last| (polygon[last - 1] - polygon[0]).cross(polygon[last] - polygon[0]));
    fan.sum::<DVec3>() / 2.0
}

pub(super) fn middle(polygon: &[DVec3]) -> DVec3 {
    polygon.iter().sum::<DVec3>() / polygon.len() as f64
}

/// The direction of its longest edge, and that edge's length.
pub(super) fn longest_edge(polygon: &[DVec3]) -> (DVec3, f64) {
    let steps = edges(polygon).map(|(from, to)| to - from);
    steps
        .max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()))
        .unwrap_or_default()
        .normalize_and_length()
}

/// The smallest rectangle in a plane that holds some points and has a side along `across`, grown by `margin`.
pub(super) fn rectangle(points: &[DVec3], plane: Plane, across: DVec3, margin: f64) -> Polygon {
    let up = plane.normal.cross(across).normalize();
    let across = up.cross(plane.normal);
    let [[left, right], [bottom, top]] = [across, up].map(|normal| Plane { normal, d: 0.0 }.range(points));
    let corners = [
        (left, bottom, -1.0, -1.0),
        (right, bottom, 1.0, -1.0),
        (right, top, 1.0, 1.0),
        (left, top, -1.0, 1.0),
    ];
    let place = |(x, y, out_x, out_y): (f64, f64, f64, f64)| {
        across * (x + out_x * margin) + up * (y + out_y * margin) - plane.normal * plane.d
    };
    corners.into_iter().map(place).collect()
}

pub(super) fn box_of<'a>(points: impl IntoIterator<Item = &'a DVec3>) -> Aabb {
    Aabb::around(points.into_iter().map(|point| point.as_vec3()))
}

pub(super) fn grown(bounds: Aabb, margin: f32) -> Aabb {
    Aabb { min: bounds.min - margin, max: bounds.max + margin }
}
