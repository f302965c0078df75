//! Where a mover is, and how its home cell follows it.

use framewalk_walk::invalid::checked_transform;
use framewalk_walk::{BLOCK_SIZE, BlockId, Invalid, Location, ROOT_SLACK, Sphere, Transform, require};
use glam::Quat;

use crate::reload::Renumbering;
use crate::{Error, MoverId, ObjectId, World};

/// A location and a rotation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Place {
    /// The origin, and perhaps the cell that holds it.
    pub location: Location,
    /// Unturned, +X is east, +Y north and +Z up. A model's front is its +Y.
    pub rotation: Quat,
}

impl Place {
    /// A location and a rotation.
    pub const fn new(location: Location, rotation: Quat) -> Self {
        Self { location, rotation }
    }

    /// Its transform in the space of its location's block.
    pub const fn transform(self) -> Transform {
        Transform { position: self.location.point(), rotation: self.rotation }
    }
}

impl From<Location> for Place {
    fn from(location: Location) -> Self {
        Self::new(location, Quat::IDENTITY)
    }
}

impl World {
    /// Where a mover is, with its home cell. Outdoors it is given in the block under it. The cell is
    /// unknown only while the mover waits for its block, and none was named.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn place(&self, mover: MoverId) -> Result<Place, Error> {
        Ok(self.movers.get(mover)?.place)
    }

    /// Moves a mover, and detaches it if it was attached. The cost does not depend on the size of the world.
    ///
    /// A cell that `place` names is trusted. If it names none, the home cell follows the straight line from
    /// where the mover was through portals; where that does not lead to the point, as after a teleport, the
    /// cell at the point is looked up.
    ///
    /// # Errors
    /// If the handle is stale, the place is out of range, or it names a cell that its block lacks.
    pub fn set_place(&mut self, mover: MoverId, place: Place) -> Result<(), Error> {
        let place = self.checked_place(place, Some(self.movers.get(mover)?.place.location))?;
        self.leave_parent(mover);
        self.movers.rows[mover].place = place;
        self.refresh(mover);
        Ok(())
    }

    /// Whether the home of a mover is one of a block's rooms, or particles may be in one.
    pub(crate) fn has_movers_in_rooms(&self, block: BlockId) -> bool {
        self.movers_watching(block).any(|mover| {
            let mover = &self.movers.rows[mover];
            mover.particles.is_some()
                || mover.place.location.cell().is_some_and(|cell| cell.is_interior() && cell.block() == block)
        })
    }

    /// Gives the movers of a block that has just come their cells: those that have waited without one, and those in
    /// rooms that it has numbered anew.
    pub(crate) fn settle_movers(&mut self, block: BlockId, renumbering: Option<&Renumbering>) {
        let watching: Vec<_> = self.movers_watching(block).collect();
        let mut emitters = Vec::new();
        for &id in &watching {
            if let Some((particles, renumbering)) = self.movers.rows[id].particles.as_mut().zip(renumbering) {
                particles.renumber(&self.tables, renumbering);
                emitters.push(id);
            }
        }
        for id in watching {
            let mover = &self.movers.rows[id];
            let before = mover.place.location;
            let after = match renumbering {
                Some(renumbering) if before.cell().is_some() => renumbering.location(&self.tables, before),
                _ if before.cell().is_some() => before,
                _ => self.with_cell(before),
            };
            if after != before && mover.attachment.is_none() {
                self.movers.rows[id].place.location = after;
                self.refresh(id);
            }
        }
        emitters.into_iter().for_each(|id| self.refresh(id));
    }

    fn movers_watching(&self, block: BlockId) -> impl Iterator<Item = MoverId> {
        let objects = &self.tables.objects;
        objects.watching(block).filter_map(|object| match ObjectId::of(objects[object].identity) {
            ObjectId::Mover(mover) => Some(mover),
            _ => None,
        })
    }

    /// The place with its rotation normalised and its cell found, for a mover that was at `before`.
    pub(super) fn checked_place(&self, place: Place, before: Option<Location>) -> Result<Place, Invalid> {
        let rotation = checked_transform(place.transform())?.rotation;
        let to = place.location;
        if let Some(cell) = to.cell().filter(|cell| cell.is_interior() && self.has_block(cell.block())) {
            require!(
                self.tables.interior(cell).is_some(),
                format_args!("cell {cell}"),
                "does not exist; name one that does, or none to have it found"
            );
        }
        let followed = before.filter(|_| to.cell().is_none()).and_then(|before| self.follow(before, to));
        Ok(Place { location: followed.unwrap_or_else(|| self.with_cell(to)), rotation })
    }

    /// The interior cell that the line from `from` ends in, if `to` is there.
    fn follow(&self, from: Location, to: Location) -> Option<Location> {
        let end = to.point_in(from.block());
        if from.cell().is_none() || end.distance(from.point()) > BLOCK_SIZE {
            return None;
        }
        let arrived = self.move_point(from, end);
        let (block, cell) = self.tables.interior(arrived.cell()?)?;
        let (cells, point) = (&block.built.cells, to.point_in(block.id()));
        // An origin may sink a little into the floor, or stand in the gap between two rooms.
        let around = Sphere { center: cells.transform[cell.index()].to_local(point), radius: ROOT_SLACK };
        let is_there = cells.contains(cell, &block.built.portals, point)
            || cells.volume[cell.index()].touches_sphere(around)
                && self.tables.interior_at(block.id(), point).is_none();
        is_there.then(|| Location::in_cell(block.cell_id(cell), point))
    }

    /// The location with its cell, unless it names none and its block is absent.
    fn with_cell(&self, location: Location) -> Location {
        if location.cell().is_some() || self.has_block(location.block()) {
            self.tables.resolve(location)
        } else {
            location
        }
    }
}
