//! Whatever happens to a town, no camera loses a mesh that one of its rays hits first.

use bevy_camera::visibility::{InheritedVisibility, RenderLayers, Visibility};
use bevy_camera::{PerspectiveProjection, Projection};
use bevy_ecs::prelude::*;
use bevy_math::{Affine3A, Quat, Vec3, vec3};
use bevy_transform::components::{GlobalTransform, Transform};
use fastrand::Rng;
use framewalk_bevy::{Door, Surface};

use crate::game::{Game, orthographic};
use crate::town::{PITCH, Part, spawn_town};

const RAYS_A_MESH: usize = 16;
/// A point just inside a corner of a cube.
const CORNER: Vec3 = Vec3::splat(0.495);

/// A mesh that a camera draws. All are cubes.
struct Cube {
    entity: Entity,
    from_world: Affine3A,
    is_solid: bool,
}

impl Cube {
    /// How far along a ray its front is. From inside it has none.
    fn hit(&self, from: Vec3, along: Vec3) -> Option<f32> {
        let (from, along) =
            (self.from_world.transform_point3(from), self.from_world.transform_vector3(along));
        let (low, high) = ((-0.5 - from) / along, (0.5 - from) / along);
        let enters = low.min(high).max_element();
        (0.0 <= enters && enters < low.max(high).min_element()).then_some(enters)
    }
}

/// Casts rays from a camera's near plane at each mesh that it lacks; something else must stop them all.
/// Gives how many rays that was, and how many meshes the camera has.
fn check(game: &mut Game, camera: Entity, rng: &mut Rng, case: &str) -> [usize; 2] {
    let world = game.app.world_mut();
    let layers = world.get::<RenderLayers>(camera).cloned().unwrap_or_default();
    let mut parts = world.query_filtered::<(
        Entity,
        &GlobalTransform,
        &InheritedVisibility,
        Option<&RenderLayers>,
        Option<&Surface>,
    ), With<Part>>();
    let cubes: Vec<_> = parts
        .iter(world)
        .filter(|&(_, _, visibility, own, _)| visibility.get() && layers.intersects(own.unwrap_or_default()))
        .map(|(entity, transform, _, _, surface)| Cube {
            entity,
            from_world: transform.affine().inverse(),
            is_solid: surface != Some(&Surface::SeeThrough),
        })
        .collect();
    let world_from_view = world.get::<GlobalTransform>(camera).unwrap().affine();
    let clip_from_view = world.get::<Projection>(camera).unwrap().get_clip_from_view();
    let (view_from_world, view_from_clip) = (world_from_view.inverse(), clip_from_view.inverse());

    let mut blocked = 0;
    for lost in cubes.iter().filter(|cube| game.visible(camera).binary_search(&cube.entity).is_err()) {
        let to_view = view_from_world * lost.from_world.inverse();
        for _ in 0..RAYS_A_MESH {
            // Most of these points are near an edge or a corner, which is what shows first.
            let point = (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0).clamp(-CORNER, CORNER);
            let target = to_view.transform_point3(point);
            let on_screen = clip_from_view.project_point3(target);
            if on_screen.abs().max_element() > 1.0 || on_screen.z < 0.0 {
                continue;
            }
            let near = view_from_clip.project_point3(on_screen.with_z(1.0));
            let (from, along) =
                (world_from_view.transform_point3(near), world_from_view.transform_vector3(target - near));
            let Some(end) = lost.hit(from, along) else { continue };
            let blocks = |cube: &Cube| cube.is_solid && cube.hit(from, along).is_some_and(|at| at < end);
            assert!(
                cubes.iter().any(blocks),
                "{case}: lost {} at {}, from {from}",
                lost.entity,
                from + along * end
            );
            blocked += 1;
        }
    }
    [blocked, game.visible(camera).len()]
}

