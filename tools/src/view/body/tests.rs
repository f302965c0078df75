//! The body on stairs, on slopes, at walls and in houses.

use std::f32::consts::TAU;

use framewalk::files;
use framewalk::glam::{Vec2, vec3};
use framewalk::{
    Aabb, BlockDesc, BlockId, Material, Mesh, MeshDesc, ObjectDesc, Settings, TerrainDesc, Transform,
};

use framewalk_fixtures::scenes;

use super::*;

const BLOCK: BlockId = BlockId::new(9, 9);
const START: Vec3 = Vec3::new(50.0, 50.0, 0.0);

fn push_box(desc: &mut MeshDesc, material: &Material, hull: Aabb) {
    let half = hull.max - hull.center();
    for axis in 0..3 {
        for side in [-1.0, 1.0] {
            let [out, u, v] = [0, 1, 2].map(|next| Vec3::AXES[(axis + next) % 3] * half);
            let face = [-u - v * side, u - v * side, u + v * side, -u + v * side];
            desc.push_polygon(material, &face.map(|corner| hull.center() + out * side + corner));
        }
    }
}

/// Ground that rises northward by `slope`, with boxes on it whose corners are relative to the start.
fn yard(slope: f32, boxes: impl IntoIterator<Item = [Vec3; 2]>) -> (World, Body) {
    let (mut block, mut mesh, stone) = (BlockDesc::new(BLOCK), MeshDesc::default(), Material::default());
    boxes.into_iter().for_each(|[min, max]| push_box(&mut mesh, &stone, Aabb { min, max }));
    let heights = std::array::from_fn(|vertex| ((vertex % 9) as f32 * 24.0 - START.y) * slope);
    block.terrain = Some(TerrainDesc::new(heights, stone));
    block.objects.push(ObjectDesc::new(Mesh::new(&mesh).unwrap(), Transform::at(START), None));
    let mut world = World::new(Settings::default());
    world.insert_block(block.build().unwrap());
    let body = Body::standing_at(&world, Location::outdoors(BLOCK, START));
    (world, body)
}

/// Where the feet are, relative to the start, after walking so.
fn walk((world, body): &mut (World, Body), velocity: Vec3, seconds: f32) -> Vec3 {
    body.advance(world, velocity, seconds).unwrap();
    body.feet(world).point_in(BLOCK) - START
}

#[track_caller]
fn assert_near(feet: Vec3, expected: Vec3) {
    assert!(feet.abs_diff_eq(expected, 0.1), "{feet} is not {expected}");
}

#[test]
fn it_climbs_stairs_and_comes_down_them_on_its_feet() {
    let step = |n: u8| [vec3(-1.0, 1.0 + 0.25 * f32::from(n), 0.0), vec3(1.0, 9.0, 0.2 * f32::from(n + 1))];
    let mut yard = yard(0.0, (0..10).map(step));
    assert_near(walk(&mut yard, Vec3::Y * 3.0, 2.0), vec3(0.0, 6.0, 2.0));
    for _ in 0..20 {
        walk(&mut yard, Vec3::NEG_Y * 3.0, 0.1);
        assert!(yard.1.ground().is_some());
    }
    assert_near(walk(&mut yard, Vec3::ZERO, 0.1), Vec3::ZERO);
}

#[test]
fn it_follows_a_hillside() {
    assert_near(walk(&mut yard(0.5, []), Vec3::Y * 4.0, 10.0), vec3(0.0, 40.0, 20.0));
}

#[test]
fn it_slides_along_a_wall_a_table_and_a_beam_at_its_head() {
    for [bottom, top] in [[0.0, 3.0], [0.0, 0.8], [1.3, 1.5]] {
        let mut yard = yard(0.0, [[vec3(-9.0, 1.0, bottom), vec3(9.0, 2.0, top)]]);
        assert_near(walk(&mut yard, vec3(2.0, 2.0, 0.0), 2.0), vec3(4.0, 1.0 - RADIUS, 0.0));
    }
}

#[test]
fn it_jumps_onto_a_crate_and_falls_off_the_far_side() {
    let mut yard = yard(0.0, [[vec3(-1.0, 1.0, 0.0), vec3(1.0, 4.0, 0.9)]]);
    yard.1.jump();
    assert_near(walk(&mut yard, Vec3::Y * 2.0, 1.5), vec3(0.0, 3.0, 0.9));
    assert_near(walk(&mut yard, Vec3::Y * 2.0, 1.5), vec3(0.0, 6.0, 0.0));
}

#[test]
fn it_is_lost_once_it_has_walked_off_the_world() {
    let mut yard = yard(0.0, []);
    walk(&mut yard, Vec3::NEG_X * 8.0, 6.0);
    assert!(!yard.1.is_lost());
    walk(&mut yard, Vec3::NEG_X * 8.0, 6.0);
    assert!(yard.1.is_lost());
}

#[test]
fn roaming_a_house_it_goes_through_no_wall_or_floor() {
    let mut world = World::new(Settings::default());
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/worlds/cottage.world.json");
    files::read_world(file).unwrap().blocks.into_iter().for_each(|block| world.insert_block(block));
    let rooms: Vec<_> = world.blocks().flat_map(|block| world.cells(block)).collect();
    let (mut random, mut crossings) = (fastrand::Rng::with_seed(4), 0);
    for room in rooms.iter().cycle().take(30) {
        let middle = Location::in_cell(room.id, room.transform.apply(room.bounds.center()));
        let Some(floor) = world.pick(middle, Vec3::NEG_Z, 10.0) else { continue };
        let mut body = Body::standing_at(&world, floor.location);
        for _ in 0..20 {
            let (before, velocity) = (body.hip.cell(), Vec2::from_angle(random.f32() * TAU) * 8.0);
            if random.bool() {
                body.jump();
            }
            body.advance(&world, velocity.extend(0.0), 0.5).unwrap();
            assert_eq!(world.cell_at(body.hip), body.hip.cell(), "{:?}", body.hip);
            assert!(!body.is_lost());
            crossings += usize::from(body.hip.cell() != before);
        }
    }
    assert!(crossings > 20, "{crossings}");
}

#[test]
fn it_walks_arwics_tour_from_the_gate_to_the_cellar_and_upstairs() {
    let (world, scene) = scenes::open("arwic", Settings::default()).unwrap();
    let (block, waypoints) = (scene.path.block, &scene.path.waypoints);
    let gate = world.pick(Location::in_block(block, waypoints[0].eye), Vec3::NEG_Z, 3.0).unwrap();
    let mut body = Body::standing_at(&world, gate.location);
    // From there on the path flies out of a window.
    let last = scene.tour.iter().find(|pose| pose.name == "gallery-next-door").unwrap().camera.eye.point();
    for eye in waypoints.iter().map(|waypoint| waypoint.eye).take_while(|&eye| eye != last) {
        let to_go = |body: &Body| eye - body.feet(&world).point_in(block);
        for _ in 0..400 {
            let velocity = (to_go(&body).with_z(0.0) * 10.0).clamp_length_max(3.5);
            body.advance(&world, velocity, if velocity.length() > 0.1 { 0.05 } else { 0.0 }).unwrap();
        }
        let left = to_go(&body);
        assert!(left.truncate().length() < 0.4 && (1.0..2.2).contains(&left.z), "{left} short of {eye}");
    }
}
