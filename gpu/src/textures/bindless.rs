//! Textures in a binding array, each of its own size, filtered by the hardware.

use framewalk_walk::Texture;
use wgpu::{
    AddressMode, BindGroup, BindGroupLayout, BindingResource, Device, Features, Queue, Sampler, TextureView,
};

use super::{ANISOTROPY, TextureAddress, create, layout_entries, upload};
use crate::RenderError;

pub(crate) const BINDLESS_FEATURES: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(Features::PARTIALLY_BOUND_BINDING_ARRAY);
/// The length of the binding array. A device that allows less gets the atlas.
pub(crate) const BINDLESS_TEXTURES: u32 = 1 << 15;
/// One for each pair of wrap modes.
pub(crate) const BINDLESS_SAMPLERS: u32 = 9;

pub(super) struct Bindless {
    /// By row, with the bytes that each takes.
    views: Vec<Option<(TextureView, u64)>>,
    samplers: Vec<Sampler>,
}

impl Bindless {
    pub const LAYOUT: [wgpu::BindGroupLayoutEntry; 2] =
        layout_entries(wgpu::TextureViewDimension::D2, [BINDLESS_TEXTURES, BINDLESS_SAMPLERS]);

    /// `None` if the device cannot do it.
    pub fn new(device: &Device) -> Option<Self> {
        let limits = device.limits();
        let able = device.features().contains(BINDLESS_FEATURES)
            && limits.max_binding_array_elements_per_shader_stage >= BINDLESS_TEXTURES + BINDLESS_SAMPLERS
            && limits.max_binding_array_sampler_elements_per_shader_stage >= BINDLESS_SAMPLERS;
        let modes = [AddressMode::Repeat, AddressMode::ClampToEdge, AddressMode::MirrorRepeat];
        let sampler = |wrap: usize| {
            device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: modes[wrap % 3],
                address_mode_v: modes[wrap / 3],
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: ANISOTROPY,
                ..Default::default()
            })
        };
        able.then(|| Self {
            views: Vec::new(),
            samplers: (0..BINDLESS_SAMPLERS as usize).map(sampler).collect(),
        })
    }

    pub fn bytes(&self) -> u64 {
        self.views.iter().flatten().map(|(_, bytes)| bytes).sum()
    }

    pub fn insert(
        &mut self,
        device: &Device,
        queue: &Queue,
        row: usize,
        texture: &Texture,
    ) -> Result<TextureAddress, RenderError> {
        RenderError::check_limit("textures", row as u64, u64::from(BINDLESS_TEXTURES) - 1)?;
        let levels = texture.levels();
        let size =
            wgpu::Extent3d { width: levels[0].width, height: levels[0].height, depth_or_array_layers: 1 };
        let (side, max_side) = (size.width.max(size.height), device.limits().max_texture_dimension_2d);
        RenderError::check_limit("texels along a texture's side", side.into(), max_side.into())?;
        let created = create(device, size, levels.len() as u32)?;
        for (mip_level, level) in (0..).zip(levels) {
            let to = wgpu::TexelCopyTextureInfo { mip_level, ..created.as_image_copy() };
            upload(queue, to, [level.width, level.height], &level.rgba);
        }
        let view = created.create_view(&Default::default());
        *crate::row_mut(&mut self.views, row) = Some((view, texture.bytes() as u64));
        Ok(TextureAddress { place: row as u32, ..TextureAddress::default() })
    }

    pub fn remove(&mut self, row: usize) {
        self.views[row] = None;
    }

    pub fn bind(&self, device: &Device, layout: &BindGroupLayout) -> BindGroup {
        let white = self.views[0].as_ref();
        let views: Vec<_> = self.views.iter().filter_map(|view| Some(&view.as_ref().or(white)?.0)).collect();
        let samplers: Vec<_> = self.samplers.iter().collect();
        let resources = [BindingResource::TextureViewArray(&views), BindingResource::SamplerArray(&samplers)];
        crate::bind(device, layout, resources)
    }
}
