//! Triangles on their way from a file's meshes to the engine's.

use std::collections::{BTreeMap, HashMap};

use framewalk_walk::{Aabb, Invalid, Material, Mesh, MeshDesc, SubsetDesc};
use glam::{Affine3A, Mat3A, Vec2, Vec3, Vec4};

use super::tangents;

#[derive(Clone, Copy)]
pub struct Corner {
    pub position: Vec3,
    /// Zero for flat shading.
    pub normal: Vec3,
    /// With the bitangent's sign in `w`. Zero if the file gives none.
    pub tangent: Vec4,
    pub uv: Vec2,
    /// The same as `uv` if the file gives no other.
    pub second_uv: Vec2,
    pub color: [u8; 4],
}

impl Corner {
    fn has_tangent(&self) -> bool {
        self.tangent.truncate() != Vec3::ZERO
    }

    /// `for_normals` is the inverse transpose of `affine`.
    pub fn transform(&mut self, affine: Affine3A, for_normals: Mat3A) {
        self.position = affine.transform_point3(self.position);
        self.normal = (for_normals * self.normal).normalize_or_zero();
        if self.has_tangent() {
            let sign = if affine.matrix3.determinant() < 0.0 { -self.tangent.w } else { self.tangent.w };
            self.tangent = (affine.matrix3 * self.tangent.truncate()).normalize_or_zero().extend(sign);
        }
    }

    /// The corner halfway to another. Swapping the two gives the same bits.
    fn midway(self, other: Self) -> Self {
        let [one, another] = [self, other].map(|corner| Vec4::from(corner.color.map(f32::from)));
        Self {
            position: self.position.midpoint(other.position),
            normal: self.normal.midpoint(other.normal),
            tangent: self.tangent.midpoint(other.tangent),
            uv: self.uv.midpoint(other.uv),
            second_uv: self.second_uv.midpoint(other.second_uv),
            color: one.midpoint(another).to_array().map(|channel| channel as u8),
        }
    }
}

/// The triangles of one material.
#[derive(Clone)]
pub struct Submesh {
    pub material: Material,
    /// The material's place in the file.
    pub material_index: Option<usize>,
    pub corners: Vec<Corner>,
    pub triangles: Vec<[u32; 3]>,
}

impl Submesh {
    fn reverse(&mut self) {
        self.triangles.iter_mut().for_each(|triangle| triangle.swap(1, 2));
    }
}

#[derive(Clone, Default)]
pub struct Geometry(pub Vec<Submesh>);

impl Geometry {
    /// Its vertices and indices.
    pub fn size(&self) -> usize {
        self.0.iter().map(|submesh| submesh.corners.len() + 3 * submesh.triangles.len()).sum()
    }

    pub fn triangles(&self) -> impl Iterator<Item = ([Vec3; 3], &Material)> + Clone {
        self.0.iter().flat_map(|submesh| {
            let position = |corner: u32| submesh.corners[corner as usize].position;
            submesh.triangles.iter().map(move |triangle| (triangle.map(position), &submesh.material))
        })
    }

    pub fn points(&self) -> impl Iterator<Item = Vec3> + Clone {
        self.triangles().flat_map(|(triangle, _)| triangle)
    }

    pub fn bounds(&self) -> Aabb {
        Aabb::around(self.points())
    }

    /// A transform that mirrors reverses the triangles too, so that their fronts stay fronts.
    #[must_use]
    pub fn transformed(mut self, affine: Affine3A) -> Self {
        let for_normals = affine.matrix3.inverse().transpose();
        for submesh in &mut self.0 {
            submesh.corners.iter_mut().for_each(|corner| corner.transform(affine, for_normals));
            if affine.matrix3.determinant() < 0.0 {
                submesh.reverse();
            }
        }
        self
    }

    pub fn turn_inside_out(&mut self) {
        for submesh in &mut self.0 {
            submesh.reverse();
            for corner in &mut submesh.corners {
                (corner.normal, corner.tangent.w) = (-corner.normal, -corner.tangent.w);
            }
        }
    }

