//! Materials and their textures.

use std::collections::{HashMap, HashSet};

use framewalk_walk::{Blend, Invalid, Material, MaterialDesc, Texture, Wrap};
use glam::{Affine2, Mat2, Vec2, Vec4};
use gltf_json::material::AlphaMode;
use gltf_json::mesh::{Mode, Primitive};
use gltf_json::texture::{Info, WrappingMode};
use gltf_json::validation::Checked;
use gltf_json::{self as json, Index};

use super::document::{Document, known, look_up};
use crate::files::images::{self, TexelCount};

/// The alpha test of a texture whose alpha has been made all or nothing.
const HALF: u8 = 128;

/// A material, and how a primitive's texture coordinates are taken for it.
#[derive(Clone, Default)]
pub struct ImportedMaterial {
    pub material: Material,
    pub uv_set: u32,
    pub uv_transform: Affine2,
}

/// Makes each material and decodes each image once.
#[derive(Default)]
pub struct Materials {
    made: HashMap<Option<usize>, ImportedMaterial>,
    /// By image and by the alpha under which it is cut away.
    textures: HashMap<(usize, Option<u8>), Texture>,
    texels: TexelCount,
}

/// From linear light to sRGB bytes.
pub fn srgb(color: Vec4) -> [u8; 4] {
    let encoded = |linear: f32| match linear {
        ..=0.003_130_8 => linear * 12.92,
        _ => 1.055 * linear.powf(1.0 / 2.4) - 0.055,
    };
    color.truncate().map(encoded).extend(color.w).to_array().map(byte)
}

fn byte(share: f32) -> u8 {
    (share * 255.0).round() as u8
}

impl Materials {
    pub fn get(
        &mut self,
        document: &Document,
        index: Option<Index<json::Material>>,
    ) -> Result<ImportedMaterial, Invalid> {
        let index = index.map(|index| index.value());
        if let Some(imported) = self.made.get(&index) {
            return Ok(imported.clone());
        }
        let imported = index.map_or(Ok(ImportedMaterial::default()), |index| {
            let material = look_up("material", &document.root.materials, index)?;
            self.make(document, material).map_err(|fault| fault.within(format_args!("material {index}")))
        })?;
        Ok(self.made.entry(index).or_insert(imported).clone())
    }

    fn make(&mut self, document: &Document, material: &json::Material) -> Result<ImportedMaterial, Invalid> {
        let (base, mut desc) = (&material.pbr_metallic_roughness, MaterialDesc::default());
        let factor = Vec4::from(base.base_color_factor.0);
        (desc.color, desc.two_sided) = (srgb(factor), material.double_sided);
        if material.extensions.as_ref().is_some_and(|extensions| extensions.unlit.is_some()) {
            desc.luminosity = u8::MAX;
        } else if material.emissive_texture.is_none() {
            desc.luminosity = byte(material.emissive_factor.0.into_iter().fold(0.0, f32::max));
        }

        match known("alphaMode", &material.alpha_mode)? {
            AlphaMode::Opaque => desc.color[3] = u8::MAX,
            AlphaMode::Blend => desc.blend = Blend::Alpha,
            // Retail's alpha test blends what it keeps, and glTF's does not.
            AlphaMode::Mask => {
                (desc.color[3], desc.clip) =
                    (if factor.w >= alpha_cutoff(material) { u8::MAX } else { 0 }, Some(HALF));
            }
        }

        let (mut uv_set, mut uv_transform) = (0, Affine2::IDENTITY);
        if let Some(info) = &base.base_color_texture {
            let texture = look_up("texture", &document.root.textures, info.index.value())?;
            desc.texture =
                Some(self.texture(document, texture.source.value(), least_kept_alpha(material))?);
            if let Some(sampler) = texture.sampler {
                let sampler = look_up("sampler", &document.root.samplers, sampler.value())?;
                desc.wrap = [wrap(known("wrapS", &sampler.wrap_s)?), wrap(known("wrapT", &sampler.wrap_t)?)];
            }
            (uv_set, uv_transform) = coordinates(info);
        }
        Ok(ImportedMaterial { material: Material::new(desc), uv_set, uv_transform })
    }

