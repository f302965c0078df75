//! What lies on each side of a portal, by the votes of rays. Rooms need be neither convex nor closed, and
//! their faces may point either way.

use std::collections::BTreeMap;

use framewalk_walk::geometry::fan;
use framewalk_walk::rays::{Ray, Tree, directions};
use framewalk_walk::{Aabb, Blend};
use glam::{Vec2, Vec3};

use super::level::Level;
use super::portal_shape::PortalShape;

const DIRECTIONS: usize = 96;
/// Rays start this far off a portal, in metres, clear of the wall that it lies in.
const STAND_OFF: f32 = 0.03;
/// Of faces this near one another, in metres, the one that a room turns to the ray is met first.
const COINCIDENT: f32 = 0.001;
/// A wall this near a portal, in metres, covers it.
const COVER_WITHIN: f32 = 0.1;
/// What a ray that meets nothing counts for: it may have left a room that has no ceiling.
const MISS: f32 = 0.34;
/// The share of a side's rays that its winner needs.
const QUORUM: f32 = 0.25;

/// What can be on one side of a portal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Space {
    Room(usize),
    Outdoors,
    /// Within a building's outer shell, and in none of its rooms.
    Hollow,
}

#[derive(Clone, Copy)]
enum Owner {
    Room(usize),
    Building,
    Portal(usize),
}

struct Face {
    corners: [Vec3; 3],
    owner: Owner,
    is_opaque: bool,
}

/// The votes for one space.
#[derive(Clone, Copy, Default)]
struct Votes {
    fronts: u32,
    backs: u32,
    misses: u32,
}

impl Votes {
    fn rays(self) -> f32 {
        (self.fronts + self.backs + self.misses) as f32
    }

    fn weight(self) -> f32 {
        (self.fronts + self.backs) as f32 + self.misses as f32 * MISS
    }
}

/// What lies on the two sides of a portal. The front side comes first.
pub struct Neighbours {
    pub sides: [Space; 2],
    /// How many more fronts than backs of each side's space were met.
    pub facing: [i64; 2],
    /// From 0 to 2: the shares of each side's rays that agree.
    pub certainty: f32,
}

/// The shells and portals of a level, ready for rays.
pub struct RayProbe(Tree<Face>);

impl RayProbe {
    pub fn new(level: &Level<'_>, portals: &[PortalShape]) -> Self {
        let rooms = level.rooms.iter().enumerate().map(|(index, room)| {
            (
                if room.shell.0.is_empty() { &room.bound } else { &room.shell },
                Owner::Room(index),
                !room.shell.0.is_empty(),
            )
        });
        let buildings = level.buildings.iter().map(|building| (&building.shell, Owner::Building, true));
        let walls = rooms.chain(buildings).flat_map(|(geometry, owner, is_drawn)| {
            geometry.triangles().map(move |(corners, material)| {
                let is_opaque = is_drawn && material.blend == Blend::Opaque && material.clip.is_none();
                Face { corners, owner, is_opaque }
            })
        });
        let portals = portals.iter().enumerate().flat_map(|(index, portal)| {
            fan(&portal.polygon).map(move |corners| Face {
                corners,
                owner: Owner::Portal(index),
                is_opaque: false,
            })
        });
        Self(Tree::new(walls.chain(portals).map(|face| (Aabb::around(face.corners), face)).collect()))
    }

    /// The two spaces that a portal lies between. They are the same if it lies within one. Rays pass through
    /// the portals of `passed`, and give no vote if another stops them.
    pub fn sides(&self, portal: &PortalShape, passed: &[usize]) -> Neighbours {
        let samples = portal.samples();
        let tallies = [portal.plane.normal, -portal.plane.normal].map(|normal| {
            let away = directions(DIRECTIONS).map(|along| along * along.dot(normal).signum());
            let rays = samples
                .iter()
                .cycle()
                .zip(away)
                .map(|(&from, along)| Ray::new(from + normal * STAND_OFF, along));
            self.tally(rays, passed)
        });
        let totals = tallies.each_ref().map(|tally| tally.values().map(|votes| votes.rays()).sum::<f32>());
        let [front, back] = [0, 1].map(|side| {
            let contenders = tallies[side].iter().filter(|(_, votes)| votes.rays() >= QUORUM * totals[side]);
            let mut contenders: Vec<_> = contenders.map(|(&space, &votes)| (space, votes)).collect();
            if contenders.is_empty() {
                contenders.push(winner(&tallies[side]));
            }
            contenders
        });
        let share = |pair: &[(Space, Votes); 2]| {
            [0, 1].map(|side| pair[side].1.weight() / totals[side].max(1.0)).iter().sum::<f32>()
        };
        let pairs = front.iter().flat_map(|&front| back.iter().map(move |&back| [front, back]));
        let differs = |pair: &[(Space, Votes); 2]| pair[0].0 != pair[1].0;
        let best = pairs.max_by(|a, b| differs(a).cmp(&differs(b)).then(share(a).total_cmp(&share(b))));
        let best = best.unwrap_or([front[0], back[0]]);
        Neighbours {
            sides: best.map(|(space, _)| space),
            facing: best.map(|(_, votes)| i64::from(votes.fronts) - i64::from(votes.backs)),
            certainty: share(&best),
        }
    }

