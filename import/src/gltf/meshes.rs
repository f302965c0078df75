//! The meshes of the file's nodes, each read once, and a bound on all that is made of them.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::{Aabb, Invalid, require};
use glam::{Affine3A, Vec3};
use gltf_json::Node;
use gltf_json::accessor::ComponentType;
use gltf_json::mesh::{Primitive, Semantic};
use gltf_json::validation::Checked;

use super::document::{Document, look_up};
use super::geometry::{Geometry, Submesh};
use super::materials::Materials;
use super::nodes::{Instances, global_transforms};
use super::primitives::Faces;
use super::skins::{self, Joint, Weights};
use crate::files::Warnings;

/// The most vertices and indices that are read and copied. A small file can name them many times over.
const MAX_SIZE: usize = 1 << 26;
/// The most meshes that nodes and their instances place.
const MAX_PLACED: usize = 1 << 20;
/// A mesh that is quantised to whole numbers is measured in units of this many. It would otherwise seem kilometres wide
/// in its own space, and be too large for its copies to share. It is a power of two, so nothing is rounded.
const QUANTIZED_UNIT: f32 = 1024.0;

/// A mesh's triangles, their box, and how many of the file's units one of theirs is.
type Made = (Rc<Geometry>, Aabb, f32);

/// What a node shows while nothing is animated.
pub struct NodeMesh {
    pub geometry: Rc<Geometry>,
    /// The box of `geometry`.
    pub bounds: Aabb,
    /// Where each copy of it is.
    pub affines: Vec<Affine3A>,
}

/// A skinned node's mesh as it was bound.
pub struct BoundMesh {
    /// The skin's, and then the node itself, which moves the primitives that have no weights.
    pub joints: Vec<Joint>,
    /// Each joint's matrix while nothing is animated.
    pub rest: Vec<Affine3A>,
    pub submeshes: Vec<(Submesh, Weights)>,
}

pub struct Meshes<'a> {
    document: &'a Document,
    materials: Materials<'a>,
    /// By mesh, and by the bits of the morph weights that a node gives in place of the mesh's.
    geometries: HashMap<(usize, Option<Vec<u32>>), Made>,
    /// Where each node is. It is empty until a skin needs it.
    transforms: Vec<Affine3A>,
    size: usize,
    placed: usize,
}

impl<'a> Meshes<'a> {
    pub fn new(document: &'a Document, materials: Materials<'a>) -> Self {
        Self { document, materials, geometries: HashMap::new(), transforms: Vec::new(), size: 0, placed: 0 }
    }

    /// Counts vertices and indices before memory is taken for them.
    pub fn spend(&mut self, size: usize) -> Result<(), Invalid> {
        self.size = self.size.saturating_add(size);
        require!(
            self.size <= MAX_SIZE,
            "mesh",
            "takes the level past {MAX_SIZE} vertices and indices; simplify or split it"
        );
        Ok(())
    }

    /// The triangles of the node `index`, which is at `affine`, with Z up. A skinned mesh is placed by its joints and
    /// not by its node, so it comes in the file's space.
    pub fn of_node(
        &mut self,
        node: &Node,
        index: usize,
        affine: Affine3A,
        warnings: &mut Warnings,
    ) -> Result<NodeMesh, Invalid> {
        if let Some(BoundMesh { rest, submeshes, .. }) = self.bound(node, index, warnings)? {
            let deformed = |(mut submesh, weights): (Submesh, Weights)| {
                weights.deform(&mut submesh, &rest);
                submesh
            };
            let geometry = Geometry(submeshes.into_iter().map(deformed).collect());
            require!(
                geometry.points().all(|point| point.is_finite()),
                "skin",
                "has a joint whose transform is not finite; set it again"
            );
            return Ok(NodeMesh {
                bounds: geometry.bounds(),
                geometry: Rc::new(geometry),
                affines: vec![Affine3A::IDENTITY],
            });
        }
        let Some(mesh) = node.mesh.map(|mesh| mesh.value()) else {
            return Ok(NodeMesh { geometry: Rc::default(), bounds: Aabb::default(), affines: Vec::new() });
        };
        let key =
            (mesh, node.weights.as_ref().map(|own| own.iter().map(|weight| weight.to_bits()).collect()));
        let (geometry, bounds, unit) = match self.geometries.get(&key) {
            Some(made) => made.clone(),
            None => {
                let mut geometry =
                    Geometry(self.submeshes(node, mesh, warnings, |_, _, submesh| Ok(submesh))?);
                let unit = if has_whole_positions(self.document, mesh) { QUANTIZED_UNIT } else { 1.0 };
                let corners = geometry.0.iter_mut().flat_map(|submesh| &mut submesh.corners);
                corners.for_each(|corner| corner.position /= unit);
                let bounds = geometry.bounds();
                self.geometries.entry(key).or_insert((Rc::new(geometry), bounds, unit)).clone()
            }
        };
        let instances = Instances::of(self.document, node)?;
        self.placed += instances.count;
        require!(self.placed <= MAX_PLACED, "mesh", "takes the level past {MAX_PLACED} meshes; join some");
        if instances.has_colors {
            warnings.dropped(format_args!("node {index}"), "the colours of instances");
        }
        let place = |instance| affine * instance * Affine3A::from_scale(Vec3::splat(unit));
        let affines = instances.transforms(self.document)?.into_iter().map(place).collect();
        Ok(NodeMesh { geometry, bounds, affines })
    }

