//! The description of a mesh, and what makes it valid.

use glam::{Vec2, Vec3, Vec4};

use super::Material;
use super::store::Shared;
use crate::invalid::check_point;
use crate::{Invalid, require};

const MAX_SUBSETS: usize = u16::MAX as usize;
const MAX_TRIANGLES: usize = 1 << 24;

/// The description of a [`Mesh`](super::Mesh), in its own space, in metres.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct MeshDesc {
    /// The vertices.
    pub positions: Vec<Vec3>,
    /// One for each position, or none for flat shading.
    pub normals: Vec<Vec3>,
    /// One for each position, or none. (0, 0) is the texture's top left.
    pub uvs: Vec<Vec2>,
    /// One for each position, or none. They are for the maps that [ask for them](super::TextureMap::second_uvs).
    pub second_uvs: Vec<Vec2>,
    /// One for each position, or none, as in glTF: the direction in which `u` grows, and a `w` of 1 or -1 such that
    /// `normal.cross(tangent) * w` points to the top of the normal map.
    pub tangents: Vec<Vec4>,
    /// One for each position, or none. sRGB with alpha; they multiply the material's colour.
    pub colors: Vec<[u8; 4]>,
    /// The triangles by material, in drawing order.
    pub subsets: Vec<SubsetDesc>,
    /// The point that viewer distance is measured to.
    pub sort_center: Vec3,
}

impl MeshDesc {
    /// Adds a convex polygon, counter-clockwise from the front, to a mesh that has only positions.
    /// It joins the last subset if that has the same material.
    pub fn push_polygon(&mut self, material: &Material, points: &[Vec3]) {
        let first = self.positions.len() as u32;
        self.positions.extend(points);
        let fan = (2..points.len() as u32).flat_map(|last| [first, first + last - 1, first + last]);
        match self.subsets.last_mut() {
            Some(subset) if subset.material.address() == material.address() => subset.indices.extend(fan),
            _ => self.subsets.push(SubsetDesc::new(material.clone(), fan.collect())),
        }
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        let count = self.positions.len();
        for (index, &position) in self.positions.iter().enumerate() {
            check_point(position, format_args!("position {index}"))?;
        }
        check_point(self.sort_center, "sort centre")?;
        for (name, given) in [
            ("normals", self.normals.len()),
            ("uvs", self.uvs.len()),
            ("second_uvs", self.second_uvs.len()),
            ("tangents", self.tangents.len()),
            ("colors", self.colors.len()),
        ] {
            require!(
                given == 0 || given == count,
                name,
                "there are {given} for {count} positions; give one each, or none"
            );
        }
        require!(
            self.normals.iter().all(|normal| normal.is_finite()),
            "normals",
            "one is not finite; recompute them"
        );
        require!(
            self.tangents.iter().all(|tangent| tangent.is_finite()),
            "tangents",
            "one is not finite; recompute them"
        );
        for (name, uvs) in [("uvs", &self.uvs), ("second_uvs", &self.second_uvs)] {
            require!(uvs.iter().all(|uv| uv.is_finite()), name, "one is not finite; unwrap the mesh again");
        }
        let subsets = self.subsets.len();
        require!(
            subsets <= MAX_SUBSETS,
            "subsets",
            "there are {subsets}; split the mesh into pieces of at most {MAX_SUBSETS}"
        );
        let triangles = self.subsets.iter().map(|subset| subset.indices.len() / 3).sum::<usize>();
        require!(
            triangles <= MAX_TRIANGLES,
            "subsets",
            "hold {triangles} triangles; split the mesh into pieces of at most {MAX_TRIANGLES}"
        );
        for (number, SubsetDesc { indices, .. }) in self.subsets.iter().enumerate() {
            let item = format_args!("subset {number}");
            require!(indices.len() % 3 == 0, item, "has {} indices; give three a triangle", indices.len());
            if let Some(stray) = indices.iter().find(|&&index| index as usize >= count) {
                return Err(Invalid::new(
                    item,
                    format_args!("names position {stray} of {count}; positions count from 0"),
                ));
            }
        }
        Ok(())
    }
}

/// The triangles of a mesh that share a material.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SubsetDesc {
    /// Their surface.
    pub material: Material,
    /// Three positions a triangle, counter-clockwise from the front.
    pub indices: Vec<u32>,
}

impl SubsetDesc {
    /// The triangles `indices`, in `material`.
    pub fn new(material: Material, indices: Vec<u32>) -> Self {
        Self { material, indices }
    }
}
