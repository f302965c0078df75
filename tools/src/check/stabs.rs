//! Stab lists that lack a cell which a line of sight reaches. Only retail rules read them.

use std::collections::BTreeSet;

use fastrand::Rng;
use framewalk::glam::Vec3;
use framewalk::{Invalid, PortalId, Subject};
use framewalk_walk::block::{Stab, Target};
use framewalk_walk::rays::Ray;
use framewalk_walk::{CellIndex, PortalIndex};

use super::BlockGeometry;
use super::findings::{Findings, Kind};
use super::room::{Face, point_on};

/// Rays from one portal to another.
const RAYS_A_PAIR: usize = 48;
/// The most for one list.
const MAX_RAYS: usize = 20_000;
/// How far past a portal a ray goes on, in metres, so that it does not meet it again.
const STEP: f32 = 0.005;

pub fn check(block: &BlockGeometry<'_>, findings: &mut Findings) {
    let mut check = |owner: String, stab: &Stab, root: Option<CellIndex>, portals: Vec<PortalIndex>| {
        for cell in lacking(block, stab, root, &portals) {
            let fault = format_args!(
                "its stab list lacks {}, which can be seen from it; add that to visible",
                block.cell_name(cell)
            );
            findings.faults.push(Kind::Stab, Invalid::new(&owner, fault));
            findings.blame(Kind::Stab, Subject::Cell(block.cell_id(cell)));
        }
    };
    let cells = &block.built.cells;
    for cell in cells.indices() {
        check(block.cell_name(cell), &cells.stab[cell.index()], Some(cell), cells.portals_of(cell).collect());
    }
    for (id, portal) in block.portals_of_buildings() {
        let PortalId::Building { building, index, .. } = id else { continue };
        check(
            block.portal_name(id),
            &block.built.buildings[building as usize].stabs[usize::from(index)],
            None,
            vec![portal],
        );
    }
}

/// The first unlisted cell on a line of sight is behind a portal of a listed one, so rays are aimed at those.
fn lacking(
    block: &BlockGeometry<'_>,
    stab: &Stab,
    root: Option<CellIndex>,
    own: &[PortalIndex],
) -> BTreeSet<CellIndex> {
    let (Stab::Listed(listed), portals) = (stab, &block.built.portals) else { return BTreeSet::new() };
    let unlisted = |portal: PortalIndex| match portals.link[portal.index()].to {
        Target::Cell(cell) if Some(cell) != root && !stab.admits(cell) => Some(cell),
        _ => None,
    };
    let mut lacking: BTreeSet<_> = own.iter().copied().filter_map(unlisted).collect();
    let frontier = listed
        .iter()
        .flat_map(|&cell| block.built.cells.portals_of(cell))
        .filter(|&portal| unlisted(portal).is_some());
    let pairs = frontier.flat_map(|to| own.iter().map(move |&from| (from, to)));
    let mut rng = Rng::with_seed(listed.len() as u64);
    let rays = (RAYS_A_PAIR * pairs.clone().take(MAX_RAYS).count()).min(MAX_RAYS);
    for (from, to) in pairs.cycle().take(rays) {
        let [start, aim] = [from, to].map(|portal| point_on(portals.placed_polygon(portal), &mut rng));
        if let Some(way) = (aim - start).try_normalize().filter(|way| way.dot(block.front(from)) < 0.0) {
            lacking.extend(passed(block, from, start, way).find_map(unlisted));
        }
    }
    lacking
}

/// The portals that a ray passes, open or closed, from `first` on, until it meets a wall.
fn passed<'a>(
    block: &'a BlockGeometry<'_>,
    first: PortalIndex,
    from: Vec3,
    way: Vec3,
) -> impl Iterator<Item = PortalIndex> + 'a {
    let next = move |&(mut along, portal): &(f32, PortalIndex)| {
        let Target::Cell(cell) = block.built.portals.link[portal.index()].to else { return None };
        loop {
            match block.rooms[cell.index()].cast(Ray { start: along + STEP, ..Ray::new(from, way) })? {
                (at, Face::Portal(next)) if way.dot(block.front(next)) < 0.0 => return Some((at, next)),
                // The way in, from its other side.
                (at, Face::Portal(_)) if at > along => along = at,
                _ => return None,
            }
        }
    };
    std::iter::successors(Some((0.0, first)), next)
        .map(|(_, portal)| portal)
        .take(block.built.portals.link.len())
}
