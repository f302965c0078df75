//! The search from start to end, and what it finds.

use std::collections::HashSet;

use glam::{Affine3A, Vec3};

use super::bsp::Bsp;
use super::convex::grown;
use super::flood::{Flood, OUTDOORS, SOLID_REACH, Setting};
use super::leaks::{Leak, Leaks, Place, openness};
use super::openings::{Cause, Opening, room_of};
use super::scene::Scene;
use super::{RoomFinder, openings, spaces, without_ending};
use crate::block::{Leaf, MAX_PORTALS, ON_PLANE, Partition};
use crate::{Aabb, CellId, Invalid, Plane, require};

/// A portal stands in the open if both its sides see nothing in this share of all directions.
const IN_THE_OPEN: f32 = 0.4;

#[derive(Clone, Debug)]
pub(super) struct Room {
    pub name: String,
    /// `None` for a room that has been given up, and is outdoors.
    pub bounds: Option<Aabb>,
}

/// The rooms of a level. They are numbered from 0, and [`lay_out`](Self::lay_out) makes cells of them.
#[derive(Clone, Debug, Default)]
pub struct FoundRooms {
    pub(super) rooms: Vec<Room>,
    pub(super) openings: Vec<Opening>,
    /// By portal: its name, and the portals that do its work.
    pub(super) portals: Vec<(String, Vec<u32>)>,
    /// Its cells' numbers are those of the rooms.
    pub(super) partition: Partition,
    /// Whether no room sees out, and nothing stands outside. All that is in no room is then solid.
    pub(super) is_dungeon: bool,
    /// How far from a room the partition has solids, in metres.
    pub(super) solid_reach: f32,
    leaks: Vec<Leak>,
    faults: Vec<Invalid>,
}

/// The spaces from which something is seen.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Spaces {
    /// The rooms, each once.
    pub rooms: Vec<usize>,
    /// Whether the outdoors is among them.
    pub outdoors: bool,
}

impl Spaces {
    fn add(&mut self, leaf: Leaf) {
        match room_of(leaf.space) {
            _ if leaf.is_solid => {}
            None => self.outdoors = true,
            Some(room) if self.rooms.contains(&room) => {}
            Some(room) => self.rooms.push(room),
        }
    }
}

impl FoundRooms {
    /// Also gives the shapes whose detail is needed after all.
    pub(super) fn search(finder: &RoomFinder, scene: &Scene) -> Result<(Self, Vec<usize>), Invalid> {
        let (mut flood, mut found) = (Flood::new(Bsp::new(scene)), Self::default());
        let settings: Vec<_> =
            (0..finder.portals.len()).map(|portal| flood.flood_from_portal(portal)).collect();
        // An empty often stands on the floor, or a hair under it.
        let points = finder.names.iter().map(|(_, point)| point + Vec3::Z * 1.5 * scene.skirt as f32);
        let named: Vec<Place> = points.map(|point| (flood.bsp.leaf_at(point), point)).collect();
        for &(leaf, _) in &named {
            let region = flood.region(leaf);
            flood.make_room(region, f32::INFINITY);
        }
        let most = CellId::INTERIOR_NUMBERS.len();
        require!(flood.rooms.len() <= most, "rooms", "there are over {most}; split the level");
        flood.flood_round_rooms();
        if flood.bsp.is_full() {
            let fault =
                "has too many faces in its rooms, so some count as outdoors; name fine furniture NAME-prop";
            found.faults.push(Invalid::new("the level", fault));
        }

        found.solid_reach = SOLID_REACH * scene.unit as f32;
        let spaces = found.join_rooms(&flood);
        let outdoors = Leaf { is_solid: found.is_dungeon, ..Leaf::OUTDOORS };
        found.partition = Partition { nodes: spaces::partition(&flood, &spaces, outdoors) };
        let mut leaks = Leaks::default();
        found.name_rooms(finder, &named, &mut flood, &mut leaks);
        for ((name, _), setting) in finder.portals.iter().zip(settings) {
            found.add_portal(name, setting, &mut flood, &mut leaks);
        }
        found.leaks = leaks.found;
        Ok((found, leaks.needed_detail))
    }

