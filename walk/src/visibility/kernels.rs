//! The two tests that run eight at a time: spheres against cones, and land against a view.
//!
//! The vector code is chosen when the program runs. It does the scalar code's operations in the scalar
//! code's order, with no fused multiply-add, so both give the same bits.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use glam::{Vec2, Vec3};

use super::Cones;
use crate::Plane;
use crate::geometry::EPSILON;
use crate::tables::{LANES, SphereLanes};

/// What the cone test says of eight spheres, a bit each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SphereMasks {
    /// Not outside some view.
    pub touching: u8,
    /// Entirely inside some view.
    pub inside: u8,
}

/// Eight squares of land.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub struct SquareLanes {
    /// The x of their west edges, in the frame's space.
    pub x: [f32; LANES],
    /// The y of their south edges.
    pub y: [f32; LANES],
    /// The bottom of their blocks' height ranges.
    pub floor: [f32; LANES],
    /// The top of their blocks' height ranges.
    pub ceiling: [f32; LANES],
}

/// The kernels for this processor, or the scalar ones.
#[derive(Clone, Copy)]
pub struct Kernels(Option<Level>);

impl Kernels {
    /// The widest that the processor has, unless `scalar`.
    pub fn new(scalar: bool) -> Self {
        Self((!scalar).then(Level::new))
    }

    /// Tests spheres, moved by `offset` and grown by `slack`, against every view.
    // Render::viewconeCheck
    #[inline]
    pub fn spheres(
        self,
        spheres: &[SphereLanes],
        offset: Vec3,
        slack: f32,
        cones: &Cones,
        masks: &mut [SphereMasks],
    ) {
        match self.0 {
            Some(level) => {
                dispatch!(level, simd => vector_spheres(simd, spheres, offset, slack, cones, masks))
            }
            None => scalar_spheres(spheres, offset, slack, cones, masks),
        }
    }

    /// Sets the bit of each square, `size` metres a side, that is not out of the view with these planes.
    // Render::block_check
    #[inline]
    pub fn squares(self, squares: &[SquareLanes], size: f32, planes: &[Plane], in_view: &mut [u8]) {
        let Some(level) = self.0 else {
            for (lanes, bits) in squares.iter().zip(in_view) {
                let is_in = |lane: usize| {
                    is_square_in_view(
                        Vec2::new(lanes.x[lane], lanes.y[lane]),
                        size,
                        [lanes.floor[lane], lanes.ceiling[lane]],
                        planes,
                    )
                };
                *bits |= (0..LANES).fold(0, |bits, lane| bits | u8::from(is_in(lane)) << lane);
            }
            return;
        };
        dispatch!(level, simd => vector_squares(simd, squares, size, planes, in_view));
    }
}

/// One sphere at a time, with no branch on the data, since a predictor cannot learn which spheres pass.
fn scalar_spheres(
    spheres: &[SphereLanes],
    offset: Vec3,
    slack: f32,
    cones: &Cones,
    masks: &mut [SphereMasks],
) {
    for (lanes, mask) in spheres.iter().zip(masks) {
        *mask = SphereMasks::default();
        for lane in 0..LANES {
            let (center, radius) = (lanes.get(lane).center + offset, lanes.radius[lane] + slack);
            let mut depth = f32::MIN;
            for planes in cones.iter() {
                // These compile to one instruction each, where `f32::min` and `max` add a test for NaN.
                let least = (planes.iter().map(|plane| plane.distance(center)))
                    .fold(f32::MAX, |least, distance| if least < distance { least } else { distance });
                depth = if depth > least { depth } else { least };
            }
            let touching = depth >= -radius;
            mask.touching |= u8::from(touching) << lane;
            mask.inside |= u8::from(touching & (depth > radius)) << lane;
        }
    }
}

#[inline(always)]
fn vector_spheres<S: Simd>(
    simd: S,
    spheres: &[SphereLanes],
    offset: Vec3,
    slack: f32,
    cones: &Cones,
    masks: &mut [SphereMasks],
) {
    for (lanes, mask) in spheres.iter().zip(masks) {
        let x = f32x8::from_slice(simd, &lanes.x) + offset.x;
        let y = f32x8::from_slice(simd, &lanes.y) + offset.y;
        let z = f32x8::from_slice(simd, &lanes.z) + offset.z;
        let radius = f32x8::from_slice(simd, &lanes.radius) + slack;
        // How far inside its best view each centre is, by that view's worst plane.
        let mut depth = f32x8::splat(simd, f32::MIN);
        for planes in cones.iter() {
            let mut least = f32x8::splat(simd, f32::MAX);
            for Plane { normal, d } in planes {
                least = least.min(x * normal.x + y * normal.y + z * normal.z + *d);
            }
            depth = depth.max(least);
        }
        let touching = depth.simd_ge(-radius).to_bitmask() as u8;
        *mask = SphereMasks { touching, inside: touching & depth.simd_gt(radius).to_bitmask() as u8 };
    }
}

