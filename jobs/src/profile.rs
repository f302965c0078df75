//! Zones, plots and frame marks for the Tracy profiler. Without the `tracy` feature they compile to nothing.

#[cfg(feature = "tracy")]
pub use tracy_client;

/// Makes the rest of the enclosing block a zone with this name.
#[cfg(feature = "tracy")]
#[macro_export]
macro_rules! zone {
    ($name:literal) => {
        let _zone = $crate::profile::tracy_client::span!($name);
    };
}

/// Makes the rest of the enclosing block a zone with this name.
#[cfg(not(feature = "tracy"))]
#[macro_export]
macro_rules! zone {
    ($name:literal) => {};
}

/// Adds a count to the plot with this name. The count is taken only while a profiler is connected.
#[cfg(feature = "tracy")]
#[macro_export]
macro_rules! plot {
    ($name:literal, $count:expr) => {
        if $crate::profile::tracy_client::Client::is_connected() {
            $crate::profile::tracy_client::plot!($name, $count as f64);
        }
    };
}

/// Adds a count to the plot with this name. The count is taken only while a profiler is connected.
#[cfg(not(feature = "tracy"))]
#[macro_export]
macro_rules! plot {
    ($name:literal, $count:expr) => {
        let _ = || $count;
    };
}

/// Ends a frame. Only the owner of the frame loop calls it.
#[inline]
pub fn frame_mark() {
    #[cfg(feature = "tracy")]
    tracy_client::frame_mark();
}

/// Tells the profiler the whole name of this thread, of which Linux keeps 15 bytes.
#[inline]
pub fn name_thread() {
    #[cfg(feature = "tracy")]
    tracy_client::Client::start().set_thread_name(std::thread::current().name().unwrap_or_default());
}
