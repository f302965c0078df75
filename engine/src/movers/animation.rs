//! Playing a mover's clips, and posing its nodes.

use framewalk_walk::animation::{Rig, RigPose};
use framewalk_walk::block::check_part;
use framewalk_walk::invalid::checked_transform;
use framewalk_walk::{Aabb, Clip, Invalid, Mesh, Model, NodeId, Transform, require};
use glam::{Affine3A, Mat4, Vec3};

use super::Mover;
use crate::{Error, MoverId, World};

/// A skinned part's box that a pose leaves is grown this share of its longest side past the pose, so that it is seldom
/// grown again.
const HEADROOM: f32 = 0.2;

/// The pose of a mover whose model has nodes.
pub(super) struct Animation {
    pub pose: RigPose,
    /// The pose that is being made. It takes the place of the other once it is known to be in range.
    next: RigPose,
    /// The transform and scale of each rigid part in `next`.
    placements: Vec<(Transform, Vec3)>,
    /// For each skinned mesh.
    joint_matrices: Vec<Vec<Mat4>>,
}

impl Animation {
    /// At rest. `None` if the model has no nodes.
    pub fn of(model: &Model) -> Option<Box<Self>> {
        let rig = model.rig()?;
        let pose = RigPose::new(rig);
        let joint_matrices = rig.skinned.iter().map(|mesh| pose.joint_matrices(mesh).collect()).collect();
        let placements = Vec::with_capacity(rig.rigid.len());
        Some(Box::new(Self { next: pose.clone(), pose, placements, joint_matrices }))
    }
}

impl World {
    /// Poses a mover as one of its model's clips has it at a time. Nodes that the clip leaves alone go to rest. Before
    /// its start and after its end a clip holds still; [`Clip::looped`] repeats it. Nothing is allocated.
    ///
    /// # Errors
    /// If the handle is stale, the clip is another model's, the time is not finite, or the pose takes a part out of
    /// range. Nothing has then moved.
    pub fn play(&mut self, mover: MoverId, clip: &Clip, seconds: f32) -> Result<(), Error> {
        self.play_clips(mover, &[(clip, seconds)])
    }

    /// Plays several clips at once, each at its own time. Where two set the same thing, the later one holds. With none
    /// the mover goes to rest.
    ///
    /// # Errors
    /// As [`play`](Self::play).
    pub fn play_clips(&mut self, mover: MoverId, clips: &[(&Clip, f32)]) -> Result<(), Error> {
        let model = &self.movers.get(mover)?.model;
        for &(clip, seconds) in clips {
            let item = format_args!("clip {:?}", clip.name());
            let is_its_own = model.rig().is_some_and(|rig| rig.has_clip(clip));
            require!(is_its_own, item, "is another model's; take it from the model that was spawned");
            require!(seconds.is_finite(), item, "is played at {seconds} s; give a finite time");
        }
        self.change_pose(mover, |rig, _, next| next.play(rig, clips))
    }

    /// Sets where nodes sit in their parents' spaces, as [`ModelNode::transform`](crate::ModelNode::transform) does at
    /// rest. All that is beneath them follows, and the others stay as they are, so call it after [`play`](Self::play).
    ///
    /// # Errors
    /// If the handle is stale, the model lacks a node, or a transform or a part is out of range. Nothing has then moved.
    pub fn pose_nodes(&mut self, mover: MoverId, poses: &[(NodeId, Transform)]) -> Result<(), Error> {
        let row = self.movers.get(mover)?;
        for &(node, transform) in poses {
            row.check_has_node(node)?;
            checked_transform(transform)
                .map_err(|fault| fault.within(format_args!("node {}", node.index())))?;
        }
        let checked =
            poses.iter().filter_map(|&(node, transform)| Some((node, checked_transform(transform).ok()?)));
        self.change_pose(mover, |rig, pose, next| next.amend(rig, pose, checked))
    }

    /// From a node's space to its mover's, as it is posed now.
    ///
    /// # Errors
    /// If the handle is stale, or the model has no such node.
    pub fn node_transform(&self, mover: MoverId, node: NodeId) -> Result<Affine3A, Error> {
        let row = self.movers.get(mover)?;
        row.check_has_node(node)?;
        Ok(row.node_transform(node))
    }

