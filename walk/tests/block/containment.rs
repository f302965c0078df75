//! The cell at a point.

use framewalk_walk::*;
use glam::{Quat, Vec2, Vec3, vec2, vec3};

use crate::shapes::*;

fn hall() -> Faces {
    prism(&rectangle(Vec2::ZERO, Vec2::splat(8.0)), [0.0, 5.0])
}

#[test]
fn a_room_without_portals_holds_its_inside_and_no_more() {
    let block = block_of(vec![room(0, &hall())]).build().unwrap();
    assert_eq!(
        [vec3(4.0, 4.0, 1.0), vec3(4.0, 8.1, 1.0)].map(|point| cell_at(&block, point)),
        [Some(0), None]
    );
}

#[test]
fn the_space_under_open_stairs_is_in_the_room() {
    let [a, b, c, d] = [vec3(3.0, 1.0, 0.0), vec3(5.0, 1.0, 0.0), vec3(5.0, 7.0, 3.0), vec3(3.0, 7.0, 3.0)];
    let stairs = vec![vec![a, b, c, d], vec![a, d, d.with_z(0.0)], vec![b, c.with_z(0.0), c]];
    let block = block_of(vec![room(0, &[hall(), stairs].concat())]).build().unwrap();
    for point in [vec3(4.0, 5.5, 1.7), vec3(4.0, 2.0, 0.1), vec3(3.1, 4.0, 0.0), vec3(4.0, 4.0, 1.5)] {
        assert_eq!(cell_at(&block, point), Some(0), "{point}");
    }
}

#[test]
fn a_closet_that_is_a_cell_wins_over_the_hall_round_it() {
    let closet = prism(&rectangle(Vec2::splat(3.0), Vec2::splat(4.0)), [0.0, 2.5]);
    let hall = [hall(), inverted(closet[1..].to_vec())].concat();
    let block = block_of(vec![room(0, &hall), room(1, &closet)]).build().unwrap();
    let point = vec3(3.5, 3.5, 1.0);
    assert_eq!(cell_at(&block, point), Some(1));
    assert!(!block.cells.contains(CellIndex(0), &block.portals, point));
}

#[test]
fn a_point_on_a_floor_is_in_the_room_over_it() {
    let mut rng = fastrand::Rng::with_seed(1);
    for plan in [ell(8.0), rectangle(Vec2::ZERO, Vec2::splat(8.0))] {
        let at = Transform { position: vec3(150.3, 77.7, 31.9), rotation: Quat::from_rotation_z(0.7) };
        let mut storeys = vec![room(0, &prism(&plan, [0.0, 3.0])), room(1, &prism(&plan, [3.0, 6.0]))];
        storeys.iter_mut().for_each(|storey| storey.transform = at);
        let block = block_of(storeys).build().unwrap();
        for _ in 0..200 {
            let spot = vec2(rng.f32() * 8.0, rng.f32() * 4.0);
            let found = [0.0, 3.0, 6.0, -0.01].map(|z| cell_at(&block, at.apply(spot.extend(z))));
            assert_eq!(found, [Some(0), Some(1), Some(1), None], "{spot}");
        }
    }
}

#[test]
fn an_ell_holds_just_its_inside_however_its_walls_are_made() {
    let mut two_sided = MaterialDesc::default();
    two_sided.two_sided = true;
    let faces = prism(&ell(8.0), [0.0, 3.0]);
    let shuffled = [inverted(faces[..4].to_vec()), faces[4..].to_vec()].concat();
    let outer: Vec<_> = ell(8.4)
        .into_iter()
        .map(|point| point - 0.2 + Vec2::splat(0.2) * f32::from(point == Vec2::splat(4.2)))
        .collect();
    let shells = [
        ("closed", mesh(&faces)),
        ("without a ceiling", mesh(&[&faces[..1], &faces[2..]].concat())),
        ("without a floor", mesh(&faces[1..])),
        ("two-sided", mesh_in(&Material::new(two_sided), &shuffled)),
        ("solid", mesh(&[faces.clone(), inverted(prism(&outer, [-0.2, 3.2]))].concat())),
    ];
    let mut rng = fastrand::Rng::with_seed(2);
    for (name, shell) in shells {
        let block = block_of(vec![CellDesc::new(0x100, Some(shell), Vec::new())]).build().unwrap();
        for _ in 0..300 {
            let point = vec3(rng.f32() * 8.0, rng.f32() * 8.0, 0.8 + rng.f32() * 1.4);
            let is_inside = point.x.min(point.y) < 4.0;
            assert_eq!(cell_at(&block, point).is_some(), is_inside, "{name}, {point}");
        }
    }
}

#[test]
fn a_room_with_no_shell_reaches_as_far_as_its_portals_and_objects() {
    let door = PortalDesc::new(hall()[2].clone(), Destination::Outside);
    let mut desc = block_of(vec![CellDesc::new(0x100, None, vec![door])]);
    let held =
        |block: &BuiltBlock| [-1.0, 2.0, 30.0, 500.0].map(|y| cell_at(block, vec3(4.0, y, 1.0)).is_some());
    assert_eq!(held(&desc.clone().build().unwrap()), [false, true, false, false]);
    desc.objects.push(ObjectDesc::new(mesh(&hall()), Transform::at(Vec3::Y * 28.0), Some(0x100)));
    let block = desc.build().unwrap();
    assert_eq!(held(&block), [false, true, true, false]);
    assert_eq!(held(&block.describe().build().unwrap()), [false, true, true, false]);
}

#[test]
fn a_given_volume_is_in_the_bounds_which_are_finite_even_if_it_is_open() {
    let tower = prism(&rectangle(Vec2::ZERO, Vec2::splat(8.0)), [0.0, 100.0]);
    let planes: Vec<_> = tower.iter().map(|face| Plane::of_polygon(face).unwrap()).collect();
    let top = |planes: &[Plane]| {
        let mut cell = room(0, &tower[..1]);
        (cell.volume, cell.transform) = (Some(planes.to_vec()), site());
        let block = block_of(vec![cell]).build().unwrap();
        assert_eq!(cell_at(&block, site().apply(vec3(4.0, 4.0, 20.0))), Some(0));
        block.cells.bounds[0].max.round()
    };
    assert_eq!(top(&planes), vec3(100.0, 100.0, 100.0));
    assert_eq!(top(&planes[..1]), vec3(124.0, 124.0, 24.0));
}

#[test]
fn each_room_of_a_grid_in_three_dimensions_is_found() {
    let corner =
        |row: u16| vec3((row % 7).into(), (row / 7 % 7).into(), (row / 49).into()) * vec3(8.0, 8.0, 5.0);
    let shell = mesh(&hall());
    let rooms = (0..343).map(|row| {
        let mut cell = CellDesc::new(0x100 + row, Some(shell.clone()), Vec::new());
        cell.transform = Transform::at(corner(row));
        cell
    });
    let block = block_of(rooms.collect()).build().unwrap();
    for row in 0..343 {
        let point = corner(row) + 1.0;
        assert_eq!(cell_at(&block, point), Some(row.into()));
        assert!(block.cells_meeting(Aabb { min: point, max: point }).eq([CellIndex(row.into())]));
    }
}
