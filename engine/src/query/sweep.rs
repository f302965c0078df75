//! Moving a sphere through the cells until it touches something.

use framewalk_walk::block::terrain::SINK;
use framewalk_walk::geometry::EPSILON;
use framewalk_walk::invalid::check_point;
use framewalk_walk::{Invalid, LANDCELL_SIZE, Location, ROOT_SLACK, Tables, require};
use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::contact::{Contact, Motion, Obstacle};
use super::path::{CrossingRules, Path, Segment, Segments};
use super::search::{Probe, search_triangles};
use super::space::{PortalRef, Space};
use super::triangle::Triangle;
use super::{Hit, Surface, Sweep};
use crate::World;

/// The least radius, in metres: well above the depth that counts as a graze.
pub(crate) const MIN_RADIUS: f32 = 0.001;

impl World {
    /// Moves a sphere of `radius` metres from `from` straight towards `to`, which is in the space of `from`'s
    /// block, and stops it where it first touches something solid. It never slides.
    ///
    /// Terrain, shells, closed portals and objects are solid from the front; a host-drawn part is the
    /// [triangles that it was given](crate::Mesh::host_drawn_with_triangles), or else its box.
    /// [Passable](crate::Model::passable) objects, the player, attached objects, hidden parts, markers,
    /// billboards and particles are not. The cell changes only through portals, and the terrain does not reach
    /// into rooms, so cellars work. A sphere that starts on or in a surface can move along it or away.
    ///
    /// To slide, move again with what is left:
    ///
    /// ```
    /// # use framewalk::{glam::Vec3, Invalid, Location, World};
    /// fn slide(world: &World, mut at: Location, mut step: Vec3) -> Result<Location, Invalid> {
    ///     for _ in 0..3 {
    ///         let sweep = world.move_sphere(at, at.point() + step, 0.4)?;
    ///         at = sweep.end;
    ///         let Some(hit) = sweep.hit else { break };
    ///         step = (step - step.clamp_length_max(hit.distance)).reject_from_normalized(hit.normal);
    ///     }
    ///     Ok(at)
    /// }
    /// ```
    ///
    /// # Errors
    /// If a point is not finite or is over 65,536 m from the block, `radius` is not from 0.001 to 24, or `from`
    /// is in a room that is not present.
    pub fn move_sphere(&self, from: Location, to: Vec3, radius: f32) -> Result<Sweep, Invalid> {
        check_point(from.point(), "from")?;
        check_point(to, "to")?;
        require!(
            (MIN_RADIUS..=LANDCELL_SIZE).contains(&radius),
            "radius",
            "is {radius} m; use {MIN_RADIUS} to {LANDCELL_SIZE}, or pick for a ray"
        );
        let mut space = Space::of(&self.tables, from).ok_or_else(|| {
            Invalid::new(
                "from",
                format_args!(
                    "is in a cell that block {} lacks; wait for the block, or name another cell",
                    from.block()
                ),
            )
        })?;
        let path = Path::between(from.block(), from.point(), to);
        let mut travelled = 0.0;
        for segment in Segments::new(&self.tables, space, path, CrossingRules::OPEN) {
            space = segment.space;
            let sphere =
                Sphere { tables: &self.tables, space, path: path.stretch(travelled, segment.end), radius };
            let touched = sphere.first_hit().map(|hit| Hit { distance: travelled + hit.distance, ..hit });
            if let Some(hit) = touched.or_else(|| hit_on_closed_portal(segment, path)) {
                return Ok(Sweep { end: space.locate(path.block, path.at(hit.distance)), hit: Some(hit) });
            }
            travelled = segment.end;
        }
        Ok(Sweep { end: space.locate(path.block, to), hit: None })
    }
}

/// Stops a sphere whose centre goes through a closed portal. That happens only if it was already in the opening
/// when the portal closed.
fn hit_on_closed_portal(segment: Segment, path: Path) -> Option<Hit> {
    let (portal, distance) = segment.blocked_by?;
    let location = segment.space.locate(path.block, path.at(distance));
    Some(Hit { distance, location, normal: portal.normal(), surface: Surface::Portal(portal.id()) })
}

/// A sphere whose centre stays in one space.
struct Sphere<'a> {
    tables: &'a Tables,
    space: Space<'a>,
    path: Path,
    radius: f32,
}

