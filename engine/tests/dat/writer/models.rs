//! Polygons, trees, GfxObjs, CellStructs, Setups and degrade ladders.

use framewalk::Transform;
use framewalk::glam::Vec3;

use super::{Field, aligned, filler, list};

/// Every vertex has these two.
pub const UVS: [[f32; 2]; 2] = [[0.25, 0.5], [0.75, 1.0]];

fn vertex_array(positions: &[Vec3]) -> Vec<u8> {
    let vertices: Vec<_> =
        (0_u16..).zip(positions).map(|(id, at)| bytes![id, 2_u16, *at, Vec3::Z, UVS]).collect();
    bytes![1, list(&vertices)]
}

/// Its front takes each vertex's first UV, and a back of its own the second.
#[derive(Clone)]
pub struct Polygon {
    pub id: u16,
    pub corners: Vec<u16>,
    pub mode: u8,
    pub sides: u32,
    pub surfaces: [i16; 2],
}

impl Polygon {
    pub fn new(id: u16, corners: &[u16], surface: i16) -> Self {
        Self { id, corners: corners.into(), mode: 0, sides: 0, surfaces: [surface, -1] }
    }
}

impl Field for Polygon {
    fn bytes(&self) -> Vec<u8> {
        let Self { id, ref corners, mode, sides, surfaces } = *self;
        let front = (mode & 4 == 0).then(|| vec![0_u8; corners.len()]);
        let back = (sides == 2 && mode & 8 == 0).then(|| vec![1_u8; corners.len()]);
        bytes![id, corners.len() as u8, mode, sides, surfaces, *corners, front, back]
    }
}

pub fn tag(letters: &[u8; 4]) -> u32 {
    u32::from_be_bytes(*letters)
}

/// Of a cell tree or a drawing tree.
pub fn leaf() -> Vec<u8> {
    bytes![tag(b"LEAF"), 0]
}

pub fn physics_leaf(radius: f32) -> Vec<u8> {
    bytes![leaf(), 1, Vec3::ZERO, radius, list(&[0_u16])]
}

/// A drawing tree's node that has no children.
pub fn polygon_node(radius: f32) -> Vec<u8> {
    bytes![tag(b"BPOL"), filler(16), Vec3::ZERO, radius, list(&[0_u16])]
}

/// A drawing tree's node with neither polygons nor portals.
pub fn drawing_node(letters: &[u8; 4], plane: [f32; 4], children: &[Vec<u8>]) -> Vec<u8> {
    bytes![tag(letters), plane, *children, Vec3::ZERO, 1.0, 0]
}

/// Each pair is a polygon's id and the index of a building's portal.
pub fn portal_node(plane: [f32; 4], children: [Vec<u8>; 2], pairs: &[[u16; 2]]) -> Vec<u8> {
    bytes![tag(b"PORT"), plane, children, Vec3::ZERO, 1.0, 1, pairs.len() as u32, 0_u16, *pairs]
}

pub fn cell_tree(planes: &[[f32; 4]]) -> Vec<u8> {
    bytes![planes.iter().map(|plane| bytes![tag(b"BPnn"), *plane]).collect::<Vec<_>>(), leaf()]
}

fn packed_list<T: Field>(items: &[T]) -> Vec<u8> {
    let [top, high, middle, low] = (items.len() as u32).to_be_bytes();
    let count = match items.len() {
        ..0x80 => vec![low],
        0x80..0x4000 => vec![0x80 | middle, low],
        _ => vec![0xC0 | top, high, low, middle],
    };
    bytes![count, *items]
}

#[derive(Clone)]
pub struct GfxObj {
    pub surfaces: Vec<u32>,
    pub vertices: Vec<Vec3>,
    pub physics_tree: Option<Vec<u8>>,
    pub sort_center: Vec3,
    pub polygons: Vec<Polygon>,
    pub drawing_tree: Vec<u8>,
    pub ladder: Option<u32>,
}

