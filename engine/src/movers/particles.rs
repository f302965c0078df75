//! The particles of one emitter. Each is a function of the seed, its number and its age, so the frame rate
//! changes nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use framewalk_walk::tables::Placement;
use framewalk_walk::{Aabb, BlockId, CellId, Location, Tables, Transform};
use glam::Vec3;

use super::{EmitterDesc, Place};
use crate::query::{Flight, ParticleCell};
use crate::reload::Renumbering;

/// A particle's curve is followed by straight steps that stray from it by at most this, in metres.
const STEP_ERROR: f32 = 0.01;
/// The most steps that it is followed by at once. After a very long pause they stray farther.
const MAX_STEPS: f32 = 64.0;

struct Particle {
    /// Where it was born, in the space of its emitter's block. It does not move with the emitter.
    start: Transform,
    velocity: Vec3,
    /// On its emitter's clock.
    born: f64,
    lifetime: f32,
    /// Where its emitter was when it was born.
    source: Location,
    /// Its cell, with the age up to which it has been followed. Only modern rules follow it.
    cell: Option<(ParticleCell, f32)>,
}

pub(super) struct Particles {
    pub desc: EmitterDesc,
    /// If not, all its particles are hidden.
    pub is_shown: bool,
    /// How far a particle's mesh can extend from its origin, in metres.
    pub mesh_radius: f32,
    /// A box that holds the origins of the living particles as they were last [followed](Self::follow_cells).
    hull: Option<Aabb>,
    block: BlockId,
    /// Seconds that it has run.
    clock: f64,
    /// The number of the next particle, which is due at `next / rate`.
    next: u64,
    /// In order of birth.
    alive: Vec<Particle>,
    /// The bits of the times at which those alive die, soonest first.
    deaths: BinaryHeap<Reverse<u64>>,
}

impl Particles {
    pub fn new(desc: EmitterDesc, emitter: Place) -> Self {
        let alive = Vec::with_capacity(desc.capacity.into());
        let deaths = BinaryHeap::with_capacity(desc.capacity.into());
        let (block, mesh_radius) = (emitter.location.block(), desc.mesh_radius());
        let mut particles =
            Self { desc, is_shown: true, mesh_radius, hull: None, block, clock: 0.0, next: 0, alive, deaths };
        particles.advance(particles.desc.warm_up, emitter);
        particles
    }

    /// Takes the particles into the space of the block that their emitter is now in.
    pub fn move_to_block(&mut self, block: BlockId) {
        let shift = std::mem::replace(&mut self.block, block).offset_from(block);
        self.alive.iter_mut().for_each(|particle| particle.start.position += shift);
        self.hull = self.hull.map(|hull| Aabb { min: hull.min + shift, max: hull.max + shift });
    }

    /// Whether it has emitted its total, and all have died.
    pub fn is_spent(&self) -> bool {
        self.alive.is_empty() && self.desc.total.is_some_and(|total| self.next >= total.into())
    }

    /// Ages the particles by `dt` seconds, and emits from `emitter` those that fall due.
    // ParticleEmitter::UpdateParticles
    pub fn advance(&mut self, dt: f32, emitter: Place) {
        self.clock += f64::from(dt);
        let (rate, capacity) = (f64::from(self.desc.rate), usize::from(self.desc.capacity));
        let due_by = |time: f64| {
            ((time * rate).floor() as u64).saturating_add(1).min(self.desc.total.map_or(u64::MAX, u64::from))
        };
        // After a long step, those due a lifetime ago are dead, but may have kept later ones from being born.
        let long_dead =
            due_by((self.clock - 2.0 * f64::from(self.desc.lifetime[1])).max(0.0)).saturating_sub(1);
        let (mut number, end) = (self.next.max(long_dead), due_by(self.clock));
        while number < end {
            let born = number as f64 / rate;
            self.forget_deaths(born);
            if let Some(&Reverse(first_death)) = self.deaths.peek().filter(|_| self.deaths.len() == capacity)
            {
                number = ((f64::from_bits(first_death) * rate).ceil() as u64).max(number + 1);
                continue;
            }
            if self.alive.len() == 2 * capacity {
                self.remove_dead(born);
            }
            let particle = self.particle(number, born, emitter);
            self.deaths.push(Reverse(particle.dies().to_bits()));
            self.alive.push(particle);
            number += 1;
        }
        self.next = end;
        self.forget_deaths(self.clock);
        self.remove_dead(self.clock);
    }

