//! Where a particle gets to: it goes through open portals, and never through the wall of a room.

use framewalk_walk::geometry::STANDING_MARGIN;
use framewalk_walk::rays::Ray;
use framewalk_walk::tables::Block;
use framewalk_walk::{Aabb, BLOCK_SIZE, BlockId, CellId, CellIndex, Location, ROOT_SLACK, Sphere, Tables};
use glam::Vec3;

use super::path::{CrossingRules, Path, Segments};
use super::space::{Space, blocks_round};

/// How far before its room a building's portal is looked for, in metres.
const DOORWAY_DEPTH: f32 = 2.0;
/// A longer step, in metres, is not followed: outdoors only its end counts, and in a room it is taken to hit a wall.
const MAX_STEP: f32 = 4.0 * BLOCK_SIZE;

/// The cell of a particle.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum ParticleCell {
    Outdoors,
    Room(CellId),
    /// It was born outside its emitter's room, as under the floor. It is hidden until it is in that room.
    Entering(CellId),
    /// It has gone through a wall, and is hidden for the rest of its life.
    Lost,
}

/// Follows particles whose points are in the space of `block`.
#[derive(Clone, Copy)]
pub(crate) struct Flight<'a> {
    pub tables: &'a Tables,
    pub block: BlockId,
}

impl<'a> Flight<'a> {
    /// Whether an outdoor particle that stays within a box could come to a room.
    pub fn is_near_rooms(self, bounds: Aabb) -> bool {
        let near = Aabb { min: bounds.min - DOORWAY_DEPTH, max: bounds.max + DOORWAY_DEPTH };
        (near.max - near.min).max_element() > MAX_STEP || self.rooms_meeting(near).next().is_some()
    }

    /// The cell of a particle that is born at `point` from an emitter at `emitter`.
    ///
    /// Rain that is born over a wide area must not appear in the house under it, even behind an open door. So only a
    /// particle that is born close by its emitter can start on the other side of an exit.
    pub fn birth(self, emitter: Location, point: Vec3) -> ParticleCell {
        let origin = emitter.point_in(self.block);
        let Some(named) = Space::of(self.tables, emitter) else {
            return emitter.cell().map_or(ParticleCell::Lost, ParticleCell::Entering);
        };
        // An emitter can be carried out of its owner's room through a wall or the ceiling.
        let looked_up = || Space::of(self.tables, Location::in_block(self.block, origin)).unwrap_or(named);
        let home = if self.is_by(named, origin) { named } else { looked_up() };
        if origin.distance(point) <= ROOT_SLACK
            && let Some(space) = self.fly(home, origin, point)
        {
            return cell_of(space);
        }
        match home {
            Space::Outdoors if self.is_under_cover(point) => ParticleCell::Lost,
            Space::Outdoors => ParticleCell::Outdoors,
            Space::Room(holder, cell) => {
                let path = Path::between(self.block, origin, point);
                let reached = Segments::new(self.tables, home, path, CrossingRules::OPEN).destination();
                let holding = [reached, home].into_iter().find(|room| room.contains(self.block, point));
                holding.map_or(ParticleCell::Entering(holder.cell_id(cell)), cell_of)
            }
        }
    }

    /// The cell of a particle after a straight step. One in a room that is not present stays in it.
    pub fn step(self, cell: ParticleCell, from: Vec3, to: Vec3) -> ParticleCell {
        let room = |id| self.tables.interior(id).map(|(holder, cell)| Space::Room(holder, cell));
        let space = match cell {
            ParticleCell::Outdoors if self.is_near_rooms(Aabb::around([from, to])) => Some(Space::Outdoors),
            ParticleCell::Room(id) => room(id),
            ParticleCell::Entering(id) if room(id).is_some_and(|room| room.contains(self.block, to)) => {
                return ParticleCell::Room(id);
            }
            _ => None,
        };
        space.map_or(cell, |space| self.fly(space, from, to).map_or(ParticleCell::Lost, cell_of))
    }

