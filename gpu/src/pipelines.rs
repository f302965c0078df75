//! Render pipelines, each made when a frame first needs it.

use framewalk_walk::{DrawState, Factors, Stage, Vertex};
use wgpu::{
    BindGroupLayout, BlendComponent, BlendFactor, BlendState, ColorWrites, CompareFunction, Device,
    RenderPipeline, VertexBufferLayout, VertexStepMode, vertex_attr_array,
};

use crate::error::{caught, check_alive};
use crate::panels::PanelCorner;
use crate::runs::Instance;
use crate::{Coloring, RenderError, RendererDesc};

/// How far a pixel's samples may be from its centre, in pixels. With one sample it is a few steps of the
/// rasteriser's 1/256 grid. With more it reaches the outermost of the standard sample positions.
const PIXEL_SLACK: f64 = 1.0 / 64.0;
const MULTISAMPLED_PIXEL_SLACK: f64 = 0.5;

/// Panels have a vertex buffer slot of their own, so nothing is bound again between them and meshes.
const MESH_BUFFERS: &[Option<VertexBufferLayout>] = &[
    Some(VertexBufferLayout {
        array_stride: size_of::<Vertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4, 4 => Unorm8x4],
    }),
    Some(VertexBufferLayout {
        array_stride: size_of::<Instance>() as u64,
        step_mode: VertexStepMode::Instance,
        attributes: &vertex_attr_array![5 => Uint32x4, 6 => Uint32x4],
    }),
];
const PANEL_BUFFERS: &[Option<VertexBufferLayout>] = &[
    None,
    None,
    Some(VertexBufferLayout {
        array_stride: size_of::<PanelCorner>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![0 => Float32x3, 1 => Unorm8x4],
    }),
];

/// The shader's `SHADING`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shading {
    Unlit,
    Sky,
    Sun,
    Lamps,
}

impl Shading {
    pub fn of(stage: Stage, flat: bool) -> Self {
        match stage {
            Stage::Sky => Self::Sky,
            _ if flat => Self::Unlit,
            _ if stage.is_sunlit() => Self::Sun,
            _ => Self::Lamps,
        }
    }
}

/// What cuts pixels out of a draw, besides its material's mask.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Cuts {
    pub clip_plane: bool,
    pub zones: bool,
}

/// What a pipeline draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Meshes {
        state: DrawState,
        shading: Shading,
        textured: bool,
        cuts: Cuts,
    },
    /// The depth of shells, ahead of their turns.
    Occluders,
    /// Seals, at the far plane.
    Exits,
    Panels,
    /// The panels again, as tints over the finished picture.
    PanelTints,
}

/// All that sets a pipeline apart from the others of its renderer.
struct Recipe {
    entry_points: [&'static str; 2],
    buffers: &'static [Option<VertexBufferLayout<'static>>],
    cull_mode: Option<wgpu::Face>,
    tests_depth: bool,
    writes_depth: bool,
    writes_color: bool,
    factors: Factors,
    shading: Shading,
    textured: bool,
    fogged: bool,
    masked: bool,
    cuts: Cuts,
}

impl Recipe {
    fn of(kind: Kind, coloring: Coloring) -> Self {
        let shows_depth = coloring == Coloring::Depth;
        let panels = Self {
            entry_points: ["panel_vertex", "panel_fragment"],
            buffers: PANEL_BUFFERS,
            cull_mode: None,
            tests_depth: false,
            writes_depth: true,
            writes_color: shows_depth,
            factors: Factors::Replace,
            shading: Shading::Unlit,
            textured: false,
            fogged: false,
            masked: false,
            cuts: Cuts::default(),
        };
        match kind {
            Kind::Occluders => Self {
                entry_points: ["mesh_vertex", "occluder_fragment"],
                buffers: MESH_BUFFERS,
                cull_mode: Some(wgpu::Face::Back),
                tests_depth: true,
                ..panels
            },
            Kind::Exits => Self { entry_points: ["exit_vertex", "panel_fragment"], ..panels },
            Kind::Panels => panels,
            Kind::PanelTints => {
                Self { writes_depth: false, writes_color: true, factors: Factors::Alpha, ..panels }
            }
            Kind::Meshes { state, shading, textured, cuts } => {
                let writes_depth = state.writes_depth() && shading != Shading::Sky;
                let discards = state.alpha_test() || cuts != Cuts::default();
                Self {
                    entry_points: [
                        "mesh_vertex",
                        if discards { "discarding_fragment" } else { "mesh_fragment" },
                    ],
                    buffers: MESH_BUFFERS,
                    cull_mode: Some(wgpu::Face::Back),
                    tests_depth: shading != Shading::Sky,
                    writes_depth,
                    writes_color: writes_depth || !shows_depth,
                    factors: if shows_depth { Factors::Replace } else { state.factors() },
                    shading,
                    textured,
                    fogged: state.takes_fog() && shading != Shading::Unlit,
                    masked: state.alpha_test(),
                    cuts,
                }
            }
        }
    }
}

