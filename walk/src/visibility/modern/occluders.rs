//! Choosing a frame's occluders: what is large on the screen, and is surely drawn solid and uncut.

use fixedbitset::FixedBitSet;
use glam::Affine3A;

use super::outdoors::{is_terrain_in_view, test_building};
use super::parts::{Candidate, test_part};
use super::start::has_rays_from_eye;
use super::{Inputs, zone_of};
use crate::frame::reset;
use crate::tables::{PartFlags, PartList};
use crate::visibility::lod::SelectedLod;
use crate::visibility::{Cones, PlacedBlock, Rect, SphereMasks};
use crate::{Aabb, CellId, Mesh, MeshId, PartId, Sphere, Tables, Zone};

/// An occluder's opaque faces, laid out as a square, are at least this share of the picture high.
const LEAST_SHARE: f32 = 1.0 / 4.0;

/// What an occluder's mesh is.
#[derive(Clone, Copy)]
enum Source {
    /// A part's, at its level of detail.
    Part(MeshId),
    /// One of the host's, which is not drawn.
    Host(u64),
}

/// A mesh that is given to the buffer.
#[derive(Clone, Copy)]
pub(super) struct Occluder {
    source: Source,
    /// From the mesh's space to the frame's.
    pub transform: Affine3A,
    /// Whether it hides things. If not, it is here to be culled by clusters.
    pub occludes: bool,
    /// Whether it is kept or culled as one.
    pub is_whole: bool,
}

/// A frame's occluders, and the scratch that chooses them.
#[derive(Default)]
pub(super) struct Occluders {
    all: Vec<Occluder>,
    /// By part: whether it is among them, and if so its number.
    is_chosen: FixedBitSet,
    numbers: Vec<u32>,
    /// A few rectangles that cover the portals between zones. What lies in one may be cut away.
    cut_views: Vec<Rect>,
    cones: Cones,
    masks: Vec<SphereMasks>,
}

impl Occluders {
    /// Each once, in an order that depends neither on the threads nor on how the blocks came.
    #[inline]
    pub fn all(&self) -> &[Occluder] {
        &self.all
    }

    /// A part's place among them.
    #[inline]
    pub fn number_of(&self, part: PartId) -> Option<usize> {
        self.is_chosen.contains(part.index()).then(|| self.numbers[part.index()] as usize)
    }

    pub fn choose(&mut self, inputs: &Inputs<'_>) {
        framewalk_jobs::zone!("occluders");
        let (scene, tables) = (inputs.scene, inputs.scene.tables);
        self.all.clear();
        reset(&mut self.is_chosen, tables.parts.row_count());
        self.numbers.resize(tables.parts.row_count(), 0);
        self.find_cut_views(inputs);
        self.choose_indoors(inputs);
        self.choose_outdoors(inputs);
        for (&id, host) in &tables.occluders {
            let transform =
                Affine3A::from_translation(host.block.offset_from(scene.screen.block)) * host.transform;
            // Taken whole, a mesh with more polygons than the buffer has room for would hide nothing.
            let is_whole = host.mesh.clusters().clusters().is_empty();
            self.all.push(Occluder { source: Source::Host(id), transform, occludes: true, is_whole });
        }
    }

