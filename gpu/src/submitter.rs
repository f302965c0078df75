//! Preparing a frame: catch up with the world, merge, light, and fill a ring slot.

use framewalk_jobs::{plot, zone};
use framewalk_walk::light::{Cascade, to_linear};
use framewalk_walk::{Draw, Location, Recording, Rules, Shader, Stage, Tables, Viewpoint};
use glam::{Affine3A, Mat4, Vec3, Vec4};
use wgpu::{CommandBuffer, Device, Features, Queue, RenderPass};

use crate::light::Lights;
use crate::merge::{Batches, MergeInput};
use crate::panels::PanelProjection;
use crate::pipelines::Pipelines;
use crate::prepared::{Contents, Slot, SlotMaker};
use crate::recipe::Output;
use crate::residency::Residency;
use crate::ring::{Lease, Ring};
use crate::runs::Run;
use crate::script::Script;
use crate::shadows::{ShadowMap, ShadowMaps, ShadowUniforms};
use crate::uniforms::Uniforms;
use crate::zones::ZoneTable;
use crate::{Coloring, DebugView, DepthDesc, Prepared, RenderError, RendererDesc, Submission, Turn};

/// Turns frames into GPU calls. It decides nothing about what is drawn, or in what order.
pub struct Submitter {
    desc: RendererDesc,
    residency: Residency,
    pipelines: Pipelines,
    /// The length of the binding array that they were made for.
    array_length: u32,
    ring: Ring<Slot>,
    slot_maker: SlotMaker,
    batches: Batches,
    zones: ZoneTable,
    lights: Lights,
    shadow_maps: ShadowMaps,
    /// What hosts' shaders read with `frame_parameter`, in the frames that are prepared from now on.
    pub frame_parameters: [Vec4; 4],
}

/// The shadow map of a frame that is yet to be prepared.
pub struct Shadows<'a> {
    cascades: &'a [Cascade],
    map: Lease<Option<ShadowMap>>,
}

/// What a slot is filled for.
struct Purpose<'a> {
    output: Output,
    debug: DebugView,
    shadows: Option<Shadows<'a>>,
}

impl Purpose<'_> {
    fn depth(desc: DepthDesc) -> Self {
        Self { output: Output::Depth(desc), debug: DebugView::default(), shadows: None }
    }
}

impl Submitter {
    /// A submitter for passes like `desc`.
    ///
    /// # Errors
    /// If the device cannot draw into such a pass.
    pub fn new(device: &Device, mut desc: RendererDesc) -> Result<Self, RenderError> {
        if !device.features().contains(Features::INDIRECT_FIRST_INSTANCE) {
            desc.submission = Submission::Direct;
        }
        desc.depth_only().check()?;
        let residency = Residency::new(device, !desc.force_texture_arrays)?;
        let slot_maker = SlotMaker::new(device, desc.force_staging);
        let shadow_maps = ShadowMaps::new(device);
        let pipelines = pipelines_for(device, desc, &slot_maker, &residency, &shadow_maps)?;
        let (ring, batches, zones, lights, frame_parameters) = Default::default();
        let array_length = residency.textures.length;
        Ok(Self {
            desc,
            residency,
            pipelines,
            array_length,
            ring,
            slot_maker,
            batches,
            zones,
            lights,
            shadow_maps,
            frame_parameters,
        })
    }

    /// What it was made with, but with the submission that the device allows.
    pub fn desc(&self) -> &RendererDesc {
        &self.desc
    }

    /// Whether its textures are in a binding array.
    pub fn is_bindless(&self) -> bool {
        self.residency.textures.is_bindless()
    }

    /// The device memory that its copy of the world takes, in bytes.
    pub fn resident_bytes(&self) -> u64 {
        self.residency.bytes()
    }

    /// How many slots the ring has grown to.
    pub fn slot_count(&self) -> usize {
        self.ring.len()
    }

    /// What the merger reads of a frame whose world has been prepared.
    pub fn merge_input<'a>(&'a self, frame: &'a Recording) -> MergeInput<'a> {
        merge_input(&self.desc, &self.residency, frame)
    }

    /// Compiles a host's shader, to see whether it can.
    ///
    /// # Errors
    /// With the line of its first fault.
    pub fn check_shader(&self, device: &Device, shader: &Shader) -> Result<(), RenderError> {
        self.pipelines.check_shader(device, shader)
    }

