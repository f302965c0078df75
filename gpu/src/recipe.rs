//! What sets one render pipeline apart from another.

use framewalk_walk::assets::Variant;
use framewalk_walk::{DrawState, Factors, Rules, Stage, Vertex};
use wgpu::{
    BlendComponent, BlendFactor, BlendOperation, BlendState, VertexBufferLayout, VertexStepMode,
    vertex_attr_array,
};

use crate::panels::PanelCorner;
use crate::residency::MapVertex;
use crate::runs::Instance;
use crate::{Coloring, DepthDesc};

const VERTICES: Option<VertexBufferLayout> = Some(VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: VertexStepMode::Vertex,
    attributes: &vertex_attr_array![0 => Float32x3, 1 => Float32x3, 2 => Float32x2, 3 => Unorm8x4, 4 => Unorm8x4],
});
const INSTANCES: Option<VertexBufferLayout> = Some(VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: VertexStepMode::Instance,
    attributes: &vertex_attr_array![5 => Uint32x4, 6 => Uint32x4],
});
const MESH_BUFFERS: &[Option<VertexBufferLayout>] = &[VERTICES, INSTANCES];
const MAPPED_BUFFERS: &[Option<VertexBufferLayout>] = &[
    VERTICES,
    INSTANCES,
    None,
    Some(VertexBufferLayout {
        array_stride: size_of::<MapVertex>() as u64,
        step_mode: VertexStepMode::Vertex,
        attributes: &vertex_attr_array![7 => Snorm16x4, 8 => Float32x2],
    }),
];
/// Panels have a vertex buffer slot of their own, so nothing is bound again between them and meshes.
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
    /// Retail's two.
    Sun,
    Lamps,
    Modern,
}

impl Shading {
    pub fn of(stage: Stage, rules: Rules, flat: bool) -> Self {
        match stage {
            Stage::Sky => Self::Sky,
            _ if flat => Self::Unlit,
            _ if rules != Rules::Retail => Self::Modern,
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

/// What a pass takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Output {
    /// Colour and depth, as the renderer's description says.
    Color(Coloring),
    Depth(DepthDesc),
}

impl Output {
    pub const PLAIN: Self = Self::Color(Coloring::Materials);
}

/// How a run of meshes is drawn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Meshes {
    pub state: DrawState,
    pub variant: Variant,
    pub shading: Shading,
    pub textured: bool,
    pub cuts: Cuts,
}

/// What a pipeline draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Meshes(Meshes),
    /// The first draw of tinted glass, which multiplies what is behind it.
    Tint(Meshes),
    /// The depth of shells, ahead of their turns.
    Occluders,
    /// Seals, at the far plane.
    Exits,
    Panels,
    /// The panels again, as tints over the finished picture.
    PanelTints,
    /// The sky of a world that has none.
    PlainSky,
}

impl Kind {
    pub fn variant(self) -> Variant {
        match self {
            Self::Meshes(meshes) | Self::Tint(meshes) => meshes.variant,
            _ => Variant::PLAIN,
        }
    }
}

/// All that sets a pipeline apart from the others of its pass.
pub(crate) struct Recipe {
    pub vertex: &'static str,
    /// Depth alone needs none, unless pixels are cut away.
    pub fragment: Option<&'static str>,
    pub buffers: &'static [Option<VertexBufferLayout<'static>>],
    pub cull_mode: Option<wgpu::Face>,
    pub tests_depth: bool,
    pub writes_depth: bool,
    pub writes_color: bool,
    pub blend: Option<BlendState>,
    pub shading: Shading,
    pub textured: bool,
    pub fogged: bool,
    pub masked: bool,
    pub cuts: Cuts,
}

impl Recipe {
    pub fn of(kind: Kind, output: Output, is_multisampled: bool) -> Self {
        let panels = Self {
            vertex: "panel_vertex",
            fragment: matches!(output, Output::Color(_)).then_some("panel_fragment"),
            buffers: PANEL_BUFFERS,
            cull_mode: None,
            tests_depth: false,
            writes_depth: true,
            writes_color: output == Output::Color(Coloring::Depth),
            blend: None,
            shading: Shading::Unlit,
            textured: false,
            fogged: false,
            masked: false,
            cuts: Cuts::default(),
        };
        match kind {
            Kind::Occluders => Self {
                vertex: "mesh_vertex",
                fragment: Some("occluder_fragment"),
                buffers: MESH_BUFFERS,
                cull_mode: Some(wgpu::Face::Back),
                tests_depth: true,
                ..panels
            },
            Kind::Exits => Self { vertex: "exit_vertex", ..panels },
            Kind::Panels => panels,
            Kind::PlainSky => Self {
                vertex: "sky_vertex",
                fragment: Some("sky_fragment"),
                buffers: &[],
                writes_depth: false,
                writes_color: true,
                shading: Shading::Modern,
                ..panels
            },
            Kind::PanelTints => {
                Self { writes_depth: false, writes_color: true, blend: blend_state(Factors::Alpha), ..panels }
            }
            Kind::Meshes(meshes) => Self::of_meshes(meshes, output, is_multisampled),
            Kind::Tint(meshes) => {
                let times = |dst_factor| BlendComponent {
                    src_factor: BlendFactor::Zero,
                    dst_factor,
                    operation: BlendOperation::Add,
                };
                let blend =
                    Some(BlendState { color: times(BlendFactor::Src), alpha: times(BlendFactor::One) });
                Self { writes_depth: false, blend, ..Self::of_meshes(meshes, output, is_multisampled) }
            }
        }
    }

    fn of_meshes(meshes: Meshes, output: Output, is_multisampled: bool) -> Self {
        let Meshes { state, variant, shading, textured, cuts } = meshes;
        let shows_depth = output == Output::Color(Coloring::Depth);
        let writes_depth = state.writes_depth() && shading != Shading::Sky;
        let discards = state.alpha_test() || cuts != Cuts::default();
        let clips_samples = cuts.clip_plane && is_multisampled;
        let fragment = match output {
            Output::Color(_) if clips_samples => Some("sample_clipping_fragment"),
            Output::Color(_) if discards => Some("discarding_fragment"),
            Output::Color(_) => Some("mesh_fragment"),
            Output::Depth(_) if clips_samples => Some("sample_clipping_depth_fragment"),
            Output::Depth(_) => discards.then_some("discarding_depth_fragment"),
        };
        let factors = match state.factors() {
            _ if shows_depth => Factors::Replace,
            _ if variant.has(Variant::TINTED) => Factors::Additive,
            _ if variant.has(Variant::TRANSMISSIVE) => Factors::Premultiplied,
            factors => factors,
        };
        let (vertex, buffers) = match variant.has(Variant::MAPPED) {
            true => ("mapped_vertex", MAPPED_BUFFERS),
            false => ("mesh_vertex", MESH_BUFFERS),
        };
        let has_back_faces = matches!(output, Output::Depth(depth) if depth.back_faces);
        Self {
            vertex,
            fragment,
            buffers,
            cull_mode: (!has_back_faces).then_some(wgpu::Face::Back),
            tests_depth: shading != Shading::Sky,
            writes_depth,
            writes_color: writes_depth || !shows_depth,
            blend: blend_state(factors),
            shading,
            textured,
            fogged: state.takes_fog() && shading != Shading::Unlit,
            masked: state.alpha_test(),
            cuts,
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
    let color = BlendComponent { src_factor, dst_factor, operation: BlendOperation::Add };
    // An opaque target stays opaque.
    Some(BlendState { color, alpha: BlendComponent::OVER })
}
