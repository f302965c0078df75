//! Node poses, against values worked out by hand.

use std::f32::consts::FRAC_1_SQRT_2;

use framewalk::glam::{Quat, Vec3};
use framewalk::gltf::{self, ModelFile, ORIGIN};
use framewalk::{Frame, Model, MoverId, Transform, World};
use serde_json::{Value, json};

use crate::builder::*;
use crate::shapes::TRIANGLE;
use crate::{assert_near, assert_says};

pub const SHOULDER: usize = 0;
pub const ELBOW: usize = 1;

/// A shoulder 1 m up, and beneath it an elbow 2 m to the east. The first clip is "move".
pub fn arm() -> Gltf {
    let mut file = Gltf::new();
    file.node(json!({"name": "shoulder", "translation": y_up([0.0, 0.0, 1.0])}), None);
    file.node(json!({"name": "elbow", "translation": [2, 0, 0]}), Some(SHOULDER));
    file.json["animations"] = json!([{"name": "move", "channels": [], "samplers": []}]);
    file
}

/// A turn about Blender's Z, as it is exported.
pub fn turn(degrees: f32) -> [f32; 4] {
    let (sine, cosine) = (degrees.to_radians() / 2.0).sin_cos();
    [0.0, sine, 0.0, cosine]
}

impl Gltf {
    /// Adds a channel to the last clip. Its values are along the file's axes.
    pub fn animate<const N: usize>(
        &mut self,
        node: usize,
        path: &str,
        how: &str,
        times: &[f32],
        values: &[[f32; N]],
    ) {
        let (input, output) =
            (self.accessor(&bytes_of(times), FLOAT, "SCALAR", times.len()), self.vectors(values));
        let clip = self.json["animations"].as_array_mut().unwrap().last_mut().unwrap();
        let sampler = clip["samplers"].as_array().unwrap().len();
        let mut add = |list: &str, item: Value| clip[list].as_array_mut().unwrap().push(item);
        add("samplers", json!({"input": input, "output": output, "interpolation": how}));
        add("channels", json!({"sampler": sampler, "target": {"node": node, "path": path}}));
    }

    #[track_caller]
    pub fn model_file(&self) -> ModelFile {
        gltf::read_model(self.write("test.glb", self.glb())).unwrap()
    }

    #[track_caller]
    pub fn spawned(&self) -> Spawned {
        let (model, mut world) = (self.model_file().model, Gltf::triangle().level().world);
        let mover = world.spawn(model.clone(), ORIGIN.into()).unwrap();
        Spawned { model, world, mover }
    }
}

/// A model at the origin of a level.
pub struct Spawned {
    pub model: Model,
    pub world: World,
    pub mover: MoverId,
}

impl Spawned {
    pub fn play(&mut self, seconds: f32) -> &Self {
        self.world.play(self.mover, &self.model.clips()[0], seconds).unwrap();
        self
    }

    /// Where a point of a node's space is.
    pub fn point(&self, node: &str, point: Vec3) -> Vec3 {
        self.world.node_transform(self.mover, self.model.node(node).unwrap()).unwrap().transform_point3(point)
    }

    fn elbow(&self) -> Vec3 {
        self.point("elbow", Vec3::ZERO)
    }
}

#[test]
fn step_keys_hold_until_the_next() {
    let mut file = arm();
    file.animate(SHOULDER, "rotation", "STEP", &[1.0, 2.0, 4.0], &[turn(90.0), turn(180.0), turn(270.0)]);
    let mut arm = file.spawned();
    assert_near(arm.elbow(), [2.0, 0.0, 1.0]);
    let (north, west, south) = ([0.0, 2.0, 1.0], [-2.0, 0.0, 1.0], [0.0, -2.0, 1.0]);
    for (seconds, wanted) in
        [(-3.0, north), (1.999, north), (2.0, west), (3.999, west), (4.0, south), (9.0, south)]
    {
        assert_near(arm.play(seconds).elbow(), wanted);
    }
}

#[test]
fn linear_keys_move_and_scale_at_an_even_pace() {
    let mut file = arm();
    file.animate(SHOULDER, "translation", "LINEAR", &[1.0, 3.0], &[[0.0; 3], y_up([4.0, 8.0, 12.0])]);
    file.animate(SHOULDER, "scale", "LINEAR", &[0.0, 6.0], &[[1.0; 3], [5.0, 9.0, 13.0]]);
    let mut arm = file.spawned();
    // A quarter of the way: at (1, 2, 3), and scaled by 2 along x, 4 along y and 3 along z.
    assert_near(arm.play(1.5).point("elbow", Vec3::ONE), [7.0, 6.0, 6.0]);
    let clip = arm.model.clip("move").unwrap();
    assert_eq!((clip.duration(), clip.looped(13.5), clip.looped(-1.0)), (6.0, 1.5, 5.0));
}

