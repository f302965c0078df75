//! Objects that swing, and shut portals.

use glam::{Quat, Vec3};
use smallvec::SmallVec;

use super::{BuiltBlock, Cells, ObjectDesc};
use crate::{Invalid, PortalIndex, Transform, require};

/// What makes an object the leaf of a door. It swings about an axis through its origin. Angles are radians,
/// counter-clockwise about that axis, and the door is shut at 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct DoorDesc {
    /// The direction of its hinge, in the block's space. Default +Z.
    pub axis: Vec3,
    /// The angle at which the object's transform has it. Default 0.
    pub angle: f32,
    /// Its angle when it is wide open. Default a quarter turn.
    pub open_angle: f32,
    /// The portals that it stands in, each as a cell's number and an index among that cell's portals. One side of
    /// an opening is enough. A portal with several leaves is shut when they all are.
    pub portals: Vec<(u16, u16)>,
    /// Whether one can see through it or past it, so that its portals stay open when it is shut.
    pub see_through: bool,
}

impl Default for DoorDesc {
    fn default() -> Self {
        let open_angle = std::f32::consts::FRAC_PI_2;
        Self { axis: Vec3::Z, angle: 0.0, open_angle, portals: Vec::new(), see_through: false }
    }
}

impl DoorDesc {
    /// The same with its axis normalised.
    pub(super) fn checked(self, cells: &Cells) -> Result<Self, Invalid> {
        let axis = self.axis.try_normalize();
        let axis =
            axis.ok_or_else(|| Invalid::new("door", "its axis has no direction; give it one, such as +Z"))?;
        require!(
            (self.angle + self.open_angle).is_finite(),
            "door",
            "has an angle that is not finite; use radians"
        );
        for &(cell, index) in &self.portals {
            require!(
                row_of(cells, (cell, index)).is_some(),
                "door",
                "cell {cell:04X} has no portal {index}; name a cell of this block, and count its portals from 0"
            );
        }
        Ok(Self { axis: if self.axis.is_normalized() { self.axis } else { axis }, ..self })
    }

    /// The rows of its portals.
    #[doc(hidden)]
    pub fn portal_rows<'a>(&'a self, cells: &'a Cells) -> impl Iterator<Item = PortalIndex> + 'a {
        self.portals.iter().filter_map(|&portal| row_of(cells, portal))
    }
}

fn row_of(cells: &Cells, (cell, index): (u16, u16)) -> Option<PortalIndex> {
    cells.portals_of(cells.index_of(cell)?).nth(index.into())
}

/// A door of a block.
#[derive(Clone, Copy, Debug)]
pub struct Door {
    /// Its leaf, among the block's objects.
    pub object: u32,
    /// The leaf's rotation when it is shut.
    shut: Quat,
}

impl Door {
    /// The doors among some objects, in order.
    pub(super) fn all(objects: &[ObjectDesc]) -> Vec<Self> {
        let door = |(object, desc): (u32, &ObjectDesc)| {
            let DoorDesc { axis, angle, .. } = **desc.door.as_ref()?;
            Some(Self { object, shut: Quat::from_axis_angle(axis, -angle) * desc.transform.rotation })
        };
        (0..).zip(objects).filter_map(door).collect()
    }

    /// Where the leaf's own space is at an angle.
    pub fn transform_at(self, block: &BuiltBlock, angle: f32) -> Transform {
        let leaf = &block.objects[self.object as usize];
        let axis = leaf.door.as_ref().map_or(Vec3::Z, |door| door.axis);
        Transform { rotation: (Quat::from_axis_angle(axis, angle) * self.shut).normalize(), ..leaf.transform }
    }
}

impl BuiltBlock {
    /// The door whose leaf is an object, if it is one.
    #[doc(hidden)]
    pub fn door(&self, object: u32) -> Option<(Door, &DoorDesc)> {
        let row = self.doors.binary_search_by_key(&object, |door| door.object).ok()?;
        Some((self.doors[row], self.objects[object as usize].door.as_deref()?))
    }

    /// Turns a leaf in the block's description, and gives each of its portals with whether that is now to be shut.
    pub(crate) fn turn_door(&mut self, door: Door, angle: f32) -> SmallVec<[(PortalIndex, bool); 4]> {
        let transform = door.transform_at(self, angle);
        let leaf = &mut self.objects[door.object as usize];
        leaf.transform = transform;
        leaf.door.iter_mut().for_each(|desc| desc.angle = angle);

        let descs = self.doors.iter().filter_map(|door| self.objects[door.object as usize].door.as_deref());
        let own = self.objects[door.object as usize].door.iter();
        let state = |portal: PortalIndex| {
            let back = self.portals.link[portal.index()].back;
            let stands_in = |desc: &&DoorDesc| {
                desc.portal_rows(&self.cells).any(|row| row == portal || Some(row) == back)
            };
            let is_shut = descs.clone().filter(stands_in).all(|desc| desc.angle == 0.0 && !desc.see_through);
            (portal, is_shut)
        };
        own.flat_map(|desc| desc.portal_rows(&self.cells)).map(state).collect()
    }
}
