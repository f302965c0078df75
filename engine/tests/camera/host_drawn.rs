//! Queries against parts that the host draws.

use framewalk::glam::{Vec3, vec3};
use framewalk::{HostMesh, Mesh, Part, World};

use crate::build::*;

const STATUE: Vec3 = vec3(100.0, 90.0, 14.0);

/// How far north a ray, and then a sphere of 0.25 m, get from 5 m south of the statue and this far east of it.
fn met(world: &World, east: f32) -> [Option<f32>; 2] {
    let start = STATUE + vec3(east, -5.0, 0.0);
    let swept = world.move_sphere(outdoors(start), start + Vec3::Y * 9.0, 0.25).unwrap();
    [world.pick(outdoors(start), Vec3::Y, 9.0), swept.hit]
        .map(|hit| Some((hit?.distance * 100.0).round() / 100.0))
}

#[test]
fn it_is_met_by_the_triangles_that_it_was_given_or_else_by_its_box() {
    let (mut world, host) = (world_of([street()]), HostMesh::new(cube(1.0).bounds(), 7));
    let part = Part::new(Mesh::host_drawn(host).unwrap()).with_scale(Vec3::splat(2.0));
    let mover = world.spawn(part, outdoors(STATUE).into()).unwrap();
    assert_eq!([met(&world, 0.0), met(&world, 1.5)], [[Some(3.0), Some(2.75)]; 2]);

    let shaped = Mesh::host_drawn_with_triangles(host, &cube(0.25)).unwrap();
    assert_eq!((shaped.host(), shaped.indices().len()), (Some(host), 0));
    world.set_part_mesh(mover, 0, shaped).unwrap();
    assert_eq!([met(&world, 0.0), met(&world, 1.5)], [[Some(4.5), Some(4.25)], [None; 2]]);
}

#[test]
fn its_box_grows_to_hold_its_triangles() {
    let (mut world, host) = (world_of([street()]), HostMesh::new(cube(0.1).bounds(), 7));
    let shaped = Mesh::host_drawn_with_triangles(host, &cube(2.0)).unwrap();
    assert!(Mesh::host_drawn_with_triangles(host, &shaped).is_err());
    world.spawn(shaped, outdoors(STATUE).into()).unwrap();
    assert_eq!(met(&world, 1.5), [Some(3.0), Some(2.75)]);
}
