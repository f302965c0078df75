//! One frame: the root, the front half, and the serial walk that joins it.

use std::time::{Duration, Instant};

use framewalk_jobs::{Fork, Workers, plot, zone};

use crate::cull::{Culler, FloodCounts, Kernels, LandViews, Room, Scene, ViewOutline, Window};
use crate::flood::{Flood, PlacedBlock};
use crate::plan::{Plan, Work};
use crate::root::Root;
use crate::serial::{Ledger, Serial};
use crate::view::ScreenProjection;
use crate::{Camera, Invalid, Landcell, Recording, Span, Sphere, Stage, Tables, TraceEvent, Viewpoint};

/// How long each step of a walk took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// Finding the eye's cell, its flood, and the blocks in view.
    pub root: Duration,
    /// The culling jobs, from the fork to the join.
    pub front_half: Duration,
    /// The serial walk that writes the commands.
    pub serial: Duration,
}

/// The time since `last`, which becomes now.
fn lap(last: &mut Instant) -> Duration {
    let before = std::mem::replace(last, Instant::now());
    *last - before
}

/// Apart from its neighbours, so that two threads never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Job {
    work: Work,
    culler: Culler,
}

/// What lies beyond the frame's own cell list.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outside {
    /// Nothing: there is no view out.
    Unseen,
    /// There are views out, but the root keeps no landscape.
    Released,
    /// The sky and the land, and perhaps the weather.
    Landscape { weather: bool },
}

/// The scratch of one camera's walks. Reused, it stops allocating.
#[derive(Default)]
pub struct Walker {
    /// Whether walks record their [trace](Recording::trace) and their [views](Self::outlines).
    pub tracing: bool,
    /// If this is `Some`, walks time their steps into it.
    pub timings: Option<Timings>,
    root_flood: Flood,
    /// The frame's own cell list, in the order drawn.
    rooms: Vec<Room>,
    land_views: LandViews,
    window: Window,
    /// For the turns that are too small to be jobs.
    culler: Culler,
    plan: Plan,
    jobs: Vec<Job>,
    fork: Fork,
    ledger: Ledger,
}

impl Walker {
    /// Walks `tables` from `camera` into `out`.
    ///
    /// # Errors
    /// If the camera is invalid. `out` is then as it was.
    pub fn walk(
        &mut self,
        tables: &Tables,
        workers: &Workers,
        camera: &Camera,
        out: &mut Recording,
    ) -> Result<(), Invalid> {
        zone!("walk");
        let screen = ScreenProjection::new(Viewpoint::new(camera)?);
        let mut clock = self.timings.map(|_| Instant::now());
        let mut time_step = || clock.as_mut().map_or(Duration::ZERO, lap);
        out.begin(tables, *screen);
        if screen.is_empty() {
            self.plan.fork = false;
            Serial::new(tables, &mut self.ledger, out);
            return Ok(());
        }
        let scene = Scene {
            tables,
            screen: &screen,
            kernels: Kernels::new(tables.settings.scalar),
            tracing: self.tracing,
        };
        let root = Root::of(tables, camera.eye);
        let outside = self.start(&scene, root, out);
        let root_time = time_step();
        self.front_half(&scene, workers, root);
        let front_half = time_step();
        self.join(&scene, root, outside, out);
        self.timings = self.timings.map(|_| Timings { root: root_time, front_half, serial: time_step() });
        plot!("cells", out.visible_cells.count_ones(..));
        plot!("views", self.counts().views);
        plot!("commands", out.commands.len());
        Ok(())
    }

    /// How much flooding the last walk did.
    pub fn counts(&self) -> FloodCounts {
        self.ledger.counts
    }

    /// Whether the last walk shared its front half among threads.
    pub fn forked(&self) -> bool {
        self.plan.fork
    }

    /// Every view of the last walk, if it was tracing.
    pub fn outlines(&self) -> &[ViewOutline] {
        &self.ledger.outlines
    }

    /// Finds the frame's own cell list, the landscape's views and the blocks in them.
    fn start(&mut self, scene: &Scene<'_>, root: Root<'_>, out: &mut Recording) -> Outside {
        zone!("root");
        let (screen, picks) = (scene.screen, &mut self.culler.picks);
        self.rooms.clear();
        self.window.turns.clear();
        self.land_views.outdoors = matches!(root, Root::Outdoors);
        match root {
            Root::Outdoors => {
                out.root = Landcell::under(screen.block, screen.eye).id();
                self.land_views.set(screen, [&screen.full_view()[..]].into_iter());
                picks.counts.views += 1;
            }
            Root::Indoors(block, cell) => {
                out.root = Some(block.cell_id(cell));
                picks.trace.extend(scene.tracing.then_some(TraceEvent::Root(block.cell_id(cell))));
                self.root_flood.root_in(&PlacedBlock::new(screen, block), cell);
                picks.note_flood(scene, block, &self.root_flood, None);
                self.rooms
                    .extend(self.root_flood.list.iter().rev().map(|&cell| Room { block: block.slot, cell }));
                if self.root_flood.outside_views().len() == 0 {
                    return Outside::Unseen;
                }
                self.land_views.set(screen, self.root_flood.outside_views());
            }
            Root::Nowhere => {
                out.unrooted = true;
                self.list_rooms_in_frustum(scene);
                return Outside::Unseen;
            }
        }
        if scene.tracing {
            picks.trace.push(TraceEvent::Landscape { views: self.land_views.polygons().len() });
            picks.outline(None, self.land_views.polygons());
        }
        if matches!(root, Root::Indoors(block, cell) if !block.built.cells.seen_outside[cell.index()]) {
            return Outside::Released;
        }
        let in_window = self.window.survey(scene, &self.land_views.cones);
        let focus_outdoors = scene
            .tables
            .focus
            .map_or(self.land_views.outdoors, |focus| focus.cell().is_none_or(|cell| !cell.is_interior()));
        Outside::Landscape { weather: in_window && focus_outdoors && scene.tables.settings.weather }
    }

