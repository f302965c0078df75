//! The walk on all threads, on one, and under retail rules the reference walk; and the walk of the world of `--against`.

use std::time::Duration;

use anyhow::Result;
use framewalk::{Camera, Rules, Timings, World};
use framewalk_fixtures::reference;
use framewalk_jobs::{Workers, zone};
use framewalk_walk::light::SunViews;
use framewalk_walk::{Recording, Walker};

use super::figures::{Figures, median};
use super::heap;
use super::sampler::{Sampler, timed};
use crate::report::warn;

/// How many frames of each pose have their allocations counted.
const COUNTED_FRAMES: usize = 5;

#[derive(Clone, Copy, PartialEq)]
enum Walk {
    Shared,
    Serial,
    Reference,
    /// That of the other world.
    Other,
    /// The sun's views, after the camera's walk.
    Sun,
}

/// A walk, and the one step of it that is timed, if not all are.
type Contender = (Walk, Option<fn(Timings) -> Duration>);

const WHOLE_WALKS: [(&str, Contender); 5] = [
    ("walk_us", (Walk::Shared, None)),
    ("serial_us", (Walk::Serial, None)),
    ("reference_us", (Walk::Reference, None)),
    ("other_walk_us", (Walk::Other, None)),
    ("sun_walk_us", (Walk::Sun, None)),
];
const STEPS: [(&str, Contender); 4] = [
    ("root_us", (Walk::Serial, Some(|steps| steps.root))),
    ("front_half_us", (Walk::Shared, Some(|steps| steps.front_half))),
    ("serial_front_half_us", (Walk::Serial, Some(|steps| steps.front_half))),
    ("join_us", (Walk::Serial, Some(|steps| steps.serial))),
];

/// The walks share their scratch and output, so that none is favoured by where its memory lies.
struct Walks<'a> {
    world: &'a World,
    /// Its scratch is its own, since that is sized to a world.
    other: Option<(&'a World, Walker, Recording)>,
    no_helpers: Workers,
    walker: Walker,
    reference: reference::Walk,
    recording: Recording,
    sun: SunViews,
}

pub fn measure(world: &World, other: Option<&World>, sampler: Sampler, figures: &mut Figures) -> Result<()> {
    let (walker, reference, recording, sun) = Default::default();
    let with_scratch = other.map(|other| (other, Walker::default(), Recording::default()));
    let mut walks =
        Walks { world, other: with_scratch, no_helpers: Workers::new(1), walker, reference, recording, sun };
    let hash = walks.hash(Walk::Shared, sampler.cameras)?;
    let applies = |walk: Walk| match walk {
        // The reference walk knows only retail's rules.
        Walk::Reference => world.settings().rules == Rules::Retail,
        Walk::Other => other.is_some(),
        Walk::Sun => world.settings().shadows && world.settings().rules == Rules::Modern,
        Walk::Shared | Walk::Serial => true,
    };
    for (walk, name) in [(Walk::Serial, "walk on one thread"), (Walk::Reference, "reference walk")] {
        if applies(walk) && walks.hash(walk, sampler.cameras)? != hash {
            warn(format_args!("the {name} gives other commands, which is a bug in framewalk"));
        }
    }
    figures.add("hash", format!("{hash:08x}"));

    // A cold sample takes 16 ms, so the whole walks get them all.
    let mut contenders = [&WHOLE_WALKS[..], if sampler.cold { &[] } else { &STEPS }].concat();
    contenders.retain(|&(_, (walk, _))| applies(walk));
    sampler.sample(&contenders, figures, |(walk, step), camera| {
        walks.walker.timings = step.map(|_| Timings::default());
        match walk {
            Walk::Sun => walks.run(Walk::Shared, camera)?,
            // The first world is in the caches from its other contenders' turns.
            Walk::Other if !sampler.cold => walks.run(walk, camera)?,
            _ => {}
        }
        let whole = timed(|| walks.run(walk, camera))?;
        Ok(step.zip(walks.walker.timings.take()).map_or(whole, |(step, timings)| step(timings)))
    })?;
    let costs = figures.by_pose("serial_us").zip(figures.by_pose("commands"));
    let costs: Vec<_> = costs.map(|(us, commands)| (us * 1e5 / commands.max(1.0)).round() / 100.0).collect();
    figures.add_medians("ns_per_command", costs);

    figures
        .add("allocations", steady_allocations(sampler.cameras, |camera| walks.run(Walk::Shared, camera))?);
    figures.add(
        "serial_allocations",
        steady_allocations(sampler.cameras, |camera| walks.run(Walk::Serial, camera))?,
    );
    Ok(())
}

/// The allocations of a usual frame, on all threads, at the pose that has the most.
pub fn steady_allocations(cameras: &[Camera], mut frame: impl FnMut(&Camera) -> Result<()>) -> Result<usize> {
    cameras.iter().try_fold(0, |most, camera| {
        let counts = (0..COUNTED_FRAMES).map(|_| {
            let (outcome, heap) = heap::counted(|| frame(camera));
            outcome.map(|()| heap.allocations)
        });
        Ok(most.max(median(counts.collect::<Result<_>>()?)))
    })
}

impl Walks<'_> {
    fn run(&mut self, walk: Walk, camera: &Camera) -> Result<()> {
        let (tables, out) = (self.world.tables(), &mut self.recording);
        match walk {
            Walk::Shared => self.walker.walk(tables, self.world.workers(), camera, out)?,
            Walk::Serial => {
                zone!("on one thread");
                self.walker.walk(tables, &self.no_helpers, camera, out)?;
            }
            Walk::Other => {
                let (other, walker, out) =
                    self.other.as_mut().expect("it is a contender only if there is one");
                walker.walk(other.tables(), other.workers(), camera, out)?;
            }
            Walk::Sun => self.world.walk_sun(&self.walker, out, &mut self.sun),
            Walk::Reference => {
                zone!("reference walk");
                self.reference.walk(tables, camera, false, out)?;
            }
        }
        Ok(())
    }

    /// The CRC-32 of every pose's commands and side tables.
    fn hash(&mut self, walk: Walk, cameras: &[Camera]) -> Result<u32> {
        let mut hasher = crc32fast::Hasher::new();
        for camera in cameras {
            self.run(walk, camera)?;
            hasher.update(bytemuck::cast_slice(&self.recording.commands));
            hasher.update(bytemuck::cast_slice(&self.recording.poses));
            hasher.update(bytemuck::cast_slice(&self.recording.panel_vertices));
        }
        Ok(hasher.finalize())
    }
}
