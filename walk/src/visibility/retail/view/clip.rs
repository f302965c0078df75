//! Clipping a portal to a view.

use glam::{Mat4, Vec2, Vec2Swizzles, Vec3, Vec3A, Vec3Swizzles, Vec4};

use super::ScreenProjection;
use super::projection::ScreenPoint;
use crate::geometry::EPSILON;
use crate::visibility::PlacedBlock;
use crate::{CellIndex, PanelVertex, PortalIndex, Side, Span, Transform};

/// The most that a corner drifts in all the cuts of one clip, as a share of the largest coordinate.
const CUT_ROUNDING: f32 = 256.0 * f32::EPSILON;

/// A portal as the eye sees it. It is worked out once, however many views it is clipped to.
#[derive(Clone, Copy, Debug)]
pub(crate) enum ProjectedPortal {
    /// Its polygon, in stored order, in these rows of a table of screen points.
    Projected(Span),
    /// The eye stands in it, and this is its normal in the frame's space.
    StoodIn(Vec3),
}

impl ProjectedPortal {
    /// Projects a portal into `points`. Its owner sits at `owner` in the block, and has the eye at `local_eye`.
    #[inline(always)]
    pub fn new(
        placed: &PlacedBlock<'_>,
        portal: PortalIndex,
        owner: &Transform,
        local_eye: Vec3,
        points: &mut Vec<ScreenPoint>,
    ) -> Self {
        let PlacedBlock { screen, portals, offset, .. } = *placed;
        if portals.is_stood_in(portal, local_eye) {
            return Self::StoodIn(owner.rotation * portals.plane[portal.index()].normal);
        }
        Self::Projected(Span::append(
            points,
            portals.placed_polygon(portal).iter().map(|&point| screen.project(point, offset)),
        ))
    }

    /// Projects a portal of a cell into `points`.
    #[inline]
    pub fn of_cell(
        placed: &PlacedBlock<'_>,
        portal: PortalIndex,
        cell: CellIndex,
        points: &mut Vec<ScreenPoint>,
    ) -> Self {
        let owner = &placed.cells.transform[cell.index()];
        Self::new(placed, portal, owner, owner.to_local(placed.eye), points)
    }

    /// Whether clipping it from `side` gives its [outline](Clipper::outline), point for point.
    #[inline]
    pub fn has_outline_of_its_view(self, side: Side) -> bool {
        side == Side::Front || matches!(self, Self::StoodIn(_))
    }

    /// Appends what a clip has left of it, in pixels and with each point's nearness.
    #[inline]
    pub fn append_outline(
        self,
        screen: &ScreenProjection,
        clipped: &[ScreenPoint],
        points: &mut Vec<PanelVertex>,
    ) -> Span {
        let corner = |point: &ScreenPoint| PanelVertex {
            pixel: point.truncate() / point.z,
            nearness: 1.0 / if matches!(self, Self::StoodIn(_)) { screen.near } else { point.z },
        };
        Span::append(points, clipped.iter().map(corner))
    }
}

/// A bit for each edge of a view that may cut a polygon, in the order of clipping, or `None` if an edge surely leaves
/// nothing of it. `quads` hold all the polygon's corners. Testing those is enough, because any corner that a cut adds
/// lies between them, give or take its rounding.
#[inline(always)]
fn edges_that_may_cut<const N: usize>(quads: [&[ScreenPoint; 4]; N], view: &[Vec2]) -> Option<u32> {
    let largest = |[a, b, c, d]: &[ScreenPoint; 4]| a.abs().max(b.abs()).max(c.abs().max(d.abs()));
    let drift = quads.map(largest).into_iter().reduce(Vec3A::max)? * CUT_ROUNDING;
    let lanes = quads.map(|quad| {
        let [a, b, c, d] = quad.map(|point| point.extend(0.0));
        Mat4::from_cols(a, b, c, d).transpose()
    });
    let (mut edges, mut from) = (0, view[0]);
    for (edge, &to) in view.iter().rev().enumerate() {
        let along = to - from;
        let doubt = Vec4::splat((drift.xy() + from.abs() * drift.z).dot(along.abs().yx()));
        let (mut outside, mut inside) = (true, true);
        for Mat4 { x_axis: x, y_axis: y, z_axis: z, .. } in lanes {
            let measure = (y - from.y * z) * along.x - (x - from.x * z) * along.y;
            outside &= measure.cmplt(-doubt).all();
            inside &= measure.cmpgt(doubt).all();
        }
        if outside {
            return None;
        }
        edges |= u32::from(!inside) << edge;
        from = to;
    }
    Some(edges)
}

