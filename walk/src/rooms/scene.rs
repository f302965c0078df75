//! The level's pieces and portals, ready to be searched by box and by ray.

use glam::{Affine3A, DVec3, Vec2, Vec3, Vec3Swizzles};

use super::convex::{
    Plane, Polygon, area_vector, box_of, clip, edge_planes, edges, grown, longest_edge, middle, rectangle,
};
use super::shape::{Face, Shape};
use super::{RoomFinder, Sides, relief};
use crate::bvh::Tree;
use crate::geometry::fan;
use crate::rays::Ray;
use crate::{Aabb, Plane as RoundedPlane};

/// The width of an ordinary doorway, in metres. Lengths that are given in *units* grow and shrink with a level's own.
const DOORWAY: f64 = 1.2;
/// The most that a unit is, in metres.
const MAX_UNIT: f64 = 4.0;
/// How far each face is grown in its plane, in metres, so that it closes a crack of 2 cm.
const SKIRT: f64 = 0.0233;
/// A plane with less than this of a mesh's area, in square units, is detail.
const LEAST_AREA: f64 = 0.01;
/// How far a portal is moved to fit its opening, in units, and how many places are tried on the way.
const SLIDE: f64 = 0.3;
const SLIDE_STEPS: u8 = 32;

/// What a surface is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Wall(Sides),
    Portal(u32),
    /// A strip across the open edge of a sheet. It closes the step to a sheet that lies a little above or below.
    Lip,
}

/// A flat convex polygon that stops the flood.
pub(super) struct Surface {
    pub kind: Kind,
    pub plane: Plane,
    /// Counter-clockwise from the front of `plane`.
    pub outline: Polygon,
    /// The outline, grown by the skirt.
    pub skirted: Polygon,
}

impl Surface {
    fn new(kind: Kind, mut outline: Polygon, skirt: f64) -> Option<Self> {
        let plane = Plane::of(&outline)?;
        outline.iter_mut().for_each(|corner| *corner -= plane.normal * plane.distance(*corner));
        // The rectangle blunts a sharp corner, whose edges would meet far away.
        let limit = rectangle(&outline, plane, longest_edge(&outline).0, skirt);
        let skirted =
            clip(limit, edge_planes(&outline, plane.normal).map(|edge| Plane { d: edge.d + skirt, ..edge }))?;
        Some(Self { kind, plane, outline, skirted })
    }
}

struct Piece {
    shape: usize,
    affine: Affine3A,
    /// `None` for a piece that is scaled flat.
    inverse: Option<Affine3A>,
}

impl Piece {
    /// A face in the level's space, with its front kept through a mirroring, and its open edges.
    fn place(&self, face: &Face) -> (Polygon, u8) {
        let affine = self.affine.as_daffine3();
        let mut polygon: Polygon =
            face.corners.iter().map(|corner| affine.transform_point3(corner.as_dvec3())).collect();
        if self.affine.matrix3.determinant() >= 0.0 {
            return (polygon, face.open_edges);
        }
        polygon[1..].reverse();
        (polygon, face.open_edges.reverse_bits() >> (8 - face.corners.len()))
    }
}

pub(super) struct Scene {
    shapes: Vec<Shape>,
    /// By shape: whether its detail closes rooms off too.
    pub keeps_detail: Vec<bool>,
    pieces: Tree<Piece>,
    /// By portal. `None` for one that has no area.
    pub portals: Vec<Option<Polygon>>,
    portal_tree: Tree<u32>,
    /// Of all pieces and portals.
    pub bounds: Aabb,
    /// In metres: 1 in a level whose portals are of an ordinary size.
    pub unit: f64,
    /// In metres.
    pub skirt: f64,
}

