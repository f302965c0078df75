//! From Surfaces to materials.

use framewalk_walk::geometry::EPSILON;
use framewalk_walk::{Blend, Material, MaterialDesc, Texture, Wrap};

use super::cache::{DecodedTexture, Loaded, MaterialKey};
use super::library::BlockLoader;
use super::pixels;
use super::records::{Image, Palette, Surface, SurfaceTexture};
use crate::files::FileError;

/// What stands in for a lost surface or texture, so that walls stay whole.
const PLACEHOLDER: [u8; 4] = [128, 128, 128, 255];
/// The palette entries that a cut-out surface makes clear.
const CLEAR_INDICES: usize = 8;
const INDEXED_CLIP_THRESHOLD: u8 = 100;

impl BlockLoader<'_> {
    pub fn material(&self, key: MaterialKey) -> Result<Material, FileError> {
        let made = self.caches.materials.get(key, || {
            let desc = match key {
                MaterialKey::Surface { id, repeats } => self.surface(id, repeats)?,
                MaterialKey::Ground(id) => {
                    self.texture(id, false)?.map(|decoded| plain([255; 4], Some(decoded.texture)))
                }
                MaterialKey::Placeholder => Some(plain(PLACEHOLDER, None)),
            };
            Ok(desc.map(Material::new))
        })?;
        made.map_or_else(|| self.material(MaterialKey::Placeholder), Ok)
    }

    /// Whether a key names an undamaged Surface of one colour.
    pub fn is_plain_color(&self, key: MaterialKey) -> Result<bool, FileError> {
        let MaterialKey::Surface { id, .. } = key else { return Ok(false) };
        Ok(self.cached_record(&self.caches.surfaces, id)?.is_some_and(|surface| surface.texture.is_none()))
    }

    fn surface(&self, id: u32, repeats: bool) -> Loaded<MaterialDesc> {
        let Some(surface) = self.cached_record(&self.caches.surfaces, id)? else { return Ok(None) };
        let mut desc = plain(surface.color, None);
        if let Some((id, _palette)) = surface.texture {
            let is_cut_out = surface.is(Surface::CUT_OUT);
            match self.texture(id, is_cut_out)? {
                Some(DecodedTexture { texture, is_indexed }) => {
                    let threshold =
                        if is_indexed { INDEXED_CLIP_THRESHOLD } else { MaterialDesc::CLIP_THRESHOLD };
                    (desc.texture, desc.clip) = (Some(texture), is_cut_out.then_some(threshold));
                }
                None => desc.color = PLACEHOLDER,
            }
        }
        let byte = |share: f32| (share * 255.0).round() as u8;
        desc.color[3] = byte(1.0 - surface.translucency);
        desc.translucent = surface.is(Surface::TRANSLUCENT) || surface.translucency > EPSILON;
        desc.luminosity = byte(surface.luminosity);
        desc.wrap = [if repeats { Wrap::Repeat } else { Wrap::Clamp }; 2];
        desc.blend =
            match [Surface::ALPHA, Surface::INVERSE_ALPHA, Surface::ADDITIVE].map(|kind| surface.is(kind)) {
                [true, _, false] => Blend::Alpha,
                [true, _, true] => Blend::AlphaAdditive,
                [false, true, false] => Blend::InverseAlpha,
                [false, true, true] => Blend::InverseAlphaAdditive,
                [false, false, true] => Blend::Additive,
                [false, false, false] => Blend::Opaque,
            };
        Ok(Some(desc))
    }

    /// The sharpest undamaged image of a SurfaceTexture.
    fn texture(&self, id: u32, is_cut_out: bool) -> Loaded<DecodedTexture> {
        self.caches.textures.get((id, is_cut_out), || {
            let Some(SurfaceTexture(images)) = self.record(id)? else { return Ok(None) };
            for (number, &image) in (1..).zip(&images) {
                // Many sharp images are only in the high-resolution file, which need not be there.
                if (number == images.len() || self.library.files.has::<Image>(image))
                    && let Some(decoded) = self.image(image, is_cut_out)?
                {
                    return Ok(Some(decoded));
                }
            }
            if images.is_empty() {
                self.warn::<SurfaceTexture>(id, "lists no image");
            }
            Ok(None)
        })
    }

    fn image(&self, id: u32, is_cut_out: bool) -> Loaded<DecodedTexture> {
        let Some(image) = self.record::<Image>(id)? else { return Ok(None) };
        let palette = image.palette.map_or(Ok(Some(Palette(Vec::new()))), |id| self.record(id))?;
        let Some(Palette(mut colors)) = palette else { return Ok(None) };
        for (index, color) in colors.iter_mut().enumerate() {
            color[3] = if is_cut_out && index < CLEAR_INDICES { 0 } else { 255 };
        }
        let Some(texture) = self.or_warn::<Image, _>(id, pixels::decode(&image, &colors)) else {
            return Ok(None);
        };
        self.spend(texture.bytes())?;
        Ok(Some(DecodedTexture { texture, is_indexed: image.palette.is_some() }))
    }
}

fn plain(color: [u8; 4], texture: Option<Texture>) -> MaterialDesc {
    let mut desc = MaterialDesc::default();
    (desc.color, desc.texture) = (color, texture);
    desc
}
