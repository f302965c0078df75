//! Drawing frames with wgpu, in the host's own render pass.

use std::fmt;

pub use framewalk_gpu::{Coloring, DebugView, DepthDesc, RenderError, RendererDesc, Submission};
use framewalk_gpu::{Submitter, Turn};
use framewalk_walk::{Plane, Shader, Stage};
use glam::{Affine3A, Mat4, Vec4};
use wgpu::{Adapter, Device, Features, Limits, Queue, RenderPass};

use crate::{Frame, ObjectId, World};

/// Draws frames into a host's render pass, and keeps a copy of the world on the host's device.
///
/// It is only a cache: a new one, on a new device, catches up with the world in its first
/// [`prepare`](Self::prepare).
///
/// ```no_run
/// # use framewalk::{Frame, RenderError, Renderer, RendererDesc, World, wgpu};
/// # fn host(device: &wgpu::Device, queue: &wgpu::Queue, world: &World, frame: &Frame, pass: &mut wgpu::RenderPass)
/// # -> Result<(), RenderError> {
/// let desc = RendererDesc::new(wgpu::TextureFormat::Bgra8Unorm, wgpu::TextureFormat::Depth32Float);
/// let mut renderer = Renderer::new(device, desc)?;
///
/// // Each frame, after `world.walk`:
/// let prepared = renderer.prepare(device, queue, world, frame)?;
/// // Begin a pass that clears to `prepared.clear_color()` and `desc.clear_depth()`.
/// renderer.draw(&prepared, pass, |_pass, _turn| {});
/// # Ok(()) }
/// ```
pub struct Renderer(Submitter);

impl fmt::Debug for Renderer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Renderer").field("desc", self.desc()).finish_non_exhaustive()
    }
}

impl Renderer {
    /// The features to open a device with: those of the adapter's that give merged submission and bindless
    /// textures. The renderer also works with none.
    pub fn wanted_features(adapter: &Adapter) -> Features {
        framewalk_gpu::wanted_features(adapter)
    }

    /// The limits to open a device with: wgpu's defaults, with room for bindless textures and the adapter's
    /// largest buffers. The renderer also works with the defaults.
    pub fn wanted_limits(adapter: &Adapter) -> Limits {
        framewalk_gpu::wanted_limits(adapter)
    }

    /// A renderer for passes like `desc`. Every later call must be given this device and its queue.
    ///
    /// # Errors
    /// If the device cannot draw or blend into such a pass.
    pub fn new(device: &Device, desc: RendererDesc) -> Result<Self, RenderError> {
        Submitter::new(device, desc).map(Self)
    }

    /// What it was made with, but with the [`Submission`] that the device allows.
    pub fn desc(&self) -> &RendererDesc {
        self.0.desc()
    }

    /// The device memory that its copy of the world takes, in bytes.
    pub fn resident_bytes(&self) -> u64 {
        self.0.resident_bytes()
    }

    /// Uploads what the device lacks of `world`, and makes `frame` ready to draw. It never waits for the GPU.
    /// If the frame has shadows, it submits the passes that draw their map.
    ///
    /// Any number of frames can be prepared and then drawn in one submission. The world may have changed since
    /// the walk: the picture is of the world as it was then.
    ///
    /// # Errors
    /// If the frame was walked in another world, or the device is lost or cannot hold the world, or the frame
    /// shows a material whose shader does not compile.
    pub fn prepare(
        &mut self,
        device: &Device,
        queue: &Queue,
        world: &World,
        frame: &Frame,
    ) -> Result<Prepared, RenderError> {
        self.prepare_debug(device, queue, world, frame, &DebugView::default())
    }

    /// Like [`prepare`](Self::prepare), but the picture shows the frame's workings.
    ///
    /// # Errors
    /// As for `prepare`, or if the view's camera is not valid.
    pub fn prepare_debug(
        &mut self,
        device: &Device,
        queue: &Queue,
        world: &World,
        frame: &Frame,
        view: &DebugView,
    ) -> Result<Prepared, RenderError> {
        self.prepare_all(device, queue, (world, frame), view, |_, _| {})
    }

