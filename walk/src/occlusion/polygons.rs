//! Merges a subset's coplanar triangles into polygons, across the edges that they share exactly.

use std::collections::HashMap;

use glam::Vec3;
use smallvec::SmallVec;

use super::{LANES, hash};
use crate::Aabb;

/// How far off a polygon's plane a corner may be and still join it, in the mesh's units. The polygon's
/// `thickness` allows for it, so it only trades fewer polygons against looser depths.
const MAX_THICKNESS: f32 = 0.004;

/// Neighbouring triangles of one plane, as their outline. It need not be convex. A corner in the middle of a
/// straight side stays, because the edges on its two sides have different neighbours.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(32))]
pub(super) struct Polygon {
    /// The x, y and z of its corners, counter-clockwise from the front. Spare lanes repeat the first corner.
    pub corners: [[f32; LANES]; 3],
    /// The [`edge_hash`] from each corner to the next.
    pub hashes: [i32; LANES],
    /// Of unit length, towards the front.
    pub normal: Vec3,
    /// How far its triangles stray from the plane through its first corner.
    pub thickness: f32,
    /// The least altitude of its triangles.
    pub altitude: f32,
    /// The diagonal of its box.
    pub size: f32,
    /// The cluster that draws it.
    pub cluster: u16,
    pub corner_count: u8,
    /// Whether it hides what is behind it.
    pub opaque: bool,
    pub two_sided: bool,
}

impl Polygon {
    #[inline(always)]
    pub fn corner(&self, index: usize) -> Vec3 {
        Vec3::from(self.corners.each_ref().map(|axis| axis[index]))
    }

    /// No triangle's normal is further than this from the polygon's.
    pub fn bend(&self) -> f32 {
        (2.0 * self.thickness / self.altitude.max(f32::MIN_POSITIVE)).min(2.0)
    }

    pub fn area(&self) -> f32 {
        let twice =
            |last: usize| (self.corner(last - 1) - self.corner(0)).cross(self.corner(last) - self.corner(0));
        (2..usize::from(self.corner_count)).map(twice).sum::<Vec3>().length() / 2.0
    }

    pub fn bounds(&self) -> Aabb {
        let Aabb { min, max } = Aabb::around((0..LANES).map(|index| self.corner(index)));
        // Corners inside the outline may stand out of it on either side of the plane.
        let spread = self.normal.abs() * (2.0 * self.thickness);
        Aabb { min: min - spread, max: max + spread }
    }
}

/// A polygon, and the numbers of the triangles that it is made of.
pub(super) type Merged = (Polygon, SmallVec<[u32; 8]>);

/// The same for equal points, whatever the sign of a zero.
fn bits(point: Vec3) -> [u32; 3] {
    (point + 0.0).to_array().map(f32::to_bits)
}

/// A hash of an edge's ends, which changes sign when the edge is reversed.
fn edge_hash(from: Vec3, to: Vec3) -> i32 {
    let [from, to] = [from, to].map(bits);
    let (low, high) = (from.min(to), from.max(to));
    let hash = hash([0, 1, 2].map(|axis| u64::from(low[axis]) << 32 | u64::from(high[axis])));
    if from < to { hash } else { -hash }
}

/// Twice a triangle's area, along its normal. Doubles keep the direction of a sliver's.
fn area_vector(triangle: [Vec3; 3]) -> Vec3 {
    let [a, b, c] = triangle.map(|corner| corner.as_dvec3());
    (b - a).cross(c - a).as_vec3()
}

fn sides([a, b, c]: [Vec3; 3]) -> [[Vec3; 2]; 3] {
    [[a, b], [b, c], [c, a]]
}

fn longest_side(triangle: [Vec3; 3]) -> Vec3 {
    let sides = sides(triangle).map(|[from, to]| to - from).into_iter();
    sides.fold(
        Vec3::ZERO,
        |best, side| if side.length_squared() > best.length_squared() { side } else { best },
    )
}

/// Whether two corners are equal, so that the triangle draws nothing.
pub(super) fn is_degenerate([a, b, c]: [Vec3; 3]) -> bool {
    a == b || b == c || c == a
}

