//! One step of a flood, for those who ask about a frame afterwards.

use glam::Vec2;

use super::{Clipper, ScreenProjection, append_view};
use crate::flood::PlacedBlock;
use crate::tables::Block;
use crate::{PortalIndex, Side, Transform};

impl ScreenProjection {
    /// The view that is left of `view` through a portal, from `side`. Its cell or building is at `owner`.
    pub fn view_through(
        &self,
        block: &Block,
        owner: &Transform,
        portal: PortalIndex,
        side: Side,
        view: &[Vec2],
    ) -> Option<Vec<Vec2>> {
        let (mut projected, mut narrowed) = (Vec::new(), Vec::new());
        let opening = PlacedBlock::new(self, block).opening(portal, owner, &mut projected);
        append_view(Clipper::default().portal(self, opening, &projected, side, view), &mut narrowed)?;
        Some(narrowed)
    }
}
