//! Textures in a binding array, each of its own size, filtered by the hardware.

use framewalk_walk::Texture;
use wgpu::{
    AddressMode, Backend, BindGroup, BindGroupLayout, BindingResource, Device, Features, Queue, Sampler,
    TextureView,
};

use super::{ANISOTROPY, TextureAddress, create, upload};
use crate::RenderError;

const BINDLESS_FEATURES: Features = Features::TEXTURE_BINDING_ARRAY
    .union(Features::SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING)
    .union(Features::PARTIALLY_BOUND_BINDING_ARRAY);
/// Features that D3D12 has only from shader model 6, and so only when wgpu has found the DXC compiler.
const SHADER_MODEL_6: Features = Features::SUBGROUP.union(Features::SHADER_INT64);
/// The lengths that the binding array grows through. On Vulkan, wgpu makes a pool of 64 sets for each length in use,
/// and Intel's Windows drivers allow about a million descriptors in all pools.
const LENGTHS: [u32; 3] = [512, 2048, BINDLESS_TEXTURES];
/// The greatest length. A world with more textures gets the atlas.
pub(crate) const BINDLESS_TEXTURES: u32 = 8192;
/// Two for each pair of wrap modes: the anisotropic ones, and then the others.
pub(crate) const BINDLESS_SAMPLERS: u32 = 18;

/// Those of `offered` that bindless textures need, or none if any is missing.
///
/// Without `dxcompiler.dll`, wgpu compiles D3D12's shaders with the old FXC, and still offers binding arrays. We do not
/// rely on FXC for them, so there a feature of shader model 6 is needed too, as the sign of DXC.
pub(crate) fn bindless_features(backend: Backend, offered: Features) -> Features {
    match backend {
        _ if !offered.contains(BINDLESS_FEATURES) => Features::empty(),
        Backend::Dx12 if !offered.intersects(SHADER_MODEL_6) => Features::empty(),
        Backend::Dx12 => BINDLESS_FEATURES | offered & SHADER_MODEL_6,
        _ => BINDLESS_FEATURES,
    }
}

pub(super) struct Bindless {
    /// By row, with the bytes that each takes.
    views: Vec<Option<(TextureView, u64)>>,
    samplers: Vec<Sampler>,
    /// The longest binding array that the device allows.
    max_length: u32,
}

impl Bindless {
    /// `None` if the device cannot do it.
    pub fn new(device: &Device) -> Option<Self> {
        let limits = device.limits();
        let max_length = limits.max_binding_array_elements_per_shader_stage.saturating_sub(BINDLESS_SAMPLERS);
        let able = !bindless_features(device.adapter_info().backend, device.features()).is_empty()
            && max_length > 0
            && limits.max_binding_array_sampler_elements_per_shader_stage >= BINDLESS_SAMPLERS;
        let modes = [AddressMode::Repeat, AddressMode::ClampToEdge, AddressMode::MirrorRepeat];
        let sampler = |index: usize| {
            device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: modes[index % 3],
                address_mode_v: modes[index / 3 % 3],
                mag_filter: wgpu::FilterMode::Linear,
                min_filter: wgpu::FilterMode::Linear,
                mipmap_filter: wgpu::MipmapFilterMode::Linear,
                anisotropy_clamp: if index < 9 { ANISOTROPY } else { 1 },
                ..Default::default()
            })
        };
        able.then(|| Self {
            views: Vec::new(),
            samplers: (0..BINDLESS_SAMPLERS as usize).map(sampler).collect(),
            max_length: max_length.min(BINDLESS_TEXTURES),
        })
    }

    /// The length of the binding array that its textures need.
    pub fn length(&self) -> u32 {
        let enough = LENGTHS.into_iter().find(|&length| length as usize >= self.views.len());
        enough.map_or(self.max_length, |length| length.min(self.max_length))
    }

    pub fn has_room_for(&self, rows: usize) -> bool {
        rows <= self.max_length as usize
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
        Ok(TextureAddress { layer: 0, place: row as u32, size: size.width | size.height << 16 })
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn d3d12_is_bindless_only_with_the_dxc_compiler() {
        let (with_fxc, with_dxc) = (Features::all() - SHADER_MODEL_6, Features::all());
        assert_eq!(bindless_features(Backend::Dx12, with_fxc), Features::empty());
        assert_eq!(bindless_features(Backend::Vulkan, with_fxc), BINDLESS_FEATURES);
        // A device that is opened with what was asked for still shows the sign.
        let asked = bindless_features(Backend::Dx12, with_dxc);
        assert!(bindless_features(Backend::Dx12, asked).contains(BINDLESS_FEATURES));
    }
}
