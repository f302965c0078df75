//! GPU zones for the Tracy profiler. Without the `tracy` feature, a submission is just the queue's.

use wgpu::{CommandBuffer, Device, Features, Queue};

/// What a device needs for GPU zones.
pub(crate) const TIMESTAMP_FEATURES: Features = match cfg!(feature = "tracy") {
    true => Features::TIMESTAMP_QUERY.union(Features::TIMESTAMP_QUERY_INSIDE_ENCODERS),
    false => Features::empty(),
};

/// A queue whose command buffers are zones while a profiler is connected, if its device has timestamps.
pub struct ZonedQueue {
    queue: Queue,
    #[cfg(feature = "tracy")]
    clock: Option<tracy::Clock>,
}

impl ZonedQueue {
    /// With the `tracy` feature it waits for the GPU once, to compare its clock with the CPU's.
    #[cfg_attr(not(feature = "tracy"), expect(unused_variables))]
    pub fn new(device: &Device, queue: &Queue) -> Self {
        Self {
            queue: queue.clone(),
            #[cfg(feature = "tracy")]
            clock: tracy::Clock::new(device, queue),
        }
    }

    /// Makes one submission of command buffers, each with the name of its zone.
    pub fn submit<const N: usize>(&self, zones: [(&str, CommandBuffer); N]) {
        framewalk_jobs::zone!("submit");
        #[cfg(feature = "tracy")]
        if let Some(clock) = &self.clock
            && framewalk_jobs::profile::tracy_client::Client::is_connected()
        {
            self.queue.submit(clock.timed(zones));
            return;
        }
        self.queue.submit(zones.map(|(_, commands)| commands));
    }
}

#[cfg(feature = "tracy")]
mod tracy {
    use framewalk_jobs::profile::tracy_client::{Client, GpuContext, GpuContextType};
    use wgpu::{BufferUsages, CommandBuffer, Device, Queue};

    /// A device's timeline in the profiler.
    pub struct Clock {
        device: Device,
        context: GpuContext,
    }

    impl Clock {
        pub fn new(device: &Device, queue: &Queue) -> Option<Self> {
            if !device.features().contains(super::TIMESTAMP_FEATURES) {
                return None;
            }
            let (sender, now) = std::sync::mpsc::channel();
            queue.submit(stamped(device, [], move |ticks| _ = sender.send(ticks[0])));
            crate::wait_for(device, queue).ok()?;
            let (name, period) = (device.adapter_info().name, queue.get_timestamp_period());
            let context = Client::start().new_gpu_context(
                Some(&name),
                context_type(device.adapter_info().backend),
                now.recv().ok()?,
                period,
            );
            Some(Self { device: device.clone(), context: context.ok()? })
        }

        /// The command buffers, among others that time them and tell the profiler.
        pub fn timed<const N: usize>(&self, zones: [(&str, CommandBuffer); N]) -> Vec<CommandBuffer> {
            let spans = zones.each_ref().map(|(name, _)| {
                let span = self.context.span_alloc(name, "", file!(), line!());
                span.ok().map(|mut span| {
                    span.end_zone();
                    span
                })
            });
            stamped(&self.device, zones.map(|(_, commands)| commands), move |ticks| {
                for (span, ends) in spans.iter().zip(ticks.windows(2)) {
                    let Some(span) = span else { continue };
                    span.upload_timestamp_start(ends[0]);
                    span.upload_timestamp_end(ends[1]);
                }
            })
        }
    }

    /// The profiler refuses the type `Invalid`, and its client has none for Metal, which therefore goes as Vulkan.
    fn context_type(backend: wgpu::Backend) -> GpuContextType {
        match backend {
            wgpu::Backend::Dx12 => GpuContextType::Direct3D12,
            wgpu::Backend::Gl => GpuContextType::OpenGL,
            _ => GpuContextType::Vulkan,
        }
    }

    /// Puts a timestamp before each command buffer and one after the last. `report` gets them once the
    /// submission is done.
    fn stamped<const N: usize>(
        device: &Device,
        commands: [CommandBuffer; N],
        report: impl FnOnce(&[i64]) + Send + 'static,
    ) -> Vec<CommandBuffer> {
        let (label, count) = (Some("GPU zones"), N as u32 + 1);
        let queries = device.create_query_set(&wgpu::QuerySetDescriptor {
            label,
            ty: wgpu::QueryType::Timestamp,
            count,
        });
        let size = u64::from(count * wgpu::QUERY_SIZE);
        let [resolved, readable] = [
            BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC,
            BufferUsages::COPY_DST | BufferUsages::MAP_READ,
        ]
        .map(|usage| {
            device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false })
        });
        let stamp = |index| {
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.write_timestamp(&queries, index);
            encoder
        };
        let mut all: Vec<_> =
            (0..).zip(commands).flat_map(|(index, commands)| [stamp(index).finish(), commands]).collect();

        let mut last = stamp(count - 1);
        last.resolve_query_set(&queries, 0..count, &resolved, 0);
        last.copy_buffer_to_buffer(&resolved, 0, &readable, 0, size);
        last.map_buffer_on_submit(&readable.clone(), wgpu::MapMode::Read, .., move |_| {
            if let Ok(bytes) = readable.get_mapped_range(..) {
                report(bytemuck::cast_slice(&bytes));
            }
        });
        all.push(last.finish());
        all
    }
}
