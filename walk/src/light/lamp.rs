//! A lamp, and how its light fades.

use std::f32::consts::PI;

use glam::Vec3;

use super::to_linear;
use crate::handles::MoverId;
use crate::invalid::check_point;
use crate::{BlockId, Invalid, require};

/// Which lamp of a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum LampId {
    /// One of a block's.
    Static {
        /// The block.
        block: BlockId,
        /// Its index in [`BlockDesc::lights`](crate::BlockDesc::lights).
        index: u32,
    },
    /// The one that a mover carries.
    Mover(MoverId),
}

/// What share of a lamp's light a surface gets that is `d` metres away and faces it by the cosine `c`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Falloff {
    /// It looks like an even fade: `c * (1 - d / range)` of sRGB values, which in linear light is `c * (1 - d / range)²`.
    #[default]
    Linear,
    /// As real light, and glTF's: `c * (1 - (d / range)⁴) / d²`.
    InverseSquare,
    /// As retail's fixed lamps, it wraps past the terminator: `(c + 0.5) / 1.5 * (1 - d / range) / max(d², 1)`.
    /// However intense, it never gives more than its own colour.
    Wrapped,
}

/// The cone that a spot light is confined to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spot {
    /// Where it points, at any length, in the space of the lamp's position.
    pub direction: Vec3,
    /// The angle from that at which it starts to fade, in radians.
    pub inner_angle: f32,
    /// The angle at which it ends, in radians.
    pub outer_angle: f32,
}

impl Spot {
    /// A cone that fades from `inner_angle` to `outer_angle`.
    pub fn new(direction: Vec3, inner_angle: f32, outer_angle: f32) -> Self {
        Self { direction, inner_angle, outer_angle }
    }

    /// `(axis, offset)`, such that a unit ray from the lamp keeps the square of `axis · ray + offset`, clamped to 0 to 1.
    pub fn terms(&self) -> (Vec3, f32) {
        let scale = (self.inner_angle.cos() - self.outer_angle.cos()).max(1e-4).recip();
        (self.direction.normalize_or_zero() * scale, -self.outer_angle.cos() * scale)
    }
}

/// A lamp. Under modern rules it lights its own cell, and whatever it sees from there through open portals.
/// Within a cell it casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointLight {
    /// In metres, in the space of the block or object that holds it.
    pub position: Vec3,
    /// sRGB, from 0 to 1.
    pub color: Vec3,
    /// What its light is multiplied by. Where the product with the falloff is 1, a white surface has the lamp's colour.
    pub intensity: f32,
    /// The distance at which it ends, in metres.
    pub range: f32,
    /// How it fades with distance.
    pub falloff: Falloff,
    /// Its cone, if it is a spot light.
    pub spot: Option<Spot>,
    /// For a block's lamp, the number of its room. It is trusted, which matters where rooms overlap or the lamp is in a
    /// wall. Default `None`: its position decides.
    pub cell: Option<u16>,
}

impl PointLight {
    /// Within this many metres of a lamp, [`Falloff::InverseSquare`] grows no brighter.
    pub const RADIUS: f32 = 0.1;

    /// A lamp of intensity 1 that shines all round and fades evenly.
    pub fn new(position: Vec3, color: Vec3, range: f32) -> Self {
        Self { position, color, intensity: 1.0, range, falloff: Falloff::Linear, spot: None, cell: None }
    }

    /// The light, or the error that a world would refuse it with.
    pub fn checked(self) -> Result<Self, Invalid> {
        check_point(self.position, "position")?;
        require!(
            (to_linear(self.color) * self.intensity).is_finite(),
            "color",
            "times intensity is not finite; use 0 to 1 for each channel"
        );
        require!(
            self.range.is_finite() && self.range > 0.0,
            "range",
            "is {} m; give a finite distance above 0",
            self.range
        );
        if let Some(Spot { direction, inner_angle, outer_angle }) = self.spot {
            require!(
                direction.try_normalize().is_some(),
                "spot",
                "points along {direction}; give it a direction"
            );
            require!(
                0.0 <= inner_angle && inner_angle <= outer_angle && outer_angle <= PI,
                "spot",
                "fades from {inner_angle} to {outer_angle} radians; give two ascending angles from 0 to π"
            );
        }
        Ok(self)
    }

    /// The linear light that it gives a surface under modern rules, if nothing is between.
    pub fn light_at(&self, point: Vec3, normal: Vec3) -> Vec3 {
        let (toward, distance) = (self.position - point).normalize_and_length();
        let (cosine, gone) = (normal.dot(toward), (distance / self.range).min(1.0));
        let share = match self.falloff {
            Falloff::Linear => self.intensity * cosine.max(0.0) * (1.0 - gone).powi(2),
            Falloff::InverseSquare => {
                self.intensity * cosine.max(0.0) * (1.0 - gone.powi(4)) / distance.max(Self::RADIUS).powi(2)
            }
            Falloff::Wrapped => {
                let wrapped = (cosine + 0.5).max(0.0) / 1.5;
                (self.intensity * wrapped * (1.0 - gone) / distance.max(1.0).powi(2)).min(1.0)
            }
        };
        let (axis, offset) = self.spot.map_or((Vec3::ZERO, 1.0), |spot| spot.terms());
        to_linear(self.color) * share * (offset - axis.dot(toward)).clamp(0.0, 1.0).powi(2)
    }
}
