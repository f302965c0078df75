//! Which rooms are covered, and which get zones.

use framewalk_walk::*;
use glam::{Vec2, vec2, vec3};

use crate::shapes::*;

fn square(min: f32, max: f32) -> Vec<Vec2> {
    rectangle(Vec2::splat(min), Vec2::splat(max))
}

fn house() -> BlockDesc {
    let mut block = flat_land();
    add_house(&mut block, site(), &square(0.0, 8.0), [0.0, 3.0]);
    block
}

fn zones(block: BlockDesc) -> Vec<Option<u32>> {
    block.build().unwrap().cells.zone.iter().map(|zone| zone.map(|first| first.0)).collect()
}

#[test]
fn a_house_with_a_wide_cellar_under_the_land_has_no_zone_and_no_cut() {
    let mut block = house();
    add_annex(&mut block, 0, &prism(&square(-9.0, 20.0), [-3.0, -0.3]));
    let block = block.build().unwrap();
    assert_eq!(block.cells.zone, [None, None]);
    assert_eq!(block.cells.is_covered, [true, true]);
    assert_eq!(block.cells.building, [Some(0), Some(0)]);
    assert!(!block.terrain.unwrap().is_cut);
}

#[test]
fn a_wide_cellar_that_would_make_a_hole_in_the_street_has_a_zone() {
    for top in [0.0, 0.5] {
        let mut block = house();
        add_annex(&mut block, 0, &prism(&square(-2.0, 0.0), [-3.0, top]));
        let block = block.build().unwrap();
        assert_eq!(block.cells.zone, [None, Some(CellIndex(1))]);
        assert_eq!(block.cells.is_covered, [true, false]);
        assert!(!block.terrain.unwrap().is_cut);
    }
}

#[test]
fn the_land_stays_whole_under_a_house_that_floats_over_its_cellar() {
    for (lift, is_cut) in [(0.0, true), (0.1, false)] {
        let mut block = flat_land();
        add_house(&mut block, site(), &square(0.0, 4.0), [lift, 3.0]);
        add_annex(&mut block, 0, &prism(&square(0.0, 4.0), [-3.0, lift]));
        assert_eq!(block.build().unwrap().terrain.unwrap().is_cut, is_cut, "{lift}");
    }
}

#[test]
fn rooms_outside_their_building_share_a_zone_if_portals_join_them() {
    let mut block = house();
    add_annex(&mut block, 0, &prism(&square(8.0, 12.0), [0.0, 3.0]));
    add_annex(&mut block, 1, &prism(&square(12.0, 16.0), [0.0, 3.0]));
    add_annex(&mut block, 0, &prism(&square(0.0, 8.0), [3.0, 3.2]));
    block.cells.push(room(4, &prism(&square(0.0, 8.0), [-9.0, -6.0])));
    assert_eq!(zones(block), [None, Some(1), Some(1), Some(3), Some(4)]);
}

#[test]
fn a_room_whose_building_lacks_a_face_has_a_zone() {
    for missing in 0..4 {
        let mut block = house();
        let mut outside = inverted(prism(&square(0.0, 8.0), [0.0, 3.0]))[1..5].to_vec();
        outside.remove(missing);
        block.buildings[0].shell = mesh(&outside);
        assert_eq!(zones(block), [Some(0)], "face {missing}");
    }
}

#[test]
fn rooms_get_different_zones_only_if_they_really_overlap() {
    let with_rooms = |one: &[Vec2], other: &[Vec2]| {
        let mut block = house();
        add_annex(&mut block, 0, &prism(one, [-5.0, -1.0]));
        add_annex(&mut block, 0, &prism(other, [-5.0, -1.0]));
        zones(block)[1..].to_vec()
    };
    let (apart, overlapping) = ([None, None], [None, Some(2)]);
    assert_eq!(with_rooms(&square(0.0, 4.0), &square(3.8, 8.0)), apart);
    assert_eq!(with_rooms(&square(0.0, 4.0), &square(3.6, 8.0)), overlapping);
    assert_eq!(with_rooms(&square(0.0, 4.0), &square(0.0, 4.0)), overlapping);
    assert_eq!(with_rooms(&ell(8.0), &square(4.0, 8.0)), apart);
    assert_eq!(with_rooms(&ell(8.0), &square(3.8, 8.0)), apart);
    assert_eq!(with_rooms(&ell(8.0), &square(3.5, 8.0)), overlapping);
    assert_eq!(with_rooms(&ell(8.0), &ell(8.0)), overlapping);
    let halves = [[0, 1, 3], [1, 2, 3]].map(|corners| corners.map(|corner| square(0.0, 8.0)[corner]));
    assert_eq!(with_rooms(&halves[0], &halves[1]), apart);
}

#[test]
fn a_room_over_the_edge_has_a_zone_if_the_next_blocks_land_may_run_through_it() {
    for (heights, zone) in [([-1.0, 3.0], Some(CellIndex(0))), ([20.0, 23.0], None)] {
        let mut block = flat_land();
        add_house(&mut block, Transform::at(vec3(187.0, 50.0, 0.0)), &square(0.0, 8.0), heights);
        let block = block.build().unwrap();
        assert_eq!((block.cells.zone[0], block.cells.is_covered[0]), (zone, true));
        assert!(!block.terrain.unwrap().is_cut);
    }
}

#[test]
fn a_room_that_two_buildings_lead_to_belongs_to_the_one_round_it() {
    let mut block = house();
    add_house(&mut block, Transform::at(vec3(112.0, 92.0, 0.0)), &square(0.0, 8.0), [0.0, 6.0]);
    block.cells[1].shell = Some(mesh(&prism(&square(0.0, 8.0), [0.0, 3.0])[..5]));
    block.cells[1].portals[0].polygon.iter_mut().for_each(|point| point.z = point.z.min(3.0));
    add_annex(&mut block, 0, &prism(&rectangle(vec2(20.0, 0.0), vec2(28.0, 8.0)), [3.0, 6.0]));
    add_annex(&mut block, 1, &prism(&square(0.0, 8.0), [-4.0, -1.0]));
    let tunnel = PortalDesc::new(block.cells[3].portals[0].polygon.clone(), Destination::Cell(0x100));
    block.cells[3].portals.push(tunnel);
    let block = block.build().unwrap();
    assert_eq!(block.cells.building, [Some(0), Some(1), Some(1), Some(1)]);
    assert_eq!(block.cells.zone, [None; 4]);
}
