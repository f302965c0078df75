//! The paths by which rooms leak.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use glam::Vec3;

use super::bsp::Bsp;
use super::scene::Scene;
use crate::rays::directions;

/// A search gives up after this many leaves.
const MAX_LEAVES: usize = 1 << 17;
/// How many rays measure how closely a point is walled in.
const RAYS: usize = 48;
/// A point is past the hole once this share of its rays meets nothing.
const OUT_OF_HOLE: f32 = 0.15;
/// How far a path goes on into the open air, in units.
const TAIL: f32 = 2.0;

/// A way out of a room that no portal closes. The room is one with the space that it leaks into.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Leak {
    /// The room's name, or else `behind PORTAL`.
    pub room: String,
    /// The name of the room that it leaks into, or `None` for the outdoors.
    pub into: Option<String>,
    /// A line from inside the room, through the hole and out.
    pub path: Vec<Vec3>,
    /// The point of the line that is most likely the hole.
    pub hole: Vec3,
}

/// A leaf, and a point of it.
pub(super) type Place = (u32, Vec3);

/// Finds paths, and gives each hole once.
#[derive(Default)]
pub(super) struct Leaks {
    pub found: Vec<Leak>,
    /// The leaves that their paths go through.
    crossed: HashSet<u32>,
    /// The shapes whose detail a path goes through. That is no leak, once the detail is kept.
    pub needed_detail: Vec<usize>,
}

impl Leaks {
    /// Adds the leak from one place to another, or to the open air.
    pub fn trace(&mut self, bsp: &mut Bsp<'_>, room: String, from: Place, into: Option<(String, Place)>) {
        let (scene, goal) = (bsp.scene, into.as_ref().map(|&(_, goal)| goal));
        let Some(steps) = self.shortest_path(bsp, from, goal) else { return };
        let mut points: Vec<_> = steps.iter().map(|&(_, point)| point).collect();
        let last = points[points.len() - 1];
        let hole = match goal {
            Some(_) => narrowest(scene, &points),
            None => points.iter().copied().find(|&at| openness(scene, at) >= OUT_OF_HOLE).unwrap_or(last),
        };
        let way_out = way_out(scene, last).filter(|_| goal.is_none());
        let beyond = way_out.map(|along| last + along * scene.bounds.min.distance(scene.bounds.max));
        points.extend(goal.map(|(_, point)| point));
        let line = points.iter().copied().chain(beyond);
        self.needed_detail
            .extend(line.clone().zip(line.skip(1)).flat_map(|(from, to)| scene.detail_across(from, to)));
        points.extend(way_out.map(|along| last + along * TAIL * scene.unit as f32));

        let is_new = steps.iter().all(|(leaf, _)| !self.crossed.contains(leaf));
        self.crossed.extend(steps.iter().map(|&(leaf, _)| leaf));
        if is_new {
            let path = straightened(scene, &points, hole);
            self.found.push(Leak { room, into: into.map(|(name, _)| name), path, hole });
        }
    }

    /// The leaves on the way, each with the point where it is entered. A way out ends where it meets a known one.
    fn shortest_path(&self, bsp: &mut Bsp<'_>, from: Place, goal: Option<Place>) -> Option<Vec<Place>> {
        // By leaf: the length of the way to it, where that enters it, and the leaf before.
        let mut reached = HashMap::from([(from.0, (0.0_f32, from.1, from.0))]);
        let (mut pending, mut done) = (BinaryHeap::from([Reverse((0, from.0))]), HashSet::new());
        let mut last = loop {
            let Reverse((_, leaf)) = pending.pop().filter(|_| done.len() < MAX_LEAVES)?;
            if !done.insert(leaf) {
                continue;
            }
            let (length, at, _) = reached[&leaf];
            let is_out = || {
                self.crossed.contains(&leaf)
                    || bsp.leaves[leaf as usize].is_at_edge
                    || way_out(bsp.scene, at).is_some()
            };
            if goal.map_or_else(is_out, |(goal, _)| goal == leaf) {
                break leaf;
            }
            let rows = bsp.find_windows(leaf);
            for window in bsp.windows[rows.range()].iter().filter(|window| window.is_open()) {
                let length = length + at.distance(window.middle);
                if !done.contains(&window.to) && reached.get(&window.to).is_none_or(|known| length < known.0)
                {
                    reached.insert(window.to, (length, window.middle, leaf));
                    let left = goal.map_or(0.0, |(_, goal)| goal.distance(window.middle));
                    pending.push(Reverse(((length + left).to_bits(), window.to)));
                }
            }
        };
        let mut steps = vec![(last, reached[&last].1)];
        while last != from.0 {
            last = reached[&last].2;
            steps.push((last, reached[&last].1));
        }
        steps.reverse();
        Some(steps)
    }
}

/// Up or down, if nothing is in the way. Each is a little off the axis, so that it slips through no joint.
fn way_out(scene: &Scene, point: Vec3) -> Option<Vec3> {
    let is_clear = |along: Vec3| scene.cast(point, along, f32::INFINITY) == f32::INFINITY;
    let tilts = [Vec3::new(0.05, 0.03, 0.0), Vec3::new(-0.04, 0.05, 0.0), Vec3::new(0.01, -0.06, 0.0)];
    [Vec3::Z, Vec3::NEG_Z].into_iter().find(|&along| tilts.iter().all(|&tilt| is_clear(along + tilt)))
}

/// The share of all directions in which a point sees nothing.
pub(super) fn openness(scene: &Scene, point: Vec3) -> f32 {
    let free = directions(RAYS).filter(|&along| scene.cast(point, along, f32::INFINITY) == f32::INFINITY);
    free.count() as f32 / RAYS as f32
}

/// The point of a path that has least room round it, away from the doorways at its ends.
fn narrowest(scene: &Scene, points: &[Vec3]) -> Vec3 {
    let reach = 2.0 * scene.unit as f32;
    let room = |&point: &Vec3| {
        let from_ends = point.distance(points[0]).min(point.distance(points[points.len() - 1]));
        let free: f32 = directions(RAYS).map(|along| scene.cast(point, along, reach)).sum();
        (from_ends < reach / 2.0, free.to_bits())
    };
    points.iter().copied().min_by_key(room).unwrap_or_default()
}

/// A path without the corners that a straight line can skip. It keeps `hole`.
fn straightened(scene: &Scene, points: &[Vec3], hole: Vec3) -> Vec<Vec3> {
    let mut kept = vec![points[0]];
    for pair in points[1..].windows(2) {
        let from = kept[kept.len() - 1];
        // A path starts in the plane of its portal, which is not in its way.
        let start = from + (pair[1] - from).clamp_length_max(0.001);
        if pair[0] == hole || scene.cast(start, pair[1] - start, 1.0) < 0.999 {
            kept.push(pair[0]);
        }
    }
    kept.extend(points.last().filter(|_| points.len() > 1));
    kept
}
