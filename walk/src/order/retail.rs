//! Retail's order, from top to bottom: the land far to near with a look-in at each open door, then the eye's own
//! rooms. Depth panels keep the two apart, and clipped and blended surfaces wait in the alpha lists.
//!
//! `docs/rules/` gives the rules. The trace is written here too, since it is a record of this order.

use std::ops::Range;

use fixedbitset::FixedBitSet;

use super::writer::Writer;
use crate::assets::Queue;
use crate::block::Target;
use crate::frame::reset;
use crate::tables::{Block, PartFlags};
use crate::visibility::retail::view::{Clipper, ProjectedPortal, ScreenPoint};
use crate::visibility::{
    LookIn, Outdoors, PlacedBlock, Room, Root, Scene, Seen, SeenBlock, SeenBuilding, SeenPart, Visibility,
};
use crate::{Command, Draw, DrawState, Op, Pose, Recording, Span, Stage, TraceEvent};

/// After a landcell, both alpha lists drain if either is this long: three quarters of retail's 3000.
const DRAIN_FROM: usize = 2250;

#[derive(Default)]
pub(super) struct Scratch {
    /// By part: whether it bears the current frame stamp, and so is not drawn again.
    stamped: FixedBitSet,
    clip_list: Vec<Command>,
    alpha_list: Vec<Command>,
    clipper: Clipper,
    projected: Vec<ScreenPoint>,
}

/// One frame's walk.
struct Walk<'a> {
    scene: &'a Scene<'a>,
    visibility: &'a Visibility,
    scratch: &'a mut Scratch,
    writer: Writer<'a>,
}

// SmartBox::RenderNormalMode, PView::DrawCells
pub(super) fn write(scene: &Scene<'_>, visibility: &Visibility, scratch: &mut Scratch, out: &mut Recording) {
    reset(&mut scratch.stamped, scene.tables.parts.row_count());
    let mut walk = Walk { scene, visibility, scratch, writer: Writer::new(&scene.tables.assets, out) };
    let start = &visibility.start;
    if scene.tracing {
        walk.trace_root();
    }
    if start.outdoors == Outdoors::Seen {
        walk.landscape();
    }
    if let Root::Indoors(root) = start.root
        && start.outdoors != Outdoors::Unseen
    {
        walk.drain();
        walk.scratch.stamped.clear();
        walk.seal_exits(&scene.tables.blocks[root.block]);
    }
    for &room in &start.rooms {
        walk.shell(room, Stage::Interior);
    }
    for seen in visibility.results() {
        walk.parts(seen, seen.room_parts, Stage::Interior);
    }
    walk.drain();
}