    fn texture(
        &mut self,
        document: &Document,
        index: usize,
        cut_under: Option<u8>,
    ) -> Result<Texture, Invalid> {
        if let Some(texture) = self.textures.get(&(index, cut_under)) {
            return Ok(texture.clone());
        }
        let image = look_up("image", &document.root.images, index)?;
        let named = |fault| Invalid::new(format_args!("image {index}"), fault);
        let pixels = match image.buffer_view {
            Some(view) => self.texels.decode(document.view(view)?.0),
            None => {
                let source = document.source_at(image.uri.as_deref().unwrap_or_default()).map_err(named)?;
                self.texels.decode(&source.read().map_err(|error| named(error.to_string()))?)
            }
        };
        let mut pixels = pixels.map_err(named)?;
        if let Some(least) = cut_under {
            pixels.pixels_mut().for_each(|pixel| pixel[3] = if pixel[3] >= least { u8::MAX } else { 0 });
        }
        let texture = images::texture_of(pixels).map_err(named)?;
        Ok(self.textures.entry((index, cut_under)).or_insert(texture).clone())
    }
}

/// Refuses textures that are past a limit, before any buffer is read or any image decoded. It counts those that the
/// materials of `meshes` will make, and leaves every other fault to be found when they are made.
pub fn check_image_headers(document: &Document, meshes: impl Iterator<Item = usize>) -> Result<(), Invalid> {
    let root = &document.root;
    let (mut counted, mut texels) = (HashSet::new(), TexelCount::default());
    let primitives = meshes.filter_map(|mesh| root.meshes.get(mesh)).flat_map(|mesh| &mesh.primitives);
    let has_faces = |primitive: &&Primitive| {
        matches!(primitive.mode, Checked::Valid(Mode::Triangles | Mode::TriangleStrip | Mode::TriangleFan))
    };
    for index in primitives.filter(has_faces).filter_map(|primitive| primitive.material) {
        let texture_key = root.materials.get(index.value()).and_then(|material| {
            let info = material.pbr_metallic_roughness.base_color_texture.as_ref()?;
            Some((root.textures.get(info.index.value())?.source.value(), least_kept_alpha(material)))
        });
        if let Some(key @ (image, _)) = texture_key
            && counted.insert(key)
            && let Some(entry) = root.images.get(image)
            && let Some(header) = document.start_of_image(entry, images::HEADER_BYTES)
        {
            let item = format_args!("material {index}, image {image}");
            texels.add_header(&header).map_err(|fault| Invalid::new(item, fault))?;
        }
    }
    Ok(())
}

fn alpha_cutoff(material: &json::Material) -> f32 {
    material.alpha_cutoff.map_or(0.5, |cutoff| cutoff.0)
}

/// For a masked material: the least alpha of its texture that is not cut away.
fn least_kept_alpha(material: &json::Material) -> Option<u8> {
    let factor = material.pbr_metallic_roughness.base_color_factor.0[3];
    let is_masked = material.alpha_mode == Checked::Valid(AlphaMode::Mask);
    is_masked.then(|| (alpha_cutoff(material) / factor * 255.0).ceil() as u8)
}

fn wrap(mode: WrappingMode) -> Wrap {
    match mode {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    }
}

fn coordinates(info: &Info) -> (u32, Affine2) {
    let Some(moved) = info.extensions.as_ref().and_then(|extensions| extensions.texture_transform.as_ref())
    else {
        return (info.tex_coord, Affine2::IDENTITY);
    };
    let linear = Mat2::from_angle(-moved.rotation.0) * Mat2::from_diagonal(moved.scale.0.into());
    (
        moved.tex_coord.unwrap_or(info.tex_coord),
        Affine2::from_mat2_translation(linear, Vec2::from(moved.offset.0)),
    )
}
