//! Rays and spheres at seams, doors, hatches and overlapping rooms.

use framewalk::Destination::{Cell, Outside};
use framewalk::glam::{Quat, Vec2, Vec3, vec2, vec3};
use framewalk::{
    Billboard, BuildingDesc, Camera, Level, Location, ObjectDesc, ObjectId, PortalDesc, PortalId, Surface,
    Transform,
};

use crate::build::*;

#[test]
fn a_sphere_on_or_in_the_floor_slides_over_every_seam_and_can_leave_but_not_sink() {
    for (turn, depth) in (0..20).flat_map(|turn| [(turn, 0.0), (turn, 0.0001), (turn, 0.02)]) {
        let at = Transform { position: DOOR, rotation: Quat::from_rotation_z(turn as f32 * 0.37) };
        let mut block = flat_block(HOME, DOOR.z);
        add_house(&mut block, at, 0x100);
        let (world, along) = (world_of([block]), |y| at.apply(vec3(0.2, y, 0.4 - depth)));
        // It also rubs along the doorway's side.
        let hall = (-30..50).fold(outdoors(along(-30.0)), |from, step| {
            let sweep = world.move_sphere(from, along(step as f32 * 0.07), 0.4).unwrap();
            assert_eq!(sweep.hit, None, "turn {turn}, {depth} m deep");
            sweep.end
        });
        assert_eq!(hall.cell(), Some(HOME.cell(0x101)));
        assert_eq!(world.move_sphere(hall, hall.point() + Vec3::Z, 0.4).unwrap().hit, None);
        let sinking = world.move_sphere(hall, hall.point() + vec3(0.3, 0.2, -1.0), 0.4).unwrap();
        assert_near(sinking.end.point(), hall.point());
        assert_near(sinking.hit.unwrap().normal, Vec3::Z);
    }
}

#[test]
fn tiny_pushes_do_not_add_up_to_a_way_through_a_wall() {
    let world = dungeon([room(0x100, span([0.0; 3], [4.0; 3]), &[])]);
    let pushed = |step: fn(f32) -> Vec3| {
        let push = |at: Location, count| {
            world.move_sphere(at, at.point() + step((count % 2) as f32 - 0.5), 0.3).unwrap().end
        };
        (0..5000).fold(indoors(0x100, vec3(0.3, 2.0, 2.0)), push).point().x
    };
    assert!(pushed(|_| Vec3::X * -0.0001) > 0.299);
    assert!(pushed(|sway| vec3(-0.0001, sway, 0.0)) > 0.149);
}

#[test]
fn a_sphere_goes_down_a_hatch_in_the_ground_but_not_through_the_ground_beside_it() {
    let (mut block, hatch) = (flat_block(HOME, 0.0), span([49.0, 49.0, 0.0], [51.0, 51.0, 0.0]));
    block.cells.push(room(0x100, span([49.0, 49.0, -4.0], [51.0, 51.0, 0.0]), &[(hatch, Outside)]));
    let way_in = PortalDesc::new(rectangle(hatch, Vec3::Z), Cell(0x100));
    block.buildings.push(BuildingDesc::new(Transform::IDENTITY, mesh(&[]), vec![way_in]));
    let world = world_of([block]);
    let drop = |x| world.move_sphere(outdoors(vec3(x, 50.0, 3.0)), vec3(x, 50.0, -9.0), 0.3).unwrap();
    assert_eq!(
        (drop(50.0).end.cell(), drop(52.0).hit.unwrap().surface),
        (Some(HOME.cell(0x100)), Surface::Terrain)
    );
    assert_near(drop(50.0).end.point(), vec3(50.0, 50.0, -3.7));
    assert_near(drop(50.9).end.point(), vec3(50.9, 50.0, 0.08_f32.sqrt()));
    let up = world.move_sphere(drop(50.0).end, vec3(50.0, 50.0, 3.0), 0.3).unwrap();
    assert_eq!((up.end, up.hit), (outdoors(vec3(50.0, 50.0, 3.0)), None));
}

