//! Taking the relief off a mesh: rough faces are made flat, and bevelled edges sharp.
//!
//! Each plane cuts the level, so a wall of hand-hewn stone would cost a thousand times more than the slab that it nearly
//! is. The mesh's broad patches are found, and each corner is moved onto the planes of those round it. The faces of a
//! bevel are then left with no area. Corners that were shared stay shared, so no hole opens.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::Sides;
use super::convex::{Plane, area_vector, box_of, middle};
use crate::block::RELIEF;

/// The widest bevel that is made sharp, in units.
const BEVEL: f64 = 0.035;
/// The least area of a broad patch, in square units, if it is flat and if it is rough.
const LEAST_AREAS: [f64; 2] = [0.01, 0.1];
/// The least cosine of the angle between a patch and its faces.
const ALIGNED: f64 = 0.9;
/// A corner this near a plane is in it, in units.
const ON_PLANE: f64 = 1e-4;
/// A corner that is moved lands on a multiple of this.
const GRID: f64 = 1.0 / (1 << 30) as f64;
/// How many corners round a corner are searched for patches.
const MAX_NEIGHBOURS: usize = 48;

/// A triangle without relief.
#[derive(Clone, Copy)]
pub(super) struct Triangle {
    pub corners: [Vec3; 3],
    pub sides: Sides,
    /// Whether it is part of a broad patch.
    pub is_broad: bool,
}

/// `unit` is the length of a unit in the mesh's space.
pub(super) fn removed(triangles: &[([Vec3; 3], Sides)], unit: f64) -> Vec<Triangle> {
    let mesh = Welded::new(triangles);
    let patches = Patches::of(&mesh, unit);
    let moved: Vec<_> = (0..mesh.points.len()).map(|corner| patches.place(&mesh, corner, unit)).collect();
    let plain = triangles.iter().enumerate().filter_map(|(face, &(_, sides))| {
        let [a, b, c] = mesh.faces[face].map(|corner| moved[corner]);
        let has_area = (b - a).cross(c - a).length() > ON_PLANE * unit * a.distance(b).max(a.distance(c));
        let (corners, is_broad) = ([a, b, c].map(|corner| corner.as_vec3()), patches.broad(face).is_some());
        has_area.then_some(Triangle { corners, sides, is_broad })
    });
    plain.collect()
}

/// Triangles whose corners are one where they are in one place.
struct Welded {
    points: Vec<DVec3>,
    faces: Vec<[usize; 3]>,
    /// By point.
    faces_at: Vec<SmallVec<[u32; 6]>>,
}

impl Welded {
    fn new(triangles: &[([Vec3; 3], Sides)]) -> Self {
        let (mut numbers, mut points, mut faces_at) = (HashMap::new(), Vec::new(), Vec::new());
        let mut number = |face: u32, point: Vec3| {
            let number = *numbers.entry((point + 0.0).to_array().map(f32::to_bits)).or_insert_with(|| {
                points.push(point.as_dvec3());
                faces_at.push(SmallVec::new());
                points.len() - 1
            });
            faces_at[number].push(face);
            number
        };
        let faces =
            (0..).zip(triangles).map(|(face, (corners, _))| corners.map(|at| number(face, at))).collect();
        Self { points, faces, faces_at }
    }

    fn corners(&self, face: usize) -> [DVec3; 3] {
        self.faces[face].map(|corner| self.points[corner])
    }

    /// The hub of a large fan gives only some, so that the time stays linear.
    fn faces_at(&self, corner: usize) -> impl Iterator<Item = usize> {
        self.faces_at[corner].iter().take(MAX_NEIGHBOURS).map(|&face| face as usize)
    }
}

/// Sets of faces that touch, and lie within [`RELIEF`] of a plane.
struct Patches {
    /// By face.
    patch_of: Vec<Option<usize>>,
    /// By patch: its plane, if it is broad.
    planes: Vec<Option<Plane>>,
}

impl Patches {
    fn of(mesh: &Welded, unit: f64) -> Self {
        let mut patches = Self { patch_of: vec![None; mesh.faces.len()], planes: Vec::new() };
        let mut seeds: Vec<_> = (0..mesh.faces.len()).collect();
        seeds.sort_by_cached_key(|&face| {
            std::cmp::Reverse(area_vector(&mesh.corners(face)).length().to_bits())
        });
        for seed in seeds {
            if patches.patch_of[seed].is_none() {
                let plane = patches.grow(mesh, seed, unit);
                patches.planes.push(plane);
            }
        }
        patches
    }

