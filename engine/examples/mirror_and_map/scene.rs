//! A house of two rooms behind a pond. The mirror and the water are parts that the host draws.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::*;

pub const BLOCK: BlockId = BlockId::new(10, 10);
/// The middle of the house's south wall, at the ground.
pub const HOUSE: Vec3 = vec3(96.0, 96.0, 0.0);

const HALL: u16 = 0x100;
const STUDY: u16 = 0x101;

/// A reflecting rectangle: the square from -1 to 1 in x and y, facing +Z, and then scaled and placed.
#[derive(Clone, Copy)]
pub struct Reflector {
    pub transform: Transform,
    pub half_size: Vec3,
    /// How much it covers of what is behind it.
    pub opacity: f32,
}

impl Reflector {
    pub fn plane(self) -> Plane {
        let normal = self.transform.rotation * Vec3::Z;
        Plane { normal, d: -normal.dot(self.transform.position) }
    }
}

/// A mirror that leans out from the wall, and the water. Each one's index is the tag of its mesh.
pub fn reflectors() -> [Reflector; 2] {
    let leaning = Quat::from_rotation_x(97_f32.to_radians());
    let mirror = Transform { position: HOUSE + vec3(2.2, -0.2, 1.6), rotation: leaning };
    let water = Transform::at(HOUSE + vec3(0.0, -4.5, -0.1));
    [
        Reflector { transform: mirror, half_size: vec3(1.4, 1.1, 1.0), opacity: 1.0 },
        Reflector { transform: water, half_size: vec3(3.5, 2.5, 1.0), opacity: 0.55 },
    ]
}

/// The sides of a box, facing in: floor, ceiling, west, east, south and north.
fn inside(min: Vec3, max: Vec3) -> [[Vec3; 4]; 6] {
    let corners = Aabb { min, max }.corners();
    [[0, 1, 3, 2], [4, 6, 7, 5], [0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1], [2, 3, 7, 6]]
        .map(|side| side.map(|corner| corners[corner]))
}

fn flipped([a, b, c, d]: [Vec3; 4]) -> [Vec3; 4] {
    [d, c, b, a]
}

/// The four rectangles that a rectangular hole leaves of a side, and the hole, all facing as the side does.
fn pierced(side: [Vec3; 4], min: Vec3, max: Vec3) -> ([[Vec3; 4]; 4], [Vec3; 4]) {
    let hole = side.map(|corner| corner.clamp(min, max));
    ([0, 1, 2, 3].map(|at| [side[at], side[(at + 1) % 4], hole[(at + 1) % 4], hole[at]]), hole)
}

fn mesh([red, green, blue]: [u8; 3], sides: impl IntoIterator<Item = [Vec3; 4]>) -> Result<Mesh, Invalid> {
    let (material, mut desc) = (Material::color(red, green, blue), MeshDesc::default());
    sides.into_iter().for_each(|side| desc.push_polygon(&material, &side));
    Mesh::new(&desc)
}

/// A box that stands at `at`, measured from the house.
fn prop(color: [u8; 3], size: Vec3, at: Vec3, turn: f32, cell: Option<u16>) -> Result<ObjectDesc, Invalid> {
    let sides = inside(size * vec3(-0.5, -0.5, 0.0), size * vec3(0.5, 0.5, 1.0)).map(flipped);
    let transform = Transform { position: HOUSE + at, rotation: Quat::from_rotation_z(turn) };
    Ok(ObjectDesc::new(mesh(color, sides)?, transform, cell))
}

