//! Following a straight line from space to space.

use framewalk_walk::geometry::{EPSILON, STANDING_MARGIN};
use framewalk_walk::rays::Ray;
use framewalk_walk::{Aabb, BLOCK_SIZE, BlockId, LANDCELL_SIZE, Landcell, ROOT_SLACK, Tables};
use glam::Vec3;
use smallvec::SmallVec;

use super::space::{PortalRef, Space};

/// A straight line in the space of `block`.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub block: BlockId,
    pub from: Vec3,
    /// Of unit length, or zero if the line has no length.
    pub direction: Vec3,
    /// In metres, and finite.
    pub length: f32,
}

impl Path {
    pub fn between(block: BlockId, from: Vec3, to: Vec3) -> Self {
        Self { block, from, direction: (to - from).normalize_or_zero(), length: from.distance(to) }
    }

    /// The point `along` metres from its start.
    pub fn at(self, along: f32) -> Vec3 {
        self.from + self.direction * along
    }

    /// The stretch from `start` to `end` metres along it.
    pub fn stretch(self, start: f32, end: f32) -> Self {
        Self { from: self.at(start), length: end - start, ..self }
    }

    /// The box of all that is within `reach` metres of it.
    pub fn hull(self, reach: f32) -> Aabb {
        let to = self.at(self.length);
        Aabb { min: self.from.min(to) - reach, max: self.from.max(to) + reach }
    }

    /// The same line in the space of another block.
    pub fn ray_in(self, block: BlockId) -> Ray {
        Ray {
            from: self.from + self.block.offset_from(block),
            along: self.direction,
            start: 0.0,
            end: self.length,
        }
    }
}

/// What a path may pass through.
#[derive(Clone, Copy)]
pub(super) struct CrossingRules {
    /// Whether closed portals let it through.
    pub passes_closed: bool,
    /// How far outside a portal's edges it may pass, in metres.
    pub margin: f32,
}

impl CrossingRules {
    /// Open portals, edges included.
    pub const OPEN: Self = Self { passes_closed: false, margin: STANDING_MARGIN };
    /// All portals, edges included.
    pub const ANY: Self = Self { passes_closed: true, ..Self::OPEN };
}

/// A stretch of a path that lies in one space. Distances are metres along the path.
#[derive(Clone, Copy)]
pub(super) struct Segment<'a> {
    pub space: Space<'a>,
    /// Where it reached the portal that it came in by. That is a little before the previous segment's end, so
    /// what lies in the portal's plane belongs to both.
    pub start: f32,
    pub end: f32,
    /// The portal that ends the whole path here, with the distance to its plane.
    pub blocked_by: Option<(PortalRef<'a>, f32)>,
}

/// Where a path goes through a portal, in metres along the stretch that was tested.
#[derive(Clone, Copy)]
struct Crossing<'a> {
    portal: PortalRef<'a>,
    /// Where it is ε before the plane, in it, and ε behind it. A cell contains what is within ε of it, so the path
    /// leaves only at the last. One that stops in a portal or runs along it stays where it was.
    along: [f32; 3],
    /// How far it is outside the edges, beyond rounding.
    miss: f32,
}

impl<'a> Crossing<'a> {
    fn of(portal: PortalRef<'a>, path: Path, margin: f32) -> Option<Self> {
        let [before, after] = [0.0, path.length].map(|along| portal.distance(path.block, path.at(along)));
        // Rooms overlap and leave gaps, so a path can start a little behind the portal that it leaves by.
        // Found rooms do neither.
        let slack = if portal.is_of_found_rooms() { 2.0 * EPSILON } else { ROOT_SLACK };
        if after >= -EPSILON || after >= before || before < -slack {
            return None;
        }
        let along = [EPSILON, 0.0, -EPSILON]
            .map(|depth| ((before - depth) / (before - after)).max(0.0) * path.length);
        let miss = portal.miss(path.block, path.at(along[1])).min(portal.miss(path.block, path.at(along[2])));
        (miss <= margin).then_some(Self { portal, along, miss: (miss - STANDING_MARGIN).max(0.0) })
    }

    fn precedes(&self, other: &Self) -> bool {
        (self.miss, self.along[2], self.portal.rank()) < (other.miss, other.along[2], other.portal.rank())
    }
}

/// The segments of a path, in order; at least one. Outdoors, each covers at most a landcell's side of
/// ground, or a block's where no block is near.
pub(super) struct Segments<'a> {
    tables: &'a Tables,
    path: Path,
    rules: CrossingRules,
    /// The next segment's space and start.
    next: Option<(Space<'a>, f32)>,
    /// The previous segment's end.
    travelled: f32,
    /// The portals that it has only just gone through. It may not cross them again, which ends any loop of portals.
    crossed: SmallVec<[PortalRef<'a>; 8]>,
}

impl<'a> Segments<'a> {
    pub fn new(tables: &'a Tables, space: Space<'a>, path: Path, rules: CrossingRules) -> Self {
        Self { tables, path, rules, next: Some((space, 0.0)), travelled: 0.0, crossed: SmallVec::new() }
    }

    /// The space that the path ends in.
    pub fn destination(self) -> Space<'a> {
        self.last().map_or(Space::Outdoors, |segment| segment.space)
    }

    fn first_crossing(&self, space: Space<'a>, stretch: Path) -> Option<Crossing<'a>> {
        let mut first: Option<Crossing> = None;
        // A path may start `ROOT_SLACK` behind a portal, and pass as far outside its edges, at a corner too.
        space.for_each_portal(self.tables, stretch, 3.0 * ROOT_SLACK, |portal| {
            if let Some(crossing) = Crossing::of(portal, stretch, self.rules.margin)
                && first.is_none_or(|first| crossing.precedes(&first))
                && !self.crossed.contains(&portal)
            {
                first = Some(crossing);
            }
        });
        first
    }
}

impl<'a> Iterator for Segments<'a> {
    type Item = Segment<'a>;

    fn next(&mut self) -> Option<Segment<'a>> {
        let ((space, start), here) = (self.next.take()?, self.travelled);
        let limit = match space {
            Space::Outdoors => {
                let square = Landcell::under(self.path.block, self.path.at(here)).block_xy();
                let stride = if self.tables.blocks.around(square).next().is_some() {
                    LANDCELL_SIZE
                } else {
                    BLOCK_SIZE
                };
                self.path.length.min(here + stride / self.path.direction.truncate().length())
            }
            Space::Room(..) => self.path.length,
        };
        let Some(Crossing { portal, along, .. }) = self.first_crossing(space, self.path.stretch(here, limit))
        else {
            self.travelled = limit;
            self.next = (limit < self.path.length).then_some((space, limit));
            return Some(Segment { space, start, end: limit, blocked_by: None });
        };
        let [reached, in_plane, end] = along.map(|along| (here + along).min(limit));
        let beyond = if self.rules.passes_closed { portal.beyond() } else { portal.open_to() };
        if self.crossed.len() >= self.crossed.inline_size() {
            let (block, point) = (self.path.block, self.path.at(end));
            self.crossed.retain(|crossed| crossed.distance(block, point) >= -2.0 * ROOT_SLACK);
        }
        self.crossed.push(portal);
        self.travelled = end;
        self.next = beyond.map(|beyond| (beyond, reached));
        Some(Segment { space, start, end, blocked_by: beyond.is_none().then_some((portal, in_plane)) })
    }
}
