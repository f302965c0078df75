//! Giving each region to a room or to the outdoors.

use std::collections::BinaryHeap;

use super::bsp::Window;
use super::cover::Cover;
use super::flood::{Flood, OUTDOORS};
use crate::Destination;
use crate::block::Leaf;

/// A closed region with no portal is a place of its own, as an attic is, if it has this many cubic units and is this
/// many units thick. It then counts as outdoors.
const ROOMY: [f32; 2] = [8.0, 0.5];
/// How much more a solid belongs to the space above it than to one beside it. Feet sink into floors.
const OVERHEAD_WEIGHT: f32 = 4.0;

/// By region: its space, in which a room's number is its index. `is_kept` says which rooms stay rooms.
pub(super) fn assign(flood: &Flood<'_>, is_kept: &[bool]) -> Vec<Leaf> {
    let unit = flood.bsp.scene.unit as f32;
    let has_back =
        |window: &Window| matches!(window.cover, Cover::Wall { shows: [false, _], .. }) && !window.is_narrow;
    let mut spaces: Vec<Option<Leaf>> = (0..)
        .zip(&flood.regions)
        .map(|(number, region)| match region.room {
            Some(room) if is_kept[room] => {
                Some(Leaf { space: Destination::Cell(room as u16), is_solid: false })
            }
            None if number != OUTDOORS => {
                let is_roomy =
                    region.volume >= ROOMY[0] * unit.powi(3) && region.thickness >= ROOMY[1] * unit;
                (is_roomy && !flood.windows(number).any(has_back)).then_some(Leaf::OUTDOORS)
            }
            _ => Some(Leaf::OUTDOORS),
        })
        .collect();

    // A pocket that can be seen into is part of the space that sees most of it.
    let seen_through = |window: &Window| match window.cover {
        Cover::Wall { shows: [_, true], .. } => None,
        _ => (!window.is_narrow).then_some(window.area),
    };
    spread(flood, &mut spaces, seen_through, |_, neighbour| neighbour);
    // What is left is solid, but for slivers of air that narrow windows have cut off.
    let touching =
        |window: &Window| Some(window.area * if window.is_overhead { OVERHEAD_WEIGHT } else { 1.0 });
    spread(flood, &mut spaces, touching, |region, neighbour| {
        let has_wall = || {
            flood
                .windows(region)
                .any(|window| matches!(window.cover, Cover::Wall { .. }) && !window.is_narrow)
        };
        Leaf { is_solid: neighbour.is_solid || has_wall(), ..neighbour }
    });
    spaces.into_iter().map(|space| space.unwrap_or(Leaf { is_solid: true, ..Leaf::OUTDOORS })).collect()
}

/// Passes spaces on to the regions that have none, over the heaviest joint first. `weight` says what a window of such a
/// region adds to its joint with the region beyond.
fn spread(
    flood: &Flood<'_>,
    spaces: &mut [Option<Leaf>],
    weight: impl Fn(&Window) -> Option<f32>,
    inherit: impl Fn(u32, Leaf) -> Leaf,
) {
    // Each joint is the region that gives, the one that takes, and its weight.
    let (mut joints, mut own): (Vec<(u32, u32, f32)>, Vec<_>) = Default::default();
    for region in (0..spaces.len() as u32).filter(|&region| spaces[region as usize].is_none()) {
        own.clear();
        own.extend(
            flood.windows(region).filter_map(|window| Some((flood.known_region(window.to), weight(window)?))),
        );
        own.sort_by_key(|&(giver, _)| giver);
        let givers = own.chunk_by(|a, b| a.0 == b.0).filter(|windows| windows[0].0 != region);
        joints.extend(
            givers.map(|windows| (windows[0].0, region, windows.iter().map(|window| window.1).sum())),
        );
    }
    joints.sort_by_key(|&(giver, ..)| giver);
    let entry = |&(giver, taker, weight): &(u32, u32, f32)| (weight.to_bits(), giver, taker);
    let mut pending: BinaryHeap<_> =
        joints.iter().filter(|joint| spaces[joint.0 as usize].is_some()).map(entry).collect();
    while let Some((_, giver, taker)) = pending.pop() {
        if spaces[taker as usize].is_none() {
            spaces[taker as usize] = spaces[giver as usize].map(|space| inherit(taker, space));
            let onward = &joints[joints.partition_point(|joint| joint.0 < taker)..];
            pending.extend(onward.iter().take_while(|joint| joint.0 == taker).map(entry));
        }
    }
}
