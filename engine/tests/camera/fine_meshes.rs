//! Queries where trees do the searching: meshes of many triangles, many buildings and windows, and cut land.

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::{
    BlockDesc, BlockId, BuildingDesc, Destination, Location, Material, MaterialDesc, ObjectDesc, Part,
    PortalDesc, Surface, Transform, World,
};
use framewalk_fixtures::tiled::{ell_mesh, ell_room, floor_point};

use crate::build::*;

fn direction(rng: &mut fastrand::Rng) -> Vec3 {
    (vec3(rng.f32(), rng.f32(), rng.f32()) - 0.5).normalize()
}

#[test]
fn a_stretched_two_sided_object_is_met_alike_however_finely_it_is_tiled() {
    let mut two_sided = MaterialDesc::default();
    two_sided.two_sided = true;
    let material = Material::new(two_sided);
    let at =
        Transform { position: vec3(90.0, 90.0, 20.0), rotation: Quat::from_scaled_axis(vec3(0.3, 0.5, 1.0)) };
    let scale = vec3(0.2, 1.0, 2.5);
    let [coarse, fine] = [1, 8000].map(|triangles| {
        let mut block = BlockDesc::new(HOME);
        block.objects.push(ObjectDesc::new(
            Part::new(ell_mesh(triangles, &material)).with_scale(scale),
            at,
            None,
        ));
        world_of([block])
    });
    let (mut rng, mut hits) = (fastrand::Rng::with_seed(1), [0; 2]);
    for _ in 0..400 {
        let target = at.apply((floor_point(&mut rng) + Vec3::Z * 5.0) * scale);
        let (way, radius) = (direction(&mut rng), 0.05 + rng.f32() * 0.1);
        let from = outdoors(if rng.bool() { target } else { target - way * 60.0 });
        let distances = |world: &World| {
            let sweep = world.move_sphere(from, from.point() + way * 70.0, radius).unwrap();
            [world.pick(from, way, 70.0), sweep.hit].map(|hit| hit.unwrap().distance)
        };
        let (expected, found) = (distances(&coarse), distances(&fine));
        assert!(
            (0..2).all(|query| (expected[query] - found[query]).abs() < 0.002),
            "{expected:?} and {found:?}"
        );
        hits[usize::from(from.point() == target)] += 1;
    }
    assert!(hits[0] > 100 && hits[1] > 100);
}

#[test]
fn a_sphere_slides_over_a_fine_floor_whose_points_are_in_the_room_and_nothing_is_allocated() {
    let (world, mut rng) = (dungeon([ell_room(20_000)]), fastrand::Rng::with_seed(2));
    let counted = allocation_counter::measure(|| {
        for _ in 0..200 {
            let foot = floor_point(&mut rng);
            let from = indoors(0x100, foot + Vec3::Z * 0.4);
            let step = direction(&mut rng).with_z(0.0) * 0.5;
            assert_eq!(world.move_sphere(from, from.point() + step, 0.4).unwrap().hit, None);
            let floor = world.pick(from, step - Vec3::Z, 9.0).unwrap().location;
            assert_eq!(world.cell_at(Location::in_block(HOME, floor.point())), from.cell());
        }
    });
    assert_eq!(counted.count_total, 0);
}

#[test]
fn a_ray_goes_in_by_each_of_many_windows_of_each_of_many_buildings() {
    let body = span([0.0, 0.0, 0.0], [40.0, 4.0, 3.0]);
    let windows: Vec<_> =
        (0..40).map(|x| span([x as f32 + 0.2, 0.0, 1.0], [x as f32 + 0.8, 0.0, 2.0])).collect();
    let site = |number: u16| vec3(f32::from(number % 4) * 45.0, f32::from(number / 4) * 9.0 + 5.0, 0.0);
    let mut block = flat_block(HOME, 0.0);
    let exits: Vec<_> = windows.iter().map(|&window| (window, Destination::Outside)).collect();
    let (inside, shell) = (room(0x100, body, &exits), mesh(&outside(body, &windows)));
    for number in 0..80 {
        let mut cell = inside.clone();
        (cell.number, cell.transform) = (0x100 + number, Transform::at(site(number)));
        let to = Destination::Cell(cell.number);
        let portals = windows.iter().map(|&window| PortalDesc::new(rectangle(window, Vec3::NEG_Y), to));
        block.buildings.push(BuildingDesc::new(cell.transform, shell.clone(), portals.collect()));
        block.cells.push(cell);
    }
    let world = world_of([block]);
    for (number, window) in (0..80).flat_map(|number| windows.iter().map(move |window| (number, window))) {
        let street = outdoors(site(number) + window.center() - Vec3::Y);
        let hit = world.pick(street, Vec3::Y, 99.0).unwrap();
        assert_eq!((hit.surface, hit.distance), (Surface::Cell(HOME.cell(0x100 + number)), 5.0));
        assert_eq!(world.move_point(hit.location, street.point()), street);
    }
}

