//! The fork's promises: each item once, real help, no waiting for absent workers, and panics.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier, Mutex, mpsc};
use std::thread;
use std::time::Duration;

use bevy_tasks::{TaskPool, TaskPoolBuilder};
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

/// A pool that reports one thread and then never starts a task, as one that is dropped in time does not.
struct Stalled {
    pools: [TaskPool; 2],
    uses: AtomicUsize,
}

impl Deref for Stalled {
    type Target = TaskPool;

    fn deref(&self) -> &TaskPool {
        &self.pools[self.uses.fetch_add(1, Ordering::Relaxed).min(1)]
    }
}

#[test]
fn a_fork_gets_help_again_after_a_pool_is_dropped_with_its_task() {
    let pools = [1, 0].map(|threads| TaskPoolBuilder::new().num_threads(threads).build());
    let mut fork = Fork::default();
    fork.for_each(&Workers::on_pool(Stalled { pools, uses: AtomicUsize::new(0) }), &mut [(); 2], |_, ()| ());

    // The first item waits for the second, which only another thread can run meanwhile.
    let (tell, told) = mpsc::channel();
    let told = Mutex::new(told);
    fork.for_each(&Workers::new(2), &mut [(); 2], |index, ()| match index {
        0 => told.lock().unwrap().recv_timeout(Duration::from_secs(60)).expect("no worker came"),
        _ => tell.send(()).unwrap(),
    });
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
