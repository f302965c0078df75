//! A whole file as one model: a part for each mesh, with the nodes and clips that move them.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use framewalk_walk::animation::{Rig, RigPose, RigidPart, decompose, skin_bounds};
use framewalk_walk::block::{MAX_PARTS, checked_model};
use framewalk_walk::{
    Blend, HostMesh, Influence, Invalid, MaterialDesc, Mesh, Model, ModelNode, NodeId, Part, SkinnedMesh,
    Transform, require, y_up,
};
use glam::{Affine3A, Mat3A, Quat, Vec3, Vec3Swizzles};
use gltf_json::Node;

use super::document::{Document, look_up};
use super::geometry::Geometry;
use super::materials::{Materials, Restyle};
use super::meshes::{BoundMesh, Meshes};
use super::nodes::{descend, hierarchy, item, local_transform, placed_meshes, top_nodes};
use super::{clips, extensions};
use crate::files::{FileError, Warning, Warnings};

/// The most that a model's clips may be, times its nodes, parts and joints. Each clip is played to find its bounds.
const MAX_POSED: usize = 1 << 22;
/// Matrices that differ by less than this share are the same, after a chain of 32-bit products.
const ROUNDING: f32 = 1e-4;
/// A part is seen to be sheared if an axis leans by more than this share of the longest.
const VISIBLE_SHEAR: f32 = 0.01;

/// What a glTF file holds as a model. `World::spawn` takes it as it is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelFile {
    /// The model.
    pub model: Model,
    /// What was passed over.
    pub warnings: Vec<Warning>,
}

impl From<ModelFile> for Model {
    fn from(file: ModelFile) -> Self {
        file.model
    }
}

/// Reads the scene of a `.gltf` or a `.glb` as one model, with its nodes, clips and skins. Its origin is the file's,
/// and its axes are those that Blender shows. Names mean nothing here: there are no rooms or portals.
///
/// # Errors
/// As [`read`](super::read), and if an animation is malformed.
pub fn read_model(path: impl AsRef<Path>) -> Result<ModelFile, FileError> {
    read_model_with_materials(path, |_| ())
}

/// Like [`read_model`], and `restyle` may change each material, as in [`read_with_materials`](super::read_with_materials).
///
/// # Errors
/// As for `read_model`.
pub fn read_model_with_materials(
    path: impl AsRef<Path>,
    restyle: impl FnMut(&mut MaterialDesc),
) -> Result<ModelFile, FileError> {
    let (model, warnings) = super::read_as(path.as_ref(), restyle, import)?;
    Ok(ModelFile { model, warnings })
}

fn import(mut document: Document, restyle: Restyle<'_>, warnings: &mut Warnings) -> Result<Model, Invalid> {
    let materials = Materials::new(&document, placed_meshes(&document)?, restyle)?;
    document.load_buffers()?;
    let (animations, document) = (std::mem::take(&mut document.animations), &document);
    extensions::warn_of_unread(&document.root, warnings);

    let nodes = &document.root.nodes;
    let (mut rig, mut ids) = (Rig::default(), vec![NodeId::new(0); nodes.len()]);
    for (index, parent) in hierarchy(document)? {
        let node = model_node(&nodes[index], parent.map(|parent| ids[parent]));
        let (kept, authored) = (node.transform.to_affine(node.scale), local_transform(&nodes[index]));
        require!(
            authored.is_finite(),
            item(&nodes[index], index),
            "has a transform that is not finite; set it again"
        );
        if is_sheared(authored, kept) {
            warnings.dropped(item(&nodes[index], index), "the shear of a node's matrix");
        }
        ids[index] = NodeId::new(rig.nodes.len());
        rig.nodes.push(node);
    }

    let (meshes, rest) = (Meshes::new(document, materials), RigPose::new(&rig));
    rest.check(&rig)?;
    let mut builder = Builder { meshes, ids, rest, rig, made: HashMap::new(), parts: Vec::new() };
    let tops = top_nodes(document)?;
    tops.iter().try_for_each(|&top| look_up("node", nodes, top).map(drop))?;
    for (index, _) in descend(nodes, tops) {
        let node = &nodes[index];
        builder.take(node, index, warnings).map_err(|fault| fault.within(item(node, index)))?;
        if node.extensions.as_ref().is_some_and(|all| all.khr_lights_punctual.is_some()) {
            warnings.dropped(item(node, index), "lamps");
        }
    }
    let Builder { mut rig, ids, mut parts, .. } = builder;
    if parts.is_empty() {
        warnings.add("the scene", "has nothing to draw");
    }

    let joints: usize = rig.skinned.iter().map(|mesh| mesh.joints().len()).sum();
    let (count, posed) = (animations.len(), rig.nodes.len() + parts.len() + joints);
    require!(
        count.saturating_mul(posed) <= MAX_POSED,
        "animations",
        "there are {count}, for {posed} nodes, parts and joints; keep the product to at most {MAX_POSED}"
    );
    rig.clips = clips::read(document, animations, &ids, warnings)?;
    warn_of_shear(&rig, warnings);
    for (skinned, bounds) in rig.skinned.iter().zip(skin_bounds(&rig)) {
        let mut host = HostMesh::new(bounds, SkinnedMesh::TAG);
        host.blended = skinned.mesh().materials().iter().any(|material| material.blend != Blend::Opaque);
        let named = |fault: Invalid| fault.within(format_args!("part {}", skinned.part()));
        parts[skinned.part()].mesh = Mesh::host_drawn(host).map_err(named)?;
    }
    checked_model(Model::new(parts).with_rig(rig))
}

