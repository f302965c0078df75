//! The window's surface and device, and drawing a frame and the overlay into it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result, bail};
use egui_wgpu::ScreenDescriptor;
use framewalk::wgpu::{self, CurrentSurfaceTexture, TextureFormat, TextureView};
use framewalk::{Prepared, RenderError, Renderer, RendererDesc};
use framewalk_gpu::profile::ZonedQueue;
use winit::window::Window;

use super::state::State;

pub struct Screen {
    pub window: Arc<Window>,
    pub adapter_name: String,
    instance: wgpu::Instance,
    surface: wgpu::Surface<'static>,
    config: wgpu::SurfaceConfiguration,
    device: wgpu::Device,
    /// Set by the device's callback.
    is_lost: Arc<AtomicBool>,
    queue: wgpu::Queue,
    zoned_queue: ZonedQueue,
    renderer: Renderer,
    overlay: egui_wgpu::Renderer,
    /// `None` while the surface has to be configured.
    attachments: Option<Attachments>,
}

struct Attachments {
    multisampled: Option<TextureView>,
    depth: TextureView,
}

/// The overlay of one frame, ready to draw.
pub struct Paint {
    pub triangles: Vec<egui::ClippedPrimitive>,
    pub textures: egui::TexturesDelta,
    pub pixels_per_point: f32,
}

impl Screen {
    pub fn new(window: Arc<Window>) -> Result<Self> {
        let instance = wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
        let no_driver = "no graphics adapter can draw in the window; install a Vulkan driver, such as Debian's mesa-vulkan-drivers";
        let surface = instance.create_surface(Arc::clone(&window)).context(no_driver)?;
        let options = wgpu::RequestAdapterOptions {
            power_preference: wgpu::PowerPreference::from_env()
                .unwrap_or(wgpu::PowerPreference::HighPerformance),
            compatible_surface: Some(&surface),
            ..Default::default()
        };
        let adapter = pollster::block_on(instance.request_adapter(&options)).context(no_driver)?;
        let (device, queue) = pollster::block_on(adapter.request_device(&wgpu::DeviceDescriptor {
            required_features: Renderer::wanted_features(&adapter),
            required_limits: Renderer::wanted_limits(&adapter),
            ..Default::default()
        }))?;
        let is_lost = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_lost);
        device.set_device_lost_callback(move |_, _| flag.store(true, Ordering::Relaxed));

