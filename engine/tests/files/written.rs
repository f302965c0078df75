//! What `write_world` writes reads back as the same world.

use framewalk::{Camera, CellId, Frame, Names, TraceEvent, World, files};
use framewalk_fixtures::random;

use crate::{Folder, assert_says};

fn seen(world: &World, camera: &Camera) -> (Vec<TraceEvent>, Vec<CellId>) {
    let mut frame = Frame::new();
    frame.set_tracing(true);
    world.walk(camera, &mut frame).unwrap();
    let mut cells = world.visible(&frame).cells().to_vec();
    cells.sort();
    (frame.recording().trace.clone(), cells)
}

#[test]
fn random_worlds_read_back_with_the_same_traces_and_write_the_same_bytes() {
    let (folder, mut events) = (Folder::new(), 0);
    for seed in 0..40 {
        let source = random::world(seed);
        let mut world = World::new(source.settings().clone());
        source.tables().blocks.iter().for_each(|block| world.insert_block(block.built.clone()));
        let [first, second, third] = ["a", "b", "c"].map(|name| folder.path(&format!("{name}.world.json")));
        let read = |path| {
            let (file, mut copy) = (files::read_world(path).unwrap(), World::new(world.settings().clone()));
            file.blocks.into_iter().for_each(|block| copy.insert_block(block));
            copy
        };
        files::write_world(&first, &world, &Names::default()).unwrap();
        let copy = read(&first);
        for camera in random::cameras(&world, seed, 12) {
            let expected = seen(&world, &camera);
            assert!(seen(&copy, &camera) == expected, "seed {seed}, {camera:?}");
            events += expected.0.len();
        }
        files::write_world(&second, &copy, &Names::default()).unwrap();
        files::write_world(&third, &read(&second), &Names::default()).unwrap();
        assert!(std::fs::read(second).unwrap() == std::fs::read(third).unwrap(), "seed {seed}");
    }
    assert!(events > 5000, "{events}");
}

#[test]
fn a_file_that_cannot_be_written_is_named_and_leaves_nothing() {
    let folder = Folder::new();
    let path = folder.path("taken.world.json");
    std::fs::create_dir(&path).unwrap();
    let error = files::write_world(&path, &random::world(0), &Names::default()).unwrap_err();
    assert_says(error, &["taken.world.json", "cannot be written"]);
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
}
