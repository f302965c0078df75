//! From a block's tables back to a description that builds the same tables.

use super::buildings::default_tree;
use super::{
    BackPortal, BlockDesc, BuildingDesc, BuiltBlock, CellDesc, Destination, PortalDesc, Stab, Target,
};
use crate::{CellIndex, PortalIndex};

impl BuiltBlock {
    /// A description that builds this block again, with its portals open or closed as they are now.
    pub fn describe(&self) -> BlockDesc {
        let buildings = self.buildings.iter().map(|building| {
            let portals = building.portals.rows().zip(&building.stabs).map(|(row, stab)| PortalDesc {
                visible: self.numbers_in(stab),
                ..self.describe_portal(PortalIndex(row))
            });
            let is_default = building.trees == [default_tree(&self.portals, building.portals)];
            BuildingDesc {
                transform: building.transform,
                shell: building.shell.clone(),
                portals: portals.collect(),
                trees: (!is_default).then(|| building.trees.clone()),
            }
        });
        BlockDesc {
            id: self.id,
            terrain: self.terrain.as_ref().map(|terrain| terrain.desc.clone()),
            cells: self.cells.indices().map(|cell| self.describe_cell(cell)).collect(),
            buildings: buildings.collect(),
            objects: self.objects.clone(),
            markers: self.markers.clone(),
            partition: self.cells.partition.nodes.clone(),
            lights: self.lights.clone(),
        }
    }

    fn describe_cell(&self, cell: CellIndex) -> CellDesc {
        let (cells, row) = (&self.cells, cell.index());
        let volume = &cells.volume[row];
        CellDesc {
            number: cells.number[row],
            transform: cells.transform[row],
            shell: cells.shell[row].clone(),
            portals: cells.portals_of(cell).map(|portal| self.describe_portal(portal)).collect(),
            visible: self.numbers_in(&cells.stab[row]),
            seen_outside: Some(cells.seen_outside[row]),
            volume: volume.is_given.then(|| volume.planes.clone()),
        }
    }

    fn describe_portal(&self, portal: PortalIndex) -> PortalDesc {
        let link = self.portals.link[portal.index()];
        let (to, back) = match link.to {
            Target::Outside => (Destination::Outside, BackPortal::Nearest),
            Target::Missing(number) => (Destination::Cell(number), BackPortal::Nearest),
            Target::Cell(cell) => {
                let index = |back: PortalIndex| (back.0 - self.cells.portals[cell.index()].start) as u16;
                let back = link.back.map(index).map_or(BackPortal::None, BackPortal::Index);
                (Destination::Cell(self.cells.number[cell.index()]), back)
            }
        };
        PortalDesc {
            polygon: self.portals.local_polygon(portal).to_vec(),
            to,
            side: link.side,
            back,
            inexact: !link.exact,
            boundary: link.boundary,
            closed: link.closed,
            visible: None,
        }
    }

    fn numbers_in(&self, stab: &Stab) -> Option<Vec<u16>> {
        let Stab::Listed(cells) = stab else { return None };
        Some(cells.iter().map(|cell| self.cells.number[cell.index()]).collect())
    }
}
