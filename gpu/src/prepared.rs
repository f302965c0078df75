//! A frame that is ready to draw: its ring slot, and the calls that replay it into a pass.

use std::ops::Range;

use framewalk_jobs::zone;
use framewalk_walk::tables::{Hold, Identity};
use framewalk_walk::{Plane, Pose, Stage};
use glam::Mat4;
use wgpu::{BindGroup, BindGroupLayout, Device, Queue, RenderPass, RenderPipeline};

use crate::RenderError;
use crate::light::LightTable;
use crate::mapped::SlotBuffer;
use crate::merge::Batches;
use crate::residency::WorldBindings;
use crate::ring::Lease;
use crate::runs::DrawArgs;
use crate::shadows::ShadowMap;
use crate::uniforms::Uniforms;
use crate::zones::{Row, ZoneTable};

const LEAST_SLOT_BYTES: u64 = 1 << 16;

/// A part whose turn has come, for the host to draw.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    /// The tag of its mesh.
    pub tag: u64,
    /// Its object and its index there. A sky part has none.
    pub part: Option<(Identity, usize)>,
    /// Where and how solidly it is drawn.
    pub pose: Pose,
    /// From its mesh's space to wgpu's clip space.
    pub clip_from_mesh: Mat4,
    /// The stage that it is drawn in.
    pub stage: Stage,
    /// The plane that cuts it, in the frame's space.
    pub clip_plane: Option<Plane>,
}

/// One thing done to a pass.
pub(crate) enum Step {
    /// Binds the slot and the world: first, and after the host has had the pass.
    Bind,
    Pipeline(RenderPipeline),
    /// A run of one draw, which costs less made directly.
    Draw(DrawArgs),
    MultiDraw(Range<u32>),
    /// These vertices, with no indices.
    Panels(Range<u32>),
    /// The index of a turn.
    Host(usize),
}

/// A slot's buffer: the uniforms, then poses, zones, light, instances, panel corners and draw arguments.
struct Memory {
    buffer: SlotBuffer,
    group: BindGroup,
    instances: Range<u64>,
    corners: Range<u64>,
}

/// All that one prepared frame has to itself.
#[derive(Default)]
pub(crate) struct Slot {
    memory: Option<Memory>,
    pub world: Option<WorldBindings>,
    /// The group of its shadow map, and if that is its own, the hold on it.
    pub shadows: Option<(BindGroup, Option<Lease<Option<ShadowMap>>>)>,
    pub steps: Vec<Step>,
    pub turns: Vec<Turn>,
}

/// How slots get their buffers.
pub(crate) struct SlotMaker {
    pub layout: BindGroupLayout,
    staged: bool,
    max_bytes: u64,
}

impl SlotMaker {
    pub fn new(device: &Device, staged: bool) -> Self {
        let uniforms =
            (wgpu::BufferBindingType::Uniform, wgpu::ShaderStages::VERTEX_FRAGMENT, size_of::<Uniforms>());
        let poses = (
            wgpu::BufferBindingType::Storage { read_only: true },
            wgpu::ShaderStages::VERTEX,
            size_of::<Pose>(),
        );
        let zones = (poses.0, wgpu::ShaderStages::FRAGMENT, size_of::<Row>());
        let limits = device.limits();
        let max_bytes = limits.max_buffer_size.min(limits.max_storage_buffer_binding_size) & !3;
        Self { layout: crate::buffer_layout(device, &[uniforms, poses, zones]), staged, max_bytes }
    }

    fn make(&self, device: &Device, bytes: u64) -> Result<Memory, RenderError> {
        let size = bytes.next_power_of_two().max(LEAST_SLOT_BYTES);
        RenderError::check_limit("bytes of one frame's draws", bytes.max(LEAST_SLOT_BYTES), self.max_bytes)?;
        let buffer = SlotBuffer::new(device, size.min(self.max_bytes), self.staged)?;
        let split = size_of::<Uniforms>() as u64;
        let bindings =
            [(0, wgpu::BufferSize::new(split)), (split, None), (split, None)].map(|(offset, size)| {
                wgpu::BindingResource::Buffer(wgpu::BufferBinding { buffer: &buffer.buffer, offset, size })
            });
        let group = crate::bind(device, &self.layout, bindings);
        Ok(Memory { buffer, group, instances: 0..0, corners: 0..0 })
    }
}

/// What is written to a slot's buffer.
pub(crate) struct Contents<'a> {
    pub uniforms: Uniforms,
    pub zones: &'a ZoneTable,
    pub light: &'a LightTable,
    pub poses: &'a [Pose],
    pub batches: &'a Batches,
}

impl Slot {
    /// Lets go of the last frame, and of the pools that it may be alone in keeping.
    pub fn clear(&mut self) {
        (self.world, self.shadows) = (None, None);
        self.steps.clear();
        self.turns.clear();
    }

