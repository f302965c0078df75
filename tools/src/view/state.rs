//! All that the viewer knows, apart from its window.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use framewalk::files::{self, NamedCamera};
use framewalk::glam::Vec3;
use framewalk::{Camera, Frame, Location, Projection, Rules, World};
use framewalk_fixtures::scenes::{self, Scene};

use super::character::Character;
use super::doors::NearDoor;
use super::flight::Flight;
use super::keys::{Action, Steering};
use crate::debug::{DebugName, DebugViews, Line};
use crate::open::{Folder, Opened, can_walk};
use crate::start::{find_start, landing};

const NOTICE_TIME: Duration = Duration::from_secs(5);
/// From the feet to the hand that opens a door, in metres.
const HAND_HEIGHT: f32 = 1.1;

pub struct State {
    pub world: World,
    scene: Option<Scene>,
    folder: Option<Folder>,
    /// The time of the scene's routes.
    seconds: f32,
    poses: Vec<NamedCamera>,
    next_pose: usize,
    /// A world without a floor has none.
    character: Option<Character>,
    /// The character's, unless the user flies.
    flight: Option<Flight>,
    /// What the picture is drawn from.
    pub camera: Camera,
    /// The camera that culls, while that is frozen.
    pub frozen: Option<Camera>,
    pub frame: Frame,
    /// A frame of `camera` while another culls.
    onlooker: Frame,
    pub debug: DebugViews,
    pub shows_overlay: bool,
    pub wants_to_quit: bool,
    notice: Option<(String, Instant)>,
}

impl State {
    /// It starts on foot if there is somewhere to stand, else at the first of `poses`, of which there is one at least.
    pub fn new(
        Opened { mut world, scene, folder, start, .. }: Opened,
        poses: Vec<NamedCamera>,
    ) -> Result<Self> {
        let model = scene.as_ref().map_or_else(scenes::person, |scene| scene.player.clone());
        let start = start.or_else(|| find_start(&world));
        let character = start.map(|start| Character::spawn(&mut world, model, start)).transpose()?;
        let camera = poses[0].camera;
        let mut frame = Frame::new();
        frame.set_timing(true);
        Ok(Self {
            world,
            scene,
            folder,
            seconds: 0.0,
            poses,
            next_pose: 0,
            flight: character.is_none().then(|| Flight::new(camera)),
            character,
            camera,
            frozen: None,
            frame,
            onlooker: Frame::new(),
            debug: DebugViews::default(),
            shows_overlay: true,
            wants_to_quit: false,
            notice: None,
        })
    }

    pub fn is_flying(&self) -> bool {
        self.flight.is_some()
    }

    /// The camera that the frame is walked from.
    pub fn culling_camera(&self) -> &Camera {
        self.frozen.as_ref().unwrap_or(&self.camera)
    }

    /// The latest news, else what the door key would do.
    pub fn caption(&self) -> Option<String> {
        let notice = self.notice.clone().filter(|(_, since)| since.elapsed() < NOTICE_TIME);
        let door =
            || Some(NearDoor::find(&self.world, self.scene.as_ref(), self.hand())?.prompt(&self.world));
        notice.map(|(text, _)| text).or_else(door)
    }

    pub fn debug_lines(&self) -> Vec<Line> {
        let onlooker = if self.frozen.is_some() { &self.onlooker } else { &self.frame };
        self.debug.lines(&self.world, self.culling_camera(), &self.frame, onlooker)
    }

    /// Moves the user and the world on by `seconds`. The world stands still while a frame is replayed.
    pub fn advance(&mut self, steering: Steering, seconds: f32, viewport: [u32; 2]) -> Result<()> {
        let mut focus = None;
        if let Some(flight) = &mut self.flight {
            flight.advance(&self.world, steering, seconds);
            (self.camera, self.camera.viewport) = (within_rules(&self.world, flight.camera), viewport);
            let is_shown = self.frozen.is_some();
            self.character.iter().try_for_each(|character| character.stand_by(&mut self.world, is_shown))?;
        } else if let Some(character) = &mut self.character {
            self.camera = character.advance(&mut self.world, steering, seconds, viewport)?;
            focus = self.frozen.is_none().then(|| character.place(&self.world).location);
        }
        let seconds = if self.debug.drawn.command_limit.is_some() { 0.0 } else { seconds };
        self.seconds += seconds;
        self.scene.iter().for_each(|scene| scene.set_time(&mut self.world, self.seconds));
        let focus = focus.or(self.folder.as_ref().map(|_| self.culling_camera().eye));
        self.world.update(focus, seconds, &[&self.frame])?;
        self.folder.iter().for_each(|folder| folder.report(&self.world));
        Ok(())
    }

