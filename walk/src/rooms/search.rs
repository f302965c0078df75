//! The search from start to end.
//!
//! It goes through the level site by site. A *site* is a house or a few that stand together, and has a tree of its own,
//! so a street takes little more memory than a house.

use std::collections::{BTreeSet, HashSet};

use glam::Vec3;

use super::bsp::Bsp;
use super::convex::{box_of, grown};
use super::drafts::Drafts;
use super::flood::{Flood, OUTDOORS, SOLID_REACH, Setting};
use super::found::{FoundRooms, Room};
use super::leaks::{Leaks, Place, openness};
use super::openings::{Cause, MERGED_GROWTHS, Opening, room_of};
use super::scene::Scene;
use super::{RoomFinder, openings, spaces, without_ending};
use crate::block::{Leaf, MAX_PORTALS, ON_PLANE, Partition};
use crate::bvh::Tree;
use crate::{Aabb, CellId, Destination, Invalid, require};

/// A portal stands in the open if both its sides see nothing in this share of all directions.
const IN_THE_OPEN: f32 = 0.25;
/// A site whose tree has this many nodes takes on no other house.
const NODES_A_SITE: usize = 1 << 14;

/// Where a flood starts: at a portal, or at a point that names a room.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seed {
    Portal(usize),
    Name(usize),
}

/// Also gives the shapes whose detail is needed after all.
pub(super) fn search(finder: &RoomFinder, scene: &Scene) -> Result<(FoundRooms, Vec<usize>), Invalid> {
    let mut found = FoundRooms {
        portals: finder.portals.iter().map(|(name, _)| (name.clone(), Vec::new())).collect(),
        solid_reach: SOLID_REACH * scene.unit as f32,
        ..FoundRooms::default()
    };
    let portals = scene.portals.iter().enumerate();
    let portals = portals.filter_map(|(portal, own)| Some((box_of(own.as_ref()?), Seed::Portal(portal))));
    let names = finder.names.iter().enumerate().map(|(name, own)| (Aabb::around([own.1]), Seed::Name(name)));
    let seeds = Tree::new(portals.chain(names).collect());
    let mut left: BTreeSet<_> =
        (0..finder.portals.len()).map(Seed::Portal).chain((0..finder.names.len()).map(Seed::Name)).collect();

    let (mut drafts, mut needed_detail, mut is_cut_short) = (Drafts::default(), Vec::new(), false);
    while !left.is_empty() {
        let mut site = Site::flood(finder, scene, &seeds, &mut left);
        let (first, most) = (found.rooms.len(), CellId::INTERIOR_NUMBERS.len());
        require!(first + site.flood.rooms.len() <= most, "rooms", "there are over {most}; split the level");
        let (spaces, mut openings) = site.join_rooms();
        site.name_rooms(finder, &spaces, &openings, &mut found);
        for (portal, setting) in std::mem::take(&mut site.settings) {
            site.add_portal(portal, setting, &mut found);
        }

        let renumbered = |leaf: &Leaf| match leaf.space {
            Destination::Cell(room) => Leaf { space: Destination::Cell(room + first as u16), ..*leaf },
            Destination::Outside => *leaf,
        };
        drafts.overlay(&site.flood, &spaces.iter().map(renumbered).collect::<Vec<_>>());
        openings.iter_mut().flat_map(|opening| &mut opening.sides).flatten().for_each(|room| *room += first);
        found.openings.append(&mut openings);
        found.rooms.append(&mut site.rooms);
        found.leaks.append(&mut site.leaks.found);
        needed_detail.append(&mut site.leaks.needed_detail);
        is_cut_short |= site.flood.bsp.is_full();
    }
    if is_cut_short {
        let fault =
            "has too many faces in its rooms, so some count as outdoors; name fine furniture NAME-prop";
        found.faults.push(Invalid::new("the level", fault));
        // More detail would only fill the tree sooner.
        needed_detail.clear();
    }

    let hull = found.rooms.iter().filter_map(|room| room.bounds).reduce(Aabb::union);
    found.is_dungeon = found.openings.iter().all(|opening| opening.sides[1].is_some())
        && hull
            .map(|hull| grown(hull, found.solid_reach))
            .is_some_and(|hull| hull.union(scene.bounds) == hull);
    found.openings.retain(|opening| !found.is_dungeon || opening.sides[0].is_some());
    found.partition =
        Partition { nodes: drafts.finish(Leaf { is_solid: found.is_dungeon, ..Leaf::OUTDOORS }) };
    Ok((found, needed_detail))
}

