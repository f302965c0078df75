//! The images that a game would load from files.

use framewalk::glam::{ivec2, vec3};
use framewalk::{Invalid, MipLevel, Texture, TextureMap};

/// Whitewashed bricks, 8 across and 16 up, with rounded edges.
pub fn bricks() -> Result<Texture, Invalid> {
    let texels = (0..512 * 512).map(|at| (at % 512, at / 512)).flat_map(|(x, y): (i32, i32)| {
        let to_joint = (32 - ((x + y / 32 * 32) % 64 - 32).abs()).min(16 - (y % 32 - 16).abs());
        let shade = 255 - (56 >> to_joint.min(7));
        [shade, shade, shade, 255]
    });
    Texture::from_rgba(512, 512, texels.collect())
}

/// A normal map in which the dark parts of a texture, such as its joints, lie deeper.
pub fn relief(texture: &Texture) -> Option<TextureMap> {
    let MipLevel { width, height, rgba, .. } = &texture.levels()[0];
    let size = ivec2(*width as i32, *height as i32);
    let level = |x, y| f32::from(rgba[4 * ivec2(x, y).rem_euclid(size).dot(ivec2(1, size.x)) as usize + 1]);
    let texels = (0..size.x * size.y).map(|at| (at % size.x, at / size.x)).flat_map(|(x, y)| {
        let normal = vec3(level(x - 1, y) - level(x + 1, y), level(x, y + 1) - level(x, y - 1), 45.0);
        (normal.normalize() * 127.5 + 128.0).extend(255.0).to_array().map(|share| share as u8)
    });
    Texture::from_rgba(*width, *height, texels.collect()).ok().map(TextureMap::from)
}
