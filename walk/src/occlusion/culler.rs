//! Walks the hierarchies of many meshes together, near to far: testing, keeping and drawing as it goes.

use fearless_simd::{Level, dispatch, prelude::*};
use fixedbitset::FixedBitSet;
use glam::{Affine3A, Vec3};

use super::boxes::BoxLanes;
use super::buffer::{Rect, Resolution};
use super::hierarchy::{Below, Child, Node};
use super::placement::Placement;
use super::prefetch::prefetch;
use super::queue::Queue;
use super::rasterizer::Rasterizer;
use super::{Clusters, LANES, set_bits, spheres};
use crate::tables::SphereLanes;
use crate::{Aabb, Viewpoint};

/// Polygons of one cluster are kept untested and hide nothing, unless their box spans this many pixels for each.
const PIXELS_PER_POLYGON: usize = 8;

/// A mesh where a frame draws it.
#[derive(Clone, Copy, Debug)]
pub struct PlacedMesh<'a> {
    /// Of the level of detail that is drawn.
    pub clusters: &'a Clusters,
    /// From the mesh's space to the frame's. Seams between two meshes close only if they have the same.
    pub transform: Affine3A,
    /// Whether its opaque faces hide things. They must not if it is fading, or may not be drawn.
    pub occludes: bool,
    /// Whether it is kept or culled as one, as cluster 0, even if it has clusters.
    pub whole: bool,
}

impl PlacedMesh<'_> {
    /// How many pieces it is kept or culled in.
    pub fn cluster_count(&self) -> usize {
        if self.whole { 1 } else { self.clusters.clusters().len().max(1) }
    }

    /// The one cluster of all the polygons below a node that shows in `rect`, if they are not worth drawing.
    #[inline(always)]
    fn cluster_to_keep(&self, node: &Node, rect: Rect) -> Option<usize> {
        let cluster = if self.whole { 0 } else { node.cluster? };
        let is_large = rect.area() >= node.polygons.len() * PIXELS_PER_POLYGON;
        (!(self.occludes && self.clusters.has_occluders && is_large)).then_some(cluster.into())
    }
}

/// A box that waits for its turn.
#[derive(Clone, Copy)]
struct Pending {
    rect: Rect,
    mesh: u32,
    child: Child,
}

/// What is known of a mesh during [`Culler::cull`].
#[derive(Clone, Copy)]
struct MeshState {
    /// Where its clusters start among the bits of all.
    first_bit: u32,
    /// How many it has.
    clusters: u32,
    /// Its place among the placements, once its root has been reached.
    placement: u32,
}

/// A frame's occlusion buffer, and the scratch that fills it. It stops allocating once it has seen its largest frame.
pub struct Culler {
    view: Viewpoint,
    level: Level,
    /// The frame's own space. `None` if nothing can be culled in this view.
    world: Option<Placement>,
    rasterizer: Rasterizer,
    queue: Queue<Pending>,
    meshes: Vec<MeshState>,
    placements: Vec<Placement>,
    kept: FixedBitSet,
}

impl Default for Culler {
    fn default() -> Self {
        Self {
            view: Viewpoint::default(),
            level: Level::baseline(),
            world: None,
            rasterizer: Rasterizer::default(),
            queue: Queue::default(),
            meshes: Vec::new(),
            placements: Vec::new(),
            kept: FixedBitSet::new(),
        }
    }
}

impl Culler {
    /// Starts a frame with nothing hidden. It uses the widest vectors that the processor has, or if `scalar` only
    /// what every processor of its kind has. The results are the same.
    pub fn clear(&mut self, view: &Viewpoint, resolution: Resolution, scalar: bool) {
        self.view = *view;
        self.level = if scalar { Level::baseline() } else { Level::new() };
        self.world = Placement::new(view, resolution.size(), Affine3A::IDENTITY);
        dispatch!(self.level, _simd => self.rasterizer.buffer.clear(resolution.size()));
    }

