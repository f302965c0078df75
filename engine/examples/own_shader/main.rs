//! The example house in a game's own look: physically based, normal-mapped materials, an animated robot, and mist from
//! the depth buffer. `--headless OUT.png` draws one frame with no display. `docs/shading.md` is the guide.
//! `passes.rs` and `display/mod.rs` are plain wgpu and winit, and `textures.rs` stands in for image files.

#[path = "../display/mod.rs"]
mod display;
mod passes;
mod textures;

use framewalk::glam::{Quat, Vec3, vec3};
use framewalk::*;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../examples/house");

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
        let bricks = textures::bricks()?;
        let restyle = |material: &mut MaterialDesc| {
            match material.name.as_str() {
                "plaster" => (material.texture, material.roughness) = (Some(bricks.clone()), 0.5),
                "boards" | "tiles" | "oak" | "paint" => material.roughness = 0.3,
                _ => {}
            }
            material.normal_map = material.texture.as_ref().and_then(textures::relief);
            material.shader = Some(shader.clone());
        };
        let house = gltf::read_with_materials(format!("{FOLDER}/house.glb"), restyle)?;
        let mut world = World::new(house.widen(Settings::default()));
        let mut air = house.atmosphere;
        air.sun = vec3(0.05, -0.88, 0.47) * air.sun.length(); // In at the front door.
        world.set_atmosphere(air)?;
        house.blocks.into_iter().for_each(|block| world.insert_block(block));

        let model = gltf::read_model_with_materials(format!("{FOLDER}/robot.glb"), restyle)?.model;
        let wave = model.clip("wave").ok_or("the robot cannot wave")?.clone();
        let robot = (world.spawn(model, Place::new(at(vec3(0.15, -3.05, 0.3)), Quat::IDENTITY))?, wave);
        Ok(Self { device, queue, renderer, mist, world, robot, frame: Frame::new(), gpu_calls: 0 })
    }

    fn draw(&mut self, [color, depth]: [&wgpu::Texture; 2], seconds: f32) -> Result<wgpu::CommandEncoder> {
        let (eye, (robot, wave)) = (at(vec3(-0.35 * seconds.cos(), -0.95, 1.45)), &self.robot);
        let camera = Camera::new(eye, vec3(0.1, -1.0, -0.15), [color.width(), color.height()]);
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
