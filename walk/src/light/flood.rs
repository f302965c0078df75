//! The flood of light through portals.
//!
//! It is a camera's flood with exact shapes, since their edges show. A *beam* is the convex set of rays that pass one
//! chain of portals. Each portal of its cell that faces it is clipped to it, and what is left starts the next beam.
//! Beams that together fill a portal become one, so a hall of many open cells has few.

use glam::{IVec2, Vec3, ivec2};

use crate::block::polygon::{Polygon, area, clip, mean};
use crate::block::{SHAPE_TOLERANCE, Target};
use crate::geometry::{edges, within_edges};
use crate::tables::{Block, Blocks};
use crate::visibility::Room;
use crate::{Aabb, BLOCK_SIZE, BlockId, BlockSlot, Landcell, Plane, PortalIndex, Side, Span, Sphere};

/// How many beams of one flood pass through a portal exactly. Any more become one that fills the whole portal.
const EXACT_BEAMS: u8 = 16;
/// An opening narrower than this many metres is rounding, where two portals meet.
const LEAST_WIDTH: f32 = 0.002;
/// How many metres past its portal a beam lights the sides of the doorway.
const DOORWAY_DEPTH: f32 = 0.5;

/// What the rays of a flood have in common.
#[derive(Clone, Copy)]
pub(crate) enum Rays {
    /// They leave a lamp at its centre, and end at its surface.
    Within(Sphere),
    /// They run in this direction. They end where they get outdoors.
    Along(Vec3),
}

#[derive(Clone, Copy)]
pub(crate) struct Beam {
    /// `None` outdoors.
    pub room: Option<Room>,
    /// Its rows of [`Flood::planes`]. With none, it fills its cell.
    pub planes: Span,
    /// For a lamp's, a box that holds it.
    pub bounds: Aabb,
    /// The beam that passed the same portal before it.
    earlier: Option<u32>,
    /// Whether a beam that fills the portal has taken its place.
    is_replaced: bool,
}

/// What has passed a portal.
#[derive(Clone, Copy, Default)]
struct Passes {
    count: u8,
    /// The area of the portal that they light.
    area: f32,
    /// The rows of the first beam and of the last.
    rows: Option<[u32; 2]>,
    is_filled: bool,
}

/// The result of the last flood, and its scratch.
#[derive(Default)]
pub(crate) struct Flood {
    /// In the order in which they were found, which makes them the queue too.
    pub beams: Vec<Beam>,
    pub planes: Vec<Plane>,
    /// The cells that a beam fills: the first, and those whose doorway the lamp stands in.
    filled: Vec<Option<Room>>,
    /// How many of the beams have been passed on, or are being.
    done: usize,
    /// By block and portal.
    passes: Vec<Vec<Passes>>,
    passed: Vec<(BlockSlot, PortalIndex)>,
    /// The portals of the buildings in the lamp's range, once it has got outdoors.
    doorways: Vec<(BlockSlot, PortalIndex)>,
}

impl Flood {
    /// Floods from `start`. The rays and the beams are in the space of `origin`.
    pub fn run(&mut self, blocks: &Blocks, origin: BlockId, start: Option<Room>, rays: Rays) {
        self.passed
            .drain(..)
            .for_each(|(block, portal)| self.passes[block.index()][portal.index()] = Passes::default());
        self.beams.clear();
        self.planes.clear();
        self.filled.clear();
        self.doorways.clear();
        let bounds = if let Rays::Within(reach) = rays { reach.bounds() } else { Aabb::NOWHERE };
        self.fill(start, bounds);

        let mut has_doorways = false;
        self.done = 0;
        while let Some(&beam) = self.beams.get(self.done) {
            self.done += 1;
            match (beam.room, rays) {
                _ if beam.is_replaced => {}
                (Some(room), _) => {
                    let block = &blocks[room.block];
                    for portal in block.built.cells.portals_of(room.cell) {
                        self.pass(beam, block, origin, portal, rays);
                    }
                }
                (None, Rays::Within(reach)) => {
                    if !std::mem::replace(&mut has_doorways, true) {
                        self.find_doorways(blocks, origin, reach);
                    }
                    for row in 0..self.doorways.len() {
                        let (block, portal) = self.doorways[row];
                        self.pass(beam, &blocks[block], origin, portal, rays);
                    }
                }
                (None, Rays::Along(_)) => {}
            }
        }
        self.beams.retain(|beam| !beam.is_replaced);
    }

