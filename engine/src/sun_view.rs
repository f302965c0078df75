//! The sun's views of a frame, for a host that draws its own shadow maps.

use framewalk_walk::light::{Cascade, SunViews};
use framewalk_walk::{Command, Draw, Pose, Recording, Sphere, Walker};
use glam::Mat4;

use crate::{Frame, World};

/// One cascade of a frame's shadow map: an orthographic view from the sun, in the frame's space.
#[derive(Clone, Copy, Debug)]
pub struct SunView<'a>(&'a Cascade);

impl World {
    // Hidden because it takes inner types. The benches time it apart from the camera's walk.
    #[doc(hidden)]
    pub fn walk_sun(&self, walker: &Walker, frame: &Recording, sun: &mut SunViews) {
        let cast_ray = |from, direction, length| Some(self.pick(from, direction, length)?.distance);
        sun.walk(&self.tables, self.workers(), walker, frame, cast_ray);
    }
}

impl Frame {
    /// The sun's views, from the finest to the coarsest. There are none if
    /// [shadows](crate::Settings::shadows) are off, or no sunlight is in view.
    pub fn sun_views(&self) -> impl ExactSizeIterator<Item = SunView<'_>> {
        self.sun.cascades().iter().map(SunView)
    }
}

impl<'a> SunView<'a> {
    /// The draws and host turns of all that casts a shadow, seen or not. Draw both sides of each into depth, in any order.
    pub fn commands(self) -> &'a [Command] {
        &self.0.recording.commands
    }

    /// Where one of its draws is, as [`World::pose_of`] tells it of the frame's own.
    pub fn pose_of(self, world: &World, draw: Draw) -> Option<Pose> {
        world.pose_in(&self.0.recording, draw)
    }

    /// From the frame's world space to wgpu's clip space, with depth from 0 toward the sun to 1 away from it.
    pub fn clip_from_world(self) -> Mat4 {
        let viewpoint = &self.0.recording.viewpoint;
        viewpoint.clip_from_offset(false) * Mat4::from_translation(-viewpoint.eye)
    }

    /// The texels along each side of its map. It moves by whole ones.
    pub fn size(self) -> u32 {
        self.0.recording.viewpoint.width as u32
    }

    /// The sphere within which its map has every shadow.
    pub fn covers(self) -> Sphere {
        self.0.covers
    }
}
