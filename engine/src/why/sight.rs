//! The rules of the walk, each asked about one portal or one subject.

use framewalk_walk::block::{Stab, Target};
use framewalk_walk::cull::level_in;
use framewalk_walk::geometry::{EPSILON, STANDING_MARGIN};
use framewalk_walk::tables::Block;
use framewalk_walk::view::{Cones, ScreenProjection};
use framewalk_walk::{Landcell, ObjectIndex, PartId, PortalIndex, Transform};
use glam::{IVec2, Vec2};

use super::Hindrance;
use super::search::Way;
use crate::{BlockId, CellId, Frame, PortalId, Subject, World};

pub(super) struct Sight<'a> {
    world: &'a World,
    screen: ScreenProjection,
    /// `None` outdoors.
    root: Option<CellId>,
    /// The map coordinates of the block that the radii count from.
    center: IVec2,
}

/// A portal, with its owner's place.
#[derive(Clone, Copy)]
struct Gate<'a> {
    id: PortalId,
    block: &'a Block,
    owner: &'a Transform,
    row: PortalIndex,
}

impl<'a> Sight<'a> {
    pub fn new(world: &'a World, frame: &Frame) -> Self {
        let screen = ScreenProjection::new(frame.recording.viewpoint);
        let (block, point) =
            world.tables.focus.map_or((screen.block, screen.eye), |focus| (focus.block(), focus.point()));
        let root = frame.root().filter(|root| root.is_interior());
        Self { world, screen, root, center: Landcell::under(block, point).block_xy() }
    }

    pub fn start(&self) -> Way {
        Way { room: self.root, view: Some(self.screen.full_view().into()), door: None, hindrance: None }
    }

    pub fn cells_of(&self, subject: Subject) -> Vec<CellId> {
        match subject {
            Subject::Cell(cell) => vec![cell],
            Subject::Object(object) => self.world.cells_of(object).collect(),
        }
    }

    /// What hides `subject` at the turn of `cell`, which has `view`.
    pub fn fault(&self, subject: Subject, cell: CellId, view: &[Vec2]) -> Option<Hindrance> {
        let (tables, outdoors) = (&self.world.tables, !cell.is_interior());
        let Subject::Object(object) = subject else {
            let is_beyond = self.ring(cell.block()) > tables.settings.landscape_radius.into();
            return (outdoors && is_beyond).then_some(Hindrance::BeyondLandscape(cell.block()));
        };
        let object = &tables.objects[ObjectIndex(self.world.object_bit(object)? as u32)];
        let blocks = object.home.iter().map(|home| home.block()).chain([cell.block()]);
        if let Some(too_far) = blocks.filter(|_| outdoors).find_map(|block| self.too_far(block)) {
            return Some(too_far);
        }
        let shows = |part: &PartId| tables.parts.placement[part.index()].translucency < 1.0;
        let parts = object.parts.rows().map(PartId).filter(shows);
        let mut spheres =
            parts.clone().filter_map(|part| level_in(tables, &self.screen, cell, part)).peekable();
        let mut cones = Cones::default();
        cones.set(&self.screen, [view].into_iter());
        match spheres.peek() {
            None if parts.count() == 0 => Some(Hindrance::Invisible),
            None => Some(Hindrance::Degraded),
            Some(_) => (!spheres.any(|(_, sphere)| cones.admit(sphere))).then_some(Hindrance::OutOfView),
        }
    }

    /// The ways that are one portal longer than `way`.
    pub fn onward(&self, way: &Way) -> Vec<(PortalId, Way)> {
        let mut gates = Vec::new();
        match way.room.and_then(|room| Some((room, self.world.tables.interior(room)?))) {
            Some((cell, (block, row))) => {
                let cells = &block.built.cells;
                gates.extend((0..).zip(cells.portals_of(row)).map(|(index, portal)| Gate {
                    id: PortalId::Cell { cell, index },
                    block,
                    owner: &cells.transform[row.index()],
                    row: portal,
                }));
            }
            None => {
                for block in self.world.tables.blocks.iter() {
                    for (building, own) in (0..).zip(&block.built.buildings) {
                        gates.extend((0..).zip(own.portals.rows()).map(|(index, row)| {
                            let id = PortalId::Building { block: block.id(), building, index };
                            Gate { id, block, owner: &own.transform, row: PortalIndex(row) }
                        }));
                    }
                }
            }
        }
        gates.into_iter().filter_map(|gate| Some((gate.id, self.through(way, gate)?))).collect()
    }

