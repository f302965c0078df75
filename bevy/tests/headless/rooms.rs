//! Rooms, portals and leaves, in the town's house.

use bevy_camera::visibility::{RenderLayers, Visibility};
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec2, Vec3, vec3};
use bevy_mesh::Mesh3d;
use bevy_shape::Plane3d;
use bevy_transform::components::Transform;
use framewalk_bevy::{Door, InRoom, Occluder, Portal, Room, Surface};

use crate::game::{Game, orthographic};
use crate::town::{Part, block, spawn_house};

/// A house with a camera before its front door. In the hall stands a long table, which reaches from behind the leaf to
/// behind the wall. No occluder hides all of it, so it is lost only while the door's portal is shut.
struct House {
    game: Game,
    house: Entity,
    leaf: Entity,
    camera: Entity,
    table: Entity,
}

impl House {
    fn at(site: Vec3) -> Self {
        let mut game = Game::new();
        let (house, leaf) = spawn_house(game.app.world_mut(), &game.cube, Transform::from_translation(site));
        let camera = game.camera(site + vec3(-2.5, 1.5, 10.0), site + vec3(-2.5, 1.5, 0.0));
        let table = game.block(site + TABLE, vec3(3.0, 0.1, 0.5));
        let mut house = Self { game, house, leaf, camera, table };
        assert!(house.sees_table());
        house.game.await_rooms();
        assert!(!house.sees_table());
        house
    }

    fn new() -> Self {
        Self::at(Vec3::ZERO)
    }

    fn sees_table(&mut self) -> bool {
        self.game.sees(self.camera, self.table)
    }

    /// The same, once a leaf has had time to shut its portal.
    fn sees_table_later(&mut self) -> bool {
        (0..3).for_each(|_| self.game.app.update());
        self.sees_table()
    }

    /// The wall piece or the portal that is nearest to a point.
    fn nearest<C: Component>(&mut self, point: Vec3) -> Entity {
        let world = self.game.app.world_mut();
        let mut all = world.query_filtered::<(Entity, &Transform), (With<C>, With<ChildOf>)>();
        let distance = |transform: &Transform| transform.translation.distance(point);
        all.iter(world).min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))).unwrap().0
    }
}

const FRONT_DOOR: Vec3 = vec3(-2.5, 1.1, 5.0);
const TABLE: Vec3 = vec3(-2.5, 0.8, 3.0);
const ROOF: Vec3 = vec3(0.0, 3.15, 0.0);

#[test]
fn a_shut_door_loses_the_room_and_an_open_one_gets_it_back() {
    for site in [Vec3::ZERO, vec3(-3000.0, 40.0, 1500.0)] {
        let mut house = House::at(site);
        assert_eq!(house.game.rooms().count(), 4);
        assert!(house.game.sees(house.camera, house.leaf));
        house.game.entity(house.leaf).insert(Door::Open);
        assert!(house.sees_table());
        house.game.entity(house.leaf).insert(Door::Shut);
        assert!(!house.sees_table());
        assert!(house.game.rooms().are_current());
    }
}

#[test]
fn a_room_is_seen_through_its_door_from_far_away() {
    let mut house = House::new();
    house.game.entity(house.leaf).despawn();
    house.game.edit::<Transform>(house.camera).translation.z = 2500.0;
    assert!(house.sees_table());
}

#[test]
fn a_portals_own_door_shuts_it_without_a_leaf() {
    let mut house = House::new();
    house.game.entity(house.leaf).despawn();
    assert!(house.sees_table());
    let portal = house.nearest::<Portal>(FRONT_DOOR);
    house.game.entity(portal).insert(Door::Shut);
    assert!(!house.sees_table());
    house.game.entity(portal).insert(Door::Open);
    assert!(house.sees_table() && house.game.rooms().are_current());
}

