//! Materials, and the texture coordinates that their maps are read at.

use std::collections::{BTreeSet, HashMap};

use framewalk_walk::light::to_srgb;
use framewalk_walk::{Blend, Invalid, Material, MaterialDesc, TextureMap, require};
use glam::{Affine2, Vec3, Vec4};
use gltf_json::mesh::{Mode, Primitive};
use gltf_json::validation::Checked;

use super::document::{Document, known, look_up};
use super::material_entry::{Alpha, Coordinates, MaterialEntry, TextureInfo};
use super::textures::Textures;
use crate::files::Warnings;

/// Glass that is rougher than this visibly blurs what is behind it.
const CLEAR_ROUGHNESS: f32 = 0.1;
/// No material but metal reflects more than this of light that meets it squarely.
const MOST_DIELECTRIC_SPECULAR: f32 = 0.08;

/// The host's change to each material.
pub type Restyle<'a> = &'a dyn Fn(&mut MaterialDesc);

/// A material, and how a primitive's texture coordinates are taken for it.
#[derive(Clone)]
pub struct ImportedMaterial {
    pub material: Material,
    pub uv_sets: UvSets,
}

/// The two sets of texture coordinates that a mesh keeps.
#[derive(Clone, Copy)]
pub struct UvSets {
    /// Those of the base colour, with its transform applied.
    pub first: Coordinates,
    /// The file's number for the second, once a map has chosen it.
    chosen: Option<u32>,
}

impl UvSets {
    pub fn second(&self) -> u32 {
        self.chosen.unwrap_or(u32::from(self.first.set == 0))
    }

    /// Makes `map` read at `wanted`. `None` if that takes a third set.
    fn assign(&mut self, mut map: TextureMap, wanted: Coordinates) -> Option<TextureMap> {
        let undone = self.first.transform.inverse();
        (map.second_uvs, map.uv_transform) = if wanted == self.first {
            (false, Affine2::IDENTITY)
        } else if wanted.set == self.first.set && undone.is_finite() {
            (false, wanted.transform * undone)
        } else if *self.chosen.get_or_insert(wanted.set) == wanted.set {
            (true, wanted.transform)
        } else {
            return None;
        };
        Some(map)
    }
}

/// Makes each material once.
pub struct Materials<'a> {
    made: HashMap<Option<usize>, ImportedMaterial>,
    textures: Textures,
    restyle: Restyle<'a>,
}

/// From linear light to sRGB bytes.
pub fn srgb(color: Vec4) -> [u8; 4] {
    to_srgb(color.truncate()).extend(color.w).to_array().map(|share| (share * 255.0).round() as u8)
}

impl<'a> Materials<'a> {
    /// For the materials of `meshes`. If the textures that they need are past a limit, it fails before any buffer is read
    /// or any image decoded. Their other maps get what is left of the limit.
    pub fn new(
        document: &Document,
        meshes: impl IntoIterator<Item = usize>,
        restyle: Restyle<'a>,
    ) -> Result<Self, Invalid> {
        let meshes = meshes.into_iter().filter_map(|mesh| document.root.meshes.get(mesh));
        let has_faces = |primitive: &&Primitive| {
            matches!(
                primitive.mode,
                Checked::Valid(Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan)
            )
        };
        let primitives = meshes.flat_map(|mesh| &mesh.primitives).filter(has_faces);
        let used: BTreeSet<_> =
            primitives.filter_map(|primitive| Some(primitive.material?.value())).collect();
        let mut textures = Textures::default();
        for index in used {
            let needed = document.materials.get(index).into_iter().flat_map(MaterialEntry::needed_textures);
            for (info, alpha) in needed.flatten() {
                let reserved = textures.reserve(document, info.index, alpha);
                reserved.map_err(|fault| fault.within(format_args!("material {index}")))?;
            }
        }
        Ok(Self { made: HashMap::new(), textures, restyle })
    }

    /// The material `index`, or glTF's default.
    pub fn get(
        &mut self,
        document: &Document,
        index: Option<usize>,
        warnings: &mut Warnings,
    ) -> Result<ImportedMaterial, Invalid> {
        if let Some(imported) = self.made.get(&index) {
            return Ok(imported.clone());
        }
        let default = MaterialEntry::default();
        let entry = index.map_or(Ok(&default), |index| look_up("material", &document.materials, index))?;
        let item = &format!("material {}", index.unwrap_or_default());
        let first = entry.base_color().1.map(TextureInfo::coordinates).unwrap_or_default();
        let (textures, uv_sets) = (&mut self.textures, UvSets { first, chosen: None });
        let mut reader = Reader { document, textures, uv_sets, item, warnings };
        let mut desc = reader.describe(entry).map_err(|fault| fault.within(item))?;
        (self.restyle)(&mut desc);
        let imported = ImportedMaterial { material: Material::new(desc), uv_sets: reader.uv_sets };
        Ok(self.made.entry(index).or_insert(imported).clone())
    }
}

