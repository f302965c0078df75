//! Clipping a portal to a view.

use glam::{Mat4, Vec2, Vec2Swizzles, Vec3, Vec3A, Vec4};

use super::Lens;
use super::lens::ScreenPoint;
use crate::block::Portals;
use crate::geometry::EPSILON;
use crate::{PanelVertex, PortalIndex, Side, Span, Transform};

/// The most that a corner drifts in all the cuts of one clip, as a share of the largest coordinate.
const CUT_ROUNDING: f32 = 256.0 * f32::EPSILON;

/// A portal as the eye sees it. It is worked out once, however many views it is clipped to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Opening {
    /// Its polygon, in stored order, in these rows of a table of screen points.
    Projected(Span),
    /// The eye stands in it, and this is its normal in the frame's space.
    StoodIn(Vec3),
}

impl Opening {
    /// Projects a portal into `points`. Its owner sits at `owner` in the block at `offset`, and has the eye
    /// at `local_eye`.
    #[inline]
    pub fn new(
        lens: &Lens,
        portals: &Portals,
        portal: PortalIndex,
        owner: &Transform,
        offset: Vec3,
        local_eye: Vec3,
        points: &mut Vec<ScreenPoint>,
    ) -> Self {
        if portals.is_stood_in(portal, local_eye) {
            return Self::StoodIn(owner.rotation * portals.plane[portal.index()].normal);
        }
        Self::Projected(Span::append(
            points,
            portals.placed_polygon(portal).iter().map(|&point| lens.project(point, offset)),
        ))
    }
}

/// What can be told of a portal and a view without clipping.
enum Fit {
    Inside,
    Outside,
    Across,
}

impl Fit {
    /// Tests the four corners at once, with the clipper's own arithmetic.
    #[inline]
    fn of(quad: &[ScreenPoint; 4], view: &[Vec2]) -> Self {
        let [a, b, c, d] = quad.map(|point| point.extend(0.0));
        let Mat4 { x_axis: x, y_axis: y, z_axis: z, .. } = Mat4::from_cols(a, b, c, d).transpose();
        let size = a.abs().max(b.abs()).max(c.abs().max(d.abs()));
        let (mut inside, mut from) = (z.cmpge(Vec4::splat(EPSILON)), view[0]);
        for &to in view.iter().rev() {
            let along = to - from;
            let measure = (y - from.y * z) * along.x - (x - from.x * z) * along.y;
            let within = measure.cmpge(Vec4::ZERO);
            if !within.any() {
                // Earlier edges would make new corners, which must be outside this one however they round.
                let terms = (Vec2::new(size.x, size.y) + from.abs() * size.z).dot(along.abs().yx());
                return if measure.max_element() < -terms * CUT_ROUNDING {
                    Self::Outside
                } else {
                    Self::Across
                };
            }
            (inside, from) = (inside & within, to);
        }
        if inside.all() { Self::Inside } else { Self::Across }
    }
}

/// The polygon being clipped.
///
/// Every pass of retail's clipper reverses the list, and the direction of a step decides how its crossing
/// rounds. Most passes cut nothing, so here they only turn `reversed` over.
#[derive(Default)]
pub(crate) struct Clipper {
    points: Vec<ScreenPoint>,
    spare: Vec<ScreenPoint>,
    /// Whether the list that the rules speak of is `points` backwards.
    reversed: bool,
}

impl Clipper {
    /// The part of `view` that an opening shows from `side`, counter-clockwise; empty if there is none.
    // PView::GetClip
    #[inline]
    pub fn portal(
        &mut self,
        lens: &Lens,
        opening: Opening,
        projected: &[ScreenPoint],
        side: Side,
        view: &[Vec2],
    ) -> &[ScreenPoint] {
        match opening {
            Opening::Projected(rows) => self.polygon(&projected[rows.range()], side == Side::Back, view),
            Opening::StoodIn(normal) => {
                self.rays_through(lens, if side == Side::Front { -normal } else { normal }, view)
            }
        }
    }