        let mut config = surface.get_default_config(&adapter, 1, 1).context(no_driver)?;
        // These blend sRGB values, as retail, `render` and egui do.
        let plain =
            |format: &TextureFormat| matches!(format, TextureFormat::Bgra8Unorm | TextureFormat::Rgba8Unorm);
        config.format =
            surface.get_capabilities(&adapter).formats.into_iter().find(plain).unwrap_or(config.format);
        config.present_mode = wgpu::PresentMode::AutoVsync;
        let mut desc = RendererDesc::new(config.format, TextureFormat::Depth32Float);
        desc.reversed_depth = true;
        desc.sample_count = if adapter.get_info().device_type == wgpu::DeviceType::Cpu { 1 } else { 4 };
        Ok(Self {
            renderer: Renderer::new(&device, desc)?,
            overlay: egui_wgpu::Renderer::new(&device, config.format, egui_wgpu::RendererOptions::default()),
            adapter_name: adapter.get_info().name,
            zoned_queue: ZonedQueue::new(&device, &queue),
            attachments: None,
            window,
            instance,
            surface,
            config,
            device,
            is_lost,
            queue,
        })
    }

    /// Gives [`RenderError::DeviceLost`] once the device has reported its loss.
    fn check_device(&self) -> Result<(), RenderError> {
        if self.is_lost.load(Ordering::Relaxed) { Err(RenderError::DeviceLost) } else { Ok(()) }
    }

    /// Destroys the device. Polling it until it is idle makes it report the loss.
    pub fn lose_device(&self) {
        self.device.destroy();
        self.device.poll(wgpu::PollType::wait_indefinitely()).ok();
    }

    /// In pixels, as of the last texture acquired.
    pub fn size(&self) -> [u32; 2] {
        [self.config.width, self.config.height]
    }

    /// The next texture to draw into, at the window's size, or `None` if this frame has to be skipped.
    pub fn acquire(&mut self) -> Result<Option<wgpu::SurfaceTexture>> {
        self.check_device()?;
        let most = self.device.limits().max_texture_dimension_2d;
        let size = <[u32; 2]>::from(self.window.inner_size()).map(|side| side.min(most));
        if size.contains(&0) {
            return Ok(None);
        }
        if size != self.size() || self.attachments.is_none() {
            self.configure(size);
            // wgpu panics if a surface that could not be configured is asked for a texture.
            self.check_device()?;
        }
        match self.surface.get_current_texture() {
            CurrentSurfaceTexture::Success(texture) | CurrentSurfaceTexture::Suboptimal(texture) => {
                return Ok(Some(texture));
            }
            CurrentSurfaceTexture::Timeout | CurrentSurfaceTexture::Occluded => {}
            CurrentSurfaceTexture::Outdated => self.attachments = None,
            CurrentSurfaceTexture::Lost => {
                self.surface = self.instance.create_surface(Arc::clone(&self.window))?;
                self.attachments = None;
            }
            CurrentSurfaceTexture::Validation => {
                self.check_device()?;
                bail!("the window gives nothing to draw into")
            }
        }
        Ok(None)
    }

    fn configure(&mut self, [width, height]: [u32; 2]) {
        (self.config.width, self.config.height) = (width, height);
        self.surface.configure(&self.device, &self.config);
        let RendererDesc { color_format, depth_format, sample_count, .. } = *self.renderer.desc();
        let attachment = |format| {
            let texture = self.device.create_texture(&wgpu::TextureDescriptor {
                label: Some("viewer attachment"),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
                view_formats: &[],
            });
            texture.create_view(&Default::default())
        };
        let multisampled = (sample_count > 1).then(|| attachment(color_format));
        self.attachments = Some(Attachments { multisampled, depth: attachment(depth_format) });
    }

    pub fn prepare(&mut self, state: &State) -> Result<Prepared> {
        Ok(self.renderer.prepare_debug(
            &self.device,
            &self.queue,
            &state.level.world,
            &state.frame,
            &state.debug.drawn,
        )?)
    }

    /// Records the world's pass.
    pub fn record(&self, target: &TextureView, prepared: &Prepared) -> wgpu::CommandBuffer {
        let Attachments { multisampled, depth } = self.attachments.as_ref().expect("a texture was acquired");
        let clear_depth = wgpu::LoadOp::Clear(self.renderer.desc().clear_depth());
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: multisampled.as_ref().unwrap_or(target),
                depth_slice: None,
                resolve_target: multisampled.as_ref().and(Some(target)),
                ops: wgpu::Operations {
                    load: wgpu::LoadOp::Clear(prepared.clear_color()),
                    store: wgpu::StoreOp::Store,
                },
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: depth,
                depth_ops: Some(wgpu::Operations { load: clear_depth, store: wgpu::StoreOp::Discard }),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        self.renderer.draw(prepared, &mut pass, |_, _| {});
        drop(pass);
        encoder.finish()
    }

    /// Records the overlay's pass.
    pub fn record_overlay(&mut self, target: &TextureView, mut paint: Paint) -> Result<wgpu::CommandBuffer> {
        // egui panics if it cannot write to its buffers.
        self.check_device()?;
        let screen =
            ScreenDescriptor { size_in_pixels: self.size(), pixels_per_point: paint.pixels_per_point };
        let Self { device, queue, overlay, .. } = self;
        for (id, deltas) in paint.textures.set.drain() {
            deltas.iter().for_each(|delta| overlay.update_texture(device, queue, id, delta));
        }
        // The overlay shows no images, so no texture that is freed is still in use.
        paint.textures.free.drain().for_each(|id| overlay.free_texture(&id));
        let mut encoder = device.create_command_encoder(&Default::default());
        overlay.update_buffers(device, queue, &mut encoder, &paint.triangles, &screen);
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: target,
                depth_slice: None,
                resolve_target: None,
                ops: wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
            })],
            ..Default::default()
        });
        overlay.render(&mut pass.forget_lifetime(), &paint.triangles, &screen);
        Ok(encoder.finish())
    }

    pub fn present(&self, texture: wgpu::SurfaceTexture, [world, overlay]: [wgpu::CommandBuffer; 2]) {
        self.zoned_queue.submit([("world", world), ("overlay", overlay)]);
        self.window.pre_present_notify();
        self.queue.present(texture);
        framewalk_jobs::profile::frame_mark();
    }
}
