//! The views that show a frame's workings.

use std::collections::HashSet;

use framewalk::glam::{IVec2, Vec3, vec3};
use framewalk::{BlockId, Coloring, Location, Op, RenderError};

use crate::harness::{Studio, channels, flat, lit, walk, with};
use crate::scenery::*;

#[test]
fn panels_are_tinted_where_they_lie_and_nowhere_else() {
    let (world, mut studio) = (world_of(&street()), Studio::new(flat()));
    let plain = studio.shoot(&world, &from_home());
    studio.view.show_panels = true;
    let tinted = studio.shoot(&world, &from_home());
    let change = |point| channels(tinted.at(point)) - channels(plain.at(point));
    let (sealed, punched) =
        (change(SHOP_DOOR + vec3(2.0, 0.0, 1.0)), change(SHOP_DOOR + vec3(0.0, 0.0, 0.2)));
    assert!(sealed.z > 30.0 && sealed.x < 0.0 && punched.x > 30.0, "{sealed} and {punched}");
    assert_eq!(change(HOME_DOOR + vec3(1.2, 0.0, 1.0)), Vec3::ZERO);
}

#[test]
fn each_run_has_a_colour_of_its_own() {
    let (world, mut studio) = (world_of(&street()), Studio::new(lit()));
    studio.view.coloring = Coloring::Runs;
    let picture = studio.shoot(&world, &from_home());
    // Walls that face the same way, in the interior, the landscape and a look-in.
    let walls =
        [HOME_DOOR + vec3(1.2, 0.0, 1.0), SHOP_DOOR + vec3(2.0, 0.0, 1.0), SHOP_DOOR + vec3(0.0, 10.0, 1.0)];
    assert_eq!(HashSet::from(walls.map(|wall| picture.at(wall))).len(), 3);
}

#[test]
fn the_depth_view_shows_the_depth_buffer() {
    let world = world_of(&street());
    for reversed in [false, true] {
        let mut studio = Studio::new(with(lit(), |desc| desc.reversed_depth = reversed));
        studio.view.coloring = Coloring::Depth;
        let picture = studio.shoot(&world, &camera(HOME_DOOR + vec3(0.0, -3.0, 1.3), Vec3::Y));
        // The wall and the sealed door in it are 3 m away, and log2(1 + 3) is a fifth of log2(1024).
        for x in [0.0, 1.5] {
            picture.expect(picture.pixel_of(HOME_DOOR + vec3(x, 0.0, 1.0)), Vec3::splat(204.0), 0.5, x);
        }
    }
}

#[test]
fn a_replay_stops_after_any_command() {
    let (world, mut studio) = (world_of(&street()), Studio::new(flat()));
    let whole = studio.shoot(&world, &from_home());
    let clear =
        walk(&world, &from_home()).commands().iter().position(|command| command.op() == Op::ClearDepth);
    let mut replay = |limit| {
        studio.view.command_limit = limit;
        studio.shoot(&world, &from_home())
    };
    assert_eq!(replay(Some(0)).count([0; 3]), 192 * 144);
    assert_eq!(replay(clear).at(HOME_DOOR + vec3(1.2, 0.0, 0.6)), GRASS, "the room is yet to come");
    replay(Some(usize::MAX)).expect_same(&whole, "all");
}

#[test]
fn a_frozen_frame_shows_what_its_own_camera_culled() {
    let (world, mut studio) = (world_of(&meadow(BLOCK)), Studio::new(flat()));
    let walked = camera(vec3(96.0, 100.0, 2.0), Vec3::Y);
    let above = camera(vec3(96.0, 96.0, 170.0), Vec3::NEG_Z);
    studio.view.camera = Some(above);
    let picture = studio.shoot(&world, &walked);
    assert_eq!([150.0, 40.0].map(|y| picture.at(vec3(96.0, y, 0.0))), [GRASS, [0; 3]]);

    let east = BlockId::at(BLOCK.xy() + IVec2::X).unwrap();
    studio.view.camera =
        Some(with(above, |above| above.eye = Location::in_block(east, above.eye.point_in(east))));
    studio.shoot(&world, &walked).expect_same(&picture, "the same eye, in another block's space");

    studio.view.camera = Some(with(above, |above| above.forward = Vec3::NAN));
    assert!(matches!(studio.prepare(&world, &walk(&world, &walked)), Err(RenderError::DebugCamera(_))));
}
