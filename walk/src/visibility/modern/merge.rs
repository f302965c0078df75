//! Merging the jobs' results, so that a part that several cells list is there once.

use fixedbitset::FixedBitSet;

use super::start::has_rays_from_eye;
use super::{RootViews, zone_of};
use crate::frame::reset;
use crate::tables::PartFlags;
use crate::visibility::{PassedPortal, Rect, Scene, Seen, SeenCell, SeenPart, Start};
use crate::{Pose, Span, Zone};

/// A part that is seen, with where it is seen.
#[derive(Clone, Copy)]
pub(crate) struct MergedPart {
    /// Its pose is a row of [`Merged::poses`].
    pub part: SeenPart,
    /// The one or two zones that it is seen in. `None` if there are more.
    pub zones: Option<[Zone; 2]>,
    pub seen_in: SeenIn,
}

/// The cells that a part is seen in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SeenIn {
    Outdoors,
    /// The room with this row of the set of visible cells.
    Room(u32),
    Several,
}

/// All that a frame sees.
#[derive(Default)]
pub(crate) struct Merged {
    pub poses: Vec<Pose>,
    /// The zone of the eye.
    pub root_zone: Zone,
    /// Each once. There are none unless the rays start at the eye and follow portals.
    pub zone_portals: Vec<PassedPortal>,
    /// A few rectangles that cover the views through `zone_portals`.
    pub zone_views: Vec<Rect>,
    /// The rooms that a view reaches and occlusion hides, by their rows. A host's box may stick out of one.
    hidden_cells: Vec<SeenCell>,
    /// Each once, in the order in which they were first seen.
    parts: Vec<MergedPart>,
    /// By part: whether it is among `parts`, and if so its row there.
    is_seen: FixedBitSet,
    row_of: Vec<u32>,
    /// The rows of `parts` in order of their ids.
    by_id: Vec<u32>,
    /// Runs of `by_id` that are of one block or one mover, each with its first part's rank.
    runs: Vec<(u64, Span)>,
}

impl Merged {
    /// In order of [rank](crate::tables::Parts::rank), which depends neither on the camera nor on how blocks came.
    #[inline]
    pub fn parts(&self) -> impl Iterator<Item = &MergedPart> {
        self.runs.iter().flat_map(|(_, rows)| &self.by_id[rows.range()]).map(|&row| &self.parts[row as usize])
    }

    /// The views of a room that occlusion hides, by its row of the set of visible cells.
    pub fn hidden_views(&self, row: u32) -> impl Iterator<Item = Rect> {
        let from = &self.hidden_cells[self.hidden_cells.partition_point(|cell| cell.row < row)..];
        from.iter().take_while(move |cell| cell.row == row).map(|cell| cell.view)
    }

    pub(in crate::visibility) fn merge<'a>(
        &mut self,
        scene: &Scene<'_>,
        start: &'a Start,
        root: &RootViews,
        results: impl Iterator<Item = &'a Seen> + Clone,
    ) {
        let (blocks, part_count) = (&scene.tables.blocks, scene.tables.parts.row_count());
        self.parts.clear();
        self.poses.clear();
        reset(&mut self.is_seen, part_count);
        self.row_of.resize(part_count, 0);
        for seen in results.clone() {
            for land in &seen.landcells {
                self.add(seen, land.parts, Zone::OUTDOORS, SeenIn::Outdoors);
            }
            for cell in &seen.cells {
                self.add(
                    seen,
                    cell.parts,
                    zone_of(&blocks[cell.room.block], cell.room.cell),
                    SeenIn::Room(cell.row),
                );
            }
            self.poses.extend_from_slice(&seen.poses);
        }
        self.sort_by_rank(scene);
        self.hidden_cells.clear();
        self.hidden_cells.extend(results.clone().flat_map(|seen| &seen.hidden_cells));
        self.hidden_cells.sort_unstable_by_key(|cell| cell.row);

        self.root_zone = root.root_zone(scene, start);
        let cut_by = [&start.seen].into_iter().chain(results).filter(|_| has_rays_from_eye(scene.screen));
        PassedPortal::each_once(blocks, cut_by.flat_map(Seen::zone_portals), &mut self.zone_portals);
        self.zone_views.clear();
        self.zone_portals.iter().for_each(|portal| portal.view.add_to(&mut self.zone_views));
    }

    /// Call it before the poses of `seen` are added.
    #[inline]
    fn add(&mut self, seen: &Seen, rows: Span, zone: Zone, seen_in: SeenIn) {
        for &part in &seen.parts[rows.range()] {
            let id = part.part.index();
            if self.is_seen.put(id) {
                self.parts[self.row_of[id] as usize].see_again(zone, seen_in);
            } else {
                self.row_of[id] = self.parts.len() as u32;
                let part = SeenPart { pose: part.pose.map(|row| self.poses.len() as u32 + row), ..part };
                self.parts.push(MergedPart { part, zones: Some([zone; 2]), seen_in });
            }
        }
    }

    /// Within a block or a mover, ranks ascend with ids. So only those runs need sorting.
    fn sort_by_rank(&mut self, scene: &Scene<'_>) {
        let tables = scene.tables;
        self.by_id.clear();
        self.runs.clear();
        let mut run_end = 0;
        for id in self.is_seen.ones() {
            if id >= run_end {
                let SeenPart { flags, object, .. } = self.parts[self.row_of[id] as usize].part;
                let owner = match object.filter(|_| flags.has(PartFlags::MOVING)) {
                    Some(mover) => Some(tables.objects[mover].parts),
                    None => tables.blocks.get(tables.parts.lod[id].block).map(|block| block.parts),
                };
                run_end = owner.map_or(0, |parts| parts.end as usize);
                self.runs.push((tables.parts.rank[id], Span::new(self.by_id.len(), self.by_id.len())));
            }
            self.by_id.push(self.row_of[id]);
            if let Some((_, rows)) = self.runs.last_mut() {
                rows.end += 1;
            }
        }
        self.runs.sort_unstable_by_key(|&(rank, _)| rank);
    }
}

impl MergedPart {
    fn see_again(&mut self, zone: Zone, seen_in: SeenIn) {
        if self.seen_in != seen_in {
            self.seen_in = SeenIn::Several;
        }
        self.zones = match self.zones {
            Some(known) if known.contains(&zone) => Some(known),
            Some([first, second]) if first == second => Some([first, zone]),
            _ => None,
        };
    }
}