#[test]
fn a_ray_finds_a_block_beyond_empty_ones() {
    let far = BlockId::new(0x60, 0x70);
    let world = world_of([flat_block(far, 0.0)]);
    let (from, target) = (vec3(5.0, 5.0, 900.0), far.offset_from(HOME) + vec3(3.0, 3.0, 0.0));
    let hit = world.pick(outdoors(from), target - from, f32::INFINITY).unwrap();
    assert!(
        hit.location.block() == far && hit.location.point().distance(vec3(3.0, 3.0, 0.0)) < 0.05,
        "{hit:?}"
    );
}

#[test]
fn the_land_stops_a_sphere_at_the_door_of_a_sunken_room_and_is_not_in_the_room() {
    let (body, door) = (span([0.0, 0.0, -1.0], [8.0, 8.0, 3.0]), span([3.0, 0.0, -1.0], [5.0, 0.0, 2.0]));
    let mut block = flat_block(HOME, DOOR.z);
    let mut cell = room(0x100, body, &[(door, Destination::Outside)]);
    cell.transform = Transform::at(DOOR);
    let entrance = PortalDesc::new(rectangle(door, Vec3::NEG_Y), Destination::Cell(0x100));
    block.buildings.push(BuildingDesc::new(cell.transform, mesh(&outside(body, &[door])), vec![entrance]));
    block.cells.push(cell);
    let world = world_of([block]);

    let hit = world.pick(outdoors(DOOR + vec3(4.0, -1.0, 1.0)), vec3(0.0, 2.0, -1.0), 99.0).unwrap();
    assert_near(hit.location.point(), DOOR + vec3(4.0, 3.0, -1.0));
    let from = indoors(0x100, DOOR + vec3(4.0, 3.0, 0.3));
    let sweep = world.move_sphere(from, from.point() - Vec3::Y * 6.0, 0.5).unwrap();
    assert_eq!(sweep.hit.unwrap().surface, Surface::Terrain);
    assert_near(sweep.end.point(), DOOR + vec3(4.0, 0.4, 0.3));
}

#[test]
#[cfg(feature = "gltf")]
fn every_floor_point_of_the_example_house_is_in_its_room() {
    let house =
        framewalk::gltf::read(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house/house.glb")).unwrap();
    let (mut world, mut rng, mut floors) = (World::default(), fastrand::Rng::with_seed(3), 0);
    house.blocks.iter().for_each(|block| world.insert_block(block.clone()));
    for (block, cell) in world.blocks().flat_map(|block| world.cells(block).map(move |cell| (block, cell))) {
        for _ in 0..500 {
            let local =
                cell.bounds.min + (cell.bounds.max - cell.bounds.min) * vec3(rng.f32(), rng.f32(), rng.f32());
            let from = Location::in_block(block, cell.transform.apply(local));
            let hit = world.pick(from, Vec3::NEG_Z, 9.0).filter(|_| world.cell_at(from) == Some(cell.id));
            // The floors are 0.3 m and 3.3 m up, and the stairs and the furniture at other heights.
            let is_on_floor =
                |point: Vec3| (point.z - 0.3 - 3.0 * ((from.point().z - 0.3) / 3.0).floor()).abs() < 0.001;
            if let Some(hit) =
                hit.filter(|hit| is_on_floor(hit.location.point()) && hit.location.cell() == Some(cell.id))
            {
                assert_eq!(
                    world.cell_at(Location::in_block(block, hit.location.point())),
                    Some(cell.id),
                    "{hit:?}"
                );
                floors += 1;
            }
        }
    }
    assert!(floors > 1000, "{floors}");
}