/// A node's own three properties are kept as they are, since a clip may replace only one of them.
fn model_node(node: &Node, parent: Option<NodeId>) -> ModelNode {
    let (transform, scale) = match node.matrix {
        Some(_) => decompose(local_transform(node)),
        None => {
            let position = y_up::to_engine(node.translation.map_or(Vec3::ZERO, Vec3::from));
            let rotation = node.rotation.map_or(Quat::IDENTITY, |xyzw| Quat::from_array(xyzw.0).normalize());
            let scale = node.scale.map_or(Vec3::ONE, Vec3::from).xzy();
            (Transform { position, rotation: y_up::rotation_to_engine(rotation) }, scale)
        }
    };
    ModelNode::new(node.name.clone().unwrap_or_default(), parent, transform, scale)
}

struct Builder<'a> {
    meshes: Meshes<'a>,
    /// The model's node for each of the file's.
    ids: Vec<NodeId>,
    rest: RigPose,
    rig: Rig,
    /// By geometry, and by the bits of the matrix that is baked into it.
    made: HashMap<(*const Geometry, [u32; 9]), Mesh>,
    parts: Vec<Part>,
}

impl Builder<'_> {
    fn take(&mut self, node: &Node, index: usize, warnings: &mut Warnings) -> Result<(), Invalid> {
        if let Some(bound) = self.meshes.bound(node, index, warnings)? {
            return self.add_skinned(bound, index, warnings);
        }
        let own = self.meshes.of_node(node, index, Affine3A::IDENTITY, warnings)?;
        let mut instances = own.affines.into_iter().filter(|_| !own.geometry.0.is_empty());
        instances.try_for_each(|instance| self.add_rigid(&own.geometry, self.ids[index], instance))
    }

    fn next_part(&self) -> Result<usize, Invalid> {
        require!(self.parts.len() < MAX_PARTS, "mesh", "takes the model past {MAX_PARTS} parts; join some");
        Ok(self.parts.len())
    }

    fn add_rigid(
        &mut self,
        geometry: &Rc<Geometry>,
        node: NodeId,
        instance: Affine3A,
    ) -> Result<(), Invalid> {
        let baked = mirror_and_shear(self.rest.node(node) * instance);
        let key = (Rc::as_ptr(geometry), baked.matrix3.to_cols_array().map(f32::to_bits));
        let mesh = match self.made.get(&key) {
            Some(mesh) => mesh.clone(),
            None => {
                self.meshes.spend(if baked == Affine3A::IDENTITY { 0 } else { geometry.size() })?;
                let mesh = Geometry::clone(geometry).transformed(baked).to_mesh(Vec3::ZERO)?;
                self.made.entry(key).or_insert(mesh).clone()
            }
        };
        let rigid = RigidPart { part: self.next_part()?, node, offset: instance * baked.inverse() };
        let (transform, scale) = self.rest.part(&rigid);
        self.parts.push(Part::new(mesh).with_transform(transform).with_scale(scale));
        self.rig.rigid.push(rigid);
        Ok(())
    }

    /// Its part gets its host-drawn mesh once the clips are known.
    fn add_skinned(
        &mut self,
        bound: BoundMesh,
        index: usize,
        warnings: &mut Warnings,
    ) -> Result<(), Invalid> {
        let (mut submeshes, weights): (Vec<_>, Vec<_>) = bound.submeshes.into_iter().unzip();
        if submeshes.is_empty() {
            return Ok(());
        }
        submeshes.iter_mut().zip(&weights).for_each(|(submesh, own)| own.keep_fronts(submesh, &bound.rest));
        let (mut by_position, mut is_cut) = (Vec::new(), false);
        let desc = Geometry(submeshes).describe(Vec3::ZERO, |submesh, corner| {
            is_cut |= weights[submesh].of(corner).count() > 4;
            by_position.push(heaviest(weights[submesh].of(corner)));
        });
        if is_cut {
            warnings.dropped(format_args!("node {index}"), "the joints of a vertex past its four heaviest");
        }

        // A mesh makes its own vertices, but keeps its triangles in order, with the backs of two-sided ones after them.
        let mesh = Mesh::new(&desc)?;
        let mut influences = vec![Influence::default(); mesh.vertices().len()];
        for (given, made) in desc.subsets.iter().zip(mesh.subsets()) {
            let backs = given.indices.as_chunks().0.iter().flat_map(|&[a, b, c]| [a, c, b]);
            let vertices = &mesh.indices()[made.indices.start as usize..made.indices.end as usize];
            for (&vertex, position) in vertices.iter().zip(given.indices.iter().copied().chain(backs)) {
                influences[vertex as usize] = by_position[position as usize];
            }
        }
        let joints = bound.joints.iter().map(|joint| (self.ids[joint.node], joint.inverse_bind)).collect();
        self.rig.skinned.push(SkinnedMesh::new(
            self.next_part()?,
            self.ids[index],
            mesh.clone(),
            influences,
            joints,
        ));
        self.parts.push(Part::new(mesh));
        Ok(())
    }
}

