//! How long the stages of a frame take.

use std::time::{Duration, Instant};

use framewalk::Timings;

/// The overlay's figures are means over this long, so that they can be read.
const PERIOD: Duration = Duration::from_millis(500);

/// A stretch of the viewer's frame, on its own thread.
#[derive(Clone, Copy)]
pub enum Lap {
    Update,
    Root,
    FrontHalf,
    SerialWalk,
    Prepare,
    Record,
    Overlay,
    Present,
}

/// By [`Lap`].
pub const LAP_NAMES: [&str; 8] = [
    "move and update",
    "root",
    "front half",
    "serial walk",
    "prepare",
    "record",
    "overlay",
    "present and wait",
];

pub struct Times {
    /// The mean of each [`Lap`] over the last period.
    pub means: [Duration; LAP_NAMES.len()],
    /// From one frame to the next, likewise.
    pub frame: Duration,
    sums: [Duration; LAP_NAMES.len()],
    frames: u32,
    period_start: Instant,
    lap_start: Instant,
}

impl Times {
    pub fn new() -> Self {
        let (now, none) = (Instant::now(), [Duration::ZERO; _]);
        Self { means: none, frame: Duration::ZERO, sums: none, frames: 0, period_start: now, lap_start: now }
    }

    /// Counts the time since the last lap ended as `lap`'s.
    pub fn end(&mut self, lap: Lap) {
        let start = std::mem::replace(&mut self.lap_start, Instant::now());
        self.sums[lap as usize] += self.lap_start - start;
    }

    /// Ends the walk, which times its own steps.
    pub fn end_walk(&mut self, walk: Timings) {
        for (lap, time) in
            [(Lap::Root, walk.root), (Lap::FrontHalf, walk.front_half), (Lap::SerialWalk, walk.serial)]
        {
            self.sums[lap as usize] += time;
        }
        self.lap_start = Instant::now();
    }

    pub fn end_frame(&mut self) {
        self.frames += 1;
        let period = self.period_start.elapsed();
        if period >= PERIOD {
            *self = Self {
                means: self.sums.map(|sum| sum / self.frames),
                frame: period / self.frames,
                ..Self::new()
            };
        }
    }
}
