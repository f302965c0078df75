//! The portal table of a block: its cells' portals, then its buildings'.

use glam::Vec3;

use super::polygon::{Polygon, edge_planes, mean, without_dents};
use super::{BackPortal, Cells, Destination, PortalDesc};
use crate::box_tests::SlabTest;
use crate::bvh::Bvh;
use crate::geometry::{STANDING_MARGIN, within_edges};
use crate::invalid::check_point;
use crate::rays::Ray;
use crate::{
    Aabb, CellId, CellIndex, Invalid, Plane, PortalIndex, ROOT_SLACK, Side, Span, Transform, require,
};

/// The most portals that one cell or building has.
pub const MAX_PORTALS: usize = 1024;
/// How far a point of a portal may be off its plane or outside an edge, in metres. Level compilers round.
pub const SHAPE_TOLERANCE: f32 = 0.02;
/// The most points that a portal has.
pub const MAX_PORTAL_POINTS: usize = 32;
/// An owner with at most this many portals has them all tested, which is faster than a search.
const FEW_PORTALS: usize = 24;

/// Where a portal leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// To a cell of this block.
    Cell(CellIndex),
    /// To the landscape.
    Outside,
    /// To a cell that the block lacks, which has this number.
    Missing(u16),
}

/// What the flood asks of a portal besides its geometry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    /// Where it leads.
    pub to: Target,
    /// Its counterpart among the portals of `to`.
    pub back: Option<PortalIndex>,
    /// The side that one looks through it from.
    pub side: Side,
    /// Whether both describe the same opening.
    pub exact: bool,
    /// Whether it gets no depth panel.
    pub boundary: bool,
    /// Whether it is shut: it passes no view and draws no panel.
    pub closed: bool,
}

/// Columns by [`PortalIndex`].
#[derive(Clone, Debug, Default)]
pub struct Portals {
    /// Its plane in its owner's space, by its winding and whatever its side.
    pub plane: Vec<Plane>,
    /// Its link.
    pub link: Vec<Link>,
    /// How far behind it its counterpart lies, in metres, where the two leave a gap. Else 0.
    pub gap: Vec<f32>,
    /// Its rows of `local_points` and `points`.
    pub polygon: Vec<Span>,
    /// Every polygon, in its owner's space.
    pub local_points: Vec<Vec3>,
    /// Every polygon, in the block's space.
    pub points: Vec<Vec3>,
    /// The mean of its points, in the block's space.
    middle: Vec<Vec3>,
    /// Its rows of `fronts`.
    front_rows: Vec<Span>,
    /// The portals that have a counterpart, in order of that counterpart.
    fronts: Vec<PortalIndex>,
    /// Over the boxes of all polygons, in the block's space. It is empty if no owner has many.
    bvh: Bvh,
}

impl Portals {
    /// A portal's polygon in its owner's space.
    #[inline]
    pub fn local_polygon(&self, portal: PortalIndex) -> &[Vec3] {
        &self.local_points[self.polygon[portal.index()].range()]
    }

    /// A portal's polygon in the block's space.
    #[inline]
    pub fn placed_polygon(&self, portal: PortalIndex) -> &[Vec3] {
        &self.points[self.polygon[portal.index()].range()]
    }

    /// A portal's plane in its owner's space, facing the side that one looks through it from.
    #[inline]
    pub fn facing_plane(&self, portal: PortalIndex) -> Plane {
        self.link[portal.index()].side.of(self.plane[portal.index()])
    }

    /// Whether a point in the owner's space is straight before or behind the opening.
    pub fn is_at_opening(&self, portal: PortalIndex, point: Vec3) -> bool {
        within_edges(self.local_polygon(portal), self.plane[portal.index()].normal, point, STANDING_MARGIN)
    }

    /// Whether a point in the owner's space stands in the portal, or in the gap behind it.
    #[inline(always)]
    pub fn is_stood_in(&self, portal: PortalIndex, point: Vec3) -> bool {
        let ahead = self.facing_plane(portal).distance(point);
        (-(self.gap[portal.index()] + STANDING_MARGIN)..=STANDING_MARGIN).contains(&ahead)
            && self.is_at_opening(portal, point)
    }

