//! Loading and building blocks on threads of their own.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use crossbeam::channel::{Receiver, Sender, unbounded};
use framewalk_walk::{BlockId, BuiltBlock, require};

use super::{BlockSource, SourceError};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Request {
    pub block: BlockId,
    pub ticket: u64,
}

pub(super) struct Loaded {
    pub request: Request,
    pub outcome: Result<Option<Box<BuiltBlock>>, SourceError>,
}

/// What the frame and the threads share. Its lock is never held during a load.
#[derive(Default)]
struct Queue {
    /// The one with the least urgency is on top.
    waiting: BinaryHeap<(Reverse<i64>, Request)>,
    /// Blocks to be freed, which takes long enough to keep off the frame.
    discarded: Vec<BuiltBlock>,
    /// How many threads have been woken to empty it.
    busy: usize,
}

struct Shared {
    source: Box<dyn BlockSource>,
    queue: Mutex<Queue>,
    answers: Sender<Loaded>,
}

/// Its threads are never joined, since the source may block for ever. Each ends once the loader is dropped and the
/// load that it has begun has returned.
pub(super) struct Loader {
    shared: Arc<Shared>,
    answers: Receiver<Loaded>,
    /// Each message wakes one thread. An idle thread holds nothing, so it does not keep the source alive.
    wake: Sender<Arc<Shared>>,
    threads: usize,
}

impl Loader {
    pub fn new(source: impl BlockSource, threads: u8) -> Self {
        let ((sender, answers), (wake, woken)) = (unbounded(), unbounded::<Arc<Shared>>());
        let threads = usize::from(threads.max(1));
        for number in 0..threads {
            let woken = woken.clone();
            let serve = move || {
                framewalk_jobs::profile::name_thread();
                woken.iter().for_each(|shared| shared.work());
            };
            let builder = thread::Builder::new().name(format!("framewalk stream ({number})"));
            builder.spawn(serve).expect("the system can start a thread");
        }
        let shared = Arc::new(Shared { source: Box::new(source), queue: Mutex::default(), answers: sender });
        Self { shared, answers, wake, threads }
    }

    /// Takes back the requests that no thread has started.
    pub fn take_waiting(&self) -> Vec<Request> {
        self.shared.lock().waiting.drain().map(|(_, request)| request).collect()
    }

    /// Queues requests. Threads take the one with the least `urgency` first.
    pub fn add_waiting(&self, requests: Vec<Request>, urgency: impl Fn(BlockId) -> i64) {
        let mut queue = self.shared.lock();
        queue.waiting.extend(requests.into_iter().map(|request| (Reverse(urgency(request.block)), request)));
        self.wake_threads(queue);
    }

    /// Frees a block in the background.
    pub fn discard(&self, block: BuiltBlock) {
        let mut queue = self.shared.lock();
        queue.discarded.push(block);
        self.wake_threads(queue);
    }

    pub fn poll(&self) -> Option<Loaded> {
        self.answers.try_recv().ok()
    }

    pub fn wait(&self, timeout: Duration) -> Option<Loaded> {
        self.answers.recv_timeout(timeout).ok()
    }

    /// Wakes as many idle threads as there is work for.
    fn wake_threads(&self, mut queue: MutexGuard<'_, Queue>) {
        let work = queue.waiting.len() + usize::from(!queue.discarded.is_empty());
        let more = work.min(self.threads - queue.busy);
        queue.busy += more;
        drop(queue);
        for _ in 0..more {
            // Sending fails only if every thread has panicked, and then there is none to wake.
            self.wake.send(Arc::clone(&self.shared)).ok();
        }
    }
}

impl Drop for Loader {
    /// Leaves the threads only the loads that they have begun.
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
                queue.busy -= 1;
                return;
            }
            drop((queue, discarded));
            if let Some((_, request)) = request {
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