    /// Pieces that each lie within `side` metres of a square of that side. An edge is halved in every
    /// triangle that has it, so they meet without cracks. `spend` is told of each new vertex and index.
    pub fn tiles(
        &self,
        side: f32,
        mut spend: impl FnMut(usize) -> Result<(), Invalid>,
    ) -> Result<Vec<Self>, Invalid> {
        let mut tiles: BTreeMap<[i32; 3], BTreeMap<usize, Submesh>> = BTreeMap::new();
        for (number, submesh) in self.0.iter().enumerate() {
            let corner = |corner: u32| submesh.corners[corner as usize];
            let mut pending: Vec<_> =
                submesh.triangles.iter().rev().map(|triangle| triangle.map(corner)).collect();
            while let Some(mut triangle) = pending.pop() {
                let lengths =
                    [0, 1, 2].map(|edge| triangle[edge].position.distance(triangle[(edge + 1) % 3].position));
                triangle.rotate_left(Vec3::from(lengths).max_position());
                let [a, b, c] = triangle;
                if a.position.distance(b.position) > side {
                    pending.extend([[a, a.midway(b), c], [a.midway(b), b, c]]);
                    continue;
                }
                spend(6)?;
                let square = ((a.position + b.position + c.position) / (3.0 * side)).floor().as_ivec3();
                let piece =
                    tiles.entry(square.to_array()).or_default().entry(number).or_insert_with(|| Submesh {
                        material: submesh.material.clone(),
                        corners: Vec::new(),
                        triangles: Vec::new(),
                        ..*submesh
                    });
                piece.triangles.push([0, 1, 2].map(|corner| piece.corners.len() as u32 + corner));
                piece.corners.extend(triangle);
            }
        }
        Ok(tiles.into_values().map(|submeshes| Self(submeshes.into_values().collect())).collect())
    }

    /// The mesh with `origin` as its origin, and a subset for each material.
    pub fn to_mesh(&self, origin: Vec3) -> Result<Mesh, Invalid> {
        Mesh::new(&self.describe(origin, |_, _| ()))
    }

    /// The description of that mesh. `taken` is told the submesh and the corner of each of its positions, in order.
    pub fn describe(&self, origin: Vec3, mut taken: impl FnMut(usize, usize)) -> MeshDesc {
        let (mut desc, mut subsets) = (MeshDesc::default(), HashMap::new());
        let corners = || self.0.iter().flat_map(|submesh| &submesh.corners);
        let has_tangents = corners().any(Corner::has_tangent)
            || self.0.iter().any(|submesh| submesh.material.normal_map.is_some());
        let has_second_uvs = corners().any(|corner| corner.second_uv != corner.uv);
        desc.sort_center = self.bounds().center() - origin;
        for (number, submesh) in self.0.iter().enumerate() {
            let subset =
                *subsets.entry((submesh.material_index, submesh.material.two_sided)).or_insert_with(|| {
                    desc.subsets.push(SubsetDesc::new(submesh.material.clone(), Vec::new()));
                    desc.subsets.len() - 1
                });
            // Primitives may share one list of vertices, of which each uses a few.
            let mut places = vec![None::<u32>; submesh.corners.len()];
            let lacking = submesh
                .material
                .normal_map
                .as_ref()
                .filter(|_| !submesh.corners.iter().all(Corner::has_tangent));
            let mut generated = lacking.into_iter().flat_map(|map| tangents::generate(submesh, map));
            for &index in submesh.triangles.as_flattened() {
                let corner = submesh.corners[index as usize];
                let otherwise = generated.next().unwrap_or(Vec4::W);
                let tangent = if corner.has_tangent() { corner.tangent } else { otherwise };
                // A vertex on the line that a map is mirrored about has a tangent for each side.
                places[index as usize]
                    .take_if(|&mut place| has_tangents && desc.tangents[place as usize] != tangent);
                let place = *places[index as usize].get_or_insert_with(|| {
                    desc.positions.push(corner.position - origin);
                    desc.normals.push(corner.normal);
                    desc.tangents.extend(has_tangents.then_some(tangent));
                    desc.second_uvs.extend(has_second_uvs.then_some(corner.second_uv));
                    desc.uvs.push(corner.uv);
                    desc.colors.push(corner.color);
                    taken(number, index as usize);
                    desc.positions.len() as u32 - 1
                });
                desc.subsets[subset].indices.push(place);
            }
        }
        desc
    }
}
