//! The world's materials on the GPU: a row each, and further rows for those that are not plain.

use std::ops::Range;

use bytemuck::{Pod, Zeroable, cast};
use framewalk_walk::assets::{Assets, Variant};
use framewalk_walk::{Filter, Filters, MaterialDesc, MaterialId, Texture, TextureMap, Wrap};
use glam::{Affine2, Vec4};
use wgpu::{BufferUsages, Device, Queue};

use crate::pool::{Pool, Table};
use crate::textures::{TextureAddress, Textures};
use crate::{RenderError, row_mut};

/// A row of `details` in `shaders/material.wgsl`.
pub(crate) type Detail = [u32; 4];

/// A texture and how it is sampled, as the shader unpacks it from four words.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Image {
    /// A material's colour, or a map's flags.
    first: [u8; 4],
    clip: u8,
    luminosity: u8,
    /// The low four bits are `u + 3 v`, where 0 repeats, 1 clamps and 2 mirrors. `shaders/filters.wgsl` names the others.
    sampling: u8,
    layer: u8,
    place: u32,
    size: u32,
}

impl Image {
    fn new(first: [u8; 4], address: TextureAddress, wrap: [Wrap; 2], filters: Filters) -> Self {
        let [u, v] = wrap.map(|wrap| match wrap {
            Wrap::Clamp => 1,
            Wrap::Mirror => 2,
            _ => 0,
        });
        let is_nearest = |filter| filter == Filter::Nearest;
        let Filters { magnify, minify, mip, .. } = filters;
        let bits = [is_nearest(magnify), is_nearest(minify), mip.is_some_and(is_nearest), mip.is_none()];
        let sampling = (4..).zip(bits).fold(u + 3 * v, |all, (shift, bit)| all | u8::from(bit) << shift);
        let TextureAddress { layer, place, size } = address;
        Self { first, clip: 0, luminosity: 0, sampling, layer, place, size }
    }
}

/// `MaterialRow` in the shader.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct MaterialRow {
    image: Image,
    /// Its first row of details. A plain material has none, and none are read.
    first_detail: u32,
    padding: [u32; 3],
}

pub(crate) struct Materials {
    pub rows: Table<MaterialRow>,
    pub details: Pool<Detail>,
    /// By [`MaterialId`]: its rows of details.
    held: Vec<Range<u32>>,
}

impl Materials {
    pub fn new(device: &Device) -> Result<Self, RenderError> {
        Ok(Self {
            rows: Table::new(device, "materials", BufferUsages::STORAGE)?,
            details: Pool::new(device, "rows of material parameters", BufferUsages::STORAGE)?,
            held: Vec::new(),
        })
    }

    /// Adds a material, and those of its textures that nothing had drawn before.
    pub fn insert(
        &mut self,
        device: &Device,
        queue: &Queue,
        assets: &Assets,
        textures: &mut Textures,
        id: MaterialId,
        material: &MaterialDesc,
    ) -> Result<(), RenderError> {
        let mut address = |texture: Option<&Texture>| match texture
            .and_then(|texture| Some((assets.texture_id(texture)?, texture)))
        {
            Some((id, texture)) => textures.insert(device, queue, id, texture),
            None => Ok(textures.white()),
        };
        let image = Image {
            clip: material.clip.unwrap_or(0),
            luminosity: material.luminosity,
            ..Image::new(material.color, address(material.texture.as_ref())?, material.wrap, material.filters)
        };
        let is_plain = assets.material_variant(id) == Variant::PLAIN;
        let details = if is_plain { Vec::new() } else { details(material, address)? };
        let details = self.details.insert(device, queue, &details)?;
        let row = MaterialRow { image, first_detail: details.start, padding: [0; 3] };
        self.rows.write(device, queue, id.0, &[row]).inspect_err(|_| self.details.remove(details.clone()))?;
        *row_mut(&mut self.held, id.index()) = details;
        Ok(())
    }

    /// Its own row waits for the next material with its id.
    pub fn remove(&mut self, id: MaterialId) {
        self.details.remove(std::mem::take(&mut self.held[id.index()]));
    }
}

/// The rows that `shaders/material.wgsl` reads.
fn details(
    material: &MaterialDesc,
    mut address: impl FnMut(Option<&Texture>) -> Result<TextureAddress, RenderError>,
) -> Result<Vec<Detail>, RenderError> {
    let (textures, parameters) = (material.drawn_shader_textures(), &material.shader_parameters);
    let is_mask = material.texture.as_ref().is_some_and(|texture| texture.mask().is_some());
    let mut rows = vec![
        cast(material.emission.extend(material.transmission)),
        cast([material.metallic, material.roughness, material.normal_scale, material.occlusion_strength]),
        [textures.len() as u32, parameters.len() as u32, is_mask.into(), 0],
    ];
    for map in material.drawn_maps().into_iter().chain(textures.iter().map(Some)) {
        let (image, Affine2 { matrix2, translation }) = match map {
            Some(TextureMap { texture, wrap, filters, second_uvs, uv_transform, .. }) => {
                let flags = [1 | u8::from(*second_uvs) << 1, 0, 0, 0];
                (Image::new(flags, address(Some(texture))?, *wrap, *filters), *uv_transform)
            }
            // A driver may sample even where the shader does not ask it to, so the image is a real one.
            None => (
                Image::new([0; 4], address(None)?, Default::default(), Filters::default()),
                Affine2::IDENTITY,
            ),
        };
        rows.extend::<[Detail; 3]>([
            cast(image),
            cast(matrix2.to_cols_array()),
            cast(Vec4::from((translation, 0.0, 0.0))),
        ]);
    }
    rows.extend(parameters.iter().map(|&parameter| cast::<_, Detail>(parameter)));
    Ok(rows)
}
