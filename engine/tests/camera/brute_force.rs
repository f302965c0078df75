//! The queries against every triangle of a town, with no cells, lists or bounds.

use std::collections::HashSet;
use std::mem::discriminant;

use framewalk::glam::Vec3;
use framewalk::{Aabb, Location, Surface};

use crate::build::{HOME, assert_near, holds};
use crate::town::{Face, Town};

const SEEDS: std::ops::Range<u64> = 0..6;

#[test]
fn a_pick_is_the_nearest_front_face() {
    let (mut kinds, mut changes_of_cell) = (HashSet::new(), 0);
    for mut town in SEEDS.map(Town::new) {
        for _ in 0..500 {
            let (from, to) = town.journey();
            let (origin, direction) = (from.point_in(HOME), (to - from.point()).normalize());
            let reach = if town.rng.bool() { f32::INFINITY } else { to.distance(from.point()) };
            let meets = |face| {
                Some((Face::ray_distance(face, origin.as_dvec3(), direction.as_dvec3())? as f32, face))
            };
            let is_there = |&(distance, face): &(f32, &Face)| {
                face.surface != Surface::Terrain
                    || town.rooms_at(origin + direction * distance, 1e-4).count() == 0
            };
            let nearest =
                town.faces.iter().filter_map(meets).filter(is_there).min_by(|a, b| a.0.total_cmp(&b.0));
            let (hit, expected) =
                (town.world.pick(from, direction * 3.0, reach), nearest.filter(|hit| hit.0 <= reach));
            let case = format!("from {from:?} along {direction} for {reach} m: {hit:?}");
            // An object just behind a closed portal is taken for its door.
            if let (Some(hit), Some((distance, Face { surface: Surface::Portal(_), .. }))) = (hit, expected)
                && matches!(hit.surface, Surface::Object { .. })
            {
                assert!((0.0..=0.251).contains(&(hit.distance - distance)), "{case}");
                continue;
            }
            assert_eq!(hit.map(|hit| hit.surface), expected.map(|(_, face)| face.surface), "{case}");
            let Some((hit, (distance, face))) = hit.zip(expected) else { continue };
            let off_the_plane = (hit.distance - distance) * hit.normal.dot(direction);
            assert!(off_the_plane.abs() < 0.001 && town.agrees_with(hit.location), "{case}");
            assert_near(hit.location.point_in(HOME), origin + direction * hit.distance);
            assert_near(hit.normal, face.normal().as_vec3());
            kinds.insert(discriminant(&hit.surface));
            changes_of_cell += usize::from(changes_room(from, hit.location));
        }
    }
    assert!(kinds.len() == 5 && changes_of_cell > 300, "{} kinds, {changes_of_cell} changes", kinds.len());
}

#[test]
fn a_sphere_is_clear_all_the_way_and_stops_touching_what_it_names() {
    let (mut kinds, mut changes_of_cell, mut arrivals) = (HashSet::new(), 0, 0);
    for mut town in SEEDS.map(Town::new) {
        for _ in 0..700 {
            let ((from, to), radius) = (town.journey(), 0.02 + 0.6 * town.rng.f32().powi(2));
            let (origin, goal) = (from.point_in(HOME), to + from.block().offset_from(HOME));
            let hull = Aabb::around([origin, goal]);
            let boxed =
                town.faces.iter().map(|face| (Aabb::around(face.corners.map(|at| at.as_vec3())), face));
            let near: Vec<_> =
                boxed.filter(|(bounds, face)| face.is_solid && bounds.meets(hull, 1.0)).collect();
            let clearance = |center: Vec3| {
                let (is_indoors, enough) = (town.rooms_at(center, 0.0).count() > 0, radius + 0.3);
                let close = near.iter().filter(|(bounds, _)| holds(*bounds, center, enough));
                let there = close.filter(|(_, face)| !is_indoors || face.surface != Surface::Terrain);
                there.map(|(_, face)| face.distance(center)).fold(enough, f32::min) - radius
            };
            if clearance(origin) <= 0.0 {
                continue;
            }
            let sweep = town.world.move_sphere(from, to, radius).unwrap();
            let (end, case) =
                (sweep.end.point_in(HOME), format!("{radius} m from {from:?} to {to}: {sweep:?}"));
            let mut center = origin;
            while center != end {
                center = center.move_towards(end, clearance(center).max(0.005));
                assert!(clearance(center) > -0.001, "{case} is {} m clear at {center}", clearance(center));
            }
            assert!(town.agrees_with(sweep.end), "{case}");
            changes_of_cell += usize::from(changes_room(from, sweep.end));
            let Some(hit) = sweep.hit else {
                assert_near(end, goal);
                arrivals += 1;
                continue;
            };
            let point = hit.location.point_in(HOME);
            assert!(
                near.iter().any(|(_, face)| face.surface == hit.surface && face.distance(point) < 0.001),
                "{case}"
            );
            assert!(clearance(end) < 0.001 && hit.normal.dot(goal - origin) < 0.0, "{case}");
            assert!(town.agrees_with(hit.location), "{case}");
            assert_near(end, point + hit.normal * radius);
            assert_near(end, origin.move_towards(goal, hit.distance));
            kinds.insert(discriminant(&hit.surface));
        }
    }
    assert!(
        kinds.len() == 5 && changes_of_cell > 200 && arrivals > 200,
        "{} {changes_of_cell} {arrivals}",
        kinds.len()
    );
}

#[test]
fn a_point_that_meets_no_wall_ends_in_the_cell_that_holds_it() {
    let mut changes_of_cell = 0;
    for mut town in SEEDS.map(Town::new) {
        for _ in 0..600 {
            let (from, to) = town.journey();
            assert_eq!(town.world.cell_at(Location::in_block(HOME, from.point_in(HOME))), from.cell());
            let (origin, step) = (from.point_in(HOME).as_dvec3(), (to - from.point()).as_dvec3());
            let is_wall = |face: &&Face| !matches!(face.surface, Surface::Object { .. } | Surface::Portal(_));
            let free = town.faces.iter().filter(is_wall).filter_map(|face| face.ray_distance(origin, step));
            let to = from.point().lerp(to, free.fold(1.0, f64::min) as f32 * 0.99);
            let end = town.world.move_point(from, to);
            assert!(town.agrees_with(end), "from {from:?} to {to}: {end:?}");
            assert_near(end.point_in(from.block()), to);
            changes_of_cell += usize::from(changes_room(from, end));
        }
    }
    assert!(changes_of_cell > 400, "{changes_of_cell}");
}

fn changes_room(from: Location, to: Location) -> bool {
    let room = |location: Location| location.cell().filter(|cell| cell.is_interior());
    room(from) != room(to)
}
