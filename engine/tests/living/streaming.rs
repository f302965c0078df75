use std::sync::{Arc, Mutex};
use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, unbounded};
use framewalk::glam::{Vec3, vec3};
use framewalk::*;

use crate::village::*;

const PATIENCE: Duration = Duration::from_secs(60);

fn streaming(source: impl BlockSource, tune: impl FnOnce(&mut StreamSettings)) -> World {
    let (mut settings, mut stream) = (Settings::default(), StreamSettings::default());
    (settings.landscape_radius, stream.threads) = (2, 1);
    tune(&mut stream);
    let mut world = World::new(settings);
    world.stream_from(source, stream);
    world
}

fn meadows(id: BlockId) -> Result<Option<BlockDesc>, SourceError> {
    Ok(Some(meadow(id)))
}

/// A source that tells of each block that it is asked for, and then waits until it is let go on or the
/// sender is dropped.
fn gated() -> (impl BlockSource, Receiver<BlockId>, Sender<()>) {
    let ((tell, asked), (go_on, gate)) = (unbounded(), unbounded());
    let source = move |id| {
        tell.send(id)?;
        gate.recv().ok();
        meadows(id)
    };
    (source, asked, go_on)
}

fn east_of_home(blocks: u8) -> Location {
    Location::outdoors(BlockId::new(100 + blocks, 100), vec3(96.0, 96.0, 12.0))
}

fn settle(world: &mut World, focus: Location) {
    assert_eq!(world.await_blocks(focus, PATIENCE), Ok(true));
}

fn published(world: &World) -> Vec<BlockId> {
    world
        .stream_events()
        .iter()
        .filter_map(|event| if let StreamEvent::Published(id) = event { Some(*id) } else { None })
        .collect()
}

#[test]
fn blocks_load_nearest_first_and_no_frame_waits_for_one() {
    let (source, asked, go_on) = gated();
    let mut world = streaming(source, |_| ());
    world.update(east_of_home(0), 0.0, &[]).unwrap();
    assert_eq!(world.await_blocks(east_of_home(0), Duration::from_millis(5)), Ok(false));
    assert_eq!((world.pending_blocks(), look(&world, east_of_home(0), Vec3::Y).commands().len()), (25, 0));

    drop(go_on);
    settle(&mut world, east_of_home(0));
    let distances: Vec<_> = asked.try_iter().map(|id| (id.xy() - HOME.xy()).length_squared()).collect();
    assert!(distances.len() == 25 && distances.is_sorted(), "{distances:?}");
    assert_eq!((world.blocks().count(), world.pending_blocks()), (25, 0));
}

#[test]
fn a_teleport_drops_the_requests_that_have_not_begun_and_the_answer_to_one_that_has() {
    let (source, asked, go_on) = gated();
    let mut world = streaming(source, |_| ());
    world.update(east_of_home(0), 0.0, &[]).unwrap();
    assert_eq!(asked.recv_timeout(PATIENCE), Ok(HOME));
    world.update(east_of_home(50), 0.0, &[]).unwrap();
    drop(go_on);
    settle(&mut world, east_of_home(50));
    assert!(asked.try_iter().chain(world.blocks()).all(|id| id.xy().x >= 148));
    assert_eq!(world.blocks().count(), 25);
}

#[test]
fn an_update_publishes_within_its_budget_but_at_least_one_block() {
    let meadow_bytes = home().census().asset_bytes;
    for (budget, most) in [(0, 1), (meadow_bytes * 7 / 2, 3)] {
        let (source, asked, go_on) = gated();
        let mut world = streaming(source, |stream| stream.bytes_an_update = budget);
        world.update(east_of_home(0), 0.0, &[]).unwrap();
        // Once the 25th is asked for, the 24 before it have been sent.
        (0..24).for_each(|_| go_on.send(()).unwrap());
        assert_eq!(asked.iter().take(25).count(), 25);
        for _ in 0..24 / most {
            world.update(east_of_home(0), 0.0, &[]).unwrap();
            assert_eq!(published(&world).len(), most);
            assert!(world.has_block(HOME));
        }
        drop(go_on);
    }
}

