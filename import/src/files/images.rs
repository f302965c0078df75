//! From PNG and JPEG to textures.

use std::io::{BufRead, Seek};
use std::path::Path;

use framewalk_walk::Texture;
use framewalk_walk::assets::MAX_TEXTURE_SIDE;
use image::{DynamicImage, ImageDecoder, ImageReader, RgbaImage};

/// The most texels in all of one file's textures: 2 GiB before mipmaps.
const MAX_TEXELS: u64 = 1 << 29;

pub fn decode_file(file: &Path, texels: &mut u64) -> Result<Texture, String> {
    texture_of(decode(ImageReader::open(file).map_err(|error| format!("cannot be read: {error}"))?, texels)?)
}

pub fn texture_of(image: RgbaImage) -> Result<Texture, String> {
    Texture::from_rgba(image.width(), image.height(), image.into_raw()).map_err(|fault| fault.to_string())
}

/// `texels` counts those of the file's textures so far.
pub fn decode(reader: ImageReader<impl BufRead + Seek>, texels: &mut u64) -> Result<RgbaImage, String> {
    let unreadable = |error| format!("cannot be decoded ({error}); save it as a PNG or a JPEG");
    let decoder = reader.with_guessed_format().map_err(Into::into).and_then(ImageReader::into_decoder);
    let decoder = decoder.map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    if width.max(height) > MAX_TEXTURE_SIDE {
        return Err(format!("is {width} by {height} texels; resize it to at most {MAX_TEXTURE_SIDE} a side"));
    }
    *texels += u64::from(width * height);
    if *texels > MAX_TEXELS {
        return Err(format!("takes the file's textures past {MAX_TEXELS} texels; make them smaller"));
    }
    Ok(DynamicImage::from_decoder(decoder).map_err(unreadable)?.into_rgba8())
}
