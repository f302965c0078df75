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
/// The same for a region whose walls face away from it, and which a portal stands in and does not divide.
const THIN_SOLID: f32 = 0.75;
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
    /// Whether its walls mostly face away from it. Those of a solid do, but so do those of a room made from a cube.
    pub faces_away: bool,
    pub room: Option<usize>,
}

/// The part of a portal that lies between two regions, or within one.
struct Part {
    /// The regions before it and behind it.
    sides: [u32; 2],
    area: f32,
    /// Its largest window, and the leaf that has that.
    window: Window,
    leaf: u32,
}

impl Part {
    fn divides(&self) -> bool {
        self.sides[0] != self.sides[1]
    }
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
        let (mut surface, mut facing) = (0.0, 0.0);
        for window in windows.filter(|window| window.cover != Cover::Nothing) {
            surface += window.area;
            if let Cover::Wall { fronts: [inward, outward], .. } = window.cover {
                facing += window.area * (f32::from(inward) - f32::from(outward));
            }
        }
        region.faces_away = facing < 0.0;
        region.thickness = if surface > 0.0 { 2.0 * region.volume / surface } else { 0.0 };
        self.regions.push(region);
        number
    }

    /// The windows of a region's leaves.
    pub fn windows(&self, region: u32) -> impl Iterator<Item = &Window> {
        self.regions[region as usize].leaves.iter().flat_map(|&leaf| self.bsp.windows_of(leaf))
    }

    /// Whether a region is the outdoors, a room, or at least `least` units thick. A portal whose `width`, in metres,
    /// is under a unit stands in for the unit.
    fn is_thick(&self, number: u32, least: f32, width: f32) -> bool {
        let region = &self.regions[number as usize];
        number == OUTDOORS
            || region.room.is_some()
            || region.thickness >= least * width.min(self.bsp.scene.unit as f32)
    }

    /// Makes a region a room, unless it is the outdoors or too thin. `width` is that of its portal, in metres.
    pub fn make_room(&mut self, number: u32, width: f32) {
        if number != OUTDOORS
            && self.regions[number as usize].room.is_none()
            && self.is_thick(number, THIN, width)
        {
            self.regions[number as usize].room = Some(self.rooms.len());
            self.rooms.push(number);
        }
    }

    /// The parts of a portal that are in openings, the largest first. The rest of a portal that is too large is sunk in
    /// the solids round its opening, or sticks out of them.
    fn openings_among<'p>(&self, parts: &'p [Part], width: f32) -> Vec<&'p Part> {
        let has_space = |part: &&Part| part.sides.iter().any(|&side| self.is_thick(side, THIN, width));
        let mut parts: Vec<_> = parts.iter().filter(has_space).collect();
        parts.sort_by(|a, b| b.area.total_cmp(&a.area));
        let is_in_air = |part: &Part| part.sides.iter().any(|&side| !self.regions[side as usize].faces_away);
        // Walls that face away are those of a room only if the portal has no likelier opening.
        let is_sunk = |part: &Part| {
            let is_likelier = |other: &&Part| {
                is_in_air(other)
                    && other.area >= LEAST_SHARE * part.area
                    && (other.divides() || !part.divides())
            };
            let is_in_slab = !part.divides() && !self.is_thick(part.sides[0], THIN_SOLID, width);
            !is_in_air(part) && (is_in_slab || parts.iter().any(is_likelier))
        };
        let mut rest = parts.iter().copied().skip_while(|part| is_sunk(part));
        let Some(first) = rest.next() else { return Vec::new() };
        let others =
            rest.filter(|part| part.divides() && is_in_air(part) && part.area >= LEAST_SHARE * first.area);
        [first].into_iter().chain(others).collect()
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
        let (mut parts, mut workers) = (BTreeMap::new(), Vec::new());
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
                    let sides = [self.region(leaf), self.region(window.to)];
                    let part = parts.entry(sides).or_insert(Part { sides, area: 0.0, window, leaf });
                    part.area += window.area;
                    if window.area > part.window.area {
                        (part.window, part.leaf) = (window, leaf);
                    }
                }
            }
        }
        let (parts, width) = (parts.into_values().collect::<Vec<_>>(), width(polygon) as f32);
        let openings = self.openings_among(&parts, width);
        openings.iter().flat_map(|part| part.sides).for_each(|side| self.make_room(side, width));
        workers.sort_unstable();
        workers.dedup();
        match openings.first() {
            None => Setting::Covered,
            Some(part) if part.divides() => Setting::Parts(workers),
            Some(Part { window, leaf, .. }) => Setting::Bypassed([*leaf, window.to], window.middle, plane),
        }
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