#[test]
fn pacing_over_a_border_loads_nothing_twice_and_leaving_releases_all() {
    let (source, asked, _) = gated();
    let mut world = streaming(source, |_| ());
    [0, 1, 0, 1].into_iter().for_each(|step| settle(&mut world, east_of_home(step)));
    assert_eq!((asked.try_iter().count(), world.blocks().count()), (30, 30));
    settle(&mut world, east_of_home(2));
    assert_eq!(
        world
            .stream_events()
            .iter()
            .filter(|event| matches!(event, StreamEvent::Released(id) if id.xy().x == 98))
            .count(),
        5
    );
    world.stream_from(|_| Ok(None), StreamSettings::default());
    settle(&mut world, east_of_home(2));
    assert_eq!(world.census(), Census::default());
}

#[test]
fn a_failed_load_is_reported_and_costs_only_its_block() {
    let mended = Arc::new(Mutex::new(false));
    let is_mended = Arc::clone(&mended);
    let source = move |id: BlockId| match (id.xy() - HOME.xy()).to_array() {
        _ if *is_mended.lock().unwrap() => meadows(id),
        [0, 1] => Err("the disk is gone".into()),
        [0, 2] => Ok(Some(homestead(id, Vec3::NAN))),
        [1, 1] => meadows(HOME),
        [1, 2] => std::panic::resume_unwind(Box::new(())),
        _ => meadows(id),
    };
    let mut world = streaming(source, |_| ());
    settle(&mut world, east_of_home(0));
    let failure = |event: &StreamEvent| {
        if let StreamEvent::Failed { block, error } = event {
            Some((*block, error.to_string()))
        } else {
            None
        }
    };
    let failures: Vec<_> = world.stream_events().iter().filter_map(failure).collect();
    let expected = [
        "the disk is gone",
        "block 6565: the source gave block 6464",
        "block 6466, cell 0100, position",
        "block 6566: the source panicked",
    ];
    assert!(
        failures.len() == 4
            && failures.iter().zip(expected).all(|((_, error), start)| error.starts_with(start)),
        "{failures:?}"
    );
    assert_eq!(world.blocks().count(), 21);

    *mended.lock().unwrap() = true;
    failures.iter().for_each(|&(block, _)| world.reload_block(block));
    settle(&mut world, east_of_home(0));
    assert_eq!(world.blocks().count(), 25);
}

#[test]
fn the_hosts_own_blocks_are_neither_replaced_nor_released() {
    let (source, _asked, go_on) = gated();
    let mut world = streaming(source, |_| ());
    world.update(east_of_home(0), 0.0, &[]).unwrap();
    world.insert_block(homestead(HOME, HOUSE).build().unwrap());
    drop(go_on);
    for step in [0, 20, 0] {
        world.reload_block(HOME);
        settle(&mut world, east_of_home(step));
        assert_eq!(world.cells(HOME).count(), 2);
    }
}

#[test]
fn a_block_that_the_host_takes_away_again_stays_away_until_it_is_reloaded() {
    for inserted_first in [true, false] {
        let mut world = streaming(meadows, |_| ());
        if !inserted_first {
            settle(&mut world, east_of_home(0));
        }
        world.insert_block(homestead(HOME, HOUSE).build().unwrap());
        settle(&mut world, east_of_home(0));
        world.remove_block(HOME);
        settle(&mut world, east_of_home(1));
        assert!(!world.has_block(HOME));
        world.reload_block(HOME);
        settle(&mut world, east_of_home(1));
        assert_eq!((world.has_block(HOME), world.cells(HOME).count()), (true, 0));
    }
}

#[test]
fn a_dungeon_loads_no_landscape_and_a_house_does() {
    for (seen_outside, blocks) in [(false, 1), (true, 25)] {
        let source = move |id| {
            let mut block = homestead(id, HOUSE);
            block.cells[1].seen_outside = Some(seen_outside);
            Ok(Some(block))
        };
        let mut world = streaming(source, |_| ());
        settle(&mut world, Location::in_cell(BEDROOM, on_path(6.0).point()));
        assert_eq!(world.blocks().count(), blocks);
    }
}