    /// Appends the corners of an opening's depth panel within `view`, if it has any.
    // D3DPolyRender::DrawPortalPolyInternal
    pub fn panel(
        &mut self,
        lens: &Lens,
        opening: Opening,
        projected: &[ScreenPoint],
        side: Side,
        view: &[Vec2],
        corners: &mut Vec<PanelVertex>,
    ) -> Span {
        let stood_in = matches!(opening, Opening::StoodIn(_));
        let clipped = self.portal(lens, opening, projected, if stood_in { side } else { Side::Front }, view);
        let corner = |point: &ScreenPoint| PanelVertex {
            pixel: point.truncate() / point.z,
            nearness: 1.0 / if stood_in { lens.near } else { point.z },
        };
        Span::append(corners, clipped.iter().map(corner))
    }

    // ACRender::polyClipFinish
    pub(super) fn polygon(
        &mut self,
        polygon: &[ScreenPoint],
        reversed: bool,
        view: &[Vec2],
    ) -> &[ScreenPoint] {
        match polygon.try_into().map_or(Fit::Across, |quad| Fit::of(quad, view)) {
            Fit::Outside => return &[],
            Fit::Inside => {
                self.points.clear();
                self.points.extend_from_slice(polygon);
                self.reversed = reversed;
                return self.finish(0);
            }
            Fit::Across => {}
        }
        let behind = polygon.iter().filter(|point| point.z < EPSILON).count();
        if behind == polygon.len() {
            return &[];
        }
        self.points.clear();
        self.points.extend_from_slice(polygon);
        self.reversed = reversed;
        if behind > 0 && !self.pass(|point| point.z - EPSILON) {
            return &[];
        }
        let mut from = view[0];
        for &to in view.iter().rev() {
            let along = to - from;
            if !self
                .pass(|point| (point.y - from.y * point.z) * along.x - (point.x - from.x * point.z) * along.y)
            {
                return &[];
            }
            from = to;
        }
        self.finish(view.len() + usize::from(behind > 0))
    }

    /// The part of `view` whose rays run with `direction`.
    #[cold]
    fn rays_through(&mut self, lens: &Lens, direction: Vec3, view: &[Vec2]) -> &[ScreenPoint] {
        self.points.clear();
        self.points.extend(view.iter().map(|pixel| Vec3A::new(pixel.x, pixel.y, 1.0)));
        self.reversed = false;
        if self.pass(|point| direction.dot(lens.ray(point.truncate()))) { self.finish(1) } else { &[] }
    }

    /// Keeps what has a measure of at least 0. Gives whether a polygon is left.
    #[inline]
    fn pass(&mut self, measure: impl Fn(ScreenPoint) -> f32) -> bool {
        let inside = self.points.iter().filter(|&&point| measure(point) >= 0.0).count();
        if inside == self.points.len() {
            self.reversed = !self.reversed;
            return true;
        }
        inside > 0 && self.cut(measure)
    }

    fn cut(&mut self, measure: impl Fn(ScreenPoint) -> f32) -> bool {
        let last = self.points.len() - 1;
        let nth = |step: usize| self.points[if self.reversed { step } else { last - step }];
        self.spare.clear();
        let mut from = nth(last);
        let mut from_measure = measure(from);
        for to in (0..=last).map(nth) {
            let to_measure = measure(to);
            if (from_measure >= 0.0) != (to_measure >= 0.0) {
                self.spare.push(from + (to - from) * (from_measure / (from_measure - to_measure)));
            }
            if to_measure >= 0.0 {
                self.spare.push(to);
            }
            (from, from_measure) = (to, to_measure);
        }
        std::mem::swap(&mut self.points, &mut self.spare);
        self.reversed = false;
        self.points.len() >= 3
    }

    /// The result, with the winding of the input.
    #[inline]
    fn finish(&mut self, passes: usize) -> &[ScreenPoint] {
        if self.reversed != (passes % 2 == 1) {
            self.points.reverse();
        }
        &self.points
    }
}