#[test]
fn a_room_that_overlaps_another_is_met_only_through_its_portal() {
    let door = span([-1.0, 0.0, 0.0], [1.0, 0.0, 2.0]);
    let trespasser = rectangle(span([-3.0, -3.0, 0.0], [3.0, -3.0, 3.0]), Vec3::NEG_Y * 9.0);
    let world = dungeon([
        room(0x100, span([-3.0, -5.0, 0.0], [3.0, 0.0, 3.0]), &[(door, Cell(0x101))]),
        room_with(0x101, span([-3.0, 0.0, 0.0], [3.0, 5.0, 3.0]), &[(door, Cell(0x100))], &[trespasser]),
    ]);
    let from = indoors(0x100, vec3(0.0, -4.0, 1.0));
    assert_near(world.move_sphere(from, vec3(0.0, 9.0, 1.0), 0.3).unwrap().end.point(), vec3(0.0, 4.7, 1.0));
    assert_eq!(world.pick(from, Vec3::Y, 99.0).unwrap().location, indoors(0x101, vec3(0.0, 5.0, 1.0)));
}

#[test]
fn a_closed_door_stops_a_sphere_and_a_ray_names_its_leaf() {
    let mut block = street();
    block.buildings[0].portals[0].closed = true;
    let leaf = mesh(&outside(span([-0.6, 0.05, 0.0], [0.0, 0.1, 2.2]), &[]));
    let mut leaf = ObjectDesc::new(leaf, Transform::at(DOOR), None);
    leaf.model.passable = true;
    block.objects.push(leaf);
    let (world, before) = (world_of([block]), |x| outdoors(DOOR + vec3(x, -2.0, 1.0)));
    let portal = Surface::Portal(PortalId::Building { block: HOME, building: 0, index: 0 });
    let leaf = Surface::Object { object: ObjectId::Static { block: HOME, index: 0 }, part: 0 };
    assert_eq!([-0.3, 0.3].map(|x| world.pick(before(x), Vec3::Y, 9.0).unwrap().surface), [leaf, portal]);
    let sweep = world.move_sphere(before(0.0), DOOR + vec3(0.0, 2.0, 1.0), 0.3).unwrap();
    assert_eq!(sweep.hit.unwrap().surface, portal);
    assert_near(sweep.end.point(), DOOR + vec3(0.0, -0.3, 1.0));
}

#[test]
fn a_billboard_faces_every_ray_and_stops_no_sphere() {
    let card = mesh(&[rectangle(span([-1.0, 0.0, -1.0], [1.0, 0.0, 1.0]), Vec3::NEG_Y)]);
    let card =
        card.with_ladder(vec![Level::new(Some(card.clone()), [9.0; 3]).with_billboard(Billboard::AboutZ)]);
    let mut block = flat_block(HOME, 0.0);
    block.objects.push(ObjectDesc::new(card.unwrap(), Transform::at(DOOR), None));
    let world = world_of([block]);
    for side in [Vec3::X, Vec3::Y, Vec3::NEG_Y] {
        assert_near(world.pick(outdoors(DOOR + side * 5.0), -side, 9.0).unwrap().normal, side);
        assert_eq!(world.move_sphere(outdoors(DOOR + side * 5.0), DOOR - side, 0.3).unwrap().hit, None);
    }
}

#[test]
fn no_ray_slips_between_the_ground_s_triangles() {
    let world = world_of([flat_block(HOME, 0.0)]);
    for step in 0..400 {
        let seam = vec3(6.0 * (1 + step / 20) as f32, 6.0 * (1 + step % 20) as f32, 0.0);
        for eye in [seam + Vec3::Z, vec3(3.3, 170.1, 40.0)] {
            assert_near(world.pick(outdoors(eye), seam - eye, 999.0).unwrap().location.point(), seam);
        }
    }
}

#[test]
fn the_ray_through_a_pixel_spans_the_field_of_view() {
    let mut camera = Camera::new(outdoors(DOOR), Vec3::X, [200, 100]);
    camera.fov_y = 90_f32.to_radians();
    assert_near(camera.ray_through(vec2(100.0, 50.0)).unwrap(), Vec3::X);
    assert_near(camera.ray_through(Vec2::ZERO).unwrap(), vec3(1.0, 2.0, 1.0).normalize());
    assert_eq!(camera.ray_through(Vec2::NAN), None);
    camera.viewport = [0, 100];
    assert_eq!(camera.ray_through(Vec2::ZERO), None);
}
