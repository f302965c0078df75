//! Whether the leaves of a door close a doorway, so that one sees neither through them nor round them.

use glam::{Vec2, Vec3, vec2};

use crate::Plane;

/// How far from its portal a door's leaf may stand, in metres.
pub const LEAF_REACH: f32 = 0.5;
/// The widest crack that counts as closed, in metres. It is the 2 cm allowed between walls, and a little for rounding.
const CRACK: f32 = 0.021;
/// A doorway that is more cracks high than this is never taken as covered.
const MAX_ROWS: f32 = 2048.0;
/// Lines of sight are tried straight on, and at 45° four ways. Those find the slats of a shutter, and a leaf that is ajar.
const SLANTS: [Vec2; 5] = [Vec2::ZERO, Vec2::X, Vec2::NEG_X, Vec2::Y, Vec2::NEG_Y];

/// Whether one-sided `faces` cover a convex polygon from both sides, but for cracks of 2 cm. Each runs counter-clockwise
/// from the side that is drawn. `is_in_wall` says whether a point is inside a wall.
pub fn is_covered(polygon: &[Vec3], faces: &[[Vec3; 3]], is_in_wall: impl Fn(Vec3) -> bool) -> bool {
    let Some(Plane { normal, .. }) = Plane::of_polygon(polygon) else { return false };
    // Along the polygon's first edge, across that, and out of its plane.
    let along = (polygon[1] - polygon[0]).normalize_or(normal.any_orthonormal_vector());
    let axes = [along, normal.cross(along), normal];
    let to_local = |point: Vec3| Vec3::from_array(axes.map(|axis| axis.dot(point - polygon[0])));
    let outline: Vec<_> = polygon.iter().map(|&corner| to_local(corner).truncate()).collect();
    let faces = faces.iter().map(|face| face.map(to_local));
    let faces: Vec<_> = faces.filter(|face| face.iter().all(|corner| corner.z.abs() <= LEAF_REACH)).collect();

    // The leaf lies at the mean depth of its faces, and is as thick as they are spread.
    let area = |[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).z.abs();
    let total: f32 = faces.iter().map(area).sum();
    if total == 0.0 {
        return false;
    }
    let mean = |of: &dyn Fn(f32) -> f32| {
        faces.iter().map(|face @ [a, b, c]| area(face) * of((a.z + b.z + c.z) / 3.0)).sum::<f32>() / total
    };
    let depth = mean(&|z| z);
    let gap = depth.abs() - mean(&|z| (z - depth).abs()) - CRACK;

    // Where it stands off the portal, the wall must reach out to it all round.
    let is_framed = gap <= 0.0
        || polygon.iter().zip(polygon.iter().cycle().skip(1)).all(|(&from, &to)| {
            let outward = (to - from).cross(normal).normalize_or_zero();
            is_in_wall(from.midpoint(to) + outward * 2.0 * CRACK + normal * gap.copysign(depth))
        });
    is_framed
        && SLANTS.into_iter().all(|slant| {
            let flatten = |corner: Vec3| corner.truncate() - slant * (corner.z - depth);
            let (fronts, backs): (Vec<_>, Vec<_>) = faces
                .iter()
                .map(|face| face.map(flatten))
                .partition(|[a, b, c]| (b - a).perp_dot(c - a) > 0.0);
            fill(&outline, &fronts) && fill(&outline, &backs)
        })
}

/// Whether triangles leave no more than cracks of a convex outline. They are compared along rows a crack apart.
fn fill(outline: &[Vec2], triangles: &[[Vec2; 3]]) -> bool {
    let [bottom, top] = heights(outline);
    let rows = ((top - bottom) / CRACK - 1.0).floor().max(1.0);
    if rows > MAX_ROWS {
        return false;
    }
    let first = (bottom + top - (rows - 1.0) * CRACK) / 2.0;
    let height_of = |row: usize| first + row as f32 * CRACK;
    let mut spans: Vec<Vec<Vec2>> = vec![Vec::new(); rows as usize];
    for triangle in triangles {
        let [low, high] = heights(triangle).map(|y| ((y - first) / CRACK).ceil().clamp(0.0, rows) as usize);
        (low..high).for_each(|row| spans[row].extend(span(triangle, height_of(row))));
    }
    spans.iter_mut().enumerate().all(|(row, spans)| {
        spans.sort_by(|a, b| a.x.total_cmp(&b.x));
        span(outline, height_of(row)).is_none_or(|wanted| {
            let reach = |end: f32, span: &Vec2| if span.x <= end + CRACK { end.max(span.y) } else { end };
            spans.iter().fold(wanted.x, reach) >= wanted.y - CRACK
        })
    })
}

fn heights(polygon: &[Vec2]) -> [f32; 2] {
    [f32::min, f32::max].map(|pick| polygon.iter().map(|corner| corner.y).reduce(pick).unwrap_or_default())
}

/// The least and the greatest x at which a convex polygon crosses a height.
fn span(polygon: &[Vec2], y: f32) -> Option<Vec2> {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let crossing = edges.filter(|(from, to)| (from.y <= y) != (to.y <= y));
    let xs = crossing.map(|(from, to)| from.x + (to.x - from.x) * (y - from.y) / (to.y - from.y));
    xs.map(Vec2::splat).reduce(|a, b| vec2(a.x.min(b.x), a.y.max(b.y)))
}
