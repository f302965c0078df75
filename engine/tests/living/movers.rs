use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::*;

use crate::village::*;

fn cells(world: &World, mover: MoverId) -> Vec<CellId> {
    let mut cells: Vec<_> = world.cells_of(mover).collect();
    cells.sort();
    cells
}

fn street() -> CellId {
    Location::outdoors(HOME, HOUSE).cell().unwrap()
}

#[test]
fn home_and_shadow_cells_follow_a_mover_through_the_house() {
    let mut world = home();
    let rat = world.spawn(cube(1.0), on_path(-3.0).into()).unwrap();
    let stops = [
        (-2.0, street(), vec![street()]),
        (-0.2, street(), vec![street(), HALL]),
        (0.2, HALL, vec![street(), HALL]),
        (2.0, HALL, vec![HALL]),
        (4.3, BEDROOM, vec![HALL, BEDROOM]),
        (6.0, BEDROOM, vec![BEDROOM]),
    ];
    for (y, home, shadows) in stops.iter().chain(stops.iter().rev()) {
        world.set_place(rat, on_path(*y).into()).unwrap();
        assert_eq!(
            (world.place(rat).unwrap().location.cell(), &cells(&world, rat)),
            (Some(*home), shadows),
            "at {y}"
        );
    }
}

#[test]
fn a_teleport_through_walls_finds_the_cell_at_the_point() {
    let mut world = home();
    let beside = Location::in_block(HOME, HOUSE + vec3(9.0, 6.0, 1.0));
    let rat = world.spawn(cube(0.5), beside.into()).unwrap();
    world.set_place(rat, on_path(6.0).into()).unwrap();
    assert_eq!(cells(&world, rat), [BEDROOM]);
    world.set_place(rat, beside.into()).unwrap();
    assert_eq!(cells(&world, rat), [street()]);
}

#[test]
fn a_mover_whose_feet_sink_into_the_floor_stays_in_its_room() {
    let mut world = home();
    let rat = world.spawn(cube(0.5), on_path(2.0).into()).unwrap();
    world.set_place(rat, Location::in_block(HOME, HOUSE + vec3(0.0, 2.1, -0.05)).into()).unwrap();
    assert_eq!(cells(&world, rat), [HALL]);
}

#[test]
fn a_mover_is_given_in_the_block_under_it() {
    let (mut world, east) = (home(), BlockId::new(101, 100));
    world.insert_block(meadow(east).build().unwrap());
    let rat = world.spawn(cube(1.0), on_path(-3.0).into()).unwrap();
    world.set_place(rat, Location::in_block(HOME, vec3(192.25, 5.0, 10.0)).into()).unwrap();
    assert_eq!(world.place(rat).unwrap().location, Location::in_cell(east.cell(1), vec3(0.25, 5.0, 10.0)));
    assert_eq!(cells(&world, rat), [HOME.cell(57), east.cell(1)]);
}

#[test]
fn a_mover_can_come_before_its_block_and_outlasts_its_reload() {
    let mut world = World::default();
    let [named, unnamed] = [Location::in_cell(BEDROOM, on_path(6.0).point()), on_path(6.0)]
        .map(|at| world.spawn(cube(0.5), at.into()).unwrap());
    for _ in 0..2 {
        assert_eq!([cells(&world, named), cells(&world, unnamed)], [[], []]);
        world.insert_block(homestead(HOME, HOUSE).build().unwrap());
        let frame = look(&world, on_path(-5.0), Vec3::Y);
        assert!(world.is_object_visible(&frame, named) && world.is_object_visible(&frame, unnamed));
        assert_eq!(world.place(unnamed).unwrap().location.cell(), Some(BEDROOM));
        world.remove_block(HOME).unwrap();
    }
}

#[test]
fn every_use_of_a_stale_handle_is_an_error() {
    let mut world = home();
    let place = Place::from(on_path(2.0));
    let gone = world.spawn(cube(1.0), place).unwrap();
    world.despawn(gone).unwrap();
    let heir = world.spawn(cube(1.0), place).unwrap();
    let outcomes = [
        world.despawn(gone),
        world.place(gone).map(drop),
        world.set_place(gone, place),
        world.pose_part(gone, 0, Transform::IDENTITY),
        world.set_hidden(gone, true),
        world.set_translucency(gone, 0.5),
        world.set_light(gone, None),
        world.set_player(Some(gone)),
        world.attach(gone, heir, None, Transform::IDENTITY),
        world.attach(heir, gone, None, Transform::IDENTITY),
        world.detach(gone),
    ];
    assert!(outcomes.iter().all(|outcome| *outcome == Err(Error::StaleHandle)), "{outcomes:?}");
    assert!(!world.has_mover(gone) && world.is_object_visible(&look(&world, on_path(-5.0), Vec3::Y), heir));
}