/// What a sphere reaches. Each comes with where along the path the sphere starts and stops doing so, in metres.
struct Reached<'a> {
    /// The first is that of its centre.
    spaces: SmallVec<[(Space<'a>, [f32; 2]); 4]>,
    closed_portals: SmallVec<[(PortalRef<'a>, [f32; 2]); 2]>,
}

impl<'a> Sphere<'a> {
    fn first_hit(&self) -> Option<Hit> {
        // The ground runs on through houses and over cellars, but is only there where it is outdoors.
        let is_real = |contact: &Contact| {
            contact.surface != Surface::Terrain || self.space_of(contact, SINK) == Space::Outdoors
        };
        let (motion, reached) = (Motion::new(self.path, self.radius), self.reached());
        let mut supports = SmallVec::<[Contact; 8]>::new();
        self.for_each_obstacle(&reached, 0.0, |obstacle| {
            if let Some(support) = motion.support(obstacle).filter(is_real) {
                supports.push(support);
            }
            None
        });
        let mut first: Option<Contact> = None;
        self.for_each_obstacle(&reached, self.path.length, |obstacle| {
            let contact = motion.stop(obstacle, &supports)?;
            if first.is_none_or(|first| contact.precedes(&first)) && is_real(&contact) {
                first = Some(contact);
            }
            first.map(|first| first.along as f32)
        });
        let contact = first?;
        Some(Hit {
            distance: contact.along as f32,
            location: self.space_of(&contact, 0.0).locate(self.path.block, contact.point.as_vec3()),
            normal: contact.normal.as_vec3(),
            surface: contact.surface,
        })
    }

    /// The space that the line from the centre leads to, `depth` metres past a contact.
    fn space_of(&self, contact: &Contact, depth: f32) -> Space<'a> {
        let to = contact.point.as_vec3() - contact.normal.as_vec3() * depth;
        let line = Path::between(self.path.block, self.path.at(contact.along as f32), to);
        Segments::new(self.tables, self.space, line, CrossingRules::OPEN).destination()
    }

    /// Follows the portals that the sphere reaches into. Rooms may overlap, so each counts only while the sphere
    /// is in a portal that leads to it.
    // CObjCell::find_cell_list
    fn reached(&self) -> Reached<'a> {
        let (mut spaces, mut closed_portals) = (SmallVec::<[_; 4]>::new(), SmallVec::new());
        spaces.push((self.space, [0.0, self.path.length]));
        let mut next = 0;
        while let Some(&(space, [start, end])) = spaces.get(next) {
            next += 1;
            space.for_each_portal(
                self.tables,
                self.path.stretch(start, end),
                self.radius + ROOT_SLACK,
                |portal| {
                    let Some([first, last]) = self.overlap(portal) else { return };
                    let Some(beyond) = portal.open_to() else {
                        return closed_portals.push((portal, [start, end]));
                    };
                    let [first, last] = [first.max(start), last.min(end)];
                    let covers = |&(known, [from, to]): &(Space, [f32; 2])| {
                        known == beyond && from <= first && last <= to
                    };
                    if first <= last && !spaces.iter().any(covers) {
                        spaces.push((beyond, [first, last]));
                    }
                },
            );
        }
        Reached { spaces, closed_portals }
    }

    /// Visits the triangles near the first `length` metres of the path. `visit` may return a shorter length.
    fn for_each_obstacle(
        &self,
        reached: &Reached<'a>,
        mut length: f32,
        mut visit: impl FnMut(&Obstacle) -> Option<f32>,
    ) {
        for &(space, [start, end]) in &reached.spaces {
            if start > length {
                continue;
            }
            let (path, probe) =
                (self.path.stretch(start, end.min(length)), Probe::Sphere { radius: self.radius });
            search_triangles(self.tables, space, path, probe, |corners, surface| {
                length =
                    visit(&Obstacle { triangle: Triangle::new(corners)?, surface, reached: [start, end] })?;
                Some(length - start)
            });
        }
        for &(portal, reached) in &reached.closed_portals {
            for triangle in self.triangles_of(portal).filter_map(Triangle::new) {
                visit(&Obstacle { triangle, surface: Surface::Portal(portal.id()), reached });
            }
        }
    }

    /// From where to where along the path the sphere may be in a portal's opening, in metres.
    fn overlap(&self, portal: PortalRef) -> Option<[f32; 2]> {
        let (path, reach) = (self.path, self.radius + 2.0 * EPSILON);
        let [before, after] = [0.0, path.length].map(|along| portal.distance(path.block, path.at(along)));
        if before.min(after) > reach || before.max(after) < -reach {
            return None;
        }
        let triangles = self.triangles_of(portal).filter_map(Triangle::new);
        let first =
            triangles.filter_map(|triangle| Motion::new(path, reach).reaches(&triangle)).reduce(f64::min)?;
        let share =
            if after.abs() > reach { (reach.copysign(after) - before) / (after - before) } else { 1.0 };
        Some([first as f32, share * path.length])
    }

    fn triangles_of(&self, portal: PortalRef<'a>) -> impl Iterator<Item = [DVec3; 3]> + use<'a> {
        portal.triangles(self.path.block).map(|corners| corners.map(|corner| corner.as_dvec3()))
    }
}
