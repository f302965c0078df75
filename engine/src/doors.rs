//! Opening and closing portals.

use std::collections::HashMap;

use framewalk_walk::{BlockId, BuiltBlock, Invalid, PortalIndex, Tables};

use crate::{PortalId, World};

#[derive(Clone, Copy)]
struct Setting {
    /// How many settings were made before it. Both sides of one opening can be named, and the later one holds.
    serial: u64,
    open: bool,
}

/// What the host has set, kept so that it outlasts a block's reload.
#[derive(Default)]
pub(crate) struct Doors {
    settings: HashMap<BlockId, HashMap<PortalId, Setting>>,
    made: u64,
}

impl Doors {
    pub fn has_settings(&self, block: BlockId) -> bool {
        self.settings.contains_key(&block)
    }

    /// Sets the portals of a block that has just come. `renumber` gives the id that a portal has now, unless it is gone.
    pub fn restore(
        &mut self,
        tables: &mut Tables,
        id: BlockId,
        renumber: impl Fn(PortalId) -> Option<PortalId>,
    ) {
        let Some(settings) = self.settings.get_mut(&id) else { return };
        let mut in_order: Vec<_> = settings.drain().collect();
        in_order.sort_unstable_by_key(|(_, setting)| setting.serial);
        for (portal, setting) in in_order {
            let Some(portal) = renumber(portal) else { continue };
            settings.insert(portal, setting);
            if let Some(row) = tables.blocks.get(id).and_then(|block| row_of(portal, &block.built)) {
                tables.set_portal_closed(id, row, !setting.open);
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
    /// Opens or closes a portal and its counterpart. A closed one passes no view or light, draws no panel, and stops
    /// rays and moving spheres. The door's leaf is the host's to show.
    ///
    /// The setting outlasts the block: it can be made before the block loads, and holds after a reload. If
    /// the reload changes the numbers, it goes to the portal that is in the same place, under that portal's new id.
    ///
    /// # Errors
    /// If the block is present and has no such portal.
    pub fn set_portal_open(&mut self, portal: PortalId, open: bool) -> Result<(), Invalid> {
        if let Some(block) = self.tables.blocks.get(portal.block()) {
            let missing = || {
                Invalid::new(
                    format_args!("{portal:?}"),
                    "does not exist; `World::portals` lists those of a block",
                )
            };
            let row = row_of(portal, &block.built).ok_or_else(missing)?;
            self.tables.set_portal_closed(portal.block(), row, !open);
        }
        let setting = Setting { serial: self.doors.made, open };
        self.doors.settings.entry(portal.block()).or_default().insert(portal, setting);
        self.doors.made += 1;
        Ok(())
    }

    /// Whether a portal is open. `None` if it or its block is absent.
    pub fn is_portal_open(&self, portal: PortalId) -> Option<bool> {
        let block = &self.tables.blocks.get(portal.block())?.built;
        Some(!block.portals.link[row_of(portal, block)?.index()].closed)
    }
}
