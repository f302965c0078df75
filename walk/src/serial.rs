//! The strictly serial walk. It joins the jobs' picks in order, and alone knows the frame stamp and the
//! alpha lists.

use fixedbitset::FixedBitSet;

use crate::assets::Queue;
use crate::cull::{FloodCounts, PartPick, Pick, Picks, ViewOutline};
use crate::frame::reset;
use crate::tables::PartFlags;
use crate::{Command, Draw, Op, Recording, Span, Stage, Tables};

/// After a landcell, both alpha lists drain if either is this long: three quarters of retail's 3000.
const VALVE: usize = 2250;

/// What the walk keeps between picks.
#[derive(Default)]
pub(crate) struct Ledger {
    /// By part: whether it bears the current stamp.
    stamped: FixedBitSet,
    clip_list: Vec<Command>,
    alpha_list: Vec<Command>,
    pub counts: FloodCounts,
    pub outlines: Vec<ViewOutline>,
}

/// One frame's walk.
pub(crate) struct Serial<'a> {
    tables: &'a Tables,
    ledger: &'a mut Ledger,
    out: &'a mut Recording,
    /// The stage of the last mark in the buffer.
    marked: Option<Stage>,
}

impl<'a> Serial<'a> {
    pub fn new(tables: &'a Tables, ledger: &'a mut Ledger, out: &'a mut Recording) -> Self {
        reset(&mut ledger.stamped, tables.parts.row_count());
        ledger.counts = FloodCounts::default();
        ledger.outlines.clear();
        Self { tables, ledger, out, marked: None }
    }

    /// Takes a job's steps, starting in `stage`.
    pub fn join(&mut self, picks: &mut Picks, mut stage: Stage) {
        for &step in &picks.steps {
            match step {
                Pick::Part(part) => self.submit(part, picks, stage),
                Pick::Terrain(rows) => {
                    self.enter(stage);
                    self.out.commands.extend_from_slice(&picks.terrain[rows.range()]);
                }
                Pick::Stage(next) => stage = next,
                Pick::Valve if self.ledger.clip_list.len().max(self.ledger.alpha_list.len()) < VALVE => {}
                Pick::Valve | Pick::Drain => self.drain(),
                Pick::Punch(rows) => self.panel(Op::Punch, picks, rows),
                Pick::Seal(rows) => self.panel(Op::Seal, picks, rows),
                Pick::ClearDepth => self.write(Stage::Panels, Op::ClearDepth.into()),
            }
        }
        for &(block, landcells) in &picks.landcells {
            self.out.visible_landcells[block.index()] = landcells;
        }
        for &cell in &picks.cells {
            self.out.visible_cells.insert(cell as usize);
        }
        self.ledger.counts.views += picks.counts.views;
        self.ledger.counts.look_ins += picks.counts.look_ins;
        self.out.view_limit_reached |= picks.counts.limit_reached;
        self.out.trace.append(&mut picks.trace);
        self.ledger.outlines.append(&mut picks.outlines);
        picks.clear();
    }

    /// Lets every part be drawn once more.
    pub fn advance_stamp(&mut self) {
        self.ledger.stamped.clear();
    }

    /// Draws the clip list and then the alpha list, each in the order of entry.
    // D3DPolyRender::FlushAlphaList
    pub fn drain(&mut self) {
        if self.ledger.clip_list.is_empty() && self.ledger.alpha_list.is_empty() {
            return;
        }
        self.enter(Stage::Drain);
        self.out.commands.append(&mut self.ledger.clip_list);
        self.out.commands.append(&mut self.ledger.alpha_list);
    }

    // RenderDeviceD3D::DrawMeshInternal, D3DPolyRender::DrawMesh
    #[inline]
    fn submit(&mut self, pick: PartPick, picks: &Picks, stage: Stage) {
        if !pick.flags.has(PartFlags::PLAYER) && self.ledger.stamped.put(pick.part.index()) {
            return;
        }
        if let Some(object) = pick.object {
            self.out.visible_objects.insert(object.index());
        }
        let pose = pick.pose.map(|row| {
            self.out.poses.push(picks.poses[row as usize]);
            self.out.poses.len() as u32 - 1
        });
        let assets = &self.tables.assets;
        let at_once =
            stage == Stage::Sky || pick.flags.has(PartFlags::SHELL) && !self.tables.settings.defer_shells;
        let host_drawn = assets.host_drawn[pick.mesh.index()];
        for (subset, routes) in assets.routes[pick.mesh.index()].iter().enumerate() {
            let route = routes[usize::from(pick.fading)];
            let draw = Draw::new(pick.mesh, subset as u16, route.state, pick.part, pose);
            let command = if host_drawn { Op::HostTurn(draw).into() } else { Op::Draw(draw).into() };
            match if at_once { Queue::Now } else { route.queue } {
                Queue::Now => self.write(stage, command),
                Queue::Clip => self.ledger.clip_list.push(command),
                Queue::Alpha => self.ledger.alpha_list.push(command),
            }
        }
    }

    fn panel(&mut self, kind: fn(std::ops::Range<u32>) -> Op, picks: &Picks, rows: Span) {
        let corners =
            Span::append(&mut self.out.panel_vertices, picks.panel_vertices[rows.range()].iter().copied());
        self.write(Stage::Panels, kind(corners.rows()).into());
    }

    #[inline]
    fn write(&mut self, stage: Stage, command: Command) {
        self.enter(stage);
        self.out.commands.push(command);
    }

    /// Marks a stage, just before its first command, so that an empty one splits no run.
    #[inline]
    fn enter(&mut self, stage: Stage) {
        if self.marked != Some(stage) {
            self.marked = Some(stage);
            self.out.commands.push(Op::Stage(stage).into());
        }
    }
}
