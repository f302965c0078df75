//! Naming what hides a subject. The occlusion buffer holds depths and no names, so a ray finds it.

use framewalk_walk::{Aabb, Location, ObjectIndex};
use glam::Vec3;

use super::Link;
use crate::{Frame, Subject, Surface, World};

/// What the first ray meets that goes from the camera toward the subject, or toward the portal that leads to it.
pub(super) fn first_in_the_way(
    world: &World,
    frame: &Frame,
    subject: Subject,
    chain: &[Link],
) -> Option<Surface> {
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
        let surface = world.pick(from, toward, toward.length())?.surface;
        let is_subject = match surface {
            Surface::Cell(cell) => subject == Subject::Cell(cell),
            Surface::Object { object, .. } => subject == Subject::Object(object),
            _ => false,
        };
        (!is_subject).then_some(surface)
    })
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
