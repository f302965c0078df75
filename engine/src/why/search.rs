//! Finding, among the decisions that a walk wrote down, the way that comes nearest to showing a subject.
//!
//! The best way is one that the walk took. Failing that, it is one that is stopped by something that an author can
//! change, such as a closed door, and last of all one that no view passes along. Of equals, the shortest wins.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use framewalk_walk::block::Target;
use framewalk_walk::tables::{Block, Object};
use framewalk_walk::visibility::{Outdoors, PartOutcome, PortalOutcome, Reason, Visibility};
use framewalk_walk::{ObjectIndex, PortalIndex};

use super::{Hindrance, Link};
use crate::{BlockId, CellId, Frame, PortalId, Subject, World};

/// An interior cell, or `None` for the outdoors.
type Space = Option<CellId>;

/// A chain of portals from where the camera's rays start, by its end.
#[derive(Clone, Copy)]
struct Way {
    space: Space,
    /// Its last link, and the row of the way that this extends.
    last: Option<(Link, usize)>,
    /// The first rule on it that stops the walk.
    hindrance: Option<Hindrance>,
    /// How many of its portals are known to be out of view or to face away, and how many it has.
    unseen: usize,
    length: usize,
}

impl Way {
    /// The lesser is the better.
    fn cost(&self) -> (usize, bool, usize) {
        (self.unseen, self.hindrance.is_some(), self.length)
    }
}

/// The decisions of one walk.
pub(super) struct Decisions<'a> {
    world: &'a World,
    frame: &'a Frame,
    visibility: &'a Visibility,
    /// Each tested portal's best outcome.
    portals: HashMap<(BlockId, PortalIndex), PortalOutcome>,
}

impl<'a> Decisions<'a> {
    /// `frame` was walked with its reasons recorded.
    pub fn new(world: &'a World, frame: &'a Frame) -> Self {
        let (visibility, mut portals) = (frame.walker.visibility(), HashMap::new());
        for reason in visibility.reasons() {
            if let Reason::Portal(block, portal, outcome) = reason {
                let known = portals.entry((block, portal)).or_insert(outcome);
                if outcome == PortalOutcome::Passed || *known == PortalOutcome::OutOfView {
                    *known = outcome;
                }
            }
        }
        Self { world, frame, visibility, portals }
    }

    /// The cells that a subject can be seen in.
    pub fn cells_of(&self, subject: Subject) -> Vec<CellId> {
        match subject {
            Subject::Cell(cell) => vec![cell],
            Subject::Object(object) => self.world.cells_of(object).collect(),
        }
    }

    /// The portals of the best way to `subject`, and what hides the subject on it.
    pub fn best_way(&self, subject: Subject, is_drawn: bool) -> (Vec<Link>, Option<Hindrance>) {
        let cells = self.cells_of(subject);
        let starts = self.visibility.reasons().filter_map(|reason| match reason {
            Reason::Start(space) => Some(Way { space, last: None, hindrance: None, unseen: 0, length: 0 }),
            _ => None,
        });
        let mut ways: Vec<_> = starts.collect();
        let mut queue: BinaryHeap<_> =
            ways.iter().zip(0..).map(|(way, row)| Reverse((way.cost(), row))).collect();
        let mut settled = HashSet::new();
        while let Some(Reverse((_, row))) = queue.pop() {
            let way = ways[row];
            if !settled.insert(way.space) {
                continue;
            }
            let here = cells.iter().filter(|cell| cell.is_interior().then_some(**cell) == way.space);
            let faults: Vec<_> =
                here.map(|&cell| way.hindrance.or_else(|| self.fault(subject, cell))).collect();
            let is_the_way = if is_drawn { faults.contains(&None) } else { !faults.is_empty() };
            if is_the_way {
                let links = std::iter::successors(way.last, |&(_, before)| ways[before].last);
                let mut chain: Vec<_> = links.map(|(link, _)| link).collect();
                chain.reverse();
                return (chain, faults[0]);
            }
            for (block, id, portal) in self.portals_of(way.space) {
                if let Some(next) = self.extend((way, row), block, id, portal) {
                    queue.push(Reverse((next.cost(), ways.len())));
                    ways.push(next);
                }
            }
        }
        (Vec::new(), Some(Hindrance::NoWay))
    }

    /// What hides a subject in `cell`, in a frame that takes every room in the frustum.
    pub fn fault_without_portals(&self, subject: Subject, cell: CellId) -> Option<Hindrance> {
        let is_taken = || {
            self.visibility
                .reasons()
                .any(|reason| matches!(reason, Reason::Start(room) if room == Some(cell)))
        };
        self.fault(subject, cell)
            .filter(|fault| !matches!(fault, Hindrance::Occluded(_)) || !cell.is_interior() || is_taken())
    }

