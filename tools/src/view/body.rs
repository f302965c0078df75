//! A walker's body: two spheres that slide along walls and float over the floor, so that steps pass under them.

use framewalk::glam::Vec3;
use framewalk::{Invalid, Location, World};

use crate::start::relocated;

/// Of both spheres, in metres.
const RADIUS: f32 = 0.3;
/// From the feet to the centre of the lower sphere. Steps up to about half a metre pass under it.
const HIP_HEIGHT: f32 = 0.75;
/// From there to the centre of the upper sphere.
const HIP_TO_HEAD: f32 = 0.65;
/// Of the sphere that feels for the floor: less than the body's, so that it never rests on a wall.
const SOLE_RADIUS: f32 = 0.2;
/// A floor this far below the feet is stepped down to, and a lower one is fallen to.
const STEP_DOWN: f32 = 0.4;
/// Metres a second at which the feet follow the floor, which smooths stairs.
const STEP_SPEED: f32 = 5.0;
const GRAVITY: f32 = 9.8;
const JUMP_SPEED: f32 = 4.2;
const MAX_FALL_SPEED: f32 = 50.0;
/// Longer times are cut into steps of at most this many seconds, so that a slow frame climbs as a fast one does.
const MAX_STEP_SECONDS: f32 = 1.0 / 60.0;
/// A corner takes two slides, and the third finds nothing left.
const MAX_SLIDES: usize = 3;

pub struct Body {
    /// The centre of the lower sphere. Unlike the feet, it is always well inside its cell.
    hip: Location,
    /// Metres a second upward, while in the air.
    flight: Option<f32>,
    /// The normal of what it last stood on.
    floor: Vec3,
}

impl Body {
    pub fn standing_at(world: &World, feet: Location) -> Self {
        Self {
            hip: world.move_point(feet, feet.point() + Vec3::Z * HIP_HEIGHT),
            flight: None,
            floor: Vec3::Z,
        }
    }

    /// Finds its cell in another world.
    pub fn move_into(&mut self, world: &World) {
        self.hip = relocated(world, self.hip);
    }

    pub fn feet(&self, world: &World) -> Location {
        world.move_point(self.hip, self.hip.point() - Vec3::Z * HIP_HEIGHT)
    }

    /// The normal of what it stands on.
    pub fn ground(&self) -> Option<Vec3> {
        self.flight.is_none().then_some(self.floor)
    }

    /// Whether it has fallen for so long that there can be nothing below.
    pub fn is_lost(&self) -> bool {
        self.flight == Some(-MAX_FALL_SPEED)
    }

    pub fn jump(&mut self) {
        self.flight.get_or_insert(JUMP_SPEED);
    }

    /// Walks for `seconds` at a level `velocity`, in metres a second.
    pub fn advance(&mut self, world: &World, velocity: Vec3, seconds: f32) -> Result<(), Invalid> {
        let steps = (seconds / MAX_STEP_SECONDS).ceil();
        for _ in 0..steps as u32 {
            self.slide(world, velocity * seconds / steps)?;
            self.follow_floor(world, seconds / steps)?;
        }
        Ok(())
    }

    fn slide(&mut self, world: &World, mut step: Vec3) -> Result<(), Invalid> {
        for _ in 0..MAX_SLIDES {
            let Some((distance, normal)) = self.shift(world, step)? else { break };
            let wall = normal.with_z(0.0).normalize_or_zero();
            step = (step - step.clamp_length_max(distance)).reject_from_normalized(wall);
        }
        Ok(())
    }

    /// Moves both spheres by `step` until one touches something. Then gives how far they got, and its normal.
    fn shift(&mut self, world: &World, step: Vec3) -> Result<Option<(f32, Vec3)>, Invalid> {
        let head = world.move_sphere(self.hip, self.hip.point() + Vec3::Z * HIP_TO_HEAD, RADIUS)?.end;
        let head_hit = world.move_sphere(head, head.point() + step, RADIUS)?.hit;
        let step = head_hit.map_or(step, |hit| step.clamp_length_max(hit.distance));
        let sweep = world.move_sphere(self.hip, self.hip.point() + step, RADIUS)?;
        self.hip = sweep.end;
        Ok(sweep.hit.or(head_hit).map(|hit| (hit.distance, hit.normal)))
    }

    fn follow_floor(&mut self, world: &World, seconds: f32) -> Result<(), Invalid> {
        let legs = HIP_HEIGHT - SOLE_RADIUS;
        let speed = self.flight.map(|speed| (speed - GRAVITY * seconds).max(-MAX_FALL_SPEED));
        let reach = legs + speed.map_or(STEP_DOWN, |speed| -speed * seconds);
        let floor = world.move_sphere(self.hip, self.hip.point() - Vec3::Z * reach, SOLE_RADIUS)?.hit;
        let rise = match floor.filter(|_| speed.is_none_or(|speed| speed <= 0.0)) {
            Some(floor) => {
                (self.flight, self.floor) = (None, floor.normal);
                (legs - floor.distance).clamp(-STEP_SPEED * seconds, STEP_SPEED * seconds)
            }
            None => *self.flight.insert(speed.unwrap_or(0.0)) * seconds,
        };
        if let Some((_, normal)) = self.shift(world, Vec3::Z * rise)?
            && self.flight.is_some()
        {
            // The head met a ceiling, or the hip a ledge that the soles missed and that it rolls off.
            self.flight = Some(0.0);
            self.slide(world, normal.with_z(0.0) * STEP_SPEED * seconds)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests;
