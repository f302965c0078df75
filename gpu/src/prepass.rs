//! The depth of a frame's shells, laid down first, so that what they will cover is not shaded.
//!
//! Retail's order goes far to near. An opaque surface that comes later covers whatever is behind it, so rejecting that
//! early changes no pixel. A punch wipes this depth with the rest. The rooms that follow the depth clear cover the
//! landscape except where it shows through a seal, so the seals are wiped out of their depth.

use std::ops::Range;

use framewalk_walk::{DrawState, Op, Stage};

use crate::runs::{DrawArgs, Run};

#[derive(Clone, Debug, Default)]
pub(crate) struct Prepass {
    shells: Vec<DrawArgs>,
    /// The place of the last of them, while it may still grow.
    open: Option<u32>,
    /// How many come before the depth clear.
    before_clear: usize,
    /// The corners of the seals.
    seals: Range<u32>,
}

impl Prepass {
    /// The rooms of a look-in are mostly covered themselves.
    pub fn takes(stage: Stage, state: DrawState) -> bool {
        state == DrawState::OPAQUE && matches!(stage, Stage::Landscape | Stage::Interior)
    }

    pub fn clear(&mut self) {
        self.shells.clear();
        (self.open, self.before_clear, self.seals) = (None, 0, 0..0);
    }

    /// Adds one subset of the instance at `place`. Materials do not matter, so a shell is usually one draw.
    pub fn add(&mut self, subset: DrawArgs, place: u32) {
        let is_same_part = self.open.replace(place) == Some(place);
        match self.shells.last_mut() {
            Some(last) if is_same_part && last.first_index + last.index_count == subset.first_index => {
                last.index_count += subset.index_count;
            }
            _ => self.shells.push(subset),
        }
    }

    pub fn note_panel(&mut self, panel: &Op, corners: Range<u32>) {
        match panel {
            Op::ClearDepth => {
                (self.open, self.before_clear) = (None, self.shells.len());
                self.seals = corners.end..corners.end;
            }
            Op::Seal(_) => self.seals.end = corners.end,
            _ => {}
        }
    }

    /// Puts its runs before the frame's own, and its draws after theirs.
    pub fn prepend(&self, runs: &mut Vec<Run>, args: &mut Vec<DrawArgs>) {
        let mut near_to_far = |shells: &[DrawArgs]| {
            let start = args.len() as u32;
            args.extend(shells.iter().rev());
            (!shells.is_empty()).then_some(Run::Occluders(start..args.len() as u32))
        };
        let (landscape, rooms) = self.shells.split_at(self.before_clear);
        let exits = (!rooms.is_empty() && !self.seals.is_empty()).then(|| Run::Exits(self.seals.clone()));
        let own = runs.len();
        runs.extend([near_to_far(rooms), exits, near_to_far(landscape)].into_iter().flatten());
        runs.rotate_left(own);
    }
}
