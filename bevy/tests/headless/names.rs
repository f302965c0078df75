//! Marking by name, on entities that are laid out as bevy_gltf lays them out. The picture loads a real file.

use bevy_asset::Handle;
use bevy_camera::visibility::Visibility;
use bevy_ecs::prelude::*;
use bevy_math::{Vec3, vec3};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_shape::{Cuboid, Rectangle};
use bevy_transform::components::Transform;
use framewalk_bevy::{Door, FramewalkPlugin, Occluder, Portal, Room};

use crate::doors::wall_with_opening;
use crate::game::Game;

fn node(game: &mut Game, name: &str) -> Entity {
    game.spawn((Name::new(name.to_owned()), Transform::default(), Visibility::default()))
}

fn primitive(game: &mut Game, node: Entity, name: &str, mesh: &Handle<Mesh>) -> Entity {
    game.spawn((Name::new(name.to_owned()), Mesh3d(mesh.clone()), ChildOf(node)))
}

#[test]
fn the_last_suffix_counts_in_any_case_and_with_a_number() {
    let mut game = Game::new();
    let names = [
        "front-door-portal",
        "Gate-DOOR.003",
        "hall-room",
        "wall-Occluder.001",
        "inn-building",
        "portal",
        "a-doors",
    ];
    let marks = names.map(|name| node(&mut game, name)).map(|node| {
        game.app.update();
        let node = game.entity(node);
        [
            node.contains::<Portal>(),
            node.contains::<Door>(),
            node.contains::<Room>(),
            node.contains::<Occluder>(),
        ]
        .map(u8::from)
    });
    assert_eq!(marks, [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 1], [0, 0, 0, 1], [0, 0, 0, 1], [0; 4], [0; 4]]);
}

#[test]
fn a_node_marks_its_primitives_and_their_own_names_mark_nothing() {
    for (of_node, of_primitive, hides) in [
        ("wall-occluder", "Cube.Brick", true),
        ("wall", "wall-occluder", false),
        ("wall", "Cube.magic-portal", false),
    ] {
        let mut game = Game::new();
        let (camera, prop) = (game.camera(Vec3::Z * 10.0, Vec3::ZERO), game.prop(Vec3::Z * -3.0));
        let (wall, mesh) = (node(&mut game, of_node), game.meshes().add(Cuboid::new(4.0, 4.0, 0.2)));
        let wall = primitive(&mut game, wall, of_primitive, &mesh);
        assert_eq!(game.sees(camera, prop), !hides, "{of_node}, {of_primitive}");
        assert!(game.sees(camera, wall));
    }
}

#[test]
fn a_named_portal_is_never_drawn_nor_a_wall_and_its_named_children_are_not_part_of_it() {
    for is_packed in [false, true] {
        let mut game = Game::new();
        let [camera, prop] = wall_with_opening(&mut game);
        let level = game.spawn((Occluder, Transform::default(), Visibility::default()));
        let [portal, unnamed, sign] = ["gate-portal", "GltfNode7", "sign"].map(|name| node(&mut game, name));
        game.entity(portal).insert(ChildOf(level)).add_children(&[unnamed, sign]);
        game.edit::<Transform>(sign).translation = vec3(0.0, 2.0, 1.0);
        let (sheet, cube) = (game.meshes().add(Rectangle::from_length(2.0)), game.cube.clone());
        let face = primitive(&mut game, if is_packed { unnamed } else { portal }, "Plane", &sheet);
        let sign = primitive(&mut game, sign, "Cube", &cube);

        assert!(!game.sees(camera, face) && !game.entity(face).contains::<Mesh3d>());
        assert!(game.sees(camera, sign) && game.sees(camera, prop));
        game.entity(portal).insert(Door::Shut);
        assert!(!game.sees(camera, prop));
    }
}

#[test]
fn a_wall_with_a_doorway_is_no_leaf_whatever_its_name_and_whenever_its_portal_comes() {
    for frames_before_portal in [0, 3] {
        let mut game = Game::new();
        let ([wall, leaf], cube) =
            (["wall-door", "front-door"].map(|name| node(&mut game, name)), game.cube.clone());
        for (node, x, y, width, height) in [
            (wall, -1.0, 0.5, 1.0, 3.0),
            (wall, 1.0, 0.5, 1.0, 3.0),
            (wall, 0.0, 1.5, 1.0, 1.0),
            (leaf, 0.0, 0.0, 1.0, 2.0),
        ] {
            let part = primitive(&mut game, node, "Cube", &cube);
            game.entity(part).insert(Transform::from_xyz(x, y, 0.0).with_scale(vec3(width, height, 0.2)));
        }
        (0..frames_before_portal).for_each(|_| game.app.update());
        game.spawn(Portal::rectangle(1.0, 2.0));
        game.app.update();
        assert_eq!([wall, leaf].map(|node| game.entity(node).contains::<Door>()), [false, true]);
    }
}

#[test]
fn a_bound_is_left_undrawn_only_beneath_a_room() {
    for (parent, is_drawn) in [("hall-room", false), ("station", true)] {
        let mut game = Game::new();
        let (camera, cube) = (game.camera(Vec3::Z * 10.0, Vec3::ZERO), game.cube.clone());
        let [parent, bound] = [parent, "west-bound"].map(|name| node(&mut game, name));
        game.entity(bound).insert(ChildOf(parent));
        let mesh = primitive(&mut game, bound, "Cube", &cube);
        assert_eq!(game.sees(camera, mesh), is_drawn);
    }
}

#[test]
fn names_can_be_left_unread() {
    let (mut game, mut plugin) = (Game::without_plugin(), FramewalkPlugin::default());
    plugin.read_names = false;
    game.app.add_plugins(plugin);
    let (camera, swirl) = (game.camera(Vec3::Z * 10.0, Vec3::ZERO), game.prop(Vec3::ZERO));
    game.entity(swirl).insert(Name::new("magic-portal"));
    assert!(game.sees(camera, swirl));
}
