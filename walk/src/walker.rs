//! One frame: find what can be seen, then put it in order.

use std::time::{Duration, Instant};

use framewalk_jobs::{Workers, plot, zone};

use crate::light::Gatherer;
use crate::order::Order;
use crate::visibility::{Kernels, Scene, ScreenProjection, Visibility};
use crate::{Camera, Invalid, Recording, Rules, Tables, Viewpoint, require};

/// How long each step of a walk took.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// Finding the eye's cell, its flood, and the blocks in view.
    pub root: Duration,
    /// The culling jobs, from the fork to the join.
    pub front_half: Duration,
    /// Gathering the jobs' results, and the serial walk that writes the commands.
    pub serial: Duration,
}

/// The scratch of one camera's walks. Reused, it stops allocating.
#[derive(Default)]
pub struct Walker {
    /// Whether walks record their [trace](Recording::trace) and their [views](Visibility::outlines).
    pub tracing: bool,
    /// Whether walks record their [reasons](Visibility::reasons).
    pub explaining: bool,
    /// If this is `Some`, walks time their steps into it.
    pub timings: Option<Timings>,
    visibility: Visibility,
    light: Gatherer,
    order: Order,
}

/// What a walk is for.
#[derive(Clone, Copy, PartialEq)]
enum Output {
    /// What is seen, and its light.
    Visibility,
    /// That, and the commands that draw it.
    Commands,
    /// The commands that draw one of the sun's views into a shadow map.
    Casters,
}

impl Walker {
    /// Walks `tables` from `camera`, and writes what is seen and the commands that draw it into `out`.
    ///
    /// # Errors
    /// If the camera is invalid. `out` is then as it was.
    pub fn walk(
        &mut self,
        tables: &Tables,
        workers: &Workers,
        camera: &Camera,
        out: &mut Recording,
    ) -> Result<(), Invalid> {
        self.run(tables, workers, camera, Output::Commands, out)
    }

    /// Like [`walk`](Self::walk), but writes no commands.
    ///
    /// # Errors
    /// If the camera is invalid. `out` is then as it was.
    pub fn cull(
        &mut self,
        tables: &Tables,
        workers: &Workers,
        camera: &Camera,
        out: &mut Recording,
    ) -> Result<(), Invalid> {
        self.run(tables, workers, camera, Output::Visibility, out)
    }

    /// Walks one of the sun's views, whose rays start outdoors wherever its eye is.
    pub(crate) fn walk_casters(
        &mut self,
        tables: &Tables,
        workers: &Workers,
        camera: &Camera,
        out: &mut Recording,
    ) -> Result<(), Invalid> {
        self.run(tables, workers, camera, Output::Casters, out)
    }

    /// What the last walk saw.
    pub fn visibility(&self) -> &Visibility {
        &self.visibility
    }

    fn run(
        &mut self,
        tables: &Tables,
        workers: &Workers,
        camera: &Camera,
        output: Output,
        out: &mut Recording,
    ) -> Result<(), Invalid> {
        zone!("walk");
        let screen = ScreenProjection::new(Viewpoint::new(camera)?);
        check_camera(camera, tables.settings.rules)?;
        let mut clock = self.timings.map(|_| Instant::now());
        let mut lap = || clock.as_mut().map_or(Duration::ZERO, restart);
        out.begin(tables, *screen);
        self.visibility.clear();
        if screen.is_empty() {
            return Ok(());
        }
        let kernels = Kernels::new(tables.settings.scalar);
        let (tracing, explaining, is_sun) = (self.tracing, self.explaining, output == Output::Casters);
        let scene = Scene { tables, screen: &screen, kernels, tracing, explaining, is_sun };

        self.visibility.find_root(&scene, camera.eye);
        let root = lap();
        self.visibility.run_jobs(&scene, workers);
        let front_half = lap();
        self.visibility.gather(&scene, out);
        if out.rules == Rules::Modern && !is_sun {
            self.light.gather(&scene, &self.visibility, out);
        }
        if output != Output::Visibility {
            self.order.write(&scene, &self.visibility, out);
        }
        self.timings = self.timings.map(|_| Timings { root, front_half, serial: lap() });
        if !is_sun {
            plot!("cells", out.visible_cells.count_ones(..));
            plot!("views", self.visibility.counts().views);
            plot!("commands", out.commands.len());
        }
        Ok(())
    }
}

/// Refuses, under retail rules, a camera that retail does not have.
fn check_camera(camera: &Camera, rules: Rules) -> Result<(), Invalid> {
    let is_plain = camera.projection == crate::Projection::Perspective
        && camera.clip_plane.is_none()
        && camera.lod_origin.is_none()
        && !camera.ignore_portals;
    require!(
        is_plain || rules != Rules::Retail,
        "camera",
        "has a projection, a clip plane, a level-of-detail origin or a way past portals that retail rules lack; \
         use modern rules"
    );
    Ok(())
}

/// The time since `last`, which becomes now.
fn restart(last: &mut Instant) -> Duration {
    let before = std::mem::replace(last, Instant::now());
    *last - before
}
