//! Whether two rooms take up the same space.

use glam::Vec3;

use super::containment::Containment;
use super::polygon::{clip, mean};
use super::volume::{box_of_hull, box_planes};
use super::{Cells, Portals};
use crate::{Aabb, CellIndex, Plane, ROOT_SLACK};

/// Rooms overlap if some point is this deep in both, in metres. Less is the slack that joints are allowed.
const DEPTH: f32 = ROOT_SLACK / 2.0 + 0.01;
/// Points a side of the grid that is tried in the box that two rooms share.
const GRID_SIDE: usize = 3;
/// How many faces of each room a point is tried in front of.
const FACE_SAMPLES: usize = 24;

/// Whether two rooms reach into one another by more than [`ROOT_SLACK`]. That is exact for convex rooms, and is
/// found by a sample of points for others.
pub(super) fn rooms_overlap(cells: &Cells, portals: &Portals, pair: [CellIndex; 2]) -> bool {
    let [one, other] = pair.map(|cell| cells.bounds[cell.index()]);
    let shared = Aabb { min: one.min.max(other.min) + DEPTH, max: one.max.min(other.max) - DEPTH };
    if shared.min.cmpgt(shared.max).any() {
        return false;
    }
    let hulls = pair.into_iter().flat_map(|cell| cells.hull_planes(cell));
    let planes: Vec<_> = hulls.map(|plane| Plane { d: plane.d - DEPTH, ..plane }).collect();
    let Some(shared) = box_of_hull(&planes, shared) else { return false };
    if pair.iter().all(|&cell| cells.hull_is_cell(cell)) {
        return true;
    }

    let is_inside =
        |point: Vec3| pair.iter().all(|&cell| cells.containment(cell, portals, point) == Containment::Inside);
    let is_deep = |point: Vec3| {
        planes.iter().all(|plane| plane.distance(point) >= 0.0)
            && is_inside(point)
            && Vec3::AXES
                .into_iter()
                .all(|axis| is_inside(point + axis * DEPTH) && is_inside(point - axis * DEPTH))
    };
    let mut on_grid = (0..GRID_SIDE.pow(3)).map(|index| {
        let steps =
            [1, GRID_SIDE, GRID_SIDE * GRID_SIDE].map(|stride| (index / stride % GRID_SIDE) as f32 + 0.5);
        shared.min + (shared.max - shared.min) * Vec3::from(steps) / GRID_SIDE as f32
    });
    on_grid.any(is_deep)
        || pair.into_iter().any(|cell| before_faces(cells, cell, shared).into_iter().any(is_deep))
}

/// Points just over [`DEPTH`] in front of some of a room's faces, in or near a box. Where two rooms overlap, a
/// face of one runs through the other.
fn before_faces(cells: &Cells, cell: CellIndex, bounds: Aabb) -> Vec<Vec3> {
    const STEP: f32 = DEPTH + 0.005;
    let transform = cells.transform[cell.index()];
    let grown = Aabb { min: bounds.min - STEP, max: bounds.max + STEP };
    let near = Aabb::around(grown.corners().map(|corner| transform.to_local(corner)));
    let faces: Vec<_> =
        cells.shell[cell.index()].iter().flat_map(|shell| shell.triangles_meeting(near)).collect();
    let mut points = Vec::new();
    for &(corners, material) in faces.iter().step_by(faces.len().div_ceil(FACE_SAMPLES).max(1)) {
        let corners = corners.map(|corner| transform.apply(corner));
        let within = clip(&corners, box_planes(grown, 0.0));
        if let Some(plane) = Plane::of_polygon(&within) {
            let middle = mean(&within);
            points.push(middle + plane.normal * STEP);
            if material.two_sided {
                points.push(middle - plane.normal * STEP);
            }
        }
    }
    points
}
