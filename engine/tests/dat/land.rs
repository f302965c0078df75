//! Terrain, roads and scenery.

use std::array;

use framewalk::glam::{Quat, Vec2, Vec3, vec2, vec3};
use framewalk::{ObjectDesc, TerrainDesc};

use crate::homestead::*;
use crate::writer::*;
use crate::{hue, sound};

/// The homestead with nothing built on this ground.
fn wilderness(ground: Ground) -> Records {
    let mut records = homestead();
    records.cell.clear();
    records.land(HOME, GROUND, ground);
    records
}

fn terrain_of(ground: Ground) -> TerrainDesc {
    sound(&wilderness(ground)).terrain.unwrap()
}

/// Ground that has scenery at vertex (0, 0) alone, whose offsets are not turned.
fn corner_plot() -> Ground {
    let mut ground = Ground::BARE;
    ground.words[0] = terrain_word(0, 0, 1);
    ground
}

fn grown(ground: Ground, scene: &[SceneObject]) -> Vec<ObjectDesc> {
    sound(wilderness(ground).asset(GROVE, list(scene))).objects
}

fn places(objects: &[ObjectDesc]) -> Vec<Vec2> {
    objects.iter().map(|object| object.transform.position.truncate()).collect()
}

/// Retail's hash `base + a·gx·gy + b` at a vertex of the home block, as a fraction.
fn hash([x, y]: [i128; 2], a: i128, b: i128) -> f32 {
    let (gx, gy) = (1584 + x, 1352 + y);
    (0x6C1A_C587 * gy - 0x421B_E3BD * gx + a * gx * gy + b).rem_euclid(1 << 32) as f32 / 2_f32.powi(32)
}

fn roll(salt: i128) -> f32 {
    hash([0, 0], -salt * 0x5111_BFEF, -salt * 0x7089_2FB7)
}

#[test]
fn heights_come_from_the_regions_table() {
    let mut ground = Ground { heights: array::from_fn(|index| index as u8), ..Ground::BARE };
    ground.heights[80] = 210;
    let heights = terrain_of(ground).heights;
    assert_eq!([0, 1, 9, 80].map(|index| heights[index]), [0.0, 2.0, 18.0, 450.0]);
}

#[test]
fn each_vertex_has_the_texture_of_its_type_or_of_the_road() {
    let mut ground = Ground::BARE;
    ground.words[1..5]
        .copy_from_slice(&[(0, 1), (1, 1), (2, 0), (0, 31)].map(|(road, kind)| terrain_word(road, kind, 0)));
    let terrain = terrain_of(ground);
    let material = |vertex: usize| &terrain.materials[usize::from(terrain.vertex_materials[vertex])];
    assert_eq!([0, 1, 2, 3].map(|vertex| hue(material(vertex))), [GRASS, ROCK, ROAD, ROAD]);
    assert_eq!(material(4).color, [128, 128, 128, 255]);
    assert_eq!(terrain.texture_repeats, 3);
}

#[test]
fn an_object_grows_if_its_hash_is_below_its_frequency_and_the_server_does_not_own_it() {
    // The hash is 0xBC410667, or 0.7354.
    let tree = SceneObject::at(TREE, [10.0, 12.0]);
    let count = |tree| grown(corner_plot(), &[tree]).len();
    assert_eq!([0.735, 0.736].map(|frequency| count(SceneObject { frequency, ..tree })), [0, 1]);
    assert_eq!(count(SceneObject { is_server_owned: true, ..tree }), 0);
}

#[test]
fn hashes_displace_turn_and_scale_each_object() {
    let plain = SceneObject::at(TREE, [10.0, 12.0]);
    let varied = SceneObject { displacement: [7.0, 5.0], scale: [0.5, 2.0], max_degrees: 300.0, ..plain };
    let mut fixed = SceneObject { displacement: [-7.0, 0.0], scale: [3.0; 2], ..plain };
    fixed.base.1.rotation = Quat::from_xyzw(0.0, 0.0, 0.6, 0.8);
    let objects = grown(corner_plot(), &[fixed, varied]);
    let [frame, scale] = [objects[0].transform.position, objects[0].model.parts[0].scale];
    assert_eq!([frame, scale], [vec3(10.0, 12.0, 20.0), Vec3::splat(3.0)]);
    assert_eq!(objects[0].transform.rotation, fixed.base.1.rotation);

    let (frame, scale) = (objects[1].transform, objects[1].model.parts[0].scale);
    let (east, north) = (300.0 * roll(63_128)).to_radians().sin_cos();
    assert!(
        frame.position.abs_diff_eq(vec3(10.0 + 7.0 * roll(45_774), 12.0 + 5.0 * roll(72_720), 20.0), 1e-5)
    );
    assert!((frame.rotation * Vec3::Y).abs_diff_eq(vec3(east, north, 0.0), 1e-5));
    assert!(scale.abs_diff_eq(Vec3::splat(0.5 * 4_f32.powf(roll(32_594))), 1e-5));
}

#[test]
fn each_of_the_81_vertices_picks_a_scene_and_a_quarter_and_what_leaves_the_block_is_dropped() {
    let (offsets, scenes) = ([[1.0, 2.0], [3.0, 7.0]], [GROVE, GROVE + 1]);
    let mut records = wilderness(Ground { words: [terrain_word(0, 0, 1); 81], ..Ground::BARE });
    records.asset(REGION, region(&scenes, &GROUND_TEXTURES));
    for (scene, offset) in scenes.into_iter().zip(offsets) {
        records.asset(scene, list(&[SceneObject::at(TREE, offset)]));
    }
    let expected = (0..81).map(|index| {
        let vertex = [index / 9, index % 9];
        let [x, y] = offsets[(hash(vertex, 0x2A7F_2B89, 0x7F8C_DA01) * 2.0) as usize];
        let quarter = (hash(vertex, -0x6F7B_D965, -0x17FC_EDFD) * 4.0) as usize;
        [vec2(x, y), vec2(-y, x), vec2(-x, -y), vec2(y, -x)][quarter]
            + Vec2::from(vertex.map(|at| 24.0 * at as f32))
    });
    let expected: Vec<_> =
        expected.filter(|at| at.min_element() >= 0.0 && at.max_element() < 192.0).collect();
    assert!((49..81).contains(&expected.len()));
    assert_eq!(places(&sound(&records).objects), expected);
}

