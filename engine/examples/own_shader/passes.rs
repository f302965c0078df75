//! Plain wgpu: a device, a pass that clears, and a pass that blends a function of depth over the picture.

use framewalk::Renderer;
use framewalk::glam::Mat4;
use framewalk::wgpu::util::DeviceExt;
use framewalk::wgpu::{self, CommandEncoder, Device, LoadOp, Operations, RenderPass, StoreOp, Texture};

use crate::{Result, display};

pub fn open_device(adapter: &wgpu::Adapter) -> Result<(Device, wgpu::Queue)> {
    Ok(pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
        required_features: Renderer::wanted_features(adapter),
        required_limits: Renderer::wanted_limits(adapter),
        ..Default::default()
    }))?)
}

pub fn begin<'a>(
    encoder: &'a mut CommandEncoder,
    [color, depth]: [&Texture; 2],
    clear: (wgpu::Color, f32),
) -> RenderPass<'a> {
    let depth = wgpu::RenderPassDepthStencilAttachment {
        view: &depth.create_view(&Default::default()),
        depth_ops: Some(Operations { load: LoadOp::Clear(clear.1), store: StoreOp::Store }),
        stencil_ops: None,
    };
    pass(encoder, color, LoadOp::Clear(clear.0), Some(depth))
}

fn pass<'a>(
    encoder: &'a mut CommandEncoder,
    color: &Texture,
    load: LoadOp<wgpu::Color>,
    depth_stencil_attachment: Option<wgpu::RenderPassDepthStencilAttachment>,
) -> RenderPass<'a> {
    let (view, ops) = (&color.create_view(&Default::default()), Operations { load, store: StoreOp::Store });
    let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let color_attachments = &[Some(color)];
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments,
        depth_stencil_attachment,
        ..Default::default()
    })
}

/// One triangle over the whole picture, whose pixels call `effect` with their offset from the eye.
const OVER_THE_PICTURE: &str = "
    @group(0) @binding(0) var depth: texture_depth_2d;
    @group(0) @binding(1) var<uniform> offset_from_clip: mat4x4f;
    struct Pixel { @builtin(position) at: vec4f, @location(0) clip: vec2f }
    @vertex fn vertex(@builtin(vertex_index) index: u32) -> Pixel {
        let corner = vec2f(vec2(index & 1u, index >> 1u)) * 4.0 - 1.0;
        return Pixel(vec4(corner, 0.0, 1.0), corner);
    }
    @fragment fn fragment(in: Pixel) -> @location(0) vec4f {
        // The sky's depth is 1, which may stand for infinity.
        let offset = offset_from_clip * vec4(in.clip, min(textureLoad(depth, vec2u(in.at.xy), 0), 0.9999), 1.0);
        return effect(offset.xyz / offset.w);
    }";

pub struct DepthEffect(wgpu::RenderPipeline);

impl DepthEffect {
    /// `effect` defines `fn effect(offset: vec3f) -> vec4f`, which gives a linear colour and its share of the pixel.
    pub fn new(device: &Device, effect: &str) -> Self {
        let source = wgpu::ShaderSource::Wgsl([effect, OVER_THE_PICTURE].concat().into());
        let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
        let (entry_point, blend) = (None, Some(wgpu::BlendState::ALPHA_BLENDING));
        let targets = &[Some(wgpu::ColorTargetState { blend, ..display::COLOR.into() })];
        Self(device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point,
                compilation_options: <_>::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options: <_>::default(),
                targets,
            }),
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        }))
    }

    pub fn draw(
        &self,
        device: &Device,
        encoder: &mut CommandEncoder,
        [color, depth]: [&Texture; 2],
        offset_from_clip: Mat4,
    ) {
        let matrix = offset_from_clip.to_cols_array().map(f32::to_ne_bytes);
        let (contents, usage) = (matrix.as_flattened(), wgpu::BufferUsages::UNIFORM);
        let matrix =
            device.create_buffer_init(&wgpu::util::BufferInitDescriptor { label: None, contents, usage });
        let depth = depth.create_view(&Default::default());
        let entries = &[
            wgpu::BindGroupEntry { binding: 0, resource: wgpu::BindingResource::TextureView(&depth) },
            wgpu::BindGroupEntry { binding: 1, resource: matrix.as_entire_binding() },
        ];
        let layout = &self.0.get_bind_group_layout(0);
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        let mut pass = pass(encoder, color, LoadOp::Load, None);
        pass.set_pipeline(&self.0);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..3, 0..1);
    }
}