    fn forget_deaths(&mut self, time: f64) {
        while self.deaths.peek().is_some_and(|&Reverse(death)| f64::from_bits(death) <= time) {
            self.deaths.pop();
        }
    }

    fn remove_dead(&mut self, time: f64) {
        self.alive.retain(|particle| particle.dies() > time);
    }

    fn particle(&self, number: u64, born: f64, emitter: Place) -> Particle {
        let desc = &self.desc;
        let mut rng = Rng::with_seed(
            Rng::with_seed(desc.seed).u64(..) ^ Rng::with_seed(number).u64(..).rotate_left(32),
        );
        let lifetime = desc.lifetime[0] + (desc.lifetime[1] - desc.lifetime[0]) * rng.f32();
        let mut in_ball = || loop {
            let point = Vec3::new(rng.f32(), rng.f32(), rng.f32()) * 2.0 - 1.0;
            if point.length_squared() <= 1.0 {
                break point;
            }
        };
        let frame = Transform { position: emitter.location.point_in(self.block), rotation: emitter.rotation };
        let start = frame * Transform::at(in_ball() * desc.radius);
        Particle {
            start,
            velocity: emitter.rotation * (desc.velocity + in_ball() * desc.spread),
            born,
            lifetime,
            source: emitter.location,
            cell: None,
        }
    }

    /// Brings the cell of each particle up to its present age.
    pub fn follow_cells(&mut self, tables: &Tables) {
        let (flight, clock, acceleration) =
            (Flight { tables, block: self.block }, self.clock, self.desc.acceleration);
        let age_of = |particle: &Particle| (clock - particle.born) as f32;
        // A curve strays from a chord of `t` seconds by `|acceleration| t² / 8`.
        let stray = acceleration.length() / 8.0;
        let (mut outdoors, mut all) = (None, None);
        for particle in &mut self.alive {
            let birth = || (flight.birth(particle.source, particle.start.position), 0.0);
            let ((cell, since), age) = (particle.cell.unwrap_or_else(birth), age_of(particle));
            particle.cell = Some((cell, since));
            let [from, to] = [since, age].map(|age| particle.position(age, acceleration));
            let bulge = stray * (age - since).powi(2);
            if cell == ParticleCell::Outdoors {
                extend(&mut outdoors, Aabb { min: from.min(to) - bulge, max: from.max(to) + bulge });
            }
            extend(&mut all, Aabb { min: to, max: to });
        }
        self.hull = all;
        let is_near_rooms = outdoors.is_some_and(|bounds| flight.is_near_rooms(bounds));
        for particle in &mut self.alive {
            let (Some((mut cell, since)), age) = (particle.cell, age_of(particle)) else { continue };
            if age > since && (is_near_rooms || cell != ParticleCell::Outdoors) {
                let steps = ((age - since) * (stray / STEP_ERROR).sqrt()).ceil().clamp(1.0, MAX_STEPS);
                let at =
                    |step: u32| particle.position(since + (age - since) * step as f32 / steps, acceleration);
                cell = (0..steps as u32).fold(cell, |cell, step| flight.step(cell, at(step), at(step + 1)));
            }
            particle.cell = Some((cell, age));
        }
    }

