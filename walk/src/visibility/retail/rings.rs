//! Ring order, in which both blocks and terrain cells are drawn: from the rim inward.

use std::sync::LazyLock;

use glam::{IVec2, ivec2};

/// Visits each square of a grid that is `side` squares wide, in draw order round `center`, which is last.
// LScape::get_block_order, CLandBlock::calc_sq_draw_order
#[inline]
pub(super) fn for_each_inward(side: i32, center: IVec2, mut visit: impl FnMut(IVec2)) {
    for r in (1..=center.max(side - 1 - center).max_element()).rev() {
        for s in (0..r).rev() {
            let outward =
                [(-s, r), (-r, -s), (s, -r), (r, s), (s + 1, r), (-r, s + 1), (-s - 1, -r), (r, -s - 1)];
            for square in outward.into_iter().rev().map(|(x, y)| center + ivec2(x, y)) {
                if square.as_uvec2().max_element() < side as u32 {
                    visit(square);
                }
            }
        }
    }
    visit(center);
}

/// The indices of a block's cells in draw order, for a block with `side` cells a side that is `from_viewer`
/// blocks from the viewer's, where the viewer is in `square` of its own.
#[inline]
pub(super) fn cell_order(side: u8, from_viewer: IVec2, square: IVec2) -> &'static [u8] {
    /// By the logarithm of the side: the orders round each centre, end to end.
    static ORDERS: LazyLock<[Vec<u8>; 4]> = LazyLock::new(|| {
        [1, 2, 4, 8].map(|side| {
            let mut orders = Vec::new();
            for center in 0..side * side {
                for_each_inward(side, ivec2(center / side, center % side), |cell| {
                    orders.push((side * cell.x + cell.y) as u8)
                });
            }
            orders
        })
    });
    let n = i32::from(side);
    let center = ((square - from_viewer * 8).clamp(IVec2::ZERO, IVec2::splat(7)) * n) >> 3_i32;
    let cells = (n * n) as usize;
    &ORDERS[side.ilog2() as usize][(n * center.x + center.y) as usize * cells..][..cells]
}
