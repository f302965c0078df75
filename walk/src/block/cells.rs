//! The table of a block's interior cells.

use fixedbitset::FixedBitSet;
use glam::Vec3;

use super::volume::box_planes;
use super::{CellDesc, ObjectDesc, Partition, PartitionNode, Portals, Target, Volume};
use crate::bvh::Bvh;
use crate::invalid::checked_transform;
use crate::{Aabb, CellId, CellIndex, Invalid, Mesh, Plane, PortalIndex, Span, Sphere, Transform, require};

/// The cells that a flood may enter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stab {
    /// Every cell that a chain of portals leads to.
    Chained,
    /// These, in ascending order and each once.
    Listed(Box<[CellIndex]>),
}

impl Stab {
    /// Whether it holds a cell that a chain of portals is known to lead to.
    #[inline]
    pub fn admits(&self, cell: CellIndex) -> bool {
        match self {
            Self::Chained => true,
            Self::Listed(cells) => cells.binary_search(&cell).is_ok(),
        }
    }
}

/// Columns by [`CellIndex`], in ascending order of number.
#[derive(Clone, Debug, Default)]
pub struct Cells {
    /// Its number in the block.
    pub number: Vec<u16>,
    /// Where its space sits in the block's.
    pub transform: Vec<Transform>,
    /// Its shell, in its own space.
    pub shell: Vec<Option<Mesh>>,
    /// Its rows of the portal table.
    pub portals: Vec<Span>,
    /// Its stab list.
    pub stab: Vec<Stab>,
    /// Whether the landscape is kept while the eye is in it.
    pub seen_outside: Vec<bool>,
    /// The space it takes up.
    pub volume: Vec<Volume>,
    /// A sphere round its shell and portals, in the block's space.
    pub sphere: Vec<Sphere>,
    /// The box of its shell, portals and given volume, in the block's space. With neither shell nor volume, it
    /// holds the cell's static objects too. The cell contains no point outside it but in the gaps behind portals.
    pub bounds: Vec<Aabb>,
    /// The first cell of its [zone](crate::Zone), or `None` for the zone of the outdoors.
    pub zone: Vec<Option<CellIndex>>,
    /// Whether the outdoors could see it only through portals: all of it is under the land, or inside the shell
    /// of a building that leads to it.
    pub is_covered: Vec<bool>,
    /// Whether it is covered and overlaps no other room that fits. It is then in the zone of the outdoors, unless the
    /// next block's land may run through it.
    pub fits_outdoors: Vec<bool>,
    /// The building whose portals lead to it. If several do, the one that encloses it.
    pub building: Vec<Option<u32>>,
    /// Whether `partition` gives its shape. It is then covered, and in the zone of the outdoors.
    pub is_partitioned: Vec<bool>,
    /// The block's partition, which is not a column.
    pub partition: Partition,
    /// Over `bounds`.
    bvh: Bvh,
    hull: Aabb,
}

impl Cells {
    /// Every row.
    pub fn indices(&self) -> impl Iterator<Item = CellIndex> + use<> {
        (0..self.number.len() as u32).map(CellIndex)
    }

    /// The row of the cell with this number.
    pub fn index_of(&self, number: u16) -> Option<CellIndex> {
        self.number.binary_search(&number).ok().map(|row| CellIndex(row as u32))
    }

    /// The box of all their `bounds`.
    pub fn hull(&self) -> Aabb {
        self.hull
    }

    /// The cells whose `bounds` meet a box in the block's space, in a fixed order.
    pub fn meeting(&self, bounds: Aabb) -> impl Iterator<Item = CellIndex> {
        self.bvh
            .meeting(bounds)
            .map(CellIndex)
            .filter(move |cell| self.bounds[cell.index()].meets(bounds, 0.0))
    }

    /// A cell's portals.
    #[inline]
    pub fn portals_of(&self, cell: CellIndex) -> impl Iterator<Item = PortalIndex> + Clone + use<> {
        self.portals[cell.index()].rows().map(PortalIndex)
    }

    /// Whether a cell is all that lies in front of its [`hull_planes`](Self::hull_planes).
    pub(super) fn hull_is_cell(&self, cell: CellIndex) -> bool {
        let row = cell.index();
        !self.is_partitioned[row] && (self.volume[row].convex || self.shell[row].is_none())
    }

    /// The inward planes of a convex hull of a cell, in the block's space.
    pub(super) fn hull_planes(&self, cell: CellIndex) -> Vec<Plane> {
        let row = cell.index();
        self.volume[row].placed_planes(self.transform[row]).chain(box_planes(self.bounds[row], 0.0)).collect()
    }

    /// Marks `seed` and every cell that a chain of portals leads to from it. `pending` is scratch.
    pub fn mark_chained(
        &self,
        portals: &Portals,
        seed: CellIndex,
        marks: &mut FixedBitSet,
        pending: &mut Vec<CellIndex>,
    ) {
        marks.clear();
        marks.grow(self.number.len());
        marks.insert(seed.index());
        pending.push(seed);
        while let Some(cell) = pending.pop() {
            for link in &portals.link[self.portals[cell.index()].range()] {
                if let Target::Cell(next) = link.to
                    && !marks.put(next.index())
                {
                    pending.push(next);
                }
            }
        }
    }