#[test]
fn a_shut_portal_that_is_too_large_hides_nothing_past_the_end_of_its_wall() {
    let mut house = House::new();
    house.game.entity(house.leaf).despawn();
    let portal = house.nearest::<Portal>(FRONT_DOOR);
    // It reaches a metre past the corner of the house.
    let corners = [(-3.5, -1.1), (0.6, -1.1), (0.6, 1.1), (-3.5, 1.1)].map(|(x, y)| vec3(x, y, 0.0));
    house.game.entity(portal).insert((Portal::polygon(corners), Door::Shut));
    let barrel = house.game.block(vec3(-5.7, 1.0, 3.0), Vec3::splat(0.1));
    let beside = house.game.camera(vec3(-5.7, 1.0, 10.0), vec3(-5.7, 1.0, 0.0));
    house.game.app.update();
    house.game.await_rooms();
    assert!(house.game.sees(beside, barrel));
    // Once it has come to rest, the rooms are found with it.
    house.game.run_until(|game| !game.visible(house.camera).contains(&house.table));
    assert!(house.game.rooms().are_current() && house.game.sees(beside, barrel));
}

#[test]
fn a_leaf_shuts_a_portal_only_while_it_covers_it() {
    let mut house = House::new();
    let shut = *house.game.edit::<Transform>(house.leaf);
    let moved = |by: Vec3| shut.with_translation(shut.translation + by);
    for (place, is_seen) in [
        (shut.with_rotation(Quat::from_rotation_y(0.2)), true),
        (moved(Vec3::X * 0.06), true),
        (moved(Vec3::Y * 0.06), true),
        (moved(Vec3::Z * 0.075), false),
        (moved(Vec3::Z * -0.2), false),
        (shut.with_scale(vec3(1.18, 2.18, 0.05)), false),
    ] {
        house.game.entity(house.leaf).insert(place);
        assert!(house.sees_table() || !is_seen, "{place:?}");
        assert_eq!(house.sees_table_later(), is_seen, "{place:?}");
    }
    let changes: [fn(EntityWorldMut); 3] = [
        |mut leaf| _ = leaf.insert(Surface::SeeThrough),
        |mut leaf| _ = leaf.insert(Visibility::Hidden),
        |mut leaf| _ = leaf.insert(RenderLayers::layer(1)),
    ];
    for change in changes {
        house.game.entity(house.leaf).insert((Surface::Front, Visibility::Inherited));
        assert!(!house.sees_table_later());
        change(house.game.entity(house.leaf));
        assert!(house.sees_table() && house.sees_table_later());
    }
}

#[test]
fn one_sees_past_a_leaf_that_stands_clear_of_its_wall() {
    let mut house = House::new();
    house.game.edit::<Transform>(house.leaf).translation.z += 0.25;
    let cup = vec3(-3.9, 1.0, 3.85);
    (house.camera, house.table) = (house.game.camera(vec3(0.1, 1.0, 6.65), cup), house.game.prop(cup));
    assert!(house.sees_table_later());
}

#[test]
fn parallel_rays_that_start_inside_the_floor_pass_under_the_walls() {
    let mut house = House::new();
    let place = Transform::from_xyz(3.0, -0.15, 3.0);
    house
        .game
        .entity(house.camera)
        .insert((place.looking_at(vec3(-2.5, 0.1, 3.0), Vec3::Y), orthographic(0.05)));
    house.table = house.game.prop(vec3(-2.5, 0.2, 3.0));
    assert!(house.sees_table());
}

#[test]
fn two_leaves_shut_a_portal_together_and_bars_or_slats_do_not() {
    let halves = [-0.3, 0.3].map(|x| block(Vec3::X * x, vec3(0.6, 2.2, 0.05))).to_vec();
    let bars = (-4..=4).map(|bar| block(Vec3::X * bar as f32 * 0.14, vec3(0.09, 2.2, 0.05))).collect();
    let slat = |row: i32| block(Vec3::Y * row as f32 * 0.1, vec3(1.2, 0.16, 0.005));
    let slats = (-11..=11).map(|row| slat(row).with_rotation(Quat::from_rotation_x(0.8))).collect();
    let mut house = House::new();
    for (parts, is_seen) in [(halves, false), (bars, true), (slats, true)] {
        house.game.entity(house.leaf).despawn();
        house.leaf =
            house.game.spawn((Door::Shut, Transform::from_translation(FRONT_DOOR), Visibility::default()));
        for part in parts {
            house.game.spawn((Mesh3d(house.game.cube.clone()), part, ChildOf(house.leaf)));
        }
        assert_eq!(house.sees_table_later(), is_seen);
    }
}

