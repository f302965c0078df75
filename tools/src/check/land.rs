//! Buildings that do not sit on the land: openings that are sunk in it, and cellars that show under a floating shell.

use framewalk::glam::Vec3;
use framewalk::{Location, Rules, Subject};
use framewalk_walk::block::Target;
use framewalk_walk::{CellIndex, PortalIndex};

use super::findings::{Findings, Kind};
use super::{BlockGeometry, CRACK};

/// A gap under a building that is lower than this, in metres, is no fault while the land is drawn behind it.
const SLIT: f32 = 0.15;
/// How far before a sunken opening the steps or the walls of a pit may be, in metres.
const PIT_REACH: f32 = 8.0;

pub fn check(block: &BlockGeometry<'_>, findings: &mut Findings) {
    for cell in block.built.cells.indices() {
        for (id, portal) in block.portals_of_cell(cell) {
            if let Some((depth, sill)) = buried_sill(block, portal) {
                let fault = format_args!(
                    "{}: is {depth:.2} m under the land at {}, so that one sees beneath the land from inside; raise the \
                     building, or lower the land before it",
                    block.portal_name(id),
                    block.spelled(sill)
                );
                findings.warnings.push(Kind::BuriedOpening, fault);
            }
        }
        check_gap_under_building(block, cell, findings);
    }
}

/// How far the lowest corner of an exit is under the land, and where, if nothing is modelled before it down there.
fn buried_sill(block: &BlockGeometry<'_>, portal: PortalIndex) -> Option<(f32, Vec3)> {
    let (portals, level) = (&block.built.portals, block.level);
    (portals.link[portal.index()].to == Target::Outside).then_some(())?;
    let depths = portals.placed_polygon(portal).iter().filter_map(|&corner| {
        Some((level.land_height(Location::in_block(block.built.id(), corner))? - corner.z, corner))
    });
    let (depth, sill) =
        depths.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(depth, _)| depth > 2.0 * CRACK)?;
    let from = Location::in_block(block.built.id(), sill.move_towards(block.middle(portal), CRACK));
    let mut faces = level.rays.faces(from, -block.front(portal), PIT_REACH).into_iter();
    let is_outdoors = |owner| !matches!(owner, Subject::Cell(_));
    (!faces.any(|face| face.is_drawn_side && level.owner(face.part).is_some_and(is_outdoors)))
        .then_some((depth, sill))
}

/// A room that goes down into the land, and whose walls are bare between the land and its building's shell.
fn check_gap_under_building(block: &BlockGeometry<'_>, cell: CellIndex, findings: &mut Findings) {
    let (cells, id, row) = (&block.built.cells, block.built.id(), cell.index());
    let Some((index, shell)) = cells.building[row].zip(cells.shell[row].as_ref()) else { return };
    let (building, bounds) = (&block.built.buildings[index as usize], cells.bounds[row]);
    if building.shell.indices().is_empty() {
        return;
    }
    let top = bounds.max.z.min(building.bounds.min.z);
    let gaps = shell.bounds().corners().into_iter().filter_map(|corner| {
        let corner = cells.transform[row].apply(corner).with_z(top);
        let land = block.level.land_height(Location::in_block(id, corner))?;
        (bounds.min.z < land).then_some((top - land, corner))
    });
    let Some((gap, corner)) = gaps.max_by(|a, b| a.0.total_cmp(&b.0)).filter(|&(gap, _)| gap > 2.0 * CRACK)
    else {
        return;
    };
    // Modern rules cut the land out of the rooms that share the zone of the outdoors.
    let has_hole = block.level.world.settings().rules != Rules::Retail && cells.zone[row].is_none();
    let line = format!(
        "{}: sticks {gap:.2} m out of the land under {} near {}{}; make the building's shell reach the ground",
        block.cell_name(cell),
        block.level.name(Subject::Building { block: id, index }),
        block.spelled(corner),
        if has_hole { ", and the void shows through the gap" } else { "" }
    );
    let list = if has_hole || gap >= SLIT { &mut findings.faults } else { &mut findings.warnings };
    list.push(Kind::Uncovered, line);
    findings.blame(Kind::Uncovered, Subject::Cell(block.cell_id(cell)));
}
