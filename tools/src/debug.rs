//! The debug views that `render` and the viewer share, and the lines and tiles that they draw over a picture.

use framewalk::glam::{Mat4, Vec2, Vec3, Vec4, Vec4Swizzles, vec2};
use framewalk::gltf::Leak;
use framewalk::{
    BlockId, Camera, Coloring, DebugView, Destination, Frame, OcclusionBuffer, Plane, PortalId, PortalInfo,
    World,
};

const DOOR_COLOR: [u8; 3] = [80, 255, 120];
const EXIT_COLOR: [u8; 3] = [255, 220, 60];
const CLOSED_COLOR: [u8; 3] = [255, 70, 70];
const CELL_VIEW_COLOR: [u8; 3] = [255, 100, 255];
const LANDSCAPE_VIEW_COLOR: [u8; 3] = [70, 225, 255];
const OCCLUDER_COLOR: [u8; 3] = [30, 110, 255];
pub const LEAK_COLOR: [u8; 3] = [255, 90, 40];
const FRUSTUM_COLOR: [u8; 3] = [255; 3];
/// How far from a frozen eye its frustum and its views are drawn, in metres.
const SCREEN_DISTANCE: f32 = 2.0;
/// The colours of the occlusion buffer at 1 m or less, and at 10 m, 100 m and 1 km.
const BUFFER_COLORS: [[f32; 3]; 4] =
    [[255.0, 245.0, 190.0], [245.0, 130.0, 50.0], [150.0, 35.0, 130.0], [15.0, 10.0, 70.0]];
/// How much a [`Tile`] covers the picture.
pub const TILE_OPACITY: f32 = 0.85;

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
    /// Outline the occluders' polygons that face the eye and are not wholly hidden, in blue
    Occluders,
    /// Lay the occlusion buffer over the picture: yellow at 1 m, orange at 10, purple at 100, clear where it is open
    OcclusionBuffer,
}

/// The debug views that are on.
#[derive(Clone, Copy, Default)]
pub struct DebugViews {
    portals: bool,
    views: bool,
    occluders: bool,
    occlusion_buffer: bool,
    /// Those that the renderer draws.
    pub drawn: DebugView,
}

/// A line over the picture.
pub struct Line {
    /// In pixels from the viewport's top left.
    pub ends: [Vec2; 2],
    pub color: [u8; 3],
}

/// A pixel of the occlusion buffer, as a rectangle over the picture.
pub struct Tile {
    /// Its top left and bottom right corners, in pixels from the viewport's top left.
    pub corners: [Vec2; 2],
    pub color: [u8; 3],
}

impl DebugViews {
    pub fn is_on(&self, name: DebugName) -> bool {
        match name {
            DebugName::Portals => self.portals,
            DebugName::Views => self.views,
            DebugName::Occluders => self.occluders,
            DebugName::OcclusionBuffer => self.occlusion_buffer,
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
            DebugName::Occluders => self.occluders = on,
            DebugName::OcclusionBuffer => self.occlusion_buffer = on,
            DebugName::Panels => self.drawn.show_panels = on,
            DebugName::Runs => self.drawn.coloring = coloring(Coloring::Runs),
            DebugName::Depth => self.drawn.coloring = coloring(Coloring::Depth),
        }
    }

    /// The covered pixels of the occlusion buffer of `frame`, which was walked from `camera`. They fit only that
    /// camera's picture, so there are none while it is drawn from another.
    pub fn tiles(&self, camera: &Camera, frame: &Frame) -> Vec<Tile> {
        if !self.occlusion_buffer || self.drawn.camera.is_some() {
            return Vec::new();
        }
        let Some(OcclusionBuffer { size: [width, height], distances, .. }) = frame.occlusion_buffer() else {
            return Vec::new();
        };
        let scale = picture_size(camera) / vec2(width as f32, height as f32);
        let tile = |(index, metres): (usize, f32)| {
            let corner = vec2((index % width) as f32, (index / width) as f32);
            let decades = metres.clamp(1.0, 999.0).log10();
            let [near, far] = [0, 1].map(|step| Vec3::from(BUFFER_COLORS[decades as usize + step]));
            let color = near.lerp(far, decades.fract()).to_array().map(|channel| channel as u8);
            Tile { corners: [corner * scale, (corner + 1.0) * scale], color }
        };
        distances.into_iter().enumerate().filter(|(_, metres)| metres.is_finite()).map(tile).collect()
    }

