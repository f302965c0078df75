//! Adjacency merging: from commands to runs, draw arguments and instances. It never reorders, and it
//! needs no GPU.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use framewalk_jobs::zone;
use framewalk_walk::{Command, Draw, DrawState, MaterialId, Op, PanelVertex, Stage};

use crate::Submission;
use crate::panels::{PanelCorner, PanelProjection};
use crate::prepass::Prepass;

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
    /// Whether it is of a building's or a room's shell, and so hides much with few triangles.
    pub is_shell: bool,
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
    /// These of the [`Batches::args`], into the depth buffer alone.
    Occluders(Range<u32>),
    /// These of the [`Batches::corners`], which are seals, at the far plane.
    Exits(Range<u32>),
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
    /// Whether a merged frame starts with the depth of its shells.
    pub depth_prepass: bool,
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
    prepass: Prepass,
}

impl Batches {
    /// Replaces what it holds with the batches of a frame.
    pub fn merge(&mut self, input: MergeInput) {
        zone!("merge");
        self.runs.clear();
        self.args.clear();
        self.instances.clear();
        self.corners.clear();
        self.prepass.clear();
        let merging = input.submission == Submission::Merged;
        let (mut stage, mut skipping) = (Stage::Landscape, false);
        // Runs before this one are of earlier stages.
        let mut first_of_stage = 0;
        let mut next = 0;
        while let Some(command) = input.commands.get(next) {
            next += 1;
            match command.op() {
                Op::Stage(mark) => {
                    (stage, skipping) = (mark, mark == Stage::Sky && !input.sky);
                    first_of_stage = self.runs.len();
                }
                _ if skipping => {}
                Op::Draw(first) => {
                    let following = if merging { &input.commands[next..] } else { &[] };
                    let start = self.args.len() as u32;
                    let occludes = merging && input.depth_prepass && Prepass::takes(stage, first.state);
                    next += self.push_draws(first, next as u32 - 1, following, input.subsets, occludes);
                    self.runs.push(Run::Draws {
                        stage,
                        state: first.state,
                        args: start..self.args.len() as u32,
                    });
                }
                Op::HostTurn(draw) => self.runs.push(Run::HostTurn(stage, draw)),
                panel => {
                    let Some(projection) = input.panels else { continue };
                    let start = self.corners.len() as u32;
                    projection.triangulate(panel.clone(), input.panel_vertices, &mut self.corners);
                    let end = self.corners.len() as u32;
                    self.prepass.note_panel(&panel, start..end);
                    match self.runs[first_of_stage..].last_mut() {
                        _ if start == end => {}
                        Some(Run::Panels(corners)) if merging => corners.end = end,
                        _ => self.runs.push(Run::Panels(start..end)),
                    }
                }
            }
        }
        self.prepass.prepend(&mut self.runs, &mut self.args);
    }

    /// The instances of a run's draws.
    pub fn instances_of(&mut self, args: Range<u32>) -> &mut [Instance] {
        let (first, last) = (self.args[args.start as usize], self.args[args.end as usize - 1]);
        &mut self.instances
            [first.first_instance as usize..(last.first_instance + last.instance_count) as usize]
    }

    /// Appends the draw of command `number`, and those of its state that `following` starts with.
    /// Gives how many of those it took.
    #[inline]
    fn push_draws(
        &mut self,
        first: Draw,
        number: u32,
        following: &[Command],
        subsets: &[Box<[SubsetRow]>],
        occludes: bool,
    ) -> usize {
        let mut alone = |draw: Draw, command: u32, first_instance: usize| {
            let SubsetRow { first_index, index_count, base_vertex, layers, is_shell } =
                subsets[draw.mesh.index()][usize::from(draw.subset)];
            let place = draw.pose.map_or(draw.part.0, |pose| Instance::POSED | pose);
            let first_instance = first_instance as u32;
            let args = DrawArgs { index_count, instance_count: 1, first_index, base_vertex, first_instance };
            // A subset that gets no instance of its own follows on from the last, there as here.
            if is_shell && occludes {
                self.prepass.add(args, place);
            }
            (args, Instance { place, command, lights: [0; 2], layers })
        };
        // The draw that may still grow, and its last instance.
        let (mut open, mut last) = alone(first, number, self.instances.len());
        self.instances.push(last);
        let mut taken = 0;
        for command in following {
            let Op::Draw(draw) = command.op() else { break };
            if draw.state != first.state {
                break;
            }
            taken += 1;
            let (args, instance) = alone(draw, number + taken, self.instances.len());
            let same_mesh = args.base_vertex == open.base_vertex;
            if same_mesh && (args.first_index, args.index_count) == (open.first_index, open.index_count) {
                open.instance_count += 1;
            } else if same_mesh
                && (instance.place, instance.layers) == (last.place, last.layers)
                && (args.first_index, 1) == (open.first_index + open.index_count, open.instance_count)
            {
                // The triangles that follow on in the same part and surface, as landcells of one ground do.
                open.index_count += args.index_count;
                continue;
            } else {
                self.args.push(std::mem::replace(&mut open, args));
            }
            last = instance;
            self.instances.push(instance);
        }
        self.args.push(open);
        taken as usize
    }
}
