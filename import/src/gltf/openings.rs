//! From the level's portal meshes to the openings between its rooms.

use framewalk_walk::block::SHAPE_TOLERANCE;
use framewalk_walk::geometry::within_edges;
use framewalk_walk::{Invalid, require};
use glam::Vec3;

use super::level::Level;
use super::pane::Pane;
use super::sounding::{Finding, Sounding, Space};
use crate::files::Warnings;

/// Twins may stand on the two faces of a wall this thick, in metres.
const TWINS_WITHIN: f32 = 0.5;
/// The least cosine of the angle between twins.
const PARALLEL: f32 = 0.95;
/// The most portals in one place.
const MAX_TWINS: usize = 16;
const MAX_PORTALS: usize = 1 << 17;

/// A way from a room to another, or to the outdoors.
pub struct Opening {
    pub name: String,
    /// Counter-clockwise from `room`.
    pub polygon: Vec<Vec3>,
    pub room: usize,
    pub beyond: Option<usize>,
}

/// Finds the openings, and turns each room's shell to face them.
pub fn find(
    level: &mut Level<'_>,
    faults: &mut Vec<Invalid>,
    warnings: &mut Warnings,
) -> Result<Vec<Opening>, Invalid> {
    let count = level.portals.len();
    require!(count <= MAX_PORTALS, "portals", "there are {count}; split the level to at most {MAX_PORTALS}");
    let panes: Vec<_> =
        level.portals.iter().filter_map(|(name, surface)| Pane::new(name, surface, faults)).collect();
    if panes.is_empty() {
        return Ok(Vec::new());
    }
    let (sounding, has_outdoors) = (Sounding::new(level, &panes), level.has_outdoors());
    let (mut openings, mut facing, mut taken) =
        (Vec::new(), vec![0; level.rooms.len()], vec![false; panes.len()]);
    for first in 0..panes.len() {
        if taken[first] {
            continue;
        }
        let (pane, finding) = with_twins(&sounding, &panes, first, &mut taken, faults)?;
        let mut fault =
            |fault: &str| faults.push(Invalid::new(format_args!("portal {:?}", pane.name), fault));
        let (room, beyond) = match rooms_of(level, finding.sides, has_outdoors) {
            Ok(rooms) => rooms,
            Err(reason) => {
                fault(&format!("leads nowhere: {reason}"));
                continue;
            }
        };
        if sounding.is_walled_up(pane) {
            fault("leads nowhere: a wall covers it; cut the opening, or delete the portal");
        }
        for (side, fronts) in finding.sides.into_iter().zip(finding.facing) {
            if let Space::Room(room) = side {
                facing[room] += fronts;
            }
        }
        let mut polygon = pane.polygon.clone();
        if finding.sides[0] != Space::Room(room) {
            polygon.reverse();
        }
        openings.push(Opening { name: pane.name.clone(), polygon, room, beyond });
    }
    for (room, _) in level.rooms.iter_mut().zip(facing).filter(|(_, fronts)| *fronts < 0) {
        if room.shell.0.iter().any(|patch| !patch.material.two_sided) {
            warnings.add(
                format_args!("room {:?}", room.name),
                "its faces point outward and are turned in; flip them",
            );
        }
        room.shell.turn_inside_out();
    }
    Ok(openings)
}

fn rooms_of(
    level: &Level<'_>,
    mut sides: [Space; 2],
    has_outdoors: bool,
) -> Result<(usize, Option<usize>), String> {
    sides.sort_unstable();
    let Space::Room(room) = sides[0] else {
        return Err("no room is on either side; move it into an opening of a room, or delete it".into());
    };
    let name = &level.rooms[room].name;
    match sides[1] {
        Space::Room(other) if other == room => {
            Err(format!("{name:?} is on both sides; move it into an opening, or delete it"))
        }
        Space::Room(other) => Ok((room, Some(other))),
        Space::Outdoors if has_outdoors => Ok((room, None)),
        _ => Err(format!("{name:?} is on one side and nothing on the other; add a room there, or delete it")),
    }
}

/// Of a portal and its twins, which are all then `taken`: the one that parts their rooms most cleanly.
fn with_twins<'a>(
    sounding: &Sounding,
    panes: &'a [Pane],
    first: usize,
    taken: &mut [bool],
    faults: &mut Vec<Invalid>,
) -> Result<(&'a Pane, Finding), Invalid> {
    let pane = &panes[first];
    let mut near = sounding.panes_near(pane, TWINS_WITHIN);
    let item = format_args!("portal {:?}", pane.name);
    require!(near.len() <= MAX_TWINS, item, "shares its place with {} others; delete them", near.len() - 1);
    near.retain(|&other| !taken[other] && panes[other].plane.normal.dot(pane.plane.normal).abs() >= PARALLEL);

    let own = sounding.sides(pane, &near);
    let mut twins = vec![first];
    for &other in near.iter().filter(|&&other| other != first) {
        let apart = pane.plane.distance(panes[other].middle());
        let is_twin = apart.abs() <= 2.0 * SHAPE_TOLERANCE || {
            // Two portals may also be the ends of a shallow room.
            let between = sounding.around(pane.middle() + pane.plane.normal * apart / 2.0, pane.plane.normal);
            let theirs = sounding.sides(&panes[other], &near).sides;
            theirs.iter().all(|side| own.sides.contains(side))
                && (own.sides.contains(&between) || !matches!(between, Space::Room(_)))
        };
        twins.extend(is_twin.then_some(other));
    }

    let holds = |outer: &Pane, inner: &Pane| {
        inner
            .polygon
            .iter()
            .all(|&point| within_edges(&outer.polygon, outer.plane.normal, point, SHAPE_TOLERANCE))
    };
    for twin in twins.iter().map(|&twin| &panes[twin]).filter(|twin| !holds(pane, twin) || !holds(twin, pane))
    {
        let fault =
            format_args!("is unmatched: its twin {:?} has another outline; delete one of them", twin.name);
        faults.push(Invalid::new(item, fault));
    }
    twins.iter().for_each(|&twin| taken[twin] = true);
    let findings = twins.iter().rev().map(|&twin| (&panes[twin], sounding.sides(&panes[twin], &twins)));
    let widest = |one: &Pane| twins.iter().all(|&twin| holds(one, &panes[twin]));
    let best =
        findings.max_by(|a, b| widest(a.0).cmp(&widest(b.0)).then(a.1.certainty.total_cmp(&b.1.certainty)));
    Ok(best.unwrap_or((pane, own)))
}
