//! Which cells list an object under modern rules.

use fastrand::Rng;
use framewalk::glam::{EulerRot, Quat, Vec3, vec3};
use framewalk::*;

use crate::village::*;

const FIRST: ObjectId = ObjectId::Static { block: HOME, index: 0 };

/// The cells that list an object, with `None` once for all landcells.
fn spaces(world: &World, object: impl Into<ObjectId>) -> Vec<Option<CellId>> {
    let mut cells: Vec<_> =
        world.cells_of(object).map(|cell| Some(cell).filter(|cell| cell.is_interior())).collect();
    cells.sort();
    cells.dedup();
    cells
}

/// A model of a box between two corners, whose shape says nothing of it.
fn slab(min: Vec3, max: Vec3) -> Model {
    let part = Part::new(crate_of(&Material::default(), max - min));
    let mut model = Model::from(part.with_transform(Transform::at(min.midpoint(max).with_z(min.z))));
    model.shape = Shape::HomeCell;
    model
}

fn spaces_in(mut block: BlockDesc, cell: Option<CellId>, min: Vec3, max: Vec3) -> Vec<Option<CellId>> {
    let origin = match cell {
        Some(HALL) => vec3(0.0, 2.0, 1.0),
        Some(_) => vec3(0.0, 6.0, 1.0),
        None => vec3(19.0, 2.0, 1.0),
    };
    let transform = Transform::at(HOUSE + origin);
    block.objects.push(ObjectDesc::new(
        slab(min - origin, max - origin),
        transform,
        cell.map(CellId::number),
    ));
    spaces(&world_of(Rules::Modern, block), FIRST)
}

/// The spaces of a box, given in the house's space.
fn in_the_house(cell: Option<CellId>, min: Vec3, max: Vec3) -> Vec<Option<CellId>> {
    spaces_in(homestead(HOME, HOUSE), cell, min, max)
}

#[test]
fn a_beam_through_the_wall_is_listed_on_both_sides_whichever_is_its_home() {
    let (min, max) = (vec3(1.0, 2.0, 1.0), vec3(5.0, 2.2, 1.2));
    for home in [None, Some(HALL)] {
        assert_eq!(in_the_house(home, min, max), [None, Some(HALL)]);
    }
    assert_eq!(in_the_house(None, vec3(1.0, 6.0, 1.0), vec3(5.0, 6.0, 2.0)), [None, Some(BEDROOM)]);
}

#[test]
fn crossing_the_plane_of_a_door_beside_the_opening_lists_nothing() {
    assert_eq!(in_the_house(None, vec3(2.5, -1.0, 0.0), vec3(3.5, 5.0, 2.0)), [None]);
}

#[test]
fn furniture_against_the_walls_or_sunk_into_a_thick_one_is_not_outdoors() {
    assert_eq!(in_the_house(Some(HALL), vec3(1.0, 1.0, 0.0), vec3(2.0, 2.0, 3.0)), [Some(HALL)]);
    assert_eq!(in_the_house(Some(HALL), vec3(-2.0, 1.0, 0.0), vec3(2.0, 3.0, 0.0)), [Some(HALL)]);
    let with_thick_walls = || {
        let mut block = homestead(HOME, HOUSE);
        block.buildings[0].shell = house_shell(2.5);
        block
    };
    let sunk_to = |x| spaces_in(with_thick_walls(), Some(HALL), vec3(1.9, 1.0, 0.0), vec3(x, 2.0, 2.0));
    assert_eq!([2.4, 2.6].map(sunk_to), [vec![Some(HALL)], vec![None, Some(HALL)]]);
}

#[test]
fn a_mesh_that_lies_outside_its_room_altogether_is_listed_outdoors() {
    for west in [2.0, 30.0, 500.0] {
        let found = in_the_house(Some(HALL), vec3(west, 1.0, 0.5), vec3(west + 1.0, 2.0, 1.5));
        assert_eq!(found, [None, Some(HALL)]);
    }
}

