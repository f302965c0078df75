//! The axes, scales and planes that a frame takes from its camera.

use glam::{Mat4, Vec2, Vec3, Vec4};

use super::{Camera, Projection};
use crate::invalid::{MAX_COORDINATE, check_point};
use crate::{BlockId, Invalid, Plane, require};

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
    /// Whether its rays run side by side.
    pub orthographic: bool,
    /// One over half the picture's width in metres; in perspective, a metre ahead of the eye.
    pub sx: f32,
    /// The same for its height.
    pub sy: f32,
    /// Where the forward axis meets the picture, in normalised device coordinates. Zero unless it is off-axis.
    pub shift: Vec2,
    /// In pixels.
    pub width: f32,
    /// In pixels.
    pub height: f32,
    /// In metres.
    pub near: f32,
    /// In metres; perhaps infinite.
    pub far: f32,
    /// What is behind it is cut away. Its normal is of unit length.
    pub clip_plane: Option<Plane>,
    /// Where levels of detail are measured from.
    pub lod_origin: Vec3,
    /// Whether every room in the frustum is seen.
    pub ignore_portals: bool,
}

impl Viewpoint {
    /// The viewpoint of a camera.
    ///
    /// # Errors
    /// If the camera has a number that is not finite or is out of range, or no direction.
    // Render::update_viewpoint
    pub fn new(camera: &Camera) -> Result<Self, Invalid> {
        let (block, eye) = (camera.eye.block(), camera.eye.point());
        check_point(eye, "eye")?;
        let lod_origin = camera.lod_origin.unwrap_or(camera.eye);
        check_point(lod_origin.point(), "lod_origin")?;
        let (forward, up) = (direction("forward", camera.forward)?, direction("up", camera.up)?);
        let across =
            [up, Vec3::Y].map(|up| forward.cross(up)).into_iter().find(|across| across.length() > 1e-5);
        let right = across.unwrap_or(forward.cross(Vec3::Z)).normalize();
        let [width, height] = camera.viewport.map(|pixels| pixels as f32);
        let mut view = Self {
            block,
            eye,
            right,
            forward,
            up: right.cross(forward),
            width,
            height,
            near: camera.near,
            far: camera.far,
            clip_plane: camera.clip_plane.map(unit_plane).transpose()?,
            lod_origin: lod_origin.point_in(block),
            ignore_portals: camera.ignore_portals,
            ..Self::default()
        };
        view.take_projection(camera)?;
        view.check_depth_range()?;
        Ok(view)
    }

    fn take_projection(&mut self, camera: &Camera) -> Result<(), Invalid> {
        self.sy = match camera.projection {
            Projection::Perspective => {
                let degrees = camera.fov_y.to_degrees();
                require!((0.01..=179.0).contains(&degrees), "fov_y", "is {degrees}°; use 0.01° to 179°");
                (1.0 / (f64::from(camera.fov_y) / 2.0).tan()) as f32
            }
            Projection::Orthographic { height } => {
                let is_in_range = (0.001..=MAX_COORDINATE).contains(&height);
                require!(is_in_range, "orthographic height", "is {height} m; use 0.001 to {MAX_COORDINATE}");
                self.orthographic = true;
                2.0 / height
            }
            Projection::Matrix(matrix) => return self.take_matrix(matrix),
        };
        self.sx = self.sy / (self.width.max(1.0) / self.height.max(1.0));
        Ok(())
    }

    /// Reads the scales, the shift and the near and far planes out of a projection matrix.
    fn take_matrix(&mut self, matrix: Mat4) -> Result<(), Invalid> {
        let [x, y, z, w] = [0, 1, 2, 3].map(|row| matrix.row(row));
        self.orthographic = w == Vec4::W;
        let (shift, unused) = match self.orthographic {
            true => (Vec2::new(x.w, y.w), [x.z, y.z]),
            false => (-Vec2::new(x.z, y.z), [x.w, y.w]),
        };
        require!(
            matrix.is_finite() && (self.orthographic || w == Vec4::NEG_Z) && x.x.min(y.y) > 0.0,
            "projection matrix",
            "is not a right-handed perspective or orthographic projection; give one that looks along -Z, with +Y up"
        );
        require!(
            [x.y, y.x, z.x, z.y] == [0.0; 4] && unused == [0.0; 2],
            "projection matrix",
            "is turned or oblique; leave the view matrix out of it, and give an oblique plane as `clip_plane`"
        );
        let distance_at =
            |depth: f32| if self.orthographic { (z.w - depth) / z.z } else { z.w / (depth + z.z) };
        // A plane at infinity divides by a zero of either sign.
        let [a, b] = [0.0, 1.0].map(distance_at).map(|at| if at.is_infinite() { f32::INFINITY } else { at });
        (self.sx, self.sy, self.shift, self.near, self.far) = (x.x, y.y, shift, a.min(b), a.max(b));
        Ok(())
    }

