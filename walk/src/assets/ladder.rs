//! Degrade ladders: which mesh stands for a part at a distance, and how it turns to the eye.

use glam::{Mat3, Quat, Vec3};

use super::Mesh;
use crate::geometry::{EPSILON, aim};

/// One rung of a degrade ladder. Its distances are metres beyond the degrade distance, at scale 1.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Level {
    /// What is drawn, or nothing. A ladder of its own is ignored.
    pub mesh: Option<Mesh>,
    /// How it turns to the eye.
    pub billboard: Billboard,
    /// Where the next level takes over with a degrade multiplier of -1.
    pub min: f32,
    /// Where the next level takes over by default.
    pub ideal: f32,
    /// Where the next level takes over with a degrade multiplier of 1.
    pub max: f32,
}

impl Level {
    /// A level that gives way to the next at `min`, `ideal` or `max` metres.
    pub fn new(mesh: Option<Mesh>, [min, ideal, max]: [f32; 3]) -> Self {
        Self { mesh, billboard: Billboard::None, min, ideal, max }
    }

    /// The same level, turning to the eye.
    #[must_use]
    pub fn with_billboard(self, billboard: Billboard) -> Self {
        Self { billboard, ..self }
    }
}

/// How a part turns about its origin to the *heading*, the direction from the eye to the part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Billboard {
    /// It does not turn.
    #[default]
    None,
    /// Its +Y takes the heading, with no roll. Retail's mode 2.
    Facing,
    /// Its X stays and its Z turns to the heading. Retail's mode 3.
    AboutX,
    /// Its Y stays and its X turns to the heading. Retail's mode 4.
    AboutY,
    /// Its Z stays and its Y turns to the heading. Retail's mode 5.
    AboutZ,
}

impl Billboard {
    /// The rotation that a part with `rotation` is drawn with, given the unit `heading`.
    // CPhysicsPart::calc_draw_frame
    pub fn turn(self, rotation: Quat, heading: Vec3) -> Quat {
        let (fixed, turning) = match self {
            Self::None => return rotation,
            Self::Facing => return aim(heading),
            Self::AboutX => (0, 2),
            Self::AboutY => (1, 0),
            Self::AboutZ => (2, 1),
        };
        let mut axes = [rotation * Vec3::AXES[fixed]; 3];
        let across = heading.reject_from_normalized(axes[fixed]);
        if across.length() < EPSILON {
            return rotation;
        }
        axes[turning] = across.normalize();
        axes[3 - fixed - turning] = axes[turning].cross(axes[fixed]);
        Quat::from_mat3(&Mat3::from_cols(axes[0], axes[1], axes[2]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_billboard_keeps_one_axis_and_turns_another_to_the_heading() {
        let rotation = Quat::from_euler(glam::EulerRot::XYZ, 0.3, -0.7, 1.1);
        let heading = Vec3::new(2.0, -3.0, 1.0).normalize();
        let modes = [
            (Billboard::AboutX, Vec3::X, Vec3::Z),
            (Billboard::AboutY, Vec3::Y, Vec3::X),
            (Billboard::AboutZ, Vec3::Z, Vec3::Y),
        ];
        for (mode, fixed, turning) in modes {
            let turned = mode.turn(rotation, heading);
            assert!((turned * fixed).abs_diff_eq(rotation * fixed, 1e-5));
            assert!((turned * turning).abs_diff_eq(heading.reject_from(rotation * fixed).normalize(), 1e-5));
            assert_eq!(mode.turn(rotation, rotation * fixed), rotation);
        }
    }

    #[test]
    fn a_facing_billboard_takes_the_heading_without_roll() {
        let heading = Vec3::new(2.0, -3.0, 1.0).normalize();
        let turned = Billboard::Facing.turn(Quat::from_rotation_y(1.0), heading);
        assert!((turned * Vec3::Y).abs_diff_eq(heading, 1e-5));
        assert!((turned * Vec3::X).z.abs() < 1e-6 && (turned * Vec3::Z).z > 0.0);
    }
}
