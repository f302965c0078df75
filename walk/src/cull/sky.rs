//! The turns of the sky, before the land, and of the weather, after it.

use super::parts::{Bearing, Chosen};
use super::{Culler, Scene};
use crate::PartId;
use crate::view::Cones;

impl Culler {
    /// Picks the sky's parts in list order, or those drawn `after_land` far to near.
    // GameSky::Draw
    pub fn sky_turn(&mut self, scene: &Scene<'_>, cones: &Cones, after_land: bool) {
        let tables = scene.tables;
        let fogged = tables.atmosphere.fog.is_some_and(|fog| fog.overrides_sky);
        for row in tables.sky.iter().filter(|row| row.desc.after_land == after_land) {
            if row.desc.weather && !tables.settings.weather || row.desc.hidden_by_fog && fogged {
                continue;
            }
            let offset = row.desc.anchor.position(scene.lens.eye);
            for part in row.parts.rows().map(PartId) {
                let ranging = &tables.parts.ranging[part.index()];
                let bearing =
                    Bearing::of_part(ranging, scene.lens.eye - offset, tables.settings.degrade_multiplier);
                if let Some(chosen) = Chosen::new(scene, part, ranging, bearing, offset)
                    .filter(|chosen| cones.admit(chosen.sphere(scene)))
                {
                    self.sorter.add(scene, chosen, after_land, &mut self.picks);
                }
            }
        }
        self.sorter.flush(&mut self.picks);
    }
}