/// The polygon being clipped.
///
/// Every pass of retail's clipper reverses the list, and the direction of a step decides how its crossing
/// rounds. Most passes surely cut nothing, so here they only turn `reversed` over.
#[derive(Default)]
pub(crate) struct Clipper {
    points: Vec<ScreenPoint>,
    /// How many of `points` are in use.
    len: usize,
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
        screen: &ScreenProjection,
        opening: ProjectedPortal,
        projected: &[ScreenPoint],
        side: Side,
        view: &[Vec2],
    ) -> &[ScreenPoint] {
        match opening {
            ProjectedPortal::Projected(rows) => {
                self.polygon(&projected[rows.range()], side == Side::Back, view)
            }
            ProjectedPortal::StoodIn(normal) => {
                self.rays_through(screen, if side == Side::Front { -normal } else { normal }, view)
            }
        }
    }

    /// Appends the outline of a portal within `view`, in its stored winding. It is empty if none of the portal shows.
    // D3DPolyRender::DrawPortalPolyInternal
    pub fn outline(
        &mut self,
        screen: &ScreenProjection,
        portal: ProjectedPortal,
        projected: &[ScreenPoint],
        side: Side,
        view: &[Vec2],
        points: &mut Vec<PanelVertex>,
    ) -> Span {
        let side = if portal.has_outline_of_its_view(side) { side } else { Side::Front };
        portal.append_outline(screen, self.portal(screen, portal, projected, side, view), points)
    }

    // ACRender::polyClipFinish
    pub(super) fn polygon(
        &mut self,
        polygon: &[ScreenPoint],
        reversed: bool,
        view: &[Vec2],
    ) -> &[ScreenPoint] {
        let edges = match (polygon.len(), polygon.first_chunk().zip(polygon.last_chunk())) {
            (4, Some((quad, _))) => edges_that_may_cut([quad], view),
            (..=8, Some((first, last))) => edges_that_may_cut([first, last], view),
            _ => Some(u32::MAX),
        };
        let Some(mut edges) = edges else { return &[] };
        let behind = polygon.iter().filter(|point| point.z < EPSILON).count();
        if behind == polygon.len() {
            return &[];
        }
        self.start(polygon.iter().copied(), reversed);
        if behind > 0 && !self.pass(|point| point.z - EPSILON) {
            return &[];
        }
        let mut from = view[0];
        for &to in view.iter().rev() {
            let along = to - from;
            if edges & 1 == 0 {
                self.reversed = !self.reversed;
            } else if !self
                .pass(|point| (point.y - from.y * point.z) * along.x - (point.x - from.x * point.z) * along.y)
            {
                return &[];
            }
            (from, edges) = (to, edges >> 1);
        }
        self.finish(view.len() + usize::from(behind > 0))
    }

    /// The part of `view` whose rays run with `direction`.
    #[cold]
    fn rays_through(&mut self, screen: &ScreenProjection, direction: Vec3, view: &[Vec2]) -> &[ScreenPoint] {
        self.start(view.iter().map(|pixel| Vec3A::new(pixel.x, pixel.y, 1.0)), false);
        if self.pass(|point| direction.dot(screen.ray(point.truncate()).into())) {
            self.finish(1)
        } else {
            &[]
        }
    }

    #[inline]
    fn start(&mut self, polygon: impl ExactSizeIterator<Item = ScreenPoint>, reversed: bool) {
        (self.len, self.reversed) = (polygon.len(), reversed);
        make_room(&mut self.points, self.len).iter_mut().zip(polygon).for_each(|(row, point)| *row = point);
    }

    /// Keeps what has a measure of at least 0. Gives whether a polygon is left.
    #[inline(always)]
    fn pass(&mut self, measure: impl Fn(ScreenPoint) -> f32) -> bool {
        let (points, kept) = (&self.points[..self.len], make_room(&mut self.spare, 2 * self.len));
        self.len = match self.reversed {
            true => cut(points[points.len() - 1], points.iter(), measure, kept),
            false => cut(points[0], points.iter().rev(), measure, kept),
        };
        std::mem::swap(&mut self.points, &mut self.spare);
        self.reversed = false;
        self.len >= 3
    }

    /// The result, with the winding of the input.
    #[inline]
    fn finish(&mut self, passes: usize) -> &[ScreenPoint] {
        let points = &mut self.points[..self.len];
        if self.reversed != (passes % 2 == 1) {
            points.reverse();
        }
        points
    }
}

#[inline]
fn make_room(rows: &mut Vec<ScreenPoint>, len: usize) -> &mut [ScreenPoint] {
    if rows.len() < len {
        rows.resize(len, ScreenPoint::ZERO);
    }
    &mut rows[..len]
}

/// Steps round a polygon from its last point, and writes the points that are inside and the crossings. Counts them.
#[inline(always)]
fn cut<'a>(
    mut from: ScreenPoint,
    points: impl Iterator<Item = &'a ScreenPoint>,
    measure: impl Fn(ScreenPoint) -> f32,
    kept: &mut [ScreenPoint],
) -> usize {
    let (mut from_measure, mut len) = (measure(from), 0);
    let is_inside = |measure: f32| measure >= 0.0;
    // These are branches, since the next point's read may wait until the place of every write before it is known.
    for &to in points {
        let to_measure = measure(to);
        let mut keep = |point| {
            kept[len] = point;
            len += 1;
        };
        let crossing = || from + (to - from) * (from_measure / (from_measure - to_measure));
        if is_inside(to_measure) {
            if !is_inside(from_measure) {
                keep(crossing());
            }
            keep(to);
        } else if is_inside(from_measure) {
            keep(crossing());
        }
        (from, from_measure) = (to, to_measure);
    }
    len
}