    /// Whether the portal has a gap behind it, and a point in the owner's space stands in it.
    #[inline]
    pub fn is_in_gap(&self, portal: PortalIndex, point: Vec3) -> bool {
        self.gap[portal.index()] > 0.0 && self.is_stood_in(portal, point)
    }

    /// Those of one owner's portals that may meet a box in the block's space.
    #[inline]
    pub fn meeting(&self, rows: Span, bounds: Aabb) -> impl Iterator<Item = PortalIndex> {
        self.matching(rows, move |node| node.meets(bounds, 0.0))
    }

    /// Those of one owner's portals that may come within `reach` metres of a ray in the block's space.
    #[inline]
    pub fn along(&self, rows: Span, ray: Ray, reach: f32) -> impl Iterator<Item = PortalIndex> {
        let slabs = SlabTest::new(&ray, Vec3::splat(reach));
        self.matching(rows, move |node| slabs.entry(node, &ray).is_some())
    }

    #[inline]
    fn matching(&self, rows: Span, admits: impl Fn(Aabb) -> bool) -> impl Iterator<Item = PortalIndex> {
        let (mut all, mut found) =
            (rows.rows(), self.bvh.matching(admits).filter(move |row| rows.rows().contains(row)));
        std::iter::from_fn(move || if rows.len() <= FEW_PORTALS { all.next() } else { found.next() })
            .map(PortalIndex)
    }

    /// The inward planes of the gap behind a portal, in the block's space, if it has one.
    pub(super) fn gap_planes(&self, portal: PortalIndex) -> Option<Vec<Plane>> {
        let (polygon, gap) = (self.placed_polygon(portal), self.gap[portal.index()]);
        if gap == 0.0 {
            return None;
        }
        let plane = Plane::of_polygon(polygon)?;
        let facing = self.link[portal.index()].side.of(plane);
        Some(
            edge_planes(polygon, plane.normal)
                .chain([facing.flipped(), Plane { d: facing.d + gap, ..facing }])
                .collect(),
        )
    }

    /// Builds the tree that searches use, given every owner's rows.
    pub(super) fn build_bvh(&mut self, mut owners: impl Iterator<Item = Span>) {
        if owners.any(|rows| rows.len() > FEW_PORTALS) {
            let boxes =
                self.polygon.iter().map(|rows| Aabb::around(self.points[rows.range()].iter().copied()));
            self.bvh = Bvh::new(&boxes.collect::<Vec<_>>());
        }
    }

    /// Closes or opens a portal, with every portal that shares its opening.
    pub fn set_closed(&mut self, portal: PortalIndex, closed: bool) {
        let back = self.link[portal.index()].back;
        let fronts = &self.fronts[self.front_rows[portal.index()].range()];
        for sharer in fronts.iter().copied().chain(back).chain([portal]) {
            self.link[sharer.index()].closed = closed;
        }
    }

    /// Appends the portals of one owner, without their counterparts.
    pub(super) fn push(
        &mut self,
        descs: &[PortalDesc],
        owner: Transform,
        cells: &Cells,
    ) -> Result<Span, Invalid> {
        require!(
            descs.len() <= MAX_PORTALS,
            "portals",
            "there are {}; split the room so that it has at most {MAX_PORTALS}",
            descs.len()
        );
        let start = self.link.len();
        for (number, desc) in descs.iter().enumerate() {
            let (plane, polygon) =
                desc.checked_shape().map_err(|fault| fault.within(format_args!("portal {number}")))?;
            self.plane.push(plane);
            self.polygon.push(Span::append(&mut self.local_points, polygon.iter().copied()));
            let placed = Span::append(&mut self.points, polygon.iter().map(|&point| owner.apply(point)));
            self.middle.push(mean(&self.points[placed.range()]));
            let to = match desc.to {
                Destination::Outside => Target::Outside,
                Destination::Cell(number) => {
                    cells.index_of(number).map_or(Target::Missing(number), Target::Cell)
                }
            };
            let (side, exact, boundary, closed) = (desc.side, !desc.inexact, desc.boundary, desc.closed);
            self.link.push(Link { to, back: None, side, exact, boundary, closed });
            self.gap.push(0.0);
        }
        Ok(Span::new(start, self.link.len()))
    }

