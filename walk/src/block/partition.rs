//! A binary space partition that says which room holds each point of a block.
//!
//! Rooms that were [found](crate::rooms) have no shells. Their walls are objects, and this tree is their shape.

use glam::Vec3;
use smallvec::{SmallVec, smallvec};

use super::polygon::Polygon;
use super::{Cells, Destination};
use crate::geometry::edges;
use crate::{Aabb, Invalid, Plane, require};

/// A point this near a plane is on it, in metres. It is above the rounding of a point in a block.
pub(crate) const ON_PLANE: f32 = 0.0005;

/// The planes of a partition follow a rough wall to within this many metres.
pub(crate) const RELIEF: f32 = 0.015;

/// What lies on one side of a [`PartitionNode`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Branch {
    /// The node with this index, which comes later and has no other parent.
    Node(u32),
    /// The free space of a room, or of the outdoors.
    Open(Destination),
    /// The inside of a wall or of a piece of furniture. A point there counts as in this room, but an eye there
    /// sees every room.
    Solid(Destination),
}

/// A node of a block's [partition](super::BlockDesc::partition).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PartitionNode {
    /// In the block's space.
    pub plane: Plane,
    /// What lies on its positive side, and on its negative side.
    pub sides: [Branch; 2],
}

impl PartitionNode {
    /// A plane with what lies on its positive and its negative side.
    pub fn new(plane: Plane, sides: [Branch; 2]) -> Self {
        Self { plane, sides }
    }
}

/// The end of a branch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    /// The room that it is in, or the outdoors.
    pub space: Destination,
    /// Whether it is the inside of something.
    pub is_solid: bool,
}

impl Leaf {
    /// The free space outdoors.
    pub const OUTDOORS: Self = Self { space: Destination::Outside, is_solid: false };
}

impl From<Leaf> for Branch {
    fn from(leaf: Leaf) -> Self {
        if leaf.is_solid { Self::Solid(leaf.space) } else { Self::Open(leaf.space) }
    }
}

impl Branch {
    /// The index of its node, or else its leaf.
    pub(crate) fn follow(self) -> Result<usize, Leaf> {
        match self {
            Self::Node(node) => Ok(node as usize),
            Self::Open(space) => Err(Leaf { space, is_solid: false }),
            Self::Solid(space) => Err(Leaf { space, is_solid: true }),
        }
    }
}

/// A checked tree, whose root is node 0. With no nodes, all is outdoors.
#[derive(Clone, Debug, Default)]
pub struct Partition {
    pub(crate) nodes: Vec<PartitionNode>,
}

impl Partition {
    /// The tree, and for each of `cells` whether it names that cell.
    pub(super) fn checked(nodes: Vec<PartitionNode>, cells: &Cells) -> Result<(Self, Vec<bool>), Invalid> {
        let (mut has_parent, mut is_named) = (vec![false; nodes.len()], vec![false; cells.number.len()]);
        for (number, PartitionNode { plane, sides }) in nodes.iter().enumerate() {
            let item = format_args!("partition node {number}");
            require!(
                plane.d.is_finite() && (plane.normal.length() - 1.0).abs() < 0.01,
                item,
                "has a plane that is not finite or whose normal is not of length 1; normalise it"
            );
            for side in sides {
                match side.follow() {
                    Ok(child) => require!(
                        child > number
                            && child < nodes.len()
                            && !std::mem::replace(&mut has_parent[child], true),
                        item,
                        "has node {child} as a child; each child is a later node with no other parent"
                    ),
                    Err(Leaf { space: Destination::Cell(cell), .. }) => {
                        let fault =
                            || format!("names cell {cell:04X}, which the block lacks; name one that it has");
                        is_named[cells.index_of(cell).ok_or_else(|| Invalid::new(item, fault()))?.index()] =
                            true;
                    }
                    Err(_) => {}
                }
            }
        }
        Ok((Self { nodes }, is_named))
    }

