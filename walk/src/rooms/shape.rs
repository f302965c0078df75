//! A mesh as the finder needs it: flat convex faces, of which the small ones are set apart as detail.

use std::collections::HashMap;

use glam::{DVec3, Vec3};
use smallvec::SmallVec;

use super::Sides;
use super::convex::{Plane, Polygon, area_vector, longest_edge};
use super::relief::Triangle;
use crate::Aabb;
use crate::bvh::Tree;

/// A mesh with at most this many faces has no detail.
const FEW_FACES: usize = 64;
/// Two triangles make one face if they are this flat, as a share of their size.
const FLAT: f64 = 2e-6;

/// A triangle, or two that make a flat convex quad.
#[derive(Clone)]
pub(super) struct Face {
    pub corners: SmallVec<[Vec3; 4]>,
    pub sides: Sides,
    /// A bit for the edge from each corner to the next, if no other face has that edge.
    pub open_edges: u8,
    is_broad: bool,
}

impl Face {
    fn polygon(&self) -> Polygon {
        self.corners.iter().map(|corner| corner.as_dvec3()).collect()
    }
}

/// The faces of a mesh, in its own space.
pub(super) struct Shape {
    /// Those that close rooms off.
    pub coarse: Tree<Face>,
    /// Those that are left out until a leak is found to go through one.
    pub detail: Tree<Face>,
    pub bounds: Aabb,
    pub is_empty: bool,
}

impl Shape {
    /// In a mesh of many faces, those in no broad patch whose planes have less than `least_area` in all are detail.
    pub fn new(triangles: &[Triangle], least_area: f64) -> Self {
        let faces = faces(triangles);
        let bounds = Aabb::around(faces.iter().flat_map(|face| face.corners.iter().copied()));
        let step = least_area.sqrt() / 64.0;
        let planes: Vec<_> = (faces.iter())
            .map(|face| {
                let (polygon, round) = (face.polygon(), |value: f64| value.round() as i64);
                let plane = Plane::of(&polygon).unwrap_or(Plane { normal: DVec3::ZERO, d: 0.0 });
                let key = ((plane.normal * 512.0).to_array().map(round), round(plane.d / step));
                (key, area_vector(&polygon).length())
            })
            .collect();
        let mut areas = HashMap::new();
        planes.iter().for_each(|&(key, area)| *areas.entry(key).or_insert(0.0) += area);
        let (mut coarse, mut detail, has_detail) = (Vec::new(), Vec::new(), faces.len() > FEW_FACES);
        for (face, (key, _)) in faces.into_iter().zip(planes) {
            let list = if has_detail && !face.is_broad && areas[&key] < least_area {
                &mut detail
            } else {
                &mut coarse
            };
            list.push((Aabb::around(face.corners.iter().copied()), face));
        }
        Self { coarse: Tree::new(coarse), detail: Tree::new(detail), bounds, is_empty: triangles.is_empty() }
    }
}

fn faces(triangles: &[Triangle]) -> Vec<Face> {
    let key = |from: Vec3, to: Vec3| {
        let [from, to] = [from, to].map(|point| (point + 0.0).to_array().map(f32::to_bits));
        (from.min(to), from.max(to))
    };
    // By edge: how many triangles have it, and the first and the last of those.
    let mut sharers: HashMap<_, (u32, [usize; 2])> = HashMap::with_capacity(triangles.len() * 2);
    for (number, &Triangle { corners: [a, b, c], .. }) in triangles.iter().enumerate() {
        for edge in [key(a, b), key(b, c), key(c, a)] {
            let (count, [_, last]) = sharers.entry(edge).or_insert((0, [number; 2]));
            (*count, *last) = (*count + 1, number);
        }
    }
    let (mut faces, mut is_used) = (Vec::new(), vec![false; triangles.len()]);
    for (number, &Triangle { corners, sides, is_broad }) in triangles.iter().enumerate() {
        if std::mem::replace(&mut is_used[number], true) {
            continue;
        }
        let mut turns = [0, 1, 2].map(|first| [0, 1, 2].map(|step| corners[(first + step) % 3]));
        turns.sort_by(|[a, _, c], [d, _, f]| d.distance_squared(*f).total_cmp(&a.distance_squared(*c)));
        let quad = turns.into_iter().find_map(|[a, b, c]| {
            let other = sharers[&key(c, a)].1.into_iter().find(|&other| !is_used[other])?;
            let Triangle { corners: theirs, sides: their_sides, .. } = triangles[other];
            let at = (0..3).find(|&at| theirs[at] == a && theirs[(at + 1) % 3] == c)?;
            let quad = [a, b, c, theirs[(at + 2) % 3]];
            (their_sides == sides && is_flat_and_convex(quad)).then_some((other, quad))
        });
        let corners: SmallVec<[Vec3; 4]> = quad.map_or(corners[..].into(), |(_, quad)| quad.into());
        quad.into_iter().for_each(|(other, _)| is_used[other] = true);
        let is_open =
            |&edge: &usize| sharers[&key(corners[edge], corners[(edge + 1) % corners.len()])].0 == 1;
        let open_edges = (0..corners.len()).filter(is_open).fold(0, |bits, edge| bits | 1 << edge);
        faces.push(Face { corners, sides, open_edges, is_broad });
    }
    faces
}

fn is_flat_and_convex(quad: [Vec3; 4]) -> bool {
    let quad = quad.map(|corner| corner.as_dvec3());
    Plane::of(&quad).is_some_and(|plane| {
        let turns_left = |at: usize| {
            let [a, b, c] = [0, 1, 2].map(|step| quad[(at + step) % 4]);
            (b - a).cross(c - b).dot(plane.normal) > 0.0
        };
        plane.range(&quad)[1] <= FLAT * longest_edge(&quad).1 && (0..4).all(turns_left)
    })
}
