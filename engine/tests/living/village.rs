//! Small worlds for the tests: a block with a two-room house, and an endless map of them.

use fastrand::Rng;
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::*;

/// A way to spoil a description, and the start of the error that it then gives.
pub type Fault<Desc> = (fn(&mut Desc), &'static str);

pub const HOME: BlockId = BlockId::new(100, 100);
pub const HALL: CellId = HOME.cell(0x100);
pub const BEDROOM: CellId = HOME.cell(0x101);
/// The front door, at y = 0 in the house's space, and the inner door at y = 4.
pub const FRONT_DOOR: PortalId = PortalId::Building { block: HOME, building: 0, index: 0 };
pub const EXIT: PortalId = PortalId::Cell { cell: HALL, index: 0 };
pub const INNER_DOOR: PortalId = PortalId::Cell { cell: HALL, index: 1 };
/// The middle of the front doorstep. The house is 4 m wide and 3 m high, and runs 8 m north from here.
pub const HOUSE: Vec3 = vec3(84.0, 80.0, 10.0);

/// A rectangle in the plane at `y`, facing south.
fn facing_south(y: f32, [west, east]: [f32; 2], [low, high]: [f32; 2]) -> [Vec3; 4] {
    [vec3(west, y, low), vec3(east, y, low), vec3(east, y, high), vec3(west, y, high)]
}

fn reversed(mut polygon: [Vec3; 4]) -> [Vec3; 4] {
    polygon.reverse();
    polygon
}

/// The outward faces of a box.
fn faces(min: Vec3, max: Vec3) -> [[Vec3; 4]; 6] {
    let corners = Aabb { min, max }.corners();
    [[0, 1, 5, 4], [3, 2, 6, 7], [2, 0, 4, 6], [1, 3, 7, 5], [0, 2, 3, 1], [4, 5, 7, 6]]
        .map(|face| face.map(|corner| corners[corner]))
}

fn mesh_of(material: &Material, polygons: impl IntoIterator<Item = [Vec3; 4]>) -> Mesh {
    let mut desc = MeshDesc::default();
    polygons.into_iter().for_each(|polygon| desc.push_polygon(material, &polygon));
    Mesh::new(&desc).unwrap()
}

/// A box of one material that stands on its origin.
pub fn crate_of(material: &Material, size: Vec3) -> Mesh {
    mesh_of(material, faces(vec3(-size.x, -size.y, 0.0) / 2.0, size * vec3(0.5, 0.5, 1.0)))
}

/// A grey cube that stands on its origin.
pub fn cube(side: f32) -> Mesh {
    crate_of(&Material::default(), Vec3::splat(side))
}

pub fn textured(side: u32) -> Material {
    let mut desc = MaterialDesc::default();
    desc.texture = Some(Texture::from_rgba(side, side, vec![200; (side * side * 4) as usize]).unwrap());
    Material::new(desc)
}

pub fn meadow(id: BlockId) -> BlockDesc {
    let mut block = BlockDesc::new(id);
    block.terrain = Some(TerrainDesc::new([10.0; 81], Material::default()));
    block
}

/// A meadow with a house at `position`. Each doorway is a whole wall.
pub fn homestead(id: BlockId, position: Vec3) -> BlockDesc {
    let (plaster, transform) = (Material::default(), Transform::at(position));
    let doorway = |y| facing_south(y, [-2.0, 2.0], [0.0, 3.0]);
    let walls = |south: f32, north: f32| faces(vec3(-2.0, south, 0.0), vec3(2.0, north, 3.0)).into_iter();
    let hall_doors = vec![
        PortalDesc::new(reversed(doorway(0.0)), Destination::Outside),
        PortalDesc::new(doorway(4.0), Destination::Cell(0x101)),
    ];
    let mut block = meadow(id);
    block.cells = vec![
        CellDesc::new(0x100, Some(mesh_of(&plaster, walls(0.0, 4.0).skip(2).map(reversed))), hall_doors),
        CellDesc::new(
            0x101,
            Some(mesh_of(&plaster, walls(4.0, 8.0).skip(1).map(reversed))),
            vec![PortalDesc::new(reversed(doorway(4.0)), Destination::Cell(0x100))],
        ),
    ];
    block.cells.iter_mut().for_each(|cell| cell.transform = transform);
    let front_door = PortalDesc::new(doorway(0.0), Destination::Cell(0x100));
    block.buildings.push(BuildingDesc::new(
        transform,
        mesh_of(&plaster, walls(0.0, 8.0).skip(1)),
        vec![front_door],
    ));
    block
}

/// The outside of the house, with its side walls at `x = ±half_width`.
pub fn house_shell(half_width: f32) -> Mesh {
    let walls = faces(vec3(-half_width, 0.0, 0.0), vec3(half_width, 8.0, 3.0)).into_iter().skip(1);
    let jambs = [[-half_width, -2.0], [2.0, half_width]].map(|ends| facing_south(0.0, ends, [0.0, 3.0]));
    mesh_of(&Material::default(), walls.chain(jambs))
}

/// The inside of the bedroom, with its side walls at `x = ±half_width`.
pub fn bedroom_shell(half_width: f32) -> Mesh {
    let walls = faces(vec3(-half_width, 4.0, 0.0), vec3(half_width, 8.0, 3.0)).into_iter().skip(1);
    let jambs = [[-half_width, -2.0], [2.0, half_width]].map(|ends| facing_south(4.0, ends, [0.0, 3.0]));
    mesh_of(&Material::default(), walls.chain(jambs).map(reversed))
}

/// A grey box between two corners.
pub fn slab_mesh(min: Vec3, max: Vec3) -> Mesh {
    mesh_of(&Material::default(), faces(min, max))
}

pub fn world_of(rules: Rules, block: BlockDesc) -> World {
    let mut world = World::new(Settings::new(rules));
    world.insert_block(block.build().unwrap());
    world
}

/// A world of [`HOME`] alone.
pub fn home_under(rules: Rules) -> World {
    world_of(rules, homestead(HOME, HOUSE))
}

/// The same under retail rules.
pub fn home() -> World {
    home_under(Rules::Retail)
}

/// The point `y` metres north of the doorstep and a metre up, with no cell given.
pub fn on_path(y: f32) -> Location {
    Location::in_block(HOME, HOUSE + vec3(0.0, y, 1.0))
}

pub fn look(world: &World, eye: Location, forward: Vec3) -> Frame {
    let mut frame = Frame::new();
    world.walk(&Camera::new(eye, forward, [640, 360]), &mut frame).unwrap();
    frame
}

/// The draws of one mover, each with its stage and pose.
pub fn draws_of(world: &World, frame: &Frame, mover: MoverId) -> Vec<(Stage, Draw, Pose)> {
    let mut stage = Stage::Sky;
    let mut draws = Vec::new();
    for command in frame.commands() {
        match command.op() {
            Op::Stage(next) => stage = next,
            Op::Draw(draw) | Op::HostTurn(draw)
                if world.owner_of(draw.part).is_some_and(|(owner, _)| owner == mover.into()) =>
            {
                draws.push((stage, draw, world.pose_of(frame, draw).unwrap()));
            }
            _ => {}
        }
    }
    draws
}

/// An endless map, the same each time it is asked. Its fences and some of its houses overhang their blocks.
pub struct Countryside {
    fence: Mesh,
    bush: Mesh,
}

impl Countryside {
    pub fn new() -> Self {
        let mut leaves = MaterialDesc::default();
        leaves.blend = Blend::Alpha;
        let near = Level::new(Some(crate_of(&Material::new(leaves), Vec3::splat(2.0))), [10.0, 20.0, 40.0]);
        let far = Level::new(Some(cube(2.0)), [100.0, 200.0, 400.0]).with_billboard(Billboard::AboutZ);
        Self {
            fence: crate_of(&textured(8), vec3(50.0, 0.5, 2.0)),
            bush: cube(2.0).with_ladder(vec![near, far]).unwrap(),
        }
    }

    /// `None` for a lake.
    pub fn block(&self, id: BlockId) -> Option<BlockDesc> {
        let mut rng = Rng::with_seed(id.to_bits().into());
        let mut anywhere = || vec3(rng.f32() * 191.0, rng.f32() * 191.0, 10.0);
        let mut block = homestead(id, if id.xy().x % 2 == 0 { anywhere() } else { anywhere().with_x(191.0) });
        let signpost = crate_of(&textured(16), vec3(1.0, 1.0, 5.0));
        let doorstep = block.buildings[0].transform;
        block.objects.push(ObjectDesc::new(
            self.fence.clone(),
            doorstep * Transform::at(Vec3::Y),
            Some(0x100),
        ));
        for mesh in [&self.fence, &self.bush, &signpost].repeat(8) {
            let position = anywhere();
            block.objects.push(ObjectDesc::new(
                mesh.clone(),
                Transform { position, rotation: Quat::from_rotation_z(position.x) },
                None,
            ));
        }
        (!id.to_bits().is_multiple_of(11)).then_some(block)
    }
}
