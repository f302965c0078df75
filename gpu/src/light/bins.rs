//! Bins, by which a pixel finds the few of a frame's lamps, portals or rooms that may hold it.
//!
//! Each of three axes is cut into slices, and each slice has a bit for every item whose box reaches it. The items at a
//! point are those in all three of its slices. That costs the sum of the slices, where a grid costs their product.

use framewalk_walk::Aabb;
use glam::{Vec2, Vec3};

use crate::zones::Row;

const SLICES: usize = 64;
/// The device rounds otherwise, so a box reaches this share of a slice farther.
const SLACK: f32 = 0.01;

/// A box, in slices.
pub(super) type Slices = [Vec3; 2];

/// The slices of a box that is measured from the eye. They are thinnest near it, and the last is a kilometre away.
pub(super) fn in_space(bounds: Aabb) -> Slices {
    let slice = |at: f32| SLICES as f32 / 2.0 + at.signum() * 3.5 * (1.0 + at.abs() / 2.0).log2();
    [bounds.min.map(slice), bounds.max.map(slice)]
}

/// The slices of a rectangle of pixels, and of the pixels beside it.
pub(super) fn on_screen([min, max]: [Vec2; 2], viewport: Vec2) -> Slices {
    [min - 1.0, max + 1.0].map(|corner| (corner / viewport * SLICES as f32).extend(0.0))
}

/// Appends the bins of some items. Gives their first word, and how many words a slice has.
pub(super) fn append(rows: &mut Vec<Row>, items: impl ExactSizeIterator<Item = Slices>) -> [u32; 2] {
    let (first_row, words) = (rows.len(), items.len().div_ceil(32));
    rows.resize(first_row + 3 * SLICES * words / 4, Row::default());
    let bins = rows[first_row..].as_flattened_mut();
    // An item's bit is flipped where it starts and past where it ends. Then each slice takes on the one before.
    for (item, [min, max]) in items.enumerate() {
        for axis in 0..3 {
            let [start, last] =
                [min[axis] - SLACK, max[axis] + SLACK].map(|at| (at as usize).min(SLICES - 1));
            for slice in [start, last + 1].into_iter().filter(|&slice| slice < SLICES) {
                bins[(axis * SLICES + slice) * words + item / 32] ^= 1 << (item % 32);
            }
        }
    }
    for axis in bins.chunks_exact_mut((SLICES * words).max(1)) {
        (words..axis.len()).for_each(|word| axis[word] ^= axis[word - words]);
    }
    [4 * first_row as u32, words as u32]
}
