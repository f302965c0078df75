//! Textures of any size packed into the layers of one texture array, for devices without binding arrays.
//!
//! A texture is one rectangle: its full level, and the smaller ones in a column to the right. Each level has
//! a border of one texel from its opposite edge. `shaders/atlas.wgsl` wraps and picks levels itself.

use framewalk_walk::{MipLevel, Texture};
use guillotiere::{AllocId, Allocation, AtlasAllocator, size2};
use wgpu::{BindGroup, BindGroupLayout, BindingResource, Device, Queue, Sampler};

use super::{TextureAddress, create, upload};
use crate::RenderError;

/// A side or the count of layers grows by at least one part in this many, which bounds both the copying and the
/// memory that lies unused.
const GROWTH_DIVISOR: u32 = 8;
/// A corner is two 16-bit numbers, and a layer's number one byte.
const MAX_SIDE: u32 = 1 << 14;
const MAX_LAYERS: u32 = 256;

pub(super) struct Atlas {
    texture: Option<wgpu::Texture>,
    layers: Vec<AtlasAllocator>,
    /// By row: its layer and rectangle.
    held: Vec<Option<(usize, AllocId)>>,
    sampler: Sampler,
    max_side: u32,
    max_layers: u32,
}

impl Atlas {
    pub fn new(device: &Device) -> Self {
        let linear = wgpu::FilterMode::Linear;
        let desc = wgpu::SamplerDescriptor { mag_filter: linear, min_filter: linear, ..Default::default() };
        let limits = device.limits();
        Self {
            texture: None,
            layers: Vec::new(),
            held: Vec::new(),
            sampler: device.create_sampler(&desc),
            max_side: limits.max_texture_dimension_2d.min(MAX_SIDE),
            max_layers: limits.max_texture_array_layers.min(MAX_LAYERS),
        }
    }

    fn size(&self) -> [u32; 2] {
        self.texture.as_ref().map_or([0; 2], |texture| [texture.width(), texture.height()])
    }

    pub fn bytes(&self) -> u64 {
        area(self.size()) * 4 * self.layers.len() as u64
    }

    /// A texture too large for a layer starts at its first level that fits.
    pub fn insert(
        &mut self,
        device: &Device,
        queue: &Queue,
        row: usize,
        texture: &Texture,
    ) -> Result<TextureAddress, RenderError> {
        let mut levels = texture.levels();
        while levels.len() > 1 && extent(levels).into_iter().any(|side| side > self.max_side) {
            levels = &levels[1..];
        }
        let size = extent(levels);
        let (layer, Allocation { id, rectangle }) = loop {
            let wanted = size2(size[0] as i32, size[1] as i32);
            let mut layers = self.layers.iter_mut().enumerate();
            match layers.find_map(|(number, layer)| Some((number, layer.allocate(wanted)?))) {
                Some(found) => break found,
                None => self.grow(device, queue, size)?,
            }
        };
        *crate::row_mut(&mut self.held, row) = Some((layer, id));
        let origin = wgpu::Origin3d { x: rectangle.min.x as u32, y: rectangle.min.y as u32, z: layer as u32 };
        upload(
            queue,
            wgpu::TexelCopyTextureInfo { origin, ..self.array().as_image_copy() },
            size,
            &compose(levels),
        );
        Ok(TextureAddress {
            layer: layer as u8,
            place: origin.x | origin.y << 16,
            size: levels[0].width | levels[0].height << 16,
        })
    }

    fn array(&self) -> &wgpu::Texture {
        self.texture.as_ref().expect("the first texture makes the array")
    }

