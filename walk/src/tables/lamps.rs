//! The lamps, and under modern rules what each of them reaches.
//!
//! A lamp is flooded when it comes or moves, and again when a door or a building in its reach changes. Each room and
//! the outdoors list the lamps that reach them, so a frame reads only those of the cells that it sees.

use std::collections::BTreeMap;

use glam::Vec3;

use super::{Block, Blocks, Tables};
use crate::block::Target;
use crate::light::LampId;
use crate::light::flood::{Flood, Rays};
use crate::visibility::Room;
use crate::{
    Aabb, BlockId, CellId, CellIndex, Location, Plane, PointLight, PortalIndex, Rules, Span, Sphere,
};

/// A lamp that is sunk this many metres into a ceiling is still in the room under it.
const RECESS: f32 = 0.1;

/// A lamp in the world. Its light, planes and boxes are in the space of `block`.
pub(crate) struct Lamp {
    pub id: LampId,
    pub block: BlockId,
    pub light: PointLight,
    /// For a mover's, the cell that it is carried in, if that is known.
    carried_in: Option<CellId>,
    /// The cells that list it, its own first. `None` is the outdoors.
    cells: Vec<Option<CellId>>,
    /// Each beam's rows of `planes`, cell after cell.
    pub beams: Vec<Span>,
    pub planes: Vec<Plane>,
}

/// An entry of a cell's list of lamps. Lists are in order of [`LampId`], whatever order the lamps came in.
#[derive(Clone, Copy)]
pub(crate) struct Reach {
    /// Its row of the lamps.
    pub lamp: u32,
    /// Its rows of [`Lamp::beams`].
    pub beams: Span,
    /// It holds those beams.
    pub bounds: Aabb,
}

/// Those lamps of one block that reach the outdoors.
pub(crate) struct OutdoorLamps {
    /// It holds all their reaches, and does not shrink.
    pub bounds: Aabb,
    pub list: Vec<Reach>,
}

/// The lamp table.
#[derive(Default)]
pub struct Lamps {
    pub(crate) rows: Vec<Lamp>,
    free: Vec<u32>,
    by_id: BTreeMap<LampId, u32>,
    /// By row of the set of visible cells.
    in_rooms: Vec<Vec<Reach>>,
    pub(crate) outdoors: BTreeMap<BlockId, OutdoorLamps>,
    flood: Flood,
    /// Scratch: the rows that a door changes.
    stale: Vec<u32>,
}

impl Lamps {
    /// The cells that a lamp reaches under modern rules, its own first. `None` is the outdoors.
    pub fn cells_of(&self, id: LampId) -> &[Option<CellId>] {
        self.by_id.get(&id).map_or(&[], |&row| &self.rows[row as usize].cells)
    }

    /// A lamp's light, and the block whose space that is in.
    pub fn get(&self, id: LampId) -> Option<(BlockId, PointLight)> {
        self.by_id.get(&id).map(|&row| &self.rows[row as usize]).map(|lamp| (lamp.block, lamp.light))
    }

    /// The lights that movers carry, each with the block whose space it is in.
    pub(crate) fn carried(&self) -> impl Iterator<Item = (BlockId, PointLight)> {
        let rows =
            self.by_id.range(LampId::Mover(Default::default())..).map(|(_, &row)| &self.rows[row as usize]);
        rows.map(|lamp| (lamp.block, lamp.light))
    }

    /// The lamps that reach a room.
    pub(crate) fn in_room(&self, block: &Block, cell: CellIndex) -> &[Reach] {
        self.in_rooms.get((block.first_cell + cell.0) as usize).map_or(&[], Vec::as_slice)
    }

    /// The rows of the lamps whose light outdoors meets a box of `block`.
    fn outdoors_meeting(&self, block: BlockId, bounds: Aabb) -> impl Iterator<Item = u32> {
        self.outdoors.iter().flat_map(move |(&owner, lamps)| {
            let bounds = bounds.moved(block.offset_from(owner));
            let list = if lamps.bounds.meets(bounds, 0.0) { &lamps.list[..] } else { &[] };
            list.iter().filter(move |reach| reach.bounds.meets(bounds, 0.0)).map(|reach| reach.lamp)
        })
    }

    /// Gives a lamp a row, which no cell lists yet.
    fn add(&mut self, id: LampId, block: BlockId, light: PointLight) -> u32 {
        let (cells, beams, planes) = Default::default();
        let row = self.free.pop().unwrap_or(self.rows.len() as u32);
        let lamp = Lamp { id, block, light, carried_in: None, cells, beams, planes };
        match self.rows.get_mut(row as usize) {
            Some(place) => *place = lamp,
            None => self.rows.push(lamp),
        }
        self.by_id.insert(id, row);
        row
    }

