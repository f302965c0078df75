//! The blocks that are present, by slot and by place on the map.

use glam::{IVec2, Vec3, ivec2, vec3};

use super::draw_distance::DrawDistances;
use super::rows::Rows;
use super::{PartList, TILES, Tile};
use crate::assets::{next_serial, put};
use crate::block::Doorway;
use crate::ids::set_bits;
use crate::{
    Aabb, BLOCK_SIZE, BlockId, BlockSlot, BuiltBlock, CellId, CellIndex, Landcell, ObjectIndex, PartId, Span,
};

const NO_SLOT: u16 = u16::MAX;

/// One of a block's part lists: those of its 64 landcells, then those of its interior cells.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ListId {
    /// The block.
    pub block: BlockId,
    /// The row of [`Block::lists`].
    pub row: u32,
}

impl ListId {
    /// The list of an interior cell.
    #[inline]
    pub fn of_room(block: BlockId, cell: CellIndex) -> Self {
        Self { block, row: 64 + cell.0 }
    }

    /// The interior cell that it is the list of, or `None` for a landcell's.
    #[inline]
    pub fn cell(self) -> Option<CellIndex> {
        self.row.checked_sub(64).map(CellIndex)
    }
}

/// A block in a world: what was built, and the rows that it was given.
pub struct Block {
    /// Its own tables.
    pub built: BuiltBlock,
    /// Its row of the block table.
    pub slot: BlockSlot,
    /// Its parts: the terrain, each cell's shell, each building's shell, then its objects' parts.
    pub parts: Span,
    /// Where its cells start in the sets of visible cells.
    pub first_cell: u32,
    /// Its static objects, in order.
    pub objects: Vec<ObjectIndex>,
    /// The parts that each landcell lists, then each interior cell.
    pub lists: Vec<PartList>,
    /// A bit for each landcell that has a building or lists a part.
    pub busy_landcells: u64,
    /// A bit for each landcell that has a building.
    pub(crate) built_on: u64,
    /// How far the parts that each landcell lists are drawn.
    pub(crate) draw_distances: DrawDistances,
    /// How many parts its landcells list in all.
    pub outdoor_entries: usize,
    /// Under modern rules, each part that its landcells list, once.
    pub(super) tiles: [Tile; TILES],
    /// Tells it from every block before it, which have lesser ones.
    pub serial: u64,
    has_outdoors: bool,
}

impl Block {
    /// Its square of the map.
    #[inline]
    pub fn id(&self) -> BlockId {
        self.built.id
    }

    /// The id of one of its interior cells.
    #[inline]
    pub fn cell_id(&self, cell: CellIndex) -> CellId {
        self.id().cell(self.built.cells.number[cell.index()])
    }

    /// The part that its terrain is drawn as. Without terrain it has no mesh.
    #[inline]
    pub fn terrain_part(&self) -> PartId {
        PartId(self.parts.start)
    }

    /// The part that a cell's shell is drawn as. Without a shell it has no mesh.
    #[inline]
    pub fn shell_part(&self, cell: CellIndex) -> PartId {
        PartId(self.parts.start + 1 + cell.0)
    }

    /// The part that a building's shell is drawn as.
    #[inline]
    pub fn building_part(&self, building: u32) -> PartId {
        PartId(self.parts.start + 1 + self.built.cells.number.len() as u32 + building)
    }

    /// The parts that an interior cell lists.
    #[inline]
    pub fn interior_list(&self, cell: CellIndex) -> &PartList {
        &self.lists[64 + cell.index()]
    }

    /// Its tiles that have a part that shows, and whose landcells have their bits in `landcells`.
    #[inline]
    pub(crate) fn tiles(&self, landcells: u64) -> impl Iterator<Item = &Tile> + Clone {
        let indices = (0..TILES).filter(move |&index| Tile::landcells(index) & landcells != 0);
        indices.map(|index| &self.tiles[index]).filter(|tile| tile.bounds != Aabb::NOWHERE)
    }

    /// The indices of the buildings of the landcells that have their bit in `landcells`.
    #[inline]
    pub(crate) fn buildings_on(&self, landcells: u64) -> impl Iterator<Item = u32> {
        set_bits(self.built_on & landcells).flat_map(|landcell| self.built.buildings_in(landcell)).copied()
    }