    /// Like [`prepare`](Self::prepare), and host-drawn parts cast shadows too. `host_turns` is called for each in each of
    /// the sun's views, in a pass that is described by [`DepthDesc::SHADOWS`].
    ///
    /// # Errors
    /// As for `prepare`.
    pub fn prepare_with_casters(
        &mut self,
        device: &Device,
        queue: &Queue,
        world: &World,
        frame: &Frame,
        host_turns: impl FnMut(&mut RenderPass<'_>, &HostTurn),
    ) -> Result<Prepared, RenderError> {
        self.prepare_all(device, queue, (world, frame), &DebugView::default(), host_turns)
    }

    fn prepare_all(
        &mut self,
        device: &Device,
        queue: &Queue,
        (World { tables, .. }, frame): (&World, &Frame),
        view: &DebugView,
        mut host_turns: impl FnMut(&mut RenderPass<'_>, &HostTurn),
    ) -> Result<Prepared, RenderError> {
        let cascades = frame.sun.cascades();
        let cast = self.0.cast_shadows(device, queue, tables, cascades, |pass, turn| {
            host_turns(pass, &HostTurn::of(turn))
        })?;
        let shadows = cast.map(|(shadows, commands)| {
            queue.submit([commands]);
            shadows
        });
        self.0.prepare(device, queue, tables, &frame.recording, shadows, view).map(Prepared)
    }

    /// Like [`prepare`](Self::prepare), for a pass that has a depth attachment and no colour. Clear it to
    /// [`DepthDesc::clear_depth`], and [`draw`](Self::draw) as ever.
    ///
    /// It draws what writes depth: opaque and masked surfaces, and under retail rules the panels. Only the host-drawn
    /// parts that are not blended have turns.
    ///
    /// # Errors
    /// As for `prepare`, or if the device cannot draw into such a pass.
    pub fn prepare_depth(
        &mut self,
        device: &Device,
        queue: &Queue,
        world: &World,
        frame: &Frame,
        desc: &DepthDesc,
    ) -> Result<Prepared, RenderError> {
        self.0.prepare_depth(device, queue, &world.tables, &frame.recording, desc).map(Prepared)
    }

    /// Compiles a shader now, so that a fault shows at loading and not in the first frame that sees it.
    ///
    /// # Errors
    /// [`RenderError::Shader`], with the line of its first fault.
    pub fn check_shader(&self, device: &Device, shader: &Shader) -> Result<(), RenderError> {
        self.0.check_shader(device, shader)
    }

    /// Sets what every [`Shader`] reads with `frame_parameter`, such as the time, in the frames that are prepared from
    /// now on. They start at zero.
    pub fn set_frame_parameters(&mut self, parameters: [Vec4; 4]) {
        self.0.frame_parameters = parameters;
    }

    /// Records a frame into `pass`, over the whole of the pass's viewport.
    ///
    /// `host_turns` is called at the turn of each [host-drawn](crate::Mesh::host_drawn) part. It may set any
    /// pipeline, bind group and buffer; the renderer then sets its own again. The viewport and the scissor
    /// rectangle are the host's throughout.
    pub fn draw<'pass>(
        &self,
        prepared: &Prepared,
        pass: &mut RenderPass<'pass>,
        mut host_turns: impl FnMut(&mut RenderPass<'pass>, &HostTurn),
    ) {
        prepared.0.draw(pass, |pass, turn| host_turns(pass, &HostTurn::of(turn)));
    }

    // Hidden because only the benches and tests look inside.
    #[doc(hidden)]
    pub fn submitter(&self) -> &Submitter {
        &self.0
    }
}

/// A frame that is ready to [draw](Renderer::draw), any number of times.
///
/// It keeps what it shows on the device, whatever leaves the world, and drawing it needs no [`World`]. It can be
/// dropped as soon as it has been drawn: all that is kept until the GPU is done with it.
pub struct Prepared(framewalk_gpu::Prepared);

impl fmt::Debug for Prepared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Prepared").field("gpu_calls", &self.gpu_calls()).finish_non_exhaustive()
    }
}

impl Prepared {
    /// How many draw calls it makes, without the host's own.
    pub fn gpu_calls(&self) -> usize {
        self.0.gpu_calls()
    }

    /// What to clear the colour attachment to, in its own encoding: the fog's colour, or black.
    pub fn clear_color(&self) -> wgpu::Color {
        self.0.clear_color()
    }

    /// Whether it was written through mapped memory, and not through the queue.
    pub fn is_mapped(&self) -> bool {
        self.0.is_mapped()
    }
}

/// A host-drawn part whose turn has come. Under retail rules the depth buffer is right for it now, and may not
/// be later.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HostTurn {
    /// The [tag](crate::HostMesh::tag) of its mesh.
    pub tag: u64,
    /// Its object. A part of the sky has none.
    pub object: Option<ObjectId>,
    /// Its index in the object's [`Model::parts`](crate::Model::parts); 0 in the sky.
    pub part: usize,
    /// From its mesh's space to that of the camera's block, in metres.
    pub world_from_mesh: Affine3A,
    /// From its mesh's space to wgpu's clip space, in the renderer's depth convention.
    pub clip_from_mesh: Mat4,
    /// What its alpha is to be multiplied by: one minus its translucency.
    pub opacity: f32,
    /// The stage that it is drawn in, which under retail rules says whether the sun is on.
    pub stage: Stage,
    /// The camera's [clip plane](crate::Camera::clip_plane), in the space of its block and with a unit normal.
    /// The host must discard what is behind it. The sky has none.
    pub clip_plane: Option<Plane>,
}

impl HostTurn {
    fn of(turn: &Turn) -> Self {
        Self {
            tag: turn.tag,
            object: turn.part.map(|(identity, _)| ObjectId::of(identity)),
            part: turn.part.map_or(0, |(_, index)| index),
            world_from_mesh: turn.pose.affine(),
            clip_from_mesh: turn.clip_from_mesh,
            opacity: turn.pose.opacity(),
            stage: turn.stage,
            clip_plane: turn.clip_plane,
        }
    }
}
