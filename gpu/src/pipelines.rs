//! Render pipelines, each made when a frame first needs it.

use framewalk_walk::assets::{Assets, Variant};
use framewalk_walk::{DrawState, Shader};
use wgpu::{BindGroupLayout, ColorWrites, CompareFunction, Device, RenderPipeline, ShaderModule};

use crate::error::compiled;
use crate::recipe::{Cuts, Kind, Meshes, Output, Recipe, Shading};
use crate::wgsl::{Source, private_name, refused};
use crate::{Coloring, RenderError, RendererDesc};

/// How far a pixel's samples may be from its centre, in pixels. With one sample it is a few steps of the
/// rasteriser's 1/256 grid. With more it reaches the outermost of the standard sample positions.
const PIXEL_SLACK: f64 = 1.0 / 64.0;
const MULTISAMPLED_PIXEL_SLACK: f64 = 0.5;

/// A compiled module, and the pipelines that have been made of it.
struct Program {
    module: ShaderModule,
    /// A frame uses about ten, so a search is as quick as a hash. What the device refuses is not tried again.
    made: Vec<((Kind, Output), Result<RenderPipeline, RenderError>)>,
}

impl Program {
    fn new(module: ShaderModule) -> Self {
        Self { module, made: Vec::new() }
    }
}

pub(crate) struct Pipelines {
    pub desc: RendererDesc,
    source: Source,
    layout: wgpu::PipelineLayout,
    built_in: Program,
    hosted: Vec<(Shader, Result<Program, RenderError>)>,
}

impl Pipelines {
    /// Makes one blending pipeline at once, so that a target that cannot be drawn into is refused here.
    pub fn new(
        device: &Device,
        desc: RendererDesc,
        sampling: &str,
        groups: [&BindGroupLayout; 4],
    ) -> Result<Self, RenderError> {
        let source = Source::new(sampling);
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: Some("framewalk"),
            bind_group_layouts: &groups.map(Some),
            immediate_size: 0,
        });
        let built_in = Program::new(source.built_in(device));
        let mut pipelines = Self { desc, source, layout, built_in, hosted: Vec::new() };
        pipelines.get(device, Kind::PanelTints, Output::PLAIN, None)?;
        Ok(pipelines)
    }

    /// Makes one pipeline too, since some faults show only then.
    pub fn check_shader(&self, device: &Device, shader: &Shader) -> Result<(), RenderError> {
        let module = self.source.with_shader(device, shader)?;
        let (state, variant, shading) = (DrawState::OPAQUE, Variant::ANY_SHADER, Shading::Modern);
        let kind = Kind::Meshes(Meshes { state, variant, shading, textured: false, cuts: Cuts::default() });
        let pipeline =
            compiled(device, || create(device, &self.desc, &self.layout, &module, kind, Output::PLAIN))?;
        pipeline.map(drop).map_err(|error| refused(shader, &error))
    }

    /// Forgets the shaders that the world has dropped.
    pub fn keep_shaders_of(&mut self, assets: &Assets) {
        self.hosted.retain(|(shader, _)| assets.has_shader(shader));
    }

    /// `shader` is the one that the variant of `kind` names.
    pub fn get(
        &mut self,
        device: &Device,
        kind: Kind,
        output: Output,
        shader: Option<&Shader>,
    ) -> Result<RenderPipeline, RenderError> {
        let program = match shader {
            None => &mut self.built_in,
            Some(shader) => {
                let row =
                    self.hosted.iter().position(|(known, _)| known == shader).unwrap_or(self.hosted.len());
                if row == self.hosted.len() {
                    let program = match self.source.with_shader(device, shader) {
                        Err(error) if !matches!(error, RenderError::Shader { .. }) => return Err(error),
                        module => module.map(Program::new),
                    };
                    self.hosted.push((shader.clone(), program));
                }
                self.hosted[row].1.as_mut().map_err(|error| error.clone())?
            }
        };
        if let Some((_, pipeline)) = program.made.iter().find(|(key, _)| *key == (kind, output)) {
            return pipeline.clone();
        }
        let pipeline =
            compiled(device, || create(device, &self.desc, &self.layout, &program.module, kind, output))?;
        let pipeline = pipeline.map_err(|error| match shader {
            Some(shader) => refused(shader, &error),
            None => RenderError::UnsupportedTarget(error.to_string()),
        });
        program.made.push(((kind, output), pipeline.clone()));
        pipeline
    }
}

