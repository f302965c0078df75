//! The frustum of any kind of camera, and the narrower ones of rectangles within its picture.

use glam::{Mat4, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};

use super::Rect;
use crate::geometry::edges;
use crate::tables::SphereLanes;
use crate::{Aabb, Plane, Sphere, Viewpoint};

/// A polygon is cut this many metres ahead of the eye before it is projected.
const NEAREST: f32 = 1e-4;

#[derive(Clone, Copy, Default)]
pub(crate) struct Frustum {
    eye: Vec3,
    /// Its rows take a point's offset from the eye to x and y in pixels times w, and to w.
    rows: [Vec4; 3],
    /// The same, as columns.
    to_screen: Mat4,
    near: Plane,
    far: Option<Plane>,
    clip: Option<Plane>,
    /// How many pixels a metre covers where w is 1.
    scale: f32,
}

impl Frustum {
    pub fn new(view: &Viewpoint) -> Self {
        let clip = view.clip_from_offset(false);
        let (x, y, w) = (clip.row(0), clip.row(1), clip.row(3));
        let rows = [(w + x) * (view.width / 2.0), (w - y) * (view.height / 2.0), w];
        let far = Plane { normal: -view.forward, d: view.eye.dot(view.forward) + view.far };
        Self {
            eye: view.eye,
            rows,
            to_screen: Mat4::from_cols(rows[0], rows[1], w, Vec4::W).transpose(),
            near: view.near_plane(),
            far: view.far.is_finite().then_some(far),
            clip: view.clip_plane,
            scale: (view.sx * view.width).max(view.sy * view.height) / 2.0,
        }
    }

    /// The inward planes of what is seen within a rectangle, in the frame's space. The near plane is first.
    #[inline]
    pub fn planes(&self, view: Rect) -> impl Iterator<Item = Plane> + Clone {
        let [x, y, w] = self.rows;
        let sides =
            [x - w * view.min.x, w * view.max.x - x, y - w * view.min.y, w * view.max.y - y].map(|side| {
                let side = side / side.xyz().length();
                Plane { normal: side.xyz(), d: side.w - side.xyz().dot(self.eye) }
            });
        [self.near].into_iter().chain(sides).chain(self.far).chain(self.clip)
    }

    /// Whether a sphere in the frame's space may be seen within a rectangle.
    pub fn admits(&self, view: Rect, sphere: Sphere) -> bool {
        self.planes(view).all(|plane| plane.distance(sphere.center) >= -sphere.radius)
    }

    /// The rectangle round a polygon of the block at `offset`. It may reach far outside the viewport.
    #[inline]
    pub fn rect_around(&self, polygon: &[Vec3], offset: Vec3) -> Rect {
        let shift = Vec3A::from(offset - self.eye);
        let project = |point: Vec3| self.to_screen.transform_point3a(Vec3A::from(point) + shift);
        let pixel = |point: Vec3A| Vec2::new(point.x, point.y) / point.z;
        let (mut rect, mut in_front) = (Rect::EMPTY, 0);
        for point in polygon.iter().copied().map(project).filter(|point| point.z >= NEAREST) {
            (rect, in_front) = (rect.with(pixel(point)), in_front + 1);
        }
        if in_front > 0 && in_front < polygon.len() {
            for (from, to) in edges(polygon).map(|(from, to)| (project(from), project(to))) {
                if (from.z < NEAREST) != (to.z < NEAREST) {
                    let crossing = from.lerp(to, (NEAREST - from.z) / (to.z - from.z));
                    rect = rect.with(pixel(crossing.with_z(NEAREST)));
                }
            }
        }
        rect
    }

    /// Whether something of this `radius` may be `pixels` across, if it lies anywhere within `bound`.
    #[inline]
    pub fn may_be_as_large(&self, pixels: f32, radius: f32, bound: Sphere) -> bool {
        let w = self.rows[2];
        let nearest = w.dot((bound.center - self.eye).extend(1.0)) - bound.radius * (1.0 - w.w);
        2.0 * radius * self.scale >= pixels * nearest
    }

    /// A bit for each of eight spheres of the block at `offset` that may be `pixels` across.
    #[inline]
    pub fn large_spheres(&self, pixels: f32, spheres: &SphereLanes, offset: Vec3) -> u8 {
        let (w, per_metre) = (self.rows[2], 2.0 * self.scale / pixels + (1.0 - self.rows[2].w));
        let at_origin = w.dot((offset - self.eye).extend(1.0));
        let four = |first: usize| {
            let [x, y, z, radius] = [&spheres.x, &spheres.y, &spheres.z, &spheres.radius]
                .map(|lanes| Vec4::from_slice(&lanes[first..]));
            (radius * per_metre).cmpge(x * w.x + y * w.y + z * w.z + at_origin).bitmask() << first
        };
        (four(0) | four(4)) as u8
    }

    /// Whether a sphere of this `radius` may be `pixels` across, if it lies anywhere within a box.
    #[inline]
    pub fn may_be_as_large_in(&self, pixels: f32, radius: f32, bounds: Aabb) -> bool {
        let w = self.rows[2];
        let nearest = -bounds.moved(-self.eye).reach(Plane { normal: -w.xyz(), d: -w.w });
        2.0 * radius * self.scale >= pixels * nearest
    }

    /// Whether a sphere in the frame's space is surely fewer than `pixels` across.
    #[inline]
    pub fn is_smaller_than(&self, pixels: f32, sphere: Sphere) -> bool {
        !self.may_be_as_large(pixels, sphere.radius, sphere)
    }
}
