//! Shadow maps: their textures, and the numbers that find a point in them.

use bytemuck::{Pod, Zeroable};
use framewalk_walk::light::{CASCADES, Cascade};
use glam::{Mat3, Vec3, Vec4};
use wgpu::{BindGroup, BindGroupLayout, CommandEncoder, Device, RenderPass, TextureView};

use crate::error::allocated;
use crate::ring::{Lease, Ring};
use crate::{DepthDesc, RenderError};

/// Where a frame's cascades are, as the shader's uniforms have it. All is measured from the eye.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct ShadowUniforms {
    /// The map's right, its down, and the way that sunlight runs.
    axes: [Vec4; 3],
    /// Its sphere; its top left corner on the near plane along those axes, and a texel's width; one over its depth.
    cascades: [[Vec4; 3]; CASCADES],
    count: [u32; 4],
}

impl ShadowUniforms {
    pub fn new(cascades: &[Cascade], eye: Vec3) -> Self {
        let mut uniforms = Self { count: [cascades.len() as u32, 0, 0, 0], ..Self::default() };
        for (rows, Cascade { covers, recording }) in uniforms.cascades.iter_mut().zip(cascades) {
            let view = &recording.viewpoint;
            let axes = [view.right, -view.up, view.forward];
            uniforms.axes = axes.map(|axis| axis.extend(0.0));
            let middle = Mat3::from_cols(axes[0], axes[1], axes[2]).transpose() * (view.eye - eye);
            let corner = middle + Vec3::new(-view.sx.recip(), -view.sy.recip(), view.near);
            *rows = [
                (covers.center - eye).extend(covers.radius),
                corner.extend(2.0 / view.sx / view.width),
                Vec4::X / (view.far - view.near),
            ];
        }
        uniforms
    }
}

/// A layer for each cascade, and the group that reads them.
pub(crate) struct ShadowMap {
    side: u32,
    layers: [TextureView; CASCADES],
    pub group: BindGroup,
}

impl ShadowMap {
    /// Clears one cascade's layer, and begins a pass into it.
    pub fn begin_pass<'a>(&self, encoder: &'a mut CommandEncoder, cascade: usize) -> RenderPass<'a> {
        let (load, store) = (wgpu::LoadOp::Clear(DepthDesc::SHADOWS.clear_depth()), wgpu::StoreOp::Store);
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            label: Some("sun's shadows"),
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.layers[cascade],
                depth_ops: Some(wgpu::Operations { load, store }),
                stencil_ops: None,
            }),
            ..Default::default()
        })
    }
}

/// A frame has a map to itself until it has been drawn, so they are in a ring as the slots are.
pub(crate) struct ShadowMaps {
    pub layout: BindGroupLayout,
    sampler: wgpu::Sampler,
    /// For the passes that read no shadows.
    pub none: BindGroup,
    ring: Ring<Option<ShadowMap>>,
}

impl ShadowMaps {
    pub fn new(device: &Device) -> Self {
        let (sample_type, view_dimension) =
            (wgpu::TextureSampleType::Depth, wgpu::TextureViewDimension::D2Array);
        let types = [
            (0, wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }),
            (1, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Comparison)),
        ];
        let visibility = wgpu::ShaderStages::FRAGMENT;
        let entries =
            &types.map(|(binding, ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None });
        let layout =
            device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::LessEqual),
            ..Default::default()
        });
        let none = make(device, &layout, &sampler, 1).group;
        Self { layout, sampler, none, ring: Ring::default() }
    }

    /// A map with `side` texels each way, which no other frame is using.
    pub fn take(&mut self, device: &Device, side: u32) -> Result<Lease<Option<ShadowMap>>, RenderError> {
        let limit = device.limits().max_texture_dimension_2d;
        RenderError::check_limit("texels along a shadow map", side.into(), limit.into())?;
        let fits = |map: &Option<ShadowMap>| map.as_ref().is_some_and(|map| map.side == side);
        self.ring.fill_best(fits, |map| {
            if !fits(map) {
                *map = Some(allocated(device, "shadow maps", || {
                    make(device, &self.layout, &self.sampler, side)
                })?);
            }
            Ok(())
        })
    }
}

fn make(device: &Device, layout: &BindGroupLayout, sampler: &wgpu::Sampler, side: u32) -> ShadowMap {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: Some("shadow map"),
        size: wgpu::Extent3d { width: side, height: side, depth_or_array_layers: CASCADES as u32 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: DepthDesc::SHADOWS.format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    let layers = std::array::from_fn(|layer| {
        texture.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_array_layer: layer as u32,
            array_layer_count: Some(1),
            ..Default::default()
        })
    });
    let all = texture.create_view(&Default::default());
    let resources = [wgpu::BindingResource::TextureView(&all), wgpu::BindingResource::Sampler(sampler)];
    ShadowMap { side, layers, group: crate::bind(device, layout, resources) }
}
