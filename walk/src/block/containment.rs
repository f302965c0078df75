//! Which cell holds a point.
//!
//! A cell of the partition is looked up there, and a convex one is tested by its planes. Any other is tested by a few rays against its shell and portals, so
//! the time is logarithmic in its triangles.

use glam::{Quat, Vec3};

use super::{Cells, Destination, Portals};
use crate::geometry::{EPSILON, fan, within_edges};
use crate::rays::{Ray, directions};
use crate::{Aabb, CellIndex, Mesh, PortalIndex, ROOT_SLACK, Transform};

/// Rays start this far above the point, in metres, so that a point on a floor is over it despite rounding.
pub(super) const LIFT: f32 = 0.0005;
/// A point this near a face is on it, and faces this near one another coincide. In metres.
const CONTACT: f32 = 0.001;
/// A plane whose normal's z is below this is a ceiling.
const CEILING_Z: f32 = -0.5;
/// How many rays estimate a winding number.
const WINDING_RAYS: usize = 24;

/// Down and to the four sides, a little off the axes so that no ray runs along a seam.
const DOWN: Vec3 = Vec3::new(0.013, 0.029, -0.993);
pub(super) const SIDES: [Vec3; 4] = [
    Vec3::new(1.013, 0.029, 0.007),
    Vec3::new(-0.987, 0.029, 0.007),
    Vec3::new(0.013, 1.029, 0.007),
    Vec3::new(0.013, -0.971, 0.007),
];

/// How firmly a cell holds a point. Of several cells, the point belongs to one that holds it most firmly.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Containment {
    Outside,
    /// On a wall or a ceiling, which may also be the floor of the room above.
    OnShell,
    /// Over its floor and between its walls, but behind some of its faces. That is so under open stairs, and
    /// also in a closet that is a cell of its own.
    BehindFaces,
    /// In its free space, on its floor, or in one of its portals or the gap behind that.
    Inside,
}

impl Cells {
    /// The lowest-numbered cell that [contains](Self::contains) a point in the block's space.
    pub fn at(&self, portals: &Portals, point: Vec3) -> Option<CellIndex> {
        if let Destination::Cell(number) = self.partition.at(point).space {
            return self.index_of(number);
        }
        let mut best: Option<(Containment, CellIndex)> = None;
        for cell in self.near(point).filter(|cell| !self.is_partitioned[cell.index()]) {
            if best.is_some_and(|(firmest, holder)| firmest == Containment::Inside && holder < cell) {
                continue;
            }
            let found = self.containment(cell, portals, point);
            let is_better = |(firmest, holder)| found > firmest || found == firmest && cell < holder;
            if found != Containment::Outside && best.is_none_or(is_better) {
                best = Some((found, cell));
            }
        }
        best.map(|(_, cell)| cell)
    }

    /// Whether a point in the block's space is in a cell, or in a gap behind one of its portals. A point on the
    /// cell's ceiling or under its stairs is in it too, unless another cell has that point in its free space.
    // CEnvCell::point_in_cell
    pub fn contains(&self, cell: CellIndex, portals: &Portals, point: Vec3) -> bool {
        match self.containment(cell, portals, point) {
            Containment::Outside => false,
            Containment::Inside => true,
            own => {
                self.near(point).all(|other| other == cell || self.containment(other, portals, point) <= own)
            }
        }
    }

    /// The cells that may hold a point. A gap behind a portal lies outside its cell's box.
    pub fn near(&self, point: Vec3) -> impl Iterator<Item = CellIndex> {
        self.meeting(Aabb { min: point - ROOT_SLACK - CONTACT, max: point + ROOT_SLACK + CONTACT })
    }

    // BSPNODE::point_inside_cell_bsp
    pub(super) fn containment(&self, cell: CellIndex, portals: &Portals, point: Vec3) -> Containment {
        let row = cell.index();
        let (volume, transform) = (&self.volume[row], self.transform[row]);
        let local = transform.to_local(point);
        let any_portal = |test: fn(&Portals, PortalIndex, Vec3) -> bool| {
            let around = Aabb { min: point - ROOT_SLACK - CONTACT, max: point + ROOT_SLACK + CONTACT };
            portals.meeting(self.portals[row], around).any(|portal| test(portals, portal, local))
        };
        if self.is_partitioned[row] {
            let is_own = self.partition.at(point).space == Destination::Cell(self.number[row]);
            return if is_own || any_portal(Portals::is_stood_in) {
                Containment::Inside
            } else {
                Containment::Outside
            };
        }
        if any_portal(Portals::is_in_gap) {
            return Containment::Inside;
        }
        if !self.bounds[row].meets(Aabb { min: point, max: point }, CONTACT) {
            return Containment::Outside;
        }
        let is_in_hull = volume.touches_box(Aabb { min: local, max: local });
        let up = transform.rotation.conjugate() * Vec3::Z;
        let shell = self.shell[row].as_ref().filter(|_| !volume.is_given);
        if is_in_hull {
            let found = match shell.filter(|_| !volume.convex) {
                Some(_) if any_portal(Portals::is_stood_in) => Containment::Inside,
                Some(shell) => {
                    let rays =
                        RayTest { shell, portals, cells: self, cell, transform, from: local + up * LIFT };
                    rays.containment(up)
                }
                None => {
                    let mut ceilings = volume.planes.iter().filter(|plane| plane.normal.dot(up) < CEILING_Z);
                    let is_on_ceiling = ceilings.any(|plane| plane.distance(local) <= EPSILON);
                    if is_on_ceiling && !any_portal(Portals::is_stood_in) {
                        Containment::OnShell
                    } else {
                        Containment::Inside
                    }
                }
            };
            if found != Containment::Outside {
                return found;
            }
        }
        if shell.is_some_and(|shell| is_on(shell, local)) {
            Containment::OnShell
        } else {
            Containment::Outside
        }
    }
}

