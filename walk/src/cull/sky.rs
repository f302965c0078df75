//! The turns of the sky, before the land, and of the weather, after it.

use super::parts::{SelectedLod, ViewVector};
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
            let offset = row.desc.anchor.position(scene.screen.eye);
            for part in row.parts.rows().map(PartId) {
                let lod = &tables.parts.lod[part.index()];
                let view_vector =
                    ViewVector::of_part(lod, scene.screen.eye - offset, tables.settings.degrade_multiplier);
                if let Some(selected) = SelectedLod::new(scene, part, lod, view_vector, offset)
                    .filter(|selected| cones.admit(selected.sphere(scene)))
                {
                    self.sorter.add(scene, selected, after_land, &mut self.picks);
                }
            }
        }
        self.sorter.flush(&mut self.picks);
    }
}
