//! From rooms, buildings and openings to the cells and buildings of blocks.

use std::rc::Rc;

use framewalk_walk::block::{MAX_PORTALS, SHAPE_TOLERANCE};
use framewalk_walk::{
    Aabb, BLOCK_SIZE, BackPortal, Blend, BlockId, BuildingDesc, CellDesc, CellId, Destination, Invalid,
    Plane, PortalDesc, PortalId, Transform, require,
};
use glam::{Affine3A, Vec3};

use super::ORIGIN;
use super::adoption::adopt;
use super::connections::Connection;
use super::geometry::Geometry;
use super::intrusion::intruded_buildings;
use super::level::{Enclosure, Level, Placed};
use super::map::{Map, block_under, in_block};
use super::portal_shape::MAX_TRIANGLES;
use crate::files::Warnings;

/// One side of an opening.
struct PortalSide<'a> {
    connection: &'a Connection,
    /// Whether it is seen from the opening's `room`.
    is_front: bool,
    /// `None` for the outdoors.
    to: Option<usize>,
    back: usize,
}

/// Adds the level's rooms and buildings to the map. Their blended faces become objects, which are sorted.
pub fn lay_out(
    level: &mut Level<'_>,
    connections: &[Connection],
    map: &mut Map,
    faults: &mut Vec<Invalid>,
    warnings: &mut Warnings,
) -> Result<(), Invalid> {
    // Owners are the rooms and then the buildings.
    let rooms = level.rooms.len();
    let far_sides: Vec<_> = connections
        .iter()
        .map(|connection| connection.beyond.unwrap_or_else(|| rooms + building_of(level, connection.room)))
        .collect();
    let mut sides: Vec<Vec<PortalSide<'_>>> =
        (0..rooms + level.buildings.len()).map(|_| Vec::new()).collect();
    for (connection, &far) in connections.iter().zip(&far_sides) {
        let backs = [sides[far].len(), sides[connection.room].len()];
        sides[connection.room].push(PortalSide {
            connection,
            is_front: true,
            to: connection.beyond,
            back: backs[0],
        });
        sides[far].push(PortalSide {
            connection,
            is_front: false,
            to: Some(connection.room),
            back: backs[1],
        });
    }
    let owners = level.rooms.iter().chain(&level.buildings).zip(&sides);
    let bounds: Vec<_> = owners
        .map(|(owner, sides)| {
            Aabb::around(
                owner
                    .shell
                    .points()
                    .chain(sides.iter().flat_map(|side| side.connection.polygon.iter().copied())),
            )
        })
        .collect();
    let anchors =
        anchors(&bounds, rooms, connections.iter().map(|connection| connection.room).zip(far_sides));

    for (room, anchor) in level.rooms.iter().zip(&anchors) {
        let block = map.block(anchor.block);
        let number = usize::from(*CellId::INTERIOR_NUMBERS.start()) + block.cells.len();
        let fits = number <= usize::from(*CellId::INTERIOR_NUMBERS.end());
        require!(
            fits,
            format_args!("room {:?}", room.name),
            "is one too many for its block; join some rooms"
        );
        block.cells.push(CellDesc::new(number as u16, None, Vec::new()));
        let cell = block.id.cell(number as u16);
        map.cells.push(cell);
    }
    for (index, room) in level.rooms.iter_mut().enumerate() {
        level.objects.extend(take_blended(room, Some(index)));
        add_cell(map, map.cells[index], room, &sides[index], anchors[index].origin, faults)
            .map_err(|fault| fault.within(format_args!("room {:?}", room.name)))?;
    }
    adopt(level, map)?;
    let intruded = intruded_buildings(level, warnings);
    for (index, building) in (rooms..).zip(&mut level.buildings) {
        level.objects.extend(take_blended(building, None));
        add_building(
            map,
            anchors[index].block,
            building,
            &sides[index],
            bounds[index].center().round(),
            intruded.contains(&(index - rooms)),
        )
        .map_err(|fault| fault.within(format_args!("building {:?}", building.name)))?;
    }
    Ok(())
}

/// A room that is in no building gets one without a shell, so that it is seen from outdoors.
fn building_of(level: &mut Level<'_>, room: usize) -> usize {
    let room = &mut level.rooms[room];
    *room.building.get_or_insert_with(|| {
        level.buildings.push(Enclosure { name: room.name.clone(), ..Enclosure::default() });
        level.buildings.len() - 1
    })
}

/// The block and the origin that all rooms and buildings share which portals join.
#[derive(Clone, Copy, Default)]
struct Anchor {
    /// The block under their buildings. A dungeon has no building, and goes in the block of the file's origin,
    /// since that is where a point of the level is looked up.
    block: BlockId,
    /// It is on whole metres, so that shared corners stay the same numbers.
    origin: Vec3,
}

fn anchors(bounds: &[Aabb], rooms: usize, joins: impl Iterator<Item = (usize, usize)>) -> Vec<Anchor> {
    let mut neighbours = vec![Vec::new(); bounds.len()];
    for (one, other) in joins {
        neighbours[one].push(other);
        neighbours[other].push(one);
    }
    let (mut anchors, mut seen) = (vec![Anchor::default(); bounds.len()], vec![false; bounds.len()]);
    for first in 0..bounds.len() {
        let (mut group, mut pending) = (Vec::new(), vec![first]);
        while let Some(owner) = pending.pop() {
            if !std::mem::replace(&mut seen[owner], true) {
                group.push(owner);
                pending.extend(&neighbours[owner]);
            }
        }
        let has_buildings = group.iter().any(|&owner| owner >= rooms);
        let counted = group.iter().filter(|&&owner| owner >= rooms || !has_buildings);
        let hull = counted.map(|&owner| bounds[owner]).reduce(Aabb::union).unwrap_or_default();
        let origin = hull.center().round();
        let block = if has_buildings { block_under(origin) } else { ORIGIN.block() };
        group.into_iter().for_each(|owner| anchors[owner] = Anchor { block, origin });
    }
    anchors
}

