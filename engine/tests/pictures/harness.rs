//! One device for all tests, and pictures that know their camera.

use std::io::Write;
use std::sync::LazyLock;

use framewalk::glam::{UVec2, Vec2, Vec3, uvec2};
use framewalk::{Camera, DebugView, Frame, HostTurn, Renderer, RendererDesc, Submission, World, wgpu};
use framewalk_gpu::offscreen::{Headless, Target};

use crate::validation;

pub type Rgb = [u8; 3];

pub static GPU: LazyLock<Headless> = LazyLock::new(|| {
    validation::listen();
    let gpu = Headless::open().unwrap_or_else(|error| panic!("{error}"));
    let renderer = Renderer::new(&gpu.device, RendererDesc::default()).unwrap();
    let prepared = Renderer::new(&gpu.device, flat())
        .unwrap()
        .prepare(&gpu.device, &gpu.queue, &World::new(Default::default()), &Frame::new())
        .unwrap();
    let info = gpu.adapter.get_info();
    let said = |tested| if tested { "tested" } else { "NOT TESTED, the adapter lacks it" };
    // Past the test runner's capture, so that a passing run shows it too.
    let report = format!(
        "pictures on {} ({}): multi-draw {}; mapped ring {}; bindless {}; Vulkan validation {}\n",
        info.name,
        info.driver_info,
        said(renderer.desc().submission == Submission::Merged),
        said(prepared.is_mapped()),
        said(renderer.submitter().is_bindless()),
        said(info.backend == wgpu::Backend::Vulkan && !validation::is_absent()),
    );
    std::io::stderr().write_all(report.as_bytes()).unwrap();
    let is_bindless = renderer.submitter().is_bindless();
    assert!(is_bindless || std::env::var_os("FRAMEWALK_NEED_BINDLESS").is_none(), "{report}");
    gpu
});

/// A descriptor with some of its fields changed.
pub fn with<T>(mut desc: T, change: impl FnOnce(&mut T)) -> T {
    change(&mut desc);
    desc
}

pub fn lit() -> RendererDesc {
    RendererDesc::default()
}

pub fn flat() -> RendererDesc {
    with(lit(), |desc| desc.flat = true)
}

pub fn walk(world: &World, camera: &Camera) -> Frame {
    let mut frame = Frame::new();
    world.walk(camera, &mut frame).unwrap();
    frame
}

/// A picture from a renderer of its own.
pub fn shoot(world: &World, camera: &Camera, desc: RendererDesc) -> Picture {
    Studio::new(desc).shoot(world, camera)
}

/// A renderer on a device.
pub struct Studio {
    pub gpu: Headless,
    pub renderer: Renderer,
    pub view: DebugView,
}

impl Studio {
    pub fn new(desc: RendererDesc) -> Self {
        Self::on(&GPU, desc)
    }

    pub fn on(gpu: &Headless, desc: RendererDesc) -> Self {
        Self {
            gpu: gpu.clone(),
            renderer: Renderer::new(&gpu.device, desc).unwrap(),
            view: DebugView::default(),
        }
    }

    pub fn prepare(
        &mut self,
        world: &World,
        frame: &Frame,
    ) -> Result<framewalk::Prepared, framewalk::RenderError> {
        self.renderer.prepare_debug(&self.gpu.device, &self.gpu.queue, world, frame, &self.view)
    }

    pub fn target(&self, camera: &Camera) -> Target {
        Target::new(&self.gpu, camera.viewport, self.renderer.desc()).unwrap()
    }

    pub fn shoot(&mut self, world: &World, camera: &Camera) -> Picture {
        self.shoot_with(world, camera, |_, turn| panic!("nothing is host-drawn, yet {turn:?} came"))
    }

    pub fn shoot_with(
        &mut self,
        world: &World,
        camera: &Camera,
        host: impl FnMut(&mut wgpu::RenderPass, &HostTurn),
    ) -> Picture {
        let prepared = self.prepare(world, &walk(world, camera)).unwrap();
        let (target, mut host) = (self.target(camera), host);
        target.render(prepared.clear_color(), |pass| {
            self.renderer.draw(&prepared, pass, |pass, turn| host(pass, turn))
        });
        Picture {
            gpu_calls: prepared.gpu_calls(),
            ..Picture::of(target, &self.view.camera.unwrap_or(*camera))
        }
    }
}