impl GfxObj {
    /// A square of 1 m that faces up.
    pub fn square(surface: u32) -> Self {
        Self {
            surfaces: vec![surface],
            vertices: vec![Vec3::ZERO, Vec3::X, Vec3::X + Vec3::Y, Vec3::Y],
            physics_tree: None,
            sort_center: Vec3::ZERO,
            polygons: vec![Polygon::new(0, &[0, 1, 2, 3], 0)],
            drawing_tree: polygon_node(1.0),
            ladder: None,
        }
    }
}

impl Field for GfxObj {
    fn bytes(&self) -> Vec<u8> {
        let flags = u32::from(self.physics_tree.is_some()) | 2 | u32::from(self.ladder.is_some()) << 3;
        let physics = self.physics_tree.as_ref().map(|tree| bytes![packed_list(&self.polygons), *tree]);
        let head = bytes![flags, packed_list(&self.surfaces), vertex_array(&self.vertices), physics];
        bytes![head, self.sort_center, packed_list(&self.polygons), self.drawing_tree, self.ladder]
    }
}

#[derive(Clone)]
pub struct CellStruct {
    pub key: u32,
    pub vertices: Vec<Vec3>,
    pub polygons: Vec<Polygon>,
    pub portals: Vec<u16>,
    pub cell_tree: Vec<u8>,
    pub physics_tree: Vec<u8>,
    pub drawing_tree: Option<Vec<u8>>,
}

impl Field for CellStruct {
    fn bytes(&self) -> Vec<u8> {
        let counts = [self.polygons.len(), self.polygons.len(), self.portals.len()].map(|count| count as u32);
        let head =
            aligned(bytes![self.key, counts, vertex_array(&self.vertices), self.polygons, self.portals]);
        let drawing = bytes![u32::from(self.drawing_tree.is_some()), self.drawing_tree];
        aligned(bytes![head, self.cell_tree, self.polygons, self.physics_tree, drawing])
    }
}

#[derive(Clone, Default)]
pub struct Setup {
    pub parts: Vec<u32>,
    pub scales: Option<Vec<Vec3>>,
    /// Each has a key and a frame for each part.
    pub placements: Vec<(u32, Vec<Transform>)>,
    pub hooks: u32,
    /// Each is a base, a radius and a height.
    pub cylinders: Vec<[f32; 5]>,
    pub spheres: Vec<[f32; 4]>,
    pub sorting_radius: f32,
    /// Each is a position, a colour, an intensity and a falloff.
    pub lights: Vec<(Vec3, u32, f32, f32)>,
}

impl Field for Setup {
    fn bytes(&self) -> Vec<u8> {
        // Each part is the child of the one before it.
        let parents: Vec<_> = (-1..self.parts.len() as i32 - 1).collect();
        let placements: Vec<_> =
            self.placements.iter().map(|(key, frames)| bytes![*key, *frames, self.hooks]).collect();
        let light = |&(at, argb, intensity, falloff): &(Vec3, u32, f32, f32)| {
            bytes![0, Transform::at(at), argb, intensity, falloff, filler(4)]
        };
        let (flags, lights) = (5 | u32::from(self.scales.is_some()) << 1, self.lights.iter().map(light));
        let parts = bytes![flags, list(&self.parts), parents, self.scales, list(&[filler(36)]), 0];
        let bounds = bytes![list(&self.cylinders), list(&self.spheres), [0; 7], self.sorting_radius, [0; 4]];
        bytes![parts, list(&placements), bounds, list(&lights.collect::<Vec<_>>()), [0; 5]]
    }
}

/// Each level is a GfxObj, a mode and three distances.
pub fn ladder(levels: &[(u32, u32, [f32; 3])]) -> Vec<u8> {
    list(&levels.iter().map(|&(id, mode, distances)| bytes![id, mode, distances]).collect::<Vec<_>>())
}
