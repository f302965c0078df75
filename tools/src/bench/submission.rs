//! Merged submission against direct, and whole frames against the regrouping renderer's.

use std::time::{Duration, Instant};

use anyhow::Result;
use framewalk::wgpu::{CommandBuffer, InstanceFlags};
use framewalk::{Camera, DebugView, RendererDesc, Rules, Submission, World};
use framewalk_gpu::offscreen::{Headless, Target};
use framewalk_gpu::profile::ZonedQueue;
use framewalk_gpu::{Prepared, Shadows, Submitter};
use framewalk_jobs::zone;
use framewalk_walk::light::SunViews;
use framewalk_walk::{Recording, Walker};

use super::figures::Figures;
use super::regroup::Regrouper;
use super::sampler::{Sampler, timed};
use super::walks::steady_allocations;

/// One adapter, opened without and with wgpu's validation of indirect draws.
pub struct Devices {
    plain: Headless,
    validating: Headless,
}

impl Devices {
    pub fn open() -> Result<Self> {
        Ok(Self {
            plain: Headless::open_with(InstanceFlags::empty())?,
            validating: Headless::open_with(InstanceFlags::VALIDATION_INDIRECT_CALL)?,
        })
    }
}

pub fn measure(
    devices: &Devices,
    world: &World,
    other: Option<&World>,
    sampler: Sampler,
    figures: &mut Figures,
) -> Result<()> {
    const MERGED: usize = 0;
    const DIRECT: usize = 1;
    const VALIDATED: usize = 2;
    const REGROUPED: usize = 3;
    const OTHER: usize = 4;
    let mut paths = vec![
        RenderPath::new(&devices.plain, world, Submission::Merged, None)?,
        RenderPath::new(&devices.plain, world, Submission::Direct, None)?,
        RenderPath::new(&devices.validating, world, Submission::Merged, None)?,
        RenderPath::new(&devices.plain, world, Submission::Merged, Some(Regrouper::default()))?,
    ];
    figures.add("adapter", devices.plain.adapter.get_info().name);
    for (key, path) in [("gpu_calls", MERGED), ("regrouped_gpu_calls", REGROUPED)] {
        let calls =
            sampler.cameras.iter().map(|camera| Ok(paths[path].walk_and_prepare(camera)?.gpu_calls()));
        figures.add_medians(key, calls.collect::<Result<Vec<_>>>()?);
    }

    let mut submissions =
        vec![("submit_us", MERGED), ("direct_submit_us", DIRECT), ("validated_submit_us", VALIDATED)];
    if let Some(other) = other {
        paths.push(RenderPath::new(&devices.plain, other, Submission::Merged, None)?);
        submissions.push(("other_submit_us", OTHER));
    }
    sampler.sample(&submissions, figures, |path, camera| paths[path].time_submission(camera))?;
    let has_shadows = world.settings().shadows && world.settings().rules == Rules::Modern;
    if has_shadows {
        sampler
            .sample(&[("sun_submit_us", MERGED)], figures, |path, camera| paths[path].time_shadows(camera))?;
    }
    let to_the_ring = |camera: &Camera| paths[MERGED].walk_and_prepare(camera).map(drop);
    figures.add("prepared_allocations", steady_allocations(sampler.cameras, to_the_ring)?);

    // A frame on a software driver is long, and leaves nothing in the caches for the next.
    let mut frames = vec![("frame_us", (MERGED, false)), ("regrouped_frame_us", (REGROUPED, false))];
    if has_shadows {
        frames.push(("shadowed_frame_us", (MERGED, true)));
    }
    Sampler { lead_in: false, ..sampler }
        .sample(&frames, figures, |(path, with_shadows), camera| paths[path].time_frame(camera, with_shadows))
}

/// One way from a camera to pixels.
struct RenderPath<'a> {
    gpu: &'a Headless,
    world: &'a World,
    walker: Walker,
    recording: Recording,
    sun: SunViews,
    regrouper: Option<Regrouper>,
    submitter: Submitter,
    target: Target,
    queue: ZonedQueue,
}