impl Scene {
    pub fn new(finder: &RoomFinder) -> Self {
        let flat = |points: &[Vec3]| {
            let outline = crate::block::convex_outline(points, plane_of_cloud(points)?);
            let polygon: Polygon = outline.iter().map(|point| point.as_dvec3()).collect();
            Plane::of(&polygon).map(|_| polygon)
        };
        let mut portals: Vec<_> = finder.portals.iter().map(|(_, points)| flat(points)).collect();
        let mut widths: Vec<_> = portals.iter().flatten().map(|polygon| width(polygon)).collect();
        widths.sort_by(f64::total_cmp);
        let unit = widths.get(widths.len() / 2).map_or(1.0, |width| (width / DOORWAY).min(MAX_UNIT));
        // Cracks do not shrink with the level, until the skirt would fill its doorways.
        let skirt = SKIRT * unit.max((6.0 * unit).min(1.0));

        // By shape: how much it is ever stretched, along a line and over an area.
        let mut scales = vec![Vec2::ZERO; finder.shapes.len()];
        for (shape, affine) in &finder.placements {
            let sides = Vec3::from([0, 1, 2].map(|axis| affine.matrix3.col(axis).length()));
            let own = Vec2::new(sides.max_element(), (sides * sides.yzx()).max_element());
            scales[shape.0] = scales[shape.0].max(own);
        }
        let shape = |(triangles, scale): (&Vec<_>, Vec2)| {
            let plain = relief::removed(triangles, unit.min(1.0) / f64::from(scale.x));
            Shape::new(&plain, LEAST_AREA * unit * unit / f64::from(scale.y))
        };
        let shapes: Vec<_> = finder.shapes.iter().zip(scales).map(shape).collect();
        let drawn = finder.placements.iter().filter(|(shape, _)| !shapes[shape.0].is_empty);
        let pieces: Vec<_> = drawn
            .map(|&(shape, affine)| {
                let inverse = Some(affine.inverse()).filter(Affine3A::is_finite);
                (shapes[shape.0].bounds.transformed(affine), Piece { shape: shape.0, affine, inverse })
            })
            .collect();
        let all = pieces.iter().map(|piece| piece.0).chain(portals.iter().flatten().map(box_of));
        let mut scene = Self {
            bounds: all.reduce(Aabb::union).unwrap_or_default(),
            keeps_detail: vec![false; shapes.len()],
            shapes,
            pieces: Tree::new(pieces),
            portals: Vec::new(),
            portal_tree: Tree::new(Vec::new()),
            unit,
            skirt,
        };
        for (portal, polygon) in portals.iter_mut().enumerate() {
            polygon.iter_mut().for_each(|polygon| scene.slide(polygon, finder.leaves.get(&portal)));
        }
        let boxes =
            (0..).zip(&portals).filter_map(|(number, polygon)| Some((box_of(polygon.as_ref()?), number)));
        (scene.portal_tree, scene.portals) = (Tree::new(boxes.collect()), portals);
        scene
    }

    /// Moves a portal along its normal to where it has a wall beyond each edge, if there is such a place: as near its
    /// door's leaf as can be, or else as near where it was.
    fn slide(&self, polygon: &mut Polygon, leaf: Option<&Vec3>) {
        let Some(plane) = Plane::of(polygon) else { return };
        let center = middle(polygon);
        let is_framed = |step: &DVec3| {
            edges(polygon).all(|(from, to)| {
                let (along, length) = (from.midpoint(to) - center).normalize_and_length();
                let reach = (length + self.skirt) as f32;
                self.cast((center + step).as_vec3(), along.as_vec3(), reach) < reach
            })
        };
        let shares = (0..=SLIDE_STEPS).map(|count| f64::from(count) / f64::from(SLIDE_STEPS));
        let to_leaf = leaf.into_iter().flat_map(|leaf| {
            let way = plane.distance(leaf.as_dvec3());
            shares.clone().rev().map(move |share| way * share)
        });
        let about = shares.clone().flat_map(|share| [share, -share]).map(|share| share * SLIDE * self.unit);
        let step = to_leaf.chain(about).map(|step| plane.normal * step).find(is_framed).unwrap_or_default();
        polygon.iter_mut().for_each(|corner| *corner += step);
    }

    fn trees_of(&self, piece: &Piece) -> impl Iterator<Item = &Tree<Face>> {
        let shape = &self.shapes[piece.shape];
        [&shape.coarse].into_iter().chain(self.keeps_detail[piece.shape].then_some(&shape.detail))
    }

    /// The faces and portals whose skirts may reach into a box, each with its open edges.
    pub fn polygons_near(&self, bounds: Aabb) -> impl Iterator<Item = (Kind, Polygon, u8)> {
        let near = grown(bounds, 2.0 * self.skirt as f32);
        let walls = self.pieces.meeting(near).flat_map(move |piece| {
            let local =
                piece.inverse.map_or(self.shapes[piece.shape].bounds, |inverse| near.transformed(inverse));
            self.trees_of(piece).flat_map(move |tree| tree.meeting(local)).map(|face| {
                let (polygon, open_edges) = piece.place(face);
                (Kind::Wall(face.sides), polygon, open_edges)
            })
        });
        let portals = self
            .portal_tree
            .meeting(near)
            .filter_map(|&portal| Some((Kind::Portal(portal), self.portals[portal as usize].clone()?, 0)));
        walls.chain(portals).filter(move |(_, polygon, _)| box_of(polygon).meets(near, 0.0))
    }