    /// Culls the meshes `0..count` against each other and against those of earlier calls, and draws those that
    /// occlude. [`kept_clusters`](Self::kept_clusters) then has the result.
    pub fn cull<'a>(&mut self, count: usize, mesh: impl Fn(usize) -> PlacedMesh<'a>) {
        self.meshes.clear();
        let mut bits = 0;
        for number in 0..count {
            let clusters = mesh(number).cluster_count();
            self.meshes.push(MeshState { first_bit: bits as u32, clusters: clusters as u32, placement: 0 });
            bits += clusters;
        }
        self.kept.clear();
        self.kept.grow(bits);
        match self.world {
            Some(world) => dispatch!(self.level, simd => self.walk(simd, &world, &mesh)),
            None => self.kept.insert_range(..bits),
        }
    }

    /// The clusters that may be seen of one mesh of the last [`cull`](Self::cull), in ascending order.
    pub fn kept_clusters(&self, mesh: usize) -> impl Iterator<Item = u16> {
        const BITS: usize = usize::BITS as usize;
        let MeshState { first_bit, clusters, .. } = self.meshes[mesh];
        let (first, end) = (first_bit as usize, (first_bit + clusters) as usize);
        let bits = (first / BITS..end.div_ceil(BITS))
            .flat_map(|word| set_bits(self.kept.as_slice()[word] as u64).map(move |bit| word * BITS + bit));
        bits.filter(move |bit| (first..end).contains(bit)).map(move |bit| (bit - first) as u16)
    }

    #[inline(always)]
    fn walk<'a, S: Simd>(&mut self, simd: S, world: &Placement, mesh: &impl Fn(usize) -> PlacedMesh<'a>) {
        self.placements.clear();
        self.push_roots(simd, world, mesh);
        while let Some(Pending { rect, mesh: number, child }) = self.queue.pop() {
            if !self.rasterizer.buffer.shows_rect(simd, rect) {
                continue;
            }
            let placed = mesh(number as usize);
            let first_bit = self.meshes[number as usize].first_bit as usize;
            if let Below::Node(place) = child.get()
                && let Some(cluster) = placed.cluster_to_keep(&placed.clusters.nodes[place], rect)
            {
                self.kept.insert(first_bit + cluster);
                continue;
            }
            if child == Child::ROOT && !self.place(number as usize, &placed) {
                self.kept.insert_range(first_bit..first_bit + placed.cluster_count());
                continue;
            }
            let placement = &self.placements[self.meshes[number as usize].placement as usize];
            match child.get() {
                Below::Polygon(place) => {
                    let polygon = &placed.clusters.polygons[place];
                    let hides = placed.occludes && polygon.opaque;
                    if placed.whole && !hides {
                        self.kept.insert(first_bit);
                        continue;
                    }
                    let finished = hides.then(|| placement.nearness(self.view.near + self.queue.finished()));
                    if self.rasterizer.polygon(simd, placement, polygon, finished) {
                        self.kept.insert(first_bit + if placed.whole { 0 } else { polygon.cluster.into() });
                    }
                }
                Below::Node(place) => {
                    let node = &placed.clusters.nodes[place];
                    let projected = node.boxes.project(simd, placement, Some(&node.cones));
                    for lane in set_bits(projected.in_view) {
                        match node.children[lane].get() {
                            Below::Polygon(place) => prefetch(simd, &placed.clusters.polygons[place]),
                            Below::Node(place) => prefetch(simd, &placed.clusters.nodes[place]),
                        }
                        let pending = Pending {
                            rect: projected.rects.get(lane),
                            mesh: number,
                            child: node.children[lane],
                        };
                        self.queue.push(projected.ahead[lane] - self.view.near, pending);
                    }
                }
            }
        }
    }

    /// Queues the box of each mesh that is in the view.
    #[inline(always)]
    fn push_roots<'a, S: Simd>(
        &mut self,
        simd: S,
        world: &Placement,
        mesh: &impl Fn(usize) -> PlacedMesh<'a>,
    ) {
        for first in (0..self.meshes.len()).step_by(LANES) {
            let mut boxes = BoxLanes::default();
            for placed in (first..self.meshes.len().min(first + LANES)).map(mesh) {
                boxes.push(placed.clusters.bounds.transformed(placed.transform));
            }
            let projected = boxes.project(simd, world, None);
            for lane in set_bits(projected.in_view) {
                let root = Pending {
                    rect: projected.rects.get(lane),
                    mesh: (first + lane) as u32,
                    child: Child::ROOT,
                };
                self.queue.push(projected.ahead[lane] - self.view.near, root);
            }
        }
    }

    /// Gives a mesh its placement. False if it has no polygons, or a transform under which nothing can be culled.
    fn place(&mut self, number: usize, placed: &PlacedMesh) -> bool {
        if placed.clusters.polygons.is_empty() {
            return false;
        }
        // The meshes of one level share their transform.
        if self.placements.last().is_none_or(|last| last.transform != placed.transform) {
            let Some(placement) = Placement::new(&self.view, self.size(), placed.transform) else {
                return false;
            };
            self.placements.push(placement);
        }
        self.meshes[number].placement = self.placements.len() as u32 - 1;
        true
    }

    /// Whether some of a box in the frame's space may be seen past what has been drawn.
    pub fn sees_box(&self, bounds: Aabb) -> bool {
        let mut seen = [false];
        self.sees_boxes(&[bounds], &mut seen);
        seen[0]
    }

    /// The same for each of many boxes, which is faster. `seen` is as long as `boxes`.
    pub fn sees_boxes(&self, boxes: &[Aabb], seen: &mut [bool]) {
        let Some(world) = &self.world else { return seen.fill(true) };
        dispatch!(self.level, simd => {
            for (boxes, seen) in boxes.chunks(LANES).zip(seen.chunks_mut(LANES)) {
                let mut lanes = BoxLanes::default();
                boxes.iter().for_each(|&bounds| lanes.push(bounds));
                let projected = lanes.project(simd, world, None);
                let shown = self.rasterizer.buffer.shows_rects(simd, &projected.rects, projected.in_view);
                seen.iter_mut().enumerate().for_each(|(lane, seen)| *seen = shown >> lane & 1 != 0);
            }
        });
    }

    /// Clears the bits of the spheres that are hidden, of those that have theirs set. `bits` has a byte for each eight
    /// spheres, whose space has its origin at `offset` in the frame's.
    pub fn drop_hidden_spheres(&self, spheres: &[SphereLanes], offset: Vec3, bits: &mut [u8]) {
        let Some(world) = &self.world else { return };
        dispatch!(self.level, simd => {
            for (spheres, bits) in spheres.iter().zip(bits).filter(|(_, bits)| **bits != 0) {
                let rects = spheres::project(simd, spheres, offset, &self.view, world);
                *bits = self.rasterizer.buffer.shows_rects(simd, &rects, (*bits).into()) as u8;
            }
        });
    }

    /// The buffer's width and height in pixels.
    pub fn size(&self) -> [usize; 2] {
        self.rasterizer.buffer.size()
    }

    /// For each pixel of the buffer, in rows from the top left, how many metres ahead all of it is covered.
    /// That is infinite where it is not.
    pub fn distances(&self) -> impl Iterator<Item = f32> {
        let distance = |nearness: f32| if self.view.orthographic { -nearness } else { nearness.recip() };
        let [width, height] = self.size();
        (0..width * height).map(move |at| {
            self.rasterizer
                .buffer
                .nearness(at % width, height - 1 - at / width)
                .map_or(f32::INFINITY, distance)
        })
    }
}
