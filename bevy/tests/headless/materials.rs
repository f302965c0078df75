//! Materials, by a stand-in for Bevy's, whose crate brings the renderer with it. The picture has the real ones.

use bevy_asset::{AsAssetId, Asset, AssetApp, AssetId, AssetServer, Assets, Handle};
use bevy_ecs::prelude::*;
use bevy_math::Vec3;
use bevy_mesh::{Mesh, Mesh3d};
use bevy_reflect::Reflect;
use bevy_shape::Rectangle;
use bevy_transform::components::Transform;
use framewalk_bevy::{Surface, SurfacePlugin};

use crate::game::Game;

#[derive(Asset, Reflect)]
struct Texture;

#[derive(Asset, Reflect)]
struct Paint {
    surface: Surface,
    #[dependency]
    texture: Option<Handle<Texture>>,
}

#[derive(Component, Reflect)]
struct MeshMaterial3d(Handle<Paint>);

impl AsAssetId for MeshMaterial3d {
    type Asset = Paint;

    fn as_asset_id(&self) -> AssetId<Paint> {
        self.0.id()
    }
}

fn painted_game() -> (Game, [Entity; 3], [Handle<Paint>; 2]) {
    let mut game = Game::new();
    game.app.init_asset::<Paint>().init_asset::<Texture>();
    game.app.add_plugins(SurfacePlugin::<MeshMaterial3d>::new(|paint| paint.surface));
    let entities @ [_, wall, prop] = game.camera_wall_and_prop();
    let paints = [wall, prop].map(|mesh| {
        let paint = paints(&mut game).add(Paint { surface: Surface::Front, texture: None });
        game.entity(mesh).insert(MeshMaterial3d(paint.clone()));
        paint
    });
    (game, entities, paints)
}

fn paints(game: &mut Game) -> Mut<'_, Assets<Paint>> {
    game.app.world_mut().resource_mut()
}

#[test]
fn a_wall_hides_things_only_while_its_material_is_opaque() {
    let (mut game, [camera, wall, prop], [paint, other]) = painted_game();
    assert!(!game.sees(camera, prop));
    for (surface, is_seen) in [(Surface::SeeThrough, true), (Surface::Front, false), (Surface::Overlay, true)]
    {
        paints(&mut game).get_mut(&paint).unwrap().surface = surface;
        assert_eq!(game.sees(camera, prop), is_seen, "{surface:?}");
    }
    game.entity(wall).insert(MeshMaterial3d(other.clone()));
    assert!(!game.sees(camera, prop));
    game.entity(wall).remove::<MeshMaterial3d>();
    assert!(game.sees(camera, prop));
    game.entity(wall).insert(MeshMaterial3d(other.clone()));
    assert!(!game.sees(camera, prop));
    paints(&mut game).remove(&other);
    assert!(game.sees(camera, prop));
}

#[test]
fn glass_is_culled_and_an_overlay_or_an_unknown_material_is_not() {
    let (mut game, [camera, _, prop], [_, paint]) = painted_game();
    for (surface, is_seen) in [(Surface::Overlay, true), (Surface::SeeThrough, false)] {
        paints(&mut game).get_mut(&paint).unwrap().surface = surface;
        assert_eq!(game.sees(camera, prop), is_seen, "{surface:?}");
    }
    game.entity(prop).remove::<MeshMaterial3d>();
    assert!(game.sees(camera, prop));
}

#[test]
fn a_wall_whose_texture_is_missing_hides_nothing() {
    let (mut game, [camera, _, prop], [paint, _]) = painted_game();
    let server = game.app.world().resource::<AssetServer>().clone();
    paints(&mut game).get_mut(&paint).unwrap().texture = Some(server.load("absent.texture"));
    assert!(game.sees(camera, prop));
    paints(&mut game).get_mut(&paint).unwrap().texture = Some(server.add(Texture));
    game.run_until(|game| !game.visible(camera).contains(&prop));
}

#[test]
fn materials_that_nobody_reads_leave_the_culling_to_surfaces_given_by_hand() {
    let mut game = Game::new();
    game.app.register_type::<MeshMaterial3d>();
    let [camera, wall, prop] = game.camera_wall_and_prop();
    assert!(game.sees(camera, prop));
    game.entity(wall).insert(Surface::Front);
    game.entity(prop).insert(Surface::SeeThrough);
    assert!(!game.sees(camera, prop));
}

#[test]
fn only_the_sides_that_are_drawn_hide_things_and_a_mirror_swaps_them() {
    use Surface::{Back, Front, TwoSided};
    let mut game = Game::new();
    let [front, wall, behind] = game.camera_wall_and_prop();
    let (back, before) = (game.camera(Vec3::Z * -10.0, Vec3::ZERO), game.prop(Vec3::Z * 3.0));
    let sheet = game.meshes().add(Mesh::from(Rectangle::from_length(1.0)));
    game.entity(wall).insert(Mesh3d(sheet));
    for (surface, width, hides) in [
        (Front, 4.0, [true, false]),
        (Back, 4.0, [false, true]),
        (TwoSided, 4.0, [true, true]),
        (Front, -4.0, [false, true]),
        (Back, -4.0, [true, false]),
    ] {
        game.entity(wall).insert(surface);
        game.edit::<Transform>(wall).scale.x = width;
        assert_eq!([!game.sees(front, behind), !game.sees(back, before)], hides, "{surface:?}, {width}");
    }
}
