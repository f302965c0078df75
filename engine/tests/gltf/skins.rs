//! Skinned meshes, in levels and in models.

use framewalk::glam::{Mat4, Quat, Vec3};
use framewalk::{Aabb, Camera, Frame, Influence, SkinnedMesh, Transform};
use serde_json::json;

use crate::builder::*;
use crate::clips::{ELBOW, SHOULDER, Spawned, arm, turn};
use crate::geometry::assert_draws;
use crate::shapes::TRIANGLE;
use crate::{area, assert_near, assert_says, at};

/// Its corners follow the shoulder, the elbow, and both alike.
const SLEEVE: [[f32; 3]; 3] = [[0.0, 0.0, 1.0], [4.0, 0.0, 1.0], [2.0, 2.0, 1.0]];

fn bind(file: &mut Gltf, joints: &[usize], inverse_binds: &[Mat4]) -> usize {
    let floats: Vec<_> = inverse_binds.iter().flat_map(Mat4::to_cols_array).collect();
    let matrices = file.accessor(&bytes_of(&floats), FLOAT, "MAT4", inverse_binds.len());
    file.push("skins", json!({"joints": joints, "inverseBindMatrices": matrices}))
}

fn weigh(file: &mut Gltf, set: usize, joints: [[u8; 4]; 3], weights: [[f32; 4]; 3]) {
    let joints = file.accessor(joints.as_flattened(), UNSIGNED_BYTE, "VEC4", 3);
    file.primitive()["attributes"][format!("JOINTS_{set}")] = joints.into();
    file.primitive()["attributes"][format!("WEIGHTS_{set}")] = file.vectors(&weights).into();
}

/// [`arm`], with [`SLEEVE`] bound to it as it stands. The mesh's node is far away, which must not matter.
pub fn sleeve() -> Gltf {
    let mut file = arm();
    let node = file.add("sleeve", &[SLEEVE.to_vec()], None);
    let back = |from: [f32; 3]| Mat4::from_translation(-Vec3::from(y_up(from)));
    file.json["nodes"][node]["skin"] =
        bind(&mut file, &[SHOULDER, ELBOW], &[back([0.0, 0.0, 1.0]), back([2.0, 0.0, 1.0])]).into();
    file.json["nodes"][node]["translation"] = json!([50, 60, 70]);
    weigh(
        &mut file,
        0,
        [[0, 1, 0, 0]; 3],
        [[1.0, 0.0, 0.0, 0.0], [0.0, 1.0, 0.0, 0.0], [0.5, 0.5, 0.0, 0.0]],
    );
    file
}

fn without_clips(mut file: Gltf) -> Gltf {
    file.json["animations"] = json!([]);
    file
}

impl Spawned {
    /// The vertices of its first skinned mesh, as a host would pose them.
    pub fn skinned_points(&self) -> Vec<Vec3> {
        let skinned = &self.model.skinned_meshes()[0];
        let matrices = self.world.joint_matrices(self.mover, skinned.part()).unwrap();
        let pose = |(vertex, Influence { joints, weights }): (&framewalk::Vertex, &Influence)| {
            let moved = |slot: usize| matrices[usize::from(joints[slot])].transform_point3(vertex.position);
            (0..4).map(|slot| moved(slot) * weights[slot]).sum()
        };
        skinned.mesh().vertices().iter().zip(skinned.influences()).map(pose).collect()
    }
}

#[test]
fn in_a_level_it_is_placed_by_its_joints_and_not_by_its_node() {
    let mut file = without_clips(sleeve());
    assert_draws(&file, &[SLEEVE]);
    file.json["nodes"][ELBOW]["rotation"] = json!(turn(90.0));
    assert_draws(&file, &[[SLEEVE[0], [2.0, 2.0, 1.0], [1.0, 1.0, 1.0]]]);
    // Joints need not be in the scene.
    file.json["scenes"][0]["nodes"] = json!([2]);
    assert_draws(&file, &[[SLEEVE[0], [2.0, 2.0, 1.0], [1.0, 1.0, 1.0]]]);
}

