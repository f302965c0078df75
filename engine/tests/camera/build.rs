//! Rooms and houses made of boxes.

use framewalk::glam::{Vec3, vec3};
use framewalk::{
    Aabb, BlockDesc, BlockId, BuildingDesc, CellDesc, Destination, Location, Material, Mesh, MeshDesc,
    PortalDesc, Settings, TerrainDesc, Transform, World,
};

pub const HOME: BlockId = BlockId::new(0x40, 0x40);

pub const fn span(min: [f32; 3], max: [f32; 3]) -> Aabb {
    Aabb { min: Vec3::from_array(min), max: Vec3::from_array(max) }
}

/// A box that is flat along one axis, as a polygon that faces `viewer`.
pub fn rectangle(flat: Aabb, viewer: Vec3) -> [Vec3; 4] {
    let size = flat.max - flat.min;
    let [u, v] = [1, 2].map(|step| size * Vec3::AXES[(size.min_position() + step) % 3]);
    let [u, v] = if u.cross(v).dot(viewer - flat.min) > 0.0 { [u, v] } else { [v, u] };
    [Vec3::ZERO, u, u + v, v].map(|step| Vec3::select(step.cmpgt(Vec3::ZERO), flat.max, flat.min))
}

/// The six sides of a box facing inward, less `holes`.
pub fn walls(room: Aabb, holes: &[Aabb]) -> Vec<[Vec3; 4]> {
    let mut sides = Vec::new();
    for (axis, level) in (0..3).flat_map(|axis| [(axis, room.min[axis]), (axis, room.max[axis])]) {
        let holes: Vec<_> =
            holes.iter().filter(|hole| hole.min[axis] == level && hole.max[axis] == level).collect();
        let [u, v] = [(axis + 1) % 3, (axis + 2) % 3];
        let cuts = |along: usize| {
            let mut cuts: Vec<_> =
                holes.iter().copied().chain([&room]).flat_map(|b| [b.min[along], b.max[along]]).collect();
            cuts.sort_by(f32::total_cmp);
            cuts.dedup();
            cuts
        };
        for (us, vs) in cuts(u)
            .windows(2)
            .flat_map(|us| cuts(v).windows(2).map(|vs| (us, [vs[0], vs[1]])).collect::<Vec<_>>())
        {
            let corner =
                |end: usize| Vec3::AXES[axis] * level + Vec3::AXES[u] * us[end] + Vec3::AXES[v] * vs[end];
            let piece = Aabb { min: corner(0), max: corner(1) };
            if !holes.iter().any(|&&hole| holds(hole, piece.center(), 0.0)) {
                sides.push(rectangle(piece, room.center()));
            }
        }
    }
    sides
}

/// The six sides of a box facing outward, less `holes`.
pub fn outside(body: Aabb, holes: &[Aabb]) -> Vec<[Vec3; 4]> {
    walls(body, holes).into_iter().map(|[a, b, c, d]| [d, c, b, a]).collect()
}

pub fn holds(hull: Aabb, point: Vec3, margin: f32) -> bool {
    hull.meets(Aabb { min: point, max: point }, margin)
}

pub fn mesh(polygons: &[[Vec3; 4]]) -> Mesh {
    let (mut desc, material) = (MeshDesc::default(), Material::default());
    polygons.iter().for_each(|polygon| desc.push_polygon(&material, polygon));
    Mesh::new(&desc).unwrap()
}

pub fn cube(half: f32) -> Mesh {
    mesh(&outside(span([-half; 3], [half; 3]), &[]))
}

pub fn room_with(
    number: u16,
    room: Aabb,
    openings: &[(Aabb, Destination)],
    fittings: &[[Vec3; 4]],
) -> CellDesc {
    let holes: Vec<_> = openings.iter().map(|&(hole, _)| hole).collect();
    let portals = openings.iter().map(|&(hole, to)| PortalDesc::new(rectangle(hole, room.center()), to));
    CellDesc::new(number, Some(mesh(&[&walls(room, &holes), fittings].concat())), portals.collect())
}

pub fn room(number: u16, room: Aabb, openings: &[(Aabb, Destination)]) -> CellDesc {
    room_with(number, room, openings, &[])
}

