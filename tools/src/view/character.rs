//! The character that the user walks, and the chase camera behind it.

use anyhow::Result;
use framewalk::glam::{Quat, Vec3};
use framewalk::{Camera, ChaseCamera, ChaseMode, Control, Model, MoverId, Place, Player, World};
use framewalk_fixtures::scenes::stride;

use super::body::Body;
use super::keys::Steering;
use crate::start::{heading_of, relocated};

/// Metres a second: walking, and running.
const SPEED: [f32; 2] = [3.5, 8.0];
/// It goes faster than the townsfolk, so its limbs count only this share of the way.
const STRIDE_SHARE: f32 = 0.6;
/// What one step of the chase camera's controls swings it by.
const RADIANS_A_STEP: f32 = 8_f32.to_radians();

pub struct Character {
    model: Model,
    mover: MoverId,
    body: Body,
    /// Radians counter-clockwise from north.
    heading: f32,
    /// The metres walked since it last stood still, which pose its limbs.
    walked: f32,
    chase: ChaseCamera,
    /// Where it goes back to, when told to or when it falls out of the world.
    pub start: Place,
}

impl Character {
    pub fn spawn(world: &mut World, model: Model, start: Place) -> Result<Self> {
        let mover = spawn_player(world, &model, start)?;
        let (body, heading) =
            (Body::standing_at(world, start.location), heading_of(start.rotation * Vec3::Y));
        Ok(Self { model, mover, body, heading, walked: 0.0, chase: ChaseCamera::default(), start })
    }

    /// Takes it out of a world, before it [moves into](Self::move_into) another.
    pub fn leave(&self, world: &mut World) -> Result<()> {
        Ok(world.despawn(self.mover)?)
    }

    /// Puts it at the same point of another world, which may have another start. The camera stays as it is.
    pub fn move_into(&mut self, world: &mut World, start: Option<Place>) -> Result<()> {
        self.start = start.unwrap_or(Place::new(relocated(world, self.start.location), self.start.rotation));
        self.body.move_into(world);
        self.mover = spawn_player(world, &self.model, self.place(world))?;
        Ok(())
    }

    pub fn place(&self, world: &World) -> Place {
        Place::new(self.body.feet(world), Quat::from_rotation_z(self.heading))
    }

    pub fn teleport(&mut self, world: &World, to: Place) {
        (self.body, self.heading) =
            (Body::standing_at(world, to.location), heading_of(to.rotation * Vec3::Y));
        self.chase.teleport();
    }

    pub fn restart(&mut self, world: &World) {
        self.teleport(world, self.start);
    }

    pub fn toggle_first_person(&mut self) {
        match self.chase.mode() {
            ChaseMode::FirstPerson => self.chase.reset(),
            _ => self.chase.set_mode(ChaseMode::FirstPerson),
        }
    }

    /// Shows it solid or takes it out of sight, while another camera is in use.
    pub fn stand_by(&self, world: &mut World, is_shown: bool) -> Result<()> {
        Ok(world.set_translucency(self.mover, if is_shown { 0.0 } else { 1.0 })?)
    }

    /// Walks for `seconds`, and gives the chase camera.
    pub fn advance(
        &mut self,
        world: &mut World,
        steering: Steering,
        seconds: f32,
        viewport: [u32; 2],
    ) -> Result<Camera> {
        self.heading += steering.turn.x;
        self.adjust(steering.turn.y / RADIANS_A_STEP, [Control::Lower, Control::Raise]);
        self.adjust(steering.zoom, [Control::Closer, Control::Farther]);
        if steering.push.z > 0.0 {
            self.body.jump();
        }
        let direction = Quat::from_rotation_z(self.heading) * steering.push.with_z(0.0).normalize_or_zero();
        let before = self.body.feet(world);
        self.body.advance(world, direction * SPEED[usize::from(steering.is_hurried)], seconds)?;
        let moved = self.body.feet(world).point_in(before.block()) - before.point();
        if self.body.is_lost() {
            self.restart(world);
        }

        let place = self.place(world);
        world.set_place(self.mover, place)?;
        let pace = moved.truncate().length() * STRIDE_SHARE;
        self.walked = if pace > 0.0 { self.walked + pace } else { 0.0 };
        world.pose_parts(self.mover, &stride(self.walked))?;
        let velocity = if seconds > 0.0 { moved / seconds } else { Vec3::ZERO };
        let player = Player::new(place.location, place.rotation).moving(velocity, self.body.ground());
        let camera = self.chase.update(world, player, viewport, seconds)?;
        world.set_translucency(self.mover, self.chase.player_translucency())?;
        Ok(camera)
    }

    /// Applies so many steps of the first control, or of the second if they are negative.
    fn adjust(&mut self, steps: f32, [more, less]: [Control; 2]) {
        // A nudge that would pass a limit is refused whole, so a large one goes in pieces.
        let pieces = steps.abs().ceil();
        for _ in 0..pieces as u32 {
            self.chase.nudge(if steps > 0.0 { more } else { less }, steps.abs() / pieces);
        }
    }
}

fn spawn_player(world: &mut World, model: &Model, place: Place) -> Result<MoverId> {
    let mover = world.spawn(model.clone(), place)?;
    world.set_player(Some(mover))?;
    Ok(mover)
}
