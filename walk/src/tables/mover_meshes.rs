//! Giving a moving object other meshes.

use super::listing::Overlap;
use super::{Object, Tables};
use crate::{Model, ObjectIndex, PartId};

impl Tables {
    /// Gives a moving object the meshes of `model`, which has as many parts as it has. It is nowhere until it is placed.
    ///
    /// The parts get new rows, so that a frame which was walked before keeps the old ones with their meshes.
    pub fn set_mover_meshes(&mut self, object: ObjectIndex, model: &Model) {
        self.set_overlap(object, Overlap::default());
        let Object { parts: old, identity, .. } = self.objects[object];
        let new = self.take_parts(old.len(), self.parts.rank[old.start as usize]);
        for ((row, former), part) in new.rows().map(PartId).zip(old.range()).zip(&model.parts) {
            let flags = self.parts.lod[former].flags;
            self.parts.set_mesh(row, &part.mesh, flags, &mut self.assets);
            self.parts.object[row.index()] = Some(object);
        }
        self.objects.row_mut(object).parts = new;
        self.release_parts(old, [(old, identity)]);
    }
}