/// Reads one material.
struct Reader<'a> {
    document: &'a Document,
    textures: &'a mut Textures,
    uv_sets: UvSets,
    item: &'a str,
    warnings: &'a mut Warnings,
}

impl Reader<'_> {
    fn describe(&mut self, entry: &MaterialEntry) -> Result<MaterialDesc, Invalid> {
        known("alphaMode", &entry.alpha_mode)?;
        let mut desc = MaterialDesc::default();
        desc.name = entry.name.clone().unwrap_or_default();
        (desc.color, desc.two_sided) = (srgb(entry.base_color().0), entry.double_sided);
        match entry.alpha() {
            Alpha::Ignored => desc.color[3] = u8::MAX,
            Alpha::Blended => desc.blend = Blend::Alpha,
            // The factor has gone into the threshold, so it is not rounded to a byte.
            Alpha::Masked(least) => {
                let keeps_any = entry.least_kept_alpha().is_some_and(|least| least <= 1.0);
                (desc.color[3], desc.clip, desc.cutout) = (u8::from(keeps_any) * u8::MAX, Some(least), true);
            }
        }
        let [base, emission, transmission] = entry.needed_textures();
        if let Some(map) = self.map(base)? {
            (desc.texture, desc.wrap, desc.filters) = (Some(map.texture), map.wrap, map.filters);
        }
        if entry.extensions.unlit.is_some() {
            desc.luminosity = u8::MAX;
            return Ok(desc);
        }

        desc.emission_map = self.map(emission)?;
        // Without its map the whole surface would glow.
        if desc.emission_map.is_some() == emission.is_some() {
            let strength = entry.extensions.emission.emissive_strength.unwrap_or(1.0);
            desc.emission = Vec3::from(entry.emissive_factor) * strength;
        }
        desc.transmission = entry.extensions.transmission.transmission_factor;
        desc.transmission_map = self.map(transmission)?;
        self.describe_finish(entry, &mut desc);
        if desc.transmission > 0.0 && desc.roughness > CLEAR_ROUGHNESS {
            self.warnings.dropped(self.item, "the blur of rough glass");
        }
        Ok(desc)
    }

    /// Metal, roughness, normals and occlusion.
    fn describe_finish(&mut self, entry: &MaterialEntry, desc: &mut MaterialDesc) {
        if let Some(own) = &entry.extensions.specular_glossiness {
            let is_metal =
                own.specular_factor.unwrap_or([1.0; 3]).iter().any(|&share| share > MOST_DIELECTRIC_SPECULAR);
            if is_metal || own.specular_glossiness_texture.is_some() {
                self.warnings.dropped(self.item, "specular colours and glossiness maps");
            }
            desc.roughness = 1.0 - own.glossiness_factor.unwrap_or(1.0);
        } else {
            let own = &entry.pbr_metallic_roughness;
            (desc.metallic, desc.roughness) =
                (own.metallic_factor.unwrap_or(1.0), own.roughness_factor.unwrap_or(1.0));
            desc.metallic_roughness_map = self.optional_map(own.metallic_roughness_texture.as_ref());
        }
        let (normal, occlusion) = (entry.normal_texture.as_ref(), entry.occlusion_texture.as_ref());
        (desc.normal_map, desc.occlusion_map) = (self.optional_map(normal), self.optional_map(occlusion));
        desc.normal_scale = normal.and_then(|info| info.scale).unwrap_or(1.0);
        desc.occlusion_strength = occlusion.and_then(|info| info.strength).unwrap_or(1.0);
    }

    fn map(&mut self, texture: Option<(&TextureInfo, Alpha)>) -> Result<Option<TextureMap>, Invalid> {
        let Some((info, alpha)) = texture else { return Ok(None) };
        let wanted = info.coordinates();
        require!(wanted.transform.is_finite(), "KHR_texture_transform", "is not finite; set it again");
        let Some(map) = self.textures.get(self.document, info.index, alpha)? else {
            self.warnings.dropped(self.item, "textures that have no PNG, JPEG or WebP image");
            return Ok(None);
        };
        let map = self.uv_sets.assign(map, wanted);
        if map.is_none() {
            self.warnings.dropped(self.item, "maps at a third set of texture coordinates");
        }
        Ok(map)
    }

    /// A level can be drawn without such a map, so a fault in it is only a warning.
    fn optional_map(&mut self, info: Option<&TextureInfo>) -> Option<TextureMap> {
        self.map(info.map(|info| (info, Alpha::Ignored))).unwrap_or_else(|fault| {
            self.warnings.dropped(fault.within(self.item), "maps that cannot be read");
            None
        })
    }
}
