//! A grid over a block's cells, so that finding the cell at a point costs the same in any dungeon.

use glam::{UVec2, Vec2};

use super::Cells;
use crate::{CellIndex, ROOT_SLACK};

const MAX_SIDE: u32 = 32;

/// Squares over the ground plan of a block's cells. Those at the rim extend without end.
#[derive(Clone)]
pub(crate) struct CellGrid {
    corner: Vec2,
    squares_a_metre: Vec2,
    side: u32,
    /// By square: the cells that may reach into it, in ascending order.
    squares: Vec<Vec<CellIndex>>,
}

impl CellGrid {
    pub fn new(cells: &Cells) -> Self {
        let side = (cells.number.len() as u32).isqrt().clamp(1, MAX_SIDE);
        let centers = cells.sphere.iter().map(|sphere| sphere.center.truncate());
        let corner = centers.clone().reduce(Vec2::min).unwrap_or_default();
        let extent = centers.fold(Vec2::ONE, |extent, center| extent.max(center - corner));
        let mut grid = Self {
            corner,
            squares_a_metre: side as f32 / extent,
            side,
            squares: vec![Vec::new(); (side * side) as usize],
        };
        for (cell, sphere) in cells.indices().zip(&cells.sphere) {
            // A cell holds the gaps behind its portals. Without a shell, nothing bounds a cell but its planes.
            let reach =
                if cells.shell[cell.index()].is_some() { sphere.radius + ROOT_SLACK } else { f32::INFINITY };
            let [min, max] = [-reach, reach].map(|step| grid.square_of(sphere.center.truncate() + step));
            for square in (min.x..=max.x).flat_map(|x| (min.y..=max.y).map(move |y| side * x + y)) {
                grid.squares[square as usize].push(cell);
            }
        }
        grid
    }

    /// The cells that may contain a point over or under `point`, in ascending order.
    pub fn near(&self, point: Vec2) -> &[CellIndex] {
        let square = self.square_of(point);
        &self.squares[(self.side * square.x + square.y) as usize]
    }

    fn square_of(&self, point: Vec2) -> UVec2 {
        ((point - self.corner) * self.squares_a_metre).as_uvec2().min(UVec2::splat(self.side - 1))
    }
}