    /// Gives the particles in a reloaded block's rooms the numbers that those have now.
    pub fn renumber(&mut self, tables: &Tables, renumbering: &Renumbering) {
        for particle in &mut self.alive {
            particle.source = renumbering.location(tables, particle.source);
            let Some((cell @ (ParticleCell::Room(room) | ParticleCell::Entering(room)), age)) = particle.cell
            else {
                continue;
            };
            let point = particle.position(age, self.desc.acceleration) + self.block.offset_from(room.block());
            let room = renumbering.location(tables, Location::in_cell(room, point)).cell();
            let cell = match (cell, room.filter(|room| room.is_interior())) {
                (ParticleCell::Room(_), Some(room)) => ParticleCell::Room(room),
                (_, Some(room)) => ParticleCell::Entering(room),
                (_, None) => ParticleCell::Lost,
            };
            particle.cell = Some((cell, age));
        }
    }

    /// A box that holds the meshes of the living particles, and all along their lives those that will be born from
    /// `emitter`, which is in the same block's space.
    pub fn bounds(&self, emitter: Transform) -> Aabb {
        let EmitterDesc { acceleration, lifetime: [_, longest], spread, radius, .. } = self.desc;
        let velocity = emitter.rotation * self.desc.velocity;
        // Along each axis, the farthest point is at birth, at death, or where the particle turns round.
        let turn = Vec3::select(acceleration.cmpeq(Vec3::ZERO), Vec3::ZERO, -velocity / acceleration);
        let ages = [Vec3::ZERO, turn.clamp(Vec3::ZERO, Vec3::splat(longest)), Vec3::splat(longest)];
        let path =
            Aabb::around(ages.map(|age| emitter.position + (velocity + acceleration * age / 2.0) * age));
        let scatter = radius.abs() + spread.abs() * longest;
        let mut origins = Aabb { min: path.min - scatter, max: path.max + scatter };
        if let Some(hull) = self.hull {
            origins = origins.union(hull);
        }
        Aabb { min: origins.min - self.mesh_radius, max: origins.max + self.mesh_radius }
    }

    /// The room of each of the emitter's parts, in the order of [`placements`](Self::placements).
    pub fn rooms(&self) -> impl Iterator<Item = Option<CellId>> {
        let rooms = self.alive.iter().map(|particle| match particle.cell {
            Some((ParticleCell::Room(room) | ParticleCell::Entering(room), _)) => Some(room),
            _ => None,
        });
        rooms.chain(std::iter::repeat(None))
    }

    /// A placement for each of the emitter's parts: the living particles in order of birth, then hidden ones.
    /// With `heeds_walls`, those that are beyond a wall are hidden too.
    pub fn placements(&self, opacity: f32, heeds_walls: bool) -> impl Iterator<Item = Placement> {
        let desc = &self.desc;
        let shown = self.alive.iter().filter(|_| self.is_shown).map(move |particle| {
            let age = (self.clock - particle.born) as f32;
            let over_life =
                |[birth, death]: [f32; 2]| birth + (death - birth) * (age / particle.lifetime).min(1.0);
            let position = particle.position(age, desc.acceleration);
            let is_beyond_wall =
                matches!(particle.cell, Some((ParticleCell::Entering(_) | ParticleCell::Lost, _)));
            let opacity = if heeds_walls && is_beyond_wall { 0.0 } else { opacity };
            Placement {
                transform: Transform { position, ..particle.start },
                scale: Vec3::splat(over_life(desc.scale)),
                translucency: 1.0 - opacity * (1.0 - over_life(desc.translucency)),
            }
        });
        shown.chain(std::iter::repeat(Placement {
            translucency: 1.0,
            ..Placement::rigid(Transform::IDENTITY)
        }))
    }
}

fn extend(hull: &mut Option<Aabb>, bounds: Aabb) {
    *hull = Some(hull.map_or(bounds, |hull| hull.union(bounds)));
}

impl Particle {
    fn position(&self, age: f32, acceleration: Vec3) -> Vec3 {
        self.start.position + (self.velocity + acceleration * (age / 2.0)) * age
    }

    fn dies(&self) -> f64 {
        self.born + f64::from(self.lifetime)
    }
}
