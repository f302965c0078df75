//! Cutting the land out where it lies inside rooms.
//!
//! The outlines of the rooms' sections and the edges of the grid go into one constrained Delaunay triangulation
//! of the block's ground plan, and its faces inside rooms are dropped. What is left has no T-junctions. No vertex
//! is added on the block's edge, so it still fits its neighbours.

use glam::{DVec2, IVec2, Vec2, Vec3, ivec2};
use spade::handles::FixedVertexHandle;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

use super::containment::{Containment, LIFT};
use super::polygon::{area, clip, edge_planes};
use super::terrain::{SINK, grid, is_cut_sw_to_ne, landcell_triangles};
use super::volume::box_planes;
use super::whole_terrain::{CutLand, corner_weights};
use super::{Cells, Portals};
use crate::geometry::{edges, fan};
use crate::{Aabb, BLOCK_SIZE, BlockId, CellIndex, LANDCELL_SIZE, Plane};

/// Rooms are sectioned this far above the drawn land, in metres, so that a floor exactly in it cuts it too.
const CLEARANCE: f32 = 0.001;
/// New vertices lie on a grid of this step, in metres, on which every point of a block is an exact `f32`.
const STEP: f64 = 1.0 / 65536.0;
/// A new vertex this near an edge of the landcells' triangles is put on it, in metres.
const WELD: f64 = 8.0 * STEP;
/// A section with less area than this, in square metres, is where a room only touches the land.
const MIN_AREA: f32 = 1e-6;
/// How many crossings are resolved for each edge of an outline, on average. Past that, edges that cross others
/// are left out, and some land stays in a room.
const CROSSINGS_AN_EDGE: usize = 16;

/// A block's land at full detail.
#[derive(Clone, Copy)]
pub(super) struct Land<'a> {
    pub heights: &'a [f32; 81],
    pub block: BlockId,
}

/// Where the land goes through a room, in the block's space.
#[derive(Default)]
pub(super) struct Section {
    /// Lines that part the land inside from the land outside. There may be others among them.
    pub edges: Vec<[Vec2; 2]>,
    /// The ends of those lines, and the grid's vertices inside the room.
    pub corners: Vec<Vec3>,
}

