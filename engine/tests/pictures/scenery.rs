//! The pieces that test worlds are made of, and a street of two houses.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{
    Blend, BlockDesc, BlockId, BuildingDesc, Camera, CellDesc, Destination, Location, Material, MaterialDesc,
    Mesh, MeshDesc, Model, ObjectDesc, PortalDesc, Rules, Settings, TerrainDesc, Transform, World,
};

use crate::harness::{Rgb, with};

pub const BLOCK: BlockId = BlockId::new(0xA9, 0xB4);
pub const VIEWPORT: [u32; 2] = [192, 144];
pub const GRASS: Rgb = [40, 120, 40];

/// The front rooms of the street's houses. Each has the next number behind it.
pub const HOME: u16 = 0x100;
pub const SHOP: u16 = 0x110;
/// The middles of their doorsteps. Home faces north, and the shop faces it from the next landcell.
pub const HOME_DOOR: Vec3 = vec3(36.0, 46.0, 0.0);
pub const SHOP_DOOR: Vec3 = vec3(36.0, 54.0, 0.0);

pub fn paint([red, green, blue]: Rgb) -> Material {
    Material::color(red, green, blue)
}

pub fn glass([red, green, blue]: Rgb, alpha: u8) -> Material {
    Material::new(with(MaterialDesc::default(), |desc| {
        (desc.color, desc.blend) = ([red, green, blue, alpha], Blend::Alpha)
    }))
}

/// An upright rectangle that faces south.
pub fn upright([west, east]: [f32; 2], y: f32, [bottom, top]: [f32; 2]) -> [Vec3; 4] {
    [vec3(west, y, bottom), vec3(east, y, bottom), vec3(east, y, top), vec3(west, y, top)]
}

fn reversed(polygon: [Vec3; 4]) -> [Vec3; 4] {
    with(polygon, |polygon| polygon.reverse())
}

pub fn mesh_of(polygons: impl IntoIterator<Item = (Material, [Vec3; 4])>) -> Mesh {
    let mut desc = MeshDesc::default();
    polygons.into_iter().for_each(|(material, polygon)| desc.push_polygon(&material, &polygon));
    Mesh::new(&desc).unwrap()
}

/// A rectangle round its origin that faces south.
pub fn card(material: Material, width: f32, height: f32) -> Mesh {
    mesh_of([(material, upright([-width / 2.0, width / 2.0], 0.0, [-height / 2.0, height / 2.0]))])
}

pub fn object(model: impl Into<Model>, position: Vec3, cell: Option<u16>) -> ObjectDesc {
    ObjectDesc::new(model, Transform::at(position), cell)
}

/// A block of nothing but these.
pub fn floating(objects: impl IntoIterator<Item = ObjectDesc>) -> BlockDesc {
    with(BlockDesc::new(BLOCK), |block| block.objects.extend(objects))
}

pub fn meadow(id: BlockId) -> BlockDesc {
    with(BlockDesc::new(id), |block| block.terrain = Some(TerrainDesc::new([0.0; 81], paint(GRASS))))
}

pub fn world_of(block: &BlockDesc) -> World {
    world_under(Rules::Retail, block)
}

pub fn world_under(rules: Rules, block: &BlockDesc) -> World {
    with(World::new(Settings::new(rules)), |world| world.insert_block(block.clone().build().unwrap()))
}

pub fn camera(eye: Vec3, forward: Vec3) -> Camera {
    Camera::new(Location::in_block(BLOCK, eye), forward, VIEWPORT)
}

fn doorway(y: f32) -> [Vec3; 4] {
    upright([-1.0, 1.0], y, [0.0, 2.25])
}

/// The sides of a box 8 m wide and 3 m high from `south` to `north`, facing in, with doorways or without.
fn sides([south, north]: [f32; 2], doors: [bool; 2]) -> Vec<[Vec3; 4]> {
    let end = |y, door| match door {
        true => vec![
            upright([-4.0, -1.0], y, [0.0, 3.0]),
            upright([1.0, 4.0], y, [0.0, 3.0]),
            upright([-1.0, 1.0], y, [2.25, 3.0]),
        ],
        false => vec![upright([-4.0, 4.0], y, [0.0, 3.0])],
    };
    let level = |z| [vec3(-4.0, south, z), vec3(4.0, south, z), vec3(4.0, north, z), vec3(-4.0, north, z)];
    let side = |x| [vec3(x, south, 0.0), vec3(x, north, 0.0), vec3(x, north, 3.0), vec3(x, south, 3.0)];
    let mut polygons = vec![level(0.0), reversed(level(3.0)), side(-4.0), reversed(side(4.0))];
    polygons.extend(end(south, doors[0]).into_iter().map(reversed).chain(end(north, doors[1])));
    polygons
}

/// Each polygon in a shade of its own.
fn shaded(polygons: impl IntoIterator<Item = [Vec3; 4]>, color: Rgb) -> Mesh {
    mesh_of(
        (0..).zip(polygons).map(|(step, polygon)| (paint(color.map(|channel| channel + 6 * step)), polygon)),
    )
}

/// A room without portals, from 4 m west to 4 m east of `position` and 5 m north of it.
pub fn sealed_room(position: Vec3, material: &Material) -> BlockDesc {
    let shell = mesh_of(sides([0.0, 5.0], [false; 2]).into_iter().map(|polygon| (material.clone(), polygon)));
    let room =
        with(CellDesc::new(HOME, Some(shell), Vec::new()), |room| room.transform = Transform::at(position));
    with(BlockDesc::new(BLOCK), |block| block.cells.push(room))
}

/// Two rooms 5 m deep, one behind the other, with a door in the middle of the front and of the wall between.
fn add_house(block: &mut BlockDesc, front: u16, transform: Transform, [outside, first, second]: [Rgb; 3]) {
    let (to_front, to_back) = (Destination::Cell(front), Destination::Cell(front + 1));
    let front_portals = vec![
        PortalDesc::new(reversed(doorway(0.0)), Destination::Outside),
        PortalDesc::new(doorway(5.0), to_back),
    ];
    let rooms = [
        CellDesc::new(front, Some(shaded(sides([0.0, 5.0], [true, true]), first)), front_portals),
        CellDesc::new(
            front + 1,
            Some(shaded(sides([5.0, 10.0], [true, false]), second)),
            vec![PortalDesc::new(reversed(doorway(5.0)), to_front)],
        ),
    ];
    block.cells.extend(rooms.map(|room| with(room, |room| room.transform = transform)));
    let shell = shaded(sides([0.0, 10.0], [true, false]).into_iter().map(reversed), outside);
    block.buildings.push(BuildingDesc::new(transform, shell, vec![PortalDesc::new(doorway(0.0), to_front)]));
}

pub fn street() -> BlockDesc {
    let mut block = meadow(BLOCK);
    let about = Quat::from_xyzw(0.0, 0.0, 1.0, 0.0);
    add_house(
        &mut block,
        HOME,
        Transform { position: HOME_DOOR, rotation: about },
        [[150, 90, 30], [170, 170, 120], [60, 60, 160]],
    );
    add_house(&mut block, SHOP, Transform::at(SHOP_DOOR), [[100, 100, 100], [30, 150, 150], [150, 30, 150]]);
    block
}

/// From home's front room, through its door and the shop's.
pub fn from_home() -> Camera {
    camera(HOME_DOOR + vec3(0.3, -1.6, 1.3), vec3(-0.05, 1.0, -0.02))
}

/// From the street, into the shop.
pub fn from_street() -> Camera {
    camera(SHOP_DOOR + vec3(0.5, -4.0, 1.4), vec3(-0.1, 1.0, -0.03))
}
