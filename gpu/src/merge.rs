//! Adjacency merging: from commands to runs, draw arguments and instances. It never reorders, and it
//! needs no GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_walk::{Command, Draw, DrawState, MaterialId, Op, PanelVertex, Stage};

use crate::Submission;
use crate::panels::{PanelCorner, PanelProjection};

/// Where one subset of a mesh is in the pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SubsetRow {
    /// Its first index in the index pool.
    pub first_index: u32,
    /// How many indices it has.
    pub index_count: u32,
    /// Its mesh's first vertex in the vertex pool.
    pub base_vertex: u32,
    /// The materials that its vertices' weights mix.
    pub layers: [MaterialId; 4],
}

/// One draw of a multi-draw, as the GPU reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct DrawArgs {
    /// How many indices.
    pub index_count: u32,
    /// How many instances.
    pub instance_count: u32,
    /// The first in the index pool.
    pub first_index: u32,
    /// What is added to each index.
    pub base_vertex: u32,
    /// The first of the frame's instances.
    pub first_instance: u32,
}

/// What tells one drawn copy of a subset from another, as the vertex shader reads it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Instance {
    /// A row of the static parts, or [`Self::POSED`] plus the index of one of the frame's poses.
    pub place: u32,
    /// The index of the first command that it draws.
    pub command: u32,
    /// A bit for each of the frame's point lights that it takes. The merger leaves them clear.
    pub lights: [u32; 2],
    /// Its subset's materials.
    pub layers: [MaterialId; 4],
}

impl Instance {
    /// The bit of [`place`](Self::place) that marks a pose.
    pub const POSED: u32 = 1 << 31;
}

/// What one GPU call draws.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Run {
    /// These of the [`Batches::args`].
    Draws {
        /// The stage of them all.
        stage: Stage,
        /// The state of them all.
        state: DrawState,
        /// At least one.
        args: Range<u32>,
    },
    /// These of the [`Batches::corners`].
    Panels(Range<u32>),
    /// A part that the host draws.
    HostTurn(Stage, Draw),
}

/// What the merger reads.
#[derive(Clone, Copy)]
pub struct MergeInput<'a> {
    /// What to draw, in order.
    pub commands: &'a [Command],
    /// The corners that its panels name.
    pub panel_vertices: &'a [PanelVertex],
    /// By mesh and subset.
    pub subsets: &'a [Box<[SubsetRow]>],
    /// Where panels go. Without it they are left out, and so is the depth clear.
    pub panels: Option<PanelProjection>,
    /// Whether the sky stage is drawn.
    pub sky: bool,
    /// Whether neighbours merge.
    pub submission: Submission,
}

/// A frame as the GPU takes it. It keeps its memory from one merge to the next.
#[derive(Clone, Debug, Default)]
pub struct Batches {
    /// The calls, in order.
    pub runs: Vec<Run>,
    /// The draws of the runs, in order.
    pub args: Vec<DrawArgs>,
    /// The instances of the draws, in order.
    pub instances: Vec<Instance>,
    /// The triangles of the panels, in order.
    pub corners: Vec<PanelCorner>,
}

impl Batches {
    /// Replaces what it holds with the batches of a frame.
    pub fn merge(&mut self, input: MergeInput) {
        self.runs.clear();
        self.args.clear();
        self.instances.clear();
        self.corners.clear();
        let merging = input.submission == Submission::Merged;
        let (mut stage, mut skipping) = (Stage::Landscape, false);
        // Whether the last run may take the next command.
        let mut open = false;
        for (number, command) in (0..).zip(input.commands) {
            match command.op() {
                Op::Stage(next) => (stage, skipping, open) = (next, next == Stage::Sky && !input.sky, false),
                _ if skipping => {}
                Op::Draw(draw) => {
                    let subset = &input.subsets[draw.mesh.index()][usize::from(draw.subset)];
                    let place = draw.pose.map_or(draw.part.0, |pose| Instance::POSED | pose);
                    let instance = Instance { place, command: number, lights: [0; 2], layers: subset.layers };
                    self.push_draw(open, stage, draw.state, subset, instance);
                    open = merging;
                }
                Op::HostTurn(draw) => self.runs.push(Run::HostTurn(stage, draw)),
                panel => {
                    let Some(projection) = input.panels else { continue };
                    let start = self.corners.len() as u32;
                    projection.triangulate(panel, input.panel_vertices, &mut self.corners);
                    let end = self.corners.len() as u32;
                    match self.runs.last_mut() {
                        _ if start == end => continue,
                        Some(Run::Panels(corners)) if open => corners.end = end,
                        _ => self.runs.push(Run::Panels(start..end)),
                    }
                    open = merging;
                }
            }
        }
    }

    /// The instances of a run's draws.
    pub fn instances_of(&mut self, args: Range<u32>) -> &mut [Instance] {
        let (first, last) = (self.args[args.start as usize], self.args[args.end as usize - 1]);
        &mut self.instances
            [first.first_instance as usize..(last.first_instance + last.instance_count) as usize]
    }

    #[inline]
    fn push_draw(
        &mut self,
        open: bool,
        stage: Stage,
        state: DrawState,
        subset: &SubsetRow,
        instance: Instance,
    ) {
        let next = self.args.len() as u32;
        match (self.runs.last_mut(), self.args.last_mut(), self.instances.last()) {
            (Some(Run::Draws { state: running, args, .. }), Some(last), Some(previous))
                if open && *running == state =>
            {
                if last.base_vertex == subset.base_vertex {
                    if (last.first_index, last.index_count) == (subset.first_index, subset.index_count) {
                        last.instance_count += 1;
                        return self.instances.push(instance);
                    }
                    // The triangles that follow in the same part and surface, as landcells of one ground do.
                    let follows = last.first_index + last.index_count == subset.first_index;
                    let alike = (previous.place, previous.layers) == (instance.place, instance.layers);
                    if follows && alike && last.instance_count == 1 {
                        last.index_count += subset.index_count;
                        return;
                    }
                }
                args.end += 1;
            }
            _ => self.runs.push(Run::Draws { stage, state, args: next..next + 1 }),
        }
        self.args.push(DrawArgs {
            index_count: subset.index_count,
            instance_count: 1,
            first_index: subset.first_index,
            base_vertex: subset.base_vertex,
            first_instance: self.instances.len() as u32,
        });
        self.instances.push(instance);
    }
}
