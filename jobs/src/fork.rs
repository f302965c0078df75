//! Lends a borrowed closure to detached tasks for the length of one call.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crossbeam::atomic::AtomicCell;
use crossbeam::utils::Backoff;

use crate::Workers;

/// The reusable state of a fork. Keep one, and a fork allocates only the pool's tasks.
#[derive(Default)]
pub struct Fork {
    latch: Arc<Latch>,
}

impl Fork {
    /// Calls `job` once for each item, with its index, and returns when all calls have.
    ///
    /// A panic in `job` is raised again here, once no worker is running it.
    pub fn for_each<T: Send>(
        &mut self,
        workers: &Workers,
        items: &mut [T],
        job: impl Fn(usize, &mut T) + Sync,
    ) {
        let count = items.len();
        let first = AtomicPtr::new(items.as_mut_ptr());
        let cursor = AtomicUsize::new(0);
        let pull = || {
            while let index = cursor.fetch_add(1, Relaxed)
                && index < count
            {
                // SAFETY: `index` is in bounds and the cursor gives it out once, so this is the only
                // reference to the item. `items` stays borrowed until `share` has seen every worker out.
                job(index, unsafe { &mut *first.load(Relaxed).add(index) });
            }
        };
        self.share(workers, workers.threads().min(count).saturating_sub(1), &pull);
    }

    /// Runs `work` here, and on as many of `helpers` workers as arrive before it ends here.
    fn share(&mut self, workers: &Workers, helpers: usize, work: Work<'_>) {
        let latch = &self.latch;
        latch.work.store((&raw const work).cast_mut().cast(), Relaxed);
        latch.state.fetch_or(OPEN, Release);
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            // A task that an earlier fork left queued serves this one, so a stalled pool gathers no backlog.
            for _ in latch.queued.load(Relaxed)..helpers {
                let task = QueuedTask::new(latch);
                workers.detach(move || task.start());
            }
            work();
        }));
        latch.close();
        let worker_panic = latch.panic.take();
        if let Some(panic) = outcome.err().or(worker_panic.map(|boxed| *boxed)) {
            resume_unwind(panic);
        }
    }
}

/// A task that has not started. It is counted until it starts, or is dropped with its pool.
struct QueuedTask(Arc<Latch>);

impl QueuedTask {
    fn new(latch: &Arc<Latch>) -> Self {
        latch.queued.fetch_add(1, Relaxed);
        Self(Arc::clone(latch))
    }

    fn start(self) {
        let latch = Arc::clone(&self.0);
        drop(self);
        latch.help();
    }
}

impl Drop for QueuedTask {
    fn drop(&mut self) {
        self.0.queued.fetch_sub(1, Relaxed);
    }
}

type Work<'a> = &'a (dyn Fn() + Sync);

const OPEN: usize = 1;
const ONE_INSIDE: usize = 2;

/// Workers may enter only while it is open, and closing waits for those inside.
#[derive(Default)]
struct Latch {
    /// [`OPEN`], plus [`ONE_INSIDE`] for each worker inside.
    state: AtomicUsize,
    /// Points to a [`Work`] on the caller's stack, from opening until `close` returns.
    work: AtomicPtr<()>,
    /// How many [`QueuedTask`]s there are.
    queued: AtomicUsize,
    /// Boxed twice to be one word, which needs no lock.
    panic: AtomicCell<Option<Box<Box<dyn Any + Send>>>>,
}

impl Latch {
    fn help(&self) {
        let enter = |state| (state & OPEN != 0).then_some(state + ONE_INSIDE);
        if self.state.fetch_update(Acquire, Relaxed, enter).is_err() {
            return;
        }
        // SAFETY: the latch was open, so `share` had stored the pointer (its Release pairs with the Acquire
        // above). It neither returns nor unwinds before `close` sees the decrement below, and `&mut Fork`
        // keeps any other call from replacing the pointer meanwhile.
        let work = unsafe { *self.work.load(Relaxed).cast::<Work<'_>>() };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(work)) {
            self.panic.store(Some(Box::new(panic)));
        }
        self.state.fetch_sub(ONE_INSIDE, Release);
    }

    fn close(&self) {
        crate::zone!("wait for workers");
        self.state.fetch_and(!OPEN, Relaxed);
        let backoff = Backoff::new();
        while self.state.load(Acquire) != 0 {
            backoff.snooze();
        }
    }
}
