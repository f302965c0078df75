//! Where the eye sits relative to the pivot, and the controls that move it.

use std::f32::consts::FRAC_PI_2;

use glam::{Quat, Vec2, Vec3};

const FIRST_PERSON_OFFSET: Vec3 = Vec3::new(0.0, 0.18, 0.0);
const OVER_THE_SHOULDER: Vec3 = Vec3::new(0.0, -0.6, 0.5);
const LOOK_DOWN_OFFSET: Vec3 = Vec3::new(0.0, -2.0, 0.75);
const LOOK_DOWN_DIRECTION: Vec3 = Vec3::new(0.0, 0.5, -1.8);
/// How far back along its direction the map view's eye is, in metres.
const MAP_DISTANCE: f32 = 450.0;
/// What one step zooms by, as a share, and what it slides or tilts by in look-down and first person.
const STEP: f32 = 0.2;
/// What one step swings by, in radians.
const SWING: f32 = 8_f32.to_radians();
/// The shortest offset, in metres.
const NEAREST: f32 = 0.5;
/// The largest offset along each axis, in metres.
const FARTHEST: Vec3 = Vec3::new(10.0, 10.0, 450.0);
/// How far out the eye must stay while it is below the pivot, in metres.
const CLEAR_OF_THE_FEET: f32 = 1.2;
/// At this offset in z and below, in metres, the camera is rigid.
const RIGID_BELOW: f32 = -1.8;
/// The most that the first-person direction has of z before it is normalised (`CAMERA_MOUSELOOK_LIMIT`).
const TILT_LIMIT: f32 = 0.8;

/// An adjustment that a key or the mouse makes to a [`ChaseCamera`](super::ChaseCamera).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Control {
    /// Zooms in by 20% a step, to 0.5 m from the pivot.
    Closer,
    /// Zooms out by 20% a step, to 10 m out. It leaves first person.
    Farther,
    /// Swings the eye up by 8° a step, so that it looks further down.
    Raise,
    /// Swings the eye down by 8° a step, so that it looks further up.
    Lower,
    /// Swings the eye counter-clockwise from above by 8° a step, so that it looks further left.
    RotateLeft,
    /// Swings the eye clockwise from above by 8° a step, so that it looks further right.
    RotateRight,
}

/// What came of a [`Control`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Adjustment {
    /// The camera took it.
    Applied,
    /// It would have broken a limit, or its amount was negative or not finite. None of it was taken.
    Refused,
    /// In first person the player turns instead: the host is to turn it by these radians about +Z.
    TurnPlayer(f32),
}

/// How a [`ChaseCamera`](super::ChaseCamera) looks at the player.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ChaseMode {
    /// From the end of a boom.
    #[default]
    Chase,
    /// From inside its head.
    FirstPerson,
    /// From 2 m above.
    LookDown,
    /// From 450 m above. For retail's picture, turn fog and [degrades](crate::Settings::degrades) off.
    Map,
}

/// What decides the boom's direction and the view's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Flags {
    /// The boom points at the target.
    pub object: bool,
    /// The boom follows the slope.
    pub align: bool,
    /// The boom follows its own direction.
    pub direction: bool,
    /// The view is aimed at the pivot, not along the boom.
    pub pivot: bool,
}

/// Which of the eye's position and rotation follow at once, whatever their stiffness.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rigid {
    pub translation: bool,
    pub rotation: bool,
}

impl Rigid {
    const BOTH: Self = Self { translation: true, rotation: true };
}

#[derive(Clone, Debug)]
pub(super) struct Boom {
    /// From the pivot to the eye, in metres, in a space whose +Y is the boom's direction.
    pub offset: Vec3,
    /// A unit vector in the player's space. Retail calls it the target direction.
    pub direction: Vec3,
    rigid: Rigid,
    /// The offset and direction to go back to, while looking down.
    saved: Option<(Vec3, Vec3)>,
    is_map: bool,
}

impl Boom {
    pub fn new(offset: Vec3) -> Self {
        Self { offset, direction: Vec3::Y, rigid: Rigid::default(), saved: None, is_map: false }
    }

    pub fn mode(&self) -> ChaseMode {
        match self.saved {
            Some(_) if self.is_map => ChaseMode::Map,
            Some(_) => ChaseMode::LookDown,
            None if self.offset == FIRST_PERSON_OFFSET => ChaseMode::FirstPerson,
            None => ChaseMode::Chase,
        }
    }

    pub fn rigid(&self) -> Rigid {
        if self.is_map { Rigid::BOTH } else { self.rigid }
    }

    // CameraSet::SetTargetForOffset
    pub fn flags(&self, is_tracking: bool) -> Flags {
        let (Vec3 { x, y, z }, none) = (self.offset, Flags::default());
        match self.mode() {
            ChaseMode::LookDown | ChaseMode::Map => Flags { direction: true, ..none },
            ChaseMode::FirstPerson => Flags { align: true, direction: true, ..none },
            _ if is_tracking => Flags { object: true, pivot: true, ..none },
            _ if x.abs() > 1.0 || y > 0.0 => Flags { pivot: true, ..none },
            _ => Flags {
                align: true,
                direction: y <= -0.5 && z >= -0.5,
                pivot: !(-0.5..=0.75).contains(&z),
                ..none
            },
        }
    }