fn create(
    device: &Device,
    desc: &RendererDesc,
    layout: &wgpu::PipelineLayout,
    module: &ShaderModule,
    kind: Kind,
    output: Output,
) -> RenderPipeline {
    let (depth, coloring) = match output {
        Output::Color(coloring) => (desc.depth_only(), coloring),
        Output::Depth(depth) => (depth, Coloring::Materials),
    };
    let (recipe, variant) = (Recipe::of(kind, output, depth.sample_count > 1), kind.variant());
    let switches = [
        ("TEXTURED", recipe.textured),
        ("MASKED", recipe.masked),
        ("CLIP_PLANE", recipe.cuts.clip_plane),
        ("ZONED", recipe.cuts.zones),
        ("BLENDED", recipe.blend.is_some()),
        ("FOGGED", recipe.fogged),
        ("LINEAR_TARGET", desc.takes_linear_color()),
        ("CUTOUT", variant.has(Variant::CUTOUT)),
        ("FILTERED", variant.has(Variant::FILTERED)),
        ("EMISSIVE", variant.has(Variant::EMISSIVE)),
        ("MAPPED", variant.has(Variant::MAPPED)),
        ("TRANSMISSIVE", variant.has(Variant::TRANSMISSIVE)),
        ("HOSTED", variant.has_shader()),
        ("MULTIPLIES", matches!(kind, Kind::Tint(_))),
    ];
    let numbers = [
        ("SHADING", f64::from(recipe.shading as u8)),
        ("COLORING", f64::from(coloring as u8)),
        ("FAR_DEPTH", depth.clear_depth().into()),
        ("PIXEL_SLACK", if depth.sample_count > 1 { MULTISAMPLED_PIXEL_SLACK } else { PIXEL_SLACK }),
        ("SAMPLES", depth.sample_count.into()),
    ];
    let values = switches.into_iter().map(|(name, is_on)| (name, f64::from(u8::from(is_on)))).chain(numbers);
    let values: Vec<_> = values.map(|(name, value)| (private_name(name), value)).collect();
    let constants: Vec<_> = values.iter().map(|(name, value)| (name.as_str(), *value)).collect();
    let options = wgpu::PipelineCompilationOptions { constants: &constants, ..Default::default() };

    let mut depth_stencil = depth.depth_stencil();
    depth_stencil.depth_write_enabled = Some(recipe.writes_depth);
    if !recipe.tests_depth {
        (depth_stencil.depth_compare, depth_stencil.bias) =
            (Some(CompareFunction::Always), Default::default());
    }
    if kind == Kind::Occluders {
        // Just behind itself, so that a shell passes the depth test at its own turn, and ties go as they would.
        let away = if depth.reversed_depth { -1 } else { 1 };
        depth_stencil.bias =
            wgpu::DepthBiasState { constant: 8 * away, slope_scale: away as f32, clamp: 0.0 };
    }
    let write_mask = if recipe.writes_color { ColorWrites::ALL } else { ColorWrites::empty() };
    let color = [Some(wgpu::ColorTargetState { format: desc.color_format, blend: recipe.blend, write_mask })];
    let (vertex, fragment) = (private_name(recipe.vertex), recipe.fragment.map(private_name));
    device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some(recipe.fragment.unwrap_or(recipe.vertex)),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(&vertex),
            compilation_options: options.clone(),
            buffers: recipe.buffers,
        },
        primitive: wgpu::PrimitiveState { cull_mode: recipe.cull_mode, ..Default::default() },
        depth_stencil: Some(depth_stencil),
        multisample: wgpu::MultisampleState { count: depth.sample_count, ..Default::default() },
        fragment: fragment.as_deref().map(|entry_point| wgpu::FragmentState {
            module,
            entry_point: Some(entry_point),
            compilation_options: options,
            targets: if matches!(output, Output::Color(_)) { &color } else { &[] },
        }),
        multiview_mask: None,
        cache: None,
    })
}
