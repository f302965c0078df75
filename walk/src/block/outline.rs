//! Making a portal of any cloud of points.

use glam::{Vec2, Vec3, vec2};

use super::MAX_PORTAL_POINTS;
use crate::Plane;

/// A corner that stands out less than this, in metres, is dropped.
const LEAST_CORNER: f32 = 1e-4;

/// The convex hull of `points` as they fall on `plane`, counter-clockwise from its front.
// Andrew's monotone chain
pub fn convex_outline(points: &[Vec3], plane: Plane) -> Vec<Vec3> {
    let across = plane.normal.any_orthonormal_vector();
    let (up, origin) = (plane.normal.cross(across), points.first().copied().unwrap_or_default());
    let mut flat: Vec<(Vec2, Vec3)> = points
        .iter()
        .map(|&point| (vec2(across.dot(point - origin), up.dot(point - origin)), point))
        .collect();
    flat.sort_by(|(a, _), (b, _)| a.x.total_cmp(&b.x).then(a.y.total_cmp(&b.y)));
    let stands_out =
        |[before, corner, after]: [Vec2; 3]| (corner - before).perp_dot((after - before).normalize_or_zero());
    let mut hull: Vec<(Vec2, Vec3)> = Vec::new();
    for _ in 0..2 {
        let start = hull.len();
        for &next in &flat {
            while let [.., before, corner] = hull[start..]
                && stands_out([before.0, corner.0, next.0]) <= 0.0
            {
                hull.pop();
            }
            hull.push(next);
        }
        hull.pop();
        flat.reverse();
    }
    let mut kept: Vec<(Vec2, Vec3)> = Vec::new();
    for (index, &corner) in hull.iter().enumerate() {
        let before = kept.last().unwrap_or(&hull[hull.len() - 1]);
        let after = hull.get(index + 1).or(kept.first()).unwrap_or(&corner);
        if stands_out([before.0, corner.0, after.0]) > LEAST_CORNER {
            kept.push(corner);
        }
    }
    kept.into_iter().map(|(_, point)| point - plane.normal * plane.distance(point)).collect()
}

/// A convex polygon with no more corners than a portal may have, which holds the given one.
pub fn with_few_corners(mut polygon: Vec<Vec3>, normal: Vec3) -> Vec<Vec3> {
    while polygon.len() > MAX_PORTAL_POINTS {
        drop_an_edge(&mut polygon, normal);
    }
    polygon
}

/// Lengthens the neighbours of one edge until they meet, where that adds the least area.
fn drop_an_edge(polygon: &mut Vec<Vec3>, normal: Vec3) {
    let count = polygon.len();
    let meeting = |edge: usize| {
        let [before, from, to, after] = [count - 1, 0, 1, 2].map(|step| polygon[(edge + step) % count]);
        let (onward, next) = (from - before, after - to);
        let along = (to - from).cross(next).dot(normal) / onward.cross(next).dot(normal);
        let point = from + onward * along;
        (along >= 0.0 && point.is_finite()).then(|| ((point - from).cross(to - from).length(), edge, point))
    };
    let (_, edge, point) =
        (0..count).filter_map(meeting).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or((0.0, 0, polygon[0]));
    polygon[edge] = point;
    polygon.remove((edge + 1) % count);
}
