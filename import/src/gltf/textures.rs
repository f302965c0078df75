//! Textures: their images, each decoded once, and their samplers.

use std::collections::{HashMap, HashSet};

use framewalk_walk::{Filter, Filters, Invalid, Texture, TextureMap, Wrap};
use gltf_json::texture::{MagFilter, MinFilter, Sampler, WrappingMode};
use gltf_json::validation::Checked;
use gltf_json::{self as json};

use super::document::{Document, known, look_up};
use super::material_entry::Alpha;
use crate::files::images::{self, TexelCount};

#[derive(Default)]
pub struct Textures {
    /// By image. One that cannot be read is not tried again.
    made: HashMap<(usize, Alpha), Result<Texture, Invalid>>,
    /// The images that were counted by their headers.
    reserved: HashSet<(usize, Alpha)>,
    texels: TexelCount,
}

impl Textures {
    /// Counts a texture against the limit by its image's header, before the buffers are loaded. Every other fault is left
    /// for [`get`](Self::get) to find.
    pub fn reserve(&mut self, document: &Document, index: usize, alpha: Alpha) -> Result<(), Invalid> {
        if let Some(image) = document.root.textures.get(index).and_then(image_of)
            && !self.reserved.contains(&(image, alpha))
            && let Some(entry) = document.root.images.get(image)
            && let Some(header) = document.start_of_image(entry, images::HEADER_BYTES)
            && self.texels.add_header(&header).map_err(|fault| image_fault(image, fault))?
        {
            self.reserved.insert((image, alpha));
        }
        Ok(())
    }

    /// A texture with its sampler. `None` if only an extension that is not read gives it an image.
    pub fn get(
        &mut self,
        document: &Document,
        index: usize,
        alpha: Alpha,
    ) -> Result<Option<TextureMap>, Invalid> {
        let texture = look_up("texture", &document.root.textures, index)?;
        let Some(image) = image_of(texture) else { return Ok(None) };
        let made = self.made.entry((image, alpha)).or_insert_with(|| {
            let mut counted_already = TexelCount::default();
            let is_reserved = self.reserved.contains(&(image, alpha));
            decode(document, image, alpha, if is_reserved { &mut counted_already } else { &mut self.texels })
        });
        let mut map = TextureMap::from(made.clone()?);
        if let Some(sampler) = texture.sampler {
            let sampler = look_up("sampler", &document.root.samplers, sampler.value())?;
            map.wrap = [wrap(known("wrapS", &sampler.wrap_s)?), wrap(known("wrapT", &sampler.wrap_t)?)];
            map.filters = filters(sampler);
        }
        Ok(Some(map))
    }
}

/// Its WebP image, or else its own.
fn image_of(texture: &json::Texture) -> Option<usize> {
    let webp =
        texture.extensions.as_ref().and_then(|all| all.others.get("EXT_texture_webp")?["source"].as_u64());
    // `gltf_json` gives an absent source this index.
    let own = Some(texture.source.value()).filter(|&source| source != u32::MAX as usize);
    webp.map(|source| source as usize).or(own)
}

fn image_fault(index: usize, fault: String) -> Invalid {
    Invalid::new(format_args!("image {index}"), fault)
}

fn decode(
    document: &Document,
    index: usize,
    alpha: Alpha,
    texels: &mut TexelCount,
) -> Result<Texture, Invalid> {
    let image = look_up("image", &document.root.images, index)?;
    let named = |fault| image_fault(index, fault);
    let pixels = match image.buffer_view {
        Some(view) => texels.decode(document.view(view)?.0),
        None => {
            let source = document.source_at(image.uri.as_deref().unwrap_or_default()).map_err(named)?;
            texels.decode(&source.read().map_err(|error| named(error.to_string()))?)
        }
    };
    let mut pixels = pixels.map_err(named)?;
    // Alpha would weigh the colours of the mip levels, and make holes in a part that fades.
    if alpha == Alpha::Ignored {
        pixels.pixels_mut().for_each(|pixel| pixel[3] = u8::MAX);
    }
    images::texture_of(pixels, if let Alpha::Masked(least) = alpha { least } else { 0 }).map_err(named)
}

fn wrap(mode: WrappingMode) -> Wrap {
    match mode {
        WrappingMode::ClampToEdge => Wrap::Clamp,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::Repeat => Wrap::Repeat,
    }
}

/// glTF leaves a filter that is not given to the renderer.
fn filters(sampler: &Sampler) -> Filters {
    use Filter::{Linear, Nearest};
    let mut filters = Filters::default();
    if sampler.mag_filter == Some(Checked::Valid(MagFilter::Nearest)) {
        filters.magnify = Nearest;
    }
    if let Some(Checked::Valid(filter)) = sampler.min_filter {
        (filters.minify, filters.mip) = match filter {
            MinFilter::Nearest => (Nearest, None),
            MinFilter::Linear => (Linear, None),
            MinFilter::NearestMipmapNearest => (Nearest, Some(Nearest)),
            MinFilter::LinearMipmapNearest => (Linear, Some(Nearest)),
            MinFilter::NearestMipmapLinear => (Nearest, Some(Linear)),
            MinFilter::LinearMipmapLinear => (Linear, Some(Linear)),
        };
    }
    filters
}