    /// The id of the cell that has one of its lists.
    pub fn cell_of_list(&self, row: u32) -> CellId {
        row.checked_sub(64).map_or(self.id().cell(row as u16 + 1), |cell| self.cell_id(CellIndex(cell)))
    }

    /// Its lowest-numbered cell that contains a point in its space.
    pub fn cell_at(&self, point: Vec3) -> Option<CellIndex> {
        self.built.cells.at(&self.built.portals, point)
    }

    /// The box of a building's shell in the block's space, if it sticks out of the block's square or above
    /// the heights at which its land counts as in view.
    pub fn overhang(&self, building: u32) -> Option<Aabb> {
        let building = &self.built.buildings[building as usize];
        let hull = building.shell.bounds().transformed(building.transform.to_affine(Vec3::ONE));
        let [_, ceiling] = z_range(&self.built);
        let is_within = hull.min.truncate().min_element() >= 0.0
            && hull.max.cmple(vec3(BLOCK_SIZE, BLOCK_SIZE, ceiling)).all();
        (!is_within).then_some(hull)
    }

    /// Changes one of its lists, and keeps the summaries true.
    pub(super) fn edit_list<T>(&mut self, row: u32, edit: impl FnOnce(&mut PartList) -> T) -> T {
        let list = &mut self.lists[row as usize];
        let before = list.len();
        let outcome = edit(list);
        if row < 64 {
            self.outdoor_entries = self.outdoor_entries + list.len() - before;
            let others = self.busy_landcells & !(1 << row);
            self.busy_landcells = others | self.built_on | u64::from(!list.is_empty()) << row;
        }
        outcome
    }

    /// A box that holds its overhanging buildings.
    fn overhangs(&self) -> Aabb {
        let overhangs = (0..self.built.buildings.len() as u32).filter_map(|building| self.overhang(building));
        overhangs.fold(Aabb::NOWHERE, Aabb::union)
    }
}

/// The block table.
pub struct Blocks {
    /// By `0xXXYY`: the block's slot.
    map: Box<[u16]>,
    rows: Vec<Option<Box<Block>>>,
    free: Vec<BlockSlot>,
    cell_rows: Rows,
    /// By slot: the heights between which its land counts as in view, in metres.
    pub z_range: Vec<[f32; 2]>,
    /// By slot: a box in its space that holds whatever may stick out of its square and those heights: its
    /// [overhanging](Block::overhang) buildings and the bounds that its landcells list. It shrinks only when the rules change.
    pub reach: Vec<Aabb>,
    with_outdoors: usize,
    with_partitions: usize,
    /// Changes whenever a block comes or goes. No block has a greater serial.
    pub revision: u64,
}

impl Default for Blocks {
    fn default() -> Self {
        Self {
            map: vec![NO_SLOT; 1 << 16].into(),
            rows: Vec::new(),
            free: Vec::new(),
            cell_rows: Rows::default(),
            z_range: Vec::new(),
            reach: Vec::new(),
            with_outdoors: 0,
            with_partitions: 0,
            revision: 0,
        }
    }
}

impl Blocks {
    /// The slot of a block, if it is present.
    #[inline]
    pub fn slot_of(&self, id: BlockId) -> Option<BlockSlot> {
        let slot = self.map[usize::from(id.to_bits())];
        (slot != NO_SLOT).then_some(BlockSlot(slot.into()))
    }

    /// The block in a slot, if any.
    #[inline]
    pub fn in_slot(&self, slot: BlockSlot) -> Option<&Block> {
        self.rows.get(slot.index())?.as_deref()
    }

    /// A block, if it is present.
    #[inline]
    pub fn get(&self, id: BlockId) -> Option<&Block> {
        self.in_slot(self.slot_of(id)?)
    }

    /// A block, if it is present, for opening and closing its portals.
    pub fn get_mut(&mut self, id: BlockId) -> Option<&mut Block> {
        let slot = self.slot_of(id)?;
        self.rows[slot.index()].as_deref_mut()
    }

    /// Every block, in order of slot.
    pub fn iter(&self) -> impl Iterator<Item = &Block> {
        self.rows.iter().filter_map(Option::as_deref)
    }

