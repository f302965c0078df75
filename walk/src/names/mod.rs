//! What a level's author calls its parts.

mod find;

use std::collections::BTreeMap;

use crate::{BlockId, CellId, LampId, ObjectId, PortalId, Subject};

/// The names that a level's file gives its parts. Whatever has none goes by its id.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Names {
    /// The names of cells.
    pub cells: BTreeMap<CellId, String>,
    /// The names of portals. The two sides of an opening have the same name.
    pub portals: BTreeMap<PortalId, String>,
    /// The names of buildings, by their block and their index in it.
    pub buildings: BTreeMap<(BlockId, u32), String>,
    /// The names of objects.
    pub objects: BTreeMap<ObjectId, String>,
    /// The names of lamps.
    pub lamps: BTreeMap<LampId, String>,
}

impl Names {
    /// `kitchen`, or `cell A9B40100`.
    pub fn cell(&self, cell: CellId) -> String {
        let kind = if cell.is_interior() { "cell" } else { "landcell" };
        self.cells.get(&cell).map_or_else(|| format!("{kind} {cell}"), |name| printable(name))
    }

    /// `inn`, or `building A9B4:3`.
    pub fn building(&self, block: BlockId, index: u32) -> String {
        self.buildings
            .get(&(block, index))
            .map_or_else(|| format!("building {block}:{index}"), |name| printable(name))
    }

    /// `portal 2 of kitchen`.
    pub fn portal(&self, portal: PortalId) -> String {
        match portal {
            PortalId::Cell { cell, index } => format!("portal {index} of {}", self.cell(cell)),
            PortalId::Building { block, building, index } => {
                format!("portal {index} of {}", self.building(block, building))
            }
        }
    }

    /// The name of the opening itself, if it has one.
    pub fn opening(&self, portal: PortalId) -> Option<String> {
        self.portals.get(&portal).map(|name| printable(name))
    }

    /// `table`, or `object A9B4:17`.
    pub fn object(&self, object: ObjectId) -> String {
        match (self.objects.get(&object), object) {
            (Some(name), _) => printable(name),
            (None, ObjectId::Static { block, index }) => format!("object {block}:{index}"),
            (None, ObjectId::Mover(_)) => "a mover".into(),
        }
    }

    /// `candle`, or `lamp A9B4:2`.
    pub fn lamp(&self, lamp: LampId) -> String {
        match (self.lamps.get(&lamp), lamp) {
            (Some(name), _) => printable(name),
            (None, LampId::Static { block, index }) => format!("lamp {block}:{index}"),
            (None, LampId::Mover(mover)) => format!("the lamp of {}", self.object(mover.into())),
        }
    }

    /// What [`find`](Self::find) takes back: `kitchen`, `object A9B4:17`, or `portal 2 of kitchen (hatch)`.
    pub fn subject(&self, subject: Subject) -> String {
        match subject {
            Subject::Cell(cell) => self.cell(cell),
            Subject::Object(object) => self.object(object),
            Subject::Portal(portal) => {
                self.portal(portal)
                    + &self.opening(portal).map(|name| format!(" ({name})")).unwrap_or_default()
            }
            Subject::Building { block, index } => self.building(block, index),
            Subject::Terrain(block) => format!("the terrain of block {block}"),
            Subject::Lamp(lamp) => self.lamp(lamp),
            Subject::Bounds(id) => format!("the host's box {id}"),
        }
    }
}

/// A name on one line, with nothing that a terminal would obey.
fn printable(name: &str) -> String {
    name.replace(char::is_control, "\u{FFFD}")
}

/// If `name` has this ending, in any letter case and before any `.001` of Blender's: the rest of it.
pub fn without_ending(name: &str, ending: &str) -> Option<String> {
    let (name, stem) = (name.trim(), without_counters(name.trim()));
    let (own, last) = stem.trim_end().split_at_checked(stem.trim_end().len().checked_sub(ending.len())?)?;
    let own = if own.trim().is_empty() { last } else { own.trim_end() };
    last.eq_ignore_ascii_case(ending).then(|| format!("{own}{}", &name[stem.len()..]))
}

fn without_counters(mut name: &str) -> &str {
    let is_counter = |digits: &str| !digits.is_empty() && digits.bytes().all(|digit| digit.is_ascii_digit());
    while let Some((before, _)) = name.rsplit_once('.').filter(|(_, digits)| is_counter(digits)) {
        name = before;
    }
    name
}
