//! Lights that movers carry.

use framewalk_walk::{LampId, PointLight, Rules};
use glam::Vec3;

use crate::{Error, MoverId, World};

/// The light that rides above retail's player.
fn player_light() -> PointLight {
    let mut light = PointLight::new(Vec3::Z * 2.0, Vec3::ONE, 10.0);
    light.intensity = 2.25;
    light
}

impl World {
    /// Gives a mover a light, positioned in its own space, or takes it away. Under retail rules only the seven
    /// such lights that are nearest the focus shine.
    ///
    /// # Errors
    /// If the handle is stale, or the light has a number that is out of range.
    pub fn set_light(&mut self, mover: MoverId, light: Option<PointLight>) -> Result<(), Error> {
        self.movers.get(mover)?;
        self.movers.rows[mover].light = light.map(PointLight::checked).transpose()?;
        self.place_light(mover);
        Ok(())
    }

    /// Gives the player retail's light, or takes it away, as the rules now say.
    pub(crate) fn place_player_light(&mut self) {
        self.movers.player.into_iter().for_each(|player| self.place_light(player));
    }

    /// Tells the tables where a mover's light is, or that it has none.
    pub(super) fn place_light(&mut self, id: MoverId) {
        let is_retail_s_player =
            self.movers.player == Some(id) && self.tables.settings.rules == Rules::Retail;
        let placed = self.movers.rows.get(id).and_then(|mover| {
            let mut light = mover.light.or_else(|| is_retail_s_player.then(player_light))?;
            let (home, frame) = (mover.place.location, mover.place.transform());
            light.spot.iter_mut().for_each(|spot| spot.direction = frame.rotation * spot.direction);
            // It is in the mover's cell unless it is held through a portal, even if it pokes through a wall.
            Some((self.move_point(home, frame.apply(light.position)), light))
        });
        self.tables.set_carried_lamp(LampId::Mover(id), placed);
    }
}
