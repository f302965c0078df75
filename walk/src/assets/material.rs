//! Surfaces, and the queue and draw state that follow from them.

use std::ops::Deref;
use std::sync::Arc;

use glam::{Vec3, Vec4};

use super::store::Shared;
use super::{Filters, Shader, Texture, TextureMap, Wrap};
use crate::{DrawState, Factors};

/// How a surface joins what is behind it. Any but `Opaque` waits in the alpha list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Blend {
    /// It replaces it.
    #[default]
    Opaque,
    /// It covers it by its alpha.
    Alpha,
    /// It covers it by one minus its alpha.
    InverseAlpha,
    /// It is added, whatever its alpha.
    Additive,
    /// It is added, times its alpha.
    AlphaAdditive,
    /// It is added, times one minus its alpha.
    InverseAlphaAdditive,
}

/// The description of a [`Material`]. The default is opaque white.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MaterialDesc {
    /// What its author called it. It may be empty, and need not be unique.
    pub name: String,
    /// A number of the host's own, which the engine only hands back.
    pub tag: u64,
    /// sRGB red, green, blue and straight alpha.
    pub color: [u8; 4],
    /// Multiplies `color`.
    pub texture: Option<Texture>,
    /// For `u` and `v`.
    pub wrap: [Wrap; 2],
    /// How `texture` is filtered.
    pub filters: Filters,
    /// How it joins what is behind it.
    pub blend: Blend,
    /// Turns the alpha test on: pixels with less alpha than this, of 255, are cut away.
    pub clip: Option<u8>,
    /// Makes its alpha all or nothing, as a glTF mask's is: what `clip` keeps is solid, under either rules and while
    /// its part fades. Without it, retail rules blend what is kept. Make its texture with
    /// [`Texture::mask_from_rgba`].
    pub cutout: bool,
    /// Retail's translucent bit: it is drawn as if its part were fading.
    pub translucent: bool,
    /// Whether its triangles are seen from behind too.
    pub two_sided: bool,
    /// Light of its own, of 255. At 255 it shows its full colour in the dark.
    pub luminosity: u8,
    /// Linear light that it gives off, which is added whatever its colour. It may exceed 1.
    pub emission: Vec3,
    /// sRGB. It multiplies `emission`.
    pub emission_map: Option<TextureMap>,
    /// The share of light that passes through it and takes its colour, from 0 to 1. Metal passes none.
    /// [`Material::new`] turns an opaque material that passes light into a [`Blend::Alpha`] `cutout`.
    pub transmission: f32,
    /// Its red multiplies `transmission`.
    pub transmission_map: Option<TextureMap>,
    /// From 0 to 1, as in glTF. Default 0.
    pub metallic: f32,
    /// From 0 to 1, as in glTF. Default 1. The built-in shading is matte, and reads neither this nor the normal and
    /// occlusion maps: they are for a [`shader`](Self::shader), or the host's own renderer.
    pub roughness: f32,
    /// Its green multiplies `roughness`, and its blue `metallic`.
    pub metallic_roughness_map: Option<TextureMap>,
    /// Normals in tangent space. Green is toward the top of the image.
    pub normal_map: Option<TextureMap>,
    /// Multiplies the X and Y of `normal_map`. Default 1.
    pub normal_scale: f32,
    /// Its red is the share of ambient light that arrives.
    pub occlusion_map: Option<TextureMap>,
    /// How far `occlusion_map` applies, from 0 to 1. Default 1.
    pub occlusion_strength: f32,
    /// The host's function that shades it, in place of the built-in one.
    pub shader: Option<Shader>,
    /// What the shader reads with `parameter`.
    pub shader_parameters: Vec<Vec4>,
    /// What the shader reads with `sample_texture`.
    pub shader_textures: Vec<TextureMap>,
}

impl MaterialDesc {
    /// Retail's [`clip`](Self::clip) threshold for all but palette textures, which have 100.
    pub const CLIP_THRESHOLD: u8 = 200;

    /// Its emission, transmission, metallic and roughness, normal and occlusion maps, in that order.
    pub fn maps(&self) -> [Option<&TextureMap>; 5] {
        [
            &self.emission_map,
            &self.transmission_map,
            &self.metallic_roughness_map,
            &self.normal_map,
            &self.occlusion_map,
        ]
        .map(Option::as_ref)
    }

    /// Every texture that it names: `texture`, those of its maps, and its shader's.
    pub fn textures(&self) -> impl Iterator<Item = &Texture> {
        let maps = self.maps().into_iter().flatten().chain(&self.shader_textures);
        self.texture.iter().chain(maps.map(|map| &map.texture))
    }

    /// Those of its [`maps`](Self::maps) that the renderer reads.
    // Hidden because only the built-in renderer needs it.
    #[doc(hidden)]
    pub fn drawn_maps(&self) -> [Option<&TextureMap>; 5] {
        let (hosted, transmits) = (self.shader.is_some(), self.transmits());
        let are_read = [self.emission != Vec3::ZERO, transmits, transmits || hosted, hosted, hosted];
        let maps = self.maps();
        std::array::from_fn(|at| maps[at].filter(|_| are_read[at]))
    }