#[test]
fn a_linear_rotation_turns_at_an_even_pace_by_the_shorter_way() {
    for end in [turn(120.0), turn(120.0).map(|part| -part)] {
        let mut file = arm();
        file.animate(SHOULDER, "rotation", "LINEAR", &[0.0, 4.0], &[turn(0.0), end]);
        assert_near(file.spawned().play(1.0).elbow(), [3_f32.sqrt(), 1.0, 1.0]);
    }
}

#[test]
fn cubic_keys_follow_their_rates_per_second() {
    let mut file = arm();
    let heights = [99.0, 0.0, 4.0, -2.0, 10.0, 99.0].map(|height| y_up([0.0, 0.0, height]));
    file.animate(SHOULDER, "translation", "CUBICSPLINE", &[1.0, 3.0], &heights);
    let mut arm = file.spawned();
    // At a quarter the basis gives 9/64 of 2 s × 4, 5/32 of 10, and -3/64 of 2 s × -2. At a half: 1/8, 1/2 and -1/8.
    for (seconds, height) in [(0.0, 0.0), (1.5, 2.875), (2.0, 6.5), (3.0, 10.0), (7.0, 10.0)] {
        assert_near(arm.play(seconds).elbow(), [2.0, 0.0, height]);
    }
}

#[test]
fn a_cubic_rotation_is_normalised() {
    let (mut file, still) = (arm(), [0.0; 4]);
    let keys = [still, turn(0.0), still, still, turn(180.0), still];
    file.animate(SHOULDER, "rotation", "CUBICSPLINE", &[0.0, 4.0], &keys);
    // The quaternion is 27/32 of the first and 5/32 of the second, so the cosine is (27² - 5²) / (27² + 5²).
    assert_near(file.spawned().play(1.0).elbow(), [2.0 * 704.0 / 754.0, 2.0 * 270.0 / 754.0, 1.0]);
}

#[test]
fn rotations_may_be_quantized() {
    let mut file = arm();
    file.animate(SHOULDER, "rotation", "LINEAR", &[0.0], &[turn(0.0)]);
    let output = file.accessor(&[0, -90_i8, 0, 90].map(i8::cast_unsigned), BYTE, "VEC4", 1);
    file.json["accessors"][output]["normalized"] = true.into();
    file.json["animations"][0]["samplers"][0]["output"] = output.into();
    let mut arm = file.spawned();
    assert_near(arm.play(0.0).elbow(), [0.0, -2.0, 1.0]);
    assert_eq!(arm.model.clips()[0].looped(3.0), 0.0);
}

#[test]
fn a_clip_replaces_only_what_it_has_keys_for() {
    let mut file = arm();
    file.json["nodes"][SHOULDER]["scale"] = json!([-1, 1, 1]);
    file.animate(SHOULDER, "rotation", "STEP", &[0.0], &[turn(90.0)]);
    file.push("animations", json!({"name": "reach", "channels": [], "samplers": []}));
    file.animate(ELBOW, "translation", "STEP", &[0.0], &[[3.0, 0.0, 0.0]]);
    let mut arm = file.spawned();
    let [turn, reach] = [0, 1].map(|number| arm.model.clips()[number].clone());
    for (clips, wanted) in [
        (&[(&turn, 0.0)][..], [0.0, -2.0, 1.0]),
        (&[(&reach, 0.0)], [-3.0, 0.0, 1.0]),
        (&[(&turn, 0.0), (&reach, 0.0)], [0.0, -3.0, 1.0]),
        (&[], [-2.0, 0.0, 1.0]),
    ] {
        arm.world.play_clips(arm.mover, clips).unwrap();
        assert_near(arm.elbow(), wanted);
    }
}

#[test]
fn a_node_is_posed_on_top_of_a_clip_and_carries_what_rides_on_it() {
    let mut file = arm();
    file.animate(ELBOW, "translation", "STEP", &[0.0], &[[3.0, 0.0, 0.0]]);
    let mut arm = file.spawned();
    let [shoulder, elbow] = ["shoulder", "elbow"].map(|name| arm.model.node(name).unwrap());
    let sword = arm.world.spawn(Gltf::triangle().model_file(), ORIGIN.into()).unwrap();
    arm.world.attach_to_node(sword, arm.mover, elbow, Transform::at(Vec3::X)).unwrap();
    arm.play(0.0);
    let rotation = Quat::from_xyzw(0.0, 0.0, FRAC_1_SQRT_2, FRAC_1_SQRT_2);
    arm.world.pose_nodes(arm.mover, &[(shoulder, Transform { position: Vec3::Z * 5.0, rotation })]).unwrap();
    assert_near(arm.elbow(), [0.0, 3.0, 5.0]);
    let place = arm.world.place(sword).unwrap();
    assert_near(place.location.point() - ORIGIN.point(), [0.0, 4.0, 5.0]);
    assert_near(place.rotation * Vec3::X, [0.0, 1.0, 0.0]);
}

