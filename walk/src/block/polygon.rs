//! Convex polygons: clipping, area, and dents.

use glam::Vec3;
use smallvec::SmallVec;

use super::SHAPE_TOLERANCE;
use crate::Plane;
use crate::geometry::{edges, fan};

pub(crate) type Polygon = SmallVec<[Vec3; 12]>;

pub(crate) fn mean(polygon: &[Vec3]) -> Vec3 {
    polygon.iter().sum::<Vec3>() / polygon.len() as f32
}

/// Its area as seen from `normal`. It is negative if the polygon runs clockwise from there.
pub(crate) fn area(polygon: &[Vec3], normal: Vec3) -> f32 {
    fan(polygon).map(|[a, b, c]| (b - a).cross(c - a).dot(normal)).sum::<f32>() / 2.0
}

/// The part of a convex polygon that is in front of all the planes.
pub(crate) fn clip(polygon: &[Vec3], planes: impl IntoIterator<Item = Plane>) -> Polygon {
    let mut polygon = Polygon::from_slice(polygon);
    for plane in planes {
        if polygon.iter().all(|&point| plane.distance(point) >= 0.0) {
            continue;
        }
        let mut kept = Polygon::new();
        for (from, to) in edges(&polygon) {
            let (before, after) = (plane.distance(from), plane.distance(to));
            if before >= 0.0 {
                kept.push(from);
            }
            if before * after < 0.0 {
                kept.push(from + (to - from) * (before / (before - after)));
            }
        }
        polygon = kept;
        if polygon.is_empty() {
            break;
        }
    }
    polygon
}

/// The inward plane through each edge of a polygon that runs counter-clockwise from `normal`. An edge shorter
/// than [`SHAPE_TOLERANCE`] has no direction to speak of, and is left out.
pub(super) fn edge_planes(polygon: &[Vec3], normal: Vec3) -> impl Iterator<Item = Plane> {
    edges(polygon).filter(|(from, to)| from.distance(*to) > SHAPE_TOLERANCE).map(move |(from, to)| {
        let inward = normal.cross(to - from).normalize_or_zero();
        Plane { normal: inward, d: -inward.dot(from) }
    })
}

/// Whether no point is more than [`SHAPE_TOLERANCE`] outside the line of an edge.
fn is_convex(polygon: &[Vec3], normal: Vec3) -> bool {
    edges(polygon).filter(|(from, to)| from.distance(*to) > SHAPE_TOLERANCE).all(|(from, to)| {
        let inward = normal.cross(to - from).normalize_or_zero();
        polygon.iter().all(|&point| inward.dot(point - from) >= -SHAPE_TOLERANCE)
    })
}

/// The polygon itself if it is convex, or else with its dents filled. `None` if it crosses itself, or a dent is
/// deeper than [`SHAPE_TOLERANCE`].
///
/// Even a shallow dent must go, since the line of an edge that leads into it can cut off much of the polygon.
pub(super) fn without_dents(polygon: &[Vec3], normal: Vec3) -> Option<Polygon> {
    let mut outline = Polygon::from_slice(polygon);
    if is_convex(polygon, normal) {
        return Some(outline);
    }
    let turns_inward = |outline: &[Vec3], corner: usize| {
        let [before, at, after] =
            [outline.len() - 1, 0, 1].map(|step| outline[(corner + step) % outline.len()]);
        area(&[before, at, after], normal) <= 0.0
    };
    while let Some(corner) = (0..outline.len()).find(|&corner| turns_inward(&outline, corner)) {
        outline.remove(corner);
    }
    let is_on_outline = |point: Vec3| {
        edges(&outline).any(|(from, to)| {
            let share = ((point - from).dot(to - from) / from.distance_squared(to)).clamp(0.0, 1.0);
            (from.lerp(to, share) - point).reject_from_normalized(normal).length() <= SHAPE_TOLERANCE
        })
    };
    let is_sound = outline.len() >= 3
        && is_convex(&outline, normal)
        && polygon.iter().all(|&point| is_on_outline(point));
    is_sound.then_some(outline)
}
