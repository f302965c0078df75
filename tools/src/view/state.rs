//! All that the viewer knows, apart from its window.

mod reload;

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::Result;
use framewalk::files::{self, NamedCamera};
use framewalk::glam::Vec3;
use framewalk::gltf::Leak;
use framewalk::{Camera, Frame, Location, Projection, Rules, Settings, World};
use framewalk_fixtures::scenes;

use super::character::Character;
use super::doors::{Door, Doors};
use super::flight::Flight;
use super::keys::{Action, Steering};
use super::labels::{Label, Picture};
use crate::debug::{DebugName, DebugViews, Line, leak_lines};
use crate::open::{Opened, can_walk};
use crate::start::{find_start, landing, spawn_marker};

const NOTICE_TIME: Duration = Duration::from_secs(5);
/// From the feet to the hand that opens a door, in metres.
const HAND_HEIGHT: f32 = 1.1;

pub struct State {
    pub level: Opened,
    /// The level and the poses from before a reload, until the new level has been drawn.
    last_good: Option<(Opened, Vec<NamedCamera>)>,
    /// Why the latest export is not shown.
    pub export_error: Option<String>,
    doors: Doors,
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
    pub shows_leaks: bool,
    pub wants_to_quit: bool,
    notice: Option<(String, Instant)>,
}

impl State {
    /// It starts on foot if there is somewhere to stand, else at the first of `poses`, of which there is one at least.
    pub fn new(mut level: Opened, poses: Vec<NamedCamera>) -> Result<Self> {
        let model = level.scene.as_ref().map_or_else(scenes::person, |scene| scene.player.clone());
        let start = level.start.or_else(|| find_start(&level.world));
        let character = start.map(|start| Character::spawn(&mut level.world, model, start)).transpose()?;
        // A spawn with no floor under it is flown from.
        let spawn = spawn_marker(&level.world)
            .filter(|_| level.start.is_none() && start != spawn_marker(&level.world));
        let camera = spawn.map_or(poses[0].camera, |spawn| {
            Camera::new(spawn.location, spawn.rotation * Vec3::Y, poses[0].camera.viewport)
        });
        Ok(Self {
            level,
            last_good: None,
            export_error: None,
            doors: Doors::default(),
            seconds: 0.0,
            poses,
            next_pose: 0,
            flight: (character.is_none() || spawn.is_some()).then(|| Flight::new(camera)),
            character,
            camera,
            frozen: None,
            frame: timed_frame(),
            onlooker: Frame::new(),
            debug: DebugViews::default(),
            shows_overlay: true,
            shows_leaks: true,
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
        let door = || Some(self.doors.prompt(&self.level, Door::near(&self.level, self.hand())?));
        notice.map(|(text, _)| text).or_else(door)
    }

    pub fn debug_lines(&self) -> Vec<Line> {
        let onlooker = self.picture().frame;
        let mut lines = self.debug.lines(&self.level.world, self.culling_camera(), &self.frame, onlooker);
        lines.extend(leak_lines(self.shown_leaks(), &self.camera, onlooker));
        lines
    }

    /// What the window shows.
    pub fn picture(&self) -> Picture<'_> {
        let frame = if self.frozen.is_some() { &self.onlooker } else { &self.frame };
        Picture { level: &self.level, camera: &self.camera, frame }
    }

    pub fn labels(&self) -> Vec<Label> {
        let has_outlines = self.debug.is_on(DebugName::Portals);
        let mut labels = self.picture().leak_labels(self.shown_leaks());
        if self.shows_overlay {
            labels.extend(self.picture().portal_labels(&self.frame, has_outlines));
            labels.extend(self.picture().marker_labels());
        }
        labels
    }

    fn shown_leaks(&self) -> &[Leak] {
        if self.shows_overlay && self.shows_leaks { &self.level.leaks } else { &[] }
    }

    /// Moves the user and the world on by `seconds`. The world stands still while a frame is replayed.
    pub fn advance(&mut self, steering: Steering, seconds: f32, viewport: [u32; 2]) -> Result<()> {
        let mut focus = None;
        if let Some(flight) = &mut self.flight {
            flight.advance(&self.level.world, steering, seconds);
            (self.camera, self.camera.viewport) = (within_rules(&self.level.world, flight.camera), viewport);
            let is_shown = self.frozen.is_some();
            self.character
                .iter()
                .try_for_each(|character| character.stand_by(&mut self.level.world, is_shown))?;
        } else if let Some(character) = &mut self.character {
            self.camera = character.advance(&mut self.level.world, steering, seconds, viewport)?;
            focus = self.frozen.is_none().then(|| character.place(&self.level.world).location);
        }
        let seconds = if self.debug.drawn.command_limit.is_some() { 0.0 } else { seconds };
        self.seconds += seconds;
        self.doors.swing(&mut self.level.world, seconds)?;
        self.level.scene.iter().for_each(|scene| scene.set_time(&mut self.level.world, self.seconds));
        let focus = focus.or(self.level.folder.as_ref().map(|_| self.culling_camera().eye));
        self.level.world.update(focus, seconds, &[&self.frame])?;
        self.level.folder.iter().for_each(|folder| folder.report(&self.level.world));
        Ok(())
    }

    pub fn walk(&mut self) -> Result<()> {
        self.frame.set_tracing(self.debug.is_on(DebugName::Views));
        self.level.world.walk(&self.frozen.unwrap_or(self.camera), &mut self.frame)?;
        self.debug.drawn.camera = self.frozen.and(Some(self.camera));
        self.debug
            .drawn
            .camera
            .iter()
            .try_for_each(|camera| self.level.world.walk(camera, &mut self.onlooker))?;
        Ok(())
    }

    pub fn act(&mut self, action: Action) -> Result<()> {
        let commands = self.frame.commands().len();
        let limit = &mut self.debug.drawn.command_limit;
        match action {
            Action::UseDoor => {
                let door = Door::near(&self.level, self.hand());
                door.into_iter().try_for_each(|door| self.doors.toggle(&mut self.level, door))?;
                self.notice = None;
            }
            Action::FlyOrWalk if self.flight.is_some() => self.land(),
            Action::FlyOrWalk => self.flight = Some(Flight::new(self.camera)),
            Action::FirstPerson => self.character.iter_mut().for_each(Character::toggle_first_person),
            Action::NextPose => self.fly_to_next_pose(),
            Action::Restart => self.restart()?,
            Action::SwitchRules => self.switch_rules(),
            Action::SwitchOcclusion => self.switch("Occlusion", |settings| &mut settings.occlusion),
            Action::SwitchShadows => self.switch("Shadows", |settings| &mut settings.shadows),
            Action::SavePose => self.save_pose(),
            Action::ToggleOverlay => self.shows_overlay ^= true,
            Action::ToggleLeaks => self.shows_leaks ^= true,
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
                let feet = character.place(&self.level.world).location;
                Location::in_block(feet.block(), feet.point() + Vec3::Z * HAND_HEIGHT)
            }
            None => self.camera.eye,
        }
    }

