//! The world's textures on the GPU. All are bound at once, so a change of texture never ends a run.

mod atlas;
mod bindless;

use framewalk_walk::{Texture, TextureId};
use wgpu::{BindGroup, BindGroupLayout, Device, Queue};

use self::atlas::Atlas;
use self::bindless::Bindless;
pub(crate) use self::bindless::{BINDLESS_SAMPLERS, BINDLESS_TEXTURES, bindless_features};
use crate::RenderError;

/// The most samples taken along a pixel's footprint. `shaders/filters.wgsl` has the same.
const ANISOTROPY: u16 = 8;
/// Texels are filtered as the sRGB values that they are, as in retail.
const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8Unorm;
/// Uploads are submitted in lots of this many. The Vulkan validation layer, which wgpu loads in debug builds,
/// takes minutes over thousands of writes to one image in one submission.
const UPLOADS_A_SUBMISSION: usize = 64;

/// How a material finds its texture.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct TextureAddress {
    /// The atlas layer.
    pub layer: u8,
    /// The bindless index, or the corner in the atlas as `x | y << 16`.
    pub place: u32,
    /// The size, as `width | height << 16`.
    pub size: u32,
}

enum Store {
    Bindless(Bindless),
    Atlas(Atlas),
}

/// Row 0 is one white texel, for materials without a texture. A [`TextureId`] has the row after its own.
pub(crate) struct Textures {
    store: Store,
    /// By row, of those that it holds.
    addresses: Vec<Option<TextureAddress>>,
    count: usize,
    /// Since the last [`start`](Self::start).
    uploads: usize,
    pub layout: BindGroupLayout,
    /// The length of the layout's binding array, or 0 for the atlas. Layouts of one length are the same.
    pub length: u32,
    group: Option<BindGroup>,
}

impl Textures {
    /// It is bindless if `bindless` allows that and the device can do it.
    pub fn new(device: &Device, bindless: bool) -> Result<Self, RenderError> {
        let (length, store) = match bindless.then(|| Bindless::new(device)).flatten() {
            Some(bindless) => (bindless.length(), Store::Bindless(bindless)),
            None => (0, Store::Atlas(Atlas::new(device))),
        };
        let layout = layout(device, length)?;
        Ok(Self { store, addresses: Vec::new(), count: 0, uploads: 0, layout, length, group: None })
    }

    /// Whether it can hold every [`TextureId`] below `ids`.
    pub fn has_room_for(&self, ids: usize) -> bool {
        match &self.store {
            Store::Bindless(bindless) => bindless.has_room_for(ids + 1),
            Store::Atlas(_) => true,
        }
    }

    pub fn is_bindless(&self) -> bool {
        matches!(self.store, Store::Bindless(_))
    }

