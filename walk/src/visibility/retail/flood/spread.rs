//! Passing views from cell to cell.

use super::slots::SlotId;
use super::{Run, State};
use crate::block::Target;
use crate::geometry::{EPSILON, STANDING_MARGIN};
use crate::visibility::PortalOutcome;
use crate::visibility::retail::view::{ProjectedPortal, append_view};
use crate::{CellIndex, PortalIndex, Span};

/// A cell whose neighbours are being visited. Retail recurses; a long dungeon would overflow the stack.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    slot: SlotId,
    /// The next of its portals, counted from its first.
    next: u32,
    /// The portal by which it was reached again, if it was.
    back: Option<PortalIndex>,
    /// How many views it had when its portals were clipped.
    passed: usize,
}

impl Run<'_> {
    // PView::ConstructView
    pub(super) fn spread(&mut self, seed: SlotId, entry: Option<PortalIndex>) {
        self.flood.list.clear();
        (self.flood.appended, self.flood.limit_reached) = (0, false);
        self.initialise(seed, entry);
        while let Some(slot) = self.take_nearest() {
            self.flood.list.push(self.flood.slots[slot].cell);
            self.flood.slots[slot].done = true;
            self.clip_portals(slot, 0);
            self.visit_neighbours(slot);
        }
    }

    /// Gives a cell's portals their states and puts it on the todo list.
    // PView::InitCell
    fn initialise(&mut self, slot: SlotId, entry: Option<PortalIndex>) {
        let (placed, flood) = (self.placed, &mut *self.flood);
        let cell = flood.slots[slot].cell;
        let frame = &placed.cells.transform[cell.index()];
        let eye = frame.to_local(placed.eye);
        let (start, mut key) = (flood.states.len(), 0.0_f32);
        for portal in placed.cells.portals_of(cell) {
            let facing = Some(portal) != entry
                && !placed.portals.link[portal.index()].closed
                && (placed.portals.facing_plane(portal).distance(eye) >= -EPSILON
                    || placed.portals.is_in_gap(portal, eye));
            if facing {
                let points = &mut flood.projected;
                let opening = ProjectedPortal::new(placed, portal, frame, eye, points);
                flood.states.push(State::Open(opening));
                continue;
            }
            if self.explaining && Some(portal) != entry {
                let closed = placed.portals.link[portal.index()].closed;
                flood
                    .outcomes
                    .push((portal, if closed { PortalOutcome::Closed } else { PortalOutcome::FacesAway }));
            }
            for to in placed.portals.local_polygon(portal).iter().map(|&point| point - eye) {
                let distance = (to.z * to.z + to.x * to.x) + to.y * to.y;
                key = if distance > key { distance } else { key };
            }
            flood.states.push(if Some(portal) == entry { State::Entered } else { State::Closed });
        }
        let states = Span::new(start, flood.states.len());
        flood.todo.push((key.sqrt(), slot));
        let slot = &mut flood.slots[slot];
        (slot.states, slot.watermark) = (states, slot.views.len());
    }

    /// Clips each open portal to each of the cell's views from `first_view` on, and passes the results on.
    // PView::ClipPortals
    fn clip_portals(&mut self, slot: SlotId, first_view: usize) {
        let (cell, states) = (self.flood.slots[slot].cell, self.flood.slots[slot].states);
        for view in 0..self.flood.slots[slot].views.since(first_view).len() {
            let view = self.flood.slots[slot].views.since(first_view)[view];
            for (portal, state) in self.placed.cells.portals_of(cell).zip(states.range()) {
                if let State::Open(opening) = self.flood.states[state] {
                    let outcome = self.pass_view(cell, portal, opening, view);
                    if self.explaining {
                        self.flood.outcomes.push((portal, outcome.err().unwrap_or(PortalOutcome::Passed)));
                    }
                }
            }
        }
    }

    #[inline]
    fn pass_view(
        &mut self,
        cell: CellIndex,
        portal: PortalIndex,
        opening: ProjectedPortal,
        view: Span,
    ) -> Result<(), PortalOutcome> {
        let (placed, flood) = (self.placed, &mut *self.flood);
        let link = placed.portals.link[portal.index()];
        let neighbour = match link.to {
            Target::Cell(neighbour) if neighbour != cell => Some(neighbour),
            Target::Outside if self.door.is_none() => None,
            _ => return Err(PortalOutcome::OutOfView),
        };
        let clipped = flood.clipper.portal(
            placed.screen,
            opening,
            &flood.projected,
            link.side,
            &flood.vertices[view.range()],
        );
        let mut view = append_view(clipped, &mut flood.vertices).ok_or(PortalOutcome::OutOfView)?;
        let slot = match neighbour {
            Some(neighbour) => Some(
                flood
                    .slots
                    .top(placed, self.door, neighbour)
                    .ok_or(PortalOutcome::NotListed(self.door_portal))?,
            ),
            None => None,
        };
        if let (Some(neighbour), Some(back), false) = (neighbour, link.back, link.exact)
            && let frame = &placed.cells.transform[neighbour.index()]
            // Where rooms overlap, the eye can be past the back portal already.
            && placed.portals.facing_plane(back).distance(frame.to_local(placed.eye)) <= STANDING_MARGIN
        {
            // PView::OtherPortalClip
            let opening = ProjectedPortal::of_cell(placed, back, neighbour, &mut flood.projected);
            let side = placed.portals.link[back.index()].side.opposite();
            let clipped = flood.clipper.portal(
                placed.screen,
                opening,
                &flood.projected,
                side,
                &flood.vertices[view.range()],
            );
            view = append_view(clipped, &mut flood.vertices).ok_or(PortalOutcome::OutOfView)?;
        }
        let views = match slot {
            Some(slot) => &mut flood.slots[slot].views,
            None => &mut flood.outside,
        };
        flood.appended += 1;
        flood.limit_reached |= !views.add(view, placed.screen, &mut flood.vertices);
        Ok(())
    }

    // PView::AddViewToPortals
    fn visit_neighbours(&mut self, slot: SlotId) {
        let mut visit = Visit { slot, next: 0, back: None, passed: 0 };
        loop {
            if (visit.next as usize) < self.flood.slots[visit.slot].states.len() {
                let deeper = self.visit(visit.slot, visit.next);
                visit.next += 1;
                if let Some(deeper) = deeper {
                    self.flood.visits.push(std::mem::replace(&mut visit, deeper));
                }
                continue;
            }
            let Some(&outer) = self.flood.visits.last() else { return };
            if self.flood.slots[visit.slot].views.adds_nothing_to(visit.passed, &self.flood.vertices) {
                self.flood.slots[visit.slot].expanding_again = false;
                self.catch_up(visit.slot, visit.back);
                self.flood.visits.pop();
                visit = outer;
            } else {
                // A ring of rooms has brought it views that show more.
                visit = self.expand_again(visit.slot, visit.back, visit.passed);
            }
        }
    }

    /// Visits the neighbour behind one portal. If that one's own neighbours are due first, gives their visit.
    #[inline]
    fn visit(&mut self, from: SlotId, portal: u32) -> Option<Visit> {
        let (cell, states) = (self.flood.slots[from].cell, self.flood.slots[from].states);
        let State::Open(_) = self.flood.states[(states.start + portal) as usize] else { return None };
        let link =
            self.placed.portals.link[(self.placed.cells.portals[cell.index()].start + portal) as usize];
        let Target::Cell(neighbour) = link.to else { return None };
        let slot = self.flood.slots.existing(self.door, neighbour).filter(|_| neighbour != cell)?;
        let reached = &self.flood.slots[slot];
        let (watermark, done) = (reached.watermark, reached.done);
        if watermark == reached.views.len() || reached.expanding_again {
            return None;
        }
        if watermark == 0 {
            self.initialise(slot, link.back);
            return None;
        }
        // PView::AddToCell
        if let Some(state @ State::Open(_)) = self.state_of(slot, link.back) {
            *state = State::Entered;
        }
        if !done {
            self.catch_up(slot, link.back);
            return None;
        }
        // PView::FixCellList
        self.hoist(cell, neighbour);
        Some(self.expand_again(slot, link.back, watermark))
    }

    fn expand_again(&mut self, slot: SlotId, back: Option<PortalIndex>, first_view: usize) -> Visit {
        self.flood.slots[slot].expanding_again = true;
        self.clip_portals(slot, first_view);
        Visit { slot, next: 0, back, passed: self.flood.slots[slot].views.len() }
    }

    /// Ends the visit of a cell that was reached again by `back`.
    // PView::SetOtherSeen
    fn catch_up(&mut self, slot: SlotId, back: Option<PortalIndex>) {
        self.flood.slots[slot].watermark = self.flood.slots[slot].views.len();
        if let Some(state @ State::Closed) = self.state_of(slot, back) {
            *state = State::Entered;
        }
    }

    fn state_of(&mut self, slot: SlotId, portal: Option<PortalIndex>) -> Option<&mut State> {
        let slot = &self.flood.slots[slot];
        let number = portal?.0 - self.placed.cells.portals[slot.cell.index()].start;
        self.flood.states[slot.states.range()].get_mut(number as usize)
    }
}
