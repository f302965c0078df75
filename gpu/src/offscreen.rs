//! Drawing without a window: a headless device, and a target that can be read back.

use wgpu::{Adapter, Device, Queue, RenderPass, Texture, TextureAspect, TextureUsages, TextureView};

use crate::error::{caught, check_alive};
use crate::{RenderError, RendererDesc, wait_for, wanted_features, wanted_limits};

/// Why nothing can be drawn without a window.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OffscreenError {
    /// There is no GPU and no software driver.
    #[error(
        "there is no graphics adapter; install a Vulkan driver, such as lavapipe (Debian's \
         mesa-vulkan-drivers): {0}"
    )]
    NoAdapter(#[from] wgpu::RequestAdapterError),
    /// The adapter gives no device.
    #[error("the graphics adapter gives no device; choose another with WGPU_BACKEND: {0}")]
    NoDevice(#[from] wgpu::RequestDeviceError),
    /// The size is out of range.
    #[error("a picture of {} by {} pixels cannot be drawn; keep each side from 1 to {limit}", size[0], size[1])]
    Size {
        /// The width and height.
        size: [u32; 2],
        /// The device's longest side.
        limit: u32,
    },
    /// The device refuses the target, or cannot read it back.
    #[error("the device cannot draw this picture; try a smaller one or fewer samples: {0}")]
    Device(String),
    /// The device is lost, or has no memory left.
    #[error(transparent)]
    Render(#[from] RenderError),
}

/// A device that has no window.
#[derive(Clone, Debug)]
pub struct Headless {
    /// The adapter that it is on.
    pub adapter: Adapter,
    /// The device.
    pub device: Device,
    /// Its queue.
    pub queue: Queue,
}

impl Headless {
    /// Opens the fastest adapter with the wanted features and limits. wgpu's environment variables apply.
    ///
    /// # Errors
    /// If there is no adapter, or it gives no device.
    pub fn open() -> Result<Self, OffscreenError> {
        Self::open_with(wgpu::InstanceFlags::default().with_env())
    }

    /// Like [`open`](Self::open), with the instance's validation chosen by the caller.
    ///
    /// # Errors
    /// If there is no adapter, or it gives no device.
    pub fn open_with(flags: wgpu::InstanceFlags) -> Result<Self, OffscreenError> {
        let desc = wgpu::InstanceDescriptor {
            flags,
            ..wgpu::InstanceDescriptor::new_without_display_handle_from_env()
        };
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
        let adapter = pollster::block_on(wgpu::Instance::new(desc).request_adapter(&options))?;
        Self::on(&adapter, wanted_features(&adapter), wanted_limits(&adapter))
    }

    /// Opens a device with just these features and limits.
    ///
    /// # Errors
    /// If the adapter does not have them.
    pub fn on(
        adapter: &Adapter,
        features: wgpu::Features,
        limits: wgpu::Limits,
    ) -> Result<Self, OffscreenError> {
        let desc = wgpu::DeviceDescriptor {
            required_features: features,
            required_limits: limits,
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&desc))?;
        Ok(Self { adapter: adapter.clone(), device, queue })
    }
}

/// The attachments of a pass.
#[derive(Debug)]
pub struct Target {
    gpu: Headless,
    color: TextureView,
    multisampled: Option<TextureView>,
    depth: TextureView,
    clear_depth: f32,
}

impl Target {
    /// A target of `size` pixels, with the formats, samples and depth convention of `desc`.
    ///
    /// # Errors
    /// If the device cannot make it.
    pub fn new(gpu: &Headless, size: [u32; 2], desc: &RendererDesc) -> Result<Self, OffscreenError> {
        let limit = gpu.device.limits().max_texture_dimension_2d;
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            return Err(OffscreenError::Size { size, limit });
        }
        let attachment = |format, sample_count| {
            let readable = if sample_count == 1 { TextureUsages::COPY_SRC } else { TextureUsages::empty() };
            let desc = wgpu::TextureDescriptor {
                label: Some("offscreen target"),
                size: wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::RENDER_ATTACHMENT | readable,
                view_formats: &[],
            };
            checked(&gpu.device, || gpu.device.create_texture(&desc))
                .map(|texture| texture.create_view(&Default::default()))
        };
        let samples = desc.sample_count;
        Ok(Self {
            gpu: gpu.clone(),
            color: attachment(desc.color_format, 1)?,
            multisampled: (samples != 1).then(|| attachment(desc.color_format, samples)).transpose()?,
            depth: attachment(desc.depth_format, samples)?,
            clear_depth: desc.clear_depth(),
        })
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        [self.color.texture().width(), self.color.texture().height()]
    }

    /// Records a pass that clears it and then runs `draw`.
    pub fn record(&self, clear: wgpu::Color, draw: impl FnOnce(&mut RenderPass)) -> wgpu::CommandBuffer {
        let Self { color, multisampled, .. } = self;
        let attachment = wgpu::RenderPassColorAttachment {
            view: multisampled.as_ref().unwrap_or(color),
            depth_slice: None,
            resolve_target: multisampled.as_ref().and(Some(color)),
            ops: wgpu::Operations { load: wgpu::LoadOp::Clear(clear), store: wgpu::StoreOp::Store },
        };
        self.record_with(&[Some(attachment)], draw)
    }

    fn record_with(
        &self,
        color_attachments: &[Option<wgpu::RenderPassColorAttachment>],
        draw: impl FnOnce(&mut RenderPass),
    ) -> wgpu::CommandBuffer {
        let (load, store) = (wgpu::LoadOp::Clear(self.clear_depth), wgpu::StoreOp::Store);
        let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
        draw(&mut encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments,
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &self.depth,
                depth_ops: Some(wgpu::Operations { load, store }),
                stencil_ops: None,
            }),
            ..Default::default()
        }));
        encoder.finish()
    }

    /// Submits a pass that has its depth attachment alone.
    pub fn render_depth(&self, draw: impl FnOnce(&mut RenderPass)) {
        self.gpu.queue.submit([self.record_with(&[], draw)]);
    }

    /// [Records](Self::record) a pass and submits it.
    pub fn render(&self, clear: wgpu::Color, draw: impl FnOnce(&mut RenderPass)) {
        self.gpu.queue.submit([self.record(clear, draw)]);
    }

    /// Waits for what was submitted, and gives the pixels from the top row down, in the colour format:
    /// by default red, green, blue and alpha, a byte each.
    ///
    /// # Errors
    /// If the device is lost or has no memory for the copy.
    pub fn read_rgba(&self) -> Result<Vec<u8>, OffscreenError> {
        self.read(self.color.texture(), TextureAspect::All)
    }

    /// Waits for what was submitted, and gives the depth of each pixel from the top row down.
    ///
    /// # Errors
    /// Unless its depth is `Depth32Float` with one sample a pixel.
    pub fn read_depth(&self) -> Result<Vec<f32>, OffscreenError> {
        if self.depth.texture().format() != wgpu::TextureFormat::Depth32Float || self.multisampled.is_some() {
            return Err(OffscreenError::Device("only single-sampled Depth32Float can be read".into()));
        }
        let bytes = self.read(self.depth.texture(), TextureAspect::DepthOnly)?;
        Ok(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect())
    }

    fn read(&self, texture: &Texture, aspect: TextureAspect) -> Result<Vec<u8>, OffscreenError> {
        let Headless { device, queue, .. } = &self.gpu;
        let row = texture.width() * texture.format().block_copy_size(Some(aspect)).unwrap_or(4);
        let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let desc = wgpu::BufferDescriptor {
            label: Some("read-back"),
            size: u64::from(stride) * u64::from(texture.height()),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        };
        let buffer = checked(device, || device.create_buffer(&desc))?;
        let layout =
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(stride), rows_per_image: None };
        let mut encoder = device.create_command_encoder(&Default::default());
        encoder.copy_texture_to_buffer(
            wgpu::TexelCopyTextureInfo { aspect, ..texture.as_image_copy() },
            wgpu::TexelCopyBufferInfo { buffer: &buffer, layout },
            texture.size(),
        );
        // Another thread's poll may be the one that maps it, so wait for the callback too.
        let (mapped, mapping) = std::sync::mpsc::channel();
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |result| _ = mapped.send(result));
        queue.submit([encoder.finish()]);
        wait_for(device, queue)?;
        mapping.recv().map_err(refused)?.map_err(refused)?;
        let rows = buffer.get_mapped_range(..).map_err(refused)?;
        Ok(rows.chunks(stride as usize).map(|padded| &padded[..row as usize]).collect::<Vec<_>>().concat())
    }
}

fn refused(error: impl std::fmt::Display) -> OffscreenError {
    OffscreenError::Device(error.to_string())
}

fn checked<T>(device: &Device, create: impl FnOnce() -> T) -> Result<T, OffscreenError> {
    let validated = || caught(device, wgpu::ErrorFilter::Validation, create);
    let created = caught(device, wgpu::ErrorFilter::OutOfMemory, validated).flatten();
    check_alive(device)?;
    created.map_err(refused)
}
