//! The polygons through which one space sees another.
//!
//! An author's portal is trimmed to the hole that it fills. A crack, and the back of a one-sided wall, get a polygon
//! too, so that what shows through them is drawn.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3};

use super::convex::{Plane, Polygon, area_vector, longest_edge, rectangle};
use super::cover::Cover;
use super::flood::Flood;
use crate::Destination;
use crate::block::{Leaf, convex_outline, with_few_corners};

/// How far the polygon of a crack extends past it, in metres.
const MARGIN: f64 = 0.002;
/// Cracks in one plane share a rectangle if that is at most this many times their own area. A room that has
/// too many takes the next of these. The last leaves one rectangle in each plane.
pub(super) const MERGED_GROWTHS: [f64; 4] = [2.0, 8.0, 64.0, f64::MAX];
/// How many of the latest rectangles a crack is tried with.
const MERGE_TRIES: usize = 64;

/// Why one space sees another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Cause {
    Portal(u32),
    Crack,
    /// The back of a one-sided wall, which is seen through one way only.
    Back,
}

#[derive(Clone, Debug)]
pub(super) struct Opening {
    pub cause: Cause,
    /// The rooms that it leads from and to, or `None` for the outdoors. It leads from there only if it is a `Back`.
    pub sides: [Option<usize>; 2],
    /// Counter-clockwise from the first side.
    pub polygon: Vec<Vec3>,
}

pub(super) fn room_of(space: Destination) -> Option<usize> {
    if let Destination::Cell(room) = space { Some(room.into()) } else { None }
}

/// The author's portals come first, in their order, and of one portal the largest opening. `steps` has each room's row of
/// [`MERGED_GROWTHS`].
pub(super) fn find(flood: &Flood<'_>, spaces: &[Leaf], steps: &[usize]) -> Vec<Opening> {
    type Group<'a> = (Plane, Vec<&'a [DVec3]>);
    let mut groups: BTreeMap<_, Group<'_>> = BTreeMap::new();
    for (region, own) in (0..).zip(spaces).filter(|(_, own)| !own.is_solid) {
        let Some(room) = room_of(own.space) else { continue };
        for window in flood.windows(region) {
            let other = spaces[flood.known_region(window.to) as usize];
            let Some((corners, plane)) =
                flood.bsp.outline(window).filter(|_| !other.is_solid && other != *own)
            else {
                continue;
            };
            let (here, there) = (Some(room), room_of(other.space));
            let is_first = there.is_none_or(|there| room < there);
            let (cause, sides, plane) = match window.cover {
                Cover::Portal(portal) if is_first => (Cause::Portal(portal), [here, there], plane),
                Cover::Crack if is_first => (Cause::Crack, [here, there], plane),
                Cover::Wall { shows: [false, _], .. } => (Cause::Back, [here, there], plane),
                Cover::Wall { shows: [_, false], .. } if there.is_none() => {
                    (Cause::Back, [there, here], plane.flipped())
                }
                _ => continue,
            };
            let (plane, key) = match cause {
                Cause::Portal(portal) => {
                    let polygon = flood.bsp.scene.portals[portal as usize].as_ref();
                    let own = polygon.and_then(|polygon| Plane::of(polygon)).unwrap_or(plane);
                    let is_front = own.normal.dot(plane.normal) > 0.0;
                    (if is_front { own } else { own.flipped() }, [is_front.into(), 0, 0, 0])
                }
                // Planes that round apart only make more polygons.
                _ => (plane, (plane.normal.extend(plane.d) * 4096.0).round().as_i64vec4().to_array()),
            };
            groups.entry((cause, sides, key)).or_insert((plane, Vec::new())).1.push(corners);
        }
    }

    let mut openings = Vec::new();
    for ((cause, sides, _), (plane, windows)) in groups {
        let step = sides.into_iter().flatten().map(|room| steps[room]).max().unwrap_or(0);
        let polygons = match cause {
            Cause::Portal(_) => vec![outline(&windows, plane)],
            _ => rectangles(windows, plane, MERGED_GROWTHS[step]),
        };
        openings.extend(polygons.into_iter().map(|polygon| {
            let area = area_vector(&polygon).length();
            (area, Opening { cause, sides, polygon: polygon.iter().map(|corner| corner.as_vec3()).collect() })
        }));
    }
    openings.sort_by(|a, b| a.1.cause.cmp(&b.1.cause).then(b.0.total_cmp(&a.0)));
    openings.into_iter().map(|(_, opening)| opening).collect()
}

/// The convex outline of a portal's windows. Where that is a mere strip, it is a rectangle round them.
fn outline(windows: &[&[DVec3]], plane: Plane) -> Polygon {
    let (points, origin) = (windows.concat(), windows[0][0]);
    let near: Vec<_> = points.iter().map(|&point| (point - origin).as_vec3()).collect();
    let flat = Plane { d: plane.distance(origin), ..plane }.rounded();
    let hull = with_few_corners(convex_outline(&near, flat), flat.normal);
    let hull: Polygon = hull.into_iter().map(|corner| corner.as_dvec3() + origin).collect();
    match area_vector(&hull).length() > 10.0 * MARGIN * longest_edge(&hull).1 {
        true => hull,
        false => rectangle(&points, plane, longest_edge(windows[0]).0, MARGIN),
    }
}

/// A few rectangles that cover some windows of one plane.
fn rectangles(mut windows: Vec<&[DVec3]>, plane: Plane, growth: f64) -> Vec<Polygon> {
    windows.sort_by(|a, b| longest_edge(b).1.total_cmp(&longest_edge(a).1));
    // Each has the area of the rectangles that went into it.
    let mut merged: Vec<(Polygon, f64)> = Vec::new();
    for window in windows {
        let own = rectangle(window, plane, longest_edge(window).0, 0.0);
        let area = area_vector(&own).length();
        let is_merged = merged.iter_mut().rev().take(MERGE_TRIES).any(|(known, covered)| {
            let both: Vec<_> = known.iter().chain(window).copied().collect();
            let union = rectangle(&both, plane, longest_edge(known).0, 0.0);
            let fits = area_vector(&union).length() <= growth * (*covered + area);
            if fits {
                (*known, *covered) = (union, *covered + area);
            }
            fits
        });
        if !is_merged {
            merged.push((own, area));
        }
    }
    merged.into_iter().map(|(own, _)| rectangle(&own, plane, longest_edge(&own).0, MARGIN)).collect()
}