    /// Those of the block at these map coordinates and its eight neighbours that are present, in order of id.
    pub fn around(&self, center: IVec2) -> impl Iterator<Item = &Block> {
        (0..9).filter_map(move |step| self.get(BlockId::at(center + ivec2(step / 3 - 1, step % 3 - 1))?))
    }

    /// The building portals that can be reached from a landcell, each with its block.
    pub fn doorways_at(&self, landcell: Landcell) -> impl Iterator<Item = (&Block, Doorway)> {
        self.around(landcell.block_xy())
            .flat_map(move |block| block.built.doorways_at(landcell).map(move |&doorway| (block, doorway)))
    }

    /// Whether any block has terrain, buildings or static outdoor objects.
    pub fn have_outdoors(&self) -> bool {
        self.with_outdoors > 0
    }

    /// Whether any block has a partition.
    #[inline]
    pub fn have_partitions(&self) -> bool {
        self.with_partitions > 0
    }

    /// Every slot is below this.
    pub fn slot_count(&self) -> usize {
        self.rows.len()
    }

    /// Every row in a set of visible cells is below this.
    pub fn cell_row_count(&self) -> usize {
        self.cell_rows.len()
    }

    /// Adds a block that is not present, with empty lists.
    pub(super) fn insert(&mut self, built: BuiltBlock, parts: Span, objects: Vec<ObjectIndex>) {
        let slot = self.free.pop().unwrap_or(BlockSlot(self.rows.len() as u32));
        let cells = &built.cells;
        self.revision = next_serial();
        let built_on = built.buildings.iter().fold(0, |bits, building| bits | 1 << building.landcell);
        let block = Block {
            slot,
            parts,
            objects,
            first_cell: self.cell_rows.take(cells.number.len()).start,
            lists: vec![PartList::default(); 64 + cells.number.len()],
            busy_landcells: built_on,
            built_on,
            draw_distances: DrawDistances::EMPTY,
            outdoor_entries: 0,
            tiles: Default::default(),
            serial: self.revision,
            has_outdoors: built.has_outdoors(),
            built,
        };
        self.with_partitions += usize::from(!block.built.cells.partition.is_empty());
        self.with_outdoors += usize::from(block.has_outdoors);
        self.map[usize::from(block.id().to_bits())] = slot.0 as u16;
        put(&mut self.z_range, slot.0, z_range(&block.built));
        put(&mut self.reach, slot.0, block.overhangs());
        put(&mut self.rows, slot.0, Some(Box::new(block)));
    }

    /// Takes the bounds of all lists out of `reach`, before they are listed afresh.
    pub(super) fn reset_reach(&mut self) {
        for block in self.rows.iter().flatten() {
            self.reach[block.slot.index()] = block.overhangs();
        }
    }

    pub(super) fn remove(&mut self, id: BlockId) -> Option<Box<Block>> {
        let slot = self.slot_of(id)?;
        let block = self.rows[slot.index()].take()?;
        self.map[usize::from(id.to_bits())] = NO_SLOT;
        self.free.push(slot);
        self.cell_rows.give_back(Span {
            start: block.first_cell,
            end: block.first_cell + block.built.cells.number.len() as u32,
        });
        self.with_partitions -= usize::from(!block.built.cells.partition.is_empty());
        self.with_outdoors -= usize::from(block.has_outdoors);
        self.revision = next_serial();
        Some(block)
    }
}

impl std::ops::Index<BlockSlot> for Blocks {
    type Output = Block;

    #[inline]
    fn index(&self, slot: BlockSlot) -> &Block {
        self.in_slot(slot).expect("a slot in use holds a block")
    }
}

/// Retail also bounds its test by the heights 0 and 1000. For land within 0 to 800 m that only raises a
/// floor below 0, so the bounds are folded in here; other land is not bound by them.
// CLandBlock::get_land_limits, Render::get_pt_limit
fn z_range(block: &BuiltBlock) -> [f32; 2] {
    let Some(terrain) = &block.terrain else { return [f32::NEG_INFINITY, f32::INFINITY] };
    let (floor, ceiling) = (terrain.lowest - 1.0, terrain.highest + 200.0);
    let in_retail_band = terrain.lowest >= 0.0 && terrain.highest <= 800.0;
    [if in_retail_band { floor.max(0.0) } else { floor }, ceiling]
}
