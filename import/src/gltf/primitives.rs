//! From a primitive's accessors to corners and triangles, with its morph targets applied.

use std::collections::BTreeMap;

use framewalk_walk::{Blend, Invalid, require, y_up};
use glam::{Vec2, Vec3, Vec4, Vec4Swizzles};
use gltf_json::mesh::{Mode, Primitive, Semantic};
use gltf_json::validation::Checked;
use gltf_json::{Accessor, Index};

use super::document::{Document, known};
use super::geometry::{Corner, Submesh};
use super::material_entry::Coordinates;
use super::materials::{ImportedMaterial, srgb};

/// What a shape key adds to each attribute, by the attribute's name.
pub type MorphTarget = BTreeMap<String, Index<Accessor>>;

/// A primitive that has faces.
pub struct Faces<'a> {
    document: &'a Document,
    primitive: &'a Primitive,
    mode: Mode,
    vertices: usize,
    /// Those whose weight is not 0.
    targets: Vec<(&'a MorphTarget, f32)>,
}

impl<'a> Faces<'a> {
    /// `None` for points and lines, and for a primitive without positions.
    pub fn of(
        document: &'a Document,
        primitive: &'a Primitive,
        targets: impl Iterator<Item = (&'a MorphTarget, f32)>,
    ) -> Result<Option<Self>, Invalid> {
        let mode = known("mode", &primitive.mode)?;
        let has_faces = matches!(mode, Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan);
        let positions = primitive.attributes.get(&Checked::Valid(Semantic::Positions));
        let Some(&positions) = positions.filter(|_| has_faces) else { return Ok(None) };
        let targets = targets.filter(|&(_, weight)| weight != 0.0).collect();
        Ok(Some(Self { document, primitive, mode, vertices: document.count(positions)?, targets }))
    }

    /// How many vertices and indices it takes to read it.
    pub fn size(&self) -> Result<usize, Invalid> {
        let listed =
            self.primitive.indices.map_or(Ok(self.vertices), |indices| self.document.count(indices))?;
        Ok(self.vertices * (1 + self.targets.len())
            + listed * if self.mode == Mode::Triangles { 1 } else { 3 })
    }

    pub fn read(&self, imported: ImportedMaterial) -> Result<Submesh, Invalid> {
        let z_up = |element: Vec4| y_up::to_engine(element.truncate());
        let corner = |at| Corner {
            position: z_up(at),
            normal: Vec3::ZERO,
            tangent: Vec4::ZERO,
            uv: Vec2::ZERO,
            second_uv: Vec2::ZERO,
            color: [255; 4],
        };
        let mut corners: Vec<_> =
            self.attribute(Semantic::Positions, &[3])?.into_iter().map(corner).collect();
        let finite = corners.iter().all(|corner| corner.position.is_finite());
        require!(finite, "POSITION", "has a number that is not finite; delete that vertex");
        let mut fill = |semantic: Semantic, components: &[usize], set: &dyn Fn(&mut Corner, Vec4)| {
            let elements = self.attribute(semantic, components)?;
            corners.iter_mut().zip(elements).for_each(|(corner, element)| set(corner, element));
            Ok::<_, Invalid>(())
        };
        fill(Semantic::Normals, &[3], &|corner, normal| corner.normal = z_up(normal).normalize_or_zero())?;
        // Flat shading makes its own normals, which the file's tangents would not fit.
        fill(Semantic::Tangents, &[4], &|corner, tangent| {
            if let Some(along) = z_up(tangent).try_normalize().filter(|_| corner.normal != Vec3::ZERO) {
                corner.tangent = along.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 });
            }
        })?;
        let ImportedMaterial { material, uv_sets } = imported;
        let Coordinates { set, transform } = uv_sets.first;
        fill(Semantic::TexCoords(set), &[2], &|corner, uv| {
            corner.uv = transform.transform_point2(uv.xy());
            corner.second_uv = corner.uv;
        })?;
        // Exporters write a set that was never unwrapped as numbers that are not finite.
        fill(Semantic::TexCoords(uv_sets.second()), &[2], &|corner, uv| {
            corner.second_uv = if uv.is_finite() { uv.xy() } else { Vec2::ZERO };
        })?;
        // An opaque material ignores alpha, even while its part fades. A host's shader may have its own use for it.
        let reads_alpha =
            material.blend != Blend::Opaque || material.clip.is_some() || material.shader.is_some();
        fill(Semantic::Colors(0), &[3, 4], &|corner, color| {
            corner.color = srgb(if reads_alpha { color } else { color.with_w(1.0) });
        })?;
        let material_index = self.primitive.material.map(|index| index.value());
        Ok(Submesh { material, material_index, corners, triangles: self.triangles()? })
    }

    /// One element for each vertex, or none if the primitive lacks the attribute.
    fn attribute(&self, semantic: Semantic, components: &[usize]) -> Result<Vec<Vec4>, Invalid> {
        let name = semantic.to_string();
        let Some(&accessor) = self.primitive.attributes.get(&Checked::Valid(semantic)) else {
            return Ok(Vec::new());
        };
        let mut elements = self.document.per_vertex(&name, accessor, components, self.vertices)?;
        for (target, weight) in &self.targets {
            let Some(&accessor) = target.get(&name) else { continue };
            // A target leaves a tangent's handedness alone, and may leave a colour's alpha.
            let components = if name == "TANGENT" { &[3] } else { components };
            let offsets = self.document.per_vertex(&name, accessor, components, self.vertices);
            let offsets = offsets.map_err(|fault| fault.within("morph target"))?;
            let weights = Vec4::splat(*weight).with_w(if self.document.components(accessor)? == 4 {
                *weight
            } else {
                0.0
            });
            elements.iter_mut().zip(offsets).for_each(|(element, offset)| *element += offset * weights);
        }
        Ok(elements)
    }

    fn triangles(&self) -> Result<Vec<[u32; 3]>, Invalid> {
        let count = self.vertices;
        let indices = match self.primitive.indices {
            Some(indices) => self.document.elements(indices, &[1], |index| index.x as u32)?,
            None => (0..count as u32).collect(),
        };
        if let Some(stray) = indices.iter().find(|&&index| index as usize >= count) {
            return Err(Invalid::new(
                "indices",
                format_args!("name vertex {stray} of {count}; export it again"),
            ));
        }
        let threes = indices.array_windows();
        Ok(match self.mode {
            Mode::TriangleStrip => threes
                .enumerate()
                .map(|(number, &[a, b, c])| if number % 2 == 0 { [a, b, c] } else { [a, c, b] })
                .collect(),
            Mode::TriangleFan => threes.map(|&[_, b, c]| [b, c, indices[0]]).collect(),
            _ => indices.as_chunks().0.to_vec(),
        })
    }
}
