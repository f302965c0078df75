//! What a block should look like, by casting rays at all its triangles. It knows nothing of portals.

use std::collections::HashSet;

use framewalk::glam::{Vec2, Vec3, vec3};
use framewalk::{Blend, BlockDesc, Camera, Material, Mesh, Transform};

use crate::harness::{Picture, channels};
use crate::scenery::mesh_of;

/// Of a block with level ground at 0, unscaled parts, and plain or alpha-blended colours.
pub struct Rays(Vec<([Vec3; 3], Material)>);

impl Rays {
    pub fn of(block: &BlockDesc) -> Self {
        let mut rays = Self(Vec::new());
        if let Some(terrain) = &block.terrain {
            let corners =
                [(0.0, 0.0), (192.0, 0.0), (192.0, 192.0), (0.0, 192.0)].map(|(x, y)| vec3(x, y, -0.01));
            rays.add(&mesh_of([(terrain.materials[0].clone(), corners)]), Transform::IDENTITY);
        }
        block.cells.iter().for_each(|cell| rays.add(cell.shell.as_ref().unwrap(), cell.transform));
        block.buildings.iter().for_each(|building| rays.add(&building.shell, building.transform));
        for object in &block.objects {
            object
                .model
                .parts
                .iter()
                .for_each(|part| rays.add(&part.mesh, object.transform * part.transform));
        }
        rays
    }

    pub fn add(&mut self, mesh: &Mesh, transform: Transform) {
        let placed = mesh
            .triangles()
            .map(|(corners, material)| (corners.map(|corner| transform.apply(corner)), material.clone()));
        self.0.extend(placed);
    }

    /// The colour at a point of the picture: every front face past the near plane, from far to near.
    fn color(&self, camera: &Camera, pixel: Vec2) -> Vec3 {
        let (eye, ray) = (camera.eye.point(), camera.ray_through(pixel).unwrap());
        let hit = |corners: &[Vec3; 3]| {
            let [a, b, c] = corners.map(|corner| corner - eye);
            let inside = [(a, b), (b, c), (c, a)].iter().all(|&(from, to)| from.cross(to).dot(ray) < 0.0);
            let normal = (b - a).cross(c - a);
            let distance = normal.dot(a) / normal.dot(ray);
            (inside && normal.dot(ray) < 0.0 && distance * ray.dot(camera.forward.normalize()) > camera.near)
                .then_some(distance)
        };
        let mut hits: Vec<_> =
            self.0.iter().filter_map(|(corners, material)| Some((hit(corners)?, material))).collect();
        hits.sort_by(|a, b| b.0.total_cmp(&a.0));
        hits.into_iter().fold(Vec3::ZERO, |behind, (_, material)| {
            let [red, green, blue, alpha] = material.color;
            let share = if material.blend == Blend::Alpha { f32::from(alpha) / 255.0 } else { 1.0 };
            behind.lerp(channels([red, green, blue]), share)
        })
    }

    /// Asserts every pixel that no edge crosses, and gives the colours that they have.
    #[track_caller]
    pub fn judge(&self, picture: &Picture, what: impl std::fmt::Debug) -> HashSet<[u8; 3]> {
        let (mut seen, mut judged) = (HashSet::new(), 0);
        for pixel in picture.pixels() {
            let color = |x, y| self.color(&picture.camera, pixel.as_vec2() + Vec2::new(x, y));
            let expected = color(0.5, 0.5);
            if [(0.0, 0.0), (1.0, 0.0), (0.0, 1.0), (1.0, 1.0)]
                .into_iter()
                .all(|(x, y)| color(x, y) == expected)
            {
                // Each blend rounds to a byte.
                picture.expect(pixel, expected, if expected == expected.round() { 0.0 } else { 1.5 }, &what);
                seen.insert(expected.to_array().map(|channel| channel.round() as u8));
                judged += 1;
            }
        }
        assert!(judged * 10 > picture.pixels().count() * 8, "{what:?}: only {judged} pixels could be judged");
        seen
    }
}
