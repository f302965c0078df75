//! Faces, rooms and small levels.

use serde_json::json;

use crate::builder::{Gltf, y_up};

/// Counter-clockwise from the front.
pub type Face = Vec<[f32; 3]>;

pub const HEIGHT: f32 = 3.0;
/// It faces up.
pub const TRIANGLE: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 1.0, 0.0]];
/// The walls of a [`rectangle`].
pub const SOUTH: usize = 0;
pub const EAST: usize = 1;
pub const WEST: usize = 3;

pub fn rectangle([west, south]: [f32; 2], [east, north]: [f32; 2]) -> [[f32; 2]; 4] {
    [[west, south], [east, south], [east, north], [west, north]]
}

/// Its front is on the left of the way from one end to the other.
pub fn wall([x0, y0]: [f32; 2], [x1, y1]: [f32; 2]) -> Face {
    vec![[x0, y0, 0.0], [x0, y0, HEIGHT], [x1, y1, HEIGHT], [x1, y1, 0.0]]
}

pub fn floor(outline: &[[f32; 2]], height: f32) -> Face {
    outline.iter().map(|&[x, y]| [x, y, height]).collect()
}

pub fn flipped(faces: &[Face]) -> Vec<Face> {
    faces.iter().map(|face| face.iter().rev().copied().collect()).collect()
}

/// Floor, ceiling and all walls but the `open` ones, facing in. The outline runs counter-clockwise, and its
/// first corner sees all the others.
pub fn shell(outline: &[[f32; 2]], open: &[usize]) -> Vec<Face> {
    let mut ceiling = floor(outline, HEIGHT);
    ceiling[1..].reverse();
    let edges = (0..outline.len()).filter(|edge| !open.contains(edge));
    let walls = edges.map(|edge| wall(outline[edge], outline[(edge + 1) % outline.len()]));
    walls.chain([floor(outline, 0.0), ceiling]).collect()
}

/// A small thing at knee height.
pub fn trinket(x: f32, y: f32) -> [Face; 1] {
    [floor(&rectangle([x, y], [x + 0.2, y + 0.2]), 0.5)]
}

pub fn hall() -> Vec<Face> {
    shell(&rectangle([0.0, 0.0], [4.0, 4.0]), &[EAST])
}

pub fn kitchen() -> Vec<Face> {
    shell(&rectangle([4.0, 0.0], [8.0, 4.0]), &[WEST])
}

/// The opening between [`hall`] and [`kitchen`].
pub fn door() -> Face {
    wall([4.0, 0.0], [4.0, 4.0])
}

pub const HALL: usize = 0;
pub const KITCHEN: usize = 1;
pub const JOINED: [&str; 2] = ["hall > kitchen", "kitchen > hall"];

/// The nodes [`HALL`] and [`KITCHEN`], and a `door-portal` of these faces.
pub fn two_rooms(portal: &[Face]) -> Gltf {
    let mut file = Gltf::new();
    file.add("hall-room", &hall(), None);
    file.add("kitchen-room", &kitchen(), None);
    file.add("door-portal", portal, Some(HALL));
    file
}

/// `inn`, whose one room `bar` opens to the south, with its south-west corner at (x, 0). Gives the room's node.
pub fn add_inn(file: &mut Gltf, x: f32) -> usize {
    let faces = shell(&rectangle([x, 0.0], [x + 4.0, 4.0]), &[SOUTH]);
    let inn = file.add("inn-building", &flipped(&faces), None);
    file.add("entrance-portal", &[wall([x, 0.0], [x + 4.0, 0.0])], Some(inn));
    file.add("bar-room", &faces, Some(inn))
}

/// A box that faces out.
pub fn cuboid([west, south, bottom]: [f32; 3], [east, north, top]: [f32; 3]) -> Vec<Face> {
    let mut faces = flipped(&shell(&rectangle([west, south], [east, north]), &[]));
    faces.iter_mut().flatten().for_each(|[_, _, z]| *z = if *z == 0.0 { bottom } else { top });
    faces
}

/// A cottage of thick pieces, with a hall west of x = 4 and a kitchen east of it. `cuboid` makes its boxes.
/// Each piece is under the node that
/// `parent_of` gives for its name. The hall's south wall has an opening if `has_way_out`.
pub fn add_cottage(
    file: &mut Gltf,
    has_way_out: bool,
    mut cuboid: impl FnMut([f32; 3], [f32; 3]) -> Vec<Face>,
    parent_of: impl Fn(&str) -> Option<usize>,
) {
    let partition = [
        cuboid([3.85, 0.1, 0.0], [4.15, 1.5, 3.0]),
        cuboid([3.85, 2.5, 0.0], [4.15, 3.9, 3.0]),
        cuboid([3.85, 1.5, 2.0], [4.15, 2.5, 3.0]),
    ];
    let front = [
        cuboid([0.0, -0.15, 0.0], [1.5, 0.15, 3.0]),
        cuboid([2.5, -0.15, 0.0], [4.0, 0.15, 3.0]),
        cuboid([1.5, -0.15, if has_way_out { 2.0 } else { 0.0 }], [2.5, 0.15, 3.0]),
    ];
    let mut add = |name: &str, faces: &[Face]| file.add(name, faces, parent_of(name));
    add("hall partition", &partition.concat());
    add("hall front", &front.concat());
    add("kitchen front", &cuboid([4.0, -0.15, 0.0], [8.0, 0.15, 3.0]));
    for (room, west, end) in [("hall", 0.0, 0.0), ("kitchen", 4.0, 8.0)] {
        add(&format!("{room} floor"), &cuboid([west, 0.0, -0.2], [west + 4.0, 4.0, 0.0]));
        add(&format!("{room} ceiling"), &cuboid([west, 0.0, 3.0], [west + 4.0, 4.0, 3.2]));
        add(&format!("{room} back"), &cuboid([west, 3.85, 0.0], [west + 4.0, 4.15, 3.0]));
        add(&format!("{room} end"), &cuboid([end - 0.15, 0.0, 0.0], [end + 0.15, 4.0, 3.0]));
    }
    add("inner-portal", &[vec![[4.0, 1.5, 0.0], [4.0, 2.5, 0.0], [4.0, 2.5, 2.0], [4.0, 1.5, 2.0]]]);
    if has_way_out {
        add("front-portal", &[vec![[1.5, 0.0, 0.0], [2.5, 0.0, 0.0], [2.5, 0.0, 2.0], [1.5, 0.0, 2.0]]]);
        add("ground", &[floor(&rectangle([-30.0, -30.0], [30.0, 30.0]), -0.1)]);
    }
}

/// That cottage with its way out, an empty that names each room, and a `table` in the kitchen.
pub fn cottage() -> Gltf {
    let mut file = Gltf::new();
    add_cottage(&mut file, true, cuboid, |_| None);
    for (name, x) in [("hall-room", 2.0), ("kitchen-room", 6.0)] {
        file.node(json!({"name": name, "translation": y_up([x, 2.0, 0.0])}), None);
    }
    file.add("table", &cuboid([6.0, 1.5, 0.0], [7.0, 2.5, 1.2]), None);
    file
}