    /// Its shader's textures, if it has a shader.
    #[doc(hidden)]
    pub fn drawn_shader_textures(&self) -> &[TextureMap] {
        if self.shader.is_some() { &self.shader_textures } else { &[] }
    }

    /// Those of its [`textures`](Self::textures) that the renderer does not read.
    pub(super) fn undrawn_textures(&self) -> impl Iterator<Item = &Texture> {
        let maps = self.maps().into_iter().zip(self.drawn_maps());
        let maps = maps.filter_map(|(map, drawn)| map.xor(drawn));
        maps.chain(&self.shader_textures[self.drawn_shader_textures().len()..]).map(|map| &map.texture)
    }

    /// Whether light passes through any of it.
    pub(super) fn transmits(&self) -> bool {
        let is_all_metal = self.metallic >= 1.0 && self.metallic_roughness_map.is_none();
        self.transmission > 0.0 && !is_all_metal && matches!(self.blend, Blend::Opaque | Blend::Alpha)
    }
}

impl Default for MaterialDesc {
    fn default() -> Self {
        Self {
            name: String::new(),
            tag: 0,
            color: [255; 4],
            texture: None,
            wrap: [Wrap::Repeat; 2],
            filters: Filters::default(),
            blend: Blend::Opaque,
            clip: None,
            cutout: false,
            translucent: false,
            two_sided: false,
            luminosity: 0,
            emission: Vec3::ZERO,
            emission_map: None,
            transmission: 0.0,
            transmission_map: None,
            metallic: 0.0,
            roughness: 1.0,
            metallic_roughness_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            shader: None,
            shader_parameters: Vec::new(),
            shader_textures: Vec::new(),
        }
    }
}

/// A surface. Clones are the same material, and it dereferences to its description.
#[derive(Clone, Debug, Default)]
pub struct Material(Arc<MaterialDesc>);

impl Material {
    /// The material that `desc` describes. A number outside its range is moved to the nearer end.
    pub fn new(mut desc: MaterialDesc) -> Self {
        let within = |value: f32, least, most| if value.is_nan() { 0.0 } else { value.clamp(least, most) };
        for share in
            [&mut desc.transmission, &mut desc.metallic, &mut desc.roughness, &mut desc.occlusion_strength]
        {
            *share = within(*share, 0.0, 1.0);
        }
        desc.emission = desc.emission.map(|channel| within(channel, 0.0, f32::MAX));
        desc.normal_scale = within(desc.normal_scale, f32::MIN, f32::MAX);
        if desc.transmits() && desc.blend == Blend::Opaque {
            (desc.blend, desc.cutout) = (Blend::Alpha, true);
        }
        Self(Arc::new(desc))
    }

    /// An opaque material of one sRGB colour.
    pub fn color(red: u8, green: u8, blue: u8) -> Self {
        Self::new(MaterialDesc { color: [red, green, blue, 255], ..MaterialDesc::default() })
    }

    /// Whether it has a clone.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }
}

impl Deref for Material {
    type Target = MaterialDesc;

    fn deref(&self) -> &MaterialDesc {
        &self.0
    }
}

impl Shared for Material {
    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

/// Where a subset goes when its part is submitted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Queue {
    /// It is drawn at once.
    Now,
    /// The clip list.
    Clip,
    /// The alpha list.
    Alpha,
}

/// How a subset is drawn, and when.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    /// When.
    pub queue: Queue,
    /// How.
    pub state: DrawState,
    /// Whether it stops sunlight. What shows only a light of its own does not, since that is how a sky is modelled.
    pub casts_shadow: bool,
}

impl Route {
    /// The route of a surface, on a part that is `fading` or not.
    pub fn of(surface: &MaterialDesc, fading: bool) -> Self {
        let (blended, clip) = (surface.blend != Blend::Opaque, surface.clip.is_some());
        let translucent = surface.translucent || fading;
        // D3DPolyRender::DrawMesh
        let queue = match (blended, clip, translucent) {
            (true, _, _) | (false, false, true) => Queue::Alpha,
            (false, true, _) => Queue::Clip,
            (false, false, false) => Queue::Now,
        };
        // D3DPolyRender::SetSurface
        let state = match surface.blend {
            _ if translucent && (clip || !blended) => DrawState::new(Factors::Alpha, false),
            Blend::Alpha => DrawState::new(Factors::Alpha, clip),
            Blend::AlphaAdditive => DrawState::new(Factors::AlphaAdditive, clip),
            Blend::InverseAlpha => DrawState::new(Factors::InverseAlpha, clip),
            Blend::InverseAlphaAdditive => DrawState::new(Factors::InverseAlphaAdditive, clip),
            Blend::Additive => DrawState::new(Factors::Additive, clip),
            Blend::Opaque if clip => DrawState::new(Factors::Premultiplied, true),
            Blend::Opaque => DrawState::OPAQUE,
        };
        let only_glows =
            surface.luminosity == u8::MAX || surface.color[..3] == [0; 3] && surface.emission != Vec3::ZERO;
        Self { queue, state, casts_shadow: state.writes_depth() && !only_glows }
    }
}