    /// The lines for `frame`, which was walked from `camera` with tracing on if views are to be shown.
    /// `onlooker` is a frame of the camera that the picture is drawn from, which may be the same one.
    pub fn lines(&self, world: &World, camera: &Camera, frame: &Frame, onlooker: &Frame) -> Vec<Line> {
        let mut projector = LineProjector::new(self.drawn.camera.as_ref().unwrap_or(camera), onlooker);
        if self.occluders {
            projector.occluders(world, camera, frame);
        }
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
            let corners = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|at| at * picture_size(camera));
            projector.polygon(block, &on_screen(&corners), FRUSTUM_COLOR);
            for edge in corners.into_iter().filter_map(ray_to_screen) {
                projector.line(block, edge, FRUSTUM_COLOR);
            }
        }
        projector.lines
    }
}

/// The paths of leaks, through walls too, in the picture of `frame`, which was walked from `camera`.
pub fn leak_lines(leaks: &[Leak], camera: &Camera, frame: &Frame) -> Vec<Line> {
    let mut projector = LineProjector::new(camera, frame);
    for ends in leaks.iter().flat_map(|leak| leak.path.windows(2)) {
        projector.line(
            frame.origin(),
            [ends[0], ends[1]].map(|end| end.point_in(frame.origin())),
            LEAK_COLOR,
        );
    }
    projector.lines
}

pub fn portal_color(portal: PortalInfo<'_>) -> [u8; 3] {
    match (portal.id, portal.to) {
        _ if !portal.open => CLOSED_COLOR,
        (PortalId::Cell { .. }, Destination::Cell(_)) => DOOR_COLOR,
        _ => EXIT_COLOR,
    }
}

fn picture_size(camera: &Camera) -> Vec2 {
    Vec2::from(camera.viewport.map(|pixels| pixels as f32))
}

/// Projects lines of the world into a picture.
struct LineProjector {
    origin: BlockId,
    clip_from_world: Mat4,
    size: Vec2,
    lines: Vec<Line>,
}

impl LineProjector {
    /// `frame` was walked from `camera`.
    fn new(camera: &Camera, frame: &Frame) -> Self {
        let (origin, clip_from_world) = (frame.origin(), frame.clip_from_world(false));
        Self { origin, clip_from_world, size: picture_size(camera), lines: Vec::new() }
    }

    fn occluders(&mut self, world: &World, camera: &Camera, frame: &Frame) {
        let Some(OcclusionBuffer { size: [width, height], distances, .. }) = frame.occlusion_buffer() else {
            return;
        };
        let (eye, forward) = (camera.eye.point(), camera.forward.normalize());
        let clip_from_world = frame.clip_from_world(false);
        // `None` for a point that is off the screen.
        let is_hidden = |point: Vec3| {
            let clip = clip_from_world * point.extend(1.0);
            (clip.xy().abs().max_element() < clip.w).then(|| {
                let at = clip.xy() / clip.w * vec2(0.5, -0.5) + 0.5;
                let [x, y] = [(at.x, width), (at.y, height)]
                    .map(|(at, side)| ((at * side as f32) as usize).min(side - 1));
                (point - eye).dot(forward) > distances[y * width + x]
            })
        };
        world.for_each_occluder(frame, |corners| {
            let center = corners.iter().sum::<Vec3>() / corners.len() as f32;
            let sight = if frame.recording().viewpoint.orthographic { forward } else { center - eye };
            let faces_eye = Plane::of_polygon(corners).is_some_and(|plane| plane.normal.dot(sight) < 0.0);
            let samples = corners.iter().copied().chain([center]);
            if faces_eye && samples.filter_map(is_hidden).reduce(|all, hidden| all && hidden) != Some(true) {
                self.polygon(frame.origin(), corners, OCCLUDER_COLOR);
            }
        });
    }

    fn portals(&mut self, world: &World, frame: &Frame, block: BlockId) {
        for portal in world.portals(block) {
            if matches!(portal.id, PortalId::Cell { cell, .. } if world.is_cell_visible(frame, cell)) {
                self.polygon(block, portal.polygon, portal_color(portal));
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
