//! The flood: which cells are seen through portals, through what views, and in what order.
//! Portals join cells of one block, so a flood never leaves its block.

mod order;
mod slots;
mod spread;
mod views;

use glam::{Vec2, Vec3, Vec3A};

use self::slots::{SlotId, Slots};
pub use self::views::MAX_VIEWS;
use self::views::Views;
use crate::block::{Cells, Portals, Stab};
use crate::tables::Block;
use crate::view::{Clipper, ProjectedPortal, ScreenProjection};
use crate::{CellIndex, PortalIndex, Span, Transform};

/// A block as one frame sees it.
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
        Self {
            screen,
            block,
            cells: &block.built.cells,
            portals: &block.built.portals,
            offset,
            eye: screen.eye - offset,
        }
    }

    /// Projects a portal of the cell or building at `owner` into `points`.
    #[inline]
    pub fn opening(
        &self,
        portal: PortalIndex,
        owner: &Transform,
        points: &mut Vec<Vec3A>,
    ) -> ProjectedPortal {
        ProjectedPortal::new(
            self.screen,
            self.portals,
            portal,
            owner,
            self.offset,
            owner.to_local(self.eye),
            points,
        )
    }
}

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
    pub limit_reached: bool,
    /// How many views the last flood appended.
    pub appended: usize,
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
    pub fn root_in(&mut self, placed: &PlacedBlock<'_>, root: CellIndex) {
        framewalk_jobs::zone!("flood");
        self.clear(placed, Some(root));
        if let Some(seed) = self.seed(placed, None, root, &placed.screen.full_view()) {
            Run { flood: self, placed, door: None }.spread(seed, None);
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
        placed: &PlacedBlock<'_>,
        door: &Stab,
        destination: CellIndex,
        entry: Option<PortalIndex>,
    ) {
        framewalk_jobs::zone!("look-in");
        if let Some(seed) = self.slots.existing(Some(door), destination) {
            Run { flood: self, placed, door: Some(door) }.spread(seed, entry);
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
    pub fn views(&self, door: Option<&Stab>, cell: CellIndex) -> impl ExactSizeIterator<Item = &[Vec2]> {
        let views = self.slots.existing(door, cell).map_or(&[][..], |slot| self.slots[slot].views.since(0));
        views.iter().map(|view| &self.vertices[view.range()])
    }

    /// The root flood's views of the landscape.
    pub fn outside_views(&self) -> impl ExactSizeIterator<Item = &[Vec2]> {
        self.outside.since(0).iter().map(|view| &self.vertices[view.range()])
    }
}