    /// A face's patch and its plane, if that is broad.
    fn broad(&self, face: usize) -> Option<(usize, Plane)> {
        self.patch_of[face].and_then(|patch| Some((patch, self.planes[patch]?)))
    }

    /// Grows a new patch from a face, and gives its plane if it is broad.
    fn grow(&mut self, mesh: &Welded, seed: usize, unit: f64) -> Option<Plane> {
        let (number, first) = (Some(self.planes.len()), Plane::of(&mesh.corners(seed))?);
        let is_within = |plane: Plane, corners: &[DVec3], depth: f64| {
            corners.iter().all(|&corner| plane.distance(corner).abs() <= depth * unit)
        };
        let (mut members, mut next, mut fitted) = (vec![seed], 0, first);
        let (mut front, mut moment, mut area, mut flat_area) = (DVec3::ZERO, DVec3::ZERO, 0.0, 0.0);
        self.patch_of[seed] = number;
        while let Some(&face) = members.get(next) {
            next += 1;
            let corners = mesh.corners(face);
            let own = area_vector(&corners);
            (front, moment, area) =
                (front + own, moment + middle(&corners) * own.length(), area + own.length());
            flat_area += if is_within(first, &corners, ON_PLANE) { own.length() } else { 0.0 };
            fitted = Plane::through(moment / area, front.normalize_or(first.normal));
            for other in mesh.faces[face].into_iter().flat_map(|corner| mesh.faces_at(corner)) {
                let corners = mesh.corners(other);
                if self.patch_of[other].is_none()
                    && area_vector(&corners).normalize_or_zero().dot(fitted.normal) >= ALIGNED
                    && is_within(fitted, &corners, RELIEF.into())
                {
                    self.patch_of[other] = number;
                    members.push(other);
                }
            }
        }
        // A patch that is mostly flat keeps that plane, which it may share with the next piece.
        let is_flat = flat_area >= area / 2.0;
        let plane = if is_flat { first } else { fitted };
        let hull = box_of(members.iter().flat_map(|&face| &mesh.faces[face]).map(|&at| &mesh.points[at]));
        let is_wide = area > 1.5 * BEVEL * unit * f64::from(hull.min.distance(hull.max));
        let fits = members.iter().all(|&face| is_within(plane, &mesh.corners(face), RELIEF.into()));
        (is_wide && fits && area >= LEAST_AREAS[usize::from(!is_flat)] * unit * unit).then_some(plane)
    }

    /// Where a corner goes: onto the planes of up to three broad patches that it is in or beside.
    fn place(&self, mesh: &Welded, corner: usize, unit: f64) -> DVec3 {
        let point = mesh.points[corner];
        let (mut near, mut next) = (SmallVec::<[usize; MAX_NEIGHBOURS]>::from_slice(&[corner]), 0);
        // Each has whether the corner is only beside it, and how far it is from it.
        let mut planes: SmallVec<[(bool, f64, usize, Plane); 8]> = SmallVec::new();
        while let Some(&at) = near.get(next) {
            next += 1;
            for face in mesh.faces_at(at) {
                if let Some((patch, plane)) = self.broad(face)
                    && planes.iter().all(|known| known.2 != patch)
                {
                    planes.push((at != corner, plane.distance(point).abs(), patch, plane));
                }
                for other in mesh.faces[face] {
                    let is_near = mesh.points[other].distance(point) <= 2.0 * BEVEL * unit;
                    if is_near && near.len() < MAX_NEIGHBOURS && !near.contains(&other) {
                        near.push(other);
                    }
                }
            }
        }
        planes.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        // Each step is along the planes that it is on already.
        let (mut placed, mut fixed) = (point, SmallVec::<[DVec3; 3]>::new());
        for (.., plane) in planes {
            let free = fixed.iter().fold(plane.normal, |free, &axis| free.reject_from_normalized(axis));
            let step = -plane.distance(placed) / free.length();
            if free.length() > 0.3 && step.abs() <= BEVEL * unit {
                placed += free.normalize() * step;
                fixed.push(free.normalize());
            }
        }
        // Rounding makes one point of the corners that meet.
        if placed.distance(point) > ON_PLANE * unit { (placed / GRID).round() * GRID } else { point }
    }
}
