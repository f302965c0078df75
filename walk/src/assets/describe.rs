//! From a mesh back to a description that makes the same mesh.

use std::collections::HashMap;

use glam::{Vec2, Vec3, Vec4};

use super::mesh::flat_normal;
use super::{Mesh, MeshDesc, SubsetDesc, Vertex};

impl Mesh {
    /// A description of its triangles, box and sphere, without its ladder. Of a mesh that the host draws, only the
    /// box is left.
    pub fn describe(&self) -> MeshDesc {
        let vertex = |&index: &u32| self.vertices()[index as usize];
        let corners = || self.fronts().flat_map(|(indices, _)| indices).map(vertex);
        let is_flat = self.fronts().flat_map(|(indices, _)| indices.as_chunks::<3>().0).all(|triangle| {
            let corners = triangle.each_ref().map(vertex);
            corners.iter().all(|corner| corner.normal == flat_normal(corners.map(|corner| corner.position)))
        });
        let has_uvs = corners().any(|corner| corner.uv != Vec2::ZERO);
        let has_colors = corners().any(|corner| corner.color != [255; 4]);

        let mut desc = MeshDesc { sort_center: self.sort_center(), ..MeshDesc::default() };
        let mut known = HashMap::<([u32; 10], [u32; 4], [u32; 2]), u32>::new();
        let mut number_of = |desc: &mut MeshDesc, vertex: Vertex, index: Option<usize>| {
            let vertex = Vertex { normal: if is_flat { Vec3::Z } else { vertex.normal }, ..vertex };
            let tangent = index.and_then(|index| self.tangents().get(index).copied()).unwrap_or(Vec4::W);
            let second_uv = index.and_then(|index| self.second_uvs().get(index).copied()).unwrap_or_default();
            let key = (bytemuck::cast(vertex), bytemuck::cast(tangent), bytemuck::cast(second_uv));
            *known.entry(key).or_insert_with(|| {
                if !self.tangents().is_empty() {
                    desc.tangents.push(tangent);
                }
                if !self.second_uvs().is_empty() {
                    desc.second_uvs.push(second_uv);
                }
                desc.positions.push(vertex.position);
                if !is_flat {
                    desc.normals.push(vertex.normal);
                }
                if has_uvs {
                    desc.uvs.push(vertex.uv);
                }
                if has_colors {
                    desc.colors.push(vertex.color);
                }
                desc.positions.len() as u32 - 1
            })
        };
        for (indices, material) in self.fronts().filter(|(indices, _)| !indices.is_empty()) {
            let indices = indices
                .iter()
                .map(|index| number_of(&mut desc, vertex(index), Some(*index as usize)))
                .collect();
            desc.subsets.push(SubsetDesc::new(material.clone(), indices));
        }
        for &position in &self.geometry.unused {
            number_of(
                &mut desc,
                Vertex { position, normal: Vec3::Z, uv: Vec2::ZERO, color: [255; 4], weights: [0; 4] },
                None,
            );
        }
        desc
    }
}
