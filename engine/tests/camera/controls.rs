//! The chase camera's controls and modes, with the worked examples of `docs/camera.md`.

use framewalk::Adjustment::{Applied, Refused, TurnPlayer};
use framewalk::Control::{Closer, Farther, Lower, Raise, RotateLeft, RotateRight};
use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{ChaseCamera, ChaseMode, ChaseSettings, Control};

use crate::build::assert_near;
use crate::chase::{FEET, PIVOT, STEP, assert_pitch, follow, standing};

fn in_mode(mode: ChaseMode) -> ChaseCamera {
    let mut chase = ChaseCamera::default();
    chase.set_mode(mode);
    chase
}

fn steps_taken(chase: &mut ChaseCamera, control: Control) -> usize {
    (0..100).take_while(|_| chase.nudge(control, 1.0) == Applied).count()
}

/// Whether the eye keeps up with a sidestep at once.
fn is_rigid(chase: &mut ChaseCamera) -> bool {
    let before = follow(chase, standing(FEET), 1.0).eye.point();
    follow(chase, standing(FEET + Vec3::X), STEP).eye.point().x - before.x > 0.99
}

#[test]
fn the_sixth_step_of_a_held_zoom_is_refused() {
    let [mut out, mut close] = [(); 2].map(|()| ChaseCamera::default());
    let expected = [Applied, Applied, Applied, Applied, Applied, Refused];
    assert_eq!([(); 6].map(|()| out.hold(Farther, STEP)), expected);
    assert_eq!([(); 6].map(|()| close.hold(Closer, STEP)), expected);
    assert_near(out.offset(), vec3(0.0, -8.967, 2.690));
    assert!((close.offset().length() - 0.609).abs() < 0.0005);
}

#[test]
fn a_long_frame_does_not_carry_the_eye_through_the_pivot_or_round_it() {
    let mut chase = ChaseCamera::default();
    assert_eq!([Closer, Raise, Lower].map(|control| chase.hold(control, 1.1)), [Refused; 3]);
    assert_eq!([-1.0, f32::NAN, f32::MAX].map(|steps| chase.nudge(Farther, steps)), [Refused; 3]);
    assert_eq!(chase.offset(), ChaseSettings::default().offset);
}

#[test]
fn raising_stops_short_of_overhead_and_lowering_short_of_the_feet() {
    let mut chase = ChaseCamera::default();
    assert_eq!(steps_taken(&mut chase, Raise), 9);
    assert_pitch(follow(&mut chase, standing(FEET), 1.0), -88.70);
    assert_eq!(steps_taken(&mut chase, Lower), 19);
    assert_pitch(follow(&mut chase, standing(FEET), 1.0), 63.30);
    assert!((chase.offset().length() - 2.871).abs() < 0.0005);
}

#[test]
fn a_low_camera_is_rigid() {
    let mut chase = ChaseCamera::default();
    let mut after = |control, steps| {
        chase.nudge(control, steps);
        is_rigid(&mut chase)
    };
    assert_eq!([after(Lower, 6.0), after(Lower, 1.0), after(Closer, 1.0)], [false, true, false]);
    assert_eq!([after(Farther, 1.5), after(Raise, 1.0)], [true, false]);
}

#[test]
fn an_orbit_looks_at_the_pivot_from_the_side_and_the_front() {
    let mut chase = ChaseCamera::default();
    for (control, quarters, expected) in [(RotateLeft, 1.0, Vec3::X), (RotateRight, 3.0, Vec3::Y)] {
        chase.nudge(control, quarters * 11.25);
        let camera = follow(&mut chase, standing(FEET), 1.0);
        assert_near(camera.eye.point(), PIVOT + expected * 2.75 + Vec3::Z * 0.825);
        assert_near(camera.forward, (PIVOT - camera.eye.point()).normalize());
    }
}

#[test]
fn first_person_pitches_towards_its_limit() {
    let mut chase = in_mode(ChaseMode::FirstPerson);
    assert_near(follow(&mut chase, standing(FEET), 1.0).eye.point(), PIVOT + Vec3::Y * 0.18);
    for pitch in [11.31, 22.00, 31.78, 40.53, 46.47, 49.27] {
        chase.nudge(Lower, 1.0);
        assert_pitch(follow(&mut chase, standing(FEET), 1.0), pitch);
    }
    for (control, limit) in [(Lower, 53.13), (Raise, -53.13)] {
        steps_taken(&mut chase, control);
        assert_pitch(follow(&mut chase, standing(FEET), 1.0), limit);
    }
}

#[test]
fn first_person_hides_and_turns_the_player_until_a_zoom_out() {
    let mut chase = in_mode(ChaseMode::FirstPerson);
    assert!(is_rigid(&mut chase) && chase.player_translucency() == 1.0);
    let turn = 8_f32.to_radians();
    assert_eq!(
        [Closer, RotateLeft, RotateRight].map(|control| chase.nudge(control, 1.0)),
        [Refused, TurnPlayer(turn), TurnPlayer(-turn)]
    );
    chase.nudge(Farther, 1.0);
    assert_eq!((chase.mode(), chase.offset()), (ChaseMode::Chase, vec3(0.0, -0.6, 0.5)));
    assert!(!is_rigid(&mut chase) && chase.player_translucency() == 0.0);
    assert_pitch(follow(&mut chase, standing(FEET), 1.0), 0.0);
}

#[test]
fn looking_down_slides_between_its_limits_and_gives_back_what_it_saved() {
    let (mut chase, down) = (in_mode(ChaseMode::LookDown), Quat::from_rotation_x(-1.8_f32.atan2(0.5)));
    let camera = follow(&mut chase, standing(FEET), 1.0);
    assert_near(camera.eye.point(), PIVOT + down * vec3(0.0, -2.0, 0.75));
    assert_pitch(camera, -74.48);
    chase.nudge(Raise, 0.5);
    assert_eq!([steps_taken(&mut chase, Raise), steps_taken(&mut chase, Lower)], [39, 54]);
    chase.nudge(Farther, 1.0);
    assert_eq!((chase.mode(), chase.offset()), (ChaseMode::Chase, ChaseSettings::default().offset * 1.2));

    let mut chase = in_mode(ChaseMode::FirstPerson);
    [ChaseMode::LookDown, ChaseMode::Map].into_iter().for_each(|mode| chase.set_mode(mode));
    assert!(matches!(chase.nudge(RotateLeft, 1.0), TurnPlayer(_)) && chase.mode() == ChaseMode::FirstPerson);
}

#[test]
fn the_map_view_is_rigid_and_far_above() {
    let mut chase = in_mode(ChaseMode::Map);
    let camera = follow(&mut chase, standing(FEET), STEP);
    assert_near(camera.eye.point_in(crate::build::HOME), PIVOT - camera.forward * 450.0 + camera.up * 0.75);
    assert!(is_rigid(&mut chase));
    chase.set_mode(ChaseMode::Chase);
    assert!(!is_rigid(&mut chase) && chase.offset() == ChaseSettings::default().offset);
}
