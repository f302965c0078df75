//! Sun, ambient light, fog and point lights. They change colours and never what is drawn.
//!
//! As in retail, light multiplies sRGB values directly, and its sum is capped at 1.

use glam::{Vec3, ivec2};

use crate::invalid::check_point;
use crate::{BlockId, Invalid, Recording, Tables, require};

/// How many static lights are kept, nearest the focus first.
pub const MAX_STATIC_LIGHTS: usize = 40;
/// How many dynamic lights are kept, nearest the focus first.
pub const MAX_DYNAMIC_LIGHTS: usize = 7;
/// How many of the kept lights one part takes: the first that reach its drawing sphere. Shells take all.
pub const MAX_LIGHTS_A_PART: usize = 8;
/// The ambient level underground.
const SEALED_AMBIENT: f32 = 0.2;

/// A light that shines on what is drawn with the sun off. A surface at distance `d` that faces it by the
/// cosine `c` gains `color * intensity * c * (1 - d / range)`. It casts no shadow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointLight {
    /// In metres, in the space of the block or object that holds it.
    pub position: Vec3,
    /// Red, green and blue, from 0 to 1.
    pub color: Vec3,
    /// What `color` is multiplied by.
    pub intensity: f32,
    /// The distance at which it ends, in metres.
    pub range: f32,
}

impl PointLight {
    /// A light of intensity 1.
    pub fn new(position: Vec3, color: Vec3, range: f32) -> Self {
        Self { position, color, intensity: 1.0, range }
    }

    /// The light, or the error that a world would refuse it with.
    pub fn checked(self) -> Result<Self, Invalid> {
        check_point(self.position, "position")?;
        require!(
            (self.color * self.intensity).is_finite(),
            "color",
            "times intensity is not finite; use 0 to 1 for each channel"
        );
        require!(
            self.range.is_finite() && self.range > 0.0,
            "range",
            "is {} m; give a finite distance above 0",
            self.range
        );
        Ok(self)
    }
}

/// Linear fog, by distance from the eye.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Fog {
    /// sRGB, from 0 to 1.
    pub color: Vec3,
    /// Where it begins, in metres.
    pub start: f32,
    /// Where nothing shows through it, in metres.
    pub end: f32,
    /// Whether it overrides the sky's own: it then covers the sky too, and hides the sky objects that ask for that.
    pub overrides_sky: bool,
}

impl Fog {
    /// Fog that leaves the sky clear.
    pub fn new(color: Vec3, start: f32, end: f32) -> Self {
        Self { color, start, end, overrides_sky: false }
    }
}

/// The light and air of the time of day. The default is a clear afternoon.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Atmosphere {
    /// Points at the sun. Its length is the sun's brightness.
    pub sun: Vec3,
    /// Red, green and blue, from 0 to 1.
    pub sun_color: Vec3,
    /// Red, green and blue, from 0 to 1.
    pub ambient_color: Vec3,
    /// What `ambient_color` is multiplied by.
    pub ambient_level: f32,
    /// The fog, if any.
    pub fog: Option<Fog>,
}

impl Default for Atmosphere {
    fn default() -> Self {
        Self {
            sun: Vec3::new(-0.25, -0.35, 0.45),
            sun_color: Vec3::ONE,
            ambient_color: Vec3::ONE,
            ambient_level: 0.45,
            fog: None,
        }
    }
}

/// The light of one frame, in the space of its camera's block.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Lighting {
    /// The sun and the fog.
    pub atmosphere: Atmosphere,
    /// The ambient light of terrain.
    pub terrain_ambient: Vec3,
    /// The ambient light of everything else.
    pub ambient: Vec3,
    /// Up to 7 dynamic lights and then up to 40 static ones, each nearest the focus first.
    pub lights: Vec<PointLight>,
}

impl Lighting {
    /// Takes the light for a frame that draws nothing with the sun off, and so needs no point lights.
    // Hidden because it takes inner types. A host calls `World::lighting`.
    #[doc(hidden)]
    pub fn gather_daylight(&mut self, tables: &Tables, frame: &Recording) {
        let air = frame.atmosphere;
        let cell = frame.focus.map_or(frame.root, |focus| focus.cell());
        self.atmosphere = air;
        self.terrain_ambient = air.ambient_color * air.ambient_level;
        self.ambient = match cell.is_none_or(|cell| tables.was_seen_outside(frame, cell)) {
            true => air.ambient_color * (air.ambient_level + 0.2 * air.sun.length()),
            false => Vec3::splat(SEALED_AMBIENT),
        };
        self.lights.clear();
    }

    /// Takes the light that a frame was walked in, keeping this one's memory. Without a focus, the eye stands in.
    // Hidden for the same reason.
    #[doc(hidden)]
    pub fn gather(&mut self, tables: &Tables, frame: &Recording) {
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
