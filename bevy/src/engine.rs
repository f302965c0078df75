//! Asking the engine which boxes a camera sees, on Bevy's threads.

use std::mem::swap;
use std::ops::Deref;

use bevy_ecs::entity::Entity;
use bevy_tasks::{ComputeTaskPool, ParallelSliceMut, TaskPool};
use framewalk::glam::Affine3A;
use framewalk::{Aabb, BoxCache, Frame, Location, Mesh, Settings, World};

use crate::camera::View;
use crate::space::ORIGIN;

/// How many boxes one task tests. Fewer do not repay waking a thread.
const BOXES_PER_TASK: usize = 2048;
/// A box is grown by this many metres. The engine takes one that only touches a room to be outside it, and the box of a
/// wall only touches the rooms that see it.
pub(crate) const MARGIN: f32 = 0.005;

/// A mesh that may be culled.
pub(crate) struct Candidate {
    /// Its place in the camera's list.
    pub index: usize,
    pub bounds: Aabb,
    pub is_seen: bool,
    /// Its row of the engine's caches, and that cache while it is tested.
    row: usize,
    cache: BoxCache,
}

impl Candidate {
    pub fn new(entity: Entity, index: usize, bounds: Aabb) -> Self {
        Self { index, bounds, is_seen: true, row: entity.index_u32() as usize, cache: BoxCache::default() }
    }
}

/// A world of the engine's, and where each mesh was last found in it.
pub(crate) struct Engine {
    pub world: World,
    /// By entity index. A cache checks its own box, so an index may be reused.
    caches: Vec<BoxCache>,
}

impl Default for Engine {
    fn default() -> Self {
        Self { world: World::with_pool(Settings::default(), BevysPool), caches: Vec::new() }
    }
}

impl Engine {
    /// Fills `frame` with what a camera sees past these occluders. False if the engine has no such camera.
    pub fn cull(&mut self, view: &View, occluders: Vec<(u64, &Mesh, Affine3A)>, frame: &mut Frame) -> bool {
        self.world.set_occluders(ORIGIN, occluders);
        self.world.cull(&view.camera, frame).is_ok()
    }

    pub fn sees(&self, frame: &Frame, bounds: Aabb) -> bool {
        let (location, bounds) = located(bounds);
        self.world.sees(frame, location, bounds)
    }

    /// Notes in each candidate whether `frame` sees it.
    pub fn test(&mut self, frame: &Frame, mut candidates: &mut [Candidate]) {
        let test = |world: &World, candidates: &mut [Candidate]| {
            let boxes = candidates.iter_mut().map(|candidate| {
                let (location, bounds) = located(candidate.bounds);
                (location, bounds, &mut candidate.cache)
            });
            let answers = world.sees_each_cached(frame, boxes);
            candidates.iter_mut().zip(answers).for_each(|(candidate, is_seen)| candidate.is_seen = is_seen);
        };
        self.swap_caches(candidates);
        if candidates.len() <= BOXES_PER_TASK {
            test(&self.world, candidates);
        } else {
            candidates.par_chunk_map_mut(&BevysPool, BOXES_PER_TASK, |_, chunk| test(&self.world, chunk));
        }
        self.swap_caches(candidates);
    }

    /// Lends the candidates their caches, so that each task has its own, or takes them back.
    fn swap_caches(&mut self, candidates: &mut [Candidate]) {
        for Candidate { row, cache, .. } in candidates {
            if self.caches.len() <= *row {
                self.caches.resize_with(*row + 1, BoxCache::default);
            }
            swap(&mut self.caches[*row], cache);
        }
    }
}

struct BevysPool;

impl Deref for BevysPool {
    type Target = TaskPool;

    fn deref(&self) -> &TaskPool {
        ComputeTaskPool::get()
    }
}

/// A box as the engine is asked about it: grown, and measured from its middle.
fn located(bounds: Aabb) -> (Location, Aabb) {
    let (middle, half) = (bounds.center(), (bounds.max - bounds.min) / 2.0 + MARGIN);
    (Location::in_block(ORIGIN, middle), Aabb { min: -half, max: half })
}
