//! Drawing frames with wgpu.
