//! The bounding volume hierarchy that every search in space goes through.
//!
//! It is built by sorting along a Morton curve and splitting where the codes first differ, after Lauterbach and
//! others, "Fast BVH Construction on GPUs" (2009). The same boxes always give the same tree.

use glam::Vec3;

use crate::Aabb;
use crate::box_tests::SlabTest;
use crate::rays::Ray;

const ITEMS_A_LEAF: usize = 4;

/// Nodes are stored depth first, so a node's first child follows it.
#[derive(Clone, Copy, Debug)]
struct Node {
    bounds: Aabb,
    /// Its first row of [`Bvh::items`]. Its rows end where those of the node `after` start.
    first: u32,
    /// The first node that is not under it. For a leaf that is the next one.
    after: u32,
}

/// A tree over numbered boxes. It keeps only the boxes of its nodes, so a search also gives a few near misses.
#[derive(Clone, Debug, Default)]
pub struct Bvh {
    nodes: Vec<Node>,
    /// The items' numbers, leaf by leaf.
    items: Vec<u32>,
}

impl Bvh {
    /// The tree of these boxes, which are numbered from 0.
    pub fn new(boxes: &[Aabb]) -> Self {
        // A key has the item's Morton code in its high half and its number in the low.
        let mut keys: Vec<u64> = (0..boxes.len() as u64).collect();
        let mut bvh = Self { nodes: Vec::with_capacity(boxes.len().div_ceil(2)), items: Vec::new() };
        if !keys.is_empty() {
            bvh.push_subtree(boxes, &mut keys, 0);
        }
        bvh.nodes.shrink_to_fit();
        bvh.items = keys.into_iter().map(|key| key as u32).collect();
        bvh
    }

    /// The same tree with other numbers for its items.
    #[must_use]
    pub fn renumbered(mut self, number: impl Fn(u32) -> u32) -> Self {
        self.items.iter_mut().for_each(|item| *item = number(*item));
        self
    }

    /// Appends the nodes over `keys`, which start at row `first` of the items, and returns their box.
    fn push_subtree(&mut self, boxes: &[Aabb], keys: &mut [u64], first: usize) -> Aabb {
        let node = self.nodes.len();
        self.nodes.push(Node { bounds: Aabb::NOWHERE, first: first as u32, after: 0 });
        let bounds = if keys.len() <= ITEMS_A_LEAF {
            keys.iter().map(|&key| boxes[key as u32 as usize]).fold(Aabb::NOWHERE, Aabb::union)
        } else {
            let differing = |keys: &[u64]| (keys[0] ^ keys[keys.len() - 1]) >> 32;
            if differing(keys) == 0 {
                sort_by_morton_code(boxes, keys);
            }
            let split = match differing(keys).checked_ilog2() {
                Some(bit) => keys.partition_point(|key| key >> (32 + bit) & 1 == 0),
                None => keys.len() / 2,
            };
            let (low, high) = keys.split_at_mut(split);
            self.push_subtree(boxes, low, first).union(self.push_subtree(boxes, high, first + split))
        };
        (self.nodes[node].bounds, self.nodes[node].after) = (bounds, self.nodes.len() as u32);
        bounds
    }

    /// The items of a node, if it is a leaf.
    #[inline]
    fn leaf(&self, node: usize) -> Option<&[u32]> {
        let Node { first, after, .. } = self.nodes[node];
        let end = || self.nodes.get(node + 1).map_or(self.items.len(), |next| next.first as usize);
        (after as usize == node + 1).then(|| &self.items[first as usize..end()])
    }

    /// The items of each leaf whose box `admits` accepts, along with the boxes of all the nodes above it.
    #[inline]
    pub fn matching(&self, admits: impl Fn(Aabb) -> bool) -> impl Iterator<Item = u32> {
        let (mut next, mut pending) = (0, [].iter());
        std::iter::from_fn(move || {
            loop {
                if let Some(&item) = pending.next() {
                    return Some(item);
                }
                let node = self.nodes.get(next)?;
                if admits(node.bounds) {
                    pending = self.leaf(next).unwrap_or_default().iter();
                    next += 1;
                } else {
                    next = node.after as usize;
                }
            }
        })
    }

