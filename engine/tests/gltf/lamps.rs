//! Punctual lights: their power, range and cones, and the sun.

use std::f32::consts::{FRAC_1_SQRT_2, PI};

use framewalk::glam::Vec3;
use framewalk::gltf::ORIGIN;
use framewalk::{Atmosphere, Falloff, PointLight};
use serde_json::{Value, json};

use crate::builder::{Gltf, y_up};
use crate::{Level, assert_near, assert_says};

/// The lux that show a white surface as white.
const WHITE: f32 = 683.0 * PI;

/// Each light is 3 m over the origin, and points down.
fn lit_by(lights: &[Value]) -> Level {
    let mut file = Gltf::triangle();
    file.json["extensions"] = json!({"KHR_lights_punctual": {"lights": lights}});
    for light in 0..lights.len() {
        let extensions = json!({"KHR_lights_punctual": {"light": light}});
        let rotation = [-FRAC_1_SQRT_2, 0.0, 0.0, FRAC_1_SQRT_2];
        let translation = y_up([0.0, 0.0, 3.0]);
        file.node(json!({"translation": translation, "rotation": rotation, "extensions": extensions}), None);
    }
    file.level()
}

/// A point light as Blender exports it.
fn watts(power: f32) -> Value {
    json!({"type": "point", "intensity": power * 683.0 / (4.0 * PI)})
}

fn lamps(level: &Level) -> &[PointLight] {
    &level.file.blocks[0].lights
}

fn on_floor(lamp: &PointLight, x: f32) -> Vec3 {
    lamp.light_at(ORIGIN.point() + Vec3::X * x, Vec3::Z)
}

#[test]
fn a_point_light_keeps_its_place_colour_power_and_range() {
    let level =
        lit_by(&[json!({"type": "point", "color": [1, 0.5, 0], "intensity": 9.0 * WHITE, "range": 6})]);
    let [lamp] = lamps(&level) else { panic!("not one lamp") };
    assert_near(lamp.position - ORIGIN.point(), [0.0, 0.0, 3.0]);
    assert_eq!(
        (lamp.falloff, lamp.range, level.file.atmosphere),
        (Falloff::InverseSquare, 6.0, Atmosphere::default())
    );
    // At half its range, glTF's window leaves 15/16.
    assert_near(on_floor(lamp, 0.0), [15.0 / 16.0, 15.0 / 32.0, 0.0]);
    assert_near(on_floor(lamp, 5.2), [0.0; 3]);
}

#[test]
fn a_spot_light_fades_between_its_angles() {
    let spot = json!({"innerConeAngle": 0.3, "outerConeAngle": 0.5});
    let level = lit_by(&[
        json!({"type": "spot", "intensity": WHITE, "spot": spot}),
        json!({"type": "point", "intensity": WHITE}),
    ]);
    let [spot, point] = lamps(&level) else { panic!("not two lamps") };
    let share = |angle: f32| on_floor(spot, 3.0 * angle.tan()).x / on_floor(point, 3.0 * angle.tan()).x;
    let between = (0.4_f32.cos() - 0.5_f32.cos()) / (0.3_f32.cos() - 0.5_f32.cos());
    assert_near(Vec3::new(share(0.29), share(0.4), share(0.51)), [1.0, between * between, 0.0]);
}

#[test]
fn a_dim_level_is_exposed_for_longer_and_keeps_its_ratios() {
    let alone = [0.01, 1.0, 10.0, 1000.0].map(|power| lamps(&lit_by(&[watts(power)]))[0].intensity);
    assert!(alone.is_sorted_by(|a, b| 1.5 * a < *b) && alone[1] > 0.1, "{alone:?}");
    let level = lit_by(&[watts(1.0), watts(0.25)]);
    assert!((lamps(&level)[0].intensity / lamps(&level)[1].intensity - 4.0).abs() < 1e-4);
}

#[test]
fn the_brightest_directional_light_is_the_sun() {
    let sun = |lux: f32| json!({"type": "directional", "color": [1, 1, 0.25], "intensity": lux});
    let level = lit_by(&[sun(0.1 * WHITE), sun(WHITE)]);
    let air = level.file.atmosphere;
    assert_near(air.sun.normalize(), [0.0, 0.0, 1.0]);
    assert_near(air.sunlight(), [1.0, 1.0, 0.25]);
    assert!(lamps(&level).is_empty());
    assert_says(&level.warnings(), &["suns besides the brightest"]);
}