pub struct Picture {
    pub camera: Camera,
    pub rgba: Vec<u8>,
    pub gpu_calls: usize,
    target: Target,
}

impl Picture {
    pub fn of(target: Target, camera: &Camera) -> Self {
        Self { camera: *camera, rgba: target.read_rgba().unwrap(), gpu_calls: 0, target }
    }

    pub fn pixels(&self) -> impl Iterator<Item = UVec2> + use<> {
        let [width, height] = self.camera.viewport;
        (0..height).flat_map(move |y| (0..width).map(move |x| uvec2(x, y)))
    }

    fn index(&self, pixel: UVec2) -> usize {
        (pixel.y * self.camera.viewport[0] + pixel.x) as usize
    }

    pub fn color(&self, pixel: UVec2) -> Rgb {
        let [red, green, blue, alpha] = self.rgba.as_chunks().0[self.index(pixel)];
        assert_eq!(alpha, 255, "the picture is not opaque at {pixel}");
        [red, green, blue]
    }

    /// The pixel that shows a point of the camera's block.
    pub fn pixel_of(&self, point: Vec3) -> UVec2 {
        let view = framewalk_walk::Viewpoint::new(&self.camera).unwrap();
        let across = view.clip_from_offset(false).project_point3(point - view.eye).truncate();
        assert!(across.abs().max_element() < 1.0, "{point} is out of the picture");
        ((across * Vec2::new(0.5, -0.5) + 0.5) * Vec2::new(view.width, view.height)).as_uvec2()
    }

    pub fn at(&self, point: Vec3) -> Rgb {
        self.color(self.pixel_of(point))
    }

    pub fn depths(&self) -> Vec<f32> {
        self.target.read_depth().unwrap()
    }

    pub fn depth_at(&self, point: Vec3) -> f32 {
        self.depths()[self.index(self.pixel_of(point))]
    }

    /// Where the ray through the middle of a pixel meets the plane `point[axis] = value`.
    pub fn hit(&self, pixel: UVec2, axis: usize, value: f32) -> Vec3 {
        let middle = pixel.as_vec2() + 0.5;
        let (eye, ray) =
            (self.camera.ray_origin(middle).unwrap().point(), self.camera.ray_through(middle).unwrap());
        eye + ray * ((value - eye[axis]) / ray[axis])
    }

    pub fn count(&self, color: Rgb) -> usize {
        self.pixels().filter(|&pixel| self.color(pixel) == color).count()
    }

    /// Asserts a pixel's colour, of 255 a channel. A `slack` of 0.5 allows rounding alone.
    #[track_caller]
    pub fn expect(&self, pixel: UVec2, expected: Vec3, slack: f32, what: impl std::fmt::Debug) {
        let drawn = channels(self.color(pixel));
        assert!(
            drawn.abs_diff_eq(expected, slack),
            "{what:?}: {pixel} is {drawn}, not {expected}; see {}",
            self.save("drawn")
        );
    }

    #[track_caller]
    pub fn expect_same(&self, other: &Self, what: impl std::fmt::Debug) {
        assert!(
            self.rgba == other.rgba,
            "{what:?}: {} differs from {}",
            self.save("first"),
            other.save("second")
        );
    }

    fn save(&self, suffix: &str) -> String {
        let test = std::thread::current().name().unwrap_or("picture").replace("::", "-");
        let path = format!("{}/{test}-{suffix}.png", env!("CARGO_TARGET_TMPDIR"));
        let [width, height] = self.camera.viewport;
        image::save_buffer(&path, &self.rgba, width, height, image::ColorType::Rgba8).unwrap();
        path
    }
}

pub fn channels(color: Rgb) -> Vec3 {
    Vec3::from_array(color.map(f32::from))
}
