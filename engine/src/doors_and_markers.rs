//! The doors and markers that come with a level's blocks.

use std::collections::HashMap;

use framewalk_walk::{Aabb, BlockId, Invalid, Location, ObjectId, PortalId, Tables, require};
use glam::Vec3;

use crate::{Place, World};

/// A door of a reloaded block is the same if its hinge is this near where it was, in metres.
const SAME_HINGE: f32 = 0.05;

/// A door. Angles are radians, and it is shut at 0.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct DoorInfo {
    /// Its leaf, which names the door to [`World::set_door_angle`] and has its name in [`Names`](crate::Names).
    pub leaf: ObjectId,
    /// The origin of the leaf, which it swings about.
    pub hinge: Location,
    /// The middle of the leaf when it is shut.
    pub middle: Location,
    /// How far it has swung.
    pub angle: f32,
    /// Its angle when it is wide open. It is negative for a door that opens clockwise.
    pub open_angle: f32,
    /// The portal that it stands in, if any.
    pub portal: Option<PortalId>,
}

/// A named place, such as where a player starts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Marker<'a> {
    /// What its author calls it. Several may have one name.
    pub name: &'a str,
    /// Where it is, with its cell. Its front is its +Y.
    pub place: Place,
    /// Its custom properties as JSON, if it has any.
    pub extras: Option<&'a str>,
}

/// The angles that the host has set, each with its door's hinge, kept so that they outlast a block's reload.
#[derive(Default)]
pub(crate) struct DoorAngles(HashMap<BlockId, HashMap<u32, (Vec3, f32)>>);

impl DoorAngles {
    /// Swings the doors of a block that has just come.
    pub fn restore(&mut self, tables: &mut Tables, id: BlockId) {
        let Some((angles, block)) = self.0.get_mut(&id).zip(tables.blocks.get(id)) else { return };
        let kept = block.built.doors.iter().filter_map(|door| {
            let hinge = block.built.objects[door.object as usize].transform.position;
            let is_same = |(at, _): &&(Vec3, f32)| at.distance(hinge) <= SAME_HINGE;
            let (_, angle) =
                angles.get(&door.object).filter(is_same).or_else(|| angles.values().find(is_same))?;
            Some((door.object, (hinge, *angle)))
        });
        *angles = kept.collect();
        angles.iter().for_each(|(&object, &(_, angle))| tables.swing_door(id, object, angle));
    }
}

impl World {
    /// The doors of a block; none if it is absent.
    pub fn doors(&self, block: BlockId) -> impl Iterator<Item = DoorInfo> {
        let doors = self.tables.blocks.get(block).into_iter().flat_map(|holder| &holder.built.doors);
        doors.filter_map(move |door| self.door(ObjectId::Static { block, index: door.object }))
    }

    /// The door that an object is the leaf of, if it is one and is present.
    pub fn door(&self, leaf: ObjectId) -> Option<DoorInfo> {
        let ObjectId::Static { block, index } = leaf else { return None };
        let built = &self.tables.blocks.get(block)?.built;
        let ((door, desc), object) = (built.door(index)?, &built.objects[index as usize]);
        let parts = object.model.parts.iter();
        let boxes = parts.map(|part| part.mesh.bounds().transformed(part.transform.to_affine(part.scale)));
        let middle = boxes.reduce(Aabb::union).unwrap_or_default().center();
        Some(DoorInfo {
            leaf,
            hinge: Location::in_block(block, object.transform.position),
            middle: Location::in_block(block, door.transform_at(built, 0.0).apply(middle)),
            angle: desc.angle,
            open_angle: desc.open_angle,
            portal: desc
                .portals
                .first()
                .map(|&(cell, index)| PortalId::Cell { cell: block.cell(cell), index }),
        })
    }

    /// Swings a door to an angle, in radians. At 0 it is shut, and so is its portal, unless that has another leaf that
    /// is open or one can see through the door. Call it each frame to animate the door.
    ///
    /// The angle holds after a reload of the block, for a door whose hinge is still in the same place.
    ///
    /// # Errors
    /// If the object is not the leaf of a door that is present, or the angle is not finite.
    pub fn set_door_angle(&mut self, leaf: ObjectId, angle: f32) -> Result<(), Invalid> {
        require!(angle.is_finite(), "angle", "is {angle}; give it in radians");
        let (Some(door), ObjectId::Static { block, index }) = (self.door(leaf), leaf) else {
            return Err(no_door(leaf));
        };
        self.tables.swing_door(block, index, angle);
        self.door_angles.0.entry(block).or_default().insert(index, (door.hinge.point(), angle));
        // A portal's own setting holds until the door next moves.
        match door.portal.and_then(|portal| Some((portal, self.is_portal_open(portal)?))) {
            Some((portal, open)) => self.set_portal_open(portal, open),
            None => Ok(()),
        }
    }

    /// Opens a door wide or shuts it, at once.
    ///
    /// # Errors
    /// If the object is not the leaf of a door that is present.
    pub fn set_door_open(&mut self, leaf: ObjectId, open: bool) -> Result<(), Invalid> {
        let door = self.door(leaf).ok_or_else(|| no_door(leaf))?;
        self.set_door_angle(leaf, if open { door.open_angle } else { 0.0 })
    }

    /// The markers of a block, in the order in which they were described; none if it is absent.
    pub fn markers(&self, block: BlockId) -> impl Iterator<Item = Marker<'_>> {
        self.tables.blocks.get(block).into_iter().flat_map(|holder| &holder.built.markers).map(
            move |marker| {
                let location = self.tables.resolve(Location::in_block(block, marker.transform.position));
                let place = Place::new(location, marker.transform.rotation);
                Marker { name: &marker.name, place, extras: marker.extras.as_deref() }
            },
        )
    }

    /// A marker with this name, in any letter case. Of several it is the first in the block with the lowest id.
    pub fn marker(&self, name: &str) -> Option<Marker<'_>> {
        let named =
            |block| Some((block, self.markers(block).find(|marker| marker.name.eq_ignore_ascii_case(name))?));
        self.blocks().filter_map(named).min_by_key(|&(block, _)| block).map(|(_, marker)| marker)
    }
}

fn no_door(leaf: ObjectId) -> Invalid {
    Invalid::new(format_args!("{leaf:?}"), "is not the leaf of a door; `World::doors` lists those of a block")
}
