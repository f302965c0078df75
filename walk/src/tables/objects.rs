//! The object table: adding, placing and removing objects.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::listing::Overlap;
use super::{ListId, PartFlags, Placement, Tables};
use crate::assets::put;
use crate::handles::MoverId;
use crate::{BlockId, CellId, Location, Model, ObjectIndex, PartId, Shape, Span, Sphere, Transform};

/// What names an object for as long as it exists, whatever row it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Identity {
    /// The object with this index in its block.
    Static(BlockId, u32),
    /// A mover or an emitter.
    Moving(MoverId),
}

/// How the walk treats a moving object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// Like a static one.
    Ordinary,
    /// Its parts are drawn for every view that shows them, and always at level 0.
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
    pub(super) role: Role,
    /// The object that carries it. Under retail rules it uses that object's cells in place of its own.
    pub(super) leader: Option<ObjectIndex>,
    /// Its place among its leader's followers.
    follower_number: usize,
    pub(super) followers: SmallVec<[ObjectIndex; 2]>,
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
    pub(super) watchers: BTreeSet<(BlockId, ObjectIndex)>,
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

    pub(super) fn row_mut(&mut self, object: ObjectIndex) -> &mut Object {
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
    pub fn add_mover(&mut self, model: &Model, role: Role, id: MoverId) -> ObjectIndex {
        let parts = self.take_parts(model.parts.len(), 1 << 63 | self.objects.added << 16);
        let object = self.add_object(model, Identity::Moving(id), parts);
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
        for lod in &mut self.parts.lod[self.objects[object].parts.range()] {
            lod.flags = flags.with(PartFlags::OCCLUDER, lod.flags.has(PartFlags::OCCLUDER));
        }
        self.objects.row_mut(object).role = role;
        // The player is drawn at any distance, which its landcells must know.
        self.set_overlap(object, self.objects[object].overlap.clone());
    }

    /// Changes whether a moving object hides what is behind it.
    pub fn set_occludes(&mut self, object: ObjectIndex, occludes: bool) {
        for lod in &mut self.parts.lod[self.objects[object].parts.range()] {
            lod.flags = lod.flags.with(PartFlags::OCCLUDER, occludes);
        }
    }

    /// Changes whether cameras and moving spheres pass through an object.
    pub fn set_passable(&mut self, object: ObjectIndex, passable: bool) {
        self.objects.row_mut(object).passable = passable;
    }

    /// Moves an object, and lists it in the cells that it now overlaps. The caller places its followers next.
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
        self.relink_alone(object);
    }

    /// Says which room each part of an emitter is in. It takes effect when the emitter is next placed.
    pub fn set_particle_rooms(&mut self, emitter: ObjectIndex, rooms: impl Iterator<Item = Option<CellId>>) {
        let homes = &mut self.parts.home[self.objects[emitter].parts.range()];
        homes.iter_mut().zip(rooms).for_each(|(home, room)| *home = room);
    }

    /// Makes an object follow `leader`, which must not follow it, or no object.
    /// It takes effect when the object is next placed.
    pub fn set_leader(&mut self, object: ObjectIndex, leader: Option<ObjectIndex>) {
        if let Some(former) = std::mem::replace(&mut self.objects.row_mut(object).leader, leader) {
            let number = self.objects[object].follower_number;
            let followers = &mut self.objects.row_mut(former).followers;
            followers.swap_remove(number);
            if let Some(&moved) = followers.get(number) {
                self.objects.row_mut(moved).follower_number = number;
            }
        }
        if let Some(leader) = leader {
            self.objects.row_mut(object).follower_number = self.objects[leader].followers.len();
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

    /// The cells that list an object's parts.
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
            role: Role::Ordinary,
            leader: None,
            follower_number: 0,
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
}