    /// The space whose walls run round a point, in the plane across `normal`.
    pub fn around(&self, point: Vec3, normal: Vec3) -> Space {
        let (across, up) = normal.any_orthonormal_pair();
        let turns = (0..DIRECTIONS / 4).map(|step| Vec2::from_angle(step as f32));
        winner(&self.tally(turns.map(|turn| Ray::new(point, across * turn.x + up * turn.y)), &[])).0
    }

    /// The portals within `reach` metres before or behind the middle of one, itself included.
    pub fn portals_near(&self, portal: &PortalShape, reach: f32) -> Vec<usize> {
        let mut near = Vec::new();
        for sample in portal.samples() {
            self.pierce(sample, portal.plane.normal, reach, |face| {
                if let Owner::Portal(index) = face.owner {
                    near.push(index);
                }
            });
        }
        near.sort_unstable();
        near.dedup();
        near
    }

    /// Whether a wall covers a portal, so that nothing can be seen through it.
    pub fn is_walled_up(&self, portal: &PortalShape) -> bool {
        portal.samples().into_iter().all(|sample| {
            let mut covered = false;
            self.pierce(sample, portal.plane.normal, COVER_WITHIN, |face| covered |= face.is_opaque);
            covered
        })
    }

    fn pierce(&self, point: Vec3, along: Vec3, reach: f32, mut visit: impl FnMut(&Face)) {
        self.0.search(&mut Ray { from: point, along, start: -reach, end: reach }, |face, ray| {
            if ray.crosses(face.corners).is_some() {
                visit(face);
            }
        });
    }

    fn tally(&self, rays: impl Iterator<Item = Ray>, passed: &[usize]) -> BTreeMap<Space, Votes> {
        let mut tally = BTreeMap::<_, Votes>::new();
        for ray in rays {
            match self.first_met(ray, passed) {
                Some((Owner::Room(room), true)) => tally.entry(Space::Room(room)).or_default().fronts += 1,
                Some((Owner::Room(room), false)) => tally.entry(Space::Room(room)).or_default().backs += 1,
                Some((Owner::Building, true)) => tally.entry(Space::Outdoors).or_default().fronts += 1,
                Some((Owner::Building, false)) => tally.entry(Space::Hollow).or_default().backs += 1,
                Some((Owner::Portal(_), _)) => {}
                None => tally.entry(Space::Outdoors).or_default().misses += 1,
            }
        }
        tally
    }

    /// Whose face a ray meets first, and whether from the front.
    fn first_met(&self, mut ray: Ray, passed: &[usize]) -> Option<(Owner, bool)> {
        let mut first: Option<(f32, Owner, bool)> = None;
        self.0.search(&mut ray, |face, ray| {
            let Some((distance, is_front)) = ray.crosses(face.corners) else { return };
            let rank = match face.owner {
                Owner::Portal(index) if passed.contains(&index) => return,
                Owner::Room(_) if is_front => distance,
                _ if is_front => distance + COINCIDENT / 2.0,
                _ => distance + COINCIDENT,
            };
            if first.is_none_or(|(least, ..)| rank < least) {
                (first, ray.end) = (Some((rank, face.owner, is_front)), rank + COINCIDENT);
            }
        });
        first.map(|(_, owner, is_front)| (owner, is_front))
    }
}

fn winner(tally: &BTreeMap<Space, Votes>) -> (Space, Votes) {
    let best = tally.iter().max_by(|a, b| a.1.weight().total_cmp(&b.1.weight()));
    best.map_or((Space::Outdoors, Votes::default()), |(&space, &votes)| (space, votes))
}
