//! A list of views, which past its limit shows too much rather than too little.

use glam::Vec2;
use smallvec::SmallVec;

use crate::Span;
use crate::geometry::edges;
use crate::visibility::ScreenProjection;

/// The most views that a cell or the landscape takes. The next is the whole viewport, and stands for them all.
pub const MAX_VIEWS: usize = 128;

/// Each view's rows of the flood's vertices.
#[derive(Default)]
pub(super) struct Views(SmallVec<[Span; 3]>);

impl Views {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// How many it has taken.
    #[inline]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Gives whether the view was within the limit.
    #[inline]
    pub fn add(&mut self, view: Span, screen: &ScreenProjection, vertices: &mut Vec<Vec2>) -> bool {
        match self.len() {
            ..MAX_VIEWS => self.0.push(view),
            MAX_VIEWS => self.0.push(Span::append(vertices, screen.full_view())),
            _ => {}
        }
        self.len() <= MAX_VIEWS
    }

    /// Those that count, of all but the first `known`.
    #[inline]
    pub fn since(&self, known: usize) -> &[Span] {
        &self.0[if self.len() > MAX_VIEWS { known.max(MAX_VIEWS) } else { known }..]
    }

    /// Whether each view after the first `known` lies within one of those.
    pub fn adds_nothing_to(&self, known: usize, vertices: &[Vec2]) -> bool {
        let (old, new) = self.0.split_at(known);
        new.iter().all(|new| old.iter().any(|old| covers(&vertices[old.range()], &vertices[new.range()])))
    }
}

/// Whether no vertex of `inner` is over a pixel outside an edge of `outer`, measured along an axis.
fn covers(outer: &[Vec2], inner: &[Vec2]) -> bool {
    edges(outer).all(|(from, to)| {
        inner.iter().all(|&pixel| (to - from).perp_dot(pixel - from) <= (to - from).abs().max_element())
    })
}
