//! The sun, ambient light and fog.

use glam::Vec3;

use super::to_linear;
use crate::{Invalid, require};

/// Linear fog, by distance from the eye.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fog {
    /// sRGB, from 0 to 1.
    pub color: Vec3,
    /// Where it begins, in metres.
    pub start: f32,
    /// Where nothing shows through it, in metres.
    pub end: f32,
    /// Whether it overrides the sky's own: it then covers the sky too, and hides the sky objects that ask for that.
    pub overrides_sky: bool,
}

impl Fog {
    /// Fog that leaves the sky clear.
    pub fn new(color: Vec3, start: f32, end: f32) -> Self {
        Self { color, start, end, overrides_sky: false }
    }
}

/// The light and air of the time of day. The default is a clear afternoon.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Atmosphere {
    /// Points at the sun. Its length is the sun's brightness, and at 0 there is no sun.
    pub sun: Vec3,
    /// sRGB, from 0 to 1.
    pub sun_color: Vec3,
    /// sRGB, from 0 to 1.
    pub ambient_color: Vec3,
    /// What `ambient_color` is multiplied by.
    pub ambient_level: f32,
    /// The fog, if any.
    pub fog: Option<Fog>,
}

impl Default for Atmosphere {
    fn default() -> Self {
        Self {
            sun: Vec3::new(-0.25, -0.35, 0.45),
            sun_color: Vec3::ONE,
            ambient_color: Vec3::ONE,
            ambient_level: 0.45,
            fog: None,
        }
    }
}

impl Atmosphere {
    /// Under modern rules, a sun of this length gives a linear light of 1. Retail's is added to the ambient light as
    /// an sRGB value, and so a sunlit wall is about as bright under both.
    pub const WHITE_SUN: f32 = 0.5;

    /// The atmosphere, or the error that a world would refuse it with.
    pub fn checked(self) -> Result<Self, Invalid> {
        let Self { sun, sun_color, ambient_color, ambient_level, fog } = self;
        require!((sun + sun_color).is_finite(), "sun", "is not finite; give it a direction and a colour");
        require!((ambient_color * ambient_level).is_finite(), "ambient light", "is not finite; use 0 to 1");
        let is_finite = fog.is_none_or(|fog| (fog.color + fog.start + fog.end).is_finite());
        require!(is_finite, "fog", "is not finite; for no fog, give `None`");
        Ok(self)
    }

    /// Under modern rules, the linear light of a surface that faces the sun.
    pub fn sunlight(&self) -> Vec3 {
        to_linear(self.sun_color) * self.sun.length() / Self::WHITE_SUN
    }

    /// The ambient light under the open sky, in sRGB. The sun adds to it.
    pub(super) fn open_ambient(&self) -> Vec3 {
        self.ambient_color * (self.ambient_level + 0.2 * self.sun.length())
    }
}

/// The ambient light of a room that no chain of portals joins to the outdoors, in sRGB.
pub(super) const SEALED_AMBIENT: Vec3 = Vec3::splat(0.2);
