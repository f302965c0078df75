//! The buffer of a ring slot: persistently mapped on Vulkan, and filled through the queue elsewhere.

use std::num::NonZeroU64;

use wgpu::{Buffer, BufferDescriptor, BufferUsages, Device, Queue, WriteOnly};

use crate::RenderError;
use crate::error::{allocated, check_alive};

const LABEL: &str = "ring slots";
const USAGE: BufferUsages = BufferUsages::UNIFORM
    .union(BufferUsages::STORAGE)
    .union(BufferUsages::VERTEX)
    .union(BufferUsages::INDIRECT);

/// A buffer that the CPU writes and never reads.
pub(crate) struct SlotBuffer {
    // Unmapped before the buffer is dropped.
    mapping: Option<vulkan::Mapping>,
    pub buffer: Buffer,
}

impl SlotBuffer {
    pub fn new(device: &Device, size: u64, staged: bool) -> Result<Self, RenderError> {
        // hal goes on making buffers for a device that wgpu holds lost.
        check_alive(device)?;
        if !staged && let Some((mapping, buffer)) = vulkan::Mapping::new(device, size)? {
            return Ok(Self { mapping: Some(mapping), buffer });
        }
        let usage = USAGE | BufferUsages::COPY_DST;
        let desc = BufferDescriptor { label: Some(LABEL), size, usage, mapped_at_creation: false };
        Ok(Self { mapping: None, buffer: allocated(device, LABEL, || device.create_buffer(&desc))? })
    }

    pub fn is_mapped(&self) -> bool {
        self.mapping.is_some()
    }

    /// Writes `sections` end to end from the start. The ring lends `&mut self` only while no submission
    /// can read the buffer.
    pub fn write(&mut self, queue: &Queue, sections: &[&[u8]]) -> Result<(), RenderError> {
        let copy = |mut rest: WriteOnly<[u8]>| {
            for section in sections {
                rest.split_off(..section.len()).expect("the slot is large enough").copy_from_slice(section);
            }
        };
        let written = match &mut self.mapping {
            Some(mapping) => mapping.write(copy),
            None => NonZeroU64::new(sections.iter().map(|section| section.len() as u64).sum())
                .and_then(|size| queue.write_buffer_with(&self.buffer, 0, size))
                .map(|mut staging| copy(staging.slice(..))),
        };
        written.ok_or(RenderError::DeviceLost)
    }
}

// The platforms where wgpu has its Vulkan back end.
#[cfg(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd"))]
#[expect(unsafe_code, reason = "wgpu's safe API cannot submit a buffer that is mapped")]
mod vulkan {
    use std::mem::ManuallyDrop;
    use std::ptr::NonNull;

    use wgpu::hal::api::Vulkan;
    use wgpu::hal::{self, Device as _};
    use wgpu::{Buffer, BufferDescriptor, BufferUses, Device, WriteOnly};

    use super::{LABEL, USAGE};
    use crate::RenderError;

    /// All of a buffer's memory. It may be write-combined, where a read takes a microsecond.
    pub struct Mapping {
        device: Device,
        buffer: Buffer,
        bytes: NonNull<[u8]>,
        /// It is never signalled. Reading it asks the driver whether the device is lost, and allocates nothing.
        probe: ManuallyDrop<hal::vulkan::Fence>,
    }

    // SAFETY: mapped memory belongs to no thread, and this is the only pointer to it.
    unsafe impl Send for Mapping {}
    // SAFETY: the pointer is used only through `&mut self`.
    unsafe impl Sync for Mapping {}

    impl Mapping {
        /// A new mapped buffer of at most the device's largest size, or `None` on another back end, or if its
        /// memory is not coherent. The queue then fills the slot, and does the flushing.
        pub fn new(device: &Device, size: u64) -> Result<Option<(Self, Buffer)>, RenderError> {
            Self::new_if(device, size, |mapping| mapping.is_coherent)
        }

