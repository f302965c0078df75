//! Lamps, the sun, ambient light and fog. They change colours and never what is drawn.
//!
//! Under modern rules a lamp floods through portals as a camera does (`flood`), and the tables keep what it reaches.
//! A frame takes the lamps of the cells that it sees (`gather`), and walks the sun's views for its shadows (`sun`).
//! Retail rules take the lamps nearest the player, whatever is between (`retail`).

mod atmosphere;
pub(crate) mod flood;
mod gather;
mod lamp;
mod lighting;
mod retail;
mod sun;

use glam::Vec3;

pub use self::atmosphere::{Atmosphere, Fog};
pub(crate) use self::gather::Gatherer;
pub use self::lamp::{Falloff, LampId, PointLight, Spot};
pub use self::lighting::{CellLamp, CellLight, Lighting, SeenPortal};
pub use self::retail::{MAX_DYNAMIC_LIGHTS, MAX_LIGHTS_A_PART, MAX_STATIC_LIGHTS};
pub use self::sun::{CASCADES, Cascade, SunViews};

/// From sRGB to linear values. The curve goes on above 1.
pub fn to_linear(srgb: Vec3) -> Vec3 {
    srgb.map(|value| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) })
}

/// From linear to sRGB values.
pub fn to_srgb(linear: Vec3) -> Vec3 {
    linear.map(
        |value| {
            if value <= 0.003_130_8 { value * 12.92 } else { 1.055 * value.powf(2.4_f32.recip()) - 0.055 }
        },
    )
}