    /// `None` unless the node `index` has a skin, and a mesh with weights.
    pub fn bound(
        &mut self,
        node: &Node,
        index: usize,
        warnings: &mut Warnings,
    ) -> Result<Option<BoundMesh>, Invalid> {
        let document = self.document;
        let Some((skin, mesh)) = node.skin.zip(node.mesh) else { return Ok(None) };
        let primitives = &look_up("mesh", &document.root.meshes, mesh.value())?.primitives;
        self.spend(primitives.len())?;
        if primitives.iter().all(|primitive| Weights::sets(primitive) == 0) {
            return Ok(None);
        }
        let mut joints = skins::joints(document, skin)?;
        self.spend(joints.len())?;
        let submeshes = self.submeshes(node, mesh.value(), warnings, |meshes, primitive, submesh| {
            meshes.spend(submesh.corners.len() * Weights::sets(primitive))?;
            let weights = Weights::read(document, primitive, submesh.corners.len(), joints.len())?;
            Ok((submesh, weights))
        })?;
        if primitives.iter().any(|primitive| Weights::sets(primitive) == 0) {
            joints.push(Joint { node: index, inverse_bind: Affine3A::IDENTITY });
        }
        if self.transforms.is_empty() {
            self.transforms = global_transforms(document)?;
        }
        let rest = joints.iter().map(|joint| self.transforms[joint.node] * joint.inverse_bind).collect();
        Ok(Some(BoundMesh { joints, rest, submeshes }))
    }

    /// What `finish` makes of each primitive that has triangles, under the node's morph weights or else the mesh's.
    fn submeshes<T>(
        &mut self,
        node: &Node,
        index: usize,
        warnings: &mut Warnings,
        finish: impl Fn(&mut Self, &Primitive, Submesh) -> Result<T, Invalid>,
    ) -> Result<Vec<T>, Invalid> {
        let document = self.document;
        let mesh = look_up("mesh", &document.root.meshes, index)?;
        let weights = node.weights.as_ref().or(mesh.weights.as_ref()).map_or(&[][..], Vec::as_slice);
        let mut made = Vec::new();
        for (number, primitive) in mesh.primitives.iter().enumerate() {
            let item = format_args!("mesh {index}, primitive {number}");
            let targets = document.morph_targets(index, number);
            let mut read = || {
                self.spend(1 + targets.len())?;
                let Some(faces) =
                    Faces::of(document, primitive, targets.iter().zip(weights.iter().copied()))?
                else {
                    warnings.dropped(item, "points and lines");
                    return Ok(());
                };
                self.spend(faces.size()?)?;
                let material = primitive.material.map(|index| index.value());
                let submesh = faces.read(self.materials.get(document, material, warnings)?)?;
                if !submesh.triangles.is_empty() {
                    made.push(finish(self, primitive, submesh)?);
                }
                Ok(())
            };
            read().map_err(|fault: Invalid| fault.within(item))?;
        }
        Ok(made)
    }
}

/// Whether a mesh that exists is quantised to whole numbers.
fn has_whole_positions(document: &Document, mesh: usize) -> bool {
    let positions = |primitive: &Primitive| {
        document.root.accessors.get(primitive.attributes.get(&Checked::Valid(Semantic::Positions))?.value())
    };
    document.root.meshes[mesh].primitives.iter().filter_map(positions).any(|accessor| {
        !accessor.normalized
            && matches!(accessor.component_type, Checked::Valid(kind) if kind.0 != ComponentType::F32)
    })
}