/// The four heaviest joints, with weights that add up to 1 again.
fn heaviest(shares: impl Iterator<Item = (u16, f32)>) -> Influence {
    let mut kept = Influence::default();
    for (joint, weight) in shares {
        let lightest =
            (1..4).fold(0, |best, slot| if kept.weights[slot] < kept.weights[best] { slot } else { best });
        if weight > kept.weights[lightest] {
            (kept.joints[lightest], kept.weights[lightest]) = (joint, weight);
        }
    }
    let total: f32 = kept.weights.iter().sum();
    Influence { weights: kept.weights.map(|weight| weight / total), ..kept }
}

/// What a part cannot take from `affine`, so that its mesh must. What is left turns, moves and scales.
fn mirror_and_shear(affine: Affine3A) -> Affine3A {
    let (transform, scale) = decompose(affine);
    let left = Mat3A::from_diagonal(scale.abs().recip())
        * Mat3A::from_quat(transform.rotation.conjugate())
        * affine.matrix3;
    let mirror = Mat3A::from_diagonal(Vec3::ONE.with_z(if scale.z < 0.0 { -1.0 } else { 1.0 }));
    let is_flat = scale.abs().min_element() <= ROUNDING * scale.abs().max_element();
    let matrix3 =
        if is_flat || !left.is_finite() || left.abs_diff_eq(mirror, ROUNDING) { mirror } else { left };
    Affine3A { matrix3, ..Affine3A::IDENTITY }
}

/// Whether `kept` visibly lacks some of the shear or the mirroring of `wanted`.
fn is_sheared(wanted: Affine3A, kept: Affine3A) -> bool {
    let longest = [0, 1, 2].map(|axis| kept.matrix3.col(axis).length()).into_iter().fold(0.0, f32::max);
    wanted.matrix3 != Mat3A::ZERO && !wanted.matrix3.abs_diff_eq(kept.matrix3, VISIBLE_SHEAR * longest)
}

/// Tries each clip at a few times, for parts that it would shear or mirror.
fn warn_of_shear(rig: &Rig, warnings: &mut Warnings) {
    let mut pose = RigPose::new(rig);
    for (number, clip) in rig.clips.iter().enumerate() {
        let shears = [0.0, 0.17, 0.41, 0.63, 0.87, 1.0].into_iter().any(|share| {
            pose.play(rig, &[(clip, share * clip.duration())]);
            rig.rigid.iter().any(|part| {
                let (transform, scale) = pose.part(part);
                is_sheared(pose.node(part.node) * part.offset, transform.to_affine(scale))
            })
        });
        if shears {
            let what = "the shear or mirroring that a clip gives a part, as beneath an uneven scale";
            warnings.dropped(format_args!("animation {number}"), what);
        }
    }
}
