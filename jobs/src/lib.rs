//! Fork and join over slices on a [`bevy_tasks`] pool, for work that takes microseconds.
//!
//! Waking a thread costs about as much as such work, so the caller takes part, items are pulled
//! from an atomic cursor, and the join never waits for a worker that has not started.
//!
//! ```
//! use framewalk_jobs::{Fork, Workers};
//!
//! let mut squares = [0; 100];
//! Fork::default().for_each(&Workers::new(4), &mut squares, |index, square| *square = index * index);
//! assert_eq!(squares[9], 81);
//! ```

#[allow(unsafe_code)]
mod fork;
pub mod profile;
mod workers;

pub use fork::Fork;
pub use workers::Workers;
