//! Whether a box that is not in the tables can be seen.

use smallvec::SmallVec;

use super::{Frustum, Rect, Visibility};
use crate::{Aabb, BlockSlot, CellIndex, Location, Recording, Tables};

/// Remembers which cells a box reaches into, since finding them is most of the cost of asking whether it is seen.
/// They are found again whenever the box, the world or its blocks are not the same.
#[derive(Clone, Debug, Default)]
pub struct BoxCache {
    /// The revision of the blocks, and the box.
    key: Option<(u64, Location, Aabb)>,
    /// `None` is the outdoors.
    spaces: SmallVec<[Option<(BlockSlot, CellIndex)>; 2]>,
}

/// Tests boxes against the views of one finished frame.
pub struct BoxTest<'a> {
    tables: &'a Tables,
    frame: &'a Recording,
    visibility: &'a Visibility,
    frustum: Frustum,
    /// The planes of the whole viewport.
    planes: SmallVec<[crate::Plane; 7]>,
}

impl<'a> BoxTest<'a> {
    /// `frame` and `visibility` are those of one walk over `tables`.
    pub fn new(tables: &'a Tables, frame: &'a Recording, visibility: &'a Visibility) -> Self {
        let frustum = Frustum::new(&frame.viewpoint);
        let planes = frustum.planes(Rect::viewport(&frame.viewpoint)).collect();
        Self { tables, frame, visibility, frustum, planes }
    }

    /// Whether any of a box may be seen. It is measured from `location`, whose cell is its home.
    pub fn sees(&self, location: Location, bounds: Aabb) -> bool {
        let in_frame = self.in_frame(location, bounds);
        self.is_in_frustum(in_frame)
            && self.visibility.occlusion().is_none_or(|occlusion| occlusion.sees(in_frame))
            && self.is_in_a_view(location, bounds, &mut BoxCache::default())
    }

    /// The same for each of many boxes. The occlusion buffer tests them eight at a time.
    pub fn sees_each(&self, boxes: &mut [(Location, Aabb, &mut BoxCache)]) -> Vec<bool> {
        let in_frame: Vec<_> =
            boxes.iter().map(|&(location, bounds, _)| self.in_frame(location, bounds)).collect();
        let mut answers = vec![true; boxes.len()];
        if let Some(occlusion) = self.visibility.occlusion() {
            occlusion.sees_each(&in_frame, &mut answers);
        }
        for ((is_seen, in_frame), (location, bounds, cache)) in answers.iter_mut().zip(in_frame).zip(boxes) {
            *is_seen =
                *is_seen && self.is_in_frustum(in_frame) && self.is_in_a_view(*location, *bounds, cache);
        }
        answers
    }

    fn in_frame(&self, location: Location, bounds: Aabb) -> Aabb {
        bounds.moved(location.point_in(self.frame.viewpoint.block))
    }

    fn is_in_frustum(&self, in_frame: Aabb) -> bool {
        !self.frame.viewpoint.is_empty() && self.planes.iter().all(|&plane| in_frame.reach(plane) >= 0.0)
    }

    /// Whether a box touches a view of one of the spaces that it reaches into.
    fn is_in_a_view(&self, location: Location, bounds: Aabb, cache: &mut BoxCache) -> bool {
        let in_frame = self.in_frame(location, bounds);
        let is_in = |view: Rect| self.frustum.planes(view).all(|plane| in_frame.reach(plane) >= 0.0);
        let is_seen_outdoors = || self.visibility.start.outdoor_views.iter().copied().any(is_in);
        // Most boxes need no search for the cells that they reach.
        if location.cell().is_some_and(|cell| !cell.is_interior()) && is_seen_outdoors() {
            return true;
        }
        let key = Some((self.tables.blocks.revision, location, bounds));
        if cache.key != key {
            *cache = BoxCache { key, spaces: SmallVec::new() };
            self.tables
                .spaces_of_box(location, bounds.moved(location.point()), |space| cache.spaces.push(space));
        }
        cache.spaces.iter().any(|&space| match space {
            None => is_seen_outdoors(),
            Some((slot, cell)) => {
                let block = &self.tables.blocks[slot];
                let was_walked = block.serial <= self.frame.latest_block;
                was_walked && self.visibility.views_of(self.frame, block, cell).any(is_in)
            }
        })
    }
}
