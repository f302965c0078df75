//! The chase camera's poses, with the worked examples of `docs/camera.md`.

use framewalk::Destination::Cell;
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{
    BlockId, Camera, ChaseCamera, ChaseSettings, Control, Location, ObjectDesc, Player, Transform, World,
    y_up,
};

use crate::build::*;

pub const FEET: Vec3 = vec3(100.0, 100.0, 10.0);
pub const PIVOT: Vec3 = vec3(100.0, 100.0, 11.5);
pub const STEP: f32 = 1.0 / 30.0;
const AT_REST: Vec3 = vec3(100.0, 97.25, 12.325);

pub fn standing(feet: Vec3) -> Player {
    Player::new(outdoors(feet), Quat::IDENTITY)
}

/// One update in an empty world.
pub fn follow(chase: &mut ChaseCamera, player: Player, dt: f32) -> Camera {
    follow_in(&world_of([]), chase, player, dt)
}

fn follow_in(world: &World, chase: &mut ChaseCamera, player: Player, dt: f32) -> Camera {
    chase.update(world, player, [1600, 900], dt).unwrap()
}

#[track_caller]
pub fn assert_pitch(camera: Camera, degrees: f32) {
    let found = camera.forward.z.asin().to_degrees();
    assert!((found - degrees).abs() < 0.006, "{found}° is not {degrees}°");
}

/// Level ground with a wall across `y` that faces north.
fn walled(y: f32) -> World {
    let mut block = flat_block(HOME, FEET.z);
    let wall = mesh(&outside(span([90.0, y - 1.0, 10.0], [110.0, y, 20.0]), &[]));
    block.objects.push(ObjectDesc::new(wall, Transform::IDENTITY, None));
    world_of([block])
}

#[test]
fn at_rest() {
    let camera = follow(&mut ChaseCamera::default(), standing(FEET), STEP);
    assert_near(camera.eye.point(), AT_REST);
    assert_pitch(camera, -16.70);
    assert!((camera.eye.point().distance(PIVOT) - 2.871).abs() < 0.0005);
    assert_eq!((camera.eye.cell(), camera.near, camera.far), (Some(HOME.cell(37)), 0.1, 4000.0));
}

#[test]
fn on_a_slope_of_twenty_degrees() {
    let tilt = Quat::from_rotation_x(20_f32.to_radians());
    let climbing = |drift| standing(FEET).moving(tilt * vec3(drift, 3.0, 0.0), Some(tilt * Vec3::Z));
    let camera = follow(&mut ChaseCamera::default(), climbing(0.1), STEP);
    assert_near(camera.eye.point(), vec3(100.0, 97.134, 11.335));
    assert_pitch(camera, 3.30);

    assert_near(follow(&mut ChaseCamera::default(), climbing(0.0), STEP).eye.point(), AT_REST);
    let mut settings = ChaseSettings::default();
    settings.align_to_slope = false;
    assert_near(follow(&mut ChaseCamera::new(settings).unwrap(), climbing(0.1), STEP).eye.point(), AT_REST);

    let (mut chase, stopped) =
        (ChaseCamera::default(), standing(FEET).moving(Vec3::ZERO, Some(tilt * Vec3::Z)));
    follow(&mut chase, climbing(0.1), STEP);
    let is_tilted = [(); 5].map(|()| follow(&mut chase, stopped, 1.0).forward.z > 0.0);
    assert_eq!(is_tilted, [true, true, true, true, false], "five velocities are kept");
}

#[test]
fn a_fall_tilts_by_a_tenth_of_its_slope() {
    let camera =
        follow(&mut ChaseCamera::default(), standing(FEET).moving(vec3(0.01, 4.0, -4.0), None), STEP);
    assert_pitch(camera, -16.70 - 0.1_f32.atan().to_degrees());
}

#[test]
fn a_gap_closes_by_fifteen_percent_a_step() {
    let mut chase = ChaseCamera::default();
    follow(&mut chase, standing(FEET), STEP);
    let closed = [(); 10].map(|()| follow(&mut chase, standing(FEET + Vec3::X), STEP).eye.point().x - FEET.x);
    assert_near(vec3(closed[0], closed[1], closed[9]) * 10.0, vec3(1.5, 2.775, 8.031));
}

#[test]
fn it_comes_to_rest_as_near_at_any_frame_rate() {
    for rate in [30, 240] {
        let (world, mut chase) = (world_of([]), ChaseCamera::default());
        let mut step = |x| follow_in(&world, &mut chase, standing(FEET + Vec3::X * x), 1.0 / rate as f32);
        step(1.0);
        let last = (0..rate * 3).map(|_| step(0.0)).last().unwrap();
        assert!(last == step(0.0) && last.eye.point().distance(AT_REST) < 0.003, "{rate} Hz: {last:?}");
    }
}

