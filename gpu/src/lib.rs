//! The submitter of framewalk: residency, adjacency merging, the mapped ring and pipelines, on wgpu.
//! It decides nothing. Games use the `framewalk` crate; this one's API may change.

mod debug;
mod desc;
mod error;
mod lamps;
mod mapped;
pub mod merge;
pub mod offscreen;
pub mod panels;
mod pipelines;
mod pool;
mod prepared;
mod prepass;
pub mod profile;
mod residency;
mod ring;
mod submitter;
mod textures;
mod uniforms;

pub use debug::{Coloring, DebugView};
pub use desc::{RendererDesc, Submission, wanted_features, wanted_limits};
pub use error::RenderError;
pub use prepared::{Prepared, Turn};
pub use submitter::Submitter;

/// A row of a column by dense id, which grows to hold it.
fn row_mut<T: Default>(column: &mut Vec<T>, row: usize) -> &mut T {
    column.resize_with(column.len().max(row + 1), T::default);
    &mut column[row]
}

/// The layout of buffers at bindings 0 and 1. Knowing their least sizes spares wgpu a check at each draw.
fn buffer_layout(
    device: &wgpu::Device,
    buffers: [(wgpu::BufferBindingType, wgpu::ShaderStages, usize); 2],
) -> wgpu::BindGroupLayout {
    let entries = [0, 1].map(|binding| {
        let (ty, visibility, least_bytes) = buffers[binding as usize];
        let min_binding_size = wgpu::BufferSize::new(least_bytes as u64);
        let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size };
        wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None }
    });
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
}

/// A group of resources at bindings 0 and 1.
fn bind(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    [first, second]: [wgpu::BindingResource; 2],
) -> wgpu::BindGroup {
    let entries =
        [(0, first), (1, second)].map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource });
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}
