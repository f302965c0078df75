//! Whether a frame pays for what it does not see: each view of a dungeon, with all of it loaded and with
//! only the cells around the view.

use std::collections::HashSet;
use std::time::{Duration, Instant};

use criterion::BenchmarkId;
use framewalk::{BlockDesc, CellId, Destination, Frame, Lighting, World};
use framewalk_fixtures::scenes;
use framewalk_gpu::offscreen::Headless;

use crate::Group;
use crate::rendering::Host;
use crate::subject::{Subject, elements, walked};

/// The frames of one turn.
const TURN: u64 = 200;

pub fn bench(group: &mut Group, subject: &Subject, rules: &str, name: &str, gpu: &Headless) {
    let dungeon = scenes::blocks(name).expect("the world is built in").remove(0);
    // Both worlds are made of the block alone, without the scene's emitters.
    let world_of = |block: BlockDesc| {
        let mut world = World::new(subject.world.settings().clone());
        world.insert_block(block.build().expect("a part of a built-in block is valid too"));
        world
    };
    let all = world_of(dungeon.clone());
    for pose in subject.scene.iter().flat_map(|scene| &scene.tour) {
        let frame = walked(&all, &pose.camera);
        let around = world_of(cut_down(&dungeon, &all, &frame));
        assert_eq!(walked(&around, &pose.camera).counters(), frame.counters(), "{}", pose.name);

        group.throughput(elements(frame.commands().len()));
        let mut sides = [&all, &around].map(|world| (world, Host::new(gpu, world), Duration::ZERO));
        for (timed, loaded) in ["all_loaded", "around_loaded"].into_iter().enumerate() {
            // Both run, in short turns, so that a machine whose speed drifts slows them alike.
            let mut take_turns = |frames: u64| {
                let before = sides[timed].2;
                for first in (0..frames).step_by(TURN as usize) {
                    for (world, host, spent) in &mut sides {
                        let start = Instant::now();
                        (first..frames.min(first + TURN)).for_each(|_| drop(host.frame(world, &pose.camera)));
                        *spent += start.elapsed();
                    }
                }
                sides[timed].2 - before
            };
            let id = BenchmarkId::new(loaded, &pose.name);
            group.bench_function(id, |bencher| bencher.iter_custom(&mut take_turns));
        }
        let [all, around] = sides.map(|(.., spent)| spent);
        if !around.is_zero() {
            println!(
                "{rules}/{name}/{}: all / around, side by side: {:.3}\n",
                pose.name,
                all.div_duration_f64(around)
            );
        }
    }
}

/// The cells that `frame` drew and their neighbours, with their objects and the lights that the frame keeps.
fn cut_down(dungeon: &BlockDesc, world: &World, frame: &Frame) -> BlockDesc {
    let mut kept: HashSet<_> = world.visible(frame).cells().iter().copied().map(CellId::number).collect();
    let seen = dungeon.cells.iter().filter(|cell| kept.contains(&cell.number));
    let beyond: Vec<_> = seen.flat_map(|cell| &cell.portals).map(|portal| portal.to).collect();
    kept.extend(beyond.into_iter().filter_map(|to| match to {
        Destination::Cell(number) => Some(number),
        Destination::Outside => None,
    }));
    let mut lighting = Lighting::default();
    lighting.gather(world.tables(), frame.recording());

    let mut part = dungeon.clone();
    part.cells.retain(|cell| kept.contains(&cell.number));
    part.objects.retain(|object| object.cell.is_some_and(|cell| kept.contains(&cell)));
    part.lights.retain(|light| lighting.lights.contains(light));
    part
}
