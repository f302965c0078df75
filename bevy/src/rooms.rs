//! Keeping the rooms true to the level: when they hold, and when they are found again.

use bevy_camera::visibility::RenderLayers;
use bevy_ecs::name::NameOrEntity;
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_tasks::futures::check_ready;
use bevy_tasks::{AsyncComputeTaskPool, Task};

use crate::Portal;
use crate::camera::View;
use crate::in_room::{InRoom, Markers};
use crate::openings::Opening;
use crate::pieces::Piece;
use crate::plan::{Level, Plan};
use crate::rest::{Now, Rest};
use crate::roles::Role;
use crate::space::to_engine;

/// How many frames the search waits for a level that is still arriving.
const PATIENCE: u64 = 60;

/// The rooms that occluders and portals enclose. They are found in the background, and again when those change.
#[derive(Resource, Default)]
pub struct Rooms {
    pub(crate) plan: Option<Plan>,
    /// By room: the first [`Room`](crate::Room) that stands in it. Empty until they have been looked up.
    pub(crate) markers: Vec<Option<Entity>>,
    /// What the last search that ended was given.
    basis: Basis,
    search: Option<(Basis, Task<Option<Plan>>)>,
    /// The last frame in which there was nothing new to search.
    settled_at: Now,
    are_current: bool,
    /// Each set of layers that a wall is on.
    layers: Vec<RenderLayers>,
}

/// The walls and portals that were at rest in one frame. They are all as they were if as many have rested since.
#[derive(Clone, Copy, Default)]
struct Basis {
    at: Now,
    count: usize,
}

impl Rooms {
    /// Whether portals cull now. They do not until rooms have been found, nor from when one of their walls or portals
    /// moves, fades or goes until they have been found again. Occluders and doors hide things all the while.
    pub fn are_current(&self) -> bool {
        self.are_current
    }

    /// How many rooms were last found.
    pub fn count(&self) -> usize {
        self.plan.as_ref().map_or(0, |plan| plan.found.room_count())
    }

    /// Where a point is, among the rooms that were last found.
    pub fn at(&self, point: Vec3) -> InRoom {
        let room = self.plan.as_ref().and_then(|plan| plan.found.room_at(to_engine(point)));
        InRoom::new(room, room.and_then(|room| *self.markers.get(room)?))
    }

    /// The plan, if its walls are what a camera draws.
    pub(crate) fn plan_for(&mut self, view: &View) -> Option<&mut Plan> {
        let holds = self.are_current && self.layers.iter().all(|layers| view.draws(Some(layers)));
        let plan = self.plan.as_mut().filter(|_| holds)?;
        plan.reach_from(view.camera.eye.point()).then_some(plan)
    }

    fn take_plan(&mut self, basis: Basis, plan: Option<Plan>) {
        self.basis = basis;
        self.markers.clear();
        // Freeing a large plan takes a while too.
        if let Some(old) = std::mem::replace(&mut self.plan, plan) {
            AsyncComputeTaskPool::get().spawn(async move { drop(old) }).detach();
        }
    }
}

pub(crate) fn follow_rooms(
    now: Res<Now>,
    rooms: ResMut<Rooms>,
    pieces: Query<(&Piece, Option<&RenderLayers>)>,
    portals: Query<(NameOrEntity, &Opening), With<Portal>>,
    markers: Markers,
) {
    let (now, rooms) = (*now, rooms.into_inner());
    if let Some((basis, task)) = &mut rooms.search
        && let Some(plan) = check_ready(task)
    {
        let basis = *basis;
        rooms.search = None;
        rooms.take_plan(basis, plan);
    }
    if portals.is_empty() {
        (rooms.search, rooms.are_current, rooms.settled_at) = (None, false, now);
        return rooms.take_plan(Basis::default(), None);
    }

    let walls = || pieces.iter().filter(|(piece, _)| piece.role == Role::Wall);
    let (then, mut unchanged, mut resting, mut is_arriving) = (rooms.basis.at, 0, 0, false);
    let mut count = |rest: Rest| {
        unchanged += usize::from(rest.has_rested_since(then, now));
        resting += usize::from(rest.has_rested_since(now, now));
        is_arriving |= rest.is_arriving(now);
    };
    portals.iter().for_each(|(_, opening)| count(opening.rest));
    rooms.layers.clear();
    for (piece, layers) in walls() {
        count(piece.rest);
        let layers = layers.unwrap_or_default();
        if piece.rest.has_rested_since(then, now) && !rooms.layers.contains(layers) {
            rooms.layers.push(layers.clone());
        }
    }
    // New walls only hide more, so the rooms hold while those are taken in.
    let holds = unchanged == rooms.basis.count;
    rooms.are_current = holds && rooms.plan.is_some();

    if holds && resting == unchanged {
        rooms.settled_at = now;
    } else if rooms.search.is_none() && (!is_arriving || now.0 > rooms.settled_at.0 + PATIENCE) {
        let walls = walls().filter(|(piece, _)| piece.rest.has_rested_since(now, now));
        let portals = portals.iter().filter(|(_, opening)| opening.rest.has_rested_since(now, now));
        let level = Level {
            walls: walls.filter_map(|(piece, _)| piece.placed.clone()).collect(),
            portals: portals
                .filter_map(|(name, opening)| Some((name.entity, name.to_string(), opening.outline.clone()?)))
                .collect(),
            markers: markers.points().map(|(name, point)| (name.to_string(), point)).collect(),
        };
        let task = AsyncComputeTaskPool::get().spawn(async move {
            Plan::new(&level).inspect_err(|fault| tracing::warn!("rooms cannot be found: {fault}")).ok()
        });
        (rooms.search, rooms.settled_at) = (Some((Basis { at: now, count: resting }, task)), now);
    }
}
