//! What a camera can see: the only traversal of the world.
//!
//! The root finds the eye's cell and floods from it. Pure jobs then cull the blocks and rooms that it reached, each
//! into a `Seen` of its own. However the work is cut into jobs, their results laid end to end are the same.
//! The tests differ between the two sets of rules, and are in `modern` and `retail`.

mod boxes;
mod cones;
mod frustum;
mod kernels;
mod lod;
mod modern;
mod plan;
mod reasons;
mod rect;
pub(crate) mod retail;
mod root;
mod seen;
mod sky;

use framewalk_jobs::{Fork, Workers, zone};
use glam::{IVec2, Vec3};

pub use self::boxes::{BoxCache, BoxTest};
pub use self::cones::Cones;
pub(crate) use self::frustum::Frustum;
pub use self::kernels::{Kernels, SphereMasks, SquareLanes};
pub(crate) use self::lod::{SelectedLod, ViewVector};
pub(crate) use self::modern::{MergedPart, SeenIn, select_shell_level};
use self::plan::{Plan, Work};
pub use self::reasons::{PartOutcome, PortalOutcome, Reason};
pub(crate) use self::rect::Rect;
pub use self::retail::{MAX_VIEWS, ScreenProjection, distance_in_cell};
pub use self::root::ROOT_SLACK;
pub(crate) use self::root::Root;
pub use self::seen::{FloodCounts, ViewOutline};
pub(crate) use self::seen::{
    LookIn, PassedPortal, Room, Seen, SeenBlock, SeenBuilding, SeenCell, SeenLandcell, SeenPart,
};
use crate::block::{Cells, Portals};
use crate::tables::Block;
use crate::{Aabb, BlockId, CellIndex, Landcell, Location, Recording, Rules, Span, Sphere, Tables};

/// What every step of a frame reads.
#[derive(Clone, Copy)]
pub(crate) struct Scene<'a> {
    pub tables: &'a Tables,
    pub screen: &'a ScreenProjection,
    pub kernels: Kernels,
    pub tracing: bool,
    pub explaining: bool,
    /// Whether it is one of the sun's views. Those start outdoors, have no sky, and see both sides of a surface.
    pub is_sun: bool,
}

/// A block, placed in the space of one frame.
#[derive(Clone, Copy)]
pub(crate) struct PlacedBlock<'a> {
    pub screen: &'a ScreenProjection,
    pub block: &'a Block,
    pub cells: &'a Cells,
    pub portals: &'a Portals,
    /// The block's corner in the frame's space.
    pub offset: Vec3,
    /// The eye in the block's space.
    pub eye: Vec3,
}

impl<'a> PlacedBlock<'a> {
    pub fn new(screen: &'a ScreenProjection, block: &'a Block) -> Self {
        let offset = block.id().offset_from(screen.block);
        let (cells, portals) = (&block.built.cells, &block.built.portals);
        Self { screen, block, cells, portals, offset, eye: screen.eye - offset }
    }
}

/// Whether a frame sees the outdoors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outdoors {
    /// No view leads there.
    #[default]
    Unseen,
    /// Views lead there, but retail keeps no landscape for the eye's cell.
    Released,
    /// The sky and the land are seen.
    Seen,
}

/// One job's work, result and scratch. It is aligned so that two threads never write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Job {
    work: Work,
    seen: Seen,
    retail: retail::Culler,
    modern: modern::Culler,
}

/// What the root step finds, under either set of rules.
#[derive(Default)]
pub(crate) struct Start {
    pub root: Root,
    pub outdoors: Outdoors,
    /// The bounding rectangle of each view of the outdoors.
    pub outdoor_views: Vec<Rect>,
    /// The map coordinates of the block that the landscape is centred on, if the outdoors is reached.
    pub center: IVec2,
    /// The rooms that the root's flood reached. Under retail rules they run far to near.
    pub rooms: Vec<Room>,
    /// What the root saw itself, which is the sky and the weather.
    pub seen: Seen,
    /// The sky's rows of the parts of `seen`.
    pub sky: Span,
    /// The weather's rows of the parts of `seen`.
    pub weather: Span,
}

impl Start {
    /// Notes that views lead to the landscape, which is centred on the focus or else on the eye.
    fn reach_outdoors(&mut self, scene: &Scene<'_>, outdoors: Outdoors) {
        let eye = Location::in_block(scene.screen.block, scene.screen.eye);
        let focus = scene.tables.focus.unwrap_or(eye);
        (self.outdoors, self.center) = (outdoors, Landcell::under(focus.block(), focus.point()).block_xy());
    }
}

