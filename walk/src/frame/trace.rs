//! The decisions of a walk, as the trace format writes them.

use std::fmt;

use crate::{BlockId, CellId};

/// One step of a walk. It displays as its line of a trace file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceEvent {
    /// `DI`: the frame roots in this interior cell.
    Root(CellId),
    /// `DC`: a flood ends.
    Flood {
        /// How many views of the landscape it found.
        outside_views: usize,
        /// Its cell list, which is drawn from the end.
        cells: Vec<CellId>,
    },
    /// `LS`: the landscape walk begins.
    Landscape {
        /// How many views cull it.
        views: usize,
    },
    /// `LC`: a terrain cell is drawn.
    Terrain {
        /// Its block.
        block: BlockId,
        /// Cells a side, at the block's detail.
        side: u8,
        /// `side * x + y`.
        index: u8,
    },
    /// `BLD`: the turn of a building in this landcell, before its degrade gate.
    Building(CellId),
    /// `PUNCH`: that building's portal with this index is punched.
    Punch(u16),
}

impl fmt::Display for TraceEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Root(cell) => write!(f, "DI {cell}"),
            Self::Flood { outside_views, cells } => {
                write!(f, "DC ov={outside_views}")?;
                cells.iter().try_for_each(|cell| write!(f, " {cell}"))
            }
            Self::Landscape { views } => write!(f, "LS views={views}"),
            Self::Terrain { block, side, index } => write!(f, "LC {block} {side} {index}"),
            Self::Building(landcell) => write!(f, "BLD {landcell}"),
            Self::Punch(portal) => write!(f, "PUNCH {portal}"),
        }
    }
}
