//! GPU buffers of rows, which grow up to the device's limit.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use range_alloc::RangeAllocator;
use wgpu::{Buffer, BufferDescriptor, BufferUsages, Device, Queue};

use crate::RenderError;
use crate::error::allocated;

const FIRST_ROWS: u32 = 4096;

/// Rows at places that the caller chooses.
pub(crate) struct Table<T> {
    pub buffer: Buffer,
    /// What it holds, as errors name it.
    what: &'static str,
    max_rows: u32,
    row: PhantomData<T>,
}

impl<T: Pod> Table<T> {
    const ROW: u64 = size_of::<T>() as u64;

    pub fn new(device: &Device, what: &'static str, usage: BufferUsages) -> Result<Self, RenderError> {
        let limits = device.limits();
        let bound = usage.contains(BufferUsages::STORAGE).then_some(limits.max_storage_buffer_binding_size);
        let max_bytes = limits.max_buffer_size.min(bound.unwrap_or(u64::MAX));
        // A base vertex is signed, and the top bit of a part's row marks a pose.
        let max_rows = (max_bytes / Self::ROW).min(i32::MAX as u64) as u32;
        let usage = usage | BufferUsages::COPY_SRC | BufferUsages::COPY_DST;
        let buffer = Self::create(device, what, usage, FIRST_ROWS.min(max_rows))?;
        Ok(Self { buffer, what, max_rows, row: PhantomData })
    }

    fn create(
        device: &Device,
        what: &'static str,
        usage: BufferUsages,
        rows: u32,
    ) -> Result<Buffer, RenderError> {
        let size = u64::from(rows) * Self::ROW;
        let desc = BufferDescriptor { label: Some(what), size, usage, mapped_at_creation: false };
        allocated(device, what, || device.create_buffer(&desc))
    }

    fn capacity(&self) -> u32 {
        (self.buffer.size() / Self::ROW) as u32
    }

    /// Makes room for `rows` in all. A frame that was prepared before keeps the old buffer.
    fn reserve(&mut self, device: &Device, queue: &Queue, rows: u64) -> Result<(), RenderError> {
        if rows > self.capacity().into() {
            RenderError::check_limit(self.what, rows, self.max_rows.into())?;
            let rows = (self.capacity() * 2).clamp(rows as u32, self.max_rows);
            let grown = Self::create(device, self.what, self.buffer.usage(), rows)?;
            let mut encoder = device.create_command_encoder(&Default::default());
            encoder.copy_buffer_to_buffer(&self.buffer, 0, &grown, 0, self.buffer.size());
            // Submitted now, so that the copy comes after the writes so far and before those to come.
            queue.submit([encoder.finish()]);
            self.buffer = grown;
        }
        Ok(())
    }

    pub fn write(
        &mut self,
        device: &Device,
        queue: &Queue,
        first: u32,
        rows: &[T],
    ) -> Result<(), RenderError> {
        self.reserve(device, queue, u64::from(first) + rows.len() as u64)?;
        queue.write_buffer(&self.buffer, u64::from(first) * Self::ROW, bytemuck::cast_slice(rows));
        Ok(())
    }
}

/// Rows at places that it chooses.
pub(crate) struct Pool<T> {
    pub table: Table<T>,
    free: RangeAllocator<u32>,
}

impl<T: Pod> Pool<T> {
    pub fn new(device: &Device, what: &'static str, usage: BufferUsages) -> Result<Self, RenderError> {
        let table = Table::new(device, what, usage)?;
        Ok(Self { free: RangeAllocator::new(0..table.capacity()), table })
    }

    pub fn insert(&mut self, device: &Device, queue: &Queue, rows: &[T]) -> Result<Range<u32>, RenderError> {
        if rows.is_empty() {
            return Ok(0..0);
        }
        let range = loop {
            if let Ok(range) = self.free.allocate_range(rows.len() as u32) {
                break range;
            }
            let used = self.free.allocated_ranges().last().map_or(0, |range| range.end);
            self.table.reserve(device, queue, u64::from(used) + rows.len() as u64)?;
            self.free.grow_to(self.table.capacity());
        };
        self.table.write(device, queue, range.start, rows)?;
        Ok(range)
    }

    pub fn remove(&mut self, rows: Range<u32>) {
        if !rows.is_empty() {
            self.free.free_range(rows);
        }
    }
}
