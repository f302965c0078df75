//! The threads that help with a fork.

use std::ops::Deref;
use std::sync::LazyLock;

use bevy_tasks::{TaskPool, TaskPoolBuilder};

/// The threads that help the caller of a [`Fork`](crate::Fork).
pub struct Workers {
    pool: Box<dyn Deref<Target = TaskPool> + Send + Sync>,
    helpers: usize,
}

impl Workers {
    /// Workers that make `threads` threads with the caller. They start at the first fork.
    pub fn new(threads: usize) -> Self {
        let helpers = threads.saturating_sub(1);
        let start = move || {
            let pool = TaskPoolBuilder::new().num_threads(helpers).thread_name("framewalk job".into());
            pool.on_thread_spawn(crate::profile::name_thread).build()
        };
        Self { pool: Box::new(LazyLock::new(start)), helpers }
    }

    /// Workers on a pool that is shared with other work: a `&'static TaskPool` or an `Arc<TaskPool>`.
    pub fn on_pool(pool: impl Deref<Target = TaskPool> + Send + Sync + 'static) -> Self {
        Self { helpers: pool.thread_num(), pool: Box::new(pool) }
    }

    /// How many threads can take part in a fork, the caller included.
    pub fn threads(&self) -> usize {
        self.helpers + 1
    }

    pub(crate) fn detach(&self, task: impl FnOnce() + Send + 'static) {
        self.pool.spawn(async move { task() }).detach();
    }
}
