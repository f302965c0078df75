//! `framewalk why`: the portals by which something is seen, or the rule that hides it.

use std::io::{self, Write};
use std::mem::discriminant;

use anyhow::{Context, Result, ensure};
use framewalk::{Camera, Explanation, Hindrance, Invalid, Location, Names, Subject};

use crate::open::{Opened, PosesArg, WalkOptions, WorldArg};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    world: WorldArg,
    #[command(flatten)]
    poses: PosesArg,
    /// The name of a room, an object, a building, a portal or a lamp, or an id as `check` prints it: A9B40170,
    /// object A9B4:17, lamp A9B4:2, portal 2 of cell A9B40170
    #[arg(value_name = "NAME", required = true)]
    words: Vec<String>,
}

pub fn run(args: &Args, options: &WalkOptions) -> Result<()> {
    let (mut opened, name) = (args.world.open(options)?, args.words.join(" "));
    let mut out = io::stdout().lock();
    let subjects = opened.names.find(&name);
    let is_terrain = subjects.is_empty() && name.trim_start_matches("the ") == "terrain";
    if subjects.is_empty() && !is_terrain {
        let faults: Vec<_> = opened.faults.iter().filter(|fault| is_about(fault, &name)).collect();
        ensure!(
            !faults.is_empty(),
            "{}: has nothing called {name:?}; give the name of a room, an object, a building, a portal or a lamp, or \
             an id such as A9B40170 or object A9B4:17",
            args.world.name.display()
        );
        return Ok(faults
            .iter()
            .try_for_each(|fault| writeln!(out, "{name} is not in the world: {fault}"))?);
    }
    for pose in opened.poses(&args.poses)? {
        opened.approach(&pose)?;
        let eye = pose.camera.eye;
        let underfoot = [Subject::Terrain(Location::outdoors(eye.block(), eye.point()).block())];
        let answers = answers(&opened, &pose.camera, if is_terrain { &underfoot } else { &subjects });
        for explanation in answers.with_context(|| format!("pose {:?}", pose.name))? {
            writeln!(out, "{}: {}", pose.name, explanation.in_words(&opened.names))?;
        }
    }
    Ok(())
}

/// Whether a fault is of something called `name`, as of a portal that reading has left out.
fn is_about(fault: &Invalid, name: &str) -> bool {
    let (item, name) = (fault.item().to_lowercase(), name.trim().to_lowercase());
    let quoted = [format!("{name:?}"), format!("{:?}", name.clone() + "-portal")];
    item == name || item.replace('"', "") == name || quoted.iter().any(|quoted| item.ends_with(quoted))
}

/// One answer for each name. The tiles and instances of a mesh share one, and so do the two sides of an opening: the
/// answer is for the one that comes nearest to being seen.
fn answers(opened: &Opened, camera: &Camera, subjects: &[Subject]) -> Result<Vec<Explanation>, Invalid> {
    let mut answers = Vec::new();
    let mut absent = None;
    for &subject in subjects {
        match opened.world.why(camera, subject) {
            Ok(answer) => answers.push((shared_name(&opened.names, subject), answer)),
            Err(error) => absent = Some(error),
        }
    }
    if let Some(error) = absent.filter(|_| answers.is_empty()) {
        return Err(error);
    }
    answers.sort_by_cached_key(|(name, answer)| {
        let is_far_side = matches!(answer.hidden_by, Some(Hindrance::FacesAway(_)));
        (name.clone(), answer.hidden_by.is_some(), answer.chain.len(), is_far_side)
    });
    let mut told = std::collections::HashSet::new();
    answers.retain(|(name, answer)| told.insert((name.clone(), discriminant(&answer.subject))));
    Ok(answers.into_iter().map(|(_, answer)| answer).collect())
}

fn shared_name(names: &Names, subject: Subject) -> String {
    let opening = if let Subject::Portal(portal) = subject { names.opening(portal) } else { None };
    opening.unwrap_or_else(|| names.subject(subject))
}
