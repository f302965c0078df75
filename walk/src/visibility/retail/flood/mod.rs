//! The flood: which cells are seen through portals, through what views, and in what order.
//! Portals join cells of one block, so a flood never leaves its block.

mod order;
mod slots;
mod spread;
mod views;

use glam::{Vec2, Vec3A};

use self::slots::{SlotId, Slots};
pub use self::views::MAX_VIEWS;
use self::views::Views;
use super::view::{Clipper, ProjectedPortal};
use crate::block::Stab;
use crate::tables::Block;
use crate::visibility::{PlacedBlock, PortalOutcome, Scene, Seen};
use crate::{CellIndex, PortalIndex, Span};

/// The state of a portal in a slot.
#[derive(Clone, Copy)]
enum State {
    /// Views pass out through it.
    Open(ProjectedPortal),
    /// The eye is behind it, or it is shut.
    Closed,
    /// Closed, and the flood came in by it.
    Entered,
}

/// The scratch and the results of the floods in one block.
#[derive(Default)]
pub(crate) struct Flood {
    /// The last flood's cell list. It is drawn from the end.
    pub list: Vec<CellIndex>,
    /// Whether the last flood gave a list more than [`MAX_VIEWS`].
    limit_reached: bool,
    /// How many views the last flood appended.
    appended: usize,
    /// What became of each portal in the last flood, if it was explaining.
    outcomes: Vec<(PortalIndex, PortalOutcome)>,
    /// The root flood's views of the landscape.
    outside: Views,
    /// The pixels of every view.
    vertices: Vec<Vec2>,
    /// The polygons of open portals.
    projected: Vec<Vec3A>,
    states: Vec<State>,
    slots: Slots,
    /// In order of insertion, each with the square root of its key.
    todo: Vec<(f32, SlotId)>,
    visits: Vec<spread::Visit>,
    hoists: Vec<order::Hoist>,
    clipper: Clipper,
}

/// One flood in progress.
struct Run<'a> {
    flood: &'a mut Flood,
    placed: &'a PlacedBlock<'a>,
    /// The stab list of the building's portal, in a look-in.
    door: Option<&'a Stab>,
    /// That portal.
    door_portal: Option<PortalIndex>,
    explaining: bool,
}

impl Flood {
    fn clear(&mut self, placed: &PlacedBlock<'_>, root: Option<CellIndex>) {
        self.slots.reset(placed.cells.number.len(), root);
        self.outside.clear();
        self.vertices.clear();
        self.projected.clear();
        self.states.clear();
    }

    /// Floods from the cell that holds the eye. Its slots stay for the look-ins that follow.
    // PView::DrawInside
    pub fn root_in(&mut self, scene: &Scene<'_>, placed: &PlacedBlock<'_>, root: CellIndex) {
        framewalk_jobs::zone!("flood");
        self.clear(placed, Some(root));
        if let Some(seed) = self.seed(placed, None, root, &placed.screen.full_view()) {
            Run { flood: self, placed, door: None, door_portal: None, explaining: scene.explaining }
                .spread(seed, None);
        }
    }

    /// Pops the last look-in's slots, pushes those of a building portal's stab list, and gives its
    /// destination a view. Gives whether the destination has a slot to take it.
    // PView::DrawPortal
    pub fn offer_view(
        &mut self,
        placed: &PlacedBlock<'_>,
        door: &Stab,
        destination: CellIndex,
        view: &[Vec2],
    ) -> bool {
        self.end_look_in(placed);
        self.seed(placed, Some(door), destination, view).is_some()
    }

    /// Floods from the destination that [`offer_view`](Self::offer_view) has just given a view.
    pub fn look_in(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        door: &Stab,
        portal: PortalIndex,
        destination: CellIndex,
    ) {
        framewalk_jobs::zone!("look-in");
        if let Some(seed) = self.slots.existing(Some(door), destination) {
            let (door, door_portal, explaining) = (Some(door), Some(portal), scene.explaining);
            Run { flood: self, placed, door, door_portal, explaining }
                .spread(seed, placed.portals.link[portal.index()].back);
        }
    }

    /// Adds the counts of the flood that has just ended to `seen`, with its views and reasons if they are wanted.
    #[inline]
    pub(in crate::visibility) fn report(
        &mut self,
        scene: &Scene<'_>,
        block: &Block,
        door: Option<&Stab>,
        seen: &mut Seen,
    ) {
        seen.counts.views += 1 + self.appended;
        seen.counts.limit_reached |= self.limit_reached;
        if scene.tracing {
            for &cell in &self.list {
                self.views(door, cell).for_each(|view| seen.note_view(Some(block.cell_id(cell)), view));
            }
        }
        if scene.explaining {
            self.outcomes
                .drain(..)
                .for_each(|(portal, outcome)| seen.note_portal(scene, block, portal, outcome));
        }
    }

    /// Pops the last look-in's slots.
    pub fn end_look_in(&mut self, placed: &PlacedBlock<'_>) {
        if self.slots.has_root() { self.slots.pop_look_in() } else { self.clear(placed, None) }
    }

    fn seed(
        &mut self,
        placed: &PlacedBlock<'_>,
        door: Option<&Stab>,
        cell: CellIndex,
        view: &[Vec2],
    ) -> Option<SlotId> {
        let slot = self.slots.top(placed, door, cell)?;
        let view = Span::append(&mut self.vertices, view.iter().copied());
        self.slots[slot].views.add(view, placed.screen, &mut self.vertices);
        Some(slot)
    }

    /// The views in a cell's top slot. `door` is the stab list of the running look-in.
    #[inline]
    pub fn views(
        &self,
        door: Option<&Stab>,
        cell: CellIndex,
    ) -> impl ExactSizeIterator<Item = &[Vec2]> + Clone {
        let views = self.slots.existing(door, cell).map_or(&[][..], |slot| self.slots[slot].views.since(0));
        views.iter().map(|view| &self.vertices[view.range()])
    }

    /// The root flood's views of the landscape.
    pub fn outside_views(&self) -> impl ExactSizeIterator<Item = &[Vec2]> {
        self.outside.since(0).iter().map(|view| &self.vertices[view.range()])
    }
}
