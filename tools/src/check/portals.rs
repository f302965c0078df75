//! Portals that lead nowhere, have no counterpart, or face the wrong way.

use std::collections::HashSet;

use framewalk::glam::Vec3;
use framewalk::{Invalid, Subject};
use framewalk_walk::block::Target;
use framewalk_walk::rays::{Ray, directions};
use framewalk_walk::{CellIndex, PortalIndex};

use super::BlockGeometry;
use super::findings::{Findings, Kind};
use super::room::Face;

/// How far apart the two portals of one opening may be, in metres: a thick wall.
const MAX_GAP: f32 = 1.0;
const RAYS: usize = 128;
/// How far off a portal the rays start, in metres.
const STEP: f32 = 0.03;
const REVERSED: &str =
    "is reversed: it is looked through from the wrong side; reverse its polygon, or change its side";

pub fn check(block: &BlockGeometry<'_>, findings: &mut Findings) {
    let links = &block.built.portals.link;
    let entered: HashSet<_> =
        block.portals_of_buildings().filter_map(|(_, row)| links[row.index()].back).collect();
    let of_cells = block
        .built
        .cells
        .indices()
        .flat_map(|cell| block.portals_of_cell(cell).map(move |portal| (Target::Cell(cell), portal)));
    for (owner, (id, row)) in
        of_cells.chain(block.portals_of_buildings().map(|portal| (Target::Outside, portal)))
    {
        // Found rooms have no shell to judge by, and the finder has made their portals.
        let is_found =
            |space| matches!(space, Target::Cell(cell) if block.built.cells.is_partitioned[cell.index()]);
        if is_found(owner) || is_found(links[row.index()].to) {
            continue;
        }
        let mut report = |fault: &str| {
            findings.faults.push(Kind::Portal, Invalid::new(block.portal_name(id), fault));
            for room in [owner, links[row.index()].to] {
                if let Target::Cell(room) = room {
                    findings.blame(Kind::Portal, Subject::Cell(block.cell_id(room)));
                }
            }
        };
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
                    block.cell_name(to)
                ));
            }
            (Target::Cell(to), Some(back))
                if link.exact
                    && links[back.index()].exact
                    && block.middle(row).distance(block.middle(back)) > MAX_GAP =>
            {
                let (there, room) = (block.spelled(block.middle(back)), block.cell_name(to));
                report(&format!(
                    "is unmatched: its way back from {room} is elsewhere, at {there}; put the two in one opening"
                ));
            }
            _ => {}
        }
        if is_reversed(block, owner, row) {
            report(REVERSED);
        }
    }
}

fn is_reversed(block: &BlockGeometry<'_>, owner: Target, row: PortalIndex) -> bool {
    let (middle, front) = (block.middle(row), block.front(row));
    let link = block.built.portals.link[row.index()];
    match (owner, link.to) {
        (Target::Cell(cell), _) => lies_toward(block, cell, middle, -front),
        (_, Target::Cell(cell)) => {
            lies_toward(block, cell, link.back.map_or(middle, |exit| block.middle(exit)), front)
        }
        _ => false,
    }
}

/// Whether a room is plainly on one side of a point in one of its openings, and not on the other.
fn lies_toward(block: &BlockGeometry<'_>, cell: CellIndex, point: Vec3, side: Vec3) -> bool {
    let walls_seen = |side: Vec3| {
        let rays = directions(2 * RAYS)
            .filter(|way| way.dot(side) > 0.0)
            .map(|way| Ray::new(point + side * STEP, way));
        rays.filter(|&ray| block.rooms[cell.index()].cast(ray).is_some_and(|(_, face)| face != Face::Back))
            .count()
    };
    let seen = walls_seen(side);
    seen > RAYS / 2 && seen > 2 * walls_seen(-side)
}
