//! The cells of particles under modern rules, and when an emitter runs.

use framewalk::glam::{Vec3, vec3};
use framewalk::*;

use crate::village::*;

/// The particles that are not hidden: each one's place in the house's space, and its room.
fn shown(world: &World, emitter: MoverId) -> Vec<(Vec3, Option<CellId>)> {
    let parts = &world.tables().parts;
    let is_shown = |&row: &usize| {
        parts.placement[row].translucency < 1.0
            && world.owner_of(PartId(row as u32)).is_some_and(|(owner, _)| owner == emitter.into())
    };
    let rows = (0..parts.row_count()).filter(is_shown);
    rows.map(|row| (parts.placement[row].transform.position - HOUSE, parts.home[row])).collect()
}

fn run_from(world: &mut World, eye: Location, forward: Vec3, seconds: f32, steps: usize) {
    let frame = look(world, eye, forward);
    (0..steps).for_each(|_| world.update(None, seconds / steps as f32, &[&frame]).unwrap());
}

fn run(world: &mut World, seconds: f32, steps: usize) {
    run_from(world, on_path(-20.0), Vec3::Y, seconds, steps);
}

fn at(point: Vec3) -> Place {
    Location::in_block(HOME, HOUSE + point).into()
}

/// Ten solid particles a second that fly straight for four seconds.
fn jet(velocity: Vec3) -> EmitterDesc {
    let mut desc = EmitterDesc::new(cube(0.1));
    (desc.velocity, desc.spread, desc.rate, desc.capacity) = (velocity, 0.0, 10.0, 64);
    (desc.lifetime, desc.translucency) = ([4.0; 2], [0.0; 2]);
    desc
}

fn room_at(point: Vec3) -> Option<CellId> {
    let is_in_house = point.cmpgt(vec3(-2.0, 0.0, 0.0)).all() && point.cmplt(vec3(2.0, 8.0, 3.0)).all();
    is_in_house.then_some(if point.y < 4.0 { HALL } else { BEDROOM })
}

#[test]
fn rain_that_falls_on_the_house_or_is_born_in_it_never_shows_there_at_any_frame_rate() {
    let after = |steps| {
        let (mut world, mut rain) = (home_under(Rules::Modern), jet(Vec3::NEG_Z * 2.0));
        (rain.radius, rain.rate, rain.capacity, rain.acceleration) = (8.0, 500.0, 2000, Vec3::NEG_Z);
        let emitter = world.spawn_emitter(rain, at(vec3(0.0, 4.0, 7.0))).unwrap();
        run(&mut world, 3.0, steps);
        assert!(world.cells_of(emitter).all(|cell| cell != BEDROOM));
        shown(&world, emitter)
    };
    let drops = after(96);
    assert!((1000..1450).contains(&drops.len()), "{}", drops.len());
    assert!(drops.iter().all(|&(point, room)| room.is_none() && room_at(point).is_none()));
    assert_eq!(drops, after(1));
}

#[test]
fn smoke_follows_open_doors_and_stops_at_shut_ones_and_at_walls() {
    for (is_open, farthest) in [(true, 8.0), (false, 4.0)] {
        for steps in [1, 7, 96] {
            let mut world = home_under(Rules::Modern);
            world.set_portal_open(INNER_DOOR, is_open).unwrap();
            let smoke = world.spawn_emitter(jet(Vec3::Y * 4.0), at(vec3(0.0, -2.1, 1.0))).unwrap();
            run(&mut world, 3.0, steps);
            let puffs = shown(&world, smoke);
            assert!(puffs.iter().all(|&(point, room)| room == room_at(point)), "{puffs:?}");
            assert!((farthest - 0.41..farthest).contains(&puffs[0].0.y), "{puffs:?}");
            assert_eq!(
                world.cells_of(smoke).filter(|cell| cell.is_interior()).count(),
                1 + usize::from(is_open)
            );
        }
    }
}

#[test]
fn a_rooms_smoke_leaves_by_the_door_but_not_through_the_roof() {
    let outdoors = |velocity| {
        let mut world = home_under(Rules::Modern);
        let smoke = world.spawn_emitter(jet(velocity), at(vec3(0.0, 2.05, 0.0))).unwrap();
        run(&mut world, 3.0, 30);
        let puffs = shown(&world, smoke);
        assert!(puffs.len() > 10 && puffs.iter().all(|&(point, _)| point.z < 3.001), "{puffs:?}");
        let count = puffs.iter().filter(|(_, room)| room.is_none()).count();
        assert_eq!(world.cells_of(smoke).any(|cell| !cell.is_interior()), count > 0);
        count
    };
    assert_eq!([Vec3::Z * 2.0, vec3(0.0, -2.0, 0.2)].map(outdoors), [0, 20]);
}