    /// What hides a subject in `cell`, given that a view reaches the cell.
    fn fault(&self, subject: Subject, cell: CellId) -> Option<Hindrance> {
        let space = cell.is_interior().then_some(cell);
        let Subject::Object(object) = subject else {
            if space.is_some() {
                // A room that a view reaches is left out only if it is occluded.
                return (!self.world.is_cell_visible(self.frame, cell)
                    && self.frame.occlusion_buffer().is_some())
                .then_some(Hindrance::Occluded(None));
            }
            return self.too_far(cell.block()).filter(|far| matches!(far, Hindrance::BeyondLandscape(_)));
        };
        let tables = &self.world.tables;
        let object: &Object = &tables.objects[ObjectIndex(self.world.object_bit(object)? as u32)];
        let outcomes = self.visibility.reasons().filter_map(|reason| match reason {
            Reason::Part(part, at, outcome) if at == space && object.parts.rows().contains(&part.0) => {
                Some(outcome)
            }
            _ => None,
        });
        let mut hindrances: Vec<_> = outcomes.map(hindrance_of_part).collect();
        hindrances.sort_by_key(|&hindrance| (hindrance.is_some(), hindrance == Some(Hindrance::OutOfView)));
        hindrances.first().copied().unwrap_or_else(|| {
            let blocks = object.home.iter().map(|home| home.block()).chain([cell.block()]);
            let is_invisible =
                tables.parts.placement[object.parts.range()].iter().all(|part| part.translucency >= 1.0);
            let too_far = blocks.filter(|_| space.is_none()).find_map(|block| self.too_far(block));
            too_far.or(Some(if is_invisible { Hindrance::Invisible } else { Hindrance::OutOfView }))
        })
    }

    /// The portals that lead out of a space.
    fn portals_of(&self, space: Space) -> Vec<(&'a Block, PortalId, PortalIndex)> {
        let tables = &self.world.tables;
        let mut portals = Vec::new();
        match space.and_then(|cell| Some((cell, tables.interior(cell)?))) {
            Some((cell, (block, row))) => {
                for (index, portal) in (0..).zip(block.built.cells.portals_of(row)) {
                    portals.push((block, PortalId::Cell { cell, index }, portal));
                }
            }
            None => tables
                .blocks
                .iter()
                .for_each(|block| portals.extend(building_portals(block).map(|(id, row)| (block, id, row)))),
        }
        portals
    }

    /// The way in `row`, one portal longer. `None` if the portal leads nowhere.
    fn extend(
        &self,
        (way, row): (Way, usize),
        block: &Block,
        id: PortalId,
        portal: PortalIndex,
    ) -> Option<Way> {
        let link = block.built.portals.link[portal.index()];
        let into = match link.to {
            Target::Cell(cell) => Some(block.cell_id(cell)),
            Target::Outside => None,
            Target::Missing(_) => return None,
        };
        let outcome = self.portals.get(&(block.id(), portal));
        let hindrance = match outcome {
            Some(PortalOutcome::Passed) => (into.is_none()
                && self.visibility.outdoors() == Outdoors::Released)
                .then_some(Hindrance::NoLandscape),
            Some(PortalOutcome::Closed) => Some(Hindrance::Closed(id)),
            Some(PortalOutcome::FacesAway) => Some(Hindrance::FacesAway(id)),
            Some(PortalOutcome::OutOfView) => Some(Hindrance::PortalOutOfView(id)),
            Some(PortalOutcome::BuildingDegraded) => Some(Hindrance::BuildingDegraded(id)),
            Some(PortalOutcome::Occluded) => Some(Hindrance::Occluded(None)),
            Some(PortalOutcome::BuildingTooSmall) => Some(Hindrance::TooSmall),
            Some(&PortalOutcome::NotListed(door)) => {
                let door = building_portals(block).find(|&(_, row)| Some(row) == door).map(|(id, _)| id);
                Some(Hindrance::NotListed { cell: into?, door })
            }
            // The walk did not come this far.
            None if way.hindrance.is_some() => None,
            None => way
                .space
                .map_or_else(|| self.too_far(block.id()), |_| None)
                .or(Some(Hindrance::PortalOutOfView(id))),
        };
        let is_unseen = matches!(hindrance, Some(Hindrance::FacesAway(_) | Hindrance::PortalOutOfView(_)));
        Some(Way {
            space: into,
            last: Some((Link { portal: id, into }, row)),
            hindrance: way.hindrance.or(hindrance),
            unseen: way.unseen + usize::from(is_unseen),
            length: way.length + 1,
        })
    }

    fn too_far(&self, block: BlockId) -> Option<Hindrance> {
        let (ring, settings) = (self.visibility.ring_of(block), self.world.settings());
        if ring > settings.landscape_radius.into() {
            return Some(Hindrance::BeyondLandscape(block));
        }
        (ring > settings.object_rings().into()).then_some(Hindrance::BeyondDetail(block))
    }
}

fn building_portals(block: &Block) -> impl Iterator<Item = (PortalId, PortalIndex)> {
    (0..).zip(&block.built.buildings).flat_map(move |(building, owner)| {
        let id = move |index| PortalId::Building { block: block.id(), building, index };
        (0..).zip(owner.portals.rows()).map(move |(index, row)| (id(index), PortalIndex(row)))
    })
}

fn hindrance_of_part(outcome: PartOutcome) -> Option<Hindrance> {
    match outcome {
        PartOutcome::Seen => None,
        PartOutcome::OutOfView => Some(Hindrance::OutOfView),
        PartOutcome::Degraded => Some(Hindrance::Degraded),
        PartOutcome::Occluded => Some(Hindrance::Occluded(None)),
        PartOutcome::TooSmall => Some(Hindrance::TooSmall),
        PartOutcome::BuildingGone => Some(Hindrance::BuildingGone),
        PartOutcome::BehindWall => Some(Hindrance::BehindWall),
    }
}
