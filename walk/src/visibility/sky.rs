//! The parts of the sky and of the weather.

use std::cmp::Reverse;

use super::lod::{SelectedLod, ViewVector};
use super::{Scene, Start};
use crate::{PartId, Sphere};

impl Start {
    /// Lists the sky's parts in their own order, and with `weather` those drawn after the land, far to near.
    // GameSky::Draw
    pub(super) fn list_sky(&mut self, scene: &Scene<'_>, weather: bool, is_in_view: impl Fn(Sphere) -> bool) {
        let first = self.seen.parts.len();
        self.add_sky_parts(scene, false, &is_in_view);
        self.sky = self.seen.parts_since(first);
        if weather && scene.tables.settings.weather {
            self.add_sky_parts(scene, true, &is_in_view);
            self.weather = self.seen.parts_since(self.sky.end as usize);
            // Sky parts always have a pose, and the rows of those are in the order of the sky's list.
            let parts = &mut self.seen.parts[self.weather.range()];
            parts.sort_unstable_by_key(|part| (Reverse(part.distance.to_bits()), part.pose));
        }
    }

    fn add_sky_parts(&mut self, scene: &Scene<'_>, after_land: bool, is_in_view: impl Fn(Sphere) -> bool) {
        let (tables, eye) = (scene.tables, scene.screen.eye);
        let fogged = tables.atmosphere.fog.is_some_and(|fog| fog.overrides_sky);
        for row in tables.sky.iter().filter(|row| row.desc.after_land == after_land) {
            if row.desc.weather && !tables.settings.weather || row.desc.hidden_by_fog && fogged {
                continue;
            }
            let offset = row.desc.anchor.position(eye);
            for part in row.parts.rows().map(PartId) {
                let lod = &tables.parts.lod[part.index()];
                let view_vector = ViewVector::of_part(lod, eye - offset, tables.settings.degrade_multiplier);
                if let Some(selected) = SelectedLod::new(scene, part, lod, view_vector, offset)
                    && is_in_view(selected.sphere(scene))
                {
                    let entry = selected.to_seen(scene, &mut self.seen);
                    self.seen.parts.push(entry);
                }
            }
        }
    }
}
