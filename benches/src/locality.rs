//! Whether a frame pays for what it does not see: each view of a dungeon, with all of it loaded and with
//! only the cells around the view.

use std::collections::HashSet;

use criterion::BenchmarkId;
use framewalk::{BlockDesc, CellId, Destination, Frame, Lighting, World};
use framewalk_fixtures::scenes;
use framewalk_gpu::offscreen::Headless;

use crate::Group;
use crate::rendering::Host;
use crate::subject::{Subject, elements, walked};

pub fn bench(group: &mut Group, subject: &Subject, name: &str, gpu: &Headless) {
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
        for (loaded, world) in [("all_loaded", &all), ("around_loaded", &around)] {
            let mut host = Host::new(gpu, world);
            group.bench_function(BenchmarkId::new(loaded, &pose.name), |bencher| {
                bencher.iter(|| host.frame(world, &pose.camera));
            });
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