/// The polygons of `triangles`, largest first if they `may_merge`, and otherwise one for each, in order.
/// Degenerate triangles are left out.
pub(super) fn merge(triangles: &[[Vec3; 3]], may_merge: bool) -> Vec<Merged> {
    let mut merger = Merger {
        triangles,
        areas: triangles.iter().copied().map(area_vector).collect(),
        taken: triangles.iter().copied().map(is_degenerate).collect(),
        by_edge: HashMap::new(),
    };
    let mut seeds: Vec<usize> = (0..triangles.len()).filter(|&number| !merger.taken[number]).collect();
    if may_merge {
        merger.by_edge.reserve(seeds.len() * 3);
        for &number in &seeds {
            merger
                .by_edge
                .extend(sides(triangles[number]).map(|[from, to]| (edge_hash(from, to), number as u32)));
        }
        // Going by the area's exponent alone leaves neighbours together, which suits the caches.
        seeds.sort_by_cached_key(|&number| {
            !merger.areas[number].length().to_bits() >> (f32::MANTISSA_DIGITS - 1)
        });
    }
    seeds.into_iter().filter_map(|seed| merger.grow(seed)).collect()
}

struct Merger<'a> {
    triangles: &'a [[Vec3; 3]],
    areas: Vec<Vec3>,
    taken: Vec<bool>,
    /// A triangle that has an edge with this hash.
    by_edge: HashMap<i32, u32>,
}

impl Merger<'_> {
    /// The polygon that grows from a triangle, unless another has taken it.
    fn grow(&mut self, seed: usize) -> Option<Merged> {
        if std::mem::replace(&mut self.taken[seed], true) {
            return None;
        }
        let triangle = self.triangles[seed];
        let across = || longest_side(triangle).normalize_or(Vec3::X).any_orthonormal_vector();
        let normal = self.areas[seed].try_normalize().unwrap_or_else(across);
        let mut outline = SmallVec::<[Vec3; LANES]>::from_slice(&triangle);
        let mut members = SmallVec::from_slice(&[seed as u32]);

        // Go round the outline until no edge takes a neighbour.
        let (mut edge, mut refusals) = (0, 0);
        while refusals < outline.len() {
            let count = outline.len();
            let [before, from, to, after] = [count - 1, 0, 1, 2].map(|step| outline[(edge + step) % count]);
            refusals += 1;
            if let Some((number, apex)) = self.free_neighbour(from, to)
                && self.areas[number].dot(normal) >= 0.0
                && normal.dot(apex - triangle[0]).abs() <= MAX_THICKNESS
            {
                let fills_notch = count > 3 && (apex == before || apex == after);
                if fills_notch || (count < LANES && !outline.contains(&apex)) {
                    if fills_notch {
                        outline.remove(if apex == before { edge } else { (edge + 1) % count });
                    } else {
                        outline.insert(edge + 1, apex);
                    }
                    self.taken[number] = true;
                    members.push(number as u32);
                    refusals = 0;
                }
            }
            edge = (edge + 1) % outline.len();
        }
        Some((self.polygon(&outline, normal, &members), members))
    }

    /// The triangle that has this edge the other way round, if it is not taken, and its third corner.
    fn free_neighbour(&self, from: Vec3, to: Vec3) -> Option<(usize, Vec3)> {
        let number = *self.by_edge.get(&edge_hash(to, from))? as usize;
        let side = sides(self.triangles[number]).iter().position(|&side| side == [to, from])?;
        (!self.taken[number]).then_some((number, self.triangles[number][(side + 2) % 3]))
    }

    fn polygon(&self, outline: &[Vec3], normal: Vec3, members: &[u32]) -> Polygon {
        let corner = |index: usize| *outline.get(index).unwrap_or(&outline[0]);
        let mut polygon = Polygon {
            corners: [0, 1, 2].map(|axis| std::array::from_fn(|index| corner(index)[axis])),
            normal,
            altitude: f32::MAX,
            corner_count: outline.len() as u8,
            ..Polygon::default()
        };
        for index in 0..outline.len() {
            polygon.hashes[index] = edge_hash(corner(index), corner(index + 1));
        }
        for &number in members {
            let triangle = self.triangles[number as usize];
            let altitude = self.areas[number as usize].dot(normal) / longest_side(triangle).length();
            polygon.altitude = polygon.altitude.min(altitude.max(0.0));
            for corner in triangle {
                let offset = normal.as_dvec3().dot(corner.as_dvec3() - outline[0].as_dvec3());
                polygon.thickness = polygon.thickness.max(offset.abs() as f32);
            }
        }
        polygon.size = polygon.bounds().min.distance(polygon.bounds().max);
        polygon
    }
}