#[test]
fn a_refused_change_leaves_the_mover_as_it_was() {
    let mut world = home();
    let rat = world.spawn(cube(1.0), on_path(2.0).into()).unwrap();
    let drawn = |world: &World| draws_of(world, &look(world, on_path(-5.0), Vec3::Y), rat);
    let before = drawn(&world);
    let refusals = [
        (world.set_place(rat, Location::in_block(HOME, Vec3::NAN).into()), "position"),
        (world.set_place(rat, Place::new(on_path(1.0), Quat::from_array([0.0; 4]))), "rotation"),
        (world.set_place(rat, Location::in_cell(HOME.cell(0x999), HOUSE).into()), "cell 64640999"),
        (world.pose_parts(rat, &[(0, Transform::at(Vec3::X)), (1, Transform::IDENTITY)]), "part 1"),
        (world.pose_part(rat, 0, Transform::at(Vec3::X * 5000.0)), "part 0"),
        (world.set_translucency(rat, f32::NAN), "translucency"),
        (world.attach(rat, rat, None, Transform::IDENTITY), "attachment"),
    ];
    for (outcome, item) in refusals {
        assert!(outcome.clone().unwrap_err().to_string().starts_with(item), "{outcome:?}");
    }
    world.set_hidden(rat, false).unwrap();
    assert_eq!(drawn(&world), before);
}

#[test]
fn a_posed_part_reaches_into_the_next_room() {
    let mut world = home();
    let crane =
        world.spawn(Model::new([Part::new(cube(0.5)), Part::new(cube(0.5))]), on_path(2.0).into()).unwrap();
    world.pose_part(crane, 1, Transform::at(Vec3::Y * 2.0)).unwrap();
    assert_eq!(cells(&world, crane), [HALL, BEDROOM]);
    let draws = draws_of(&world, &look(&world, on_path(-5.0), Vec3::Y), crane);
    let far_to_near = [4.0, 2.0].map(|y| on_path(y).point());
    assert_eq!(
        draws.iter().map(|(.., pose)| Vec3::from(pose.affine().translation)).collect::<Vec<_>>(),
        far_to_near
    );
}

#[test]
fn a_child_rides_on_a_part_in_its_parents_cells_and_goes_with_it() {
    let mut world = home();
    let [knight, lance] = [(); 2].map(|()| world.spawn(cube(0.5), on_path(-3.0).into()).unwrap());
    world.attach(lance, knight, Some(0), Transform::at(Vec3::X * 2.0)).unwrap();
    world.pose_part(knight, 0, Transform::at(Vec3::Z)).unwrap();
    world.set_place(knight, Place::new(on_path(3.0), Quat::from_rotation_z(90_f32.to_radians()))).unwrap();
    assert!(world.place(lance).unwrap().location.point().abs_diff_eq(on_path(5.0).point() + Vec3::Z, 1e-4));
    assert_eq!(cells(&world, lance), [HALL]);
    assert!(world.attach(knight, lance, None, Transform::IDENTITY).is_err());

    world.detach(lance).unwrap();
    assert_eq!(cells(&world, lance), [BEDROOM]);
    world.attach(lance, knight, None, Transform::IDENTITY).unwrap();
    world.despawn(knight).unwrap();
    assert!(!world.has_mover(lance));
    assert_eq!(look(&world, on_path(-5.0), Vec3::Y).counters().objects, 0);
}

#[test]
fn a_fading_mover_waits_for_the_drain_and_a_hidden_one_is_not_drawn() {
    let mut world = home();
    let [ghost, hat] = [(); 2].map(|()| world.spawn(cube(0.5), on_path(-2.0).into()).unwrap());
    world.attach(hat, ghost, None, Transform::at(Vec3::Z)).unwrap();
    let shown = |world: &World, mover| {
        let draws = draws_of(world, &look(world, on_path(-8.0), Vec3::Y), mover);
        draws
            .iter()
            .map(|(stage, draw, pose)| (*stage, draw.state.factors(), pose.opacity()))
            .collect::<Vec<_>>()
    };
    assert_eq!(shown(&world, ghost), [(Stage::Landscape, Factors::Replace, 1.0)]);
    world.set_translucency(ghost, 0.25).unwrap();
    world.set_translucency(hat, 0.5).unwrap();
    assert_eq!(shown(&world, ghost), [(Stage::Drain, Factors::Alpha, 0.75)]);
    assert_eq!(shown(&world, hat), [(Stage::Drain, Factors::Alpha, 0.375)]);
    world.set_hidden(ghost, true).unwrap();
    assert_eq!([shown(&world, ghost), shown(&world, hat)], [[], []]);
}