    /// The space that a step ends in, unless it meets a closed portal or the shell of a room.
    fn fly(self, mut space: Space<'a>, from: Vec3, to: Vec3) -> Option<Space<'a>> {
        let path = Path::between(self.block, from, to);
        if path.length <= MAX_STEP {
            for segment in Segments::new(self.tables, space, path, CrossingRules::OPEN) {
                space = segment.space;
                if segment.blocked_by.is_some()
                    || self.hits_wall(space, path.stretch(segment.start, segment.end))
                {
                    return None;
                }
            }
        }
        // A shell may lack a ceiling, or be missing altogether.
        let has_strayed = match space {
            Space::Outdoors => self.is_under_cover(to),
            Space::Room(..) => path.length > MAX_STEP || !self.is_by(space, to),
        };
        if has_strayed { None } else { Some(space) }
    }

    /// Whether a path leaves a room through its shell, or enters a covered one from outdoors.
    fn hits_wall(self, space: Space<'a>, path: Path) -> bool {
        match space {
            Space::Room(holder, cell) if holder.built.cells.is_partitioned[cell.index()] => {
                let end = path.at(path.length) + self.block.offset_from(holder.id());
                holder.built.cells.partition.at(end).is_solid
            }
            Space::Room(holder, cell) => crosses_shell(holder, cell, path, true),
            Space::Outdoors => self
                .covered_rooms_meeting(path.hull(0.0))
                .any(|(holder, cell)| crosses_shell(holder, cell, path, false)),
        }
    }

    /// Whether a point is in the hull of a space or close by it.
    fn is_by(self, space: Space<'a>, point: Vec3) -> bool {
        let Space::Room(holder, cell) = space else { return true };
        let cells = &holder.built.cells;
        if cells.is_partitioned[cell.index()] {
            return space.contains(self.block, point);
        }
        let center = cells.transform[cell.index()].to_local(point + self.block.offset_from(holder.id()));
        cells.volume[cell.index()].touches_sphere(Sphere { center, radius: ROOT_SLACK })
    }

    /// Whether a point is in a covered room, and not just in one of its doorways.
    fn is_under_cover(self, point: Vec3) -> bool {
        self.covered_rooms_meeting(Aabb { min: point, max: point }).any(|(holder, cell)| {
            let (cells, portals) = (&holder.built.cells, &holder.built.portals);
            let point = point + self.block.offset_from(holder.id());
            let local = cells.transform[cell.index()].to_local(point);
            let near = Aabb { min: point - 2.0 * ROOT_SLACK, max: point + 2.0 * ROOT_SLACK };
            cells.contains(cell, portals, point)
                && !portals
                    .meeting(cells.portals[cell.index()], near)
                    .any(|portal| portals.is_stood_in(portal, local))
        })
    }

    fn covered_rooms_meeting(self, bounds: Aabb) -> impl Iterator<Item = (&'a Block, CellIndex)> {
        self.rooms_meeting(bounds).filter(|(holder, cell)| holder.built.cells.is_covered[cell.index()])
    }

    fn rooms_meeting(self, bounds: Aabb) -> impl Iterator<Item = (&'a Block, CellIndex)> {
        blocks_round(self.tables, self.block, bounds).flat_map(move |holder| {
            let offset = self.block.offset_from(holder.id());
            let there = Aabb { min: bounds.min + offset, max: bounds.max + offset };
            holder.built.cells.meeting(there).map(move |cell| (holder, cell))
        })
    }
}

fn cell_of(space: Space) -> ParticleCell {
    match space {
        Space::Outdoors => ParticleCell::Outdoors,
        Space::Room(holder, cell) => ParticleCell::Room(holder.cell_id(cell)),
    }
}

/// Whether a path goes through a room's shell. From inside, only faces that can be seen count, so that a particle can
/// rise out of the floor. It can also leave a two-sided face that it starts on.
fn crosses_shell(holder: &Block, cell: CellIndex, path: Path, is_inside: bool) -> bool {
    let cells = &holder.built.cells;
    let Some(shell) = &cells.shell[cell.index()] else { return false };
    let (frame, ray) = (cells.transform[cell.index()], path.ray_in(holder.id()));
    let (from, along) = (frame.to_local(ray.from), frame.rotation.conjugate() * ray.along);
    // It looks a little beyond its end, so that no wall falls between one step and the next.
    let mut ray = Ray { from, along, start: 0.0, end: ray.end + 2.0 * STANDING_MARGIN };
    let mut is_hit = false;
    shell.triangles_along(&mut ray, Vec3::splat(STANDING_MARGIN), |triangle, material, ray| {
        let stops = |(along, is_front)| {
            !is_inside || if material.two_sided { along > STANDING_MARGIN } else { is_front }
        };
        if ray.crosses(triangle).is_some_and(stops) {
            is_hit = true;
            ray.stop();
        }
    });
    is_hit
}
