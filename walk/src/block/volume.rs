//! The space that an interior cell takes up. Everything here is in the cell's own space.

use glam::Vec3;

use super::polygon::clip;
use super::{CellDesc, MAX_REACH, Portals};
use crate::geometry::EPSILON;
use crate::{Aabb, Invalid, LANDCELL_SIZE, Mesh, Plane, PortalIndex, Span, Sphere, Transform, require};

/// A shell with more planes than this is not searched for convexity, which takes planes times vertices.
const MAX_PLANES: usize = 256;
/// How far behind a face's plane the rest of a convex shell may be, in metres.
const CONVEX_TOLERANCE: f32 = 0.001;
/// How far a sphere may be from a cell and still touch it, in metres.
const TOUCH_MARGIN: f32 = 0.01;
/// How far a given volume that is open on some side reaches past its cell's shell and portals, in metres.
const OPEN_REACH: f32 = LANDCELL_SIZE;
/// How far a hull's face may be behind its other planes, in metres, so that two equal planes keep theirs.
const FACE_ROUNDING: f32 = 0.002;

/// A convex hull of a cell, and whether the cell fills it.
#[derive(Clone, Debug, Default)]
pub struct Volume {
    /// Inward planes that the whole cell is in front of.
    pub planes: Vec<Plane>,
    /// The box of its shell and portals. `None` if its planes were given, or it has no shell.
    pub bounds: Option<Aabb>,
    /// Whether the hull is the cell. If not, its shell and portals must also enclose a point.
    pub convex: bool,
    /// Whether the cell's description gave the planes.
    pub is_given: bool,
}

impl Volume {
    /// The volume that `desc` gives or implies. `outline` holds its shell's box and its portals.
    pub(super) fn of_cell(
        desc: &CellDesc,
        outline: impl Iterator<Item = Vec3>,
        portals: &Portals,
        rows: Span,
    ) -> Result<Self, Invalid> {
        if let Some(given) = &desc.volume {
            let sound =
                given.iter().all(|plane| plane.d.is_finite() && (plane.normal.length() - 1.0).abs() < 0.01);
            require!(
                sound,
                "volume",
                "has a plane that is not finite or whose normal is not of length 1; normalise it"
            );
            return Ok(Self { planes: given.clone(), bounds: None, convex: true, is_given: true });
        }
        let triangles = desc.shell.iter().flat_map(Mesh::triangles).map(|(triangle, _)| triangle);
        let faces = triangles.filter_map(|triangle| Plane::of_polygon(&triangle));
        let bounds = desc.shell.is_some().then(|| Aabb::around(outline));
        let mut planes: Vec<Plane> = Vec::new();
        for plane in rows.rows().map(|row| portals.facing_plane(PortalIndex(row))).chain(faces) {
            if planes.len() > MAX_PLANES {
                return Ok(Self { planes: Vec::new(), bounds, convex: false, is_given: false });
            }
            let same = |known: &Plane| {
                known.normal.abs_diff_eq(plane.normal, 1e-6) && (known.d - plane.d).abs() < 1e-5
            };
            if !planes.iter().any(same) {
                planes.push(plane);
            }
        }
        let faces = planes.len();
        let points: Vec<_> = (desc.shell.iter().flat_map(Mesh::vertices))
            .map(|vertex| vertex.position)
            .chain(desc.portals.iter().flat_map(|portal| portal.polygon.iter().copied()))
            .collect();
        planes.retain(|plane| points.iter().all(|&point| plane.distance(point) >= -CONVEX_TOLERANCE));
        Ok(Self { convex: planes.len() == faces, planes, bounds, is_given: false })
    }

    /// Its planes in the block's space, where the cell sits at `transform`.
    pub(super) fn placed_planes(&self, transform: Transform) -> impl Iterator<Item = Plane> {
        let sides = self.bounds.into_iter().flat_map(|bounds| box_planes(bounds, 0.0));
        self.planes.iter().copied().chain(sides).map(move |plane| {
            let normal = transform.rotation * plane.normal;
            Plane { normal, d: plane.d - normal.dot(transform.position) }
        })
    }