    /// The root's flood has found its own portals between zones. The look-ins have not yet, so all of theirs count.
    fn find_cut_views(&mut self, inputs: &Inputs<'_>) {
        let Inputs { scene, start, root, .. } = *inputs;
        self.cut_views.clear();
        if !has_rays_from_eye(scene.screen) || root.has_all_rooms {
            return;
        }
        start.seen.zone_portals().for_each(|portal| portal.view.add_to(&mut self.cut_views));
        for to_cull in root.blocks.iter().filter(|block| block.has_objects && block.landcells & 1 != 0) {
            let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[to_cull.slot]);
            for &portal in &placed.block.built.zone_portals {
                let polygon = placed.portals.placed_polygon(portal);
                let is_at_eye = Aabb::around(polygon.iter().copied())
                    .meets(Aabb::around([placed.eye]), crate::ROOT_SLACK);
                let outline = if is_at_eye {
                    Rect::viewport(scene.screen)
                } else {
                    root.frustum.rect_around(polygon, placed.offset)
                };
                if let Some(view) = outline.intersection(Rect::viewport(scene.screen)) {
                    view.add_to(&mut self.cut_views);
                }
            }
        }
    }

    fn choose_indoors(&mut self, inputs: &Inputs<'_>) {
        let Inputs { scene, start, root, .. } = *inputs;
        for (room, &view) in start.rooms.iter().zip(&root.room_views) {
            let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[room.block]);
            let (block, zone) = (placed.block, zone_of(placed.block, room.cell));
            self.consider_fixed(inputs, block.shell_part(room.cell), zone);
            let mut cones = std::mem::take(&mut self.cones);
            cones.clear();
            cones.push(root.frustum.planes(view));
            self.consider_list(
                inputs,
                &placed,
                block.interior_list(room.cell),
                &cones,
                Some(block.cell_id(room.cell)),
                zone,
            );
            self.cones = cones;
        }
    }

    fn choose_outdoors(&mut self, inputs: &Inputs<'_>) {
        let Inputs { scene, root, .. } = *inputs;
        for to_cull in root.blocks.iter().filter(|block| block.landcells & 1 != 0) {
            let placed = PlacedBlock::new(scene.screen, &scene.tables.blocks[to_cull.slot]);
            let block = placed.block;
            // Ground that is all below the eye fills much of the picture, and hides little that stands on it.
            let rises = block.built.terrain.as_ref().is_some_and(|land| land.highest > scene.screen.eye.z);
            if rises && to_cull.is_land_in_view && is_terrain_in_view(inputs, &placed) {
                self.consider_fixed(inputs, block.terrain_part(), Zone::OUTDOORS);
            }
            if !to_cull.has_objects {
                continue;
            }
            for (number, building) in (0..).zip(&block.built.buildings) {
                let bound = Sphere::around_box(building.bounds.moved(placed.offset));
                if is_large(inputs, bound)
                    && let Ok(shell) = test_building(inputs, &placed, number)
                {
                    self.consider(inputs, shell, bound, Zone::OUTDOORS);
                }
            }
            let (frustum, least) = (&root.frustum, scene.screen.height * LEAST_SHARE);
            for tile in block.tiles(u64::MAX) {
                if frustum.may_be_as_large_in(least, tile.largest_radius, tile.bounds.moved(placed.offset)) {
                    self.consider_list(
                        inputs,
                        &placed,
                        &tile.list,
                        &root.outdoor_cones,
                        None,
                        Zone::OUTDOORS,
                    );
                }
            }
        }
    }

    fn consider_list(
        &mut self,
        inputs: &Inputs<'_>,
        placed: &PlacedBlock<'_>,
        list: &PartList,
        cones: &Cones,
        cell: Option<CellId>,
        zone: Zone,
    ) {
        let (scene, mut masks) = (inputs.scene, std::mem::take(&mut self.masks));
        let least = (scene.screen.height * LEAST_SHARE).max(scene.tables.settings.min_pixels);
        for (chunk, &mask) in cones.test_list(scene, placed.offset, list, &mut masks).iter().enumerate() {
            let large = inputs.root.frustum.large_spheres(least, &list.bounds()[chunk], placed.offset);
            for candidate in Candidate::of_chunk(placed, list, chunk, mask, mask.touching & large) {
                let flags = scene.tables.parts.lod[candidate.part.index()].flags;
                if (!flags.has(PartFlags::MOVING) || flags.has(PartFlags::OCCLUDER))
                    && !self.number_of(candidate.part).is_some_and(|number| self.all[number].occludes)
                    && let Ok(selected) = test_part(inputs, cones, candidate, cell)
                {
                    self.consider(inputs, selected, candidate.bound, zone);
                }
            }
        }
        self.masks = masks;
    }

    /// A room's shell or a block's terrain, which has no levels.
    fn consider_fixed(&mut self, inputs: &Inputs<'_>, part: PartId, zone: Zone) {
        let (tables, block) = (inputs.scene.tables, inputs.scene.screen.block);
        let lod = &tables.parts.lod[part.index()];
        if let Some(selected) = SelectedLod::nearest(part, lod, lod.block.offset_from(block)) {
            self.consider(inputs, selected, tables.parts.bound(part, block), zone);
        }
    }

    /// Takes a part that the frame will draw in `zone`, if it can hide much or can be culled by clusters.
    fn consider(&mut self, inputs: &Inputs<'_>, selected: SelectedLod, bound: Sphere, zone: Zone) {
        let (scene, part) = (inputs.scene, selected.part);
        let Some(mesh) = scene.tables.assets.mesh(selected.mesh).filter(|_| !selected.is_billboard()) else {
            return;
        };
        let (lod, placement) =
            (&scene.tables.parts.lod[part.index()], &scene.tables.parts.placement[part.index()]);
        let opaque =
            Sphere { radius: mesh.clusters().opaque_size() * placement.scale.max_element() / 2.0, ..bound };
        let is_cut = || {
            !self.cut_views.is_empty()
                && (zone != inputs.root.root_zone(scene, inputs.start)
                    || self.cut_views.iter().any(|&view| inputs.root.frustum.admits(view, bound)))
        };
        // What has a ladder is cheap enough from afar, and what moves has a pose in place of index ranges.
        let has_ladder = lod.mesh_ref.is_some_and(|mesh_ref| mesh_ref.ladder.is_some());
        let is_whole =
            mesh.clusters().clusters().is_empty() || has_ladder || lod.flags.has(PartFlags::MOVING);
        // A mesh with clusters is walked anyway, and it may close the seams between others.
        let can_hide_much = !is_whole
            || opaque.radius > 0.0
                && inputs.root.frustum.may_be_as_large(
                    scene.screen.height * LEAST_SHARE,
                    opaque.radius,
                    bound,
                );
        let occludes = can_hide_much && placement.translucency == 0.0 && !is_cut();
        if let Some(number) = self.number_of(part) {
            self.all[number].occludes |= occludes;
        } else if occludes || !is_whole {
            self.is_chosen.insert(part.index());
            self.numbers[part.index()] = self.all.len() as u32;
            let (source, transform) = (Source::Part(selected.mesh), selected.to_frame(scene));
            self.all.push(Occluder { source, transform, occludes, is_whole });
        }
    }
}

impl Occluder {
    /// `None` if the tables have lost it since it was chosen.
    #[inline]
    pub fn mesh<'a>(&self, tables: &'a Tables) -> Option<&'a Mesh> {
        match self.source {
            Source::Part(mesh) => tables.assets.mesh(mesh),
            Source::Host(id) => tables.occluders.get(&id).map(|occluder| &occluder.mesh),
        }
    }
}

fn is_large(inputs: &Inputs<'_>, bound: Sphere) -> bool {
    !inputs.root.frustum.is_smaller_than(inputs.scene.screen.height * LEAST_SHARE, bound)
}
