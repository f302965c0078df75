//! What goes to standard error, and the exit code.

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// Prints a line on standard error. If that is closed, there is nobody to tell.
pub fn say(line: impl Display) {
    writeln!(io::stderr(), "{line}").ok();
}

pub fn warn(warning: impl Display) {
    say(format_args!("warning: {warning}"));
}

/// A bar on a terminal, which goes when it is dropped.
pub fn progress_bar(steps: usize) -> anyhow::Result<ProgressBar> {
    let style = ProgressStyle::with_template("{bar:32} {pos}/{len} {msg}")?;
    Ok(ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}

/// Reports how a command ended. A reader that closes the pipe, as `head` does, has all it wants.
pub fn exit_code(outcome: anyhow::Result<()>) -> ExitCode {
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => {
            say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

pub fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}
