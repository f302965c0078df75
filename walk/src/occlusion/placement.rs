//! How a placed mesh's space maps to the buffer, and how far the GPU's arithmetic may differ from ours.
//!
//! The buffer's x runs right and its y up, in its own pixels. Its depths are *nearness*, which is linear across
//! the picture: one over the metres ahead of the eye, or for an orthographic view their negative.

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};

use super::hash;
use crate::Viewpoint;

/// The share of the largest coordinate by which a transformed point may be off: two units in the last place.
pub(super) const ROUNDING: f32 = 1.0 / (1 << 22) as f32;
/// How far rounding may move a corner in the buffer, in its pixels. What is so near the eye that it could
/// move further hides nothing.
const ROUNDING_MARGIN: f32 = 1.0 / 16.0;
/// How far the GPU moves a corner when it snaps it to its grid, in the picture's pixels: 8 bits of fraction.
const SNAP: f32 = 1.0 / 256.0;
/// The share of the depth range within which two depths may compare either way: 16 steps of 24 bits.
const DEPTH_RESOLUTION: f32 = 1.0 / (1 << 20) as f32;
/// The most metres from a clip plane at which the renderer takes a surface to lie in it, and keeps or cuts all of it.
const CLIP_SLACK: f32 = 0.02;

/// The planes that cut the view, in metres.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Limits {
    pub near: f32,
    pub far: f32,
    /// The least distance in front of the clip plane.
    pub clip: f32,
}

/// A mesh's space, as one view sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Placement {
    pub transform: Affine3A,
    pub orthographic: bool,
    /// The buffer's width and height.
    pub size: Vec2,
    /// The eye, in the mesh's space. The rows take offsets from it.
    pub eye: Vec3,
    /// They give the buffer's x and y before the division by distance, the metres ahead of the eye, and the
    /// metres in front of the clip plane.
    pub rows: [Vec4; 4],
    /// Takes the buffer's (x, y, 1) to its ray's step for a metre ahead, in the mesh's space. If the view is
    /// orthographic, to the ray's offset from the eye.
    pub rays: Mat3,
    /// The step along the view for a metre ahead, in the mesh's space.
    pub forward: Vec3,
    /// What is within these is surely drawn, and may hide things.
    pub inner: Limits,
    /// What is beyond these is surely cut away.
    pub outer: Limits,
    /// How far the GPU may put a point from where we do, in metres.
    pub error: f32,
    /// How many times the margin for rounding a metre spans in the buffer; in perspective, a metre ahead.
    pub magnification: f32,
    /// The most metres that a unit of the mesh's space spans.
    pub stretch: f32,
    /// The most units of the mesh's space that a metre spans.
    pub shrink: f32,
    /// How far from a pixel's centre a corner or an edge may matter to it, along each axis.
    pub reach: f32,
    /// How much nearer than another a surface must be to win the depth test for sure.
    pub depth_margin: f32,
    /// A triangle that is thinner than this may turn over when the GPU snaps it. It is in metres, for each
    /// metre ahead in perspective.
    pub thinnest: f32,
    /// 1, or -1 if the transform is a mirror.
    pub handedness: f32,
    /// Multiplies the hashes of edges. Only under the same transform does the GPU keep a shared edge tight.
    pub key: i32,
}

