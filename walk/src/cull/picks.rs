//! What a job hands to the serial walk.

use glam::Vec2;

use crate::tables::PartFlags;
use crate::{
    BlockSlot, CellId, Command, MeshId, ObjectIndex, PanelVertex, PartId, Pose, Span, Stage, TraceEvent,
};

/// A part that passed its cone test, or a shell.
#[derive(Clone, Copy)]
pub(crate) struct PartPick {
    pub part: PartId,
    /// At its level.
    pub mesh: MeshId,
    pub object: Option<ObjectIndex>,
    /// Its row of [`Picks::poses`].
    pub pose: Option<u32>,
    pub flags: PartFlags,
    pub fading: bool,
}

/// One step of the walk.
#[derive(Clone, Copy)]
pub(crate) enum Pick {
    /// Submit this, unless it bears the stamp.
    Part(PartPick),
    /// Copy these rows of [`Picks::terrain`].
    Terrain(Span),
    /// The parts that follow are of this stage.
    Stage(Stage),
    /// Drain the alpha lists.
    Drain,
    /// A landcell's turn ends: drain them if one is long.
    Valve,
    /// Punch these rows of [`Picks::panel_vertices`].
    Punch(Span),
    /// Clear depth.
    ClearDepth,
    /// Seal these rows of [`Picks::panel_vertices`].
    Seal(Span),
}

/// How much flooding a frame did.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FloodCounts {
    /// Views, the first of each flood included.
    pub views: usize,
    /// Look-ins.
    pub look_ins: usize,
    /// Whether a flood reached its limit of views.
    pub limit_reached: bool,
}

/// A view, for drawing over the picture.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ViewOutline {
    /// The interior cell that is seen through it, or `None` for the landscape.
    pub cell: Option<CellId>,
    /// Its corners, in pixels from the viewport's top left.
    pub polygon: Vec<Vec2>,
}

#[derive(Default)]
pub(crate) struct Picks {
    pub steps: Vec<Pick>,
    pub terrain: Vec<Command>,
    pub poses: Vec<Pose>,
    pub panel_vertices: Vec<PanelVertex>,
    /// The landcells in view of each block.
    pub landcells: Vec<(BlockSlot, u64)>,
    /// The rows of the visible set of each cell on a list.
    pub cells: Vec<u32>,
    pub counts: FloodCounts,
    /// Filled only while tracing.
    pub trace: Vec<TraceEvent>,
    /// Filled only while tracing.
    pub outlines: Vec<ViewOutline>,
}

impl Picks {
    pub fn clear(&mut self) {
        self.steps.clear();
        self.terrain.clear();
        self.poses.clear();
        self.panel_vertices.clear();
        self.landcells.clear();
        self.cells.clear();
        self.counts = FloodCounts::default();
        self.trace.clear();
        self.outlines.clear();
    }

    /// Records views for drawing over the picture.
    pub fn outline<'a>(&mut self, cell: Option<CellId>, views: impl Iterator<Item = &'a [Vec2]>) {
        self.outlines.extend(views.map(|view| ViewOutline { cell, polygon: view.to_vec() }));
    }
}
