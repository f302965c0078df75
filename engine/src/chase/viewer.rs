//! The sweep from the pivot, which gives the eye and its cell.

use framewalk_walk::block::Stab;
use framewalk_walk::{Location, Tables};
use glam::Vec3;

use crate::World;
use crate::query::MIN_RADIUS;

/// The radius of the sphere round the eye, in metres (`viewer_sphere`).
const VIEWER_RADIUS: f32 = 0.3;

/// Where the eye ends up on its way to `sought`, if it is in any cell. Points are in the space of the
/// block of `player`, which has its cell.
// SmartBox::update_viewer
pub(super) fn sweep(world: &World, player: Location, pivot: Vec3, sought: Vec3) -> Option<Location> {
    let swept = start(world, player, pivot).and_then(|start| {
        world.move_sphere(start, sought + player.block().offset_from(start.block()), VIEWER_RADIUS).ok()
    });
    swept
        .map(|sweep| sweep.end)
        .or_else(|| adjusted(&world.tables, Location::in_cell(player.cell()?, sought)))
}

/// The pivot with its cell. If nothing parts it from the feet, portals say which that is. They do so where
/// no cell contains it too: in the gap between two rooms, or under stairs that have no underside.
fn start(world: &World, player: Location, pivot: Vec3) -> Option<Location> {
    let rise = world.move_sphere(player, pivot, MIN_RADIUS).ok()?;
    if rise.hit.is_none() { Some(rise.end) } else { adjusted(&world.tables, world.move_point(player, pivot)) }
}

/// The same point in the cell that holds it: its own, one that can be seen from there, or the outdoors.
// CPhysicsObj::AdjustPosition, CEnvCell::find_visible_child_cell
fn adjusted(tables: &Tables, location: Location) -> Option<Location> {
    let (block, point) = (location.block(), location.point());
    let Some(named) = location.cell().filter(|cell| cell.is_interior()) else {
        return Some(Location::outdoors(block, point));
    };
    let (holder, own) = tables.interior(named)?;
    let (cells, portals) = (&holder.built.cells, &holder.built.portals);
    // From a room without portals there is nowhere else to go.
    if cells.portals[own.index()].is_empty() || cells.contains(own, portals, point) {
        return Some(location);
    }
    let mut holders: Vec<_> =
        cells.near(point).filter(|&cell| cells.contains(cell, portals, point)).collect();
    match &cells.stab[own.index()] {
        Stab::Chained if !holders.is_empty() => {
            let mut chained = Default::default();
            cells.mark_chained(portals, own, &mut chained, &mut Vec::new());
            holders.retain(|cell| chained.contains(cell.index()));
        }
        stab => holders.retain(|&cell| stab.admits(cell)),
    }
    let child = holders.into_iter().min();
    (child.map(|cell| Location::in_cell(holder.cell_id(cell), point)))
        .or_else(|| cells.seen_outside[own.index()].then(|| Location::outdoors(block, point)))
}
