//! Which rooms a portal joins, and what is wrong with one.

use std::f32::consts::TAU;

use framewalk::glam::Vec3;
use framewalk::gltf::ORIGIN;

use crate::builder::Gltf;
use crate::shapes::*;
use crate::{Level, assert_says};

#[track_caller]
fn assert_joined(level: &Level) {
    assert_eq!(level.ways(), JOINED);
    assert!(level.shows("kitchen", [1.0, 2.0, 1.5], Vec3::X));
    assert!(level.shows("hall", [7.0, 2.0, 1.5], Vec3::NEG_X));
    assert!(!level.shows("kitchen", [1.0, 2.0, 1.5], Vec3::NEG_X));
}

/// How many corners the first portal has.
fn corners(level: &Level) -> usize {
    level.world.portals(ORIGIN.block()).next().unwrap().polygon.len()
}

#[test]
fn one_portal_is_enough_in_either_winding_however_it_is_triangulated() {
    let quad = door();
    let star = (0..4).map(|edge| vec![[4.0, 2.0, 1.0], quad[edge], quad[(edge + 1) % 4]]).collect();
    let strips = vec![wall([4.0, 0.0], [4.0, 1.0]), wall([4.0, 4.0], [4.0, 1.0])];
    let both_ways = [vec![door()], flipped(&[door()])].concat();
    for faces in [vec![door()], flipped(&[door()]), star, strips, both_ways] {
        let level = two_rooms(&faces).level();
        level.assert_clean();
        assert_joined(&level);
        assert_eq!(corners(&level), 4, "{faces:?}");
        assert_eq!(level.world.census().triangles, 20, "a portal is not drawn");
    }
}

#[test]
fn a_portals_parent_does_not_matter() {
    let mut file = Gltf::new();
    file.add("hall-room", &hall(), None);
    file.add("kitchen-room", &kitchen(), None);
    let shed = file.add("shed-room", &shell(&rectangle([20.0, 0.0], [24.0, 4.0]), &[]), None);
    file.add("door-portal", &[door()], Some(shed));
    assert_joined(&file.level());
}

#[test]
fn a_twin_in_the_other_room_is_merged() {
    for x in [4.0, 4.01, 4.3] {
        let mut file = two_rooms(&[door()]);
        file.add("door-portal.001", &[wall([x, 4.0], [x, 0.0])], Some(KITCHEN));
        let level = file.level();
        level.assert_clean();
        assert_joined(&level);
    }
}

#[test]
fn the_two_ends_of_a_shallow_room_are_no_twins() {
    let mut file = Gltf::new();
    file.add("hall-room", &hall(), None);
    file.add("arch-room", &shell(&rectangle([4.0, 0.0], [4.3, 4.0]), &[WEST, EAST]), None);
    file.add("kitchen-room", &shell(&rectangle([4.3, 0.0], [8.0, 4.0]), &[WEST]), None);
    file.add("near-portal", &[door()], None);
    file.add("far-portal", &[wall([4.3, 0.0], [4.3, 4.0])], None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), ["arch > hall", "arch > kitchen", "hall > arch", "kitchen > arch"]);
}

#[test]
fn a_hatch_joins_a_room_to_the_one_above() {
    let (mut file, outline) = (Gltf::new(), rectangle([0.0, 0.0], [4.0, 4.0]));
    let (mut below, mut above) = (shell(&outline, &[]), shell(&outline, &[]));
    let hatch = below.remove(5);
    above.remove(4);
    above.iter_mut().flatten().for_each(|corner| corner[2] += HEIGHT);
    file.add("cellar-room", &below, None);
    file.add("loft-room", &above, None);
    file.add("hatch-portal", &[hatch], None);
    let level = file.level();
    level.assert_clean();
    assert_eq!(level.ways(), ["cellar > loft", "loft > cellar"]);
    assert!(level.shows("loft", [2.0, 1.0, 1.0], Vec3::new(0.0, 0.3, 1.0)));
}

