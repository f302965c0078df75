//! From a portal's mesh to a flat convex polygon.

use std::collections::HashSet;

use framewalk_walk::block::{MAX_PORTAL_POINTS, SHAPE_TOLERANCE};
use framewalk_walk::geometry::{edges, fan};
use framewalk_walk::{Invalid, Plane};
use glam::Vec3;

use super::surface::Surface;
use crate::outline::convex_outline;

const MAX_TRIANGLES: usize = 1024;

/// A portal that does not know its rooms yet.
pub struct Pane {
    pub name: String,
    /// Counter-clockwise from the front of `plane`.
    pub polygon: Vec<Vec3>,
    pub plane: Plane,
}

/// Along the normal, and as long as the area.
fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

impl Pane {
    /// The flat convex outline of `surface`, if it has one. `faults` gets what its author should mend.
    pub fn new(name: &str, surface: &Surface, faults: &mut Vec<Invalid>) -> Option<Self> {
        let mut fault = |fault: &str| faults.push(Invalid::new(format_args!("portal {name:?}"), fault));
        if surface.triangles().count() > MAX_TRIANGLES {
            fault(&format!("has over {MAX_TRIANGLES} triangles; make it one flat face"));
            return None;
        }
        // A face may be there twice, once each way round.
        let mut seen = HashSet::new();
        let faces = surface.triangles().map(|(triangle, _)| triangle).filter(|triangle| {
            let mut corners = triangle.map(|corner| corner.to_array().map(f32::to_bits));
            corners.sort_unstable();
            seen.insert(corners)
        });
        let areas: Vec<_> = faces.map(area).collect();
        let largest =
            areas.iter().copied().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
        let covered: Vec3 = areas.iter().map(|&area| area * area.dot(largest).signum()).sum();
        let (normal, points) = (covered.normalize_or(Vec3::Z), surface.points().collect::<Vec<_>>());
        let heights = || points.iter().map(|&point| normal.dot(point));
        let (low, high) = (heights().fold(f32::MAX, f32::min), heights().fold(f32::MIN, f32::max));
        let plane = Plane { normal, d: -low.midpoint(high) };

        let mut polygon = convex_outline(&points, plane);
        let outlined = fan(&polygon).map(area).sum::<Vec3>().length();
        if outlined < SHAPE_TOLERANCE * SHAPE_TOLERANCE {
            fault("has no area; make it one flat face that fills the opening");
            return None;
        }
        let longest = edges(&polygon).map(|(from, to)| from.distance(to)).fold(0.0, f32::max);
        if high - low > 2.0 * SHAPE_TOLERANCE {
            fault(&format!("is bent by {:.2} m; flatten it, or split it in two", high - low));
        } else if outlined - covered.length() > longest * SHAPE_TOLERANCE / 2.0 {
            fault("is concave; split it into convex portals, or fill its hollow");
        }
        while polygon.len() > MAX_PORTAL_POINTS {
            drop_an_edge(&mut polygon, normal);
        }
        Some(Self { name: name.into(), polygon, plane })
    }

    pub fn middle(&self) -> Vec3 {
        self.polygon.iter().sum::<Vec3>() / self.polygon.len() as f32
    }

    /// Its middle, and up to four points between that and its corners.
    pub fn samples(&self) -> Vec<Vec3> {
        let (middle, corners) = (self.middle(), self.polygon.iter().step_by(self.polygon.len().div_ceil(4)));
        corners.map(|&corner| corner.midpoint(middle)).chain([middle]).collect()
    }
}

/// Lengthens the neighbours of one edge until they meet, where that adds the least area.
fn drop_an_edge(polygon: &mut Vec<Vec3>, normal: Vec3) {
    let count = polygon.len();
    let meeting = |edge: usize| {
        let [before, from, to, after] = [count - 1, 0, 1, 2].map(|step| polygon[(edge + step) % count]);
        let (onward, next) = (from - before, after - to);
        let along = (to - from).cross(next).dot(normal) / onward.cross(next).dot(normal);
        let point = from + onward * along;
        (along >= 0.0 && point.is_finite()).then(|| (area([from, point, to]).length(), edge, point))
    };
    let (_, edge, point) =
        (0..count).filter_map(meeting).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0, polygon[0]));
    polygon[edge] = point;
    polygon.remove((edge + 1) % count);
}