// D3DPolyRender::SetSurface
fn blend_state(factors: Factors) -> Option<BlendState> {
    use BlendFactor::{One, OneMinusSrcAlpha, SrcAlpha};
    let (src_factor, dst_factor) = match factors {
        Factors::Alpha => (SrcAlpha, OneMinusSrcAlpha),
        Factors::AlphaAdditive => (SrcAlpha, One),
        Factors::InverseAlpha => (OneMinusSrcAlpha, SrcAlpha),
        Factors::InverseAlphaAdditive => (OneMinusSrcAlpha, One),
        Factors::Additive => (One, One),
        Factors::Premultiplied => (One, OneMinusSrcAlpha),
        _ => return None,
    };
    let color = BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
    // An opaque target stays opaque.
    Some(BlendState { color, alpha: BlendComponent::OVER })
}

pub(crate) struct Pipelines {
    desc: RendererDesc,
    module: wgpu::ShaderModule,
    layout: wgpu::PipelineLayout,
    /// A frame uses about ten, so a search is as quick as a hash.
    made: Vec<((Kind, Coloring), RenderPipeline)>,
}

impl Pipelines {
    /// Makes one blending pipeline at once, so that a target that cannot be drawn into is refused here.
    pub fn new(
        device: &Device,
        desc: RendererDesc,
        sampling: &str,
        groups: [&BindGroupLayout; 3],
    ) -> Result<Self, RenderError> {
        let source = [sampling, include_str!("shaders/world.wgsl"), include_str!("shaders/cut.wgsl")];
        let source = wgpu::ShaderSource::Wgsl(source.concat().into());
        let label = Some("framewalk");
        let module = device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source });
        let layout = wgpu::PipelineLayoutDescriptor {
            label,
            bind_group_layouts: &groups.map(Some),
            immediate_size: 0,
        };
        let layout = device.create_pipeline_layout(&layout);
        let mut pipelines = Self { desc, module, layout, made: Vec::new() };
        pipelines.get(device, Kind::PanelTints, Coloring::Materials)?;
        Ok(pipelines)
    }

    pub fn get(
        &mut self,
        device: &Device,
        kind: Kind,
        coloring: Coloring,
    ) -> Result<RenderPipeline, RenderError> {
        if let Some((_, pipeline)) = self.made.iter().find(|(key, _)| *key == (kind, coloring)) {
            return Ok(pipeline.clone());
        }
        // A shader that the back end's compiler refuses is an internal error.
        let compiled = || caught(device, wgpu::ErrorFilter::Internal, || self.create(device, kind, coloring));
        let pipeline = caught(device, wgpu::ErrorFilter::Validation, compiled).flatten();
        check_alive(device)?;
        let pipeline = pipeline.map_err(|error| RenderError::UnsupportedTarget(error.to_string()))?;
        self.made.push(((kind, coloring), pipeline.clone()));
        Ok(pipeline)
    }

    fn create(&self, device: &Device, kind: Kind, coloring: Coloring) -> RenderPipeline {
        let (desc, mut recipe) = (&self.desc, Recipe::of(kind, coloring));
        if recipe.cuts.clip_plane && desc.sample_count > 1 {
            recipe.entry_points[1] = "sample_clipping_fragment";
        }
        let blend = blend_state(recipe.factors);
        let constants = [
            ("SHADING", recipe.shading as u8),
            ("COLORING", coloring as u8),
            ("TEXTURED", recipe.textured.into()),
            ("MASKED", recipe.masked.into()),
            ("CLIP_PLANE", recipe.cuts.clip_plane.into()),
            ("ZONED", recipe.cuts.zones.into()),
            ("BLENDED", blend.is_some().into()),
            ("FOGGED", recipe.fogged.into()),
            ("LINEAR_TARGET", desc.takes_linear_color().into()),
            ("FAR_DEPTH", (!desc.reversed_depth).into()),
        ]
        .map(|(name, value)| (name, f64::from(value)));
        let slack = if desc.sample_count > 1 { MULTISAMPLED_PIXEL_SLACK } else { PIXEL_SLACK };
        let constants =
            [&constants[..], &[("PIXEL_SLACK", slack), ("SAMPLES", desc.sample_count.into())]].concat();
        let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };
        let write_mask = if recipe.writes_color { ColorWrites::ALL } else { ColorWrites::empty() };
        let mut depth_stencil = desc.depth_stencil();
        depth_stencil.depth_write_enabled = Some(recipe.writes_depth);
        if !recipe.tests_depth {
            depth_stencil.depth_compare = Some(CompareFunction::Always);
        }
        if kind == Kind::Occluders {
            // Just behind itself, so that a shell passes the depth test at its own turn, and ties go as they would.
            let away = if desc.reversed_depth { -1 } else { 1 };
            depth_stencil.bias =
                wgpu::DepthBiasState { constant: 8 * away, slope_scale: away as f32, clamp: 0.0 };
        }
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(recipe.entry_points[1]),
            layout: Some(&self.layout),
            vertex: wgpu::VertexState {
                module: &self.module,
                entry_point: Some(recipe.entry_points[0]),
                compilation_options: options.clone(),
                buffers: recipe.buffers,
            },
            primitive: wgpu::PrimitiveState { cull_mode: recipe.cull_mode, ..Default::default() },
            depth_stencil: Some(depth_stencil),
            multisample: wgpu::MultisampleState { count: desc.sample_count, ..Default::default() },
            fragment: Some(wgpu::FragmentState {
                module: &self.module,
                entry_point: Some(recipe.entry_points[1]),
                compilation_options: options,
                targets: &[Some(wgpu::ColorTargetState { format: desc.color_format, blend, write_mask })],
            }),
            multiview_mask: None,
            cache: None,
        })
    }
}
