//! Loading and building blocks on a pool of their own.

use std::cmp::Reverse;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use bevy_tasks::{TaskPool, TaskPoolBuilder};
use crossbeam::channel::{Receiver, Sender, unbounded};
use framewalk_walk::{BlockId, BuiltBlock, require};

use super::{BlockSource, SourceError};

#[derive(Clone, Copy)]
pub(super) struct Request {
    pub block: BlockId,
    pub ticket: u64,
}

pub(super) struct Loaded {
    pub request: Request,
    pub outcome: Result<Option<Box<BuiltBlock>>, SourceError>,
}

/// What the frame and the tasks share. Its lock is never held during a load.
#[derive(Default)]
struct Queue {
    /// The most urgent last.
    waiting: Vec<Request>,
    /// Blocks to be freed, which takes long enough to keep off the frame.
    discarded: Vec<BuiltBlock>,
    /// Tasks that are emptying it.
    tasks: usize,
}

struct Shared {
    source: Box<dyn BlockSource>,
    queue: Mutex<Queue>,
    answers: Sender<Loaded>,
}

pub(super) struct Loader {
    shared: Arc<Shared>,
    answers: Receiver<Loaded>,
    pool: TaskPool,
}

impl Loader {
    pub fn new(source: impl BlockSource, threads: u8) -> Self {
        let (sender, answers) = unbounded();
        let pool = TaskPoolBuilder::new()
            .num_threads(threads.max(1).into())
            .thread_name("framewalk stream".into())
            .on_thread_spawn(framewalk_jobs::profile::name_thread)
            .build();
        Self {
            shared: Arc::new(Shared { source: Box::new(source), queue: Mutex::default(), answers: sender }),
            answers,
            pool,
        }
    }

    /// Takes back the requests that no task has started.
    pub fn take_waiting(&self) -> Vec<Request> {
        std::mem::take(&mut self.shared.lock().waiting)
    }

    /// Queues requests. Tasks take the one with the least `urgency` first.
    pub fn add_waiting(&self, requests: Vec<Request>, urgency: impl Fn(BlockId) -> i64) {
        let mut queue = self.shared.lock();
        queue.waiting.extend(requests);
        queue.waiting.sort_by_key(|request| Reverse(urgency(request.block)));
        self.staff(queue);
    }

    /// Frees a block in the background.
    pub fn discard(&self, block: BuiltBlock) {
        let mut queue = self.shared.lock();
        queue.discarded.push(block);
        self.staff(queue);
    }

    pub fn poll(&self) -> Option<Loaded> {
        self.answers.try_recv().ok()
    }

    pub fn wait(&self, timeout: Duration) -> Option<Loaded> {
        self.answers.recv_timeout(timeout).ok()
    }

    /// Starts as many tasks as there are work and threads for.
    fn staff(&self, mut queue: MutexGuard<'_, Queue>) {
        let work = queue.waiting.len() + usize::from(!queue.discarded.is_empty());
        let more = work.min(self.pool.thread_num() - queue.tasks);
        queue.tasks += more;
        drop(queue);
        for _ in 0..more {
            let shared = Arc::clone(&self.shared);
            self.pool.spawn(async move { shared.work() }).detach();
        }
    }
}

impl Drop for Loader {
    /// The pool joins its threads, so they are left only the loads that they have begun.
    fn drop(&mut self) {
        self.take_waiting();
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, Queue> {
        self.queue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self) {
        loop {
            let mut queue = self.lock();
            let (request, discarded) = (queue.waiting.pop(), std::mem::take(&mut queue.discarded));
            if request.is_none() && discarded.is_empty() {
                queue.tasks -= 1;
                return;
            }
            drop((queue, discarded));
            if let Some(request) = request {
                let outcome = catch_unwind(AssertUnwindSafe(|| self.load(request.block)));
                let outcome = outcome
                    .unwrap_or_else(|_| Err(format!("block {}: the source panicked", request.block).into()));
                // Sending fails only once the world has stopped listening.
                self.answers.send(Loaded { request, outcome }).ok();
            }
        }
    }

    fn load(&self, id: BlockId) -> Result<Option<Box<BuiltBlock>>, SourceError> {
        framewalk_jobs::zone!("load");
        let Some(desc) = self.source.load(id)? else { return Ok(None) };
        require!(
            desc.id == id,
            format_args!("block {id}"),
            "the source gave block {} for it; use the id that is asked for",
            desc.id
        );
        Ok(Some(Box::new(desc.build()?)))
    }
}
