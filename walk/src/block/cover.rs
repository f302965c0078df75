//! Whether a room is *covered*: all of it is under the land or inside the shell of a building that leads to it,
//! so that the outdoors could see it only through portals. A sample of its points is tested.

use glam::{Quat, Vec2, Vec3, vec3};
use smallvec::SmallVec;

use super::containment::SIDES;
use super::land_cut::{Land, Section};
use super::{Building, Cells, Portals};
use crate::bvh::Tree;
use crate::geometry::fan;
use crate::rays::Ray;
use crate::{Aabb, CellIndex, Mesh};

/// How far a room may stick out of its cover along each axis, in metres. A wall of no thickness is in the same
/// place in both shells, and buildings are often set a little above the ground.
const TOLERANCE: Vec3 = Vec3::new(0.02, 0.02, 0.05);
/// How many points on a room's faces are tested, besides its outermost corners.
const FACE_SAMPLES: usize = 18;
const UP: Vec3 = Vec3::new(0.013, 0.029, 1.007);

/// What can cover the rooms of a block.
pub(super) struct Cover<'a> {
    pub cells: &'a Cells,
    pub portals: &'a Portals,
    pub buildings: &'a [Building],
    pub building_tree: &'a Tree<u32>,
    pub land: Option<Land<'a>>,
}

impl Cover<'_> {
    /// Whether a room is covered, and the building that holds the most of it. Only the buildings that
    /// `leads_here` accepts count. `section` is the land that would be cut out of the room.
    pub fn of_room(
        &self,
        cell: CellIndex,
        section: &Section,
        leads_here: impl Fn(u32) -> bool,
    ) -> (bool, Option<u32>) {
        let bounds = self.cells.bounds[cell.index()];
        let near = Aabb { min: bounds.min - TOLERANCE, max: bounds.max + TOLERANCE };
        let mut holders: SmallVec<[(u32, u32); 2]> = self
            .building_tree
            .meeting(near)
            .filter(|&&building| leads_here(building))
            .map(|&building| (building, 0))
            .collect();
        let mut is_housed = |point: Vec3| {
            let holder = holders.iter_mut().find(|(building, _)| self.encloses(*building, point));
            holder.map(|(_, count)| *count += 1).is_some()
        };
        // The first try is a step towards the room's middle, which nearly always settles it.
        let tries = |point: Vec3| {
            let steps = Aabb { min: -TOLERANCE, max: TOLERANCE }.corners();
            [(bounds.center() - point).signum() * TOLERANCE]
                .into_iter()
                .chain(steps)
                .map(move |step| point + step)
        };
        let is_covered = self.samples(cell).into_iter().all(|point| {
            self.is_under_land(point)
                || tries(point).any(|point| self.is_under_land(point) || is_housed(point))
        }) && section.corners.iter().all(|&corner| {
            // A hole in the land must be inside a building, or it would be seen from the street. Under the land every
            // point is walled in, so only the tries above it count.
            tries(corner).filter(|point| point.z > corner.z).any(&mut is_housed)
                || !self.is_cut_beside(cell, corner)
        });
        let held = holders.into_iter().filter(|&(_, count)| count > 0);
        (
            is_covered,
            held.max_by_key(|&(building, count)| (count, std::cmp::Reverse(building)))
                .map(|(building, _)| building),
        )
    }

    /// Whether a room holds any of the land just round a point. It does not where the land only runs through a
    /// solid wall or floor.
    fn is_cut_beside(&self, cell: CellIndex, point: Vec3) -> bool {
        let steps = (0..8)
            .map(|turn| Vec2::from_angle(0.1 + turn as f32 * std::f32::consts::FRAC_PI_4) * TOLERANCE.x);
        let mut around = steps.map(|step| point.truncate() + step);
        self.land
            .is_some_and(|land| around.any(|point| land.is_in_room(self.cells, self.portals, cell, point)))
    }

    /// Points on a room's shell, in the block's space.
    fn samples(&self, cell: CellIndex) -> SmallVec<[Vec3; 32]> {
        let (transform, shell) = (self.cells.transform[cell.index()], &self.cells.shell[cell.index()]);
        let Some(shell) = shell.as_ref().filter(|shell| !shell.indices().is_empty()) else {
            return self.cells.bounds[cell.index()].corners().into_iter().collect();
        };
        let triangles = shell.indices().as_chunks::<3>().0;
        let on_faces = (0..FACE_SAMPLES).map(|sample| {
            let corners = triangles[sample * triangles.len() / FACE_SAMPLES];
            let corners = corners.map(|corner| shell.vertices()[corner as usize].position);
            corners.into_iter().sum::<Vec3>() * 0.25 + corners[sample % 3] * 0.25
        });
        outermost_corners(shell).into_iter().chain(on_faces).map(|point| transform.apply(point)).collect()
    }

    fn is_under_land(&self, point: Vec3) -> bool {
        self.land.is_some_and(|land| point.z < land.height(point.truncate()))
    }

    /// Whether every way up and sideways from a point is stopped by the inside of a building's shell, by one
    /// of its portals, or by the land that it is dug into.
    fn encloses(&self, building: u32, point: Vec3) -> bool {
        let building = &self.buildings[building as usize];
        let (shell, transform) = (building.shell.nearest(), building.transform);
        let (from, level) = (transform.to_local(point), building.transform.rotation.conjugate() * Vec3::Z);
        let level = Quat::from_rotation_arc(Vec3::Z, level);
        [UP].into_iter().chain(SIDES).map(|along| level * along).all(|along| {
            let (mut ray, mut is_stopped) = (Ray::new(from, along), false);
            shell.cast(&mut ray, |_, is_front, material, ray| {
                if !is_front || material.two_sided {
                    is_stopped = true;
                    ray.stop();
                }
            });
            let placed = Ray::new(point, transform.rotation * along);
            let meets_portal = || {
                let mut near = self.portals.along(building.portals, placed, 0.0);
                near.any(|portal| {
                    fan(self.portals.placed_polygon(portal)).any(|face| placed.crosses(face).is_some())
                })
            };
            let meets_land = || {
                let Aabb { min, max } = shell.bounds();
                let leaves = ((min - from) / along).max((max - from) / along).min_element();
                leaves > 0.0 && self.is_under_land(point + placed.along * leaves)
            };
            is_stopped || meets_portal() || meets_land()
        })
    }
}

/// The vertices that lie furthest along each axis and each diagonal, each once.
fn outermost_corners(mesh: &Mesh) -> SmallVec<[Vec3; 14]> {
    let diagonals = [vec3(1.0, 1.0, 1.0), vec3(1.0, -1.0, 1.0), vec3(-1.0, 1.0, 1.0), vec3(-1.0, -1.0, 1.0)];
    let mut corners = SmallVec::new();
    for axis in diagonals.into_iter().chain(Vec3::AXES) {
        let (mut least, mut greatest) = ((f32::INFINITY, Vec3::ZERO), (f32::NEG_INFINITY, Vec3::ZERO));
        for vertex in mesh.vertices() {
            let along = axis.dot(vertex.position);
            if along < least.0 {
                least = (along, vertex.position);
            }
            if along > greatest.0 {
                greatest = (along, vertex.position);
            }
        }
        for (_, corner) in [least, greatest] {
            if !corners.contains(&corner) {
                corners.push(corner);
            }
        }
    }
    corners
}