/// Whether a point is within [`CONTACT`] of a triangle's plane and of the inside of its edges.
fn is_on(mesh: &Mesh, point: Vec3) -> bool {
    mesh.triangles_meeting(Aabb { min: point - CONTACT, max: point + CONTACT }).any(|(corners, _)| {
        let [a, b, c] = corners;
        (b - a).cross(c - a).try_normalize().is_some_and(|normal| {
            normal.dot(point - a).abs() <= CONTACT && within_edges(&corners, normal, point, CONTACT)
        })
    })
}

/// Rays from a point against a cell's shell and portals, in the cell's space.
struct RayTest<'a> {
    shell: &'a Mesh,
    portals: &'a Portals,
    cells: &'a Cells,
    cell: CellIndex,
    transform: Transform,
    from: Vec3,
}

/// A face that a ray goes through.
#[derive(Clone, Copy)]
struct Crossing {
    t: f32,
    /// Whether the ray comes from the front, by the face's winding.
    is_front: bool,
    /// Whether the face can be seen from where the ray comes: it is a front, or is two-sided.
    is_seen: bool,
}

impl RayTest<'_> {
    fn containment(&self, up: Vec3) -> Containment {
        // Down is the world's, however the cell is turned.
        let level = Quat::from_rotation_arc(Vec3::Z, up);
        let (down, sides) = (level * DOWN, SIDES.map(|side| level * side));

        // This test alone works on walls that are solid, or two-sided and wound at random.
        let has_floor = self.first_is_seen(down);
        if has_floor && sides.into_iter().all(|side| self.first_is_seen(side)) {
            return Containment::Inside;
        }
        // The winding number is the mean over all directions of fronts less backs: 1 inside and 0 outside, and
        // near those if the shell has holes. Outside a closed shell, the first five rays settle it.
        let is_wound = |along: Vec3| self.winding(along) > 0;
        if (is_wound(down) || sides.into_iter().any(is_wound))
            && 2 * directions(WINDING_RAYS).map(|along| self.winding(along)).sum::<i32>()
                > WINDING_RAYS as i32
        {
            return Containment::Inside;
        }
        if has_floor && sides.into_iter().all(|side| self.any_is_seen(side)) {
            return Containment::BehindFaces;
        }
        Containment::Outside
    }

    fn first_is_seen(&self, along: Vec3) -> bool {
        let (mut nearest, mut is_seen) = (f32::INFINITY, false);
        self.cast(along, |crossing, ray| {
            // Where solids touch, a front and a back coincide. The front counts.
            let t = if crossing.is_seen { crossing.t } else { crossing.t + CONTACT };
            if t < nearest {
                (nearest, is_seen, ray.end) = (t, crossing.is_seen, t);
            }
        });
        is_seen
    }

    fn any_is_seen(&self, along: Vec3) -> bool {
        let mut is_seen = false;
        self.cast(along, |crossing, ray| {
            if crossing.is_seen {
                is_seen = true;
                ray.stop();
            }
        });
        is_seen
    }

    fn winding(&self, along: Vec3) -> i32 {
        let mut winding = 0;
        self.cast(along, |crossing, _| winding += if crossing.is_front { 1 } else { -1 });
        winding
    }

    fn cast(&self, along: Vec3, mut visit: impl FnMut(Crossing, &mut Ray)) {
        let mut ray = Ray::new(self.from, along);
        self.shell.cast(&mut ray, |t, is_front, material, ray| {
            visit(Crossing { t, is_front, is_seen: is_front || material.two_sided }, ray);
        });
        let placed =
            Ray { from: self.transform.apply(self.from), along: self.transform.rotation * along, ..ray };
        for portal in self.portals.along(self.cells.portals[self.cell.index()], placed, 0.0) {
            if let Some((t, _)) =
                fan(self.portals.local_polygon(portal)).find_map(|corners| ray.crosses(corners))
            {
                let is_front = self.portals.facing_plane(portal).distance(self.from) > 0.0;
                visit(Crossing { t, is_front, is_seen: is_front }, &mut ray);
            }
        }
    }
}
