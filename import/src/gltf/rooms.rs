//! Laying out a level's rooms: as its author marked them, or else as they are found.

use framewalk_walk::Invalid;
use framewalk_walk::rooms::FoundRooms;

use super::doors::{self, Door};
use super::level::Level;
use super::map::Map;
use super::meshes::Meshes;
use super::portal_shape::PortalShape;
use super::{Leak, backing, connections, found, interiors, portal_shape, sharing};
use crate::files::Warnings;

/// What is left to do, and to tell.
pub struct Outcome {
    pub doors: Vec<Door>,
    /// `None` if the rooms are as they were marked.
    pub found: Option<FoundRooms>,
    pub faults: Vec<Invalid>,
    pub leaks: Vec<Leak>,
}

/// Adds the cells and buildings to the map. All else that is drawn is then among the level's objects, or is a door.
pub fn lay_out(
    level: &mut Level<'_>,
    meshes: &mut Meshes<'_>,
    map: &mut Map,
    warnings: &mut Warnings,
) -> Result<Outcome, Invalid> {
    let mut faults = Vec::new();
    let portals = portal_shape::all(&level.portals, &mut faults)?;
    let (doors, loose) = doors::hang(std::mem::take(&mut level.leaves), &portals);
    loose.into_iter().for_each(|leaf| level.put_back(leaf));

    let found = match level.rooms.iter().any(|room| room.is_marked())
        || level.rooms.is_empty() && portals.is_empty()
    {
        true => try_marked(level, &portals, &doors, meshes, map, &mut faults, warnings)?,
        false => Some(found::find(level, &portals, &doors)?),
    };
    let Some(found) = found else { return Ok(Outcome { doors, found: None, faults, leaks: Vec::new() }) };
    faults.extend_from_slice(found.faults());
    Ok(Outcome { leaks: found::lay_out(level, &found, map)?, doors, found: Some(found), faults })
}

/// Lays the level out as it is marked. If its rooms share walls, it gives the found rooms in place of that.
fn try_marked(
    level: &mut Level<'_>,
    portals: &[PortalShape],
    doors: &[Door],
    meshes: &mut Meshes<'_>,
    map: &mut Map,
    faults: &mut Vec<Invalid>,
    warnings: &mut Warnings,
) -> Result<Option<FoundRooms>, Invalid> {
    level.join_shells(meshes)?;
    let mut own_faults = Vec::new();
    let connections = connections::find(level, portals, &mut own_faults, warnings)?;
    let backed = backing::hide_backs(level);
    // A bound says where a room is in a way that no wall does.
    if !portals.is_empty() && level.rooms.iter().all(|room| room.bound.0.is_empty()) {
        let mut found = found::find(level, portals, doors)?;
        if sharing::has_shared_walls(level, portals, &mut found) {
            let owners = level.rooms.iter_mut().chain(&mut level.buildings).zip(backed);
            for (owner, _) in owners.filter(|(_, fronts)| fronts.iter().any(|&point| !found.is_solid(point)))
            {
                owner.keep_shell();
            }
            return Ok(Some(found));
        }
    }
    faults.append(&mut own_faults);
    map.portals = vec![Vec::new(); portals.len()];
    interiors::lay_out(level, &connections, map, faults, warnings).map(|()| None)
}
