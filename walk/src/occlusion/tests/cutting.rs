//! What is built from a mesh.

use super::*;
use crate::{Aabb, Blend, BlockDesc, MaterialDesc, TerrainDesc};

/// `side` by `side` tiles of 2 m in one plane, out of spatial order.
fn tiles(side: u16) -> Vec<Vec<Vec3>> {
    let span = |at: u16| [f32::from(at) * 2.0, f32::from(at + 1) * 2.0];
    let mut tiles: Vec<_> = (0..side * side).map(|at| wall(span(at % side), 0.0, span(at / side))).collect();
    fastrand::Rng::with_seed(1).shuffle(&mut tiles);
    tiles
}

fn sorted_triangles(indices: &[u32]) -> Vec<[u32; 3]> {
    let mut triangles = indices.as_chunks().0.to_vec();
    triangles.sort_unstable();
    triangles
}

#[test]
fn coplanar_neighbours_merge() {
    let clusters = Clusters::whole(&mesh_of(&Material::default(), &tiles(2)));
    assert_eq!(clusters.occluders().map(Iterator::count).collect::<Vec<_>>(), [8]);
    assert!(clusters.clusters().is_empty());
}

#[test]
fn clusters_hold_each_triangle_once_and_keep_to_the_limit() {
    let mut desc = MeshDesc::default();
    for two_sided in [false, true] {
        let material = Material::new(MaterialDesc { two_sided, ..MaterialDesc::default() });
        tiles(20).iter().for_each(|tile| desc.push_polygon(&material, tile));
    }
    let mesh = Mesh::new(&desc).unwrap();
    for limit in [3, 40, u16::MAX] {
        let (clusters, extra) = Clusters::cut(&mesh, limit);
        let clusters = clusters.clusters();
        assert!((2..=usize::from(limit)).contains(&clusters.len()));
        assert!(clusters.windows(2).all(|pair| pair[0].indices.end == pair[1].indices.start));
        for (run, subset) in clusters.chunk_by(|a, b| a.subset == b.subset).zip(mesh.subsets()) {
            let cut = &extra[run[0].indices.start as usize..run[run.len() - 1].indices.end as usize];
            let own = &mesh.indices()[subset.indices.start as usize..subset.indices.end as usize];
            assert_eq!(run[0].indices.start, subset.indices.start);
            assert_eq!(sorted_triangles(cut), sorted_triangles(own));
        }
    }
    assert!(Clusters::cut(&mesh, 2).0.clusters().is_empty());
}

#[test]
fn degenerate_triangles_move_no_subset() {
    let mut desc = MeshDesc::default();
    for two_sided in [false, true, false] {
        let material = Material::new(MaterialDesc { two_sided, ..MaterialDesc::default() });
        desc.push_polygon(&material, &[Vec3::X, Vec3::X, Vec3::Z]);
        tiles(20).iter().for_each(|tile| desc.push_polygon(&material, tile));
    }
    let mesh = Mesh::new(&desc).unwrap();
    assert_eq!(mesh.indices().len(), 4 * 801 * 3);
    for subset in mesh.subsets() {
        let rows = subset.indices.start as usize..subset.indices.end as usize;
        assert_eq!(
            sorted_triangles(&mesh.clustered_indices()[rows.clone()]),
            sorted_triangles(&mesh.indices()[rows])
        );
    }
}

#[test]
fn blended_triangles_keep_their_order() {
    let glass = Material::new(MaterialDesc { blend: Blend::Alpha, ..MaterialDesc::default() });
    let mesh = mesh_of(&glass, &tiles(10));
    let (clusters, extra) = Clusters::cut(&mesh, u16::MAX);
    assert_eq!(extra, mesh.indices());
    assert_eq!(clusters.occluders().count(), 0);
}

#[test]
fn a_heap_of_equal_triangles_and_an_empty_mesh_are_built_and_culled() {
    let mut scene = Scene::default();
    let heap = scene.add(&vec![wall([-1.0, 1.0], 5.0, [-1.0, 1.0]); 5000]);
    scene.add(&[]);
    scene.add(&[vec![Vec3::Y; 3], vec![Vec3::Y, Vec3::Y * 2.0, Vec3::Y * 3.0]]);
    assert!(scene.keeps(&camera(Vec3::ZERO), heap));
}

#[test]
fn a_big_mesh_can_be_drawn_by_its_own_subsets_or_by_its_clusters() {
    let small = mesh_of(&Material::default(), &tiles(2));
    assert_eq!((small.clustered_indices(), small.clusters().occluders().count()), (small.indices(), 1));

    let big = mesh_of(&Material::default(), &tiles(20));
    assert_eq!((big.subsets().len(), big.indices().len(), big.triangles().count()), (1, 2400, 800));
    assert_ne!(big.clustered_indices(), big.indices());
    assert_eq!(sorted_triangles(big.clustered_indices()), sorted_triangles(big.indices()));
}

#[test]
fn ground_hides_what_is_under_it() {
    let terrain = TerrainDesc::new([0.0; 81], Material::default());
    let block = BlockDesc { terrain: Some(terrain), ..BlockDesc::new(BlockId::new(1, 1)) }.build().unwrap();
    let clusters = block.terrain.as_ref().unwrap().mesh.clusters();
    let mut culler = Culler::default();
    culler.clear(&Viewpoint::new(&camera(Vec3::new(96.0, 10.0, 5.0))).unwrap(), Resolution::Fine, false);
    let ground = PlacedMesh { clusters, transform: Affine3A::IDENTITY, occludes: true, whole: true };
    culler.cull(1, |_| ground);
    let crate_at = |z: f32| Aabb { min: Vec3::new(90.0, 40.0, z - 1.0), max: Vec3::new(100.0, 42.0, z) };
    assert!(culler.sees_box(crate_at(0.0)) && !culler.sees_box(crate_at(-2.0)));
}
