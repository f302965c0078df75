//! Opening and closing portals.

use std::collections::HashMap;

use framewalk_walk::{BlockId, BuiltBlock, Invalid, PortalIndex, Tables};

use crate::{PortalId, World};

/// What the host has set, kept so that it outlasts a block's reload.
#[derive(Default)]
pub(crate) struct Doors {
    /// Oldest first, as the two sides of one opening can both be named.
    settings: HashMap<BlockId, Vec<(PortalId, bool)>>,
}

impl Doors {
    /// Sets the portals of a block that has just come.
    pub fn restore(&self, tables: &mut Tables, id: BlockId) {
        let Some((settings, block)) = self.settings.get(&id).zip(tables.blocks.get_mut(id)) else { return };
        for &(portal, open) in settings {
            if let Some(row) = row_of(portal, &block.built) {
                block.built.portals.set_closed(row, !open);
            }
        }
    }
}

fn row_of(portal: PortalId, block: &BuiltBlock) -> Option<PortalIndex> {
    let (rows, index) = match portal {
        PortalId::Cell { cell, index } => {
            (block.cells.portals[block.cells.index_of(cell.number())?.index()], index)
        }
        PortalId::Building { building, index, .. } => {
            (block.buildings.get(building as usize)?.portals, index)
        }
    };
    rows.rows().nth(index.into()).map(PortalIndex)
}

impl World {
    /// Opens or closes a portal and its counterpart. A closed one passes no view, draws no panel, and stops
    /// rays and moving spheres. The door's leaf is the host's to show.
    ///
    /// The setting outlasts the block: it can be made before the block loads, and holds after a reload.
    ///
    /// # Errors
    /// If the block is present and has no such portal.
    pub fn set_portal_open(&mut self, portal: PortalId, open: bool) -> Result<(), Invalid> {
        if let Some(block) = self.tables.blocks.get_mut(portal.block()) {
            let missing = || {
                Invalid::new(
                    format_args!("{portal:?}"),
                    "does not exist; `World::portals` lists those of a block",
                )
            };
            let row = row_of(portal, &block.built).ok_or_else(missing)?;
            block.built.portals.set_closed(row, !open);
        }
        let settings = self.doors.settings.entry(portal.block()).or_default();
        settings.retain(|&(earlier, _)| earlier != portal);
        settings.push((portal, open));
        Ok(())
    }

    /// Whether a portal is open. `None` if it or its block is absent.
    pub fn is_portal_open(&self, portal: PortalId) -> Option<bool> {
        let block = &self.tables.blocks.get(portal.block())?.built;
        Some(!block.portals.link[row_of(portal, block)?.index()].closed)
    }
}
