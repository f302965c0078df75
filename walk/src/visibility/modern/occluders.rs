//! Choosing a frame's occluders, and drawing them into its occlusion buffer.
//!
//! An occluder is something large on the screen that the frame surely draws, solid and uncut. The occluders are culled
//! against each other as they are drawn, a big mesh cluster by cluster. All else is then tested by its box.

use fixedbitset::FixedBitSet;
use glam::{Affine3A, Vec3};

use super::outdoors::{is_terrain_in_view, test_building};
use super::parts::{Candidate, for_each_candidate, is_too_small, test_part};
use super::start::has_rays_from_eye;
use super::{Inputs, zone_of};
use crate::frame::reset;
use crate::occlusion::{Culler, PlacedMesh};
use crate::tables::{PartFlags, PartList};
use crate::visibility::lod::SelectedLod;
use crate::visibility::{Cones, PlacedBlock, Rect, Scene, SphereMasks};
use crate::{Aabb, CellId, Mesh, MeshId, PartId, Span, Sphere, Tables, Zone};

/// An occluder's opaque faces, laid out as a square, are at least this share of the picture high.
const LEAST_SHARE: f32 = 1.0 / 6.0;
/// Rooms that see no outdoors get a buffer only if they hold this many triangles. With fewer, portals have left too
/// little to repay it.
const LEAST_INDOOR_TRIANGLES: usize = 20_000;

/// What an occluder's mesh is.
#[derive(Clone, Copy)]
enum Source {
    /// A part, at this level of detail.
    Part(PartId, MeshId),
    /// One of the host's, which is not drawn.
    Host(u64),
}

/// A mesh that is given to the buffer.
#[derive(Clone, Copy)]
pub(crate) struct Occluder {
    source: Source,
    /// Its part's rank. The host's come last.
    rank: u64,
    /// From the mesh's space to the frame's.
    transform: Affine3A,
    /// Whether it hides things. If not, it is here to be culled by clusters.
    occludes: bool,
    /// Whether it is kept or culled as one.
    is_whole: bool,
    /// Its rows of [`Occlusion::kept`].
    kept: Span,
}

/// What the buffer says of an occluder.
pub(crate) struct OccluderResult<'a> {
    pub is_whole: bool,
    /// The clusters that may be seen, in ascending order. A whole mesh is cluster 0.
    pub kept: &'a [u16],
}

/// A frame's occlusion buffer, and what was drawn into it.
#[derive(Default)]
pub(crate) struct Occlusion {
    /// Whether the frame has one.
    pub is_on: bool,
    culler: Culler,
    /// In order of rank.
    occluders: Vec<Occluder>,
    /// By part: whether it is among them.
    parts: FixedBitSet,
    kept: Vec<u16>,
    /// The rectangles of the portals between zones. What lies in one may be cut away.
    cut_views: Vec<Rect>,
    cones: Cones,
    masks: Vec<SphereMasks>,
}

impl Occlusion {
    /// Fills the buffer, if that can pay. `inputs` has no buffer yet.
    pub(in crate::visibility) fn draw(&mut self, inputs: &Inputs<'_>) {
        let (scene, tables) = (inputs.scene, inputs.scene.tables);
        self.is_on = tables.settings.occlusion && can_pay(inputs);
        if !self.is_on {
            return;
        }
        framewalk_jobs::zone!("occluders");
        self.occluders.clear();
        self.find_cut_views(inputs);
        self.choose_indoors(inputs);
        self.choose_outdoors(inputs);
        for (&id, occluder) in &tables.occluders {
            let transform = Affine3A::from_translation(occluder.block.offset_from(scene.screen.block))
                * occluder.transform;
            let (source, kept) = (Source::Host(id), Span::default());
            self.occluders.push(Occluder {
                source,
                rank: u64::MAX,
                transform,
                occludes: true,
                is_whole: true,
                kept,
            });
        }
        // The sort is by all that tells two entries apart, so that an unstable one gives one order.
        self.occluders
            .sort_unstable_by_key(|occluder| (occluder.rank, !occluder.occludes, occluder.host_id()));
        self.occluders.dedup_by_key(|occluder| (occluder.rank, occluder.host_id()));
        self.is_on = !self.occluders.is_empty();
        if self.is_on {
            self.rasterize(scene);
        }
    }

    fn rasterize(&mut self, scene: &Scene<'_>) {
        framewalk_jobs::zone!("occlusion buffer");
        let Self { culler, occluders, parts, kept, .. } = self;
        let placed = |number: usize| {
            let occluder @ Occluder { transform, occludes, is_whole, .. } = &occluders[number];
            PlacedMesh {
                clusters: occluder.mesh(scene.tables).clusters(),
                transform: *transform,
                occludes: *occludes,
                whole: *is_whole,
            }
        };
        kept.clear();
        culler.clear(scene.screen, scene.tables.settings.scalar);
        culler.cull(occluders.len(), placed);
        reset(parts, scene.tables.parts.row_count());
        for (number, occluder) in occluders.iter_mut().enumerate() {
            occluder.kept = Span::append(kept, culler.kept_clusters(number));
            if let Source::Part(part, _) = occluder.source {
                parts.insert(part.index());
            }
        }
    }

    /// Whether some of a box in the frame's space may be seen.
    #[inline]
    pub fn sees(&self, bounds: Aabb) -> bool {
        self.culler.sees_box(bounds)
    }

