//! What a host says of a particle emitter.

use framewalk_walk::block::check_part;
use framewalk_walk::invalid::check_point;
use framewalk_walk::{Invalid, Mesh, Transform, require};
use glam::Vec3;

const MAX_RATE: f32 = 1e6;
const MAX_LIFETIME: f32 = 3600.0;

/// The description of a particle emitter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EmitterDesc {
    /// What each particle looks like: usually a blended quad, on a ladder whose level is a billboard. The
    /// emitter runs within the `max` of the ladder's last level but one. With no ladder it runs within 100 m under
    /// retail rules, and under modern rules until its particles are too small to see.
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

    /// How far its mesh can extend from a particle's origin, in metres.
    pub(super) fn mesh_radius(&self) -> f32 {
        let meshes = self.mesh.levels().iter().filter_map(|level| level.mesh.as_ref()).chain([&self.mesh]);
        let radii = meshes.map(|mesh| mesh.sphere().center.length() + mesh.sphere().radius);
        radii.fold(0.0, f32::max) * self.scale[0].max(self.scale[1])
    }
}
