//! The map: what the frame has in view, from above, with north up.

use egui::{Align2, Color32, FontId, Painter, Pos2, Sense, Shape, Stroke, Ui};
use framewalk::glam::{Vec2, Vec3, ivec2, vec2, vec3};
use framewalk::{Aabb, BlockId, Camera, Frame, LANDCELL_SIZE, World};

const BACKGROUND: Color32 = Color32::from_rgb(18, 21, 26);
const LAND_IN_VIEW: Color32 = Color32::from_rgb(48, 84, 56);
const ROOM_IN_VIEW: Color32 = Color32::from_rgb(240, 180, 70);
const ROOM: Color32 = Color32::from_rgb(104, 112, 126);
const EYE: Color32 = Color32::WHITE;
/// The least and the most metres across.
const SPANS: [f32; 2] = [12.0, 1200.0];
/// A hidden room that is further above or below an eye indoors, in metres, is on another floor and left out.
const FLOOR_REACH: f32 = 1.0;

pub struct Map {
    /// Metres across.
    span: f32,
}

impl Default for Map {
    fn default() -> Self {
        Self { span: 120.0 }
    }
}

/// The map as it lies on the screen.
struct MapPainter<'a> {
    painter: &'a Painter,
    camera: &'a Camera,
    points_a_metre: f32,
}

impl Map {
    /// Shows a square of `side` points about the camera of `frame`.
    pub fn show(&mut self, ui: &mut Ui, side: f32, world: &World, camera: &Camera, frame: &Frame) {
        let (response, painter) = ui.allocate_painter(egui::Vec2::splat(side), Sense::hover());
        if response.hovered() {
            let scrolled = ui.input(|input| input.smooth_scroll_delta.y);
            self.span = (self.span * 0.995_f32.powf(scrolled)).clamp(SPANS[0], SPANS[1]);
        }
        painter.rect_filled(response.rect, 0.0, BACKGROUND);
        let map = MapPainter { painter: &painter, camera, points_a_metre: side / self.span };
        let blocks = blocks_about(camera, self.span);
        blocks.iter().for_each(|&block| map.landcells(world, frame, block));
        for in_view in [false, true] {
            blocks.iter().for_each(|&block| map.rooms(world, frame, block, in_view));
        }
        map.eye(side);
        let (corner, scale) = (response.rect.shrink(4.0).left_bottom(), format!("{:.0} m across", self.span));
        painter.text(corner, Align2::LEFT_BOTTOM, scale, FontId::proportional(11.0), Color32::LIGHT_GRAY);
    }
}

fn blocks_about(camera: &Camera, span: f32) -> Vec<BlockId> {
    let reach = (span / 2.0 / framewalk::BLOCK_SIZE).ceil() as i32;
    let offsets = (-reach..=reach).flat_map(|x| (-reach..=reach).map(move |y| ivec2(x, y)));
    offsets.filter_map(|offset| BlockId::at(camera.eye.block().xy() + offset)).collect()
}

impl MapPainter<'_> {
    fn at(&self, block: BlockId, point: Vec3) -> Pos2 {
        let offset = (point - self.camera.eye.point_in(block)) * self.points_a_metre;
        self.painter.clip_rect().center() + egui::vec2(offset.x, -offset.y)
    }

    fn quad(&self, block: BlockId, corners: [Vec3; 4], fill: Color32) {
        let corners = corners.map(|corner| self.at(block, corner));
        if egui::Rect::from_points(&corners).intersects(self.painter.clip_rect()) {
            self.painter.add(Shape::convex_polygon(corners.into(), fill, Stroke::new(0.6, BACKGROUND)));
        }
    }

    fn landcells(&self, world: &World, frame: &Frame, block: BlockId) {
        for index in (0..64).filter(|index| world.is_cell_visible(frame, block.cell(index + 1))) {
            let min = vec3(f32::from(index / 8), f32::from(index % 8), 0.0) * LANDCELL_SIZE;
            self.quad(block, floor_of(Aabb { min, max: min + LANDCELL_SIZE }), LAND_IN_VIEW);
        }
    }

    fn rooms(&self, world: &World, frame: &Frame, block: BlockId, in_view: bool) {
        let is_indoors = frame.root().is_some_and(|cell| cell.is_interior());
        let height = self.camera.eye.point().z;
        for cell in world.cells(block).filter(|cell| world.is_cell_visible(frame, cell.id) == in_view) {
            let hull = cell.bounds.transformed(cell.transform.to_affine(Vec3::ONE));
            if in_view
                || !is_indoors
                || (hull.min.z - FLOOR_REACH..hull.max.z + FLOOR_REACH).contains(&height)
            {
                let corners = floor_of(cell.bounds).map(|corner| cell.transform.apply(corner));
                self.quad(block, corners, if in_view { ROOM_IN_VIEW } else { ROOM });
            }
        }
    }

    /// The eye, and the left and right edges of its picture for `length` points.
    fn eye(&self, length: f32) {
        let (eye, [width, height]) =
            (self.painter.clip_rect().center(), self.camera.viewport.map(|side| side as f32));
        for ray in [0.0, width].into_iter().filter_map(|x| self.camera.ray_through(vec2(x, height / 2.0))) {
            let Vec2 { x, y } = ray.truncate().normalize_or_zero() * length;
            self.painter
                .line_segment([eye, eye + egui::vec2(x, -y)], Stroke::new(1.0, EYE.gamma_multiply(0.6)));
        }
        self.painter.circle(eye, 3.0, EYE, Stroke::new(1.0, BACKGROUND));
    }
}

/// The corners of a box's underside, clockwise from above.
fn floor_of(Aabb { min, max }: Aabb) -> [Vec3; 4] {
    [min, min.with_y(max.y), max.with_z(min.z), min.with_x(max.x)]
}
