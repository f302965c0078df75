//! Which draws must be cut to the portals between zones, and the planes that cut them.

use crate::geometry::edges;
use crate::visibility::{MergedPart, Scene, Visibility};
use crate::{Plane, Zone, ZonePortal, Zones};

/// Writes the portals between zones that the frame sees.
pub(super) fn write_portals(scene: &Scene<'_>, visibility: &Visibility, zones: &mut Zones) {
    zones.root = visibility.merged.root_zone;
    for seen in &visibility.merged.zone_portals {
        let block = &scene.tables.blocks[seen.block];
        let (portals, offset) = (&block.built.portals, block.id().offset_from(scene.screen.block));
        let polygon = portals.placed_polygon(seen.portal);
        let Some(winding) = Plane::of_polygon(polygon) else { continue };
        let from_eye = |point| (point + offset) - scene.screen.eye;

        let first = zones.edges.len() as u32;
        for (from, to) in edges(polygon) {
            let normal = winding.normal.cross(to - from).normalize_or_zero();
            // An edge's plane is moved out to the outermost corner, since rounding can leave a polygon dented.
            let least =
                polygon.iter().map(|&point| normal.dot(from_eye(point))).fold(f32::INFINITY, f32::min);
            if normal != glam::Vec3::ZERO {
                zones.edges.push(Plane { normal, d: -least });
            }
        }
        let normal = portals.link[seen.portal.index()].side.of(winding).normal;
        let ahead =
            polygon.iter().map(|&point| -normal.dot(from_eye(point))).sum::<f32>() / polygon.len() as f32;
        // An eye that stands in the portal may be just behind it.
        let plane = Plane { normal, d: ahead.max(0.0) };
        zones.portals.push(ZonePortal {
            from: seen.from,
            to: seen.to,
            plane,
            edges: first..zones.edges.len() as u32,
        });
    }
}

/// The zones that a part's draws are cut to. `None` if all its pixels stay.
#[inline]
pub(super) fn cut_of(scene: &Scene<'_>, visibility: &Visibility, merged: &MergedPart) -> Option<[Zone; 2]> {
    let views = &visibility.merged.zone_views;
    let zones = merged.zones.filter(|_| !views.is_empty())?;
    let bound = scene.tables.parts.bound(merged.part.part, scene.screen.block);
    let may_be_behind_one = || views.iter().any(|&view| visibility.modern.frustum.admits(view, bound));
    (!zones.contains(&visibility.merged.root_zone) || may_be_behind_one()).then_some(zones)
}