    pub fn walk(&mut self) -> Result<()> {
        self.frame.set_tracing(self.debug.is_on(DebugName::Views));
        self.world.walk(&self.frozen.unwrap_or(self.camera), &mut self.frame)?;
        self.debug.drawn.camera = self.frozen.and(Some(self.camera));
        self.debug.drawn.camera.iter().try_for_each(|camera| self.world.walk(camera, &mut self.onlooker))?;
        Ok(())
    }

    pub fn act(&mut self, action: Action) -> Result<()> {
        let commands = self.frame.commands().len();
        let limit = &mut self.debug.drawn.command_limit;
        match action {
            Action::UseDoor => {
                let door = NearDoor::find(&self.world, self.scene.as_ref(), self.hand());
                door.iter().try_for_each(|door| door.toggle(&mut self.world))?;
                self.notice = None;
            }
            Action::FlyOrWalk if self.flight.is_some() => self.land(),
            Action::FlyOrWalk => self.flight = Some(Flight::new(self.camera)),
            Action::FirstPerson => self.character.iter_mut().for_each(Character::toggle_first_person),
            Action::NextPose => self.fly_to_next_pose(),
            Action::Restart => self.restart()?,
            Action::SwitchRules => self.switch_rules(),
            Action::SwitchOcclusion => self.switch_occlusion(),
            Action::SavePose => self.save_pose(),
            Action::ToggleOverlay => self.shows_overlay ^= true,
            Action::ToggleDebug(name) => self.debug.set(name, !self.debug.is_on(name)),
            Action::ToggleFreeze => self.toggle_freeze(),
            Action::ToggleReplay => *limit = limit.is_none().then_some(commands),
            Action::StepReplay(more) => {
                *limit = Some(limit.unwrap_or(commands).saturating_add_signed(more).min(commands));
            }
            // The device is the window's, which takes this action itself.
            Action::LoseDevice => {}
            Action::Quit => self.wants_to_quit = true,
        }
        Ok(())
    }

    /// Shows `text` as the caption for a few seconds.
    pub fn tell(&mut self, text: impl Into<String>) {
        self.notice = Some((text.into(), Instant::now()));
    }

    fn hand(&self) -> Location {
        match self.character.as_ref().filter(|_| !self.is_flying()) {
            Some(character) => {
                let feet = character.place(&self.world).location;
                Location::in_block(feet.block(), feet.point() + Vec3::Z * HAND_HEIGHT)
            }
            None => self.camera.eye,
        }
    }

    fn land(&mut self) {
        match self.character.as_mut().zip(landing(&self.world, self.camera.eye, self.camera.forward)) {
            Some((character, place)) => {
                character.teleport(&self.world, place);
                (self.flight, self.notice) = (None, None);
            }
            None => self.tell("There is no floor below. Home goes back to the start."),
        }
    }

    fn restart(&mut self) -> Result<()> {
        if let Some((folder, character)) = self.folder.as_ref().zip(self.character.as_ref()) {
            folder.load_round(&mut self.world, character.start.location)?;
        }
        self.character.iter_mut().for_each(|character| character.restart(&self.world));
        self.flight = self.character.is_none().then(|| Flight::new(self.poses[0].camera));
        Ok(())
    }

    fn fly_to_next_pose(&mut self) {
        let (index, count) = (self.next_pose, self.poses.len());
        self.next_pose = (index + 1) % count;
        self.flight = Some(Flight::new(self.poses[index].camera));
        self.tell(format!("{} ({} of {count}). F lands here.", self.poses[index].name, index + 1));
    }

    fn switch_rules(&mut self) {
        let mut settings = self.world.settings().clone();
        let (rules, notice) = match settings.rules {
            Rules::Retail => (Rules::Modern, "Modern rules. R goes to retail's."),
            _ => (Rules::Retail, "Retail rules. R goes to the modern ones."),
        };
        settings.rules = rules;
        self.world.set_settings(settings);
        self.frozen = self.frozen.map(|camera| within_rules(&self.world, camera));
        self.tell(notice);
    }

    fn switch_occlusion(&mut self) {
        let mut settings = self.world.settings().clone();
        if settings.rules == Rules::Retail {
            return self.tell("Retail rules have no occlusion. R goes to the modern ones.");
        }
        settings.occlusion ^= true;
        self.tell(if settings.occlusion { "Occlusion is on." } else { "Occlusion is off. O turns it on." });
        self.world.set_settings(settings);
    }

