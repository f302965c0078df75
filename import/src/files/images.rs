//! From PNG, JPEG and WebP to textures.

use std::io::Cursor;

use framewalk_walk::Texture;
use framewalk_walk::assets::MAX_TEXTURE_SIDE;
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, RgbaImage};

/// The most texels in all of one file's textures: 2 GiB before mipmaps.
const MAX_TEXELS: u64 = 1 << 29;
/// The largest image file. The largest texture takes half of this with 16 bits a channel and no compression.
pub const MAX_MIB: u64 = 1024;
/// How much of an image is read to learn its size. A JPEG may have a thumbnail and a colour profile before that.
pub const HEADER_BYTES: u64 = 1 << 20;

/// Counts the texels of one file's images against the limit.
///
/// An importer first counts the headers alone, so that a file past the limit is refused before anything is decoded.
/// It also counts as it decodes, for an image whose size comes later than [`HEADER_BYTES`].
#[derive(Default)]
pub struct TexelCount(u64);

impl TexelCount {
    /// Counts the image that begins with `header`, and gives whether it could. If not, decoding the image will say why.
    pub fn add_header(&mut self, header: &[u8]) -> Result<bool, String> {
        decoder(header).map_or(Ok(false), |decoder| self.add(decoder.dimensions()).map(|()| true))
    }

    /// Counts an image and decodes it.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<RgbaImage, String> {
        let unreadable = |error| format!("cannot be decoded ({error}); save it as a PNG, a JPEG or a WebP");
        let decoder = decoder(bytes).map_err(unreadable)?;
        self.add(decoder.dimensions())?;
        Ok(DynamicImage::from_decoder(decoder).map_err(unreadable)?.into_rgba8())
    }

    fn add(&mut self, (width, height): (u32, u32)) -> Result<(), String> {
        if width.max(height) > MAX_TEXTURE_SIDE {
            return Err(format!(
                "is {width} by {height} texels; resize it to at most {MAX_TEXTURE_SIDE} a side"
            ));
        }
        let total = self.0 + u64::from(width * height);
        if total > MAX_TEXELS {
            return Err(format!("takes the file's textures past {MAX_TEXELS} texels; make them smaller"));
        }
        self.0 = total;
        Ok(())
    }
}

/// Every image is read from a slice, because `image` compiles all its decoders again for each type of reader.
fn decoder(bytes: &[u8]) -> ImageResult<impl ImageDecoder> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()
}

/// It is made as a mask unless `least_kept` is 0.
pub fn texture_of(image: RgbaImage, least_kept: u8) -> Result<Texture, String> {
    Texture::mask_from_rgba(image.width(), image.height(), image.into_raw(), least_kept)
        .map_err(|fault| fault.to_string())
}
