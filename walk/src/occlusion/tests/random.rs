//! Random scenes and cameras: whatever a ray hits is kept, and no pixel is covered nearer than a ray through it hits.

use fastrand::Rng;
use glam::{EulerRot, Mat4, Quat};

use super::*;
use crate::Sphere;
use crate::tables::SphereLanes;
use crate::{MaterialDesc, Plane, Projection};

fn signed(rng: &mut Rng) -> f32 {
    rng.f32() * 2.0 - 1.0
}

fn point(rng: &mut Rng) -> Vec3 {
    Vec3::new(signed(rng), signed(rng), signed(rng))
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A flat or bumpy sheet of tiles in two meshes, in which a few tiles are missing, shrunk to leave slits, split to
/// leave T-junctions, or turned over.
fn add_sheet(scene: &mut Scene, rng: &mut Rng, transform: Affine3A) {
    const SIDE: usize = 5;
    let (size, bumps) =
        (pick(rng, &[0.1, 1.0, 3.0, 3.0, 8.0, 300.0]), pick(rng, &[0.0, 0.0, 0.001, 0.3, 2.0]));
    let heights = [(); SIDE + 1].map(|()| [(); SIDE + 1].map(|()| signed(rng) * bumps));
    let at = |x: usize, z: usize| Vec3::new((x as f32 - 2.5) * size, heights[x][z], (z as f32 - 2.5) * size);
    let mut halves = [Vec::new(), Vec::new()];
    for (x, z) in (0..SIDE * SIDE).map(|tile| (tile % SIDE, tile / SIDE)) {
        let [a, b, c, d] = [at(x, z), at(x + 1, z), at(x + 1, z + 1), at(x, z + 1)];
        let half = &mut halves[rng.usize(..2)];
        match rng.u8(..24) {
            0 => {}
            1 => half.push(vec![a.lerp(c, pick(rng, &[0.0001, 0.01])), b, c, d]),
            2 => half.push(vec![d, a, a.midpoint(b), b, c]),
            3 => half.push(vec![d, c, b, a]),
            _ => half.push(vec![a, b, c, d]),
        }
    }
    for half in halves {
        let (two_sided, clip) = (rng.u8(..3) == 0, (rng.u8(..12) == 0).then_some(128));
        let material = Material::new(MaterialDesc { two_sided, clip, ..MaterialDesc::default() });
        scene.place(&mesh_of(&material, &half), transform);
    }
}

fn random_scene(rng: &mut Rng, eye: Vec3) -> Scene {
    let mut scene = Scene::default();
    for sheet in 0..6 {
        let angles = point(rng) * pick(rng, &[0.0, 0.5, 3.0]);
        let rotation = Quat::from_euler(EulerRot::ZXY, angles.x, angles.y, angles.z);
        let scale = pick(rng, &[Vec3::ONE, Vec3::ONE, Vec3::new(0.5, 2.0, 1.5), Vec3::new(-1.0, 1.0, 1.0)]);
        // The first passes by the eye, so that it is seen at a grazing angle or cut by the near plane.
        let offset = match sheet {
            0 => point(rng) * pick(rng, &[0.001, 0.1, 2.0]),
            _ => point(rng) * 5.0 + Vec3::Y * 6.0 * sheet as f32,
        };
        add_sheet(&mut scene, rng, Affine3A::from_scale_rotation_translation(scale, rotation, eye + offset));
    }
    scene
}

fn random_view(rng: &mut Rng, eye: Vec3) -> Viewpoint {
    let mut camera = camera(eye);
    camera.forward += point(rng) * pick(rng, &[0.0, 0.4]);
    camera.fov_y = pick(rng, &[5_f32, 60.0, 60.0, 140.0]).to_radians();
    (camera.near, camera.far) = (pick(rng, &[0.01, 0.1, 5.0]), pick(rng, &[25.0, 4000.0]));
    camera.viewport = pick(rng, &[[640, 360], [3, 2], [1000, 4000]]);
    let off_axis = [
        [1.0, 0.0, 0.0, 0.0],
        [0.0, 2.0, 0.0, 0.0],
        [signed(rng), signed(rng), 0.0, -1.0],
        [0.0, 0.0, 0.2, 0.0],
    ];
    let off_axis = Projection::Matrix(Mat4::from_cols_array_2d(&off_axis));
    camera.projection =
        pick(rng, &[Projection::Perspective, Projection::Orthographic { height: 15.0 }, off_axis]);
    if rng.u8(..3) == 0 {
        let normal = (point(rng) + Vec3::Y).normalize();
        camera.clip_plane = Some(Plane { normal, d: -normal.dot(eye + Vec3::Y * 8.0) });
    }
    Viewpoint::new(&camera).unwrap()
}

/// A point of the picture: anywhere, or close beside an edge, where slits and silhouettes are.
fn random_target(rng: &mut Rng, scene: &Scene, view: &Viewpoint) -> Vec2 {
    let (corners, side) = (scene.triangles[rng.usize(..scene.triangles.len())].corners, rng.usize(..3));
    let along = corners[side].lerp(corners[(side + 1) % 3], rng.f64().powi(3));
    let beside = along.lerp(corners[(side + 2) % 3], pick(rng, &[-0.003, -0.000_03, 0.000_03]));
    let clip = view.clip_from_offset(false) * (beside.as_vec3() - view.eye).extend(1.0);
    let ndc = Vec2::new(clip.x, clip.y) / clip.w;
    if rng.u8(..4) > 0 && ndc.abs().cmplt(Vec2::ONE).all() {
        ndc
    } else {
        Vec2::new(signed(rng), signed(rng))
    }
}

#[test]
fn nothing_that_a_ray_hits_is_hidden() {
    let (mut culler, mut hit_rays, mut covered_rays) = (Culler::default(), 0, 0);
    for seed in 0..200 {
        let rng = &mut Rng::with_seed(seed);
        let eye = point(rng).abs() * 190.0;
        let (mut scene, view) = (random_scene(rng, eye), random_view(rng, eye));
        scene.resolution = if seed % 3 == 0 { Resolution::Coarse } else { Resolution::Fine };
        let kept = scene.cull_with(&mut culler, &view, false);
        let [width, height] = culler.size();
        let distances: Vec<f32> = culler.distances().collect();
        for _ in 0..600 {
            let ndc = random_target(rng, &scene, &view);
            let (seen, ahead) = scene.cast(&view, ndc);
            assert!(
                seen.iter().all(|cluster| kept.contains(cluster)),
                "seed {seed}: {seen:?} at {ndc} is lost"
            );
            let pixel = (ndc * Vec2::new(0.5, -0.5) + 0.5) * Vec2::new(width as f32, height as f32);
            let covered =
                distances[(pixel.y as usize).min(height - 1) * width + (pixel.x as usize).min(width - 1)];
            assert!(
                f64::from(covered) >= ahead,
                "seed {seed}: {ndc} is covered at {covered} m but hit at {ahead} m"
            );
            if ahead.is_finite() {
                let (origin, step) = view.ray(ndc);
                let hit = origin + step * ahead as f32;
                assert!(
                    culler.sees_box(crate::Aabb { min: hit, max: hit }),
                    "seed {seed}: a box at {hit} is hidden"
                );
                // The hit is on the surface of each sphere.
                let (mut spheres, mut bits) = (SphereLanes::EMPTY, [u8::MAX]);
                for lane in 0..super::super::LANES {
                    let away = point(rng) * 0.25_f32.powi(lane as i32);
                    spheres.set(lane, Sphere { center: hit + away, radius: (hit + away).distance(hit) });
                }
                culler.drop_hidden_spheres(&[spheres], Vec3::ZERO, &mut bits);
                assert_eq!(bits, [u8::MAX], "seed {seed}: a sphere at {hit} is hidden");
                hit_rays += 1;
                covered_rays += usize::from(covered.is_finite());
            }
        }
    }
    assert!(
        hit_rays > 50_000 && covered_rays * 3 > hit_rays * 2,
        "{covered_rays} of {hit_rays} hits are covered"
    );
}

#[test]
fn the_result_depends_on_neither_the_vector_width_nor_the_frame_before() {
    let mut used = Culler::default();
    for seed in 0..40 {
        let rng = &mut Rng::with_seed(seed);
        let (scene, view) = (random_scene(rng, Vec3::ZERO), random_view(rng, Vec3::ZERO));
        let mut fresh = Culler::default();
        assert_eq!(scene.cull_with(&mut used, &view, false), scene.cull_with(&mut fresh, &view, true));
        assert!(used.distances().map(f32::to_bits).eq(fresh.distances().map(f32::to_bits)), "seed {seed}");
    }
}