#[test]
fn a_cellars_object_is_outdoors_once_it_pokes_up_through_the_land() {
    let poking_up_to = |top: f32| {
        let (mut block, floor) = (homestead(HOME, HOUSE - Vec3::Z * 4.0), vec3(0.0, 2.0, -4.0));
        block.buildings.clear();
        let post = crate_of(&Material::default(), vec3(0.2, 0.2, 4.0 + top));
        block.objects.push(ObjectDesc::new(post, Transform::at(HOUSE + floor), Some(HALL.number())));
        spaces(&world_of(Rules::Modern, block), FIRST)
    };
    assert_eq!([-0.5, 0.5].map(poking_up_to), [vec![Some(HALL)], vec![None, Some(HALL)]]);
}

#[test]
fn a_far_level_and_a_billboards_sweep_count() {
    let wide = crate_of(&Material::default(), vec3(6.0, 0.1, 1.0));
    let level = |mesh: &Mesh| Level::new(Some(mesh.clone()), [10.0; 3]);
    let long = crate_of(&Material::default(), vec3(0.1, 3.0, 1.0));
    let ladders = [
        (vec![level(&cube(0.5)), level(&wide)], vec![None, Some(HALL)]),
        (vec![level(&long)], vec![None]),
        (vec![level(&long).with_billboard(Billboard::AboutZ)], vec![None, Some(HALL)]),
    ];
    for (levels, expected) in ladders {
        let mut world = home_under(Rules::Modern);
        let beside = Location::outdoors(HOME, HOUSE + vec3(3.0, 2.0, 1.0));
        let sign = world.spawn(cube(0.5).with_ladder(levels).unwrap(), beside.into()).unwrap();
        assert_eq!(spaces(&world, sign), expected);
    }
}

#[test]
fn a_lance_is_listed_beyond_the_door_that_its_knight_is_not_in_and_the_rules_can_change() {
    let mut world = home_under(Rules::Retail);
    let knight = world.spawn(cube(0.5), on_path(-3.0).into()).unwrap();
    let lance = world.spawn(slab(Vec3::ZERO, vec3(0.1, 8.0, 0.1)), on_path(-9.0).into()).unwrap();
    world.attach(lance, knight, None, Transform::IDENTITY).unwrap();
    for _ in 0..2 {
        assert_eq!([spaces(&world, knight), spaces(&world, lance)], [[None], [None]]);
        world.set_settings(Settings::new(Rules::Modern));
        assert_eq!(spaces(&world, knight), [None]);
        assert_eq!(spaces(&world, lance), [None, Some(HALL), Some(BEDROOM)]);
        world.set_settings(Settings::new(Rules::Retail));
    }
}

#[test]
fn an_object_whose_mesh_is_over_an_absent_block_is_listed_in_its_own() {
    let (east, mut block) = (BlockId::new(101, 100), meadow(HOME));
    let model = slab(vec3(40.0, 0.0, 0.0), vec3(41.0, 1.0, 1.0));
    block.objects.push(ObjectDesc::new(model, Transform::at(vec3(180.0, 12.0, 10.0)), None));
    let mut world = world_of(Rules::Modern, block);
    assert!(world.cells_of(FIRST).eq([HOME.cell(57)]));
    world.insert_block(meadow(east).build().unwrap());
    assert!(world.cells_of(FIRST).eq([east.cell(9), HOME.cell(57)]));
}

#[test]
fn a_static_object_is_relisted_when_a_neighbour_comes_whose_room_overhangs_it() {
    let (east, mut block) = (BlockId::new(101, 100), meadow(HOME));
    block.objects.push(ObjectDesc::new(cube(1.0), Transform::at(vec3(191.0, 86.0, 10.0)), None));
    let mut world = world_of(Rules::Modern, block);
    for _ in 0..2 {
        assert_eq!(spaces(&world, FIRST), [None]);
        world.insert_block(homestead(east, HOUSE.with_x(0.5)).build().unwrap());
        assert_eq!(spaces(&world, FIRST), [None, Some(east.cell(0x101))]);
        world.remove_block(east);
    }
}

/// The homestead with a bedroom that is 20 m wide, and so far larger than the house.
fn with_a_wide_bedroom() -> BlockDesc {
    let mut block = homestead(HOME, HOUSE);
    block.cells[1].shell = Some(bedroom_shell(10.0));
    block
}

