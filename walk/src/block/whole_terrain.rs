//! The subsets that draw a block's whole ground at full detail.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use glam::{IVec2, Vec2, Vec3};
use smallvec::SmallVec;

use super::TerrainDesc;
use super::terrain::{grid, triangle_steps};
use crate::assets::Geometry;
use crate::{BlockId, LANDCELL_SIZE, Subset, Vertex};

/// For each landcell that is drawn otherwise than as its two triangles, by index: the ground plan of the
/// triangles that are left of it.
pub(super) type CutLand = BTreeMap<usize, Vec<[Vec2; 3]>>;

/// Landcells that have at most four materials among them, and so can share a draw.
#[derive(Default)]
struct Batch {
    materials: SmallVec<[u8; 8]>,
    squares: Vec<IVec2>,
}

fn vertex_index(at: IVec2) -> usize {
    (9 * at.x + at.y) as usize
}

fn batches(desc: &TerrainDesc) -> Vec<Batch> {
    let with = |materials: &[u8], square: IVec2| {
        let mut all = SmallVec::<[u8; 8]>::from_slice(materials);
        all.extend(grid(2).map(|step| desc.vertex_materials[vertex_index(square + step)]));
        all.sort_unstable();
        all.dedup();
        all
    };
    // The landcells with the most materials are the hardest to place, so they go first.
    let mut squares: Vec<_> = grid(8).collect();
    squares.sort_by_cached_key(|&square| std::cmp::Reverse(with(&[], square).len()));
    let mut batches: Vec<Batch> = Vec::new();
    for square in squares {
        let fits = batches.iter().enumerate().filter_map(|(index, batch)| {
            let count = with(&batch.materials, square).len();
            (count <= 4).then_some((count - batch.materials.len(), index))
        });
        let index = fits.min().map_or(batches.len(), |(_, index)| index);
        if index == batches.len() {
            batches.push(Batch::default());
        }
        batches[index].materials = with(&batches[index].materials, square);
        batches[index].squares.push(square);
    }
    batches
}

/// Appends the subsets to a mesh that starts with the 81 vertices of the full detail, and makes them the ones
/// that searches find.
pub(super) fn push_whole(
    geometry: &mut Geometry,
    desc: &TerrainDesc,
    block: BlockId,
    cut: &CutLand,
) -> Range<u16> {
    let (first_subset, first_index) = (geometry.subsets.len() as u16, geometry.indices.len() as u32);
    for Batch { materials, squares } in batches(desc) {
        let start = geometry.indices.len() as u32;
        let (mut on_grid, mut off_grid) = ([None; 81], HashMap::new());
        for square in squares {
            let plain = triangle_steps(block, square)
                .map(|steps| steps.map(|step| (square + step).as_vec2() * LANDCELL_SIZE));
            let triangles = cut.get(&((8 * square.x + square.y) as usize)).map_or(&plain[..], Vec::as_slice);
            for &point in triangles.as_flattened() {
                let made = match grid_vertex_at(point) {
                    Some(at) => &mut on_grid[vertex_index(at)],
                    None => off_grid.entry(point.to_array().map(f32::to_bits)).or_insert(None),
                };
                let vertex = *made.get_or_insert_with(|| {
                    let vertex = blended_vertex(&geometry.vertices, desc, block, &materials, point);
                    geometry.vertices.push(vertex);
                    geometry.vertices.len() as u32 - 1
                });
                geometry.indices.push(vertex);
            }
        }
        if geometry.indices.len() as u32 > start {
            let layers = std::array::from_fn(|layer| materials[layer.min(materials.len() - 1)].into());
            geometry.subsets.push(Subset { indices: start..geometry.indices.len() as u32, layers });
        }
    }
    let rows = first_index..geometry.indices.len() as u32;
    geometry.build_bvh(vec![rows]);
    first_subset..geometry.subsets.len() as u16
}

fn grid_vertex_at(point: Vec2) -> Option<IVec2> {
    let at = (point / LANDCELL_SIZE).as_ivec2();
    (at.as_vec2() * LANDCELL_SIZE == point).then_some(at)
}

/// The grid's vertices round a point of the block's ground plan, by index, each with its weight there.
/// A point beyond the block counts as the nearest one on its edge.
pub(super) fn corner_weights(block: BlockId, point: Vec2) -> [(usize, f32); 3] {
    let at = (point / LANDCELL_SIZE).clamp(Vec2::ZERO, Vec2::splat(8.0));
    let square = at.as_ivec2().min(IVec2::splat(7));
    let within = at - square.as_vec2();
    let [one, other] = triangle_steps(block, square).map(|steps| {
        let [a, b, c] = steps.map(|step| step.as_vec2() - within);
        (steps, Vec3::new(b.perp_dot(c), c.perp_dot(a), a.perp_dot(b)))
    });
    let (steps, weights) = if one.1.min_element() >= other.1.min_element() { one } else { other };
    std::array::from_fn(|corner| (vertex_index(square + steps[corner]), weights[corner]))
}

/// The vertex that looks as the full detail does at a point, in a subset whose layers are `materials`.
fn blended_vertex(
    full: &[Vertex],
    desc: &TerrainDesc,
    block: BlockId,
    materials: &[u8],
    point: Vec2,
) -> Vertex {
    let (mut height, mut normal, mut uv, mut shares) = (0.0, Vec3::ZERO, Vec2::ZERO, [0.0; 4]);
    for (corner, weight) in corner_weights(block, point) {
        height += full[corner].position.z * weight;
        normal += full[corner].normal * weight;
        uv += full[corner].uv * weight;
        if let Some(layer) = materials.iter().position(|&material| material == desc.vertex_materials[corner])
        {
            shares[layer] += weight;
        }
    }
    // Rounding the running total keeps the sum at 255.
    let (mut total, mut given) = (0.0, 0u8);
    let weights = shares.map(|share: f32| {
        total += share;
        let weight = ((total * 255.0).round() as u8).saturating_sub(given);
        given += weight;
        weight
    });
    Vertex { position: point.extend(height), normal: normal.normalize(), uv, color: [255; 4], weights }
}
