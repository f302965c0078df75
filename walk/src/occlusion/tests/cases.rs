//! What must hide things and what must not, case by case.

use glam::{Mat4, Quat};

use super::*;
use crate::{Aabb, Blend, MaterialDesc, Plane, Projection};

const WIDE: [f32; 2] = [-30.0, 30.0];

/// Whether a panel 20 m north of the origin is kept behind these meshes.
fn shows_behind(camera: &Camera, meshes: &[&[Vec<Vec3>]]) -> bool {
    let mut scene = Scene::default();
    let panel = scene.add(&[wall([-3.0, 3.0], 20.0, [-3.0, 3.0])]);
    meshes.iter().for_each(|polygons| _ = scene.add(polygons));
    scene.keeps(camera, panel)
}

fn reversed(mut polygon: Vec<Vec3>) -> Vec<Vec3> {
    polygon.reverse();
    polygon
}

fn cameras() -> [Camera; 3] {
    let off_axis = Mat4::from_cols_array_2d(&[
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 1.5, 0.0, 0.0],
        [0.6, -0.3, 0.0, -1.0],
        [0.0, 0.0, 0.1, 0.0],
    ]);
    [Projection::Perspective, Projection::Orthographic { height: 12.0 }, Projection::Matrix(off_axis)]
        .map(|projection| Camera { projection, ..camera(Vec3::ZERO) })
}

#[test]
fn a_wall_hides_from_the_front_only() {
    for camera in cameras() {
        assert!(shows_behind(&camera, &[]));
        assert!(!shows_behind(&camera, &[&[wall(WIDE, 10.0, WIDE)]]));
        assert!(shows_behind(&camera, &[&[reversed(wall(WIDE, 10.0, WIDE))]]));
    }
}

#[test]
fn a_shared_edge_closes_between_meshes() {
    for camera in cameras() {
        assert!(!shows_behind(
            &camera,
            &[&[wall([-30.0, 0.3], 10.0, WIDE)], &[wall([0.3, 30.0], 10.0, WIDE)]]
        ));
    }
}

#[test]
fn a_slit_of_a_micrometre_stays_open() {
    for camera in cameras() {
        assert!(shows_behind(
            &camera,
            &[&[wall([-30.0, 0.3], 10.0, WIDE), wall([0.300_001, 30.0], 10.0, WIDE)]]
        ));
    }
}

#[test]
fn a_t_junction_stays_open() {
    let right = [[-30.0, 0.2], [0.2, 30.0]].map(|heights| wall([0.3, 30.0], 10.0, heights));
    for camera in cameras() {
        assert!(shows_behind(&camera, &[&[wall([-30.0, 0.3], 10.0, WIDE)], &right]));
    }
}

#[test]
fn an_edge_under_two_transforms_stays_open() {
    let mut scene = Scene::default();
    let panel = scene.add(&[wall([-3.0, 3.0], 20.0, [-3.0, 3.0])]);
    scene.add(&[wall([-30.0, 0.3], 10.0, WIDE)]);
    let right = mesh_of(&Material::default(), &[wall([0.3, 30.0], 10.0, WIDE)]);
    scene.place(&right, Affine3A::from_translation(Vec3::X * 0.001));
    assert!(scene.keeps(&camera(Vec3::ZERO), panel));
}

/// The floor and the side wall run behind the eye, so their shared edges are clipped.
#[test]
fn the_corner_of_a_room_closes() {
    let at = |x: f32, y: f32, z: f32| Vec3::new(x, y, z);
    let floor = vec![at(-30.0, -9.0, -1.0), at(1.0, -9.0, -1.0), at(1.0, 10.0, -1.0), at(-30.0, 10.0, -1.0)];
    let side = vec![at(1.0, 10.0, -1.0), at(1.0, -9.0, -1.0), at(1.0, -9.0, 30.0), at(1.0, 10.0, 30.0)];
    let mut scene = Scene::default();
    for polygon in [floor, side, wall([-30.0, 1.0], 10.0, [-1.0, 30.0])] {
        scene.add(&[polygon]);
    }
    assert!(scene.culler(&camera(Vec3::ZERO)).distances().all(|distance| distance < 10.01));
}

#[test]
fn what_the_near_or_clip_plane_cuts_away_hides_nothing() {
    let walls: &[&[_]] = &[&[wall(WIDE, 10.0, WIDE)]];
    for camera in &cameras()[..2] {
        assert!(shows_behind(&Camera { near: 10.0, ..*camera }, walls));
        assert!(!shows_behind(&Camera { near: 9.9, ..*camera }, walls));
        // It cuts the top of the wall away, and leaves the panel whole.
        let normal = Vec3::new(0.0, 1.0, -1.0).normalize();
        let clip_plane = Some(Plane { normal, d: -normal.dot(Vec3::new(0.0, 10.0, 1.0)) });
        assert!(shows_behind(&Camera { clip_plane, ..*camera }, walls));
    }
}

#[test]
fn what_the_far_plane_cuts_away_covers_no_pixel() {
    let mut scene = Scene::default();
    scene.add(&[wall(WIDE, 10.0, WIDE)]);
    assert!(scene.culler(&Camera { far: 10.0, ..camera(Vec3::ZERO) }).distances().all(f32::is_infinite));
}

