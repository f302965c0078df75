//! Lamps and the sun.

use std::f32::consts::PI;

use framewalk_walk::light::{to_linear, to_srgb};
use framewalk_walk::{Atmosphere, Falloff, Invalid, LampId, PointLight, Spot, require};
use glam::Vec3;
use gltf_json::extensions::scene::khr_lights_punctual::{Light, Type};

use super::document::{Document, known, look_up};
use super::level::CameraOrLamp;
use super::map::{Map, in_block};
use crate::files::Warnings;

/// The lux that show a white surface as white. It is Blender's scale: 683 lumens a watt, on a matte surface.
const WHITE_LUX: f32 = 683.0 * PI;
/// A lamp with no range of its own ends where it gives this share of white.
const FAINTEST: f32 = 1.0 / 256.0;
/// A level is exposed for longer unless it has a lamp of this intensity, which is 10 W in Blender, or a sun of this one.
const LIT_BY_LAMP: f32 = 0.25;
const LIT_BY_SUN: f32 = 0.6;
/// A sun that is brighter than this is toned down, as the real one must be.
const GLARE: f32 = 2.0;
/// The sky's light as a share of the sun's, and the least that it gives at night.
const SKYLIGHT: f32 = 0.3;
const STARLIGHT: f32 = 0.012;

/// A light of the file, where a node puts it.
struct Placed<'a> {
    node: &'a CameraOrLamp<'a>,
    light: &'a Light,
    kind: Type,
    /// As a share of white; for a lamp, a metre away.
    intensity: f32,
}

impl<'a> Placed<'a> {
    fn of(node: &'a CameraOrLamp<'a>, document: &'a Document) -> Result<Option<Self>, Invalid> {
        let Some(lamp) = node.node.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref())
        else {
            return Ok(None);
        };
        let listed = document.root.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref());
        let light = look_up("light", listed.map_or(&[], |listed| &listed.lights), lamp.light.value())?;
        let (kind, intensity) = (known("type", &light.type_)?, light.intensity);
        require!(intensity.is_finite(), "intensity", "is {intensity}; give a finite power");
        require!(Vec3::from(light.color).is_finite(), "color", "is not finite; use 0 to 1 for each channel");
        Ok(Some(Self { node, light, kind, intensity: intensity / WHITE_LUX }))
    }

    fn color(&self) -> Vec3 {
        to_srgb(Vec3::from(self.light.color).max(Vec3::ZERO))
    }

    /// Where it shines.
    fn direction(&self) -> Vec3 {
        self.node.affine.transform_vector3(Vec3::Y).normalize_or(Vec3::NEG_Z)
    }

    fn lamp(&self, exposure: f32) -> Result<PointLight, Invalid> {
        let intensity = self.intensity * exposure;
        // Exporters write a range of 0 for none.
        let given = self.light.range.filter(|&range| range != 0.0);
        let range = given.unwrap_or((intensity.abs() / FAINTEST).sqrt().max(PointLight::RADIUS));
        let mut lamp = PointLight::new(self.node.position()?, self.color(), range);
        (lamp.intensity, lamp.falloff) = (intensity, Falloff::InverseSquare);
        lamp.spot = (self.kind == Type::Spot).then(|| {
            let cone = self.light.spot.as_ref();
            let [inner, outer] =
                cone.map_or([0.0, PI / 4.0], |cone| [cone.inner_cone_angle, cone.outer_cone_angle]);
            Spot::new(self.direction(), inner.min(outer), outer)
        });
        lamp.checked()
    }

    /// The default atmosphere with this sun, under a sky that dims with it.
    fn atmosphere(&self, exposure: f32) -> Atmosphere {
        let (mut air, exposed) = (Atmosphere::default(), (self.intensity * exposure).max(0.0));
        let brightness = if exposed > GLARE { GLARE * (exposed / GLARE).powf(0.25) } else { exposed };
        (air.sun, air.sun_color) = (-self.direction() * brightness * Atmosphere::WHITE_SUN, self.color());
        let sky = to_linear(air.sun_color).max_element() * brightness * SKYLIGHT;
        // The engine adds a fifth of the sun's length to the level.
        let level = to_srgb(Vec3::splat(sky.max(STARLIGHT))).x - 0.2 * air.sun.length();
        air.ambient_level = level.clamp(0.0, air.ambient_level);
        air
    }
}

/// What all the lights of a level are multiplied by. As the eye does, it makes up for most of the dimness of a level
/// that has only weak lights. Their ratios stay the author's.
fn exposure(lights: &[Placed<'_>]) -> f32 {
    let enough = |light: &Placed| if light.kind == Type::Directional { LIT_BY_SUN } else { LIT_BY_LAMP };
    let brightest = lights.iter().map(|light| light.intensity / enough(light)).fold(0.0, f32::max);
    brightest.clamp(1e-6, 1.0).powf(-0.8)
}

/// Adds the lamps to their blocks, and gives the atmosphere of the level's brightest sun, if it has one.
pub fn add_lamps(
    document: &Document,
    cameras_and_lamps: &[CameraOrLamp<'_>],
    map: &mut Map,
    warnings: &mut Warnings,
) -> Result<Option<Atmosphere>, Invalid> {
    let placed = |node| Placed::of(node, document).map_err(|fault| node.named(fault)).transpose();
    let lights = cameras_and_lamps.iter().filter_map(placed).collect::<Result<Vec<_>, _>>()?;
    let exposure = exposure(&lights);
    let (mut suns, lamps): (Vec<_>, Vec<_>) =
        lights.iter().partition(|light| light.kind == Type::Directional);
    for placed in lamps {
        let mut lamp = placed.lamp(exposure).map_err(|fault| placed.node.named(fault))?;
        let block = map.home(placed.node.room, lamp.position);
        lamp.position = in_block(lamp.position, block);
        let index = map.block(block).lights.len() as u32;
        map.names.lamps.insert(LampId::Static { block, index }, placed.node.name.clone());
        map.block(block).lights.push(lamp);
    }
    suns.sort_by(|a, b| b.intensity.total_cmp(&a.intensity));
    for lesser in suns.iter().skip(1) {
        warnings.dropped(format_args!("node {:?}", lesser.node.name), "suns besides the brightest");
    }
    Ok(suns.first().map(|sun| sun.atmosphere(exposure)))
}
