//! A frame's light, as the table that `shaders/lamps.wgsl` reads.
//!
//! A row is four words. The table has four rows for each cell, four for each lamp of each cell, two for each portal,
//! and then the beams, the planes and the bins. Before a lamp's beams come two rows for their box. Everything is measured from the eye.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_walk::geometry::edges;
use framewalk_walk::light::to_linear;
use framewalk_walk::{Aabb, Falloff, Lighting, Plane, PointLight, Viewpoint};
use glam::{Vec2, Vec3, Vec4};

use super::bins;
use crate::zones::Row;

/// In place of a cell: the shader must find each pixel's.
pub(super) const SEVERAL_CELLS: u32 = u32::MAX;
/// A surface within this many metres of a room's box is in it.
const WALL_SLACK: f32 = 0.02;

/// Where the parts of the table are, as the shader's uniforms have it.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Layout {
    lamp_bins: [u32; 2],
    portal_bins: [u32; 2],
    cell_bins: [u32; 2],
    first_lamp: u32,
    first_portal: u32,
    portal_count: u32,
    cell_count: u32,
    root_cell: u32,
    /// The row of the slot's storage where the table starts.
    pub start: u32,
}

/// It keeps its memory from one frame to the next.
#[derive(Default)]
pub(crate) struct LightTable {
    pub rows: Vec<Row>,
    pub layout: Layout,
}

impl LightTable {
    pub fn clear(&mut self) {
        self.rows.clear();
        self.layout = Layout::default();
    }

    /// Replaces what it holds with retail's lamps, which instances name by their bits.
    pub(super) fn fill_retail(&mut self, lights: &[PointLight], eye: Vec3) {
        self.clear();
        self.rows.extend(lights.iter().flat_map(|light| lamp_rows(light, light.color, eye, 0..0)));
    }

    /// Replaces what it holds with the light of modern rules. Unless the frame is seen `from_its_camera`, its portals
    /// say nothing of a pixel's cell.
    pub(super) fn fill(&mut self, lighting: &Lighting, view: &Viewpoint, from_its_camera: bool) {
        let (Lighting { cells, lamps, .. }, eye) = (lighting, view.eye);
        let portals = if from_its_camera { &lighting.portals[..] } else { &[] };
        let first_lamp = 4 * cells.len();
        let first_portal = first_lamp + 4 * lamps.len();
        self.rows.clear();
        self.rows.resize(first_portal + 2 * portals.len(), Row::default());

        let around =
            |bounds: Aabb| Aabb { min: bounds.min - eye - WALL_SLACK, max: bounds.max - eye + WALL_SLACK };
        for (number, cell) in cells.iter().enumerate() {
            let (sunbeams, Aabb { min, max }) =
                (self.add_beams(lighting, &cell.sunbeams, eye), around(cell.bounds));
            self.rows[4 * number..][..4].copy_from_slice(&[
                floats(cell.ambient.extend(0.0)),
                [cell.lamps.start, cell.lamps.end, sunbeams.start, sunbeams.end],
                floats(min.extend((max - min).element_product())),
                floats(max.extend(0.0)),
            ]);
        }
        for (number, lamp) in lamps.iter().enumerate() {
            let fills_cell = lighting.beams[lamp.beams.start as usize].is_empty();
            let mut beams = 0..0;
            if !fills_cell {
                let Aabb { min, max } = lamp.bounds.moved(-eye);
                self.rows.extend([min, max].map(|corner| floats(corner.extend(0.0))));
                beams = self.add_beams(lighting, &lamp.beams, eye);
            }
            let light = &lighting.lights[lamp.light as usize];
            let rows = lamp_rows(light, to_linear(light.color), eye, beams);
            self.rows[first_lamp + 4 * number..][..4].copy_from_slice(&rows);
        }
        for (number, portal) in portals.iter().enumerate() {
            let corners = &lighting.corners[portal.corners.start as usize..portal.corners.end as usize];
            let (plane, start) = (Plane::of_polygon(corners).unwrap_or_default(), self.rows.len() as u32);
            self.rows.extend(edges(corners).map(|(from, to)| {
                let normal = plane.normal.cross(to - from).normalize_or_zero();
                floats(normal.extend(normal.dot(eye - from)))
            }));
            let rows = [plane_row(&plane, eye), [start, self.rows.len() as u32, portal.to, 0]];
            self.rows[first_portal + 2 * number..][..2].copy_from_slice(&rows);
        }

        let root = lighting.root.filter(|_| from_its_camera);
        let (boxed, viewport) =
            (if root.is_none() { &cells[..] } else { &[] }, Vec2::new(view.width, view.height));
        let rows = &mut self.rows;
        self.layout = Layout {
            lamp_bins: bins::append(rows, lamps.iter().map(|lamp| bins::in_space(lamp.bounds.moved(-eye)))),
            portal_bins: bins::append(
                rows,
                portals.iter().map(|portal| bins::on_screen(portal.view, viewport)),
            ),
            cell_bins: bins::append(rows, boxed.iter().map(|cell| bins::in_space(around(cell.bounds)))),
            first_lamp: first_lamp as u32,
            first_portal: first_portal as u32,
            portal_count: portals.len() as u32,
            cell_count: boxed.len() as u32,
            root_cell: root.unwrap_or(SEVERAL_CELLS),
            start: 0,
        };
    }

    /// Appends some beams, and gives their rows. Each has a row that says where it ends, and then its planes.
    fn add_beams(&mut self, lighting: &Lighting, beams: &Range<u32>, eye: Vec3) -> Range<u32> {
        let start = self.rows.len() as u32;
        for beam in &lighting.beams[beams.start as usize..beams.end as usize] {
            self.rows.push([(self.rows.len() + 1 + beam.len()) as u32, 0, 0, 0]);
            let planes = &lighting.planes[beam.start as usize..beam.end as usize];
            self.rows.extend(planes.iter().map(|plane| plane_row(plane, eye)));
        }
        start..self.rows.len() as u32
    }
}

fn lamp_rows(light: &PointLight, color: Vec3, eye: Vec3, beams: Range<u32>) -> [Row; 4] {
    let (axis, offset) = light.spot.map_or((Vec3::ZERO, 1.0), |spot| spot.terms());
    let falloff = match light.falloff {
        Falloff::InverseSquare => 1,
        Falloff::Wrapped => 2,
        _ => 0,
    };
    [
        floats((light.position - eye).extend(light.range.recip())),
        floats(color.extend(light.intensity)),
        floats(axis.extend(offset)),
        [falloff, beams.start, beams.end, 0],
    ]
}

fn plane_row(plane: &Plane, eye: Vec3) -> Row {
    floats(plane.normal.extend(plane.distance(eye)))
}

fn floats(row: Vec4) -> Row {
    row.to_array().map(f32::to_bits)
}