impl<'a> RenderPath<'a> {
    fn new(
        gpu: &'a Headless,
        world: &'a World,
        submission: Submission,
        regrouper: Option<Regrouper>,
    ) -> Result<Self> {
        let mut desc = RendererDesc::default();
        (desc.submission, desc.reversed_depth) = (submission, true);
        let (submitter, target) = (Submitter::new(&gpu.device, desc)?, Target::new(gpu, [1, 1], &desc)?);
        let (walker, recording, sun) = Default::default();
        Ok(Self {
            gpu,
            world,
            walker,
            recording,
            sun,
            regrouper,
            submitter,
            target,
            queue: ZonedQueue::new(&gpu.device, &gpu.queue),
        })
    }

    /// The CPU's time from `prepare` to `finish`. The commands are dropped, so no driver thread competes.
    fn time_submission(&mut self, camera: &Camera) -> Result<Duration> {
        self.fit_target(camera)?;
        self.walk(camera)?;
        let start = Instant::now();
        let prepared = self.prepare(None)?;
        let _commands = self.record(&prepared);
        let time = start.elapsed();
        self.complete([])?;
        Ok(time)
    }

    /// The same for the sun's views.
    fn time_shadows(&mut self, camera: &Camera) -> Result<Duration> {
        self.walk(camera)?;
        let (Headless { device, queue, .. }, tables) = (self.gpu, self.world.tables());
        self.world.walk_sun(&self.walker, &self.recording, &mut self.sun);
        let start = Instant::now();
        let cast = self.submitter.cast_shadows(device, queue, tables, self.sun.cascades(), |_, _| {})?;
        let time = start.elapsed();
        drop(cast);
        self.complete([])?;
        Ok(time)
    }

    /// The time from the walk's start until the GPU has finished.
    fn time_frame(&mut self, camera: &Camera, with_shadows: bool) -> Result<Duration> {
        self.fit_target(camera)?;
        let (Headless { device, queue, .. }, tables) = (self.gpu, self.world.tables());
        let mut sun = std::mem::take(&mut self.sun);
        sun.clear();
        let time = timed(|| {
            self.walk(camera)?;
            if with_shadows {
                self.world.walk_sun(&self.walker, &self.recording, &mut sun);
            }
            let cast = self.submitter.cast_shadows(device, queue, tables, sun.cascades(), |_, _| {})?;
            let shadows = cast.map(|(shadows, commands)| {
                self.queue.submit([("shadows", commands)]);
                shadows
            });
            let prepared = self.prepare(shadows)?;
            let name = if self.regrouper.is_some() { "regrouped frame" } else { "frame" };
            self.complete([(name, self.record(&prepared))])
        });
        self.sun = sun;
        time
    }

    fn fit_target(&mut self, camera: &Camera) -> Result<()> {
        if self.target.size() != camera.viewport {
            self.target = Target::new(self.gpu, camera.viewport, self.submitter.desc())?;
            // Its memory is first touched here, and not in a frame that is timed.
            self.complete([("clear", self.target.record(Default::default(), |_| {}))])?;
        }
        Ok(())
    }

    fn walk_and_prepare(&mut self, camera: &Camera) -> Result<Prepared> {
        self.walk(camera)?;
        self.prepare(None)
    }

    fn walk(&mut self, camera: &Camera) -> Result<()> {
        Ok(self.walker.walk(self.world.tables(), self.world.workers(), camera, &mut self.recording)?)
    }

    fn prepare(&mut self, shadows: Option<Shadows>) -> Result<Prepared> {
        self.regrouper.iter_mut().for_each(|regrouper| regrouper.regroup(&mut self.recording));
        let Headless { device, queue, .. } = self.gpu;
        Ok(self.submitter.prepare(
            device,
            queue,
            self.world.tables(),
            &self.recording,
            shadows,
            &DebugView::default(),
        )?)
    }

    fn record(&self, prepared: &Prepared) -> CommandBuffer {
        self.target.record(prepared.clear_color(), |pass| prepared.draw(pass, |_, _| {}))
    }

    /// Submits the commands, with any uploads that wait, and waits for the GPU.
    fn complete<const N: usize>(&self, commands: [(&str, CommandBuffer); N]) -> Result<()> {
        self.queue.submit(commands);
        zone!("wait for the GPU");
        framewalk_gpu::wait_for(&self.gpu.device, &self.gpu.queue)?;
        Ok(())
    }
}
