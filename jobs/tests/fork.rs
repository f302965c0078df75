//! The fork's promises: each item once, real help, no waiting for absent workers, and panics.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Barrier, mpsc};
use std::thread;

use bevy_tasks::TaskPoolBuilder;
use framewalk_jobs::{Fork, Workers};

#[test]
fn every_item_is_visited_once_in_many_short_forks() {
    for threads in [1, 2, 8] {
        let (workers, mut fork) = (Workers::new(threads), Fork::default());
        for round in 0..20_000 {
            let mut items = vec![0; round % 23];
            fork.for_each(&workers, &mut items, |index, item| *item += index + round);
            assert!(items.iter().enumerate().all(|(index, &item)| item == index + round));
        }
    }
}

#[test]
fn workers_run_beside_the_caller() {
    let all_three = Barrier::new(3);
    let mut ran_on = [None; 3];
    Fork::default().for_each(&Workers::new(3), &mut ran_on, |_, thread| {
        all_three.wait();
        *thread = Some(thread::current().id());
    });
    assert!(ran_on.contains(&Some(thread::current().id())));
    assert!(ran_on[0] != ran_on[1] && ran_on[1] != ran_on[2] && ran_on[0] != ran_on[2]);
}

#[test]
fn a_busy_pool_is_not_waited_for() {
    let pool = Arc::new(TaskPoolBuilder::new().num_threads(1).build());
    let (release, released) = mpsc::channel::<()>();
    let (start, started) = mpsc::channel();
    pool.spawn(async move { start.send(()).map(|()| released.recv()) }).detach();
    started.recv().unwrap();

    let mut items = [0; 8];
    Fork::default().for_each(&Workers::on_pool(Arc::clone(&pool)), &mut items, |_, item| *item = 1);
    assert_eq!(items, [1; 8]);
    drop(release);
}

#[test]
fn a_workers_panic_reaches_the_caller_and_the_fork_lives_on() {
    let (workers, mut fork, both) = (Workers::new(2), Fork::default(), Barrier::new(2));
    let caller = thread::current().id();
    let outcome = catch_unwind(AssertUnwindSafe(|| {
        fork.for_each(&workers, &mut [(); 2], |_, ()| {
            both.wait();
            assert!(thread::current().id() == caller, "on a worker");
        });
    }));
    assert_eq!(outcome.unwrap_err().downcast_ref::<&str>(), Some(&"on a worker"));

    let mut items = [0; 4];
    fork.for_each(&workers, &mut items, |index, item| *item = index);
    assert_eq!(items, [0, 1, 2, 3]);
}
