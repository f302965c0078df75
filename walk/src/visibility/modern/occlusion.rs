//! A frame's occlusion buffer: drawing the occluders into it, and what it then says of everything.
//!
//! The occluders are culled against each other as they are drawn, a big mesh cluster by cluster. All else is then
//! tested by its sphere or its box.

use glam::Vec3;

use super::Inputs;
use super::occluders::{Occluder, Occluders};
use crate::occlusion::{Culler, PlacedMesh, Resolution};
use crate::tables::SphereLanes;
use crate::{Aabb, PartId, Span, Tables};

/// Rooms that see no outdoors get a buffer only if they hold this many triangles. With fewer, portals have left too
/// little to repay it.
const LEAST_INDOOR_TRIANGLES: usize = 20_000;
/// A fine buffer takes twice as long to fill as a coarse one. It repays that when the occluders have this many clusters.
const FINE_FROM_CLUSTERS: usize = 512;
/// It does too when the blocks in view list this many parts.
const FINE_FROM_PARTS: usize = 4096;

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
    occluders: Occluders,
    /// By occluder: its rows of `kept`.
    kept_rows: Vec<Span>,
    kept: Vec<u16>,
}

impl Occlusion {
    /// Fills the buffer, if that is worth its cost. `inputs` has no buffer yet.
    pub(in crate::visibility) fn draw(&mut self, inputs: &Inputs<'_>) {
        self.is_on = false;
        // The buffer drops what faces away, and that casts a shadow too.
        if inputs.scene.tables.settings.occlusion && !inputs.scene.is_sun && is_worth_its_cost(inputs) {
            self.occluders.choose(inputs);
            if !self.occluders.all().is_empty() {
                self.rasterize(inputs);
                self.is_on = true;
            }
        }
    }

    fn rasterize(&mut self, inputs: &Inputs<'_>) {
        framewalk_jobs::zone!("occlusion buffer");
        let Self { culler, occluders, kept_rows, kept, .. } = self;
        let (scene, occluders) = (inputs.scene, occluders.all());
        let placed = |number: usize| {
            let occluder @ &Occluder { transform, occludes, is_whole, .. } = &occluders[number];
            let mesh = occluder.mesh(scene.tables).expect("an occluder was chosen from these tables");
            PlacedMesh { clusters: mesh.clusters(), transform, occludes, whole: is_whole }
        };
        let clusters = (0..occluders.len()).map(placed).map(|mesh| mesh.cluster_count()).sum();
        culler.clear(scene.screen, resolution(inputs, clusters), scene.tables.settings.scalar);
        culler.cull(occluders.len(), placed);
        kept.clear();
        kept_rows.clear();
        kept_rows.extend((0..occluders.len()).map(|number| Span::append(kept, culler.kept_clusters(number))));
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

    /// As [`Culler::drop_hidden_spheres`].
    #[inline]
    pub fn drop_hidden_spheres(&self, spheres: &[SphereLanes], offset: Vec3, bits: &mut [u8]) {
        self.culler.drop_hidden_spheres(spheres, offset, bits);
    }

    /// `None` if the part was not given to the buffer.
    #[inline]
    pub fn result_of(&self, part: PartId) -> Option<OccluderResult<'_>> {
        let number = self.occluders.number_of(part)?;
        let kept = &self.kept[self.kept_rows[number].range()];
        Some(OccluderResult { is_whole: self.occluders.all()[number].is_whole, kept })
    }

    /// The buffer's width and height, and for each of its pixels how many metres ahead it is covered.
    pub fn distances(&self) -> ([usize; 2], impl Iterator<Item = f32>) {
        (self.culler.size(), self.culler.distances())
    }

    /// Visits each opaque polygon of each occluder that was not itself hidden, in the frame's space.
    pub fn for_each_polygon(&self, tables: &Tables, mut visit: impl FnMut(&[Vec3])) {
        let mut corners = Vec::new();
        for (occluder, kept) in self.occluders.all().iter().zip(&self.kept_rows) {
            let mesh = occluder.mesh(tables).filter(|_| occluder.occludes && !kept.is_empty());
            for polygon in mesh.into_iter().flat_map(|mesh| mesh.clusters().occluders()) {
                corners.clear();
                corners.extend(polygon.map(|corner| occluder.transform.transform_point3(corner)));
                visit(&corners);
            }
        }
    }
}

/// Whether the frame sees enough for a buffer to be worth its cost.
fn is_worth_its_cost(inputs: &Inputs<'_>) -> bool {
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

/// The resolution that repays its cost, for occluders with so many clusters.
fn resolution(inputs: &Inputs<'_>, clusters: usize) -> Resolution {
    let blocks = inputs.root.blocks.iter().filter(|block| block.has_objects && block.landcells & 1 != 0);
    let parts: usize = blocks.map(|block| inputs.scene.tables.blocks[block.slot].outdoor_entries).sum();
    if clusters >= FINE_FROM_CLUSTERS || parts >= FINE_FROM_PARTS {
        Resolution::Fine
    } else {
        Resolution::Coarse
    }
}
