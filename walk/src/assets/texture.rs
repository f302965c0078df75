//! Images, with their mipmaps.

use std::fmt;
use std::sync::Arc;

use super::mask::masked_levels;
use super::store::Shared;
use crate::{Invalid, require};

/// The longest side of a texture, in texels: what every wgpu device allows by default.
pub const MAX_TEXTURE_SIDE: u32 = 8192;

/// An image with its mipmaps: sRGB colours, or the numbers of a map. Clones share the pixels.
#[derive(Clone)]
pub struct Texture(Arc<Image>);

struct Image {
    levels: Vec<MipLevel>,
    mask: Option<u8>,
}

/// One size of a [`Texture`].
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MipLevel {
    /// In texels.
    pub width: u32,
    /// In texels.
    pub height: u32,
    /// Rows from the top, where `v` is 0: red, green, blue and straight alpha, a byte each.
    pub rgba: Vec<u8>,
}

impl Texture {
    /// A texture of `width` by `height` texels, from rows of red, green, blue and straight alpha bytes.
    ///
    /// # Errors
    /// If a side is 0 or over 8,192, or `rgba` has another size.
    pub fn from_rgba(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Invalid> {
        let full = MipLevel::new(width, height, rgba)?;
        let smaller = |level: &MipLevel| level.can_halve().then(|| level.halved(1));
        Ok(Self(Arc::new(Image { levels: std::iter::successors(Some(full), smaller).collect(), mask: None })))
    }

    /// Like [`from_rgba`](Self::from_rgba), for a [`cutout`](super::MaterialDesc::cutout) material that keeps
    /// `least_kept` alpha and more. Every mip level has about the share of such texels that the image has, so a hedge is
    /// as thick from afar. Texels with no alpha take the colour of their surroundings.
    ///
    /// # Errors
    /// As for `from_rgba`.
    pub fn mask_from_rgba(width: u32, height: u32, rgba: Vec<u8>, least_kept: u8) -> Result<Self, Invalid> {
        if least_kept == 0 {
            return Self::from_rgba(width, height, rgba);
        }
        let levels = masked_levels(MipLevel::new(width, height, rgba)?, least_kept);
        Ok(Self(Arc::new(Image { levels, mask: Some(least_kept) })))
    }

    /// The image and its halvings, down to one texel.
    pub fn levels(&self) -> &[MipLevel] {
        &self.0.levels
    }

    /// The least alpha that is kept, if it was made as a [mask](Self::mask_from_rgba).
    pub fn mask(&self) -> Option<u8> {
        self.0.mask
    }

    /// Whether it has a clone.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// The memory that all its levels take, in bytes.
    pub fn bytes(&self) -> usize {
        self.levels().iter().map(|level| level.rgba.len()).sum()
    }
}

impl MipLevel {
    fn new(width: u32, height: u32, rgba: Vec<u8>) -> Result<Self, Invalid> {
        let sides = 1..=MAX_TEXTURE_SIDE;
        require!(
            sides.contains(&width) && sides.contains(&height),
            "texture",
            "is {width} by {height} texels; resize it to between 1 and {MAX_TEXTURE_SIDE} a side"
        );
        let bytes = width as usize * height as usize * 4;
        require!(
            rgba.len() == bytes,
            "texture",
            "has {} bytes; {width} by {height} texels take {bytes}",
            rgba.len()
        );
        Ok(Self { width, height, rgba })
    }

    pub(super) fn can_halve(&self) -> bool {
        self.width > 1 || self.height > 1
    }

    fn half_size(&self) -> (u32, u32) {
        ((self.width / 2).max(1), (self.height / 2).max(1))
    }

    /// Its texels that make texel (`x`, `y`) of the next level.
    #[inline]
    pub(super) fn covered_by(&self, x: u32, y: u32) -> impl Iterator<Item = &[u8; 4]> {
        let (width, height) = self.half_size();
        let covered = |texel: u32, of: u32, source: u32| {
            (texel * source / of) as usize..((texel + 1) * source / of) as usize
        };
        let (texels, columns) = (self.rgba.as_chunks::<4>().0, covered(x, width, self.width));
        covered(y, height, self.height)
            .flat_map(move |row| &texels[row * self.width as usize..][columns.clone()])
    }

    /// A box filter that weighs colour by alpha plus `least_weight`, so that what is cut away does not tint what stays.
    pub(super) fn halved(&self, least_weight: u32) -> Self {
        let (width, height) = self.half_size();
        let mut rgba = Vec::with_capacity((width * height * 4) as usize);
        for y in 0..height {
            for x in 0..width {
                let (mut color, mut alpha, mut count) = ([0; 3], 0, 0);
                self.covered_by(x, y).for_each(|texel| {
                    let weight = u32::from(texel[3]) + least_weight;
                    color =
                        std::array::from_fn(|channel| color[channel] + u32::from(texel[channel]) * weight);
                    alpha += u32::from(texel[3]);
                    count += 1;
                });
                let mean = |sum: u32, weight: u32| ((sum + weight / 2) / weight.max(1)) as u8;
                rgba.extend(color.map(|sum| mean(sum, alpha + count * least_weight)));
                // Where nothing else weighs, a texel that has a colour must not round to no alpha.
                rgba.push(mean(alpha, count).max(u8::from(least_weight == 0 && alpha > 0)));
            }
        }
        Self { width, height, rgba }
    }
}

impl Shared for Texture {
    fn address(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }
}

impl fmt::Debug for Texture {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Texture({} by {})", self.levels()[0].width, self.levels()[0].height)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn odd_sides_halve_down_to_one_texel_and_lose_no_column() {
        let row = [[0, 0, 0, 255], [0, 0, 0, 255], [0, 0, 0, 255], [0, 0, 0, 255], [255; 4]];
        let texture = Texture::from_rgba(5, 1, row.concat()).unwrap();
        let sizes: Vec<_> = texture.levels().iter().map(|level| (level.width, level.height)).collect();
        assert_eq!(sizes, [(5, 1), (2, 1), (1, 1)]);
        assert_eq!(texture.levels()[1].rgba, [0, 0, 0, 255, 85, 85, 85, 255]);
    }

    #[test]
    fn transparent_texels_do_not_tint_a_mipmap() {
        let texture = Texture::from_rgba(2, 1, [[0, 200, 0, 255], [100, 0, 0, 0]].concat()).unwrap();
        assert_eq!(texture.levels()[1].rgba, [0, 199, 0, 128]);
    }
}
