//! The result of a walk, as a host reads it.

use framewalk_walk::{Command, Recording, TraceEvent, Walker};

/// What one camera sees.
#[derive(Default)]
pub struct Frame {
    pub(crate) recording: Recording,
    pub(crate) walker: Walker,
}

impl Frame {
    /// An empty frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// What to draw, in order.
    pub fn commands(&self) -> &[Command] {
        &self.recording.commands
    }

    /// Makes later walks record their [trace](Self::trace), or not.
    pub fn set_tracing(&mut self, on: bool) {
        self.walker.tracing = on;
    }

    /// The walk's decisions, if tracing was on.
    pub fn trace(&self) -> &[TraceEvent] {
        &self.recording.trace
    }

    #[doc(hidden)]
    pub fn recording(&self) -> &Recording {
        &self.recording
    }
}