    /// The items that may meet a box.
    #[inline]
    pub fn meeting(&self, bounds: Aabb) -> impl Iterator<Item = u32> {
        self.matching(move |node| node.meets(bounds, 0.0))
    }

    /// Visits the items that may come within `reach` of a ray along each axis, roughly near to far. `visit` may
    /// shorten the ray.
    #[inline]
    pub fn cast(&self, ray: &mut Ray, reach: Vec3, visit: impl FnMut(u32, &mut Ray)) {
        if !self.nodes.is_empty() {
            let slabs = SlabTest::new(ray, reach);
            self.cast_by(ray, |bounds, ray| slabs.entry(bounds, ray), visit);
        }
    }

    /// The same, where `entry` says whether and where the ray enters a box.
    #[inline]
    pub fn cast_by(
        &self,
        ray: &mut Ray,
        entry: impl Fn(Aabb, &Ray) -> Option<f32>,
        mut visit: impl FnMut(u32, &mut Ray),
    ) {
        if self.nodes.first().is_some_and(|root| entry(root.bounds, ray).is_some()) {
            self.cast_under(0, ray, &entry, &mut visit);
        }
    }

    fn cast_under(
        &self,
        mut node: usize,
        ray: &mut Ray,
        entry: &impl Fn(Aabb, &Ray) -> Option<f32>,
        visit: &mut impl FnMut(u32, &mut Ray),
    ) {
        loop {
            if let Some(items) = self.leaf(node) {
                return items.iter().for_each(|&item| visit(item, ray));
            }
            let (one, other) = (node + 1, self.nodes[node + 1].after as usize);
            node = match (entry(self.nodes[one].bounds, ray), entry(self.nodes[other].bounds, ray)) {
                (None, None) => return,
                (Some(_), None) => one,
                (None, Some(_)) => other,
                (Some(to_one), Some(to_other)) => {
                    let (near, far) = if to_one <= to_other { (one, other) } else { (other, one) };
                    self.cast_under(near, ray, entry, visit);
                    if to_one.max(to_other) > ray.end {
                        return;
                    }
                    far
                }
            };
        }
    }
}

/// Gives the keys new codes, on a grid of 1,024 cubes a side over their boxes' centres, and sorts them.
fn sort_by_morton_code(boxes: &[Aabb], keys: &mut [u64]) {
    let spread_bits = |mut bits: u32| {
        for (shift, mask) in [(16, 0x0300_00FF), (8, 0x0300_F00F), (4, 0x030C_30C3), (2, 0x0924_9249)] {
            bits = (bits | bits << shift) & mask;
        }
        bits
    };
    let centers = Aabb::around(keys.iter().map(|&key| boxes[key as u32 as usize].center()));
    let side = (centers.max - centers.min).max_element();
    for key in keys.iter_mut() {
        let bounds = boxes[*key as u32 as usize];
        let cube =
            ((bounds.center() - centers.min) * (1024.0 / side)).as_uvec3().min(glam::UVec3::splat(1023));
        // Large items go in a branch of their own, or each would swell the boxes of many small ones.
        let is_large = (bounds.max - bounds.min).max_element() > side / 4.0;
        let code = u32::from(is_large) << 30
            | spread_bits(cube.x) << 2
            | spread_bits(cube.y) << 1
            | spread_bits(cube.z);
        *key = u64::from(code) << 32 | u64::from(*key as u32);
    }
    keys.sort_unstable();
}

/// Items, each in a box, with a [`Bvh`] over them.
#[derive(Clone, Debug)]
pub struct Tree<T> {
    bvh: Bvh,
    boxes: Vec<Aabb>,
    items: Vec<T>,
}

