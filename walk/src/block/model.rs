//! What makes a model fit to be placed.

use glam::Vec3;

use super::{Model, Shape};
use crate::animation::Rig;
use crate::invalid::{check_scale, checked_transform};
use crate::{Invalid, Mesh, Transform, require};

/// How far from its origin an object may extend, in metres. It is listed in every landcell it covers.
pub const MAX_REACH: f32 = 2048.0;
/// The most parts of a model.
pub const MAX_PARTS: usize = u16::MAX as usize;
/// The most spheres in a model's shape.
pub const MAX_SPHERES: usize = 10;

/// The model with its rotations normalised, unless it is past a limit.
pub fn checked_model(mut model: Model) -> Result<Model, Invalid> {
    let count = model.parts.len();
    require!(
        count <= MAX_PARTS,
        "parts",
        "there are {count}; split the object into pieces of at most {MAX_PARTS}"
    );
    let moved = model.rig().map_or(0, Rig::part_count);
    require!(
        count >= moved,
        "parts",
        "there are {count}, and its nodes move {moved}; give a part an empty mesh instead of removing it"
    );
    for (number, part) in model.parts.iter_mut().enumerate() {
        part.transform = check_part(&part.mesh, part.transform, part.scale)
            .map_err(|fault| fault.within(format_args!("part {number}")))?;
    }
    if let Shape::Spheres(spheres) = &model.shape {
        require!(
            (1..=MAX_SPHERES).contains(&spheres.len()),
            "shape",
            "has {} spheres; give 1 to {MAX_SPHERES}",
            spheres.len()
        );
        let fit = spheres
            .iter()
            .all(|sphere| sphere.radius >= 0.0 && sphere.center.length() + sphere.radius <= MAX_REACH);
        require!(fit, "shape", "has a sphere out of range; keep each within {MAX_REACH} m of the origin");
    }
    Ok(model)
}

/// A part's transform with its rotation normalised, unless the part is past a limit.
pub fn check_part(mesh: &Mesh, transform: Transform, scale: Vec3) -> Result<Transform, Invalid> {
    let transform = checked_transform(transform)?;
    check_scale(scale)?;
    let sphere = mesh.nearest().sphere().placed(transform, scale);
    let reach = (sphere.center.length() + sphere.radius).max(transform.position.length());
    require!(
        reach <= MAX_REACH,
        "mesh",
        "extends {reach} m from the object's origin; split it into objects within {MAX_REACH} m"
    );
    Ok(transform)
}
