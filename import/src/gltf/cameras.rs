//! Cameras.

use std::collections::HashSet;

use framewalk_walk::{BuiltBlock, Camera, Invalid, Location, Projection, Viewpoint, require};
use glam::Vec3;

use super::document::{Document, look_up};
use super::level::{CameraOrLamp, MAX_EXTENT};
use super::map::{block_under, in_block};
use crate::files::{NamedCamera, Warnings, fit_pose_name};

/// The longer side of a camera's picture, in pixels.
const PICTURE_SIDE: f32 = 1280.0;
const MAX_CAMERAS: usize = 4096;

impl CameraOrLamp<'_> {
    pub fn named(&self, fault: Invalid) -> Invalid {
        fault.within(format_args!("node {:?}", self.name))
    }

    pub fn position(&self) -> Result<Vec3, Invalid> {
        let position = Vec3::from(self.affine.translation);
        let is_near = position.abs().cmple(Vec3::splat(MAX_EXTENT)).all();
        require!(is_near, "translation", "is {position}; keep it within {MAX_EXTENT} m of the origin");
        Ok(position)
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
