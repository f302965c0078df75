//! The file's meshes, each read once, and a bound on all that is made of them.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::{Invalid, require, y_up};
use glam::{DVec4, Vec2, Vec3};
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked;

use super::document::{Document, known, look_up};
use super::geometry::{Corner, Geometry, Submesh};
use super::materials::{Materials, srgb};
use crate::files::Warnings;

/// The most vertices and indices that are read and copied. A small file can name them many times over.
const MAX_SIZE: usize = 1 << 26;

pub struct Meshes<'a> {
    document: &'a Document,
    materials: Materials,
    geometries: HashMap<usize, Rc<Geometry>>,
    size: usize,
}

impl<'a> Meshes<'a> {
    pub fn new(document: &'a Document) -> Self {
        Self { document, materials: Materials::default(), geometries: HashMap::new(), size: 0 }
    }

    /// Counts vertices and indices before memory is taken for them.
    pub fn spend(&mut self, size: usize) -> Result<(), Invalid> {
        self.size += size;
        require!(
            self.size <= MAX_SIZE,
            "mesh",
            "takes the level past {MAX_SIZE} vertices and indices; simplify or split it"
        );
        Ok(())
    }

    /// A mesh's triangles, with Z up.
    pub fn geometry(&mut self, index: usize, warnings: &mut Warnings) -> Result<Rc<Geometry>, Invalid> {
        if let Some(geometry) = self.geometries.get(&index) {
            return Ok(Rc::clone(geometry));
        }
        let mut geometry = Geometry::default();
        for (number, primitive) in
            look_up("mesh", &self.document.root.meshes, index)?.primitives.iter().enumerate()
        {
            let item = format_args!("mesh {index}, primitive {number}");
            if primitive.targets.is_some() {
                warnings.add(item, "its shape keys are ignored; apply them");
            }
            match self.submesh(primitive).map_err(|fault| fault.within(item))? {
                Some(submesh) => geometry.0.push(submesh),
                None => warnings.dropped(item, "points and lines"),
            }
        }
        Ok(Rc::clone(self.geometries.entry(index).or_insert(Rc::new(geometry))))
    }

    fn submesh(&mut self, primitive: &Primitive) -> Result<Option<Submesh>, Invalid> {
        let (document, mode) = (self.document, known("mode", &primitive.mode)?);
        let attribute = |semantic| primitive.attributes.get(&Checked::Valid(semantic)).copied();
        let has_faces = matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
        let Some(positions) = attribute(Semantic::Positions).filter(|_| has_faces) else { return Ok(None) };
        let count = document.count(positions)?;
        let listed = document.count(primitive.indices.unwrap_or(positions))?;
        self.spend(count + listed * if mode == Mode::Triangles { 1 } else { 3 })?;

        let imported = self.materials.get(document, primitive.material)?;
        let z_up = |element: DVec4| y_up::to_engine(element.truncate().as_vec3());
        let corner = |at| Corner { position: z_up(at), normal: Vec3::ZERO, uv: Vec2::ZERO, color: [255; 4] };
        let mut corners = document.elements(positions, &[3], corner)?;
        let finite = corners.iter().all(|corner| corner.position.is_finite());
        require!(finite, "POSITION", "has a number that is not finite; delete that vertex");
        let mut fill = |semantic: Semantic, components: &[usize], set: &dyn Fn(&mut Corner, DVec4)| {
            let Some(accessor) = attribute(semantic.clone()) else { return Ok(()) };
            let given = document.count(accessor)?;
            require!(
                given == count,
                semantic.to_string(),
                "has {given} elements for {count} vertices; export it again"
            );
            let elements = document.elements(accessor, components, |element| element)?;
            corners.iter_mut().zip(elements).for_each(|(corner, element)| set(corner, element));
            Ok::<_, Invalid>(())
        };
        fill(Semantic::Normals, &[3], &|corner, normal| corner.normal = z_up(normal).normalize_or_zero())?;
        fill(Semantic::TexCoords(imported.uv_set), &[2], &|corner, uv| {
            corner.uv = imported.uv_transform.transform_point2(uv.truncate().truncate().as_vec2());
        })?;
        fill(Semantic::Colors(0), &[3, 4], &|corner, color| corner.color = srgb(color.as_vec4()))?;

        let indices = match primitive.indices {
            Some(indices) => document.elements(indices, &[1], |index| index.x as u32)?,
            None => (0..count as u32).collect(),
        };
        if let Some(stray) = indices.iter().find(|&&index| index as usize >= count) {
            return Err(Invalid::new(
                "indices",
                format_args!("name vertex {stray} of {count}; export it again"),
            ));
        }
        let material_index = primitive.material.map(|index| index.value());
        let submesh = Submesh {
            material: imported.material,
            material_index,
            corners,
            triangles: triangles(mode, &indices),
        };
        Ok((!submesh.triangles.is_empty()).then_some(submesh))
    }
}

fn triangles(mode: Mode, indices: &[u32]) -> Vec<[u32; 3]> {
    let threes = indices.array_windows();
    match mode {
        Mode::TriangleStrip => threes
            .enumerate()
            .map(|(number, &[a, b, c])| if number % 2 == 0 { [a, b, c] } else { [a, c, b] })
            .collect(),
        Mode::TriangleFan => threes.map(|&[_, b, c]| [b, c, indices[0]]).collect(),
        _ => indices.as_chunks().0.to_vec(),
    }
}
