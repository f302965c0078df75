//! A material as a world file writes it.

use framewalk_walk::{Blend, Filters, Invalid, Material, MaterialDesc, Texture, TextureMap, Wrap};
use glam::{Affine2, Vec3};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::entries::Byte;
use super::words::*;
use crate::files::values::{Numbers, Real, Whole};

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a material: an object with a color")]
pub struct MaterialEntry {
    name: Option<String>,
    tag: Option<u64>,
    color: Color,
    texture: Option<String>,
    blend: Option<BlendName>,
    two_sided: Option<bool>,
    clip: Option<Byte>,
    cutout: Option<bool>,
    wrap: Option<[WrapName; 2]>,
    filters: Option<FiltersEntry>,
    translucent: Option<bool>,
    luminosity: Option<Byte>,
    emission: Option<Numbers<3>>,
    transmission: Option<Real>,
    metallic: Option<Real>,
    roughness: Option<Real>,
    normal_scale: Option<Real>,
    occlusion_strength: Option<Real>,
    emission_map: Option<MapEntry>,
    transmission_map: Option<MapEntry>,
    metallic_roughness_map: Option<MapEntry>,
    normal_map: Option<MapEntry>,
    occlusion_map: Option<MapEntry>,
}

#[skip_serializing_none]
#[derive(Deserialize, Serialize)]
#[serde(expecting = "a map: an object with a texture")]
struct MapEntry {
    texture: String,
    wrap: Option<[WrapName; 2]>,
    filters: Option<FiltersEntry>,
    second_uvs: Option<bool>,
    uv_transform: Option<Numbers<6>>,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(expecting = "filters: a list of three, to magnify, to minify and between mip levels")]
struct FiltersEntry(FilterName, FilterName, Option<FilterName>);

impl MaterialEntry {
    /// `path_of` gives the path that a texture is saved at.
    pub fn of(material: &MaterialDesc, mut path_of: impl FnMut(&Texture) -> String) -> Self {
        let is_plain_clip =
            material.blend == Blend::Opaque && material.clip == Some(MaterialDesc::CLIP_THRESHOLD);
        let blend = if is_plain_clip { BlendName::Clip } else { name_of(&BLENDS, material.blend) };
        let [emission_map, transmission_map, metallic_roughness_map, normal_map, occlusion_map] =
            material.maps().map(|map| map.map(|map| MapEntry::of(map, path_of(&map.texture))));
        Self {
            name: unless(material.name.clone(), String::new()),
            tag: unless(material.tag, 0),
            color: Color(material.color),
            texture: material.texture.as_ref().map(path_of),
            blend: unless(blend, BlendName::Opaque),
            two_sided: unless(material.two_sided, false),
            clip: material.clip.filter(|_| !is_plain_clip).map(|least| Whole(least.into())),
            cutout: unless(material.cutout, false),
            wrap: wrap_entry(material.wrap),
            filters: filters_entry(material.filters),
            translucent: unless(material.translucent, false),
            luminosity: unless(material.luminosity, 0).map(|luminosity| Whole(luminosity.into())),
            emission: unless(material.emission, Vec3::ZERO).map(Numbers::from),
            transmission: unless(material.transmission, 0.0).map(Real),
            metallic: unless(material.metallic, 0.0).map(Real),
            roughness: unless(material.roughness, 1.0).map(Real),
            normal_scale: unless(material.normal_scale, 1.0).map(Real),
            occlusion_strength: unless(material.occlusion_strength, 1.0).map(Real),
            emission_map,
            transmission_map,
            metallic_roughness_map,
            normal_map,
            occlusion_map,
        }
    }

    /// The path of each of its images, with the least alpha that it keeps as a mask, or 0.
    pub fn images(&self) -> impl Iterator<Item = (&str, u8)> {
        let maps = self.maps().into_iter().flatten().map(|map| (map.texture.as_str(), 0));
        self.texture.as_deref().map(|path| (path, self.least_kept())).into_iter().chain(maps)
    }

