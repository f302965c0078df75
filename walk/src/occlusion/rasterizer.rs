//! Takes one polygon from its mesh's space into the buffer: transforms it, clips it, and tests or draws it.

use fearless_simd::{f32x8, i32x8, prelude::*};
use glam::{Vec2, Vec4};

use super::boxes::{apply, offsets};
use super::buffer::{Buffer, HEIGHT, WIDTH};
use super::clip::{Clipper, Corner, GUARD_BAND, MAX_CORNERS};
use super::hash;
use super::outline::{Facing, Outline};
use super::placement::{Limits, Placement, ROUNDING};
use super::polygons::Polygon;

/// The size of a polygon, in metres, above which the error of its edges outgrows the margin for rounding.
const HUGE: f32 = 512.0;

#[derive(Default)]
pub(super) struct Rasterizer {
    pub buffer: Buffer,
    outline: Outline,
    clipper: Clipper,
}

impl Rasterizer {
    /// Whether the GPU may show some of a mesh's polygon. It is drawn too if `finished` is given, as in
    /// [`Buffer::rasterize`].
    #[inline(always)]
    pub fn polygon<S: Simd>(
        &mut self,
        simd: S,
        placement: &Placement,
        polygon: &Polygon,
        finished: Option<f32>,
    ) -> bool {
        let Placement { rows, inner, orthographic, .. } = placement;
        let corners = offsets(simd, &polygon.corners, placement.eye);
        let at = [
            apply(rows[0], corners),
            apply(rows[1], corners),
            apply(rows[2], corners),
            apply(rows[3], corners),
        ];
        let [x, y, ahead, clip] = at;
        let (nearest, furthest) = (ahead.reduce_min(), ahead.reduce_max());

        let thickness = polygon.thickness + 2.0 * ROUNDING * polygon.size;
        let facing = Facing::new(placement, polygon.normal, polygon.corner(0), thickness);
        let sign = if facing.is_back && polygon.two_sided { -1 } else { 1 };
        let hashes = i32x8::load_array_ref(simd, &polygon.hashes) * (placement.key * sign);
        let count = usize::from(polygon.corner_count);

        // These are the clipper's own tests, so an edge that passes is the same in a neighbour that is clipped.
        let divisor = if *orthographic { f32x8::splat(simd, 1.0) } else { ahead };
        let in_limits = (ahead - inner.near).min(-ahead + inner.far).min(clip - inner.clip);
        let in_width = (x + divisor * GUARD_BAND).min(divisor * (WIDTH as f32 + GUARD_BAND) - x);
        let in_height = (y + divisor * GUARD_BAND).min(divisor * (HEIGHT as f32 + GUARD_BAND) - y);
        let needs_clipping = in_limits.min(in_width).min(in_height).simd_lt(0.0).any_true();
        if needs_clipping {
            let size = polygon.size * placement.stretch;
            // Rounding moves the middle of a very long edge, which shows where it passes close to the eye.
            let unsure = ROUNDING * size * placement.magnification;
            let is_huge = if *orthographic { unsure > 1.0 } else { size > HUGE && unsure > inner.near };
            if is_huge && *orthographic {
                return true;
            }
            // An edge that is cut at another plane must not cancel with its neighbour's.
            let (inner, hashes) = match is_huge {
                true => (Limits { near: unsure, ..*inner }, hashes * hash([unsure.to_bits()])),
                false => (*inner, hashes),
            };
            let (at, hashes) =
                ([x.to_array(), y.to_array(), ahead.to_array(), clip.to_array()], hashes.to_array());
            let corners =
                (0..count).map(|lane| Corner { at: Vec4::from(at.map(|row| row[lane])), hash: hashes[lane] });
            // What surely is drawn hides things, and what perhaps is drawn may be seen.
            for (limits, finished) in [(inner, finished), (placement.outer, None)] {
                self.clipper.corners.clear();
                self.clipper.corners.extend(corners.clone());
                if self.clipped(simd, placement, &facing, limits, sign, finished) {
                    return true;
                }
            }
            return is_huge;
        }

        let scale = f32x8::splat(simd, 1.0) / divisor;
        let (x, y) = (x * scale, y * scale);
        self.outline.min = Vec2::new(x.reduce_min(), y.reduce_min());
        self.outline.max = Vec2::new(x.reduce_max(), y.reduce_max());
        self.outline.set_edges([x, y], hashes, count, sign);
        self.outline.set_depths(placement, &facing, [nearest, furthest], placement.reach);
        self.buffer.rasterize(simd, &self.outline, finished)
    }

    /// Clips the clipper's polygon and rasterises what is left.
    #[inline(always)]
    fn clipped<S: Simd>(
        &mut self,
        simd: S,
        placement: &Placement,
        facing: &Facing,
        limits: Limits,
        sign: i32,
        finished: Option<f32>,
    ) -> bool {
        self.clipper.clip(limits, placement.orthographic);
        let corners = &self.clipper.corners;
        if corners.is_empty() || corners.len() > MAX_CORNERS {
            return !corners.is_empty();
        }
        let ahead = corners.iter().map(|corner| corner.at.z);
        let range = [ahead.clone().fold(f32::MAX, f32::min), ahead.fold(f32::MIN, f32::max)];
        self.outline.set_clipped(simd, corners, placement.orthographic, sign);
        self.outline.set_depths(placement, facing, range, placement.reach_at(range[0]));
        self.buffer.rasterize(simd, &self.outline, finished)
    }
}
