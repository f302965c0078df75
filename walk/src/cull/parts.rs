//! A cell's parts: which pass its views, at what level, and in what order.
//!
//! Retail measures and sorts every part and then tests each. The result is the same if the bounds of all
//! are tested first, eight at a time, and only those left are measured and sorted.

use fixedbitset::FixedBitSet;
use glam::{IVec2, Vec3, Vec4};

use super::{PartPick, Pick, Picks, Scene, SphereMasks};
use crate::assets::MeshRef;
use crate::flood::PlacedBlock;
use crate::frame::reset;
use crate::geometry::EPSILON;
use crate::tables::{BOUND_SLACK, Block, LANES, PartFlags, PartList, PartLod};
use crate::view::Cones;
use crate::{Billboard, MeshId, PartId, Settings, Sphere, Transform};

/// The way from the eye to a part.
#[derive(Clone, Copy)]
pub(super) struct ViewVector {
    pub distance: f32,
    toward: Vec3,
}

impl ViewVector {
    #[inline]
    pub fn along(toward: Vec3) -> Self {
        Self { distance: toward.length(), toward }
    }

    /// To a part's sort centre, or to its object's origin if that is far. `eye` is in the part's space.
    // CPhysicsObj::UpdateViewerDistance
    #[inline]
    pub fn of_part(lod: &PartLod, eye: Vec3, multiplier: f32) -> Self {
        // Render::SetDegradeLevelInternal
        let far = match (lod.flags.has(PartFlags::PARTICLE), multiplier >= 0.0) {
            (false, true) => 25.0 + 25.0 * multiplier,
            (false, false) => 25.0 + 17.0 * multiplier,
            (true, true) => 16.0 + 9.0 * multiplier,
            (true, false) => 16.0 + 8.0 * multiplier,
        };
        let to_origin = lod.origin - eye;
        Self::along(if to_origin.truncate().length() >= far { to_origin } else { lod.sort_center - eye })
    }

    fn heading(self) -> Vec3 {
        if self.distance <= EPSILON { Vec3::Z } else { self.toward / self.distance }
    }
}

/// A part at its degrade level.
#[derive(Clone, Copy)]
pub(super) struct SelectedLod {
    part: PartId,
    flags: PartFlags,
    pub level: usize,
    mesh: MeshId,
    billboard: Billboard,
    view_vector: ViewVector,
    /// Where the part's space is in the frame's.
    offset: Vec3,
}

impl SelectedLod {
    /// `None` if its level has no mesh.
    // GfxObjDegradeInfo::get_degrade
    #[inline]
    pub fn new(
        scene: &Scene<'_>,
        part: PartId,
        lod: &PartLod,
        view_vector: ViewVector,
        offset: Vec3,
    ) -> Option<Self> {
        let MeshRef { mesh, ladder } = lod.mesh_ref?;
        let selected =
            Self { part, flags: lod.flags, level: 0, mesh, billboard: Billboard::None, view_vector, offset };
        let Some(ladder) = ladder else { return Some(selected) };
        let levels = &scene.tables.assets.levels[ladder.index()];
        if lod.flags.has(PartFlags::PLAYER) {
            return Some(Self { mesh: levels[0].mesh?, ..selected });
        }
        let Settings { degrades, degrade_distance, degrade_multiplier: multiplier, .. } =
            scene.tables.settings;
        let excess = (view_vector.distance / lod.scale_z - degrade_distance).max(0.0);
        let holding = |[min, ideal, max]: [Vec4; 3]| {
            let limit = ideal + multiplier * if multiplier >= 0.0 { max - ideal } else { ideal - min };
            limit.cmpgt(Vec4::splat(excess)).bitmask() | u32::from(!degrades)
        };
        // Few ladders have more than four levels, and those are tested at once.
        let last = levels.len() - 1;
        let level = match holding(scene.tables.assets.first_limits[ladder.index()]) {
            0 if last > 4 => {
                (4..last).find(|&at| holding(levels[at].limits.map(Vec4::splat)) != 0).unwrap_or(last)
            }
            first => last.min(first.trailing_zeros() as usize),
        };
        Some(Self { level, mesh: levels[level].mesh?, billboard: levels[level].billboard, ..selected })
    }

    /// The frame that it is drawn in, in its own space.
    #[inline]
    fn draw_frame(&self, scene: &Scene<'_>) -> Transform {
        let frame = scene.tables.parts.placement[self.part.index()].transform;
        match self.billboard {
            Billboard::None => frame,
            billboard => {
                Transform { rotation: billboard.turn(frame.rotation, self.view_vector.heading()), ..frame }
            }
        }
    }

    /// Its drawing sphere, in the frame's space.
    #[inline]
    pub fn sphere(&self, scene: &Scene<'_>) -> Sphere {
        let scale = scene.tables.parts.placement[self.part.index()].scale;
        let sphere = scene.tables.assets.spheres[self.mesh.index()].placed(self.draw_frame(scene), scale);
        Sphere { center: sphere.center + self.offset, ..sphere }
    }

