//! Which rooms can be drawn with the outdoors by a depth test alone, and the [zones](crate::Zone) of the rest.
//!
//! A room is in the zone of the outdoors if it is covered, if all the land that runs through it can be cut away,
//! and if it overlaps no other room of that zone. Other rooms share a zone with those that portals join them to,
//! as long as they do not overlap.

use std::collections::VecDeque;

use super::cover::Cover;
use super::land_cut::{Land, Section};
use super::room_overlap::rooms_overlap;
use super::whole_terrain::CutLand;
use super::{Building, Cells, Portals, Target};
use crate::bvh::Tree;
use crate::{Aabb, BLOCK_SIZE, CellIndex, PortalIndex, ROOT_SLACK, Span};

/// A room whose box reaches into those of more rooms than this is taken to overlap one. That bounds the work, and
/// a needless zone is only slower to draw.
const MAX_NEIGHBOURS: usize = 512;
/// The next block's land is taken to rise or fall by at most this slope, or by this block's steepest.
const NEIGHBOUR_SLOPE: f32 = 1.0;
/// How far a room may reach over its block's edge by rounding, in metres.
const EDGE_ROUNDING: f32 = 0.01;

/// Fills in [`Cells::building`], [`Cells::is_covered`], [`Cells::fits_outdoors`] and [`Cells::zone`], and cuts the land to match.
pub(super) fn assign_zones(
    cells: &mut Cells,
    portals: &Portals,
    buildings: &[Building],
    building_tree: &Tree<u32>,
    land: Option<Land>,
) -> CutLand {
    let count = cells.number.len();
    let neighbours = neighbours(cells, portals);
    let groups = groups(&neighbours);
    let mut entrances: Vec<(u32, u32)> = Vec::new();
    for (index, building) in (0..).zip(buildings) {
        entrances.extend(destinations(portals, building.portals).map(|cell| (groups[cell.index()], index)));
    }
    entrances.sort_unstable();

    let mut building = leading_buildings(cells, portals, buildings);
    let mut is_covered = vec![false; count];
    let mut sections: Vec<Section> = Vec::new();
    let cover = Cover { cells, portals, buildings, building_tree, land };
    for (row, cell) in cells.indices().enumerate() {
        let mut section = Section::default();
        if cells.is_partitioned[row] {
            is_covered[row] = true;
        } else if building[row].is_some() {
            section = land.map(|land| land.section(cells, portals, cell)).unwrap_or_default();
            let leads_here = |building: u32| entrances.binary_search(&(groups[row], building)).is_ok();
            let (covered, holder) = cover.of_room(cell, &section, leads_here);
            (is_covered[row], building[row]) = (covered, holder.or(building[row]));
        }
        sections.push(section);
    }

    let mut zones = Zoning { cells, portals, members: vec![None; count] };
    for (row, cell) in cells.indices().enumerate() {
        if cells.is_partitioned[row] {
            zones.members[row] = Some(None);
        } else if is_covered[row]
            && !land.is_some_and(|land| may_meet_next_blocks_land(land, cells.bounds[row]))
        {
            zones.try_add(cell, None);
        }
    }
    let mut fitting = Zoning { cells, portals, members: zones.members.clone() };
    for cell in
        cells.indices().filter(|cell| is_covered[cell.index()] && zones.members[cell.index()].is_none())
    {
        fitting.try_add(cell, None);
    }
    let fits_outdoors = fitting.members.iter().map(Option::is_some).collect();
    for first in cells.indices() {
        if zones.members[first.index()].is_none() {
            zones.flood(first, &neighbours);
        }
    }
    let zone: Vec<_> = zones.members.into_iter().map(Option::flatten).collect();

    for (section, zone) in sections.iter_mut().zip(&zone) {
        if zone.is_some() {
            *section = Section::default();
        }
    }
    let cut = land.map(|land| land.cut(cells, portals, &sections)).unwrap_or_default();
    (cells.building, cells.is_covered, cells.zone) = (building, is_covered, zone);
    cells.fits_outdoors = fits_outdoors;
    cut
}

/// The portals that lead from one zone to another, of the buildings and of the rooms that those lead to.
pub(super) fn portals_between_zones(
    cells: &Cells,
    portals: &Portals,
    buildings: &[Building],
) -> Vec<PortalIndex> {
    let rooms = (0..cells.number.len()).filter(|&row| cells.building[row].is_some());
    let owners = rooms
        .map(|row| (cells.zone[row], cells.portals[row]))
        .chain(buildings.iter().map(|building| (None, building.portals)));
    let leads_elsewhere = |zone, portal: PortalIndex| match portals.link[portal.index()].to {
        Target::Cell(cell) => cells.zone[cell.index()] != zone,
        Target::Outside => zone.is_some(),
        Target::Missing(_) => false,
    };
    owners
        .flat_map(|(zone, rows)| {
            rows.rows().map(PortalIndex).filter(move |&portal| leads_elsewhere(zone, portal))
        })
        .collect()
}