#[test]
fn it_snaps_in_at_a_wall_and_eases_back_out() {
    let mut chase = ChaseCamera::default();
    let eye = follow_in(&walled(99.0), &mut chase, standing(FEET), STEP).eye.point();
    assert_near(eye, vec3(100.0, 99.3, 11.71));
    assert!((eye.distance(PIVOT) - 0.731).abs() < 0.0005 && chase.player_translucency() == 0.0);
    assert_near(follow(&mut chase, standing(FEET), STEP).eye.point(), eye.lerp(AT_REST, 0.15));
}

#[test]
fn the_player_fades_as_the_eye_nears() {
    let translucency = |wall| {
        let mut chase = ChaseCamera::default();
        follow_in(&walled(wall), &mut chase, standing(FEET), STEP);
        chase.player_translucency()
    };
    assert_near(Vec3::from_array([99.2, 99.4, 99.6].map(translucency)), vec3(0.0, 0.5472, 1.0));
}

#[test]
fn the_vertical_angle_follows_the_aspect() {
    let (world, mut chase) = (world_of([]), ChaseCamera::default());
    let cases = [([4, 3], 72.97, 89.20), ([16, 9], 53.64, 83.90), ([21, 9], 40.30, 81.14)];
    for (viewport, vertical, horizontal) in cases {
        let camera = chase.update(&world, standing(FEET), viewport, STEP).unwrap();
        let left = camera.ray_through([0.0, viewport[1] as f32 / 2.0].into()).unwrap();
        let found = vec3(camera.fov_y, 2.0 * left.angle_between(camera.forward), 0.0).map(f32::to_degrees);
        assert!(found.abs_diff_eq(vec3(vertical, horizontal, 0.0), 0.006), "{found}");
    }
    for viewport in [[1, 2], [1, 20], [0, 0], [5, 0]] {
        let kept = chase.update(&world, standing(FEET), viewport, STEP).unwrap().fov_y.to_degrees();
        assert!((kept - 40.30).abs() < 0.006, "{viewport:?}: {kept}");
    }
}

#[test]
fn crossing_into_another_block_changes_nothing_but_the_origin() {
    let world = world_of([]);
    let run = |start: f32| {
        let mut chase = ChaseCamera::default();
        let mut eye =
            |step| follow_in(&world, &mut chase, standing(FEET.with_y(start + 0.25 * step as f32)), STEP).eye;
        (0..60).map(&mut eye).collect::<Vec<Location>>()
    };
    let (within, across) = (run(88.0), run(188.0));
    assert_eq!((across[0].block(), across[59].block()), (HOME, BlockId::new(0x40, 0x41)));
    for (within, across) in within.iter().zip(across) {
        assert_near(across.point_in(HOME), within.point() + Vec3::Y * 100.0);
    }
}

#[test]
fn a_teleport_starts_again_from_the_feet() {
    let eye_after = |jump: f32, is_told: bool| {
        let mut chase = ChaseCamera::default();
        follow(&mut chase, standing(FEET - Vec3::X * jump), STEP);
        if is_told {
            chase.teleport();
        }
        follow(&mut chase, standing(FEET), STEP).eye.point()
    };
    assert_near(eye_after(5.0, true), FEET.lerp(AT_REST, 0.15));
    assert_near(eye_after(101.0, false), FEET.lerp(AT_REST, 0.15));
    assert_near(eye_after(99.0, false), AT_REST - Vec3::X * 99.0 * 0.85);
}

#[test]
fn a_target_is_kept_beyond_the_player() {
    let target = Location::in_block(BlockId::new(0x41, 0x40), PIVOT);
    let camera = follow(&mut ChaseCamera::default(), standing(FEET).tracking(Some(target)), STEP);
    assert_near(camera.eye.point(), vec3(97.25, 100.0, 12.325));
    assert_near(camera.forward, (PIVOT - camera.eye.point()).normalize());
}

#[test]
fn a_pivot_outside_the_player_s_room_is_looked_for_in_those_it_sees() {
    let eye = |loft_starts: f32, visible: Option<Vec<u16>>, seen_outside: bool| {
        let hatch = |z| span([4.0, 4.0, z], [5.0, 5.0, z]);
        let mut low = room(0x100, span([-5.0, -5.0, 0.0], [5.0, 5.0, 1.0]), &[(hatch(1.0), Cell(0x101))]);
        (low.visible, low.seen_outside) = (visible, Some(seen_outside));
        let loft =
            room(0x101, span([-5.0, -5.0, loft_starts], [5.0; 3]), &[(hatch(loft_starts), Cell(0x100))]);
        let player = Player::new(indoors(0x100, Vec3::ZERO), Quat::IDENTITY);
        follow_in(&dungeon([low, loft]), &mut ChaseCamera::default(), player, STEP).eye
    };
    let sought = vec3(0.0, -2.75, 2.325);
    assert_eq!(eye(1.0, None, false).cell(), Some(HOME.cell(0x101)));
    assert_eq!(eye(1.0, Some(vec![]), true).cell(), outdoors(sought).cell());
    assert_eq!(eye(2.0, Some(vec![0x101]), false), indoors(0x101, sought), "the sweep fails");
    assert_eq!(eye(3.0, None, false), Location::in_block(HOME, Vec3::ZERO), "so does the fallback");
}

