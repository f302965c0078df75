//! The subsets that draw a block's whole land, and what is cut out of them.

use std::collections::HashMap;

use framewalk_walk::block::terrain::SINK;
use framewalk_walk::geometry::edges;
use framewalk_walk::rays::Ray;
use framewalk_walk::*;
use glam::{Quat, Vec2, Vec3, vec2, vec3};

use crate::shapes::*;

fn triangles(block: &BuiltBlock, subsets: std::ops::Range<u16>) -> Vec<([Vertex; 3], [u16; 4])> {
    let mesh = &block.terrain.as_ref().unwrap().mesh;
    let of_subset = |subset: u16| {
        let Subset { indices, layers, .. } = &mesh.subsets()[usize::from(subset)];
        let indices = &mesh.indices()[indices.start as usize..indices.end as usize];
        indices
            .as_chunks::<3>()
            .0
            .iter()
            .map(|corners| (corners.map(|corner| mesh.vertices()[corner as usize]), *layers))
    };
    subsets.flat_map(of_subset).collect()
}

fn whole(block: &BuiltBlock) -> Vec<([Vertex; 3], [u16; 4])> {
    triangles(block, block.terrain.as_ref().unwrap().whole.clone())
}

/// The height, texture coordinates and share of each of six materials over a point.
fn look_at(triangles: &[([Vertex; 3], [u16; 4])], point: Vec2) -> Option<(f32, Vec2, [f32; 6])> {
    let ray = Ray::new(point.extend(100.0), Vec3::NEG_Z);
    triangles.iter().find_map(|(corners, layers)| {
        let (t, weights) = ray.meets(corners.map(|corner| corner.position))?;
        let (mut uv, mut shares) = (Vec2::ZERO, [0.0; 6]);
        for (corner, weight) in corners.iter().zip(weights.to_array()) {
            uv += corner.uv * weight;
            (0..4).for_each(|layer| {
                shares[usize::from(layers[layer])] += f32::from(corner.weights[layer]) * weight
            });
        }
        Some((100.0 - t, uv, shares))
    })
}

/// The edges that only one triangle has, but for those between two grid vertices of the block's edge.
fn open_edges(block: &BuiltBlock) -> Vec<[Vec3; 2]> {
    let mut all = HashMap::new();
    for (corners, _) in whole(block) {
        for (from, to) in edges(&corners.map(|corner| corner.position)) {
            all.insert([from, to].map(|end| end.to_array().map(f32::to_bits)), [from, to]);
        }
    }
    let is_rim = |point: Vec3| {
        point.truncate() % LANDCELL_SIZE == Vec2::ZERO
            && [point.x, point.y].iter().any(|at| at % BLOCK_SIZE == 0.0)
    };
    let open = all.iter().filter(|&(&[from, to], _)| !all.contains_key(&[to, from])).map(|(_, &edge)| edge);
    open.filter(|edge| !edge.iter().all(|&end| is_rim(end))).collect()
}

#[test]
fn land_of_four_materials_is_one_draw_and_a_floor_at_ground_level_cuts_nothing() {
    let mut block = flat_land();
    let terrain = block.terrain.as_mut().unwrap();
    terrain.materials = vec![Material::default(); 4];
    terrain.vertex_materials = std::array::from_fn(|vertex| (vertex * vertex % 7 % 4) as u8);
    add_house(&mut block, site(), &ell(8.0), [0.0, 3.0]);
    add_house(
        &mut block,
        Transform::at(vec3(20.0, 20.0, 0.0)),
        &rectangle(Vec2::ZERO, Vec2::splat(8.0)),
        [0.0, 3.0],
    );
    let block = block.build().unwrap();
    assert_eq!((block.terrain.as_ref().unwrap().whole.len(), whole(&block).len()), (1, 128));
    assert_eq!(block.cells.zone, [None, None]);
}

