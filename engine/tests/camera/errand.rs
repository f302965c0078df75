//! A player goes from the street to the cellar and back under the chase camera.

use framewalk::glam::{IVec2, Quat, Vec3, vec3};
use framewalk::{BlockId, ChaseCamera, ChaseMode, Control, Frame, Location, Place, Player, Transform, World};

use crate::build::*;
use crate::town::shell_faces;

const DT: f32 = 1.0 / 60.0;
const BODY_RADIUS: f32 = 0.35;
const STEP_HEIGHT: f32 = 0.25;
/// In the house's space: round the hall, down the stairs, round the cellar and out again.
#[rustfmt::skip]
const ROUTE: [[f32; 2]; 13] = [
    [0.0, -1.0], [0.0, 1.0], [2.0, 2.5], [0.0, 4.0], [0.0, 13.0], [2.5, 17.5], [-2.5, 17.5],
    [0.0, 13.0], [0.0, 4.0], [-2.0, 2.5], [0.0, 1.0], [0.0, -1.0], [3.0, -7.0],
];

/// Lifts a body, moves it on and sets it down, as a game would. Gives the normal of what it stands on too.
fn stride(world: &World, body: Location, step: Vec3) -> (Location, Option<Vec3>) {
    let push = |from: Location, by: Vec3| world.move_sphere(from, from.point() + by, BODY_RADIUS).unwrap();
    let landed = push(push(push(body, Vec3::Z * STEP_HEIGHT).end, step).end, Vec3::NEG_Z * 2.0 * STEP_HEIGHT);
    (landed.end, landed.hit.map(|hit| hit.normal))
}

/// Checks every frame, and gives the cells that the player and the eye went through; 0 is outdoors.
fn run_errand(house: Transform, mut chase: ChaseCamera) -> [Vec<u16>; 2] {
    let mut blocks =
        [0, 1, 2, 3].map(|n| flat_block(BlockId::at(HOME.xy() - IVec2::new(n / 2, n % 2)).unwrap(), DOOR.z));
    add_house(&mut blocks[0], house, 0x100);
    let (walls, mut world, mut frame) = (shell_faces(&blocks[0]), world_of(blocks), Frame::new());
    let (mut body, mut rotation) = (outdoors(house.apply(vec3(-2.0, -7.0, BODY_RADIUS))), house.rotation);
    let figure = mesh(&outside(span([-0.25, -0.15, 0.0], [0.25, 0.15, 1.8]), &[]));
    let player = world.spawn(figure, Place::new(body, rotation)).unwrap();
    world.set_player(Some(player)).unwrap();

    let (mut visited, mut goals) = ([vec![], vec![]], ROUTE.into_iter().peekable());
    for count in 0.. {
        let Some(&[x, y]) = goals.peek() else { break };
        assert!(count < 3000, "stuck at {body:?}");
        let ahead = (house.apply(vec3(x, y, 0.0)) - body.point_in(HOME)).with_z(0.0);
        goals.next_if(|_| ahead.length() < 0.1);
        rotation = rotation.rotate_towards(Quat::from_rotation_z(-ahead.x.atan2(ahead.y)), 5.0 * DT);
        let (moved, ground) = stride(&world, body, ahead.clamp_length_max(3.0 * DT));
        let velocity = (moved.point_in(HOME) - body.point_in(HOME)) / DT;
        body = moved;
        let feet = Location::in_block(body.block(), body.point() - Vec3::Z * BODY_RADIUS);
        world.set_place(player, Place::new(feet, rotation)).unwrap();
        let feet = world.place(player).unwrap().location;

        let camera = chase
            .update(&world, Player::new(feet, rotation).moving(velocity, ground), [1280, 720], DT)
            .unwrap();
        world.set_translucency(player, chase.player_translucency()).unwrap();
        world.update(feet, DT, &[&frame]).unwrap();
        world.walk(&camera, &mut frame).unwrap();

        let (eye, case) =
            (camera.eye.point_in(HOME), format!("frame {count}: {:?} behind {feet:?}", camera.eye));
        let room = |location: Location| {
            location.cell().filter(|cell| cell.is_interior()).map_or(0, |cell| cell.number())
        };
        let local = house.to_local(eye);
        let is_contained = match room(camera.eye) {
            0 => {
                camera.eye == Location::outdoors(camera.eye.block(), camera.eye.point())
                    && !holds(SHELL, local, -0.001)
                    && local.z > 0.299
            }
            number => holds(ROOMS[usize::from(number - 0x100)], local, 0.001) && !is_under_the_stairs(local),
        };
        assert!(is_contained && frame.root() == camera.eye.cell(), "{case}");
        assert!(walls.iter().all(|wall| wall.distance(eye) > 0.299), "{case}");
        assert!(world.is_object_visible(&frame, player), "{case}");
        visited.iter_mut().zip([feet, camera.eye]).for_each(|(cells, location)| cells.push(room(location)));
    }
    visited.iter_mut().for_each(Vec::dedup);
    visited
}

const THERE_AND_BACK: [u16; 9] = [0, 0x100, 0x101, 0x102, 0x103, 0x102, 0x101, 0x100, 0];

#[test]
fn the_eye_follows_through_every_cell_and_keeps_the_player_in_view() {
    assert_eq!(run_errand(Transform::at(DOOR), ChaseCamera::default()), [THERE_AND_BACK; 2]);
}

#[test]
fn so_it_does_for_a_turned_house_at_the_corner_of_four_blocks_at_any_zoom() {
    let adjustments = [
        (Control::Farther, 10.0),
        (Control::Closer, 3.0),
        (Control::Raise, 6.0),
        (Control::Lower, 7.0),
        (Control::RotateLeft, 9.0),
        (Control::RotateRight, 22.0),
    ];
    let mut cameras = Vec::from(adjustments.map(|(control, steps)| {
        let mut chase = ChaseCamera::default();
        assert_eq!(chase.nudge(control, steps), framewalk::Adjustment::Applied);
        chase
    }));
    cameras.extend([ChaseCamera::default(), ChaseCamera::default()]);
    cameras[7].set_mode(ChaseMode::LookDown);
    for (turn, chase) in (1..).zip(cameras) {
        let house = Transform {
            position: vec3(0.4, 0.7, DOOR.z),
            rotation: Quat::from_rotation_z(turn as f32 * 0.77),
        };
        let [player, eye] = run_errand(house, chase);
        assert!(
            player == THERE_AND_BACK && eye.contains(&0x103) && eye.ends_with(&[0]),
            "turn {turn}: {player:x?} {eye:x?}"
        );
    }
}