/// What one camera sees, and the scratch that finds it.
#[derive(Default)]
pub struct Visibility {
    pub(crate) start: Start,
    pub(crate) retail: retail::RootViews,
    pub(crate) modern: modern::RootViews,
    pub(crate) occlusion: modern::Occlusion,
    pub(crate) merged: modern::Merged,
    /// By row of [`Recording::visible_cells`], where that is set: the rectangle that holds the views that the jobs list for it.
    cell_views: Vec<Rect>,
    plan: Plan,
    /// Those beyond the plan's are kept for their memory.
    jobs: Vec<Job>,
    fork: Fork,
}

impl Visibility {
    pub(crate) fn clear(&mut self) {
        self.plan.clear();
        self.occlusion.is_on = false;
        let start = &mut self.start;
        (start.outdoors, start.sky, start.weather) = Default::default();
        start.outdoor_views.clear();
        start.rooms.clear();
        start.seen.clear();
    }

    /// Finds the eye's cell, the rooms that it sees, its views of the outdoors and the blocks in them.
    pub(crate) fn find_root(&mut self, scene: &Scene<'_>, eye: Location) {
        zone!("root");
        self.start.root = if scene.is_sun { Root::Outdoors } else { Root::of(scene.tables, eye) };
        match scene.tables.settings.rules {
            Rules::Modern => {
                self.modern.find(scene, &mut self.start);
                let (start, root) = (&self.start, &self.modern);
                self.occlusion.draw(&modern::Inputs { scene, start, root, occlusion: None });
            }
            Rules::Retail => self.retail.find(scene, &mut self.start),
        }
    }

    /// The front half: culls the blocks and rooms that the root found, on several threads if that pays.
    pub(crate) fn run_jobs(&mut self, scene: &Scene<'_>, workers: &Workers) {
        zone!("front half");
        let Self { start, retail, modern, occlusion, plan, jobs, fork, .. } = self;
        let rules = scene.tables.settings.rules;
        match rules {
            Rules::Modern => plan.cut(scene.tables, workers.threads(), &modern.blocks, &start.rooms, None),
            Rules::Retail => {
                let root_block = retail.block_sharing_flood(scene.tables, start.root);
                plan.cut(scene.tables, workers.threads(), &retail.window.blocks, &start.rooms, root_block);
            }
        }
        if jobs.len() < plan.work.len() {
            jobs.resize_with(plan.work.len(), Job::default);
        }
        let jobs = &mut jobs[..plan.work.len()];
        jobs.iter_mut().zip(&plan.work).for_each(|(job, &work)| job.work = work);

        // The job of the root's block has the root's flood to itself while the jobs run.
        let borrower = plan.work.iter().position(|work| work.takes_root_flood);
        if let Some(job) = borrower {
            std::mem::swap(&mut jobs[job].retail.flood, &mut retail.flood);
        }
        let occlusion = occlusion.is_on.then_some(&*occlusion);
        let inputs = modern::Inputs { scene, start, root: modern, occlusion };
        let run = |job: &mut Job| {
            job.seen.clear();
            match rules {
                Rules::Modern => job.modern.run(&inputs, job.work, &mut job.seen),
                Rules::Retail => job.retail.run(scene, start, retail, job.work, &mut job.seen),
            }
        };
        match plan.fork {
            true => fork.for_each(workers, jobs, |_, job| run(job)),
            false => jobs.iter_mut().for_each(run),
        }
        if let Some(job) = borrower {
            std::mem::swap(&mut jobs[job].retail.flood, &mut retail.flood);
        }
    }

    /// Gathers the jobs' results into the frame's sets of visible cells and objects.
    pub(crate) fn gather(&mut self, scene: &Scene<'_>, out: &mut Recording) {
        zone!("gather");
        let (blocks, start) = (&scene.tables.blocks, &self.start);
        out.root = start.root.cell_id(scene);
        out.unrooted = start.root == Root::Nowhere;
        out.view_limit_reached = start.seen.counts.limit_reached;
        if self.cell_views.len() < blocks.cell_row_count() {
            self.cell_views.resize(blocks.cell_row_count(), Rect::EMPTY);
        }
        // Under modern rules the jobs list the root's rooms, less those that they find hidden.
        for room in start.rooms.iter().filter(|_| out.rules == Rules::Retail) {
            let row = (blocks[room.block].first_cell + room.cell.0) as usize;
            out.visible_cells.insert(row);
            self.cell_views[row] = Rect::EMPTY;
        }
        let results = self.jobs[..self.plan.work.len()].iter().map(|job| &job.seen);
        for seen in results.clone() {
            out.view_limit_reached |= seen.counts.limit_reached;
            seen.parts
                .iter()
                .filter_map(|part| part.object)
                .for_each(|row| out.visible_objects.insert(row.index()));
            for block in &seen.blocks {
                out.visible_landcells[block.slot.index()] |= block.landcells_in_view;
            }
            for cell in &seen.cells {
                let (row, was_seen) = (cell.row as usize, out.visible_cells.put(cell.row as usize));
                self.cell_views[row] =
                    if was_seen { cell.view.union(self.cell_views[row]) } else { cell.view };
            }
        }
        if out.rules == Rules::Modern {
            self.merged.merge(scene, start, &self.modern, results);
            let has_sky = scene.tables.sky.iter().any(|row| !row.desc.after_land);
            out.sees_empty_sky = start.outdoors == Outdoors::Seen && blocks.have_outdoors() && !has_sky;
        }
    }

