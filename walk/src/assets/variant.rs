//! Which shader code a surface needs. Most need none but the plainest, and should not pay for the rest.

use std::ops::BitOr;

use glam::Vec3;

use super::{Filters, MaterialDesc};

/// A variant of the renderer's shader: a set of features, and perhaps a host's [`Shader`](super::Shader). With a draw's
/// state it picks the pipeline.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Variant(u32);

impl Variant {
    /// Colour times texture, lit and fogged.
    pub const PLAIN: Self = Self(0);
    /// Alpha is all or nothing.
    pub const CUTOUT: Self = Self(1);
    /// A texture has other filters than the default.
    pub const FILTERED: Self = Self(2);
    /// Emission is added.
    pub const EMISSIVE: Self = Self(4);
    /// Maps are read, which takes tangents and second texture coordinates.
    pub const MAPPED: Self = Self(8);
    /// Light passes through.
    pub const TRANSMISSIVE: Self = Self(16);
    /// The light that passes through changes hue.
    pub const TINTED: Self = Self(32);
    /// The least that a material with a host's shader has.
    pub const ANY_SHADER: Self = Self(1 << Self::FEATURE_BITS | Self::EMISSIVE.0 | Self::MAPPED.0);

    /// The bits above these hold one more than the shader's row.
    const FEATURE_BITS: u32 = 6;

    /// That of a material whose shader, if it has one, is in row `shader`.
    pub(super) fn of(material: &MaterialDesc, shader: Option<u32>) -> Self {
        let maps = || material.drawn_maps().into_iter().flatten();
        let filters = maps().chain(material.drawn_shader_textures()).map(|map| map.filters);
        let mut filters = filters.chain(material.texture.as_ref().map(|_| material.filters));
        let transmits = material.transmits();
        // One shader has one variant wherever it can, so that its materials are drawn in one call.
        let features = [
            (Self::CUTOUT, material.cutout),
            (Self::FILTERED, filters.any(|filters| filters != Filters::default())),
            (Self::EMISSIVE, shader.is_some() || material.emission != Vec3::ZERO),
            (Self::MAPPED, shader.is_some() || maps().next().is_some()),
            (Self::TRANSMISSIVE, transmits),
            (Self::TINTED, transmits && (material.texture.is_some() || has_hue(material.color))),
        ];
        let hosted = Self(shader.map_or(0, |row| (row + 1) << Self::FEATURE_BITS));
        features.into_iter().filter(|&(_, has)| has).fold(hosted, |all, (feature, _)| all | feature)
    }

    /// Whether it has any of `features`.
    #[inline]
    pub fn has(self, features: Self) -> bool {
        self.0 & features.0 != 0
    }

    /// Those of `features` that it has, and no host's shader.
    #[must_use]
    pub fn only(self, features: Self) -> Self {
        Self(self.0 & features.0)
    }

    /// It, less `features`.
    #[must_use]
    pub fn without(self, features: Self) -> Self {
        Self(self.0 & !features.0)
    }

    /// Whether a host's function shades it.
    pub fn has_shader(self) -> bool {
        self.shader_row().is_some()
    }

    pub(super) fn shader_row(self) -> Option<u32> {
        (self.0 >> Self::FEATURE_BITS).checked_sub(1)
    }
}

/// At most one of the two may have a host's shader.
impl BitOr for Variant {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

pub(super) fn has_hue([red, green, blue, _]: [u8; 4]) -> bool {
    red != green || green != blue
}
