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
    /// Each pair is for the face's own side, and for beyond.
    Wall {
        /// Whether it shows from there. One sees through the back of a one-sided wall.
        shows: [bool; 2],
        /// Whether it has a front there. Where two pieces touch, it has one on both sides.
        fronts: [bool; 2],
    },
}

impl Cover {
    /// Whether it parts two spaces and lets one see into the other.
    pub fn may_be_portal(self) -> bool {
        !matches!(self, Self::Nothing | Self::Wall { shows: [true, true], .. })
    }

    /// What covers a place that has this and then another.
    fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Wall { shows, fronts }, Self::Wall { shows: more_shows, fronts: more_fronts }) => {
                let either = |[a, b]: [bool; 2], [c, d]: [bool; 2]| [a | c, b | d];
                Self::Wall { shows: either(shows, more_shows), fronts: either(fronts, more_fronts) }
            }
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
            let fronts = [faces_in, !faces_in];
            let shows = fronts.map(|is_front| is_front || sides == Sides::Both);
            lay(&surface.outline, surface.plane, Cover::Wall { shows, fronts }, parts);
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
