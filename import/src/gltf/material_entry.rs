//! A material as a glTF file writes it, with the extensions that are read. Absent fields have glTF's defaults.

use glam::{Affine2, Mat2, Vec4};
use gltf_json::material::AlphaMode;
use gltf_json::validation::Checked;
use serde::Deserialize;
use serde::de::IgnoredAny;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MaterialEntry {
    pub name: Option<String>,
    pub pbr_metallic_roughness: MetallicRoughness,
    pub normal_texture: Option<TextureInfo>,
    pub occlusion_texture: Option<TextureInfo>,
    pub emissive_texture: Option<TextureInfo>,
    pub emissive_factor: [f32; 3],
    pub alpha_mode: Checked<AlphaMode>,
    alpha_cutoff: Option<f32>,
    pub double_sided: bool,
    pub extensions: Extensions,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct MetallicRoughness {
    base_color_factor: Option<[f32; 4]>,
    base_color_texture: Option<TextureInfo>,
    pub metallic_factor: Option<f32>,
    pub roughness_factor: Option<f32>,
    pub metallic_roughness_texture: Option<TextureInfo>,
}

#[derive(Default, Deserialize)]
pub struct Extensions {
    #[serde(rename = "KHR_materials_unlit")]
    pub unlit: Option<IgnoredAny>,
    #[serde(rename = "KHR_materials_emissive_strength", default)]
    pub emission: EmissiveStrength,
    #[serde(rename = "KHR_materials_transmission", default)]
    pub transmission: Transmission,
    #[serde(rename = "KHR_materials_pbrSpecularGlossiness")]
    pub specular_glossiness: Option<SpecularGlossiness>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EmissiveStrength {
    pub emissive_strength: Option<f32>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Transmission {
    pub transmission_factor: f32,
    pub transmission_texture: Option<TextureInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SpecularGlossiness {
    diffuse_factor: Option<[f32; 4]>,
    diffuse_texture: Option<TextureInfo>,
    pub specular_factor: Option<[f32; 3]>,
    pub glossiness_factor: Option<f32>,
    pub specular_glossiness_texture: Option<TextureInfo>,
}

/// A material's use of a texture.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TextureInfo {
    pub index: usize,
    #[serde(default)]
    tex_coord: u32,
    /// Of a normal map.
    pub scale: Option<f32>,
    /// Of an occlusion map.
    pub strength: Option<f32>,
    #[serde(default)]
    extensions: TextureExtensions,
}

#[derive(Default, Deserialize)]
struct TextureExtensions {
    #[serde(rename = "KHR_texture_transform", default)]
    transform: TextureTransform,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: [f32; 2],
    rotation: f32,
    scale: Option<[f32; 2]>,
    tex_coord: Option<u32>,
}

/// Where a texture is read: at one of a primitive's sets of texture coordinates, transformed.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Coordinates {
    pub set: u32,
    pub transform: Affine2,
}

/// What the alpha of an image means.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Alpha {
    Ignored,
    Blended,
    /// The least that is kept.
    Masked(u8),
}

impl MaterialEntry {
    /// The linear base colour and its texture.
    pub fn base_color(&self) -> (Vec4, Option<&TextureInfo>) {
        let base = &self.pbr_metallic_roughness;
        let (factor, texture) = match &self.extensions.specular_glossiness {
            Some(own) => (own.diffuse_factor, &own.diffuse_texture),
            None => (base.base_color_factor, &base.base_color_texture),
        };
        (factor.map_or(Vec4::ONE, Vec4::from), texture.as_ref())
    }

    /// For a mask: the least product of texture and vertex alpha that is kept. Above 1, nothing is.
    pub fn least_kept_alpha(&self) -> Option<f32> {
        let cutoff = self.alpha_cutoff.unwrap_or(0.5);
        let cuts = self.alpha_mode == Checked::Valid(AlphaMode::Mask) && cutoff > 0.0;
        cuts.then(|| cutoff / self.base_color().0.w.max(f32::MIN_POSITIVE))
    }

    /// What the alpha of its base colour texture means.
    pub fn alpha(&self) -> Alpha {
        match self.least_kept_alpha() {
            Some(least) => {
                Alpha::Masked((1..=255).find(|&byte| f32::from(byte) / 255.0 >= least).unwrap_or(255))
            }
            None if self.alpha_mode == Checked::Valid(AlphaMode::Blend) => Alpha::Blended,
            None => Alpha::Ignored,
        }
    }

    /// The textures that the built-in shading needs: those of the base colour, emission and transmission.
    pub fn needed_textures(&self) -> [Option<(&TextureInfo, Alpha)>; 3] {
        let of_light = [&self.emissive_texture, &self.extensions.transmission.transmission_texture];
        let [emission, transmission] = of_light.map(|info| {
            info.as_ref().filter(|_| self.extensions.unlit.is_none()).map(|info| (info, Alpha::Ignored))
        });
        [self.base_color().1.map(|info| (info, self.alpha())), emission, transmission]
    }
}

impl TextureInfo {
    pub fn coordinates(&self) -> Coordinates {
        let TextureTransform { offset, rotation, scale, tex_coord } = self.extensions.transform;
        let linear = Mat2::from_angle(-rotation) * Mat2::from_diagonal(scale.unwrap_or([1.0; 2]).into());
        let transform = Affine2::from_mat2_translation(linear, offset.into());
        Coordinates { set: tex_coord.unwrap_or(self.tex_coord), transform }
    }
}