impl Walk<'_> {
    // LScape::draw
    fn landscape(&mut self) {
        let start = &self.visibility.start;
        self.writer.sky(&start.seen, start.sky);
        for seen in self.visibility.results() {
            seen.blocks.iter().for_each(|block| self.block(seen, block));
        }
        self.writer.sky(&start.seen, start.weather);
    }

    /// Each terrain cell far to near, followed by its buildings and then its parts.
    // RenderDeviceD3D::DrawBlock, RenderDeviceD3D::DrawSortCell
    fn block(&mut self, seen: &Seen, land: &SeenBlock) {
        let block = &self.scene.tables.blocks[land.slot];
        let order = self.visibility.retail.window.cell_order(block.id(), land.detail);
        let mut drawn = 0;
        for landcell in &seen.landcells[land.landcells.range()] {
            let end = usize::from(landcell.turn) + 1;
            self.terrain(block, land, &order[drawn..end]);
            drawn = end;
            for building in &seen.buildings[landcell.buildings.range()] {
                self.building(seen, block, building);
            }
            self.parts(seen, landcell.parts, Stage::Landscape);
            if self.scratch.clip_list.len().max(self.scratch.alpha_list.len()) >= DRAIN_FROM {
                self.drain();
            }
        }
        self.terrain(block, land, &order[drawn..]);
    }

    // RenderDeviceD3D::DrawLandCell
    #[inline]
    fn terrain(&mut self, block: &Block, land: &SeenBlock, cells: &[u8]) {
        let part = block.terrain_part();
        let Some(mesh_ref) = self.scene.tables.parts.lod[part.index()].mesh_ref else { return };
        let in_view = cells.iter().copied().filter(|cell| land.landcells_in_view >> cell & 1 != 0);
        if in_view.clone().next().is_none() {
            return;
        }
        self.writer.enter(Stage::Landscape);
        let (out, first) = (&mut *self.writer.out, land.detail.first_subset());
        let draw = |cell| Draw::new(mesh_ref.mesh, first + u16::from(cell), DrawState::OPAQUE, part, None);
        out.commands.extend(in_view.clone().map(|cell| Command::from(Op::Draw(draw(cell)))));
        if self.scene.tracing {
            let (block, side) = (block.id(), land.detail.side());
            out.trace.extend(in_view.map(|index| TraceEvent::Terrain { block, side, index }));
        }
    }

    /// For each view, its doors are punched out of the depth buffer and the rooms behind them are drawn. The shell
    /// then goes over them.
    // RenderDeviceD3D::DrawBuilding
    fn building(&mut self, seen: &Seen, block: &Block, building: &SeenBuilding) {
        self.trace(|| TraceEvent::Building(block.id().cell(u16::from(building.landcell) + 1)));
        if !building.has_mesh {
            return;
        }
        self.drain();
        for in_one_view in seen.look_ins[building.look_ins.range()].chunk_by(|a, b| a.view == b.view) {
            in_one_view.iter().for_each(|look_in| self.punch(seen, look_in));
            in_one_view.iter().for_each(|look_in| self.look_in(seen, block, look_in));
        }
        if let Some(shell) = building.shell {
            self.part(seen.parts[shell as usize], &seen.poses, Stage::Landscape);
        }
    }

    // PView::DrawPortal
    fn punch(&mut self, seen: &Seen, look_in: &LookIn) {
        let Some(outline) = look_in.outline else { return };
        let points = seen.outline_points[outline.range()].iter().copied();
        let corners = Span::append(&mut self.writer.out.panel_vertices, points);
        self.panel(Op::Punch, corners);
        self.trace(|| TraceEvent::Punch(look_in.number));
    }

    // PView::DrawCells
    fn look_in(&mut self, seen: &Seen, block: &Block, look_in: &LookIn) {
        let cells = &seen.cells[look_in.cells.range()];
        let near_to_far = || cells.iter().rev().map(|cell| block.cell_id(cell.room.cell)).collect();
        self.trace(|| TraceEvent::Flood { outside_views: 0, cells: near_to_far() });
        cells.iter().for_each(|cell| self.shell(cell.room, Stage::LookIn));
        cells.iter().for_each(|cell| self.parts(seen, cell.parts, Stage::LookIn));
    }

    /// Clears depth, if any exit counts, and seals each exit of the eye's rooms within each of its cell's views.
    // PView::DrawCells
    fn seal_exits(&mut self, block: &Block) {
        let (placed, mut is_cleared) = (PlacedBlock::new(self.scene.screen, block), false);
        let with_shell =
            self.visibility.start.rooms.iter().filter(|room| placed.cells.shell[room.cell.index()].is_some());
        for &Room { cell, .. } in with_shell {
            for view in self.visibility.retail.flood.views(None, cell) {
                for portal in placed.cells.portals_of(cell) {
                    let link = placed.portals.link[portal.index()];
                    if link.to != Target::Outside || link.boundary || link.closed {
                        continue;
                    }
                    if !is_cleared {
                        self.writer.write(Stage::Panels, Op::ClearDepth.into());
                        is_cleared = true;
                    }
                    let Scratch { clipper, projected, .. } = self.scratch;
                    projected.clear();
                    let exit = ProjectedPortal::of_cell(&placed, portal, cell, projected);
                    let points = &mut self.writer.out.panel_vertices;
                    let corners = clipper.outline(placed.screen, exit, projected, link.side, view, points);
                    self.panel(Op::Seal, corners);
                }
            }
        }
    }

    fn panel(&mut self, kind: fn(Range<u32>) -> Op, corners: Span) {
        if !corners.is_empty() {
            self.writer.write(Stage::Panels, kind(corners.rows()).into());
        }
    }

    /// A listed cell's shell is drawn whole, with no cone test.
    // RenderDeviceD3D::DrawEnvCell
    #[inline]
    fn shell(&mut self, room: Room, stage: Stage) {
        let tables = self.scene.tables;
        if let Some(shell) = SeenPart::fixed(tables, tables.blocks[room.block].shell_part(room.cell), 0.0) {
            self.part(shell, &[], stage);
        }
    }

    // RenderDeviceD3D::DrawObjCellForDummies
    #[inline]
    fn parts(&mut self, seen: &Seen, rows: Span, stage: Stage) {
        seen.parts[rows.range()].iter().for_each(|&part| self.part(part, &seen.poses, stage));
    }

    /// Draws a part's opaque subsets and puts the others in the alpha lists, unless it bears the stamp.
    // RenderDeviceD3D::DrawMeshInternal, D3DPolyRender::DrawMesh
    #[inline(always)]
    fn part(&mut self, part: SeenPart, poses: &[Pose], stage: Stage) {
        if !part.flags.has(PartFlags::PLAYER) && self.scratch.stamped.put(part.part.index()) {
            return;
        }
        let at_once = part.flags.has(PartFlags::SHELL) && !self.scene.tables.settings.defer_shells;
        for (queue, command) in self.writer.commands_of(part, poses, None) {
            match if at_once { Queue::Now } else { queue } {
                Queue::Now => self.writer.write(stage, command),
                Queue::Clip => self.scratch.clip_list.push(command),
                Queue::Alpha => self.scratch.alpha_list.push(command),
            }
        }
    }

    /// Draws the clip list and then the alpha list, each in the order of entry.
    // D3DPolyRender::FlushAlphaList
    fn drain(&mut self) {
        let Scratch { clip_list, alpha_list, .. } = self.scratch;
        if clip_list.is_empty() && alpha_list.is_empty() {
            return;
        }
        self.writer.enter(Stage::Drain);
        self.writer.out.commands.append(clip_list);
        self.writer.out.commands.append(alpha_list);
    }

    #[inline]
    fn trace(&mut self, event: impl FnOnce() -> TraceEvent) {
        if self.scene.tracing {
            self.writer.out.trace.push(event());
        }
    }

    #[cold]
    fn trace_root(&mut self) {
        let (blocks, Visibility { start, retail, .. }) = (&self.scene.tables.blocks, self.visibility);
        let id = |room: &Room| blocks[room.block].cell_id(room.cell);
        let cells = start.rooms.iter().rev().map(id).collect();
        let trace = &mut self.writer.out.trace;
        match start.root {
            Root::Outdoors => {}
            Root::Indoors(root) => {
                trace.push(TraceEvent::Root(id(&root)));
                trace.push(TraceEvent::Flood { outside_views: retail.flood.outside_views().len(), cells });
            }
            Root::Nowhere => trace.push(TraceEvent::Flood { outside_views: 0, cells }),
        }
        if start.outdoors != Outdoors::Unseen {
            trace.push(TraceEvent::Landscape { views: retail.land.polygons().len() });
        }
    }
}
