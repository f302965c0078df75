//! Naming what hides a subject. The occlusion buffer holds depths and no names, so a ray finds it.

use framewalk_walk::{Aabb, Location, ObjectIndex};
use glam::Vec3;

use super::{Hindrance, Link};
use crate::{Frame, Subject, World};

/// What the first ray meets that goes from the camera toward the subject, or toward the portal that leads to it.
pub(super) fn first_in_the_way(
    world: &World,
    frame: &Frame,
    subject: Subject,
    chain: &[Link],
) -> Option<Hindrance> {
    let view = &frame.recording.viewpoint;
    let boxes = chain
        .iter()
        .filter(|link| link.into.is_some_and(|room| !world.is_cell_visible(frame, room)))
        .map(|link| Subject::Portal(link.portal))
        .chain([subject])
        .filter_map(|subject| subject_box(world, frame, subject));
    let mut targets: Vec<_> = boxes.flat_map(points_of).collect();
    targets.sort_by_key(|point| !is_in_picture(frame, *point));
    targets.into_iter().find_map(|target| {
        let from = match (view.orthographic, frame.root()) {
            (true, _) => {
                Location::in_block(view.block, target - view.forward * view.near_plane().distance(target))
            }
            (false, Some(root)) => Location::in_cell(root, view.eye + view.block.offset_from(root.block())),
            (false, None) => Location::in_block(view.block, view.eye),
        };
        let toward = target - from.point_in(view.block);
        let host = first_host_occluder(world, frame, from.point_in(view.block), target);
        let Some(hit) = world.pick(from, toward, toward.length() * host.map_or(1.0, |(share, _)| share))
        else {
            return host.map(|(_, id)| Hindrance::HostOccluder(id));
        };
        (hit.subject() != subject).then_some(Hindrance::Occluded(Some(hit.surface)))
    })
}

/// Whether a subject that the walk writes down no reason for is in the picture of a frame that has occluders.
pub(super) fn may_hide(world: &World, frame: &Frame, subject: Subject) -> bool {
    let mut points = subject_box(world, frame, subject).into_iter().flat_map(points_of);
    matches!(subject, Subject::Building { .. } | Subject::Terrain(_) | Subject::Lamp(_) | Subject::Bounds(_))
        && frame.occlusion_buffer().is_some()
        && points.any(|point| is_in_picture(frame, point))
}

fn points_of(bounds: Aabb) -> impl Iterator<Item = Vec3> {
    [bounds.center()].into_iter().chain(bounds.corners())
}

fn is_in_picture(frame: &Frame, point: Vec3) -> bool {
    let clip = frame.clip_from_world(false) * point.extend(1.0);
    clip.x.abs().max(clip.y.abs()) <= clip.w
}

/// The share of the way between two points of the frame's space where an occluder of the host's is first met, and its id.
fn first_host_occluder(world: &World, frame: &Frame, from: Vec3, to: Vec3) -> Option<(f32, u64)> {
    let met = world.tables.occluders.iter().filter_map(|(&id, occluder)| {
        let (to_mesh, offset) = (occluder.transform.inverse(), occluder.block.offset_from(frame.origin()));
        let [from, to] = [from, to].map(|point| to_mesh.transform_point3(point - offset));
        Some((occluder.mesh.first_front_between(from, to)?, id))
    });
    met.min_by(|a, b| a.0.total_cmp(&b.0))
}

/// A box of the subject, or of its first part, in the frame's space.
fn subject_box(world: &World, frame: &Frame, subject: Subject) -> Option<Aabb> {
    let tables = &world.tables;
    let (block, bounds) = match subject {
        Subject::Cell(cell) => {
            tables.interior(cell).map(|(block, row)| (block.id(), block.built.cells.bounds[row.index()]))?
        }
        Subject::Object(object) => {
            let part = tables.objects[ObjectIndex(world.object_bit(object)? as u32)].parts.range().next()?;
            let (lod, placement) = (tables.parts.lod[part], tables.parts.placement[part]);
            let bounds = world.mesh(lod.mesh_ref?.mesh)?.bounds();
            (lod.block, bounds.transformed(placement.transform.to_affine(placement.scale)))
        }
        Subject::Portal(id) => {
            let portal = world.portals(id.block()).find(|portal| portal.id == id)?;
            (id.block(), Aabb::around(portal.polygon.iter().copied()))
        }
        Subject::Building { block, index } => {
            (block, tables.blocks.get(block)?.built.buildings.get(index as usize)?.bounds)
        }
        Subject::Terrain(block) => (block, tables.blocks.get(block)?.built.terrain.as_ref()?.mesh.bounds()),
        Subject::Lamp(lamp) => {
            tables.lamps.get(lamp).map(|(block, light)| (block, Aabb::around([light.position])))?
        }
        Subject::Bounds(id) => {
            world.bounds.get(&id).map(|&(at, bounds)| (at.block(), bounds.moved(at.point())))?
        }
        _ => return None,
    };
    Some(bounds.moved(block.offset_from(frame.origin())))
}
