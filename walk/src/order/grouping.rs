//! Bringing together the draws that share a shader variant, so that each variant takes one GPU call.

use crate::assets::{Assets, Variant};
use crate::{Command, Op, Zone};

/// The draws that are not plain: each with its variant, its place in the list and its cut.
#[derive(Default)]
pub(super) struct Grouping(Vec<(Variant, usize, Option<[Zone; 2]>, Command)>);

impl Grouping {
    /// Moves the draws that are not plain to the end, by variant and otherwise in the order that they had. The commands
    /// must all write depth, and begin and end uncut.
    pub fn group(&mut self, commands: &mut Vec<Command>, assets: &Assets) {
        if assets.are_all_plain() {
            return;
        }
        let mut cut = None;
        commands.retain(|&command| {
            let variant = match command.op() {
                Op::Draw(draw) => assets.variant(draw.mesh, draw.subset),
                Op::CutToZones(zones) => {
                    cut = zones;
                    Variant::PLAIN
                }
                _ => Variant::PLAIN,
            };
            if variant != Variant::PLAIN {
                self.0.push((variant, self.0.len(), cut, command));
            }
            variant == Variant::PLAIN
        });
        self.0.sort_unstable_by_key(|&(variant, place, ..)| (variant, place));
        for (_, _, zones, command) in self.0.drain(..) {
            if std::mem::replace(&mut cut, zones) != zones {
                commands.push(Op::CutToZones(zones).into());
            }
            commands.push(command);
        }
        if cut.is_some() {
            commands.push(Op::CutToZones(None).into());
        }
    }
}