    /// Rectangles that hold all the views that reach a cell, even if occlusion hides the cell itself.
    fn views_of(&self, frame: &Recording, block: &Block, cell: CellIndex) -> impl Iterator<Item = Rect> {
        let row = block.first_cell + cell.0;
        let seen = frame.visible_cells.contains(row as usize).then(|| self.view_of(frame, block, cell));
        let is_modern = frame.rules == Rules::Modern;
        self.merged.hidden_views(row).filter(move |_| is_modern).chain(seen)
    }

    /// The rectangle that holds all the views of a cell that is seen.
    fn view_of(&self, frame: &Recording, block: &Block, cell: CellIndex) -> Rect {
        let gathered = self.cell_views[(block.first_cell + cell.0) as usize];
        match (frame.rules, self.start.root) {
            (Rules::Retail, Root::Nowhere) => Rect::viewport(&frame.viewpoint),
            (Rules::Retail, Root::Indoors(root)) if root.block == block.slot => {
                self.retail.flood.views(None, cell).map(Rect::around).fold(gathered, Rect::union)
            }
            _ => gathered,
        }
    }

    /// Under modern rules, whether any of a box of the block at `offset` may be seen outdoors.
    pub(crate) fn may_see_outdoors(&self, bounds: Aabb, offset: Vec3) -> bool {
        self.modern.outdoor_cones.admit_box(bounds, offset)
            && self.occlusion().is_none_or(|occlusion| occlusion.sees(bounds.moved(offset)))
    }

    /// Under modern rules, whether a sphere touches the views of a room that is seen, which is given by its row.
    pub(crate) fn may_see_in_room(&self, row: u32, sphere: Sphere) -> bool {
        self.modern.frustum.admits(self.cell_views[row as usize], sphere)
    }

    /// Under modern rules, whether all rays start in the root, and leave it only through portals that were tested.
    pub(crate) fn starts_in_one_cell(&self, scene: &Scene<'_>) -> bool {
        self.start.rooms.is_empty() || modern::has_rays_from_eye(scene.screen) && !self.modern.has_all_rooms
    }

    /// The jobs' results, in order.
    pub(crate) fn results(&self) -> impl Iterator<Item = &Seen> + Clone {
        self.jobs[..self.plan.work.len()].iter().map(|job| &job.seen)
    }

    /// The root's result, and then the jobs'.
    pub(crate) fn all_results(&self) -> impl Iterator<Item = &Seen> {
        [&self.start.seen].into_iter().chain(self.results())
    }

    /// The frame's occlusion buffer, if it has one.
    pub(crate) fn occlusion(&self) -> Option<&modern::Occlusion> {
        self.occlusion.is_on.then_some(&self.occlusion)
    }

    /// The width and height of the occlusion buffer, if there is one, and for each of its pixels how many metres ahead
    /// all of it is covered.
    pub fn occlusion_distances(&self) -> Option<([usize; 2], impl Iterator<Item = f32>)> {
        self.occlusion().map(modern::Occlusion::distances)
    }

    /// Visits each polygon of the occluders that were drawn, in the frame's space.
    pub fn for_each_occluder(&self, tables: &Tables, visit: impl FnMut(&[Vec3])) {
        if let Some(occlusion) = self.occlusion() {
            occlusion.for_each_polygon(tables, visit);
        }
    }

    /// Whether it sees the outdoors.
    pub fn outdoors(&self) -> Outdoors {
        self.start.outdoors
    }

    /// How many blocks a block is from the centre of the landscape.
    pub fn ring_of(&self, block: BlockId) -> i32 {
        (block.xy() - self.start.center).abs().max_element()
    }

    /// How much flooding it took.
    pub fn counts(&self) -> FloodCounts {
        self.all_results().fold(FloodCounts::default(), |sum, Seen { counts, .. }| FloodCounts {
            views: sum.views + counts.views,
            look_ins: sum.look_ins + counts.look_ins,
            limit_reached: sum.limit_reached || counts.limit_reached,
        })
    }

    /// Whether the front half was shared among threads.
    pub fn forked(&self) -> bool {
        self.plan.fork
    }

    /// Every view, if the walk was tracing.
    pub fn outlines(&self) -> impl Iterator<Item = &ViewOutline> {
        self.all_results().flat_map(|seen| &seen.outlines)
    }

    /// What became of each portal and part that was tested, if the walk was explaining.
    pub fn reasons(&self) -> impl Iterator<Item = Reason> {
        self.all_results().flat_map(|seen| &seen.reasons).copied()
    }
}