    /// The same for each of many boxes. `answers` is scratch.
    #[inline]
    pub fn sees_each<'a>(&self, boxes: &[Aabb], answers: &'a mut Vec<bool>) -> &'a [bool] {
        answers.resize(boxes.len(), false);
        self.culler.sees_boxes(boxes, answers);
        answers
    }

    /// `None` if the part was not given to the buffer.
    #[inline]
    pub fn result_of(&self, scene: &Scene<'_>, part: PartId) -> Option<OccluderResult<'_>> {
        if !self.parts.contains(part.index()) {
            return None;
        }
        let row = self
            .occluders
            .binary_search_by_key(&scene.tables.parts.rank[part.index()], |occluder| occluder.rank)
            .ok()?;
        Some(OccluderResult {
            is_whole: self.occluders[row].is_whole,
            kept: &self.kept[self.occluders[row].kept.range()],
        })
    }

    /// For each pixel of the buffer, how many metres ahead it is covered.
    pub fn distances(&self) -> impl Iterator<Item = f32> {
        self.culler.distances()
    }

    /// Visits each opaque polygon of each occluder that was not itself hidden, in the frame's space.
    pub fn for_each_polygon(&self, tables: &Tables, mut visit: impl FnMut(&[Vec3])) {
        let mut corners = Vec::new();
        for occluder in
            self.occluders.iter().filter(|occluder| occluder.occludes && !occluder.kept.is_empty())
        {
            for polygon in occluder.try_mesh(tables).into_iter().flat_map(|mesh| mesh.clusters().occluders())
            {
                corners.clear();
                corners.extend(polygon.map(|corner| occluder.transform.transform_point3(corner)));
                visit(&corners);
            }
        }
    }

    /// The root's flood has found its own portals between zones. The look-ins have not yet, so all of theirs count.
    fn find_cut_views(&mut self, inputs: &Inputs<'_>) {
        let Inputs { scene, start, root, .. } = *inputs;
        self.cut_views.clear();
        if !has_rays_from_eye(scene.screen) || root.has_all_rooms {
            return;
        }
        self.cut_views.extend(start.seen.zone_portals.iter().map(|portal| portal.view));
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
                self.cut_views.extend(outline.intersection(Rect::viewport(scene.screen)));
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
            if to_cull.is_land_in_view && is_terrain_in_view(inputs, &placed) {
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
            // No part of the block can look larger than its largest would at the nearest point of their box.
            let reach = scene.tables.blocks.reach[block.slot.index()].moved(placed.offset);
            let nearest = scene.screen.eye.max(reach.min).min(reach.max);
            if root.frustum.is_smaller_than_from_afar(
                scene.screen.height * LEAST_SHARE,
                block.largest_radius,
                nearest,
            ) {
                continue;
            }
            for list in block.landcell_lists(u64::MAX) {
                self.consider_list(inputs, &placed, list, &root.outdoor_cones, None, Zone::OUTDOORS);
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
        let mut masks = std::mem::take(&mut self.masks);
        for_each_candidate(inputs.scene, placed, list, cones, &mut masks, |candidate| {
            let Candidate { part, bound, .. } = candidate;
            let flags = || inputs.scene.tables.parts.lod[part.index()].flags;
            if is_large(inputs, bound)
                && !is_too_small(inputs, bound)
                && (!flags().has(PartFlags::MOVING) || flags().has(PartFlags::OCCLUDER))
                && let Ok(selected) = test_part(inputs, cones, candidate, cell)
            {
                self.consider(inputs, selected, bound, zone);
            }
        });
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
        // The small meshes of a level close the seams between its large ones.
        let can_hide_much = !is_whole
            || opaque.radius > 0.0
                && inputs.root.frustum.may_be_as_large(
                    scene.screen.height * LEAST_SHARE,
                    opaque.radius,
                    bound,
                );
        let occludes = can_hide_much && placement.translucency == 0.0 && !is_cut();
        if occludes || !is_whole {
            let (source, rank) = (Source::Part(part, selected.mesh), scene.tables.parts.rank[part.index()]);
            self.occluders.push(Occluder {
                source,
                rank,
                transform: selected.to_frame(scene),
                occludes,
                is_whole,
                kept: Span::default(),
            });
        }
    }
}

impl Occluder {
    fn host_id(&self) -> Option<u64> {
        if let Source::Host(id) = self.source { Some(id) } else { None }
    }

    fn try_mesh<'a>(&self, tables: &'a Tables) -> Option<&'a Mesh> {
        match self.source {
            Source::Part(_, mesh) => tables.assets.mesh(mesh),
            Source::Host(id) => tables.occluders.get(&id).map(|occluder| &occluder.mesh),
        }
    }

    fn mesh<'a>(&self, tables: &'a Tables) -> &'a Mesh {
        self.try_mesh(tables).expect("an occluder was chosen from these tables")
    }
}

fn is_large(inputs: &Inputs<'_>, bound: Sphere) -> bool {
    !inputs.root.frustum.is_smaller_than(inputs.scene.screen.height * LEAST_SHARE, bound)
}

/// Whether the frame sees enough for a buffer to be worth its cost.
fn can_pay(inputs: &Inputs<'_>) -> bool {
    let tables = inputs.scene.tables;
    let triangles = |part: PartId| {
        let mesh =
            tables.parts.lod[part.index()].mesh_ref.and_then(|mesh_ref| tables.assets.mesh(mesh_ref.mesh));
        mesh.map_or(0, |mesh| mesh.indices().len() / 3)
    };
    let mut total = 0;
    let mut parts = inputs.start.rooms.iter().flat_map(|room| {
        let block = &tables.blocks[room.block];
        block.interior_list(room.cell).iter().chain([block.shell_part(room.cell)])
    });
    !inputs.root.blocks.is_empty()
        || !tables.occluders.is_empty()
        || parts.any(|part| {
            total += triangles(part);
            total >= LEAST_INDOOR_TRIANGLES
        })
}
