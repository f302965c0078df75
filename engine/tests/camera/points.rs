//! Points at the edges of portals and cells.

use framewalk::Destination::Cell;
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{BlockId, CellDesc, Location, PortalDesc, Transform, World};

use crate::build::*;

fn number(location: Location) -> u16 {
    location.cell().unwrap().number()
}

/// Two rooms along y. The first ends at 0, and the second starts at `start`.
fn two_rooms(start: f32) -> World {
    let door = |y| span([-1.0, y, 0.0], [1.0, y, 2.0]);
    dungeon([
        room(0x100, span([-3.0, -5.0, 0.0], [3.0, 0.0, 3.0]), &[(door(0.0), Cell(0x101))]),
        room(0x101, span([-3.0, start, 0.0], [3.0, 5.0, 3.0]), &[(door(start), Cell(0x100))]),
    ])
}

#[test]
fn a_point_that_stops_in_a_portal_can_go_on_or_back() {
    let world = two_rooms(0.0);
    let stopped = world.move_point(indoors(0x100, vec3(0.0, -1.0, 1.0)), Vec3::Z);
    let sidled = world.move_point(stopped, vec3(0.5, 0.0, 1.0));
    assert_eq!([stopped, sidled].map(number), [0x100; 2]);
    for named in [0x100, 0x101] {
        let ends = [-1.0, 1.0].map(|y| world.move_point(indoors(named, Vec3::Z), vec3(0.0, y, 1.0)));
        assert_eq!(ends.map(number), [0x100, 0x101]);
    }
}

#[test]
fn steps_of_any_size_cross_rooms_that_meet_overlap_or_leave_a_gap() {
    for (start, stride) in
        [0.0, 0.1, -0.1].into_iter().flat_map(|start| [0.00005, 0.01, 0.3].map(|stride| (start, stride)))
    {
        let (world, steps) = (two_rooms(start), (0.6 / stride) as i32);
        // It turns back at each of these, the second of which is between the portals.
        let mut at = indoors(0x100, vec3(0.0, -0.6, 0.0));
        for (goal, expected) in
            [(0.6, 0x101), (start / 2.0, 0), (0.6, 0x101), (-0.6, 0x100), (start / 2.0, 0), (-0.6, 0x100)]
        {
            let from = at.point();
            at = (1..=steps).fold(at, |at, step| {
                world.move_point(at, from.lerp(Vec3::Y * goal, step as f32 / steps as f32))
            });
            assert!(expected == 0 || number(at) == expected, "{start} m apart, by {stride} m: {at:?}");
        }
    }
}

#[test]
fn feet_on_or_just_under_the_floor_go_through_a_turned_house_and_back() {
    for (turn, depth) in (0..40).flat_map(|turn| [(turn, 0.0), (turn, 0.05)]) {
        let at = Transform { position: DOOR, rotation: Quat::from_rotation_z(turn as f32 * 0.37) };
        let mut block = flat_block(HOME, DOOR.z);
        add_house(&mut block, at, 0x100);
        let (world, [street, hall]) =
            (world_of([block]), [-2.0, 3.0].map(|y| at.apply(vec3(0.3, y, -depth))));
        assert_eq!(world.move_point(outdoors(street), hall), indoors(0x101, hall));
        assert_eq!(world.move_point(indoors(0x101, hall), street), outdoors(street));
    }
}

#[test]
fn walking_over_a_hatch_does_not_go_down_it() {
    let hatch = span([-1.0, -1.0, 0.0], [1.0, 1.0, 0.0]);
    let world = dungeon([
        room(0x100, span([-3.0, -3.0, 0.0], [3.0, 3.0, 3.0]), &[(hatch, Cell(0x101))]),
        room(0x101, span([-3.0, -3.0, -3.0], [3.0, 3.0, 0.0]), &[(hatch, Cell(0x100))]),
    ]);
    let over = world.move_point(indoors(0x100, vec3(-2.0, 0.0, 0.00001)), vec3(0.5, 0.0, -0.00001));
    let [past, down] = [Vec3::X * 2.0, Vec3::NEG_Z].map(|to| world.move_point(over, to));
    assert_eq!([over, past, down].map(number), [0x100, 0x100, 0x101]);
}