/// Puts a camera anywhere: in a street, in a room, in a wall, above or below.
fn pose(game: &mut Game, camera: Entity, rng: &mut Rng) {
    let mut across = || rng.u8(..2) as f32 * PITCH + (rng.f32() - 0.5) * 15.0;
    let (x, z) = (across(), across());
    let height = if rng.u8(..6) == 0 { rng.f32() * 12.0 - 2.0 } else { rng.f32() * 2.5 + 0.2 };
    let turn = Quat::from_rotation_y(rng.f32() * 6.3)
        * Quat::from_rotation_x(rng.f32() * 0.7 - 0.5)
        * Quat::from_rotation_z(rng.f32() * 0.4);
    let projection = match rng.u8(..5) {
        0 => orthographic(0.5 + rng.f32().powi(3) * 30.0),
        _ => {
            let (fov, near) = (0.5 + rng.f32() * 1.3, 0.05 + rng.f32().powi(4));
            Projection::Perspective(PerspectiveProjection {
                fov,
                near,
                aspect_ratio: 1.6,
                ..Default::default()
            })
        }
    };
    game.entity(camera).insert((Transform::from_xyz(x, height, z).with_rotation(turn), projection));
}

fn any_of(game: &mut Game, part: Part, rng: &mut Rng) -> Entity {
    let world = game.app.world_mut();
    let mut parts = world.query::<(Entity, &Part)>();
    let all: Vec<_> =
        parts.iter(world).filter(|&(_, &other)| other == part).map(|(entity, _)| entity).collect();
    rng.choice(all).unwrap()
}

/// Does something that leaves the rooms as they are.
fn live(game: &mut Game, rng: &mut Rng) {
    let [prop, gone, leaf] = [Part::Prop, Part::Prop, Part::Leaf].map(|part| any_of(game, part, rng));
    game.edit::<Transform>(prop).translation += vec3(rng.f32() - 0.5, rng.f32() * 0.5, rng.f32() - 0.5) * 4.0;
    game.entity(gone).despawn();
    let new = game.prop(vec3(rng.f32() * PITCH, rng.f32() * 3.0, rng.f32() * PITCH));
    game.entity(new).insert(Part::Prop);
    // The leaf and the flip need not agree.
    game.edit::<Transform>(leaf).rotation =
        Quat::from_rotation_y(rng.choice([0.0, 0.0, 0.0, 0.3, 1.5]).unwrap());
    game.entity(leaf).insert(if rng.u8(..4) == 0 { Door::Open } else { Door::Shut });
}

/// Opens a hole in a house.
fn break_wall(game: &mut Game, rng: &mut Rng) {
    let wall = any_of(game, Part::Wall, rng);
    match rng.u8(..5) {
        0 => game.entity(wall).despawn(),
        1 => _ = game.entity(wall).insert(Visibility::Hidden),
        2 => _ = game.entity(wall).insert(Surface::SeeThrough),
        3 => _ = game.entity(wall).insert(RenderLayers::layer(1)),
        _ => game.edit::<Transform>(wall).translation += vec3(rng.f32(), 1.0, rng.f32()),
    }
}

#[test]
fn no_camera_loses_what_a_ray_hits() {
    let (mut rays, mut kept, mut in_frusta) = (0, 0, 0);
    for seed in 0..5 {
        let (mut game, rng) = (Game::new(), &mut Rng::with_seed(seed));
        spawn_town(game.app.world_mut(), &game.cube, 2, 300, rng);
        let [plain, layered, unculled] = [(); 3].map(|()| game.camera(Vec3::Z, Vec3::ZERO));
        game.entity(layered).insert(RenderLayers::from_layers(&[0, 1]));
        game.entity(unculled).insert(framewalk_bevy::NeverCulled);
        for step in 0..30 {
            // Each round has frames with rooms, and frames in which a wall has just gone from them.
            if step % 10 == 2 {
                game.await_rooms();
            }
            live(&mut game, rng);
            if step % 10 == 9 {
                break_wall(&mut game, rng);
            }
            pose(&mut game, unculled, &mut rng.clone());
            pose(&mut game, plain, rng);
            pose(&mut game, layered, rng);
            game.app.update();
            let case = format!("seed {seed}, step {step}");
            check(&mut game, layered, rng, &case);
            let [now_rays, now_kept] = check(&mut game, plain, rng, &case);
            (rays, kept, in_frusta) =
                (rays + now_rays, kept + now_kept, in_frusta + game.visible(unculled).len());
        }
    }
    assert!(rays > 20_000 && kept * 2 < in_frusta, "{rays} rays, {kept} kept, {in_frusta} in the frusta");
}
