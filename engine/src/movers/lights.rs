//! Lights that movers carry.

use framewalk_walk::{BlockId, PointLight};
use glam::Vec3;

use crate::{Error, MoverId, World};

/// The light that rides above retail's player.
fn player_light() -> PointLight {
    let mut light = PointLight::new(Vec3::Z * 2.0, Vec3::ONE, 10.0);
    light.intensity = 2.25;
    light
}

impl World {
    /// Gives a mover a light, positioned in its own space, or takes it away. Of all such lights, the seven
    /// nearest the focus shine.
    ///
    /// # Errors
    /// If the handle is stale, or the light has a number that is out of range.
    pub fn set_light(&mut self, mover: MoverId, light: Option<PointLight>) -> Result<(), Error> {
        self.movers.get(mover)?;
        let light = light.map(PointLight::checked).transpose()?;
        self.put_out_light(mover);
        if let Some(light) = light {
            self.add_light(mover, light);
        }
        self.refresh(mover);
        Ok(())
    }

    /// Gives the player's light to a mover that has none, or takes that light, and no other, from it.
    pub(super) fn carry_player_light(&mut self, mover: MoverId, is_player: bool) {
        match self.movers.rows[mover].light {
            None if is_player => self.add_light(mover, player_light()),
            Some((light, _)) if !is_player && light == player_light() => self.put_out_light(mover),
            _ => {}
        }
    }

    /// Takes a row for the light of a mover that has none. The next refresh places it.
    fn add_light(&mut self, mover: MoverId, light: PointLight) {
        self.movers.rows[mover].light = Some((light, self.movers.lit.len()));
        self.movers.lit.push(mover);
        self.tables.dynamic_lights.push((BlockId::default(), light));
    }

    pub(super) fn put_out_light(&mut self, mover: MoverId) {
        let Some((_, row)) = self.movers.rows[mover].light.take() else { return };
        self.tables.dynamic_lights.swap_remove(row);
        self.movers.lit.swap_remove(row);
        if let Some((_, moved)) =
            self.movers.lit.get(row).and_then(|&last| self.movers.rows[last].light.as_mut())
        {
            *moved = row;
        }
    }
}
