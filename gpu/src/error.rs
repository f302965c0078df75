//! Why a frame cannot be drawn.

use std::sync::mpsc;
use std::time::Instant;

use framewalk_walk::Invalid;
use wgpu::{Device, ErrorFilter, Queue};

/// Why a renderer cannot be made, or a frame prepared. Nothing is lost: once the cause is gone, the next
/// call succeeds.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RenderError {
    /// The frame is of another world.
    #[error("the frame was walked in another world; give that world, or walk the frame again in this one")]
    StaleFrame,
    /// The device cannot draw into the pass that was described.
    #[error("the device cannot draw into this target; choose other formats or another sample count: {0}")]
    UnsupportedTarget(String),
    /// The world or the frame is past one of the device's limits.
    #[error(
        "{what}: {needed} are needed and the device allows {limit}; \
         open it with the renderer's wanted limits, or keep less of the world loaded"
    )]
    PastLimit {
        /// What there is too much of, with its unit.
        what: &'static str,
        /// How much is needed.
        needed: u64,
        /// How much the device allows.
        limit: u64,
    },
    /// The device has no memory left.
    #[error("the device has no memory left for more {0}; keep less of the world loaded")]
    OutOfMemory(&'static str),
    /// The device is lost or destroyed.
    #[error("the device is lost; open another and make a new renderer, which takes the same world")]
    DeviceLost,
    /// A material's shader does not compile.
    #[error("the shader {name}, line {line}: {message}")]
    #[non_exhaustive]
    Shader {
        /// Its [name](framewalk_walk::Shader::name).
        name: String,
        /// The line of its own source, counted from 1.
        line: u32,
        /// What is wrong there.
        message: String,
    },
    /// The camera of a [`DebugView`](crate::DebugView) is not valid.
    #[error("the debug camera: {0}")]
    DebugCamera(#[from] Invalid),
}

impl RenderError {
    pub(crate) fn check_limit(what: &'static str, needed: u64, limit: u64) -> Result<(), Self> {
        if needed <= limit { Ok(()) } else { Err(Self::PastLimit { what, needed, limit }) }
    }
}

/// Runs `create`, and gives its error of one kind to the caller and not to the device's handler, which panics.
pub(crate) fn caught<T>(
    device: &Device,
    filter: ErrorFilter,
    create: impl FnOnce() -> T,
) -> Result<T, wgpu::Error> {
    let scope = device.push_error_scope(filter);
    let created = create();
    pollster::block_on(scope.pop()).map_or(Ok(created), Err)
}

/// Runs `create`, which compiles a shader or a pipeline. The inner error says why the device refused that.
pub(crate) fn compiled<T>(
    device: &Device,
    create: impl FnOnce() -> T,
) -> Result<Result<T, wgpu::Error>, RenderError> {
    // A shader that the back end's compiler refuses is an internal error.
    let created = caught(device, ErrorFilter::Validation, || caught(device, ErrorFilter::Internal, create));
    check_alive(device).map(|()| created.flatten())
}

/// Runs `create`, which takes device memory for `what`.
pub(crate) fn allocated<T>(
    device: &Device,
    what: &'static str,
    create: impl FnOnce() -> T,
) -> Result<T, RenderError> {
    let created =
        caught(device, ErrorFilter::OutOfMemory, create).map_err(|_| RenderError::OutOfMemory(what))?;
    // A lost device reports nothing here, but writing to what it made would panic.
    check_alive(device).map(|()| created)
}

/// Waits until all that was submitted is done and its callbacks have run.
///
/// [`Device::poll`] panics when the driver reports a lost device, and [`Queue::submit`] does not. So this checks by
/// empty submissions, and sleeps between them for 1/32 of the time that it has waited so far.
///
/// # Errors
/// If the device is lost.
pub fn wait_for(device: &Device, queue: &Queue) -> Result<(), RenderError> {
    let (start, (finished, finish)) = (Instant::now(), mpsc::channel());
    queue.on_submitted_work_done(move || _ = finished.send(()));
    loop {
        queue.submit([]);
        let is_done = finish.try_recv().is_ok();
        // A lost device may have run the callback without doing the work.
        check_alive(device)?;
        if is_done {
            return Ok(());
        }
        std::thread::sleep(start.elapsed() / 32);
    }
}

/// Fails if wgpu knows that the device is lost. The device's one callback for that is the host's, so this tries to
/// map a buffer instead.
pub(crate) fn check_alive(device: &Device) -> Result<(), RenderError> {
    let usage = wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC;
    let desc = wgpu::BufferDescriptor { label: None, size: 4, usage, mapped_at_creation: true };
    let probe = caught(device, ErrorFilter::OutOfMemory, || device.create_buffer(&desc));
    let probe = probe.map_err(|_| RenderError::OutOfMemory("buffers"))?;
    probe.get_mapped_range_mut(..).map(drop).map_err(|_| RenderError::DeviceLost)
}
