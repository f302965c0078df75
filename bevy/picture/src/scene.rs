//! What the pictures show: a town that is marked by components, and a glTF house that is marked by its names.

use bevy_app::App;
use bevy_asset::{AssetServer, Assets};
use bevy_camera::primitives::Aabb;
use bevy_camera::visibility::{InheritedVisibility, ViewVisibility, Visibility, VisibilityClass};
use bevy_camera::{OrthographicProjection, PerspectiveProjection, Projection, ScalingMode};
use bevy_color::Color;
use bevy_ecs::prelude::*;
use bevy_gltf::{
    GltfAssetLabel, GltfExtras, GltfLoaderSettings, GltfMaterialName, GltfMeshName, GltfSceneName,
};
use bevy_light::{DirectionalLight, GlobalAmbientLight, PointLight};
use bevy_material::AlphaMode;
use bevy_math::{Vec3, vec3};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_pbr::{MeshMaterial3d, StandardMaterial};
use bevy_render::render_resource::Face;
use bevy_shape::Cuboid;
use bevy_transform::components::{GlobalTransform, Transform, TransformTreeChanged};
use bevy_world_serialization::WorldAssetRoot;
use fastrand::Rng;
use framewalk_bevy::{Door, Occluder};

use crate::town::{self, PITCH, Part};

/// Where the glTF house has its origin. Its wide lawn passes under the town.
const HOUSE: Vec3 = vec3(-60.0, -0.2, 0.0);
/// A point in a room of the town, and one in a room of the house.
pub const INDOORS: [Vec3; 2] = [vec3(PITCH + 3.0, 1.6, PITCH + 3.0), vec3(HOUSE.x - 1.6, 1.6, 2.6)];

pub fn poses() -> Vec<(&'static str, Transform, Projection)> {
    let lens = || Projection::Perspective(PerspectiveProjection { fov: 1.0, ..Default::default() });
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 40.0 };
    let map = Projection::Orthographic(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_3d()
    });
    let aim = |eye: Vec3, target: Vec3| Transform::from_translation(eye).looking_at(target, Vec3::Y);
    vec![
        ("street", aim(vec3(9.0, 1.7, 46.0), vec3(16.0, 1.5, 20.0)), lens()),
        ("room", aim(INDOORS[0], vec3(PITCH - 2.0, 1.2, PITCH + 1.0)), lens()),
        ("map", aim(vec3(60.0, 50.0, 75.0), vec3(PITCH, 0.0, PITCH)), map),
        ("house", aim(HOUSE + vec3(-4.0, 1.7, 13.0), HOUSE + vec3(1.0, 2.8, 2.0)), lens()),
        ("parlour", aim(INDOORS[1], HOUSE + vec3(-1.0, 1.3, -1.0)), lens()),
    ]
}

pub fn spawn_house(app: &mut App) {
    // The `bevy` crate registers these by itself.
    app.register_type::<(Transform, GlobalTransform, TransformTreeChanged, ChildOf, Children, Name)>()
        .register_type::<(Visibility, InheritedVisibility, ViewVisibility, VisibilityClass, Mesh3d, Aabb)>()
        .register_type::<(GltfExtras, GltfMaterialName, GltfMeshName, GltfSceneName)>();
    let server = app.world().resource::<AssetServer>();
    let level = server
        .load_builder()
        .with_settings(|settings: &mut GltfLoaderSettings| {
            (settings.load_cameras, settings.load_lights) = (false, false)
        })
        .load(GltfAssetLabel::Scene(0).from_asset("house.glb"));
    app.world_mut().spawn((WorldAssetRoot(level), Occluder, Transform::from_translation(HOUSE)));
}

pub fn has_house(world: &mut World) -> bool {
    world.query::<&GltfMeshName>().iter(world).next().is_some()
}

/// Without the plugin, the faces that mark the house's portals would be drawn.
pub fn despawn_markers(world: &mut World) {
    let mut nodes = world.query_filtered::<(Entity, &Name), Without<Mesh3d>>();
    let markers = nodes.iter(world).filter(|(_, name)| name.contains("-portal"));
    for marker in markers.map(|(entity, _)| entity).collect::<Vec<_>>() {
        world.despawn(marker);
    }
}

/// The town, in the sun and with a lamp, both with shadows. Some walls are not what an occluder should be.
pub fn spawn_town(world: &mut World) {
    let (cube, rng) =
        (world.resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(1.0)), &mut Rng::with_seed(3));
    town::spawn_town(world, &cube, 3, 900, rng);
    let plaster = StandardMaterial::from(Color::srgb(0.85, 0.8, 0.7));
    let glass = StandardMaterial::from(Color::srgba(0.4, 0.6, 0.9, 0.3));
    let odd_walls = [
        glass.clone(),
        StandardMaterial { alpha_mode: AlphaMode::Mask(0.5), ..glass },
        StandardMaterial { cull_mode: Some(Face::Front), ..plaster.clone() },
        StandardMaterial { cull_mode: None, ..plaster.clone() },
    ];
    let mut materials = world.resource_mut::<Assets<StandardMaterial>>();
    let (odd_walls, plaster) = (odd_walls.map(|material| materials.add(material)), materials.add(plaster));
    let [grass, wood] =
        [Color::srgb(0.3, 0.45, 0.25), Color::srgb(0.4, 0.25, 0.1)].map(|color| materials.add(color));
    let paints = [0.0, 50.0, 200.0, 280.0].map(|hue| materials.add(Color::hsl(hue, 0.7, 0.5)));

    let mut parts = world.query::<(Entity, &Part, Option<&ChildOf>)>();
    let mut parts: Vec<_> =
        parts.iter(world).map(|(entity, &part, of)| (entity, part, of.map(ChildOf::parent))).collect();
    parts.sort_by_key(|&(entity, ..)| entity.index());
    for (entity, part, house) in parts {
        let site = house.and_then(|house| world.get::<Transform>(house)).map(|house| house.translation);
        let material = match part {
            Part::Wall if site == Some(vec3(PITCH, 0.0, 2.0 * PITCH)) && rng.bool() => {
                &odd_walls[rng.usize(..4)]
            }
            Part::Wall => &plaster,
            Part::Ground => &grass,
            Part::Leaf => &wood,
            Part::Prop => &paints[rng.usize(..4)],
        };
        let mut entity = world.entity_mut(entity);
        entity.insert(MeshMaterial3d(material.clone()));
        if part == Part::Leaf && rng.bool() {
            entity.insert((Door::Open, Visibility::Hidden));
        }
    }

    let sun = DirectionalLight { illuminance: 2500.0, shadow_maps_enabled: true, ..Default::default() };
    world.spawn((sun, Transform::default().looking_to(vec3(-0.3, -0.5, -0.8), Vec3::Y)));
    let lamp = PointLight { intensity: 100_000.0, shadow_maps_enabled: true, ..Default::default() };
    world.spawn((lamp, Transform::from_translation(INDOORS[0] + vec3(-1.0, 1.0, 0.0))));
    world.resource_mut::<GlobalAmbientLight>().brightness = 250.0;
}
