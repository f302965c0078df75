//! Retail's choice of lamps: those nearest the focus, whatever walls are between.

use glam::{Vec3, ivec2};

use super::atmosphere::SEALED_AMBIENT;
use super::{Lighting, PointLight};
use crate::{BlockId, Recording, Tables};

/// How many static lights are kept, nearest the focus first.
pub const MAX_STATIC_LIGHTS: usize = 40;
/// How many dynamic lights are kept, nearest the focus first.
pub const MAX_DYNAMIC_LIGHTS: usize = 7;
/// How many of the kept lights one part takes: the first that reach its drawing sphere. Shells take all.
pub const MAX_LIGHTS_A_PART: usize = 8;

impl Lighting {
    /// Takes retail's light for a frame that draws nothing with the sun off, and so needs no point lights.
    // Hidden because it takes inner types. A host calls `World::lighting`.
    #[doc(hidden)]
    pub fn gather_daylight(&mut self, tables: &Tables, frame: &Recording) {
        let cell = frame.focus.map_or(frame.root, |focus| focus.cell());
        self.begin(frame.atmosphere);
        if cell.is_some_and(|cell| !tables.was_seen_outside(frame, cell)) {
            self.ambient = SEALED_AMBIENT;
        }
    }

    /// Takes the lamps nearest a frame's focus. Without a focus, the eye stands in.
    pub(super) fn gather_nearest(&mut self, tables: &Tables, frame: &Recording) {
        let origin = frame.viewpoint.block;
        let (block, focus) = match frame.focus {
            Some(focus) => (focus.block(), focus.point_in(origin)),
            None => (frame.root.map_or(origin, |root| root.block()), frame.viewpoint.eye),
        };
        let last = self.lights.last_chunk::<MAX_STATIC_LIGHTS>();
        let reach_squared = last.map_or(f32::INFINITY, |lights| {
            lights.iter().map(|light| light.position.distance_squared(focus)).fold(0.0, f32::max)
        });
        self.gather_daylight(tables, frame);
        self.lights.extend(frame.dynamic_lights.iter().map(|(block, light)| PointLight {
            position: light.position + block.offset_from(origin),
            ..*light
        }));
        self.keep_nearest(0, focus, MAX_DYNAMIC_LIGHTS);

        // The last frame's lights bound the search, unless too few are found within them.
        let first = self.lights.len();
        for reach_squared in [reach_squared, f32::INFINITY] {
            self.lights.truncate(first);
            for id in (0..9).filter_map(|step| BlockId::at(block.xy() + ivec2(step / 3 - 1, step % 3 - 1))) {
                self.add_within(
                    tables.lights_at_walk(frame, id),
                    id.offset_from(origin),
                    focus,
                    reach_squared,
                );
            }
            if self.lights.len() >= first + MAX_STATIC_LIGHTS || reach_squared == f32::INFINITY {
                break;
            }
        }
        self.keep_nearest(first, focus, MAX_STATIC_LIGHTS);
    }

    /// Adds those near `focus` of the lights of the block at `offset`, which run from west to east.
    fn add_within(&mut self, lights: &[PointLight], offset: Vec3, focus: Vec3, reach_squared: f32) {
        let (x, reach) = (focus.x - offset.x, reach_squared.sqrt() + 1.0);
        let strip = lights[lights.partition_point(|light| light.position.x < x - reach)..].iter();
        for light in strip.take_while(|light| light.position.x <= x + reach) {
            let position = light.position + offset;
            if position.distance_squared(focus) <= reach_squared {
                self.lights.push(PointLight { position, ..*light });
            }
        }
    }

    /// Sorts the lights from `first` on, and keeps `limit` of them. Ties go by place, so that the frames before
    /// do not matter.
    fn keep_nearest(&mut self, first: usize, focus: Vec3, limit: usize) {
        let key = |light: &PointLight| {
            (light.position.distance_squared(focus).to_bits(), light.position.to_array().map(f32::to_bits))
        };
        if self.lights.len() > first + limit {
            self.lights[first..].select_nth_unstable_by_key(limit, key);
            self.lights.truncate(first + limit);
        }
        self.lights[first..].sort_unstable_by_key(key);
    }
}