    fn fill(&mut self, room: Option<Room>, bounds: Aabb) {
        self.filled.push(room);
        self.beams.push(Beam { room, planes: Span::default(), bounds, earlier: None, is_replaced: false });
    }

    fn find_doorways(&mut self, blocks: &Blocks, origin: BlockId, reach: Sphere) {
        // A building may stick out into the next block.
        let rings = (reach.radius / BLOCK_SIZE).min(255.0) as i32 + 2;
        let center = Landcell::under(origin, reach.center).block_xy();
        let [min, max] = [center - rings, center + rings].map(|xy| xy.clamp(IVec2::ZERO, IVec2::splat(254)));
        let squares = (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |y| ivec2(x, y)));
        for block in squares.filter_map(|xy| blocks.get(BlockId::at(xy)?)) {
            let bounds = reach.bounds().moved(origin.offset_from(block.id()));
            for &number in block.built.building_tree.meeting(bounds) {
                let portals = block.built.buildings[number as usize].portals.rows();
                self.doorways.extend(portals.map(|portal| (block.slot, PortalIndex(portal))));
            }
        }
    }

    /// Adds the beam that `beam` sends through a portal of its cell, if it sends one.
    fn pass(&mut self, beam: Beam, block: &Block, origin: BlockId, portal: PortalIndex, rays: Rays) {
        let link = block.built.portals.link[portal.index()];
        let room = match link.to {
            Target::Cell(cell) => Some(Room { block: block.slot, cell }),
            Target::Outside => None,
            Target::Missing(_) => return,
        };
        if link.closed || self.filled.contains(&room) {
            return;
        }
        let opening = block.facing_polygon(portal, origin);
        let Some(plane) = Plane::of_polygon(&opening) else { return };
        let is_reached = match rays {
            Rays::Along(direction) => plane.normal.dot(direction) < -1e-4,
            Rays::Within(Sphere { center, radius }) => {
                let ahead = plane.distance(center);
                let doorway = -block.built.portals.gap[portal.index()] - SHAPE_TOLERANCE..=SHAPE_TOLERANCE;
                if beam.planes.is_empty()
                    && doorway.contains(&ahead)
                    && within_edges(&opening, plane.normal, center, SHAPE_TOLERANCE)
                {
                    return self.fill(room, beam.bounds);
                }
                let hull = Aabb::around(opening.iter().copied());
                ahead > 1e-4 && ahead < radius && center.clamp(hull.min, hull.max).distance(center) < radius
            }
        };
        if !is_reached {
            return;
        }
        let lit = clip(&opening, self.planes[beam.planes.range()].iter().copied());
        let Some(lit) = without_slivers(lit, plane.normal) else { return };
        let (row, done) = (self.beams.len() as u32, self.done as u32);
        let passes = self.passes_of(block, portal);
        if passes.is_filled {
            return;
        }
        let (first, mut earlier) = passes.rows.map_or((row, None), |[first, last]| (first, Some(last)));
        (passes.count, passes.rows) = (passes.count + 1, Some([first, row]));
        passes.area += area(&lit, plane.normal);
        // Beams do not overlap, so their areas add up. Replacing one that has been passed on would end that.
        let is_covered = passes.area > 0.999 * area(&opening, plane.normal) && first >= done;
        passes.is_filled = is_covered || passes.count > EXACT_BEAMS;
        if !passes.is_filled {
            return self.push(room, &lit, plane, rays, earlier);
        }
        while let Some(row) = earlier {
            let replaced = &mut self.beams[row as usize];
            (replaced.is_replaced, earlier) = (true, replaced.earlier);
        }
        self.push(room, &opening, plane, rays, None);
    }

    fn passes_of(&mut self, block: &Block, portal: PortalIndex) -> &mut Passes {
        if self.passes.len() <= block.slot.index() {
            self.passes.resize_with(block.slot.index() + 1, Vec::new);
        }
        let passes = &mut self.passes[block.slot.index()];
        passes.resize(passes.len().max(block.built.portals.link.len()), Passes::default());
        if passes[portal.index()].count == 0 {
            self.passed.push((block.slot, portal));
        }
        &mut passes[portal.index()]
    }

    /// Adds the beam through a polygon that lies in `plane` and faces the rays.
    fn push(&mut self, room: Option<Room>, polygon: &[Vec3], plane: Plane, rays: Rays, earlier: Option<u32>) {
        let sides = edges(polygon).map(|(from, to)| {
            let along = match rays {
                Rays::Within(reach) => from - reach.center,
                Rays::Along(direction) => direction,
            };
            let normal = (to - from).cross(along).normalize_or_zero();
            Plane { normal, d: -normal.dot(from) }
        });
        // A lamp's beam starts at its portal. The sun's, which is followed backward, ends at the last.
        let cap = match rays {
            Rays::Within(_) => Some(Plane { normal: -plane.normal, d: DOORWAY_DEPTH - plane.d }),
            Rays::Along(_) => room.is_none().then_some(Plane { d: plane.d + DOORWAY_DEPTH, ..plane }),
        };
        let planes = Span::append(&mut self.planes, sides.chain(cap));
        let bounds = match rays {
            Rays::Along(_) => Aabb::NOWHERE,
            Rays::Within(reach) => {
                // The polygon and its shadow at the end of the range hold the beam between them.
                let stretch = reach.radius / plane.distance(reach.center);
                let far = polygon.iter().map(|&corner| reach.center + (corner - reach.center) * stretch);
                let hull = Aabb::around(polygon.iter().copied().chain(far));
                // A beam's soft edge lies outside it.
                let (limit, margin) = (reach.bounds(), 0.02 * reach.radius + DOORWAY_DEPTH);
                Aabb { min: (hull.min - margin).max(limit.min), max: (hull.max + margin).min(limit.max) }
            }
        };
        self.beams.push(Beam { room, planes, bounds, earlier, is_replaced: false });
    }
}

/// A polygon without the edges that are too short to have a direction. `None` if it is too narrow to be an opening.
fn without_slivers(mut polygon: Polygon, normal: Vec3) -> Option<Polygon> {
    polygon.dedup_by(|a, b| a.distance(*b) < LEAST_WIDTH);
    if polygon.len() > 1 && polygon[0].distance(polygon[polygon.len() - 1]) < LEAST_WIDTH {
        polygon.pop();
    }
    if polygon.len() < 3 {
        return None;
    }
    let middle = mean(&polygon);
    let length = 2.0 * polygon.iter().map(|corner| corner.distance(middle)).fold(0.0, f32::max);
    (area(&polygon, normal) > LEAST_WIDTH * length / 2.0).then_some(polygon)
}

impl Block {
    /// A portal's polygon in the space of `origin`, counter-clockwise from the side that one looks through it from.
    pub(super) fn facing_polygon(&self, portal: PortalIndex, origin: BlockId) -> Polygon {
        let (portals, offset) = (&self.built.portals, self.id().offset_from(origin));
        let mut polygon: Polygon =
            portals.placed_polygon(portal).iter().map(|&point| point + offset).collect();
        if portals.link[portal.index()].side == Side::Back {
            polygon.reverse();
        }
        polygon
    }
}