    fn remove(&mut self, blocks: &Blocks, id: LampId) {
        if let Some(row) = self.by_id.remove(&id) {
            self.unlist(blocks, row);
            self.free.push(row);
        }
    }

    /// Takes a lamp out of every list. The rooms of those must still be present.
    fn unlist(&mut self, blocks: &Blocks, row: u32) {
        let Self { rows, in_rooms, outdoors, .. } = self;
        let lamp = &rows[row as usize];
        for &cell in &lamp.cells {
            let list = match cell {
                Some(cell) => row_of(blocks, cell).map(|row| &mut in_rooms[row]),
                None => outdoors.get_mut(&lamp.block).map(|lamps| &mut lamps.list),
            };
            if let Some(list) = list {
                list.remove(list.partition_point(|reach| rows[reach.lamp as usize].id < lamp.id));
            }
        }
        rows[row as usize].cells.clear();
    }

    /// Floods a lamp that no cell lists, and lists it wherever it reaches.
    fn list(&mut self, blocks: &Blocks, row: u32, start: Option<Room>) {
        let Self { rows, in_rooms, outdoors, flood, .. } = self;
        let Lamp { id, block, light, .. } = rows[row as usize];
        flood.run(blocks, block, start, Rays::Within(Sphere { center: light.position, radius: light.range }));
        let cell_id = |room: Option<Room>| room.map(|room| blocks[room.block].cell_id(room.cell));
        // A beam that fills its cell comes first there, and makes the others needless.
        flood.beams.sort_unstable_by_key(|beam| (beam.room != start, cell_id(beam.room), beam.planes.end));
        rows[row as usize].planes.clone_from(&flood.planes);
        rows[row as usize].beams.clear();
        in_rooms.resize_with(in_rooms.len().max(blocks.cell_row_count()), Vec::new);
        for beams in flood.beams.chunk_by(|a, b| a.room == b.room) {
            let (room, lamp) = (beams[0].room, &mut rows[row as usize]);
            let beams = if beams[0].planes.is_empty() { &beams[..1] } else { beams };
            let reach = Reach {
                lamp: row,
                beams: Span::append(&mut lamp.beams, beams.iter().map(|beam| beam.planes)),
                bounds: beams.iter().map(|beam| beam.bounds).fold(Aabb::NOWHERE, Aabb::union),
            };
            lamp.cells.push(cell_id(room));
            let list = match room {
                Some(room) => &mut in_rooms[(blocks[room.block].first_cell + room.cell.0) as usize],
                None => {
                    let lamps = outdoors
                        .entry(block)
                        .or_insert(OutdoorLamps { bounds: Aabb::NOWHERE, list: Vec::new() });
                    lamps.bounds = lamps.bounds.union(reach.bounds);
                    &mut lamps.list
                }
            };
            list.insert(list.partition_point(|reach| rows[reach.lamp as usize].id < id), reach);
        }
    }
}

fn row_of(blocks: &Blocks, cell: CellId) -> Option<usize> {
    let block = blocks.get(cell.block())?;
    Some((block.first_cell + block.built.cells.index_of(cell.number())?.0) as usize)
}

impl Tables {
    /// Places the lamp that a mover carries, or takes it away. The location stands for the light's position.
    pub fn set_carried_lamp(&mut self, id: LampId, placed: Option<(Location, PointLight)>) {
        let Some((at, light)) = placed else { return self.lamps.remove(&self.blocks, id) };
        let (light, known) =
            (PointLight { position: at.point(), ..light }, self.lamps.by_id.get(&id).copied());
        let row = known.unwrap_or_else(|| self.lamps.add(id, at.block(), light));
        let lamp = &self.lamps.rows[row as usize];
        if known.is_none() || (lamp.block, lamp.carried_in, lamp.light) != (at.block(), at.cell(), light) {
            self.lamps.unlist(&self.blocks, row);
            let lamp = &mut self.lamps.rows[row as usize];
            (lamp.block, lamp.carried_in, lamp.light) = (at.block(), at.cell(), light);
            self.flood_lamps([row]);
        }
    }

