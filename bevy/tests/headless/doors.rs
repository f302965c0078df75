//! Doors in a lone wall, where there are no rooms.

use bevy_camera::visibility::{RenderLayers, Visibility};
use bevy_ecs::prelude::*;
use bevy_math::{Vec3, vec3};
use bevy_mesh::Mesh3d;
use bevy_shape::Rectangle;
use bevy_transform::components::Transform;
use framewalk_bevy::{Door, Occluder, Portal};

use crate::game::Game;

/// A wall with an opening 2 m square at the origin. Gives a camera before it and a prop behind it.
pub fn wall_with_opening(game: &mut Game) -> [Entity; 2] {
    for (x, y, width) in [(-3.0, 0.0, 4.0), (3.0, 0.0, 4.0), (0.0, -2.0, 10.0), (0.0, 2.0, 10.0)] {
        let piece = game.block(vec3(x, y, 0.0), vec3(width, 2.0, 0.4));
        game.entity(piece).insert(Occluder);
    }
    [game.camera(Vec3::Z * 8.0, Vec3::ZERO), game.prop(Vec3::Z * -3.0)]
}

#[test]
fn flipping_the_door_of_a_portal_loses_and_regains_what_is_behind_it() {
    let mut game = Game::new();
    let [camera, prop] = wall_with_opening(&mut game);
    let portal = game.spawn(Portal::rectangle(2.0, 2.0));
    assert!(game.sees(camera, prop));
    for (door, is_seen) in [(Door::Shut, false), (Door::Open, true), (Door::Shut, false)] {
        game.entity(portal).insert(door);
        assert_eq!(game.sees(camera, prop), is_seen);
    }
    game.entity(portal).despawn();
    assert!(game.sees(camera, prop));
}

#[test]
fn a_portal_takes_the_outline_of_its_mesh_and_leaves_it_drawn() {
    let mut game = Game::new();
    let [camera, prop] = wall_with_opening(&mut game);
    let pane = game.meshes().add(Rectangle::from_length(2.0));
    let portal = game.spawn((Portal::default(), Mesh3d(pane)));
    assert!(game.sees(camera, prop) && game.sees(camera, portal));
    game.entity(portal).insert(Door::Shut);
    assert!(!game.sees(camera, prop) && game.sees(camera, portal));
}

#[test]
fn a_shut_portal_keeps_its_leaf_and_handle_from_both_sides() {
    let mut game = Game::new();
    let [front, _] = wall_with_opening(&mut game);
    let back = game.camera(Vec3::Z * -8.0, Vec3::ZERO);
    game.spawn((Portal::rectangle(2.0, 2.0), Door::Shut));
    let handles = [-0.2, 0.2].map(|z| game.block(vec3(0.5, 0.0, z), Vec3::splat(0.05)));
    assert!(handles.iter().all(|&handle| game.sees(front, handle) && game.sees(back, handle)));
}

#[test]
fn a_shut_portal_stops_no_camera_that_is_in_it_or_does_not_draw_it() {
    let mut game = Game::new();
    let [camera, prop] = wall_with_opening(&mut game);
    let portal = game.spawn((Portal::rectangle(2.0, 2.0), Door::Shut, Visibility::Hidden));
    assert!(game.sees(camera, prop));
    game.entity(portal).insert((Visibility::Inherited, RenderLayers::layer(1)));
    assert!(game.sees(camera, prop));
    game.entity(portal).remove::<RenderLayers>();
    assert!(!game.sees(camera, prop));
    game.edit::<Transform>(camera).translation.z = 0.15;
    assert!(game.sees(camera, prop));
}

#[test]
fn a_leaf_hides_what_it_stands_before() {
    let mut game = Game::new();
    let [camera, prop] = wall_with_opening(&mut game);
    let leaf = game.block(Vec3::ZERO, vec3(2.0, 2.0, 0.1));
    game.entity(leaf).insert(Door::Shut);
    assert!(!game.sees(camera, prop));
    game.edit::<Transform>(leaf).translation.x = 2.0;
    assert!(game.sees(camera, prop));
}
