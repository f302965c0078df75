//! The chase camera's state from frame to frame.

use framewalk_walk::{Camera, Invalid, Location, Transform, Viewpoint, require};
use glam::{Quat, Vec3};

use super::boom::Boom;
use super::pose::{Travel, damped, ideal};
use super::{Adjustment, ChaseMode, ChaseSettings, Control, Player, viewer};
use crate::World;

/// A player that goes further in one update, in metres, has been teleported: outdoors, then indoors.
const TELEPORT_DISTANCE: [f32; 2] = [100.0, 25.0];
/// The eye's distances from the pivot, in metres, at which the player starts to fade and is gone.
const FADE: [f32; 2] = [0.45, 0.2];

/// Retail's third-person camera. It trails the player on a boom, eases after it, and keeps out of walls by
/// sweeping a sphere of 0.3 m from the player's head, which also gives the cell that a frame starts in.
///
/// ```
/// use framewalk::glam::{Quat, Vec3};
/// use framewalk::{BlockId, ChaseCamera, Control, Frame, Location, Player, Settings, World};
///
/// let (world, mut frame) = (World::new(Settings::default()), Frame::new());
/// let mut chase = ChaseCamera::default();
///
/// // Each frame:
/// let (dt, feet) = (1.0 / 60.0, Location::outdoors(BlockId::new(1, 1), Vec3::new(100.0, 100.0, 10.0)));
/// chase.hold(Control::Farther, dt);
/// let camera = chase.update(&world, Player::new(feet, Quat::IDENTITY), [1280, 720], dt)?;
/// world.walk(&camera, &mut frame)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct ChaseCamera {
    settings: ChaseSettings,
    boom: Boom,
    travel: Travel,
    last: Option<Update>,
    is_teleporting: bool,
}

/// What an update leaves for the next.
#[derive(Clone, Copy, Debug)]
struct Update {
    player: Location,
    eye: Location,
    rotation: Quat,
    /// From the pivot to the eye, in metres.
    reach: f32,
    fov_y: f32,
}

impl Default for ChaseCamera {
    fn default() -> Self {
        let settings = ChaseSettings::default();
        Self {
            settings,
            boom: Boom::new(settings.offset),
            travel: Travel::default(),
            last: None,
            is_teleporting: false,
        }
    }
}

impl ChaseCamera {
    /// A camera with other settings than [retail's](Self::default).
    ///
    /// # Errors
    /// If a setting is not finite or is out of its range.
    pub fn new(settings: ChaseSettings) -> Result<Self, Invalid> {
        let mut camera = Self::default();
        camera.set_settings(settings)?;
        Ok(camera)
    }

    /// Its settings.
    pub fn settings(&self) -> ChaseSettings {
        self.settings
    }

    /// Changes its settings. A new [`offset`](ChaseSettings::offset) also [resets](Self::reset) it.
    ///
    /// # Errors
    /// If a setting is not finite or is out of its range. Nothing is changed.
    pub fn set_settings(&mut self, settings: ChaseSettings) -> Result<(), Invalid> {
        settings.check().map_err(|fault| fault.within("chase settings"))?;
        if std::mem::replace(&mut self.settings, settings).offset != settings.offset {
            self.reset();
        }
        Ok(())
    }

