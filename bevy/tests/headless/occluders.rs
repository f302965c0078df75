//! What hides things, and what may be hidden, as the world changes.

use bevy_asset::RenderAssetUsages;
use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::{
    DynamicSkinnedMeshBounds, NoAutoAabb, NoFrustumCulling, ViewVisibility, Visibility, VisibilityRange,
    VisibleMeshEntities,
};
use bevy_ecs::entity_disabling::Disabled;
use bevy_ecs::prelude::*;
use bevy_light::{LightPlugin, SpotLight};
use bevy_math::{Vec3, vec3};
use bevy_mesh::morph::MeshMorphWeights;
use bevy_mesh::skinning::SkinnedMesh;
use bevy_mesh::{Indices, Mesh, Mesh3d, Meshable, PrimitiveTopology};
use bevy_shape::{Cuboid, Sphere};
use bevy_transform::components::Transform;
use framewalk_bevy::{NeverCulled, Occluder};

use crate::game::Game;

#[test]
fn a_wall_hides_what_is_behind_it_from_the_first_frame() {
    let mut game = Game::new();
    let [camera, wall, behind] = game.camera_wall_and_prop();
    let others = [vec3(0.0, 0.0, 2.0), vec3(3.5, 0.0, -3.0), vec3(0.0, 2.6, -3.0)].map(|at| game.prop(at));
    assert!(!game.sees(camera, behind));
    assert!(others.iter().chain([&wall]).all(|mesh| game.visible(camera).contains(mesh)));

    game.entity(wall).remove::<Occluder>();
    assert!(game.sees(camera, behind));
}

#[test]
fn it_follows_what_moves_spawns_and_despawns_in_the_same_frame() {
    let mut game = Game::new();
    let [camera, wall, prop] = game.camera_wall_and_prop();
    assert!(!game.sees(camera, prop));
    game.edit::<Transform>(prop).translation.x = 3.5;
    assert!(game.sees(camera, prop));
    game.edit::<Transform>(wall).translation.x = 2.5;
    assert!(!game.sees(camera, prop));
    game.edit::<Transform>(wall).scale.x = 0.1;
    assert!(game.sees(camera, prop));
    game.edit::<Transform>(wall).scale.x = 4.0;

    let late = game.prop(vec3(3.0, 1.0, -3.0));
    assert!(!game.sees(camera, late));
    game.entity(wall).insert(Disabled);
    assert!(game.sees(camera, late));
    game.entity(wall).remove::<Disabled>();
    assert!(!game.sees(camera, late));
    game.entity(wall).despawn();
    assert!(game.sees(camera, late));

    let second = game.block(Vec3::X * 2.0, vec3(4.0, 4.0, 0.2));
    game.entity(second).insert(Occluder);
    assert!(!game.sees(camera, late));
}

#[test]
fn a_mark_holds_for_descendants_while_they_are_that() {
    let mut game = Game::new();
    let [camera, wall, prop] = game.camera_wall_and_prop();
    let level = game.spawn((Occluder, Transform::default(), Visibility::default()));
    let node = game.spawn((Transform::default(), Visibility::default()));
    game.entity(wall).remove::<Occluder>().insert(ChildOf(node));
    assert!(game.sees(camera, prop));
    game.entity(node).insert(ChildOf(level));
    assert!(!game.sees(camera, prop));
    game.entity(level).insert(Visibility::Hidden);
    assert!(game.sees(camera, prop));
    game.entity(level).insert(Visibility::Inherited);
    assert!(!game.sees(camera, prop));
    game.entity(node).remove::<ChildOf>();
    assert!(game.sees(camera, prop));
}

fn skin(mut entity: EntityWorldMut) {
    entity.insert(SkinnedMesh::default());
}

fn morph(mut entity: EntityWorldMut) {
    entity.insert(MeshMorphWeights::Value { weights: vec![1.0] });
}

#[test]
fn a_wall_that_is_not_drawn_as_its_mesh_hides_nothing() {
    let changes: [fn(EntityWorldMut); 8] = [
        skin,
        morph,
        |mut wall| _ = wall.insert(Visibility::Hidden),
        |mut wall| _ = wall.remove::<Mesh3d>(),
        |mut wall| _ = wall.insert(VisibilityRange::abrupt(0.0, 5.0)),
        |mut wall| {
            _ = wall.insert(VisibilityRange { end_margin: 5.0..20.0, ..VisibilityRange::abrupt(0.0, 5.0) })
        },
        |mut wall| _ = wall.insert(Transform::from_scale(Vec3::ZERO)),
        |mut wall| _ = wall.insert(Transform::from_translation(Vec3::NAN)),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut game = Game::new();
        let [camera, wall, prop] = game.camera_wall_and_prop();
        assert!(!game.sees(camera, prop));
        change(game.entity(wall));
        assert!(game.sees(camera, prop), "change {number}");
    }
}

