//! Portals that are too large for their openings, and so reach into the solids round them.

use fastrand::Rng;
use serde_json::json;

use crate::assert_says;
use crate::builder::Gltf;
use crate::shapes::*;

const ONE_OPENING: [&str; 2] = ["behind front > outdoors", "house of behind front > behind front"];

fn file_of(pieces: &[Vec<Face>], two_sided: bool) -> Gltf {
    let mut file = Gltf::new();
    let material = file.push("materials", json!({"doubleSided": two_sided}));
    for piece in pieces {
        let mesh = file.mesh(piece);
        file.json["meshes"][mesh]["primitives"][0]["material"] = material.into();
        file.node(json!({"mesh": mesh}), None);
    }
    file
}

/// An opening is its left, right, bottom and top.
fn add_portal(file: &mut Gltf, [left, right, bottom, top]: [f32; 4], y: f32, oversize: f32) {
    let [left, right, bottom, top] = [left - oversize, right + oversize, bottom - oversize, top + oversize];
    file.add(
        "front-portal",
        &[vec![[left, y, bottom], [right, y, bottom], [right, y, top], [left, y, top]]],
        None,
    );
}

/// Boxes round a room of 5 by 5 m, with an opening to the south. The side walls reach `overlap` into the others.
fn hut(thickness: f32, overlap: f32, [left, right, bottom, top]: [f32; 4]) -> Vec<Vec<Face>> {
    let (low, high) = (-thickness, 5.0 + thickness);
    let boxes = [
        [[low, low, 0.0], [left, 0.0, 3.0]],
        [[right, low, 0.0], [high, 0.0, 3.0]],
        [[left, low, top], [right, 0.0, 3.0]],
        [[left, low, 0.0], [right, 0.0, bottom]],
        [[low, 5.0, 0.0], [high, high, 3.0]],
        [[low, -overlap, 0.0], [0.0, 5.0 + overlap, 3.0]],
        [[5.0, -overlap, 0.0], [high, 5.0 + overlap, 3.0]],
        [[low, low, low], [high, high, 0.0]],
        [[low, low, 3.0], [high, high, 3.0 + thickness]],
    ];
    boxes.into_iter().filter(|[min, max]| max[2] > min[2]).map(|[min, max]| cuboid(min, max)).collect()
}

#[test]
fn an_opening_in_a_thick_wall_is_one_portal_each_way() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let thickness = [0.2, 0.6, 1.0, 2.0][rng.usize(..4)];
        let opening = [[1.9, 3.1, 0.0, 2.2], [2.0, 2.6, 1.2, 1.8], [0.1, 1.3, 0.0, 2.8]][rng.usize(..3)];
        let (overlap, two_sided) = (thickness * [0.0, 0.5][rng.usize(..2)], rng.bool());
        let (y, oversize) = (-thickness * [0.0, 0.5, 1.0, rng.f32()][rng.usize(..4)], 0.5 * rng.f32());
        let mut file = file_of(&hut(thickness, overlap, opening), two_sided);
        add_portal(&mut file, opening, y, oversize);
        let level = file.level();
        let case = format!("seed {seed}: {thickness} m thick, {opening:?} at {y}, {oversize} m too large");
        assert_eq!(level.faults() + &level.warnings(), "", "{case}");
        assert_eq!([level.world.census().cells, level.file.leaks.len()], [1, 0], "{case}");
        assert_eq!(level.ways(), ONE_OPENING, "{case}");
    }
}

#[test]
fn a_portal_inside_a_thick_wall_is_covered() {
    for two_sided in [false, true] {
        let mut file = file_of(&[cuboid([0.0; 3], [5.0, 1.0, 3.0])], two_sided);
        add_portal(&mut file, [1.9, 3.1, 0.2, 2.2], 0.5, 0.0);
        let level = file.level();
        assert_says(&level.faults(), &["a wall covers it"]);
        assert_eq!(level.world.census().cells, 0);
    }
}

#[test]
fn two_sided_shells_that_face_out_are_still_rooms() {
    for oversize in [0.0, 0.3] {
        let mut file = file_of(
            &[[WEST, EAST]
                .map(|open| {
                    let west = if open == WEST { 4.0 } else { 0.0 };
                    flipped(&shell(&rectangle([west, 0.0], [west + 4.0, 4.0]), &[open]))
                })
                .concat()],
            true,
        );
        let [low, side, top] = [-oversize, 4.0 + oversize, HEIGHT + oversize];
        file.add(
            "inner-portal",
            &[vec![[4.0, low, low], [4.0, side, low], [4.0, side, top], [4.0, low, top]]],
            None,
        );
        let level = file.level();
        level.assert_clean();
        assert_eq!([level.world.census().cells, level.ways().len(), level.file.leaks.len()], [2, 2, 0]);
    }
}