#[test]
fn a_portal_that_is_too_large_is_shut_by_a_leaf_that_fills_the_opening() {
    let mut house = House::new();
    let portal = house.nearest::<Portal>(FRONT_DOOR);
    house.game.entity(portal).insert(Portal::rectangle(1.5, 2.4));
    assert!(house.sees_table());
    house.game.run_until(|game| !game.visible(house.camera).contains(&house.table));
}

#[test]
fn a_camera_whose_near_plane_cuts_the_leaf_sees_the_room() {
    let mut house = House::new();
    *house.game.edit::<Transform>(house.camera) = Transform::from_xyz(-2.5, 1.0, 5.16);
    assert!(house.sees_table());
}

#[test]
fn rooms_stop_culling_as_a_wall_goes_and_are_found_again() {
    let changes: [fn(EntityWorldMut); 4] = [
        |wall| wall.despawn(),
        |mut wall| _ = wall.insert(Visibility::Hidden),
        |mut wall| _ = wall.insert(Surface::SeeThrough),
        |mut wall| wall.get_mut::<Transform>().unwrap().translation.y += 20.0,
    ];
    for change in changes {
        let mut house = House::new();
        let beside_door = house.nearest::<Part>(vec3(-4.2, 1.5, 5.0));
        change(house.game.entity(beside_door));
        assert!(house.sees_table() && !house.game.rooms().are_current());
        house.game.await_rooms();
        assert!(house.sees_table());
        assert_eq!(house.game.rooms().count(), 3);
    }
}

#[test]
fn what_moves_all_the_time_or_spawns_leaves_the_rooms_current() {
    let mut house = House::new();
    let cart = house.game.block(Vec3::X * 20.0, Vec3::ONE);
    house.game.entity(cart).insert(Occluder);
    spawn_house(house.game.app.world_mut(), &house.game.cube, Transform::from_xyz(0.0, 0.0, -20.0));
    house.game.run_until(|game| {
        game.edit::<Transform>(cart).translation.z += 0.001;
        assert!(game.rooms().are_current());
        game.rooms().count() == 8
    });
}

#[test]
fn a_prop_hides_things_and_may_move_and_go_without_the_rooms_being_found_again() {
    let mut game = Game::new();
    let (house, _) = spawn_house(game.app.world_mut(), &game.cube, Transform::IDENTITY);
    let screen = game.block(vec3(-2.5, 1.0, 2.5), vec3(2.0, 2.0, 0.1));
    game.entity(screen).insert((Name::new("screen-prop"), ChildOf(house)));
    let (camera, cup) = (game.camera(vec3(-2.5, 1.0, 4.0), Vec3::Y), game.prop(vec3(-2.3, 1.0, 1.5)));
    game.await_rooms();
    assert!(!game.sees(camera, cup));
    game.edit::<Transform>(screen).translation.x -= 1.2;
    assert!(game.sees(camera, cup) && game.rooms().are_current());
    game.entity(screen).despawn();
    assert!(game.sees(camera, cup) && game.rooms().are_current());
}

#[test]
fn a_camera_whose_rays_start_inside_the_roof_sees_the_room_beneath() {
    let mut house = House::new();
    let place = Transform::from_translation(TABLE.with_y(ROOF.y)).looking_to(Vec3::NEG_Y, Vec3::Z);
    house.game.entity(house.camera).insert(place);
    assert!(house.sees_table());
    house.game.entity(house.camera).insert(orthographic(2.0));
    assert!(house.sees_table());
}

#[test]
fn what_stands_round_a_dungeon_is_seen_from_there_and_its_rooms_through_their_backs() {
    for distance in [15.0, 900.0] {
        let mut game = Game::new();
        let shell = game.block(Vec3::ZERO, vec3(8.0, 3.0, 4.0));
        game.entity(shell).insert((Occluder, Surface::Back));
        game.spawn((Portal::rectangle(8.0, 3.0), Door::Open));
        let camera = game.camera(Vec3::Z * distance, Vec3::ZERO);
        let props = [Vec3::Z, Vec3::NEG_Z, Vec3::Z * 5.0, Vec3::Y * 4.0].map(|at| game.prop(at));
        game.await_rooms();
        assert_eq!(game.rooms().count(), 2);
        assert_eq!(props.map(|prop| game.sees(camera, prop)), [true; 4], "{distance}");
        game.entity(camera).insert(orthographic(10.0));
        assert_eq!(props.map(|prop| game.sees(camera, prop)), [true; 4], "{distance}");
    }
}

