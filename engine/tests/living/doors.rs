use framewalk::glam::Vec3;
use framewalk::*;

use crate::village::*;

#[test]
fn a_closed_inner_door_passes_no_view_either_way() {
    let mut world = home();
    let sees_across = |world: &World| {
        [
            world.is_cell_visible(&look(world, on_path(2.0), Vec3::Y), BEDROOM),
            world.is_cell_visible(&look(world, on_path(6.0), -Vec3::Y), HALL),
        ]
    };
    world.set_portal_open(INNER_DOOR, false).unwrap();
    assert_eq!(sees_across(&world), [false; 2]);
    world.set_portal_open(PortalId::Cell { cell: BEDROOM, index: 0 }, true).unwrap();
    assert_eq!(sees_across(&world), [true; 2]);
}

#[test]
fn a_closed_front_door_has_no_look_in_no_view_out_and_no_panel() {
    for named in [FRONT_DOOR, EXIT] {
        let mut world = home();
        for open in [false, true] {
            world.set_portal_open(named, open).unwrap();
            let [inward, outward] = [(-5.0, Vec3::Y), (2.0, -Vec3::Y)]
                .map(|(y, forward)| look(&world, on_path(y), forward).counters());
            assert_eq!(
                [inward.punches, inward.look_ins, outward.seals, outward.blocks],
                [usize::from(open); 4]
            );
            assert_eq!([FRONT_DOOR, EXIT].map(|side| world.is_portal_open(side)), [Some(open); 2]);
        }
    }
}

#[test]
fn a_door_set_before_its_block_comes_stays_so_through_reloads() {
    let mut world = World::default();
    for (portal, open) in [(EXIT, true), (FRONT_DOOR, true), (EXIT, false)] {
        world.set_portal_open(portal, open).unwrap();
    }
    assert_eq!(world.is_portal_open(EXIT), None);
    for _ in 0..2 {
        world.insert_block(homestead(HOME, HOUSE).build().unwrap());
        assert_eq!(
            [FRONT_DOOR, INNER_DOOR].map(|door| world.is_portal_open(door)),
            [Some(false), Some(true)]
        );
    }
}

#[test]
fn a_door_described_as_closed_is_closed_from_both_sides() {
    let (mut world, mut block) = (World::default(), homestead(HOME, HOUSE));
    block.cells[0].portals[0].closed = true;
    world.insert_block(block.build().unwrap());
    let closed: Vec<_> = world.portals(HOME).filter(|portal| !portal.open).map(|portal| portal.id).collect();
    assert_eq!(closed, [EXIT, FRONT_DOOR]);
}

#[test]
fn a_portal_that_a_present_block_lacks_is_an_error() {
    let error = home().set_portal_open(PortalId::Cell { cell: HALL, index: 2 }, false).unwrap_err();
    assert!(error.to_string().contains("64640100, index: 2"), "{error}");
}
