//! Blocks entering and leaving the tables, whole.

use super::{Identity, PartFlags, Placement, Tables};
use crate::{BlockId, BuiltBlock, Location, Mesh, ObjectDesc, ObjectIndex, PartId, Span, Transform};

impl Tables {
    /// Adds a block, in place of any with its id, and relinks the objects that reach into it.
    pub fn insert_block(&mut self, built: BuiltBlock) {
        let id = built.id();
        // Retaining first keeps what the old and the new block share from leaving and coming back.
        let replacing = self.blocks.slot_of(id).is_some();
        let shared: Vec<_> =
            built.meshes().filter(|_| replacing).map(|mesh| self.assets.retain(mesh)).collect();
        self.remove_block(id);

        let fixtures = 1 + built.cells.number.len() + built.buildings.len();
        let count = fixtures + built.objects.iter().map(|object| object.model.parts.len()).sum::<usize>();
        let parts = self.take_parts(count, u64::from(id.to_bits()) << 32);
        let terrain =
            (built.terrain.as_ref().map(|terrain| &terrain.mesh), Transform::IDENTITY, PartFlags::TERRAIN);
        let rooms = built
            .cells
            .shell
            .iter()
            .zip(&built.cells.transform)
            .map(|(shell, &transform)| (shell.as_ref(), transform, PartFlags::SHELL));
        let houses = built
            .buildings
            .iter()
            .map(|building| (Some(&building.shell), building.transform, PartFlags::SHELL));
        for (part, (mesh, transform, flags)) in
            parts.rows().map(PartId).zip([terrain].into_iter().chain(rooms).chain(houses))
        {
            self.place_fixture(part, id, mesh, transform, flags);
        }
        for (home, &number) in self.parts.home[parts.start as usize + 1..].iter_mut().zip(&built.cells.number)
        {
            *home = Some(id.cell(number));
        }
        let objects = self.place_statics(&built, parts.start + fixtures as u32);
        shared.into_iter().for_each(|mesh_ref| self.assets.release(mesh_ref));

        let mut stale = objects.clone();
        stale.extend(self.objects_near(&built));
        self.blocks.insert(built, parts, objects);
        self.add_lamps(id);
        stale.into_iter().for_each(|object| self.relink(object));
    }

    /// Removes a block with its objects and gives it back. What only they used goes once no frame holds it.
    pub fn remove_block(&mut self, id: BlockId) -> Option<BuiltBlock> {
        let stale_lamps = self.remove_lamps(id);
        let block = self.blocks.remove(id)?;
        self.flood_lamps(stale_lamps);
        let listed = block
            .lists
            .iter()
            .flat_map(|list| list.iter())
            .filter_map(|part| self.parts.object[part.index()]);
        let mut stale: Vec<_> =
            listed.chain(self.objects.watching(id)).chain(block.objects.iter().copied()).collect();
        stale.sort_unstable();
        stale.dedup();
        stale.iter().for_each(|&object| self.forget_lists(object, id));
        block.objects.iter().for_each(|&object| self.remove_object(object));
        self.release_block(&block);
        stale.retain(|&object| self.objects.get(object).is_some());
        stale.into_iter().for_each(|object| self.relink(object));
        Some(block.built)
    }

    fn place_fixture(
        &mut self,
        part: PartId,
        block: BlockId,
        mesh: Option<&Mesh>,
        transform: Transform,
        flags: PartFlags,
    ) {
        if let Some(mesh) = mesh {
            self.parts.set_mesh(part, mesh, flags, &mut self.assets);
        }
        self.parts.place(part, block, transform.position, Placement::rigid(transform), &self.assets);
    }

    fn place_statics(&mut self, built: &BuiltBlock, mut next_part: u32) -> Vec<ObjectIndex> {
        let id = built.id();
        let mut objects = Vec::with_capacity(built.objects.len());
        for (number, desc) in (0..).zip(&built.objects) {
            let parts = Span { start: next_part, end: next_part + desc.model.parts.len() as u32 };
            next_part = parts.end;
            let object = self.add_object(&desc.model, Identity::Static(id, number), parts);
            if desc.door.is_some() {
                let flags = PartFlags::MOVING | PartFlags::OCCLUDER;
                self.parts.lod[parts.range()].iter_mut().for_each(|lod| lod.flags = flags);
            }
            self.place_static(object, id, desc);
            objects.push(object);
        }
        objects
    }

    fn place_static(&mut self, object: ObjectIndex, block: BlockId, desc: &ObjectDesc) {
        let home = Location::in_cell(block.cell(desc.cell.unwrap_or(1)), desc.transform.position);
        let placements = desc
            .model
            .parts
            .iter()
            .map(|part| Placement { scale: part.scale, ..Placement::rigid(desc.transform * part.transform) });
        self.place_object(object, home, desc.transform, &desc.model.shape, placements);
    }

    /// Turns the leaf of a door to an angle, with its portals. Any other object is left as it is.
    pub fn swing_door(&mut self, id: BlockId, leaf: u32, angle: f32) {
        let Some(block) = self.blocks.get_mut(id) else { return };
        let Some((door, _)) = block.built.door(leaf) else { return };
        let portals = block.built.turn_door(door, angle);
        let (object, desc) = (block.objects[leaf as usize], block.built.objects[leaf as usize].clone());
        self.place_static(object, id, &desc);
        self.relink(object);
        portals.into_iter().for_each(|(portal, is_shut)| self.set_portal_closed(id, portal, is_shut));
    }
}