#[test]
fn a_pivot_in_a_gap_or_a_room_without_portals_keeps_its_cell() {
    let door = |y| span([-1.0, y, 0.0], [1.0, y, 3.0]);
    let world = dungeon([
        room(0x100, span([-3.0, -5.0, 0.0], [3.0, 0.0, 3.0]), &[(door(0.0), Cell(0x101))]),
        room(0x101, span([-3.0, 0.1, 0.0], [3.0, 5.0, 3.0]), &[(door(0.1), Cell(0x100))]),
        room(0x102, span([-3.0, -1.0, 0.0], [3.0, 5.0, 3.0]), &[]),
    ]);
    let eye = |number| {
        let player = Player::new(indoors(number, Vec3::Y * 0.05), Quat::IDENTITY);
        follow_in(&world, &mut ChaseCamera::default(), player, STEP).eye
    };
    assert_eq!(
        [0x101, 0x102, 0x103].map(|number| eye(number).cell()),
        [Some(HOME.cell(0x100)), Some(HOME.cell(0x102)), None]
    );
    assert_near(eye(0x102).point(), vec3(0.0, -0.7, 1.725));
}

#[test]
fn a_pivot_under_stairs_that_have_no_underside_keeps_its_cell() {
    let (open_side, door) =
        (span([-1.0, -1.0, 0.0], [1.0, -1.0, 2.5]), span([-1.0, 5.0, 0.0], [1.0, 5.0, 2.0]));
    let stairs = outside(span([-1.0, -1.0, 0.0], [1.0, 1.0, 2.5]), &[open_side]);
    let hall = span([-5.0, -5.0, 0.0], [5.0; 3]);
    let world = dungeon([room_with(0x100, hall, &[(door, Cell(0x101))], &stairs)]);
    let player = Player::new(indoors(0x100, Vec3::ZERO), Quat::IDENTITY);
    let eye = follow_in(&world, &mut ChaseCamera::default(), player, STEP).eye;
    assert!(eye.cell() == Some(HOME.cell(0x100)) && eye.point().z > 1.5, "{eye:?}");
}

#[test]
fn bad_numbers_are_refused_and_change_nothing() {
    let (world, mut chase, good) = (world_of([]), ChaseCamera::default(), standing(FEET));
    let before = follow(&mut chase, good, STEP);
    let cases = [
        (good, f32::NAN, "dt"),
        (good, -1.0, "dt"),
        (standing(Vec3::NAN), STEP, "player, position"),
        (Player::new(good.location, Quat::NAN), STEP, "player, rotation"),
        (good.moving(Vec3::INFINITY, None), STEP, "player, velocity"),
        (good.moving(Vec3::X, Some(Vec3::ZERO)), STEP, "player, ground"),
        (good.tracking(Some(outdoors(Vec3::NAN))), STEP, "player, target"),
    ];
    for (player, dt, item) in cases {
        assert!(
            chase.update(&world, player, [4, 3], dt).unwrap_err().to_string().starts_with(item),
            "{item}"
        );
    }
    let mut settings = ChaseSettings::default();
    settings.field_of_view = 90.0;
    assert!(chase.set_settings(settings).unwrap_err().to_string().contains("in radians"));
    chase.nudge(Control::Raise, f32::NAN);
    assert_eq!(follow(&mut chase, good, STEP), before);
}

#[test]
fn y_up_conversions_agree_with_each_other() {
    assert_eq!([Vec3::X, Vec3::NEG_Z, Vec3::Y].map(y_up::to_engine), Vec3::AXES);
    let (point, turn) = (vec3(1.0, 2.0, 3.0), Quat::from_scaled_axis(vec3(0.3, -1.1, 0.7)));
    let turned = y_up::rotation_to_engine(turn);
    assert_eq!(
        (y_up::from_engine(y_up::to_engine(point)), y_up::rotation_from_engine(turned)),
        (point, turn)
    );
    assert_near(turned * y_up::to_engine(point), y_up::to_engine(turn * point));
    let camera = y_up::camera(HOME, point, turn, [4, 3]);
    assert_eq!(camera.eye, Location::in_block(HOME, vec3(1.0, -3.0, 2.0)));
    assert_near(camera.forward, turned * Vec3::Y);
    assert_near(camera.up, turned * Vec3::Z);
}