#[test]
fn a_room_that_is_larger_than_its_house_shares_objects_only_through_its_door() {
    let found = |cell, min, max| spaces_in(with_a_wide_bedroom(), cell, min, max);
    let (across_the_houses_wall, beside_the_house) =
        ([vec3(1.0, 5.0, -0.1), vec3(5.0, 6.0, 1.0)], [vec3(4.0, 5.0, 0.0), vec3(5.0, 6.0, 1.0)]);
    for [min, max] in [across_the_houses_wall, beside_the_house] {
        assert_eq!([found(Some(BEDROOM), min, max), found(None, min, max)], [[Some(BEDROOM)], [None]]);
    }
    assert_eq!(found(Some(HALL), vec3(0.0, 3.0, 1.0), vec3(1.0, 5.0, 2.0)), [Some(HALL), Some(BEDROOM)]);
    let through_the_roof = found(Some(BEDROOM), vec3(0.0, 6.0, 1.0), vec3(1.0, 7.0, 5.0));
    assert_eq!(through_the_roof, [None, Some(BEDROOM)]);
}

#[test]
fn a_lantern_that_is_held_through_a_door_is_listed_beyond_it_in_another_zone() {
    let mut world = world_of(Rules::Modern, with_a_wide_bedroom());
    let [porter, lantern] = [(); 2].map(|()| world.spawn(cube(0.2), on_path(3.0).into()).unwrap());
    world.attach(lantern, porter, None, Transform::at(Vec3::Y * 2.0)).unwrap();
    assert_eq!(spaces(&world, porter), [Some(HALL)]);
    assert_eq!(spaces(&world, lantern), [Some(HALL), Some(BEDROOM)]);
}

