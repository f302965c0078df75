//! Files read as models: their parts, and where frames and rays find them.

use framewalk::glam::Vec3;
use framewalk::gltf::{self, ORIGIN};
use framewalk::{Camera, Frame, Op, Surface};
use serde_json::{Value, json};

use crate::builder::*;
use crate::clips::{ELBOW, SHOULDER, Spawned, arm, turn};
use crate::shapes::TRIANGLE;
use crate::{area, assert_near, assert_says, at};

impl Spawned {
    /// Its triangles, where a frame from far above draws them.
    fn drawn(&self) -> Vec<[Vec3; 3]> {
        let (mut frame, mut found) = (Frame::new(), Vec::new());
        self.world.walk(&Camera::new(at([0.0, 0.0, 30.0]), Vec3::NEG_Z, [640, 640]), &mut frame).unwrap();
        for command in frame.commands() {
            if let Op::Draw(draw) = command.op()
                && self.world.owner_of(draw.part).is_some_and(|(owner, _)| owner == self.mover.into())
            {
                let affine = self.world.pose_of(&frame, draw).unwrap().affine();
                let placed = |corner| affine.transform_point3(corner) - ORIGIN.point();
                found.extend(
                    self.world.mesh(draw.mesh).unwrap().triangles().map(|(corners, _)| corners.map(placed)),
                );
            }
        }
        found
    }
}

#[track_caller]
fn assert_same(found: &[[Vec3; 3]], wanted: &[[Vec3; 3]]) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        assert_near(found.iter().sum(), wanted.iter().sum::<Vec3>().into());
        assert_near(area(*found), area(*wanted).into());
    }
}

#[test]
fn a_part_keeps_its_pivot_and_is_found_by_the_name_above_it() {
    let mut file = arm();
    let mesh = file.mesh(&[TRIANGLE.to_vec()]);
    file.json["nodes"][SHOULDER]["mesh"] = mesh.into();
    file.node(json!({"mesh": mesh, "scale": [2, 3, 4]}), Some(ELBOW));
    let read = file.model_file();
    let model = read.model;
    assert!(read.warnings.is_empty());
    assert_eq!(["shoulder", "elbow", "knee"].map(|name| model.part(name)), [Some(0), Some(1), None]);
    assert_eq!(model.node_of_part(1), model.node("elbow"));
    assert_eq!(model.nodes()[1].parent, model.node("shoulder"));
    assert_near(model.parts[1].transform.position, [2.0, 0.0, 1.0]);
    assert_near(model.parts[1].scale, [2.0, 4.0, 3.0]);
    assert_eq!(model.parts[1].mesh.triangles().next().unwrap().0, TRIANGLE.map(Vec3::from));
    assert_eq!(model.parts[0].mesh.identity(), model.parts[1].mesh.identity());
}

#[test]
fn a_clip_moves_the_parts_that_are_drawn_and_picked() {
    let mut file = arm();
    file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
    file.animate(SHOULDER, "rotation", "LINEAR", &[0.0, 2.0], &[turn(0.0), turn(90.0)]);
    let mut arm = file.spawned();
    let pick = |arm: &Spawned| arm.world.pick(at([-0.2, 2.5, 9.0]), Vec3::NEG_Z, 20.0).map(|hit| hit.surface);
    assert_eq!(pick(&arm), None);
    let turned = [[0.0, 2.0, 1.0], [0.0, 4.0, 1.0], [-1.0, 2.0, 1.0]];
    assert_same(&arm.play(2.0).drawn(), &[turned.map(Vec3::from)]);
    assert_eq!(pick(&arm), Some(Surface::Object { object: arm.mover.into(), part: 0 }));
}

#[test]
fn a_mirrored_sheared_or_flattened_part_stands_where_a_level_has_it_as_it_turns() {
    for scale in [[-1, 1, 1], [1, -1, 1], [-2, -2, -2], [3, 1, 1], [-3, 1, 2], [1, 0, 1]] {
        let mut file = arm();
        let hand = file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
        file.json["nodes"][ELBOW]["scale"] = json!(scale);
        file.json["nodes"][hand]["rotation"] = json!(turn(30.0));
        file.animate(SHOULDER, "rotation", "STEP", &[0.0], &[turn(70.0)]);
        assert!(file.model_file().warnings.is_empty(), "{scale:?}");
        let mut arm = file.spawned();
        assert_same(&arm.drawn(), &file.level().triangles());
        file.json["nodes"][SHOULDER]["rotation"] = json!(turn(70.0));
        assert_same(&arm.play(0.0).drawn(), &file.level().triangles());
    }
}

#[test]
fn a_clip_may_grow_a_part_from_nothing() {
    let mut file = arm();
    let hand = file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
    file.json["nodes"][hand]["scale"] = json!([0, 0, 0]);
    file.animate(hand, "scale", "LINEAR", &[0.0, 1.0], &[[0.0; 3], [2.0; 3]]);
    assert!(file.model_file().warnings.is_empty());
    let mut arm = file.spawned();
    assert_near(arm.play(0.0).drawn().into_iter().map(area).sum(), [0.0; 3]);
    assert_near(arm.play(1.0).drawn().into_iter().map(area).sum(), [0.0, 0.0, 4.0]);
}