#[test]
fn a_mesh_that_may_leave_its_box_is_kept() {
    let changes: [fn(EntityWorldMut); 6] = [
        skin,
        morph,
        |mut prop| _ = prop.insert(NeverCulled),
        |mut prop| _ = prop.insert(NoFrustumCulling),
        |mut prop| _ = prop.insert(NoAutoAabb).remove::<Aabb>(),
        |mut prop| _ = prop.insert((NoAutoAabb, Aabb::from_min_max(Vec3::splat(-0.5), Vec3::splat(9.0)))),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let mut game = Game::new();
        let [camera, _, prop] = game.camera_wall_and_prop();
        assert!(!game.sees(camera, prop));
        change(game.entity(prop));
        assert!(game.sees(camera, prop), "change {number}");
    }
}

#[test]
fn a_skinned_mesh_is_culled_if_its_box_follows_its_joints() {
    let mut game = Game::new();
    let [camera, _, prop] = game.camera_wall_and_prop();
    game.entity(prop).insert((SkinnedMesh::default(), DynamicSkinnedMeshBounds));
    assert!(!game.sees(camera, prop));
}

#[test]
fn a_mesh_may_load_late_change_and_go() {
    let mut game = Game::new();
    let [camera, wall, prop] = game.camera_wall_and_prop();
    let mesh = game.meshes().reserve_handle();
    game.entity(wall).insert(Mesh3d(mesh.clone()));
    assert!(game.sees(camera, prop));
    game.meshes().insert(&mesh, Cuboid::from_length(1.0).into()).unwrap();
    assert!(!game.sees(camera, prop));

    game.meshes().get_mut(&mesh).unwrap().scale_by(Vec3::splat(0.01));
    assert!(game.sees(camera, prop) && game.sees(camera, prop));
    game.meshes().get_mut(&mesh).unwrap().scale_by(Vec3::splat(100.0));
    game.app.update();
    assert!(!game.sees(camera, prop));
    game.meshes().remove(&mesh);
    assert!(game.sees(camera, prop));
}

#[test]
fn a_large_mesh_hides_things_once_it_has_been_prepared_in_the_background() {
    let mut game = Game::new();
    let [camera, wall, prop] = game.camera_wall_and_prop();
    let mut fine = Mesh::from(Cuboid::from_length(1.0));
    fine.merge(&Sphere::new(0.1).mesh().uv(40, 20)).unwrap();
    let fine = game.meshes().add(fine);
    game.entity(wall).insert(Mesh3d(fine));
    game.run_until(|game| !game.visible(camera).contains(&prop));
    assert_eq!(game.visible(camera), [wall]);
}

#[test]
fn a_mesh_that_cannot_be_read_hides_nothing() {
    let cube = || Mesh::from(Cuboid::from_length(1.0));
    let mut extracted = cube();
    extracted.take_gpu_data().unwrap();
    let positions = cube().attribute(Mesh::ATTRIBUTE_POSITION).unwrap().clone();
    let lines = Mesh::new(PrimitiveTopology::LineList, RenderAssetUsages::all())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_indices(cube().indices().unwrap().clone());
    let stray = cube().with_inserted_indices(Indices::U16(vec![0, 1, 999]));
    let empty = cube().with_inserted_indices(Indices::U16(vec![]));
    for mesh in [extracted, lines, stray, empty] {
        let mut game = Game::new();
        let [camera, wall, prop] = game.camera_wall_and_prop();
        let mesh = game.meshes().add(mesh);
        game.entity(wall).insert(Mesh3d(mesh));
        assert!(game.sees(camera, prop) && game.sees(camera, prop));
    }
}

#[test]
fn a_hidden_mesh_keeps_its_visibility_and_its_shadow() {
    let mut game = Game::new();
    game.app.add_plugins((bevy_image::ImagePlugin::default(), LightPlugin));
    game.app.insert_resource(bevy_light::cluster::GlobalClusterSettings {
        supports_storage_buffers: true,
        clustered_decals_are_usable: false,
        gpu_clustering: None,
        max_uniform_buffer_clusterable_objects: 204,
        view_cluster_bindings_max_indices: 16384,
    });
    let [camera, _, prop] = game.camera_wall_and_prop();
    let above = Transform::from_xyz(0.0, 3.0, -3.0).looking_to(Vec3::NEG_Y, Vec3::Z);
    let lamp = game.spawn((SpotLight { shadow_maps_enabled: true, ..Default::default() }, above));
    game.app.update();
    let changed_at = game.entity(prop).get_change_ticks::<Visibility>().unwrap().changed;

    assert!(!game.sees(camera, prop));
    assert!(game.entity(lamp).get::<VisibleMeshEntities>().unwrap().entities.contains(&prop));
    assert!(game.entity(prop).get::<ViewVisibility>().unwrap().get());
    assert_eq!(game.entity(prop).get::<Visibility>(), Some(&Visibility::Inherited));
    assert_eq!(game.entity(prop).get_change_ticks::<Visibility>().unwrap().changed, changed_at);
}