    fn through(&self, way: &Way, gate: Gate<'_>) -> Option<Way> {
        let link = gate.block.built.portals.link[gate.row.index()];
        let door = way.door.or(way.room.is_none().then_some(gate.id));
        let (room, beyond) = match link.to {
            Target::Cell(row) => {
                let (cell, lists) = (gate.block.cell_id(row), self.stab_lists(gate.block, door));
                let is_listed =
                    Some(cell) == self.root || lists.into_iter().flatten().any(|stab| stab.admits(row));
                (Some(cell), (!is_listed).then_some(Hindrance::NotListed { cell, door }))
            }
            // A look-in does not look out again.
            Target::Outside if door.is_none() => {
                let is_kept = self.root.is_none_or(|root| self.world.tables.is_seen_outside(root));
                (None, (!is_kept).then_some(Hindrance::NoLandscape))
            }
            Target::Outside | Target::Missing(_) => return None,
        };
        let view = way.view.as_ref().map(|view| self.narrowed(gate, view));
        let hindrance = (way.hindrance)
            .or_else(|| self.building_fault(gate))
            .or(link.closed.then_some(Hindrance::Closed(gate.id)))
            .or(view.as_ref().and_then(|view| view.as_ref().err().copied()))
            .or(beyond);
        Some(Way { room, view: view.and_then(Result::ok), door, hindrance })
    }

    /// The root's list and the door's, of which a cell of `block` must be in one.
    fn stab_lists(&self, block: &'a Block, door: Option<PortalId>) -> [Option<&'a Stab>; 2] {
        let root = self.root.filter(|root| root.block() == block.id());
        let of_root = root.and_then(|root| block.built.cells.index_of(root.number()));
        let of_door = match door {
            Some(PortalId::Building { building, index, .. }) => {
                Some(&block.built.buildings[building as usize].stabs[usize::from(index)])
            }
            _ => None,
        };
        [of_root.map(|root| &block.built.cells.stab[root.index()]), of_door]
    }

    fn narrowed(
        &self,
        Gate { id, block, owner, row }: Gate<'_>,
        view: &[Vec2],
    ) -> Result<Vec<Vec2>, Hindrance> {
        let (portals, eye) =
            (&block.built.portals, self.screen.eye - block.id().offset_from(self.screen.block));
        let (link, local_eye) = (portals.link[row.index()], owner.to_local(eye));
        if portals.facing_plane(row).distance(local_eye) < -EPSILON && !portals.is_stood_in(row, local_eye) {
            return Err(Hindrance::FacesAway(id));
        }
        let mut view = self.screen.view_through(block, owner, row, link.side, view);
        if let (PortalId::Cell { .. }, Target::Cell(next), Some(back), false) =
            (id, link.to, link.back, link.exact)
            && let frame = &block.built.cells.transform[next.index()]
            && portals.facing_plane(back).distance(frame.to_local(eye)) <= STANDING_MARGIN
        {
            let side = portals.link[back.index()].side.opposite();
            view = view.and_then(|view| self.screen.view_through(block, frame, back, side, &view));
        }
        view.ok_or(Hindrance::PortalOutOfView(id))
    }

    /// What keeps a building's portal from having a turn.
    fn building_fault(&self, Gate { id, block, .. }: Gate<'_>) -> Option<Hindrance> {
        let PortalId::Building { building, index, .. } = id else { return None };
        let own = &block.built.buildings[building as usize];
        let landcell = block.id().cell(u16::from(own.landcell) + 1);
        let level = level_in(&self.world.tables, &self.screen, landcell, block.building_part(building));
        let mut nodes = level.and_then(|(level, _)| own.trees.get(level)).into_iter().flatten();
        let is_in_tree = nodes.any(|node| node.portals.contains(&index));
        self.too_far(block.id()).or((!is_in_tree).then_some(Hindrance::BuildingDegraded(id)))
    }

    fn too_far(&self, block: BlockId) -> Option<Hindrance> {
        let (ring, settings) = (self.ring(block), &self.world.tables.settings);
        let beyond_landscape =
            (ring > settings.landscape_radius.into()).then_some(Hindrance::BeyondLandscape(block));
        beyond_landscape.or((ring > settings.detail_radius.into()).then_some(Hindrance::BeyondDetail(block)))
    }

    fn ring(&self, block: BlockId) -> i32 {
        (block.xy() - self.center).abs().max_element()
    }
}
