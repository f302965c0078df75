//! Rooms and houses made of boxes.

use framewalk::glam::{Vec3, vec3};
use framewalk::{
    Aabb, BlockDesc, BlockId, BuildingDesc, CellDesc, Destination, Location, PortalDesc, Transform, World,
};
pub use framewalk_fixtures::boxes::*;

pub const HOME: BlockId = BlockId::new(0x40, 0x40);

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
