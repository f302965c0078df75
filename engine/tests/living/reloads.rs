//! Door settings and movers' cells when a block comes back changed.

use framewalk::glam::Vec3;
use framewalk::*;

use crate::village::*;

/// The homestead with the hall and the bedroom numbered anew.
fn renumbered(numbers: [u16; 2], position: Vec3) -> BlockDesc {
    let mut block = homestead(HOME, position);
    let rooms = block.cells.iter_mut().zip(numbers).flat_map(|(cell, number)| {
        cell.number = number;
        &mut cell.portals
    });
    for portal in rooms.chain(&mut block.buildings[0].portals) {
        if let Destination::Cell(number) = &mut portal.to {
            *number = numbers[usize::from(*number - 0x100)];
        }
    }
    block
}

fn closed(world: &World) -> Vec<PortalId> {
    world.portals(HOME).filter(|portal| !portal.open).map(|portal| portal.id).collect()
}

fn cell_of(world: &World, mover: MoverId) -> Option<CellId> {
    world.place(mover).unwrap().location.cell()
}

#[test]
fn a_shut_door_and_a_mover_follow_their_rooms_when_the_numbers_change() {
    for is_removed_first in [false, true] {
        let mut world = home();
        world.set_portal_open(EXIT, false).unwrap();
        let [sleeper, hat] = [(); 2].map(|()| world.spawn(cube(0.5), on_path(6.0).into()).unwrap());
        world.attach(hat, sleeper, None, Transform::at(Vec3::Z)).unwrap();
        for numbers in [[0x101, 0x100], [0x200, 0x101], [0x100, 0x101]] {
            if is_removed_first {
                world.remove_block(HOME);
            }
            world.insert_block(renumbered(numbers, HOUSE).build().unwrap());
            let [hall, bedroom] = numbers.map(|number| HOME.cell(number));
            assert_eq!(closed(&world), [PortalId::Cell { cell: hall, index: 0 }, FRONT_DOOR]);
            assert_eq!([cell_of(&world, sleeper), cell_of(&world, hat)], [Some(bedroom); 2]);
            assert!(world.cells_of(hat).eq([bedroom]));
        }
    }
}

#[test]
fn a_door_that_is_opened_again_while_its_block_is_away_comes_back_open() {
    let mut world = home();
    world.set_portal_open(EXIT, false).unwrap();
    world.remove_block(HOME);
    world.set_portal_open(EXIT, true).unwrap();
    world.insert_block(renumbered([0x101, 0x100], HOUSE).build().unwrap());
    assert_eq!(closed(&world), []);
}

#[test]
fn a_house_that_moves_and_keeps_its_numbers_keeps_its_settings() {
    let mut world = home();
    world.set_portal_open(EXIT, false).unwrap();
    let sleeper = world.spawn(cube(0.5), on_path(6.0).into()).unwrap();
    world.insert_block(homestead(HOME, HOUSE + Vec3::X).build().unwrap());
    assert_eq!((closed(&world), cell_of(&world, sleeper)), (vec![EXIT, FRONT_DOOR], Some(BEDROOM)));
}

#[test]
fn a_mover_in_a_room_that_both_moves_and_is_renumbered_is_in_the_room_round_it() {
    let mut world = home();
    let sleeper = world.spawn(cube(0.5), on_path(6.0).into()).unwrap();
    world.insert_block(renumbered([0x101, 0x100], HOUSE + Vec3::X).build().unwrap());
    assert_eq!(cell_of(&world, sleeper), Some(HOME.cell(0x100)));
}

#[test]
fn what_was_set_for_a_room_that_is_gone_does_not_pass_to_the_heir_of_its_number() {
    let mut world = home();
    world.set_portal_open(EXIT, false).unwrap();
    let guest = world.spawn(cube(0.5), on_path(2.0).into()).unwrap();
    let mut block = renumbered([0x300, 0x100], HOUSE);
    block.cells.remove(0);
    world.insert_block(block.build().unwrap());
    assert_eq!(world.is_portal_open(EXIT), Some(true));
    assert_eq!(cell_of(&world, guest), Location::outdoors(HOME, HOUSE).cell());
}

#[test]
fn particles_follow_their_room_when_the_numbers_change() {
    let (mut world, mut desc) = (home_under(Rules::Modern), EmitterDesc::new(cube(0.1)));
    (desc.velocity, desc.spread, desc.warm_up) = (Vec3::ZERO, 0.0, 1.0);
    let dust = world.spawn_emitter(desc, on_path(6.0).into()).unwrap();
    world.insert_block(renumbered([0x101, 0x100], HOUSE).build().unwrap());
    assert!(world.cells_of(dust).eq([HOME.cell(0x100)]));
}
