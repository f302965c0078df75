//! A cell's parts: which pass its views, at what level, and how far away.
//!
//! Retail measures and sorts every part and then tests each. The result is the same if the bounds of all
//! are tested first, eight at a time, and only those left are measured and sorted.

use fixedbitset::FixedBitSet;
use glam::{IVec2, Vec3};

use crate::CellId;
use crate::frame::reset;
use crate::tables::{Block, LANES, PartFlags, PartList};
use crate::visibility::lod::{SelectedLod, ViewVector};
use crate::visibility::{Cones, PartOutcome, PlacedBlock, Scene, Seen, SeenPart, SphereMasks};

/// What kind of cell a list is of.
#[derive(Clone, Copy)]
pub(super) enum CellKind {
    Interior(CellId),
    Landcell {
        /// The view vector of all its parts, if it is far.
        shared: Option<ViewVector>,
        /// The map coordinates of the block that the detail radius counts from.
        center: IVec2,
    },
}

/// The scratch for culling one list after another.
#[derive(Default)]
pub(super) struct PartCuller {
    masks: Vec<SphereMasks>,
    /// The parts that have passed and wait to be sorted.
    passed: Vec<SeenPart>,
    /// For each of `passed`: its distance, inverted, over its row. Ascending is far to near, stably.
    keys: Vec<u64>,
    /// Which of the block's own parts its landcells have already given. Each is given once.
    given: FixedBitSet,
}

impl PartCuller {
    pub fn begin_block(&mut self, block: &Block) {
        reset(&mut self.given, block.parts.len());
    }

    /// Tests the bounds of a list in the block at `offset`. Gives whether any may pass.
    #[inline]
    pub fn test_bounds(&mut self, scene: &Scene<'_>, offset: Vec3, list: &PartList, cones: &Cones) -> bool {
        cones.test_list(scene, offset, list, &mut self.masks).iter().any(|mask| mask.touching != 0)
    }

    /// Adds the parts that pass, of the list whose bounds were tested last, far to near.
    // RenderDeviceD3D::UpdateObjCell, CPhysicsPart::Draw
    #[inline]
    pub fn cull(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        list: &PartList,
        cones: &Cones,
        kind: CellKind,
        seen: &mut Seen,
    ) {
        let settings = &scene.tables.settings;
        let (room, shared, center) = match kind {
            CellKind::Interior(cell) => (Some(cell), None, None),
            CellKind::Landcell { shared, center } => (None, shared, Some(center)),
        };
        for (chunk, parts) in list.parts().chunks(LANES).enumerate() {
            let SphereMasks { mut touching, inside } = self.masks[chunk];
            while touching != 0 {
                let lane = touching.trailing_zeros();
                touching &= touching - 1;
                let part = parts[lane as usize];
                let own = part.0.wrapping_sub(placed.block.parts.start) as usize;
                let is_given_once = center.is_some() && own < placed.block.parts.len();
                if is_given_once && self.given.contains(own) {
                    continue;
                }
                let lod = &scene.tables.parts.lod[part.index()];
                let mut offset = placed.offset;
                if lod.block != placed.block.id() {
                    // A block at reduced detail has no objects, even where they overhang a full one.
                    let ring = |center: IVec2| (lod.block.xy() - center).abs().max_element();
                    if center.is_some_and(|center| ring(center) > settings.detail_radius.into()) {
                        continue;
                    }
                    offset = lod.block.offset_from(scene.screen.block);
                }
                let view_vector = shared.unwrap_or_else(|| {
                    ViewVector::of_part(lod, scene.screen.eye - offset, settings.degrade_multiplier)
                });
                let Some(selected) = SelectedLod::new(scene, part, lod, view_vector, offset) else {
                    seen.note_part(scene, part, room, PartOutcome::Degraded);
                    continue;
                };
                if lod.flags.has(PartFlags::PLAYER) {
                    // The player is given once for every view that it passes.
                    for _ in cones.passes(selected.sphere(scene)).filter(|&passes| passes) {
                        self.add(scene, selected, room, shared.is_none(), seen);
                    }
                } else if inside >> lane & 1 != 0 || cones.admit(selected.sphere(scene)) {
                    if is_given_once {
                        self.given.insert(own);
                    }
                    self.add(scene, selected, room, shared.is_none(), seen);
                }
            }
        }
        self.add_sorted(seen);
    }

    /// Adds a part at once, or holds it back if the order is `by_distance`.
    #[inline(always)]
    fn add(
        &mut self,
        scene: &Scene<'_>,
        selected: SelectedLod,
        room: Option<CellId>,
        by_distance: bool,
        seen: &mut Seen,
    ) {
        seen.note_part(scene, selected.part, room, PartOutcome::Seen);
        let part = selected.to_seen(scene, seen);
        if by_distance {
            self.keys.push(u64::from(!part.distance.to_bits()) << 32 | self.passed.len() as u64);
            self.passed.push(part);
        } else {
            seen.parts.push(part);
        }
    }

    /// Adds the parts that were held back, far to near, and in the list's order where they tie.
    // CShadowPart::insertion_sort
    #[inline]
    fn add_sorted(&mut self, seen: &mut Seen) {
        if self.keys.is_empty() {
            return;
        }
        self.keys.sort_unstable();
        seen.parts.extend(self.keys.drain(..).map(|key| self.passed[key as u32 as usize]));
        self.passed.clear();
    }
}
