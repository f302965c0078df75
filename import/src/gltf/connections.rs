//! From the level's portal meshes to the openings between its rooms.

use framewalk_walk::block::SHAPE_TOLERANCE;
use framewalk_walk::geometry::within_edges;
use framewalk_walk::{Invalid, require};
use glam::Vec3;

use super::level::Level;
use super::portal_shape::PortalShape;
use super::ray_probe::{Neighbours, RayProbe, Space};
use crate::files::Warnings;

/// Twins may stand on the two faces of a wall this thick, in metres.
const TWINS_WITHIN: f32 = 0.5;
/// The least cosine of the angle between twins.
const PARALLEL: f32 = 0.95;
/// The most portals in one place.
const MAX_TWINS: usize = 16;

/// A way from a room to another, or to the outdoors.
pub struct Connection {
    pub name: String,
    /// Counter-clockwise from `room`.
    pub polygon: Vec<Vec3>,
    pub room: usize,
    pub beyond: Option<usize>,
    /// The level's portals that are in it.
    pub twins: Vec<usize>,
}

/// Finds the openings, and turns each room's shell to face them.
pub fn find(
    level: &mut Level<'_>,
    portals: &[PortalShape],
    faults: &mut Vec<Invalid>,
    warnings: &mut Warnings,
) -> Result<Vec<Connection>, Invalid> {
    if portals.is_empty() {
        return Ok(Vec::new());
    }
    let (probe, has_outdoors) = (RayProbe::new(level, portals), level.has_outdoors());
    let (mut connections, mut facing, mut taken) =
        (Vec::new(), vec![0; level.rooms.len()], vec![false; portals.len()]);
    for first in 0..portals.len() {
        if taken[first] {
            continue;
        }
        let (portal, neighbours, twins) = with_twins(&probe, portals, first, &mut taken, faults)?;
        let mut fault =
            |fault: &str| faults.push(Invalid::new(format_args!("portal {:?}", portal.name), fault));
        let (room, beyond) = match rooms_of(level, neighbours.sides, has_outdoors) {
            Ok(rooms) => rooms,
            Err(reason) => {
                fault(&format!("leads nowhere: {reason}"));
                continue;
            }
        };
        if probe.is_walled_up(portal) {
            fault("leads nowhere: a wall covers it; cut the opening, or delete the portal");
        }
        for (side, fronts) in neighbours.sides.into_iter().zip(neighbours.facing) {
            if let Space::Room(room) = side {
                facing[room] += fronts;
            }
        }
        let mut polygon = portal.polygon.clone();
        if neighbours.sides[0] != Space::Room(room) {
            polygon.reverse();
        }
        connections.push(Connection { name: portal.name.clone(), polygon, room, beyond, twins });
    }
    for (room, _) in level.rooms.iter_mut().zip(facing).filter(|(_, fronts)| *fronts < 0) {
        if room.shell.0.iter().any(|submesh| !submesh.material.two_sided) {
            warnings.add(
                format_args!("room {:?}", room.name),
                "its faces point outward and are turned in; flip them",
            );
        }
        room.shell.turn_inside_out();
        room.keep_shell();
    }
    Ok(connections)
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

/// Finds the twins of a portal, which are its copies in the same opening, and marks them all as `taken`. Gives the
/// widest of them, or else the one whose rays agree best on the rooms, and all their numbers.
fn with_twins<'a>(
    probe: &RayProbe,
    portals: &'a [PortalShape],
    first: usize,
    taken: &mut [bool],
    faults: &mut Vec<Invalid>,
) -> Result<(&'a PortalShape, Neighbours, Vec<usize>), Invalid> {
    let portal = &portals[first];
    let mut near = probe.portals_near(portal, TWINS_WITHIN);
    let item = format_args!("portal {:?}", portal.name);
    require!(near.len() <= MAX_TWINS, item, "shares its place with {} others; delete them", near.len() - 1);
    near.retain(|&other| {
        !taken[other] && portals[other].plane.normal.dot(portal.plane.normal).abs() >= PARALLEL
    });

    let own = probe.sides(portal, &near);
    let mut twins = vec![first];
    for &other in near.iter().filter(|&&other| other != first) {
        let apart = portal.plane.distance(portals[other].middle());
        let is_twin = apart.abs() <= 2.0 * SHAPE_TOLERANCE || {
            // Two portals may also be the ends of a shallow room.
            let between =
                probe.around(portal.middle() + portal.plane.normal * apart / 2.0, portal.plane.normal);
            let theirs = probe.sides(&portals[other], &near).sides;
            theirs.iter().all(|side| own.sides.contains(side))
                && (own.sides.contains(&between) || !matches!(between, Space::Room(_)))
        };
        if is_twin {
            twins.push(other);
        }
    }

    let holds = |outer: &PortalShape, inner: &PortalShape| {
        inner
            .polygon
            .iter()
            .all(|&point| within_edges(&outer.polygon, outer.plane.normal, point, SHAPE_TOLERANCE))
    };
    for twin in
        twins.iter().map(|&twin| &portals[twin]).filter(|twin| !holds(portal, twin) || !holds(twin, portal))
    {
        let fault =
            format_args!("is unmatched: its twin {:?} has another outline; delete one of them", twin.name);
        faults.push(Invalid::new(item, fault));
    }
    twins.iter().for_each(|&twin| taken[twin] = true);
    let candidates = twins.iter().rev().map(|&twin| (&portals[twin], probe.sides(&portals[twin], &twins)));
    let widest = |one: &PortalShape| twins.iter().all(|&twin| holds(one, &portals[twin]));
    let best =
        candidates.max_by(|a, b| widest(a.0).cmp(&widest(b.0)).then(a.1.certainty.total_cmp(&b.1.certainty)));
    let (portal, neighbours) = best.unwrap_or((portal, own));
    Ok((portal, neighbours, twins))
}