    /// The stab list with these cell numbers, less those that the block lacks.
    pub(super) fn stab_of(&self, visible: Option<&Vec<u16>>) -> Stab {
        let Some(numbers) = visible else { return Stab::Chained };
        let mut cells: Vec<_> = numbers.iter().filter_map(|&number| self.index_of(number)).collect();
        cells.sort_unstable();
        cells.dedup();
        Stab::Listed(cells.into())
    }

    /// The cell table, with the cells' portals appended to `portals`.
    pub(super) fn build(mut descs: Vec<CellDesc>, portals: &mut Portals) -> Result<Self, Invalid> {
        descs.sort_by_key(|desc| desc.number);
        let mut cells = Self { number: descs.iter().map(|desc| desc.number).collect(), ..Self::default() };
        for (row, desc) in descs.iter().enumerate() {
            let item = format_args!("cell {:04X}", desc.number);
            require!(
                CellId::INTERIOR_NUMBERS.contains(&desc.number),
                item,
                "is not an interior number; use 0100 to FFFD"
            );
            require!(
                cells.number.get(row + 1) != Some(&desc.number),
                item,
                "is described twice; give each cell its own number"
            );
            cells.push(desc, portals).map_err(|fault| fault.within(item))?;
        }
        for (cell, desc) in cells.indices().zip(&descs) {
            portals.match_backs(cells.portals[cell.index()], &desc.portals, Target::Cell(cell), &cells);
        }
        let leads_outside = cells.leading_outside(portals);
        cells.seen_outside = descs
            .iter()
            .zip(leads_outside)
            .map(|(desc, default)| desc.seen_outside.unwrap_or(default))
            .collect();
        Ok(cells)
    }

    /// Checks the block's partition, and makes it the shape of the cells that it names.
    pub(super) fn set_partition(&mut self, nodes: Vec<PartitionNode>) -> Result<(), Invalid> {
        (self.partition, self.is_partitioned) = Partition::checked(nodes, self)?;
        for (volume, &is_partitioned) in self.volume.iter_mut().zip(&self.is_partitioned) {
            volume.convex &= !is_partitioned;
        }
        Ok(())
    }

    /// Completes `bounds` with the block's objects, and builds the tree over them.
    pub(super) fn finish_bounds(&mut self, objects: &[ObjectDesc]) {
        for object in objects {
            let Some(row) = object.cell.and_then(|number| self.index_of(number)).map(CellIndex::index) else {
                continue;
            };
            if self.shell[row].is_none() && !self.volume[row].is_given {
                for part in &object.model.parts {
                    let affine = (object.transform * part.transform).to_affine(part.scale);
                    self.bounds[row] =
                        self.bounds[row].union(part.mesh.nearest().bounds().transformed(affine));
                }
            }
        }
        self.bvh = Bvh::new(&self.bounds);
        self.hull = self.bounds.iter().copied().reduce(Aabb::union).unwrap_or_default();
    }

    fn push(&mut self, desc: &CellDesc, portals: &mut Portals) -> Result<(), Invalid> {
        let transform = checked_transform(desc.transform)?;
        let rows = portals.push(&desc.portals, transform, self)?;
        let shell_corners = desc.shell.iter().flat_map(|shell| shell.bounds().corners());
        let outline =
            shell_corners.chain(desc.portals.iter().flat_map(|portal| portal.polygon.iter().copied()));
        let volume = Volume::of_cell(desc, outline.clone(), portals, rows)?;
        let mut placed = outline.clone().map(|point| transform.apply(point)).peekable();
        let placed =
            if placed.peek().is_some() { Aabb::around(placed) } else { Aabb::around([transform.position]) };
        self.bounds.push(volume.placed_bounds(transform, placed));
        self.volume.push(volume);
        self.sphere.push(Sphere::around(outline).placed(transform, Vec3::ONE));
        self.stab.push(self.stab_of(desc.visible.as_ref()));
        self.transform.push(transform);
        self.shell.push(desc.shell.clone());
        self.portals.push(rows);
        Ok(())
    }

    /// For each cell, whether it or a cell that a chain of portals leads to has an exit.
    fn leading_outside(&self, portals: &Portals) -> Vec<bool> {
        let mut entered_from = vec![Vec::new(); self.number.len()];
        let mut pending = Vec::new();
        for (row, rows) in self.portals.iter().enumerate() {
            for link in &portals.link[rows.range()] {
                match link.to {
                    Target::Cell(to) => entered_from[to.index()].push(row),
                    Target::Outside => pending.push(row),
                    Target::Missing(_) => {}
                }
            }
        }
        let mut leads = vec![false; self.number.len()];
        while let Some(row) = pending.pop() {
            leads[row] = true;
            pending.append(&mut entered_from[row]);
        }
        leads
    }
}
