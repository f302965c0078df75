//! Which room an entity is in.

use std::iter::once;

use bevy_ecs::name::{NameOrEntity, NameOrEntityItem};
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use bevy_reflect::prelude::*;
use bevy_transform::components::{GlobalTransform, Transform};
use framewalk::glam::Vec3;

use crate::pieces::{Piece, Placed};
use crate::space::to_engine;
use crate::{Room, Rooms};

/// How far before a face of its shell a room is looked for, in metres.
const BEFORE_SHELL: f32 = 0.05;

/// One of the [`Rooms`]. Ids are given afresh whenever rooms are found again; a [`Room`] entity lasts.
#[derive(Reflect, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[reflect(Clone, Debug, PartialEq, Hash)]
pub struct RoomId(usize);

/// Add it to an entity, and the plugin keeps in it the room that the entity's origin is in. It counts as changed only when
/// that does, so `Changed<InRoom>` tells who has gone through a doorway.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default, Clone, Debug, PartialEq)]
#[require(Transform)]
pub struct InRoom {
    room: Option<RoomId>,
    marker: Option<Entity>,
}

impl InRoom {
    pub(crate) fn new(room: Option<usize>, marker: Option<Entity>) -> Self {
        Self { room: room.map(RoomId), marker }
    }

    /// The room. `None` outdoors, and until rooms have been found.
    pub fn room(self) -> Option<RoomId> {
        self.room
    }

    /// The entity with a [`Room`] that stands in the same room, if one does. It has the room's `Name` and your components.
    pub fn marker(self) -> Option<Entity> {
        self.marker
    }
}

type Marker = (NameOrEntity, &'static GlobalTransform, Option<&'static Children>);

/// The entities that stand for rooms.
#[derive(SystemParam)]
pub(crate) struct Markers<'w, 's> {
    markers: Query<'w, 's, Marker, With<Room>>,
    pieces: Query<'w, 's, &'static Piece>,
}

impl Markers<'_, '_> {
    /// Each with a point of its room. That is its origin, unless its meshes are the room's shell, which faces inward.
    pub fn points(&self) -> impl Iterator<Item = (NameOrEntityItem<'_, '_>, Vec3)> {
        self.markers.iter().map(|(name, transform, children)| {
            let own = once(name.entity).chain(children.into_iter().flatten().copied());
            let shell = self.pieces.iter_many(own).flatten().filter_map(|piece| piece.placed.as_ref());
            let faces =
                shell.flat_map(Placed::triangles).map(|[a, b, c]| ((a + b + c) / 3.0, (b - a).cross(c - a)));
            let largest = faces.max_by(|(_, a), (_, b)| a.length_squared().total_cmp(&b.length_squared()));
            let before = largest.map(|(middle, normal)| middle + normal.normalize_or_zero() * BEFORE_SHELL);
            (name, before.unwrap_or(to_engine(transform.translation())))
        })
    }
}

type HasMoved = (With<Room>, Or<(Added<Room>, Changed<GlobalTransform>)>);

pub(crate) fn locate(
    mut rooms: ResMut<Rooms>,
    markers: Markers,
    moved: Query<(), HasMoved>,
    mut removed: RemovedComponents<Room>,
    mut entities: Query<(&mut InRoom, &GlobalTransform)>,
) {
    let have_changed = removed.read().count() > 0 || !moved.is_empty();
    let Rooms { plan, markers: by_room, .. } = &mut *rooms;
    if let Some(plan) = plan.as_ref().filter(|_| have_changed || by_room.is_empty()) {
        *by_room = vec![None; plan.found.room_count()];
        for (marker, point) in markers.points() {
            if let Some(room) = plan.found.room_at(point) {
                by_room[room].get_or_insert(marker.entity);
            }
        }
    }
    for (mut in_room, transform) in &mut entities {
        in_room.set_if_neq(rooms.at(transform.translation()));
    }
}
