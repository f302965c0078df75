//! The pose of a world that has none of its own.

use framewalk::files::NamedCamera;
use framewalk::glam::Vec3;
use framewalk::{Aabb, BLOCK_SIZE, BlockId, BuiltBlock, Camera, Location, Mesh, Transform, World};

pub const VIEWPORT: [u32; 2] = [1280, 720];
/// Down at the world from the south-west.
const FORWARD: Vec3 = Vec3::new(0.48, 0.64, -0.6);
/// A tenth of a millimetre: what is smaller is lost in the coordinates of a block.
const MIN_RADIUS: f32 = 1e-4;

/// A view of the whole of a block: from the air, or from outside a dungeon's walls. Without one it is the
/// busiest, with all the others that have an outdoors if there is no terrain, as in a glTF level.
pub fn framing_pose(world: &World, block: Option<BlockId>) -> NamedCamera {
    let blocks = || world.tables().blocks.iter().map(|block| &block.built);
    let busiest = blocks().filter(|built| block.is_none_or(|id| id == built.id())).max_by_key(|block| {
        let things = block.cells.number.len() + block.buildings.len() + block.objects.len();
        (block.has_outdoors(), things, block.id())
    });
    let (home, is_outdoors) = busiest.map(|block| (block.id(), block.has_outdoors())).unwrap_or_default();
    let shows_all = block.is_none() && blocks().all(|block| block.terrain.is_none());
    let shown = blocks().filter(|block| block.id() == home || shows_all && block.has_outdoors());
    let bounds = Aabb::around(shown.flat_map(|block| {
        let offset = block.id().offset_from(home);
        boxes_of(block).into_iter().flat_map(move |hull| [hull.min + offset, hull.max + offset])
    }));

    let mut camera = Camera::new(Location::default(), FORWARD, VIEWPORT);
    let radius = (bounds.min.distance(bounds.max) / 2.0).max(MIN_RADIUS);
    let mut distance = radius / (camera.fov_y / 2.0).sin();
    if is_outdoors {
        // From farther off, its buildings and objects would not be drawn.
        distance = distance.min((f32::from(world.settings().detail_radius) + 0.5) * BLOCK_SIZE);
    }
    (camera.near, camera.far) = (camera.near.min(distance / 10.0), camera.far.max(distance + radius));
    let range = Vec3::splat(framewalk_walk::invalid::MAX_COORDINATE);
    camera.eye = Location::in_block(home, (bounds.center() - FORWARD * distance).clamp(-range, range));
    NamedCamera::new("overview", camera)
}

/// The boxes of a block's cells, buildings and objects, or of its ground if it has nothing else.
fn boxes_of(block: &BuiltBlock) -> Vec<Aabb> {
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
    boxes
}