    /// `texture_at` is given each of its [`images`](Self::images).
    pub fn material(
        &self,
        mut texture_at: impl FnMut(&str, u8) -> Result<Texture, Invalid>,
    ) -> Result<Material, Invalid> {
        let mut desc = MaterialDesc::default();
        (desc.name, desc.tag) = (self.name.clone().unwrap_or_default(), self.tag.unwrap_or(0));
        desc.color = self.color.0;
        desc.texture = self.texture.as_deref().map(|path| texture_at(path, self.least_kept())).transpose()?;
        (desc.wrap, desc.filters) = (wrap(self.wrap), filters(self.filters));
        desc.blend = self.blend.map(|name| meaning_of(&BLENDS, name)).unwrap_or_default();
        (desc.clip, desc.cutout) = (self.clip(), self.cutout.unwrap_or(false));
        desc.two_sided = self.two_sided.unwrap_or(false);
        desc.translucent = self.translucent.unwrap_or(false);
        desc.luminosity = self.luminosity.unwrap_or_default().0 as u8;
        desc.emission = self.emission.map_or(Vec3::ZERO, Vec3::from);
        for (number, given) in [
            (&mut desc.transmission, self.transmission),
            (&mut desc.metallic, self.metallic),
            (&mut desc.roughness, self.roughness),
            (&mut desc.normal_scale, self.normal_scale),
            (&mut desc.occlusion_strength, self.occlusion_strength),
        ] {
            *number = given.map_or(*number, |real| real.0);
        }
        let maps = [
            &mut desc.emission_map,
            &mut desc.transmission_map,
            &mut desc.metallic_roughness_map,
            &mut desc.normal_map,
            &mut desc.occlusion_map,
        ];
        for (map, given) in maps.into_iter().zip(self.maps()) {
            *map = given
                .map(|given| texture_at(&given.texture, 0).map(|texture| given.map(texture)))
                .transpose()?;
        }
        Ok(Material::new(desc))
    }

    fn maps(&self) -> [Option<&MapEntry>; 5] {
        [
            &self.emission_map,
            &self.transmission_map,
            &self.metallic_roughness_map,
            &self.normal_map,
            &self.occlusion_map,
        ]
        .map(Option::as_ref)
    }

    fn clip(&self) -> Option<u8> {
        let default = (self.blend == Some(BlendName::Clip)).then_some(MaterialDesc::CLIP_THRESHOLD);
        self.clip.map(|least| least.0 as u8).or(default)
    }

    /// The least alpha of its texture that a cutout keeps, given its colour's.
    fn least_kept(&self) -> u8 {
        let clip = self.clip().filter(|_| self.cutout == Some(true)).unwrap_or(0);
        (u32::from(clip) * 255).div_ceil(self.color.0[3].max(1).into()).try_into().unwrap_or(u8::MAX)
    }
}

impl MapEntry {
    fn of(map: &TextureMap, path: String) -> Self {
        Self {
            texture: path,
            wrap: wrap_entry(map.wrap),
            filters: filters_entry(map.filters),
            second_uvs: unless(map.second_uvs, false),
            uv_transform: unless(map.uv_transform, Affine2::IDENTITY)
                .map(|own| Numbers::of(own.to_cols_array())),
        }
    }

    fn map(&self, texture: Texture) -> TextureMap {
        let mut map = TextureMap::from(texture);
        (map.wrap, map.filters) = (wrap(self.wrap), filters(self.filters));
        map.second_uvs = self.second_uvs.unwrap_or(false);
        map.uv_transform =
            self.uv_transform.map(|own| Affine2::from_cols_array(&own.to_array())).unwrap_or_default();
        map
    }
}

/// A value that is written only if it is not the default.
fn unless<T: PartialEq>(value: T, default: T) -> Option<T> {
    (value != default).then_some(value)
}

fn wrap(names: Option<[WrapName; 2]>) -> [Wrap; 2] {
    names.map(|names| names.map(|name| meaning_of(&WRAPS, name))).unwrap_or_default()
}

fn wrap_entry(wrap: [Wrap; 2]) -> Option<[WrapName; 2]> {
    unless(wrap, [Wrap::Repeat; 2]).map(|both| both.map(|wrap| name_of(&WRAPS, wrap)))
}

fn filters(entry: Option<FiltersEntry>) -> Filters {
    let (mut filters, meaning) = (Filters::default(), |name| meaning_of(&FILTERS, name));
    if let Some(FiltersEntry(magnify, minify, mip)) = entry {
        (filters.magnify, filters.minify, filters.mip) =
            (meaning(magnify), meaning(minify), mip.map(meaning));
    }
    filters
}

fn filters_entry(filters: Filters) -> Option<FiltersEntry> {
    let name = |filter| name_of(&FILTERS, filter);
    unless(filters, Filters::default())
        .map(|own| FiltersEntry(name(own.magnify), name(own.minify), own.mip.map(name)))
}