#[test]
fn shear_that_a_clip_makes_is_named() {
    let mut file = arm();
    let hand = file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
    file.json["nodes"][ELBOW]["scale"] = json!([3, 1, 1]);
    file.animate(hand, "rotation", "LINEAR", &[0.0, 1.0], &[turn(0.0), turn(90.0)]);
    assert_says(&file.model_file().warnings[0].to_string(), &["animation 0", "shear"]);
}

#[test]
fn gpu_instances_are_parts_of_their_node() {
    let mut file = Gltf::triangle();
    let places = file.points(&[[0.0, 5.0, 0.0], [0.0, 9.0, 0.0]]);
    file.json["nodes"][0]["extensions"] =
        json!({"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": places}}});
    let model = file.model_file().model;
    assert_eq!(model.parts.iter().map(|part| part.transform.position.y).collect::<Vec<_>>(), [5.0, 9.0]);
    assert_eq!(model.node_of_part(1), model.node("thing"));
}

#[test]
fn a_model_that_lacks_a_part_of_its_nodes_is_refused() {
    let Spawned { mut model, mut world, .. } = Gltf::triangle().spawned();
    model.parts.clear();
    assert_says(&world.spawn(model, ORIGIN.into()).unwrap_err().to_string(), &["its nodes move 1"]);
}

#[test]
fn nodes_in_a_cycle_are_refused_and_a_deep_chain_is_not() {
    let mut file = Gltf::triangle();
    let chain = (1..50_000).map(|child| json!({"children": [child]}));
    file.json["nodes"] = chain.chain([json!({"mesh": 0})]).collect();
    assert_eq!(file.model_file().model.parts.len(), 1);
    file.json["nodes"][49_999]["children"] = json!([0]);
    assert_says(
        &gltf::read_model(file.write("test.glb", file.glb())).unwrap_err().to_string(),
        &["beneath itself"],
    );
}

#[test]
fn the_example_robot_waves_its_right_hand_above_its_shoulder() {
    let read = gltf::read_model(concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house/robot.glb")).unwrap();
    assert_eq!(read.warnings, []);
    let mut world = framewalk::World::default();
    let mover = world.spawn(read.model.clone(), ORIGIN.into()).unwrap();
    let mut robot = Spawned { model: read.model, world, mover };
    assert_near(robot.point("right forearm", Vec3::NEG_Z * 0.23), [0.26, 0.0, 0.44]);
    let hand = robot.play(0.5).point("right forearm", Vec3::NEG_Z * 0.23);
    assert!(hand.x > 0.3 && hand.z > 1.1, "{hand}");
}

/// Every number in a file's JSON.
fn numbers<'a>(json: &'a mut Value, found: &mut Vec<&'a mut Value>) {
    match json {
        Value::Array(list) => list.iter_mut().for_each(|item| numbers(item, found)),
        Value::Object(fields) => fields.values_mut().for_each(|field| numbers(field, found)),
        Value::Number(_) => found.push(json),
        _ => {}
    }
}

#[test]
fn a_model_with_wrong_numbers_is_played_or_refused_and_never_panics() {
    const NUMBERS: [f32; 10] = [0.0, 1.0, 2.0, 3.0, -1.0, 1e-30, 70_000.0, 4e9, 3e38, -3e38];
    let (mut rng, mut played) = (fastrand::Rng::with_seed(2), 0);
    let (mut world, mut frame) = (Gltf::triangle().level().world, Frame::new());
    for _ in 0..600 {
        let mut file = crate::skins::sleeve();
        let hand = file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
        file.animate(ELBOW, "rotation", "CUBICSPLINE", &[0.0, 1.0], &[turn(50.0); 6]);
        file.animate(SHOULDER, "scale", "LINEAR", &[0.0, 1.0], &[[1.0; 3], [2.0; 3]]);
        file.animate(hand, "translation", "STEP", &[0.0, 0.5], &[[1.0; 3], [2.0; 3]]);
        for _ in 0..2 {
            let at = 4 * rng.usize(..file.bytes.len() / 4);
            file.bytes[at..at + 4].copy_from_slice(&NUMBERS[rng.usize(..NUMBERS.len())].to_le_bytes());
        }
        let mut found = Vec::new();
        numbers(&mut file.json, &mut found);
        *found.swap_remove(rng.usize(..found.len())) = NUMBERS[rng.usize(..NUMBERS.len())].into();

        let Ok(read) = gltf::read_model(file.write("test.glb", file.glb())) else { continue };
        let mover = world.spawn(read.model.clone(), ORIGIN.into()).unwrap();
        for seconds in [0.0, 0.3, 0.9] {
            played += usize::from(world.play(mover, &read.model.clips()[0], seconds).is_ok());
            world.walk(&Camera::new(at([0.0, 0.0, 30.0]), Vec3::NEG_Z, [64, 64]), &mut frame).unwrap();
        }
        world.despawn(mover).unwrap();
    }
    assert!(played > 100, "{played} were played");
}
