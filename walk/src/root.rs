//! The cell that a frame starts in.

use glam::Vec3;

use crate::block::{Portals, Target};
use crate::geometry::EPSILON;
use crate::tables::Block;
use crate::{CellIndex, Landcell, Location, PortalIndex, Tables};

/// How far behind a portal of its cell the eye may be for the root to move through it, in metres. It is also
/// the widest gap between a portal and its counterpart that one can stand in.
pub const ROOT_SLACK: f32 = 0.25;
/// How many portals the root moves through, at most: enough to go round an open corner.
const MAX_HOPS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) enum Root<'a> {
    Outdoors,
    Indoors(&'a Block, CellIndex),
    /// In no cell, in a world without outdoors.
    Nowhere,
}

impl<'a> Root<'a> {
    /// The eye's cell if it names one that is present, else the one that contains it; or the cell behind a
    /// portal of that one which the eye has just crossed.
    // SmartBox::RenderNormalMode
    pub fn of(tables: &'a Tables, eye: Location) -> Self {
        let found = || tables.interior(tables.interior_at(eye.block(), eye.point())?);
        let mut root = match eye.cell() {
            Some(cell) if !cell.is_interior() => Self::Outdoors,
            given => match given.and_then(|cell| tables.interior(cell)).or_else(found) {
                Some((block, cell)) => Self::Indoors(block, cell),
                None if tables.blocks.have_outdoors() => Self::Outdoors,
                None => return Self::Nowhere,
            },
        };
        let mut visited = [root; MAX_HOPS];
        for hop in 0..MAX_HOPS {
            visited[hop] = root;
            let is_new = |next: &Self| !visited.iter().any(|been| been.is(next));
            let Some(next) = root.crossed(tables, eye, is_new) else { break };
            root = next;
        }
        root
    }

    /// The first place behind a portal of this one that the eye has just crossed, of those that are new.
    fn crossed(self, tables: &'a Tables, eye: Location, is_new: impl FnMut(&Self) -> bool) -> Option<Self> {
        let beyond = |block: &'a Block, portal: PortalIndex, local_eye: Vec3| match block.built.portals.link
            [portal.index()]
        .to
        {
            _ if !is_just_behind(&block.built.portals, portal, local_eye) => None,
            Target::Cell(cell) => Some(Self::Indoors(block, cell)),
            Target::Outside => Some(Self::Outdoors),
            Target::Missing(_) => None,
        };
        let eye_in = |block: &Block| eye.point() - block.id().offset_from(eye.block());
        match self {
            Self::Indoors(block, cell) => {
                let local_eye = block.built.cells.transform[cell.index()].to_local(eye_in(block));
                block
                    .built
                    .cells
                    .portals_of(cell)
                    .filter_map(|portal| beyond(block, portal, local_eye))
                    .find(is_new)
            }
            Self::Outdoors => {
                let landcell = Landcell::under(eye.block(), eye.point());
                let mut doors = tables.blocks.doorways_at(landcell).filter_map(|(block, doorway)| {
                    beyond(
                        block,
                        doorway.portal,
                        block.built.buildings[doorway.building as usize].transform.to_local(eye_in(block)),
                    )
                });
                doors.find(is_new)
            }
            Self::Nowhere => None,
        }
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Indoors(block, cell), Self::Indoors(other_block, other_cell)) => {
                block.slot == other_block.slot && cell == other_cell
            }
            (Self::Outdoors, Self::Outdoors) => true,
            _ => false,
        }
    }
}

fn is_just_behind(portals: &Portals, portal: PortalIndex, local_eye: Vec3) -> bool {
    (-ROOT_SLACK..-EPSILON).contains(&portals.facing_plane(portal).distance(local_eye))
        && portals.is_at_opening(portal, local_eye)
}