#[test]
fn a_rig_in_centimetres_has_its_size() {
    let mut file = Gltf::new();
    let armature = file.node(json!({"scale": [0.01, 0.01, 0.01]}), None);
    let (hips, body) =
        (file.node(json!({}), Some(armature)), file.add("body", &[TRIANGLE.to_vec()], Some(armature)));
    file.json["nodes"][body]["skin"] =
        bind(&mut file, &[hips], &[Mat4::from_scale(Vec3::splat(100.0))]).into();
    weigh(&mut file, 0, [[0; 4]; 3], [[1.0, 0.0, 0.0, 0.0]; 3]);
    assert_draws(&file, &[TRIANGLE]);
    file.spawned()
        .skinned_points()
        .into_iter()
        .zip(TRIANGLE)
        .for_each(|(found, wanted)| assert_near(found, wanted));

    // With no inverse bind matrices, the mesh is in the joint's space.
    file.json["skins"][0] = json!({"joints": [hips]});
    assert_draws(&file, &[TRIANGLE.map(|corner| corner.map(|along| along / 100.0))]);
}

#[test]
fn joints_turn_normals_and_a_mirrored_rig_keeps_its_fronts() {
    let mut file = sleeve();
    file.primitive()["attributes"]["NORMAL"] = file.points(&[[0.6, 0.0, 0.8]; 3]).into();
    file.json["nodes"][SHOULDER]["scale"] = json!([-1, 1, 1]);
    let level = file.level();
    assert_near(area(level.triangles()[0]), [0.0, 0.0, 4.0]);
    assert_near(level.objects().next().unwrap().model.parts[0].mesh.vertices()[0].normal, [-0.6, 0.0, 0.8]);
    assert_near(area(file.spawned().skinned_points().try_into().unwrap()), [0.0, 0.0, 4.0]);
}

#[test]
fn shape_keys_come_before_joints_and_a_primitive_without_weights_follows_its_node() {
    let mut file = without_clips(sleeve());
    file.json["nodes"][SHOULDER]["rotation"] = json!(turn(180.0));
    file.primitive()["targets"] = json!([{"POSITION": file.points(&[[1.0, 0.0, 0.0]; 3])}]);
    file.json["meshes"][0] =
        json!({"weights": [1], "primitives": [file.primitive().clone(), {"attributes": {"POSITION": 0}}]});
    let loose = SLEEVE.map(|[x, y, z]| [x + 50.0, y - 70.0, z + 60.0]);
    assert_draws(&file, &[SLEEVE.map(|[x, y, z]| [-x - 1.0, -y, z]), loose]);
    assert_near(file.spawned().skinned_points()[3], loose[0]);
}

#[test]
fn a_level_takes_every_set_of_weights_and_a_model_the_four_heaviest() {
    let mut file = Gltf::triangle();
    let joints: Vec<_> = (0..5).map(|up| file.node(json!({"translation": [0, 20 * up, 0]}), None)).collect();
    file.json["nodes"][0]["skin"] = file.push("skins", json!({"joints": joints})).into();
    // They add up to 20, and not to 1.
    weigh(&mut file, 0, [[0, 1, 2, 3]; 3], [[4.0, 2.0, 4.0, 4.0]; 3]);
    weigh(&mut file, 1, [[4, 200, 200, 200]; 3], [[6.0, 0.0, 0.0, 0.0]; 3]);
    assert_draws(&file, &[TRIANGLE.map(|[x, y, _]| [x, y, 46.0])]);
    assert_near(file.spawned().skinned_points()[0], [0.0, 0.0, 880.0 / 18.0]);
    assert_says(&file.model_file().warnings[0].to_string(), &["four heaviest"]);
}