    /// Makes room for a rectangle: in a strip along the layers' right or bottom edge, whichever leaves them nearer to
    /// square, or else in a new layer. What they hold keeps its place, so no material changes.
    fn grow(&mut self, device: &Device, queue: &Queue, wanted: [u32; 2]) -> Result<(), RenderError> {
        let (old, mut count) = (self.size(), self.layers.len() as u32);
        let large_enough = [0, 1].map(|axis| old[axis].max(wanted[axis]));
        let with_strip = |axis: usize| {
            let mut size = large_enough;
            size[axis] = (old[axis] + wanted[axis].max(old[axis] / GROWTH_DIVISOR)).min(self.max_side);
            (size[axis] >= old[axis] + wanted[axis]).then_some(size)
        };
        let strips = [0, 1].into_iter().filter_map(with_strip);
        let size = match strips.min_by_key(|&size| (size[0].max(size[1]), area(size))) {
            Some(size) => size,
            None => {
                RenderError::check_limit(
                    "layers of packed textures",
                    u64::from(count) + 1,
                    self.max_layers.into(),
                )?;
                count = (count + count.div_ceil(GROWTH_DIVISOR)).min(self.max_layers);
                large_enough
            }
        };
        let count = count.max(1);
        let grown = create(
            device,
            wgpu::Extent3d { width: size[0], height: size[1], depth_or_array_layers: count },
            1,
        )?;
        if let Some(old) = self.texture.replace(grown) {
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_texture_to_texture(old.as_image_copy(), self.array().as_image_copy(), old.size());
            queue.submit([encoder.finish()]);
        }
        // The allocator makes one free rectangle of each step, so the strip is added last, at its full length.
        let lengthened =
            [0, 1].map(|axis| if size[axis] == large_enough[axis] { size[axis] } else { old[axis] });
        for [width, height] in [lengthened, size] {
            let step = size2(width as i32, height as i32);
            self.layers.iter_mut().filter(|layer| layer.size() != step).for_each(|layer| layer.grow(step));
        }
        self.layers
            .resize_with(count as usize, || AtlasAllocator::new(size2(size[0] as i32, size[1] as i32)));
        Ok(())
    }

    pub fn remove(&mut self, row: usize) {
        if let Some((layer, id)) = self.held[row].take() {
            self.layers[layer].deallocate(id);
        }
    }

    pub fn bind(&self, device: &Device, layout: &BindGroupLayout) -> BindGroup {
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        let view = self.array().create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() });
        crate::bind(
            device,
            layout,
            [BindingResource::TextureView(&view), BindingResource::Sampler(&self.sampler)],
        )
    }
}

fn area([width, height]: [u32; 2]) -> u64 {
    u64::from(width) * u64::from(height)
}

/// Where a level's border starts in its texture's rectangle. The shader's `level_corner` is the same.
fn level_corner(full: &MipLevel, level: usize) -> [u32; 2] {
    match level.checked_sub(1) {
        None => [0, 0],
        Some(above) => [full.width + 2, full.height - (full.height >> above) + 3 * above as u32],
    }
}

/// The size of the rectangle that holds `levels`.
fn extent(levels: &[MipLevel]) -> [u32; 2] {
    levels.iter().enumerate().fold([0, 0], |[right, bottom], (number, level)| {
        let [x, y] = level_corner(&levels[0], number);
        [right.max(x + level.width + 2), bottom.max(y + level.height + 2)]
    })
}

/// The texels of the rectangle that holds `levels`.
fn compose(levels: &[MipLevel]) -> Vec<u8> {
    let [stride, rows] = extent(levels).map(|side| side as usize);
    let mut rgba = vec![0; stride * rows * 4];
    let texels = rgba.as_chunks_mut::<4>().0;
    for (number, level) in levels.iter().enumerate() {
        let [left, top] = level_corner(&levels[0], number).map(|at| at as usize);
        let (width, height) = (level.width as usize, level.height as usize);
        for y in 0..height + 2 {
            let from = &level.rgba.as_chunks::<4>().0[(y + height - 1) % height * width..][..width];
            let to = &mut texels[(top + y) * stride + left..][..width + 2];
            to[1..=width].copy_from_slice(from);
            (to[0], to[width + 1]) = (from[width - 1], from[0]);
        }
    }
    rgba
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_level_or_border_overlaps_another() {
        for (width, height) in [(1, 1), (64, 64), (100, 37), (256, 1), (1, 256), (3, 5), (127, 129)] {
            let texture =
                Texture::from_rgba(width, height, vec![255; (width * height * 4) as usize]).unwrap();
            let levels = texture.levels();
            let apart: u32 = levels.iter().map(|level| (level.width + 2) * (level.height + 2) * 4).sum();
            let written = compose(levels).into_iter().filter(|&byte| byte == 255).count();
            assert_eq!(written, apart as usize, "{width} by {height}");
        }
    }
}