    /// Records the passes that draw the sun's views into a shadow map. Submit them before the frame that is prepared
    /// with it. `host` is called at the turn of each host-drawn caster. `None` if there are no views, or no light.
    ///
    /// # Errors
    /// As for [`prepare`](Self::prepare).
    pub fn cast_shadows<'a>(
        &mut self,
        device: &Device,
        queue: &Queue,
        tables: &Tables,
        cascades: &'a [Cascade],
        mut host: impl FnMut(&mut RenderPass<'_>, &Turn),
    ) -> Result<Option<(Shadows<'a>, CommandBuffer)>, RenderError> {
        let Some(Cascade { recording: finest, .. }) = cascades.first().filter(|_| !self.desc.flat) else {
            return Ok(None);
        };
        zone!("shadows");
        self.catch_up(device, queue, tables, finest)?;
        let lease = self.shadow_maps.take(device, finest.viewpoint.width as u32)?;
        let map = lease.slot.as_ref().as_ref().expect("a map that is taken has been made");
        let mut encoder = device.create_command_encoder(&Default::default());
        for (number, Cascade { recording, .. }) in cascades.iter().enumerate() {
            let casters =
                self.fill_slot(device, queue, tables, recording, Purpose::depth(DepthDesc::SHADOWS))?;
            casters.draw(&mut map.begin_pass(&mut encoder, number), &mut host);
        }
        Ok(Some((Shadows { cascades, map: lease }, encoder.finish())))
    }

    /// Uploads what the device lacks of `tables`, and makes `frame` ready to draw.
    ///
    /// # Errors
    /// If the frame is of other tables, or the device is lost or cannot hold it all.
    pub fn prepare(
        &mut self,
        device: &Device,
        queue: &Queue,
        tables: &Tables,
        frame: &Recording,
        shadows: Option<Shadows<'_>>,
        debug: &DebugView,
    ) -> Result<Prepared, RenderError> {
        zone!("prepare");
        self.catch_up(device, queue, tables, frame)?;
        let purpose = Purpose { output: Output::Color(debug.coloring), debug: *debug, shadows };
        let prepared = self.fill_slot(device, queue, tables, frame, purpose)?;
        plot!("GPU calls", prepared.gpu_calls());
        Ok(prepared)
    }

    /// Like [`prepare`](Self::prepare), for a pass with depth alone.
    ///
    /// # Errors
    /// As for `prepare`, or if the device cannot draw into such a pass.
    pub fn prepare_depth(
        &mut self,
        device: &Device,
        queue: &Queue,
        tables: &Tables,
        frame: &Recording,
        desc: &DepthDesc,
    ) -> Result<Prepared, RenderError> {
        zone!("prepare depth");
        desc.check()?;
        self.catch_up(device, queue, tables, frame)?;
        self.fill_slot(device, queue, tables, frame, Purpose::depth(*desc))
    }

    fn catch_up(
        &mut self,
        device: &Device,
        queue: &Queue,
        tables: &Tables,
        frame: &Recording,
    ) -> Result<(), RenderError> {
        if !tables.has_walked(frame) && !frame.commands.is_empty() {
            return Err(RenderError::StaleFrame);
        }
        self.ring.idle_slots().for_each(Slot::clear);
        self.residency.catch_up(device, queue, tables)?;
        if self.array_length != self.residency.textures.length {
            self.pipelines =
                pipelines_for(device, self.desc, &self.slot_maker, &self.residency, &self.shadow_maps)?;
            self.array_length = self.residency.textures.length;
        }
        self.pipelines.keep_shaders_of(&tables.assets);
        Ok(())
    }

    fn fill_slot(
        &mut self,
        device: &Device,
        queue: &Queue,
        tables: &Tables,
        frame: &Recording,
        Purpose { output, debug, shadows }: Purpose<'_>,
    ) -> Result<Prepared, RenderError> {
        let viewpoint = viewpoint_of(frame, &debug)?;
        let mut input = merge_input(&self.desc, &self.residency, frame);
        let mut reversed_depth = self.desc.reversed_depth;
        if let Output::Depth(depth) = output {
            reversed_depth = depth.reversed_depth;
            input.panels = Some(PanelProjection::new(&frame.viewpoint, reversed_depth));
            (input.sky, input.depth_prepass) = (false, false);
        }
        let limit = if viewpoint.is_empty() { 0 } else { debug.command_limit.unwrap_or(usize::MAX) };
        input.commands = &input.commands[..limit.min(input.commands.len())];
        if debug.camera.is_some() {
            (input.panels, input.zones) = (None, false);
        }
        input.depth_prepass &= viewpoint.clip_plane.is_none();
        self.batches.merge(input);
        self.zones.fill(&frame.zones, &self.batches.cuts);
        let is_lit = output == Output::PLAIN && !self.desc.flat;
        match is_lit {
            true => self.lights.light(tables, frame, &viewpoint, &mut self.batches),
            false => self.lights.leave_unlit(tables, frame),
        }
        if output == Output::Color(Coloring::Runs) {
            self.number_runs();
        }
        let is_overcast = frame.atmosphere.fog.is_some_and(|fog| fog.overrides_sky);
        let has_plain_sky =
            is_lit && self.desc.plain_sky && frame.sees_empty_sky && !is_overcast && limit > 0;

        let mut uniforms = Uniforms::new(&viewpoint, reversed_depth, &self.lights.lighting);
        uniforms.shadows =
            ShadowUniforms::new(shadows.as_ref().map_or(&[], |shadows| shadows.cascades), viewpoint.eye);
        uniforms.parameters = self.frame_parameters;
        let lease = self.ring.fill(|slot| {
            slot.clear();
            let mut script = Script {
                device,
                pipelines: &mut self.pipelines,
                assets: &tables.assets,
                batches: &self.batches,
                slot,
                output,
                rules: frame.rules,
                textured: !self.residency.textures.is_empty(),
                has_clip_plane: viewpoint.clip_plane.is_some(),
                set: None,
            };
            if has_plain_sky {
                script.plain_sky()?;
            }
            script.write_runs(|stage, draw| turn_of(tables, frame, stage, draw, &uniforms, &viewpoint))?;
            if debug.show_panels {
                script.tint_panels()?;
            }
            slot.world = Some(self.residency.bindings(device));
            let own = shadows.as_ref().and_then(|shadows| shadows.map.slot.as_ref().as_ref());
            let group = own.map_or(&self.shadow_maps.none, |map| &map.group).clone();
            slot.shadows = Some((group, shadows.map(|shadows| shadows.map)));
            let contents = Contents {
                uniforms,
                zones: &self.zones,
                light: &self.lights.table,
                poses: &frame.poses,
                batches: &self.batches,
            };
            slot.write(device, queue, &self.slot_maker, contents)
        })?;
        Ok(Prepared { lease, hold: frame.hold.clone(), clear_color: self.clear_color(debug.coloring) })
    }