#[test]
fn only_solid_surfaces_hide() {
    let plain = MaterialDesc::default;
    for (desc, hides) in [
        (MaterialDesc { clip: Some(128), ..plain() }, false),
        (MaterialDesc { blend: Blend::Alpha, ..plain() }, false),
        (MaterialDesc { translucent: true, ..plain() }, false),
        (plain(), true),
    ] {
        let mut scene = Scene::default();
        let panel = scene.add(&[wall([-3.0, 3.0], 20.0, [-3.0, 3.0])]);
        let material = Material::new(MaterialDesc { two_sided: true, ..desc });
        let back = scene.place(&mesh_of(&material, &[reversed(wall(WIDE, 10.0, WIDE))]), Affine3A::IDENTITY);
        assert_eq!(scene.keeps(&camera(Vec3::ZERO), panel), !hides);
        assert!(scene.keeps(&camera(Vec3::ZERO), back));
    }
}

#[test]
fn a_wall_hides_neither_its_decal_nor_its_own_box() {
    for (camera, turn) in cameras().into_iter().flat_map(|camera| [0.0, 0.7, 1.5].map(|turn| (camera, turn)))
    {
        let transform = Affine3A::from_rotation_translation(Quat::from_rotation_z(turn), Vec3::Y * 10.0);
        let [whole, decal] =
            [WIDE, [-0.1, 0.1]].map(|span| mesh_of(&Material::default(), &[wall(span, 0.0, span)]));
        let mut scene = Scene::default();
        scene.place(&whole, transform);
        let number = scene.place(&decal, transform);
        assert!(scene.keeps(&camera, number));
        assert!(scene.culler(&camera).sees_box(whole.bounds().transformed(transform)));
    }
}

#[test]
fn boxes_are_seen_through_a_doorway_alone() {
    let mut scene = Scene::default();
    scene.add(&[wall([-30.0, -1.0], 10.0, WIDE), wall([1.0, 30.0], 10.0, WIDE)]);
    for camera in cameras() {
        let culler = scene.culler(&camera);
        for (span, y, seen) in
            [([-0.5, 0.5], 12.0, true), ([-5.0, -3.0], 12.0, false), ([-3.0, -2.0], 9.0, true)]
        {
            let portal = wall(span, y, [-1.0, 1.0]);
            assert_eq!(culler.sees_box(Aabb::around(portal)), seen);
        }
        assert!(culler.sees_box(Aabb { min: Vec3::NEG_INFINITY, max: Vec3::INFINITY }));
    }
}

#[test]
fn a_mesh_that_does_not_occlude_is_only_tested() {
    let clusters =
        [10.0, 20.0].map(|y| Clusters::whole(&mesh_of(&Material::default(), &[wall(WIDE, y, WIDE)])));
    for (occludes, expected) in [(true, &[(0, 0)][..]), (false, &[(0, 0), (1, 0)])] {
        let mut culler = Culler::default();
        culler.clear(&Viewpoint::new(&camera(Vec3::ZERO)).unwrap(), Resolution::Fine, false);
        let placed = |number: usize| PlacedMesh {
            clusters: &clusters[number],
            transform: Affine3A::IDENTITY,
            occludes,
            whole: false,
        };
        culler.cull(2, placed);
        assert_eq!(super::all_kept(&culler, 2), expected);
    }
}

#[test]
fn a_back_face_is_dropped_unless_snapping_may_turn_it_over() {
    for (height, kept) in [(1.0, false), (0.000_01, true)] {
        let mut scene = Scene::default();
        let back = scene.add(&[reversed(wall([-1.0, 1.0], 10.0, [0.0, height]))]);
        assert_eq!(scene.keeps(&camera(Vec3::ZERO), back), kept);
    }
}

#[test]
fn a_flattened_mesh_is_kept_and_hides_nothing() {
    let mut scene = Scene::default();
    let panel = scene.add(&[wall([-3.0, 3.0], 20.0, [-3.0, 3.0])]);
    let transform =
        Affine3A::from_translation(Vec3::Y * 10.0) * Affine3A::from_scale(Vec3::new(1.0, 0.0, 1.0));
    let flat = scene.place(&mesh_of(&Material::default(), &[wall(WIDE, 0.0, WIDE)]), transform);
    assert!(scene.keeps(&camera(Vec3::ZERO), flat) && scene.keeps(&camera(Vec3::ZERO), panel));
}

#[test]
fn a_cut_mesh_may_be_culled_whole() {
    let walls = [wall([-3.0, -1.0], 10.0, WIDE), wall([1.0, 3.0], 10.0, WIDE)];
    let clusters = Clusters::cut(&mesh_of(&Material::default(), &walls), u16::MAX).0;
    for (whole, expected) in [(true, &[0][..]), (false, &[0, 1])] {
        let mut culler = Culler::default();
        culler.clear(&Viewpoint::new(&camera(Vec3::ZERO)).unwrap(), Resolution::Fine, false);
        let placed = PlacedMesh { clusters: &clusters, transform: Affine3A::IDENTITY, occludes: true, whole };
        culler.cull(1, |_| placed);
        assert_eq!(culler.kept_clusters(0).collect::<Vec<_>>(), expected);
    }
}
