//! Walls of no thickness. Blender's materials are two-sided, so the back of one room's wall would fight the
//! next room's for depth.

use framewalk_walk::rays::{Ray, Tree};
use framewalk_walk::{Aabb, Blend, Material, MaterialDesc};
use glam::Vec3;

use super::geometry::{Geometry, Submesh};
use super::level::Level;

/// Faces this near one another, in metres, are the two sides of one wall.
const TOUCHING: f32 = 0.002;

/// Makes each triangle of a shell one-sided if it lies back to back with another shell. For each room and then
/// each building, gives a point just before each such triangle.
pub fn hide_backs(level: &mut Level<'_>) -> Vec<Vec<Vec3>> {
    let owners = level.rooms.iter_mut().chain(&mut level.buildings);
    let mut shells: Vec<&mut Geometry> = owners.map(|owner| &mut owner.shell).collect();
    let faces = shells.iter().enumerate().flat_map(|(owner, shell)| {
        let opaque = shell.triangles().filter(|(_, material)| material.blend == Blend::Opaque);
        opaque.map(move |(corners, _)| (Aabb::around(corners), (owner, corners)))
    });
    let faces = Tree::new(faces.collect());
    let mut fronts = Vec::new();
    for (owner, shell) in shells.iter_mut().enumerate() {
        let is_backed = |corners| is_backed(&faces, owner, corners);
        let backed: Vec<_> =
            shell.0.iter_mut().filter_map(|submesh| take_backed(submesh, is_backed)).collect();
        let backed = Geometry(backed);
        let before = |[a, b, c]: [Vec3; 3]| {
            (a + b + c) / 3.0 + (b - a).cross(c - a).normalize_or_zero() * 2.0 * TOUCHING
        };
        fronts.push(backed.triangles().map(|(corners, _)| before(corners)).collect());
        shell.0.retain(|submesh| !submesh.triangles.is_empty());
        shell.0.extend(backed.0);
    }
    fronts
}

fn take_backed(submesh: &mut Submesh, is_backed: impl Fn([Vec3; 3]) -> bool) -> Option<Submesh> {
    if !submesh.material.two_sided || submesh.material.blend != Blend::Opaque {
        return None;
    }
    let position = |corner: u32| submesh.corners[corner as usize].position;
    let triangles: Vec<_> = submesh.triangles.extract_if(.., |face| is_backed(face.map(position))).collect();
    (!triangles.is_empty()).then(|| {
        let mut desc = MaterialDesc::clone(&submesh.material);
        desc.two_sided = false;
        Submesh { material: Material::new(desc), corners: submesh.corners.clone(), triangles, ..*submesh }
    })
}

fn is_backed(faces: &Tree<(usize, [Vec3; 3])>, owner: usize, [a, b, c]: [Vec3; 3]) -> bool {
    let (middle, Some(along)) = ((a + b + c) / 3.0, (b - a).cross(c - a).try_normalize()) else {
        return false;
    };
    [middle, a, b, c].into_iter().any(|toward| {
        let mut ray = Ray { from: middle.lerp(toward, 0.8), along, start: -TOUCHING, end: TOUCHING };
        let mut is_met = false;
        faces.search(&mut ray, |&(other, face), ray| is_met |= other != owner && ray.meets(face).is_some());
        is_met
    })
}
