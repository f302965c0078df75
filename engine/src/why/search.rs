//! Finding the way to a subject that comes nearest to showing it.
//!
//! Ways are tried shortest first, in three rounds: those that the walk takes; those that it would take but for
//! something that an author can change, such as a closed door; and those that no view passes along.

use std::collections::{HashMap, VecDeque};

use framewalk_walk::MAX_VIEWS;
use glam::Vec2;

use super::sight::Sight;
use super::{Hindrance, Link};
use crate::{CellId, PortalId, Subject};

/// A way from the root, by its end.
#[derive(Clone)]
pub(super) struct Way {
    /// `None` outdoors.
    pub room: Option<CellId>,
    /// What is left of the viewport, if anything is.
    pub view: Option<Vec<Vec2>>,
    /// The building's portal that it has come in by.
    pub door: Option<PortalId>,
    /// The first rule on it that stops the walk.
    pub hindrance: Option<Hindrance>,
}

impl Way {
    fn round(&self) -> usize {
        usize::from(self.hindrance.is_some()) + usize::from(self.view.is_none())
    }
}

pub(super) fn best_way(
    sight: &Sight<'_>,
    subject: Subject,
    is_drawn: bool,
) -> (Vec<Link>, Option<Hindrance>) {
    // Each link, with the row of the one before it.
    let mut links: Vec<(Link, Option<usize>)> = Vec::new();
    let mut rounds = [VecDeque::from([(sight.start(), None)]), VecDeque::new(), VecDeque::new()];
    let mut visits = HashMap::<(Option<CellId>, usize), usize>::new();
    let (mut best, cells) = (None, sight.cells_of(subject));
    while let Some((way, last)) = rounds.iter_mut().find_map(VecDeque::pop_front) {
        if way.view.is_none() && best.is_some() {
            break;
        }
        let is_known = way.view.is_none() && visits.contains_key(&(way.room, 0));
        let count = visits.entry((way.room, way.round())).or_default();
        *count += 1;
        if is_known || *count > if way.view.is_some() { MAX_VIEWS } else { 1 } {
            continue;
        }
        let here = cells.iter().copied().filter(|&cell| cell.is_interior().then_some(cell) == way.room);
        let faults: Vec<_> =
            here.map(|cell| way.view.as_ref().and_then(|view| sight.fault(subject, cell, view))).collect();
        if faults.contains(&None) && (is_drawn || way.hindrance.is_some()) {
            best = Some((last, way.hindrance));
            break;
        }
        best = best.or(faults.first().map(|&fault| (last, way.hindrance.or(fault))));
        for (portal, next) in sight.onward(&way) {
            links.push((Link { portal, into: next.room }, last));
            rounds[next.round()].push_back((next, Some(links.len() - 1)));
        }
    }
    let (last, hindrance) = best.unwrap_or((None, Some(Hindrance::NoWay)));
    let mut chain: Vec<_> =
        std::iter::successors(last, |&row| links[row].1).map(|row| links[row].0).collect();
    chain.reverse();
    (chain, hindrance)
}
