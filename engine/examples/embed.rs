//! A host that owns its window, device and pass. A box slides through the door between two rooms, under a
//! gem that the host draws itself. `--headless OUT.png` draws one frame with no display.
//! The window and the PNG, which have nothing to do with framewalk, are in `display/mod.rs`.

mod display;

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::wgpu::util::DeviceExt;
use framewalk::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const BLOCK: BlockId = BlockId::new(0, 0);

/// A rectangle at `y`, which faces south if `west` is less than `east`. Z is up, and units are metres.
fn wall([west, east]: [f32; 2], y: f32, [bottom, top]: [f32; 2]) -> [Vec3; 4] {
    [vec3(west, y, bottom), vec3(east, y, bottom), vec3(east, y, top), vec3(west, y, top)]
}

/// The sides of a box from `from` to `to`, but for the one at `to.y`. They face in if `from` is the least corner.
fn open_box(material: &Material, from: Vec3, to: Vec3) -> MeshDesc {
    let corners = Aabb { min: from, max: to }.corners();
    let mut mesh = MeshDesc::default();
    for side in [[0, 1, 3, 2], [4, 6, 7, 5], [0, 2, 6, 4], [1, 5, 7, 3], [0, 4, 5, 1]] {
        mesh.push_polygon(material, &side.map(|corner| corners[corner]));
    }
    mesh
}

/// A room south of its own origin, where it has a door to room `next`.
fn room(number: u16, next: u16, heading: f32, paint: Material) -> Result<CellDesc> {
    let mut shell = open_box(&paint, vec3(-3.0, -6.0, 0.0), vec3(3.0, 0.0, 3.0));
    for (across, up) in [([-3.0, -1.0], [0.0, 3.0]), ([1.0, 3.0], [0.0, 3.0]), ([-1.0, 1.0], [2.2, 3.0])] {
        shell.push_polygon(&paint, &wall(across, 0.0, up));
    }
    let door = PortalDesc::new(wall([-1.0, 1.0], 0.0, [0.0, 2.2]), Destination::Cell(next));
    let mut room = CellDesc::new(number, Some(Mesh::new(&shell)?), vec![door]);
    room.transform.rotation = Quat::from_rotation_z(heading.to_radians());
    Ok(room)
}

fn place_at(seconds: f32) -> Place {
    // With no cell given, a mover follows portals from where it was.
    Place::new(Location::in_block(BLOCK, vec3(0.3, 2.5 * seconds.sin(), 0.0)), Quat::IDENTITY)
}

fn build_world() -> Result<(World, MoverId)> {
    let mut block = BlockDesc::new(BLOCK);
    block.cells.push(room(0x100, 0x101, 0.0, Material::color(235, 205, 165))?);
    block.cells.push(room(0x101, 0x100, 180.0, Material::color(140, 190, 235))?);
    block.lights.extend([-3.0, 3.0].map(|y| PointLight::new(vec3(-0.8, y, 2.0), Vec3::splat(1.3), 7.0)));
    let mut world = World::new(Settings::default());
    world.insert_block(block.build()?);

    let red = Material::color(220, 70, 50);
    let mut cube = open_box(&red, vec3(0.4, 0.4, 0.8), vec3(-0.4, -0.4, 0.0));
    cube.push_polygon(&red, &wall([-0.4, 0.4], -0.4, [0.0, 0.8]));
    let gem = Mesh::host_drawn(HostMesh::new(Aabb { min: Vec3::splat(-0.4), max: Vec3::splat(0.4) }, 0))?;
    let parts = [Part::new(Mesh::new(&cube)?), Part::new(gem).with_transform(Transform::at(Vec3::Z * 1.4))];
    let mover = world.spawn(Model::new(parts), place_at(0.0))?;
    Ok((world, mover))
}

/// An octahedron, with its matrix as instance data.
const GEM: &str = "
    struct Out { @builtin(position) clip: vec4f, @location(0) color: vec3f }
    @vertex fn vertex(@builtin(vertex_index) n: u32, @location(0) x: vec4f, @location(1) y: vec4f,
                      @location(2) z: vec4f, @location(3) w: vec4f) -> Out {
        let octant = vec3f((vec3(n / 3) >> vec3u(0, 1, 2)) & vec3u(1));
        let corner = (octant - 0.5) * 0.8 * vec3f(vec3(n % 3) == vec3u(0, 1, 2));
        return Out(mat4x4(x, y, z, w) * vec4(corner, 1), vec3(0.0, 0.2, 0.1) + octant.xzx * 0.6);
    }
    @fragment fn fragment(in: Out) -> @location(0) vec4f { return vec4(in.color, 1); }";

fn gem_pipeline(device: &wgpu::Device, desc: &RendererDesc) -> wgpu::RenderPipeline {
    let source = wgpu::ShaderSource::Wgsl(GEM.into());
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source });
    let attributes =
        &wgpu::vertex_attr_array![0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x4];
    let step_mode = wgpu::VertexStepMode::Instance;
    let buffers = &[Some(wgpu::VertexBufferLayout { array_stride: 64, step_mode, attributes })];
    let (entry_point, targets) = (None, &[Some(desc.color_format.into())]);
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point, compilation_options: <_>::default(), buffers },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point,
            compilation_options: <_>::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: Some(desc.depth_stencil()),
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    })
}

struct Game {
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    gem: wgpu::RenderPipeline,
    world: World,
    mover: MoverId,
    frame: Frame,
    seconds: f32,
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
        let renderer = Renderer::new(&device, desc)?;
        let (gem, (world, mover)) = (gem_pipeline(&device, renderer.desc()), build_world()?);
        Ok(Self { device, queue, renderer, gem, world, mover, frame: Frame::new(), seconds: 0.0 })
    }

    fn draw(&mut self, [color, depth]: [&wgpu::Texture; 2], seconds: f32) -> Result<wgpu::CommandEncoder> {
        let eye = Location::in_block(BLOCK, vec3(-1.6, -4.8, 1.7));
        let camera = Camera::new(eye, vec3(0.35, 1.0, -0.1), [color.width(), color.height()]);
        self.world.set_place(self.mover, place_at(seconds))?;
        self.world.update(eye, seconds - std::mem::replace(&mut self.seconds, seconds), &[&self.frame])?;
        self.world.walk(&camera, &mut self.frame)?;
        let prepared = self.renderer.prepare(&self.device, &self.queue, &self.world, &self.frame)?;

        let (desc, store) = (self.renderer.desc(), wgpu::StoreOp::Store);
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &color.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Clear(prepared.clear_color()), store },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth.create_view(&Default::default()),
                depth_ops: Some(wgpu::Operations { load: wgpu::LoadOp::Clear(desc.clear_depth()), store }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        self.renderer.draw(&prepared, &mut pass, |pass, turn| {
            let matrix = turn.clip_from_mesh.to_cols_array().map(f32::to_ne_bytes);
            let (contents, usage) = (matrix.as_flattened(), wgpu::BufferUsages::VERTEX);
            let matrix = wgpu::util::BufferInitDescriptor { label: None, contents, usage };
            pass.set_pipeline(&self.gem);
            pass.set_vertex_buffer(0, self.device.create_buffer_init(&matrix).slice(..));
            pass.draw(0..24, 0..1);
        });
        drop(pass);
        Ok(encoder)
    }
}

fn main() -> Result<()> {
    display::run()
}
