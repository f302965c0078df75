//! Which of a plan's portals are shut, by their own doors or by leaves.

use bevy_ecs::entity::EntityHashMap;
use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use framewalk::glam::Vec3;
use framewalk::rooms::{LEAF_REACH, is_covered};
use framewalk::{Aabb, PortalId};

use crate::openings::Outline;
use crate::pieces::Piece;
use crate::rest::Now;
use crate::roles::Role;
use crate::space::ORIGIN;
use crate::{Door, Rooms};

/// How many doorways a frame tests against their leaves. The rest count as open until their turn.
const TESTS_PER_FRAME: usize = 4;

/// A portal of the engine's: the part of a [`Portal`](crate::Portal) that no wall fills.
pub(crate) struct Doorway {
    /// The entity of its portal.
    pub portal: Entity,
    /// The box in which a leaf may stand.
    pub bounds: Aabb,
    id: PortalId,
    polygon: Vec<Vec3>,
    /// The meshes of shut leaves in that box.
    leaves: Vec<Entity>,
    /// Whether they cover it. `None` until that has been tested.
    is_covered: Option<bool>,
    /// As the engine has it.
    is_open: bool,
}

impl Doorway {
    /// The leaves that shut it, if they do.
    pub fn shut_by(&self) -> Option<&[Entity]> {
        (self.is_covered == Some(true)).then_some(&self.leaves)
    }

    pub fn set_open(&mut self, world: &mut framewalk::World, is_open: bool) {
        if std::mem::replace(&mut self.is_open, is_open) != is_open {
            world.set_portal_open(self.id, is_open).expect("the doorway is one of this world's portals");
        }
    }
}

pub(crate) struct Doorways {
    pub all: Vec<Doorway>,
    /// For each mesh of a shut leaf: the last frame in which it was that, and its doorways.
    leaves: EntityHashMap<(Now, Vec<usize>)>,
}

impl Doorways {
    /// `portals` has the entity and the outline of each, and what the engine made of it.
    pub fn new<'a>(
        world: &framewalk::World,
        portals: impl Iterator<Item = (Entity, &'a Outline, Vec<PortalId>)>,
    ) -> Self {
        let infos = world.blocks().flat_map(|block| world.portals(block));
        let polygons: HashMap<_, _> = infos.map(|info| (info.id, info.polygon)).collect();
        let mut all = Vec::new();
        for (portal, outline, ids) in portals {
            all.extend(ids.into_iter().map(|id| Doorway {
                portal,
                bounds: outline.doorway(),
                id,
                polygon: polygons[&id].iter().map(|corner| corner + id.block().offset_from(ORIGIN)).collect(),
                leaves: Vec::new(),
                is_covered: Some(false),
                is_open: true,
            }));
        }
        Self { all, leaves: EntityHashMap::new() }
    }

    /// Notes that a leaf is shut in this frame.
    fn see(&mut self, now: Now, leaf: Entity, piece: &Piece) {
        if let Some((seen_at, _)) = self.leaves.get_mut(&leaf).filter(|_| !piece.rest.is_new(now)) {
            *seen_at = now;
            return;
        }
        self.forget(leaf);
        let Some(bounds) = piece.placed.as_ref().map(|placed| placed.bounds()) else { return };
        let rows: Vec<_> =
            (0..self.all.len()).filter(|&row| self.all[row].bounds.meets(bounds, 0.0)).collect();
        for &row in &rows {
            self.all[row].leaves.push(leaf);
            self.all[row].is_covered = None;
        }
        self.leaves.insert(leaf, (now, rows));
    }

    fn forget(&mut self, leaf: Entity) {
        for row in self.leaves.remove(&leaf).into_iter().flat_map(|(_, rows)| rows) {
            self.all[row].leaves.retain(|&other| other != leaf);
            self.all[row].is_covered = None;
        }
    }
}

pub(crate) fn follow_leaves(
    now: Res<Now>,
    mut rooms: ResMut<Rooms>,
    pieces: Query<(Entity, &Piece)>,
    doors: Query<&Door>,
) {
    let Some(plan) = &mut rooms.plan else { return };
    let (now, doorways) = (*now, &mut plan.doorways);
    for (entity, piece) in &pieces {
        if let Role::Leaf(door) = piece.role
            && piece.rest.is_there(now)
            && doors.get(door) == Ok(&Door::Shut)
        {
            doorways.see(now, entity, piece);
        }
    }
    let gone = doorways.leaves.iter().filter(|(_, (seen_at, _))| *seen_at != now);
    for leaf in gone.map(|(&leaf, _)| leaf).collect::<Vec<_>>() {
        doorways.forget(leaf);
    }

    // A leaf that is on the move is not worth testing, and would take the turns of the others.
    let leaves_of =
        |doorway: &Doorway| pieces.iter_many(doorway.leaves.clone()).flatten().map(|(_, piece)| piece);
    let untested = doorways.all.iter_mut().filter(|doorway| doorway.is_covered.is_none());
    let at_rest = untested.filter(|doorway| !leaves_of(doorway).any(|piece| piece.rest.is_new(now)));
    for doorway in at_rest.take(TESTS_PER_FRAME) {
        let leaves = leaves_of(doorway).filter_map(|piece| piece.placed.as_ref());
        // A slanting line of sight also meets faces that lie beside the opening, such as the leaf's edges.
        let near = Aabb { min: doorway.bounds.min - LEAF_REACH, max: doorway.bounds.max + LEAF_REACH };
        let faces: Vec<_> = leaves.flat_map(|placed| placed.fronts_meeting(near)).collect();
        doorway.is_covered = Some(is_covered(&doorway.polygon, &faces, |point| plan.found.is_solid(point)));
    }
}
