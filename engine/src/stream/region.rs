//! The blocks that a focus wants.

use framewalk_walk::{BlockId, Landcell, Location, Tables};
use glam::{IVec2, ivec2};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Region {
    /// The block that holds the focus's cell, which a dungeon can extend far beyond.
    home: BlockId,
    /// The map coordinates of the block under the focus.
    center: IVec2,
    radius: i32,
    /// Whether the focus can see the landscape. If not, it wants only its own block, but lets the rest stay.
    outdoors: bool,
}

impl Region {
    // CellManager::ChangePosition
    pub fn round(tables: &Tables, focus: Location) -> Self {
        let cell = focus.cell().or_else(|| tables.resolve(focus).cell());
        let center = Landcell::under(focus.block(), focus.point()).block_xy();
        let under = BlockId::at(center).filter(|_| focus.cell().is_some_and(|cell| !cell.is_interior()));
        Self {
            home: under.unwrap_or(focus.block()),
            center,
            radius: tables.settings.landscape_radius.into(),
            outdoors: cell.is_none_or(|cell| tables.is_seen_outside(cell)),
        }
    }

    /// Every block that it wants.
    pub fn blocks(self) -> impl Iterator<Item = BlockId> {
        let steps = -self.radius..=self.radius;
        let window = steps
            .clone()
            .flat_map(move |x| steps.clone().filter_map(move |y| BlockId::at(self.center + ivec2(x, y))));
        window.filter(move |&block| self.outdoors && block != self.home).chain(BlockId::at(self.home.xy()))
    }

    pub fn wants(self, block: BlockId) -> bool {
        block == self.home || self.outdoors && self.keeps(block, 0)
    }

    /// Whether a block is at most `slack` blocks outside the window.
    pub fn keeps(self, block: BlockId, slack: u8) -> bool {
        block == self.home || (block.xy() - self.center).abs().max_element() <= self.radius + i32::from(slack)
    }

    /// The lesser is loaded and published first. No two are equal, so that one thread gives the same order every time.
    pub fn urgency(self, block: BlockId) -> i64 {
        let distance = (block.xy() - self.center).as_i64vec2().length_squared();
        if block == self.home { -1 } else { distance << u16::BITS | i64::from(block.to_bits()) }
    }
}
