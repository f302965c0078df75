//! Making a portal of any cloud of points.

use framewalk_walk::Plane;
use glam::{Vec2, Vec3, vec2};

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
