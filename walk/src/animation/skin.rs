//! Meshes that joints bend. The engine finds their matrices and their bounds, and the host draws them.

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat4};

use super::{NodeId, RigPose};
use crate::{Aabb, Mesh};

/// The joints that move one vertex. Its layout is fixed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Influence {
    /// Indices into [`SkinnedMesh::joints`], and into a pose's joint matrices. Even an unused one is in range.
    pub joints: [u16; 4],
    /// The share of each. They add up to 1.
    pub weights: [f32; 4],
}

/// A mesh of a model that joints bend. A vertex is posed by the weighted sum of its joints' matrices.
#[derive(Debug)]
pub struct SkinnedMesh {
    part: usize,
    pub(super) node: NodeId,
    mesh: Mesh,
    influences: Vec<Influence>,
    joints: Vec<NodeId>,
    inverse_binds: Vec<Affine3A>,
    /// Each joint that moves a vertex, with the box in its own space of all that it moves.
    pub(super) boxes: Vec<(NodeId, Aabb)>,
}

impl SkinnedMesh {
    /// The [tag](crate::HostMesh::tag) that its part's mesh comes with.
    pub const TAG: u64 = u64::MAX;

    /// `influences` has one for each vertex, and `joints` each joint with its inverse bind matrix.
    // Hidden because only importers make rigs.
    #[doc(hidden)]
    pub fn new(
        part: usize,
        node: NodeId,
        mesh: Mesh,
        influences: Vec<Influence>,
        joints: Vec<(NodeId, Affine3A)>,
    ) -> Self {
        let (joints, inverse_binds): (Vec<_>, Vec<_>) = joints.into_iter().unzip();
        let mut boxes: Vec<Option<Aabb>> = vec![None; joints.len()];
        for (vertex, influence) in mesh.vertices().iter().zip(&influences) {
            for slot in (0..4).filter(|&slot| influence.weights[slot] > 0.0) {
                let joint = usize::from(influence.joints[slot]);
                let point = Aabb::around([inverse_binds[joint].transform_point3(vertex.position)]);
                boxes[joint] = Some(boxes[joint].unwrap_or(point).union(point));
            }
        }
        let boxes = joints.iter().zip(boxes).filter_map(|(&joint, bounds)| Some((joint, bounds?))).collect();
        Self { part, node, mesh, influences, joints, inverse_binds, boxes }
    }

    /// The index of its host-drawn part in the model.
    pub fn part(&self) -> usize {
        self.part
    }

    /// Its vertices, indices and materials, as it was bound.
    pub fn mesh(&self) -> &Mesh {
        &self.mesh
    }

    /// One for each of the mesh's [vertices](Mesh::vertices).
    pub fn influences(&self) -> &[Influence] {
        &self.influences
    }

    /// The node of each joint.
    pub fn joints(&self) -> &[NodeId] {
        &self.joints
    }
}

impl RigPose {
    /// For each joint, the matrix from the mesh as it was bound to the model's space.
    pub fn joint_matrices(&self, mesh: &SkinnedMesh) -> impl Iterator<Item = Mat4> {
        mesh.joints
            .iter()
            .zip(&mesh.inverse_binds)
            .map(|(&joint, &inverse)| (self.node(joint) * inverse).into())
    }

    /// A box in the model's space that holds a skinned mesh, since each vertex is a weighted mean of points in it.
    pub fn skin_bounds(&self, mesh: &SkinnedMesh) -> Aabb {
        let boxes = mesh.boxes.iter().map(|&(joint, bounds)| bounds.transformed(self.node(joint)));
        boxes.reduce(Aabb::union).unwrap_or_default()
    }
}