#[test]
fn a_slot_or_type_without_scenes_grows_nothing() {
    for word in [terrain_word(0, 0, 0), terrain_word(0, 0, 31), terrain_word(0, 1, 1)] {
        let objects =
            grown(Ground { words: [word; 81], ..Ground::BARE }, &[SceneObject::at(TREE, [1.0, 2.0])]);
        assert_eq!(objects.len(), 0);
    }
}

#[test]
fn nothing_grows_on_a_road() {
    let probes: Vec<_> = (0..144)
        .map(|index| vec2((index / 12) as f32 * 2.0 + 0.5, (index % 12) as f32 * 2.0 + 1.0))
        .collect();
    let scene: Vec<_> = probes.iter().map(|at| SceneObject::at(TREE, at.to_array())).collect();
    let [south_west, north_west, south_east, north_east] = [0, 1, 9, 10];
    let check = |corners: &[usize], is_road: fn(f32, f32) -> bool| {
        let mut ground = corner_plot();
        corners.iter().for_each(|&corner| ground.words[corner] |= 1);
        let expected: Vec<_> = probes.iter().copied().filter(|at| !is_road(at.x, at.y)).collect();
        assert_eq!(places(&grown(ground, &scene)), expected, "{corners:?}");
    };
    check(&[], |_, _| false);
    check(&[south_west], |x, y| x + y < 5.0);
    check(&[south_east], |x, y| 24.0 - x + y < 5.0);
    check(&[south_west, south_east], |_, y| y < 5.0);
    check(&[south_west, north_west], |x, _| x < 5.0);
    check(&[north_west, north_east], |_, y| y > 19.0);
    check(&[south_west, north_east], |x, y| (x - y).abs() < 5.0);
    check(&[south_east, north_west], |x, y| (x + y - 24.0).abs() < 5.0);
    check(&[south_west, south_east, north_east], |x, y| y < 5.0 || x > 19.0);
    check(&[south_west, south_east, north_west, north_east], |_, _| true);
}

#[test]
fn nothing_grows_in_a_landcell_that_holds_a_building() {
    let scene = [[97.0, 119.0], [95.0, 119.0]].map(|offset| SceneObject::at(TREE, offset));
    assert_eq!(places(&sound(homestead().asset(GROVE, list(&scene))).objects[2..]), [vec2(95.0, 119.0)]);
}

#[test]
fn an_object_keeps_to_its_slopes_and_may_face_uphill() {
    // It rises 1 m in 2 to the east, so the normal's z is 0.894.
    let hillside = Ground { heights: array::from_fn(|index| (index / 9 * 6) as u8), ..corner_plot() };
    let tree = SceneObject { is_aligned: true, max_degrees: 90.0, ..SceneObject::at(TREE, [10.0, 12.0]) };
    let scene = [[0.9, 1.0], [0.89, 0.9], [0.0, 0.89]].map(|slope| SceneObject { slope, ..tree });
    let objects = grown(hillside, &scene);
    assert_eq!(objects.len(), 1);
    assert!(objects[0].transform.position.abs_diff_eq(vec3(10.0, 12.0, 5.0), 1e-5));
    assert!((objects[0].transform.rotation * Vec3::Y).abs_diff_eq(Vec3::X, 1e-6));
}

#[test]
fn an_object_stands_on_the_triangle_beneath_it() {
    // This landcell's hash is 0xFED910E3, so its diagonal runs from south-west to north-east.
    let mut ground = corner_plot();
    ground.heights[9] += 12;
    let objects = grown(ground, &[[18.0, 6.0], [6.0, 12.0]].map(|offset| SceneObject::at(TREE, offset)));
    let heights = vec2(objects[0].transform.position.z, objects[1].transform.position.z);
    assert!(heights.abs_diff_eq(vec2(32.0, 20.0), 1e-5), "{heights}");
}

#[test]
fn an_object_whose_bounds_cross_the_blocks_edge_is_dropped() {
    let of = |part| Setup { parts: vec![part], sorting_radius: 5.0, ..Setup::default() };
    let (cylinders, spheres) = (vec![[0.0, 0.0, 0.0, 3.0, 1.0]], vec![[0.0, 0.0, 0.0, 1.0]]);
    // The shell has a physics tree of radius 4.
    for (model, setup, nearest) in [
        (LAMP, of(PLANK), 0.5),
        (LAMP, Setup { spheres: spheres.clone(), ..of(PLANK) }, 5.5),
        (LAMP, Setup { cylinders: cylinders.clone(), spheres, ..of(PLANK) }, 3.5),
        (LAMP, Setup { cylinders, ..of(SHELL) }, 5.5),
        (SHELL, of(PLANK), 4.5),
    ] {
        let scene = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5].map(|x| SceneObject::at(model, [x, 12.0]));
        let block = sound(wilderness(corner_plot()).asset(GROVE, list(&scene)).asset(LAMP, setup));
        assert_eq!(places(&block.objects)[0], vec2(nearest, 12.0));
    }
}