#[test]
fn a_malformed_skin_is_refused() {
    type Spoil = fn(&mut Gltf);
    let cases: [(Spoil, &str); 6] = [
        (|file| file.json["nodes"][2]["skin"] = 7.into(), "skin 7"),
        (|file| file.json["skins"][0]["joints"] = json!([0, 9]), "node 9"),
        (|file| file.json["skins"][0]["joints"] = json!([0]), "joint 1 of 1"),
        (|file| file.json["skins"][0]["joints"] = json!([0, 1, 2]), "inverseBindMatrices"),
        (|file| file.json["skins"][0]["inverseBindMatrices"] = 0.into(), "accessor 0"),
        (|file| weigh(file, 0, [[0; 4]; 3], [[f32::INFINITY; 4]; 3]), "not finite"),
    ];
    for (spoil, words) in cases {
        let mut file = sleeve();
        spoil(&mut file);
        let path = file.write("test.glb", file.glb());
        for error in [file.read().unwrap_err(), framewalk::gltf::read_model(path).unwrap_err()] {
            assert_says(&error.to_string(), &["test.glb", "node \"sleeve\"", words]);
        }
    }
}

#[test]
fn joint_matrices_are_those_worked_out_by_hand() {
    let still = [0.0; 4];
    for (how, keys, cosine, sine) in [
        ("STEP", &[turn(90.0), turn(180.0)][..], 0.0, 1.0),
        ("LINEAR", &[turn(0.0), turn(120.0)], 0.75_f32.sqrt(), 0.5),
        ("CUBICSPLINE", &[still, turn(0.0), still, still, turn(180.0), still], 704.0 / 754.0, 270.0 / 754.0),
    ] {
        let mut file = sleeve();
        file.animate(ELBOW, "rotation", how, &[0.0, 4.0], keys);
        file.animate(SHOULDER, "translation", "STEP", &[0.0], &[y_up([0.0, 0.0, 4.0])]);
        let mut arm = file.spawned();
        arm.play(1.0);
        // The shoulder has risen by 3 m, and the elbow turns about (2, 0).
        let elbow = [
            [cosine, sine, 0.0, 0.0],
            [-sine, cosine, 0.0, 0.0],
            [0.0, 0.0, 1.0, 0.0],
            [2.0 - 2.0 * cosine, -2.0 * sine, 3.0, 1.0],
        ];
        let found = arm.world.joint_matrices(arm.mover, 0).unwrap();
        assert_eq!(found.len(), 2);
        assert!(found[0].abs_diff_eq(Mat4::from_translation(Vec3::Z * 3.0), 1e-5), "{how}: {}", found[0]);
        assert!(found[1].abs_diff_eq(Mat4::from_cols_array_2d(&elbow), 1e-5), "{how}: {}", found[1]);
    }
}

#[test]
fn each_vertex_has_its_own_weights_on_both_sides() {
    let mut file = sleeve();
    file.paint(2, json!({"doubleSided": true, "alphaMode": "BLEND"}));
    file.json["nodes"][ELBOW]["rotation"] = json!(turn(90.0));
    let arm = file.spawned();
    let (skinned, points) = (&arm.model.skinned_meshes()[0], arm.skinned_points());
    let posed = [SLEEVE[0], [2.0, 2.0, 1.0], [1.0, 1.0, 1.0]];
    assert_eq!(skinned.mesh().indices().len(), 6);
    for (&index, corner) in skinned.mesh().indices().iter().zip([0, 1, 2, 0, 2, 1]) {
        assert_near(points[index as usize], posed[corner]);
    }
    assert_eq!(skinned.joints(), ["shoulder", "elbow"].map(|name| arm.model.node(name).unwrap()));
    let host = arm.model.parts[0].mesh.host().unwrap();
    assert_eq!((host.tag, host.blended, arm.model.part("sleeve")), (SkinnedMesh::TAG, true, Some(0)));
}