/// Its rooms are numbered from 0.
struct Site<'a> {
    flood: Flood<'a>,
    /// Its portals, and its names, each with its number in the finder.
    settings: Vec<(usize, Setting)>,
    named: Vec<(usize, Place)>,
    rooms: Vec<Room>,
    leaks: Leaks,
}

impl<'a> Site<'a> {
    /// Floods from the first seed that is `left`, and from all that are in or beside the rooms so found.
    fn flood(finder: &RoomFinder, scene: &'a Scene, seeds: &Tree<Seed>, left: &mut BTreeSet<Seed>) -> Self {
        let (mut flood, mut settings, mut named) = (Flood::new(Bsp::new(scene)), Vec::new(), Vec::new());
        let mut near = BTreeSet::new();
        while let Some(seed) = near
            .pop_first()
            .or_else(|| left.first().copied().filter(|_| flood.bsp.node_count() < NODES_A_SITE))
        {
            left.remove(&seed);
            let known = flood.rooms.len();
            match seed {
                Seed::Portal(portal) => settings.push((portal, flood.flood_from_portal(portal))),
                Seed::Name(name) => {
                    // An empty often stands on the floor, or a hair under it.
                    let point = finder.names[name].1 + Vec3::Z * 1.5 * scene.skirt as f32;
                    let leaf = flood.bsp.leaf_at(point);
                    let region = flood.region(leaf);
                    flood.make_room(region, f32::INFINITY);
                    named.push((name, (leaf, point)));
                }
            }
            for &room in &flood.rooms[known..] {
                let bounds =
                    grown(flood.regions[room as usize].bounds, 2.0 * SOLID_REACH * scene.unit as f32);
                near.extend(seeds.meeting(bounds).filter(|&seed| left.remove(seed)));
            }
        }
        flood.flood_round_rooms();
        settings.sort_by_key(|&(portal, _)| portal);
        named.sort_by_key(|&(name, _)| name);
        Self { flood, settings, named, rooms: Vec::new(), leaks: Leaks::default() }
    }

    /// Finds the rooms' boxes, and gives the space of each region and the openings. A room with more openings than a
    /// cell can have gets fewer and larger polygons over its cracks, and if that is not enough it is given up.
    fn join_rooms(&mut self) -> (Vec<Leaf>, Vec<Opening>) {
        let flood = &self.flood;
        let (mut is_kept, mut steps) = (vec![true; flood.rooms.len()], vec![0; flood.rooms.len()]);
        loop {
            let spaces = spaces::assign(flood, &is_kept);
            let (openings, mut counts) = (openings::find(flood, &spaces, &steps), vec![0; flood.rooms.len()]);
            openings.iter().flat_map(|opening| opening.sides).flatten().for_each(|room| counts[room] += 1);
            if counts.iter().any(|&count| count > MAX_PORTALS) {
                for room in (0..counts.len()).filter(|&room| counts[room] > MAX_PORTALS) {
                    match steps[room] + 1 < MERGED_GROWTHS.len() {
                        true => steps[room] += 1,
                        false => is_kept[room] = false,
                    }
                }
                continue;
            }

            self.rooms = vec![Room { name: String::new(), bounds: None }; flood.rooms.len()];
            for (region, leaf) in flood.regions.iter().zip(&spaces).filter(|(_, leaf)| !leaf.is_solid) {
                if let Some(Room { bounds, .. }) = room_of(leaf.space).map(|room| &mut self.rooms[room]) {
                    *bounds = Some(bounds.map_or(region.bounds, |known| known.union(region.bounds)));
                }
            }
            return (spaces, openings);
        }
    }

