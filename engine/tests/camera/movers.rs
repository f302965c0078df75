//! Queries against things that change.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{EmitterDesc, MoverId, Place, PortalId, Surface, Transform, World};

use crate::build::*;

const CRATE: Vec3 = vec3(100.0, 95.0, 11.0);

/// What a ray and a sphere meet on the way up the street and into the hall.
fn met(world: &World) -> [Option<Surface>; 2] {
    let from = outdoors(CRATE - Vec3::Y * 5.0);
    let hits =
        [world.pick(from, Vec3::Y, 13.0), world.move_sphere(from, CRATE + Vec3::Y * 8.0, 0.3).unwrap().hit];
    hits.map(|hit| Some(hit?.surface))
}

fn with_crate() -> (World, MoverId, Option<Surface>) {
    let mut world = world_of([street()]);
    let mover = world.spawn(cube(0.5), outdoors(CRATE).into()).unwrap();
    (world, mover, Some(Surface::Object { object: mover.into(), part: 0 }))
}

#[test]
fn a_mover_is_met_where_it_is_now_unless_it_is_hidden() {
    let (mut world, mover, surface) = with_crate();
    assert_eq!(met(&world), [surface; 2]);
    world.set_place(mover, Place::new(indoors(0x101, DOOR + vec3(2.0, 2.0, 1.0)), Quat::IDENTITY)).unwrap();
    assert_eq!(met(&world), [None; 2]);
    world.pose_part(mover, 0, Transform::at(Vec3::X * -2.0)).unwrap();
    assert_eq!(met(&world), [surface; 2]);
    world.set_hidden(mover, true).unwrap();
    assert_eq!(met(&world), [None; 2]);
}

#[test]
fn the_player_and_what_is_attached_stop_rays_but_no_sphere() {
    let (mut world, mover, surface) = with_crate();
    world.set_player(Some(mover)).unwrap();
    assert_eq!(met(&world), [surface, None]);
    world.set_player(None).unwrap();
    let cart = world.spawn(cube(0.5), outdoors(CRATE + Vec3::X * 3.0).into()).unwrap();
    world.attach(mover, cart, None, Transform::at(Vec3::X * -3.0)).unwrap();
    assert_eq!(met(&world), [surface, None]);
    world.detach(mover).unwrap();
    assert_eq!(met(&world), [surface; 2]);
}

#[test]
fn particles_stop_nothing() {
    let (mut world, mut frame) = (world_of([street()]), framewalk::Frame::new());
    let smoke = world.spawn_emitter(EmitterDesc::new(cube(2.0)), outdoors(CRATE).into()).unwrap();
    let camera = framewalk::Camera::new(outdoors(CRATE - Vec3::Y * 5.0), Vec3::Y, [64, 64]);
    for _ in 0..10 {
        world.update(camera.eye, 0.1, &[&frame]).unwrap();
        world.walk(&camera, &mut frame).unwrap();
    }
    assert!(world.is_object_visible(&frame, smoke));
    assert_eq!(met(&world), [None; 2]);
}

#[test]
fn a_door_stops_both_while_it_is_closed_and_lets_go_of_a_sphere_that_it_closed_on() {
    let (mut world, door) = (world_of([street()]), PortalId::Building { block: HOME, building: 0, index: 0 });
    world.set_portal_open(door, false).unwrap();
    assert_eq!(met(&world), [Some(Surface::Portal(door)); 2]);
    let caught = outdoors(DOOR + vec3(0.0, -0.1, 1.0));
    let ends = [-1.0, 1.0].map(|y| world.move_sphere(caught, caught.point() + Vec3::Y * y, 0.3).unwrap().end);
    assert_eq!(ends, [outdoors(caught.point() - Vec3::Y), caught]);
    world.set_portal_open(door, true).unwrap();
    assert_eq!(met(&world), [None; 2]);
}