impl Placement {
    /// `None` if the transform is flat or not finite, or the view is so magnified that rounding shows.
    pub fn new(view: &Viewpoint, [width, height]: [usize; 2], transform: Affine3A) -> Option<Self> {
        let size = Vec2::new(width as f32, height as f32);
        let half = size / 2.0;
        let (scale, center) = (Vec2::new(view.sx, view.sy) * half, (view.shift + 1.0) * half);
        let (axes, origin) = (Mat3::from(transform.matrix3), Vec3::from(transform.translation));
        let determinant = axes.determinant();
        if !determinant.is_normal() || !origin.is_finite() {
            return None;
        }
        let inverse = axes.inverse();
        let (stretch, shrink) = (largest_scale(axes), largest_scale(inverse));
        let error = ROUNDING * (view.eye.abs().max(origin.abs()).max_element() + 64.0) * stretch * shrink;
        // The length of the ray through the furthest corner of the picture, for each metre ahead.
        let slant = ((view.shift.abs() + 1.0) / Vec2::new(view.sx, view.sy)).extend(1.0).length();
        let slant = if view.orthographic { 1.0 } else { slant };
        let magnification = scale.max_element() * slant / ROUNDING_MARGIN;
        let is_sound = magnification * if view.orthographic { error } else { ROUNDING } < 1.0;
        if !is_sound || !error.is_finite() {
            return None;
        }

        let row = |along: Vec3, constant: f32| (axes.transpose() * along).extend(constant);
        let ahead = row(view.forward, 0.0);
        let divisor = if view.orthographic { Vec4::W } else { ahead };
        let clip =
            view.clip_plane.map_or(Vec4::W * f32::MAX, |plane| row(plane.normal, plane.distance(view.eye)));
        let (right, up) = (view.right / scale.x, view.up / scale.y);
        let axis = if view.orthographic { Vec3::ZERO } else { view.forward };

        let depth_margin =
            DEPTH_RESOLUTION * if view.orthographic { view.far - view.near } else { view.near.recip() };
        let (near, far) = match view.orthographic {
            true => (view.near + depth_margin, view.far - depth_margin),
            false => {
                ((view.near * 1.001).max(error * magnification), (view.far.recip() + depth_margin).recip())
            }
        };
        let outer = match view.orthographic {
            true => [view.near - depth_margin - error, view.far + depth_margin + error],
            false => [
                (view.near * 0.999 - error).max(view.near * 0.5),
                (view.far.recip() - depth_margin).max(1e-30).recip() + error,
            ],
        };
        let picture = Vec2::new(view.width, view.height).max(Vec2::ONE);
        let snap = SNAP * size / picture;
        Some(Self {
            transform,
            orthographic: view.orthographic,
            size,
            eye: inverse * (view.eye - origin),
            rows: [
                row(view.right * scale.x, 0.0) + divisor * center.x,
                row(view.up * scale.y, 0.0) + divisor * center.y,
                ahead,
                clip,
            ],
            rays: inverse * Mat3::from_cols(right, up, axis - right * center.x - up * center.y),
            forward: inverse * view.forward,
            inner: Limits { near: near + error, far: far - error, clip: CLIP_SLACK + 4.0 * error },
            outer: Limits { near: outer[0], far: outer[1], clip: -CLIP_SLACK - 4.0 * error },
            error,
            magnification,
            stretch,
            shrink,
            reach: 0.5 + ROUNDING_MARGIN + snap.max_element(),
            depth_margin,
            thinnest: 2.0 * (snap / scale).max_element() * slant * slant,
            handedness: determinant.signum(),
            key: hash(transform.to_cols_array().map(|entry| (entry + 0.0).to_bits())),
        })
    }

    /// The [`reach`](Self::reach) of a polygon that begins so many metres ahead. It is more only where that is too
    /// near to hide anything.
    #[inline(always)]
    pub fn reach_at(&self, ahead: f32) -> f32 {
        match self.orthographic || ahead >= self.inner.near {
            true => self.reach,
            false => self.reach + ROUNDING_MARGIN * self.error * self.magnification / ahead,
        }
    }

    /// The nearness of what is so many metres ahead. In perspective they must be above zero.
    #[inline(always)]
    pub fn nearness(&self, ahead: f32) -> f32 {
        if self.orthographic { -ahead } else { ahead.recip() }
    }
}

/// An upper bound on how much a matrix lengthens a vector, which is exact if its columns are at right angles.
fn largest_scale(matrix: Mat3) -> f32 {
    ((matrix.transpose() * matrix).abs() * Vec3::ONE).max_element().sqrt()
}
