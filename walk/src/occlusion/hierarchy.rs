//! A hierarchy of boxes over a mesh's polygons, with eight children to a node.
//!
//! Searches use [`crate::bvh`]. This one is wide so that a node is one vector test, and has a leaf for each polygon.

use glam::Vec3;

use super::LANES;
use super::boxes::BoxLanes;
use super::cones::ConeLanes;
use super::polygons::Polygon;
use crate::{Aabb, Span};

/// A node's child: another node, or a polygon, by its place in the hierarchy's order.
#[derive(Clone, Copy)]
pub(super) enum Below {
    Node(usize),
    Polygon(usize),
}

/// A [`Below`] in four bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Child(u32);

impl Child {
    const POLYGON: u32 = 1 << 31;
    pub const ROOT: Self = Self(0);

    #[inline(always)]
    pub fn get(self) -> Below {
        match self.0.checked_sub(Self::POLYGON) {
            Some(place) => Below::Polygon(place as usize),
            None => Below::Node(self.0 as usize),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub(super) struct Node {
    pub boxes: BoxLanes,
    pub cones: ConeLanes,
    pub children: [Child; LANES],
    /// The places of all the polygons below it.
    pub polygons: Span,
    /// The diagonal of its box.
    pub size: f32,
    /// The cluster of those polygons, if they all have the same.
    pub cluster: Option<u16>,
}

#[derive(Clone, Copy)]
struct Item {
    bounds: Aabb,
    number: u32,
}

/// The nodes over these polygons, root first, and the polygons' numbers in the order that the nodes name them.
/// Polygons that are near in that order are near in space.
pub(super) fn build(polygons: &[&Polygon]) -> (Vec<Node>, Vec<u32>) {
    let mut items: Vec<Item> =
        polygons.iter().zip(0..).map(|(polygon, number)| Item { bounds: polygon.bounds(), number }).collect();
    let mut nodes = Vec::new();
    push_node(&mut nodes, polygons, &mut items, 0);
    (nodes, items.iter().map(|item| item.number).collect())
}

fn bounds_of(items: &[Item]) -> Aabb {
    items.iter().fold(Aabb::NOWHERE, |all, item| all.union(item.bounds))
}

fn half_area(bounds: Aabb) -> f32 {
    let size = bounds.max - bounds.min;
    size.dot(Vec3::new(size.y, size.z, size.x))
}

/// Appends the node over `items`, which start at place `first`, and then all below it.
fn push_node(nodes: &mut Vec<Node>, polygons: &[&Polygon], items: &mut [Item], first: usize) -> Child {
    let mut groups: Vec<_> = (0..items.len().min(LANES)).map(|at| (at..at + 1, items[at].bounds)).collect();
    if items.len() > LANES {
        // Split the group with the largest box, until there are eight or each fits in one node.
        groups = vec![(0..items.len(), bounds_of(items))];
        while groups.len() < LANES {
            let room = LANES + 1 - groups.len();
            let worth_splitting =
                |&at: &usize| groups[at].0.len() > LANES || (2..=room).contains(&groups[at].0.len());
            let area = |&at: &usize| half_area(groups[at].1).to_bits();
            let Some(at) = (0..groups.len()).filter(worth_splitting).max_by_key(area) else { break };
            let range = groups[at].0.clone();
            let middle = range.start + split(&mut items[range.clone()]);
            let halves = [range.start..middle, middle..range.end];
            groups.splice(at..=at, halves.map(|half| (half.clone(), bounds_of(&items[half]))));
        }
    }
    let place = nodes.len();
    let Aabb { min, max } = bounds_of(items);
    nodes.push(Node {
        polygons: Span::new(first, first + items.len()),
        size: min.distance(max),
        ..Node::default()
    });
    for (lane, (range, bounds)) in groups.into_iter().enumerate() {
        nodes[place].cones.set(
            lane,
            bounds,
            items[range.clone()].iter().map(|item| polygons[item.number as usize]),
        );
        let start = first + range.start;
        nodes[place].children[lane] = match range.len() {
            1 => Child(Child::POLYGON + start as u32),
            _ => push_node(nodes, polygons, &mut items[range], start),
        };
        nodes[place].boxes.push(bounds);
    }
    Child(place as u32)
}

/// Reorders two or more items into two groups by the surface area heuristic, and gives the size of the first.
fn split(items: &mut [Item]) -> usize {
    const BINS: usize = 16;
    let centers = Aabb::around(items.iter().map(|item| item.bounds.center()));
    let scale = BINS as f32 / (centers.max - centers.min).max(Vec3::splat(1e-6));
    let bin_of = |item: &Item, axis: usize| {
        (((item.bounds.center()[axis] - centers.min[axis]) * scale[axis]) as usize).min(BINS - 1)
    };
    // Each side gets a sixteenth or more, which bounds the depth.
    let least = items.len().div_ceil(16);
    let mut best = None;
    for axis in 0..3 {
        let mut bins = [(Aabb::NOWHERE, 0); BINS];
        for item in &*items {
            let bin = &mut bins[bin_of(item, axis)];
            *bin = (bin.0.union(item.bounds), bin.1 + 1);
        }
        let join = |a: (Aabb, usize), b: (Aabb, usize)| (a.0.union(b.0), a.1 + b.1);
        let mut from = bins;
        for bin in (0..BINS - 1).rev() {
            from[bin] = join(bins[bin], from[bin + 1]);
        }
        let mut below = bins[0];
        for bin in 1..BINS {
            let cost = half_area(below.0) * below.1 as f32 + half_area(from[bin].0) * from[bin].1 as f32;
            if below.1.min(from[bin].1) >= least && best.is_none_or(|(lowest, _, _)| cost < lowest) {
                best = Some((cost, axis, bin));
            }
            below = join(below, bins[bin]);
        }
    }
    let Some((_, axis, bin)) = best else {
        let axis = (centers.max - centers.min).max_position();
        items.sort_by(|a, b| a.bounds.center()[axis].total_cmp(&b.bounds.center()[axis]));
        return items.len() / 2;
    };
    let mut count = 0;
    for at in 0..items.len() {
        if bin_of(&items[at], axis) < bin {
            items.swap(count, at);
            count += 1;
        }
    }
    count
}
