//! Interleaved sampling: the contenders take turns at each pose, so that noise falls on all alike.

use std::time::{Duration, Instant};

use anyhow::Result;
use framewalk::Camera;
use framewalk_jobs::profile;

use super::figures::{Figures, median};

/// Between frames at 60 Hz: long enough for workers to sleep and for the core to slow down.
const COLD_PAUSE: Duration = Duration::from_millis(16);
const LEAST_ROUNDS: usize = 3;
/// A long run keeps the samples of its last rounds.
const KEPT_ROUNDS: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Sampler<'a> {
    pub cameras: &'a [Camera],
    pub duration: Duration,
    pub cold: bool,
    /// Whether each sample follows an untimed frame of its own, and so finds the caches as that left them
    /// and not as another contender did.
    pub lead_in: bool,
}

impl Sampler<'_> {
    /// Adds each contender's median time at each pose to `figures`, under its key. `frame` runs a contender
    /// once, and says how long the part that counts took.
    pub fn sample<C: Copy>(
        self,
        contenders: &[(&'static str, C)],
        figures: &mut Figures,
        mut frame: impl FnMut(C, &Camera) -> Result<Duration>,
    ) -> Result<()> {
        let mut frame = |contender, camera| frame(contender, camera).inspect(|_| profile::frame_mark());
        for camera in self.cameras {
            contenders.iter().try_for_each(|&(_, contender)| frame(contender, camera).map(drop))?;
        }
        let mut samples = vec![vec![Vec::new(); self.cameras.len()]; contenders.len()];
        let mut turns: Vec<_> = contenders.iter().zip(&mut samples).collect();
        let (start, mut round) = (Instant::now(), 0);
        while round < LEAST_ROUNDS || start.elapsed() < self.duration {
            for (pose, camera) in self.cameras.iter().enumerate() {
                for &mut (&(_, contender), ref mut by_pose) in &mut turns {
                    if self.lead_in {
                        frame(contender, camera)?;
                    }
                    if self.cold {
                        std::thread::sleep(COLD_PAUSE);
                    }
                    let time = frame(contender, camera)?;
                    match by_pose[pose].get_mut(round % KEPT_ROUNDS) {
                        Some(oldest) => *oldest = time,
                        None => by_pose[pose].push(time),
                    }
                }
            }
            // Whoever comes first to a pose finds it coldest.
            turns.rotate_left(1);
            round += 1;
        }
        for (&(key, _), by_pose) in contenders.iter().zip(samples) {
            figures.add_medians(key, by_pose.into_iter().map(|times| median(times).as_nanos() as f64 / 1e3));
        }
        Ok(())
    }
}

pub fn timed(call: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    call()?;
    Ok(start.elapsed())
}