impl Land<'_> {
    /// The height at which it is drawn. Beyond the block, that of the nearest point of the edge.
    pub fn height(self, point: Vec2) -> f32 {
        corner_weights(self.block, point)
            .into_iter()
            .map(|(corner, weight)| self.heights[corner] * weight)
            .sum::<f32>()
            - SINK
    }

    /// The greatest slope between neighbouring vertices.
    pub fn steepest_slope(self) -> f32 {
        let east = (0..72).map(|index| self.heights[index + 9] - self.heights[index]);
        let north =
            (0..81).filter(|index| index % 9 < 8).map(|index| self.heights[index + 1] - self.heights[index]);
        east.chain(north).map(f32::abs).fold(0.0, f32::max) / LANDCELL_SIZE
    }

    /// The least and the greatest height drawn in the landcells under a box, or the nearest ones.
    pub fn range_under(self, bounds: Aabb) -> [f32; 2] {
        let [min, max] = squares_under(bounds);
        let heights = (min.x..=max.x + 1)
            .flat_map(|x| (min.y..=max.y + 1).map(move |y| self.heights[(9 * x + y) as usize]));
        heights.fold([f32::INFINITY, f32::NEG_INFINITY], |[low, high], z| {
            [low.min(z - SINK), high.max(z - SINK)]
        })
    }

    fn containment(self, cells: &Cells, portals: &Portals, cell: CellIndex, point: Vec2) -> Containment {
        // The rays of a room that is not convex start higher than the point that they test.
        let lift = if cells.hull_is_cell(cell) { 0.0 } else { LIFT };
        cells.containment(cell, portals, point.extend(self.height(point) + CLEARANCE - lift))
    }

    /// Whether the land at a point of the ground plan is inside a room.
    pub fn is_in_room(self, cells: &Cells, portals: &Portals, cell: CellIndex, point: Vec2) -> bool {
        self.containment(cells, portals, cell, point) > Containment::OnShell
    }

    /// Where it goes through a room and the gaps behind the room's portals.
    pub fn section(self, cells: &Cells, portals: &Portals, cell: CellIndex) -> Section {
        let (mut section, bounds) = (Section::default(), cells.bounds[cell.index()]);
        let [low, high] = self.range_under(bounds);
        if bounds.min.z > high + CLEARANCE || bounds.max.z < low {
            return section;
        }
        let hull = cells.hull_planes(cell);
        let gaps: Vec<_> = cells.portals_of(cell).filter_map(|portal| portals.gap_planes(portal)).collect();
        let [min, max] = squares_under(bounds);
        for square in (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |y| ivec2(x, y))) {
            for ground in landcell_triangles(self.heights, self.block, square) {
                let ground = ground.map(|corner| corner + Vec3::Z * (CLEARANCE - SINK));
                gaps.iter().for_each(|gap| section.add_convex(ground, gap));
                if cells.hull_is_cell(cell) {
                    section.add_convex(ground, &hull);
                    continue;
                }
                section.add_faces(ground, cells, portals, cell);
                let is_inside = |corner: &Vec3| self.is_in_room(cells, portals, cell, corner.truncate());
                section.corners.extend(ground.into_iter().filter(is_inside));
            }
        }
        section
    }

    /// What is left of it without the rooms that have a section in `sections`, which is by cell.
    pub fn cut(self, cells: &Cells, portals: &Portals, sections: &[Section]) -> CutLand {
        if sections.iter().all(|section| section.corners.is_empty()) {
            return CutLand::new();
        }
        let mut plan = GroundPlan::new(self.block);
        plan.add_edges(sections.iter().flat_map(|section| section.edges.iter().copied()).collect());
        let containment = |point: Vec2| {
            let near = cells.near(point.extend(self.height(point)));
            let cutting = near.filter(|cell| !sections[cell.index()].corners.is_empty());
            cutting
                .map(|cell| self.containment(cells, portals, cell, point))
                .max()
                .unwrap_or(Containment::Outside)
        };
        let (mut left, mut is_changed): (CutLand, _) =
            ((0..64).map(|landcell| (landcell, Vec::new())).collect(), false);
        for face in plan.triangulation.inner_faces() {
            let corners = face.positions().map(|Point2 { x, y }| DVec2::new(x, y));
            let middle = corners.into_iter().sum::<DVec2>() / 3.0;
            // A shell with holes has gaps in its outline. The corners keep a face that leads out through one.
            let is_inside = containment(middle.as_vec2()) > Containment::OnShell
                && corners
                    .iter()
                    .all(|&corner| containment(corner.lerp(middle, 0.05).as_vec2()) > Containment::Outside);
            if is_inside {
                is_changed = true;
            } else {
                let square = (middle / f64::from(LANDCELL_SIZE)).as_ivec2().min(IVec2::splat(7));
                left.entry((8 * square.x + square.y) as usize)
                    .or_default()
                    .push(corners.map(|corner| corner.as_vec2()));
            }
        }
        if is_changed { left } else { CutLand::new() }
    }
}

/// The first and the last landcell under a box, or the nearest ones of the block.
fn squares_under(bounds: Aabb) -> [IVec2; 2] {
    [bounds.min, bounds.max]
        .map(|corner| (corner.truncate() / LANDCELL_SIZE).as_ivec2().clamp(IVec2::ZERO, IVec2::splat(7)))
}

impl Section {
    /// Adds the part of a triangle of the land that is in front of all the planes.
    fn add_convex(&mut self, ground: [Vec3; 3], planes: &[Plane]) {
        let polygon = clip(&ground, planes.iter().copied());
        if area(&polygon, Vec3::Z) > MIN_AREA {
            self.edges.extend(edges(&polygon).map(|(from, to)| [from.truncate(), to.truncate()]));
            self.corners.extend(polygon);
        }
    }

    /// Adds the lines in which a room's shell and portals meet a triangle of the land.
    fn add_faces(&mut self, ground: [Vec3; 3], cells: &Cells, portals: &Portals, cell: CellIndex) {
        let (Some(plane), transform) = (Plane::of_polygon(&ground), cells.transform[cell.index()]) else {
            return;
        };
        let over_room = clip(&ground, box_planes(cells.bounds[cell.index()], CLEARANCE));
        if over_room.is_empty() {
            return;
        }
        let near = Aabb::around(over_room.iter().map(|&point| transform.to_local(point)));
        let near = Aabb { min: near.min - CLEARANCE, max: near.max + CLEARANCE };
        let walls = cells.shell[cell.index()].iter().flat_map(|shell| shell.triangles_meeting(near));
        let walls = walls.map(|(corners, _)| corners.map(|corner| transform.apply(corner)));
        let openings = cells.portals_of(cell).flat_map(|portal| fan(portals.placed_polygon(portal)));
        for face in walls.chain(openings) {
            let mut ends = edges(&face).filter_map(|(one, other)| {
                // From below to above, so that both faces along an edge get the same point.
                let (below, above) = if plane.distance(one) <= 0.0 { (one, other) } else { (other, one) };
                let (depth, height) = (-plane.distance(below), plane.distance(above));
                (depth >= 0.0 && height > 0.0).then(|| below + (above - below) * (depth / (depth + height)))
            });
            let Some((from, to)) = ends.next().zip(ends.next()) else { continue };
            if let Some(line) = clip_line([from, to], edge_planes(&ground, Vec3::Z)) {
                self.edges.push(line.map(Vec3::truncate));
                self.corners.extend(line);
            }
        }
    }
}

