//! From found rooms to the cells, buildings and partitions of blocks.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};

use super::FoundRooms;
use super::convex::grown;
use super::drafts::{Draft, simplified};
use super::openings::{Cause, Opening, room_of};
use crate::block::{Branch, Leaf, MAX_PORTAL_OVERHANG, PartitionNode, box_planes};
use crate::{
    Aabb, BLOCK_SIZE, BackPortal, BlockDesc, BlockId, BuildingDesc, CellDesc, CellId, Destination, Invalid,
    Landcell, Location, Mesh, MeshDesc, Names, Plane, PortalDesc, PortalId, Transform, require,
};

/// The most ways in that one building gets. A house with more is several buildings.
const PORTALS_A_BUILDING: usize = 256;

/// Where found rooms have been put.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Layout {
    /// By room. One that has too many openings to be a cell has none.
    pub cells: Vec<Option<CellId>>,
    /// By portal of the finder: one side of each opening that it fills, the largest first. That side is a cell's.
    pub portals: Vec<Vec<PortalId>>,
}

/// Rooms that openings join, which must share a block.
struct House {
    rooms: Vec<usize>,
    bounds: Aabb,
    /// The openings that lead in from outdoors.
    entrances: Vec<usize>,
}

impl FoundRooms {
    /// Adds the rooms to blocks, as cells with no shells and a partition. Rooms that open outdoors get a building, with
    /// no shell either. `origin` is where the finder's space has its origin.
    ///
    /// The pieces are then added as objects, or their boxes given to `World::set_bounds`. Each is listed in all the
    /// spaces that it touches.
    ///
    /// # Errors
    /// If a block already has a partition or gets too many cells, or a portal is too far from its house's block.
    pub fn lay_out(
        &self,
        origin: Location,
        blocks: &mut BTreeMap<BlockId, BlockDesc>,
        names: &mut Names,
    ) -> Result<Layout, Invalid> {
        let houses = self.houses();
        let mut cells = vec![None; self.rooms.len()];
        // By room: its row of its block's cells, and its origin in the finder's space.
        let mut places = vec![(0, Vec3::ZERO); self.rooms.len()];
        let mut hulls: BTreeMap<BlockId, Aabb> = BTreeMap::new();
        for house in &houses {
            let (id, middle) = (self.block_of(house, origin), house.bounds.center().round());
            let block = blocks.entry(id).or_insert_with(|| BlockDesc::new(id));
            hulls.entry(id).and_modify(|hull| *hull = hull.union(house.bounds)).or_insert(house.bounds);
            let first = block.cells.iter().map(|cell| u32::from(cell.number) + 1).max();
            for (number, &room) in
                (first.unwrap_or((*CellId::INTERIOR_NUMBERS.start()).into())..).zip(&house.rooms)
            {
                let name = &self.rooms[room].name;
                let fits = number <= (*CellId::INTERIOR_NUMBERS.end()).into();
                require!(
                    fits,
                    format_args!("room {name:?}"),
                    "is one too many for its block; delete some portals"
                );
                let mut cell = CellDesc::new(number as u16, None, Vec::new());
                cell.transform = Transform::at(origin.point_in(id) + middle);
                cell.volume =
                    self.rooms[room].bounds.map(|bounds| box_planes(bounds.moved(-middle), 0.0).into());
                (cells[room], places[room]) = (Some(id.cell(cell.number)), (block.cells.len(), middle));
                names.cells.insert(id.cell(cell.number), name.clone());
                block.cells.push(cell);
            }
        }

        let mut placer = Placer { found: self, origin, blocks, names, cells: &cells, places: &places };
        let fronts: Vec<_> = self.openings.iter().map(|opening| placer.add_opening(opening)).collect();
        houses.iter().try_for_each(|house| placer.add_buildings(house, &fronts))?;
        for (id, hull) in hulls {
            let block = blocks.entry(id).or_insert_with(|| BlockDesc::new(id));
            require!(
                block.partition.is_empty(),
                format_args!("block {id}"),
                "has found rooms already; find them all at once"
            );
            block.partition =
                self.partition_of(id, origin.point_in(id), grown(hull, self.solid_reach), &cells);
        }

        let mut by_portal = vec![Vec::new(); self.portals.len()];
        for (opening, front) in self.openings.iter().zip(fronts) {
            if let Cause::Portal(portal) = opening.cause {
                by_portal[portal as usize].extend(front);
            }
        }
        let of_workers = |(_, workers): &(String, Vec<u32>)| {
            workers.iter().flat_map(|&worker| &by_portal[worker as usize]).copied().collect()
        };
        Ok(Layout { portals: self.portals.iter().map(of_workers).collect(), cells })
    }

