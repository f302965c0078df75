//! Skins: the joints that a mesh is bound to, and how much each of them moves each vertex.

use framewalk_walk::{Invalid, require};
use glam::{Affine3A, Mat3A, Vec3A};
use gltf_json::mesh::{Primitive, Semantic};
use gltf_json::validation::Checked;
use gltf_json::{Index, Skin};

use super::document::{Document, look_up};
use super::geometry::Submesh;
use super::nodes::z_up;

/// The most joints of a skin. A vertex names them in 16 bits.
const MAX_JOINTS: usize = u16::MAX as usize;

#[derive(Clone, Copy)]
pub struct Joint {
    pub node: usize,
    /// From the mesh's space to the joint's, as it was when the mesh was bound.
    pub inverse_bind: Affine3A,
}

pub fn joints(document: &Document, index: Index<Skin>) -> Result<Vec<Joint>, Invalid> {
    let skin = look_up("skin", &document.root.skins, index.value())?;
    let read = || {
        let count = skin.joints.len();
        require!(count <= MAX_JOINTS, "joints", "there are {count}; keep at most {MAX_JOINTS}");
        let matrices = match skin.inverse_bind_matrices {
            Some(accessor) => document.matrices(accessor, count)?,
            None => vec![Affine3A::IDENTITY; count],
        };
        let is_sound = matrices.len() == count && matrices.iter().all(Affine3A::is_finite);
        require!(is_sound, "inverseBindMatrices", "lacks a finite matrix for a joint; export the file again");
        let joint = |(node, matrix): (&Index<_>, _)| {
            look_up("node", &document.root.nodes, node.value())?;
            Ok(Joint { node: node.value(), inverse_bind: z_up(matrix) })
        };
        skin.joints.iter().zip(matrices).map(joint).collect()
    };
    read().map_err(|fault: Invalid| fault.within(format_args!("skin {index}")))
}

/// The joints of each vertex of a primitive, with weights that add up to 1.
pub struct Weights {
    per_vertex: usize,
    shares: Vec<(u16, f32)>,
}

impl Weights {
    /// How many sets of four joints each vertex has.
    pub fn sets(primitive: &Primitive) -> usize {
        let has = |semantic| primitive.attributes.contains_key(&Checked::Valid(semantic));
        (0..).take_while(|&set| has(Semantic::Joints(set)) && has(Semantic::Weights(set))).count()
    }

    /// For a skin of `joints` joints. A primitive that has no weights follows the joint after its last.
    pub fn read(
        document: &Document,
        primitive: &Primitive,
        vertices: usize,
        joints: usize,
    ) -> Result<Self, Invalid> {
        let sets = Self::sets(primitive);
        if sets == 0 {
            return Ok(Self { per_vertex: 1, shares: vec![(joints as u16, 1.0); vertices] });
        }
        let (per_vertex, mut shares) = (4 * sets, vec![(0, 0.0); 4 * sets * vertices]);
        for set in 0..sets {
            let read = |semantic: Semantic| {
                let accessor = primitive.attributes[&Checked::Valid(semantic.clone())];
                document.per_vertex(&semantic.to_string(), accessor, &[4], vertices)
            };
            let given =
                read(Semantic::Joints(set as u32))?.into_iter().zip(read(Semantic::Weights(set as u32))?);
            for (own, (numbers, weights)) in shares.chunks_mut(per_vertex).zip(given) {
                for slot in 0..4 {
                    own[4 * set + slot] = (numbers[slot] as u16, weights[slot].max(0.0));
                }
            }
        }
        for own in shares.chunks_mut(per_vertex) {
            let total: f32 = own.iter().map(|&(_, weight)| weight).sum();
            require!(
                total.is_finite(),
                "WEIGHTS",
                "has a number that is not finite; paint the weights again"
            );
            if total > 0.0 {
                own.iter_mut().for_each(|(_, weight)| *weight /= total);
            } else {
                own[0].1 = 1.0;
            }
        }
        if let Some((stray, _)) =
            shares.iter().find(|&&(joint, weight)| weight > 0.0 && usize::from(joint) >= joints)
        {
            return Err(Invalid::new(
                "JOINTS",
                format_args!("name joint {stray} of {joints}; export it again"),
            ));
        }
        Ok(Self { per_vertex, shares })
    }

    /// The joints that move a vertex, each with its weight.
    pub fn of(&self, vertex: usize) -> impl Iterator<Item = (u16, f32)> {
        let own = &self.shares[vertex * self.per_vertex..][..self.per_vertex];
        own.iter().copied().filter(|&(_, weight)| weight > 0.0)
    }

    fn blend(&self, vertex: usize, matrices: &[Affine3A]) -> Affine3A {
        let nothing = Affine3A { matrix3: Mat3A::ZERO, translation: Vec3A::ZERO };
        self.of(vertex).fold(nothing, |sum, (joint, weight)| {
            let Affine3A { matrix3, translation } = matrices[usize::from(joint)];
            Affine3A {
                matrix3: sum.matrix3 + matrix3 * weight,
                translation: sum.translation + translation * weight,
            }
        })
    }

    /// Reverses the triangles that these joint matrices mirror, so that their fronts stay fronts.
    pub fn keep_fronts(&self, submesh: &mut Submesh, matrices: &[Affine3A]) {
        for triangle in &mut submesh.triangles {
            let shares = triangle.iter().flat_map(|&vertex| self.of(vertex as usize));
            let handedness = shares.map(|(joint, weight)| {
                weight.copysign(matrices[usize::from(joint)].matrix3.determinant() + 0.0)
            });
            if handedness.sum::<f32>() < 0.0 {
                triangle.swap(1, 2);
            }
        }
    }

    /// Moves each vertex by its joints.
    pub fn deform(&self, submesh: &mut Submesh, matrices: &[Affine3A]) {
        self.keep_fronts(submesh, matrices);
        for (vertex, corner) in submesh.corners.iter_mut().enumerate() {
            let affine = self.blend(vertex, matrices);
            corner.transform(affine, affine.matrix3.inverse().transpose());
        }
    }
}
