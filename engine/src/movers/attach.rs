//! Movers that ride on others.

use std::collections::BTreeMap;
use std::ops::Bound;

use framewalk_walk::animation::decompose;
use framewalk_walk::invalid::checked_transform;
use framewalk_walk::{Location, NodeId, Transform, require};

use super::Place;
use crate::{Error, MoverId, World};

/// The most movers in a chain of attachments.
const MAX_CHAIN: usize = 32;

/// What of its parent a mover rides on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Socket {
    Origin,
    Part(usize),
    Node(NodeId),
}

#[derive(Clone, Copy)]
pub(super) struct Attachment {
    parent: MoverId,
    socket: Socket,
    transform: Transform,
    /// How many attachments were made before it.
    serial: u64,
}

/// The movers that ride on one, by their socket and then by the serial of their attachment.
#[derive(Default)]
pub(super) struct Children(BTreeMap<(Socket, u64), MoverId>);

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
        self.attach_to(child, parent, part.map_or(Socket::Origin, Socket::Part), transform)
    }

    /// As [`attach`](Self::attach), at `transform` from one of the parent's nodes, such as the bone of a hand. The child
    /// takes the node's position and rotation, and not its scale.
    ///
    /// # Errors
    /// As [`attach`](Self::attach), and if the parent has no such node.
    pub fn attach_to_node(
        &mut self,
        child: MoverId,
        parent: MoverId,
        node: NodeId,
        transform: Transform,
    ) -> Result<(), Error> {
        self.attach_to(child, parent, Socket::Node(node), transform)
    }

    fn attach_to(
        &mut self,
        child: MoverId,
        parent: MoverId,
        socket: Socket,
        transform: Transform,
    ) -> Result<(), Error> {
        let (rider, carrier) = (self.movers.get(child)?, self.movers.get(parent)?);
        match socket {
            Socket::Origin => {}
            Socket::Part(part) => carrier.check_has_part(part)?,
            Socket::Node(node) => carrier.check_has_node(node)?,
        }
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
        self.movers.rows[child].attachment = Some(Attachment { parent, socket, transform, serial });
        self.movers.rows[parent].children.0.insert((socket, serial), child);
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
            self.movers.rows[attachment.parent].children.0.remove(&(attachment.socket, attachment.serial));
        }
    }

    /// Refreshes the movers that ride on one socket of `parent`, or all that ride on it.
    pub(super) fn refresh_children(&mut self, parent: MoverId, socket: Option<Socket>) {
        let (mut start, end) = match socket {
            Some(socket) => (Bound::Included((socket, 0)), Bound::Included((socket, u64::MAX))),
            None => (Bound::Unbounded, Bound::Unbounded),
        };
        while let Some((&key, &child)) = self.movers.rows[parent].children.0.range((start, end)).next() {
            self.refresh(child);
            start = Bound::Excluded(key);
        }
    }

    /// Puts an attached mover where its parent carries it. Gives the opacity that it inherits.
    pub(super) fn follow_parent(&mut self, child: MoverId) -> f32 {
        let Some(Attachment { parent, socket, transform, .. }) = self.movers.rows[child].attachment else {
            return 1.0;
        };
        let parent = &self.movers.rows[parent];
        let socket = match socket {
            Socket::Origin => Transform::IDENTITY,
            Socket::Part(part) => parent.model.parts[part].transform,
            Socket::Node(node) => decompose(parent.node_transform(node)).0,
        };
        let Transform { position, rotation } = parent.place.transform() * socket * transform;
        let (home, opacity) = (parent.place.location, parent.opacity);
        let location = home
            .cell()
            .map_or(Location::in_block(home.block(), position), |cell| Location::in_cell(cell, position));
        self.movers.rows[child].place = Place::new(location, rotation);
        opacity
    }
}
