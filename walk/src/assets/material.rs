//! Surfaces, and the queue and draw state that follow from them.

use std::ops::Deref;
use std::sync::Arc;

use super::Texture;
use super::store::Shared;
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

/// What a texture coordinate outside 0 to 1 means.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Wrap {
    /// The texture tiles.
    #[default]
    Repeat,
    /// Its edge goes on.
    Clamp,
    /// It tiles, with every other tile mirrored.
    Mirror,
}

/// The description of a [`Material`]. The default is opaque white.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MaterialDesc {
    /// sRGB red, green, blue and straight alpha.
    pub color: [u8; 4],
    /// Multiplies `color`.
    pub texture: Option<Texture>,
    /// For `u` and `v`.
    pub wrap: [Wrap; 2],
    /// How it joins what is behind it.
    pub blend: Blend,
    /// Turns the alpha test on: pixels with less alpha than this, of 255, are cut away.
    pub clip: Option<u8>,
    /// Retail's translucent bit: it is drawn as if its part were fading.
    pub translucent: bool,
    /// Whether its triangles are seen from behind too.
    pub two_sided: bool,
    /// Light of its own, of 255. At 255 it shows its full colour in the dark.
    pub luminosity: u8,
}

impl MaterialDesc {
    /// Retail's [`clip`](Self::clip) threshold for all but palette textures, which have 100.
    pub const CLIP_THRESHOLD: u8 = 200;
}

impl Default for MaterialDesc {
    fn default() -> Self {
        Self {
            color: [255; 4],
            texture: None,
            wrap: [Wrap::Repeat; 2],
            blend: Blend::Opaque,
            clip: None,
            translucent: false,
            two_sided: false,
            luminosity: 0,
        }
    }
}

/// A surface. Clones are the same material, and it dereferences to its description.
#[derive(Clone, Debug, Default)]
pub struct Material(Arc<MaterialDesc>);

impl Material {
    /// The material that `desc` describes.
    pub fn new(desc: MaterialDesc) -> Self {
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
        Self { queue, state }
    }
}
