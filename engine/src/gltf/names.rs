//! What a level's author calls its parts.

use std::collections::HashMap;

use crate::{BlockId, CellId, ObjectId, PortalId};

/// The name of the node that each part of a level was made from, as the file spells it.
#[derive(Clone, Debug, Default)]
pub struct Names {
    pub(super) cells: HashMap<CellId, String>,
    pub(super) portals: HashMap<PortalId, String>,
    pub(super) buildings: HashMap<(BlockId, u32), String>,
    pub(super) objects: HashMap<ObjectId, String>,
}

impl Names {
    /// Each cell with its room's name, in no order.
    pub fn cells(&self) -> impl Iterator<Item = (CellId, &str)> {
        self.cells.iter().map(|(&id, name)| (id, name.as_str()))
    }

    /// Each portal with its name, in no order. The two sides of an opening have the same name.
    pub fn portals(&self) -> impl Iterator<Item = (PortalId, &str)> {
        self.portals.iter().map(|(&id, name)| (id, name.as_str()))
    }

    /// Each building's block and index in it, with its name, in no order. One that the importer made round
    /// rooms that are in no building has the name of the first of them.
    pub fn buildings(&self) -> impl Iterator<Item = ((BlockId, u32), &str)> {
        self.buildings.iter().map(|(&id, name)| (id, name.as_str()))
    }

    /// Each object with its name, in no order.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &str)> {
        self.objects.iter().map(|(&id, name)| (id, name.as_str()))
    }
}