    /// A room has the name of the first point in it, or else is called after one of its portals.
    fn name_rooms(
        &mut self,
        finder: &RoomFinder,
        spaces: &[Leaf],
        openings: &[Opening],
        found: &mut FoundRooms,
    ) {
        let Self { flood, named, rooms, leaks, .. } = self;
        let mut places: Vec<Option<Place>> = vec![None; rooms.len()];
        for &(name, place) in named.iter() {
            let (name, region) = (&finder.names[name].0, flood.known_region(place.0));
            match flood.regions[region as usize].room.or(room_of(spaces[region as usize].space)) {
                Some(room) if places[room].is_none() => {
                    (places[room], rooms[room].name) = (Some(place), name.clone())
                }
                Some(room) => {
                    let into = places[room].map(|other| (rooms[room].name.clone(), other));
                    leaks.trace(&mut flood.bsp, name.clone(), place, into);
                }
                None if region == OUTDOORS => leaks.trace(&mut flood.bsp, name.clone(), place, None),
                None => {
                    let fault = "stands in no room; move it into the free space of one";
                    found.faults.push(Invalid::new(format_args!("room {name:?}"), fault));
                }
            }
        }
        let mut taken = HashSet::new();
        for opening in openings {
            let Cause::Portal(portal) = opening.cause else { break };
            let nameless = opening.sides.into_iter().flatten().find(|&room| rooms[room].name.is_empty());
            if let Some(room) = nameless.filter(|_| taken.insert(portal)) {
                rooms[room].name = behind(&finder.portals[portal as usize].0);
            }
        }
        for (number, room) in (found.rooms.len() + 1..).zip(rooms) {
            if room.name.is_empty() {
                room.name = format!("room {number}");
            }
            if room.bounds.is_none() {
                let fault = format_args!(
                    "has over {MAX_PORTALS} openings, so it counts as outdoors; split it, or make its walls two-sided"
                );
                found.faults.push(Invalid::new(format_args!("room {:?}", room.name), fault));
            }
        }
    }

    /// Notes the portals that do a portal's work, or else its fault or its leak.
    fn add_portal(&mut self, portal: usize, setting: Setting, found: &mut FoundRooms) {
        let (Self { flood, leaks, rooms, .. }, (name, workers)) = (self, &mut found.portals[portal]);
        let scene = flood.bsp.scene;
        let mut fault = |fault: &str| found.faults.push(Invalid::new(format_args!("portal {name:?}"), fault));
        match setting {
            Setting::Parts(own) => *workers = own,
            Setting::Nothing => fault("has no area; make it one flat face that fills the opening"),
            Setting::Covered => {
                fault("leads nowhere: a wall covers it; cut the opening, or delete the portal")
            }
            Setting::Bypassed(leaves, middle, plane) => {
                let step = plane.normal.as_vec3() * 2.0 * ON_PLANE;
                let [before, behind_it] = [(leaves[0], middle + step), (leaves[1], middle - step)];
                if let Some(room) = flood.regions[flood.known_region(leaves[0]) as usize].room {
                    let into = Some((rooms[room].name.clone(), behind_it));
                    leaks.trace(&mut flood.bsp, behind(name), before, into);
                } else {
                    // The inside is the side that sees less of the sky, from a step away.
                    let [one, other] = [(before.1, step), (behind_it.1, -step)].map(|(from, step)| {
                        let along = step.normalize() * scene.unit as f32;
                        openness(scene, from + along * scene.cast(from, along, 1.0) / 2.0)
                    });
                    match one.min(other) >= IN_THE_OPEN {
                        true => fault(
                            "leads nowhere: no room is on either side; move it into an opening, or delete it",
                        ),
                        false => leaks.trace(
                            &mut flood.bsp,
                            behind(name),
                            if one < other { before } else { behind_it },
                            None,
                        ),
                    }
                }
            }
        }
    }
}

fn behind(portal: &str) -> String {
    format!("behind {}", without_ending(portal, "-portal").as_deref().unwrap_or(portal))
}
