//! The door that is within reach, and those that the user has opened or closed.

use anyhow::Result;
use framewalk::{Location, ObjectId, PortalId, World};

use crate::open::Opened;
use crate::start::middle_of;

/// From the user to the middle of a door, in metres.
const REACH: f32 = 3.0;
/// A door of a new export that is this near to where one was, in metres, is the same, whatever its name.
const SAME_PLACE: f32 = 0.3;
/// Radians a second.
const SWING_SPEED: f32 = 4.0;

#[derive(Clone, Copy, PartialEq)]
pub enum Door {
    /// One of a built-in world's, by its index in the scene.
    OfScene(usize),
    /// One of a level's.
    Leaf(ObjectId),
    /// In a level that has no doors, any portal will do.
    Bare(PortalId),
}

impl Door {
    /// The nearest within reach of `user`.
    pub fn near(level: &Opened, user: Location) -> Option<Self> {
        nearest(Self::all(level), user, REACH).map(|(_, door)| door)
    }

    /// Each with its middle.
    fn all(Opened { world, scene, .. }: &Opened) -> Vec<(Location, Self)> {
        if let Some(scene) = scene {
            return (0..)
                .zip(&scene.doors)
                .map(|(index, door)| (door.position, Self::OfScene(index)))
                .collect();
        }
        let leaves = world.blocks().flat_map(|block| world.doors(block));
        let leaves: Vec<_> = leaves.map(|door| (door.middle, Self::Leaf(door.leaf))).collect();
        if !leaves.is_empty() {
            return leaves;
        }
        let portals = world.blocks().flat_map(|block| world.portals(block));
        portals
            .map(|portal| (Location::in_block(portal.id.block(), middle_of(portal)), Self::Bare(portal.id)))
            .collect()
    }

    /// What its author calls it.
    fn name(self, level: &Opened) -> Option<String> {
        match self {
            Self::OfScene(_) => None,
            Self::Leaf(leaf) => level.names.objects.contains_key(&leaf).then(|| level.names.object(leaf)),
            Self::Bare(portal) => level.names.opening(portal),
        }
    }

    /// At once, with no swing.
    fn set_open(self, Opened { world, scene, .. }: &mut Opened, open: bool) -> Result<()> {
        match self {
            Self::OfScene(index) => scene.iter().for_each(|scene| scene.doors[index].set_open(world, open)),
            Self::Leaf(leaf) => world.set_door_open(leaf, open)?,
            Self::Bare(portal) => world.set_portal_open(portal, open)?,
        }
        Ok(())
    }
}

/// How the user left a door. An export renumbers everything, so it goes by its name and its place.
struct Setting {
    name: Option<String>,
    middle: Location,
    open: bool,
}

/// What the user has done to the doors.
#[derive(Default)]
pub struct Doors {
    /// Oldest first.
    settings: Vec<Setting>,
    /// The leaves that are on their way, each with the angle that it ends at.
    swinging: Vec<(ObjectId, f32)>,
}

impl Doors {
    /// What the door key would do.
    pub fn prompt(&self, level: &Opened, door: Door) -> String {
        let verb = if self.is_open(level, door) { "close" } else { "open" };
        let kind = if matches!(door, Door::Bare(_)) { "the portal" } else { "the door" };
        format!("E: {verb} {}", door.name(level).unwrap_or_else(|| kind.into()))
    }

    pub fn toggle(&mut self, level: &mut Opened, door: Door) -> Result<()> {
        let open = !self.is_open(level, door);
        let middle = Door::all(level).into_iter().find(|&(_, other)| other == door).map(|(middle, _)| middle);
        self.settings.extend(middle.map(|middle| Setting { name: door.name(level), middle, open }));
        let Door::Leaf(leaf) = door else { return door.set_open(level, open) };
        self.swinging.retain(|&(other, _)| other != leaf);
        self.swinging
            .extend(level.world.door(leaf).map(|door| (leaf, if open { door.open_angle } else { 0.0 })));
        Ok(())
    }

    /// Moves the leaves on by `seconds`.
    pub fn swing(&mut self, world: &mut World, seconds: f32) -> Result<()> {
        for &(leaf, end) in &self.swinging {
            let angle = world.door(leaf).map_or(end, |door| door.angle);
            world.set_door_angle(
                leaf,
                end.clamp(angle - SWING_SPEED * seconds, angle + SWING_SPEED * seconds),
            )?;
        }
        self.swinging.retain(|&(leaf, end)| world.door(leaf).is_some_and(|door| door.angle != end));
        Ok(())
    }

    /// Does the same in a new export: to the nearest door of the same name, or else to one in the same place.
    pub fn restore(&mut self, level: &mut Opened) -> Result<()> {
        self.swinging.clear();
        let doors = Door::all(level);
        for Setting { name, middle, open } in &mut self.settings {
            let namesakes =
                doors.iter().copied().filter(|(_, door)| name.is_some() && door.name(level) == *name);
            let found = nearest(namesakes, *middle, f32::INFINITY);
            if let Some((place, door)) = found.or_else(|| nearest(doors.iter().copied(), *middle, SAME_PLACE))
            {
                (*name, *middle) = (door.name(level), place);
                door.set_open(level, *open)?;
            }
        }
        Ok(())
    }

    /// A leaf that is on its way counts as it will end.
    fn is_open(&self, Opened { world, scene, .. }: &Opened, door: Door) -> bool {
        match door {
            Door::OfScene(index) => scene.iter().any(|scene| scene.doors[index].is_open(world)),
            Door::Leaf(leaf) => {
                let end = self.swinging.iter().find(|&&(other, _)| other == leaf).map(|&(_, end)| end);
                end.or(world.door(leaf).map(|door| door.angle)).is_some_and(|angle| angle != 0.0)
            }
            Door::Bare(portal) => world.is_portal_open(portal) == Some(true),
        }
    }
}

/// The door nearest to `to`, if it is within `reach` metres.
fn nearest(
    doors: impl IntoIterator<Item = (Location, Door)>,
    to: Location,
    reach: f32,
) -> Option<(Location, Door)> {
    let distance = |(middle, _): &(Location, Door)| middle.point_in(to.block()).distance(to.point());
    doors
        .into_iter()
        .filter(|door| distance(door) <= reach)
        .min_by(|a, b| distance(a).total_cmp(&distance(b)))
}
