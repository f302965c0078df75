//! The flood: passing views from cell to cell through portals. Portals join cells of one block, so a flood never
//! leaves its block.

use std::collections::VecDeque;

use glam::Vec3;

use super::zone_of;
use crate::block::{SHAPE_TOLERANCE, Target};
use crate::geometry::within_edges;
use crate::visibility::{Frustum, PassedPortal, PlacedBlock, PortalOutcome, Rect, Scene, Seen};
use crate::{CellIndex, PortalIndex, Transform, Zone};

/// How often a cell passes on a view that has grown. After that it takes the whole viewport, which cannot grow.
const MAX_VISITS: u8 = 32;
/// An eye within this many metres of a portal stands in it, and the portal narrows no view. So near, the portal's
/// outline on the screen depends on how its corners were rounded.
const DOORWAY_MARGIN: f32 = SHAPE_TOLERANCE;

#[derive(Clone, Copy)]
struct CellState {
    /// It holds every view that has reached the cell.
    view: Rect,
    visits: u8,
    is_queued: bool,
}

const UNREACHED: CellState = CellState { view: Rect::EMPTY, visits: 0, is_queued: false };

#[derive(Default)]
pub(super) struct Flood {
    /// By cell.
    cells: Vec<CellState>,
    /// The cells that have a view, in the order in which they got one.
    reached: Vec<CellIndex>,
    /// The cells whose view has grown since they last passed it on.
    queue: VecDeque<CellIndex>,
}

impl Flood {
    /// Forgets the last flood, and makes ready for one in this block.
    pub fn begin(&mut self, placed: &PlacedBlock<'_>) {
        self.reached.drain(..).for_each(|cell| self.cells[cell.index()] = UNREACHED);
        if self.cells.len() < placed.cells.number.len() {
            self.cells.resize(placed.cells.number.len(), UNREACHED);
        }
    }

    /// Each cell that has been reached, with its view.
    pub fn reached(&self) -> impl Iterator<Item = (CellIndex, Rect)> {
        self.reached.iter().map(|&cell| (cell, self.cells[cell.index()].view))
    }

    /// Adds to a cell's view.
    #[inline]
    pub fn enter(&mut self, cell: CellIndex, view: Rect, seen: &mut Seen) {
        let state = &mut self.cells[cell.index()];
        if state.view.contains(view) {
            return;
        }
        seen.counts.views += 1;
        if state.view == Rect::EMPTY {
            self.reached.push(cell);
        }
        state.view = state.view.union(view);
        if !state.is_queued {
            state.is_queued = true;
            self.queue.push_back(cell);
        }
    }

    /// Passes views on, breadth first, until none grows. `leave` gets each view that goes through an exit.
    pub fn spread(
        &mut self,
        scene: &Scene<'_>,
        frustum: &Frustum,
        placed: &PlacedBlock<'_>,
        seen: &mut Seen,
        mut leave: impl FnMut(Rect),
    ) {
        while let Some(cell) = self.queue.pop_front() {
            let state = &mut self.cells[cell.index()];
            (state.visits, state.is_queued) = (state.visits + 1, false);
            if state.visits == MAX_VISITS {
                state.view = Rect::viewport(scene.screen);
                seen.counts.limit_reached = true;
            }
            let (view, zone) = (state.view, zone_of(placed.block, cell));
            let owner = PortalOwner::new(placed, &placed.cells.transform[cell.index()], zone);
            for portal in placed.cells.portals_of(cell) {
                let outcome = owner.narrow(frustum, portal, &[view]);
                let Some(beyond) = owner.report(scene, portal, outcome, seen) else { continue };
                match placed.portals.link[portal.index()].to {
                    Target::Cell(next) => self.enter(next, beyond, seen),
                    Target::Outside => leave(beyond),
                    Target::Missing(_) => {}
                }
            }
        }
    }
}

/// A cell or a building, whose portals lead out of one zone.
pub(super) struct PortalOwner<'a> {
    placed: &'a PlacedBlock<'a>,
    zone: Zone,
    /// The eye, or the direction of an orthographic view, in the owner's space.
    viewer: Vec3,
}

impl<'a> PortalOwner<'a> {
    #[inline]
    pub fn new(placed: &'a PlacedBlock<'a>, transform: &Transform, zone: Zone) -> Self {
        let viewer = match placed.screen.orthographic {
            true => transform.rotation.conjugate() * placed.screen.forward,
            false => transform.to_local(placed.eye),
        };
        Self { placed, zone, viewer }
    }

    /// Adds what became of one of its portals to `seen`, and gives the view that passed, if one did.
    #[inline]
    pub fn report(
        &self,
        scene: &Scene<'_>,
        portal: PortalIndex,
        outcome: Result<Rect, PortalOutcome>,
        seen: &mut Seen,
    ) -> Option<Rect> {
        let block = self.placed.block;
        seen.note_portal(scene, block, portal, outcome.err().unwrap_or(PortalOutcome::Passed));
        let view = outcome.ok()?;
        let to = match self.placed.portals.link[portal.index()].to {
            Target::Cell(next) => zone_of(block, next),
            Target::Outside => Zone::OUTDOORS,
            Target::Missing(_) => return None,
        };
        seen.portals.push(PassedPortal { block: block.slot, portal, from: self.zone, to, view });
        Some(view)
    }

    /// What `views` see through one of its portals, or the first reason why they see nothing.
    #[inline]
    pub fn narrow(
        &self,
        frustum: &Frustum,
        portal: PortalIndex,
        views: &[Rect],
    ) -> Result<Rect, PortalOutcome> {
        let PlacedBlock { screen, portals, offset, .. } = *self.placed;
        if portals.link[portal.index()].closed {
            return Err(PortalOutcome::Closed);
        }
        let plane = portals.facing_plane(portal);
        let ahead =
            if screen.orthographic { -plane.normal.dot(self.viewer) } else { plane.distance(self.viewer) };
        let outline = if !screen.orthographic && self.stands_in(portal, ahead) {
            Rect::viewport(screen)
        } else if ahead > 0.0 {
            frustum.rect_around(portals.placed_polygon(portal), offset)
        } else {
            return Err(PortalOutcome::FacesAway);
        };
        views
            .iter()
            .filter_map(|view| view.intersection(outline))
            .reduce(Rect::union)
            .ok_or(PortalOutcome::OutOfView)
    }

    /// Whether the eye, which is `ahead` metres before a portal's plane, is in its opening or in the gap behind it.
    #[inline]
    fn stands_in(&self, portal: PortalIndex, ahead: f32) -> bool {
        let (portals, row) = (self.placed.portals, portal.index());
        (-portals.gap[row] - DOORWAY_MARGIN..=DOORWAY_MARGIN).contains(&ahead)
            && within_edges(
                portals.local_polygon(portal),
                portals.plane[row].normal,
                self.viewer,
                DOORWAY_MARGIN,
            )
    }
}
