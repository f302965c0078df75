//! What the rules in force expect of a part: whether it must be drawn where it is in sight, and as which mesh.

use glam::{Affine3A, Vec3, vec2};

use crate::tables::{PartFlags, SHARED_BEYOND};
use crate::{BLOCK_SIZE, CellId, Draw, LANDCELL_SIZE, Landcell, MeshId, PartId, Recording, Rules, Tables};

/// A part's mesh and its transform in the frame's space: those of its `draw`, or else those that it would be drawn
/// with. `None` if the rules leave it out even when it is in sight.
pub(super) fn expected_mesh(
    tables: &Tables,
    frame: &Recording,
    part: PartId,
    draw: Option<Draw>,
) -> Option<(MeshId, Affine3A)> {
    let is_terrain = tables.parts.lod[part.index()].flags.has(PartFlags::TERRAIN);
    match draw {
        // Beyond its detail ring retail draws coarser ground, which rays do not judge.
        Some(_) if is_terrain && !is_within_reach(tables, frame, part) => None,
        Some(draw) => Some((draw.mesh, tables.pose_of(frame, draw).affine())),
        None if is_in_absent_building(tables, frame, part) => None,
        None => undrawn_mesh(tables, frame, part),
    }
}

fn undrawn_mesh(tables: &Tables, frame: &Recording, part: PartId) -> Option<(MeshId, Affine3A)> {
    if !is_within_reach(tables, frame, part) || is_too_small(tables, frame, part) {
        return None;
    }
    let (view, settings) = (&frame.viewpoint, &tables.settings);
    let (lod, placement) = (tables.parts.lod[part.index()], tables.parts.placement[part.index()]);
    let (mesh_ref, offset) = (lod.mesh_ref?, lod.block.offset_from(view.block));
    let Some(ladder) = mesh_ref.ladder.filter(|_| settings.degrades && !lod.flags.has(PartFlags::PLAYER))
    else {
        return Some((mesh_ref.mesh, placement.pose(placement.transform.rotation, offset).affine()));
    };
    let distance = match frame.rules {
        Rules::Retail => retail_lod_distance(tables, frame, part),
        Rules::Modern => modern_lod_distance(tables, frame, part, mesh_ref.mesh),
    };
    let beyond = (distance - settings.degrade_distance).max(0.0);
    let limit = |[min, ideal, max]: [f32; 3]| match settings.degrade_multiplier {
        multiplier @ 0.0.. => ideal + multiplier * (max - ideal),
        multiplier => ideal + multiplier * (ideal - min),
    };
    let levels = &tables.assets.levels[ladder.index()];
    let level = levels.iter().find(|level| beyond < limit(level.limits)).or(levels.last())?;
    let toward = if view.orthographic { view.forward } else { lod.origin + offset - view.eye };
    let rotation = level.billboard.turn(placement.transform.rotation, toward.normalize_or(Vec3::Z));
    Some((level.mesh?, placement.pose(rotation, offset).affine()))
}

/// Whether the part's block is in a ring that has objects or, for modern terrain, in the landscape at all.
fn is_within_reach(tables: &Tables, frame: &Recording, part: PartId) -> bool {
    let (lod, view) = (&tables.parts.lod[part.index()], &frame.viewpoint);
    let center =
        frame.focus.map_or(Landcell::under(view.block, view.eye).block_xy(), |focus| focus.block().xy());
    let rings = match frame.rules {
        Rules::Modern if lod.flags.has(PartFlags::TERRAIN) => tables.settings.landscape_radius,
        _ => tables.settings.object_rings(),
    };
    (lod.block.xy() - center).abs().max_element() <= rings.into()
}

/// Whether modern rules may leave the part out because its bounding sphere is under `min_pixels` across.
fn is_too_small(tables: &Tables, frame: &Recording, part: PartId) -> bool {
    let (view, bound) = (&frame.viewpoint, tables.parts.bound(part, frame.viewpoint.block));
    let distance =
        if view.orthographic { 1.0 } else { view.forward.dot(bound.center - view.eye) - bound.radius };
    frame.rules == Rules::Modern
        && bound.radius * view.sy * view.height < tables.settings.min_pixels * distance
}

/// Whether the part is in a room of a building whose shell is rightly not drawn, and which the eye is not in.
fn is_in_absent_building(tables: &Tables, frame: &Recording, part: PartId) -> bool {
    let shell_round = |room: Option<CellId>| {
        let (block, cell) = tables.interior(room?)?;
        Some(block.building_part(block.built.cells.building[cell.index()]?))
    };
    shell_round(tables.parts.home[part.index()]).is_some_and(|shell| {
        Some(shell) != shell_round(frame.root) && undrawn_mesh(tables, frame, shell).is_none()
    })
}

/// The greatest distance that retail can give a part at the turn of any of its cells, over the part's scale.
fn retail_lod_distance(tables: &Tables, frame: &Recording, part: PartId) -> f32 {
    let (lod, view) = (&tables.parts.lod[part.index()], &frame.viewpoint);
    let own = view.eye.distance(lod.origin + lod.block.offset_from(view.block));
    let cells = tables.parts.object[part.index()].into_iter().flat_map(|object| tables.cells_of(object));
    let distances = cells.map(|cell| {
        let square = vec2(((cell.number() - 1) / 8).into(), ((cell.number() - 1) % 8).into());
        let center =
            (cell.block().xy() - view.block.xy()).as_vec2() * BLOCK_SIZE + (square + 0.5) * LANDCELL_SIZE;
        // A far landcell gives the distance of its centre to all its objects.
        let shared = center.distance(view.eye.truncate());
        if !cell.is_interior() && shared > SHARED_BEYOND { shared } else { own }
    });
    distances.reduce(f32::max).unwrap_or(own) / lod.scale_z
}

/// The distance to the origin of the part's object, or to near the part itself if that is less, over its scale.
fn modern_lod_distance(tables: &Tables, frame: &Recording, part: PartId, mesh: MeshId) -> f32 {
    let (lod, placement) = (&tables.parts.lod[part.index()], &tables.parts.placement[part.index()]);
    let from = frame.viewpoint.lod_origin - lod.block.offset_from(frame.viewpoint.block);
    let (sphere, scale) = (tables.assets.spheres[mesh.index()], placement.scale.max_element());
    let to_surface =
        from.distance(placement.transform.apply(sphere.center * placement.scale)) - sphere.radius * scale;
    from.distance(lod.origin).min(to_surface + LANDCELL_SIZE) / scale
}
