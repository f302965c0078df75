//! A room's shell and portals as rays meet them, and the openings that neither closes.

use fastrand::Rng;
use framewalk::glam::Vec3;
use framewalk::{Aabb, BuiltBlock, Camera, Invalid, Location, Subject};
use framewalk_walk::geometry::fan;
use framewalk_walk::rays::{Ray, Tree, directions};
use framewalk_walk::{CellIndex, PortalIndex};

use super::eyes::VIEWPORT;
use super::findings::{Findings, Kind, how_to_see};
use super::{BlockGeometry, CRACK, Level};

/// How far from a room's faces an eye is, at least, in metres. The near plane stays inside.
const CLEARANCE: f32 = 0.25;
/// How far round an eye faces are looked at to tell whether it is inside a solid, in metres.
const SOLID_REACH: f32 = 1.5;
/// About ten of these pass through an opening of 0.3 by 0.3 m.
const RAYS_A_SQUARE_METRE: f32 = 100.0;
const RAYS_A_ROOM: [usize; 2] = [2_000, 200_000];
const EYES_A_ROOM: usize = 16;
/// How many of the rays that leave a room are followed to its opening, and in steps of how many metres.
const FOLLOWED: usize = 64;
const STEP: f32 = 0.05;

/// What a ray meets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Face {
    /// The shell, from a side that is drawn.
    Wall,
    /// The shell, from behind.
    Back,
    Portal(PortalIndex),
}

/// Everything is in the block's space.
pub struct Room {
    /// Each triangle with what its front is, and its back.
    faces: Tree<([Vec3; 3], [Face; 2])>,
    pub bounds: Aabb,
    area: f32,
    /// Points inside it, clear of its faces.
    pub eyes: Vec<Vec3>,
}

impl Room {
    pub fn new(level: &Level<'_>, block: &BuiltBlock, cell: CellIndex) -> Self {
        let (cells, frame) = (&block.cells, block.cells.transform[cell.index()]);
        let walls = cells.shell[cell.index()].iter().flat_map(|shell| shell.triangles()).map(
            |(corners, material)| {
                (
                    corners.map(|corner| frame.apply(corner)),
                    [Face::Wall, if material.two_sided { Face::Wall } else { Face::Back }],
                )
            },
        );
        let portals = cells.portals_of(cell).flat_map(|portal| {
            fan(block.portals.placed_polygon(portal)).map(move |corners| (corners, [Face::Portal(portal); 2]))
        });
        let faces: Vec<_> = walls.chain(portals).collect();
        let across = |[a, b, c]: [Vec3; 3]| (b - a).cross(c - a);
        let mut area = 0.0;
        let areas: Vec<_> = faces
            .iter()
            .map(|face| {
                area += across(face.0).length() / 2.0;
                area
            })
            .collect();
        let mut room = Self {
            faces: Tree::new(faces.iter().map(|&face| (Aabb::around(face.0), face)).collect()),
            bounds: Aabb::around(faces.iter().flat_map(|face| face.0)),
            area,
            eyes: Vec::new(),
        };
        // Points off its faces are inside even a thin and winding room, where those in its box seldom are.
        let mut rng = Rng::with_seed(cells.number[cell.index()].into());
        let tries = (0..8 * EYES_A_ROOM).filter_map(|_| {
            if cells.shell[cell.index()].is_none() {
                let Aabb { min, max } = cells.bounds[cell.index()];
                return Some(min + (max - min) * Vec3::from_array(std::array::from_fn(|_| rng.f32())));
            }
            let pick = rng.f32() * area;
            let corners = faces.get(areas.partition_point(|&sum| sum < pick))?.0;
            let ray = Ray {
                start: CRACK,
                ..Ray::new(
                    point_on(&corners, &mut rng),
                    across(corners).try_normalize()? * if rng.bool() { 1.0 } else { -1.0 },
                )
            };
            Some(ray.from + ray.along * room.cast(ray)?.0 * rng.f32())
        });
        let is_clear = |&point: &Vec3| {
            directions(26).all(|way| room.cast(Ray { end: CLEARANCE, ..Ray::new(point, way) }).is_none())
        };
        let inside = tries.filter(is_clear).filter(|&point| cells.contains(cell, &block.portals, point));
        // The walls of a room with no shell are objects, and it may hold points within them.
        let is_walled = cells.shell[cell.index()].is_some();
        let inside =
            inside.filter(|&point| is_walled || is_in_open_air(level, Location::in_block(block.id(), point)));
        room.eyes = inside.take(EYES_A_ROOM).collect();
        room
    }

