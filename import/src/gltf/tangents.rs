//! Tangents for a normal-mapped mesh whose file has none, as Blender's has not by default.
//!
//! As in MikkTSpace, which normal maps are baked with, a corner's tangent is the mean direction of `u` over the triangles
//! that share its position, normal and coordinates, weighted by their angles. Mirrored triangles are kept apart.

use std::collections::HashMap;

use framewalk_walk::TextureMap;
use glam::{Vec3, Vec4};

use super::geometry::{Corner, Submesh};

/// One for each corner of each triangle.
pub fn generate(submesh: &Submesh, normal_map: &TextureMap) -> Vec<Vec4> {
    let uv_of = |corner: Corner| {
        normal_map.uv_transform.transform_point2(if normal_map.second_uvs {
            corner.second_uv
        } else {
            corner.uv
        })
    };
    // A group is the corners that get one tangent. It has their normal, their handedness and their sum.
    let (mut numbers, mut groups, mut members) = (HashMap::new(), Vec::new(), Vec::new());
    for triangle in &submesh.triangles {
        let corners = triangle.map(|corner| submesh.corners[corner as usize]);
        let (points, uvs) = (corners.map(|corner| corner.position), corners.map(uv_of));
        let (sides, steps) = ([1, 2].map(|to| points[to] - points[0]), [1, 2].map(|to| uvs[to] - uvs[0]));
        let turn = steps[0].perp_dot(steps[1]);
        let along_u = (sides[0] * steps[1].y - sides[1] * steps[0].y) * turn.signum();
        // `v` runs down the image, so coordinates that are not mirrored turn clockwise.
        let handedness = if turn > 0.0 { -1.0_f32 } else { 1.0 };
        let flat = sides[0].cross(sides[1]).normalize_or(Vec3::Z);
        for at in 0..3 {
            let normal = corners[at].normal.normalize_or(flat);
            let key = [points[at], normal, uvs[at].extend(handedness)];
            // Adding zero makes -0 the same key as 0.
            let group = *numbers
                .entry(key.map(|vector| (vector + 0.0).to_array().map(f32::to_bits)))
                .or_insert_with(|| {
                    groups.push((normal, handedness, Vec3::ZERO));
                    groups.len() - 1
                });
            let in_plane = |vector: Vec3| vector.reject_from_normalized(normal).normalize_or_zero();
            let [next, last] = [1, 2].map(|step| in_plane(points[(at + step) % 3] - points[at]));
            groups[group].2 += in_plane(along_u) * next.dot(last).clamp(-1.0, 1.0).acos();
            members.push(group);
        }
    }
    let tangent = |group: usize| {
        let (normal, handedness, sum) = groups[group];
        sum.normalize_or(normal.any_orthonormal_vector()).extend(handedness)
    };
    members.into_iter().map(tangent).collect()
}
