//! A room's shell and portals as rays meet them, and the openings that neither closes.

use fastrand::Rng;
use framewalk::glam::Vec3;
use framewalk::{Aabb, BuiltBlock, Invalid};
use framewalk_walk::geometry::fan;
use framewalk_walk::rays::{Ray, Tree, directions};
use framewalk_walk::{CellIndex, PortalIndex};

use super::BlockGeometry;

/// How far from a room's faces an eye is, at least, in metres. The near plane stays inside.
const CLEARANCE: f32 = 0.25;
/// A crack that is narrower than about twice this, in metres, is no opening.
const CRACK: f32 = 0.02;
/// About ten of these pass through an opening of 0.3 by 0.3 m.
const RAYS_A_SQUARE_METRE: f32 = 100.0;
const RAYS_A_ROOM: [usize; 2] = [2_000, 200_000];
const EYES_A_ROOM: usize = 16;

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
    pub fn new(block: &BuiltBlock, cell: CellIndex) -> Self {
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

    /// Where a ray from inside leaves its box.
    fn exit(&self, from: Vec3, way: Vec3) -> Vec3 {
        from + way * ((self.bounds.min - from) / way).max((self.bounds.max - from) / way).min_element()
    }
}

/// A random point of a convex polygon.
pub fn point_on(polygon: &[Vec3], rng: &mut Rng) -> Vec3 {
    let second = rng.usize(1..polygon.len() - 1);
    let (u, v) = (rng.f32(), rng.f32());
    let (u, v) = if u + v > 1.0 { (1.0 - u, 1.0 - v) } else { (u, v) };
    polygon[0] + (polygon[second] - polygon[0]) * u + (polygon[second + 1] - polygon[0]) * v
}

pub fn check_for_openings(level: &BlockGeometry<'_>, faults: &mut Vec<Invalid>) {
    let cells = &level.block.cells;
    for (cell, room) in
        cells.indices().zip(&level.rooms).filter(|(cell, _)| cells.shell[cell.index()].is_some())
    {
        let count = ((room.area * RAYS_A_SQUARE_METRE) as usize).clamp(RAYS_A_ROOM[0], RAYS_A_ROOM[1]);
        let rays = room.eyes.iter().cycle().zip(directions(count));
        let exits: Vec<_> = rays
            .filter(|&(&from, way)| room.leaks(from, way))
            .map(|(&from, way)| room.exit(from, way))
            .collect();
        // The one nearest their mean is in an opening, even if there are several.
        let mean = exits.iter().sum::<Vec3>() / exits.len() as f32;
        if let Some(&exit) = exits.iter().min_by(|a, b| a.distance(mean).total_cmp(&b.distance(mean))) {
            let fault = format_args!(
                "has an opening with no portal near {}; close it, or put a portal in it. \
                 In a thick wall, that goes where the sides of the doorway meet this room",
                level.spelled(exit)
            );
            faults.push(Invalid::new(level.cell_name(cell), fault));
        }
    }
}