    /// The surface of a polygon, and the lips of its open edges.
    pub fn surfaces(
        &self,
        (kind, polygon, open_edges): (Kind, Polygon, u8),
    ) -> impl Iterator<Item = Surface> {
        let (skirt, out) = (self.skirt, area_vector(&polygon).normalize_or_zero() * self.skirt);
        let open = edges(&polygon).enumerate().take(4).filter(|(edge, _)| open_edges >> edge & 1 != 0);
        let lips: Vec<_> = open
            .filter_map(|(_, (from, to))| {
                let past = (to - from).normalize_or_zero() * skirt;
                let outline = Polygon::from_slice(&[
                    from - past - out,
                    to + past - out,
                    to + past + out,
                    from - past + out,
                ]);
                Some(Surface {
                    kind: Kind::Lip,
                    plane: Plane::of(&outline)?,
                    skirted: outline.clone(),
                    outline,
                })
            })
            .collect();
        Surface::new(kind, polygon, skirt).into_iter().chain(lips)
    }

    /// How many times `along` a ray goes before it meets a wall or a portal, or else `end`.
    pub fn cast(&self, from: Vec3, along: Vec3, end: f32) -> f32 {
        let mut ray = Ray { end, ..Ray::new(from, along) };
        self.pieces.search(&mut ray, |piece, ray| {
            self.trees_of(piece).for_each(|tree| ray.end = first_hit(piece, tree, *ray));
        });
        self.portal_tree.search(&mut ray, |&portal, ray| {
            let corners = self.portals[portal as usize].iter().flatten().map(|corner| corner.as_vec3());
            let polygon: Vec<_> = corners.collect();
            ray.end = fan(&polygon).find_map(|triangle| ray.crosses(triangle)).map_or(ray.end, |(t, _)| t);
        });
        ray.end
    }

    /// The shapes whose detail has been left out and lies across a line, or so near its start that a skirt might.
    pub fn detail_across(&self, from: Vec3, to: Vec3) -> Vec<usize> {
        let (mut shapes, near) = (Vec::new(), grown(Aabb::around([from]), self.skirt as f32));
        self.pieces.search(&mut Ray { end: 1.0, ..Ray::new(from, to - from) }, |piece, ray| {
            if first_hit(piece, &self.shapes[piece.shape].detail, *ray) < ray.end {
                shapes.push(piece.shape);
            }
        });
        let is_near = |piece: &&Piece| {
            let detail = &self.shapes[piece.shape].detail;
            piece.inverse.is_some_and(|inverse| detail.meeting(near.transformed(inverse)).next().is_some())
        };
        shapes.extend(self.pieces.meeting(near).filter(is_near).map(|piece| piece.shape));
        shapes.retain(|&shape| !self.keeps_detail[shape]);
        shapes
    }
}

/// Where a ray of the level first meets some faces of a piece, or else its end.
fn first_hit(piece: &Piece, faces: &Tree<Face>, mut ray: Ray) -> f32 {
    let Some(inverse) = piece.inverse else { return ray.end };
    (ray.from, ray.along) = (inverse.transform_point3(ray.from), inverse.transform_vector3(ray.along));
    faces.search(&mut ray, |face, ray| {
        ray.end = fan(&face.corners).find_map(|triangle| ray.crosses(triangle)).map_or(ray.end, |(t, _)| t);
    });
    ray.end
}

/// How wide a convex polygon is where it is narrowest.
pub(super) fn width(polygon: &[DVec3]) -> f64 {
    let span = |edge: Plane| edge.range(polygon)[1];
    edge_planes(polygon, area_vector(polygon).normalize_or_zero()).map(span).fold(f64::INFINITY, f64::min)
}

/// The plane through three points of a flat cloud that lie far apart.
fn plane_of_cloud(points: &[Vec3]) -> Option<RoundedPlane> {
    let farthest = |measure: &dyn Fn(Vec3) -> f32| {
        points.iter().copied().max_by(|&a, &b| measure(a).total_cmp(&measure(b)))
    };
    let first = farthest(&|point| point.distance(points[0]))?;
    let second = farthest(&|point| point.distance(first))?;
    RoundedPlane::of_polygon(&[
        first,
        second,
        farthest(&|point| (point - first).cross(second - first).length())?,
    ])
}