    /// Finds the counterparts of one owner's portals, among those that lead to `owner`.
    pub(super) fn match_backs(&mut self, rows: Span, descs: &[PortalDesc], owner: Target, cells: &Cells) {
        for (portal, desc) in rows.rows().map(PortalIndex).zip(descs) {
            let Target::Cell(to) = self.link[portal.index()].to else { continue };
            let mut theirs = cells.portals[to.index()].rows().map(PortalIndex);
            self.link[portal.index()].back = match desc.back {
                BackPortal::None => None,
                BackPortal::Index(index) => theirs.nth(index.into()),
                BackPortal::Nearest => {
                    let middle = self.middle[portal.index()];
                    theirs
                        .filter(|other| self.link[other.index()].to == owner)
                        // Squares are never negative, so their bits are in the order of their values.
                        .min_by_key(|other| self.middle[other.index()].distance_squared(middle).to_bits())
                }
            };
        }
    }

    /// Measures the gap between each portal and its counterpart, and closes both if one was described as closed.
    pub(super) fn join_counterparts(&mut self) {
        let rows = (0..).map(PortalIndex).zip(&self.link);
        let mut pairs: Vec<_> = rows.filter_map(|(row, link)| Some([row, link.back?])).collect();
        for &[one, other] in &pairs {
            let closed = self.link[one.index()].closed || self.link[other.index()].closed;
            for (portal, back) in [(one, other), (other, one)] {
                self.link[portal.index()].closed = closed;
                self.gap[portal.index()] = self.gap[portal.index()].max(self.gap_between(portal, back));
            }
        }
        pairs.sort_by_key(|[_, back]| back.0);
        self.front_rows = vec![Span::default(); self.link.len()];
        for sharers in pairs.chunk_by(|a, b| a[1] == b[1]) {
            self.front_rows[sharers[0][1].index()] =
                Span::append(&mut self.fronts, sharers.iter().map(|pair| pair[0]));
        }
    }

    fn gap_between(&self, portal: PortalIndex, back: PortalIndex) -> f32 {
        let Some(plane) = Plane::of_polygon(self.placed_polygon(portal)) else { return 0.0 };
        let behind = self.link[portal.index()].side.opposite().of(plane);
        let gap = self.placed_polygon(back).iter().map(|&point| behind.distance(point)).fold(0.0, f32::max);
        if (STANDING_MARGIN..=ROOT_SLACK).contains(&gap) { gap } else { 0.0 }
    }
}

impl PortalDesc {
    /// Its plane, as the block builder finds it.
    ///
    /// # Errors
    /// If it has too few or too many points or no area, is bent or concave by over 2 cm, or leads to a
    /// number that no interior cell can have.
    pub fn checked_plane(&self) -> Result<Plane, Invalid> {
        self.checked_shape().map(|(plane, _)| plane)
    }

    /// Its plane, and its polygon with any dent filled.
    fn checked_shape(&self) -> Result<(Plane, Polygon), Invalid> {
        if let Destination::Cell(number) = self.to {
            require!(
                CellId::INTERIOR_NUMBERS.contains(&number),
                "destination",
                "{number:04X} is no interior cell; use 0100 to FFFD, or outside"
            );
        }
        let points = &self.polygon;
        require!(
            (3..=MAX_PORTAL_POINTS).contains(&points.len()),
            "polygon",
            "has {} points; give it 3 to {MAX_PORTAL_POINTS}",
            points.len()
        );
        points.iter().try_for_each(|&point| check_point(point, "polygon"))?;
        let plane = Plane::of_polygon(points).ok_or_else(|| {
            Invalid::new("polygon", "has no area; list its corners in order round the opening")
        })?;
        let bend = points.iter().map(|&point| plane.distance(point).abs()).fold(0.0, f32::max);
        require!(
            bend <= SHAPE_TOLERANCE,
            "polygon",
            "is bent: a point is {bend:.3} m off its plane; flatten it, or split it in two"
        );
        let outline = without_dents(points, plane.normal).ok_or_else(|| {
            Invalid::new("polygon", "is concave or crosses itself; split it into convex portals")
        })?;
        Ok((plane, outline))
    }
}
