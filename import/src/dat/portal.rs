//! From a polygon of a cell or of a building's shell to a portal.

use framewalk_walk::{BackPortal, Destination, Plane, PortalDesc};

use super::records::{Parsed, Polygon, PortalFlags, Vertex};
use framewalk_walk::block::convex_outline;

/// The portal with the outline of one polygon. One that is bent or concave gets its flat convex outline.
pub fn portal(
    (polygons, vertices): (&[Polygon], &[Vertex]),
    id: u16,
    flags: PortalFlags,
    to: Destination,
    back: u16,
) -> Parsed<PortalDesc> {
    let polygon = polygons.get(usize::from(id)).into_iter().chain(polygons).find(|polygon| polygon.id == id);
    let corners = polygon.ok_or_else(|| format!("there is no polygon {id}"))?.vertices(vertices)?;
    let mut portal = PortalDesc::new(corners.iter().map(|vertex| vertex.position).collect::<Vec<_>>(), to);
    (portal.side, portal.inexact, portal.back) = (flags.side(), !flags.is_exact(), BackPortal::Index(back));
    portal.boundary = portal.is_on_boundary();
    if let Err(fault) = portal.checked_plane() {
        let plane = Plane::of_polygon(&portal.polygon).ok_or_else(|| fault.to_string())?;
        (portal.polygon, portal.inexact) = (convex_outline(&portal.polygon, plane), true);
        portal.checked_plane().map_err(|_| fault.to_string())?;
    }
    Ok(portal)
}
