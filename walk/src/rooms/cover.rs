//! What covers each part of a cell's face: a wall, a portal, a skirt or nothing.

use glam::DVec3;
use smallvec::SmallVec;

use super::Sides;
use super::convex::{Plane, Polygon, box_of, edge_planes, split};
use super::scene::{Kind, Surface};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum Cover {
    Nothing,
    /// Only a skirt or a lip, which stops the flood and not the eye.
    Crack,
    Portal(u32),
    /// Whether it shows from the face's own side, and from beyond. One sees through the back of a one-sided wall.
    Wall([bool; 2]),
}

impl Cover {
    /// Whether it parts two spaces and lets one see into the other.
    pub fn may_be_portal(self) -> bool {
        !matches!(self, Self::Nothing | Self::Wall([true, true]))
    }

    /// What covers a place that has this and then another.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Wall([a, b]), Self::Wall([c, d])) => Self::Wall([a | c, b | d]),
            (Self::Nothing, _) => other,
            _ => self,
        }
    }
}

/// Cuts a face into `parts`, each with one cover. `inward` points into its cell, and `surfaces` lie in its plane.
pub(super) fn covered<'a>(
    face: Polygon,
    inward: DVec3,
    surfaces: impl Iterator<Item = &'a Surface>,
    parts: &mut Vec<(Polygon, Cover)>,
) {
    let bounds = box_of(&face);
    let near: SmallVec<[_; 8]> =
        surfaces.filter(|surface| box_of(&surface.skirted).meets(bounds, 0.001)).collect();
    parts.push((face, Cover::Nothing));
    for surface in &near {
        if let Kind::Wall(sides) = surface.kind {
            let faces_in = surface.plane.normal.dot(inward) > 0.0;
            let shows = [faces_in, !faces_in].map(|is_front| is_front || sides == Sides::Both);
            lay(&surface.outline, surface.plane, Cover::Wall(shows), parts);
        }
    }
    for surface in &near {
        if let Kind::Portal(portal) = surface.kind {
            lay(&surface.skirted, surface.plane, Cover::Portal(portal), parts);
        }
    }
    near.iter().for_each(|surface| lay(&surface.skirted, surface.plane, Cover::Crack, parts));
}

/// Lays a polygon over the parts, and cuts those whose cover it changes.
fn lay(polygon: &[DVec3], plane: Plane, cover: Cover, parts: &mut Vec<(Polygon, Cover)>) {
    let mut edges: SmallVec<[Plane; 8]> = SmallVec::new();
    'parts: for row in 0..parts.len() {
        let before = parts[row].1;
        if before.and(cover) == before {
            continue;
        }
        if edges.is_empty() {
            edges.extend(edge_planes(polygon, plane.normal));
        }
        if edges.len() < 3 || edges.iter().any(|edge| edge.range(&parts[row].0)[1] <= 0.0) {
            continue;
        }
        let (mut inside, count) = (parts[row].0.clone(), parts.len());
        for &edge in &edges {
            let [within, without] = split(inside, edge);
            let Some(within) = within else {
                parts.truncate(count);
                continue 'parts;
            };
            parts.extend(without.map(|part| (part, before)));
            inside = within;
        }
        parts[row] = (inside, before.and(cover));
    }
}
