//! The ideal pose, and easing towards it. Poses are in the space of the player's block.

use framewalk_walk::Transform;
use framewalk_walk::geometry::{EPSILON, aim};
use glam::{Quat, Vec3};

use super::boom::Boom;
use super::{ChaseSettings, Player};

/// The least time between retail's physics steps, in seconds.
const PHYSICS_STEP: f32 = 1.0 / 30.0;
const HISTORY: usize = 5;

/// The unit vector along `vector`, unless it is small.
fn unit(vector: Vec3) -> Option<Vec3> {
    vector.try_normalize().filter(|_| vector.length() >= EPSILON)
}

/// The player's latest velocities, one for each physics step.
#[derive(Clone, Debug, Default)]
pub(super) struct Travel {
    velocities: [Vec3; HISTORY],
    count: usize,
    /// Seconds since the latest entry.
    waited: f32,
}

impl Travel {
    fn record(&mut self, velocity: Vec3, dt: f32) {
        self.waited += dt;
        if self.count == 0 || self.waited >= PHYSICS_STEP - EPSILON {
            self.velocities.rotate_right(1);
            (self.velocities[0], self.count, self.waited) = (velocity, HISTORY.min(self.count + 1), 0.0);
        }
    }

    /// The player's forward axis, laid on the ground that it moves over.
    fn slope(&mut self, player: &Player, dt: f32) -> Option<Vec3> {
        self.record(player.velocity, dt);
        let heading = unit(self.velocities.iter().sum::<Vec3>() / self.count as f32)
            .filter(|heading| heading.x.abs() >= EPSILON && heading.y.abs() >= EPSILON)?;
        let normal = player.ground.unwrap_or_else(|| aim(heading.with_z(0.1 * heading.z)) * Vec3::Z);
        unit((player.rotation * Vec3::Y).reject_from_normalized(normal))
    }
}

/// Where the camera would be with no lag and nothing in the way.
// CameraManager::UpdateCamera
pub(super) fn ideal(
    boom: &Boom,
    settings: &ChaseSettings,
    player: &Player,
    travel: &mut Travel,
    dt: f32,
) -> Transform {
    let flags = boom.flags(player.target.is_some());
    let (pivot, facing) = (player.frame().apply(settings.pivot), player.rotation * boom.direction);
    let target = player.target.filter(|_| flags.object);
    let to_target = target.and_then(|target| unit(target.point_in(player.location.block()) - pivot));
    let slope = if flags.align && settings.align_to_slope { travel.slope(player, dt) } else { None };
    let along = to_target.unwrap_or_default()
        + match (slope, flags.direction) {
            (Some(slope), true) => aim(slope) * boom.direction,
            (Some(slope), false) => slope,
            (None, true) => facing,
            (None, false) => Vec3::ZERO,
        };
    let aim_along = |vector| aim(unit(vector).unwrap_or(facing));
    let offset = aim_along(along) * boom.offset;
    Transform { position: pivot + offset, rotation: aim_along(if flags.pivot { -offset } else { along }) }
}

/// The pose `dt` seconds on from `viewer` towards `ideal`.
pub(super) fn damped(
    viewer: Transform,
    ideal: Transform,
    boom: &Boom,
    settings: &ChaseSettings,
    dt: f32,
) -> Transform {
    let share = |stiffness: f32, is_rigid: bool| {
        (!is_rigid && stiffness <= 1.0 - EPSILON).then(|| (10.0 * stiffness * dt).min(1.0))
    };
    let moves = share(settings.translation_stiffness, boom.rigid().translation);
    let turns = share(settings.rotation_stiffness, boom.rigid().rotation);
    let sought = Transform {
        position: moves
            .map_or(ideal.position, |share| viewer.position + (ideal.position - viewer.position) * share),
        rotation: blend(viewer.rotation, ideal.rotation, turns.unwrap_or(1.0)),
    };
    // The dead zone is that of a physics step, so shorter frames do not come to rest further off.
    let still = EPSILON * (dt / PHYSICS_STEP).min(1.0);
    let is_at_rest = moves.and(turns).is_some()
        && sought.position.distance(viewer.position) < 2.0 * still
        && sought.rotation.abs_diff_eq(viewer.rotation, still);
    if is_at_rest { viewer } else { sought }
}

// Frame::interpolate_rotation
fn blend(from: Quat, to: Quat, share: f32) -> Quat {
    if from.dot(to).abs() >= 1.0 - EPSILON { from.lerp(to, share) } else { from.slerp(to, share).normalize() }
}
