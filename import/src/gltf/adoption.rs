//! Giving marked rooms the objects and lamps that stand in them and are not beneath them.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::{Aabb, BlockDesc, Invalid};
use glam::Vec3;

use super::level::Level;
use super::map::{Map, in_block};

/// How much of an object's box must be indoors, from its middle out. Furniture sinks a little into floors and walls.
const CORE: f32 = 0.8;

/// Call it once the map has its cells.
pub fn adopt(level: &mut Level<'_>, map: &Map) -> Result<(), Invalid> {
    let is_loose = |room: Option<usize>| room.is_none();
    if !level
        .objects
        .iter()
        .map(|object| object.room)
        .chain(level.cameras_and_lamps.iter().map(|own| own.room))
        .any(is_loose)
    {
        return Ok(());
    }
    let mut built = Vec::new();
    for (&id, block) in map.blocks.iter().filter(|(_, block)| !block.cells.is_empty()) {
        let mut rooms = BlockDesc::new(id);
        rooms.cells.clone_from(&block.cells);
        built.push(rooms.build()?);
    }
    let rooms: HashMap<_, _> = map.cells.iter().copied().zip(0..).collect();
    let room_at = |point: Vec3| {
        built.iter().find_map(|block| {
            let cell = block.cells.at(&block.portals, in_block(point, block.id()))?;
            rooms.get(&block.id().cell(block.cells.number[cell.index()])).copied()
        })
    };
    let mut boxes = HashMap::new();
    for object in level.objects.iter_mut().filter(|object| is_loose(object.room)) {
        let bounds: Aabb =
            *boxes.entry(Rc::as_ptr(&object.geometry)).or_insert_with(|| object.geometry.bounds());
        let placed = |corner: Vec3| object.affine.transform_point3(bounds.center().lerp(corner, CORE));
        let indoors =
            || bounds.corners().into_iter().filter(|&corner| room_at(placed(corner)).is_some()).count();
        object.room = room_at(placed(bounds.center())).filter(|_| indoors() >= 4);
    }
    for placed in level.cameras_and_lamps.iter_mut().filter(|placed| is_loose(placed.room)) {
        placed.room = room_at(placed.affine.translation.into());
    }
    Ok(())
}