    fn check_depth_range(&self) -> Result<(), Invalid> {
        let Self { near, far, .. } = *self;
        let (is_sound, fix) = match self.orthographic {
            true => ((far - near).is_finite(), "both must be finite, and near below far"),
            false => (near > 0.0, "near must be above 0 and below far"),
        };
        require!(is_sound && near < far, "near and far", "are {near} and {far} m; {fix}");
        Ok(())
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

    /// From pixels, counted from the top left corner, to normalised device coordinates.
    pub fn pixel_to_ndc(&self, pixel: Vec2) -> Vec2 {
        (pixel / Vec2::new(self.width, self.height) * 2.0 - 1.0) * Vec2::new(1.0, -1.0)
    }

    /// The ray through a point in normalised device coordinates: where it is level with the eye, and its step for
    /// each metre ahead.
    pub fn ray(&self, ndc: Vec2) -> (Vec3, Vec3) {
        let across = (ndc - self.shift) / Vec2::new(self.sx, self.sy);
        match self.orthographic {
            true => (self.eye + self.right * across.x + self.up * across.y, self.forward),
            false => (self.eye, self.forward + self.right * across.x + self.up * across.y),
        }
    }

    /// The `[a, b]` for which a point `w` metres ahead has the depth `a + b / w`, or `a + b * w` if the view is
    /// orthographic: from 0 at the near plane to 1 at the far plane, or `reversed`.
    pub fn depth_terms(&self, reversed: bool) -> [f32; 2] {
        let (beyond, range) = (self.near / (self.far - self.near), self.far - self.near);
        match (self.orthographic, reversed) {
            (false, true) => [-beyond, self.near * (1.0 + beyond)],
            (false, false) => [1.0 + beyond, -self.near * (1.0 + beyond)],
            (true, true) => [1.0 + beyond, -range.recip()],
            (true, false) => [-beyond, range.recip()],
        }
    }

    /// How many metres ahead of the eye a value of the depth buffer stands for.
    pub fn distance_ahead(&self, depth: f32, reversed: bool) -> f32 {
        let [a, b] = self.depth_terms(reversed);
        if self.orthographic { (depth - a) / b } else { (b / (depth - a)).abs() }
    }

    /// From a point's offset from the eye to wgpu's clip space. Subtracting the eye first keeps precision.
    pub fn clip_from_offset(&self, reversed_depth: bool) -> Mat4 {
        let [a, b] = self.depth_terms(reversed_depth);
        let (z, w) = match self.orthographic {
            true => ((self.forward * b).extend(a), Vec4::W),
            false => ((self.forward * a).extend(b), self.forward.extend(0.0)),
        };
        let x = (self.right * self.sx).extend(0.0) + w * self.shift.x;
        let y = (self.up * self.sy).extend(0.0) + w * self.shift.y;
        Mat4::from_cols(x, y, z, w).transpose()
    }
}

fn direction(name: &str, along: Vec3) -> Result<Vec3, Invalid> {
    along.try_normalize().ok_or_else(|| {
        Invalid::new(name, format_args!("{along} is no direction; give a finite vector that is not zero"))
    })
}

fn unit_plane(plane: Plane) -> Result<Plane, Invalid> {
    let (normal, d) = (direction("clip_plane", plane.normal)?, plane.d / plane.normal.length());
    require!(
        d.is_finite(),
        "clip_plane",
        "is at no finite distance; give a plane through a point of the world"
    );
    Ok(Plane { normal, d })
}
