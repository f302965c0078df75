//! Boxes, cards and rooms with openings, each face in a random colour.

use fastrand::Rng;
use framewalk::glam::Vec3;
use framewalk::{Aabb, Material, MaterialDesc, Mesh, MeshDesc};

use super::caster::{Face, Quad};
use crate::harness::with;
use crate::scenery::{glass, paint};

pub fn between(rng: &mut Rng, low: f32, high: f32) -> f32 {
    low + rng.f32() * (high - low)
}

pub fn within(rng: &mut Rng, bounds: Aabb) -> Vec3 {
    bounds.min + (bounds.max - bounds.min) * Vec3::new(rng.f32(), rng.f32(), rng.f32())
}

pub fn around(middle: Vec3, half: Vec3) -> Aabb {
    Aabb { min: middle - half, max: middle + half }
}

pub fn reversed(quad: Quad) -> Quad {
    with(quad, |quad| quad.reverse())
}

/// One of a box's sides: an axis, and whether it is at that axis' high end.
pub type BoxSide = (usize, bool);

/// A side of a box, facing in.
fn side_of(Aabb { min, max }: Aabb, (axis, is_high): BoxSide) -> Quad {
    let corner = with(min, |corner| corner[axis] = if is_high { max[axis] } else { min[axis] });
    let [across, up] = [1, 2].map(|step| (max - min) * Vec3::AXES[(axis + step) % 3]);
    let quad = [corner, corner + across, corner + across + up, corner + up];
    if is_high { reversed(quad) } else { quad }
}

fn box_sides() -> impl Iterator<Item = BoxSide> {
    (0..3).flat_map(|axis| [(axis, false), (axis, true)])
}

/// A hole in one side of a box. `hole` is flat, and lies in that side or beyond it.
#[derive(Clone, Copy)]
pub struct Opening {
    pub side: BoxSide,
    pub hole: Aabb,
}

impl Opening {
    /// Its outline, facing into the box.
    pub fn quad(self) -> Quad {
        side_of(self.hole, self.side)
    }
}

/// The inside of a box, with at most one opening in each side. A short tunnel leads to one that lies beyond the side.
pub fn walls(bounds: Aabb, openings: &[Opening]) -> Vec<Quad> {
    let mut quads = Vec::new();
    for side @ (axis, is_high) in box_sides() {
        let Some(&Opening { hole, .. }) = openings.iter().find(|opening| opening.side == side) else {
            quads.push(side_of(bounds, side));
            continue;
        };
        let mut rest = bounds;
        for along in [(axis + 1) % 3, (axis + 2) % 3] {
            quads.push(side_of(with(rest, |piece| piece.max[along] = hole.min[along]), side));
            quads.push(side_of(with(rest, |piece| piece.min[along] = hole.max[along]), side));
            (rest.min[along], rest.max[along]) = (hole.min[along], hole.max[along]);
        }
        let tunnel = with(hole, |tunnel| match is_high {
            true => tunnel.min[axis] = bounds.max[axis],
            false => tunnel.max[axis] = bounds.min[axis],
        });
        quads.extend(box_sides().filter(|lining| lining.0 != axis).map(|lining| side_of(tunnel, lining)));
    }
    quads.retain(|[a, b, _, d]| (b - a).cross(d - a).length() > 0.0);
    quads
}

fn any_color(rng: &mut Rng) -> [u8; 3] {
    [rng.u8(20..), rng.u8(20..), rng.u8(20..)]
}

pub fn painted(rng: &mut Rng, quads: impl IntoIterator<Item = Quad>) -> Vec<Face> {
    quads.into_iter().map(|quad| Face { quad, material: paint(any_color(rng)), alphas: [255; 4] }).collect()
}

pub fn solid_box(rng: &mut Rng, bounds: Aabb) -> Vec<Face> {
    painted(rng, walls(bounds, &[]).into_iter().map(reversed))
}

pub fn glass_box(rng: &mut Rng, bounds: Aabb) -> Vec<Face> {
    let material = glass(any_color(rng), rng.u8(60..200));
    solid_box(rng, bounds).into_iter().map(|face| Face { material: material.clone(), ..face }).collect()
}

/// The south side of a box, seen from both sides and cut along a slant by its mask.
pub fn masked_card(rng: &mut Rng, bounds: Aabb) -> Vec<Face> {
    let [red, green, blue] = any_color(rng);
    let desc = with(MaterialDesc::default(), |desc| {
        (desc.color, desc.clip, desc.two_sided) = ([red, green, blue, 255], Some(100), true);
    });
    vec![Face { quad: side_of(bounds, (1, false)), material: Material::new(desc), alphas: [255, 75, 0, 180] }]
}

pub fn mesh_of(faces: &[Face]) -> Mesh {
    let mut desc = MeshDesc::default();
    for face in faces {
        desc.push_polygon(&face.material, &face.quad);
        desc.colors.extend(face.alphas.map(|alpha| [255, 255, 255, alpha]));
    }
    desc.sort_center = Aabb::around(desc.positions.iter().copied()).center();
    Mesh::new(&desc).unwrap()
}