    /// For each joint of a part's [skinned mesh](crate::SkinnedMesh), the matrix from the mesh as it was bound to the
    /// part's space, as the mover is posed now.
    ///
    /// # Errors
    /// If the handle is stale, or the part is not skinned.
    pub fn joint_matrices(&self, mover: MoverId, part: usize) -> Result<&[Mat4], Error> {
        let row = self.movers.get(mover)?;
        let place = row.model.skinned_meshes().binary_search_by_key(&part, |mesh| mesh.part()).ok();
        let matrices = place.zip(row.animation.as_ref()).map(|(place, own)| &own.joint_matrices[place][..]);
        let fault = "is not skinned; `Model::skinned_meshes` has those that are";
        Ok(matrices.ok_or_else(|| Invalid::new(format_args!("part {part}"), fault))?)
    }

    /// `make` gets the rig and the present pose, and writes the next.
    fn change_pose(
        &mut self,
        id: MoverId,
        make: impl FnOnce(&Rig, &RigPose, &mut RigPose),
    ) -> Result<(), Error> {
        let Mover { model, animation, object, .. } = self.movers.get_mut(id)?;
        let Some((rig, animation)) = model.shared_rig().zip(animation.as_deref_mut()) else { return Ok(()) };
        let Animation { pose, next, placements, joint_matrices } = animation;
        make(&rig, pose, next);

        let named = |part: usize| move |fault: Invalid| fault.within(format_args!("part {part}"));
        next.check(&rig)?;
        placements.clear();
        for rigid in &rig.rigid {
            let (transform, scale) = next.part(rigid);
            let transform =
                check_part(&model.parts[rigid.part].mesh, transform, scale).map_err(named(rigid.part))?;
            placements.push((transform, scale));
        }
        let mut larger = Vec::new();
        for skinned in &rig.skinned {
            let (index, part) = (skinned.part(), &model.parts[skinned.part()]);
            if let Some(mesh) = grown_to_hold(&part.mesh, next.skin_bounds(skinned)).map_err(named(index))? {
                check_part(&mesh, part.transform, part.scale).map_err(named(index))?;
                larger.push((index, mesh));
            }
        }

        std::mem::swap(pose, next);
        for (rigid, &placement) in rig.rigid.iter().zip(&*placements) {
            let part = &mut model.parts[rigid.part];
            (part.transform, part.scale) = placement;
        }
        for (skinned, matrices) in rig.skinned.iter().zip(joint_matrices) {
            matrices.clear();
            matrices.extend(pose.joint_matrices(skinned));
        }
        if !larger.is_empty() {
            larger.into_iter().for_each(|(index, mesh)| model.parts[index].mesh = mesh);
            let object = *object;
            self.tables.set_mover_meshes(object, &self.movers.rows[id].model);
        }
        self.refresh(id);
        Ok(())
    }
}

/// A host-drawn mesh with a larger box, if its own does not hold `bounds`.
fn grown_to_hold(mesh: &Mesh, bounds: Aabb) -> Result<Option<Mesh>, Invalid> {
    let Some(mut host) = mesh.host().filter(|_| mesh.bounds().union(bounds) != mesh.bounds()) else {
        return Ok(None);
    };
    let headroom = HEADROOM * (bounds.max - bounds.min).max_element();
    host.bounds = mesh.bounds().union(Aabb { min: bounds.min - headroom, max: bounds.max + headroom });
    mesh.host_triangles()
        .map_or_else(|| Mesh::host_drawn(host), |triangles| Mesh::host_drawn_with_triangles(host, triangles))
        .map(Some)
}

impl Mover {
    pub(super) fn check_has_node(&self, node: NodeId) -> Result<(), Invalid> {
        let (index, nodes) = (node.index(), self.model.nodes().len());
        require!(
            index < nodes,
            format_args!("node {index}"),
            "does not exist; the model has {nodes}, counted from 0"
        );
        Ok(())
    }

    /// Of a node that it has.
    pub(super) fn node_transform(&self, node: NodeId) -> Affine3A {
        self.animation.as_ref().map_or(Affine3A::IDENTITY, |animation| animation.pose.node(node))
    }
}
