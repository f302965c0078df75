//! Projects spheres to rectangles of the buffer, eight at a time.

use fearless_simd::{f32x8, prelude::*};
use glam::{Vec2, Vec3};

use super::boxes::{RectLanes, apply};
use super::placement::{Placement, ROUNDING};
use crate::Viewpoint;
use crate::tables::SphereLanes;

/// A sphere that begins within this share of its centre's distance ahead is taken to fill the picture. Any nearer, and
/// rounding would show in its outline.
const LEAST_GAP: f32 = 1.0 / 8.0;

/// Where spheres are in the buffer. `world` places the frame's space, in which their own has its origin at `offset`.
#[inline(always)]
pub(super) fn project<S: Simd>(
    simd: S,
    spheres: &SphereLanes,
    offset: Vec3,
    view: &Viewpoint,
    world: &Placement,
) -> RectLanes {
    let (load, eye) = (f32x8::load_array_ref, view.eye - offset);
    let centers =
        [load(simd, &spheres.x) - eye.x, load(simd, &spheres.y) - eye.y, load(simd, &spheres.z) - eye.z];
    let x = apply(view.right.extend(0.0), centers);
    let y = apply(view.up.extend(0.0), centers);
    let ahead = apply(view.forward.extend(0.0), centers);
    let rounding = (x.abs() + y.abs() + ahead.abs()) * (32.0 * ROUNDING) + world.error;
    let radius = load(simd, &spheres.radius) + rounding;
    let nearest = ahead - radius;

    let (mut low, mut high) = ([x - radius, y - radius], [x + radius, y + radius]);
    let mut is_cut = nearest.simd_lt(f32::MIN);
    if !view.orthographic {
        // The slopes of the planes through the eye that touch each sphere.
        let squares = nearest * (ahead + radius);
        let scale = f32x8::splat(simd, 1.0) / squares;
        for (axis, across) in [x, y].into_iter().enumerate() {
            let (middle, half) = (across * ahead, radius * (across * across + squares).sqrt());
            (low[axis], high[axis]) = ((middle - half) * scale, (middle + half) * scale);
        }
        is_cut = !nearest.simd_ge((ahead * LEAST_GAP).max(world.outer.near));
    }
    let half = world.size / 2.0;
    let (scale, center) = (Vec2::new(view.sx, view.sy) * half, (view.shift + 1.0) * half);
    let low = [low[0] * scale.x + center.x, low[1] * scale.y + center.y];
    let high = [high[0] * scale.x + center.x, high[1] * scale.y + center.y];
    RectLanes::new(world, [low, high], nearest, is_cut)
}
