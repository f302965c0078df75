//! A polygon as the buffer takes it: its edges in pixels, and bounds on its depth at each pixel.

use fearless_simd::{f32x8, i32x8, prelude::*};
use glam::{Vec2, Vec3};

use super::LANES;
use super::clip::{Corner, MAX_CORNERS};
use super::placement::Placement;

/// A bound on nearness over a pixel: `slope.dot(center) + base`, but never past `limit`.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct DepthBound {
    pub slope: Vec2,
    pub base: f32,
    pub limit: f32,
}

/// A projected polygon. Each edge is stored from its lower end, so both polygons that share it have the same bits.
#[derive(Default)]
pub(super) struct Outline {
    pub count: usize,
    /// Of each edge's lower end.
    pub x: [f32; MAX_CORNERS],
    pub bottom: [f32; MAX_CORNERS],
    pub top: [f32; MAX_CORNERS],
    /// How far right of the lower end the upper end is.
    pub run: [f32; MAX_CORNERS],
    /// One over the edge's height.
    pub per_row: [f32; MAX_CORNERS],
    /// What the edge adds to the winding number of the points on its right.
    pub winding: [i32; MAX_CORNERS],
    pub hash: [i32; MAX_CORNERS],
    /// The corners of its bounding rectangle.
    pub min: Vec2,
    pub max: Vec2,
    /// It is nowhere nearer than this.
    pub near: DepthBound,
    /// It is nowhere further than this.
    pub far: DepthBound,
    /// As [`Placement::reach`].
    pub reach: f32,
}

/// The plane of a polygon, turned to face the eye.
#[derive(Clone, Copy)]
pub(super) struct Facing {
    normal: Vec3,
    /// How far in front of the plane the eye is.
    distance: f32,
    /// How far from the plane the GPU may draw the polygon.
    thickness: f32,
    /// Whether the eye sees its back.
    pub is_back: bool,
}

impl Facing {
    #[inline(always)]
    pub fn new(placement: &Placement, normal: Vec3, point: Vec3, thickness: f32) -> Self {
        let offset = placement.eye - point;
        let distance = normal.dot(offset);
        let toward = if placement.orthographic { -normal.dot(placement.forward) } else { distance };
        let sign = 1_f32.copysign(toward);
        let rounding = offset.abs().element_sum() * (8.0 * f32::EPSILON) + placement.error * placement.shrink;
        Self {
            normal: normal * sign,
            distance: distance * sign,
            thickness: thickness + rounding,
            is_back: toward * placement.handedness < 0.0,
        }
    }
}

impl Outline {
    /// Takes the edges of a polygon that needs no clipping, whose spare lanes repeat its first corner.
    /// A `sign` of -1 turns its winding over.
    #[inline(always)]
    pub fn set_edges<S: Simd>(&mut self, [x, y]: [f32x8<S>; 2], hashes: i32x8<S>, count: usize, sign: i32) {
        self.count = count;
        let next = [x.rotate_elements_left::<1>(), y.rotate_elements_left::<1>()];
        self.set_lanes(0, [x, y], next, hashes, sign);
    }

    /// Takes the edges and the rectangle of a clipped polygon, with at most [`MAX_CORNERS`] corners.
    #[inline(always)]
    pub fn set_clipped<S: Simd>(&mut self, simd: S, corners: &[Corner], orthographic: bool, sign: i32) {
        let project = |corner: &Corner| {
            Vec2::new(corner.at.x, corner.at.y) * if orthographic { 1.0 } else { 1.0 / corner.at.z }
        };
        let first = project(&corners[0]);
        let (mut x, mut y) = ([first.x; MAX_CORNERS + 1], [first.y; MAX_CORNERS + 1]);
        let mut hashes = [0; MAX_CORNERS];
        (self.count, self.min, self.max) = (corners.len(), first, first);
        for (index, corner) in corners.iter().enumerate() {
            let point = project(corner);
            (x[index], y[index], hashes[index]) = (point.x, point.y, corner.hash);
            (self.min, self.max) = (self.min.min(point), self.max.max(point));
        }
        for at in (0..corners.len()).step_by(LANES) {
            let from =
                [f32x8::from_slice(simd, &x[at..][..LANES]), f32x8::from_slice(simd, &y[at..][..LANES])];
            let to = [
                f32x8::from_slice(simd, &x[at + 1..][..LANES]),
                f32x8::from_slice(simd, &y[at + 1..][..LANES]),
            ];
            self.set_lanes(at, from, to, i32x8::from_slice(simd, &hashes[at..][..LANES]), sign);
        }
    }