fn take_blended(owner: &mut Enclosure, room: Option<usize>) -> Vec<Placed> {
    let blended = owner.shell.0.extract_if(.., |submesh| submesh.material.blend != Blend::Opaque);
    let placed = |submesh| Placed {
        name: format!("{} (blended faces)", owner.name),
        geometry: Rc::new(Geometry(vec![submesh])),
        affine: Affine3A::IDENTITY,
        room,
        is_prop: true,
        number: usize::MAX,
    };
    blended.map(placed).collect()
}

fn add_cell(
    map: &mut Map,
    id: CellId,
    room: &Enclosure,
    sides: &[PortalSide<'_>],
    origin: Vec3,
    faults: &mut Vec<Invalid>,
) -> Result<(), Invalid> {
    let shell = (!room.shell.0.is_empty()).then(|| room.shell.to_mesh(origin)).transpose()?;
    let mut cell = CellDesc::new(
        id.number(),
        shell,
        portals(map, sides, origin, |index| PortalId::Cell { cell: id, index })?,
    );
    cell.transform = Transform::at(in_block(origin, id.block()));
    if !room.bound.0.is_empty() {
        let count = room.bound.triangles().count();
        require!(
            count <= MAX_TRIANGLES,
            "bound",
            "has {count} triangles; simplify it to at most {MAX_TRIANGLES}"
        );
        cell.volume = volume(&room.bound, origin);
        if cell.volume.is_none() {
            let fault = "its bound is not a convex solid; make it one, or delete it";
            faults.push(Invalid::new(format_args!("room {:?}", room.name), fault));
        }
    }
    *map.cell_mut(id) = cell;
    map.names.cells.insert(id, room.name.clone());
    Ok(())
}

fn add_building(
    map: &mut Map,
    block: BlockId,
    building: &Enclosure,
    sides: &[PortalSide<'_>],
    middle: Vec3,
    is_intruded: bool,
) -> Result<(), Invalid> {
    let wanted = in_block(middle, block);
    let position =
        wanted.truncate().clamp(glam::Vec2::ZERO, glam::Vec2::splat(BLOCK_SIZE - 1.0)).extend(wanted.z);
    let (origin, number) = (middle + (position - wanted), map.block(block).buildings.len() as u32);
    let mut portals =
        portals(map, sides, origin, |index| PortalId::Building { block, building: number, index })?;
    // Under retail rules a punch would cut a fence or a hill that stands before the door and is drawn earlier, with
    // a farther landcell. So only a building that has a ground to hide gets punches.
    portals.iter_mut().for_each(|portal| portal.boundary = !is_intruded);
    let desc = BuildingDesc::new(Transform::at(position), building.shell.to_mesh(origin)?, portals);
    desc.check_in(block)?;
    map.block(block).buildings.push(desc);
    map.names.buildings.insert((block, number), building.name.clone());
    Ok(())
}

fn portals(
    map: &mut Map,
    sides: &[PortalSide<'_>],
    origin: Vec3,
    id: impl Fn(u16) -> PortalId,
) -> Result<Vec<PortalDesc>, Invalid> {
    require!(
        sides.len() <= MAX_PORTALS,
        "portals",
        "there are {}; split it so that it has at most {MAX_PORTALS}",
        sides.len()
    );
    let portal = |(index, side): (u16, &PortalSide<'_>)| {
        map.names.portals.insert(id(index), side.connection.name.clone());
        if side.is_front {
            side.connection.twins.iter().for_each(|&twin| map.portals[twin].push(id(index)));
        }
        let mut polygon: Vec<_> = side.connection.polygon.iter().map(|&point| point - origin).collect();
        if !side.is_front {
            polygon.reverse();
        }
        let mut portal = PortalDesc::new(
            polygon,
            side.to.map_or(Destination::Outside, |to| Destination::Cell(map.cells[to].number())),
        );
        portal.back = side.to.map_or(BackPortal::None, |_| BackPortal::Index(side.back as u16));
        portal
            .checked_plane()
            .map_err(|fault| fault.within(format_args!("portal {:?}", side.connection.name)))?;
        Ok(portal)
    };
    (0..).zip(sides).map(portal).collect()
}

/// The inward planes of a convex solid, whichever way its faces point.
fn volume(bound: &Geometry, origin: Vec3) -> Option<Vec<Plane>> {
    let points: Vec<_> = bound.points().map(|point| point - origin).collect();
    let (faces, middle) = (points.as_chunks::<3>().0, points.iter().sum::<Vec3>() / points.len() as f32);
    let inward = |plane: Plane| if plane.distance(middle) < 0.0 { plane.flipped() } else { plane };
    let mut planes: Vec<_> = faces.iter().filter_map(|face| Plane::of_polygon(face)).map(inward).collect();
    planes.dedup();
    let holds_all = |plane: &Plane| {
        plane.distance(middle) > SHAPE_TOLERANCE
            && points.iter().all(|&point| plane.distance(point) >= -SHAPE_TOLERANCE)
    };
    (planes.len() >= 4 && planes.iter().all(holds_all)).then_some(planes)
}
