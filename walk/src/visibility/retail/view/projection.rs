//! Between the frame's space and the screen.

use std::ops::Deref;

use glam::{Mat3, Mat3A, Vec2, Vec3, Vec3A};

use crate::Viewpoint;

/// A homogeneous screen point: x, y and, in the third lane, w. Its depth follows from w alone.
pub(crate) type ScreenPoint = Vec3A;

/// A viewpoint laid out for projecting. Each lane does the scalar arithmetic of the rules, in their order.
#[derive(Clone, Copy)]
pub struct ScreenProjection {
    viewpoint: Viewpoint,
    /// Its rows are right, up and forward.
    axes: Mat3A,
    scale: Vec3A,
    half_size: Vec3A,
}

impl ScreenProjection {
    /// The lens of a viewpoint.
    pub fn new(viewpoint: Viewpoint) -> Self {
        let Viewpoint { right, up, forward, sx, sy, width, height, .. } = viewpoint;
        Self {
            viewpoint,
            axes: Mat3::from_cols(right, up, forward).transpose().into(),
            scale: Vec3A::new(sx, -sy, 0.0),
            half_size: Vec3A::new(width / 2.0, height / 2.0, 1.0),
        }
    }

    /// The full-viewport view, whose edges are bottom, right, top and left.
    // Render::set_default_view
    pub fn full_view(&self) -> [Vec2; 4] {
        let (width, height) = (self.width, self.height);
        [Vec2::new(0.0, height), Vec2::new(width, height), Vec2::new(width, 0.0), Vec2::ZERO]
    }

    /// Projects a point of the block at `offset`. Points behind the eye are valid input to the clipper.
    // PrimD3DRender::xformStart
    #[inline]
    pub(crate) fn project(&self, point: Vec3, offset: Vec3) -> ScreenPoint {
        let from_eye = (Vec3A::from(point) + Vec3A::from(offset)) - Vec3A::from(self.eye);
        let along =
            self.axes.x_axis * from_eye.x + self.axes.y_axis * from_eye.y + self.axes.z_axis * from_eye.z;
        (along * self.scale + along.z) * self.half_size
    }

    /// The ray through a pixel, one metre long along the forward axis.
    // PrimD3DRender::ScreenToViewTransform
    #[inline]
    pub(crate) fn ray(&self, pixel: Vec2) -> Vec3A {
        let share = 2.0 * pixel.extend(0.0).to_vec3a() / Vec3A::new(self.width, self.height, 1.0);
        let across = Vec3A::new(share.x - 1.0, 1.0 - share.y, 0.0) / Vec3A::new(self.sx, self.sy, 1.0);
        self.forward.to_vec3a() + self.right.to_vec3a() * across.x + self.up.to_vec3a() * across.y
    }
}

impl Deref for ScreenProjection {
    type Target = Viewpoint;

    #[inline]
    fn deref(&self) -> &Viewpoint {
        &self.viewpoint
    }
}
