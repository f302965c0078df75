//! A frame's zones, as the table that `shaders/cut.wgsl` follows a ray through.
//!
//! A row is four words. The table has the cuts, then the root, three rows for each portal, and the planes of the
//! edges. Portals are sorted by the zone that they lead from, so a ray tests only those of the zone that it is in.

use framewalk_walk::{Plane, Zone, Zones};

/// Four words, as the shader reads them.
pub(crate) type Row = [u32; 4];

/// It keeps its memory from one frame to the next.
#[derive(Default)]
pub(crate) struct ZoneTable {
    pub rows: Vec<Row>,
    /// The row of the root.
    pub root: u32,
    /// The indices of the frame's portals, in the table's order.
    order: Vec<usize>,
}

impl ZoneTable {
    /// Replaces what it holds. If nothing is cut, that is nothing.
    pub fn fill(&mut self, zones: &Zones, cuts: &[[Zone; 2]]) {
        let Self { rows, order, .. } = self;
        rows.clear();
        self.root = cuts.len() as u32;
        if cuts.is_empty() {
            return;
        }
        let portals = &zones.portals;
        order.clear();
        order.extend(0..portals.len());
        order.sort_unstable_by_key(|&portal| (portals[portal].from, portal));

        let first_portal = self.root + 1;
        let row_of_portal = |place: usize| first_portal + 3 * place as u32;
        let first_edge = row_of_portal(portals.len());
        // A zone's number, and the rows where the portals that lead from it start and end.
        let zone_row = |zone: Zone| {
            let start = order.partition_point(|&portal| portals[portal].from < zone);
            let end = order.partition_point(|&portal| portals[portal].from <= zone);
            [zone.0, row_of_portal(start), row_of_portal(end), 0]
        };
        rows.extend(cuts.iter().map(|&[a, b]| [a.0, b.0, 0, 0]));
        rows.push(zone_row(zones.root));
        for portal in order.iter().map(|&portal| &portals[portal]) {
            let edges = [first_edge + portal.edges.start, first_edge + portal.edges.end, 0, 0];
            rows.extend([plane_row(&portal.plane), edges, zone_row(portal.to)]);
        }
        rows.extend(zones.edges.iter().map(plane_row));
    }
}

fn plane_row(plane: &Plane) -> Row {
    plane.normal.extend(plane.d).to_array().map(f32::to_bits)
}