#[test]
fn a_house_that_has_moved_gets_its_rooms_back_once_it_rests() {
    let mut house = House::new();
    for entity in [house.house, house.camera, house.table] {
        house.game.edit::<Transform>(entity).translation.x += 7.0;
    }
    assert!(house.sees_table());
    house.game.run_until(|game| !game.visible(house.camera).contains(&house.table));
}

#[test]
fn a_camera_that_does_not_draw_the_roof_sees_the_rooms_from_above() {
    let mut house = House::new();
    let roof = house.nearest::<Part>(ROOF);
    house.game.entity(roof).insert(RenderLayers::layer(1));
    house.game.entity(house.camera).insert(RenderLayers::from_layers(&[0, 1]));
    let map = house.game.camera(vec3(0.0, 30.0, 0.1), Vec3::ZERO);
    house.game.entity(map).insert(orthographic(20.0));
    assert!(house.game.sees(map, house.table) && !house.sees_table());
}

#[test]
fn a_roof_of_one_face_closes_a_room_only_from_the_side_that_bevy_draws() {
    for (surface, mirror, is_seen) in [
        (Surface::Front, 1.0, false),
        (Surface::Back, 1.0, true),
        (Surface::Front, -1.0, true),
        (Surface::Back, -1.0, false),
    ] {
        let mut game = Game::new();
        let (house, leaf) = spawn_house(game.app.world_mut(), &game.cube, Transform::IDENTITY);
        let (camera, table) = (game.camera(vec3(-2.5, 20.0, 3.1), TABLE), game.block(TABLE, Vec3::ONE));
        let mut house = House { game, house, leaf, camera, table };
        let (roof, sheet) = (house.nearest::<Part>(ROOF), Plane3d::new(Vec3::Y, Vec2::splat(5.15)));
        let sheet = house.game.meshes().add(sheet);
        house.game.entity(roof).insert((
            Mesh3d(sheet),
            surface,
            block(Vec3::Y * 3.0, vec3(mirror, 1.0, 1.0)),
        ));
        house.game.await_rooms();
        assert_eq!(house.sees_table(), is_seen, "{surface:?}, {mirror}");
    }
}

#[test]
fn an_entity_tells_which_room_it_is_in() {
    let mut house = House::new();
    let game = &mut house.game;
    let hall = game.spawn((Name::new("hall-room"), Transform::from_xyz(-2.0, 0.0, 2.0)));
    let study = game.spawn((Room, Transform::from_xyz(-2.0, 1.0, -2.0)));
    let walker = game.spawn(InRoom::default());
    let mut walk_to = |x: f32, z: f32| {
        game.edit::<Transform>(walker).translation = vec3(x, 0.0, z);
        game.app.update();
        let walker = game.entity(walker);
        (*walker.get::<InRoom>().unwrap(), walker.get_change_ticks::<InRoom>().unwrap().changed)
    };
    let [street, near_door, further, back, east] =
        [(-2.5, 5.3), (-2.5, 4.7), (-4.0, 1.0), (-4.0, -1.0), (3.0, -1.0)].map(|(x, z)| walk_to(x, z));
    assert_eq!((street.0.room(), street.0.marker()), (None, None));
    assert_eq!([near_door.0.marker(), back.0.marker(), east.0.marker()], [Some(hall), Some(study), None]);
    assert_eq!(near_door, further);
    assert!(east.0.room().is_some() && east.0.room() != back.0.room() && back.1 != further.1);

    assert_eq!(game.rooms().at(vec3(-1.0, 2.0, -1.0)), back.0);
    game.entity(study).despawn();
    game.app.update();
    assert_eq!(game.rooms().at(vec3(-1.0, 2.0, -1.0)).marker(), None);
}
