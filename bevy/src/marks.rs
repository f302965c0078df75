//! The components with which a game marks its level.

use bevy_ecs::prelude::*;
use bevy_math::{Vec3, vec3};
use bevy_reflect::prelude::*;
use bevy_transform::components::Transform;

use crate::openings::Opening;

/// The meshes of this entity and of its descendants hide what is behind them, and are the walls of rooms.
///
/// It is safe on a whole scene. A mesh hides things from a camera only while that camera draws it solid, so not while it
/// is hidden, see-through, skinned, morphed, fading by distance, loading or on another render layer.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default, Clone, Debug)]
pub struct Occluder;

/// The meshes of this entity and of its descendants hide things as an [`Occluder`]'s do, but are no walls.
///
/// Put it on the furniture and the vehicles of a scene that is an occluder. Rooms are then found sooner, and are not
/// found again when those move or go.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default, Clone, Debug)]
pub struct Prop;

/// A flat, convex opening in the walls: a doorway or a window. Rooms are what [`Occluder`]s and portals enclose.
///
/// The default portal has the outline of the entity's mesh, or of its children's meshes, as a glTF node has them. Those
/// are still drawn, so a pane of glass can be its own portal. Which way a portal faces does not matter.
#[derive(Component, Reflect, Clone, Debug, Default, PartialEq)]
#[reflect(Component, Default, Clone, Debug)]
#[require(Transform, Opening)]
pub struct Portal {
    pub(crate) corners: Vec<Vec3>,
}

impl Portal {
    /// A rectangle round the entity's origin, in its XY plane.
    pub fn rectangle(width: f32, height: f32) -> Self {
        let signs = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)];
        Self::polygon(signs.map(|(x, y)| vec3(x * width, y * height, 0.0) / 2.0))
    }

    /// A flat, convex polygon in the entity's space. Its corners go round it either way.
    pub fn polygon(corners: impl IntoIterator<Item = Vec3>) -> Self {
        Self { corners: corners.into_iter().collect() }
    }
}

/// Whether a door is open. Flipping it takes effect in the same frame.
///
/// On a [`Portal`], it is taken at its word: nothing is seen through the portal while it is shut. What is within half a
/// metre of the portal stays, since that is where your leaf is. So open it when the leaf starts to move. Make such a portal
/// fit its opening: while there are no current rooms, its whole outline hides things.
///
/// On any other entity, it says that the meshes of that entity and its descendants are a leaf. A leaf hides things as an
/// [`Occluder`] does, but is no wall. A shut leaf shuts a portal for as long as it really covers it, so it may swing or
/// slide with or without a flip.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
pub enum Door {
    /// It stops the view.
    #[default]
    Shut,
    /// The view passes.
    Open,
}

/// Makes this entity stand for the room that it is in, so that [`InRoom`](crate::InRoom) can name that room.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default, Clone, Debug)]
#[require(Transform)]
pub struct Room;

/// On a mesh, the plugin never takes it from a camera. On a camera, the plugin takes nothing from it.
#[derive(Component, Reflect, Clone, Copy, Debug, Default)]
#[reflect(Component, Default, Clone, Debug)]
pub struct NeverCulled;