    /// Follows the player for `dt` seconds, and gives the camera for a viewport of so many pixels.
    ///
    /// The first update starts at rest behind the player. The eye has no cell if the player's room is not
    /// present, or if no room holds the pivot or the eye; it is then at the player's feet.
    ///
    /// # Errors
    /// If `dt` is negative or a number is not finite. Nothing is changed.
    pub fn update(
        &mut self,
        world: &World,
        player: Player,
        viewport: [u32; 2],
        dt: f32,
    ) -> Result<Camera, Invalid> {
        require!(dt.is_finite() && dt >= 0.0, "dt", "is {dt}; give the seconds since the last update");
        let mut player = player.checked().map_err(|fault| fault.within("player"))?;
        player.location = world.tables.resolve(player.location);
        let (feet, pivot) = (player.location, player.frame().apply(self.settings.pivot));

        let ideal = ideal(&self.boom, &self.settings, &player, &mut self.travel, dt);
        let sought = self
            .viewer_before(&player)
            .map_or(ideal, |viewer| damped(viewer, ideal, &self.boom, &self.settings, dt));
        let (eye, rotation) = match viewer::sweep(world, feet, pivot, sought.position) {
            Some(eye) => (eye, sought.rotation),
            None => (Location::in_block(feet.block(), feet.point()), player.rotation),
        };

        let mut camera = Camera::new(eye, rotation * Vec3::Y, viewport);
        camera.up = rotation * Vec3::Z;
        camera.fov_y = self.fov_y(camera);
        let reach = eye.point_in(feet.block()).distance(pivot);
        self.last = Some(Update { player: feet, eye, rotation, reach, fov_y: camera.fov_y });
        self.is_teleporting = false;
        Ok(camera)
    }

    /// Makes the next update start from the player's feet and ease out, in place of flying there. A jump of
    /// over 100 m, or 25 m indoors, does this by itself.
    pub fn teleport(&mut self) {
        self.is_teleporting = true;
    }

    /// Applies a control that has been held for `dt` seconds, at the [speed](ChaseSettings::adjustment_speed) set.
    pub fn hold(&mut self, control: Control, dt: f32) -> Adjustment {
        self.nudge(control, self.settings.adjustment_speed * dt)
    }

    /// Applies so many steps of a control, whole or not, as for the mouse or its wheel.
    pub fn nudge(&mut self, control: Control, steps: f32) -> Adjustment {
        self.boom.adjust(control, steps)
    }

    /// How it looks at the player. Controls can change this.
    pub fn mode(&self) -> ChaseMode {
        self.boom.mode()
    }

    /// Changes how it looks at the player. [`ChaseMode::Chase`] goes back to the offset that looking down
    /// began from, or from first person to just behind the head.
    pub fn set_mode(&mut self, mode: ChaseMode) {
        self.boom.set_mode(mode);
    }

    /// Undoes every control and mode.
    pub fn reset(&mut self) {
        self.boom = Boom::new(self.settings.offset);
    }

    /// Where the controls have put the eye, in metres from the pivot: right, forward and up.
    pub fn offset(&self) -> Vec3 {
        self.boom.offset
    }

    /// How far to fade the player so that it does not fill the view: 0, solid, from 0.45 m away, and 1,
    /// hidden, within 0.2 m and in first person.
    // CameraSet::UpdateCamera
    pub fn player_translucency(&self) -> f32 {
        match self.last {
            _ if self.mode() == ChaseMode::FirstPerson => 1.0,
            Some(last) => ((FADE[0] - last.reach) / (FADE[0] - FADE[1])).clamp(0.0, 1.0),
            None => 0.0,
        }
    }

    /// The pose to ease from, in the space of the player's block.
    // SmartBox::PlayerPositionUpdated
    fn viewer_before(&self, player: &Player) -> Option<Transform> {
        let (block, is_indoors) =
            (player.location.block(), player.location.cell().is_some_and(|cell| cell.is_interior()));
        let has_jumped = |last: Update| {
            last.player.point_in(block).distance(player.location.point())
                > TELEPORT_DISTANCE[usize::from(is_indoors)]
        };
        if self.is_teleporting || self.last.is_some_and(has_jumped) {
            return Some(player.frame());
        }
        self.last.map(|last| Transform { position: last.eye.point_in(block), rotation: last.rotation })
    }

    /// The vertical angle for a camera's viewport, or the last one if no camera can have that.
    // SmartBox::RenderNormalMode, Render::SetFOVRad
    fn fov_y(&self, mut camera: Camera) -> f32 {
        let former = self.last.map_or(camera.fov_y, |last| last.fov_y);
        let [width, height] = camera.viewport.map(|pixels| pixels as f32);
        camera.fov_y = self.settings.field_of_view / (width / height - 0.1);
        if Viewpoint::new(&camera).is_ok() { camera.fov_y } else { former }
    }
}
