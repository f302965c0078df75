//! The camera that a host gives.

use glam::{Mat4, Vec2, Vec3};

use super::Viewpoint;
use crate::{Location, Plane};

/// Where a frame is seen from, and through what kind of lens.
///
/// Retail rules take a perspective camera alone, with no clip plane, no level-of-detail point, and portals on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Camera {
    /// The eye. The frame starts in its cell, and is drawn in the space of its block.
    pub eye: Location,
    /// The direction it looks in, of any length.
    pub forward: Vec3,
    /// Roughly the top of the picture. Default +Z; looking straight along it, +Y stands in.
    pub up: Vec3,
    /// How the view is flattened into a picture. Default [`Projection::Perspective`].
    pub projection: Projection,
    /// The vertical field of view of a perspective camera, in radians. Default 60°.
    pub fov_y: f32,
    /// Width and height in pixels. If one is 0, the frame is empty.
    pub viewport: [u32; 2],
    /// The distance to the near plane in metres. Default 0.1.
    pub near: f32,
    /// The distance to the far plane in metres, which in perspective may be infinite. Retail rules never cull by it.
    /// Default 4000.
    pub far: f32,
    /// A plane in the space of the eye's block, for mirrors and water. What is behind it is neither seen nor drawn.
    pub clip_plane: Option<Plane>,
    /// Where levels of detail are measured from. Give a sun's camera the player's eye, so that shadows are cast by
    /// the meshes that the player sees. Default `None`: the eye.
    pub lod_origin: Option<Location>,
    /// Whether every room in the frustum is seen, whatever its portals, as in a map or an editor. Default false.
    pub ignore_portals: bool,
}

/// How a [`Camera`] flattens its view into a picture.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Projection {
    /// Rays spread from the eye over [`Camera::fov_y`]. Pixels are square.
    #[default]
    Perspective,
    /// Rays run side by side along the camera's direction. Pixels are square, and the near plane may be behind the eye.
    Orthographic {
        /// How many metres the picture is high.
        height: f32,
    },
    /// The host's own matrix, perspective or orthographic and perhaps off-axis. It takes a right-handed view space
    /// that looks along -Z to wgpu's clip space, with depth running either way. It replaces the camera's `fov_y`,
    /// `near` and `far`.
    Matrix(Mat4),
}

impl Camera {
    /// An upright perspective camera with retail's near and far planes.
    pub fn new(eye: Location, forward: Vec3, viewport: [u32; 2]) -> Self {
        Self {
            eye,
            forward,
            up: Vec3::Z,
            projection: Projection::Perspective,
            fov_y: 60_f32.to_radians(),
            viewport,
            near: 0.1,
            far: 4000.0,
            clip_plane: None,
            lod_origin: None,
            ignore_portals: false,
        }
    }

    /// The camera that sees what this one sees in a mirror, which lies in `plane` and faces the eye.
    ///
    /// Its picture is the reflection flipped left to right, so that front faces stay front faces. Sample it through
    /// its own frame's matrix.
    #[must_use]
    pub fn reflected(&self, plane: Plane) -> Self {
        let length = plane.normal.length();
        let plane = Plane { normal: plane.normal / length, d: plane.d / length };
        let eye = self.eye.point() - plane.normal * (2.0 * plane.distance(self.eye.point()));
        let up = Viewpoint::new(self).map_or(self.up, |view| view.up);
        let flip = Mat4::from_scale(Vec3::new(-1.0, 1.0, 1.0));
        Self {
            eye: Location::in_block(self.eye.block(), eye),
            forward: self.forward.reflect(plane.normal),
            up: up.reflect(plane.normal),
            projection: match self.projection {
                Projection::Matrix(matrix) => Projection::Matrix(flip * matrix * flip),
                symmetric => symmetric,
            },
            clip_plane: Some(plane),
            lod_origin: self.lod_origin.or(Some(self.eye)),
            ..*self
        }
    }

    /// The unit direction of the ray through a point of the picture, in pixels from its top left corner.
    /// The middle of the first pixel is (0.5, 0.5).
    ///
    /// `None` if the point is not finite, the viewport is empty, or a walk would refuse the camera.
    pub fn ray_through(&self, pixel: Vec2) -> Option<Vec3> {
        let view = Viewpoint::new(self).ok().filter(|view| !view.is_empty() && pixel.is_finite())?;
        view.ray(view.pixel_to_ndc(pixel)).1.try_normalize()
    }

    /// Where the ray through a point of the picture starts: at the eye, or for an orthographic camera on the near
    /// plane. `None` as for [`ray_through`](Self::ray_through).
    pub fn ray_origin(&self, pixel: Vec2) -> Option<Location> {
        let view = Viewpoint::new(self).ok().filter(|view| !view.is_empty() && pixel.is_finite())?;
        let (origin, along) = view.ray(view.pixel_to_ndc(pixel));
        Some(if view.orthographic {
            Location::in_block(view.block, origin + along * view.near)
        } else {
            self.eye
        })
    }
}
