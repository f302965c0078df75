//! The debug views that `render` and the viewer share, and the lines that they draw over a picture.

use framewalk::glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use framewalk::{BlockId, Camera, Coloring, DebugView, Destination, Frame, PortalId, World};

const DOOR_COLOR: [u8; 3] = [80, 255, 120];
const EXIT_COLOR: [u8; 3] = [255, 220, 60];
const CLOSED_COLOR: [u8; 3] = [255, 70, 70];
const CELL_VIEW_COLOR: [u8; 3] = [255, 100, 255];
const LANDSCAPE_VIEW_COLOR: [u8; 3] = [70, 225, 255];
const FRUSTUM_COLOR: [u8; 3] = [255; 3];
/// How far from a frozen eye its frustum and its views are drawn, in metres.
const SCREEN_DISTANCE: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum DebugName {
    /// Outline the drawn cells' portals: green to a cell, yellow to outside, red if closed
    Portals,
    /// Outline the view polygons: magenta of cells, cyan of the landscape
    Views,
    /// Tint the depth panels: red punches, blue seals
    Panels,
    /// Give each GPU call a colour
    Runs,
    /// Show the depth buffer, from white at the eye to black at 1 km
    Depth,
}

/// The debug views that are on.
#[derive(Clone, Copy, Default)]
pub struct DebugViews {
    portals: bool,
    views: bool,
    /// Those that the renderer draws.
    pub drawn: DebugView,
}

/// A line over the picture.
pub struct Line {
    /// In pixels from the viewport's top left.
    pub ends: [Vec2; 2],
    pub color: [u8; 3],
}

impl DebugViews {
    pub fn is_on(&self, name: DebugName) -> bool {
        match name {
            DebugName::Portals => self.portals,
            DebugName::Views => self.views,
            DebugName::Panels => self.drawn.show_panels,
            DebugName::Runs => self.drawn.coloring == Coloring::Runs,
            DebugName::Depth => self.drawn.coloring == Coloring::Depth,
        }
    }

    pub fn set(&mut self, name: DebugName, on: bool) {
        let coloring = |coloring| if on { coloring } else { Coloring::Materials };
        match name {
            DebugName::Portals => self.portals = on,
            DebugName::Views => self.views = on,
            DebugName::Panels => self.drawn.show_panels = on,
            DebugName::Runs => self.drawn.coloring = coloring(Coloring::Runs),
            DebugName::Depth => self.drawn.coloring = coloring(Coloring::Depth),
        }
    }

    /// The lines for `frame`, which was walked from `camera` with tracing on if views are to be shown.
    /// `onlooker` is a frame of the camera that the picture is drawn from, which may be the same one.
    pub fn lines(&self, world: &World, camera: &Camera, frame: &Frame, onlooker: &Frame) -> Vec<Line> {
        let size_of = |camera: &Camera| Vec2::from(camera.viewport.map(|pixels| pixels as f32));
        let mut projector = LineProjector {
            origin: onlooker.origin(),
            clip_from_world: onlooker.clip_from_world(false),
            size: size_of(self.drawn.camera.as_ref().unwrap_or(camera)),
            lines: Vec::new(),
        };
        if self.portals {
            world.blocks().for_each(|block| projector.portals(world, frame, block));
        }
        let block = camera.eye.block();
        // The start of the ray through a pixel, and its point on a screen before the camera.
        let ray_to_screen = |pixel: Vec2| {
            let (start, ray) = (camera.ray_origin(pixel)?.point(), camera.ray_through(pixel)?);
            Some([start, start + ray * SCREEN_DISTANCE / ray.dot(camera.forward.normalize())])
        };
        let on_screen = |pixels: &[Vec2]| -> Vec<Vec3> {
            pixels.iter().filter_map(|&pixel| Some(ray_to_screen(pixel)?[1])).collect()
        };
        for view in frame.views().iter().filter(|_| self.views) {
            let color = if view.cell.is_some() { CELL_VIEW_COLOR } else { LANDSCAPE_VIEW_COLOR };
            projector.polygon(block, &on_screen(&view.polygon), color);
        }
        if self.drawn.camera.is_some() {
            let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|at| at * size_of(camera));
            projector.polygon(block, &on_screen(&corners), FRUSTUM_COLOR);
            for edge in corners.into_iter().filter_map(ray_to_screen) {
                projector.line(block, edge, FRUSTUM_COLOR);
            }
        }
        projector.lines
    }
}

/// Projects lines of the world into a picture.
struct LineProjector {
    origin: BlockId,
    clip_from_world: Mat4,
    size: Vec2,
    lines: Vec<Line>,
}

impl LineProjector {
    fn portals(&mut self, world: &World, frame: &Frame, block: BlockId) {
        for portal in world.portals(block) {
            if matches!(portal.id, PortalId::Cell { cell, .. } if world.is_cell_visible(frame, cell)) {
                let color = match portal.to {
                    _ if !portal.open => CLOSED_COLOR,
                    Destination::Cell(_) => DOOR_COLOR,
                    Destination::Outside => EXIT_COLOR,
                };
                self.polygon(block, portal.polygon, color);
            }
        }
    }

    fn polygon(&mut self, block: BlockId, corners: &[Vec3], color: [u8; 3]) {
        for (&from, &to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
            self.line(block, [from, to], color);
        }
    }

    /// Adds what the frustum holds of a line in `block`'s space.
    fn line(&mut self, block: BlockId, ends: [Vec3; 2], color: [u8; 3]) {
        let offset = block.offset_from(self.origin);
        let mut ends = ends.map(|end| self.clip_from_world * (end + offset).extend(1.0));
        // A little wider than the picture, since a view's edge often lies right along its border.
        let wide = Vec4::W * 1.01;
        for plane in [Vec4::Z, wide - Vec4::X, wide + Vec4::X, wide - Vec4::Y, wide + Vec4::Y] {
            let [from, to] = ends.map(|end| plane.dot(end));
            if from < 0.0 && to < 0.0 {
                return;
            }
            if from < 0.0 || to < 0.0 {
                ends[usize::from(to < 0.0)] = ends[0].lerp(ends[1], from / (from - to));
            }
        }
        let ends = ends.map(|end| (end.xy() / end.w * vec2(0.5, -0.5) + 0.5) * self.size);
        self.lines.push(Line { ends, color });
    }
}