/// The part of a line that is in front of all the planes.
fn clip_line(mut line: [Vec3; 2], planes: impl Iterator<Item = Plane>) -> Option<[Vec3; 2]> {
    for plane in planes {
        let [before, after] = line.map(|end| plane.distance(end));
        if before < 0.0 && after < 0.0 {
            return None;
        }
        if before < 0.0 || after < 0.0 {
            line[usize::from(after < 0.0)] = line[0] + (line[1] - line[0]) * (before / (before - after));
        }
    }
    Some(line)
}

/// A triangulation of a block's square that has the edges of its landcells' triangles.
struct GroundPlan {
    triangulation: ConstrainedDelaunayTriangulation<Point2<f64>>,
    block: BlockId,
}

impl GroundPlan {
    fn new(block: BlockId) -> Self {
        let mut triangulation = ConstrainedDelaunayTriangulation::<Point2<f64>>::new();
        let ground = grid(8).flat_map(|square| landcell_triangles(&[0.0; 81], block, square));
        for triangle in ground {
            let corners = triangle
                .map(|corner| triangulation.insert(Point2::new(corner.x.into(), corner.y.into())).ok());
            for (from, to) in edges(&corners).filter_map(|(from, to)| from.zip(to)) {
                triangulation.try_add_constraint(from, to);
            }
        }
        Self { triangulation, block }
    }

    /// The vertex for a point: on the fine grid, on an edge of the land if one is near, and off the block's edge.
    fn insert(&mut self, point: DVec2) -> Option<FixedVertexHandle> {
        let size = f64::from(LANDCELL_SIZE);
        let point = (point / STEP).round() * STEP;
        let vertex = (point / size).round() * size;
        let mut point = DVec2::select((point - vertex).abs().cmple(DVec2::splat(WELD)), vertex, point);
        let square = (point / size).as_ivec2().clamp(IVec2::ZERO, IVec2::splat(7));
        let (corner, rises) = (square.as_dvec2() * size, is_cut_sw_to_ne(self.block, square));
        let on_diagonal = corner.y + if rises { point.x - corner.x } else { size - (point.x - corner.x) };
        if (point.y - on_diagonal).abs() <= WELD {
            point.y = on_diagonal;
        }
        let point = point.clamp(DVec2::splat(STEP), DVec2::splat(f64::from(BLOCK_SIZE) - STEP));
        self.triangulation.insert(Point2::new(point.x, point.y)).ok()
    }

    /// Makes these lines edges. Two that cross are both led through a vertex at the crossing.
    fn add_edges(&mut self, lines: Vec<[Vec2; 2]>) {
        let mut budget = CROSSINGS_AN_EDGE * lines.len();
        let mut pending: Vec<_> = lines
            .into_iter()
            .filter_map(|[from, to]| Some([self.insert(from.into())?, self.insert(to.into())?]))
            .collect();
        while let Some([from, to]) = pending.pop() {
            if from == to {
                continue;
            }
            let crossed = self.triangulation.get_conflicting_edges_between_vertices(from, to).next();
            let Some((edge, [left, right])) =
                crossed.map(|edge| (edge.as_undirected().fix(), [edge.from().fix(), edge.to().fix()]))
            else {
                self.triangulation.try_add_constraint(from, to);
                continue;
            };
            if budget == 0 {
                continue;
            }
            budget -= 1;
            let [a, b, c, d] = [from, to, left, right].map(|vertex| {
                let Point2 { x, y } = self.triangulation.vertex(vertex).position();
                DVec2::new(x, y)
            });
            let crossing = c.lerp(d, ((a - c).perp_dot(b - a) / (d - c).perp_dot(b - a)).clamp(0.0, 1.0));
            self.triangulation.remove_constraint_edge(edge);
            match self.insert(crossing) {
                // The old edge's halves are taken first, so that it is whole again even if the budget ends.
                Some(middle) => {
                    pending.extend([[from, middle], [middle, to], [left, middle], [middle, right]])
                }
                None => pending.push([left, right]),
            }
        }
    }
}
