//! The object table, and keeping each object listed in the cells that it overlaps.

use std::collections::BTreeSet;

use glam::IVec2;
use smallvec::SmallVec;

use super::overlap::{Overlap, find_overlap};
use super::{ListId, PartFlags, Placement, Tables};
use crate::assets::put;
use crate::{BlockId, CellId, Location, Model, ObjectIndex, PartId, Shape, Span, Sphere, Transform};

/// What names an object for as long as it exists, whatever row it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The object with this index in its block.
    Static(BlockId, u32),
    /// The mover or emitter with this key of its owner's choosing.
    Moving(u64),
}

/// How the walk treats a moving object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Like a static one.
    Ordinary,
    /// Its parts are never stamped, and always at level 0.
    Player,
    /// Its parts are particles.
    Emitter,
}

/// A row of the object table. Frames never read it.
pub struct Object {
    /// What names it.
    pub identity: Identity,
    /// How many objects the table had been given when it came, itself included.
    pub serial: u64,
    /// Its origin and home cell, once it has been placed. Its parts are in the space of this block.
    pub home: Option<Location>,
    /// Its rows of the part table.
    pub parts: Span,
    /// Whether cameras and moving spheres pass through it.
    pub passable: bool,
    /// Its shape, with any spheres in the space of its block.
    pub(super) shape: Shape,
    pub(super) overlap: Overlap,
    /// The object whose cells it uses in place of its own.
    leader: Option<ObjectIndex>,
    followers: SmallVec<[ObjectIndex; 2]>,
}

impl Object {
    /// The lists that hold its parts, in the order in which they were found.
    pub fn lists(&self) -> &[ListId] {
        &self.overlap.lists
    }
}

/// The object table.
#[derive(Default)]
pub struct Objects {
    rows: Vec<Option<Object>>,
    free: Vec<ObjectIndex>,
    /// Each block, present or not, with the objects whose cells may change when it comes or goes.
    /// Its own static objects are left out.
    watchers: BTreeSet<(BlockId, ObjectIndex)>,
    /// How many objects it has ever been given.
    pub added: u64,
}

impl Objects {
    /// Every [`ObjectIndex`] is below this.
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// The object in a row, if any.
    pub fn get(&self, object: ObjectIndex) -> Option<&Object> {
        self.rows.get(object.index())?.as_ref()
    }

    fn row_mut(&mut self, object: ObjectIndex) -> &mut Object {
        self.rows[object.index()].as_mut().expect("an object's row is in use")
    }

    /// The objects that wait for a block, or reach into it from another. Its movers are among them.
    pub fn watching(&self, block: BlockId) -> impl Iterator<Item = ObjectIndex> {
        self.watchers
            .range((block, ObjectIndex(0))..=(block, ObjectIndex(u32::MAX)))
            .map(|&(_, object)| object)
    }
}

impl std::ops::Index<ObjectIndex> for Objects {
    type Output = Object;

    fn index(&self, object: ObjectIndex) -> &Object {
        self.get(object).expect("an object's row is in use")
    }
}

impl Tables {
    /// Adds a moving object of a [checked](crate::block::checked_model) model. It is nowhere until it is placed.
    pub fn add_mover(&mut self, model: &Model, role: Role, key: u64) -> ObjectIndex {
        let parts = self.take_parts(model.parts.len(), 1 << 63 | self.objects.added << 16);
        let object = self.add_object(model, Identity::Moving(key), parts);
        self.set_role(object, role);
        object
    }

    /// Changes how the walk treats a moving object.
    pub fn set_role(&mut self, object: ObjectIndex, role: Role) {
        let flags = match role {
            Role::Ordinary => PartFlags::MOVING,
            Role::Player => PartFlags::MOVING | PartFlags::PLAYER,
            Role::Emitter => PartFlags::MOVING | PartFlags::PARTICLE,
        };
        self.parts.lod[self.objects[object].parts.range()].iter_mut().for_each(|lod| lod.flags = flags);
        // The player has no horizon.
        self.set_overlap(object, self.objects[object].overlap.clone());
    }

    /// Changes whether cameras and moving spheres pass through an object.
    pub fn set_passable(&mut self, object: ObjectIndex, passable: bool) {
        self.objects.row_mut(object).passable = passable;
    }

    /// Moves an object, and lists it and its followers in the cells that it now overlaps.
    ///
    /// `frame` is the object's own space in that of `home`'s block, `shape` is its model's, and `placements`
    /// has each of its parts in the block's space. While that block is absent it is in no list.
    pub fn place_mover(
        &mut self,
        object: ObjectIndex,
        home: Location,
        frame: Transform,
        shape: &Shape,
        placements: impl Iterator<Item = Placement>,
    ) {
        self.place_object(object, home, frame, shape, placements);
        self.relink(object);
    }

    /// Makes an object use the cells of `leader`, which must not follow it, or its own again.
    /// It takes effect when the object is next placed.
    pub fn set_leader(&mut self, object: ObjectIndex, leader: Option<ObjectIndex>) {
        if let Some(former) = std::mem::replace(&mut self.objects.row_mut(object).leader, leader) {
            self.objects.row_mut(former).followers.retain(|follower| *follower != object);
        }
        if let Some(leader) = leader {
            self.objects.row_mut(leader).followers.push(object);
        }
    }

    /// Removes a moving object. Its followers go back to their own cells.
    pub fn remove_mover(&mut self, object: ObjectIndex) {
        self.set_leader(object, None);
        for follower in self.objects[object].followers.clone() {
            self.set_leader(follower, None);
            self.relink(follower);
        }
        let Object { parts, identity, .. } = self.objects[object];
        self.remove_object(object);
        self.release_parts(parts, [(parts, identity)]);
    }

