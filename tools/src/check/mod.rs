//! `framewalk check`: authoring faults, each with its object, its cause and its fix.

mod causes;
mod eyes;
mod findings;
mod ground;
mod land;
mod level;
mod omissions;
mod portals;
mod reach;
mod room;
mod stabs;

use std::io::{self, Write};

use anyhow::{Result, ensure};
use framewalk::Rules;
use framewalk::dat::DatFolder;

use self::eyes::SampleCameras;
use self::findings::{Findings, Kind};
use self::level::{BlockGeometry, Level};
use crate::open::{Opened, WalkOptions, WorldArg, rules_name};
use crate::report::{progress_bar, warn};

/// A crack that is narrower than about twice this, in metres, is no fault.
const CRACK: f32 = 0.02;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    /// List every fault [default: 20 of each kind, and how many more there are]
    #[arg(long)]
    all: bool,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let (opened, path) = (args.world.open_for_checking(options)?, args.world.name.display());
    let mut findings = Findings::default();
    // A record's fault names its own file.
    let (summary, prefix) = match &opened.folder {
        Some(folder) => (audit(&folder.dat, &mut findings)?, String::new()),
        None => (check(&opened, &mut findings)?, format!("{path}: ")),
    };
    findings.warnings.lines(args.all).for_each(|line| warn(format_args!("{prefix}{line}")));
    // The exit code matters even when nobody reads these lines.
    let mut out = io::stdout().lock();
    let mut lines = findings.faults.lines(args.all).map(|line| format!("{prefix}{line}")).chain([summary]);
    let (printed, count) = (lines.try_for_each(|line| writeln!(out, "{line}")), findings.faults.count());
    ensure!(count == 0, "{path}: has {count} fault{}", if count == 1 { "" } else { "s" });
    Ok(printed.and_then(|()| writeln!(out, "{path}: no faults"))?)
}

/// Gives a summary.
fn audit(folder: &DatFolder, findings: &mut Findings) -> Result<String> {
    let progress = progress_bar(0)?;
    let audit = folder.audit(|done, total| {
        progress.set_length(total as u64);
        progress.set_position(done as u64);
    })?;
    let compared = match audit.compared {
        0 => "These are not the last retail files, so no known values were compared".into(),
        count => format!("Compared {count} values that are known of the last retail files"),
    };
    let summary = format!(
        "Parsed {} records to their last byte, and passed over {} of other kinds. {compared}.",
        audit.sound, audit.skipped
    );
    audit.faults.iter().for_each(|fault| findings.faults.push(Kind::Record, fault));
    Ok(summary)
}

/// Gives a summary.
fn check(opened: &Opened, findings: &mut Findings) -> Result<String> {
    let (world, level) = (&opened.world, Level::new(opened));
    let (census, rules) = (world.census(), world.settings().rules);
    opened.faults.iter().for_each(|fault| findings.faults.push(Kind::Reading, fault));
    let mut blocks: Vec<_> = world.tables().blocks.iter().map(|block| &block.built).collect();
    blocks.sort_by_key(|block| block.id());
    let (progress, mut eyes) = (progress_bar(blocks.len())?, SampleCameras::new(census));
    let suspects = ground::suspects(&level);
    for block in blocks.into_iter().map(|built| BlockGeometry::new(&level, built)) {
        portals::check(&block, findings);
        room::check_for_openings(&block, findings);
        reach::check(&block, findings);
        ground::check(&block, &suspects, findings);
        land::check(&block, findings);
        if rules == Rules::Retail {
            stabs::check(&block, findings);
        }
        eyes.gather(&block);
        progress.inc(1);
    }
    drop(progress);
    let own = opened.walkable(opened.own_poses.clone()).into_iter().map(|pose| pose.camera);
    let cameras: Vec<_> = own.chain(eyes.cameras).collect();
    omissions::check(&level, &cameras, findings)?;
    Ok(format!(
        "Checked {} rooms and {} portals, and cast rays from {} poses under {} rules.",
        census.cells,
        census.portals,
        cameras.len(),
        rules_name(rules)
    ))
}
