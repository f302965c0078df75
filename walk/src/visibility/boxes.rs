//! Whether a box that is not in the tables can be seen.

use super::{Frustum, Rect, Visibility};
use crate::{Aabb, Location, Recording, Tables};

/// Tests boxes against the views of one finished frame.
pub struct BoxTest<'a> {
    tables: &'a Tables,
    frame: &'a Recording,
    visibility: &'a Visibility,
    frustum: Frustum,
    /// The planes of the whole viewport.
    planes: smallvec::SmallVec<[crate::Plane; 7]>,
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
        let in_frame = bounds.moved(location.point_in(self.frame.viewpoint.block));
        if self.frame.viewpoint.is_empty() || !self.planes.iter().all(|&plane| in_frame.reach(plane) >= 0.0) {
            return false;
        }
        if self.visibility.occlusion().is_some_and(|occlusion| !occlusion.sees(in_frame)) {
            return false;
        }
        let is_in = |view: Rect| self.frustum.planes(view).all(|plane| in_frame.reach(plane) >= 0.0);
        let is_seen_outdoors = || self.visibility.start.outdoor_views.iter().copied().any(is_in);
        // Most boxes need no search for the cells that they reach.
        if location.cell().is_some_and(|cell| !cell.is_interior()) && is_seen_outdoors() {
            return true;
        }
        let mut is_seen = false;
        self.tables.spaces_of_box(location, bounds.moved(location.point()), |space| {
            is_seen = is_seen
                || match space {
                    None => is_seen_outdoors(),
                    Some((slot, cell)) => {
                        let block = &self.tables.blocks[slot];
                        let was_walked = block.serial <= self.frame.latest_block;
                        was_walked && self.visibility.views_of(self.frame, block, cell).any(is_in)
                    }
                };
        });
        is_seen
    }
}