/// Zones being filled.
struct Zoning<'a> {
    cells: &'a Cells,
    portals: &'a Portals,
    /// By cell: its value of [`Cells::zone`], once it has one.
    members: Vec<Option<Option<CellIndex>>>,
}

impl Zoning<'_> {
    /// Puts a room in a zone, unless it overlaps one that is there.
    fn try_add(&mut self, cell: CellIndex, zone: Option<CellIndex>) -> bool {
        let Aabb { min, max } = self.cells.bounds[cell.index()];
        let near = self.cells.meeting(Aabb { min: min + ROOT_SLACK, max: max - ROOT_SLACK });
        let fits = near.enumerate().all(|(count, other)| {
            count < MAX_NEIGHBOURS
                && (self.members[other.index()] != Some(zone)
                    || !rooms_overlap(self.cells, self.portals, [cell, other]))
        });
        if fits {
            self.members[cell.index()] = Some(zone);
        }
        fits
    }

    /// Starts a zone at `first`, and spreads it through portals to the rooms that have none.
    fn flood(&mut self, first: CellIndex, neighbours: &[Vec<CellIndex>]) {
        self.members[first.index()] = Some(Some(first));
        let mut pending = VecDeque::from([first]);
        while let Some(cell) = pending.pop_front() {
            for &next in &neighbours[cell.index()] {
                if self.members[next.index()].is_none() && self.try_add(next, Some(first)) {
                    pending.push_back(next);
                }
            }
        }
    }
}

/// Whether a room reaches over the block's edge at a height where the next block's land might be.
fn may_meet_next_blocks_land(land: Land, bounds: Aabb) -> bool {
    let overhang = (-bounds.min.truncate()).max(bounds.max.truncate() - BLOCK_SIZE).max_element();
    if overhang <= EDGE_ROUNDING {
        return false;
    }
    let ([low, high], rise) =
        (land.range_under(bounds), overhang * land.steepest_slope().max(NEIGHBOUR_SLOPE));
    bounds.min.z < high + rise && bounds.max.z > low - rise
}

fn destinations(portals: &Portals, rows: Span) -> impl Iterator<Item = CellIndex> {
    portals.link[rows.range()].iter().filter_map(|link| match link.to {
        Target::Cell(cell) => Some(cell),
        Target::Outside | Target::Missing(_) => None,
    })
}

/// For each cell, those that a portal joins it to in either direction.
fn neighbours(cells: &Cells, portals: &Portals) -> Vec<Vec<CellIndex>> {
    let mut neighbours = vec![Vec::new(); cells.number.len()];
    for cell in cells.indices() {
        for other in destinations(portals, cells.portals[cell.index()]) {
            neighbours[cell.index()].push(other);
            neighbours[other.index()].push(cell);
        }
    }
    for list in &mut neighbours {
        list.sort_unstable();
        list.dedup();
    }
    neighbours
}

/// For each cell, the first of those that chains of portals join it to.
fn groups(neighbours: &[Vec<CellIndex>]) -> Vec<u32> {
    let (mut groups, mut pending) = (vec![u32::MAX; neighbours.len()], Vec::new());
    for first in 0..neighbours.len() as u32 {
        pending.push(CellIndex(first));
        while let Some(cell) = pending.pop() {
            if groups[cell.index()] == u32::MAX {
                groups[cell.index()] = first;
                pending.extend(&neighbours[cell.index()]);
            }
        }
    }
    groups
}

/// For each cell, the building from which the shortest chain of portals leads to it.
fn leading_buildings(cells: &Cells, portals: &Portals, buildings: &[Building]) -> Vec<Option<u32>> {
    let mut leading = vec![None; cells.number.len()];
    let mut pending: VecDeque<_> =
        (0..).zip(buildings).map(|(index, building)| (index, building.portals)).collect();
    while let Some((building, rows)) = pending.pop_front() {
        for cell in destinations(portals, rows) {
            if leading[cell.index()].is_none() {
                leading[cell.index()] = Some(building);
                pending.push_back((building, cells.portals[cell.index()]));
            }
        }
    }
    leading
}
