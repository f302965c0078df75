//! The example house in a game's own look: physically based, normal-mapped materials, an animated robot, and mist from
//! the depth buffer. `--headless OUT.png` draws one frame with no display. `docs/shading.md` is the guide.
//! `passes.rs` and `display/mod.rs` are plain wgpu and winit.

#[path = "../display/mod.rs"]
mod display;
mod passes;

use framewalk::glam::{Quat, Vec3, ivec2, vec3};
use framewalk::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house");

/// A normal map in which the dark parts of a texture, such as its joints, lie deeper.
fn relief(texture: &Texture) -> Option<TextureMap> {
    let MipLevel { width, height, rgba, .. } = &texture.levels()[0];
    let size = ivec2(*width as i32, *height as i32);
    let level = |x, y| f32::from(rgba[4 * ivec2(x, y).rem_euclid(size).dot(ivec2(1, size.x)) as usize + 1]);
    let texels = (0..size.x * size.y).map(|at| (at % size.x, at / size.x)).flat_map(|(x, y)| {
        let normal = vec3(level(x - 1, y) - level(x + 1, y), level(x, y + 1) - level(x, y - 1), 60.0);
        (normal.normalize() * 127.5 + 128.0).extend(255.0).to_array().map(|share| share as u8)
    });
    Texture::from_rgba(*width, *height, texels.collect()).ok().map(TextureMap::from)
}

fn at(point: Vec3) -> Location {
    Location::in_block(gltf::ORIGIN.block(), gltf::ORIGIN.point() + point)
}

struct Game {
    device: wgpu::Device,
    queue: wgpu::Queue,
    renderer: Renderer,
    mist: passes::DepthEffect,
    world: World,
    robot: (MoverId, Clip),
    frame: Frame,
    gpu_calls: usize,
}

impl Game {
    fn new(adapter: &wgpu::Adapter) -> Result<Self> {
        let (device, queue) = passes::open_device(adapter)?;
        let renderer = Renderer::new(&device, RendererDesc::new(display::COLOR, display::DEPTH))?;
        let mist = passes::DepthEffect::new(&device, include_str!("mist.wgsl"));

        // Every material gets the same shader, so they are all drawn together.
        let shader = Shader::new("surface.wgsl", include_str!("surface.wgsl"));
        let restyle = |material: &mut MaterialDesc| {
            (material.shader, material.normal_map) =
                (Some(shader.clone()), material.texture.as_ref().and_then(relief));
            if ["boards", "tiles", "oak", "paint"].contains(&material.name.as_str()) {
                material.roughness = 0.35;
            }
        };
        let house = gltf::read_with_materials(format!("{FOLDER}/house.glb"), restyle)?;
        let mut world = World::new(house.widen(Settings::default()));
        world.set_atmosphere(house.atmosphere)?;
        house.blocks.into_iter().for_each(|block| world.insert_block(block));

        let model = gltf::read_model_with_materials(format!("{FOLDER}/robot.glb"), restyle)?.model;
        let wave = model.clip("wave").ok_or("the robot cannot wave")?.clone();
        let robot = (world.spawn(model, Place::new(at(vec3(-0.3, -3.0, 0.3)), Quat::IDENTITY))?, wave);
        Ok(Self { device, queue, renderer, mist, world, robot, frame: Frame::new(), gpu_calls: 0 })
    }

    fn draw(&mut self, [color, depth]: [&wgpu::Texture; 2], seconds: f32) -> Result<wgpu::CommandEncoder> {
        let (eye, (robot, wave)) = (at(vec3(0.45 * seconds.cos(), -0.6, 1.5)), &self.robot);
        let camera = Camera::new(eye, vec3(-0.3, -1.0, -0.15), [color.width(), color.height()]);
        self.world.play(*robot, wave, wave.looped(seconds))?;
        self.world.update(eye, 0.0, &[&self.frame])?;
        self.world.walk(&camera, &mut self.frame)?;
        let prepared = self.renderer.prepare(&self.device, &self.queue, &self.world, &self.frame)?;
        if std::mem::replace(&mut self.gpu_calls, prepared.gpu_calls()) != self.gpu_calls {
            println!("{} commands in {} GPU calls", self.frame.commands().len(), self.gpu_calls);
        }

        let mut encoder = self.device.create_command_encoder(&Default::default());
        let clear = (prepared.clear_color(), self.renderer.desc().clear_depth());
        self.renderer.draw(&prepared, &mut passes::begin(&mut encoder, [color, depth], clear), |_, _| {});
        let offset_from_clip =
            (self.frame.clip_from_world(false) * glam::Mat4::from_translation(eye.point())).inverse();
        self.mist.draw(&self.device, &mut encoder, [color, depth], offset_from_clip);
        Ok(encoder)
    }
}

fn main() -> Result<()> {
    display::run()
}
