//! Which rooms can be drawn with the outdoors, and the zones of those that cannot.

use std::collections::VecDeque;

use super::{Building, Cells, Portals, Target};

/// For each cell, the building from which the shortest chain of portals leads to it.
pub(super) fn leading_buildings(
    cells: &Cells,
    portals: &Portals,
    buildings: &[Building],
) -> Vec<Option<u32>> {
    let mut leading = vec![None; cells.number.len()];
    let mut pending: VecDeque<_> =
        (0..).zip(buildings).map(|(index, building)| (index, building.portals)).collect();
    while let Some((building, rows)) = pending.pop_front() {
        for link in &portals.link[rows.range()] {
            if let Target::Cell(cell) = link.to
                && leading[cell.index()].is_none()
            {
                leading[cell.index()] = Some(building);
                pending.push_back((building, cells.portals[cell.index()]));
            }
        }
    }
    leading
}
