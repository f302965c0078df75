//! From PNG and JPEG to textures.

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
/// An importer counts twice: first the headers alone, so that a file past the limit is refused before anything is
/// decoded, and again as it decodes, for an image whose size comes later than [`HEADER_BYTES`].
#[derive(Default)]
pub struct TexelCount(u64);

impl TexelCount {
    /// Counts the image that begins with `header`. If that cannot be read, decoding the image will say why.
    pub fn add_header(&mut self, header: &[u8]) -> Result<(), String> {
        decoder(header).map_or(Ok(()), |decoder| self.add(decoder.dimensions()))
    }

    /// Counts an image and decodes it.
    pub fn decode(&mut self, bytes: &[u8]) -> Result<RgbaImage, String> {
        let unreadable = |error| format!("cannot be decoded ({error}); save it as a PNG or a JPEG");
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
        self.0 += u64::from(width * height);
        if self.0 > MAX_TEXELS {
            return Err(format!("takes the file's textures past {MAX_TEXELS} texels; make them smaller"));
        }
        Ok(())
    }
}

/// Every image is read from a slice, because `image` compiles all its decoders again for each type of reader.
fn decoder(bytes: &[u8]) -> ImageResult<impl ImageDecoder> {
    ImageReader::new(Cursor::new(bytes)).with_guessed_format()?.into_decoder()
}

pub fn texture_of(image: RgbaImage) -> Result<Texture, String> {
    Texture::from_rgba(image.width(), image.height(), image.into_raw()).map_err(|fault| fault.to_string())
}