    fn land(&mut self) {
        match self.character.as_mut().zip(landing(&self.level.world, self.camera.eye, self.camera.forward)) {
            Some((character, place)) => {
                character.teleport(&self.level.world, place);
                (self.flight, self.notice) = (None, None);
            }
            None => self.tell("There is no floor below. Home goes back to the start."),
        }
    }

    fn restart(&mut self) -> Result<()> {
        if let Some((folder, character)) = self.level.folder.as_ref().zip(self.character.as_ref()) {
            folder.load_round(&mut self.level.world, character.start.location)?;
        }
        self.character.iter_mut().for_each(|character| character.restart(&self.level.world));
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
        let mut settings = self.level.world.settings().clone();
        let (rules, notice) = match settings.rules {
            Rules::Retail => (Rules::Modern, "Modern rules. R goes to retail's."),
            _ => (Rules::Retail, "Retail rules. R goes to the modern ones."),
        };
        settings.rules = rules;
        self.level.world.set_settings(settings);
        self.frozen = self.frozen.map(|camera| within_rules(&self.level.world, camera));
        self.tell(notice);
    }

    /// Switches something that only modern rules have.
    fn switch(&mut self, name: &str, setting: fn(&mut Settings) -> &mut bool) {
        let mut settings = self.level.world.settings().clone();
        if settings.rules == Rules::Retail {
            return self.tell(format!("{name}: none under retail rules. R goes to the modern ones."));
        }
        let is_on = setting(&mut settings);
        *is_on ^= true;
        self.tell(format!("{name}: {}.", if *is_on { "on" } else { "off" }));
        self.level.world.set_settings(settings);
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

fn timed_frame() -> Frame {
    let mut frame = Frame::new();
    frame.set_timing(true);
    frame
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
    use super::*;

    fn walk_ahead(state: &mut State, seconds: u32) -> Location {
        for _ in 0..seconds * 10 {
            state.advance(Steering { push: Vec3::Y, ..Steering::default() }, 0.1, [640, 360]).unwrap();
        }
        state.character.as_ref().unwrap().place(&state.level.world).location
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
            assert_eq!((state.level.world.settings().rules, state.camera.projection), (rules, projection));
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
