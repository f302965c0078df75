//! Four cameras on one world: the player's, its reflections in a slanted mirror and in a pond, and an orthographic
//! floor plan. `--headless OUT.png` draws one frame with no display.

#[path = "../display/mod.rs"]
mod display;
mod scene;

use framewalk::glam::{Mat4, Vec3, vec3};
use framewalk::wgpu::util::DeviceExt;
use framewalk::*;
use scene::{BLOCK, HOUSE, Reflector};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A reflector's square. Each point of it takes the colour that the reflected camera saw at that same point.
const REFLECTOR: &str = "
    struct Uniforms { clip_from_mesh: mat4x4f, reflection_from_mesh: mat4x4f, tint: vec4f }
    @group(0) @binding(0) var<uniform> uniforms: Uniforms;
    @group(0) @binding(1) var reflection: texture_2d<f32>;
    struct Out { @builtin(position) clip: vec4f, @location(0) reflected: vec4f }
    @vertex fn vertex(@builtin(vertex_index) n: u32) -> Out {
        let corner = vec4(vec2f(vec2(n & 1, n >> 1)) * 2.0 - 1.0, 0.0, 1.0);
        return Out(uniforms.clip_from_mesh * corner, uniforms.reflection_from_mesh * corner);
    }
    @fragment fn fragment(in: Out) -> @location(0) vec4f {
        let share = in.reflected.xy / in.reflected.w * vec2(0.5, -0.5) + 0.5;
        let size = textureDimensions(reflection);
        return textureLoad(reflection, min(vec2u(share * vec2f(size)), size - 1), 0) * uniforms.tint;
    }";

/// A camera's frame, with the picture that it is drawn into.
#[derive(Default)]
struct Reflection {
    frame: Frame,
    picture: Option<wgpu::Texture>,
}

struct Game {
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    reflector: wgpu::RenderPipeline,
    world: World,
    frame: Frame,
    reflections: [Reflection; 2],
    plan: Frame,
}

