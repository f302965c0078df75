//! The lamps and the atmosphere of a world file, both ways.

use framewalk_walk::{Atmosphere, Falloff, Fog, Invalid, PointLight, Spot};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::words::{meaning_of, name_of};
use crate::files::values::{Id, Numbers, Real};

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a light: an object with position, color and range")]
pub struct LightEntry {
    pub name: Option<String>,
    position: Numbers<3>,
    color: Numbers<3>,
    intensity: Option<Real>,
    range: Real,
    falloff: Option<FalloffName>,
    spot: Option<SpotEntry>,
    cell: Option<Id>,
}

#[derive(Clone, Copy, Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum FalloffName {
    Linear,
    InverseSquare,
    Wrapped,
}

const FALLOFFS: [(FalloffName, Falloff); 3] = [
    (FalloffName::Linear, Falloff::Linear),
    (FalloffName::InverseSquare, Falloff::InverseSquare),
    (FalloffName::Wrapped, Falloff::Wrapped),
];

#[derive(Deserialize, Serialize)]
#[serde(expecting = "a spot: an object with direction, inner_angle and outer_angle")]
struct SpotEntry {
    direction: Numbers<3>,
    inner_angle: Real,
    outer_angle: Real,
}

impl LightEntry {
    pub fn of(light: &PointLight, name: Option<String>) -> Self {
        Self {
            name,
            position: light.position.into(),
            color: light.color.into(),
            intensity: Some(Real(light.intensity)),
            range: Real(light.range),
            falloff: (light.falloff != Falloff::default()).then(|| name_of(&FALLOFFS, light.falloff)),
            spot: light.spot.map(|spot| SpotEntry {
                direction: spot.direction.into(),
                inner_angle: Real(spot.inner_angle),
                outer_angle: Real(spot.outer_angle),
            }),
            cell: light.cell.map(Id::Short),
        }
    }

    /// `number_of` gives the number in its block of the cell that it names.
    pub fn light(&self, number_of: impl Fn(Id) -> Result<u16, Invalid>) -> Result<PointLight, Invalid> {
        let mut light = PointLight::new(self.position.into(), self.color.into(), self.range.0);
        light.intensity = self.intensity.map_or(1.0, |intensity| intensity.0);
        light.falloff = self.falloff.map_or(Falloff::default(), |name| meaning_of(&FALLOFFS, name));
        let spot =
            |spot: &SpotEntry| Spot::new(spot.direction.into(), spot.inner_angle.0, spot.outer_angle.0);
        (light.spot, light.cell) = (self.spot.as_ref().map(spot), self.cell.map(number_of).transpose()?);
        Ok(light)
    }
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "an atmosphere: an object with sun, sun_color, ambient_color, ambient_level or fog")]
pub struct AtmosphereEntry {
    sun: Option<Numbers<3>>,
    sun_color: Option<Numbers<3>>,
    ambient_color: Option<Numbers<3>>,
    ambient_level: Option<Real>,
    fog: Option<FogEntry>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a fog: an object with color, start and end")]
struct FogEntry {
    color: Numbers<3>,
    start: Real,
    end: Real,
    overrides_sky: Option<bool>,
}

impl AtmosphereEntry {
    pub fn of(air: Atmosphere) -> Self {
        Self {
            sun: Some(air.sun.into()),
            sun_color: Some(air.sun_color.into()),
            ambient_color: Some(air.ambient_color.into()),
            ambient_level: Some(Real(air.ambient_level)),
            fog: air.fog.map(|fog| FogEntry {
                color: fog.color.into(),
                start: Real(fog.start),
                end: Real(fog.end),
                overrides_sky: fog.overrides_sky.then_some(true),
            }),
        }
    }

    pub fn atmosphere(&self) -> Result<Atmosphere, Invalid> {
        let mut air = Atmosphere::default();
        air.sun = self.sun.map_or(air.sun, Into::into);
        air.sun_color = self.sun_color.map_or(air.sun_color, Into::into);
        air.ambient_color = self.ambient_color.map_or(air.ambient_color, Into::into);
        air.ambient_level = self.ambient_level.map_or(air.ambient_level, |level| level.0);
        air.fog = self.fog.as_ref().map(|entry| {
            let mut fog = Fog::new(entry.color.into(), entry.start.0, entry.end.0);
            fog.overrides_sky = entry.overrides_sky.unwrap_or_default();
            fog
        });
        air.checked().map_err(|fault| fault.within("atmosphere"))
    }
}
