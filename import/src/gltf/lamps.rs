//! Lamps.

use framewalk_walk::{Invalid, PointLight};
use glam::{Vec3, Vec4};
use gltf_json::extensions::scene::khr_lights_punctual::Type;

use super::document::{Document, known, look_up};
use super::level::CameraOrLamp;
use super::map::{Map, in_block};
use super::materials::srgb;

/// The range of a lamp that gives none, in metres.
const DEFAULT_RANGE: f32 = 10.0;

impl CameraOrLamp<'_> {
    fn lamp(&self, document: &Document) -> Result<Option<PointLight>, Invalid> {
        let Some(lamp) = self.node.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref())
        else {
            return Ok(None);
        };
        let listed = document.root.extensions.as_ref().and_then(|all| all.khr_lights_punctual.as_ref());
        let light = look_up("light", listed.map_or(&[], |listed| &listed.lights), lamp.light.value())?;
        if known("type", &light.type_)? == Type::Directional {
            return Ok(None);
        }
        let color = Vec4::from(srgb(Vec3::from(light.color).extend(1.0)).map(f32::from)).truncate() / 255.0;
        PointLight::new(self.position()?, color, light.range.unwrap_or(DEFAULT_RANGE)).checked().map(Some)
    }
}

pub fn add_lamps(
    document: &Document,
    cameras_and_lamps: &[CameraOrLamp<'_>],
    map: &mut Map,
) -> Result<(), Invalid> {
    for placed in cameras_and_lamps {
        if let Some(mut lamp) = placed.lamp(document).map_err(|fault| placed.named(fault))? {
            let block = map.home(placed.room, lamp.position);
            lamp.position = in_block(lamp.position, block);
            map.block(block).lights.push(lamp);
        }
    }
    Ok(())
}
