//! Outdoor meshes that run through rooms, as a ground does that was not cut away under a house.

use std::collections::HashMap;
use std::rc::Rc;

use framewalk_walk::Aabb;
use framewalk_walk::rays::{Ray, Tree};
use glam::Vec3;

use super::level::{Enclosure, Level, Placed};
use crate::files::Warnings;

/// A surface this little under a floor, in metres, would fight it for depth.
const CLEARANCE: f32 = 0.01;

/// Warns of each room that an outdoor mesh runs through, and gives the buildings of those rooms.
pub fn intruded_buildings(level: &Level<'_>, warnings: &mut Warnings) -> Vec<usize> {
    if level.buildings.is_empty() {
        return Vec::new();
    }
    let (mut bounds, mut triangles) = (HashMap::new(), HashMap::new());
    let outdoors = level.objects.iter().filter(|object| object.room.is_none()).map(|object| {
        let local = bounds.entry(Rc::as_ptr(&object.geometry)).or_insert_with(|| object.geometry.bounds());
        (local.transformed(object.affine), object)
    });
    let outdoors: Tree<&Placed> = Tree::new(outdoors.collect());
    let mut intruded = Vec::new();
    for room in &level.rooms {
        let Some((building, mut ray)) = room.building.zip(floor_to_ceiling(room)) else { continue };
        outdoors.search(&mut ray, |&Placed { name, geometry, affine, .. }, ray| {
            let tree = triangles.entry(Rc::as_ptr(geometry)).or_insert_with(|| {
                Tree::new(geometry.triangles().map(|(corners, _)| (Aabb::around(corners), corners)).collect())
            });
            let inverse = affine.inverse();
            let (from, along) = (inverse.transform_point3(ray.from), inverse.transform_vector3(ray.along));
            let mut is_met = false;
            tree.search(&mut Ray { from, along, ..*ray }, |&face, ray| is_met |= ray.crosses(face).is_some());
            if is_met {
                intruded.push(building);
                warnings.add(
                    format_args!("room {:?}", room.name),
                    format_args!(
                        "{name:?} runs through it, and shows there under modern rules; under retail's, the doors may \
                         cut what stands before them. Raise the floor above that mesh, or cut a hole in the mesh"
                    ),
                );
            }
        });
    }
    intruded
}

/// The way up from the middle of the largest triangle of a room's floor.
fn floor_to_ceiling(room: &Enclosure) -> Option<Ray> {
    let faces = || room.shell.triangles().map(|(corners, _)| corners);
    let upward = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).z;
    let floor = faces().max_by(|a, b| upward(a).total_cmp(&upward(b)))?;
    let from = floor.into_iter().sum::<Vec3>() / 3.0;
    let ray = Ray { from, along: Vec3::Z, start: CLEARANCE, end: room.shell.bounds().max.z - from.z };
    let ceiling = faces().filter_map(|face| Some(ray.crosses(face)?.0)).fold(ray.end, f32::min);
    Some(Ray { start: -CLEARANCE, end: ceiling - CLEARANCE, ..ray })
}
