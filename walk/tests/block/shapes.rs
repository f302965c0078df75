//! Rooms and houses for the tests.

use framewalk_walk::geometry::edges;
use framewalk_walk::*;
use glam::{Vec2, Vec3, vec2, vec3};

pub const BLOCK: BlockId = BlockId::new(0x10, 0x10);

pub type Faces = Vec<Vec<Vec3>>;

pub fn rectangle(min: Vec2, max: Vec2) -> Vec<Vec2> {
    vec![min, vec2(max.x, min.y), max, vec2(min.x, max.y)]
}

/// An L that fills the square from 0 to `size`, but for its north-east quarter.
pub fn ell(size: f32) -> Vec<Vec2> {
    [(1.0, 1.0), (1.0, 2.0), (0.0, 2.0), (0.0, 0.0), (2.0, 0.0), (2.0, 1.0)]
        .map(|(x, y)| vec2(x, y) * size / 2.0)
        .into()
}

/// The inward faces of an upright prism: floor, ceiling, then the walls. The plan runs counter-clockwise, and all
/// of it can be seen from its first corner.
pub fn prism(plan: &[Vec2], [bottom, top]: [f32; 2]) -> Faces {
    let floor = plan.iter().map(|point| point.extend(bottom)).collect();
    let mut ceiling: Vec<_> = plan.iter().map(|point| point.extend(top)).collect();
    ceiling[1..].reverse();
    let walls =
        edges(plan).map(|(a, b)| vec![a.extend(bottom), a.extend(top), b.extend(top), b.extend(bottom)]);
    [floor, ceiling].into_iter().chain(walls).collect()
}

pub fn inverted(mut faces: Faces) -> Faces {
    faces.iter_mut().for_each(|face| face[1..].reverse());
    faces
}

pub fn mesh_in(material: &Material, faces: &[Vec<Vec3>]) -> Mesh {
    let mut desc = MeshDesc::default();
    faces.iter().for_each(|face| desc.push_polygon(material, face));
    Mesh::new(&desc).unwrap()
}

pub fn mesh(faces: &[Vec<Vec3>]) -> Mesh {
    mesh_in(&Material::default(), faces)
}

pub fn room(row: u16, faces: &[Vec<Vec3>]) -> CellDesc {
    CellDesc::new(0x100 + row, Some(mesh(faces)), Vec::new())
}

pub fn block_of(cells: Vec<CellDesc>) -> BlockDesc {
    let mut block = BlockDesc::new(BLOCK);
    block.cells = cells;
    block
}

pub fn flat_land() -> BlockDesc {
    let mut block = BlockDesc::new(BLOCK);
    block.terrain = Some(TerrainDesc::new([0.0; 81], Material::default()));
    block
}

/// Adds a building with a shell of no thickness and no bottom, and one room in it. Their last wall is the door.
pub fn add_house(block: &mut BlockDesc, at: Transform, plan: &[Vec2], heights: [f32; 2]) {
    let number = 0x100 + block.cells.len() as u16;
    let (mut inside, mut outside) = (prism(plan, heights), inverted(prism(plan, heights)));
    let exit = PortalDesc::new(inside.pop().unwrap(), Destination::Outside);
    let entrance = PortalDesc::new(outside.pop().unwrap(), Destination::Cell(number));
    let mut cell = CellDesc::new(number, Some(mesh(&inside)), vec![exit]);
    cell.transform = at;
    block.cells.push(cell);
    block.buildings.push(BuildingDesc::new(at, mesh(&outside[1..]), vec![entrance]));
}

/// Adds a room in the space of room `from`, with a small portal each way between the two.
pub fn add_annex(block: &mut BlockDesc, from: usize, faces: &[Vec<Vec3>]) {
    let mut annex = room(block.cells.len() as u16, faces);
    annex.transform = block.cells[from].transform;
    // A portal on a room's own floor leaves its volume as it is.
    let hatch = |cell: &CellDesc, to: u16| {
        let ([a, b, c], _) = cell.shell.as_ref().unwrap().triangles().next().unwrap();
        PortalDesc::new([a, a.lerp(b, 0.1), a.lerp(c, 0.1)], Destination::Cell(to))
    };
    annex.portals.push(hatch(&annex, block.cells[from].number));
    let portal = hatch(&block.cells[from], annex.number);
    block.cells[from].portals.push(portal);
    block.cells.push(annex);
}

pub fn cell_at(block: &BuiltBlock, point: Vec3) -> Option<u32> {
    block.cells.at(&block.portals, point).map(|cell| cell.0)
}

pub fn site() -> Transform {
    Transform::at(vec3(92.0, 92.0, 0.0))
}