    /// With no cell to flood from, lists every cell in the frustum, far to near.
    fn list_rooms_in_frustum(&mut self, scene: &Scene<'_>) {
        let (screen, blocks) = (scene.screen, &scene.tables.blocks);
        self.land_views.set(screen, [&screen.full_view()[..]].into_iter());
        let sphere = |room: &Room| {
            let (block, sphere) =
                (&blocks[room.block], blocks[room.block].built.cells.sphere[room.cell.index()]);
            Sphere { center: sphere.center + block.id().offset_from(screen.block), ..sphere }
        };
        let id = |room: &Room| blocks[room.block].cell_id(room.cell);
        let all = blocks
            .iter()
            .flat_map(|block| block.built.cells.indices().map(|cell| Room { block: block.slot, cell }));
        self.rooms.extend(all.filter(|room| self.land_views.cones.admit(sphere(room))));
        self.rooms.sort_unstable_by_key(|room| {
            std::cmp::Reverse((sphere(room).center.distance(screen.eye).to_bits(), id(room)))
        });
        if scene.tracing {
            self.culler.picks.trace.push(TraceEvent::Flood {
                outside_views: 0,
                cells: self.rooms.iter().rev().map(id).collect(),
            });
        }
    }

    fn front_half(&mut self, scene: &Scene<'_>, workers: &Workers, root: Root<'_>) {
        zone!("front half");
        let root_block = if let Root::Indoors(block, _) = root { Some(block) } else { None };
        self.plan.cut(
            scene.tables,
            workers.threads(),
            &self.window,
            root_block.map(|block| block.slot),
            &self.rooms,
        );
        if self.jobs.len() < self.plan.work.len() {
            self.jobs.resize_with(self.plan.work.len(), Job::default);
        }
        let (jobs, window, views) = (&mut self.jobs[..self.plan.work.len()], &self.window, &self.land_views);
        let block_turns = |culler: &mut Culler, rows: Span| {
            zone!("job: blocks");
            window.turns[rows.range()].iter().for_each(|&turn| culler.block_turn(scene, window, views, turn))
        };
        for (job, &work) in jobs.iter_mut().zip(&self.plan.work) {
            job.work = work;
            if let (Work::RootBlock(rows), Some(block)) = (work, root_block) {
                std::mem::swap(&mut job.culler.flood, &mut self.root_flood);
                block_turns(&mut job.culler, rows);
                job.culler.flood.end_look_in(&PlacedBlock::new(scene.screen, block));
                std::mem::swap(&mut job.culler.flood, &mut self.root_flood);
            }
        }
        let run = |job: &mut Job| match job.work {
            Work::Blocks(rows) => block_turns(&mut job.culler, rows),
            Work::Rooms(rows) => {
                zone!("job: rooms");
                job.culler.room_turns(scene, root_block.map(|_| &self.root_flood), &self.rooms[rows.range()])
            }
            Work::RootBlock(_) | Work::None => {}
        };
        if self.plan.fork {
            self.fork.for_each(workers, jobs, |_, job| run(job))
        } else {
            jobs.iter_mut().for_each(run)
        }
    }

    // LScape::draw, PView::DrawCells
    fn join(&mut self, scene: &Scene<'_>, root: Root<'_>, outside: Outside, out: &mut Recording) {
        zone!("serial walk");
        let mut walk = Serial::new(scene.tables, &mut self.ledger, out);
        let land_jobs = self.plan.work.partition_point(|work| !matches!(work, Work::Rooms(_)));
        let (land_jobs, room_jobs) = self.jobs[..self.plan.work.len()].split_at_mut(land_jobs);
        let own = &mut self.culler;
        if let Outside::Landscape { weather } = outside {
            own.sky_turn(scene, &self.land_views.cones, false);
            walk.join(&mut own.picks, Stage::Sky);
            land_jobs.iter_mut().for_each(|job| walk.join(&mut job.culler.picks, Stage::Landscape));
            if weather {
                own.sky_turn(scene, &self.land_views.cones, true);
                walk.join(&mut own.picks, Stage::Sky);
            }
        }
        if let Root::Indoors(block, _) = root
            && outside != Outside::Unseen
        {
            walk.drain();
            walk.advance_stamp();
            own.seals(&PlacedBlock::new(scene.screen, block), &self.root_flood, &self.rooms);
        }
        for room in &self.rooms {
            own.picks.shell(scene, &scene.tables.blocks[room.block], room.cell);
        }
        walk.join(&mut own.picks, Stage::Interior);
        room_jobs.iter_mut().for_each(|job| walk.join(&mut job.culler.picks, Stage::Interior));
        walk.drain();
    }
}
