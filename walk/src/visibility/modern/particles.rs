//! Keeping particles on their own side of a wall. Each is in one cell, but its sprite can be wider than a wall is thick.

use glam::Vec3;

use super::Inputs;
use super::flood::PortalOwner;
use crate::geometry::within_edges;
use crate::tables::Block;
use crate::visibility::{PlacedBlock, Rect, Room, Scene};
use crate::{CellId, CellIndex, Landcell, Mesh, Plane, PortalIndex, Sphere, Transform, Zone};

/// Whether a particle that is in `home` reaches through an opening into another `cell`. `None` is the outdoors.
pub(super) fn may_show_in(
    scene: &Scene<'_>,
    cell: Option<CellId>,
    home: Option<CellId>,
    bound: Sphere,
) -> bool {
    [cell, home].into_iter().flatten().all(|room| {
        scene
            .tables
            .interior(room)
            .is_some_and(|(block, cell)| touches_opening(block, cell, in_block(scene, block, bound)))
    })
}

/// Whether a particle's sprite pokes through a wall whose other side the frame may see. It is better left out: the
/// wall hides the rest of it. The answer does not depend on occlusion, so that the picture does not.
pub(super) fn pokes_through_wall(inputs: &Inputs<'_>, home: Option<CellId>, bound: Sphere) -> bool {
    let (scene, frustum) = (inputs.scene, &inputs.root.frustum);
    let own_room = home.and_then(|room| scene.tables.interior(room));
    if let Some((block, cell)) = own_room
        && let Some(building) = block.built.cells.building[cell.index()]
        && let building = &block.built.buildings[building as usize]
        && crosses_wall(scene, block, building.shell.nearest(), building.transform, bound)
        && inputs.start.outdoor_views.iter().any(|&view| frustum.admits(view, bound))
        && !touches_opening(block, cell, in_block(scene, block, bound))
    {
        return true;
    }
    let pokes_into_a_room = |block: &Block| {
        let (cells, local) = (&block.built.cells, in_block(scene, block, bound));
        cells.meeting(local.bounds()).filter(|&cell| Some(block.cell_id(cell)) != home).any(|cell| {
            let (shell, transform) = (&cells.shell[cell.index()], cells.transform[cell.index()]);
            shell.as_ref().is_some_and(|shell| crosses_wall(scene, block, shell, transform, bound))
                && !touches_opening(block, cell, local)
                && may_be_seen_in(inputs, block, cell, bound)
        })
    };
    match own_room {
        Some((block, _)) => pokes_into_a_room(block),
        None => {
            let around =
                scene.tables.blocks.around(Landcell::under(scene.screen.block, bound.center).block_xy());
            around.filter(|block| !block.built.cells.number.is_empty()).any(pokes_into_a_room)
        }
    }
}

/// Whether a sphere is in a room's view from the root, or behind a door of the room's building that the eye looks into.
fn may_be_seen_in(inputs: &Inputs<'_>, block: &Block, cell: CellIndex, bound: Sphere) -> bool {
    let Inputs { scene, start, root, .. } = *inputs;
    let is_in = |view: Rect| root.frustum.admits(view, bound);
    let from_root = start.rooms.iter().position(|&room| room == Room { block: block.slot, cell });
    from_root.is_some_and(|row| is_in(root.room_views[row]))
        || block.built.cells.building[cell.index()].is_some_and(|building| {
            let (placed, building) =
                (PlacedBlock::new(scene.screen, block), &block.built.buildings[building as usize]);
            let owner = PortalOwner::new(&placed, &building.transform, Zone::OUTDOORS);
            let mut doors = building.portals.rows().map(PortalIndex);
            doors.any(|door| owner.narrow(&root.frustum, door, &start.outdoor_views).is_ok_and(is_in))
        })
}

/// Whether a sphere of the frame's space reaches, from behind, through a triangle of a shell that faces the camera.
fn crosses_wall(scene: &Scene<'_>, block: &Block, shell: &Mesh, transform: Transform, bound: Sphere) -> bool {
    let (view, offset) = (scene.screen, block.id().offset_from(scene.screen.block));
    let sphere = Sphere { center: transform.to_local(bound.center - offset), ..bound };
    let toward_camera = if view.orthographic { -view.forward } else { view.eye - bound.center };
    let toward_camera = transform.rotation.conjugate() * toward_camera;
    shell.triangles_meeting(sphere.bounds()).any(|(corners, _)| {
        Plane::of_polygon(&corners).is_some_and(|plane| {
            let behind = -plane.distance(sphere.center);
            let faces_camera = plane.normal.dot(toward_camera) > if view.orthographic { 0.0 } else { behind };
            behind > 0.0 && faces_camera && touches_polygon(&corners, plane, sphere)
        })
    })
}

/// Whether a sphere of the block's space touches an open portal of a cell.
fn touches_opening(block: &Block, cell: CellIndex, sphere: Sphere) -> bool {
    let (cells, portals) = (&block.built.cells, &block.built.portals);
    let sphere = Sphere { center: cells.transform[cell.index()].to_local(sphere.center), ..sphere };
    cells.portals_of(cell).any(|portal| {
        let row = portal.index();
        !portals.link[row].closed
            && touches_polygon(portals.local_polygon(portal), portals.plane[row], sphere)
    })
}

/// Whether the circle in which a sphere cuts the plane of a convex polygon is outside none of its edges.
fn touches_polygon(polygon: &[Vec3], plane: Plane, Sphere { center, radius }: Sphere) -> bool {
    let circle_squared = radius.powi(2) - plane.distance(center).powi(2);
    circle_squared >= 0.0 && within_edges(polygon, plane.normal, center, circle_squared.sqrt())
}

fn in_block(scene: &Scene<'_>, block: &Block, sphere: Sphere) -> Sphere {
    Sphere { center: sphere.center - block.id().offset_from(scene.screen.block), ..sphere }
}
