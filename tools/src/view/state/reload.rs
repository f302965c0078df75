//! Putting a new export of the level in the place of the old one, round the user.

use anyhow::{Error, Result};
use framewalk::{Frame, World};
use framewalk_fixtures::scenes;

use super::State;
use crate::open::{Opened, PosesArg};
use crate::report::say;
use crate::start::{find_start, relocated};
use crate::view::character::Character;

impl State {
    /// Shows a new export. If it is broken, the level stays as it is, with the error over it.
    pub fn reload(&mut self, export: Result<Opened>, poses: &PosesArg) -> Result<()> {
        let mut export = match export {
            Ok(export) => export,
            Err(error) => {
                self.show_error(&error);
                return Ok(());
            }
        };
        // Poses that were given on the command line stay, even if their file or their rooms are gone.
        let poses = match poses.file.is_some() || poses.at.is_some() {
            true => self.poses.clone(),
            false => export.poses(poses)?,
        };
        take_switches(&mut export.world, &self.level.world);
        self.character.iter().try_for_each(|character| character.leave(&mut self.level.world))?;
        let old = (std::mem::replace(&mut self.level, export), std::mem::replace(&mut self.poses, poses));
        self.last_good.get_or_insert(old);
        self.export_error = None;
        self.settle_in().or_else(|error| self.revert(error))
    }

    /// Notes that the level has been drawn. If it is a new export, the old one is let go.
    pub fn confirm(&mut self) {
        if self.last_good.take().is_some() {
            let notice = match self.level.faults.len() {
                0 => "Reloaded.".into(),
                1 => "Reloaded, with a fault. `framewalk check` lists it.".into(),
                count => format!("Reloaded, with {count} faults. `framewalk check` lists them."),
            };
            say(&notice);
            self.tell(notice);
        }
    }

    /// Goes back to the last good level, if `error` came before a new export was first drawn. Else it gives the error.
    pub fn revert(&mut self, error: Error) -> Result<()> {
        let Some(last_good) = self.last_good.take() else { return Err(error) };
        (self.level, self.poses) = last_good;
        self.show_error(&error);
        self.settle_in()
    }

    fn show_error(&mut self, error: &Error) {
        say(format_args!("error: {error:#}"));
        self.export_error = Some(format!("{error:#}"));
    }

    /// Carries the user, the cameras and the doors into a level that has just come. Its rooms may have other numbers.
    fn settle_in(&mut self) -> Result<()> {
        self.doors.restore(&mut self.level)?;
        let start = self.level.start.or_else(|| find_start(&self.level.world));
        let world = &mut self.level.world;
        match (&mut self.character, start) {
            (Some(character), _) => character.move_into(world, start)?,
            (None, Some(start)) => self.character = Some(Character::spawn(world, scenes::person(), start)?),
            (None, None) => {}
        }
        let flown = self.flight.iter_mut().map(|flight| &mut flight.camera);
        let posed = self.poses.iter_mut().map(|pose| &mut pose.camera);
        let eyes = flown
            .chain(posed)
            .chain(&mut self.frozen)
            .chain([&mut self.camera])
            .map(|camera| &mut camera.eye);
        eyes.for_each(|eye| *eye = relocated(world, *eye));
        self.next_pose %= self.poses.len();
        (self.frame, self.onlooker) = (super::timed_frame(), Frame::new());
        Ok(())
    }
}

/// Gives `world` the settings that the user can switch.
fn take_switches(world: &mut World, old: &World) {
    let (mut settings, old) = (world.settings().clone(), old.settings());
    (settings.rules, settings.occlusion, settings.shadows) = (old.rules, old.occlusion, old.shadows);
    world.set_settings(settings);
}
