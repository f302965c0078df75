//! The space that an interior cell takes up. Everything here is in the cell's own space.

use std::f32::consts::PI;

use glam::Vec3;

use super::{CellDesc, Portals};
use crate::geometry::{EPSILON, fan};
use crate::rays::Ray;
use crate::{Aabb, Invalid, Mesh, Plane, PortalIndex, Span, Sphere, require};

/// A shell with more planes than this is not searched for convexity, which takes planes times vertices.
const MAX_PLANES: usize = 256;
/// How far behind a face's plane the rest of a convex shell may be, in metres.
const CONVEX_TOLERANCE: f32 = 0.001;
/// How far a sphere may be from a cell and still touch it, in metres.
const TOUCH_MARGIN: f32 = 0.01;

/// A convex hull of a cell, and whether the cell fills it.
#[derive(Clone, Debug, Default)]
pub struct Volume {
    /// Inward planes that the whole cell is in front of.
    pub planes: Vec<Plane>,
    /// The box of its shell and portals. `None` if its planes were given, or it has no shell.
    pub bounds: Option<Aabb>,
    /// Whether the hull is the cell. If not, its shell and portals must also enclose a point.
    pub convex: bool,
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
            return Ok(Self { planes: given.clone(), bounds: None, convex: true });
        }
        let triangles = desc.shell.iter().flat_map(Mesh::triangles).map(|(triangle, _)| triangle);
        let faces = triangles.clone().filter_map(|triangle| Plane::of_polygon(&triangle));
        let bounds = desc.shell.is_some().then(|| Aabb::around(outline));
        let mut planes: Vec<Plane> = Vec::new();
        for plane in rows.rows().map(|row| portals.facing_plane(PortalIndex(row))).chain(faces) {
            if planes.len() > MAX_PLANES {
                return Ok(Self { planes: Vec::new(), bounds, convex: false });
            }
            let same = |known: &Plane| {
                known.normal.abs_diff_eq(plane.normal, 1e-6) && (known.d - plane.d).abs() < 1e-5
            };
            if !planes.iter().any(same) {
                planes.push(plane);
            }
        }
        let faces = planes.len();
        let points: Vec<_> = triangles
            .flatten()
            .chain(desc.portals.iter().flat_map(|portal| portal.polygon.iter().copied()))
            .collect();
        planes.retain(|plane| points.iter().all(|&point| plane.distance(point) >= -CONVEX_TOLERANCE));
        Ok(Self { convex: planes.len() == faces, planes, bounds })
    }

    // BSPNODE::point_inside_cell_bsp
    pub(super) fn contains(&self, point: Vec3, shell: Option<&Mesh>, portals: &Portals, rows: Span) -> bool {
        let rows = rows.rows().map(PortalIndex);
        self.touches_box(Aabb { min: point, max: point })
            && (self.convex
                || rows.clone().any(|portal| portals.is_stood_in(portal, point))
                || winding_number(point, shell, portals, rows.clone()) > 0.5
                || is_walled_in(point, shell, portals, rows))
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

/// The share of all directions from `point` in which the shell and portals face it, less those in which
/// they face away: 1 inside and 0 outside, and near those if the shell has holes.
fn winding_number(
    point: Vec3,
    shell: Option<&Mesh>,
    portals: &Portals,
    rows: impl Iterator<Item = PortalIndex>,
) -> f32 {
    // Van Oosterom and Strackee's formula, positive for a triangle that faces the point.
    let solid_angle = |triangle: [Vec3; 3]| {
        let [a, b, c] = triangle.map(|corner| (corner - point).normalize_or_zero());
        -2.0 * a.dot(b.cross(c)).atan2(1.0 + a.dot(b) + b.dot(c) + c.dot(a))
    };
    let of_shell: f32 =
        shell.into_iter().flat_map(Mesh::triangles).map(|(triangle, _)| solid_angle(triangle)).sum();
    let of_portal = |portal: PortalIndex| {
        let polygon = portals.local_polygon(portal);
        let angle: f32 = fan(polygon).map(solid_angle).sum();
        angle.abs().copysign(portals.facing_plane(portal).distance(point))
    };
    (of_shell + rows.map(of_portal).sum::<f32>()) / (4.0 * PI)
}

/// Whether the first thing that lies downward and to each side of `point` faces it. Walls that are solid, or
/// two-sided and wound at random, have no winding number to speak of.
fn is_walled_in(
    point: Vec3,
    shell: Option<&Mesh>,
    portals: &Portals,
    rows: impl Iterator<Item = PortalIndex> + Clone,
) -> bool {
    // A little off the axes, so that no ray runs along a seam.
    const ASKEW: Vec3 = Vec3::new(0.013, 0.029, 0.007);
    [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::NEG_Z].into_iter().all(|axis| {
        let ray = Ray::new(point, axis + ASKEW);
        let walls = shell.into_iter().flat_map(Mesh::triangles).filter_map(|(triangle, material)| {
            ray.crosses(triangle).map(|(along, is_front)| (along, is_front || material.two_sided))
        });
        let openings = rows.clone().filter_map(|portal| {
            let (along, _) = fan(portals.local_polygon(portal)).find_map(|triangle| ray.crosses(triangle))?;
            Some((along, portals.facing_plane(portal).distance(point) > 0.0))
        });
        // Where solids touch, a front and a back coincide.
        let order = |&(along, faces): &(f32, bool)| if faces { along } else { along + CONVEX_TOLERANCE };
        walls.chain(openings).min_by(|a, b| order(a).total_cmp(&order(b))).is_some_and(|(_, faces)| faces)
    })
}
