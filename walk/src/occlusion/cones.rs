//! Normal cones, which cull eight polygons or groups of them at a time when they face away.

use fearless_simd::{f32x8, prelude::*};
use glam::Vec3;

use super::LANES;
use super::placement::Placement;
use super::polygons::Polygon;
use crate::Aabb;

/// No two unit vectors are this far apart, so a cone with this spread never faces away.
const FULL_SPREAD: f32 = 4.0;
/// A larger group seldom faces one way, and gets no cone.
const MAX_POLYGONS: usize = 64;
/// Added to every spread, for the rounding of normals and of the test.
const SPREAD_ROUNDING: f32 = 1e-5;

/// For each of eight groups of polygons, bounds on their planes.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ConeLanes {
    axes: [[f32; LANES]; 3],
    /// No normal is further than this from the axis.
    spreads: [f32; LANES],
    /// No plane is further than this from the centre of the group's box.
    offsets: [f32; LANES],
    /// No triangle has a smaller altitude.
    altitudes: [f32; LANES],
}

impl ConeLanes {
    pub fn set<'a>(
        &mut self,
        lane: usize,
        bounds: Aabb,
        polygons: impl ExactSizeIterator<Item = &'a Polygon> + Clone,
    ) {
        if polygons.len() > MAX_POLYGONS {
            self.spreads[lane] = FULL_SPREAD;
            return;
        }
        let (center, radius) = (bounds.center(), bounds.min.distance(bounds.max) / 2.0);
        let axis = polygons.clone().map(|polygon| polygon.normal).sum::<Vec3>().normalize_or(Vec3::Z);
        let (mut spread, mut offset, mut altitude) = (0_f32, 0_f32, f32::MAX);
        for polygon in polygons {
            let to_corner = polygon.corner(0) - center;
            spread = spread.max(if polygon.two_sided {
                FULL_SPREAD
            } else {
                polygon.normal.distance(axis) + polygon.bend()
            });
            offset = offset.max(
                polygon.normal.dot(to_corner).abs()
                    + polygon.thickness
                    + (polygon.bend() + SPREAD_ROUNDING) * radius,
            );
            altitude = altitude.min(polygon.altitude);
        }
        for (axes, value) in self.axes.iter_mut().zip(axis.to_array()) {
            axes[lane] = value;
        }
        (self.spreads[lane], self.offsets[lane], self.altitudes[lane]) =
            (spread + SPREAD_ROUNDING, offset, altitude);
    }

    /// A bit for each group of which the GPU draws nothing. Their centres are at `centers` from the eye, and they
    /// end `furthest` metres ahead.
    ///
    /// Facing away is not enough: a triangle that is very thin in the picture may turn over when the GPU snaps its
    /// corners, and is then drawn.
    #[inline(always)]
    pub fn face_away<S: Simd>(
        &self,
        placement: &Placement,
        centers: [f32x8<S>; 3],
        furthest: f32x8<S>,
    ) -> u64 {
        let simd = furthest.token();
        let Placement { forward, shrink, .. } = *placement;
        let least = placement.thinnest * shrink * shrink;
        let ([x, y, z], offset, least) = if placement.orthographic {
            let along =
                [f32x8::splat(simd, forward.x), f32x8::splat(simd, forward.y), f32x8::splat(simd, forward.z)];
            (along, f32x8::splat(simd, 0.0), f32x8::splat(simd, least * shrink * placement.stretch))
        } else {
            let offset = f32x8::load_array_ref(simd, &self.offsets) + placement.error * shrink;
            (centers, offset, furthest * furthest * least)
        };
        let [axis_x, axis_y, axis_z] = &self.axes;
        let along_axis = x * f32x8::load_array_ref(simd, axis_x)
            + y * f32x8::load_array_ref(simd, axis_y)
            + z * f32x8::load_array_ref(simd, axis_z);
        let spread = (x * x + y * y + z * z).sqrt() * f32x8::load_array_ref(simd, &self.spreads);
        let behind = along_axis * placement.handedness - spread - offset;
        (behind * f32x8::load_array_ref(simd, &self.altitudes)).simd_gt(least).to_bitmask()
    }
}