    fn toggle_freeze(&mut self) {
        self.frozen = self.frozen.is_none().then_some(self.camera);
        if self.frozen.is_some() {
            self.flight.get_or_insert(Flight::new(self.camera));
            self.tell("Culling is frozen. Fly away to see what it left out.");
        }
    }

    /// Writes the culling camera to a new file in the current folder, and prints the file's name.
    fn save_pose(&mut self) {
        let path_of = |number: u32| PathBuf::from(format!("pose-{number}.poses.json"));
        let number = (1..u32::MAX).find(|&number| path_of(number).symlink_metadata().is_err()).unwrap_or(0);
        let (path, pose) =
            (path_of(number), NamedCamera::new(format!("pose-{number}"), *self.culling_camera()));
        match files::write_poses(&path, &[pose]) {
            Ok(()) => {
                writeln!(io::stdout(), "{}", path.display()).ok();
                self.tell(format!("Saved. Come back with --poses {}", path.display()));
            }
            Err(error) => self.tell(error.to_string()),
        }
    }
}

/// The camera, or one in perspective in its place if the world's rules do not take it.
fn within_rules(world: &World, mut camera: Camera) -> Camera {
    if !can_walk(world.settings().rules, &camera) {
        let usual = Camera::new(camera.eye, camera.forward, camera.viewport);
        (camera.projection, camera.near, camera.far) = (Projection::Perspective, usual.near, usual.far);
    }
    camera
}

#[cfg(test)]
mod tests {
    use framewalk::Settings;

    use super::*;

    fn walk_ahead(state: &mut State, seconds: u32) -> Location {
        for _ in 0..seconds * 10 {
            state.advance(Steering { push: Vec3::Y, ..Steering::default() }, 0.1, [640, 360]).unwrap();
        }
        state.character.as_ref().unwrap().place(&state.world).location
    }

    #[test]
    fn the_rules_key_goes_both_ways_even_from_a_camera_that_retail_lacks() {
        let (world, scene) = scenes::open("catacombs", Settings::new(Rules::Modern)).unwrap();
        let mut plan = scene.tour[0].clone();
        (plan.camera.projection, plan.camera.near) = (Projection::Orthographic { height: 20.0 }, 0.0);
        let mut state = State::new(Opened { world, ..Opened::default() }, vec![plan.clone()]).unwrap();
        state.act(Action::NextPose).unwrap();
        for (rules, projection) in
            [(Rules::Retail, Projection::Perspective), (Rules::Modern, plan.camera.projection)]
        {
            state.act(Action::SwitchRules).unwrap();
            state.advance(Steering::default(), 0.1, [640, 360]).unwrap();
            state.walk().unwrap();
            assert_eq!((state.world.settings().rules, state.camera.projection), (rules, projection));
        }
    }

    #[test]
    fn the_occlusion_key_goes_both_ways() {
        let (world, scene) = scenes::open("arwic", Settings::new(Rules::Modern)).unwrap();
        let mut state = State::new(Opened { world, ..Opened::default() }, scene.tour).unwrap();
        let [off, on] = [(); 2].map(|()| {
            state.act(Action::SwitchOcclusion).unwrap();
            state.walk().unwrap();
            (state.frame.occlusion_buffer().is_some(), state.frame.commands().len())
        });
        assert!(!off.0 && on.0 && on.1 < off.1, "{off:?} and {on:?}");
    }

    #[test]
    fn a_closed_door_stops_the_character_until_its_key_is_pressed() {
        let (mut world, scene) = scenes::open("arwic", Settings::new(Rules::Modern)).unwrap();
        let (door, tour) = (scene.doors[0].clone(), scene.tour.clone());
        door.set_open(&mut world, false);
        let (block, middle) = (door.portal.block(), door.position.point());
        let opening = world.portals(block).find(|portal| portal.id == door.portal).unwrap();
        let inward = framewalk::Plane::of_polygon(opening.polygon).unwrap().normal;
        let start = Some(framewalk::Place::new(scene.start, scene.start_rotation));
        let mut state =
            State::new(Opened { world, scene: Some(scene), start, ..Opened::default() }, tour).unwrap();
        let outside = Location::outdoors(block, middle - inward * 2.0);
        state.camera = Camera::new(outside, inward, [640, 360]);
        state.land();

        assert!((walk_ahead(&mut state, 1).point() - middle).dot(inward) < 0.0);
        assert_eq!(state.caption().unwrap(), "E: open the door");
        state.act(Action::UseDoor).unwrap();
        let inside = walk_ahead(&mut state, 1);
        assert!(inside.cell().unwrap().is_interior() && (inside.point() - middle).dot(inward) > 0.5);
    }
}