    /// Whether it has no nodes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub(crate) fn root(&self) -> Branch {
        if self.is_empty() { Branch::Open(Destination::Outside) } else { Branch::Node(0) }
    }

    /// The leaf that holds a point. One that is on a floor is over it, and one on a wall is before it.
    pub fn at(&self, point: Vec3) -> Leaf {
        let (mut branch, lifted) = (self.root(), point + Vec3::Z * ON_PLANE);
        let mut found = loop {
            match branch.follow().map(|node| &self.nodes[node]) {
                Ok(node) => branch = node.sides[usize::from(node.plane.distance(lifted) < 0.0)],
                Err(leaf) => break leaf,
            }
        };
        if found.is_solid {
            let near = Aabb { min: point - ON_PLANE, max: point + ON_PLANE };
            self.all_near(
                |plane| near.reach(plane),
                |leaf| {
                    found = if leaf.is_solid { found } else { leaf };
                    found.is_solid
                },
            );
        }
        found
    }

    /// Whether `test` accepts each leaf that a convex shape may touch. `reach` says how far the shape extends to the
    /// positive side of a plane. The shape is not cut on the way down, so some leaves are near misses.
    #[inline]
    pub fn all_near(&self, reach: impl Fn(Plane) -> f32, mut test: impl FnMut(Leaf) -> bool) -> bool {
        let mut pending: SmallVec<[Branch; 32]> = smallvec![self.root()];
        while let Some(branch) = pending.pop() {
            match branch.follow().map(|node| self.nodes[node]) {
                Ok(PartitionNode { plane, sides }) => {
                    let touched = [plane, plane.flipped()].into_iter().zip(sides);
                    pending.extend(touched.filter(|&(side, _)| reach(side) >= 0.0).map(|(_, branch)| branch));
                }
                Err(leaf) if !test(leaf) => return false,
                Err(_) => {}
            }
        }
        true
    }

    /// Visits the leaves that a triangle of a wall or of a thing on it may be seen from: those within `RELIEF` of it.
    pub fn visit_beside(&self, triangle: [Vec3; 3], mut visit: impl FnMut(Leaf)) {
        let mut pending: SmallVec<[(Branch, Polygon); 16]> = smallvec![(self.root(), triangle[..].into())];
        while let Some((branch, polygon)) = pending.pop() {
            match branch.follow().map(|node| self.nodes[node]) {
                Ok(PartitionNode { plane, sides }) => {
                    for (side, branch) in [plane, plane.flipped()].into_iter().zip(sides) {
                        let part = before(&polygon, Plane { d: side.d + RELIEF, ..side });
                        pending.extend((!part.is_empty()).then_some((branch, part)));
                    }
                }
                Err(leaf) => visit(leaf),
            }
        }
    }

    /// Visits the leaves that a convex polygon runs through. Where it lies between two, it is in both.
    pub fn visit_touched(&self, polygon: &[Vec3], mut visit: impl FnMut(Leaf)) {
        let mut pending: SmallVec<[(Branch, Polygon); 16]> = smallvec![(self.root(), polygon.into())];
        while let Some((mut branch, mut polygon)) = pending.pop() {
            loop {
                let PartitionNode { plane, sides } = match branch.follow() {
                    Ok(node) => self.nodes[node],
                    Err(leaf) => break visit(leaf),
                };
                let heights = polygon.iter().map(|&point| plane.distance(point));
                let (low, high) =
                    heights.fold((0.0_f32, 0.0_f32), |(low, high), at| (low.min(at), high.max(at)));
                let (is_before, is_behind) = (high > ON_PLANE, low < -ON_PLANE);
                branch = sides[usize::from(is_behind && !is_before)];
                if is_before && is_behind {
                    pending.push((sides[1], before(&polygon, plane.flipped())));
                    polygon = before(&polygon, plane);
                } else if !is_before && !is_behind {
                    pending.push((sides[1], polygon.clone()));
                }
            }
        }
    }
}

/// The part of a convex polygon on the positive side of a plane.
fn before(polygon: &[Vec3], plane: Plane) -> Polygon {
    let mut kept = Polygon::new();
    for (from, to) in edges(polygon) {
        let (start, end) = (plane.distance(from), plane.distance(to));
        if start >= 0.0 {
            kept.push(from);
        }
        if (start >= 0.0) != (end >= 0.0) {
            kept.push(from.lerp(to, start / (start - end)));
        }
    }
    kept
}