impl<T> Tree<T> {
    /// The tree of the items.
    pub fn new(items: Vec<(Aabb, T)>) -> Self {
        let (boxes, items): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        Self { bvh: Bvh::new(&boxes), boxes, items }
    }

    /// The items whose boxes meet a box.
    pub fn meeting(&self, bounds: Aabb) -> impl Iterator<Item = &T> {
        let rows = self.bvh.meeting(bounds).map(|row| row as usize);
        rows.filter(move |&row| self.boxes[row].meets(bounds, 0.0)).map(|row| &self.items[row])
    }

    /// Visits each item whose box the ray enters, roughly near to far. `visit` may shorten the ray.
    pub fn search(&self, ray: &mut Ray, visit: impl FnMut(&T, &mut Ray)) {
        self.search_within(ray, Vec3::ZERO, visit);
    }

    /// The same, with every box grown by `reach`.
    pub fn search_within(&self, ray: &mut Ray, reach: Vec3, mut visit: impl FnMut(&T, &mut Ray)) {
        let slabs = SlabTest::new(ray, reach);
        self.bvh.cast(ray, reach, |row, ray| {
            if slabs.entry(self.boxes[row as usize], ray).is_some() {
                visit(&self.items[row as usize], ray);
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn point(rng: &mut fastrand::Rng, size: f32) -> Vec3 {
        (Vec3::new(rng.f32(), rng.f32(), rng.f32()) - 0.5) * size
    }

    /// Boxes of all sizes, with a tight cluster and many that are the same.
    fn boxes(rng: &mut fastrand::Rng, count: usize) -> Vec<Aabb> {
        let random_box = |_| {
            let spread = [0.0, 0.01, 100.0][rng.usize(..3)];
            let (min, size) = (point(rng, spread), spread * rng.f32().powi(4));
            Aabb { min, max: min + point(rng, size).abs() }
        };
        (0..count).map(random_box).collect()
    }

    #[test]
    fn searches_find_what_a_scan_finds() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 1, 4, 5, 37, 2000] {
            let boxes = boxes(&mut rng, count);
            let tree = Tree::new(boxes.iter().copied().zip(0..count).collect());
            for _ in 0..100 {
                let near = Aabb::around([point(&mut rng, 80.0), point(&mut rng, 80.0)]);
                let mut found: Vec<_> = tree.meeting(near).copied().collect();
                found.sort_unstable();
                assert!(found.into_iter().eq((0..count).filter(|&row| boxes[row].meets(near, 0.0))));

                let mut ray = Ray::new(point(&mut rng, 100.0), point(&mut rng, 3.0).round());
                let (slabs, mut found) = (SlabTest::new(&ray, Vec3::ONE), Vec::new());
                tree.search_within(&mut ray, Vec3::ONE, |&row, _| found.push(row));
                found.sort_unstable();
                assert!(
                    found.into_iter().eq((0..count).filter(|&row| slabs.entry(boxes[row], &ray).is_some()))
                );
            }
        }
    }

    #[test]
    fn a_search_among_fine_detail_in_a_vast_scene_opens_few_nodes() {
        let tile = |index: usize| {
            let min = Vec3::new((index * 77 % 256) as f32, (index / 256) as f32, 0.0) * 0.001;
            Aabb { min, max: min + 0.001 }
        };
        let far = Aabb { min: Vec3::splat(9000.0), max: Vec3::splat(9001.0) };
        let bvh = Bvh::new(&(0..1 << 16).map(tile).chain([far]).collect::<Vec<_>>());
        let opened = std::cell::Cell::new(0);
        let admits = |bounds: Aabb| {
            opened.set(opened.get() + 1);
            bounds.meets(tile(30_000), 0.0)
        };
        assert!(bvh.matching(admits).filter(|&item| item == 30_000).count() == 1);
        assert!(opened.get() < 150, "{} nodes", opened.get());
    }
}
