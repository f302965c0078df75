//! The particles of one emitter. Each is a function of the seed, its number and its age, so the frame rate
//! changes nothing.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fastrand::Rng;
use framewalk_walk::block::check_part;
use framewalk_walk::invalid::check_point;
use framewalk_walk::tables::Placement;
use framewalk_walk::{BlockId, Invalid, Mesh, Transform, require};
use glam::Vec3;

const MAX_RATE: f32 = 1e6;
const MAX_LIFETIME: f32 = 3600.0;

/// The description of a particle emitter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EmitterDesc {
    /// What each particle looks like: usually a blended quad, on a ladder whose level is a billboard. The
    /// emitter runs within the `max` of the ladder's last level but one, or 100 m if there is no ladder.
    pub mesh: Mesh,
    /// How many can be alive at once. One that is due while that many are is skipped. Default 32.
    pub capacity: u16,
    /// Particles a second, up to a million. Default 8.
    pub rate: f32,
    /// How many it emits before it despawns itself, after the last has died. Default `None`: it never ends.
    pub total: Option<u32>,
    /// The least and the greatest life of a particle, in seconds. Default 2 to 3.
    pub lifetime: [f32; 2],
    /// The radius of the ball round its origin in which they are born, in metres. Default 0.
    pub radius: f32,
    /// Their velocity at birth, in the emitter's space, in metres a second. Default 1 upward.
    pub velocity: Vec3,
    /// The greatest random velocity that is added to it, in metres a second. Default 0.2.
    pub spread: f32,
    /// In the world's space, in metres a second squared. Default none.
    pub acceleration: Vec3,
    /// Their scale at birth and at death. Default 1 throughout.
    pub scale: [f32; 2],
    /// Their translucency at birth and at death. Default 0 to 1.
    pub translucency: [f32; 2],
    /// How long it has been running already when it is spawned, in seconds. Default 0.
    pub warm_up: f32,
    /// Emitters with the same seed and description emit the same particles.
    pub seed: u64,
}

impl EmitterDesc {
    /// A gentle, endless upward stream of `mesh`.
    pub fn new(mesh: Mesh) -> Self {
        Self {
            mesh,
            capacity: 32,
            rate: 8.0,
            total: None,
            lifetime: [2.0, 3.0],
            radius: 0.0,
            velocity: Vec3::Z,
            spread: 0.2,
            acceleration: Vec3::ZERO,
            scale: [1.0; 2],
            translucency: [0.0, 1.0],
            warm_up: 0.0,
            seed: 0,
        }
    }

    pub(super) fn check(&self) -> Result<(), Invalid> {
        let Self { rate, lifetime: [shortest, longest], translucency, warm_up, .. } = *self;
        require!(self.capacity > 0, "capacity", "is 0; allow at least one particle");
        require!(rate > 0.0 && rate <= MAX_RATE, "rate", "is {rate} a second; use above 0, up to {MAX_RATE}");
        require!(
            shortest > 0.0 && shortest <= longest && longest <= MAX_LIFETIME,
            "lifetime",
            "is {shortest} to {longest} s; give the least first, above 0 and up to {MAX_LIFETIME}"
        );
        require!(
            translucency.iter().all(|end| (0.0..=1.0).contains(end)),
            "translucency",
            "is {translucency:?}; use 0 for solid to 1 for hidden"
        );
        require!(warm_up.is_finite() && warm_up >= 0.0, "warm_up", "is {warm_up} s; use 0 or more");
        check_point(self.velocity, "velocity")?;
        check_point(self.acceleration, "acceleration")?;
        check_point(Vec3::new(self.radius, self.spread, 0.0), "radius and spread")?;
        self.scale
            .iter()
            .try_for_each(|&scale| check_part(&self.mesh, Transform::IDENTITY, Vec3::splat(scale)).map(drop))
    }

    /// How near the eye must be for it to run, in metres.
    // CPhysicsObj::ShouldDrawParticles
    pub(super) fn range(&self) -> f32 {
        let levels = self.mesh.levels();
        levels.get(levels.len().saturating_sub(2)).map_or(100.0, |level| level.max)
    }
}

struct Particle {
    /// Where it was born, in the space of its emitter's block. It does not move with the emitter.
    start: Transform,
    velocity: Vec3,
    /// On its emitter's clock.
    born: f64,
    lifetime: f32,
}

pub(super) struct Particles {
    pub desc: EmitterDesc,
    /// Whether it is in view and in range. If not, its particles are hidden.
    pub running: bool,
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
    pub fn new(desc: EmitterDesc, block: BlockId, emitter: Transform) -> Self {
        let alive = Vec::with_capacity(desc.capacity.into());
        let deaths = BinaryHeap::with_capacity(desc.capacity.into());
        let mut particles = Self { desc, running: true, block, clock: 0.0, next: 0, alive, deaths };
        particles.advance(particles.desc.warm_up, emitter);
        particles
    }

    /// Takes the particles into the space of the block that their emitter is now in.
    pub fn follow(&mut self, block: BlockId) {
        let shift = std::mem::replace(&mut self.block, block).offset_from(block);
        self.alive.iter_mut().for_each(|particle| particle.start.position += shift);
    }

    /// Whether it has emitted its total, and all have died.
    pub fn is_spent(&self) -> bool {
        self.alive.is_empty() && self.desc.total.is_some_and(|total| self.next >= total.into())
    }

    /// Ages the particles by `dt` seconds, and emits from `emitter` those that fall due.
    // ParticleEmitter::UpdateParticles
    pub fn advance(&mut self, dt: f32, emitter: Transform) {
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
                self.bury(born);
            }
            let particle = self.particle(number, born, emitter);
            self.deaths.push(Reverse(particle.dies().to_bits()));
            self.alive.push(particle);
            number += 1;
        }
        self.next = end;
        self.forget_deaths(self.clock);
        self.bury(self.clock);
    }

    fn forget_deaths(&mut self, time: f64) {
        while self.deaths.peek().is_some_and(|&Reverse(death)| f64::from_bits(death) <= time) {
            self.deaths.pop();
        }
    }

    fn bury(&mut self, time: f64) {
        self.alive.retain(|particle| particle.dies() > time);
    }

    fn particle(&self, number: u64, born: f64, emitter: Transform) -> Particle {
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
        let start = emitter * Transform::at(in_ball() * desc.radius);
        Particle {
            start,
            velocity: emitter.rotation * (desc.velocity + in_ball() * desc.spread),
            born,
            lifetime,
        }
    }

    /// A placement for each of the emitter's parts: the living particles in order of birth, then hidden ones.
    pub fn placements(&self, opacity: f32) -> impl Iterator<Item = Placement> {
        let desc = &self.desc;
        let shown = self.alive.iter().filter(|_| self.running).map(move |particle| {
            let age = (self.clock - particle.born) as f32;
            let over_life =
                |[birth, death]: [f32; 2]| birth + (death - birth) * (age / particle.lifetime).min(1.0);
            let position =
                particle.start.position + (particle.velocity + desc.acceleration * (age / 2.0)) * age;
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

impl Particle {
    fn dies(&self) -> f64 {
        self.born + f64::from(self.lifetime)
    }
}