#[test]
fn movers_at_one_distance_are_drawn_in_the_order_spawned_however_they_moved() {
    let mut world = home();
    let rats: Vec<_> = (0..20).map(|_| world.spawn(cube(0.5), on_path(6.0).into()).unwrap()).collect();
    for step in 0..20 {
        world.set_place(rats[step * 7 % 20], on_path(2.0).into()).unwrap();
    }
    let frame = look(&world, on_path(-5.0), Vec3::Y);
    let owners = frame.commands().iter().filter_map(|command| {
        if let Op::Draw(draw) = command.op() { world.owner_of(draw.part) } else { None }
    });
    assert!(owners.map(|(owner, _)| owner).eq(rats.into_iter().map(ObjectId::from)));
}

#[test]
fn lights_ride_on_their_movers_and_the_player_has_retails() {
    let mut world = home();
    let [first, second, player] = [1.0, 3.0, 6.0].map(|y| world.spawn(cube(0.5), on_path(y).into()).unwrap());
    let lit = |world: &World| {
        let mut lighting = Lighting::default();
        world.lighting(&look(world, on_path(0.5), Vec3::Y), &mut lighting);
        lighting.lights.iter().map(|light| (light.position - HOUSE, light.range)).collect::<Vec<_>>()
    };
    for (mover, range) in [(first, 1.0), (second, 2.0)] {
        world.set_light(mover, Some(PointLight::new(Vec3::X, Vec3::ONE, range))).unwrap();
    }
    world.set_player(Some(player)).unwrap();
    world.despawn(first).unwrap();
    world.set_place(player, on_path(7.0).into()).unwrap();
    assert_eq!(lit(&world), [(vec3(1.0, 3.0, 1.0), 2.0), (vec3(0.0, 7.0, 3.0), 10.0)]);
    world.set_settings(Settings::new(Rules::Modern));
    assert_eq!(lit(&world), [(vec3(1.0, 3.0, 1.0), 2.0)], "modern rules light a level as its author did");
    world.set_settings(Settings::new(Rules::Retail));
    assert_eq!(lit(&world).len(), 2);
    world.set_player(None).unwrap();
    assert_eq!(lit(&world), [(vec3(1.0, 3.0, 1.0), 2.0)]);
}

#[test]
fn a_handle_of_another_world_names_nothing() {
    let [mut here, mut there] = [(); 2].map(|()| home());
    let [rat, stranger] =
        [&mut here, &mut there].map(|world| world.spawn(cube(1.0), on_path(2.0).into()).unwrap());
    assert_eq!(here.set_place(stranger, on_path(6.0).into()), Err(Error::StaleHandle));
    assert_eq!(here.despawn(stranger), Err(Error::StaleHandle));
    assert!(rat != stranger && !here.has_mover(stranger) && here.cells_of(stranger).next().is_none());
    assert_eq!(cells(&here, rat), [HALL]);
    let [_, foreign_mesh] = [&mut here, &mut there].map(|world| world.add_mesh(&cube(1.0)));
    assert_eq!(here.remove_asset(foreign_mesh), Err(Error::StaleHandle));
}

#[test]
fn a_crowd_is_drawn_in_the_order_spawned_however_it_came_and_thinned() {
    let (mut world, mut rng) = (home(), fastrand::Rng::with_seed(1));
    let mut rats: Vec<_> =
        (0..1500).map(|_| world.spawn(cube(0.5), on_path(-30.0).into()).unwrap()).collect();
    let mut shuffled = rats.clone();
    rng.shuffle(&mut shuffled);
    shuffled.iter().for_each(|&rat| world.set_place(rat, on_path(-2.0).into()).unwrap());
    for leaving in shuffled.chunks(500) {
        let frame = look(&world, on_path(-8.0), Vec3::Y);
        let owners = frame.commands().iter().filter_map(|command| match command.op() {
            Op::Draw(draw) => world.owner_of(draw.part),
            _ => None,
        });
        assert!(owners.map(|(owner, _)| owner).eq(rats.iter().copied().map(ObjectId::from)));
        leaving.iter().for_each(|&rat| world.despawn(rat).unwrap());
        rats.retain(|&rat| world.has_mover(rat));
    }
}
