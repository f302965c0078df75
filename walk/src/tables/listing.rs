//! Keeping each object in the lists of the cells that it overlaps, by the search of the rules in force.

use std::collections::BTreeSet;

use glam::{IVec2, ivec2};
use smallvec::SmallVec;

use super::space_search::PORTAL_REACH;
use super::tiles::TileId;
use super::{Identity, ListId, Placement, Role, Tables, modern_overlap, overlap};
use crate::{
    Aabb, BlockId, BuiltBlock, CellId, Landcell, Location, ObjectIndex, PartId, Rules, Settings, Span,
};

/// Up to this many lists are searched one by one for a duplicate.
const FEW_LISTS: usize = 32;

/// What a search found.
#[derive(Clone, Default)]
pub(super) struct Overlap {
    pub lists: SmallVec<[ListId; 4]>,
    /// Under modern rules, a tile of each block whose landcells are among the lists.
    pub tiles: SmallVec<[TileId; 4]>,
    /// The lists after the first few that were [added](Self::add).
    later: BTreeSet<ListId>,
    /// The corners of a rectangle of the map that holds every block whose presence mattered.
    watched: Option<[IVec2; 2]>,
    /// Whether retail's search tested any portal.
    pub has_portals: bool,
    /// Whether the modern search left the rooms by an exit, and so had no need to look for other ways out.
    pub has_exit: bool,
}

impl Overlap {
    /// No lists, until `block` comes or goes.
    pub fn watching(block: BlockId) -> Self {
        Self { watched: Some([block.xy(); 2]), ..Self::default() }
    }

    /// Adds a list unless it has been added, and watches its block.
    pub fn add(&mut self, list: ListId) {
        if self.has(list) {
            return;
        }
        if self.lists.len() >= FEW_LISTS {
            self.later.insert(list);
        }
        self.lists.push(list);
        self.watch(list.block.xy());
    }

    /// Whether a list has been [added](Self::add).
    pub fn has(&self, list: ListId) -> bool {
        self.lists.iter().take(FEW_LISTS).any(|&known| known == list) || self.later.contains(&list)
    }

    /// Notes that the presence of the block at these map coordinates matters.
    pub fn watch(&mut self, block: IVec2) {
        self.watched = self.watched.map(|[min, max]| [min.min(block), max.max(block)]);
    }
}

impl Tables {
    /// Changes the settings. If the rules change, every object is listed afresh.
    pub fn set_settings(&mut self, settings: Settings) {
        self.settings = settings;
        if std::mem::replace(&mut self.parts.rules, self.settings.rules) == self.settings.rules {
            return;
        }
        self.blocks.reset_reach();
        self.flood_all_lamps();
        for object in (0..self.objects.row_count() as u32).map(ObjectIndex) {
            if self.objects.get(object).is_some_and(|object| object.leader.is_none()) {
                self.relink(object);
            }
        }
    }

    /// Moves one part of a placed object. Unless that changes the object's cells, the cost does not depend on how many
    /// parts it has.
    pub fn place_part(&mut self, object: ObjectIndex, index: usize, placement: Placement) {
        let row = &self.objects[object];
        let (Some(home), part) = (row.home, PartId(row.parts.start + index as u32)) else { return };
        let before = self.parts.placement[part.index()];
        self.parts.place(part, home.block(), home.point(), placement, &self.assets);
        let is_changed = match self.parts.rules {
            Rules::Modern => modern_overlap::is_changed_by(self, row, part.index(), before),
            Rules::Retail => overlap::is_changed_by(self, row, part.index(), before),
        };
        if is_changed {
            return self.relink(object);
        }
        let (lists, tiles) = (row.lists().len(), row.overlap.tiles.len());
        let parts = Span { start: part.0, end: part.0 + 1 };
        (0..lists).for_each(|list| self.put_in_list(self.objects[object].lists()[list], parts));
        (0..tiles).for_each(|tile| self.put_in_tile(self.objects[object].overlap.tiles[tile], parts));
    }

    /// The interior cell that a location names, or that it lies in if it names no cell.
    pub(super) fn room_of(&self, location: Location) -> Option<CellId> {
        let cell = location.cell().or_else(|| self.interior_at(location.block(), location.point()));
        cell.filter(|cell| cell.is_interior())
    }

    /// Finds the cells of an object and of its followers afresh.
    pub(super) fn relink(&mut self, object: ObjectIndex) {
        self.relink_alone(object);
        for follower in 0..self.objects[object].followers.len() {
            self.relink(self.objects[object].followers[follower]);
        }
    }

    // CPhysicsObj::add_shadows_to_cells
    pub(super) fn relink_alone(&mut self, object: ObjectIndex) {
        let row = &self.objects[object];
        if row.role != Role::Emitter {
            let room = row.home.and_then(|home| self.room_of(home));
            self.parts.home[row.parts.range()].fill(room);
        }
        let overlap = match (self.parts.rules, row.leader) {
            (Rules::Modern, _) => modern_overlap::find_overlap(self, row),
            (Rules::Retail, None) => overlap::find_overlap(self, row),
            (Rules::Retail, Some(leader)) => {
                Overlap { lists: self.objects[leader].overlap.lists.clone(), ..Overlap::default() }
            }
        };
        self.set_overlap(object, overlap);
    }

    /// Forgets that an object is in the lists of a block that has gone.
    pub(super) fn forget_lists(&mut self, object: ObjectIndex, block: BlockId) {
        let overlap = &mut self.objects.row_mut(object).overlap;
        overlap.lists.retain(|list| list.block != block);
        overlap.tiles.retain(|tile| tile.block != block);
    }

