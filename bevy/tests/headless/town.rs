//! A town of boxes, which the tests, the bench and the picture share.
//!
//! Each house has four rooms, made of separate thick wall pieces, a front door with a leaf, and two windows.

use bevy_asset::Handle;
use bevy_ecs::prelude::*;
use bevy_math::{Quat, Vec3, vec3};
use bevy_mesh::{Mesh, Mesh3d};
use bevy_transform::components::Transform;
use fastrand::Rng;
use framewalk_bevy::{Door, Occluder, Portal};

/// From one house's middle to the next, in metres. The first is at the origin, and the rest lie toward +X and +Z.
pub const PITCH: f32 = 18.0;
/// A house is this far from its middle to the middle of each outer wall.
const HALF: f32 = 5.0;
const HEIGHT: f32 = 3.0;
const THICKNESS: f32 = 0.3;

/// An opening in a wall: its middle along the wall, its width, and the heights of its sill and lintel.
type Gap = (f32, f32, [f32; 2]);

const fn doorway(along: f32) -> Gap {
    (along, 1.2, [0.0, 2.2])
}

const fn window(along: f32) -> Gap {
    (along, 1.4, [1.0, 2.2])
}

/// What a mesh of the town is.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Ground,
    Wall,
    Leaf,
    Prop,
}

/// The transform that makes a cube of one metre into a box.
pub fn block(center: Vec3, size: Vec3) -> Transform {
    Transform::from_translation(center).with_scale(size)
}

/// Spawns `side` by `side` houses, and as many props in and round them as make `meshes` meshes in all.
pub fn spawn_town(world: &mut World, cube: &Handle<Mesh>, side: u32, meshes: usize, rng: &mut Rng) {
    let middle = (side - 1) as f32 * PITCH / 2.0;
    let extent = side as f32 * PITCH;
    let ground = block(vec3(middle, -0.55, middle), vec3(extent + PITCH, 1.0, extent + PITCH));
    world.spawn((Mesh3d(cube.clone()), ground, Part::Ground));
    let site = |number: u32| vec3((number % side) as f32, 0.0, (number / side) as f32) * PITCH;
    for number in 0..side * side {
        let turn = Quat::from_rotation_y(rng.u8(..4) as f32 * std::f32::consts::FRAC_PI_2 + rng.f32() * 0.2);
        spawn_house(world, cube, Transform::from_translation(site(number)).with_rotation(turn));
    }
    for _ in world.query::<&Part>().iter(world).count()..meshes {
        let spread = if rng.u8(..4) == 0 { PITCH } else { 1.8 * HALF };
        let size = vec3(rng.f32(), rng.f32(), rng.f32()) * 0.5 + 0.15;
        let offset = vec3((rng.f32() - 0.5) * spread, size.y / 2.0, (rng.f32() - 0.5) * spread);
        let place = block(site(rng.u32(..side * side)) + offset, size);
        world.spawn((
            Mesh3d(cube.clone()),
            place.with_rotation(Quat::from_rotation_y(rng.f32() * 3.0)),
            Part::Prop,
        ));
    }
}

/// A house whose front door, which is shut, is at (-2.5, 0, 5) in its own space. Gives the house and the leaf.
///
/// The inner wall along X has doorways at x = ±2.5, and the one along Z has one at z = -2.5. So the way from the front
/// door leads through the rooms at (-, +), (-, -), (+, -) and (+, +). The last two have windows, in the back and the front.
pub fn spawn_house(world: &mut World, cube: &Handle<Mesh>, place: Transform) -> (Entity, Entity) {
    let house = world.spawn((place, bevy_camera::visibility::Visibility::default(), Occluder)).id();
    let width = 2.0 * HALF + THICKNESS;
    for height in [-THICKNESS / 2.0, HEIGHT + THICKNESS / 2.0] {
        let slab = block(Vec3::Y * height, vec3(width, THICKNESS, width));
        world.spawn((Mesh3d(cube.clone()), slab, Part::Wall, ChildOf(house)));
    }
    let along_x = |z: f32| Transform::from_xyz(0.0, 0.0, z);
    let along_z = |x: f32| Transform::from_xyz(x, 0.0, 0.0).looking_to(Vec3::NEG_X, Vec3::Y);
    let walls: [(Transform, &[Gap]); 6] = [
        (along_x(HALF), &[doorway(-2.5), window(2.5)]),
        (along_x(0.0), &[doorway(-2.5), doorway(2.5)]),
        (along_x(-HALF), &[window(2.5)]),
        (along_z(HALF), &[]),
        (along_z(0.0), &[doorway(2.5)]),
        (along_z(-HALF), &[]),
    ];
    for (line, gaps) in walls {
        let piece = |world: &mut World, [from, to]: [f32; 2], [bottom, top]: [f32; 2]| {
            let piece =
                block(vec3(from + to, bottom + top, 0.0) / 2.0, vec3(to - from, top - bottom, THICKNESS));
            if top > bottom {
                world.spawn((Mesh3d(cube.clone()), line * piece, Part::Wall, ChildOf(house)));
            }
        };
        let mut from = -width / 2.0;
        for &(along, gap_width, [sill, lintel]) in gaps {
            let sides = [along - gap_width / 2.0, along + gap_width / 2.0];
            piece(world, [from, sides[0]], [0.0, HEIGHT]);
            piece(world, sides, [0.0, sill]);
            piece(world, sides, [lintel, HEIGHT]);
            let middle = line * Transform::from_xyz(along, (sill + lintel) / 2.0, 0.0);
            world.spawn((Portal::rectangle(gap_width, lintel - sill), middle, ChildOf(house)));
            from = sides[1];
        }
        piece(world, [from, width / 2.0], [0.0, HEIGHT]);
    }
    let leaf = block(vec3(-2.5, 1.1, HALF + 0.1), vec3(1.2, 2.2, 0.05));
    (house, world.spawn((Mesh3d(cube.clone()), leaf, Door::Shut, Part::Leaf, ChildOf(house))).id())
}
