//! Levels whose rooms are found from their portals. Every mesh is then an object.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::rooms::{FoundRooms, RoomFinder, Sides};
use framewalk_walk::{BLOCK_SIZE, Invalid, Location};
use glam::Vec3;

use super::doors::Door;
use super::level::{Level, Placed};
use super::map::{Map, block_under, in_block};
use super::portal_shape::PortalShape;
use super::{Leak, ORIGIN};

/// Finds the rooms that a level's meshes and portals enclose. Props and the leaves of doors enclose nothing.
pub fn find(level: &Level<'_>, portals: &[PortalShape], doors: &[Door]) -> Result<FoundRooms, Invalid> {
    let (mut finder, mut shapes) = (RoomFinder::default(), HashMap::new());
    let owned = level.rooms.iter().chain(&level.buildings).flat_map(|owner| &owner.pieces);
    for Placed { geometry, affine, .. } in owned.chain(&level.objects).filter(|piece| !piece.is_prop) {
        let opaque =
            || geometry.triangles().filter_map(|(corners, material)| Some((corners, Sides::of(material)?)));
        let shape = *shapes.entry(Rc::as_ptr(geometry)).or_insert_with(|| finder.add_shape(opaque()));
        finder.place(shape, *affine);
    }
    for room in level.rooms.iter().filter(|room| !room.is_marked()) {
        finder.name_room(&room.name, room.origin);
    }
    portals.iter().for_each(|portal| finder.add_portal(&portal.name, &portal.polygon));
    doors
        .iter()
        .filter_map(|door| door.nearest_point(portals))
        .for_each(|(portal, at)| finder.set_leaf(portal, at));
    finder.find()
}

/// Adds the rooms to the map, and gives each object, lamp and camera its room. Returns the leaks.
pub fn lay_out(level: &mut Level<'_>, found: &FoundRooms, map: &mut Map) -> Result<Vec<Leak>, Invalid> {
    let layout = found.lay_out(ORIGIN, &mut map.blocks, &mut map.names)?;
    map.cells = layout.cells.iter().map(|cell| cell.unwrap_or(ORIGIN.block().cell(1))).collect();
    map.portals = layout.portals;
    for owner in level.rooms.iter_mut().chain(&mut level.buildings) {
        level.objects.append(&mut owner.pieces);
    }
    // In the file's order, so that of two faces in one plane the same is seen as without portals.
    level.objects.sort_by_key(|object| object.number);
    let mut boxes = HashMap::new();
    for Placed { geometry, affine, room, .. } in &mut level.objects {
        let bounds = *boxes.entry(Rc::as_ptr(geometry)).or_insert_with(|| geometry.bounds());
        let spaces =
            found.spaces_of_triangles(bounds, *affine, geometry.triangles().map(|(corners, _)| corners));
        let hull = bounds.transformed(*affine);
        let own = found.room_at(hull.center());
        let first = own
            .filter(|own| spaces.rooms.is_empty() || spaces.rooms.contains(own))
            .or(spaces.rooms.first().copied());
        // From outdoors an object finds only the rooms of the blocks round it.
        let is_far = |&room: &usize| {
            (map.cells[room].block().xy() - block_under(hull.center()).xy()).abs().max_element() > 1
                && hull.min.distance(hull.max) < BLOCK_SIZE
        };
        *room = first.filter(|room| !spaces.outdoors || is_far(room));
    }
    for placed in &mut level.cameras_and_lamps {
        placed.room = found.room_at(placed.affine.translation.into());
    }
    let located = |point: Vec3| Location::in_block(ORIGIN.block(), in_block(point, ORIGIN.block()));
    let leaks = found.leaks().iter().map(|leak| Leak {
        room: leak.room.clone(),
        into: leak.into.clone(),
        path: leak.path.iter().copied().map(located).collect(),
        hole: located(leak.hole),
    });
    Ok(leaks.collect())
}
