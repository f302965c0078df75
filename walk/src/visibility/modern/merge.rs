//! Merging the jobs' results, so that a part that several cells list is there once.

use super::particles::pokes_through_wall;
use super::start::has_rays_from_eye;
use super::zone_of;
use crate::tables::PartFlags;
use crate::visibility::seen::SeenZonePortal;
use crate::visibility::{Frustum, PartOutcome, Reason, Rect, Root, Scene, Seen, SeenPart, Start};
use crate::{Pose, Span, Zone};

/// A part that is seen, with where it is seen.
#[derive(Clone, Copy)]
pub(crate) struct MergedPart {
    /// Its pose is a row of [`Merged::poses`].
    pub part: SeenPart,
    /// The one or two zones that it is seen in. `None` if there are more.
    pub zones: Option<[Zone; 2]>,
    /// Whether it is seen in any room.
    pub is_seen_indoors: bool,
}

/// All that a frame sees.
#[derive(Default)]
pub(crate) struct Merged {
    /// In order of [rank](crate::tables::Parts::rank), which does not depend on the camera.
    pub parts: Vec<MergedPart>,
    pub poses: Vec<Pose>,
    /// The zone of the eye.
    pub root_zone: Zone,
    /// Each once. There are none unless the rays start at the eye and follow portals.
    pub zone_portals: Vec<SeenZonePortal>,
    pub reasons: Vec<Reason>,
    /// A part for each time that one was seen.
    sightings: Vec<MergedPart>,
    /// The rank and row of each of those.
    keys: Vec<(u64, u32)>,
}

impl Merged {
    fn clear(&mut self) {
        self.parts.clear();
        self.poses.clear();
        self.zone_portals.clear();
        self.reasons.clear();
        self.sightings.clear();
        self.keys.clear();
    }

    /// `view_of` gives a cell's view by its row of the visible cells.
    pub fn merge<'a>(
        &mut self,
        scene: &Scene<'_>,
        frustum: &Frustum,
        start: &Start,
        results: impl Iterator<Item = &'a Seen> + Clone,
        view_of: impl Fn(usize) -> Option<Rect>,
    ) {
        self.clear();
        let (tables, blocks) = (scene.tables, &scene.tables.blocks);
        for seen in results.clone() {
            for land in &seen.landcells {
                self.add_sightings(scene, seen, land.parts, Zone::OUTDOORS, false);
            }
            for cell in &seen.cells {
                self.add_sightings(
                    scene,
                    seen,
                    cell.parts,
                    zone_of(&blocks[cell.room.block], cell.room.cell),
                    true,
                );
            }
            self.poses.extend_from_slice(&seen.poses);
        }
        self.keys.sort_unstable();
        for same_part in self.keys.chunk_by(|a, b| a.0 == b.0) {
            let sightings = same_part.iter().map(|&(_, row)| self.sightings[row as usize]);
            let Some(merged) = sightings.reduce(MergedPart::join) else { continue };
            let (id, flags) = (merged.part.part, merged.part.flags);
            if flags.has(PartFlags::PARTICLE)
                && let (home, bound) =
                    (tables.parts.home[id.index()], tables.parts.bound(id, scene.screen.block))
                && pokes_through_wall(scene, frustum, home, bound, &start.outdoor_views, &view_of)
            {
                if scene.explaining {
                    self.reasons.push(Reason::Part(id, home, PartOutcome::BehindWall));
                }
                continue;
            }
            self.parts.push(merged);
        }

        if has_rays_from_eye(scene.screen) {
            self.root_zone = match start.root {
                Root::Indoors(room) => zone_of(&blocks[room.block], room.cell),
                Root::Outdoors | Root::Nowhere => Zone::OUTDOORS,
            };
            self.zone_portals.extend(
                [&start.seen]
                    .into_iter()
                    .chain(results.map(|seen| seen as &Seen))
                    .flat_map(|seen| &seen.zone_portals),
            );
            self.zone_portals.sort_unstable_by_key(|portal| (blocks[portal.block].id(), portal.portal));
            self.zone_portals.dedup_by(|later, first| {
                let is_same = (later.block, later.portal) == (first.block, first.portal);
                if is_same {
                    first.view = first.view.union(later.view);
                }
                is_same
            });
        }
    }

    /// Call it before the poses of `seen` are added.
    fn add_sightings(
        &mut self,
        scene: &Scene<'_>,
        seen: &Seen,
        rows: Span,
        zone: Zone,
        is_seen_indoors: bool,
    ) {
        for &part in &seen.parts[rows.range()] {
            self.keys.push((scene.tables.parts.rank[part.part.index()], self.sightings.len() as u32));
            let part = SeenPart { pose: part.pose.map(|row| self.poses.len() as u32 + row), ..part };
            self.sightings.push(MergedPart { part, zones: Some([zone; 2]), is_seen_indoors });
        }
    }
}

impl MergedPart {
    /// Adds one more sighting of the same part.
    fn join(self, sighting: Self) -> Self {
        let zones = self.zones.zip(sighting.zones).and_then(|(known @ [first, second], [zone, _])| {
            if known.contains(&zone) { Some(known) } else { (first == second).then_some([first, zone]) }
        });
        Self { part: self.part, zones, is_seen_indoors: self.is_seen_indoors || sighting.is_seen_indoors }
    }
}