    /// Closes or opens a portal of a block that is present, with every portal that shares its opening.
    pub fn set_portal_closed(&mut self, id: BlockId, portal: PortalIndex, closed: bool) {
        let Some(block) = self.blocks.get_mut(id) else { return };
        let link = block.built.portals.link[portal.index()];
        block.built.portals.set_closed(portal, closed);
        if link.closed == closed {
            return;
        }
        let (block, cells) = (&*block, &block.built.cells);
        let opening = Aabb::around(block.built.portals.placed_polygon(portal).iter().copied());
        let owner = cells.portals.partition_point(|rows| rows.end <= portal.0);
        let owner =
            if owner < cells.portals.len() { Target::Cell(CellIndex(owner as u32)) } else { Target::Outside };
        let mut stale = std::mem::take(&mut self.lamps.stale);
        for side in [owner, link.to] {
            match side {
                Target::Cell(cell) => {
                    stale.extend(self.lamps.in_room(block, cell).iter().map(|reach| reach.lamp))
                }
                Target::Outside => stale.extend(self.lamps.outdoors_meeting(id, opening)),
                Target::Missing(_) => {}
            }
        }
        stale.sort_unstable();
        stale.dedup();
        self.flood_lamps(stale.drain(..));
        self.lamps.stale = stale;
    }

    /// Adds the lamps of a block that has just come, and lets those round it into its rooms.
    pub(super) fn add_lamps(&mut self, id: BlockId) {
        let Some(block) = self.blocks.get(id) else { return };
        let mut stale: Vec<_> = self.lamps.outdoors_meeting(id, block.built.buildings_bounds).collect();
        let carried = self.lamps.by_id.range(LampId::Mover(Default::default())..).map(|(_, &row)| row);
        stale.extend(carried.filter(|&row| self.lamps.rows[row as usize].block == id));
        for (index, &light) in (0..).zip(&block.built.lights) {
            stale.push(self.lamps.add(LampId::Static { block: id, index }, id, light));
        }
        self.flood_lamps(stale);
    }

    /// Removes the lamps of a block that is about to go. Gives the others that reach its rooms, which no cell then lists.
    pub(super) fn remove_lamps(&mut self, id: BlockId) -> Vec<u32> {
        let Some(block) = self.blocks.get(id) else { return Vec::new() };
        for index in (0..block.built.lights.len() as u32).rev() {
            self.lamps.remove(&self.blocks, LampId::Static { block: id, index });
        }
        let reaches = block.built.cells.indices().flat_map(|cell| self.lamps.in_room(block, cell));
        let mut stale: Vec<_> = reaches.map(|reach| reach.lamp).collect();
        stale.sort_unstable();
        stale.dedup();
        stale.iter().for_each(|&row| self.lamps.unlist(&self.blocks, row));
        self.lamps.outdoors.retain(|_, lamps| !lamps.list.is_empty());
        stale
    }

    /// Floods every lamp afresh, for a change of rules.
    pub(super) fn flood_all_lamps(&mut self) {
        self.flood_lamps(self.lamps.by_id.values().copied().collect::<Vec<_>>());
    }

    pub(super) fn flood_lamps(&mut self, rows: impl IntoIterator<Item = u32>) {
        framewalk_jobs::zone!("flood lamps");
        for row in rows {
            self.lamps.unlist(&self.blocks, row);
            if self.settings.rules == Rules::Retail {
                continue;
            }
            match self.room_of_lamp(&self.lamps.rows[row as usize]).map(|cell| self.interior(cell)) {
                None => self.lamps.list(&self.blocks, row, None),
                Some(Some((block, cell))) => {
                    self.lamps.list(&self.blocks, row, Some(Room { block: block.slot, cell }))
                }
                // It is carried in a room that is not present.
                Some(None) => {}
            }
        }
    }

    /// The room that a lamp is in, or `None` outdoors.
    fn room_of_lamp(&self, lamp: &Lamp) -> Option<CellId> {
        let Lamp { block, light: PointLight { position, cell, .. }, .. } = *lamp;
        if let Some(cell) = lamp.carried_in {
            return cell.is_interior().then_some(cell);
        }
        // Where there is no outdoors, a lamp that is in no room is in a wall.
        let nearest = || {
            let holder = self.blocks.get(block).filter(|holder| !holder.built.has_outdoors())?;
            let cells = &holder.built.cells;
            let distance = |cell: &CellIndex| {
                let Aabb { min, max } = cells.bounds[cell.index()];
                (position.clamp(min, max).distance(position).to_bits(), *cell)
            };
            Some(holder.cell_id(cells.near(position).min_by_key(distance)?))
        };
        cell.map(|number| block.cell(number))
            .or_else(|| self.interior_at(block, position))
            .or_else(|| self.interior_at(block, position - Vec3::Z * RECESS))
            .or_else(nearest)
    }
}
