//! The result of a walk, as a host reads it.

use std::fmt;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use framewalk_walk::light::SunViews;
use framewalk_walk::{
    BlockId, CellId, Command, Draw, Op, PanelVertex, Recording, Timings, TraceEvent, ViewOutline, Walker,
    Zones,
};
use glam::Mat4;

/// What one camera sees: plain data, written by [`World::walk`](crate::World::walk).
///
/// Keep one for each camera. It holds the walk's scratch too, so a frame that is reused stops allocating.
/// Its *world space* is that of the camera's block: metres from its south-west corner, with Z up.
#[derive(Default)]
pub struct Frame {
    pub(crate) recording: Recording,
    pub(crate) walker: Walker,
    pub(crate) sun: SunViews,
    pub(crate) visible_bounds: Vec<u64>,
    outlines: Vec<ViewOutline>,
}

/// How much a [`Frame`] holds and what it took to find.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Counters {
    /// Commands of every kind.
    pub commands: usize,
    /// Subsets drawn, terrain cells among them.
    pub draws: usize,
    /// Turns given to the host.
    pub host_turns: usize,
    /// Openings of buildings punched out of depth.
    pub punches: usize,
    /// Exits sealed into depth.
    pub seals: usize,
    /// Blocks of the landscape with a landcell in view.
    pub blocks: usize,
    /// Interior cells drawn.
    pub cells: usize,
    /// Objects drawn.
    pub objects: usize,
    /// Views made by all floods.
    pub views: usize,
    /// Views into a building through one of its portals.
    pub look_ins: usize,
    /// Whether the culling was shared among threads. Nothing else depends on that.
    pub forked: bool,
}

impl fmt::Debug for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frame")
            .field("root", &self.root())
            .field("counters", &self.counters())
            .finish_non_exhaustive()
    }
}

impl Frame {
    /// An empty frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to draw. The order is part of the picture: a renderer may merge neighbours, never reorder.
    pub fn commands(&self) -> &[Command] {
        &self.recording.commands
    }

    /// The corners that [`Op::Punch`] and [`Op::Seal`] name.
    pub fn panel_vertices(&self) -> &[PanelVertex] {
        &self.recording.panel_vertices
    }

    /// The pieces of its subset that one of the frame's draws needs, if the rest is hidden: ranges of
    /// [`Mesh::clustered_indices`](crate::Mesh::clustered_indices), counted from the subset's first index. `None` if it
    /// needs all of it. Drawing all of it is always right, and only slower.
    pub fn index_ranges(&self, draw: Draw) -> Option<&[Range<u32>]> {
        self.recording.index_ranges.of(draw)
    }

    /// The portals that [`Op::CutToZones`] cuts by.
    pub fn zones(&self) -> &Zones {
        &self.recording.zones
    }

    /// How many metres ahead of the eye a value of the frame's depth buffer stands for.
    pub fn distance_ahead(&self, depth: f32, reversed_depth: bool) -> f32 {
        self.recording.viewpoint.distance_ahead(depth, reversed_depth)
    }

    /// The camera's block, whose space the frame is in.
    pub fn origin(&self) -> BlockId {
        self.recording.viewpoint.block
    }

    /// From the frame's world space to wgpu's clip space. Depth runs from 0 at the near plane to 1 at the
    /// far plane, or the other way if `reversed_depth`.
    pub fn clip_from_world(&self, reversed_depth: bool) -> Mat4 {
        let viewpoint = &self.recording.viewpoint;
        viewpoint.clip_from_offset(reversed_depth) * Mat4::from_translation(-viewpoint.eye)
    }

    /// The cell that the walk started in: the camera's, or the one behind a portal that its eye has just
    /// crossed. Hand it to the next camera to follow the eye.
    pub fn root(&self) -> Option<CellId> {
        self.recording.root
    }

    /// Whether the eye was in no cell of a world without outdoors, so that every cell in the frustum was drawn.
    pub fn is_unrooted(&self) -> bool {
        self.recording.unrooted
    }

    /// Whether a flood made so many views that it took the whole viewport for them, and drew too much.
    pub fn reached_view_limit(&self) -> bool {
        self.recording.view_limit_reached
    }

    /// The interior cells that were drawn, by [`World::cell_bit`](crate::World::cell_bit).
    pub fn visible_cells(&self) -> &FixedBitSet {
        &self.recording.visible_cells
    }

    /// The objects of which a part was drawn, by [`World::object_bit`](crate::World::object_bit).
    pub fn visible_objects(&self) -> &FixedBitSet {
        &self.recording.visible_objects
    }

    /// The ids of the [registered boxes](crate::World::set_bounds) that it sees, in ascending order.
    pub fn visible_bounds(&self) -> &[u64] {
        &self.visible_bounds
    }

    /// Counts what it holds. The walk keeps few of these, so this reads every command.
    pub fn counters(&self) -> Counters {
        let (recording, visibility) = (&self.recording, self.walker.visibility());
        let floods = visibility.counts();
        let mut counters = Counters {
            commands: recording.commands.len(),
            blocks: recording.visible_landcells.iter().filter(|&&landcells| landcells != 0).count(),
            cells: recording.visible_cells.count_ones(..),
            objects: recording.visible_objects.count_ones(..),
            views: floods.views,
            look_ins: floods.look_ins,
            forked: visibility.forked(),
            ..Counters::default()
        };
        for command in &recording.commands {
            match command.op() {
                Op::Draw(_) => counters.draws += 1,
                Op::HostTurn(_) => counters.host_turns += 1,
                Op::Punch(_) => counters.punches += 1,
                Op::Seal(_) => counters.seals += 1,
                _ => {}
            }
        }
        counters
    }

    /// Makes later walks record their [trace](Self::trace) and [views](Self::views), or not. That allocates.
    pub fn set_tracing(&mut self, on: bool) {
        self.walker.tracing = on;
    }

    /// The walk's decisions in order, if tracing was on. Only retail rules have a trace.
    pub fn trace(&self) -> &[TraceEvent] {
        &self.recording.trace
    }

    /// Every view of a cell or of the landscape, if tracing was on.
    pub fn views(&self) -> &[ViewOutline] {
        &self.outlines
    }

    /// Gathers the views that a walk has just traced.
    pub(crate) fn gather_views(&mut self) {
        self.outlines.clear();
        if self.walker.tracing {
            self.outlines.extend(self.walker.visibility().outlines().cloned());
        }
    }

    /// Makes later walks [time](Self::timings) their steps, or not.
    pub fn set_timing(&mut self, on: bool) {
        self.walker.timings = on.then(|| self.timings());
    }

    /// How long the walk's steps took; zero unless timing was on.
    pub fn timings(&self) -> Timings {
        self.walker.timings.unwrap_or_default()
    }

    // Hidden because only the tools and the benches read the inner crates, whose API may change.
    #[doc(hidden)]
    pub fn recording(&self) -> &Recording {
        &self.recording
    }
}