    /// An object's shadow cells: those that list its parts.
    pub fn cells_of(&self, object: ObjectIndex) -> impl Iterator<Item = CellId> {
        self.objects[object]
            .lists()
            .iter()
            .filter_map(|list| Some(self.blocks.get(list.block)?.cell_of_list(list.row)))
    }

    pub(super) fn add_object(&mut self, model: &Model, identity: Identity, parts: Span) -> ObjectIndex {
        let index = self.objects.free.pop().unwrap_or(ObjectIndex(self.objects.rows.len() as u32));
        for (row, part) in parts.rows().map(PartId).zip(&model.parts) {
            self.parts.set_mesh(row, &part.mesh, PartFlags::default(), &mut self.assets);
            self.parts.object[row.index()] = Some(index);
        }
        self.objects.added += 1;
        let object = Object {
            identity,
            serial: self.objects.added,
            home: None,
            parts,
            passable: model.passable,
            shape: Shape::HomeCell,
            overlap: Overlap::default(),
            leader: None,
            followers: SmallVec::new(),
        };
        put(&mut self.objects.rows, index.0, Some(object));
        index
    }

    pub(super) fn place_object(
        &mut self,
        object: ObjectIndex,
        home: Location,
        frame: Transform,
        shape: &Shape,
        placements: impl Iterator<Item = Placement>,
    ) {
        let row = self.objects.row_mut(object);
        row.home = Some(home);
        match (&mut row.shape, shape) {
            (Shape::Spheres(placed), Shape::Spheres(spheres)) => placed.clone_from(spheres),
            (placed, shape) => *placed = shape.clone(),
        }
        if let Shape::Spheres(spheres) = &mut row.shape {
            spheres
                .iter_mut()
                .for_each(|sphere| *sphere = Sphere { center: frame.apply(sphere.center), ..*sphere });
        }
        for (part, placement) in row.parts.rows().map(PartId).zip(placements) {
            self.parts.place(part, home.block(), home.point(), placement, &self.assets);
        }
    }

    pub(super) fn remove_object(&mut self, object: ObjectIndex) {
        self.set_overlap(object, Overlap::default());
        self.objects.rows[object.index()] = None;
        self.objects.free.push(object);
    }

    /// Finds an object's cells afresh, and gives them to its followers too.
    // CPhysicsObj::add_shadows_to_cells
    pub(super) fn relink(&mut self, object: ObjectIndex) {
        let row = &self.objects[object];
        let overlap = match row.leader {
            Some(leader) => Overlap { lists: self.objects[leader].overlap.lists.clone(), watched: None },
            None => find_overlap(self, row),
        };
        self.set_overlap(object, overlap);
        for follower in 0..self.objects[object].followers.len() {
            self.relink(self.objects[object].followers[follower]);
        }
    }

    /// Forgets that an object is in the lists of a block that has gone.
    pub(super) fn forget_lists(&mut self, object: ObjectIndex, block: BlockId) {
        self.objects.row_mut(object).overlap.lists.retain(|list| list.block != block);
    }

    fn set_overlap(&mut self, object: ObjectIndex, new: Overlap) {
        let row = self.objects.row_mut(object);
        let (old, identity, parts) = (std::mem::take(&mut row.overlap), row.identity, row.parts);
        let first = PartId(parts.start);
        if !parts.is_empty() {
            for list in old.lists.iter().filter(|_| old.lists != new.lists) {
                let block = self.blocks.get_mut(list.block).expect("lists of absent blocks are forgotten");
                block.edit_list(list.row, |listed| listed.remove(&self.parts.rank, first, parts.len()));
                if let landcell @ ..64 = list.row as usize {
                    block.draw_distances.set(
                        landcell,
                        self.parts.draw_distance(block.lists[landcell].parts().iter().copied()),
                    );
                }
            }
            for list in &new.lists {
                let bounds = parts.rows().map(|part| self.parts.bound(PartId(part), list.block));
                let block = self.blocks.get_mut(list.block).expect("overlap are found in present blocks");
                block.edit_list(list.row, |listed| listed.put(&self.parts.rank, first, bounds.clone()));
                if let (slot, landcell @ ..64) = (block.slot, list.row as usize) {
                    let draw_distance = self.parts.draw_distance(parts.rows().map(PartId));
                    block
                        .draw_distances
                        .set(landcell, block.draw_distances.get(landcell).farthest(draw_distance));
                    bounds.for_each(|bound| self.blocks.extend_reach(slot, bound));
                }
            }
        }
        if old.watched != new.watched {
            let watched = |rectangle| {
                blocks_in(rectangle)
                    .filter(move |&block| !matches!(identity, Identity::Static(own, _) if own == block))
            };
            for block in watched(old.watched) {
                self.objects.watchers.remove(&(block, object));
            }
            self.objects.watchers.extend(watched(new.watched).map(|block| (block, object)));
        }
        self.objects.row_mut(object).overlap = new;
    }
}

/// The blocks from one corner of a rectangle of the map to the other.
fn blocks_in(rectangle: Option<[IVec2; 2]>) -> impl Iterator<Item = BlockId> {
    let [min, max] = rectangle.unwrap_or([IVec2::ONE, IVec2::ZERO]);
    (min.x..=max.x).flat_map(move |x| (min.y..=max.y).filter_map(move |y| BlockId::at(IVec2::new(x, y))))
}
