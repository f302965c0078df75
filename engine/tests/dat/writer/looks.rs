//! Surfaces and images.

use super::{Records, list};

pub const IMAGE: u32 = 2;
pub const CUT_OUT: u32 = 4;

pub fn solid_surface(argb: u32, translucency: f32) -> Vec<u8> {
    bytes![1, argb, translucency, 0.0, 1.0]
}

pub fn image_surface(kind: u32, surface_texture: u32) -> Vec<u8> {
    bytes![kind, surface_texture, 0, 0.0, 0.0, 1.0]
}

pub fn surface_texture(images: &[u32]) -> Vec<u8> {
    bytes![0, 2_u8, list(images)]
}

pub fn image([width, height]: [u32; 2], format: u32, pixels: &[u8], palette: Option<u32>) -> Vec<u8> {
    bytes![4, width, height, format, list(pixels), palette]
}

/// An image of one texel.
pub fn texel([red, green, blue]: [u8; 3]) -> Vec<u8> {
    image([1, 1], 20, &[blue, green, red], None)
}

impl Records {
    /// Adds the Surface, SurfaceTexture and RenderSurface of one number.
    pub fn picture(&mut self, number: u32, image: Vec<u8>) -> &mut Self {
        self.asset(0x0800_0000 | number, image_surface(IMAGE, 0x0500_0000 | number))
            .asset(0x0500_0000 | number, surface_texture(&[0x0600_0000 | number]))
            .asset(0x0600_0000 | number, image)
    }
}
