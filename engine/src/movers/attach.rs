//! Movers that ride on others.

use std::collections::BTreeMap;
use std::ops::Bound;

use framewalk_walk::invalid::checked_transform;
use framewalk_walk::{Location, Transform, require};

use super::Place;
use crate::{Error, MoverId, World};

/// The most movers in a chain of attachments.
const MAX_CHAIN: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Attachment {
    parent: MoverId,
    part: Option<usize>,
    transform: Transform,
    /// How many attachments were made before it.
    serial: u64,
}

/// The movers that ride on one, by the part that they ride on and then by the serial of their attachment.
#[derive(Default)]
pub(super) struct Children(BTreeMap<(Option<usize>, u64), MoverId>);

impl Children {
    pub fn newest_first(&self) -> Vec<MoverId> {
        let mut children: Vec<_> = self.0.iter().map(|(&(_, serial), &child)| (serial, child)).collect();
        children.sort_unstable();
        children.into_iter().rev().map(|(_, child)| child).collect()
    }
}

impl World {
    /// Makes `child` ride on `parent`, at `transform` in the space of the parent or of one of its parts.
    /// The child moves, fades and despawns with the parent, and has the parent's home cell. Under retail rules it is
    /// drawn in the parent's cells, and under modern rules in all that it reaches.
    ///
    /// # Errors
    /// If a handle is stale, the parent has no such part, the transform is out of range, or the child would
    /// ride on itself or be in a chain of over 32.
    pub fn attach(
        &mut self,
        child: MoverId,
        parent: MoverId,
        part: Option<usize>,
        transform: Transform,
    ) -> Result<(), Error> {
        let (rider, carrier) = (self.movers.get(child)?, self.movers.get(parent)?);
        part.iter().try_for_each(|&part| carrier.check_has_part(part))?;
        let transform = checked_transform(transform)?;
        let ancestors =
            std::iter::successors(Some(parent), |&mover| Some(self.movers.rows[mover].attachment?.parent));
        require!(
            ancestors.clone().all(|ancestor| ancestor != child),
            "attachment",
            "would make a mover ride on itself; detach the parent first"
        );
        require!(
            ancestors.count() + self.chain_below(child) <= MAX_CHAIN,
            "attachment",
            "would make a chain of over {MAX_CHAIN} movers; use the parts of one model"
        );

        // An emitter never takes its owner's other cells.
        let (object, leader) = (rider.object, rider.particles.is_none().then_some(carrier.object));
        self.leave_parent(child);
        self.tables.set_leader(object, leader);
        let serial = self.movers.attachments;
        self.movers.attachments += 1;
        self.movers.rows[child].attachment = Some(Attachment { parent, part, transform, serial });
        self.movers.rows[parent].children.0.insert((part, serial), child);
        self.refresh(child);
        Ok(())
    }

    /// Lets go of an attached mover where it is. One that is not attached stays as it is.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn detach(&mut self, mover: MoverId) -> Result<(), Error> {
        let row = self.movers.get(mover)?;
        let Some(attachment) = row.attachment else { return Ok(()) };
        // It has had its parent's home cell, but may itself be through a door.
        let Place { location, rotation } = row.place;
        let place = Place::new(Location::in_block(location.block(), location.point()), rotation);
        let place = self.checked_place(place, Some(self.movers.rows[attachment.parent].place.location))?;
        self.set_place(mover, place)
    }

    /// A mover's place. If it is attached, the cell is the one that its origin is in, as portals lead there from the
    /// mover that carries it.
    pub(super) fn own_place(&self, mover: MoverId) -> Place {
        let rows = &self.movers.rows;
        let place = rows[mover].place;
        let carriers = std::iter::successors(rows[mover].attachment, |rider| rows[rider.parent].attachment);
        let Some(from) = carriers.last().map(|last| rows[last.parent].place.location) else { return place };
        Place { location: self.move_point(from, place.location.point()), ..place }
    }

    /// The longest chain that starts at a mover.
    fn chain_below(&self, mover: MoverId) -> usize {
        1 + self.movers.rows[mover]
            .children
            .0
            .values()
            .map(|&child| self.chain_below(child))
            .max()
            .unwrap_or(0)
    }

    pub(super) fn leave_parent(&mut self, child: MoverId) {
        let mover = &mut self.movers.rows[child];
        if let Some(attachment) = mover.attachment.take() {
            self.tables.set_leader(mover.object, None);
            self.movers.rows[attachment.parent].children.0.remove(&(attachment.part, attachment.serial));
        }
    }

    /// Refreshes the movers that ride on one part of `parent`, or all that ride on it.
    pub(super) fn refresh_children(&mut self, parent: MoverId, part: Option<usize>) {
        let (mut start, end) = match part {
            Some(_) => (Bound::Included((part, 0)), Bound::Included((part, u64::MAX))),
            None => (Bound::Unbounded, Bound::Unbounded),
        };
        while let Some((&key, &child)) = self.movers.rows[parent].children.0.range((start, end)).next() {
            self.refresh(child);
            start = Bound::Excluded(key);
        }
    }

    /// Puts an attached mover where its parent carries it. Gives the opacity that it inherits.
    pub(super) fn follow_parent(&mut self, child: MoverId) -> f32 {
        let Some(Attachment { parent, part, transform, .. }) = self.movers.rows[child].attachment else {
            return 1.0;
        };
        let parent = &self.movers.rows[parent];
        let socket = part.map_or(Transform::IDENTITY, |part| parent.model.parts[part].transform);
        let Transform { position, rotation } = parent.place.transform() * socket * transform;
        let (home, opacity) = (parent.place.location, parent.opacity);
        let location = home
            .cell()
            .map_or(Location::in_block(home.block(), position), |cell| Location::in_cell(cell, position));
        self.movers.rows[child].place = Place::new(location, rotation);
        opacity
    }
}