    /// The cell's box in the block's space. `outline` is the box there of its shell and portals.
    pub(super) fn placed_bounds(&self, transform: Transform, outline: Aabb) -> Aabb {
        if self.is_given {
            let planes: Vec<_> = self.placed_planes(transform).collect();
            let [near, far] = [OPEN_REACH, MAX_REACH]
                .map(|reach| Aabb { min: outline.min - reach, max: outline.max + reach });
            let is_clear_of = |hull: &Aabb, limit: Aabb| {
                (hull.min - limit.min).min(limit.max - hull.max).min_element() > 1.0
            };
            let within_reach = box_of_hull(&planes, near);
            let closed = (within_reach.filter(|hull| is_clear_of(hull, near)))
                .or_else(|| box_of_hull(&planes, far).filter(|hull| is_clear_of(hull, far)));
            return closed.or(within_reach).map_or(outline, |hull| hull.union(outline));
        }
        match (self.bounds, &self.planes[..]) {
            // With no shell, and portals in one plane, nothing gives it a depth. It is as deep as they are wide.
            (None, [plane]) => {
                let step = transform.rotation * plane.normal * outline.min.distance(outline.max);
                outline.union(Aabb { min: outline.min + step, max: outline.max + step })
            }
            _ => outline,
        }
    }

    /// Whether a sphere may reach into it.
    pub fn touches_sphere(&self, sphere: Sphere) -> bool {
        let reach = sphere.radius + TOUCH_MARGIN;
        self.bounds.is_none_or(|bounds| bounds.meets(Aabb { min: sphere.center, max: sphere.center }, reach))
            && self.planes.iter().all(|plane| plane.distance(sphere.center) > -reach)
    }

    /// Whether a box may reach into it.
    pub fn touches_box(&self, hull: Aabb) -> bool {
        self.bounds.is_none_or(|bounds| bounds.meets(hull, EPSILON))
            && self.planes.iter().all(|&plane| hull.reach(plane) >= -EPSILON)
    }
}

/// The inward planes of a box that is grown by `margin`.
pub(crate) fn box_planes(bounds: Aabb, margin: f32) -> [Plane; 6] {
    std::array::from_fn(|side| {
        let (axis, normal) = (side / 2, Vec3::AXES[side / 2]);
        if side % 2 == 0 {
            Plane { normal, d: margin - bounds.min[axis] }
        } else {
            Plane { normal: -normal, d: margin + bounds.max[axis] }
        }
    })
}

/// The box of the part of `limit` that is in front of all the planes, if any is. Planes past the first
/// [`MAX_PLANES`] that cut `limit` are left out, which only makes it larger.
pub(super) fn box_of_hull(planes: &[Plane], limit: Aabb) -> Option<Aabb> {
    if planes.iter().any(|&plane| limit.reach(plane) < 0.0) {
        return None;
    }
    let cutting = planes.iter().copied().filter(|plane| limit.reach(plane.flipped()) > 0.0);
    let sides: Vec<_> = cutting.take(MAX_PLANES).chain(box_planes(limit, 0.0)).collect();
    let (center, size) = (limit.center(), limit.min.distance(limit.max) + 1.0);
    let mut hull = Aabb::NOWHERE;
    for side in &sides {
        let normal = side.normal.normalize();
        let (across, up) = normal.any_orthonormal_pair();
        let middle = center - normal * (side.distance(center) / side.normal.length());
        let face = [across, up, -across, -up].map(|way| middle + way * size);
        for corner in clip(&face, sides.iter().map(|&plane| Plane { d: plane.d + FACE_ROUNDING, ..plane })) {
            hull = hull.union(Aabb { min: corner, max: corner });
        }
    }
    (hull != Aabb::NOWHERE).then_some(hull)
}
