use framewalk::glam::{Vec3, vec3};
use framewalk::*;

use crate::village::*;

fn fountain(seed: u64) -> EmitterDesc {
    let mut desc = EmitterDesc::new(cube(0.1));
    (desc.seed, desc.rate, desc.lifetime, desc.velocity, desc.radius) =
        (seed, 4.0, [1.5, 2.5], Vec3::Z * 0.25, 0.2);
    desc
}

/// Steps the world as a game does, watched from `eye`, and gives the emitter's particles in the last frame.
fn run(
    world: &mut World,
    emitter: MoverId,
    eye: Location,
    forward: Vec3,
    steps: usize,
    dt: f32,
) -> Vec<Vec3> {
    let mut frame = look(world, eye, forward);
    for _ in 0..steps {
        world.update(None, dt, &[&frame]).unwrap();
        frame = look(world, eye, forward);
    }
    draws_of(world, &frame, emitter).iter().map(|(.., pose)| pose.affine().translation.into()).collect()
}

fn in_the_street(desc: EmitterDesc) -> (World, MoverId) {
    let mut world = home();
    let emitter = world.spawn_emitter(desc, on_path(-3.0).into()).unwrap();
    (world, emitter)
}

#[test]
fn the_seed_decides_the_particles_and_the_frame_rate_does_not() {
    let after_three_seconds = |seed, capacity, steps: usize| {
        let mut desc = fountain(seed);
        desc.capacity = capacity;
        let (mut world, emitter) = in_the_street(desc);
        run(&mut world, emitter, on_path(-9.0), Vec3::Y, steps, 3.0 / steps as f32)
    };
    for capacity in [32, 3] {
        let particles = after_three_seconds(1, capacity, 48);
        assert!((3..=usize::from(capacity).min(10)).contains(&particles.len()), "{}", particles.len());
        assert_eq!(particles, after_three_seconds(1, capacity, 1));
        assert_ne!(particles, after_three_seconds(2, capacity, 48));
    }
}

#[test]
fn a_particle_flies_grows_and_fades_as_described() {
    let mut desc = EmitterDesc::new(cube(0.1));
    (desc.total, desc.lifetime, desc.spread, desc.warm_up) = (Some(1), [2.0; 2], 0.0, 0.5);
    (desc.velocity, desc.acceleration, desc.scale) = (Vec3::X * 2.0, Vec3::Z * -4.0, [1.0, 5.0]);
    let (world, emitter) = in_the_street(desc);
    let [(stage, _, pose)] = draws_of(&world, &look(&world, on_path(-9.0), Vec3::Y), emitter)[..] else {
        panic!("not one particle")
    };
    assert_eq!((stage, pose.opacity(), pose.affine().matrix3.x_axis.x), (Stage::Drain, 0.75, 2.0));
    assert_eq!(Vec3::from(pose.affine().translation), on_path(-3.0).point() + vec3(1.0, 0.0, -0.5));
}

#[test]
fn an_endless_emitter_freezes_out_of_view_and_out_of_range() {
    let far_away = Location::in_block(HOME, HOUSE + vec3(0.0, 105.0, 30.0));
    for (eye, forward) in [(on_path(-40.0), -Vec3::Y), (far_away, -Vec3::Y)] {
        let (mut world, emitter) = in_the_street(fountain(1));
        let before = run(&mut world, emitter, on_path(-9.0), Vec3::Y, 8, 0.25);
        assert_eq!(run(&mut world, emitter, eye, forward, 8, 0.25), []);
        assert_eq!(
            run(&mut world, emitter, on_path(-9.0), Vec3::Y, 0, 0.0),
            [],
            "hidden until an update sees it"
        );
        assert_eq!(run(&mut world, emitter, on_path(-9.0), Vec3::Y, 1, 0.0), before);
    }
}

#[test]
fn the_range_is_the_max_of_the_last_level_but_one_and_is_passed_at_equal_distance() {
    let runs_from = |distance: f32| {
        let level = |max| Level::new(Some(cube(0.1)), [0.0, 0.0, max]);
        let mut desc = fountain(1);
        desc.mesh = cube(0.1).with_ladder(vec![level(5.0), level(20.0), level(900.0)]).unwrap();
        let (mut world, emitter) = in_the_street(desc);
        !run(&mut world, emitter, on_path(-3.0 - distance), Vec3::Y, 2, 0.25).is_empty()
    };
    assert_eq!([20.0, 20.5].map(runs_from), [true, false]);
}

#[test]
fn a_finite_emitter_ages_unseen_and_then_despawns() {
    let mut desc = fountain(1);
    desc.total = Some(4);
    let (mut world, emitter) = in_the_street(desc);
    world.update(None, 1.0, &[]).unwrap();
    assert_eq!(run(&mut world, emitter, on_path(-9.0), Vec3::Y, 1, 0.0).len(), 4);
    world.update(None, 2.5, &[]).unwrap();
    assert!(!world.has_mover(emitter) && world.census().emitters == 0);
}

#[test]
fn an_attached_emitter_is_in_its_owners_home_cell_alone_and_leaves_a_trail() {
    let mut desc = fountain(1);
    (desc.velocity, desc.spread, desc.radius) = (Vec3::ZERO, 0.0, 0.0);
    let (mut world, emitter) = in_the_street(desc);
    let torch = world.spawn(cube(1.0), on_path(3.75).into()).unwrap();
    world.attach(emitter, torch, None, Transform::at(Vec3::Y)).unwrap();
    assert_eq!((world.cells_of(torch).count(), world.cells_of(emitter).collect::<Vec<_>>()), (2, vec![HALL]));
    let trail = run(&mut world, emitter, on_path(-9.0), Vec3::Y, 1, 0.25);
    assert_eq!(trail, [on_path(4.75).point(), on_path(-3.0).point()]);
}

#[test]
fn an_enormous_step_or_rate_ends_at_once() {
    let mut desc = fountain(1);
    (desc.rate, desc.lifetime, desc.warm_up) = (1e6, [3600.0; 2], 1e7);
    let (mut world, emitter) = in_the_street(desc);
    for dt in [1e5, f32::MAX, 1.0] {
        assert!(run(&mut world, emitter, on_path(-9.0), Vec3::Y, 1, dt).len() <= 32);
    }
}

#[test]
fn a_bad_description_is_refused_by_name() {
    let faults: [Fault<EmitterDesc>; 4] = [
        (|desc| desc.rate = f32::NAN, "emitter, rate"),
        (|desc| desc.lifetime = [2.0, 1.0], "emitter, lifetime"),
        (|desc| desc.scale = [1.0, -1.0], "emitter, scale"),
        (|desc| desc.velocity = Vec3::INFINITY, "emitter, velocity"),
    ];
    for (spoil, item) in faults {
        let mut desc = fountain(1);
        spoil(&mut desc);
        let error = home().spawn_emitter(desc, on_path(0.0).into()).unwrap_err();
        assert!(error.to_string().starts_with(item), "{error}");
    }
}