#[test]
fn a_sunken_room_cuts_out_just_its_plan_even_along_grid_lines_and_the_blocks_edge() {
    for (corner, size) in [(92.0, 8.0), (96.0, 24.0), (48.0, 96.0), (0.0, 8.0), (184.0, 8.0)] {
        for (plan, share) in [(ell(size), 0.75), (rectangle(Vec2::ZERO, Vec2::splat(size)), 1.0)] {
            for floor in [-1.0, -SINK] {
                let mut block = flat_land();
                add_house(&mut block, Transform::at(vec3(corner, corner, 0.0)), &plan, [floor, 3.0]);
                let block = block.build().unwrap();
                let area = |(corners, _): &([Vertex; 3], _)| {
                    let [a, b, c] = corners.map(|corner| corner.position.as_dvec3());
                    (b - a).cross(c - a).z / 2.0
                };
                let cut = 192.0 * 192.0 - whole(&block).iter().map(area).sum::<f64>();
                assert!(
                    (cut - f64::from(size * size) * share).abs() < 0.02,
                    "{corner} {size} {share} {floor}: {cut}"
                );
            }
        }
    }
}

#[test]
fn random_land_is_cut_just_where_it_is_in_a_room_and_has_no_cracks() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut block = flat_land();
        let terrain = block.terrain.as_mut().unwrap();
        terrain.heights = std::array::from_fn(|_| rng.f32() * 4.0);
        terrain.materials = vec![Material::default(); 6];
        terrain.vertex_materials = std::array::from_fn(|_| rng.u8(..6));
        for plot in 0..9 {
            let size = 6.0 + rng.f32() * 10.0;
            let position = vec3(48.0 * (plot / 3 + 1) as f32, 48.0 * (plot % 3 + 1) as f32, rng.f32() * 3.0);
            let at = Transform { position, rotation: Quat::from_rotation_z(rng.f32() * 7.0) };
            let plan = if rng.bool() { ell(size) } else { rectangle(Vec2::splat(-2.0), vec2(size, 5.0)) };
            add_house(&mut block, at, &plan, [-1.0, 8.0]);
        }
        let block = block.build().unwrap();
        assert_eq!(block.cells.zone, [None; 9], "seed {seed}");

        let (full, whole) = (triangles(&block, 0..64), whole(&block));
        let is_near = |point: Vec3, is_in_room: bool| {
            let around = Aabb { min: point - 0.004, max: point + 0.004 }.corners();
            around.into_iter().chain([point]).any(|point| cell_at(&block, point).is_some() == is_in_room)
        };
        for _ in 0..300 {
            let Aabb { min, max } = block.cells.bounds[rng.usize(..9)];
            let point = (min + (max - min) * vec3(rng.f32(), rng.f32(), 0.0)).truncate();
            let (height, uv, shares) = look_at(&full, point).unwrap();
            let left = look_at(&whole, point);
            assert!(is_near(point.extend(height), left.is_none()), "seed {seed}, {point}: {left:?}");
            if let Some((left_height, left_uv, left_shares)) = left {
                assert!((left_height - height).abs() < 1e-4 && left_uv.abs_diff_eq(uv, 1e-4));
                assert!(left_shares.iter().zip(shares).all(|(left, share)| (left - share).abs() <= 1.0));
            }
        }
        for [from, to] in open_edges(&block) {
            let middle = from.midpoint(to);
            assert!(
                is_near(middle, true) && is_near(middle, false),
                "seed {seed}: a crack from {from} to {to}"
            );
        }
    }
}

#[test]
fn a_room_full_of_crossing_faces_still_leaves_the_land_outside_whole() {
    for seed in 0..20 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut block, plan) = (flat_land(), rectangle(Vec2::ZERO, Vec2::splat(8.0)));
        add_house(&mut block, site(), &plan, [-1.0, 3.0]);
        // On a coarse grid and then shaken, many of these nearly coincide.
        let mut point =
            || vec3(rng.u8(1..8).into(), rng.u8(1..8).into(), rng.i8(-1..2).into()) + rng.f32() * 1e-4;
        let clutter: Faces = (0..60).map(|_| vec![point(), point(), point()]).collect();
        block.cells[0].shell = Some(mesh(&[&prism(&plan, [-1.0, 3.0])[..5], &clutter].concat()));
        let block = block.build().unwrap();
        assert!(block.terrain.as_ref().unwrap().is_cut);
        for end in open_edges(&block).into_iter().flatten() {
            assert!(block.cells.bounds[0].meets(Aabb { min: end, max: end }, 0.001), "seed {seed}: {end}");
        }
    }
}
