//! Following a straight line from space to space.

use framewalk_walk::geometry::{EPSILON, STANDING_MARGIN};
use framewalk_walk::{Aabb, BlockId, LANDCELL_SIZE, ROOT_SLACK, Tables};
use glam::Vec3;

use super::space::{Gate, Space};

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

    /// Whether it comes within `reach` metres of a point.
    pub fn passes(self, point: Vec3, reach: f32) -> bool {
        let nearest = self.at((point - self.from).dot(self.direction).clamp(0.0, self.length));
        nearest.distance_squared(point) <= reach * reach && reach >= 0.0
    }
}

/// What a path may pass through.
#[derive(Clone, Copy)]
pub(super) struct Passage {
    /// Whether closed portals let it through.
    pub forces_doors: bool,
    /// How far outside a portal's edges it may pass, in metres.
    pub margin: f32,
}

impl Passage {
    /// Open portals, edges included.
    pub const OPEN: Self = Self { forces_doors: false, margin: STANDING_MARGIN };
    /// All portals, edges included.
    pub const ANY: Self = Self { forces_doors: true, ..Self::OPEN };
}

/// A stretch of a path that lies in one space. Distances are metres along the path.
#[derive(Clone, Copy)]
pub(super) struct Leg<'a> {
    pub space: Space<'a>,
    /// Where it reached the portal that it came in by. That is a little before the previous leg's end, so
    /// what lies in the portal's plane belongs to both.
    pub start: f32,
    pub end: f32,
    /// The gate that ends the whole path here, with the distance to its plane.
    pub barrier: Option<(Gate<'a>, f32)>,
}

/// Where a path goes through a gate, in metres along the stretch that was tested.
#[derive(Clone, Copy)]
struct Crossing<'a> {
    gate: Gate<'a>,
    /// Where it is ε before the plane, in it, and ε behind it. Only then has it left, as a cell contains
    /// what is within ε of it; a path that stops in a portal or runs along one stays where it was.
    along: [f32; 3],
    /// How far it is outside the edges, beyond rounding.
    miss: f32,
}

impl<'a> Crossing<'a> {
    fn of(gate: Gate<'a>, path: Path, margin: f32) -> Option<Self> {
        let [before, after] = [0.0, path.length].map(|along| gate.distance(path.block, path.at(along)));
        // Rooms overlap and leave gaps, so a path can start a little behind the portal that it leaves by.
        if after >= -EPSILON || after >= before || before < -ROOT_SLACK {
            return None;
        }
        let along = [EPSILON, 0.0, -EPSILON]
            .map(|depth| ((before - depth) / (before - after)).max(0.0) * path.length);
        let miss = gate.miss(path.block, path.at(along[1])).min(gate.miss(path.block, path.at(along[2])));
        (miss <= margin).then_some(Self { gate, along, miss: (miss - STANDING_MARGIN).max(0.0) })
    }

    fn precedes(&self, other: &Self) -> bool {
        (self.miss, self.along[2]) < (other.miss, other.along[2])
    }
}

/// The legs of a path, in order; at least one. Outdoors none covers more ground than a landcell's side.
pub(super) struct Legs<'a> {
    tables: &'a Tables,
    path: Path,
    passage: Passage,
    /// The next leg's space and start.
    next: Option<(Space<'a>, f32)>,
    /// The previous leg's end.
    travelled: f32,
    /// A straight line crosses a plane once. Holding it to that ends any loop of portals.
    crossed: Vec<Gate<'a>>,
}

impl<'a> Legs<'a> {
    pub fn new(tables: &'a Tables, space: Space<'a>, path: Path, passage: Passage) -> Self {
        Self { tables, path, passage, next: Some((space, 0.0)), travelled: 0.0, crossed: Vec::new() }
    }

    /// The space that the path ends in.
    pub fn destination(self) -> Space<'a> {
        self.last().map_or(Space::Outdoors, |leg| leg.space)
    }

    fn first_crossing(&self, space: Space<'a>, stretch: Path) -> Option<Crossing<'a>> {
        let mut first: Option<Crossing> = None;
        space.for_each_gate(self.tables, stretch.block, stretch.hull(0.0), |gate| {
            if let Some(crossing) = Crossing::of(gate, stretch, self.passage.margin)
                && first.is_none_or(|first| crossing.precedes(&first))
                && !self.crossed.contains(&gate)
            {
                first = Some(crossing);
            }
        });
        first
    }
}

impl<'a> Iterator for Legs<'a> {
    type Item = Leg<'a>;

    fn next(&mut self) -> Option<Leg<'a>> {
        let ((space, start), here) = (self.next.take()?, self.travelled);
        let limit = match space {
            Space::Outdoors => {
                self.path.length.min(here + LANDCELL_SIZE / self.path.direction.truncate().length())
            }
            Space::Room(..) => self.path.length,
        };
        let Some(Crossing { gate, along, .. }) = self.first_crossing(space, self.path.stretch(here, limit))
        else {
            self.travelled = limit;
            self.next = (limit < self.path.length).then_some((space, limit));
            return Some(Leg { space, start, end: limit, barrier: None });
        };
        let [reached, in_plane, end] = along.map(|along| (here + along).min(limit));
        let beyond = if self.passage.forces_doors { gate.beyond() } else { gate.open_to() };
        self.crossed.push(gate);
        self.travelled = end;
        self.next = beyond.map(|beyond| (beyond, reached));
        Some(Leg { space, start, end, barrier: beyond.is_none().then_some((gate, in_plane)) })
    }
}
