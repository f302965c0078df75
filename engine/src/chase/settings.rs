//! What a host tells the chase camera.

use framewalk_walk::invalid::{check_point, checked_transform};
use framewalk_walk::{Invalid, Location, Transform, require};
use glam::{Quat, Vec3};

/// The preferences of a [`ChaseCamera`](super::ChaseCamera). The defaults are retail's.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChaseSettings {
    /// The point that the camera swings about, in metres in the player's space. Keep it inside the player's
    /// body, so that it is never in a ceiling. Default (0, 0, 1.5).
    pub pivot: Vec3,
    /// Where the eye starts, in metres from the pivot: right, forward and up. Default (0, -2.75, 0.825).
    pub offset: Vec3,
    /// How fast the eye follows, from 0, never, to 1, at once. Default 0.45.
    pub translation_stiffness: f32,
    /// How fast the direction of view follows, likewise. Default 0.45.
    pub rotation_stiffness: f32,
    /// Steps a second of a [held](super::ChaseCamera::hold) control. Default 40.
    pub adjustment_speed: f32,
    /// Whether the camera tilts with the ground that the player moves over. Default true.
    pub align_to_slope: bool,
    /// In radians, from 10° to 160°. The vertical field of view is this over the aspect less 0.1. Default 90°.
    pub field_of_view: f32,
}

impl Default for ChaseSettings {
    // CameraSet::SetDefaultOffsets, CameraSet::SetScale
    fn default() -> Self {
        Self {
            pivot: Vec3::new(0.0, 0.0, 1.5),
            offset: Vec3::new(0.0, -2.75, 0.825),
            translation_stiffness: 0.45,
            rotation_stiffness: 0.45,
            adjustment_speed: 40.0,
            align_to_slope: true,
            field_of_view: 90_f32.to_radians(),
        }
    }
}

impl ChaseSettings {
    pub(super) fn check(&self) -> Result<(), Invalid> {
        check_point(self.pivot, "pivot")?;
        check_point(self.offset, "offset")?;
        for (name, stiffness) in [
            ("translation_stiffness", self.translation_stiffness),
            ("rotation_stiffness", self.rotation_stiffness),
        ] {
            require!((0.0..=1.0).contains(&stiffness), name, "is {stiffness}; use 0 to 1");
        }
        let (speed, angle) = (self.adjustment_speed, self.field_of_view);
        require!(
            speed.is_finite() && speed >= 0.0,
            "adjustment_speed",
            "is {speed}; use a finite number from 0 up"
        );
        require!(
            (10_f32.to_radians()..=160_f32.to_radians()).contains(&angle),
            "field_of_view",
            "is {}°; use 10° to 160°, in radians",
            angle.to_degrees()
        );
        Ok(())
    }
}

/// What a [`ChaseCamera`](super::ChaseCamera) follows, as it is in one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Player {
    /// Its feet, with their cell if that is known.
    pub location: Location,
    /// How it is turned. Unturned it faces +Y, north.
    pub rotation: Quat,
    /// In metres a second, along the world's axes. Only slope alignment uses it. Default zero.
    pub velocity: Vec3,
    /// The normal of the ground under it, or `None`, the default, in the air. Only slope alignment uses it.
    pub ground: Option<Vec3>,
    /// A point to keep in view beyond the player. Retail takes the one 0.5 m above a target's feet.
    pub target: Option<Location>,
}

impl Player {
    /// A player at rest.
    pub fn new(location: Location, rotation: Quat) -> Self {
        Self { location, rotation, ..Self::default() }
    }

    /// The same player, moving at `velocity` over `ground`.
    #[must_use]
    pub fn moving(self, velocity: Vec3, ground: Option<Vec3>) -> Self {
        Self { velocity, ground, ..self }
    }

    /// The same player, tracking `target`.
    #[must_use]
    pub fn tracking(self, target: Option<Location>) -> Self {
        Self { target, ..self }
    }

    /// The player with its rotation and ground normalised, unless a number is out of range.
    pub(super) fn checked(self) -> Result<Self, Invalid> {
        let rotation =
            checked_transform(Transform { position: self.location.point(), rotation: self.rotation })?
                .rotation;
        self.target.map_or(Ok(()), |target| check_point(target.point(), "target"))?;
        require!(self.velocity.is_finite(), "velocity", "is {}; give finite numbers", self.velocity);
        let ground = self.ground.map(|normal| {
            normal.try_normalize().ok_or_else(|| {
                Invalid::new(
                    "ground",
                    format_args!("{normal} is no direction; give the normal, or none in the air"),
                )
            })
        });
        Ok(Self { rotation, ground: ground.transpose()?, ..self })
    }

    /// Its own space in that of its block.
    pub(super) fn frame(&self) -> Transform {
        Transform { position: self.location.point(), rotation: self.rotation }
    }
}