    /// Its pick, with its pose added to `picks` if it needs one.
    #[inline]
    pub fn to_pick(self, scene: &Scene<'_>, picks: &mut Picks) -> PartPick {
        let (parts, Self { part, mesh, flags, .. }) = (&scene.tables.parts, self);
        let mut pick =
            PartPick { part, mesh, object: parts.object[part.index()], pose: None, flags, fading: false };
        if flags.has(PartFlags::MOVING) || self.billboard != Billboard::None {
            let placement = &parts.placement[part.index()];
            (pick.pose, pick.fading) = (Some(picks.poses.len() as u32), placement.translucency > 0.0);
            picks.poses.push(placement.pose(self.draw_frame(scene).rotation, self.offset));
        }
        pick
    }
}

/// What kind of cell has its turn.
#[derive(Clone, Copy)]
pub(super) enum Setting {
    Interior,
    Landcell {
        /// The bearing of all its parts, if it is far.
        shared: Option<ViewVector>,
        window_center: IVec2,
    },
}

/// The scratch of a cell's turn.
#[derive(Default)]
pub(super) struct Sorter {
    masks: Vec<SphereMasks>,
    passed: Vec<PartPick>,
    /// For each of `passed`: its distance, inverted, over its row. Ascending is far to near, stably.
    keys: Vec<u64>,
    /// Which of its own parts the landcells of the block whose turn it is have picked. A second pick would only
    /// meet the stamp.
    picked: FixedBitSet,
}

impl Sorter {
    pub fn begin_block(&mut self, block: &Block) {
        reset(&mut self.picked, block.parts.len());
    }

    /// Tests the bounds of a list in the block at `offset`. Gives whether any may pass.
    #[inline]
    pub fn test_bounds(&mut self, scene: &Scene<'_>, offset: Vec3, list: &PartList, cones: &Cones) -> bool {
        let chunks = list.bounds().len();
        if self.masks.len() < chunks {
            self.masks.resize(chunks, SphereMasks::default());
        }
        let slack = (offset.abs() + scene.screen.eye.abs()).element_sum() * BOUND_SLACK;
        scene.kernels.spheres(list.bounds(), offset, slack, cones, &mut self.masks[..chunks]);
        self.masks[..chunks].iter().any(|mask| mask.touching != 0)
    }

    /// Picks the parts of the list that was last sifted, far to near.
    // RenderDeviceD3D::UpdateObjCell, CPhysicsPart::Draw
    #[inline]
    pub fn pick(
        &mut self,
        scene: &Scene<'_>,
        placed: &PlacedBlock<'_>,
        list: &PartList,
        cones: &Cones,
        setting: Setting,
        picks: &mut Picks,
    ) {
        let settings = &scene.tables.settings;
        let (shared, window_center) = match setting {
            Setting::Interior => (None, None),
            Setting::Landcell { shared, window_center } => (shared, Some(window_center)),
        };
        for (chunk, parts) in list.parts().chunks(LANES).enumerate() {
            let SphereMasks { mut touching, inside } = self.masks[chunk];
            while touching != 0 {
                let lane = touching.trailing_zeros();
                touching &= touching - 1;
                let part = parts[lane as usize];
                let own = part.0.wrapping_sub(placed.block.parts.start) as usize;
                let is_tracked = window_center.is_some() && own < placed.block.parts.len();
                if is_tracked && self.picked.contains(own) {
                    continue;
                }
                let lod = &scene.tables.parts.lod[part.index()];
                let mut offset = placed.offset;
                if lod.block != placed.block.id() {
                    // A block at reduced detail has no objects, even where they overhang a full one.
                    if window_center.is_some_and(|center| {
                        (lod.block.xy() - center).abs().max_element() > settings.detail_radius.into()
                    }) {
                        continue;
                    }
                    offset = lod.block.offset_from(scene.screen.block);
                }
                let view_vector = shared.unwrap_or_else(|| {
                    ViewVector::of_part(lod, scene.screen.eye - offset, settings.degrade_multiplier)
                });
                let Some(selected) = SelectedLod::new(scene, part, lod, view_vector, offset) else {
                    continue;
                };
                if lod.flags.has(PartFlags::PLAYER) {
                    // Never stamped, so submitted for every view that it passes.
                    cones
                        .passes(selected.sphere(scene))
                        .filter(|&passes| passes)
                        .for_each(|_| self.add(scene, selected, shared.is_none(), picks));
                } else if inside >> lane & 1 != 0 || cones.admit(selected.sphere(scene)) {
                    if is_tracked {
                        self.picked.insert(own);
                    }
                    self.add(scene, selected, shared.is_none(), picks);
                }
            }
        }
        self.flush(picks);
    }

    /// Picks a part at once, or holds it for the next flush if the order is `by_distance`.
    #[inline(always)]
    pub fn add(&mut self, scene: &Scene<'_>, selected: SelectedLod, by_distance: bool, picks: &mut Picks) {
        let pick = selected.to_pick(scene, picks);
        if by_distance {
            self.keys
                .push(u64::from(!selected.view_vector.distance.to_bits()) << 32 | self.passed.len() as u64);
            self.passed.push(pick);
        } else {
            picks.steps.push(Pick::Part(pick));
        }
    }

    /// Picks the parts that are held, far to near, and in the order added where they tie.
    // CShadowPart::insertion_sort
    #[inline]
    pub fn flush(&mut self, picks: &mut Picks) {
        if self.keys.is_empty() {
            return;
        }
        self.keys.sort_unstable();
        picks.steps.extend(self.keys.drain(..).map(|key| Pick::Part(self.passed[key as u32 as usize])));
        self.passed.clear();
    }
}