#[test]
fn a_wall_changes_no_cell() {
    let (world, hall) = (world_of([street()]), DOOR + vec3(2.0, 2.0, 1.0));
    assert_eq!(world.move_point(outdoors(hall - Vec3::Y * 4.0), hall), outdoors(hall));
    assert_eq!(number(world.move_point(indoors(0x101, hall), hall - Vec3::Y * 4.0)), 0x101);
}

#[test]
fn a_door_that_overhangs_the_next_block_leads_into_its_own() {
    let (mut block, west) = (flat_block(HOME, 0.0), BlockId::new(0x3F, 0x40));
    add_house(&mut block, Transform::at(vec3(0.1, 50.0, 0.0)), 0x100);
    let world = world_of([block, flat_block(west, 0.0)]);
    let street = outdoors(vec3(-0.25, 48.0, 1.0));
    let hall = world.move_point(street, vec3(191.75, 52.0, 1.0));
    assert_eq!((street.block(), hall), (west, indoors(0x101, vec3(-0.25, 52.0, 1.0))));
    assert_eq!(world.move_point(hall, vec3(-0.25, 48.0, 1.0)), street);
}

#[test]
fn portals_that_lead_round_in_a_circle_end() {
    let door = rectangle(span([-1.0, 0.0, 0.0], [1.0, 0.0, 2.0]), Vec3::NEG_Y);
    let cell = |number, to| CellDesc::new(number, None, vec![PortalDesc::new(door, Cell(to))]);
    let (world, from) =
        (dungeon([cell(0x100, 0x101), cell(0x101, 0x100)]), indoors(0x100, vec3(0.0, -1.0, 1.0)));
    assert_eq!(number(world.move_point(from, Vec3::ONE)), 0x100);
    assert_eq!(world.pick(from, Vec3::Y, f32::INFINITY), None);
    assert_eq!(world.move_sphere(from, Vec3::ONE, 0.3).unwrap().hit, None);
}

#[test]
fn the_cell_at_a_point_prefers_the_named_one_where_rooms_overlap() {
    let (world, shared) = (two_rooms(-1.0), vec3(0.0, -0.5, 1.0));
    let found = |location| world.cell_at(location).unwrap().number();
    assert_eq!([Location::in_block(HOME, shared), indoors(0x101, shared)].map(found), [0x100, 0x101]);
    assert_eq!(
        [vec3(0.0, 3.0, 1.0), vec3(30.0, 3.0, 1.0)].map(|point| found(indoors(0x100, point))),
        [0x101, 9]
    );
}

#[test]
fn numbers_that_are_not_finite_are_refused() {
    let (world, from) = (world_of([street()]), outdoors(DOOR - 2.0));
    for bad in [f32::NAN, f32::INFINITY, -1e30].map(|x| DOOR.with_x(x)) {
        let lost = Location::in_block(HOME, bad);
        assert_eq!((world.cell_at(lost), world.move_point(from, bad)), (None, from));
        assert_eq!(world.move_point(lost, DOOR).cell(), None);
        assert_eq!((world.pick(lost, Vec3::NEG_Z, 9.0), world.pick(from, bad, 9.0)), (None, None));
        assert!(world.move_sphere(lost, DOOR, 0.3).unwrap_err().to_string().starts_with("from: "));
        assert!(world.move_sphere(from, bad, 0.3).unwrap_err().to_string().starts_with("to: "));
        assert!(world.move_sphere(from, DOOR, bad.x).unwrap_err().to_string().starts_with("radius: "));
    }
    let above = outdoors(DOOR + vec3(0.0, -2.0, 1.0));
    assert_eq!(
        [f32::NAN, -1.0, 0.9, 1.1].map(|reach| world.pick(above, Vec3::NEG_Z, reach).is_some()),
        [false, false, false, true]
    );
    assert_eq!((world.pick(above, Vec3::ZERO, 9.0), world.pick(above, Vec3::X, f32::INFINITY)), (None, None));
}

#[test]
fn a_room_that_is_not_present_keeps_a_point_and_refuses_a_sphere() {
    let (world, from) = (world_of([]), indoors(0x100, Vec3::ONE));
    assert_eq!(world.move_point(from, Vec3::X), indoors(0x100, Vec3::X));
    assert_eq!(world.pick(from, Vec3::X, 9.0), None);
    assert!(world.move_sphere(from, Vec3::X, 0.3).unwrap_err().to_string().contains("wait for the block"));
}
