//! Adjacency merging: from commands to runs, draw arguments and instances. It never reorders, and it
//! needs no GPU.

use std::ops::Range;

use framewalk_jobs::zone;
use framewalk_walk::assets::Variant;
use framewalk_walk::{Command, Draw, IndexRanges, Op, PanelVertex, Stage, Zone};

use crate::Submission;
use crate::panels::{PanelCorner, PanelProjection};
use crate::prepass::Prepass;
use crate::runs::{DrawArgs, Instance, Run, SubsetRow};

/// What the merger reads.
#[derive(Clone, Copy)]
pub struct MergeInput<'a> {
    /// What to draw, in order.
    pub commands: &'a [Command],
    /// The corners that its panels name.
    pub panel_vertices: &'a [PanelVertex],
    /// The ranges that its draws name.
    pub index_ranges: &'a IndexRanges,
    /// By mesh and subset.
    pub subsets: &'a [Box<[SubsetRow]>],
    /// Where panels go. Without it they are left out, and so is the depth clear.
    pub panels: Option<PanelProjection>,
    /// Whether draws are cut to zones where the commands say so.
    pub zones: bool,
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
    /// By instance: the index of the first command that it draws.
    pub commands: Vec<u32>,
    /// The pairs of zones that instances are cut to.
    pub cuts: Vec<[Zone; 2]>,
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
        self.commands.clear();
        self.cuts.clear();
        self.corners.clear();
        self.prepass.clear();
        let merging = input.submission == Submission::Merged;
        let (mut stage, mut skipping) = (Stage::Landscape, false);
        // Runs before this one are of earlier stages.
        let mut first_of_stage = 0;
        let mut zoned = false;
        let mut next = 0;
        while let Some(command) = input.commands.get(next) {
            next += 1;
            match command.op() {
                Op::Stage(mark) => {
                    (stage, skipping) = (mark, mark == Stage::Sky && !input.sky);
                    first_of_stage = self.runs.len();
                }
                Op::CutToZones(zones) => {
                    let zones = zones.filter(|_| input.zones);
                    zoned = zones.is_some();
                    self.cuts.extend(zones);
                }
                _ if skipping => {}
                Op::Draw(first) => {
                    let variant = input.subsets[first.mesh.index()][usize::from(first.subset)].variant;
                    // Tinted glass takes two calls, and what comes next must wait for both.
                    let merging = merging && !variant.has(Variant::TINTED);
                    let following = if merging { &input.commands[next..] } else { &[] };
                    let start = self.args.len() as u32;
                    let occludes =
                        merging && input.depth_prepass && !zoned && Prepass::takes(stage, first.state);
                    match input.index_ranges.of(first) {
                        Some(ranges) => self.push_ranges(first, next as u32 - 1, ranges, input.subsets),
                        None => {
                            next +=
                                self.push_draws(first, next as u32 - 1, following, input.subsets, occludes)
                        }
                    }
                    let end = self.args.len() as u32;
                    match self.runs[first_of_stage..].last_mut() {
                        // Each instance names its own zones, so a change from one pair to another ends no run.
                        Some(Run::Draws { state, variant: last_variant, zoned: was_zoned, args, .. })
                            if merging
                                && (*state, *last_variant, *was_zoned) == (first.state, variant, zoned) =>
                        {
                            args.end = end;
                        }
                        _ if merging => self.runs.push(Run::Draws {
                            stage,
                            state: first.state,
                            variant,
                            zoned,
                            args: start..end,
                        }),
                        _ => self.runs.extend((start..end).map(|row| Run::Draws {
                            stage,
                            state: first.state,
                            variant,
                            zoned,
                            args: row..row + 1,
                        })),
                    }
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

    /// The instances of a run's draws, and the index of each one's command.
    pub fn instances_of(&mut self, args: Range<u32>) -> (&mut [Instance], &[u32]) {
        let (first, last) = (self.args[args.start as usize], self.args[args.end as usize - 1]);
        let rows = first.first_instance as usize..(last.first_instance + last.instance_count) as usize;
        (&mut self.instances[rows.clone()], &self.commands[rows])
    }

    /// Appends one instance for command `number`, and a draw of it for each of its ranges.
    fn push_ranges(&mut self, draw: Draw, number: u32, ranges: &[Range<u32>], subsets: &[Box<[SubsetRow]>]) {
        let SubsetRow { first_index, base_vertex, layers, .. } =
            subsets[draw.mesh.index()][usize::from(draw.subset)];
        let (first_instance, cut) = (self.instances.len() as u32, self.cuts.len().saturating_sub(1) as u32);
        self.instances.push(Instance { place: draw.part.0, cut, lights: [0; 2], layers });
        self.commands.push(number);
        self.args.extend(ranges.iter().map(|range| DrawArgs {
            index_count: range.end - range.start,
            instance_count: 1,
            first_index: first_index + range.start,
            base_vertex,
            first_instance,
        }));
    }

    /// Appends the draw of command `number`, and those of its state and variant that `following` starts with.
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
        let cut = self.cuts.len().saturating_sub(1) as u32;
        let row_of = |draw: Draw| &subsets[draw.mesh.index()][usize::from(draw.subset)];
        let variant = row_of(first).variant;
        let mut alone = |draw: Draw, row: &SubsetRow, first_instance: usize| {
            let SubsetRow { first_index, index_count, base_vertex, layers, is_shell, .. } = *row;
            let place = draw.pose.map_or(draw.part.0, |pose| Instance::POSED | pose);
            let first_instance = first_instance as u32;
            let args = DrawArgs { index_count, instance_count: 1, first_index, base_vertex, first_instance };
            // If this subset joins the draw before it, and so gets no instance, it joins it in the prepass too.
            if is_shell && occludes {
                self.prepass.add(args, place);
            }
            (args, Instance { place, cut, lights: [0; 2], layers })
        };
        // The draw that may still grow, and its last instance.
        let (mut open, mut last) = alone(first, row_of(first), self.instances.len());
        self.instances.push(last);
        self.commands.push(number);
        let mut taken = 0;
        for command in following {
            let Op::Draw(draw) = command.op() else { break };
            let row = row_of(draw);
            if draw.state != first.state || row.variant != variant || draw.ranges.is_some() {
                break;
            }
            taken += 1;
            let (args, instance) = alone(draw, row, self.instances.len());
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
            self.commands.push(number + taken);
        }
        self.args.push(open);
        taken as usize
    }
}
