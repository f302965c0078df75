//! Copying the trees of the search into one partition.

use super::bsp::NodeView;
use super::flood::Flood;
use crate::block::{Branch, Leaf, PartitionNode};
use crate::{Destination, Plane};

const OUTDOORS: Option<Branch> = Some(Branch::Open(Destination::Outside));

/// A partition in the making.
pub(super) struct Drafts(Vec<Draft>);

impl Default for Drafts {
    fn default() -> Self {
        Self(vec![Draft::End(OUTDOORS)])
    }
}

impl Drafts {
    /// Adds what one flood has found. `spaces` is by region. All trees of a scene make the same cuts, and differ only in
    /// where they have grown.
    pub fn overlay(&mut self, flood: &Flood<'_>, spaces: &[Leaf]) {
        let drafts = flood.bsp.nodes().map(|node| match node {
            NodeView::Cut(plane, first_child) => Draft::Cut(plane.rounded(), [first_child, first_child + 1]),
            NodeView::Leaf(leaf) => Draft::End(Some(spaces[flood.known_region(leaf) as usize].into())),
            NodeView::Unvisited { is_sliver } => Draft::End(OUTDOORS.filter(|_| !is_sliver)),
        });
        let mut new: Vec<_> = drafts.collect();
        for row in (0..new.len()).rev() {
            if let Draft::Cut(_, children) = new[row]
                && let [Draft::End(one), Draft::End(other)] = children.map(|child| new[child as usize])
                && (one == other || one.and(other).is_none())
            {
                new[row] = Draft::End(one.or(other));
            }
        }
        // A flood calls outdoors all that it has not been through, so that is the least that it can know.
        let certainty = |end: &Option<Branch>| match *end {
            OUTDOORS => 0,
            None => 1,
            Some(Branch::Solid(_)) => 2,
            Some(_) => 3,
        };
        let mut pending = vec![(0, 0)];
        while let Some((own, other)) = pending.pop() {
            match (self.0[own as usize], new[other as usize]) {
                (_, Draft::End(OUTDOORS)) => {}
                (Draft::End(known), Draft::End(end)) => {
                    self.0[own as usize] = Draft::End(std::cmp::max_by_key(end, known, certainty));
                }
                (known @ Draft::End(_), Draft::Cut(plane, _)) => {
                    let first = self.0.len() as u32;
                    self.0[own as usize] = Draft::Cut(plane, [first, first + 1]);
                    self.0.extend([known; 2]);
                    pending.push((own, other));
                }
                (Draft::Cut(_, children), Draft::Cut(_, others)) => {
                    pending.extend(children.into_iter().zip(others))
                }
                (Draft::Cut(_, children), Draft::End(_)) => {
                    pending.extend(children.map(|child| (child, other)))
                }
            }
        }
    }

    /// `outdoors` is what the open air outdoors becomes.
    pub fn finish(mut self, outdoors: Leaf) -> Vec<PartitionNode> {
        for draft in self.0.iter_mut().filter(|draft| matches!(draft, Draft::End(OUTDOORS))) {
            *draft = Draft::End(Some(outdoors.into()));
        }
        simplified(&self.0)
    }
}

/// A node of a tree whose root is first, and whose children come after their parents.
#[derive(Clone, Copy)]
pub(super) enum Draft {
    Cut(Plane, [u32; 2]),
    /// `None` if it may be anything.
    End(Option<Branch>),
}

/// The same tree without the planes that have one thing on both sides.
pub(super) fn simplified(drafts: &[Draft]) -> Vec<PartitionNode> {
    // By draft: a leaf, or the draft that takes its place.
    let mut becomes: Vec<Option<Branch>> = vec![None; drafts.len()];
    for (row, draft) in drafts.iter().enumerate().rev() {
        becomes[row] = match *draft {
            Draft::End(branch) => branch,
            Draft::Cut(_, children) => match children.map(|child| becomes[child as usize]) {
                [Some(one), Some(other)] if one != other => Some(Branch::Node(row as u32)),
                [one, other] => one.or(other),
            },
        };
    }
    let (mut nodes, mut pending): (Vec<PartitionNode>, _) = match becomes.first().copied().flatten() {
        Some(Branch::Node(root)) => (Vec::new(), vec![(root, None)]),
        _ => return Vec::new(),
    };
    // Depth first, so that a search reads neighbouring rows.
    while let Some((row, parent)) = pending.pop() {
        let (Draft::Cut(plane, children), number) = (drafts[row as usize], nodes.len()) else { continue };
        let sides = children.map(|child| becomes[child as usize].unwrap_or(Leaf::OUTDOORS.into()));
        if let Some([parent, side]) = parent as Option<[usize; 2]> {
            nodes[parent].sides[side] = Branch::Node(number as u32);
        }
        nodes.push(PartitionNode::new(plane, sides));
        for (side, branch) in sides.into_iter().enumerate().rev() {
            if let Branch::Node(child) = branch {
                pending.push((child, Some([number, side])));
            }
        }
    }
    nodes
}
