//! The distances beyond which degrade ladders draw nothing, so that a far landcell is passed over unread.

use glam::{Vec2, Vec4};

use super::BOUND_SLACK;
use crate::invalid::MAX_COORDINATE;
use crate::{LANDCELL_SIZE, Level, Settings};

/// Beyond this many metres, horizontally, all the parts of a landcell share the distance to its centre.
pub(crate) const SHARED_BEYOND: f32 = 50.0;

/// The farthest that some parts draw, whatever the settings: the greatest `min`, `ideal` and `max` of their levels
/// that have a mesh, each times its part's scale, and the greatest scale.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DrawDistance(Vec4);

impl DrawDistance {
    /// Of what draws at any distance.
    pub const ENDLESS: Self = Self(Vec4::INFINITY);

    /// At scale 1.
    pub fn of_ladder(levels: &[Level]) -> Self {
        if levels.last().is_none_or(|last| last.mesh.is_some()) {
            return Self::ENDLESS;
        }
        let drawn = levels.iter().filter(|level| level.mesh.is_some());
        Self(
            drawn
                .map(|level| Vec4::new(level.min, level.ideal, level.max, 1.0).abs())
                .fold(Vec4::ZERO, Vec4::max),
        )
    }

    pub fn scaled(self, scale_z: f32) -> Self {
        if scale_z > 0.0 { Self(self.0 * scale_z) } else { Self::ENDLESS }
    }

    pub fn farthest(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }
}

/// The draw distance of each landcell of a block, a component at a time.
#[derive(Clone)]
pub(crate) struct DrawDistances([[f32; 64]; 4]);

impl DrawDistances {
    pub(super) const EMPTY: Self = Self([[0.0; 64]; 4]);

    pub(super) fn get(&self, landcell: usize) -> DrawDistance {
        DrawDistance(Vec4::from_array(self.0.each_ref().map(|component| component[landcell])))
    }

    pub(super) fn set(&mut self, landcell: usize, DrawDistance(draw_distance): DrawDistance) {
        self.0
            .iter_mut()
            .zip(draw_distance.to_array())
            .for_each(|(component, value)| component[landcell] = value);
    }

    /// A bit for each landcell whose parts surely draw nothing. `corner` is the block's, from the eye.
    #[inline]
    pub fn passed(&self, corner: Vec2, settings: &Settings) -> u64 {
        let multiplier = settings.degrade_multiplier;
        if !settings.degrades || multiplier.abs() > 1.0 {
            return 0;
        }
        // A level's limit is a mix of its three distances. The slack covers what the exact test rounds.
        let mix = [-multiplier, 1.0 - multiplier.abs(), multiplier, settings.degrade_distance];
        let [of_min, of_ideal, of_max, of_scale] =
            mix.map(|share| share.max(0.0) * (1.0 + BOUND_SLACK) + BOUND_SLACK);
        let slack = MAX_COORDINATE * BOUND_SLACK;
        let centers = |corner: f32| -> [f32; 8] {
            std::array::from_fn(|step| (corner + (step as f32 + 0.5) * LANDCELL_SIZE).powi(2))
        };
        let (eastings, northings, [min, ideal, max, scale]) = (centers(corner.x), centers(corner.y), &self.0);
        let is_passed: [u8; 64] = std::array::from_fn(|at| {
            let draw_distance =
                min[at] * of_min + ideal[at] * of_ideal + max[at] * of_max + scale[at] * of_scale;
            u8::from(
                eastings[at / 8] + northings[at % 8] > (draw_distance.max(SHARED_BEYOND) + slack).powi(2),
            )
        });
        // The product gathers the low bits of eight bytes in its top byte.
        let bits =
            |column: [u8; 8]| (u64::from_le_bytes(column).wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8;
        u64::from_le_bytes(std::array::from_fn(|column| bits(is_passed.as_chunks().0[column])))
    }
}
