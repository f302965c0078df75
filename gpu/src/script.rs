//! From a frame's runs to the steps that replay it: which pipeline each run takes, and what need not be set again.

use std::ops::Range;

use framewalk_walk::assets::{Assets, Variant};
use framewalk_walk::{Draw, Rules, Stage};
use wgpu::Device;

use crate::merge::Batches;
use crate::pipelines::Pipelines;
use crate::prepared::{Slot, Step};
use crate::recipe::{Cuts, Kind, Meshes, Output, Shading};
use crate::runs::Run;
use crate::{Coloring, RenderError, Submission, Turn};

/// Writes a slot's steps.
pub(crate) struct Script<'a> {
    pub device: &'a Device,
    pub pipelines: &'a mut Pipelines,
    pub assets: &'a Assets,
    pub batches: &'a Batches,
    pub slot: &'a mut Slot,
    pub output: Output,
    pub rules: Rules,
    /// Whether the renderer holds any texture.
    pub textured: bool,
    pub has_clip_plane: bool,
    /// The pipeline that is set. `None` while the pass's state is the host's.
    pub set: Option<Kind>,
}

impl Script<'_> {
    pub fn write_runs(&mut self, turn_of: impl Fn(Stage, Draw) -> Turn) -> Result<(), RenderError> {
        let is_depth_only = matches!(self.output, Output::Depth(_));
        // Under modern rules the stages share their pipelines. Without colour, so do most materials.
        let may_join = (is_depth_only || self.rules != Rules::Retail)
            && self.pipelines.desc.submission == Submission::Merged;
        let mut runs = self.batches.runs.iter().peekable();
        while let Some(run) = runs.next() {
            match run.clone() {
                Run::Draws { mut args, .. } => {
                    let Some(meshes) = self.meshes_of(run) else { continue };
                    let is_tinted = meshes.variant.has(Variant::TINTED);
                    while let Some(Run::Draws { args: more, .. }) =
                        runs.next_if(|next| may_join && !is_tinted && self.meshes_of(next) == Some(meshes))
                    {
                        args.end = more.end;
                    }
                    if is_tinted {
                        self.call(Kind::Tint(meshes), self.output, self.draws(args.clone()))?;
                    }
                    self.call(Kind::Meshes(meshes), self.output, self.draws(args))?;
                }
                Run::Occluders(args) => self.call(Kind::Occluders, Output::PLAIN, self.draws(args))?,
                Run::Exits(corners) => self.call(Kind::Exits, Output::PLAIN, Step::Panels(corners))?,
                Run::Panels(corners) => self.call(Kind::Panels, self.output, Step::Panels(corners))?,
                Run::HostTurn(stage, draw)
                    if is_depth_only && (stage == Stage::Sky || !draw.state.writes_depth()) => {}
                Run::HostTurn(stage, draw) => {
                    self.slot.steps.push(Step::Host(self.slot.turns.len()));
                    self.slot.turns.push(turn_of(stage, draw));
                    self.set = None;
                }
            }
        }
        Ok(())
    }

    pub fn plain_sky(&mut self) -> Result<(), RenderError> {
        self.call(Kind::PlainSky, Output::PLAIN, Step::Panels(0..3))
    }

    pub fn tint_panels(&mut self) -> Result<(), RenderError> {
        match self.batches.corners.len() as u32 {
            0 => Ok(()),
            count => self.call(Kind::PanelTints, Output::PLAIN, Step::Panels(0..count)),
        }
    }

    /// How a run of draws is drawn, with no feature that the output would not show. `None` if it is not drawn.
    fn meshes_of(&self, run: &Run) -> Option<Meshes> {
        let &Run::Draws { stage, state, variant, zoned, .. } = run else { return None };
        let cuts = Cuts { clip_plane: self.has_clip_plane && stage != Stage::Sky, zones: zoned };
        let flat = self.pipelines.desc.flat;
        let meshes = Meshes {
            state,
            variant,
            shading: Shading::of(stage, self.rules, flat),
            textured: self.textured,
            cuts,
        };
        let alpha_features = Variant::CUTOUT | Variant::FILTERED;
        let shape = match variant.has_shader() && state.alpha_test() && !flat {
            true => variant,
            false => variant.only(alpha_features),
        };
        Some(match self.output {
            Output::Depth(_) if !state.writes_depth() => return None,
            Output::Depth(_) if state.alpha_test() => {
                Meshes { variant: shape.without(Variant::TINTED), shading: Shading::Unlit, ..meshes }
            }
            Output::Depth(_) => {
                Meshes { variant: Variant::PLAIN, shading: Shading::Unlit, textured: false, ..meshes }
            }
            Output::Color(Coloring::Materials) if flat && variant.has(Variant::TRANSMISSIVE) => {
                let glass = Variant::TRANSMISSIVE | Variant::TINTED | Variant::MAPPED;
                Meshes { variant: variant.only(alpha_features | glass), ..meshes }
            }
            Output::Color(Coloring::Materials) if !flat => meshes,
            Output::Color(_) => {
                let shading = Shading::of(stage, self.rules, true);
                Meshes { variant: shape.without(Variant::TRANSMISSIVE | Variant::TINTED), shading, ..meshes }
            }
        })
    }

    fn draws(&self, args: Range<u32>) -> Step {
        match args.len() {
            1 => Step::Draw(self.batches.args[args.start as usize]),
            _ => Step::MultiDraw(args),
        }
    }

    fn call(&mut self, kind: Kind, output: Output, call: Step) -> Result<(), RenderError> {
        if self.set.is_none() {
            self.slot.steps.push(Step::Bind);
        }
        if self.set.replace(kind) != Some(kind) {
            let shader = self.assets.shader(kind.variant());
            self.slot.steps.push(Step::Pipeline(self.pipelines.get(self.device, kind, output, shader)?));
        }
        self.slot.steps.push(call);
        Ok(())
    }
}