    /// Finds the openings and the rooms' boxes, and gives the space of each region. A room with more openings than a
    /// cell can have is given up.
    fn join_rooms(&mut self, flood: &Flood<'_>) -> Vec<Leaf> {
        let mut is_kept = vec![true; flood.rooms.len()];
        loop {
            let spaces = spaces::assign(flood, &is_kept);
            self.rooms = vec![Room { name: String::new(), bounds: None }; flood.rooms.len()];
            for (region, leaf) in flood.regions.iter().zip(&spaces).filter(|(_, leaf)| !leaf.is_solid) {
                if let Some(Room { bounds, .. }) = room_of(leaf.space).map(|room| &mut self.rooms[room]) {
                    *bounds = Some(bounds.map_or(region.bounds, |known| known.union(region.bounds)));
                }
            }
            self.openings = openings::find(flood, &spaces);
            let (all, hull) = (
                flood.bsp.scene.bounds,
                self.rooms.iter().filter_map(|room| room.bounds).reduce(Aabb::union),
            );
            self.is_dungeon = self.openings.iter().all(|opening| opening.sides[1].is_some())
                && hull.map(|hull| grown(hull, self.solid_reach)).is_some_and(|hull| hull.union(all) == hull);
            self.openings.retain(|opening| !self.is_dungeon || opening.sides[0].is_some());

            let mut counts = vec![0; self.rooms.len()];
            self.openings
                .iter()
                .flat_map(|opening| opening.sides)
                .flatten()
                .for_each(|room| counts[room] += 1);
            if counts.iter().all(|&count| count <= MAX_PORTALS) {
                return spaces;
            }
            is_kept.iter_mut().zip(counts).for_each(|(is_kept, count)| *is_kept &= count <= MAX_PORTALS);
        }
    }

    /// A room has the name of the first point in it, or else is called after one of its portals.
    fn name_rooms(&mut self, finder: &RoomFinder, named: &[Place], flood: &mut Flood<'_>, leaks: &mut Leaks) {
        let mut places: Vec<Option<Place>> = vec![None; self.rooms.len()];
        for ((name, _), &place) in finder.names.iter().zip(named) {
            match self.room_at(place.1) {
                Some(room) if places[room].is_none() => {
                    (places[room], self.rooms[room].name) = (Some(place), name.clone())
                }
                Some(room) => {
                    let into = places[room].map(|other| (self.rooms[room].name.clone(), other));
                    leaks.trace(&mut flood.bsp, name.clone(), place, into);
                }
                None if flood.known_region(place.0) == OUTDOORS => {
                    leaks.trace(&mut flood.bsp, name.clone(), place, None)
                }
                None => {
                    let fault = "stands in no room; move it into the free space of one";
                    self.faults.push(Invalid::new(format_args!("room {name:?}"), fault));
                }
            }
        }
        let mut taken = HashSet::new();
        for opening in &self.openings {
            let Cause::Portal(portal) = opening.cause else { break };
            let nameless = opening.sides.into_iter().flatten().find(|&room| self.rooms[room].name.is_empty());
            if let Some(room) = nameless.filter(|_| taken.insert(&finder.portals[portal as usize].0)) {
                self.rooms[room].name = behind(&finder.portals[portal as usize].0);
            }
        }
        for (number, room) in self.rooms.iter_mut().enumerate() {
            if room.name.is_empty() {
                room.name = format!("room {}", number + 1);
            }
            if room.bounds.is_none() {
                let fault = format_args!(
                    "has over {MAX_PORTALS} openings, so it counts as outdoors; close its cracks"
                );
                self.faults.push(Invalid::new(format_args!("room {:?}", room.name), fault));
            }
        }
    }