impl Game {
    fn new(adapter: &wgpu::Adapter) -> Result<Self> {
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: Renderer::wanted_features(adapter),
            required_limits: Renderer::wanted_limits(adapter),
            ..Default::default()
        }))?;
        let mut desc = RendererDesc::new(display::COLOR, display::DEPTH);
        desc.reversed_depth = true;
        let (renderer, reflector) = (Renderer::new(&device, desc)?, reflector_pipeline(&device, &desc));
        let (frame, reflections, plan) = Default::default();
        Ok(Self { device, queue, renderer, reflector, world: scene::build()?, frame, reflections, plan })
    }

    fn draw(&mut self, [color, depth]: [&wgpu::Texture; 2], seconds: f32) -> Result<wgpu::CommandEncoder> {
        let size = [color.width(), color.height()];
        let eye = Location::in_block(BLOCK, HOUSE + vec3(-2.5 * (0.3 * seconds).cos(), -10.5, 2.2));
        let camera = Camera::new(eye, HOUSE + vec3(1.0, 0.0, 0.0) - eye.point(), size);
        let mut encoder = self.device.create_command_encoder(&Default::default());

        // A reflected camera has the reflector's plane as its clip plane, so what is behind or under that is cut away.
        for (reflector, Reflection { frame, picture }) in
            scene::reflectors().iter().zip(&mut self.reflections)
        {
            self.world.walk(&camera.reflected(reflector.plane()), frame)?;
            let prepared = self.renderer.prepare(&self.device, &self.queue, &self.world, frame)?;
            picture.take_if(|picture| picture.size() != color.size());
            let picture =
                picture.get_or_insert_with(|| display::attachment(&self.device, display::COLOR, size));
            let mut pass = begin_pass(&mut encoder, &self.renderer, [picture, depth], Some(&prepared));
            self.renderer.draw(&prepared, &mut pass, |_, _| {});
        }

        self.world.walk(&camera, &mut self.frame)?;
        let prepared = self.renderer.prepare(&self.device, &self.queue, &self.world, &self.frame)?;
        let mut pass = begin_pass(&mut encoder, &self.renderer, [color, depth], Some(&prepared));
        self.renderer.draw(&prepared, &mut pass, |pass, turn| self.draw_reflector(pass, turn));
        drop(pass);

        // The plan looks down from under the ceilings, and shows every room whatever its doors.
        let plan_size = size.map(|side| (side * 3 / 10).max(1));
        let mut plan =
            Camera::new(Location::in_block(BLOCK, HOUSE + vec3(0.0, 2.0, 2.0)), Vec3::NEG_Z, plan_size);
        (plan.projection, plan.ignore_portals) = (Projection::Orthographic { height: 7.0 }, true);
        self.world.walk(&plan, &mut self.plan)?;
        let prepared = self.renderer.prepare(&self.device, &self.queue, &self.world, &self.plan)?;
        let mut pass = begin_pass(&mut encoder, &self.renderer, [color, depth], None);
        pass.set_viewport(0.0, 0.0, plan_size[0] as f32, plan_size[1] as f32, 0.0, 1.0);
        self.renderer.draw(&prepared, &mut pass, |_, _| {});
        drop(pass);
        Ok(encoder)
    }

    fn draw_reflector(&self, pass: &mut wgpu::RenderPass, turn: &HostTurn) {
        let Reflector { opacity, .. } = scene::reflectors()[turn.tag as usize];
        let Reflection { frame, picture: Some(picture) } = &self.reflections[turn.tag as usize] else {
            return;
        };
        let reflection_from_mesh = frame.clip_from_world(true) * Mat4::from(turn.world_from_mesh);
        let matrices = [turn.clip_from_mesh, reflection_from_mesh].map(|matrix| matrix.to_cols_array());
        let floats = matrices.as_flattened().iter().copied().chain([0.8, 0.9, 1.0, opacity]);
        let (contents, usage) =
            (&floats.flat_map(f32::to_ne_bytes).collect::<Vec<_>>(), wgpu::BufferUsages::UNIFORM);
        let uniforms = self.device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        });
        let picture = picture.create_view(&Default::default());
        let resources =
            [(0, uniforms.as_entire_binding()), (1, wgpu::BindingResource::TextureView(&picture))];
        let entries = &resources.map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
        let layout = &self.reflector.get_bind_group_layout(0);
        let group =
            self.device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries });
        pass.set_pipeline(&self.reflector);
        pass.set_bind_group(0, &group, &[]);
        pass.draw(0..4, 0..1);
    }
}

/// A pass that clears depth, and that clears colour too if it is given the frame to clear it for.
fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    renderer: &Renderer,
    [color, depth]: [&wgpu::Texture; 2],
    clear_for: Option<&Prepared>,
) -> wgpu::RenderPass<'a> {
    let load = clear_for.map_or(wgpu::LoadOp::Load, |prepared| wgpu::LoadOp::Clear(prepared.clear_color()));
    let (far, store) = (wgpu::LoadOp::Clear(renderer.desc().clear_depth()), wgpu::StoreOp::Store);
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: &color.create_view(&Default::default()),
            depth_slice: None,
            resolve_target: None,
            ops: wgpu::Operations { load, store },
        })],
        depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
            view: &depth.create_view(&Default::default()),
            depth_ops: Some(wgpu::Operations { load: far, store }),
            stencil_ops: None,
        }),
        ..Default::default()
    })
}

fn reflector_pipeline(device: &wgpu::Device, desc: &RendererDesc) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(REFLECTOR.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let blend = Some(wgpu::BlendState::ALPHA_BLENDING);
    let (entry_point, targets) =
        (None, &[Some(wgpu::ColorTargetState { blend, ..desc.color_format.into() })]);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point, compilation_options: <_>::default(), buffers: &[] },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: <_>::default(),
            targets,
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::TriangleStrip,
            ..Default::default()
        },
        depth_stencil: Some(desc.depth_stencil()),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

fn main() -> Result<()> {
    display::run()
}
