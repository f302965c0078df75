//! Ground that rises through a room: an outdoor mesh that buries some of the floor, as a bank of earth does when a
//! house is set into it. A beam or a crate that pokes through a wall is no fault.

use std::collections::{BTreeMap, BTreeSet};

use framewalk::glam::{Vec2, Vec3, ivec2, vec2};
use framewalk::{Aabb, BlockId, CellId, Location, PartId, Subject};
use framewalk_walk::ray_check::Face;

use super::findings::{Findings, Kind};
use super::{BlockGeometry, CRACK, Level};

/// Rays go down through a room this far apart, in metres, or further in a room that would take too many.
const PITCH: f32 = 0.2;
const MAX_RAYS_A_SIDE: f32 = 48.0;
/// The least floor that must be buried, in square metres.
const MIN_AREA: f32 = 0.2;
/// Ground reaches at least this far out of the room's box, in metres, which is more than a wall is thick.
const MIN_OVERHANG: f32 = 0.75;
/// How far under a room's box its floor is looked for, in metres. A room that was found from its portals ends at the
/// ground that buries its floor.
const FLOOR_REACH: f32 = 1.0;
/// The z of the normal of a surface that slopes: from about 3 degrees to about 80.
const SLOPING: std::ops::Range<f32> = 0.17..0.9986;

/// The part of a floor that one mesh buries.
#[derive(Default)]
struct Buried {
    area: f32,
    /// The most that the mesh stands above the floor, in metres, and where.
    height: f32,
    top: Vec3,
}

/// It looks only in the rooms that are `suspects`.
pub fn check(block: &BlockGeometry<'_>, suspects: &BTreeSet<CellId>, findings: &mut Findings) {
    let (level, cells) = (block.level, &block.built.cells);
    for cell in cells.indices().filter(|&cell| suspects.contains(&block.cell_id(cell))) {
        let (room, eyes) = (block.cell_id(cell), &block.rooms[cell.index()].eyes);
        for (ground, Buried { area, height, top }) in
            buried_floor(level, room, cells.bounds[cell.index()], eyes)
        {
            if area >= MIN_AREA {
                let (name, top) = (level.name(Subject::Cell(room)), level.spell(room.block(), top));
                let fault = format_args!(
                    "{ground}: rises through the floor of {name}, to {height:.2} m above it at {top}, and buries \
                     {area:.1} square metres; lower it there, cut it away inside the walls, or raise the room"
                );
                findings.faults.push(Kind::Ground, fault);
                findings.blame(Kind::Ground, Subject::Cell(room));
            }
        }
    }
}

/// The rooms whose boxes meet that of an outdoor object.
pub fn suspects(level: &Level<'_>) -> BTreeSet<CellId> {
    let (tables, mut rooms) = (level.world.tables(), BTreeSet::new());
    for part in
        (0..tables.parts.row_count() as u32).map(PartId).filter(|&part| is_outdoor_object(level, part))
    {
        // An object reaches up to two blocks beyond its own.
        let home = tables.parts.lod[part.index()].block;
        let near = (0..25).filter_map(|step| BlockId::at(home.xy() + ivec2(step / 5 - 2, step % 5 - 2)));
        for block in
            near.filter_map(|id| tables.blocks.get(id)).filter(|block| !block.built.cells.number.is_empty())
        {
            let met = level
                .rays
                .bounds_of(part, block.id())
                .into_iter()
                .flat_map(|hull| block.built.cells.meeting(hull));
            rooms.extend(met.map(|cell| block.cell_id(cell)));
        }
    }
    rooms
}

fn is_outdoor_object(level: &Level<'_>, part: PartId) -> bool {
    let tables = level.world.tables();
    tables.parts.object[part.index()]
        .is_some_and(|object| tables.cells_of(object).any(|cell| !cell.is_interior()))
}

/// By the name of the mesh, which all its tiles share.
fn buried_floor(level: &Level<'_>, room: CellId, bounds: Aabb, eyes: &[Vec3]) -> BTreeMap<String, Buried> {
    let size = bounds.max - bounds.min;
    let counts = (size.truncate() / PITCH).ceil().clamp(Vec2::ONE, Vec2::splat(MAX_RAYS_A_SIDE));
    let (square, mut buried) = (size.truncate() / counts, BTreeMap::<_, Buried>::new());
    for (x, y) in (0..counts.x as u16).flat_map(|x| (0..counts.y as u16).map(move |y| (x, y))) {
        let from = (bounds.min.truncate() + (vec2(x.into(), y.into()) + 0.5) * square).extend(bounds.max.z);
        let faces = faces_along(level, Location::in_cell(room, from), Vec3::NEG_Z * (size.z + FLOOR_REACH));
        for (row, ground) in faces.iter().enumerate() {
            let Some(floor) = floor_under(ground, &faces[row + 1..]) else { continue };
            let top = from - Vec3::Z * ground.distance;
            // A room that was found from its portals holds the inside of its walls too, where no eye sees.
            let above = top + Vec3::Z * CRACK;
            let is_in_room = || {
                level.world.cell_at(Location::in_cell(room, above)) == Some(room)
                    && eyes
                        .iter()
                        .any(|&eye| faces_along(level, Location::in_cell(room, eye), above - eye).is_empty())
            };
            if let Some(owner) = level.owner(ground.part)
                && is_ground(level, (room, bounds), [ground, floor], from.z - floor.distance)
                && is_in_room()
            {
                let entry = buried.entry(level.name(owner)).or_default();
                entry.area += square.element_product();
                if floor.distance - ground.distance > entry.height {
                    (entry.height, entry.top) = (floor.distance - ground.distance, top);
                }
            }
        }
    }
    buried
}

/// The faces on a line, but for the land's, which is not drawn in rooms.
fn faces_along(level: &Level<'_>, from: Location, line: Vec3) -> Vec<Face> {
    let (direction, length) = line.normalize_and_length();
    let mut faces = level.rays.faces(from, direction, length);
    faces.retain(|face| !matches!(level.owner(face.part), Some(Subject::Terrain(_))));
    faces
}

/// The next surface down, if it is another part's and `top` has no underside above it or on it.
fn floor_under<'a>(top: &Face, below: &'a [Face]) -> Option<&'a Face> {
    let reach = below.first()?.distance + CRACK;
    let next = &below[..below.partition_point(|face| face.distance <= reach)];
    let floor = next.iter().find(|face| face.is_drawn_side)?;
    let is_open_below = next.iter().all(|face| face.part != top.part);
    (top.is_drawn_side && is_open_below && floor.distance - top.distance > CRACK).then_some(floor)
}

/// Whether a surface comes from outdoors and from under the floor, and either slopes or is wider than room and floor.
fn is_ground(
    level: &Level<'_>,
    (room, bounds): (CellId, Aabb),
    [top, floor]: [&Face; 2],
    floor_z: f32,
) -> bool {
    let [Some(own), Some(of_floor)] = [top, floor].map(|face| level.rays.bounds_of(face.part, room.block()))
    else {
        return false;
    };
    let footprint = |hull: Aabb| (hull.max - hull.min).truncate().element_product();
    let overhang = (bounds.min - own.min).max(own.max - bounds.max).truncate().max_element();
    let is_wide = footprint(own) > footprint(bounds).max(footprint(of_floor));
    is_outdoor_object(level, top.part)
        && overhang >= MIN_OVERHANG
        && (is_wide || SLOPING.contains(&top.normal.z) && own.min.z < floor_z)
}
