//! Flooding the leaves of the tree into regions, and deciding which of those are rooms.

use std::collections::{BTreeMap, BinaryHeap};

use glam::Vec3;

use super::bsp::{Bsp, Window};
use super::convex::{Plane, edge_planes, grown};
use super::cover::Cover;
use super::scene::width;
use crate::Aabb;
use crate::bvh::Tree;

/// The region of all that is not closed off.
pub(super) const OUTDOORS: u32 = 0;
const UNVISITED: u32 = u32::MAX;
/// A region of more cubic units than this is outdoors, though a dome of sky may close it.
const MAX_VOLUME: f64 = 250_000.0;
/// A region that is thinner than this many units, or this share of its portal's width, is a doorway or the inside of
/// a wall, and no room.
const THIN: f32 = 0.25;
/// The share of a portal's largest opening that another needs to make rooms of its sides.
const LEAST_SHARE: f32 = 0.1;
/// How far from a room the insides of solids are told from the outdoors, in units.
pub(super) const SOLID_REACH: f32 = 1.5;

/// Leaves that open windows join.
#[derive(Default)]
pub(super) struct Region {
    /// None for the outdoors.
    pub leaves: Vec<u32>,
    pub bounds: Aabb,
    pub volume: f32,
    /// Twice its volume over its surface, in metres. For a slab that is its thickness.
    pub thickness: f32,
    pub room: Option<usize>,
}

/// What lies at a portal.
pub(super) enum Setting {
    /// It has no area.
    Nothing,
    /// Something solid covers it.
    Covered,
    /// It parts two regions. These portals do the work: itself, and any that lie over it.
    Parts(Vec<u32>),
    /// The flood goes round it. These leaves lie on its two sides, with a point between them.
    Bypassed([u32; 2], Vec3, Plane),
}

pub(super) struct Flood<'a> {
    pub bsp: Bsp<'a>,
    /// By leaf.
    region_of: Vec<u32>,
    pub regions: Vec<Region>,
    /// The region of each room.
    pub rooms: Vec<u32>,
}

impl Window {
    pub fn is_open(&self) -> bool {
        self.cover == Cover::Nothing && !self.is_narrow
    }
}

impl<'a> Flood<'a> {
    pub fn new(bsp: Bsp<'a>) -> Self {
        Self { bsp, region_of: Vec::new(), regions: vec![Region::default()], rooms: Vec::new() }
    }

    /// The region of a leaf, as far as floods have told.
    pub fn known_region(&self, leaf: u32) -> u32 {
        self.region_of.get(leaf as usize).copied().filter(|&region| region != UNVISITED).unwrap_or(OUTDOORS)
    }

    /// The region of a leaf. It is flooded if it has not been.
    pub fn region(&mut self, seed: u32) -> u32 {
        self.region_of.resize(self.bsp.leaves.len(), UNVISITED);
        if self.region_of[seed as usize] != UNVISITED {
            return self.region_of[seed as usize];
        }
        let (number, most) = (self.regions.len() as u32, (MAX_VOLUME * self.bsp.scene.unit.powi(3)) as f32);
        let mut region = Region { leaves: vec![seed], bounds: Aabb::NOWHERE, ..Region::default() };
        self.region_of[seed as usize] = number;
        // The largest leaves go first, since they lead to the open air soonest.
        let mut pending = BinaryHeap::from([(0, seed)]);
        let mut is_outdoors = self.bsp.leaves[seed as usize].is_at_edge;
        while !is_outdoors && let Some((_, leaf)) = pending.pop() {
            let rows = self.bsp.find_windows(leaf);
            self.region_of.resize(self.bsp.leaves.len(), UNVISITED);
            let own = &self.bsp.leaves[leaf as usize];
            (region.bounds, region.volume) = (region.bounds.union(own.bounds), region.volume + own.volume);
            for window in self.bsp.windows[rows.range()].iter().filter(|window| window.is_open()) {
                let (next, known) =
                    (&self.bsp.leaves[window.to as usize], &mut self.region_of[window.to as usize]);
                is_outdoors |= next.is_at_edge || *known == OUTDOORS || region.volume > most;
                if *known == UNVISITED {
                    *known = number;
                    region.leaves.push(window.to);
                    pending.push((next.volume.max(0.0).to_bits(), window.to));
                }
            }
        }
        if is_outdoors {
            region.leaves.iter().for_each(|&leaf| self.region_of[leaf as usize] = OUTDOORS);
            return OUTDOORS;
        }
        let windows = region.leaves.iter().flat_map(|&leaf| self.bsp.windows_of(leaf));
        let surface: f32 =
            windows.filter(|window| window.cover != Cover::Nothing).map(|window| window.area).sum();
        region.thickness = if surface > 0.0 { 2.0 * region.volume / surface } else { 0.0 };
        self.regions.push(region);
        number
    }

