//! A Bevy app without a renderer.

use std::any::TypeId;
use std::time::{Duration, Instant};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, Assets, Handle};
use bevy_camera::visibility::VisibleEntities;
use bevy_camera::{Camera3d, CameraPlugin, OrthographicProjection, Projection};
use bevy_ecs::component::Mutable;
use bevy_ecs::prelude::*;
use bevy_math::{Rect, Vec3, vec3};
use bevy_mesh::{Mesh, Mesh3d, MeshPlugin};
use bevy_shape::Cuboid;
use bevy_transform::TransformPlugin;
use bevy_transform::components::Transform;
use framewalk_bevy::{FramewalkPlugin, Occluder, Rooms};

use crate::town::block;

pub struct Game {
    pub app: App,
    /// A cube of one metre.
    pub cube: Handle<Mesh>,
}

impl Game {
    pub fn new() -> Self {
        let mut game = Self::without_plugin();
        game.app.add_plugins(FramewalkPlugin::default());
        game
    }

    pub fn without_plugin() -> Self {
        let mut app = App::new();
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin::default(),
            TransformPlugin,
            MeshPlugin,
            CameraPlugin,
        ));
        let cube = app.world_mut().resource_mut::<Assets<Mesh>>().add(Cuboid::from_length(1.0));
        Self { app, cube }
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.app.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    pub fn edit<C: Component<Mutability = Mutable>>(&mut self, entity: Entity) -> Mut<'_, C> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    pub fn meshes(&mut self) -> Mut<'_, Assets<Mesh>> {
        self.app.world_mut().resource_mut()
    }

    pub fn block(&mut self, center: Vec3, size: Vec3) -> Entity {
        self.spawn((Mesh3d(self.cube.clone()), block(center, size)))
    }

    /// A cube of 0.4 m.
    pub fn prop(&mut self, center: Vec3) -> Entity {
        self.block(center, Vec3::splat(0.4))
    }

    pub fn camera(&mut self, eye: Vec3, target: Vec3) -> Entity {
        self.spawn((Camera3d::default(), Transform::from_translation(eye).looking_at(target, Vec3::Y)))
    }

    /// A camera 10 m before the origin, a wall 4 m square at the origin, and a prop 3 m behind it.
    pub fn camera_wall_and_prop(&mut self) -> [Entity; 3] {
        let wall = self.block(Vec3::ZERO, vec3(4.0, 4.0, 0.2));
        self.entity(wall).insert(Occluder);
        [self.camera(Vec3::Z * 10.0, Vec3::ZERO), wall, self.prop(Vec3::Z * -3.0)]
    }

    /// The meshes that a camera had in the last frame.
    pub fn visible(&self, camera: Entity) -> &[Entity] {
        self.app.world().get::<VisibleEntities>(camera).unwrap().get(TypeId::of::<Mesh3d>())
    }

    /// Whether a camera has a mesh in the next frame.
    pub fn sees(&mut self, camera: Entity, mesh: Entity) -> bool {
        self.app.update();
        assert!(self.visible(camera).is_sorted());
        self.visible(camera).contains(&mesh)
    }

    pub fn rooms(&self) -> &Rooms {
        self.app.world().resource()
    }

    /// Runs frames until portals cull, and the doors of a small level have been tested.
    pub fn await_rooms(&mut self) {
        self.run_until(|game| game.rooms().are_current());
        (0..2).for_each(|_| self.app.update());
    }

    /// Runs frames until work in the background has had its effect.
    pub fn run_until(&mut self, mut is_done: impl FnMut(&mut Self) -> bool) {
        let start = Instant::now();
        self.app.update();
        while !is_done(self) {
            assert!(start.elapsed() < Duration::from_secs(60), "the background work never ended");
            std::thread::sleep(Duration::from_millis(1));
            self.app.update();
        }
    }
}

/// An orthographic projection of a square so many metres across.
pub fn orthographic(size: f32) -> Projection {
    let area = Rect::new(-size / 2.0, -size / 2.0, size / 2.0, size / 2.0);
    Projection::Orthographic(OrthographicProjection { area, ..OrthographicProjection::default_3d() })
}
