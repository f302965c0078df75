//! The pose of a world that has none of its own.

use framewalk::files::NamedCamera;
use framewalk::glam::Vec3;
use framewalk::{Aabb, BLOCK_SIZE, BlockId, BuiltBlock, Camera, Location, Mesh, Transform, World};

/// Down at the world from the south-west.
const FORWARD: Vec3 = Vec3::new(0.48, 0.64, -0.6);
/// An eye this near stays in a block's neighbours, from where its buildings and objects are drawn.
const MAX_OUTDOOR_DISTANCE: f32 = BLOCK_SIZE * 1.5;

/// A view of the whole of the busiest block: from the air, or from outside a dungeon's walls.
pub fn framing_pose(world: &World) -> NamedCamera {
    let blocks = world.tables().blocks.iter().map(|block| &block.built);
    let busiest = blocks.max_by_key(|block| {
        let things = block.cells.number.len() + block.buildings.len() + block.objects.len();
        (block.has_outdoors(), things, block.id())
    });
    let bounds = busiest.map(bounds_of).unwrap_or_default();
    let mut camera = Camera::new(Location::default(), FORWARD, [1280, 720]);
    let radius = (bounds.min.distance(bounds.max) / 2.0).max(1.0);
    let farthest =
        if busiest.is_some_and(BuiltBlock::has_outdoors) { MAX_OUTDOOR_DISTANCE } else { camera.far / 2.0 };
    let distance = (radius / (camera.fov_y / 2.0).sin()).min(farthest);
    let block = busiest.map_or(BlockId::default(), BuiltBlock::id);
    camera.eye = Location::in_block(block, bounds.center() - FORWARD * distance);
    NamedCamera::new("overview", camera)
}

/// The box of a block's cells, buildings and objects, or of its ground if it has nothing else.
fn bounds_of(block: &BuiltBlock) -> Aabb {
    let placed = |mesh: &Mesh, at: Transform| mesh.bounds().transformed(at.to_affine(Vec3::ONE));
    let cells = block.cells.shell.iter().zip(&block.cells.transform);
    let cells = cells.filter_map(|(shell, &at)| Some(placed(shell.as_ref()?, at)));
    let buildings = block.buildings.iter().map(|building| placed(&building.shell, building.transform));
    let objects = block.objects.iter().flat_map(|object| {
        object.model.parts.iter().map(|part| {
            let to_block = object.transform.to_affine(Vec3::ONE) * part.transform.to_affine(part.scale);
            part.mesh.bounds().transformed(to_block)
        })
    });
    let mut boxes: Vec<_> = cells.chain(buildings).chain(objects).collect();
    if boxes.is_empty() {
        boxes.extend(block.meshes().map(Mesh::bounds));
    }
    Aabb::around(boxes.iter().flat_map(|hull| [hull.min, hull.max]))
}
