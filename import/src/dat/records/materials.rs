//! The records that give polygons their colour.

use super::{Parsed, Reader, Record};

pub struct Surface {
    pub kind: u32,
    /// A SurfaceTexture and a Palette, unless it is of one colour.
    pub texture: Option<(u32, u32)>,
    pub color: [u8; 4],
    pub translucency: f32,
    pub luminosity: f32,
    pub diffuse: f32,
}

impl Surface {
    pub const IMAGE: u32 = 2;
    pub const CUT_OUT: u32 = 4;
    pub const TRANSLUCENT: u32 = 0x10;
    pub const ALPHA: u32 = 0x100;
    pub const INVERSE_ALPHA: u32 = 0x200;
    pub const ADDITIVE: u32 = 0x1_0000;

    pub fn is(&self, kind: u32) -> bool {
        self.kind & kind != 0
    }
}

impl Record for Surface {
    const NAME: &str = "Surface";
    const HAS_ID: bool = false;

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let kind = reader.u32()?;
        let has_image = kind & (Self::IMAGE | Self::CUT_OUT) != 0;
        Ok(Self {
            kind,
            texture: reader.optional(has_image, |reader| Ok((reader.u32()?, reader.u32()?)))?,
            color: reader.optional(!has_image, Reader::argb)?.unwrap_or([255; 4]),
            translucency: reader.f32()?,
            luminosity: reader.f32()?,
            diffuse: reader.f32()?,
        })
    }
}

/// The ids of one picture's images, sharpest first.
pub struct SurfaceTexture(pub Vec<u32>);

impl Record for SurfaceTexture {
    const NAME: &str = "SurfaceTexture";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.skip(5)?;
        reader.list(Reader::u32).map(Self)
    }
}

pub struct Image {
    pub category: u32,
    pub width: u32,
    pub height: u32,
    pub format: u32,
    pub pixels: Vec<u8>,
    pub palette: Option<u32>,
}

impl Image {
    pub const P8: u32 = 41;
    pub const INDEX16: u32 = 101;
}

impl Record for Image {
    const NAME: &str = "RenderSurface";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        let (category, width, height) = (reader.u32()?, reader.u32()?, reader.u32()?);
        let (format, size) = (reader.u32()?, reader.u32()?);
        let pixels = reader.bytes(size as usize)?.to_vec();
        let palette = reader.optional(matches!(format, Self::P8 | Self::INDEX16), Reader::u32)?;
        Ok(Self { category, width, height, format, pixels, palette })
    }
}

pub struct Palette(pub Vec<[u8; 4]>);

impl Record for Palette {
    const NAME: &str = "Palette";

    fn read(reader: &mut Reader) -> Parsed<Self> {
        reader.list(Reader::argb).map(Self)
    }
}