    /// The first face that a ray meets, and where along it.
    pub fn cast(&self, mut ray: Ray) -> Option<(f32, Face)> {
        let mut first = None;
        self.faces.search(&mut ray, |&(corners, sides), ray| {
            if let Some((along, is_front)) = ray.crosses(corners) {
                (ray.end, first) = (along, Some((along, sides[usize::from(!is_front)])));
            }
        });
        first
    }

    /// Whether a ray leaves with those round it, and meets nothing on its way out.
    fn leaks(&self, from: Vec3, way: Vec3) -> bool {
        let escapes = |step: Vec3| self.cast(Ray::new(from + step * CRACK, way)).is_none();
        escapes(Vec3::ZERO) && {
            let (right, up) = way.any_orthonormal_pair();
            [right, up, -right, -up].into_iter().all(escapes)
        }
    }
}

/// Whether a point is clear of all faces, and sees more of their fronts than of their backs.
pub fn is_in_open_air(level: &Level<'_>, point: Location) -> bool {
    let mut fronts = 0;
    for way in directions(26) {
        match level.rays.faces(point, way, SOLID_REACH).first() {
            Some(face) if face.distance < CLEARANCE => return false,
            Some(face) => fronts += if face.is_drawn_side { 1 } else { -1 },
            None => {}
        }
    }
    fronts >= 0
}

/// A random point of a convex polygon.
pub fn point_on(polygon: &[Vec3], rng: &mut Rng) -> Vec3 {
    let second = rng.usize(1..polygon.len() - 1);
    let (u, v) = (rng.f32(), rng.f32());
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    polygon[0] + (polygon[second] - polygon[0]) * u + (polygon[second + 1] - polygon[0]) * v
}

pub fn check_for_openings(block: &BlockGeometry<'_>, findings: &mut Findings) {
    let cells = &block.built.cells;
    for (cell, room) in
        cells.indices().zip(&block.rooms).filter(|(cell, _)| cells.shell[cell.index()].is_some())
    {
        let count = ((room.area * RAYS_A_SQUARE_METRE) as usize).clamp(RAYS_A_ROOM[0], RAYS_A_ROOM[1]);
        let rays = room.eyes.iter().cycle().zip(directions(count));
        let leaving: Vec<_> = rays.filter(|&(&from, way)| room.leaks(from, way)).collect();
        let followed = leaving.iter().step_by(leaving.len() / FOLLOWED + 1);
        let exits: Vec<_> =
            followed.map(|&(&from, way)| (exit_of(block, cell, from, way), from, way)).collect();
        // The one nearest their mean is in an opening, even if there are several.
        let mean = exits.iter().map(|exit| exit.0).sum::<Vec3>() / exits.len() as f32;
        let nearest = exits.iter().min_by(|a, b| a.0.distance(mean).total_cmp(&b.0.distance(mean)));
        if let Some(&(exit, from, way)) = nearest {
            let camera = Camera::new(Location::in_cell(block.cell_id(cell), from), way, VIEWPORT);
            let fault = format_args!(
                "has an opening with no portal near {}, {}. {}",
                block.spelled(exit),
                what_is_beyond(block, cell, exit, way),
                how_to_see(camera)
            );
            findings.faults.push(Kind::Opening, Invalid::new(block.cell_name(cell), fault));
            findings.blame(Kind::Opening, Subject::Cell(block.cell_id(cell)));
        }
    }
}

/// Where a ray from inside a room leaves it. If the room is not convex, that may be well within its box.
fn exit_of(block: &BlockGeometry<'_>, cell: CellIndex, from: Vec3, way: Vec3) -> Vec3 {
    let Aabb { min, max } = block.rooms[cell.index()].bounds;
    let in_box = ((min - from) / way).max((max - from) / way).min_element();
    let step = STEP.max(in_box / 1000.0);
    let mut points = (1..(in_box / step) as u32).map(|count| from + way * step * count as f32);
    points
        .find(|&point| !block.built.cells.contains(cell, &block.built.portals, point))
        .unwrap_or(from + way * in_box)
}

/// Where a ray that leaves a room leads, and the fix for that.
fn what_is_beyond(block: &BlockGeometry<'_>, cell: CellIndex, exit: Vec3, way: Vec3) -> String {
    const THICK_WALL: &str = "In a thick wall, that goes where the sides of the doorway meet this room";
    let (cells, portals) = (&block.built.cells, &block.built.portals);
    let mut beyond =
        (1..=10).map(|step| exit + way * step as f32 * 0.1).filter_map(|at| cells.at(portals, at));
    match beyond.find(|&other| other != cell) {
        Some(other) => {
            format!("into {}; put a portal in it, or close it. {THICK_WALL}", block.cell_name(other))
        }
        None if block.level.world.tables().blocks.have_outdoors() => {
            format!("into no other room; close it, or put a portal in it if it leads outdoors. {THICK_WALL}")
        }
        None => "through which the void shows; close it".into(),
    }
}
