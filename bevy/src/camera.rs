//! A Bevy camera as the engine's.

use bevy_camera::visibility::RenderLayers;
use bevy_camera::{Camera, Projection};
use bevy_transform::components::GlobalTransform;
use framewalk::glam::{Mat4, Vec3, Vec4, vec3};
use framewalk::{Aabb, Location, Plane};

use crate::space::{ORIGIN, placement};

/// The viewport of a camera that has no target, as on a server. It sets only how much room is left for rounding.
const HEADLESS_VIEWPORT: [u32; 2] = [1280, 720];
/// The largest cosine between two axes of a camera that counts as a right angle.
const SQUARE: f32 = 1e-4;

/// A camera that can be culled for.
pub(crate) struct View<'a> {
    pub camera: framewalk::Camera,
    layers: &'a RenderLayers,
    /// Holds the near rectangle and, in perspective, the eye.
    start: Aabb,
    /// Of an orthographic camera, whose rays start on it.
    near_plane: Option<Plane>,
}

impl<'a> View<'a> {
    /// `None` if the camera is off, mirrored or sheared, or draws the other side of faces. The engine refuses some more.
    pub fn new(
        camera: &Camera,
        projection: Option<&Projection>,
        transform: &GlobalTransform,
        layers: Option<&'a RenderLayers>,
    ) -> Option<Self> {
        let placement = placement(transform);
        let axes = [placement.x_axis, placement.y_axis, placement.z_axis].map(Vec3::from);
        let [right, up, back] = axes.map(Vec3::normalize_or_zero);
        let is_square = right.dot(up).abs() < SQUARE && right.cross(up).abs_diff_eq(back, SQUARE);
        if !is_square || !camera.is_active || camera.invert_culling {
            return None;
        }

        // The renderer computes the matrix that it draws with. Without a renderer there is only the projection's own.
        let clip_from_view = match camera.computed.target_info {
            Some(_) => camera.clip_from_view(),
            None => projection?.get_clip_from_view(),
        };
        let clip_from_view = Mat4::from_cols_array(&clip_from_view.to_cols_array());
        let is_orthographic = clip_from_view.row(3) == Vec4::W;
        // Bevy's depth test keeps the greater depth, so with any other matrix the far things would hide the near.
        let nearer_is_greater =
            if is_orthographic { clip_from_view.z_axis.z } else { clip_from_view.w_axis.z };
        if nearer_is_greater <= 0.0 {
            return None;
        }
        // The camera's scale goes into the matrix. A perspective one is then multiplied through, to keep its last row.
        let scale = Vec3::from_array(axes.map(Vec3::length));
        let factor = if is_orthographic { 1.0 } else { scale.z };
        let unscale = Mat4::from_diagonal((factor / scale).extend(factor));

        let viewport = camera.physical_viewport_size().map_or(HEADLESS_VIEWPORT, Into::into);
        let eye = placement.translation.into();
        let mut camera = framewalk::Camera::new(Location::in_block(ORIGIN, eye), -back, viewport);
        (camera.up, camera.projection) = (up, framewalk::Projection::Matrix(clip_from_view * unscale));

        let view_from_clip = clip_from_view.inverse();
        let near = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|(x, y)| placement.transform_point3(view_from_clip.project_point3(vec3(x, y, 1.0))));
        Some(Self {
            camera,
            layers: layers.unwrap_or_default(),
            start: Aabb::around(near.into_iter().chain((!is_orthographic).then_some(eye))),
            near_plane: is_orthographic.then(|| Plane { normal: back, d: -back.dot(near[0]) }),
        })
    }

    /// Whether it draws what is on these layers.
    pub fn draws(&self, layers: Option<&RenderLayers>) -> bool {
        self.layers.intersects(layers.unwrap_or_default())
    }

    /// Whether its near plane may cut away some of a box.
    pub fn starts_in(&self, bounds: Aabb) -> bool {
        let straddles = |plane: Plane| bounds.reach(plane).min(bounds.reach(plane.flipped())) >= 0.0;
        self.start.meets(bounds, 0.0) && self.near_plane.is_none_or(straddles)
    }

    /// Whether a shut door stops its view: it draws the leaf's layers, and is not in the doorway itself.
    pub fn is_stopped_by(&self, doorway: Aabb, layers: Option<&RenderLayers>) -> bool {
        self.draws(layers) && !self.starts_in(doorway)
    }
}
