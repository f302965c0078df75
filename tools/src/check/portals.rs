//! Portals that lead nowhere, have no counterpart, or face the wrong way.

use std::collections::HashSet;

use framewalk::Invalid;
use framewalk::glam::Vec3;
use framewalk_walk::block::Target;
use framewalk_walk::rays::{Ray, directions};
use framewalk_walk::{CellIndex, PortalIndex};

use super::BlockGeometry;
use super::room::Face;

/// How far apart the two portals of one opening may be, in metres: a thick wall.
const MAX_GAP: f32 = 1.0;
const RAYS: usize = 128;
/// How far off a portal the rays start, in metres.
const STEP: f32 = 0.03;
const REVERSED: &str =
    "is reversed: it is looked through from the wrong side; reverse its polygon, or change its side";

pub fn check(level: &BlockGeometry<'_>, faults: &mut Vec<Invalid>) {
    let links = &level.block.portals.link;
    let entered: HashSet<_> =
        level.portals_of_buildings().filter_map(|(_, row)| links[row.index()].back).collect();
    let of_cells = level
        .block
        .cells
        .indices()
        .flat_map(|cell| level.portals_of_cell(cell).map(move |portal| (Target::Cell(cell), portal)));
    for (owner, (id, row)) in
        of_cells.chain(level.portals_of_buildings().map(|portal| (Target::Outside, portal)))
    {
        let mut report = |fault: &str| faults.push(Invalid::new(level.portal_name(id), fault));
        let link = links[row.index()];
        match (link.to, link.back) {
            (Target::Missing(number), _) => {
                report(&format!(
                    "leads nowhere: the block has no cell {number:04X}; add that cell, or name another"
                ));
            }
            (to, _) if to == owner => report("leads nowhere: it names its own cell; name the one behind it"),
            (Target::Outside, _) if !entered.contains(&row) => {
                report(
                    "is unmatched: no building's portal leads in by it, so the room is not seen from outdoors; add one",
                );
            }
            (Target::Cell(to), back) if back.is_none_or(|back| links[back.index()].to != owner) => {
                report(&format!(
                    "is unmatched: no portal of {} is its way back; add one, or mend to_portal",
                    level.cell_name(to)
                ));
            }
            (Target::Cell(to), Some(back))
                if link.exact
                    && links[back.index()].exact
                    && level.middle(row).distance(level.middle(back)) > MAX_GAP =>
            {
                let (there, room) = (level.spelled(level.middle(back)), level.cell_name(to));
                report(&format!(
                    "is unmatched: its way back from {room} is elsewhere, at {there}; put the two in one opening"
                ));
            }
            _ => {}
        }
        if is_reversed(level, owner, row) {
            report(REVERSED);
        }
    }
}

fn is_reversed(level: &BlockGeometry<'_>, owner: Target, row: PortalIndex) -> bool {
    let (middle, front) = (level.middle(row), level.front(row));
    let link = level.block.portals.link[row.index()];
    match (owner, link.to) {
        (Target::Cell(cell), _) => lies_toward(level, cell, middle, -front),
        (_, Target::Cell(cell)) => {
            lies_toward(level, cell, link.back.map_or(middle, |exit| level.middle(exit)), front)
        }
        _ => false,
    }
}

/// Whether a room is plainly on one side of a point in one of its openings, and not on the other.
fn lies_toward(level: &BlockGeometry<'_>, cell: CellIndex, point: Vec3, side: Vec3) -> bool {
    let walls_seen = |side: Vec3| {
        let rays = directions(2 * RAYS)
            .filter(|way| way.dot(side) > 0.0)
            .map(|way| Ray::new(point + side * STEP, way));
        rays.filter(|&ray| level.rooms[cell.index()].cast(ray).is_some_and(|(_, face)| face != Face::Back))
            .count()
    };
    let seen = walls_seen(side);
    seen > RAYS / 2 && seen > 2 * walls_seen(-side)
}
