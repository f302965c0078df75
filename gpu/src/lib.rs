//! The submitter of framewalk: residency, adjacency merging, the mapped ring and pipelines, on wgpu.
//! It decides nothing. Games use the `framewalk` crate; this one's API may change.

mod debug;
mod desc;
mod error;
mod light;
mod mapped;
mod materials;
pub mod merge;
pub mod offscreen;
pub mod panels;
mod pipelines;
mod pool;
mod prepared;
mod prepass;
pub mod profile;
mod recipe;
mod residency;
mod ring;
pub mod runs;
mod script;
mod shadows;
mod submitter;
mod textures;
mod uniforms;
mod wgsl;
mod zones;

pub use debug::{Coloring, DebugView};
pub use desc::{DepthDesc, RendererDesc, Submission, wanted_features, wanted_limits};
pub use error::{RenderError, wait_for};
pub use prepared::{Prepared, Turn};
pub use submitter::{Shadows, Submitter};

/// A row of a column by dense id, which grows to hold it.
fn row_mut<T: Default>(column: &mut Vec<T>, row: usize) -> &mut T {
    column.resize_with(column.len().max(row + 1), T::default);
    &mut column[row]
}

/// The layout of buffers at bindings 0 and up. Knowing their least sizes spares wgpu a check at each draw.
fn buffer_layout(
    device: &wgpu::Device,
    buffers: &[(wgpu::BufferBindingType, wgpu::ShaderStages, usize)],
) -> wgpu::BindGroupLayout {
    let entries = (0..).zip(buffers).map(|(binding, &(ty, visibility, least_bytes))| {
        let min_binding_size = wgpu::BufferSize::new(least_bytes as u64);
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    });
    let entries = &entries.collect::<Vec<_>>();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries })
}

/// A group of resources at bindings 0 and up.
fn bind<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource; N],
) -> wgpu::BindGroup {
    let entries: [_; N] = std::array::from_fn(|at| wgpu::BindGroupEntry {
        binding: at as u32,
        resource: resources[at].clone(),
    });
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