    fn houses(&self) -> Vec<House> {
        let (mut neighbours, mut entrances) =
            (vec![Vec::new(); self.rooms.len()], vec![Vec::new(); self.rooms.len()]);
        for (number, opening) in self.openings.iter().enumerate() {
            match opening.sides {
                [Some(one), Some(other)] => {
                    neighbours[one].push(other);
                    neighbours[other].push(one);
                }
                [Some(_), None] if opening.cause == Cause::Back => {}
                sides => sides.into_iter().flatten().for_each(|room| entrances[room].push(number)),
            }
        }
        let (mut houses, mut is_housed) = (Vec::new(), vec![false; self.rooms.len()]);
        for first in 0..self.rooms.len() {
            let mut house = House { rooms: Vec::new(), bounds: Aabb::NOWHERE, entrances: Vec::new() };
            let mut pending = vec![first];
            while let Some(room) = pending.pop() {
                if let Some(bounds) =
                    self.rooms[room].bounds.filter(|_| !std::mem::replace(&mut is_housed[room], true))
                {
                    house.rooms.push(room);
                    house.bounds = house.bounds.union(bounds);
                    house.entrances.append(&mut entrances[room]);
                    pending.append(&mut neighbours[room]);
                }
            }
            house.rooms.sort_unstable();
            house.entrances.sort_unstable();
            houses.extend(Some(house).filter(|house| !house.rooms.is_empty()));
        }
        houses
    }

    /// The block under a house. A dungeon, or what is wider than a block and has no way in, goes in the origin's block,
    /// since that is where a point of the level is looked up.
    fn block_of(&self, house: &House, origin: Location) -> BlockId {
        let is_wide = (house.bounds.max - house.bounds.min).truncate().max_element() > BLOCK_SIZE;
        let has_door =
            house.entrances.iter().any(|&row| matches!(self.openings[row].cause, Cause::Portal(_)));
        let under = Landcell::under(origin.block(), origin.point() + house.bounds.center().round());
        BlockId::at(under.block_xy())
            .filter(|_| !self.is_dungeon && (has_door || !is_wide))
            .unwrap_or(origin.block())
    }

    /// The part of the partition that is within `hull`, in the space of a block where the finder's origin is `offset`.
    /// The rooms of other blocks are outdoors to it.
    fn partition_of(
        &self,
        block: BlockId,
        offset: Vec3,
        hull: Aabb,
        cells: &[Option<CellId>],
    ) -> Vec<PartitionNode> {
        let end = |leaf: Leaf| {
            let cell = room_of(leaf.space).and_then(|room| cells[room]).filter(|cell| cell.block() == block);
            let space = cell.map_or(Destination::Outside, |cell| Destination::Cell(cell.number()));
            Draft::End(Some(Leaf { space, ..leaf }.into()))
        };
        let elsewhere = Branch::from(Leaf { is_solid: self.is_dungeon, ..Leaf::OUTDOORS });
        let (mut drafts, mut branches) = (Vec::new(), vec![self.partition.root()]);
        while let Some(&branch) = branches.get(drafts.len()) {
            drafts.push(match branch.follow().map(|node| self.partition.nodes[node]) {
                Ok(PartitionNode { plane, sides }) => {
                    let first = branches.len() as u32;
                    let planes = [plane, plane.flipped()].into_iter().zip(sides);
                    branches.extend(
                        planes.map(|(side, branch)| if hull.reach(side) >= 0.0 { branch } else { elsewhere }),
                    );
                    let d = f64::from(plane.d) - plane.normal.as_dvec3().dot(offset.as_dvec3());
                    Draft::Cut(Plane { d: d as f32, ..plane }, [first, first + 1])
                }
                Err(leaf) => end(leaf),
            });
        }
        simplified(&drafts)
    }
}

/// Adds portals and buildings to blocks that have their cells.
struct Placer<'a> {
    found: &'a FoundRooms,
    origin: Location,
    blocks: &'a mut BTreeMap<BlockId, BlockDesc>,
    names: &'a mut Names,
    cells: &'a [Option<CellId>],
    places: &'a [(usize, Vec3)],
}