/// From a square's south-west corner to the corner that is furthest inside a plane. Retail tests all four,
/// but rounding keeps their order, so all are out exactly when this one is.
#[inline(always)]
fn to_inmost_corner(plane: &Plane, size: f32) -> Vec2 {
    Vec2::select(plane.normal.truncate().cmpge(Vec2::ZERO), Vec2::splat(size), Vec2::ZERO)
}

/// Whether the square with this south-west corner is not out of the view with these planes.
// Render::get_pt_limit, Render::corner_plane_check
#[inline]
pub(super) fn is_square_in_view(
    corner: Vec2,
    size: f32,
    [floor, ceiling]: [f32; 2],
    planes: &[Plane],
) -> bool {
    !planes.iter().any(|plane| {
        let level = plane.normal.truncate().dot(corner + to_inmost_corner(plane, size)) + plane.d;
        match plane.normal.z {
            rise if rise > EPSILON => -level / rise >= ceiling,
            rise if rise < -EPSILON => -level / rise <= floor,
            _ => level < -EPSILON,
        }
    })
}

#[inline(always)]
fn vector_squares<S: Simd>(
    simd: S,
    squares: &[SquareLanes],
    size: f32,
    planes: &[Plane],
    in_view: &mut [u8],
) {
    for (lanes, bits) in squares.iter().zip(in_view) {
        let (x, y) = (f32x8::from_slice(simd, &lanes.x), f32x8::from_slice(simd, &lanes.y));
        let mut out = 0;
        for plane in planes {
            let step = to_inmost_corner(plane, size);
            let level = (x + step.x) * plane.normal.x + (y + step.y) * plane.normal.y + plane.d;
            let outside = match plane.normal.z {
                rise if rise > EPSILON => (-level / rise).simd_ge(f32x8::from_slice(simd, &lanes.ceiling)),
                rise if rise < -EPSILON => (-level / rise).simd_le(f32x8::from_slice(simd, &lanes.floor)),
                _ => level.simd_lt(-EPSILON),
            };
            out |= outside.to_bitmask() as u8;
        }
        *bits |= !out;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::visibility::ScreenProjection;
    use crate::{BlockId, Camera, Location, Sphere, Viewpoint};

    /// Whole numbers and axis-aligned cameras put many cases exactly on a threshold.
    #[test]
    fn vector_and_scalar_kernels_agree() {
        let mut rng = fastrand::Rng::with_seed(8);
        let mut whole = |limit: i16| f32::from(rng.i16(-limit..=limit));
        let (mut touching, mut in_view) = (0, 0);
        for _ in 0..2000 {
            let forward = Vec3::new(whole(1), whole(1), whole(1)).normalize_or(Vec3::Y);
            let mut camera = Camera::new(
                Location::in_block(BlockId::new(1, 1), Vec3::new(whole(9), whole(9), whole(9))),
                forward,
                [512, 512],
            );
            (camera.fov_y, camera.near) = (90_f32.to_radians(), 1.0);
            let screen = ScreenProjection::new(Viewpoint::new(&camera).unwrap());
            let full = screen.full_view();
            let mut cones = Cones::default();
            cones.set(&screen, [&full[..3], &full[1..]].into_iter());

            let mut spheres = SphereLanes::EMPTY;
            (0..7).for_each(|lane| {
                spheres.set(
                    lane,
                    Sphere { center: Vec3::new(whole(20), whole(20), whole(20)), radius: whole(4).abs() },
                )
            });
            let [x, y, floor] = [(); 3].map(|()| std::array::from_fn(|_| whole(40)));
            let squares = SquareLanes { x, y, floor, ceiling: floor.map(|floor| floor + 8.0) };
            let [vector, scalar] = [false, true].map(|scalar| {
                let (mut mask, mut bits) = ([SphereMasks::default()], [0]);
                Kernels::new(scalar).spheres(&[spheres], Vec3::X, 0.0, &cones, &mut mask);
                Kernels::new(scalar).squares(&[squares], 24.0, cones.iter().next().unwrap(), &mut bits);
                (mask[0], bits[0])
            });
            assert_eq!(vector, scalar);
            touching += vector.0.touching.count_ones();
            in_view += vector.1.count_ones();
        }
        assert!(
            (1000..13_000).contains(&touching) && (1000..15_000).contains(&in_view),
            "{touching} and {in_view}"
        );
    }
}