    /// The WGSL that defines `sample_anisotropic` and `sample_bilinear`.
    pub fn shader(&self) -> &'static str {
        match self.store {
            Store::Bindless(_) => include_str!("../shaders/bindless.wgsl"),
            Store::Atlas(_) => include_str!("../shaders/atlas.wgsl"),
        }
    }

    /// Whether the world has no texture.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn bytes(&self) -> u64 {
        match &self.store {
            Store::Bindless(bindless) => bindless.bytes(),
            Store::Atlas(atlas) => atlas.bytes(),
        }
    }

    /// Starts a round of changes. The first uploads the white texel.
    pub fn start(&mut self, device: &Device, queue: &Queue) -> Result<(), RenderError> {
        self.uploads = 0;
        if self.addresses.is_empty() {
            let white = Texture::from_rgba(1, 1, vec![255; 4]).expect("one texel is a texture");
            self.put(device, queue, 0, &white)?;
        }
        Ok(())
    }

    /// Ends a round of changes, and grows the binding array if it must.
    pub fn finish(&mut self, device: &Device) -> Result<(), RenderError> {
        if let Store::Bindless(bindless) = &self.store
            && bindless.length() > self.length
        {
            (self.layout, self.length) = (layout(device, bindless.length())?, bindless.length());
        }
        Ok(())
    }

    /// Uploads a texture, unless it holds it already.
    pub fn insert(
        &mut self,
        device: &Device,
        queue: &Queue,
        id: TextureId,
        texture: &Texture,
    ) -> Result<TextureAddress, RenderError> {
        if let Some(&Some(address)) = self.addresses.get(id.index() + 1) {
            return Ok(address);
        }
        let address = self.put(device, queue, id.index() + 1, texture)?;
        (self.count, self.uploads) = (self.count + 1, self.uploads + 1);
        if self.uploads.is_multiple_of(UPLOADS_A_SUBMISSION) {
            queue.submit([]);
        }
        Ok(address)
    }

    fn put(
        &mut self,
        device: &Device,
        queue: &Queue,
        row: usize,
        texture: &Texture,
    ) -> Result<TextureAddress, RenderError> {
        self.group = None;
        let address = match &mut self.store {
            Store::Bindless(bindless) => bindless.insert(device, queue, row, texture)?,
            Store::Atlas(atlas) => atlas.insert(device, queue, row, texture)?,
        };
        Ok(*crate::row_mut(&mut self.addresses, row).insert(address))
    }

    pub fn remove(&mut self, id: TextureId) {
        if self.addresses.get_mut(id.index() + 1).and_then(Option::take).is_none() {
            return;
        }
        (self.group, self.count) = (None, self.count - 1);
        match &mut self.store {
            Store::Bindless(bindless) => bindless.remove(id.index() + 1),
            Store::Atlas(atlas) => atlas.remove(id.index() + 1),
        }
    }

    pub fn white(&self) -> TextureAddress {
        self.addresses[0].expect("a round of changes starts by uploading it")
    }

    pub fn group(&mut self, device: &Device) -> &BindGroup {
        self.group.get_or_insert_with(|| match &self.store {
            Store::Bindless(bindless) => bindless.bind(device, &self.layout),
            Store::Atlas(atlas) => atlas.bind(device, &self.layout),
        })
    }
}

/// The layout of `length` textures and their samplers, or with 0 that of the atlas and its sampler.
fn layout(device: &Device, length: u32) -> Result<BindGroupLayout, RenderError> {
    let (view_dimension, samplers) = match length {
        0 => (wgpu::TextureViewDimension::D2Array, 0),
        _ => (wgpu::TextureViewDimension::D2, BINDLESS_SAMPLERS),
    };
    let entry = |binding, ty, count| {
        let count = std::num::NonZeroU32::new(count);
        wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::FRAGMENT, ty, count }
    };
    let sample_type = wgpu::TextureSampleType::Float { filterable: true };
    let entries = &[
        entry(0, wgpu::BindingType::Texture { sample_type, view_dimension, multisampled: false }, length),
        entry(1, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering), samplers),
    ];
    let desc = wgpu::BindGroupLayoutDescriptor { label: Some("textures"), entries };
    crate::error::allocated(device, "textures", || device.create_bind_group_layout(&desc))
}

fn create(device: &Device, size: wgpu::Extent3d, mip_level_count: u32) -> Result<wgpu::Texture, RenderError> {
    let desc = wgpu::TextureDescriptor {
        label: Some("textures"),
        size,
        mip_level_count,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: FORMAT,
        usage: wgpu::TextureUsages::TEXTURE_BINDING
            | wgpu::TextureUsages::COPY_SRC
            | wgpu::TextureUsages::COPY_DST,
        view_formats: &[],
    };
    crate::error::allocated(device, "textures", || device.create_texture(&desc))
}

fn upload(queue: &Queue, to: wgpu::TexelCopyTextureInfo, [width, height]: [u32; 2], rgba: &[u8]) {
    let layout =
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(width * 4), rows_per_image: None };
    queue.write_texture(to, rgba, layout, wgpu::Extent3d { width, height, depth_or_array_layers: 1 });
}
