//! Images, with their mipmaps.

use std::fmt;
use std::sync::Arc;

use super::store::Shared;
use crate::{Invalid, require};

/// The longest side of a texture, in texels: what every wgpu device allows by default.
pub const MAX_TEXTURE_SIDE: u32 = 8192;

/// An sRGB image with its mipmaps. Clones share the pixels.
#[derive(Clone)]
pub struct Texture(Arc<Vec<MipLevel>>);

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
        let full = MipLevel { width, height, rgba };
        let smaller = |level: &MipLevel| (level.width > 1 || level.height > 1).then(|| level.halved());
        Ok(Self(Arc::new(std::iter::successors(Some(full), smaller).collect())))
    }

    /// The image and its halvings, down to one texel.
    pub fn levels(&self) -> &[MipLevel] {
        &self.0
    }

    /// Whether it has a clone.
    pub fn is_shared(&self) -> bool {
        Arc::strong_count(&self.0) > 1
    }

    /// The memory that all its levels take, in bytes.
    pub fn bytes(&self) -> usize {
        self.0.iter().map(|level| level.rgba.len()).sum()
    }
}

impl MipLevel {
    /// A box filter that weighs colour by alpha, so that what is cut away does not tint what stays.
    fn halved(&self) -> Self {
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        let covered = |texel: u32, of: u32, source: u32| {
            (texel * source / of) as usize..((texel + 1) * source / of) as usize
        };
        let texels = self.rgba.as_chunks::<4>().0;
        let mut rgba = Vec::with_capacity((width * height * 4) as usize);
        for y in 0..height {
            for x in 0..width {
                let (mut color, mut alpha, mut count) = ([0; 3], 0, 0);
                for row in covered(y, height, self.height) {
                    for texel in &texels[row * self.width as usize..][covered(x, width, self.width)] {
                        let weight = u32::from(texel[3]) + 1;
                        color = std::array::from_fn(|channel| {
                            color[channel] + u32::from(texel[channel]) * weight
                        });
                        alpha += u32::from(texel[3]);
                        count += 1;
                    }
                }
                let mean = |sum: u32, weight: u32| ((sum + weight / 2) / weight) as u8;
                rgba.extend(color.map(|sum| mean(sum, alpha + count)));
                rgba.push(mean(alpha, count));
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
        write!(f, "Texture({} by {})", self.0[0].width, self.0[0].height)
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