fn add_house(block: &mut BlockDesc) -> Result<(), Invalid> {
    let front_door = |side| pierced(side, vec3(-3.0, 0.0, 0.02), vec3(-1.6, 0.0, 2.3));
    let inner_door = |side, x| pierced(side, vec3(x, 2.0, 0.02), vec3(x, 3.2, 2.2));

    let [floor, ceiling, west, east, south, north] = inside(vec3(-4.0, 0.0, 0.02), vec3(0.0, 5.0, 3.0));
    let ((south, exit), (east, to_study)) = (front_door(south), inner_door(east, 0.0));
    let shell = mesh([235, 205, 165], [floor, ceiling, west, north].into_iter().chain(south).chain(east))?;
    let portals = vec![
        PortalDesc::new(exit, Destination::Outside),
        PortalDesc::new(to_study, Destination::Cell(STUDY)),
    ];
    block.cells.push(CellDesc::new(HALL, Some(shell), portals));

    let [floor, ceiling, west, east, south, north] = inside(vec3(0.0, 0.0, 0.02), vec3(4.0, 5.0, 3.0));
    let (west, to_hall) = inner_door(west, 0.0);
    let shell = mesh([140, 190, 235], [floor, ceiling, east, south, north].into_iter().chain(west))?;
    block.cells.push(CellDesc::new(
        STUDY,
        Some(shell),
        vec![PortalDesc::new(to_hall, Destination::Cell(HALL))],
    ));
    block.cells.iter_mut().for_each(|cell| cell.transform = Transform::at(HOUSE));

    let [_, roof, west, east, south, north] = inside(vec3(-4.1, 0.0, 0.0), vec3(4.1, 5.1, 3.2)).map(flipped);
    let (south, entrance) = front_door(south);
    let shell = mesh([205, 120, 90], [roof, west, east, north].into_iter().chain(south))?;
    let entrance = PortalDesc::new(entrance, Destination::Cell(HALL));
    block.buildings.push(BuildingDesc::new(Transform::at(HOUSE), shell, vec![entrance]));

    block.objects.push(prop([150, 95, 50], vec3(1.6, 0.9, 0.8), vec3(-2.4, 3.6, 0.02), 0.0, Some(HALL))?);
    block.objects.push(prop([200, 50, 60], vec3(1.0, 2.0, 0.5), vec3(3.2, 3.7, 0.02), 0.0, Some(STUDY))?);
    block.objects.push(prop([60, 60, 80], vec3(0.9, 0.9, 0.8), vec3(1.3, 1.0, 0.02), 0.6, Some(STUDY))?);
    block
        .lights
        .extend([-2.0, 2.0].map(|x| PointLight::new(HOUSE + vec3(x, 2.5, 2.5), Vec3::splat(0.8), 7.0)));
    Ok(())
}

fn add_garden(block: &mut BlockDesc) -> Result<(), Invalid> {
    let [lawn, ..] = inside(vec3(-90.0, -90.0, 0.0), vec3(90.0, 90.0, 1.0));
    let (min, max) = (vec3(-3.5, -7.0, -0.9), vec3(3.5, -2.0, 0.0));
    let [bed, _, banks @ ..] = inside(min, max);
    for mesh in [
        mesh([100, 160, 80], pierced(lawn, min, max).0)?,
        mesh([90, 110, 120], banks.into_iter().chain([bed]))?,
    ] {
        block.objects.push(ObjectDesc::new(mesh, Transform::at(HOUSE), None));
    }
    // The rock is wholly under the water, so the clip plane keeps it out of the reflection.
    block.objects.push(prop([240, 220, 150], vec3(1.1, 0.8, 0.6), vec3(-0.8, -5.2, -0.9), 0.5, None)?);
    block.objects.push(prop([240, 200, 40], vec3(0.4, 0.4, 2.4), vec3(4.4, -3.0, 0.0), 0.3, None)?);
    block.objects.push(prop([130, 70, 200], vec3(1.0, 1.0, 1.0), vec3(5.5, -7.5, 0.0), 0.8, None)?);
    Ok(())
}

pub fn build() -> Result<World, Invalid> {
    let mut block = BlockDesc::new(BLOCK);
    add_house(&mut block)?;
    add_garden(&mut block)?;
    for (tag, reflector) in (0..).zip(reflectors()) {
        let mut square = HostMesh::new(Aabb { min: vec3(-1.0, -1.0, 0.0), max: vec3(1.0, 1.0, 0.0) }, tag);
        square.blended = reflector.opacity < 1.0;
        let part = Part::new(Mesh::host_drawn(square)?).with_scale(reflector.half_size);
        block.objects.push(ObjectDesc::new(part, reflector.transform, None));
    }
    let mut world = World::default();
    world.insert_block(block.build()?);
    let mut air = world.atmosphere();
    air.fog = Some(Fog::new(vec3(0.62, 0.78, 0.95), 25.0, 85.0));
    world.set_atmosphere(air)?;
    Ok(world)
}
