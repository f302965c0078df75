//! All that a walk writes down.

use fixedbitset::FixedBitSet;

use super::{Command, IndexRanges, PanelVertex, Pose, TraceEvent, Viewpoint, Zones};
use crate::tables::Hold;
use crate::{Atmosphere, BlockId, CellId, Lighting, Location, PointLight, Rules, Tables};

/// The result of a walk: a pure function of the tables and the camera.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recording {
    /// The camera.
    pub viewpoint: Viewpoint,
    /// The rules that it was walked by.
    pub rules: Rules,
    /// The cell that the frame started in. `None` if it is empty, off the map, or drew every cell in the frustum.
    pub root: Option<CellId>,
    /// Whether the eye was in no cell of a world without outdoors, so that every cell in the frustum was drawn.
    pub unrooted: bool,
    /// Whether a cell or the landscape was given over [`MAX_VIEWS`](crate::MAX_VIEWS) views.
    pub view_limit_reached: bool,
    /// Whether it sees the open sky of a world that has outdoors and no sky objects.
    pub sees_empty_sky: bool,
    /// What to draw, in order.
    pub commands: Vec<Command>,
    /// One for each submission of a mover, a turned billboard or a sky part, in order.
    pub poses: Vec<Pose>,
    /// The corners of the punches and seals, in order.
    pub panel_vertices: Vec<PanelVertex>,
    /// The pieces of big subsets that its draws need.
    pub index_ranges: IndexRanges,
    /// What [`Op::CutToZones`](crate::Op::CutToZones) cuts by.
    pub zones: Zones,
    /// By [`BlockSlot`](crate::BlockSlot): a bit for each landcell in view, all of them at reduced detail.
    pub visible_landcells: Vec<u64>,
    /// By [`Block::first_cell`](crate::tables::Block::first_cell) plus row: the cells on any drawn cell list.
    pub visible_cells: FixedBitSet,
    /// By [`ObjectIndex`](crate::ObjectIndex): the objects of which a part was submitted.
    pub visible_objects: FixedBitSet,
    /// The walk's decisions, if it was asked for them.
    pub trace: Vec<TraceEvent>,
    /// Keeps all that the commands name in the tables.
    pub hold: Hold,
    /// [`Tables::atmosphere`] at the time.
    pub atmosphere: Atmosphere,
    /// [`Tables::focus`] at the time.
    pub focus: Option<Location>,
    /// Under modern rules, the light of what it sees.
    pub lighting: Lighting,
    /// Under retail rules, the lights that movers carried at the time, each in the space of its block.
    pub dynamic_lights: Vec<(BlockId, PointLight)>,
    /// The serial of the latest block at the time. A later one may have a bit here that meant another.
    pub latest_block: u64,
    /// The serial of the latest object at the time.
    pub latest_object: u64,
}

impl Recording {
    /// Empties it for a new walk over `tables`, keeping its memory.
    pub fn begin(&mut self, tables: &Tables, viewpoint: Viewpoint) {
        (self.viewpoint, self.hold) = (viewpoint, tables.hold());
        (self.atmosphere, self.focus) = (tables.atmosphere, tables.focus);
        self.lighting.begin(tables.atmosphere);
        self.dynamic_lights.clear();
        if tables.settings.rules == Rules::Retail {
            self.dynamic_lights.extend(tables.lamps.carried());
        }
        (self.latest_block, self.latest_object) = (tables.blocks.revision, tables.objects.added);
        (self.root, self.unrooted, self.view_limit_reached) = (None, false, false);
        (self.rules, self.sees_empty_sky) = (tables.settings.rules, false);
        self.zones.clear();
        self.index_ranges.clear();
        self.commands.clear();
        self.poses.clear();
        self.panel_vertices.clear();
        self.trace.clear();
        self.visible_landcells.clear();
        self.visible_landcells.resize(tables.blocks.slot_count(), 0);
        reset(&mut self.visible_cells, tables.blocks.cell_row_count());
        reset(&mut self.visible_objects, tables.objects.row_count());
    }
}

/// Clears a set, and makes room in it for `bits`.
pub(crate) fn reset(set: &mut FixedBitSet, bits: usize) {
    set.clear();
    set.grow(bits);
}