impl Placer<'_> {
    fn name(&self, opening: &Opening) -> String {
        match opening.cause {
            Cause::Portal(portal) => self.found.portals[portal as usize].0.clone(),
            Cause::Crack => "crack".into(),
            Cause::Back => "back of a face".into(),
        }
    }

    /// One side of an opening, in a space whose origin is `origin`.
    fn portal(&self, opening: &Opening, side: usize, origin: Vec3) -> PortalDesc {
        let mut polygon: Vec<_> = opening.polygon.iter().map(|&corner| corner - origin).collect();
        if side == 1 {
            polygon.reverse();
        }
        let to = opening.sides[1 - side].and_then(|room| self.cells[room]);
        let mut portal =
            PortalDesc::new(polygon, to.map_or(Destination::Outside, |to| Destination::Cell(to.number())));
        // Nothing outdoors runs through a found room, so retail rules need no panel to hide it.
        (portal.back, portal.boundary) = (BackPortal::None, true);
        portal
    }

    fn portals_of(&mut self, room: usize) -> Option<&mut Vec<PortalDesc>> {
        Some(&mut self.blocks.get_mut(&self.cells[room]?.block())?.cells[self.places[room].0].portals)
    }

    /// Gives an opening to the rooms that it leads out of, and returns its id in the first.
    fn add_opening(&mut self, opening: &Opening) -> Option<PortalId> {
        let owners = [opening.sides[0], opening.sides[1].filter(|_| opening.cause != Cause::Back)];
        let indices = owners.map(|room| Some(self.portals_of(room?)?.len() as u16));
        let ids = [0, 1].map(|side| {
            let (room, index) = (owners[side]?, indices[side]?);
            let mut portal = self.portal(opening, side, self.places[room].1);
            portal.back = indices[1 - side].map_or(BackPortal::None, BackPortal::Index);
            self.portals_of(room)?.push(portal);
            let id = PortalId::Cell { cell: self.cells[room]?, index };
            self.names.portals.insert(id, self.name(opening));
            Some(id)
        });
        ids[0]
    }

    /// `fronts` has each opening's id in its first room.
    fn add_buildings(&mut self, house: &House, fronts: &[Option<PortalId>]) -> Result<(), Invalid> {
        let (found, block) = (self.found, self.found.block_of(house, self.origin));
        let offset = self.origin.point_in(block);
        let wanted = offset + house.bounds.center().round();
        let position = wanted.truncate().clamp(Vec2::ZERO, Vec2::splat(BLOCK_SIZE - 1.0)).extend(wanted.z);
        let is_in_reach = |corner: &Vec3| {
            ((corner + offset).truncate() - BLOCK_SIZE / 2.0).abs().max_element()
                <= BLOCK_SIZE / 2.0 + MAX_PORTAL_OVERHANG
        };
        // A door that is out of reach is refused below. A crack there is not worth refusing a level for.
        let is_wanted = |&row: &usize| {
            matches!(found.openings[row].cause, Cause::Portal(_))
                || found.openings[row].polygon.iter().all(is_in_reach)
        };
        let entrances: Vec<_> = house.entrances.iter().copied().filter(is_wanted).collect();
        let name = format!("house of {}", found.rooms[house.rooms[0]].name);
        for rows in entrances.chunks(PORTALS_A_BUILDING) {
            let building = self.blocks.get(&block).map_or(0, |desc| desc.buildings.len() as u32);
            let mut portals = Vec::new();
            for (index, &row) in (0..).zip(rows) {
                let opening = &found.openings[row];
                let mut portal =
                    self.portal(opening, usize::from(opening.sides[0].is_some()), position - offset);
                if let Some(PortalId::Cell { index, .. }) = fronts[row] {
                    portal.back = BackPortal::Index(index);
                }
                portals.push(portal);
                self.names.portals.insert(PortalId::Building { block, building, index }, self.name(opening));
            }
            let desc = BuildingDesc::new(Transform::at(position), Mesh::new(&MeshDesc::default())?, portals);
            desc.check_in(block).map_err(|fault| fault.within(&name))?;
            self.blocks.entry(block).or_insert_with(|| BlockDesc::new(block)).buildings.push(desc);
            self.names.buildings.insert((block, building), name.clone());
        }
        Ok(())
    }
}
