//! Plain winit and wgpu for the examples: a window to draw into, or a PNG file.

use std::sync::Arc;
use std::time::Instant;

use framewalk::wgpu::CurrentSurfaceTexture::{Suboptimal, Success};
use framewalk::wgpu::{self, BufferUsages, TextureFormat, TextureUsages};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, EventLoop};
use winit::window::{Window, WindowId};

use crate::{Game, Result};

pub const COLOR: TextureFormat = TextureFormat::Bgra8UnormSrgb;
pub const DEPTH: TextureFormat = TextureFormat::Depth32Float;

pub fn attachment(device: &wgpu::Device, format: TextureFormat, [width, height]: [u32; 2]) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC | TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    })
}

fn to_a_file(path: &str) -> Result<()> {
    let mut game =
        Game::new(&pollster::block_on(wgpu::Instance::default().request_adapter(&<_>::default()))?)?;
    let [width, height] = [960, 540];
    let [color, depth] = [COLOR, DEPTH].map(|format| attachment(&game.device, format, [width, height]));
    let mut encoder = game.draw([&color, &depth], 0.3)?;

    let (size, usage) = (u64::from(width * height * 4), BufferUsages::COPY_DST | BufferUsages::MAP_READ);
    let desc = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
    let buffer = &game.device.create_buffer(&desc);
    let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(width * 4), ..Default::default() };
    encoder.copy_texture_to_buffer(
        color.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        color.size(),
    );
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., drop);
    game.queue.submit([encoder.finish()]);
    game.device.poll(wgpu::PollType::wait_indefinitely())?;
    let rgb: Vec<_> =
        buffer.get_mapped_range(..)?.chunks(4).flat_map(|bgra| [bgra[2], bgra[1], bgra[0]]).collect();
    Ok(image::save_buffer(path, &rgb, width, height, image::ColorType::Rgb8)
        .map_err(|error| format!("{path}: {error}"))?)
}

struct Screen {
    window: Arc<Window>,
    surface: wgpu::Surface<'static>,
    adapter: wgpu::Adapter,
    /// `None` while the surface must be configured.
    depth: Option<wgpu::Texture>,
    game: Game,
    start: Instant,
}

impl Screen {
    fn open(events: &ActiveEventLoop) -> Result<Self> {
        let (window, instance) =
            (Arc::new(events.create_window(Default::default())?), wgpu::Instance::default());
        let surface = instance.create_surface(Arc::clone(&window))?;
        let options =
            wgpu::RequestAdapterOptions { compatible_surface: Some(&surface), ..Default::default() };
        let adapter = pollster::block_on(instance.request_adapter(&options))?;
        Ok(Self { game: Game::new(&adapter)?, window, surface, adapter, depth: None, start: Instant::now() })
    }

    fn redraw(&mut self) -> Result<()> {
        self.window.request_redraw();
        let depth = match self.depth.take() {
            Some(depth) => depth,
            None => {
                let [width, height] = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.max(1));
                let config =
                    self.surface.get_default_config(&self.adapter, width, height).ok_or("no surface")?;
                self.surface
                    .configure(&self.game.device, &wgpu::SurfaceConfiguration { format: COLOR, ..config });
                attachment(&self.game.device, DEPTH, [width, height])
            }
        };
        if let Success(image) | Suboptimal(image) = self.surface.get_current_texture() {
            let encoder = self.game.draw([&image.texture, &depth], self.start.elapsed().as_secs_f32())?;
            self.game.queue.submit([encoder.finish()]);
            self.game.queue.present(image);
            self.depth = Some(depth);
        }
        Ok(())
    }
}

struct App(Option<Screen>);

impl winit::application::ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        self.0 = Some(Screen::open(events).expect("a window with a graphics adapter"));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match (event, &mut self.0) {
            (WindowEvent::CloseRequested, _) => events.exit(),
            (WindowEvent::Resized(_), Some(screen)) => screen.depth = None,
            (WindowEvent::RedrawRequested, Some(screen)) => screen.redraw().expect("a frame"),
            _ => {}
        }
    }
}

/// Runs the game in a window, or with `--headless OUT.png` draws one frame of it into that file.
pub fn run() -> Result<()> {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [] => Ok(EventLoop::new()?.run_app(&mut App(None))?),
        [flag, path] if flag == "--headless" => to_a_file(path),
        _ => Err("give no arguments for a window, or --headless OUT.png".into()),
    }
}
