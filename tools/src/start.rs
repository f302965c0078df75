//! Somewhere for the character to stand.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{BLOCK_SIZE, BlockId, CellInfo, Location, Place, Plane, PortalId, PortalInfo, World};

/// How far before a building's opening the character starts, in metres.
const DOORSTEP: f32 = 6.0;
/// Each try searches the block, so one of many rooms without floors is soon given up.
const ROOMS_TRIED: usize = 64;
/// A marker may be sunk this far in its floor, in metres.
const KNEE_HEIGHT: f32 = 0.5;
/// Above any ground, in metres.
pub const SKY: f32 = 20_000.0;

/// The radians about +Z, counter-clockwise from north, of a direction.
pub fn heading_of(direction: Vec3) -> f32 {
    (-direction.x).atan2(direction.y)
}

/// The floor under a point, facing along `forward`.
pub fn landing(world: &World, above: Location, forward: Vec3) -> Option<Place> {
    let floor = world.pick(above, Vec3::NEG_Z, f32::INFINITY)?;
    Some(Place::new(floor.location, Quat::from_rotation_z(heading_of(forward))))
}

/// The same point, with the cell that holds it in `world`, whatever cell it had in another.
pub fn relocated(world: &World, location: Location) -> Location {
    // A dungeon may reach far beyond its block's square.
    let in_blocks = world.blocks().map(|block| Location::in_block(block, location.point_in(block)));
    let mut rooms = [location].into_iter().chain(in_blocks).filter_map(|at| world.cell_at(at));
    match rooms.find(|cell| cell.is_interior()) {
        Some(room) => Location::in_cell(room, location.point_in(room.block())),
        None => Location::outdoors(location.block(), location.point()),
    }
}

/// Where a level's author wants a player to start.
pub fn spawn_marker(world: &World) -> Option<Place> {
    world.marker("spawn").map(|marker| marker.place)
}

/// The spawn marker if it has a floor, or else a place in the block with the most rooms.
pub fn find_start(world: &World) -> Option<Place> {
    let has_floor = |spawn: &Place| {
        let knee = world.move_point(spawn.location, spawn.location.point() + Vec3::Z * KNEE_HEIGHT);
        landing(world, knee, Vec3::Y).is_some()
    };
    if let Some(spawn) = spawn_marker(world).filter(has_floor) {
        return Some(spawn);
    }
    let mut blocks: Vec<_> = world.blocks().collect();
    blocks.sort_by_cached_key(|&block| (std::cmp::Reverse(world.cells(block).count()), block));
    blocks.into_iter().find_map(|block| start_in(world, block))
}

/// A place before one of a block's buildings, else in a large room, else on the ground.
pub fn start_in(world: &World, block: BlockId) -> Option<Place> {
    let middle = Location::outdoors(block, vec3(BLOCK_SIZE / 2.0, BLOCK_SIZE / 2.0, SKY));
    (world.portals(block).find_map(|portal| before_building(world, block, portal)))
        .or_else(|| largest_rooms(world, block).find_map(|cell| in_room(world, cell)))
        .or_else(|| landing(world, middle, Vec3::Y))
}

fn before_building(world: &World, block: BlockId, portal: PortalInfo<'_>) -> Option<Place> {
    let PortalId::Building { .. } = portal.id else { return None };
    let normal = Plane::of_polygon(portal.polygon)?.normal.with_z(0.0).try_normalize()?;
    let at = |offset: Vec3| Location::in_block(block, middle_of(portal) + offset);
    let is_outdoors = |offset: Vec3| world.cell_at(at(offset)).is_some_and(|cell| !cell.is_interior());
    let outward =
        [normal, -normal].into_iter().find(|&side| is_outdoors(side) && is_outdoors(side * DOORSTEP))?;
    landing(world, at(outward * DOORSTEP), -outward)
}

fn largest_rooms(world: &World, block: BlockId) -> impl Iterator<Item = CellInfo> {
    let area = |cell: &CellInfo| (cell.bounds.max - cell.bounds.min).truncate().element_product();
    let mut cells: Vec<_> = world.cells(block).collect();
    cells.sort_by(|a, b| area(b).total_cmp(&area(a)));
    cells.into_iter().take(ROOMS_TRIED)
}

/// In the middle of a room, facing its first portal.
pub fn in_room(world: &World, cell: CellInfo) -> Option<Place> {
    let middle = Location::in_cell(cell.id, cell.transform.apply(cell.bounds.center()));
    let is_its_own = |id| matches!(id, PortalId::Cell { cell: owner, .. } if owner == cell.id);
    let door = world.portals(cell.id.block()).find(|portal| is_its_own(portal.id))?;
    // The middle of a room's box may be in a wall, unless the room is convex.
    world.cell_at(middle).filter(|&found| found == cell.id)?;
    landing(world, middle, middle_of(door) - middle.point())
}

pub fn middle_of(portal: PortalInfo<'_>) -> Vec3 {
    portal.polygon.iter().sum::<Vec3>() / portal.polygon.len() as f32
}
