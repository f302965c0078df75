//! Projects boxes to rectangles of the buffer, eight at a time.

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};
use glam::{Vec3, Vec4};

use super::LANES;
use super::buffer::{Rect, SMALL_WIDTH};
use super::cones::ConeLanes;
use super::placement::Placement;
use crate::Aabb;

/// Metres that no world spans, and that overflow no product.
const EVERYWHERE: f32 = 1e12;

/// Up to eight boxes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BoxLanes {
    centers: [[f32; LANES]; 3],
    halves: [[f32; LANES]; 3],
    count: u32,
}

/// Where eight boxes are in the buffer.
pub(super) struct ProjectedBoxes {
    /// A bit for each box that may be in the view.
    pub in_view: u64,
    /// How many metres ahead each begins.
    pub ahead: [f32; LANES],
    pub rects: RectLanes,
}

/// Eight rectangles of the buffer.
pub(super) struct RectLanes {
    /// Each one's sides, a byte each.
    sides: [i32; LANES],
    nearness: [f32; LANES],
    /// A bit for each that [`Buffer::shows_small_rect`](super::buffer::Buffer::shows_small_rect) takes.
    pub small: u64,
}

impl RectLanes {
    /// The pixels that matter to things with these least and greatest x and y, which begin `nearest` metres ahead.
    /// One that `is_cut` by the near plane has no such bounds, and gets all the pixels.
    #[inline(always)]
    pub fn new<S: Simd>(
        placement: &Placement,
        [low, high]: [[f32x8<S>; 2]; 2],
        nearest: f32x8<S>,
        is_cut: mask32x8<S>,
    ) -> Self {
        let (simd, size, margin) = (nearest.token(), placement.size, placement.reach - 0.5);
        let (left, right) = (pixels(low[0] - margin, size.x), pixels(high[0] + margin, size.x));
        let (bottom, top) = (pixels(low[1] - margin, size.y), pixels(high[1] + margin, size.y));
        let sides = left | right << 8 | bottom << 16 | top << 24;
        let all = i32::from_le_bytes([0, size.x as u8 - 1, 0, size.y as u8 - 1]);
        let is_small = (right - left).simd_lt(SMALL_WIDTH as i32) & (top - bottom).simd_le(LANES as i32);
        let nearest = nearest.max(placement.outer.near);
        let nearness = if placement.orthographic { -nearest } else { f32x8::splat(simd, 1.0) / nearest };
        Self {
            sides: is_cut.select(i32x8::splat(simd, all), sides).to_array(),
            nearness: (nearness + placement.depth_margin).to_array(),
            small: (is_small & !is_cut).to_bitmask(),
        }
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Rect {
        let [left, right, bottom, top] = self.sides[lane].to_le_bytes();
        Rect { left, right, bottom, top, nearness: self.nearness[lane] }
    }
}

/// A row of a [`Placement`], applied to eight offsets from the eye.
#[inline(always)]
pub(super) fn apply<S: Simd>(row: Vec4, [x, y, z]: [f32x8<S>; 3]) -> f32x8<S> {
    x * row.x + y * row.y + (z * row.z + row.w)
}

/// Eight points as offsets from the eye.
#[inline(always)]
pub(super) fn offsets<S: Simd>(simd: S, [x, y, z]: &[[f32; LANES]; 3], eye: Vec3) -> [f32x8<S>; 3] {
    let load = f32x8::load_array_ref;
    [load(simd, x) - eye.x, load(simd, y) - eye.y, load(simd, z) - eye.z]
}

/// The greatest value of a row over each box.
#[inline(always)]
fn greatest<S: Simd>(row: Vec4, centers: [f32x8<S>; 3], halves: [f32x8<S>; 3]) -> f32x8<S> {
    apply(row, centers) + (halves[0] * row.x.abs() + halves[1] * row.y.abs() + halves[2] * row.z.abs())
}

/// The pixels that hold these coordinates, or the nearest of the `count` that there are.
#[inline(always)]
fn pixels<S: Simd>(coordinates: f32x8<S>, count: f32) -> i32x8<S> {
    coordinates.max(0.0).min(count - 1.0).to_int()
}

impl BoxLanes {
    #[inline(always)]
    pub fn push(&mut self, bounds: Aabb) {
        let (mut center, lane) = (bounds.center(), self.count as usize);
        let mut half = (bounds.max - center).max(center - bounds.min).abs();
        // A box that is not finite might be anywhere.
        if !(center.abs() + half).cmple(Vec3::splat(EVERYWHERE)).all() {
            (center, half) = (Vec3::ZERO, Vec3::splat(EVERYWHERE));
        }
        for axis in 0..3 {
            (self.centers[axis][lane], self.halves[axis][lane]) = (center[axis], half[axis]);
        }
        self.count += 1;
    }

    #[inline(always)]
    pub fn project<S: Simd>(
        &self,
        simd: S,
        placement: &Placement,
        cones: Option<&ConeLanes>,
    ) -> ProjectedBoxes {
        let Placement { rows: [x, y, ahead, clip], outer, orthographic, .. } = *placement;
        let centers = offsets(simd, &self.centers, placement.eye);
        let halves = offsets(simd, &self.halves, Vec3::splat(-placement.error * placement.shrink));
        let (nearest, furthest) = (-greatest(-ahead, centers, halves), greatest(ahead, centers, halves));
        let divisor = if orthographic { Vec4::W } else { ahead };
        let margin = placement.reach - 0.5;

        // The frustum, plane by plane.
        let mut inside = (furthest - outer.near).min(-nearest + outer.far);
        inside = inside.min(greatest(clip, centers, halves) - outer.clip);
        for (row, size) in [(x, placement.size.x), (y, placement.size.y)] {
            inside = inside.min(greatest(row + divisor * margin, centers, halves));
            inside = inside.min(greatest(divisor * (size + margin) - row, centers, halves));
        }
        let mut in_view = inside.simd_ge(0.0).to_bitmask() & ((1 << self.count) - 1);
        if let Some(cones) = cones {
            in_view &= !cones.face_away(placement, centers, furthest);
        }

        // Each side of a rectangle is the furthest of the corners.
        let mut low = [f32x8::splat(simd, f32::MAX); 2];
        let mut high = [f32x8::splat(simd, f32::MIN); 2];
        let (xs, ys) = (at_corners(x, centers, halves), at_corners(y, centers, halves));
        let divisors = at_corners(divisor, centers, halves);
        let least_divisor = if orthographic { 1.0 } else { outer.near };
        for corner in 0..8 {
            let scale = f32x8::splat(simd, 1.0) / divisors[corner].max(least_divisor);
            let (x, y) = (xs[corner] * scale, ys[corner] * scale);
            (low, high) = ([low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]);
        }
        let is_cut = nearest.simd_lt(if orthographic { f32::MIN } else { outer.near });
        let rects = RectLanes::new(placement, [low, high], nearest, is_cut);
        ProjectedBoxes { in_view, ahead: nearest.max(outer.near).to_array(), rects }
    }
}

/// A row's value at each of the eight corners of each box.
#[inline(always)]
fn at_corners<S: Simd>(row: Vec4, centers: [f32x8<S>; 3], halves: [f32x8<S>; 3]) -> [f32x8<S>; 8] {
    let (center, x, y, z) = (apply(row, centers), halves[0] * row.x, halves[1] * row.y, halves[2] * row.z);
    let (west, east) = (center - x, center + x);
    let [a, b, c, d] = [west - y, west + y, east - y, east + y];
    [a - z, a + z, b - z, b + z, c - z, c + z, d - z, d + z]
}