        fn new_if(
            device: &Device,
            size: u64,
            is_usable: fn(&hal::BufferMapping) -> bool,
        ) -> Result<Option<(Self, Buffer)>, RenderError> {
            // SAFETY: the device is not destroyed through the handle.
            let Some(raw_device) = (unsafe { device.as_hal::<Vulkan>() }) else { return Ok(None) };
            let failed = |error| match error {
                hal::DeviceError::OutOfMemory => RenderError::OutOfMemory(LABEL),
                _ => RenderError::DeviceLost,
            };
            let usage = BufferUses::MAP_WRITE
                | BufferUses::UNIFORM
                | BufferUses::STORAGE_READ_ONLY
                | BufferUses::VERTEX
                | BufferUses::INDIRECT;
            let (label, memory_flags) = (Some(LABEL), hal::MemoryFlags::PREFER_COHERENT);
            // SAFETY: the size is above 0 and within the device's limit, and the whole buffer is mapped once.
            // A buffer that is not kept is unmapped and destroyed before anything has used it.
            let (raw, start, probe) = unsafe {
                let desc = hal::BufferDescriptor { label, size, usage, memory_flags };
                let raw = raw_device.create_buffer(&desc).map_err(failed)?;
                let kept = raw_device.map_buffer(&raw, 0..size).and_then(|mapping| {
                    let probe = is_usable(&mapping).then(|| raw_device.create_fence()).transpose();
                    if !matches!(probe, Ok(Some(_))) {
                        raw_device.unmap_buffer(&raw);
                    }
                    Ok(probe?.map(|probe| (mapping.ptr, ManuallyDrop::new(probe))))
                });
                match kept {
                    Ok(Some((start, probe))) => (raw, start, probe),
                    other => {
                        raw_device.destroy_buffer(raw);
                        return other.map(|_| None).map_err(failed);
                    }
                }
            };
            drop(raw_device);
            let desc = BufferDescriptor { label, size, usage: USAGE, mapped_at_creation: false };
            // SAFETY: `start` points at `size` writable bytes. wgpu takes a buffer of this device that
            // matches `desc` and is initialised, as it now is.
            let buffer = unsafe {
                start.write_bytes(0, size as usize);
                device.create_buffer_from_hal::<Vulkan>(raw, &desc)
            };
            let bytes = NonNull::slice_from_raw_parts(start, size as usize);
            Ok(Some((Self { device: device.clone(), buffer: buffer.clone(), bytes, probe }, buffer)))
        }

        /// Lends out the memory, unless the device is lost.
        pub fn write(&mut self, write: impl FnOnce(WriteOnly<[u8]>)) -> Option<()> {
            // SAFETY: the fence is this device's, and the device is not destroyed through the handle.
            unsafe { self.device.as_hal::<Vulkan>()?.get_fence_value(&self.probe) }.ok()?;
            // SAFETY: the buffer is not destroyed through the handle.
            let _alive = unsafe { self.buffer.as_hal::<Vulkan>() }?;
            // SAFETY: wgpu cannot free the memory while the guard lives, `&mut self` keeps other threads
            // out, and the ring's fence keeps the GPU out.
            write(unsafe { WriteOnly::new(self.bytes) });
            Some(())
        }
    }

    impl Drop for Mapping {
        fn drop(&mut self) {
            // SAFETY: the buffer is this device's and is mapped. No submission uses the fence. Neither it nor the
            // pointer is used again.
            unsafe {
                let Some(device) = self.device.as_hal::<Vulkan>() else { return };
                device.destroy_fence(ManuallyDrop::take(&mut self.probe));
                if let Some(buffer) = self.buffer.as_hal::<Vulkan>() {
                    device.unmap_buffer(&buffer);
                }
            }
        }
    }

    /// wgpu's allocator takes only coherent memory for now, so no driver can be made to give any other.
    #[test]
    fn memory_that_is_not_coherent_is_left_to_the_queue() {
        let gpu = crate::offscreen::Headless::open().unwrap();
        let is_vulkan = gpu.adapter.get_info().backend == wgpu::Backend::Vulkan;
        assert_eq!(Mapping::new(&gpu.device, 256).unwrap().is_some(), is_vulkan);
        assert!(Mapping::new_if(&gpu.device, 256, |_| false).unwrap().is_none());
    }
}

#[cfg(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")))]
mod vulkan {
    pub enum Mapping {}

    impl Mapping {
        pub fn new(_: &wgpu::Device, _: u64) -> Result<Option<(Self, wgpu::Buffer)>, crate::RenderError> {
            Ok(None)
        }

        pub fn write(&mut self, _: impl FnOnce(wgpu::WriteOnly<[u8]>)) -> Option<()> {
            match *self {}
        }
    }
}
