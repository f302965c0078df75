//! What `check` has found, by kind, so that many faults of one kind hide none of another.

use std::collections::{BTreeMap, HashSet};
use std::fmt::Display;

use framewalk::files::NamedCamera;
use framewalk::{Camera, Subject};

/// How many of one kind are listed, unless all are asked for.
const MAX_LISTED: usize = 20;

/// In the order in which they are listed: causes come before what may follow from them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Kind {
    Record,
    Reading,
    Portal,
    Opening,
    Unreachable,
    Stab,
    Ground,
    BuriedOpening,
    Uncovered,
    Omission,
}

impl Kind {
    /// What several of them are called.
    fn plural(self) -> &'static str {
        match self {
            Self::Record => "faulty records",
            Self::Reading => "leaks and faults of marking",
            Self::Portal => "faulty portals",
            Self::Opening => "rooms with an opening that has no portal",
            Self::Unreachable => "unreachable rooms",
            Self::Stab => "cells that stab lists lack",
            Self::Ground => "rooms that the ground rises through",
            Self::BuriedOpening => "openings that are under the land",
            Self::Uncovered => "rooms that show under their buildings",
            Self::Omission => "causes of things in sight that are not drawn",
        }
    }
}

/// The end of a line whose fault shows from `camera`.
pub fn how_to_see(camera: Camera) -> String {
    format!("To see it, save this as a poses file: [{}]", NamedCamera::new("fault", camera))
}

/// Lines by kind.
#[derive(Default)]
pub struct List(BTreeMap<Kind, Vec<String>>);

impl List {
    pub fn push(&mut self, kind: Kind, line: impl Display) {
        self.0.entry(kind).or_default().push(line.to_string());
    }

    pub fn has(&self, kind: Kind) -> bool {
        self.0.contains_key(&kind)
    }

    pub fn count(&self) -> usize {
        self.0.values().map(Vec::len).sum()
    }

    /// The lines to print. A kind that is cut short ends with a line that says how many more it has.
    pub fn lines(&self, lists_all: bool) -> impl Iterator<Item = String> {
        self.0.iter().flat_map(move |(kind, lines)| {
            // To count one more would take as much room as to list it.
            let listed = if lists_all || lines.len() <= MAX_LISTED + 1 { lines.len() } else { MAX_LISTED };
            let more = lines.len() - listed;
            let rest = (more > 0).then(|| format!("and {more} more {}; --all lists them", kind.plural()));
            lines[..listed].iter().cloned().chain(rest)
        })
    }
}

#[derive(Default)]
pub struct Findings {
    pub faults: List,
    /// Slips that the picture shows as they were modelled.
    pub warnings: List,
    /// What each line is about, so that what follows from it is not told again.
    blamed: HashSet<(Kind, Subject)>,
}

impl Findings {
    pub fn blame(&mut self, kind: Kind, subject: Subject) {
        self.blamed.insert((kind, subject));
    }

    pub fn blames(&self, kind: Kind, subject: Subject) -> bool {
        self.blamed.contains(&(kind, subject))
    }
}