    /// The objects of other blocks whose cells may change now that `built` comes, each once.
    pub(super) fn objects_near(&self, built: &BuiltBlock) -> Vec<ObjectIndex> {
        let mut objects: Vec<_> = self.objects.watching(built.id()).collect();
        match self.parts.rules {
            Rules::Modern => {
                for block in overhung_by_rooms(built) {
                    objects.extend(self.objects.watching(block));
                    objects.extend(self.blocks.get(block).iter().flat_map(|block| &block.objects));
                }
            }
            Rules::Retail => {
                for doorways in built.doorways.chunk_by(|a, b| a.landcell == b.landcell) {
                    let landcell = doorways[0].landcell;
                    let Some(block) = landcell.id().and_then(|cell| self.blocks.get(cell.block())) else {
                        continue;
                    };
                    objects.extend(
                        block.lists[landcell.index()]
                            .iter()
                            .filter_map(|part| self.parts.object[part.index()]),
                    );
                }
            }
        }
        objects.sort_unstable();
        objects.dedup();
        objects
    }

    pub(super) fn set_overlap(&mut self, object: ObjectIndex, new: Overlap) {
        let row = self.objects.row_mut(object);
        let (old, identity, parts) = (std::mem::take(&mut row.overlap), row.identity, row.parts);
        if !parts.is_empty() {
            if old.lists != new.lists {
                old.lists.iter().for_each(|&list| self.take_from_list(list, parts));
            }
            new.lists.iter().for_each(|&list| self.put_in_list(list, parts));
            if old.tiles != new.tiles {
                old.tiles.iter().for_each(|&tile| self.take_from_tile(tile, parts));
            }
            new.tiles.iter().for_each(|&tile| self.put_in_tile(tile, parts));
        }
        if old.watched != new.watched {
            let is_own = |block| matches!(identity, Identity::Static(own, _) if own == block);
            let watched = |overlap: &Overlap| overlap.watched.into_iter().flat_map(blocks_in);
            for block in watched(&old).filter(|&block| !is_own(block)) {
                self.objects.watchers.remove(&(block, object));
            }
            for block in watched(&new).filter(|&block| !is_own(block)) {
                self.objects.watchers.insert((block, object));
            }
        }
        self.objects.row_mut(object).overlap = Overlap { later: BTreeSet::new(), ..new };
    }

    fn take_from_list(&mut self, list: ListId, parts: Span) {
        let block = self.blocks.get_mut(list.block).expect("lists of absent blocks are forgotten");
        let rank = self.parts.rank[parts.start as usize];
        let can_read_all = block.edit_list(list.row, |listed| listed.remove(rank, parts.len()));
        // A draw distance that is too great costs only time, so that of a crowded landcell can wait.
        if can_read_all && list.cell().is_none() {
            let landcell = list.row as usize;
            block.draw_distances.set(landcell, self.parts.draw_distance(block.lists[landcell].iter()));
        }
    }

    /// Lists parts of one object, or updates their bounds.
    fn put_in_list(&mut self, list: ListId, parts: Span) {
        let block = self.blocks.get_mut(list.block).expect("lists are found in present blocks");
        let mut reach = Aabb::NOWHERE;
        let bounds = parts.rows().map(|part| self.parts.bound(PartId(part), list.block)).inspect(|bound| {
            reach = reach.union(bound.bounds());
        });
        block.edit_list(list.row, |listed| listed.put(parts, self.parts.rank[parts.start as usize], bounds));
        if list.cell().is_none() {
            let (slot, landcell) = (block.slot.index(), list.row as usize);
            let draw_distance = self.parts.draw_distance(parts.rows().map(PartId));
            block.draw_distances.set(landcell, block.draw_distances.get(landcell).farthest(draw_distance));
            self.blocks.reach[slot] = self.blocks.reach[slot].union(reach);
        }
    }

    fn take_from_tile(&mut self, tile: TileId, parts: Span) {
        let block = self.blocks.get_mut(tile.block).expect("tiles of absent blocks are forgotten");
        block.tiles[usize::from(tile.index)].remove(self.parts.rank[parts.start as usize], parts.len());
    }

    fn put_in_tile(&mut self, tile: TileId, parts: Span) {
        let block = self.blocks.get_mut(tile.block).expect("tiles are found in present blocks");
        let bounds = parts.rows().map(|part| self.parts.bound(PartId(part), tile.block));
        block.tiles[usize::from(tile.index)].put(parts, self.parts.rank[parts.start as usize], bounds);
    }
}

/// The blocks beside its own that a block's rooms extend over or come near.
fn overhung_by_rooms(built: &BuiltBlock) -> impl Iterator<Item = BlockId> {
    let own = built.id();
    let rectangle = built.cells.bounds.iter().copied().reduce(Aabb::union).map(|hull| {
        [hull.min - PORTAL_REACH, hull.max + PORTAL_REACH]
            .map(|corner| Landcell::under(own, corner).block_xy().clamp(own.xy() - 1, own.xy() + 1))
    });
    rectangle.into_iter().flat_map(blocks_in).filter(move |&block| block != own)
}

/// The blocks of the map from one corner of a rectangle to the other.
pub(super) fn blocks_in([min, max]: [IVec2; 2]) -> impl Iterator<Item = BlockId> {
    let (min, max) = (min.max(IVec2::ZERO), max.min(IVec2::splat(u8::MAX.into())));
    (min.x..=max.x).flat_map(move |x| (min.y..=max.y).filter_map(move |y| BlockId::at(ivec2(x, y))))
}
