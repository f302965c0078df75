//! A character for a world that comes without one: a figure, and somewhere for it to stand.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{
    Aabb, BLOCK_SIZE, BlockId, CellInfo, Invalid, Location, Material, Mesh, MeshDesc, Model, Place, Plane,
    PortalId, PortalInfo, World,
};

use super::flight::heading_of;

/// How far before a building's opening the character starts, in metres.
const DOORSTEP: f32 = 6.0;
/// Each try searches the block, so one of many rooms without floors is soon given up.
const ROOMS_TRIED: usize = 64;
/// Above any ground, in metres.
const SKY: f32 = 20_000.0;

/// The floor under a point, facing along `forward`.
pub fn landing(world: &World, above: Location, forward: Vec3) -> Option<Place> {
    let floor = world.pick(above, Vec3::NEG_Z, f32::INFINITY)?;
    Some(Place::new(floor.location, Quat::from_rotation_z(heading_of(forward))))
}

/// A place in the block with the most rooms: before a building, else in a large room, else on the ground.
pub fn find_start(world: &World) -> Option<Place> {
    let mut blocks: Vec<_> = world.blocks().collect();
    blocks.sort_by_cached_key(|&block| (std::cmp::Reverse(world.cells(block).count()), block));
    blocks.into_iter().find_map(|block| {
        let middle = Location::outdoors(block, vec3(BLOCK_SIZE / 2.0, BLOCK_SIZE / 2.0, SKY));
        (world.portals(block).find_map(|portal| before_building(world, block, portal)))
            .or_else(|| largest_rooms(world, block).find_map(|cell| in_room(world, cell)))
            .or_else(|| landing(world, middle, Vec3::Y))
    })
}

fn before_building(world: &World, block: BlockId, portal: PortalInfo<'_>) -> Option<Place> {
    let PortalId::Building { .. } = portal.id else { return None };
    let normal = Plane::of_polygon(portal.polygon)?.normal.with_z(0.0).try_normalize()?;
    let at = |offset: Vec3| Location::in_block(block, middle_of(portal) + offset);
    let is_outdoors = |offset: Vec3| world.cell_at(at(offset)).is_some_and(|cell| !cell.is_interior());
    let outward =
        [normal, -normal].into_iter().find(|&side| is_outdoors(side) && is_outdoors(side * DOORSTEP))?;
    landing(world, at(outward * DOORSTEP), -outward)
}

fn largest_rooms(world: &World, block: BlockId) -> impl Iterator<Item = CellInfo> {
    let area = |cell: &CellInfo| (cell.bounds.max - cell.bounds.min).truncate().element_product();
    let mut cells: Vec<_> = world.cells(block).collect();
    cells.sort_by(|a, b| area(b).total_cmp(&area(a)));
    cells.into_iter().take(ROOMS_TRIED)
}

/// In the middle of a room, facing its first portal.
fn in_room(world: &World, cell: CellInfo) -> Option<Place> {
    let middle = Location::in_cell(cell.id, cell.transform.apply(cell.bounds.center()));
    let is_its_own = |id| matches!(id, PortalId::Cell { cell: owner, .. } if owner == cell.id);
    let door = world.portals(cell.id.block()).find(|portal| is_its_own(portal.id))?;
    // The middle of a room's box may be in a wall, unless the room is convex.
    world.cell_at(middle).filter(|&found| found == cell.id)?;
    landing(world, middle, middle_of(door) - middle.point())
}

pub fn middle_of(portal: PortalInfo<'_>) -> Vec3 {
    portal.polygon.iter().sum::<Vec3>() / portal.polygon.len() as f32
}

/// A person of boxes, 1.75 m tall, with its origin between its feet.
pub fn figure() -> Result<Model, Invalid> {
    let [skin, coat, hose] =
        [[224, 172, 130], [60, 100, 170], [70, 58, 48]].map(|[r, g, b]| Material::color(r, g, b));
    let mut desc = MeshDesc::default();
    let mut add = |material, center: Vec3, size: Vec3| {
        push_box(&mut desc, material, Aabb { min: center - size / 2.0, max: center + size / 2.0 });
    };
    add(&skin, vec3(0.0, 0.0, 1.62), vec3(0.2, 0.22, 0.26));
    add(&coat, vec3(0.0, 0.0, 1.16), vec3(0.38, 0.22, 0.62));
    for side in [-1.0, 1.0] {
        add(&coat, vec3(0.25 * side, 0.0, 1.15), vec3(0.1, 0.12, 0.6));
        add(&hose, vec3(0.1 * side, 0.0, 0.425), vec3(0.15, 0.17, 0.85));
    }
    Ok(Mesh::new(&desc)?.into())
}

pub fn push_box(desc: &mut MeshDesc, material: &Material, hull: Aabb) {
    let half = hull.max - hull.center();
    for axis in 0..3 {
        for side in [-1.0, 1.0] {
            let [out, u, v] = [0, 1, 2].map(|next| Vec3::AXES[(axis + next) % 3] * half);
            let face = [-u - v * side, u - v * side, u + v * side, -u + v * side];
            desc.push_polygon(material, &face.map(|corner| hull.center() + out * side + corner));
        }
    }
}
