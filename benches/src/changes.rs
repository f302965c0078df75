//! What happens to the tables between frames: movers move, and a block is published.

use std::time::Instant;

use crate::Group;
use crate::subject::{Subject, elements};

const FRAME_SECONDS: f32 = 1.0 / 60.0;
/// The routes are walked for this many frames, and then again.
const FRAMES_A_LAP: u16 = 3600;

pub fn bench(group: &mut Group, subject: &mut Subject) {
    let Subject { world, scene, cameras, frames } = subject;
    let census = world.census();
    let mut times = (0..FRAMES_A_LAP).map(|frame| f32::from(frame) * FRAME_SECONDS).cycle();
    if let Some(scene) = scene {
        group.throughput(elements(census.movers + census.emitters)).bench_function("movers", |bencher| {
            bencher.iter(|| {
                scene.set_time(world, times.next().unwrap_or_default());
                world.update(cameras[0].eye, FRAME_SECONDS, &[&frames[0]]).expect("the eye is in range");
            });
        });
    }

    let home = frames[0].origin();
    let parts = world.tables().blocks.get(home).expect("the tour is in a block").parts.len();
    group.throughput(elements(parts)).bench_function("publish", |bencher| {
        bencher.iter_custom(|count| {
            let publish = |_| {
                let block = world.remove_block(home).expect("the block is back");
                let start = Instant::now();
                world.insert_block(block);
                start.elapsed()
            };
            (0..count).map(publish).sum()
        });
    });
}