#[test]
fn a_round_portal_gets_fewer_corners_and_no_less_area() {
    let rim = (0..64).map(|step| (step as f32 * TAU / 64.0).sin_cos());
    let level = two_rooms(&[rim.map(|(sin, cos)| [4.0, 2.0 + 1.5 * cos, 1.5 + 1.5 * sin]).collect()]).level();
    level.assert_clean();
    assert_joined(&level);
    let polygon = level.world.portals(ORIGIN.block()).next().unwrap().polygon;
    assert!(polygon.len() <= 32);
    let fan = polygon[1..].windows(2).map(|edge| crate::area([polygon[0], edge[0], edge[1]]));
    assert!(fan.sum::<Vec3>().length() >= 32.0 * 1.5 * 1.5 * (TAU / 64.0).sin());
}

#[test]
fn a_concave_portal_is_named_and_its_outline_used() {
    let notched = [[2.0, 2.0], [0.0, 3.0], [0.0, 0.0], [4.0, 0.0], [4.0, 3.0]].map(|[y, z]| [4.0, y, z]);
    let level = two_rooms(&[notched.to_vec()]).level();
    assert_says(&level.faults(), &["portal \"door-portal\"", "is concave; split it"]);
    assert_joined(&level);
    assert_eq!(corners(&level), 4);
}

#[test]
fn a_bent_portal_is_named_and_flattened() {
    let mut bent = door();
    bent[1][0] += 0.3;
    let level = two_rooms(&[bent]).level();
    assert_says(&level.faults(), &["portal \"door-portal\"", "is bent", "flatten it"]);
    assert_joined(&level);
}

#[test]
fn a_twin_of_another_outline_is_unmatched_and_the_wider_is_used() {
    let mut file = two_rooms(&[wall([4.0, 1.0], [4.0, 3.0])]);
    file.add("wide-portal", &[door()], Some(KITCHEN));
    let level = file.level();
    assert_says(&level.faults(), &["door-portal", "is unmatched", "wide-portal"]);
    assert_joined(&level);
    let portal = level.world.portals(ORIGIN.block()).next().unwrap();
    assert_eq!(level.file.names.opening(portal.id).unwrap(), "wide-portal");
}

#[test]
fn a_portal_that_leads_nowhere_is_named_and_left_out() {
    for (face, reason) in [
        (wall([2.0, 1.0], [2.0, 2.0]), "\"hall\" is on both sides"),
        (wall([50.0, 1.0], [50.0, 2.0]), "no room is on either side"),
        (wall([0.0, 1.0], [0.0, 2.0]), "\"hall\" is on one side and nothing on the other"),
    ] {
        let mut file = two_rooms(&[door()]);
        file.add("stray-portal", &[face], None);
        let level = file.level();
        assert_says(&level.faults(), &["portal \"stray-portal\"", "leads nowhere", reason]);
        assert_joined(&level);
    }
}

#[test]
fn a_portal_with_a_wall_over_it_is_named() {
    let mut file = two_rooms(&[door()]);
    file.add("uncut wall", &[door()], Some(HALL));
    assert_says(&file.level().faults(), &["door-portal", "a wall covers it"]);
}

#[test]
fn a_portal_without_area_is_named() {
    let mut file = two_rooms(&[door()]);
    file.add("line-portal", &[vec![[1.0, 1.0, 0.0], [1.0, 1.0, 1.0], [1.0, 1.0, 2.0]]], None);
    let level = file.level();
    assert_says(&level.faults(), &["\"line-portal\": has no area"]);
    assert_joined(&level);
}

#[test]
fn a_dent_counts_by_its_depth_whatever_its_shape() {
    // Each dent is in the top edge, from one side to the other, above a fan of triangles round the middle.
    let shapes: [&[[f32; 2]]; 3] =
        [&[[2.0, 1.0]], &[[3.9, 1.0], [0.1, 1.0]], &[[2.3, 0.0], [2.2, 1.0], [1.8, 1.0], [1.7, 0.0]]];
    for (shape, depth) in shapes.into_iter().flat_map(|shape| [(shape, 0.019), (shape, 0.025)]) {
        let dent = shape.iter().map(|&[y, share]| [y, HEIGHT - share * depth]);
        let rim = [[2.0, 1.0], [0.0, HEIGHT], [0.0, 0.0], [4.0, 0.0], [4.0, HEIGHT]].into_iter().chain(dent);
        let level = two_rooms(&[rim.chain([[0.0, HEIGHT]]).map(|[y, z]| [4.0, y, z]).collect()]).level();
        assert_eq!(
            level.faults().contains("is concave"),
            depth > 0.02,
            "{shape:?} {depth}: {}",
            level.faults()
        );
        assert_joined(&level);
    }
}
