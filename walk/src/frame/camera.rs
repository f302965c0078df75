//! The camera that a host gives, and the axes and scales that a frame takes from it.

use glam::{Mat4, Vec2, Vec3, Vec4};

use crate::invalid::check_point;
use crate::{BlockId, Invalid, Location, Plane, require};

/// A perspective camera with square pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The eye. The frame starts in its cell, and is drawn in the space of its block.
    pub eye: Location,
    /// The direction it looks in, of any length.
    pub forward: Vec3,
    /// Roughly the top of the picture. Default +Z; looking straight along it, +Y stands in.
    pub up: Vec3,
    /// The vertical field of view in radians. Default 60°.
    pub fov_y: f32,
    /// Width and height in pixels. If one is 0, the frame is empty.
    pub viewport: [u32; 2],
    /// The distance to the near plane in metres. Default 0.1.
    pub near: f32,
    /// The distance to the far plane in metres, which may be infinite. The walk never culls by it. Default 4000.
    pub far: f32,
}

impl Camera {
    /// An upright camera with retail's near and far planes.
    pub fn new(eye: Location, forward: Vec3, viewport: [u32; 2]) -> Self {
        Self { eye, forward, up: Vec3::Z, fov_y: 60_f32.to_radians(), viewport, near: 0.1, far: 4000.0 }
    }

    /// The unit direction from the eye through a point of the picture, in pixels from its top left corner.
    /// The middle of the first pixel is (0.5, 0.5).
    ///
    /// `None` if the point is not finite, the viewport is empty, or a walk would refuse the camera.
    pub fn ray_through(&self, pixel: Vec2) -> Option<Vec3> {
        let view = Viewpoint::new(self).ok().filter(|view| !view.is_empty())?;
        let across = pixel / Vec2::new(view.width, view.height) * 2.0 - 1.0;
        (view.forward + view.right * (across.x / view.sx) - view.up * (across.y / view.sy)).try_normalize()
    }
}

/// A validated [`Camera`]. Its points are in the space of `block`, which is the frame's world space.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Viewpoint {
    /// The block whose south-west corner is the origin.
    pub block: BlockId,
    /// The eye.
    pub eye: Vec3,
    /// A unit axis: `forward × up`.
    pub right: Vec3,
    /// A unit axis.
    pub forward: Vec3,
    /// A unit axis.
    pub up: Vec3,
    /// One over the tangent of half the horizontal field of view.
    pub sx: f32,
    /// One over the tangent of half the vertical field of view.
    pub sy: f32,
    /// In pixels.
    pub width: f32,
    /// In pixels.
    pub height: f32,
    /// In metres.
    pub near: f32,
    /// In metres; perhaps infinite.
    pub far: f32,
}

impl Viewpoint {
    /// The viewpoint of a camera.
    ///
    /// # Errors
    /// If the camera has a number that is not finite or is out of range, or no direction.
    // Render::update_viewpoint
    pub fn new(camera: &Camera) -> Result<Self, Invalid> {
        let Camera { fov_y, near, far, up, .. } = *camera;
        check_point(camera.eye.point(), "eye")?;
        let direction = |name, along: Vec3| {
            along.try_normalize().ok_or_else(|| {
                Invalid::new(
                    name,
                    format_args!("{along} is no direction; give a finite vector that is not zero"),
                )
            })
        };
        let (forward, up) = (direction("forward", camera.forward)?, direction("up", up)?);
        let degrees = fov_y.to_degrees();
        require!((0.01..=179.0).contains(&degrees), "fov_y", "is {degrees}°; use 0.01° to 179°");
        require!(
            near > 0.0 && near < far,
            "near and far",
            "are {near} and {far} m; near must be above 0 and below far"
        );

        let across =
            [up, Vec3::Y].map(|up| forward.cross(up)).into_iter().find(|across| across.length() > 1e-5);
        let right = across.unwrap_or(forward.cross(Vec3::Z)).normalize();
        let [width, height] = camera.viewport.map(|pixels| pixels as f32);
        let sy = (1.0 / (f64::from(fov_y) / 2.0).tan()) as f32;
        let sx = sy / (width.max(1.0) / height.max(1.0));
        let (block, eye) = (camera.eye.block(), camera.eye.point());
        Ok(Self { block, eye, right, forward, up: right.cross(forward), sx, sy, width, height, near, far })
    }

    /// Whether the viewport has no pixels.
    pub fn is_empty(&self) -> bool {
        self.width == 0.0 || self.height == 0.0
    }

    /// The near plane, facing forward. Retail calls it the CY plane.
    #[inline]
    pub fn near_plane(&self) -> Plane {
        Plane { normal: self.forward, d: -self.eye.dot(self.forward) - self.near }
    }

    /// The `[a, b]` for which a point `w` metres ahead has the depth `a + b / w`: from 0 at the near
    /// plane to 1 at the far plane, or `reversed`.
    pub fn depth_terms(&self, reversed: bool) -> [f32; 2] {
        let beyond = self.near / (self.far - self.near);
        if reversed {
            [-beyond, self.near * (1.0 + beyond)]
        } else {
            [1.0 + beyond, -self.near * (1.0 + beyond)]
        }
    }

    /// From a point's offset from the eye to wgpu's clip space. Subtracting the eye first keeps precision.
    pub fn clip_from_offset(&self, reversed_depth: bool) -> Mat4 {
        let [a, b] = self.depth_terms(reversed_depth);
        let rows: [Vec4; 4] = [
            (self.right * self.sx).extend(0.0),
            (self.up * self.sy).extend(0.0),
            (self.forward * a).extend(b),
            self.forward.extend(0.0),
        ];
        Mat4::from_cols(rows[0], rows[1], rows[2], rows[3]).transpose()
    }
}
