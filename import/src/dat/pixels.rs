//! From each of retail's pixel formats to red, green, blue and alpha.

use framewalk_walk::Texture;

use super::records::{Image, Parsed};
use crate::files::images;

/// Retail's largest images have 1,024.
const MAX_SIDE: u32 = 4096;
const JPEG: u32 = 500;
const DXT1: u32 = u32::from_le_bytes(*b"DXT1");
const DXT3: u32 = u32::from_le_bytes(*b"DXT3");
const DXT5: u32 = u32::from_le_bytes(*b"DXT5");

/// Decodes an image. `palette` is for the indexed formats.
pub fn decode(image: &Image, palette: &[[u8; 4]]) -> Parsed<Texture> {
    let &Image { width, height, format, .. } = image;
    if format == JPEG {
        return images::TexelCount::default()
            .decode(&image.pixels)
            .and_then(|pixels| images::texture_of(pixels, 0));
    }
    if width.max(height) > MAX_SIDE {
        return Err(format!("is {width} by {height} texels, past the limit of {MAX_SIDE} a side"));
    }
    let indexed = |index: usize| palette.get(index).copied();
    let rgba = match format {
        20 => texels(image, |[blue, green, red]| Some([red, green, blue, 255])),
        21 => texels(image, |[blue, green, red, alpha]| Some([red, green, blue, alpha])),
        23 => texels(image, |word| Some([field(word, 11, 5), field(word, 5, 6), field(word, 0, 5), 255])),
        26 => texels(image, |word| Some([8, 4, 0, 12].map(|shift| field(word, shift, 4)))),
        28 | 244 => texels(image, |[alpha]| Some([255, 255, 255, alpha])),
        243 => texels(image, |[red, green, blue]| Some([red, green, blue, 255])),
        Image::P8 => texels(image, |[index]| indexed(index.into())),
        Image::INDEX16 => texels(image, |index| indexed(u16::from_le_bytes(index).into())),
        DXT1 => blocks::<8>(image, bcdec_rs::bc1),
        DXT3 => blocks::<16>(image, bcdec_rs::bc2),
        DXT5 => blocks::<16>(image, bcdec_rs::bc3),
        _ => Err(format!("is in the pixel format {format}, which is not known")),
    }?;
    Texture::from_rgba(width, height, rgba).map_err(|fault| fault.to_string())
}

/// Some bits of a 16-bit texel, stretched to a byte.
fn field(word: [u8; 2], shift: u32, bits: u32) -> u8 {
    let full = (1 << bits) - 1;
    (((u32::from(u16::from_le_bytes(word)) >> shift & full) * 255 + full / 2) / full) as u8
}

/// The first `count` units of an image's pixels.
fn units<const BYTES: usize>(image: &Image, count: u32) -> Parsed<&[[u8; BYTES]]> {
    let short = || {
        format!("has {} bytes of pixels, and its size takes {}", image.pixels.len(), count as usize * BYTES)
    };
    image.pixels.as_chunks().0.get(..count as usize).ok_or_else(short)
}

fn texels<const BYTES: usize>(
    image: &Image,
    convert: impl Fn([u8; BYTES]) -> Option<[u8; 4]>,
) -> Parsed<Vec<u8>> {
    let texels: Option<Vec<_>> =
        units(image, image.width * image.height)?.iter().map(|&texel| convert(texel)).collect();
    Ok(texels.ok_or("names a colour that its palette lacks")?.into_flattened())
}

fn blocks<const BYTES: usize>(image: &Image, expand: fn(&[u8], &mut [u8], usize)) -> Parsed<Vec<u8>> {
    let [across, down] = [image.width, image.height].map(|side| side.div_ceil(4));
    let (blocks, pitch) = (units::<BYTES>(image, across * down)?, across as usize * 16);
    let mut padded = vec![0; pitch * down as usize * 4];
    for (index, block) in blocks.iter().enumerate() {
        let (x, y) = (index % across as usize, index / across as usize);
        expand(block, &mut padded[y * 4 * pitch + x * 16..], pitch);
    }
    let rows = (0..image.height as usize).map(|y| &padded[y * pitch..][..image.width as usize * 4]);
    Ok(rows.flatten().copied().collect())
}