#[test]
fn a_spark_that_arcs_through_the_ceiling_stays_hidden_after_one_long_step() {
    for (speed, count) in [(5.0, 1), (8.0, 0)] {
        let (mut world, mut desc) = (home_under(Rules::Modern), jet(Vec3::Z * speed));
        (desc.acceleration, desc.total) = (Vec3::NEG_Z * 10.0, Some(1));
        let spark = world.spawn_emitter(desc, at(vec3(0.0, 2.0, 1.0))).unwrap();
        run(&mut world, speed / 5.0, 1);
        assert_eq!(shown(&world, spark).len(), count);
    }
}

#[test]
fn a_flame_that_is_born_under_the_floor_shows_once_it_has_risen_into_the_room() {
    let (mut world, mut desc) = (home_under(Rules::Modern), jet(Vec3::Z * 0.5));
    (desc.radius, desc.rate, desc.total) = (0.9, 1000.0, Some(60));
    let fire = world.spawn_emitter(desc, at(vec3(0.0, 2.0, 0.0))).unwrap();
    run(&mut world, 0.1, 1);
    assert!(shown(&world, fire).len() < 45);
    run(&mut world, 2.0, 20);
    assert_eq!(shown(&world, fire).len(), 60);
}

#[test]
fn an_attached_emitter_emits_into_the_cell_that_it_is_held_in() {
    for (offset, room) in [(Vec3::Y * 2.0, Some(BEDROOM)), (Vec3::Z * 9.0, None)] {
        let mut world = home_under(Rules::Modern);
        let porter = world.spawn(cube(0.5), on_path(3.0).into()).unwrap();
        let torch = world.spawn_emitter(jet(Vec3::ZERO), on_path(3.0).into()).unwrap();
        world.attach(torch, porter, None, Transform::at(offset)).unwrap();
        run(&mut world, 0.5, 5);
        assert_eq!(shown(&world, torch).last(), Some(&(vec3(0.0, 3.0, 1.0) + offset, room)));
    }
}

#[test]
fn an_emitter_runs_while_its_particles_could_be_seen_and_keeps_them_when_it_stops() {
    let mut world = home_under(Rules::Modern);
    // It is two landcells behind the eye, and blows its smoke over the eye's head.
    let smoke = world.spawn_emitter(jet(Vec3::NEG_Y * 20.0), at(vec3(30.0, 20.0, 3.0))).unwrap();
    let eye = at(vec3(30.0, -30.0, 2.0)).location;
    run_from(&mut world, eye, Vec3::NEG_Y, 3.0, 3);
    let puffs = shown(&world, smoke);
    assert_eq!(puffs.len(), 31);
    run_from(&mut world, at(vec3(60.0, -30.0, 2.0)).location, Vec3::X, 3.0, 3);
    assert_eq!(shown(&world, smoke), puffs);
}

#[test]
fn an_emitter_without_a_ladder_runs_until_its_particles_are_too_small_to_see() {
    let runs_from = |distance: f32| {
        let (mut world, mut desc) = (home_under(Rules::Modern), jet(Vec3::Z));
        desc.mesh = cube(1.0);
        let smoke = world.spawn_emitter(desc, on_path(-3.0).into()).unwrap();
        run_from(&mut world, on_path(-distance), Vec3::Y, 1.0, 1);
        shown(&world, smoke).len()
    };
    assert_eq!([300.0, 3000.0].map(runs_from), [11, 0]);
}

#[test]
fn particles_of_enormous_speed_and_life_are_followed_at_once() {
    let (mut world, mut desc) = (home_under(Rules::Modern), jet(Vec3::splat(30_000.0)));
    (desc.acceleration, desc.lifetime, desc.warm_up) = (Vec3::splat(-30_000.0), [3600.0; 2], 3000.0);
    (desc.spread, desc.radius) = (30_000.0, 30_000.0);
    let emitters = [2.0, -3.0].map(|y| world.spawn_emitter(desc.clone(), on_path(y).into()).unwrap());
    [1e-3, 100.0, f32::MAX].into_iter().for_each(|seconds| run(&mut world, seconds, 1));
    assert_eq!(shown(&world, emitters[0]), []);
}

#[test]
fn a_change_of_rules_shows_and_hides_the_particles_beyond_a_wall() {
    let (mut world, mut desc) = (home_under(Rules::Retail), jet(Vec3::X * 3.0));
    desc.warm_up = 3.0;
    let smoke = world.spawn_emitter(desc, on_path(2.0).into()).unwrap();
    for (rules, count) in [(Rules::Retail, 31), (Rules::Modern, 7), (Rules::Retail, 31)] {
        world.set_settings(Settings::new(rules));
        assert_eq!(shown(&world, smoke).len(), count);
    }
}