    // CameraSet::SetInHead, CameraSet::LookDown, CameraSet::SetMapMode
    pub fn set_mode(&mut self, mode: ChaseMode) {
        if mode == self.mode() {
            return;
        }
        self.leave_look_down();
        match mode {
            ChaseMode::Chase if self.offset == FIRST_PERSON_OFFSET => *self = Self::new(OVER_THE_SHOULDER),
            ChaseMode::Chase => {}
            ChaseMode::FirstPerson if self.offset == FIRST_PERSON_OFFSET => {}
            ChaseMode::FirstPerson => {
                (self.offset, self.direction, self.rigid.translation) = (FIRST_PERSON_OFFSET, Vec3::Y, true);
            }
            ChaseMode::LookDown | ChaseMode::Map => {
                (self.saved, self.is_map) = (Some((self.offset, self.direction)), mode == ChaseMode::Map);
                self.offset =
                    if self.is_map { LOOK_DOWN_OFFSET.with_y(-MAP_DISTANCE) } else { LOOK_DOWN_OFFSET };
                self.direction = LOOK_DOWN_DIRECTION.normalize();
            }
        }
    }

    pub fn adjust(&mut self, control: Control, steps: f32) -> Adjustment {
        if !(steps.is_finite() && steps >= 0.0) {
            return Adjustment::Refused;
        }
        if !matches!(control, Control::Raise | Control::Lower) {
            self.leave_look_down();
        }
        let signed = if matches!(control, Control::Closer | Control::Lower | Control::RotateRight) {
            -steps
        } else {
            steps
        };
        let applied = match (control, self.mode()) {
            (Control::RotateLeft | Control::RotateRight, ChaseMode::FirstPerson) => {
                return Adjustment::TurnPlayer(SWING * signed);
            }
            (Control::RotateLeft | Control::RotateRight, _) => self.orbit(SWING * signed),
            (Control::Closer, ChaseMode::FirstPerson) => false,
            (Control::Farther, ChaseMode::FirstPerson) => {
                self.set_mode(ChaseMode::Chase);
                true
            }
            (Control::Closer | Control::Farther, _) => self.zoom(1.0 + STEP * signed),
            (Control::Raise | Control::Lower, ChaseMode::Chase) => self.elevate(SWING * signed),
            (Control::Raise | Control::Lower, ChaseMode::FirstPerson) => self.tilt(-STEP * signed),
            (Control::Raise | Control::Lower, _) => self.slide(-STEP * signed),
        };
        if applied { Adjustment::Applied } else { Adjustment::Refused }
    }

    fn leave_look_down(&mut self) {
        if let Some(saved) = self.saved.take() {
            ((self.offset, self.direction), self.is_map) = (saved, false);
        }
    }

    // CameraSet::Closer, CameraSet::Farther
    fn zoom(&mut self, factor: f32) -> bool {
        let offset = self.offset * factor;
        let fits = match factor < 1.0 {
            true => self.offset.length() * factor >= NEAREST,
            false => offset.is_finite() && offset.abs().with_z(offset.z).cmple(FARTHEST).all(),
        };
        if fits {
            (self.offset, self.rigid) =
                (offset, if offset.z <= RIGID_BELOW { Rigid::BOTH } else { Rigid::default() });
        }
        fits
    }

    // CameraSet::Raise, CameraSet::Lower
    fn elevate(&mut self, angle: f32) -> bool {
        let flat = self.offset.truncate();
        let elevation = self.offset.z.atan2(flat.length()) + angle;
        let (z, out) = (elevation.sin() * self.offset.length(), elevation.cos() * self.offset.length());
        let is_raised = angle >= 0.0;
        if elevation.abs() >= FRAC_PI_2 || !is_raised && z < 0.0 && out < CLEAR_OF_THE_FEET {
            return false;
        }
        (self.offset, self.direction) = ((flat.normalize_or(Vec2::NEG_Y) * out).extend(z), Vec3::Y);
        match (is_raised, z <= RIGID_BELOW) {
            (true, false) => self.rigid = Rigid::default(),
            (false, true) => self.rigid = Rigid::BOTH,
            _ => {}
        }
        true
    }

    // CameraSet::Rotate
    fn orbit(&mut self, angle: f32) -> bool {
        (self.offset, self.direction) =
            ((Quat::from_rotation_z(angle) * self.offset).with_z(self.offset.z), Vec3::Y);
        true
    }

    fn tilt(&mut self, rise: f32) -> bool {
        self.direction =
            self.direction.with_z((self.direction.z + rise).clamp(-TILT_LIMIT, TILT_LIMIT)).normalize();
        true
    }

    fn slide(&mut self, forward: f32) -> bool {
        let y = self.offset.y + forward;
        let fits = if forward < 0.0 { y >= -FARTHEST.y } else { y <= 1.0 };
        if fits {
            self.offset.y = y;
        }
        fits
    }
}