    /// Writes each byte once, in order.
    pub fn write(
        &mut self,
        device: &Device,
        queue: &Queue,
        maker: &SlotMaker,
        contents: Contents,
    ) -> Result<(), RenderError> {
        zone!("ring write");
        let Contents { mut uniforms, zones, light, poses, batches } = contents;
        // The poses and the two tables are in one binding, which the shader reads as rows of either size.
        let rows_of_poses = size_of_val(poses).div_ceil(size_of::<Row>());
        (uniforms.zone_table, uniforms.root_zone) = (rows_of_poses as u32, zones.root);
        uniforms.light_table = light.layout;
        uniforms.light_table.start = (rows_of_poses + zones.rows.len()) as u32;
        let indirect = self.steps.iter().any(|step| matches!(step, Step::MultiDraw(_)));
        let sections: [&[u8]; 8] = [
            bytemuck::bytes_of(&uniforms),
            bytemuck::cast_slice(poses),
            &[0; size_of::<Row>()][..rows_of_poses * size_of::<Row>() - size_of_val(poses)],
            bytemuck::cast_slice(&zones.rows),
            bytemuck::cast_slice(&light.rows),
            bytemuck::cast_slice(&batches.instances),
            bytemuck::cast_slice(&batches.corners),
            if indirect { bytemuck::cast_slice(&batches.args) } else { &[] },
        ];
        let mut bytes = 0;
        let [.., instances, corners, _] = sections.map(|section| {
            bytes += section.len() as u64;
            bytes - section.len() as u64..bytes
        });
        let memory = match &mut self.memory {
            Some(memory) if memory.buffer.buffer.size() >= bytes => memory,
            outgrown => outgrown.insert(maker.make(device, bytes)?),
        };
        (memory.instances, memory.corners) = (instances, corners);
        memory.buffer.write(queue, &sections)
    }
}

/// A frame that is ready to draw. It holds a slot of the ring and its state of the world, so that nothing it shows is
/// written over. So does each pass that it is drawn into,
/// until that pass's submission is done or its commands are dropped.
pub struct Prepared {
    pub(crate) lease: Lease<Slot>,
    pub(crate) hold: Hold,
    pub(crate) clear_color: wgpu::Color,
}

impl Prepared {
    /// How many draw calls it makes, without the host's own.
    pub fn gpu_calls(&self) -> usize {
        let draws = |step: &&Step| matches!(step, Step::Draw(_) | Step::MultiDraw(_) | Step::Panels(_));
        self.lease.slot.steps.iter().filter(draws).count()
    }

    /// The colour to clear the target to: the fog's, or black.
    pub fn clear_color(&self) -> wgpu::Color {
        self.clear_color
    }

    /// Whether it was written to persistently mapped memory.
    pub fn is_mapped(&self) -> bool {
        self.lease.slot.memory.as_ref().is_some_and(|memory| memory.buffer.is_mapped())
    }

    /// Records it into `pass`, and calls `host` at the turn of each host-drawn part.
    pub fn draw<'pass>(
        &self,
        pass: &mut RenderPass<'pass>,
        mut host: impl FnMut(&mut RenderPass<'pass>, &Turn),
    ) {
        zone!("draw");
        let Slot { memory: Some(memory), world: Some(world), shadows: Some((shadows, _)), steps, turns } =
            &*self.lease.slot
        else {
            return;
        };
        let held = (self.lease.fence.clone(), self.hold.clone());
        pass.on_submitted_work_done(move || drop(held));
        for step in steps {
            match step {
                Step::Bind => bind(pass, memory, world, shadows),
                Step::Pipeline(pipeline) => pass.set_pipeline(pipeline),
                Step::Draw(args) => pass.draw_indexed(
                    args.first_index..args.first_index + args.index_count,
                    args.base_vertex as i32,
                    args.first_instance..args.first_instance + args.instance_count,
                ),
                Step::MultiDraw(args) => {
                    let offset = memory.corners.end + u64::from(args.start) * size_of::<DrawArgs>() as u64;
                    pass.multi_draw_indexed_indirect(&memory.buffer.buffer, offset, args.len() as u32);
                }
                Step::Panels(corners) => pass.draw(corners.clone(), 0..1),
                Step::Host(turn) => host(pass, &turns[*turn]),
            }
        }
    }
}

fn bind(pass: &mut RenderPass, memory: &Memory, world: &WorldBindings, shadows: &BindGroup) {
    for (index, group) in (0..).zip([&memory.group, &world.tables, &world.textures, shadows]) {
        pass.set_bind_group(index, group, &[]);
    }
    pass.set_index_buffer(world.indices.slice(..), wgpu::IndexFormat::Uint32);
    pass.set_vertex_buffer(0, world.vertices.slice(..));
    pass.set_vertex_buffer(3, world.map_vertices.slice(..));
    for (slot, section) in [(1, &memory.instances), (2, &memory.corners)] {
        if !section.is_empty() {
            pass.set_vertex_buffer(slot, memory.buffer.buffer.slice(section.clone()));
        }
    }
}
