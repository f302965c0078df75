//! From a portal's mesh to a flat convex polygon.

use std::collections::HashSet;

use framewalk_walk::block::{SHAPE_TOLERANCE, convex_outline, with_few_corners};
use framewalk_walk::geometry::{edges, fan};
use framewalk_walk::names::without_ending;
use framewalk_walk::{Invalid, Plane, require};
use glam::{DVec2, Vec3};

use super::geometry::Geometry;

/// The most triangles of a `-portal` or a `-bound` mesh.
pub const MAX_TRIANGLES: usize = 1024;
/// A hole in a portal of less than this, in square metres, is rounding where its faces meet.
const LEAST_HOLE: f64 = 1e-4;
const MAX_PORTALS: usize = 1 << 17;

/// The shapes of those of a level's portals that have an area. `faults` gets what their author should mend.
pub fn all(portals: &[(String, Geometry)], faults: &mut Vec<Invalid>) -> Result<Vec<PortalShape>, Invalid> {
    let count = portals.len();
    require!(count <= MAX_PORTALS, "portals", "there are {count}; split the level to at most {MAX_PORTALS}");
    for (name, geometry) in portals {
        let (count, item) = (geometry.triangles().count(), format_args!("portal {name:?}"));
        require!(
            count <= MAX_TRIANGLES,
            item,
            "has {count} triangles; make it one flat face of at most {MAX_TRIANGLES}"
        );
    }
    Ok(portals.iter().filter_map(|(name, geometry)| PortalShape::new(name, geometry, faults)).collect())
}

/// The name that a mesh needs to be a portal, if it is flat and has the word in its name, but not as the ending.
pub fn mended_name(name: &str, geometry: &Geometry) -> Option<String> {
    const WORD: &str = "portal";
    let at = name.to_ascii_lowercase().rfind(WORD).filter(|_| without_ending(name, "-portal").is_none())?;
    let faces = geometry.triangles().map(|(triangle, _)| triangle);
    let plane = Plane::of_polygon(&faces.max_by(|&a, &b| area(a).length().total_cmp(&area(b).length()))?)?;
    let ends =
        [&name[..at], &name[at + WORD.len()..]].map(|end| end.trim_matches(|c: char| !c.is_alphanumeric()));
    let own: Vec<_> = ends.into_iter().filter(|end| !end.is_empty()).collect();
    let own = if own.is_empty() { "NAME".into() } else { own.join("-") };
    geometry.points().all(|point| plane.distance(point).abs() <= SHAPE_TOLERANCE).then(|| own + "-portal")
}

/// A portal's polygon, before the rooms on its sides have been found.
pub struct PortalShape {
    pub name: String,
    /// Counter-clockwise from the front of `plane`.
    pub polygon: Vec<Vec3>,
    pub plane: Plane,
}

/// A vector along a triangle's normal whose length is the triangle's area.
fn area([a, b, c]: [Vec3; 3]) -> Vec3 {
    (b - a).cross(c - a) / 2.0
}

impl PortalShape {
    /// The flat convex outline of `geometry`, if it has one. `faults` gets what its author should mend.
    fn new(name: &str, geometry: &Geometry, faults: &mut Vec<Invalid>) -> Option<Self> {
        let mut fault = |fault: &str| faults.push(Invalid::new(format_args!("portal {name:?}"), fault));
        // A face may be there twice, once each way round.
        let mut seen = HashSet::new();
        let faces = geometry.triangles().map(|(triangle, _)| triangle).filter(|triangle| {
            let mut corners = triangle.map(|corner| corner.to_array().map(f32::to_bits));
            corners.sort_unstable();
            seen.insert(corners)
        });
        let faces: Vec<_> = faces.collect();
        let areas: Vec<_> = faces.iter().copied().map(area).collect();
        let largest =
            areas.iter().copied().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default();
        let covered: Vec3 = areas.iter().map(|&area| area * area.dot(largest).signum()).sum();
        let (normal, points) = (covered.normalize_or(Vec3::Z), geometry.points().collect::<Vec<_>>());
        let heights = || points.iter().map(|&point| normal.dot(point));
        let (low, high) = (heights().fold(f32::MAX, f32::min), heights().fold(f32::MIN, f32::max));
        let plane = Plane { normal, d: -low.midpoint(high) };

        let polygon = convex_outline(&points, plane);
        let outlined = fan(&polygon).map(area).sum::<Vec3>().length();
        if outlined < SHAPE_TOLERANCE * SHAPE_TOLERANCE {
            fault("has no area; make it one flat face that fills the opening");
            return None;
        }
        if high - low > 2.0 * SHAPE_TOLERANCE {
            fault(&format!("is bent by {:.2} m; flatten it, or split it in two", high - low));
        } else if is_concave(&polygon, normal, &faces) {
            fault("is concave; split it into convex portals, or fill its hollow");
        }
        Some(Self { name: name.into(), polygon: with_few_corners(polygon, normal), plane })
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

/// Whether `faces` leave bare any of their convex `outline` that is over [`SHAPE_TOLERANCE`] from its edges.
/// So a dent counts by its depth, whatever its shape and however the faces are cut.
fn is_concave(outline: &[Vec3], normal: Vec3, faces: &[[Vec3; 3]]) -> bool {
    let across = normal.as_dvec3().normalize().any_orthonormal_vector();
    let up = normal.as_dvec3().normalize().cross(across);
    let flat = |point: Vec3| {
        let offset = point.as_dvec3() - outline[0].as_dvec3();
        DVec2::new(offset.dot(across), offset.dot(up))
    };
    let sides: Vec<_> = edges(outline)
        .map(|(from, to)| (flat(from), (flat(to) - flat(from)).perp().normalize_or_zero()))
        .collect();
    let inner_area = |polygon: &[Vec3]| {
        let mut polygon: Vec<_> = polygon.iter().map(|&point| flat(point)).collect();
        for &(start, inward) in &sides {
            polygon = clipped(&polygon, |point| (point - start).dot(inward) - f64::from(SHAPE_TOLERANCE));
        }
        let next = polygon.iter().cycle().skip(1);
        polygon.iter().zip(next).map(|(from, &to)| from.perp_dot(to)).sum::<f64>().abs() / 2.0
    };
    // Far from the origin, the corners themselves are rounded, which opens cracks between the faces.
    let rounding = outline[0].abs().max_element() * f32::EPSILON;
    let perimeter: f32 = edges(outline).map(|(from, to)| from.distance(to)).sum();
    let bare = inner_area(outline) - faces.iter().map(|face| inner_area(face)).sum::<f64>();
    bare > LEAST_HOLE + f64::from(rounding * perimeter)
}

/// The part of a convex polygon where `height` is not negative.
fn clipped(polygon: &[DVec2], height: impl Fn(DVec2) -> f64) -> Vec<DVec2> {
    let mut kept = Vec::with_capacity(polygon.len() + 1);
    for (&from, &to) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        let (start, end) = (height(from), height(to));
        if start >= 0.0 {
            kept.push(from);
        }
        if (start >= 0.0) != (end >= 0.0) {
            kept.push(from.lerp(to, start / (start - end)));
        }
    }
    kept
}