    /// Notes a portal's name, and its fault or its leak.
    fn add_portal(&mut self, name: &str, setting: Setting, flood: &mut Flood<'_>, leaks: &mut Leaks) {
        let (scene, mut workers) = (flood.bsp.scene, Vec::new());
        let mut fault = |fault: &str| self.faults.push(Invalid::new(format_args!("portal {name:?}"), fault));
        match setting {
            Setting::Parts(own) => workers = own,
            Setting::Nothing => fault("has no area; make it one flat face that fills the opening"),
            Setting::Covered => {
                fault("leads nowhere: a wall covers it; cut the opening, or delete the portal")
            }
            Setting::Bypassed(leaves, middle, plane) => {
                let step = plane.normal.as_vec3() * 2.0 * ON_PLANE;
                let [before, behind_it] = [(leaves[0], middle + step), (leaves[1], middle - step)];
                if let Some(room) = flood.regions[flood.known_region(leaves[0]) as usize].room {
                    let into = Some((self.rooms[room].name.clone(), behind_it));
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
        self.portals.push((name.into(), workers));
    }

    /// How many rooms there are.
    pub fn room_count(&self) -> usize {
        self.rooms.len()
    }

    /// The name of a room: the one that it was given, or else one after a portal, such as `behind front-door`.
    pub fn name(&self, room: usize) -> Option<&str> {
        self.rooms.get(room).map(|room| room.name.as_str())
    }

    /// Gives a room another name.
    pub fn rename(&mut self, room: usize, name: impl Into<String>) {
        if let Some(room) = self.rooms.get_mut(room) {
            room.name = name.into();
        }
    }

    /// The box of a room.
    pub fn bounds(&self, room: usize) -> Option<Aabb> {
        self.rooms.get(room)?.bounds
    }

    /// The room that holds a point, or `None` outdoors. A point inside a wall is in a space beside that wall.
    pub fn room_at(&self, point: Vec3) -> Option<usize> {
        room_of(self.partition.at(point).space)
    }

    /// Whether a point is inside a wall, or inside something else that is closed.
    pub fn is_solid(&self, point: Vec3) -> bool {
        self.partition.at(point).is_solid
    }

    /// The spaces that a box may touch. It is fast, and may give some that the box only comes near.
    pub fn spaces_of_box(&self, bounds: Aabb) -> Spaces {
        let mut spaces = Spaces::default();
        self.partition.all_near(
            |plane| bounds.reach(plane) + ON_PLANE,
            |leaf| {
                spaces.add(leaf);
                true
            },
        );
        spaces
    }

    /// The spaces that touch some triangles, which lie in `bounds` and are placed by `transform`.
    pub fn spaces_of_triangles(
        &self,
        bounds: Aabb,
        transform: Affine3A,
        triangles: impl IntoIterator<Item = [Vec3; 3]>,
    ) -> Spaces {
        let (mut spaces, hull) = (Spaces::default(), bounds.transformed(transform));
        let is_in_one = self.partition.all_near(
            |plane: Plane| hull.reach(plane) + ON_PLANE,
            |leaf| {
                spaces.add(leaf);
                spaces.rooms.len() + usize::from(spaces.outdoors) <= 1
            },
        );
        if !is_in_one {
            spaces = Spaces::default();
            for corners in triangles {
                let corners = corners.map(|corner| transform.transform_point3(corner));
                self.partition.visit_touched(&corners, |leaf| spaces.add(leaf));
            }
        }
        spaces
    }

    /// The holes by which rooms leak, each once.
    pub fn leaks(&self) -> &[Leak] {
        &self.leaks
    }

    /// What else the author should mend, such as a portal that stands in no opening.
    pub fn faults(&self) -> &[Invalid] {
        &self.faults
    }

    /// Whether a portal parts two spaces.
    pub fn is_portal_used(&self, portal: usize) -> bool {
        self.portals.get(portal).is_some_and(|(_, workers)| !workers.is_empty())
    }
}

fn behind(portal: &str) -> String {
    format!("behind {}", without_ending(portal, "-portal").as_deref().unwrap_or(portal))
}
