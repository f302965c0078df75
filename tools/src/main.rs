//! The `framewalk` command line. `docs/command-line.md` is its manual.

mod debug;
mod framing;
mod info;
mod open;
mod render;
mod report;
mod trace;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::open::WalkOptions;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A portal engine for worlds of terrain, buildings and dungeons.
#[derive(Parser)]
#[command(name = "framewalk", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    walk: WalkOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Print what the walk decides at each pose. Needs no GPU
    Trace(trace::Args),
    /// Draw each pose to a PNG
    Render(render::Args),
    /// Count what a world holds
    Info(info::Args),
}

fn main() -> ExitCode {
    let Cli { command, walk } = Cli::parse();
    report::exit_code(match command {
        Command::Trace(args) => trace::run(&args, &walk),
        Command::Render(args) => render::run(&args, &walk),
        Command::Info(args) => info::run(&args, &walk),
    })
}
