//! Where the nodes of a rig are at one moment, and the parts with them.

use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3A, Vec4};

use super::{Clip, NodeId, Property, Rig, RigidPart};
use crate::invalid::MAX_COORDINATE;
use crate::{Invalid, Transform, require};

/// A part's scale must be positive, so one that a clip flattens keeps this share of its largest factor.
const LEAST_SHARE: f32 = 1e-6;
/// One that a clip shrinks to nothing keeps this scale, at which the largest mesh is far smaller than a pixel.
const LEAST_SCALE: f32 = 1e-12;

/// A pose of one [`Rig`]. Once made, it allocates nothing.
#[derive(Clone)]
pub struct RigPose {
    /// Each node's transform and scale, in its parent's space.
    pub(super) locals: Vec<(Transform, Vec3)>,
    /// From each node's space to the model's, as of the last [`propagate`](Self::propagate).
    globals: Vec<Affine3A>,
}

impl RigPose {
    /// The pose at rest.
    pub fn new(rig: &Rig) -> Self {
        let locals = rig.nodes.iter().map(|node| (node.transform, node.scale)).collect();
        let mut pose = Self { locals, globals: vec![Affine3A::IDENTITY; rig.nodes.len()] };
        pose.propagate(rig);
        pose
    }

    /// Puts every node at rest, and then plays each clip at its time, in order.
    pub fn play(&mut self, rig: &Rig, clips: &[(&Clip, f32)]) {
        self.locals
            .iter_mut()
            .zip(&rig.nodes)
            .for_each(|(local, node)| *local = (node.transform, node.scale));
        for &(clip, seconds) in clips {
            for channel in clip.channels() {
                let value = channel.sample(seconds.max(0.0));
                let (transform, scale) = &mut self.locals[channel.node.index()];
                match channel.property {
                    Property::Translation => transform.position = value.truncate(),
                    Property::Rotation => transform.rotation = Quat::from_vec4(value.normalize_or(Vec4::W)),
                    Property::Scale => *scale = value.truncate(),
                }
            }
        }
        self.propagate(rig);
    }

    /// Becomes `base`, with some nodes put elsewhere in their parents' spaces.
    pub fn amend(&mut self, rig: &Rig, base: &Self, nodes: impl Iterator<Item = (NodeId, Transform)>) {
        self.locals.copy_from_slice(&base.locals);
        nodes.for_each(|(node, transform)| self.locals[node.index()].0 = transform);
        self.propagate(rig);
    }

    fn propagate(&mut self, rig: &Rig) {
        for (index, (node, &(transform, scale))) in rig.nodes.iter().zip(&self.locals).enumerate() {
            let local = transform.to_affine(scale);
            self.globals[index] = node.parent.map_or(local, |parent| self.globals[parent.index()] * local);
        }
    }

    /// Refuses a pose that takes a node out of range.
    pub fn check(&self, rig: &Rig) -> Result<(), Invalid> {
        for (index, (node, affine)) in rig.nodes.iter().zip(&self.globals).enumerate() {
            require!(
                affine.is_finite() && affine.translation.abs().max_element() <= MAX_COORDINATE,
                format_args!("node {index} ({:?})", node.name),
                "is at {}; keep it within {MAX_COORDINATE} m of the model's origin, at a finite scale",
                affine.translation
            );
        }
        Ok(())
    }

    /// From a node's space to the model's.
    pub fn node(&self, node: NodeId) -> Affine3A {
        self.globals[node.index()]
    }

    /// The transform and scale of a part. They leave out any shear and any mirroring that its mesh does not have.
    pub fn part(&self, part: &RigidPart) -> (Transform, Vec3) {
        let (transform, scale) = decompose(self.node(part.node) * part.offset);
        let least = (scale.abs().max_element() * LEAST_SHARE).max(LEAST_SCALE);
        (transform, scale.abs().max(Vec3::splat(least)))
    }
}

/// A transform, and a scale that comes before it. Together they are `affine` unless that shears. If it mirrors, the
/// scale's z is negative. Axes that it flattens get a factor of 0.
pub fn decompose(affine: Affine3A) -> (Transform, Vec3) {
    let Mat3A { x_axis, y_axis, z_axis } = affine.matrix3;
    let x = x_axis.try_normalize().or_else(|| y_axis.cross(z_axis).try_normalize());
    let x =
        x.or_else(|| Some((y_axis + z_axis).try_normalize()?.any_orthonormal_vector())).unwrap_or(Vec3A::X);
    let across = |axis: Vec3A| axis.reject_from_normalized(x).try_normalize();
    let z = across(x.cross(y_axis)).or_else(|| across(z_axis)).or_else(|| across(Vec3A::Z));
    let z = z.unwrap_or_else(|| x.any_orthonormal_vector());
    let y = z.cross(x);
    let rotation = Quat::from_mat3a(&Mat3A::from_cols(x, y, z)).normalize();
    let transform = Transform { position: affine.translation.into(), rotation };
    (transform, Vec3::new(x.dot(x_axis), y.dot(y_axis), z.dot(z_axis)))
}