/// The cells of a house, numbered in this order: the doorway, the hall, the stairs, and a cellar under the
/// garden. The street is to the south, at height 0.
pub const ROOMS: [Aabb; 4] = [
    span([-0.6, 0.0, 0.0], [0.6, 0.2, 2.2]),
    span([-3.0, 0.2, 0.0], [3.0, 5.0, 3.0]),
    span([-0.8, 5.0, -3.5], [0.8, 12.0, 2.4]),
    span([-4.0, 12.0, -3.5], [4.0, 19.0, -0.6]),
];
/// The opening in the south side of each.
const OPENINGS: [Aabb; 4] = [
    span([-0.6, 0.0, 0.0], [0.6, 0.0, 2.2]),
    span([-0.6, 0.2, 0.0], [0.6, 0.2, 2.2]),
    span([-0.8, 5.0, 0.0], [0.8, 5.0, 2.4]),
    span([-0.8, 12.0, -3.5], [0.8, 12.0, -1.1]),
];
pub const SHELL: Aabb = span([-3.2, 0.0, 0.0], [3.2, 12.2, 3.2]);
const STEPS: u8 = 20;

/// The north edge and the height of a tread.
fn tread(step: u8) -> (f32, f32) {
    (5.5 + 0.28 * f32::from(step), -3.5 * f32::from(step) / f32::from(STEPS))
}

/// Whether a point in a house's space is inside its flight of stairs.
pub fn is_under_the_stairs(point: Vec3) -> bool {
    holds(ROOMS[2], point, 0.0)
        && (0..STEPS).map(tread).any(|(edge, height)| point.y < edge && point.z < height)
}

/// Adds a house whose cells are numbered from `first`.
pub fn add_house(block: &mut BlockDesc, at: Transform, first: u16) {
    let flight = (0..STEPS).flat_map(|step| {
        let ((edge, height), above) = (tread(step), vec3(0.0, 20.0, 9.0));
        let back = step.checked_sub(1).map_or(5.0, |before| tread(before).0);
        let riser = span([-0.8, edge, tread(step + 1).1], [0.8, edge, height]);
        [rectangle(span([-0.8, back, height], [0.8, edge, height]), above), rectangle(riser, above)]
    });
    let flight: Vec<_> = flight.collect();
    for (index, number) in (0..4).zip(first..) {
        let south =
            (OPENINGS[index], if index == 0 { Destination::Outside } else { Destination::Cell(number - 1) });
        let north = OPENINGS.get(index + 1).map(|&hole| (hole, Destination::Cell(number + 1)));
        let openings: Vec<_> = [south].into_iter().chain(north).collect();
        let mut cell = room_with(number, ROOMS[index], &openings, if index == 2 { &flight } else { &[] });
        cell.transform = at;
        block.cells.push(cell);
    }
    let footprint = Aabb { max: SHELL.max.with_z(0.0), ..SHELL };
    let door = PortalDesc::new(rectangle(OPENINGS[0], Vec3::NEG_Y), Destination::Cell(first));
    block.buildings.push(BuildingDesc::new(at, mesh(&outside(SHELL, &[OPENINGS[0], footprint])), vec![door]));
}

pub fn flat_block(id: BlockId, height: f32) -> BlockDesc {
    let mut block = BlockDesc::new(id);
    block.terrain = Some(TerrainDesc::new([height; 81], Material::default()));
    block
}

pub fn world_of(blocks: impl IntoIterator<Item = BlockDesc>) -> World {
    let mut world = World::new(Settings::default());
    blocks.into_iter().for_each(|block| world.insert_block(block.build().unwrap()));
    world
}

pub fn dungeon(cells: impl IntoIterator<Item = CellDesc>) -> World {
    let mut block = BlockDesc::new(HOME);
    block.cells.extend(cells);
    world_of([block])
}

/// Where the door of the house in [`street`] is.
pub const DOOR: Vec3 = vec3(100.0, 100.0, 10.0);

/// Level ground with one house, whose cells are 0100 to 0103.
pub fn street() -> BlockDesc {
    let mut block = flat_block(HOME, DOOR.z);
    add_house(&mut block, Transform::at(DOOR), 0x100);
    block
}

pub fn outdoors(point: Vec3) -> Location {
    Location::outdoors(HOME, point)
}

pub fn indoors(number: u16, point: Vec3) -> Location {
    Location::in_cell(HOME.cell(number), point)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3) {
    assert!(found.abs_diff_eq(expected, 0.001), "{found} is not {expected}");
}
