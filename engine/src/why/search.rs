//! Finding, among the decisions that a walk wrote down, the way that comes nearest to showing a subject.
//!
//! The best way is one that the walk took. Failing that, it is one that is stopped by something that an author can
//! change, such as a closed door, and last of all one that no view passes along. Of equals, the shortest wins.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use framewalk_walk::block::Target;
use framewalk_walk::ray_check::has_faded_out;
use framewalk_walk::tables::{Block, Object};
use framewalk_walk::visibility::{Outdoors, PartOutcome, PortalOutcome, Reason, Visibility};
use framewalk_walk::{ObjectIndex, Plane, PortalIndex};

use super::{Hindrance, Link, lamp};
use crate::{BlockId, CellId, Frame, Lighting, ObjectId, PortalId, Subject, World};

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
    /// How far it is from being seen along: 1 for each portal that is out of view, and 2 for each that faces away.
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
    pub lighting: Lighting,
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
        let mut lighting = Lighting::default();
        world.lighting(frame, &mut lighting);
        Self { world, frame, visibility, lighting, portals }
    }

    /// Whether a view went through a portal.
    pub fn has_passed(&self, portal: PortalId) -> bool {
        let outcome = |(block, _, row): (&Block, _, _)| self.portals.get(&(block.id(), row));
        let leads_on = |&(block, _, row): &(&Block, _, PortalIndex)| {
            !matches!(block.built.portals.link[row.index()].to, Target::Missing(_))
        };
        self.find_portal(portal).filter(leads_on).and_then(outcome) == Some(&PortalOutcome::Passed)
    }

    /// The cells that a subject can be seen in. Any landcell of a block stands for its outdoors.
    fn cells_of(&self, subject: Subject) -> Vec<CellId> {
        match subject {
            Subject::Cell(cell) | Subject::Portal(PortalId::Cell { cell, .. }) => vec![cell],
            Subject::Object(object) => self.world.cells_of(object).collect(),
            Subject::Portal(PortalId::Building { block, .. })
            | Subject::Building { block, .. }
            | Subject::Terrain(block) => vec![block.cell(1)],
            Subject::Lamp(lamp) => {
                let lamps = &self.world.tables.lamps;
                let outdoors = lamps.get(lamp).map(|(block, _)| block.cell(1));
                lamps.cells_of(lamp).iter().filter_map(|space| space.or(outdoors)).collect()
            }
            Subject::Bounds(id) => {
                let (tables, mut cells) = (&self.world.tables, Vec::new());
                if let Some(&(at, bounds)) = self.world.bounds.get(&id) {
                    tables.spaces_of_box(at, bounds.moved(at.point()), |space| {
                        cells
                            .push(space.map_or(at.block().cell(1), |(slot, cell)| {
                                tables.blocks[slot].cell_id(cell)
                            }));
                    });
                }
                cells
            }
            _ => Vec::new(),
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
            let fault = |&cell: &CellId| match subject {
                Subject::Portal(portal) => self.fault_of_portal((way, row), portal),
                _ => way.hindrance.or_else(|| self.fault(subject, cell)),
            };
            let faults: Vec<_> = here.map(fault).collect();
            let is_the_way = if is_drawn { faults.contains(&None) } else { !faults.is_empty() };
            if is_the_way {
                let links = std::iter::successors(way.last, |&(_, before)| ways[before].last);
                let mut chain: Vec<_> = links.map(|(link, _)| link).collect();
                chain.reverse();
                return (chain, faults[0]);
            }
            for (block, id, portal) in portals_of(self.world, way.space) {
                if let Some(next) = self.extend((way, row), block, id, portal) {
                    queue.push(Reverse((next.cost(), ways.len())));
                    ways.push(next);
                }
            }
        }
        (Vec::new(), Some(Hindrance::NoWay))
    }

    /// What hides a subject in a frame that takes every room in the frustum.
    pub fn fault_without_portals(&self, subject: Subject) -> Option<Hindrance> {
        if let Subject::Portal(_) = subject {
            return Some(Hindrance::PortalsUnused);
        }
        let is_taken = |cell: CellId| {
            let mut reasons = self.visibility.reasons();
            !cell.is_interior() || reasons.any(|reason| reason == Reason::Start(Some(cell)))
        };
        self.cells_of(subject).into_iter().find_map(|cell| {
            self.fault(subject, cell)
                .filter(|fault| !matches!(fault, Hindrance::Occluded(_)) || is_taken(cell))
        })
    }

    /// What stops the view at a portal, or before it on a way to the portal's owner.
    fn fault_of_portal(&self, way: (Way, usize), portal: PortalId) -> Option<Hindrance> {
        let (block, id, row) = self.find_portal(portal)?;
        self.extend(way, block, id, row).map_or(Some(Hindrance::LeadsNowhere(id)), |beyond| beyond.hindrance)
    }

    fn find_portal(&self, portal: PortalId) -> Option<(&'a Block, PortalId, PortalIndex)> {
        let owner = if let PortalId::Cell { cell, .. } = portal { Some(cell) } else { None };
        portals_of(self.world, owner).into_iter().find(|&(_, id, _)| id == portal)
    }

    /// What hides a subject in `cell`, given that a view reaches the cell.
    fn fault(&self, subject: Subject, cell: CellId) -> Option<Hindrance> {
        match subject {
            Subject::Object(object) => self.fault_of_object(object, cell),
            Subject::Building { block, index } => {
                self.too_far(block).or_else(|| self.fault_of_shell(block, index))
            }
            // A room that a view reaches is left out only if it is occluded.
            _ if cell.is_interior()
                && !self.world.is_cell_visible(self.frame, cell)
                && self.frame.occlusion_buffer().is_some() =>
            {
                Some(Hindrance::Occluded(None))
            }
            Subject::Lamp(id) => (!lamp::lights(&self.lighting, id, cell.is_interior().then_some(cell)))
                .then_some(Hindrance::OutOfView),
            Subject::Bounds(_) => None,
            _ if cell.is_interior() => None,
            _ => self.too_far(cell.block()).filter(|far| matches!(far, Hindrance::BeyondLandscape(_))),
        }
    }

    /// What the walk wrote down at a building's portals about the building as a whole.
    fn fault_of_shell(&self, block: BlockId, index: u32) -> Option<Hindrance> {
        let tables = &self.world.tables;
        let block = tables.blocks.get(block)?;
        let (building, part) = (&block.built.buildings[index as usize], block.building_part(index));
        if building.shell.indices().is_empty() {
            return Some(Hindrance::Invisible);
        }
        let is_too_small =
            |row| self.portals.get(&(block.id(), PortalIndex(row))) == Some(&PortalOutcome::BuildingTooSmall);
        if building.portals.rows().any(is_too_small) {
            return Some(Hindrance::TooSmall);
        }
        has_faded_out(tables, self.frame.recording(), part).then_some(Hindrance::Degraded)
    }

    fn fault_of_object(&self, object: ObjectId, cell: CellId) -> Option<Hindrance> {
        let space = cell.is_interior().then_some(cell);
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
        // The walk tells nothing of the side of a closed portal, or of one that it did not come to.
        let unseen = match outcome {
            Some(PortalOutcome::Passed) => 0,
            _ if self.is_behind(block, portal) => 2,
            _ => usize::from(matches!(
                hindrance,
                Some(Hindrance::FacesAway(_) | Hindrance::PortalOutOfView(_))
            )),
        };
        Some(Way {
            space: into,
            last: Some((Link { portal: id, into }, row)),
            hindrance: way.hindrance.or(hindrance),
            unseen: way.unseen + unseen,
            length: way.length + 1,
        })
    }

    /// Whether the camera is on the side of a portal that it cannot be looked through from.
    fn is_behind(&self, block: &Block, portal: PortalIndex) -> bool {
        let view = &self.frame.recording.viewpoint;
        front_of(block, portal).is_some_and(|plane| match view.orthographic {
            true => plane.normal.dot(view.forward) > 0.0,
            false => plane.distance(view.eye + view.block.offset_from(block.id())) < 0.0,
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

/// The portals that lead out of a space.
pub(super) fn portals_of(world: &World, space: Space) -> Vec<(&Block, PortalId, PortalIndex)> {
    let tables = &world.tables;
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

/// The plane of a portal, facing the side that it is looked through from.
pub(super) fn front_of(block: &Block, portal: PortalIndex) -> Option<Plane> {
    let portals = &block.built.portals;
    Plane::of_polygon(portals.placed_polygon(portal)).map(|plane| portals.link[portal.index()].side.of(plane))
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
