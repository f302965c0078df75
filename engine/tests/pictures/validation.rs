//! Ends the run at the first complaint of Vulkan's validation layer, which wgpu passes to the log.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

/// What Debian 12's layer says of any wgpu shader with debug information: its SPIR-V tables predate WGSL.
const WGSL_IS_UNKNOWN: &str = "Invalid source language operand: 10";

static IS_ABSENT: AtomicBool = AtomicBool::new(false);

struct Listener;

impl log::Log for Listener {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target() == "wgpu_hal::vulkan::instance"
    }

    fn log(&self, record: &log::Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        IS_ABSENT.fetch_or(message.contains("unable to find layer"), Ordering::Relaxed);
        if record.level() == log::Level::Error
            && message.starts_with("VALIDATION")
            && !message.contains(WGSL_IS_UNKNOWN)
        {
            // The driver is the caller, and a panic cannot unwind through it.
            writeln!(std::io::stderr(), "{:?}: {message}", std::thread::current().name()).ok();
            std::process::abort();
        }
    }

    fn flush(&self) {}
}

/// To be called before the instance is made.
pub fn listen() {
    log::set_logger(&Listener).unwrap();
    log::set_max_level(log::LevelFilter::Debug);
}

/// Whether wgpu looked for the layer and did not find it.
pub fn is_absent() -> bool {
    IS_ABSENT.load(Ordering::Relaxed)
}
