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
        let answers = subjects.iter().map(|&subject| {
            let explanation = opened.world.why(&pose.camera, subject)?;
            anyhow::Ok((opened.names.subject(subject), explanation))
        });
        let mut answers =
            answers.collect::<Result<Vec<_>>>().with_context(|| format!("pose {:?}", pose.name))?;
        // The tiles and instances of a mesh share a name, and it is drawn if any of them is.
        answers.sort_by_key(|(name, explanation)| (name.clone(), explanation.hidden_by.is_some()));
        answers.dedup_by(|a, b| a.0 == b.0);
        for (_, explanation) in answers {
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