    /// Gives each instance the number of its run, in place of its light.
    fn number_runs(&mut self) {
        for number in 0..self.batches.runs.len() {
            if let Run::Draws { args, .. } = self.batches.runs[number].clone() {
                self.batches
                    .instances_of(args)
                    .0
                    .iter_mut()
                    .for_each(|instance| instance.lights[0] = number as u32);
            }
        }
    }

    fn clear_color(&self, coloring: Coloring) -> wgpu::Color {
        let fog = self
            .lights
            .lighting
            .atmosphere
            .fog
            .filter(|_| !self.desc.flat && coloring == Coloring::Materials);
        let srgb = fog.map_or(Vec3::ZERO, |fog| fog.color);
        let [r, g, b] =
            if self.desc.takes_linear_color() { to_linear(srgb) } else { srgb }.as_dvec3().to_array();
        wgpu::Color { r, g, b, a: 1.0 }
    }
}

fn pipelines_for(
    device: &Device,
    desc: RendererDesc,
    slot_maker: &SlotMaker,
    residency: &Residency,
    shadow_maps: &ShadowMaps,
) -> Result<Pipelines, RenderError> {
    let groups = [&slot_maker.layout, &residency.layout, &residency.textures.layout, &shadow_maps.layout];
    Pipelines::new(device, desc, residency.textures.shader(), groups)
}

fn merge_input<'a>(desc: &RendererDesc, residency: &'a Residency, frame: &'a Recording) -> MergeInput<'a> {
    MergeInput {
        commands: &frame.commands,
        panel_vertices: &frame.panel_vertices,
        index_ranges: &frame.index_ranges,
        subsets: &residency.subsets,
        panels: Some(PanelProjection::new(&frame.viewpoint, desc.reversed_depth)),
        zones: true,
        sky: !desc.flat,
        submission: desc.submission,
        depth_prepass: desc.depth_prepass && frame.rules == Rules::Retail,
    }
}

/// What a frame is drawn from, in the space of the block that it was walked in.
fn viewpoint_of(frame: &Recording, debug: &DebugView) -> Result<Viewpoint, RenderError> {
    let Some(mut camera) = debug.camera else { return Ok(frame.viewpoint) };
    let block = frame.viewpoint.block;
    if let Some(plane) = &mut camera.clip_plane {
        plane.d -= plane.normal.dot(camera.eye.block().offset_from(block));
    }
    camera.eye = Location::in_block(block, camera.eye.point_in(block));
    Ok(Viewpoint::new(&camera)?)
}

fn turn_of(
    tables: &Tables,
    frame: &Recording,
    stage: Stage,
    draw: Draw,
    uniforms: &Uniforms,
    viewpoint: &Viewpoint,
) -> Turn {
    let host = tables.assets.mesh(draw.mesh).and_then(|mesh| mesh.host());
    let part = tables.owner_of(draw.part);
    let pose = tables.pose_of(frame, draw);
    let clip_from_offset =
        if stage == Stage::Sky { uniforms.sky_clip_from_offset } else { uniforms.clip_from_offset };
    let clip_from_mesh =
        clip_from_offset * Mat4::from(Affine3A::from_translation(-viewpoint.eye) * pose.affine());
    let clip_plane = viewpoint.clip_plane.filter(|_| stage != Stage::Sky);
    Turn { tag: host.map_or(0, |host| host.tag), part, pose, clip_from_mesh, stage, clip_plane }
}
