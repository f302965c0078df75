//! Moving a sphere through the cells until it touches something.

use framewalk_walk::block::terrain::SINK;
use framewalk_walk::geometry::EPSILON;
use framewalk_walk::invalid::check_point;
use framewalk_walk::{Invalid, LANDCELL_SIZE, Location, Tables, require};
use glam::{DVec3, Vec3};

use super::contact::{Contact, Motion, Obstacle};
use super::path::{Leg, Legs, Passage, Path};
use super::scenery::{Probe, Scenery};
use super::space::{Gate, Space};
use super::triangle::Triangle;
use super::{Hit, Surface, Sweep};
use crate::World;

/// The least radius, in metres: well above the depth that counts as a graze.
pub(crate) const MIN_RADIUS: f32 = 0.001;

impl World {
    /// Moves a sphere of `radius` metres from `from` straight towards `to`, which is in the space of `from`'s
    /// block, and stops it where it first touches something solid. It never slides.
    ///
    /// Terrain, shells, closed portals and objects are solid from the front; a host-drawn part is its box.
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
        for leg in Legs::new(&self.tables, space, path, Passage::OPEN) {
            space = leg.space;
            let sphere =
                Sphere { tables: &self.tables, space, path: path.stretch(travelled, leg.end), radius };
            let touched = sphere.first_hit().map(|hit| Hit { distance: travelled + hit.distance, ..hit });
            if let Some(hit) = touched.or_else(|| hit_on_barrier(leg, path)) {
                return Ok(Sweep { end: space.locate(path.block, path.at(hit.distance)), hit: Some(hit) });
            }
            travelled = leg.end;
        }
        Ok(Sweep { end: space.locate(path.block, to), hit: None })
    }
}

/// Stops a centre that was already behind a portal when that closed.
fn hit_on_barrier(leg: Leg, path: Path) -> Option<Hit> {
    let (gate, distance) = leg.barrier?;
    let location = leg.space.locate(path.block, path.at(distance));
    Some(Hit { distance, location, normal: gate.normal(), surface: Surface::Portal(gate.id()) })
}

/// A sphere whose centre stays in one space.
struct Sphere<'a> {
    tables: &'a Tables,
    space: Space<'a>,
    path: Path,
    radius: f32,
}

impl<'a> Sphere<'a> {
    fn first_hit(&self) -> Option<Hit> {
        // The ground runs on through houses and over cellars, but is only there where it is outdoors.
        let is_real = |contact: &Contact| {
            contact.surface != Surface::Terrain || self.space_of(contact, SINK) == Space::Outdoors
        };
        let contact = Motion::new(self.path, self.radius).first_contact(&self.obstacles(), is_real)?;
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
        Legs::new(self.tables, self.space, line, Passage::OPEN).destination()
    }

    /// The triangles near the path in every space that the sphere reaches into. Rooms may overlap, so each
    /// counts only while the sphere is in a portal that leads to it.
    // CObjCell::find_cell_list
    fn obstacles(&self) -> Vec<Obstacle> {
        let mut obstacles = Vec::new();
        let mut visits = vec![(self.space, [0.0, self.path.length])];
        let mut next = 0;
        while let Some(&(space, reached)) = visits.get(next) {
            next += 1;
            let mut add = |corners, surface| {
                obstacles.extend(Triangle::new(corners).map(|triangle| Obstacle {
                    triangle,
                    surface,
                    reached,
                }));
            };
            let path = self.path.stretch(reached[0], reached[1]);
            let probe = Probe::Sphere { radius: self.radius };
            Scenery { tables: self.tables, path, probe, visit: &mut add }.search(space);
            space.for_each_gate(self.tables, path.block, path.hull(self.radius), |gate| {
                let Some([first, last]) = self.overlap(gate) else { return };
                let Some(beyond) = gate.open_to() else {
                    return self
                        .triangles_of(gate)
                        .for_each(|corners| add(corners, Surface::Portal(gate.id())));
                };
                let [first, last] = [first.max(reached[0]), last.min(reached[1])];
                let covers =
                    |&(known, [from, to]): &(Space, [f32; 2])| known == beyond && from <= first && last <= to;
                if first <= last && !visits.iter().any(covers) {
                    visits.push((beyond, [first, last]));
                }
            });
        }
        obstacles
    }

    /// From where to where along the path the sphere may be in a gate's opening, in metres.
    fn overlap(&self, gate: Gate) -> Option<[f32; 2]> {
        let (path, reach) = (self.path, self.radius + 2.0 * EPSILON);
        let [before, after] = [0.0, path.length].map(|along| gate.distance(path.block, path.at(along)));
        if before.min(after) > reach || before.max(after) < -reach {
            return None;
        }
        let triangles = self.triangles_of(gate).filter_map(Triangle::new);
        let first =
            triangles.filter_map(|triangle| Motion::new(path, reach).reaches(&triangle)).reduce(f64::min)?;
        let share =
            if after.abs() > reach { (reach.copysign(after) - before) / (after - before) } else { 1.0 };
        Some([first as f32, share * path.length])
    }

    fn triangles_of(&self, gate: Gate<'a>) -> impl Iterator<Item = [DVec3; 3]> + use<'a> {
        gate.triangles(self.path.block).map(|corners| corners.map(|corner| corner.as_dvec3()))
    }
}
