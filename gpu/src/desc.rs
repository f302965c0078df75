//! What a host says about its render pass, and what the submitter asks of its device.

use wgpu::{Adapter, Features, Limits, TextureFormat};

use crate::RenderError;
use crate::profile::TIMESTAMP_FEATURES;
use crate::textures::{BINDLESS_SAMPLERS, BINDLESS_TEXTURES, bindless_features};

/// How commands become GPU calls. The pixels are the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Submission {
    /// Neighbouring commands of one state and stage share a multi-draw. A device without
    /// [`Features::INDIRECT_FIRST_INSTANCE`] gets `Direct` instead.
    #[default]
    Merged,
    /// One call a command.
    Direct,
}

/// The render pass that frames are drawn into, and how they are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RendererDesc {
    /// The format of its one colour attachment. An sRGB or float format is given linear values, and any
    /// other sRGB values. Default `Rgba8Unorm`.
    pub color_format: TextureFormat,
    /// The format of its depth attachment. A stencil is left alone. Default `Depth32Float`.
    pub depth_format: TextureFormat,
    /// Its samples a pixel. Default 1.
    pub sample_count: u32,
    /// Whether depth runs from 1 at the near plane to 0 at the far plane. Default false.
    pub reversed_depth: bool,
    /// Draws material colour times vertex colour times texture, with no light, fog or sky. Default false.
    pub flat: bool,
    /// Under modern rules, whether a world with outdoors and no [sky objects](framewalk_walk::SkyObject) gets a plain
    /// sky with a sun. Turn it off to draw your own before the frame. Default true.
    pub plain_sky: bool,
    /// How commands become GPU calls.
    pub submission: Submission,
    /// Under retail rules, whether merged submission draws the depth of walls first, in up to three more calls, so that what they hide
    /// is not shaded. The picture is the same. Default true.
    pub depth_prepass: bool,
    /// Fills the ring through the queue even where it could be mapped. Hidden because only tests need it.
    #[doc(hidden)]
    pub force_staging: bool,
    /// Packs textures into an array even where they could be bindless. Hidden for the same reason.
    #[doc(hidden)]
    pub force_texture_arrays: bool,
}

impl Default for RendererDesc {
    fn default() -> Self {
        Self::new(TextureFormat::Rgba8Unorm, TextureFormat::Depth32Float)
    }
}

impl RendererDesc {
    /// A pass of these formats, with one sample a pixel and standard depth.
    pub fn new(color_format: TextureFormat, depth_format: TextureFormat) -> Self {
        Self {
            color_format,
            depth_format,
            sample_count: 1,
            reversed_depth: false,
            flat: false,
            plain_sky: true,
            depth_prepass: true,
            submission: Submission::Merged,
            force_staging: false,
            force_texture_arrays: false,
        }
    }

    /// What the depth attachment must be cleared to before a frame: the far plane's depth.
    pub fn clear_depth(&self) -> f32 {
        self.depth_only().clear_depth()
    }

    /// The depth state of an opaque surface, for a host's own pipelines: what is nearer passes and is written.
    pub fn depth_stencil(&self) -> wgpu::DepthStencilState {
        self.depth_only().depth_stencil()
    }

    /// A pass with this one's depth attachment, and no colour.
    pub fn depth_only(&self) -> DepthDesc {
        let Self { sample_count, reversed_depth, .. } = *self;
        DepthDesc { sample_count, reversed_depth, ..DepthDesc::new(self.depth_format) }
    }

    pub(crate) fn takes_linear_color(&self) -> bool {
        use TextureFormat::*;
        let float = matches!(
            self.color_format,
            R16Float | Rg16Float | Rgba16Float | R32Float | Rg32Float | Rgba32Float | Rg11b10Ufloat
        );
        float || self.color_format.is_srgb()
    }
}

/// A render pass that has a depth attachment and no colour, such as a shadow map's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DepthDesc {
    /// The attachment's format. Default `Depth32Float`.
    pub format: TextureFormat,
    /// Its samples a pixel. Default 1.
    pub sample_count: u32,
    /// Whether depth runs from 1 at the near plane to 0 at the far plane. Default false.
    pub reversed_depth: bool,
    /// What is added to the depth of meshes. Default none.
    pub bias: wgpu::DepthBiasState,
    /// Whether the backs of triangles are drawn too. Occlusion culling drops what faces away, so walk the frame
    /// without it. Default false.
    pub back_faces: bool,
}

impl Default for DepthDesc {
    fn default() -> Self {
        Self::new(TextureFormat::Depth32Float)
    }
}

impl DepthDesc {
    /// The passes of the renderer's own shadow maps.
    pub const SHADOWS: Self = Self { back_faces: true, ..Self::new(TextureFormat::Depth32Float) };

    /// A pass of this format, with one sample a pixel and standard depth.
    pub const fn new(format: TextureFormat) -> Self {
        let bias = wgpu::DepthBiasState { constant: 0, slope_scale: 0.0, clamp: 0.0 };
        Self { format, sample_count: 1, reversed_depth: false, bias, back_faces: false }
    }

    /// What the attachment must be cleared to before a frame: the far plane's depth.
    pub fn clear_depth(&self) -> f32 {
        if self.reversed_depth { 0.0 } else { 1.0 }
    }

    /// The depth state of its surfaces, for a host's own pipelines.
    pub fn depth_stencil(&self) -> wgpu::DepthStencilState {
        use wgpu::CompareFunction::{Greater, Less};
        wgpu::DepthStencilState {
            format: self.format,
            depth_write_enabled: Some(true),
            depth_compare: Some(if self.reversed_depth { Greater } else { Less }),
            stencil: Default::default(),
            bias: self.bias,
        }
    }

    pub(crate) fn check(&self) -> Result<(), RenderError> {
        let fault = match *self {
            Self { format, .. } if !format.has_depth_aspect() => format!("{format:?} holds no depth"),
            Self { sample_count, .. } if !sample_count.is_power_of_two() => {
                format!("{sample_count} samples a pixel")
            }
            _ => return Ok(()),
        };
        Err(RenderError::UnsupportedTarget(fault))
    }
}

/// Those of an adapter's features that make the submitter faster, and with `tracy` timestamps. It needs none.
pub fn wanted_features(adapter: &Adapter) -> Features {
    (adapter.features() & (Features::INDIRECT_FIRST_INSTANCE | TIMESTAMP_FEATURES))
        | bindless_features(adapter.get_info().backend, adapter.features())
}

/// wgpu's default limits, with those that bound a world raised as far as the adapter and the submitter go.
pub fn wanted_limits(adapter: &Adapter) -> Limits {
    let most = adapter.limits();
    Limits {
        max_buffer_size: most.max_buffer_size,
        max_storage_buffer_binding_size: most.max_storage_buffer_binding_size,
        max_texture_dimension_2d: most.max_texture_dimension_2d,
        max_binding_array_elements_per_shader_stage: BINDLESS_TEXTURES + BINDLESS_SAMPLERS,
        max_binding_array_sampler_elements_per_shader_stage: BINDLESS_SAMPLERS,
        ..Limits::default()
    }
    .or_worse_values_from(&most)
}
