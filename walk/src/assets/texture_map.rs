//! How a material reads a texture: wrapping, filtering and coordinates.

use glam::Affine2;

use super::Texture;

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

/// What is read between two texels, or two mip levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Filter {
    /// A mix of the two.
    #[default]
    Linear,
    /// The nearer.
    Nearest,
}

/// How a texture is filtered. The default is trilinear, which the renderer also makes anisotropic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Filters {
    /// Where a texel is larger than a pixel.
    pub magnify: Filter,
    /// Where it is smaller.
    pub minify: Filter,
    /// Between mip levels. With `None`, only the full image is read.
    pub mip: Option<Filter>,
}

impl Filters {
    /// For pixel art: hard-edged texels, of the nearest mip level.
    pub const NEAREST: Self =
        Self { magnify: Filter::Nearest, minify: Filter::Nearest, mip: Some(Filter::Nearest) };
}

impl Default for Filters {
    fn default() -> Self {
        Self { magnify: Filter::Linear, minify: Filter::Linear, mip: Some(Filter::Linear) }
    }
}

/// One of a material's further textures, and how it is read.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TextureMap {
    /// The image.
    pub texture: Texture,
    /// For `u` and `v`.
    pub wrap: [Wrap; 2],
    /// How it is filtered.
    pub filters: Filters,
    /// Whether it is read at a mesh's [`second_uvs`](super::MeshDesc::second_uvs), if the mesh has them.
    pub second_uvs: bool,
    /// From the mesh's texture coordinates to its own.
    pub uv_transform: Affine2,
}

impl From<Texture> for TextureMap {
    fn from(texture: Texture) -> Self {
        Self {
            texture,
            wrap: [Wrap::Repeat; 2],
            filters: Filters::default(),
            second_uvs: false,
            uv_transform: Affine2::IDENTITY,
        }
    }
}
