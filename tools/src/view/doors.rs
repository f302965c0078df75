//! The door that is within reach.

use anyhow::Result;
use framewalk::{Location, PortalId, World};
use framewalk_fixtures::scenes::{Door, Scene};

use crate::start::middle_of;

/// From the user to the middle of a door, in metres.
const REACH: f32 = 3.0;

pub enum NearDoor<'a> {
    /// One of a built-in world's, with a leaf that swings.
    Hung(&'a Door),
    /// A world file has no doors, so any portal will do.
    Bare(PortalId),
}

impl<'a> NearDoor<'a> {
    /// The nearest within reach of `user`.
    pub fn find(world: &World, scene: Option<&'a Scene>, user: Location) -> Option<Self> {
        let block = user.block();
        let doors: Vec<_> = match scene {
            Some(scene) => {
                scene.doors.iter().map(|door| (door.position.point_in(block), Self::Hung(door))).collect()
            }
            None => world.portals(block).map(|portal| (middle_of(portal), Self::Bare(portal.id))).collect(),
        };
        let distances = doors.into_iter().map(|(middle, door)| (middle.distance(user.point()), door));
        distances
            .filter(|(distance, _)| *distance <= REACH)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, door)| door)
    }

    /// What [`toggle`](Self::toggle) would do.
    pub fn prompt(&self, world: &World) -> String {
        let verb = if self.is_open(world) { "close" } else { "open" };
        format!("E: {verb} the {}", if matches!(self, Self::Hung(_)) { "door" } else { "portal" })
    }

    pub fn toggle(&self, world: &mut World) -> Result<()> {
        let open = !self.is_open(world);
        match *self {
            Self::Hung(door) => door.set_open(world, open),
            Self::Bare(portal) => world.set_portal_open(portal, open)?,
        }
        Ok(())
    }

    fn is_open(&self, world: &World) -> bool {
        match *self {
            Self::Hung(door) => door.is_open(world),
            Self::Bare(portal) => world.is_portal_open(portal) == Some(true),
        }
    }
}
