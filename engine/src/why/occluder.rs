//! Naming what hides a subject. The occlusion buffer holds depths and no names, so a ray finds it.

use framewalk_walk::{Aabb, Location, ObjectIndex};
use glam::Vec3;

use super::{Hindrance, Link};
use crate::{Frame, Hit, Subject, Surface, World};

/// What the first ray meets that goes from the camera toward the subject, or toward the portal that leads to it.
pub(super) fn first_in_the_way(
    world: &World,
    frame: &Frame,
    subject: Subject,
    chain: &[Link],
) -> Option<Hindrance> {
    let view = &frame.recording.viewpoint;
    let clip_from_world = frame.clip_from_world(false);
    let is_in_picture = |point: &Vec3| {
        let clip = clip_from_world * point.extend(1.0);
        clip.x.abs().max(clip.y.abs()) <= clip.w
    };
    let boxes = chain
        .iter()
        .filter_map(|link| portal_box(world, frame, link))
        .chain(subject_box(world, frame, subject));
    let mut targets: Vec<_> =
        boxes.flat_map(|bounds| [bounds.center()].into_iter().chain(bounds.corners())).collect();
    targets.sort_by_key(|point| !is_in_picture(point));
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
        let Some(Hit { surface, .. }) =
            world.pick(from, toward, toward.length() * host.map_or(1.0, |(share, _)| share))
        else {
            return host.map(|(_, id)| Hindrance::HostOccluder(id));
        };
        let is_subject = match surface {
            Surface::Cell(cell) => subject == Subject::Cell(cell),
            Surface::Object { object, .. } => subject == Subject::Object(object),
            _ => false,
        };
        (!is_subject).then_some(Hindrance::Occluded(Some(surface)))
    })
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

/// The box of a portal that leads to a room that is not seen, in the frame's space.
fn portal_box(world: &World, frame: &Frame, link: &Link) -> Option<Aabb> {
    link.into.filter(|&room| !world.is_cell_visible(frame, room))?;
    let portal = world.portals(link.portal.block()).find(|portal| portal.id == link.portal)?;
    Some(Aabb::around(portal.polygon.iter().copied()).moved(link.portal.block().offset_from(frame.origin())))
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
    };
    Some(bounds.moved(block.offset_from(frame.origin())))
}
