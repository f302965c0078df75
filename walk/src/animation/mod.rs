//! A model's tree of nodes, the clips that move them, and the meshes that are skinned to them.

mod bounds;
mod clip;
mod pose;
mod skin;

pub use bounds::skin_bounds;
pub use clip::{Channel, Clip, Interpolation, Property};
pub use pose::{RigPose, decompose};
pub use skin::{Influence, SkinnedMesh};

use std::sync::Arc;

use glam::{Affine3A, Vec3};

use crate::{Model, Transform};

/// One of a model's nodes. Their numbers rise from parent to child.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(u32);

impl NodeId {
    /// The node at this place in [`Model::nodes`].
    pub const fn new(index: usize) -> Self {
        Self(if index < u32::MAX as usize { index as u32 } else { u32::MAX })
    }

    /// Its place in [`Model::nodes`].
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// An object, an empty or a bone of a model, as it is at rest.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ModelNode {
    /// What its author called it. It may be empty.
    pub name: String,
    /// The node that carries it.
    pub parent: Option<NodeId>,
    /// Where its pivot is in its parent's space, or else in the model's.
    pub transform: Transform,
    /// Factors along its own axes, for it and all beneath it.
    pub scale: Vec3,
}

impl ModelNode {
    // Hidden because only importers make rigs.
    #[doc(hidden)]
    pub fn new(name: String, parent: Option<NodeId>, transform: Transform, scale: Vec3) -> Self {
        Self { name, parent, transform, scale }
    }
}

/// A part that moves with one node.
#[derive(Clone, Copy, Debug)]
pub struct RigidPart {
    /// Its index in the model.
    pub part: usize,
    /// The node that carries it.
    pub node: NodeId,
    /// From its mesh's space to the node's.
    pub offset: Affine3A,
}

/// What moves the parts of a model. Whoever makes one sees to it that every index in it is in range, and that parents
/// come before their children.
#[derive(Debug, Default)]
pub struct Rig {
    /// The nodes.
    pub nodes: Vec<ModelNode>,
    /// The clips, each numbered by its place here.
    pub clips: Vec<Clip>,
    /// In the order of their parts.
    pub rigid: Vec<RigidPart>,
    /// In the order of their parts.
    pub skinned: Vec<SkinnedMesh>,
}

impl Rig {
    /// How many parts it moves. They are the first of its model.
    pub fn part_count(&self) -> usize {
        self.rigid.len() + self.skinned.len()
    }

    /// Whether `clip` is one of its own.
    pub fn has_clip(&self, clip: &Clip) -> bool {
        self.clips.get(clip.number()) == Some(clip)
    }
}

impl Model {
    // Hidden because only importers make rigs.
    #[doc(hidden)]
    #[must_use]
    pub fn with_rig(self, rig: Rig) -> Self {
        Self { rig: Some(Arc::new(rig)), ..self }
    }

    // Hidden because `Rig` is not part of the stable API.
    #[doc(hidden)]
    pub fn rig(&self) -> Option<&Rig> {
        self.rig.as_deref()
    }

    // Hidden for the same reason.
    #[doc(hidden)]
    pub fn shared_rig(&self) -> Option<Arc<Rig>> {
        self.rig.clone()
    }

    /// Its nodes, parents first. Only a model that was read from a file has any.
    pub fn nodes(&self) -> &[ModelNode] {
        self.rig().map_or(&[], |rig| &rig.nodes)
    }

    /// The first node of this name.
    pub fn node(&self, name: &str) -> Option<NodeId> {
        self.nodes().iter().position(|node| node.name == name).map(NodeId::new)
    }

    /// The node that a part belongs to: the one that holds its mesh, or if that has no name, the nearest above it
    /// that has one.
    pub fn node_of_part(&self, part: usize) -> Option<NodeId> {
        let rig = self.rig()?;
        let holder = match rig.rigid.binary_search_by_key(&part, |rigid| rigid.part) {
            Ok(place) => rig.rigid[place].node,
            Err(_) => self.skinned_mesh(part)?.node,
        };
        let mut chain = std::iter::successors(Some(holder), |node| rig.nodes[node.index()].parent);
        chain.find(|node| !rig.nodes[node.index()].name.is_empty()).or(Some(holder))
    }

    /// The first of its [`parts`](Self::parts) that [belongs to](Self::node_of_part) the node of this name.
    pub fn part(&self, name: &str) -> Option<usize> {
        let is_named = |node: NodeId| self.nodes()[node.index()].name == name;
        (0..self.parts.len()).find(|&part| self.node_of_part(part).is_some_and(is_named))
    }

    /// Its animations, in the order of its file.
    pub fn clips(&self) -> &[Clip] {
        self.rig().map_or(&[], |rig| &rig.clips)
    }

    /// The first clip of this name.
    pub fn clip(&self, name: &str) -> Option<&Clip> {
        self.clips().iter().find(|clip| clip.name() == name)
    }

    /// The meshes that its joints bend. Each has a host-drawn part.
    pub fn skinned_meshes(&self) -> &[SkinnedMesh] {
        self.rig().map_or(&[], |rig| &rig.skinned)
    }

    /// The skinned mesh of a part, if it has one.
    pub fn skinned_mesh(&self, part: usize) -> Option<&SkinnedMesh> {
        let meshes = self.skinned_meshes();
        meshes.binary_search_by_key(&part, SkinnedMesh::part).ok().map(|place| &meshes[place])
    }
}
