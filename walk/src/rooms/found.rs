//! What the search finds, and the questions that it answers.

use glam::{Affine3A, Vec3};

use super::leaks::Leak;
use super::openings::{Opening, room_of};
use crate::block::{Leaf, Partition, RELIEF};
use crate::{Aabb, Invalid, Plane};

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
    pub(super) leaks: Vec<Leak>,
    pub(super) faults: Vec<Invalid>,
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
            |plane| bounds.reach(plane) + RELIEF,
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
            |plane: Plane| hull.reach(plane) + RELIEF,
            |leaf| {
                spaces.add(leaf);
                spaces.rooms.len() + usize::from(spaces.outdoors) <= 1
            },
        );
        if !is_in_one {
            spaces = Spaces::default();
            for corners in triangles {
                let corners = corners.map(|corner| transform.transform_point3(corner));
                self.partition.visit_beside(corners, |leaf| spaces.add(leaf));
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
}