fn within(rng: &mut Rng, reach: f32) -> Vec3 {
    (vec3(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0) * reach
}

fn any_pose(rng: &mut Rng, reach: f32) -> Transform {
    let turn = within(rng, 3.0);
    Transform {
        position: within(rng, reach),
        rotation: Quat::from_euler(EulerRot::XYZ, turn.x, turn.y, turn.z),
    }
}

#[test]
fn every_point_of_a_part_is_in_a_space_that_lists_it_and_within_its_bound() {
    let (mut rng, mut world) = (Rng::with_seed(1), home_under(Rules::Modern));
    let off_center = slab_mesh(vec3(0.5, -0.2, 0.3), vec3(1.0, 0.4, 0.8));
    for _ in 0..2000 {
        let (pose, scale) = (any_pose(&mut rng, 2.0), within(&mut rng, 3.0).abs() + 0.01);
        let origin = HOUSE + vec3(0.0, 4.0, 1.5) + within(&mut rng, 1.0) * vec3(4.0, 6.0, 1.4);
        let part = Part::new(off_center.clone()).with_transform(pose).with_scale(scale);
        let mover = world.spawn(part, Location::in_block(HOME, origin).into()).unwrap();
        let listed = spaces(&world, mover);
        let lists = &world.tables().blocks.get(HOME).unwrap().lists;
        let bound = lists.iter().find(|list| !list.is_empty()).unwrap().bounds()[0].get(0);
        let Aabb { min, max } = off_center.bounds();
        let inner = (0..40).map(|_| min + (max - min) * within(&mut rng, 1.0).abs());
        for point in
            inner.chain(off_center.bounds().corners()).map(|point| origin + pose.apply(point * scale))
        {
            assert!(point.distance(bound.center) <= bound.radius);
            let space_at =
                |point| world.cell_at(Location::in_block(HOME, point)).filter(|cell| cell.is_interior());
            let is_clear_of_walls = Aabb { min: point - 0.002, max: point + 0.002 }
                .corners()
                .iter()
                .all(|&near| space_at(near) == space_at(point));
            assert!(!is_clear_of_walls || listed.contains(&space_at(point)), "{point} in {listed:?}");
        }
        world.despawn(mover).unwrap();
    }
}

#[test]
fn posing_one_part_at_a_time_gives_the_cells_and_bounds_of_posing_all() {
    for rules in [Rules::Retail, Rules::Modern] {
        let (mut rng, mut changes) = (Rng::with_seed(2), 0);
        let mut worlds = [(); 2].map(|()| world_of(rules, homestead(HOME, vec3(190.0, 92.0, 10.0))));
        for world in &mut worlds {
            world.insert_block(meadow(BlockId::new(101, 100)).build().unwrap());
        }
        for _ in 0..150 {
            let origin = vec3(190.0, 96.0, 11.5) + within(&mut rng, 1.0) * vec3(3.0, 6.0, 1.0);
            let mut poses: Vec<_> = (0..rng.usize(2..6)).map(|part| (part, Transform::IDENTITY)).collect();
            let model = Model::new(vec![Part::new(cube(0.4)); poses.len()]);
            let place = Place::from(Location::in_block(HOME, origin));
            let movers = worlds.each_mut().map(|world| world.spawn(model.clone(), place).unwrap());
            let reach = 0.3 + rng.f32() * 2.0;
            for _ in 0..40 {
                let (part, before) = (rng.usize(..poses.len()), worlds[0].cells_of(movers[0]).count());
                poses[part].1 = any_pose(&mut rng, reach);
                worlds[0].pose_part(movers[0], part, poses[part].1).unwrap();
                worlds[1].pose_parts(movers[1], &poses).unwrap();
                let [singly, together] = [0, 1].map(|at| {
                    let mut cells: Vec<_> = worlds[at].cells_of(movers[at]).collect();
                    cells.sort();
                    let lists = &worlds[at].tables().blocks.get(HOME).unwrap().lists;
                    (cells, lists.iter().flat_map(|list| list.bounds().to_vec()).collect::<Vec<_>>())
                });
                assert_eq!(singly, together, "{rules:?}");
                changes += usize::from(singly.0.len() != before);
            }
            (0..2).for_each(|at| worlds[at].despawn(movers[at]).unwrap());
        }
        assert!(changes > 300, "{changes}");
    }
}

#[test]
fn a_bare_box_is_in_the_spaces_that_it_reaches_with_or_without_a_block() {
    for rules in [Rules::Retail, Rules::Modern] {
        let world = home_under(rules);
        let spaces_at = |home: Location| {
            let (tables, mut found) = (world.tables(), Vec::new());
            tables.spaces_of_box(home, Aabb { min: home.point() - 0.5, max: home.point() + 0.5 }, |space| {
                found.push(space.map(|(slot, cell)| tables.blocks[slot].cell_id(cell)));
            });
            found
        };
        assert_eq!(spaces_at(on_path(-0.2)), [None, Some(HALL)]);
        assert_eq!(spaces_at(on_path(4.2)), [Some(BEDROOM), Some(HALL)]);
        assert_eq!(spaces_at(Location::in_block(BlockId::new(7, 7), HOUSE)), [None]);
    }
}

#[test]
fn a_parts_home_is_the_room_of_its_object_or_of_its_shell() {
    let mut world = home_under(Rules::Modern);
    let rat = world.spawn(cube(1.0), on_path(0.1).into()).unwrap();
    let home_of_rat = |world: &World| {
        let parts = &world.tables().parts;
        let is_rat = |&row: &u32| world.owner_of(PartId(row)).is_some_and(|(owner, _)| owner == rat.into());
        parts.home[(0..parts.row_count() as u32).find(is_rat).unwrap() as usize]
    };
    assert_eq!(home_of_rat(&world), Some(HALL));
    world.set_place(rat, on_path(-0.1).into()).unwrap();
    assert_eq!(home_of_rat(&world), None);
    let tables = world.tables();
    assert_eq!(
        tables.parts.home[tables.blocks.get(HOME).unwrap().parts.range()],
        [None, Some(HALL), Some(BEDROOM), None]
    );
}

#[test]
fn min_pixels_is_kept_in_range() {
    let kept = [f32::NAN, -3.0, 2.5].map(|pixels| {
        let (mut world, mut settings) = (World::default(), Settings::new(Rules::Modern));
        settings.min_pixels = pixels;
        world.set_settings(settings);
        world.settings().min_pixels
    });
    assert_eq!(kept, [0.5, 0.0, 2.5]);
}