#[test]
fn an_overhanging_object_is_listed_in_its_neighbour_while_that_is_present() {
    let (east, mut block) = (BlockId::new(101, 100), meadow(HOME));
    block.objects.push(ObjectDesc::new(cube(4.0), Transform::at(vec3(191.0, 12.0, 10.0)), None));
    let mut world = World::default();
    world.insert_block(block.build().unwrap());
    let cells =
        |world: &World| world.cells_of(ObjectId::Static { block: HOME, index: 0 }).collect::<Vec<_>>();
    for _ in 0..2 {
        assert_eq!(cells(&world), [HOME.cell(57)]);
        world.insert_block(meadow(east).build().unwrap());
        assert_eq!(cells(&world), [HOME.cell(57), east.cell(1)]);
        world.remove_block(east);
    }
}

#[test]
fn blocks_cross_whole_while_many_loaders_race_a_focus_that_never_rests() {
    let mut world = streaming(meadows, |stream| (stream.threads, stream.hysteresis) = (8, 0));
    let (mut rng, mut present) = (fastrand::Rng::with_seed(1), std::collections::BTreeSet::new());
    let mut crossings = 0;
    while crossings < 3000 {
        let focus = east_of_home(rng.u8(..8));
        world.update(focus, 0.0, &[]).unwrap();
        for event in world.stream_events() {
            match *event {
                StreamEvent::Published(id) => assert!(present.insert(id), "{id} came twice"),
                StreamEvent::Released(id) => assert!(present.remove(&id), "{id} left twice"),
                _ => panic!("{event:?}"),
            }
        }
        crossings += published(&world).len();
        assert_eq!(world.blocks().collect::<std::collections::BTreeSet<_>>(), present);
        std::thread::sleep(Duration::from_micros(rng.u64(..400)));
    }
    settle(&mut world, east_of_home(0));
    assert_eq!((world.blocks().count(), world.pending_blocks()), (25, 0));
}

#[test]
fn a_reload_outlasts_a_step_away_and_a_new_source_reports_what_it_releases() {
    let (source, asked, go_on) = gated();
    let mut world = streaming(source, |stream| stream.hysteresis = 1);
    (0..25).for_each(|_| go_on.send(()).unwrap());
    settle(&mut world, east_of_home(0));
    assert_eq!(asked.try_iter().count(), 25);

    // The one loader is busy with the first, so the second waits.
    let west = BlockId::new(98, 100);
    world.reload_block(HOME);
    assert_eq!(asked.recv_timeout(PATIENCE), Ok(HOME));
    world.reload_block(west);
    world.update(east_of_home(1), 0.0, &[]).unwrap();
    drop(go_on);
    settle(&mut world, east_of_home(0));
    assert!(asked.try_iter().any(|id| id == west));

    let present = world.blocks().count();
    world.stream_from(meadows, StreamSettings::default());
    assert_eq!((world.blocks().count(), world.stream_events().len()), (0, present));
}

#[test]
fn neither_a_new_source_nor_dropping_the_world_waits_for_a_stuck_load() {
    let ((first, first_asked, _first_stuck), (second, second_asked, _second_stuck)) = (gated(), gated());
    let (tell, done) = unbounded();
    std::thread::spawn(move || {
        let mut world = streaming(first, |_| ());
        world.update(east_of_home(0), 0.0, &[]).unwrap();
        first_asked.recv().unwrap();
        world.stream_from(second, StreamSettings::default());
        world.update(east_of_home(0), 0.0, &[]).unwrap();
        second_asked.recv().unwrap();
        drop(world);
        tell.send(()).unwrap();
    });
    assert_eq!(done.recv_timeout(PATIENCE), Ok(()));
}

#[test]
fn a_dropped_worlds_source_is_dropped_once_its_load_returns() {
    let (source, asked, go_on) = gated();
    let mut world = streaming(source, |_| ());
    world.update(east_of_home(0), 0.0, &[]).unwrap();
    assert_eq!(asked.recv_timeout(PATIENCE), Ok(HOME));
    drop((world, go_on));
    assert_eq!(asked.recv_timeout(PATIENCE), Err(crossbeam::channel::RecvTimeoutError::Disconnected));
}
