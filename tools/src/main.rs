//! The `framewalk` command line. `docs/command-line.md` is its manual.

mod bench;
mod check;
mod convert;
mod debug;
mod info;
mod open;
mod render;
mod report;
mod start;
mod trace;
mod view;
mod why;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::open::WalkOptions;

#[global_allocator]
static ALLOCATOR: bench::Heap = bench::Heap;

/// A portal engine for worlds of terrain, buildings and dungeons.
///
/// With no command it shows the town of Arwic: in a window where there is a display, else as pictures.
#[derive(Parser)]
#[command(name = "framewalk", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    walk: WalkOptions,
}

#[derive(Subcommand)]
enum Command {
    /// Print what the walk decides at each pose. Needs no GPU
    Trace(trace::Args),
    /// Draw each pose to a PNG
    Render(render::Args),
    /// Open a window to walk or fly in
    View(view::Args),
    /// Count what a world holds
    Info(info::Args),
    /// Time the walk and the renderer beside their baselines
    Bench(bench::Args),
    /// Find the faults of a level, or of a folder of DAT files. Exits with 1 if it has any
    Check(check::Args),
    /// Tell by which portals a cell or an object is seen, or which rule hides it
    Why(why::Args),
    /// Write any world as a world file
    Convert(convert::Args),
}

fn main() -> ExitCode {
    let Cli { command, walk } = Cli::parse();
    report::exit_code(match command {
        Some(Command::Trace(args)) => trace::run(&args, &walk),
        Some(Command::Render(args)) => render::run(&args, &walk),
        Some(Command::View(args)) => view::run(&args, &walk, view::connect()),
        Some(Command::Info(args)) => info::run(&args, &walk),
        Some(Command::Bench(args)) => bench::run(&args, &walk),
        Some(Command::Check(args)) => check::run(&args, &walk),
        Some(Command::Why(args)) => why::run(&args, &walk),
        Some(Command::Convert(args)) => convert::run(&args, &walk),
        None => show_arwic(&walk),
    })
}

fn show_arwic(options: &WalkOptions) -> anyhow::Result<()> {
    let display = view::connect();
    if display.is_ok() {
        return view::run(&view::Args::parse_from(["view", "arwic"]), options, display);
    }
    report::say("There is no display, so Arwic's tour is drawn to pictures. `--help` lists the commands.");
    render::run(&render::Args::parse_from(["render", "arwic", "--msaa", "4"]), options)
}