    /// The windows of a region's leaves.
    pub fn windows(&self, region: u32) -> impl Iterator<Item = &Window> {
        self.regions[region as usize].leaves.iter().flat_map(|&leaf| self.bsp.windows_of(leaf))
    }

    /// Makes a region a room, unless it is the outdoors or too thin. `width` is that of its portal, in metres.
    /// Gives whether it is a room or the outdoors.
    pub fn make_room(&mut self, number: u32, width: f32) -> bool {
        let region = &mut self.regions[number as usize];
        if number != OUTDOORS
            && region.room.is_none()
            && region.thickness >= THIN * width.min(self.bsp.scene.unit as f32)
        {
            region.room = Some(self.rooms.len());
            self.rooms.push(number);
        }
        number == OUTDOORS || region.room.is_some()
    }

    /// Floods from both sides of a portal, and makes rooms of what it closes off.
    pub fn flood_from_portal(&mut self, portal: usize) -> Setting {
        let scene = self.bsp.scene;
        let Some((polygon, plane)) =
            scene.portals[portal].as_ref().and_then(|own| Some((own, Plane::of(own)?)))
        else {
            return Setting::Nothing;
        };
        let mut leaves = self.bsp.leaves_beside(polygon.clone());
        leaves.sort_unstable();
        leaves.dedup();
        // By the regions before and behind: the area between them, and its largest window with the leaf that has it.
        let mut pairs: BTreeMap<[u32; 2], (f32, u32, Window)> = BTreeMap::new();
        let mut workers = Vec::new();
        for leaf in leaves {
            for row in self.bsp.find_windows(leaf).range() {
                let window = self.bsp.windows[row];
                let (Cover::Portal(worker), Some((_, own))) = (window.cover, self.bsp.outline(&window))
                else {
                    continue;
                };
                let at = window.middle.as_dvec3();
                let is_over = plane.distance(at).abs() <= scene.skirt
                    && edge_planes(polygon, plane.normal).all(|edge| edge.distance(at) >= 0.0);
                if own.normal.dot(plane.normal) > 0.5 && (worker as usize == portal || is_over) {
                    workers.push(worker);
                    let pair = pairs
                        .entry([self.region(leaf), self.region(window.to)])
                        .or_insert((0.0, leaf, window));
                    pair.0 += window.area;
                    if window.area > pair.2.area {
                        (pair.1, pair.2) = (leaf, window);
                    }
                }
            }
        }
        let mut pairs: Vec<_> = pairs.into_iter().collect();
        pairs.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
        let (width, mut setting, mut largest) = (width(polygon) as f32, Setting::Covered, 0.0);
        workers.sort_unstable();
        workers.dedup();
        for (sides, (area, leaf, window)) in pairs {
            if area >= LEAST_SHARE * largest
                && sides.map(|side| self.make_room(side, width)).contains(&true)
                && largest == 0.0
            {
                largest = area;
                setting = match sides[0] == sides[1] {
                    true => Setting::Bypassed([leaf, window.to], window.middle, plane),
                    false => Setting::Parts(workers.clone()),
                };
            }
        }
        setting
    }

    /// Floods all that lies round the rooms: the insides of their walls and furniture, and the pockets between those.
    pub fn flood_round_rooms(&mut self) {
        let reach = SOLID_REACH * self.bsp.scene.unit as f32;
        let boxes = self.rooms.iter().map(|&room| (grown(self.regions[room as usize].bounds, reach), ()));
        let near_rooms = Tree::new(boxes.collect());
        let mut next = 1;
        while next < self.regions.len() {
            for row in 0..self.regions[next].leaves.len() {
                for row in self.bsp.find_windows(self.regions[next].leaves[row]).range() {
                    let Window { to, middle, .. } = self.bsp.windows[row];
                    let is_new = self.region_of.get(to as usize).is_none_or(|&region| region == UNVISITED);
                    if is_new && near_rooms.meeting(Aabb { min: middle, max: middle }).next().is_some() {
                        self.region(to);
                    }
                }
            }
            next += 1;
        }
    }
}
