//! A world under measurement.

use std::num::NonZero;
use std::thread::available_parallelism;

use criterion::Throughput;
use framewalk::{Camera, Frame, Rules, Settings, World};
use framewalk_fixtures::scenes::{self, Scene};

pub struct Subject {
    pub world: World,
    /// What goes with a built-in world.
    pub scene: Option<Scene>,
    pub cameras: Vec<Camera>,
    /// What each camera sees, as the world was opened.
    pub frames: Vec<Frame>,
}

impl Subject {
    /// A built-in world, on one thread.
    pub fn open(name: &str, rules: Rules) -> Self {
        let (world, scene) = scenes::open(name, Settings::new(rules)).expect("the world is built in");
        let cameras = scene.tour.iter().map(|pose| pose.camera).collect();
        Self::new(world, Some(scene), cameras)
    }

    /// The stages are the camera's. `framewalk bench` times the sun's views.
    pub fn new(mut world: World, scene: Option<Scene>, cameras: Vec<Camera>) -> Self {
        let mut settings = world.settings().clone();
        settings.shadows = false;
        world.set_settings(settings);
        let frames = cameras.iter().map(|camera| walked(&world, camera)).collect();
        let mut subject = Self { world, scene, cameras, frames };
        subject.set_threads(1);
        subject
    }

    /// The commands of a lap.
    pub fn commands(&self) -> Throughput {
        elements(self.frames.iter().map(|frame| frame.commands().len()).sum())
    }

    /// Calls `bench` with 1, 2, 4 and so on up to all cores. A frame still forks only if that repays it.
    pub fn at_each_thread_count(&mut self, mut bench: impl FnMut(&Self, usize)) {
        let cores = available_parallelism().map_or(1, NonZero::get);
        for threads in (1..=cores).filter(|&threads| threads.is_power_of_two() || threads == cores) {
            self.set_threads(threads);
            bench(self, threads);
        }
        self.set_threads(1);
    }

    fn set_threads(&mut self, threads: usize) {
        let mut settings = self.world.settings().clone();
        settings.threads = threads;
        self.world.set_settings(settings);
    }
}

pub fn walk(world: &World, camera: &Camera, frame: &mut Frame) {
    world.walk(camera, frame).expect("a tour's cameras are valid");
}

pub fn walked(world: &World, camera: &Camera) -> Frame {
    let mut frame = Frame::new();
    walk(world, camera, &mut frame);
    frame
}

pub fn elements(count: usize) -> Throughput {
    Throughput::Elements(count as u64)
}