#[test]
fn a_pointer_to_a_nodes_transform_is_played_and_any_other_is_named() {
    let mut file = arm();
    file.json["extensionsRequired"] = json!(["KHR_animation_pointer"]);
    for (channel, pointer) in ["/nodes/1/translation", "/materials/0/emissiveFactor"].into_iter().enumerate()
    {
        file.animate(0, "", "STEP", &[channel as f32 * 5.0], &[[7.0, 0.0, 0.0]]);
        file.json["animations"][0]["channels"][channel]["target"] =
            json!({"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": pointer}}});
    }
    file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
    assert_near(file.spawned().play(0.0).elbow(), [7.0, 0.0, 1.0]);
    let read = file.model_file();
    assert_eq!((read.warnings.len(), read.model.clips()[0].duration()), (1, 5.0));
    assert_says(&read.warnings[0].to_string(), &["animation 0", "not a node's transform"]);
}

#[test]
fn a_pose_that_is_refused_moves_nothing() {
    let mut file = arm();
    file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
    file.animate(ELBOW, "translation", "LINEAR", &[0.0, 1.0], &[[3.0, 0.0, 0.0], [5000.0, 0.0, 0.0]]);
    let (mut arm, other) = (file.spawned(), file.model_file().model);
    arm.play(0.0);
    let own = arm.model.clips()[0].clone();
    for (clip, seconds, words) in
        [(&own, 1.0, "2048 m"), (&own, f32::NAN, "finite"), (&other.clips()[0], 0.0, "another model")]
    {
        assert_says(&arm.world.play(arm.mover, clip, seconds).unwrap_err().to_string(), &[words]);
        assert_near(arm.elbow(), [3.0, 0.0, 1.0]);
    }
    let absent = framewalk::NodeId::new(3);
    assert!(arm.world.pose_nodes(arm.mover, &[(absent, Transform::IDENTITY)]).is_err());
    assert!(arm.world.node_transform(arm.mover, absent).is_err());
    assert!(arm.world.joint_matrices(arm.mover, 0).is_err());
}

#[test]
fn a_malformed_animation_refuses_a_model_and_not_a_level() {
    let refusal = |spoil: &dyn Fn(&mut Gltf)| {
        let mut file = arm();
        spoil(&mut file);
        file.level();
        gltf::read_model(file.write("test.glb", file.glb())).unwrap_err().to_string()
    };
    let keys = [[0.0; 3]; 2];
    for (node, path, how, times, words) in [
        (0, "scale", "LINEAR", &[1.0, 0.0][..], "out of order"),
        (0, "scale", "LINEAR", &[0.0, f32::NAN], "not finite"),
        (0, "scale", "CUBICSPLINE", &[0.0, 1.0], "need 6"),
        (0, "scale", "BOUNCE", &[0.0, 1.0], "interpolation"),
        (0, "rotation", "LINEAR", &[0.0, 1.0], "accessor 1"),
        (9, "scale", "LINEAR", &[0.0, 1.0], "node 9"),
    ] {
        let error = refusal(&|file| file.animate(node, path, how, times, &keys));
        assert_says(&error, &["test.glb", "animation 0, channel 0", words]);
    }
    assert_says(&refusal(&|file| file.json["animations"][0] = 7.into()), &["animation 0"]);
}

#[test]
fn playing_allocates_nothing() {
    let mut file = crate::skins::sleeve();
    file.add("hand", &[TRIANGLE.to_vec()], Some(ELBOW));
    file.animate(ELBOW, "rotation", "LINEAR", &[0.0, 1.0, 2.0], &[turn(0.0), turn(170.0), turn(340.0)]);
    let (mut arm, mut frame) = (file.spawned(), Frame::new());
    let camera = framewalk::Camera::new(crate::at([0.0, 0.0, 20.0]), Vec3::NEG_Z, [64, 64]);
    let mut round = |offset: f32| {
        for step in 0..100 {
            arm.play(step as f32 * 0.02 + offset);
            arm.world.walk(&camera, &mut frame).unwrap();
        }
    };
    round(0.0);
    assert_eq!(allocation_counter::measure(|| round(0.007)).count_total, 0);
}
