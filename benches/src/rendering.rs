//! From the commands to the ring, and the whole frame up to there. Nothing is submitted.

use criterion::BenchmarkId;
use framewalk::{Camera, Frame, Prepared, Renderer, RendererDesc, World};
use framewalk_gpu::merge::Batches;
use framewalk_gpu::offscreen::Headless;

use crate::Group;
use crate::subject::{Subject, walk};

pub fn bench(group: &mut Group, subject: &mut Subject, gpu: &Headless) {
    let mut host = Host::new(gpu, &subject.world);
    group.throughput(subject.commands());
    subject.at_each_thread_count(|Subject { world, cameras, .. }, threads| {
        group.bench_function(BenchmarkId::new("frame", threads), |bencher| {
            bencher.iter(|| cameras.iter().for_each(|camera| drop(host.frame(world, camera))));
        });
    });

    let (Subject { world, frames, .. }, renderer) = (subject, &mut host.renderer);
    let mut batches = Batches::default();
    group.bench_function("merge", |bencher| {
        let inputs = frames.iter().map(|frame| renderer.submitter().merge_input(frame.recording()));
        bencher.iter(|| inputs.clone().for_each(|input| batches.merge(input)));
    });
    group.bench_function("merge_and_ring_write", |bencher| {
        bencher.iter(|| frames.iter().for_each(|frame| drop(prepare(renderer, gpu, world, frame))));
    });
}

/// What a game keeps from one frame to the next.
pub struct Host<'a> {
    gpu: &'a Headless,
    renderer: Renderer,
    frame: Frame,
}

impl<'a> Host<'a> {
    /// With all of `world` on the device.
    pub fn new(gpu: &'a Headless, world: &World) -> Self {
        let mut renderer =
            Renderer::new(&gpu.device, RendererDesc::default()).expect("the formats are usual");
        let frame = Frame::new();
        prepare(&mut renderer, gpu, world, &frame);
        gpu.queue.submit([]);
        framewalk_gpu::wait_for(&gpu.device, &gpu.queue).expect("the uploads finish");
        Self { gpu, renderer, frame }
    }

    /// From the root to the ring write.
    pub fn frame(&mut self, world: &World, camera: &Camera) -> Prepared {
        walk(world, camera, &mut self.frame);
        prepare(&mut self.renderer, self.gpu, world, &self.frame)
    }
}

fn prepare(renderer: &mut Renderer, gpu: &Headless, world: &World, frame: &Frame) -> Prepared {
    renderer.prepare(&gpu.device, &gpu.queue, world, frame).expect("the device holds the world")
}