    #[inline(always)]
    fn set_lanes<S: Simd>(
        &mut self,
        at: usize,
        from: [f32x8<S>; 2],
        to: [f32x8<S>; 2],
        hashes: i32x8<S>,
        sign: i32,
    ) {
        let (simd, lanes) = (hashes.token(), at..at + LANES);
        let rises = from[1].simd_lt(to[1]) | (from[1].simd_eq(to[1]) & from[0].simd_lt(to[0]));
        let (x, bottom, top) = (rises.select(from[0], to[0]), from[1].min(to[1]), from[1].max(to[1]));
        x.store_slice(&mut self.x[lanes.clone()]);
        bottom.store_slice(&mut self.bottom[lanes.clone()]);
        top.store_slice(&mut self.top[lanes.clone()]);
        (rises.select(to[0], from[0]) - x).store_slice(&mut self.run[lanes.clone()]);
        (f32x8::splat(simd, 1.0) / (top - bottom).max(1e-12)).store_slice(&mut self.per_row[lanes.clone()]);
        let winding = rises.select(i32x8::splat(simd, -sign), i32x8::splat(simd, sign));
        winding.store_slice(&mut self.winding[lanes.clone()]);
        hashes.store_slice(&mut self.hash[lanes]);
    }

    /// Bounds its depth by its plane, and by how many metres ahead its nearest and furthest corners are.
    #[inline(always)]
    pub fn set_depths(
        &mut self,
        placement: &Placement,
        facing: &Facing,
        [nearest, furthest]: [f32; 2],
        reach: f32,
    ) {
        let Facing { normal, distance, thickness, .. } = *facing;
        let spread = 2.0 * thickness * placement.stretch;
        let near_limit =
            placement.nearness((nearest - spread).max(placement.outer.near)) + placement.depth_margin;
        let far_limit = placement.nearness(furthest + spread);
        // How far a pixel's ray goes towards the plane, as a function of (x, y, 1).
        let toward = -(placement.rays.transpose() * normal);
        let (slope, across) = (toward.truncate(), reach * (toward.x.abs() + toward.y.abs()));
        // The plane's nearness is `(slope.dot(pixel) + base) / divisor`.
        let ([near_base, near_divisor], [far_base, far_divisor]) = if placement.orthographic {
            let (base, divisor) = (toward.z - distance, -normal.dot(placement.forward));
            let divisor = if divisor > 1e-3 * placement.shrink { divisor } else { 0.0 };
            let thickness =
                thickness + 4.0 * f32::EPSILON * furthest.abs().max(nearest.abs()) * placement.shrink;
            ([base + thickness, divisor], [base - thickness, divisor])
        } else {
            let near_divisor = if distance > 2.0 * thickness { distance - thickness } else { 0.0 };
            ([toward.z, near_divisor], [toward.z, distance + thickness])
        };
        // Seen edge on, the plane says nothing.
        let bound = |base: f32, divisor: f32, margin: f32, limit: f32| match divisor > 0.0 {
            true => {
                DepthBound { slope: slope * divisor.recip(), base: base * divisor.recip() + margin, limit }
            }
            false => DepthBound { slope: Vec2::ZERO, base: limit, limit },
        };
        self.near = bound(near_base + across, near_divisor, placement.depth_margin, near_limit);
        self.far = bound(far_base - across, far_divisor, 0.0, far_limit);
        self.reach = reach;
    }
}
