//! `framewalk why`: the portals by which something is seen, or the rule that hides it.

use std::io::{self, Write};

use anyhow::{Context, Result, ensure};
use framewalk::{Names, ObjectId, Subject};

use crate::open::{PosesArg, WalkOptions, WorldArg};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    #[command(flatten)]
    poses: PosesArg,
    /// A cell (A9B40170), an object by its block and index (A9B4:17), or the name of a room or an object
    #[arg(value_name = "ID")]
    subject: String,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let mut opened = args.world.open(options)?;
    let subjects = subjects(&args.subject, &opened.names);
    ensure!(
        !subjects.is_empty(),
        "{}: has nothing called {:?}; give a cell (A9B40170), an object (A9B4:17), or the name of a room or an object",
        args.world.name.display(),
        args.subject
    );
    let mut out = io::stdout().lock();
    for pose in opened.poses(&args.poses)? {
        opened.approach(&pose)?;
        for &subject in &subjects {
            let explanation =
                opened.world.why(&pose.camera, subject).with_context(|| format!("pose {:?}", pose.name))?;
            writeln!(out, "{}: {}", pose.name, explanation.in_words(&opened.names))?;
        }
    }
    Ok(())
}

/// All that has this name, else what has this id.
fn subjects(text: &str, names: &Names) -> Vec<Subject> {
    let mut subjects = names.find(text);
    if subjects.is_empty() {
        subjects.extend(text.parse().ok().map(Subject::Cell));
        subjects.extend(text.split_once(':').and_then(|(block, index)| {
            Some(Subject::Object(ObjectId::Static {
                block: block.parse().ok()?,
                index: index.trim().parse().ok()?,
            }))
        }));
    }
    subjects
}