#[test]
fn its_box_holds_every_moment_of_a_random_clip_and_little_more() {
    for seed in 0..60 {
        let (mut rng, mut file) = (fastrand::Rng::with_seed(seed), sleeve());
        for (node, path) in [SHOULDER, ELBOW]
            .into_iter()
            .flat_map(|node| ["translation", "rotation", "scale"].map(|path| (node, path)))
        {
            let how = ["STEP", "LINEAR", "CUBICSPLINE"][rng.usize(..3)];
            let times: Vec<_> =
                (0..rng.u8(1..5)).map(|key| (f32::from(key) + 0.9 * rng.f32()) / 4.0).collect();
            let count = times.len() * if how == "CUBICSPLINE" { 3 } else { 1 };
            let values: Vec<[f32; 4]> = (0..count).map(|_| [(); 4].map(|()| rng.f32() * 4.0 - 2.0)).collect();
            match path {
                "rotation" => file.animate(node, path, how, &times, &values),
                _ => file.animate(
                    node,
                    path,
                    how,
                    &times,
                    &values.iter().map(|&[x, y, z, _]| [x, y, z]).collect::<Vec<_>>(),
                ),
            }
        }
        let mut arm = file.spawned();
        let bounds = arm.model.parts[0].mesh.bounds();
        let mut reached = Aabb::around(arm.skinned_points());
        for step in 0..=2000 {
            reached = reached.union(Aabb::around(arm.play(step as f32 / 2000.0).skinned_points()));
        }
        assert_eq!(bounds.union(reached), bounds, "seed {seed}");
        // Each joint's own box is turned whole, which is most of what is added.
        assert!(bounds.min.distance(bounds.max) < 2.5 * reached.min.distance(reached.max), "seed {seed}");
    }
}

#[test]
fn its_box_holds_the_top_of_a_swing_between_two_keys() {
    let mut file = sleeve();
    weigh(&mut file, 0, [[0; 4]; 3], [[1.0, 0.0, 0.0, 0.0]; 3]);
    file.json["meshes"][0]["primitives"][0]["attributes"]["POSITION"] =
        file.points(&[[0.0, 0.0, 1.0], [4.0, 0.0, 1.0], [4.0, 0.0, 2.0]]).into();
    file.animate(SHOULDER, "rotation", "LINEAR", &[0.0, 1.0], &[turn(0.0), turn(170.0)]);
    let north = file.model_file().model.parts[0].mesh.bounds().max.y;
    assert!((4.0..4.3).contains(&north), "{north}");
}

#[test]
fn its_box_grows_when_the_host_poses_it_beyond_its_clips() {
    let (mut arm, mut before, mut after) = (sleeve().spawned(), Frame::new(), Frame::new());
    let [on_it, north] = [0.0, 30.0].map(|north| Camera::new(at([2.0, north, 6.0]), Vec3::NEG_Z, [64, 64]));
    arm.world.walk(&north, &mut after).unwrap();
    assert!(!arm.world.is_object_visible(&after, arm.mover));
    arm.world.walk(&on_it, &mut before).unwrap();

    let far = Transform { position: Vec3::new(2.0, 30.0, 0.0), rotation: Quat::IDENTITY };
    arm.world.pose_nodes(arm.mover, &[(arm.model.node("elbow").unwrap(), far)]).unwrap();
    arm.world.walk(&north, &mut after).unwrap();
    assert!(arm.world.is_object_visible(&after, arm.mover));
    // Each frame still has the mesh that it was walked with.
    let reach = |frame: &Frame| {
        let mut turns = frame.commands().iter().filter_map(|command| match command.op() {
            framewalk::Op::HostTurn(draw) => arm.world.mesh(draw.mesh),
            _ => None,
        });
        turns.next().unwrap().bounds().max.y
    };
    assert!(reach(&before) < 3.0 && reach(&after) > 30.0);
}
