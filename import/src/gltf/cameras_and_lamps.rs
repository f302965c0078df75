//! Cameras and lamps.

use std::collections::HashSet;

use framewalk_walk::{BuiltBlock, Camera, Invalid, Location, PointLight, Projection, Viewpoint, require};
use glam::{Vec3, Vec4};
use gltf_json::extensions::scene::khr_lights_punctual::Type;

use super::document::{Document, known, look_up};
use super::level::{CameraOrLamp, MAX_EXTENT};
use super::map::{Map, block_under, in_block};
use super::materials::srgb;
use crate::files::{NamedCamera, Warnings, fit_pose_name};

/// The range of a lamp that gives none, in metres.
const DEFAULT_RANGE: f32 = 10.0;
/// The longer side of a camera's picture, in pixels.
const PICTURE_SIDE: f32 = 1280.0;
const MAX_CAMERAS: usize = 4096;

impl CameraOrLamp<'_> {
    fn named(&self, fault: Invalid) -> Invalid {
        fault.within(format_args!("node {:?}", self.name))
    }

    fn position(&self) -> Result<Vec3, Invalid> {
        let position = Vec3::from(self.affine.translation);
        let is_near = position.abs().cmple(Vec3::splat(MAX_EXTENT)).all();
        require!(is_near, "translation", "is {position}; keep it within {MAX_EXTENT} m of the origin");
        Ok(position)
    }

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

    /// `None` for a camera that has no picture. That and planes that cannot be used are warned of.
    fn camera(
        &self,
        document: &Document,
        index: usize,
        blocks: &[BuiltBlock],
        warnings: &mut Warnings,
    ) -> Result<Option<Camera>, Invalid> {
        let entry = look_up("camera", &document.root.cameras, index)?;
        let item = format_args!("camera {:?}", self.name);
        let (eye, forward) = (locate(self.position()?, blocks), self.affine.transform_vector3(Vec3::Y));
        let mut camera = Camera::new(eye, forward, picture_size(None));
        camera.up = self.affine.transform_vector3(Vec3::Z);
        let (near, far) = match (&entry.perspective, &entry.orthographic) {
            (Some(own), _) => {
                (camera.fov_y, camera.viewport) = (own.yfov, picture_size(own.aspect_ratio));
                (own.znear, own.zfar.unwrap_or(f32::INFINITY))
            }
            (None, Some(own)) if own.ymag != 0.0 => {
                camera.projection = Projection::Orthographic { height: 2.0 * own.ymag.abs() };
                camera.viewport = picture_size(Some((own.xmag / own.ymag).abs()));
                (own.znear, own.zfar)
            }
            _ => {
                warnings.add(item, "is skipped; give it a field of view or an orthographic scale");
                return Ok(None);
            }
        };
        Viewpoint::new(&camera)?;
        let mut with_planes = camera;
        (with_planes.near, with_planes.far) = (near, far);
        if let Err(fault) = Viewpoint::new(&with_planes) {
            warnings.add(item, format_args!("gets the default planes, since its own are wrong ({fault})"));
            return Ok(Some(camera));
        }
        Ok(Some(with_planes))
    }
}

/// The pixels of a picture that is `aspect` times as wide as it is high, or else 16 to 9.
fn picture_size(aspect: Option<f32>) -> [u32; 2] {
    let aspect = aspect.filter(|aspect| *aspect > 0.0).unwrap_or(16.0 / 9.0);
    [aspect, aspect.recip()].map(|share| (PICTURE_SIDE * share.min(1.0)).round().max(1.0) as u32)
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

pub fn poses(
    document: &Document,
    cameras_and_lamps: &[CameraOrLamp<'_>],
    blocks: &[BuiltBlock],
    warnings: &mut Warnings,
) -> Result<Vec<NamedCamera>, Invalid> {
    let cameras: Vec<_> =
        cameras_and_lamps.iter().filter_map(|placed| Some((placed, placed.node.camera?.value()))).collect();
    require!(
        cameras.len() <= MAX_CAMERAS,
        "cameras",
        "there are {}; keep at most {MAX_CAMERAS}",
        cameras.len()
    );
    let (mut poses, mut taken) = (Vec::new(), HashSet::new());
    for (placed, index) in cameras {
        let camera = placed.camera(document, index, blocks, warnings);
        let Some(camera) = camera.map_err(|fault| placed.named(fault))? else { continue };
        let mut name = fit_pose_name(&placed.name);
        while !taken.insert(name.to_lowercase()) {
            name = format!("{} {}", name, poses.len() + 1);
        }
        poses.push(NamedCamera::new(name, camera));
    }
    Ok(poses)
}

/// A point of the level, in the room that holds it if one does. That may be far from the room's block.
fn locate(point: Vec3, blocks: &[BuiltBlock]) -> Location {
    let indoors = blocks.iter().find_map(|block| {
        let (cells, point) = (&block.cells, in_block(point, block.id()));
        let cell = cells.indices().find(|&cell| cells.contains(cell, &block.portals, point))?;
        Some(Location::in_cell(block.id().cell(cells.number[cell.index()]), point))
    });
    indoors.unwrap_or(Location::in_block(block_under(point), in_block(point, block_under(point))))
}
